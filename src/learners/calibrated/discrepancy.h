/* The residual error of calibrated physics: a Gaussian process on each output's score.
 *
 * It is held as weights on the kernel's values at a few inducing points, so that one least-squares
 * fit finds the weights and the shifts together, and a prediction's cost does not grow with the
 * rows. With no inducing points, it is the calibration alone. */
#pragma once

#include "model/calibration/fit.h"
#include "model/features.h"
#include "numerics/gp.h"

constexpr size_t AMS_DISCREPANCY_MAX_LENGTHS = 12; /* more features than that share one length */

/* One output's score is the physics' plus `weights` · k, where k is the kernel at the inducing
 * points. With h for the physics' slopes and then k, its latent variance is the
 * kernel's, less `missed_variance`, plus hᵀ `quadratic_form` h. */
typedef struct {
    struct ams_correction_scalars {
        double scales[AMS_DISCREPANCY_MAX_LENGTHS + 10];
        double missed_variance; /* by the inducing points in the training rows: noise absorbs it */
        double noise_variance;  /* widened by its own uncertainty */
        double variance_factor; /* at least 1: on the total variance, from cross-validation */
    } *scalars;
    double *weights;
    ams_matrix quadratic_form;
} ams_correction;

/* A view of stored numbers. */
typedef struct {
    ams_features features;
    ams_gp_kernel kernel;
    ams_matrix inducing_points;
    double *shifts;              /* [parameter_count] */
    ams_correction *corrections; /* [output_count] */
    /* For each fitted row: its index in the training set, and then each output's mean and latent
     * variance given the other settings. The mean is NaN where the row has no fitted measurement.
     */
    ams_matrix left_out;
    size_t output_count;
    double *end; /* of the stored numbers */
} ams_discrepancy;

/* An upper bound on the numbers that ams_discrepancy_fit stores. */
size_t ams_discrepancy_size(const ams_calibration_problem *problem,
                            const ams_training_set *training, size_t max_inducing_points);

/* Starts from `calibration`, which was fitted to `training`, and fills `stored`. */
ams_status ams_discrepancy_fit(const ams_calibration_problem *problem, ams_workspace *workspace,
                               const ams_training_set *training, ams_calibration calibration,
                               size_t max_inducing_points, double *stored, ams_error *err);

/* `stored` must outlive the result. */
ams_discrepancy ams_discrepancy_view(ams_arena *arena, const ams_calibration_problem *problem,
                                     ams_isa isa, const double *stored);

/* k for each output in turn at `points`, which are features: [output_count * rows][inducing
 * points]. */
ams_matrix ams_discrepancy_compute_kernels(ams_arena *arena, const ams_discrepancy *discrepancy,
                                           ams_matrix points);
