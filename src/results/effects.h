/* The main effect of an input: the prediction at each of its values, averaged over the other inputs
 * of the search domain. Intervals come from joint samples of the latent function, so an error that
 * two values share cancels in their difference. */
#pragma once

#include "results/results.h"

/* The averages of one output at each value of one input. */
typedef struct {
    size_t input, output, value_count;
    double *values;     /* [value_count]: ascending numbers, or label codes */
    double *averages;   /* [value_count] */
    ams_matrix samples; /* [sample_count][value_count]; no rows without a distribution */
} ams_effect;

typedef struct {
    ams_effect *items;
    size_t count;
} ams_effects;

/** Computes an effect for each input that varies and each output that has a prediction at two or
 *  more of its values. Not collective.
 *  @param arena        Owns the contents of `effects`.
 *  @param labels_only  Skips the numeric inputs. */
ams_status ams_effects_compute(ams_arena *arena, ams_results *results, bool labels_only,
                               ams_effects *effects, ams_error *err);

/** Returns the average at the value `index`, less the one at `reference`.
 *  @param reference  An index, or AMS_NONE for the mean over all values.
 *  @param interval   Receives the 90% interval of that difference; NaN without samples. */
double ams_effect_compute_difference(const ams_effect *effect, size_t index, int reference,
                                     ams_range *interval);
