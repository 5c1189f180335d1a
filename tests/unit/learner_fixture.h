/* Calls a learner without a study file. */
#pragma once

#include "learners/forest.h"
#include "learners/registry.h"
#include "numerics/forest.h"

/* The options of a forest with `tree_count` trees, and otherwise the defaults. */
static inline const ams_decoded_options *make_forest_options(ams_arena *arena, size_t tree_count) {
    const ams_forest_shape shape = {tree_count, 1, .features = 1};
    const ams_decoded_options options[2] = {
        {&ams_forest_option_table, ams_duplicate(arena, &shape, 1, sizeof shape)}};
    return ams_duplicate(arena, options, 1, sizeof options);
}

/* Fills `out` with unclipped values and, where it has storage, their intervals. */
static inline ams_status predict_unclipped(const ams_learner *learner, ams_predictor *predictor,
                                           ams_matrix x, ams_prediction out, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_schema schema = {.outputs = ams_new(scratch, ams_output, out.value.cols),
                               .output_count = out.value.cols};
    for (size_t output = 0; output < schema.output_count; output++)
        schema.outputs[output].bounds = (ams_range){-INFINITY, INFINITY};
    auto predictive =
        ams_predictive_create(scratch, &schema, x.rows, out.lo.at ? AMS_MARGINALS : AMS_VALUES);
    const ams_status status = learner->predict(predictor, x, &predictive, err);
    ams_predictive_summarise(&predictive, out, 0);
    return status;
}
