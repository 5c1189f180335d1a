/* What the files that fit and predict the `pooled` learner share. */
#pragma once

#include "learners/lpbf_pooled/output.h"

/* Which training rows a view learns from. The second scope exists only if there are both rows of
 * the user's and related rows. It takes over where the related rows mislead. */
enum { AMS_POOLED_ALL_ROWS, AMS_POOLED_TARGET_ROWS, AMS_POOLED_SCOPES };

/* One output in one scope, on one working scale: a component of the predictive distribution. The
 * members before `model` are stored as they lie in memory. */
typedef struct {
    size_t output, scope;
    ams_pooled_scale scale;
    ams_pooled_output *model;
} ams_pooled_view;

constexpr size_t AMS_POOLED_MAX_SCALES = 2; /* of one output */

/* A discounted measurement. Results files store it as it lies in memory. */
typedef struct {
    ams_outlier outlier;
    double distance; /* from its point to the nearest other */
} ams_pooled_discounted;

typedef struct {
    const ams_training_set *training;
    ams_model_config target_config;
    ams_pooled_frame frames[AMS_POOLED_SCOPES];
    size_t scope_count;
    ams_pooled_view *views; /* sorted by output, and then by scope */
    size_t view_count;
    ams_pooled_discounted *discounted; /* the user's rows only */
    size_t discounted_count;
    ams_matrix discounted_points; /* in the frame of all rows */
    bool knows_hatch;
} ams_pooled_model;

/* Rows of one scope, ready for its views. */
typedef struct {
    ams_pooled_rows rows;
    ams_matrix responses; /* the physics', if any view of the melt pool needs them */
} ams_pooled_scope_rows;

/* Fills in the responses of `scope`. A row that cannot be solved gets NaN, and the call fails. */
ams_status ams_pooled_simulate(ams_arena *arena, const ams_pooled_frame *frame,
                               ams_pooled_scope_rows *scope, ams_error *err);

/* The transformed value at which the working scale of `view` is 0, for one row of `scope`. */
double ams_pooled_view_get_origin(const ams_pooled_view *view, const ams_schema *schema,
                                  const ams_pooled_scope_rows *scope, size_t row);

/* The rows of `scope` for which `y`, the training set's measurements, has the view's output. */
ams_pooled_data ams_pooled_view_collect_data(ams_arena *arena, const ams_pooled_view *view,
                                             const ams_schema *schema,
                                             const ams_pooled_scope_rows *scope, ams_matrix y);

/* The learner's `predict` and `predict_left_out`. */
ams_status ams_pooled_predict(ams_predictor *predictor, ams_matrix x, ams_predictive *out,
                              ams_error *err);
ams_status ams_pooled_predict_left_out(ams_predictor *predictor, const ams_training_set *training,
                                       ams_predictive *out, ams_error *err);
