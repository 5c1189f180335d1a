/* Fits the physics parameters that a config marks `calibrate` to measurements, under their priors.
 * A calibration is a flat array of ams_calibration_size numbers. */
#pragma once

#include "model/learner.h"

size_t ams_calibration_size(const ams_model_config *config);

/* Uses the training set's related rows if the config does. With no simulated output measured, the
 * result is the prior. The workspace remembers it, so models that share physics and rows fit it
 * once. */
ams_status ams_calibration_fit(const ams_model_config *config, ams_workspace *workspace,
                               const ams_training_set *training, double *calibration,
                               ams_error *err);

/* The config's physics, with the most probable values. */
ams_physics ams_calibration_physics(const ams_model_config *config, const double *calibration);

/* Appends each calibrated parameter, with its interval before and after the data. The latter is
 * Laplace's approximation, which runs narrow; the calibrated learners report sampled ones. */
void ams_calibration_report(ams_arena *arena, const ams_model_config *config,
                            const double *calibration, ams_fit_diagnostics *diagnostics);
