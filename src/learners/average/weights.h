/* Weighs models by their density at rows that they were not fitted to. */
#pragma once

#include "model/model.h"

/* Fills `log_densities`, [target rows][outputs], with NaN where there is none. `model` was fitted
 * to `training`. A learner without `predict_left_out` is fitted again on inner folds. */
ams_status ams_average_cross_validate(ams_model *model, ams_workspace *workspace,
                                      const ams_training_set *training, ams_matrix log_densities,
                                      ams_error *err);

/* The logarithm of the factor by which the rows favour a model over the default one, for `output`.
 * Both matrices are as above, and `settings` groups their rows. */
double ams_average_compute_log_evidence(ams_matrix log_densities, ams_matrix default_log_densities,
                                        const ams_grouping *settings, size_t output);
