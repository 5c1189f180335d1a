/* Which model answers for each row and output, and its predictions. */
#pragma once

#include "results/results.h"

typedef struct {
    /* Indices of the study's models, by preference. Each row goes to the first that knows the
     * effect of every input that the row changes. Empty if no row can be answered. */
    ams_counts models;
    const char *reason;  /* why the first of them */
    const char *refusal; /* why some row has no model, or null */
} ams_output_choice;

typedef struct {
    ams_output_choice outputs[AMS_MAX_OUTPUTS];
} ams_choice;

/* Finds the models that the settings `x` need; `x` may have no rows. The process's default model
 * comes first, and the others follow by their cross-validated error. A `name` that is not null
 * allows that model alone. Fails if no output of any row can be answered. `arena` owns `choice`. */
ams_status ams_results_choose(ams_arena *arena, ams_results *results, const char *name,
                              ams_matrix x, ams_choice *choice, ams_error *err);

/* As ams_model_predict. An output that no model can answer for a row has the value NaN. */
ams_status ams_results_predict(ams_results *results, const ams_choice *choice, ams_matrix x,
                               ams_predictive *out, ams_error *err);

/* The same, summarised block by block, so that memory stays small for any number of rows. */
ams_status ams_results_predict_summary(ams_results *results, const ams_choice *choice, ams_matrix x,
                                       ams_prediction out, ams_error *err);

/* The measurements that each output's first model discounts, in `arena`. */
ams_outliers ams_results_list_outliers(ams_arena *arena, const ams_results *results,
                                       const ams_choice *choice);
