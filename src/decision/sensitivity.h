/* Sobol indices: the share of each output's variance that each input accounts for, when the inputs
 * are uniform over the evaluator's domain. An input that constraints couple to others carries them
 * along, as a share of a mixture displaces the others in proportion. */
#pragma once

#include "decision/evaluator.h"

enum { AMS_MIN_SOBOL_SAMPLES = 64 };

/* `lo` and `hi` bound the sampling error, at 90%; for a confounded input, they run from 0 to
 * the joint share, and for an output without signal from 0 to 1. All are NaN for an output that
 * does not vary. */
typedef struct {
    double value, lo, hi;
} ams_share;

typedef struct {
    size_t output, input;
    ams_share first, total;
    size_t failed; /* samples that were left out, since one of their three settings gave NaN */
} ams_sobol_index;

typedef struct {
    ams_sobol_index *items; /* [outputs][inputs that vary] */
    size_t count, samples;
    size_t settings, failed_settings; /* evaluated, and without a number for any output */
    bool *has_signal;                 /* [outputs]: the model knows some effect beyond the noise */
    const char *obstacle;             /* why the first of those failed */
} ams_sensitivity;

/* Collective. Without constraints, it evaluates (inputs + 2) settings for each sample. 0 samples
 * means the largest power of two that keeps them under 90,000, and at least 2,048. */
ams_status ams_sensitivity_compute(ams_arena *arena, const ams_evaluator *evaluator, size_t samples,
                                   ams_sensitivity *result, ams_error *err);
