/* A fitted model: a learner, with `use_source` and borrowed intervals applied. Scoring, `predict`,
 * the decision commands and the C API all go through it. */
#pragma once

#include "model/learner.h"

typedef struct ams_model ams_model;

/* The length of ams_fit.learned. */
size_t ams_model_size(const ams_model_config *config, const ams_training_set *training);

/* With a `lane_count` of at least 1. Only that field depends on `isa`. */
ams_fit_schedule ams_model_get_schedule(const ams_model_config *config, ams_isa isa);

ams_fit ams_fit_create(ams_arena *arena, const ams_model_config *config, ams_training_set training);

/* Fails as a whole if any of the `count` fits does. */
ams_status ams_model_fit(const ams_model_config *config, ams_workspace *workspace, ams_fit *fits,
                         size_t count, ams_error *err);

/* Every argument must outlive the model. */
ams_status ams_model_open(ams_arena *arena, const ams_model_config *config,
                          ams_workspace *workspace, const ams_training_set *training,
                          const double *learned, ams_model **model, ams_error *err);

/* As ams_learner.predict. */
ams_status ams_model_predict(ams_model *model, ams_matrix x, ams_predictive *out, ams_error *err);

/* As ams_learner.predict_left_out, which the learner must have. */
ams_status ams_model_predict_left_out(ams_model *model, ams_predictive *out, ams_error *err);

/* The discounted measurements among the user's rows. */
ams_outliers ams_model_list_outliers(ams_arena *arena, const ams_model *model);

/* As ams_learner.describe_answer, or null. */
const char *ams_model_describe_answer(ams_arena *arena, const ams_model *model, size_t output);

/* The inputs that never varied in the user's rows, and whose effect on an output the model knows
 * neither from related rows nor from physics. It cannot predict a setting that changes one. */
typedef struct {
    struct ams_held_input {
        size_t input;
        double value; /* in every row that measures the output; NaN if none gives it */
    } *items;
    size_t count;
} ams_held_inputs;

ams_held_inputs ams_model_get_held_inputs(ams_model *model, size_t output);

/* The first of `held` that `setting` changes, or null. */
const struct ams_held_input *ams_held_inputs_find_changed(ams_held_inputs held,
                                                          const double *setting);

const ams_model_config *ams_model_get_config(const ams_model *model);
ams_fit_diagnostics ams_model_list_diagnostics(ams_arena *arena, const ams_model *model);

/* Its calibrated physics, or else its config's. */
const ams_physics *ams_model_get_physics(const ams_model *model);
