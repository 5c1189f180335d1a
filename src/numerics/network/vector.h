/* Vectors of floats, as wide as the instruction set allows. Every operation has a portable form;
 * intrinsics stand in only where the compiler would not find the instruction. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>

/* Defining LANES from outside selects the portable forms at that width. */
#if defined(LANES)
#elif defined(__AVX512F__)
#define LANES 16
#define X86(name) _mm512_##name
#elif defined(__AVX2__)
#define LANES 8
#define X86(name) _mm256_##name
#elif defined(__SSE2__)
#define LANES 4
#define X86(name) _mm_##name
#else
#define LANES 4
#endif
#ifdef X86
#include <immintrin.h>
#endif

typedef float vec __attribute__((vector_size(4 * LANES)));
typedef int32_t ivec __attribute__((vector_size(4 * LANES))); /* comparisons give 0 or -1 */
typedef uint32_t uvec __attribute__((vector_size(4 * LANES)));
typedef float quad __attribute__((vector_size(16)));
typedef vec loose_vec __attribute__((aligned(4))); /* at any float's address */
typedef quad loose_quad __attribute__((aligned(4)));

/* INLINE marks functions whose loop bounds are constant at each call, and `foreach` unrolls such a
 * loop, so that arrays become registers. Instrumenting all those copies would take minutes. */
#ifdef __SANITIZE_ADDRESS__
#define INLINE static __attribute__((noinline, noclone, unused))
#define UNROLLED _Pragma("GCC unroll 1")
#else
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#endif
#define foreach(i, first, end) UNROLLED for (size_t i = (first); (i) < (end); (i)++)

/* f(0), f(1), ... f(LANES - 1). A vector built so from others compiles to a shuffle. */
#define FOUR_LANES(f, first) f((first)), f((first) + 1), f((first) + 2), f((first) + 3)
#if LANES == 4
#define EACH_LANE(f) FOUR_LANES(f, 0)
#elif LANES == 8
#define EACH_LANE(f) FOUR_LANES(f, 0), FOUR_LANES(f, 4)
#else
#define EACH_LANE(f) FOUR_LANES(f, 0), FOUR_LANES(f, 4), FOUR_LANES(f, 8), FOUR_LANES(f, 12)
#endif
#define LANE_NUMBERS ((ivec){EACH_LANE()})

INLINE size_t round_up(size_t count, size_t multiple) {
    return (count + multiple - 1) / multiple * multiple;
}

INLINE vec vec_all(float value) {
    return value - (vec){0};
}

INLINE vec vec_load(const float *from) {
    return *(const loose_vec *)from;
}

INLINE void vec_store(float *to, vec v) {
    *(loose_vec *)to = v;
}

/* Which lanes of a vector that starts at item `first` hold items before `end`. */
INLINE ivec lanes_below(size_t first, size_t end) {
    return LANE_NUMBERS < (int32_t)end - (int32_t)first;
}

INLINE ivec ivec_select(ivec mask, ivec yes, ivec no) {
    return (mask & yes) | (~mask & no);
}

INLINE vec vec_select(ivec mask, vec yes, vec no) {
    return (vec)ivec_select(mask, (ivec)yes, (ivec)no);
}

/* v where the mask is set, and 0 elsewhere. */
INLINE vec vec_where(ivec mask, vec v) {
    return (vec)(mask & (ivec)v);
}

/* a b + c */
INLINE vec vec_fma(vec a, vec b, vec c) {
#if defined(X86) && LANES > 4
    return X86(fmadd_ps)(a, b, c);
#elif defined(__aarch64__)
#define FUSED(lane) fmaf(a[lane], b[lane], c[lane])
    return (vec){EACH_LANE(FUSED)};
#else
    return a * b + c;
#endif
}

#ifdef X86
#define vec_sqrt X86(sqrt_ps)
#define vec_min X86(min_ps)
#define vec_max X86(max_ps)
#else
INLINE vec vec_sqrt(vec v) {
#define ROOT(lane) sqrtf(v[lane])
    return (vec){EACH_LANE(ROOT)};
}

/* These two give b if either is NaN. */
INLINE vec vec_min(vec a, vec b) {
    return vec_select(a < b, a, b);
}

INLINE vec vec_max(vec a, vec b) {
    return vec_select(a > b, a, b);
}
#endif

#if defined(X86) && LANES > 4
typedef long long x86_integers __attribute__((vector_size(sizeof(ivec))));
#define ivec_min(a, b) ((ivec)X86(min_epi32)((x86_integers)(a), (x86_integers)(b)))
#define ivec_max(a, b) ((ivec)X86(max_epi32)((x86_integers)(a), (x86_integers)(b)))
/* As integers, floats keep their sign, and more of the processor's ports can compare them. */
#define vec_relu(v) ((vec)ivec_max(v, (ivec){0}))
#else
INLINE ivec ivec_min(ivec a, ivec b) {
    return ivec_select(a < b, a, b);
}

INLINE ivec ivec_max(ivec a, ivec b) {
    return ivec_select(a < b, b, a);
}
#define vec_relu(v) vec_max(v, (vec){0})
#endif

/* A bit for each lane of a comparison. */
INLINE unsigned ivec_bits(ivec mask) {
#if defined(X86) && LANES == 16
    return _mm512_movepi32_mask((__m512i)mask);
#elif defined(X86)
    return (unsigned)X86(movemask_ps)((vec)mask);
#else
    unsigned bits = 0;
    for (int lane = 0; lane < LANES; lane++)
        bits |= (unsigned)mask[lane] & 1U << lane;
    return bits;
#endif
}

INLINE vec vec_abs(vec v) {
    return (vec)((ivec)v & INT32_MAX);
}

/* Picks lanes by number, those of b counting on from a's. GCC needs telling that this is a shuffle
 * when a and b are shuffles too. */
INLINE vec vec_pick(vec a, vec b, ivec lanes) {
#ifdef __clang__
#define PICKED(lane) (lanes[lane] < LANES ? a : b)[lanes[lane] % LANES]
    return (vec){EACH_LANE(PICKED)};
#else
    return __builtin_shuffle(a, b, lanes);
#endif
}

/* Each lane takes the next one's value, and the last takes `last`. */
INLINE ivec ivec_next_lanes(ivec v, int32_t last) {
    return (ivec)vec_pick((vec)v, (vec)((ivec){0} + last), LANE_NUMBERS + 1);
}

/* Within each four lanes: a0, a2, b0, b2 from 0, and a1, a3, b1, b3 from 1. */
INLINE vec vec_alternate(vec a, vec b, int from) {
#define ALTERNATE(lane) (((lane) & 2 ? LANES : 0) + ((lane) & ~3) + 2 * ((lane) & 1) + from)
    return vec_pick(a, b, (ivec){EACH_LANE(ALTERNATE)});
}

INLINE vec vec_add_neighbours(vec a, vec b) {
    return vec_alternate(a, b, 0) + vec_alternate(a, b, 1);
}

/* Within each two runs of lanes: that run of a, 0 or 1, and then the same run of b. */
INLINE vec vec_runs(vec a, vec b, int length, int run) {
#define RUN(lane) (((lane) & length ? LANES : 0) + ((lane) & ~length) + run * length)
    return vec_pick(a, b, (ivec){EACH_LANE(RUN)});
}

/* Lane j of vector i trades places with lane i of vector j. */
INLINE void vec_transpose(vec v[LANES]) {
    foreach (level, 0, (size_t)__builtin_ctz(LANES))
        foreach (i, 0, LANES) {
            const int apart = 1 << level;
            if (i & apart)
                continue;
            const vec a = v[i], b = v[i + apart];
            foreach (side, 0, 2)
                v[i + side * apart] =
                    apart < 4 ? vec_alternate(a, b, (int)side) : vec_runs(a, b, apart, (int)side);
        }
}

/* The sum of each of four vectors. */
INLINE quad vec_sums(vec a, vec b, vec c, vec d) {
    const vec v = vec_add_neighbours(vec_add_neighbours(a, b), vec_add_neighbours(c, d));
    quad sums = {v[0], v[1], v[2], v[3]};
    foreach (q, 1, LANES / 4)
        sums += (quad){v[4 * q], v[4 * q + 1], v[4 * q + 2], v[4 * q + 3]};
    return sums;
}

INLINE float vec_sum(vec v) {
    return vec_sums(v, v, v, v)[0];
}
