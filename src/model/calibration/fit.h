/* The inside of a calibration, for the learners that predict from one. */
#pragma once

#include "model/calibration/data.h"

constexpr size_t AMS_CALIBRATION_MAX_OUTLIERS = 128;

/* A measurement that a calibration leaves out. Every member is a double, since it is stored. */
typedef struct {
    double row;             /* of the training set */
    double output;          /* an index into the problem's outputs */
    double predicted_score; /* from the other rows */
} ams_discounted_cell;

typedef struct {
    double count;
    ams_discounted_cell cells[AMS_CALIBRATION_MAX_OUTLIERS];
} ams_discounted_cells;

/* A view of ams_calibration_size numbers. */
typedef struct {
    double *centres;    /* [parameters]: the values on the card of the user's first row */
    double *shared;     /* [parameters]: 1 if all the user's rows have that same value */
    ams_gaussian prior; /* of the shifts, after the related rows and before the user's own */
    ams_discounted_cells *outliers; /* among the user's rows */
    ams_posterior posterior;
} ams_calibration;

ams_calibration ams_calibration_view(const ams_calibration_problem *problem, const double *numbers);

/* The problem that a calibration to `training` solves. */
ams_calibration_problem ams_calibration_create_problem(const ams_model_config *config,
                                                       const ams_training_set *training);

/* Models with the same hash share one calibration. */
ams_hash ams_calibration_compute_hash(const ams_model_config *config,
                                      const ams_training_set *training);

/* The user's rows of `training`, without the outliers of `fit`. */
ams_calibration_data ams_calibration_select_inliers(ams_arena *arena,
                                                    const ams_calibration_problem *problem,
                                                    ams_simulator *simulator,
                                                    const ams_training_set *training,
                                                    ams_calibration fit);

/* As ams_calibration_data_fit, but leaves out probable mistakes and fills `outliers` with them.
 * The evidence includes their density as mistakes. */
ams_status ams_calibration_fit_robustly(ams_calibration_data data, ams_gaussian prior,
                                        ams_posterior posterior, ams_discounted_cells *outliers,
                                        ams_error *err);

/* As ams_calibration_report, with intervals from sampling the posterior where that
 * is affordable. */
void ams_calibration_report_sampled(ams_arena *arena, const ams_calibration_problem *problem,
                                    ams_workspace *workspace, const ams_training_set *training,
                                    const double *calibration, ams_fit_diagnostics *diagnostics);
