/* A small FFF study, and simulated prints for it. */
#pragma once

#include "learner_fixture.h"
#include "model/learner.h"
#include "simulated.h"

enum { NOZZLE, SPEED, HEIGHT, WIDTH, LAYERS, ROADS, LENGTH, SOURCE, MATERIAL, FAN, INPUTS };
enum { NECK, POROSITY, STRENGTH, GLOSS };

typedef struct {
    ams_arena *arena;
    ams_schema *schema;
    ams_workspace *workspace;
} campaign;

/* The first `outputs` of neck, porosity, strength and gloss, which the physics does not know. */
static inline campaign campaign_of(ams_arena *arena, size_t outputs) {
    ams_schema *schema = ams_new(arena, ams_schema, 1);
    *schema = (ams_schema){.process = &ams_fff_process,
                           .success = AMS_NONE,
                           .inputs = ams_new(arena, ams_input, INPUTS),
                           .outputs = ams_new(arena, ams_output, GLOSS + 1),
                           .input_count = INPUTS,
                           .output_count = outputs,
                           .material = MATERIAL,
                           .source = SOURCE};
    const ams_column extra[] = {{"source", .kind = AMS_LABEL, .optional = true},
                                {"material", .kind = AMS_LABEL, .optional = true},
                                {.name = "fan"}};
    for (size_t i = 0; i < INPUTS; i++)
        schema->inputs[i] = (ams_input){i < SOURCE ? ams_fff_process.inputs[i] : extra[i - SOURCE],
                                        .declared = {NAN, NAN}, .fill = NAN, .parameter = AMS_NONE,
                                        .simulates = AMS_NONE};
    for (int o = 0; o < GLOSS; o++)
        schema->outputs[o] = (ams_output){ams_fff_process.responses[o].column,
                                          ams_fff_process.responses[o].bounds, .response = o};
    schema->outputs[GLOSS] =
        (ams_output){{.name = "gloss"}, {-INFINITY, INFINITY}, .response = AMS_NONE};
    return (campaign){arena, schema, ams_workspace_create(arena, schema, ams_isa_detect())};
}

static inline ams_physics fff_physics(ams_arena *arena, const char *yaml) {
    return physics_of(arena, &ams_fff_process, yaml);
}

static inline double *parameter(ams_physics *physics, const char *name) {
    const int index = ams_physics_parameter(physics->process, name);
    assert_true(index >= 0);
    return &physics->values[index];
}

/* A printer whose calibrated parameters are drawn from their priors. */
static inline ams_physics drawn_from(ams_physics physics, ams_random *random) {
    for (size_t p = 0; p < ams_fff_process.parameter_count; p++) {
        const ams_parameter_prior parameter_prior = physics.priors[p];
        const double move =
            parameter_prior.calibrate ? parameter_prior.spread * ams_random_normal(random) : 0;
        physics.values[p] =
            parameter_prior.logarithmic ? physics.values[p] * exp(move) : physics.values[p] + move;
        physics.values[p] = ams_clamp(physics.values[p], ams_fff_process.parameters[p].allowed);
    }
    return physics;
}

static inline const ams_model_config *make_config(campaign c, const ams_learner *learner,
                                                  const char *physics) {
    const ams_model_config config = {.name = learner->name,
                                     .learner = learner,
                                     .schema = c.schema,
                                     .use_related = true,
                                     .physics = fff_physics(c.arena, physics)};
    return ams_duplicate(c.arena, &config, 1, sizeof config);
}

/* Small parts at random points of an 11 × 11 grid, so that the simulator soon knows them all. */
static inline ams_matrix settings_of(campaign c, size_t rows, ams_random *random) {
    const ams_matrix x = ams_matrix_missing(c.arena, rows, INPUTS);
    for (size_t i = 0; i < rows; i++) {
        const double nozzle = 210 + 5 * (double)ams_random_below(random, 11);
        const double setting[] = {
            nozzle, 15 + 3 * (double)ams_random_below(random, 11), 0.7, 0.8, 2, 2, 35};
        memcpy(ams_row(x, i), setting, sizeof setting);
    }
    return x;
}

/* Errors of about `noise` times the distance to the nearer bound, plus a floor. Gloss
 * is missing. */
static inline ams_matrix print(campaign c, const ams_physics *printer, ams_matrix x, double noise,
                               ams_random *random) {
    ams_error err;
    const ams_matrix exact = ams_matrix_zeros(c.arena, x.rows, ams_fff_process.response_count);
    const ams_matrix y = ams_matrix_missing(c.arena, x.rows, c.schema->output_count);
    assert_ok(ams_simulate(c.workspace->simulator, printer, x, exact, &err));
    for (size_t i = 0; i < x.rows; i++)
        for (size_t o = 0; o < y.cols && o < GLOSS; o++) {
            const double value = ams_row(exact, i)[o];
            const double size = o == STRENGTH ? value : value * (1 - value) + 0.05;
            ams_row(y, i)[o] = value + noise * size * ams_random_normal(random);
        }
    return y;
}

typedef struct {
    const ams_learner *learner;
    ams_predictor *predictor;
    size_t outputs;
} trained;

static inline trained train(campaign c, const ams_model_config *config, ams_matrix x, ams_matrix y,
                            size_t own) {
    ams_error err;
    const ams_training_set made = ams_training_set_create(x, y, own, 1);
    const ams_training_set *training = ams_duplicate(c.arena, &made, 1, sizeof made);
    trained model = {config->learner, nullptr, y.cols};
    double *learned = ams_new(c.arena, double, model.learner->size(config, training));
    assert_ok(model.learner->fit(config, c.workspace, training, learned, &err));
    assert_ok(model.learner->open(c.arena, config, c.workspace, training, learned, &model.predictor,
                                  &err));
    return model;
}

static inline ams_prediction predicted(campaign c, trained model, ams_matrix x) {
    ams_error err;
    const ams_prediction out = {ams_matrix_zeros(c.arena, x.rows, model.outputs),
                                ams_matrix_zeros(c.arena, x.rows, model.outputs),
                                ams_matrix_zeros(c.arena, x.rows, model.outputs)};
    assert_ok(predict_unclipped(model.learner, model.predictor, x, out, &err));
    return out;
}

static inline double rms_error(ams_matrix a, ams_matrix b, size_t output) {
    double sum = 0;
    for (size_t i = 0; i < a.rows; i++)
        sum += pow(ams_row(a, i)[output] - ams_row(b, i)[output], 2);
    return sqrt(sum / (double)a.rows);
}
