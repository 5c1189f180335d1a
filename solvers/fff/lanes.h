/* Vectors of doubles for a kernel. Lanes never mix in a sum, so their number changes no result. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __AVX2__
enum { LANES = 4 };
#else
enum { LANES = 2 };
#endif

typedef double lanes __attribute__((vector_size(LANES * sizeof(double)), may_alias));
typedef uint64_t lane_bits __attribute__((vector_size(sizeof(lanes))));

/* `values` where a comparison holds, and 0 elsewhere. */
#define lanes_where(comparison, values) ((lanes)((lane_bits)(comparison) & (lane_bits)(values)))

/* Lane i gets values[places[i * stride]]. */
static inline lanes lanes_gather(const double *values, const uint32_t *places, size_t stride) {
    lanes found = {0};
    for (size_t lane = 0; lane < LANES; lane++)
        found[lane] = values[places[lane * stride]];
    return found;
}

static inline lanes lanes_abs(lanes v) {
    return (lanes)((lane_bits)v & INT64_MAX);
}

static inline lanes lanes_max(lanes a, lanes b) {
    const lane_bits first = (lane_bits)(a > b);
    return (lanes)(((lane_bits)a & first) | ((lane_bits)b & ~first));
}

static inline double lanes_largest(lanes v) {
    double largest = v[0];
    for (size_t lane = 1; lane < LANES; lane++)
        largest = v[lane] > largest ? v[lane] : largest;
    return largest;
}

/* e^x to 1e-11, or 0 in place of an underflow: 2^n e^r with |r| <= ln 2 / 2, and e^r by its Pade
 * approximant. Adding 1.5 2^52 rounds n, and leaves it in the low bits. */
static inline lanes lanes_exp(lanes x) {
    const lanes shifted = x * M_LOG2E + 0x1.8p52;
    const lanes r = x - (shifted - 0x1.8p52) * M_LN2, r2 = r * r;
    const lanes even = (r2 + 180) * r2 + 1680, odd = (20 * r2 + 840) * r;
    return (even + odd) / (even - odd) * lanes_where(x > -700, ((lane_bits)shifted + 1023) << 52);
}
