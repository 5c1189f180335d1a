/* The measurements of a calibration, as a regression problem. */
#pragma once

#include "model/calibration/forward_model.h"
#include "numerics/least_squares.h"

/* Measured scores, to be explained as the physics' plus a weighted sum of basis functions. The
 * unknowns are the shifts, and then the weights of each output in turn. */
typedef struct {
    const ams_calibration_problem *problem;
    ams_simulator *simulator;
    ams_matrix x, scores;
    size_t *training_rows; /* [rows], ascending: each row's index in the training set */
    size_t *first_rows;    /* [rows]: the first row with the same setting */
    ams_matrix basis;      /* [outputs * rows][weights per output]; may have no columns */
} ams_calibration_data;

constexpr size_t AMS_CALIBRATION_MAX_ROWS = 5000;

/* Those of `count` rows of `training`, from `first`, that measure a simulated output, thinned
 * evenly to AMS_CALIBRATION_MAX_ROWS. */
ams_calibration_data ams_calibration_data_create(ams_arena *arena,
                                                 const ams_calibration_problem *problem,
                                                 ams_simulator *simulator,
                                                 const ams_training_set *training, size_t first,
                                                 size_t count);

/* `data` must outlive the result. */
ams_regression ams_calibration_create_regression(ams_calibration_data *data, ams_gaussian prior);

/* Fills `posterior` with the best mode of the shifts that a search from several starts finds. */
ams_status ams_calibration_data_fit(ams_calibration_data data, ams_gaussian prior,
                                    ams_posterior posterior, ams_error *err);
