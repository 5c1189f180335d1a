/* The physics as a calibration sees it: a smooth function from shifts to scores.
 *
 * A shift moves one parameter from the value on a row's card, in units of its prior's spread. A
 * score is a simulated output on the scale where its errors are about even: a logarithm above a
 * lower bound, or a logit between two bounds. */
#pragma once

#include "model/learner.h"

typedef struct {
    const ams_model_config *config;
    size_t parameter_count, output_count;
    size_t parameters[AMS_MAX_PARAMETERS]; /* those that are calibrated */
    size_t outputs[AMS_MAX_OUTPUTS];       /* those that are simulated */
    double margins[AMS_MAX_OUTPUTS];       /* widen the bounds, so that a score there is finite */
} ams_calibration_problem;

/* `y` sets the margins of outputs that have no natural size. It may have no rows. */
ams_calibration_problem ams_calibration_problem_create(const ams_model_config *config,
                                                       ams_matrix y);

/* Whether any shift calls for a new solve. */
bool ams_calibration_affects_solve(const ams_calibration_problem *problem);

/* `k` counts the problem's parameters, and `o` its outputs. */
double ams_calibration_shift_parameter(const ams_calibration_problem *problem, size_t k,
                                       double value, double shift);
double ams_calibration_transform_output(const ams_calibration_problem *problem, size_t o,
                                        double value);
ams_transform ams_calibration_get_transform(const ams_calibration_problem *problem, size_t o);

/* Settings solved at one set of shifts. */
typedef struct {
    const ams_calibration_problem *problem;
    ams_simulator *simulator;
    ams_matrix x, states;
    const double *shifts;
    ams_matrix perturbed_states[AMS_MAX_PARAMETERS]; /* for each parameter that the solve reads */
    double *responses;
} ams_forward_solution;

/* A row that cannot be solved will score NaN; the others still work, and the call ends with its
 * error. */
ams_status ams_forward_solution_create(ams_arena *arena, const ams_calibration_problem *problem,
                                       ams_simulator *simulator, ams_matrix x, const double *shifts,
                                       bool with_slopes, ams_forward_solution *solution,
                                       ams_error *err);

/* Fills `scores`, [outputs], and the first columns of `slopes`, [outputs][>= parameters], unless
 * that has no storage. */
void ams_forward_solution_evaluate(const ams_forward_solution *solution, size_t row, double *scores,
                                   ams_matrix slopes);
