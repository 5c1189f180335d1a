/* A `process: table` study, for the tests and benchmarks of the learners that need no physics. */
#pragma once

#include <math.h>

#include "learner_fixture.h"
#include "model/learner.h"

/* Its inputs are so many numbers, then the source. Every option has its default. */
static inline ams_model_config table_config(ams_arena *arena, const ams_learner *learner,
                                            size_t numbers, size_t outputs) {
    ams_schema *schema = ams_new(arena, ams_schema, 1);
    *schema = (ams_schema){.process = &ams_table_process,
                           .inputs = ams_new(arena, ams_input, numbers + 1),
                           .outputs = ams_new(arena, ams_output, outputs),
                           .input_count = numbers + 1,
                           .output_count = outputs,
                           .material = AMS_NONE,
                           .success = AMS_NONE,
                           .source = (int)numbers};
    for (size_t i = 0; i <= numbers; i++)
        schema->inputs[i] = (ams_input){.column = {.kind = i < numbers ? AMS_REAL : AMS_LABEL},
                                        .declared = {NAN, NAN},
                                        .fill = NAN,
                                        .parameter = AMS_NONE,
                                        .simulates = AMS_NONE};
    for (size_t o = 0; o < outputs; o++)
        schema->outputs[o] = (ams_output){.bounds = {-INFINITY, INFINITY}, .response = AMS_NONE};
    return (ams_model_config){.learner = learner,
                              .schema = schema,
                              .use_related = true,
                              .use_source = true,
                              .options = make_forest_options(arena, 100)};
}

static inline ams_status table_train(ams_arena *arena, const ams_model_config *config,
                                     const ams_training_set *training, ams_predictor **predictor,
                                     ams_error *err) {
    const ams_learner *learner = config->learner;
    ams_workspace *workspace = ams_new(arena, ams_workspace, 1);
    workspace->isa = ams_isa_detect();
    double *learned = ams_new(arena, double, learner->size(config, training));
    AMS_TRY(learner->fit(config, workspace, training, learned, err));
    return learner->open(arena, config, workspace, training, learned, predictor, err);
}
