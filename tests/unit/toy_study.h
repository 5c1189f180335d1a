/* A study of a made-up process whose physics is three formulas, for testing the networks. */
#pragma once

#include "check.h"
#include "learner_fixture.h"
#include "learners/dnn/options.h"
#include "model/learner.h"

enum { HEAT, PACE, SHAPE, SIMULATED, SOURCE, INPUTS };
enum { BOND, VOIDS, LOAD, OUTPUTS };

static const double UNSOLVABLE_PACE = 2;

static inline double toy_bond(double heat, double pace) {
    return 0.3 + 0.4 * heat - 0.2 * pace;
}

static inline double toy_load(double heat) {
    return 900 + 200 * heat;
}

static inline ams_status toy_solve(ams_solver *solver, const double *setting, const double *values,
                                   double *state, ams_error *err) {
    (void)solver, (void)values;
    if (setting[PACE] > UNSOLVABLE_PACE)
        return ams_fail(err, AMS_FAILED, "too fast");
    state[0] = toy_bond(setting[HEAT], setting[PACE]);
    return AMS_OK;
}

static inline void toy_respond(const double *setting, const double *values, const double *state,
                               double *responses) {
    responses[BOND] = state[0] + values[0];
    responses[VOIDS] = 0.3 - 0.2 * setting[HEAT];
    responses[LOAD] = toy_load(setting[HEAT]);
}

static inline ams_range toy_bounds(const double *setting, const double *values, size_t response) {
    (void)values;
    return (ams_range){-INFINITY, response == VOIDS ? 0.4 * setting[SHAPE] : INFINITY};
}

static inline ams_hash toy_family(const double *setting) {
    return ams_hash_add_numbers(0, &setting[SHAPE], 1);
}

static const ams_column TOY_INPUTS[INPUTS] = {{"heat", "", .unit = ""},
                                              {"pace", "", .unit = ""},
                                              {"shape", "", .unit = ""},
                                              {"simulated", "", "", .optional = true},
                                              {"source", "", "", .kind = AMS_LABEL}};
static const ams_response TOY_RESPONSES[OUTPUTS] = {
    {{"bond", "", .unit = "1"}, {0, 1}, .simulated = true, .hybrid = true},
    {{"voids", "", .unit = "1"}, {0, 1}, .simulated = true},
    {{"load", "", .unit = "N"}, {0, INFINITY}, .simulated = true, .hybrid = true}};
static const ams_parameter TOY_OFFSET = {
    "offset", "", "added to the bond", {-1, 1}, .in_solve = false};

typedef struct {
    ams_process process;
    ams_input inputs[INPUTS];
    ams_output outputs[OUTPUTS];
    ams_schema schema;
    ams_model_config config;
    ams_design_options design;
    ams_network_options network;
    ams_forest_shape forest;
    ams_decoded_options options[4];
    size_t hidden[2];
    double penalties[5];
    ams_arena *arena;
    ams_workspace *workspace;
} toy_study;

static inline void toy_describe(toy_study *s, size_t outputs) {
    s->process = (ams_process){.name = "toy",
                               .inputs = TOY_INPUTS,
                               .input_count = SIMULATED,
                               .responses = TOY_RESPONSES,
                               .response_count = OUTPUTS,
                               .parameters = &TOY_OFFSET,
                               .parameter_count = 1,
                               .state_size = 1,
                               .solve = toy_solve,
                               .respond = toy_respond,
                               .penalty_bounds = toy_bounds,
                               .family = toy_family,
                               .falling = BOND,
                               .rising = VOIDS};
    for (size_t i = 0; i < INPUTS; i++)
        s->inputs[i] = (ams_input){.column = TOY_INPUTS[i],
                                   .declared = {NAN, NAN},
                                   .fill = NAN,
                                   .parameter = AMS_NONE,
                                   .simulates = AMS_NONE};
    s->inputs[HEAT].declared = s->inputs[PACE].declared = (ams_range){0, 1};
    s->inputs[SHAPE].fill = 1;
    for (int i = 0; i < OUTPUTS; i++)
        s->outputs[i] =
            (ams_output){TOY_RESPONSES[i].column, TOY_RESPONSES[i].bounds, .response = i};
    s->schema = (ams_schema){
        &s->process, .inputs = s->inputs, s->outputs, nullptr, INPUTS, outputs, 0, AMS_NONE, SOURCE,
        AMS_NONE};
}

/* Its first `outputs` outputs are measured. Its config is a plain network that trains quickly. */
static inline toy_study *toy_create(ams_arena *arena, size_t outputs) {
    toy_study *s = ams_new(arena, toy_study, 1);
    *s = (toy_study){.hidden = {12, 12}, .penalties = {1, 1, 1, 1, 1}, .arena = arena};
    toy_describe(s, outputs);
    s->config = (ams_model_config){.name = "dnn",
                                   .learner = &ams_network_learner,
                                   .schema = &s->schema,
                                   .use_related = true,
                                   .physics = {.process = &s->process, .material = "toy"},
                                   .design_seed = 1,
                                   .options = s->options};
    s->network = (ams_network_options){.hidden = {s->hidden, 2},
                                       .activation = 2,    /* tanh */
                                       .loss_function = 1, /* mse */
                                       .epochs = 300,
                                       .batch = 4,
                                       .pretrain_epochs = 150,
                                       .pretrain_batch = 16,
                                       .learning_rate = 3e-3,
                                       .pretrain_learning_rate = 3e-3,
                                       .penalties = {s->penalties, 5},
                                       .ensemble = 1};
    s->design = (ams_design_options){AMS_LHS, 256};
    s->forest = (ams_forest_shape){50, 1, .features = 1};
    s->options[0] = (ams_decoded_options){&ams_design_option_table, &s->design};
    s->options[1] = (ams_decoded_options){&ams_network_option_table, &s->network};
    s->options[2] = (ams_decoded_options){&ams_forest_option_table, &s->forest};
    s->workspace = ams_workspace_create(arena, &s->schema, ams_isa_detect());
    return s;
}

/* Takes the physics away, as `process: table` has none. */
static inline void toy_make_table(toy_study *s) {
    s->process = (ams_process){.name = "table"};
    for (size_t i = 0; i < OUTPUTS; i++)
        s->outputs[i].response = AMS_NONE;
    s->workspace = ams_workspace_create(s->arena, &s->schema, ams_isa_detect());
}

/* Evenly spread settings, each measured exactly as the physics says. All are the user's own. */
static inline ams_training_set toy_rows(const toy_study *s, size_t rows) {
    const ams_matrix x = ams_matrix_missing(s->arena, rows, INPUTS);
    const ams_matrix y = ams_matrix_zeros(s->arena, rows, s->schema.output_count);
    for (size_t i = 0; i < rows; i++) {
        double *setting = ams_row(x, i), responses[OUTPUTS];
        setting[HEAT] = fmod(0.5 + 0.7548776662 * (double)i, 1);
        setting[PACE] = fmod(0.5 + 0.5698402910 * (double)i, 1);
        setting[SHAPE] = 1;
        toy_respond(setting, (double[]){0}, (double[]){toy_bond(setting[HEAT], setting[PACE])},
                    responses);
        memcpy(ams_row(y, i), responses, y.cols * sizeof *responses);
    }
    return (ams_training_set){x, y, rows, 7, 0};
}

/* The training set may have been edited since it was made. */
static inline ams_fit toy_blank_fit(const toy_study *s, ams_training_set training) {
    return (ams_fit){
        ams_training_set_create(training.x, training.y, training.target_row_count, training.seed),
        ams_new(s->arena, double, ams_network_learner.size(&s->config, &training)),
        ams_new(s->arena, double, s->network.epochs)};
}

static inline ams_predictor *toy_train(const toy_study *s, ams_training_set training) {
    ams_error err;
    ams_fit *fit = ams_new(s->arena, ams_fit, 1);
    *fit = toy_blank_fit(s, training);
    const ams_model_config *config = ams_duplicate(s->arena, &s->config, 1, sizeof s->config);
    ams_predictor *predictor = nullptr;
    assert_ok(ams_network_learner.check(config, &fit->training, &err));
    assert_ok(ams_network_learner.fit_many(config, s->workspace, fit, 1, &err));
    assert_ok(ams_network_learner.open(s->arena, config, s->workspace, &fit->training, fit->learned,
                                       &predictor, &err));
    return predictor;
}

static inline double toy_predict_at(const toy_study *s, ams_predictor *predictor,
                                    double setting[INPUTS], size_t output) {
    ams_error err;
    double y[OUTPUTS];
    assert_ok(predict_unclipped(&ams_network_learner, predictor, (ams_matrix){setting, 1, INPUTS},
                                (ams_prediction){.value = {y, 1, s->schema.output_count}}, &err));
    return y[output];
}

static inline double toy_predict(const toy_study *s, ams_predictor *predictor, double heat,
                                 double pace, size_t output) {
    return toy_predict_at(s, predictor, (double[]){heat, pace, 1, NAN, NAN}, output);
}
