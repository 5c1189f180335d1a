/* The distribution that the priors of uncalibrated physics give its responses. */
#pragma once

#include "model/predictive.h"
#include "process/simulator.h"

/* Whether the priors of the parameters that enter `solve` are propagated, at one more solve each.
 * They are not for a process with a solver workspace, whose solves take milliseconds or more. */
static inline bool ams_process_has_cheap_solve(const ams_process *process) {
    return !process->create_solver;
}

/* Adds a component to each simulated output of `out` that depends on an uncertain parameter.
 * `out->value` must hold the physics' values at `settings`. It does nothing at AMS_VALUES, or if
 * `physics` is calibrated, since a posterior's parameters are correlated. */
ams_status ams_predictive_add_priors(ams_predictive *out, const ams_schema *schema,
                                     ams_simulator *simulator, const ams_physics *physics,
                                     ams_matrix settings, ams_error *err);
