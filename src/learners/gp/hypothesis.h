/* What the files of the `gp` learner share: the kernel, and one hypothesis about the data.
 *
 * The kernel is a level, a Matérn 5/2 surface over the numeric inputs, a linear trend, and for each
 * label an offset and a surface of each level's own. It models the transformed and standardised
 * output. */
#pragma once

#include "model/per_output.h"

/* The indices of the terms that the numeric inputs share. Each label's terms follow. */
enum { AMS_GP_LEVEL_TERM, AMS_GP_SURFACE_TERM, AMS_GP_TREND_TERM, AMS_GP_LABEL_TERMS };

constexpr size_t AMS_GP_MAX_TRANSFORMS = 4;

/* The kernel reads the numbers, scaled to [−0.5, 0.5], and then the labels' codes. */
typedef struct {
    ams_features numbers;
    ams_counts labels; /* their inputs */
    ams_gp_kernel kernel;
} ams_gp_layout;

/* `row_count` sets only how firm the priors are. Without `with_trend`, the trend has no columns. */
ams_gp_kernel ams_gp_create_kernel(ams_arena *arena, size_t row_count, size_t number_count,
                                   size_t label_count, bool with_trend, ams_isa isa);
ams_gp_layout ams_gp_layout_create(ams_arena *arena, const ams_output_context *context,
                                   size_t row_count, bool with_trend);

/* [rows of x][numbers + labels] */
ams_matrix ams_gp_layout_apply(ams_arena *arena, const ams_gp_layout *layout, ams_matrix x);

/* Rows in the kernel's columns, with measurements in the output's own unit. */
typedef struct {
    const ams_gp_layout *layout;
    const ams_output *output;
    ams_matrix x;
    double *y;
} ams_gp_rows;

ams_gp_rows ams_gp_rows_take(ams_arena *arena, ams_gp_rows rows, const size_t *indices,
                             size_t count);

/* The standardised output is (transform(y) − centre) / spread. */
typedef struct {
    ams_transform transform;
    double centre, spread;
    ams_range measured;   /* on the transformed scale */
    double log_jacobian;  /* of the map from all the rows' measurements to that scale */
    double *standardised; /* [rows] */
} ams_gp_scaling;

ams_gp_scaling ams_gp_scaling_create(ams_arena *arena, ams_gp_rows rows, ams_transform transform);

typedef struct {
    ams_gp_scaling scaling;
    double *scales;       /* the kernel's */
    double *noise_slopes; /* [numbers]: of the logarithm of the noise's standard deviation */
} ams_gp_hypothesis;

/* The factor on the noise's standard deviation at `point`, a row in the kernel's columns. */
double ams_gp_compute_noise_multiplier(const ams_gp_layout *layout, const double *noise_slopes,
                                       const double *point);

/* `hypothesis->scaling` must be of these rows. */
ams_gp_data ams_gp_hypothesis_get_data(ams_arena *arena, const ams_gp_hypothesis *hypothesis,
                                       ams_gp_rows rows);

/* The most probable scales for `transform`. `noise_slopes` may be null, for even noise. */
ams_status ams_gp_hypothesis_fit(ams_arena *arena, ams_gp_rows rows, ams_transform transform,
                                 const double *noise_slopes, ams_gp_hypothesis *hypothesis,
                                 ams_error *err);

/* ---- screening.c ---- */

typedef struct {
    ams_transform transforms[AMS_GP_MAX_TRANSFORMS]; /* those that suit the measurements */
    size_t transform_count;
    ams_gp_rows pilot;            /* the rows without the outliers, or a sample of many */
    ams_gp_hypothesis hypothesis; /* fitted to `pilot`, on the most probable transform */
    ams_outliers outliers;        /* their `row` indexes the screened rows */
} ams_gp_screening;

/* Chooses the transform and finds the outliers together, since each can pass for the other. */
ams_status ams_gp_screen(ams_arena *arena, ams_gp_rows rows, ams_hash seed,
                         ams_gp_screening *screening, ams_error *err);

/* ---- sampler.c ---- */

typedef struct {
    ams_gp_rows rows;
    const ams_transform *transforms; /* the alternatives, which may be none */
    size_t transform_count;
    const double *fixed_noise; /* [rows]: multipliers that replace the noise slopes; or null */
    ams_hash seed;
} ams_gp_sampler;

/* Fills `samples`, [sample_count], from the posterior, by a Markov chain that starts at `start`. */
ams_status ams_gp_sample_hypotheses(ams_arena *arena, const ams_gp_sampler *sampler,
                                    const ams_gp_hypothesis *start, ams_gp_hypothesis *samples,
                                    size_t sample_count, ams_error *err);

/* Moves only the noise and its slopes in `hypothesis`, to about their most probable values. */
ams_status ams_gp_fit_noise_slopes(ams_arena *arena, const ams_gp_sampler *sampler,
                                   ams_gp_hypothesis *hypothesis, ams_error *err);

/* ---- classifier.c ---- */

/* The standard normal quantile function: from a probability to a classifier's latent scale. */
extern const ams_link ams_probit_link;

/* Replaces the kernel's priors by those of a classifier. */
void ams_gp_layout_use_for_classification(ams_arena *arena, ams_gp_layout *layout);

/* Fills `sites` with the Gaussian observations that expectation propagation substitutes for the
 * labels in `rows`, which are 0 or 1. With `fits_scales`, it also moves `scales`. */
ams_status ams_gp_approximate_labels(ams_arena *arena, ams_gp_rows rows, double *scales,
                                     bool fits_scales, ams_gp_data *sites, ams_error *err);
