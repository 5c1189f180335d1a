/* Vectors with a lane for each element of a block. Every instruction set gives the same bits. */
#pragma once

#include <math.h>

#include "base/weld_law.h"
#include "solvers/toolpath/blocks.h"

typedef float ams_floats __attribute__((vector_size(AMS_BLOCK_LANES * sizeof(float)), aligned(32)));
typedef int32_t ams_ints __attribute__((vector_size(AMS_BLOCK_LANES * sizeof(float)), aligned(32)));

/* Macros, because a function that takes such a vector has a different ABI in each instruction set.
 * `mask` is the result of a comparison. */
#define AMS_SPLAT(value) ((ams_floats){} + (float)(value))
#define AMS_SELECT(mask, a, b) ((ams_floats)(((ams_ints)(a) & (mask)) | ((ams_ints)(b) & ~(mask))))
#define AMS_LANES_MIN(a, b) AMS_SELECT((a) < (b), a, b)
#define AMS_LANES_MAX(a, b) AMS_SELECT((a) > (b), a, b)

static inline float ams_lanes_get_max(const ams_floats *values) {
    ams_floats v = *values, other = __builtin_shufflevector(v, v, 4, 5, 6, 7, 0, 1, 2, 3);
    v = AMS_LANES_MAX(v, other);
    other = __builtin_shufflevector(v, v, 2, 3, 0, 1, 6, 7, 4, 5);
    v = AMS_LANES_MAX(v, other);
    return AMS_MAX(v[0], v[1]);
}

static inline bool ams_lanes_any(const ams_ints *mask) {
    typedef int64_t words __attribute__((vector_size(sizeof *mask)));
    const words w = (words)*mask;
    return (w[0] | w[1] | w[2] | w[3]) != 0;
}

/* Replaces each temperature by ams_wlf_compute_rate's result, to a relative error of 1e-5. */
static inline void ams_lanes_compute_weld_rate(const ams_wlf *wlf, ams_floats *values) {
    const ams_floats excess = *values - (float)wlf->reference_c;
    const ams_floats denominator = excess + (float)wlf->c2;
    const ams_floats exponent = (float)(wlf->c1 * M_LN10 / M_LN2) * excess / denominator;
    const ams_ints welds = (*values > (float)wlf->glass_c) & (denominator > 0) & (exponent > -90);
    const ams_floats x = AMS_SELECT(welds, AMS_LANES_MIN(exponent, AMS_SPLAT(90)), AMS_SPLAT(0));
    const ams_ints biased = __builtin_convertvector(x + 127.5F, ams_ints);
    const ams_floats f = x - __builtin_convertvector(biased - 127, ams_floats);
    const ams_floats power = /* Taylor's series of 2^f */
        1 + f * (0.69314718F +
                 f * (0.24022651F + f * (0.05550411F + f * (0.00961813F + f * 0.00133336F))));
    *values = AMS_SELECT(welds, power * (ams_floats)(biased << 23), AMS_SPLAT(0));
}
