/* The covariance's inner loops: one point against a vector of others. */
#include <math.h>
#include <stdint.h>

#include "numerics/gp_covariance.h"

#if defined(__AVX512F__)
enum { LANES = 8 };
#elif defined(__AVX2__)
enum { LANES = 4 };
#else
enum { LANES = 2 };
#endif

typedef double vector __attribute__((vector_size(LANES * sizeof(double)), may_alias));
typedef uint64_t bits __attribute__((vector_size(sizeof(vector))));

#define INLINE static inline __attribute__((always_inline))

/* Points further apart than this are as good as unrelated, and going on would breed denormals. */
#define FAR 60.0

INLINE vector splat(double value) {
    return value - (vector){0};
}

INLINE double total(vector v) {
    double sum = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        sum += v[lane];
    return sum;
}

INLINE bool any(bits mask) {
    uint64_t found = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        found |= mask[lane];
    return found;
}

/* e^−s for s in [0, FAR], to 1e-14: 2^k e^r with |r| ≤ ln 2 / 2, and e^r by Taylor's series in
 * Estrin's order. Adding 1.5 × 2^52 rounds k, and leaves it in the low bits. */
INLINE vector decay(vector s) {
    const vector shifted = 0x1.8p52 - s * M_LOG2E;
    const vector r = (0x1.8p52 - shifted) * M_LN2 - s, r2 = r * r, r4 = r2 * r2;
    const vector low = (1 + r) + r2 * (1. / 2 + r * (1. / 6));
    const vector middle = (1. / 24 + r * (1. / 120)) + r2 * (1. / 720 + r * (1. / 5040));
    const vector high =
        (1. / 40320 + r * (1. / 362880)) + r2 * (1. / 3628800 + r * (1. / 39916800));
    return (low + r4 * (middle + r4 * high)) * (vector)(((bits)shifted + 1023) << 52);
}

INLINE const vector *column(const ams_gp_view *view, size_t c) {
    return (const vector *)(view->u + c * view->stride);
}

/* One column's share of u · u′, or of |u − u′|². */
INLINE vector share(ams_gp_shape shape, double u, vector others) {
    return shape == AMS_GP_LINEAR ? u * others : (u - others) * (u - others);
}

typedef struct {
    vector value;
    vector slope; /* times a column's share, the value's derivative in that column's log length */
} profile;

INLINE profile matern(ams_gp_shape shape, vector squared) {
    const bits far = (bits)(squared > FAR * FAR);
    squared = (vector)((far & (bits)splat(FAR * FAR)) | (~far & (bits)squared));
    vector s;
    for (size_t lane = 0; lane < LANES; lane++)
        s[lane] = sqrt(squared[lane]);
    const vector e = decay(s);
    if (shape == AMS_GP_MATERN52)
        return (profile){(1 + s + squared * (1. / 3)) * e, (1 + s) * e * (1. / 3)};
    if (shape == AMS_GP_MATERN32)
        return (profile){(1 + s) * e, e};
    return (profile){e, e / (s + 1e-100)};
}

/* Of point `i` of `a`, and vector `v` of `b`, at unit amplitude. */
INLINE profile relate(ams_gp_shape shape, const ams_gp_view *a, size_t i, const ams_gp_view *b,
                      size_t v) {
    bits joined = ~(bits){0};
    if (a->term->grouped) {
        joined = (bits)(((const vector *)b->labels)[v] == a->labels[i]);
        if (a == b && i / LANES == v)
            joined[i % LANES] = UINT64_MAX; /* even with a NaN label */
        if (!any(joined))
            return (profile){{0}, {0}};
    }
    vector sum = {0};
    for (size_t c = 0; shape != AMS_GP_CONSTANT && c < a->term->columns; c++)
        sum += share(shape, a->u[c * a->stride + i], column(b, c)[v]);
    const profile p = shape == AMS_GP_CONSTANT ? (profile){splat(1), {0}}
                      : shape == AMS_GP_LINEAR ? (profile){sum, splat(-2)}
                                               : matern(shape, sum);
    return (profile){(vector)((bits)p.value & joined), (vector)((bits)p.slope & joined)};
}

INLINE void add_as(ams_gp_shape shape, const ams_gp_view *a, size_t i, const ams_gp_view *b,
                   size_t count, vector *restrict out) {
    for (size_t v = 0; v * LANES < count; v++)
        out[v] += a->variance * relate(shape, a, i, b, v).value;
}

/* Rows that share a label tend to lie together, so most before point `i` can be passed over. */
INLINE size_t first_joined(const ams_gp_view *view, size_t i) {
    size_t v = 0;
    while (view->term->grouped && v < i / LANES &&
           !any((bits)(((const vector *)view->labels)[v] == view->labels[i])))
        v++;
    return v;
}

INLINE void add_gradient_as(ams_gp_shape shape, const ams_gp_view *view, size_t i,
                            const vector *weights, vector *restrict slopes, double *gradient) {
    const size_t first = first_joined(view, i);
    vector sum = {0};
    for (size_t v = first; v * LANES <= i; v++) {
        const profile p = relate(shape, view, i, view, v);
        sum += weights[v] * p.value;
        slopes[v] = weights[v] * p.slope;
    }
    gradient[0] += 2 * view->variance * total(sum);
    for (size_t c = 0; shape != AMS_GP_CONSTANT && c < view->term->columns; c++) {
        sum = splat(0);
        for (size_t v = first; v * LANES <= i; v++)
            sum += slopes[v] * share(shape, view->u[c * view->stride + i], column(view, c)[v]);
        gradient[1 + (view->term->per_column ? c : 0)] += view->variance * total(sum);
    }
}

/* Compiles a loop once per shape, so that it holds no test of the shape. */
#define FOR_SHAPE(shape, loop, ...)                                                                \
    ((shape) == AMS_GP_MATERN52   ? loop(AMS_GP_MATERN52, __VA_ARGS__)                             \
     : (shape) == AMS_GP_MATERN32 ? loop(AMS_GP_MATERN32, __VA_ARGS__)                             \
     : (shape) == AMS_GP_MATERN12 ? loop(AMS_GP_MATERN12, __VA_ARGS__)                             \
     : (shape) == AMS_GP_LINEAR   ? loop(AMS_GP_LINEAR, __VA_ARGS__)                               \
                                  : loop(AMS_GP_CONSTANT, __VA_ARGS__))

static void add(const ams_gp_view *a, size_t i, const ams_gp_view *b, size_t count, double *out) {
    FOR_SHAPE(a->term->shape, add_as, a, i, b, count, (vector *)out);
}

static void add_gradient(const ams_gp_view *view, size_t i, const double *weights, double *work,
                         double *gradient) {
    FOR_SHAPE(view->term->shape, add_gradient_as, view, i, (const vector *)weights, (vector *)work,
              gradient);
}

const ams_gp_loops AMS_KERNEL(ams_gp_loops) = {add, add_gradient};
