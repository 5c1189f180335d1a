/* The physics as the card states it. An output that it does not simulate gets the mean.
 * Without measurements, its distribution comes from the card's priors. */
#include "learners/registry.h"
#include "model/prior_predictive.h"
#include "model/simulated.h"

typedef struct {
    const ams_model_config *config;
    ams_simulator *simulator;
    const double *means; /* [outputs] */
    bool has_training_rows;
} predictor;

static size_t size(const ams_model_config *config, const ams_training_set *training) {
    (void)training;
    return config->schema->output_count;
}

static ams_status fit(const ams_model_config *config, ams_workspace *workspace,
                      const ams_training_set *training, double *learned, ams_error *err) {
    (void)workspace, (void)err;
    const ams_matrix y = training->target_row_count
                             ? ams_matrix_slice(training->y, 0, training->target_row_count)
                             : training->y;
    for (size_t o = 0; o < config->schema->output_count; o++)
        learned[o] = ams_matrix_stats(y, o).mean;
    return AMS_OK;
}

static ams_status open_physics(ams_arena *arena, const ams_model_config *config,
                               ams_workspace *workspace, const ams_training_set *training,
                               const double *learned, ams_predictor **opened, ams_error *err) {
    (void)err;
    *opened = ams_duplicate(
        arena, &(predictor){config, workspace->simulator, learned, training->x.rows > 0}, 1,
        sizeof(predictor));
    return AMS_OK;
}

static ams_status predict(ams_predictor *opened, ams_matrix x, ams_predictive *out,
                          ams_error *err) {
    AMS_SCRATCH(scratch);
    const predictor *p = (const predictor *)opened;
    const ams_schema *schema = p->config->schema;
    const ams_matrix responses = ams_matrix_zeros(scratch, x.rows, schema->process->response_count);
    const ams_status status = ams_simulate(p->simulator, &p->config->physics, x, responses, err);
    for (size_t i = 0; i < x.rows; i++)
        for (size_t o = 0; o < schema->output_count; o++)
            ams_row(out->value, i)[o] = ams_is_simulated(schema, o)
                                            ? ams_row(responses, i)[schema->outputs[o].response]
                                            : p->means[o];
    if (!p->has_training_rows && status != AMS_STOPPED)
        AMS_TRY(ams_predictive_add_priors(out, schema, p->simulator, &p->config->physics, x, err));
    return status;
}

static bool knows_effect(const ams_predictor *opened, size_t input, size_t output) {
    const ams_schema *schema = ((const predictor *)opened)->config->schema;
    return ams_is_physical(schema, input) && ams_is_simulated(schema, output);
}

const ams_learner ams_physics_learner = {
    .name = "physics",
    .help = "the physics with the card's values, fitted to nothing",
    .uses_physics = true,
    .requires_physics = true,
    .needs_no_data = true,
    .interval_learner = &ams_gp_learner,
    .size = size,
    .fit = fit,
    .open = open_physics,
    .predict = predict,
    .knows_effect = knows_effect,
};
