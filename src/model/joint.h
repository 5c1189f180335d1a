/* What follows from the covariance between rows. The distribution must have AMS_JOINT detail. */
#pragma once

#include "base/random.h"
#include "model/predictive.h"

/* Conditions `output` on one more print at `row`. If `measured` is NaN, as for a pending print,
 * only the latent variances change. */
void ams_predictive_condition(ams_predictive *predictive, size_t row, size_t output,
                              double measured);

/* Samples of one output's latent function, which are drawn one row at a time. Sample s comes from
 * the component `components[s]`. Given the rows that were drawn so far, it is Gaussian at any other
 * row, with the mean `mean[s][row]` and that component's `latent_variance[row]`. */
typedef struct {
    ams_arena *arena;
    size_t row_count;
    ams_mixture mixture;        /* a private copy, conditioned on the drawn rows */
    ams_component **components; /* [sample_count], into `mixture` */
    ams_matrix mean;            /* [sample_count][row_count], on each component's scale */
    ams_random random;
} ams_latent_samples;

/* Components are drawn by their mean weight over the rows, among those that cover every row that
 * the mixture covers. `predictive` must have a component for `output`, and is left unchanged. */
ams_latent_samples ams_latent_samples_create(ams_arena *arena, const ams_predictive *predictive,
                                             size_t output, size_t sample_count, ams_hash seed);

/* Draws every sample's value at `row`, jointly with the rows that were drawn before. */
void ams_latent_samples_draw(ams_latent_samples *samples, size_t row);

/* The value of a sample at a drawn row, in the output's own unit. */
double ams_latent_samples_get_value(const ams_latent_samples *samples, size_t sample, size_t row);
