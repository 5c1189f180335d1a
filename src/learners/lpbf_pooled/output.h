/* One output of the pooled model, on one working scale:
 *
 *     gain · (the group's process window + alloy effect) + group effect + the group's noise
 *
 * The effects are Gaussian processes. Only density has windows. */
#pragma once

#include "learners/lpbf_pooled/frame.h"
#include "learners/lpbf_pooled/scale.h"

typedef struct ams_pooled_output ams_pooled_output;

/* The measured rows of one output, sorted by alloy and group. */
typedef struct {
    ams_matrix points;
    size_t *rows;       /* each point's row in the training set */
    double *z;          /* the measurements, on the working scale */
    double *log_slopes; /* the logarithm of the output's derivative by `z` */
} ams_pooled_data;

/* `frame` must outlive the result, which is then either fitted or restored. */
ams_pooled_output *ams_pooled_output_create(ams_arena *arena, const ams_pooled_frame *frame,
                                            ams_pooled_scale scale, ams_isa isa);

/* An upper bound on what a fit stores for one alloy, or one group, of `row_count` rows, of which up
 * to a quarter may be discounted. */
size_t ams_pooled_output_stored_size(size_t row_count, size_t column_count, bool is_alloy);

/* Moves `*stored` past the numbers that it writes. */
ams_status ams_pooled_output_fit(ams_pooled_output *output, const ams_pooled_data *data,
                                 double **stored, ams_error *err);

/* Moves `*stored` past the numbers that it reads, which must outlive `output`. */
void ams_pooled_output_restore(ams_pooled_output *output, const double **stored);

/* What is known of a point's group. Without rows, `log_evidence` is 0. */
typedef struct {
    double row_count;
    double log_evidence; /* of its measurements, per unit of the output */
    double typical_sd;   /* of a new print, averaged over those rows */
    double noise_variance;
} ams_pooled_group_summary;

ams_pooled_group_summary ams_pooled_output_summarise_group(const ams_pooled_output *output,
                                                           const double *point);

/* Fills the `mean` of `component` on the working scale and, as the detail of `out` asks, its
 * `latent_variance` and `covariance`. The covariance is the posterior's for the group with the most
 * `points`, and the prior's for any other. `points` must outlive `out`. */
void ams_pooled_output_predict(ams_pooled_output *output, ams_matrix points,
                               const ams_predictive *out, ams_component *component);

/* Fills `mean` and `latent_variance` of `component`, for the rows of `data` before
 * `target_row_count`, from the rows at other points. `data` is that of the fit. */
ams_status ams_pooled_output_predict_left_out(ams_pooled_output *output,
                                              const ams_pooled_data *data, size_t target_row_count,
                                              ams_component *component, ams_error *err);
