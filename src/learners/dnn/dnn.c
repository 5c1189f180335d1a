/* The network learner: the eight networks of the FFF paper, and the LPBF paper's transfer. */
#include "learners/dnn/dnn.h"

#include <math.h>

#include "learners/forest.h"
#include "model/calibration/calibration.h"
#include "model/simulated.h"

typedef struct {
    ams_dnn dnn;
    ams_physics calibrated;
} dnn_predictor;

/* In floating point, since absurd widths would overflow ams_network_size. */
static double weight_count(const ams_network_shape *shape) {
    double fan_in = (double)shape->inputs + (double)shape->behaviour;
    double count = (double)shape->groups * (double)shape->behaviour;
    for (size_t layer = 0; layer <= shape->depth; layer++) {
        const double fan_out =
            (double)(layer < shape->depth ? shape->hidden[layer] : shape->outputs);
        count += (fan_in + 1) * fan_out;
        fan_in = fan_out;
    }
    return count;
}

static ams_status check(const ams_model_config *config, const ams_training_set *all,
                        ams_error *err) {
    const ams_network_options *options = ams_dnn_get_options(config);
    const ams_network_shape shape = ams_dnn_largest_shape(config, all);
    const double weights = weight_count(&shape) * (double)options->ensemble;
    if (weights > AMS_MAX_WEIGHTS)
        return ams_fail(err, AMS_BAD_INPUT,
                        "it would have up to %.0f weights, and the limit is %d: reduce "
                        "network.hidden or network.ensemble",
                        weights, AMS_MAX_WEIGHTS);
    if (options->epochs == 0 && !(ams_dnn_get_options(config)->upd && options->pretrain_epochs > 0))
        return ams_fail(err, AMS_BAD_INPUT,
                        "it would never be trained: network.epochs may be 0 only after +upd's "
                        "pre-training");
    return ams_prior_check(config, all, err);
}

static ams_fit_schedule get_schedule(const ams_model_config *config, ams_isa isa) {
    const ams_network_options *o = ams_dnn_get_options(config);
    const ams_network_shape shape = ams_dnn_shape(config, config->schema->input_count, 0);
    return (ams_fit_schedule){
        .cost = (o->loss ? 100 : 2) + (o->upd ? 20 : 0),
        /* Under +loss, the penalty points fill the vectors. */
        .lane_count = o->loss ? 1 : ams_network_lanes(&shape, isa) / o->ensemble,
        .curve_length = o->epochs,
        .solves_design = (o->upd && o->prior != AMS_PRIOR_FOREST) || (o->hyb && o->loss),
        .shares_by_split = o->upd,
        .shares_by_model = o->upd && !o->loss,
        .divisible = o->loss};
}

static ams_status open_dnn(ams_arena *arena, const ams_model_config *config,
                           ams_workspace *workspace, const ams_training_set *training,
                           const double *learned, ams_predictor **predictor, ams_error *err) {
    dnn_predictor *self = ams_new(arena, dnn_predictor, 1);
    ams_dnn *dnn = &self->dnn;
    *dnn = ams_dnn_plan(arena, config, workspace, training, (double *)learned);
    if (ams_dnn_summarised(config) == AMS_BY_CALIBRATION)
        self->calibrated = ams_calibration_physics(config, dnn->summary);
    *predictor = (ams_predictor *)self;
    return ams_prior_open(arena, &dnn->feature_prior, training, dnn->feature_prior_learned, err);
}

/* The ensemble's mean, in the outputs' own units, for rows of one group. */
static void predict_group(const ams_dnn *dnn, size_t group, ams_matrix inputs, ams_matrix mean) {
    AMS_SCRATCH(scratch);
    const ams_output *outputs = dnn->config->schema->outputs;
    const ams_matrix raw = ams_matrix_zeros(scratch, mean.rows, mean.cols);
    for (size_t member = 0; member < dnn->weights.rows; member++) {
        ams_network_predict(&dnn->shape, ams_row(dnn->weights, member), group, inputs, raw,
                            dnn->workspace->isa);
        for (size_t i = 0; i < mean.rows; i++)
            for (size_t j = 0; j < mean.cols; j++) {
                const double value =
                    ams_dnn_decode(&outputs[j], ams_row(dnn->output_scales, j), ams_row(raw, i)[j]);
                double *sum = &ams_row(mean, i)[j];
                *sum = (member > 0 ? *sum : 0) + value / (double)dnn->weights.rows;
            }
    }
}

static ams_status predict(ams_predictor *predictor, ams_matrix x, ams_predictive *out,
                          ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_dnn *dnn = &((const dnn_predictor *)predictor)->dnn;
    ams_matrix hybrids;
    const ams_status status =
        ams_prior_label(scratch, &dnn->feature_prior, AMS_LABEL_HYBRIDS, x, &hybrids, err);
    const ams_matrix inputs = ams_dnn_inputs(scratch, dnn, &dnn->features, x, hybrids);
    for (size_t first = 0, end = 0; first < x.rows; first = end) {
        const size_t group = ams_dnn_group(dnn, ams_row(x, first), false);
        while (end < x.rows && ams_dnn_group(dnn, ams_row(x, end), false) == group)
            end++;
        predict_group(dnn, group, ams_matrix_slice(inputs, first, end - first),
                      ams_matrix_slice(out->value, first, end - first));
    }
    return status;
}

/* Only physics can teach such an effect, and a first layer that is drawn anew forgets it. */
static bool knows_effect(const ams_predictor *predictor, size_t input, size_t output) {
    const ams_dnn *dnn = &((const dnn_predictor *)predictor)->dnn;
    const ams_schema *schema = dnn->config->schema;
    const ams_prior_kind pretraining_prior = ams_prior_get_pretraining_kind(dnn->config);
    return (pretraining_prior == AMS_BY_PHYSICS || pretraining_prior == AMS_BY_CALIBRATION) &&
           ams_is_physical(schema, input) && ams_is_simulated(schema, output) &&
           ams_domain_varies(&dnn->prior_domain, input) && ams_dnn_keeps_first_layer(dnn);
}

static void report(ams_arena *arena, const ams_predictor *predictor,
                   ams_fit_diagnostics *diagnostics) {
    const ams_dnn *dnn = &((const dnn_predictor *)predictor)->dnn;
    ams_prior_report(arena, ams_dnn_summarised(dnn->config), dnn->config, dnn->summary,
                     diagnostics);
}

static const ams_physics *physics(const ams_predictor *predictor) {
    const dnn_predictor *self = (const dnn_predictor *)predictor;
    return self->calibrated.process ? &self->calibrated : nullptr;
}

const ams_learner ams_network_learner = {
    .name = "dnn",
    .help = "a neural network; add +loss for physical penalties, +hyb for the prior's outputs as "
            "inputs, +upd to pre-train on the prior",
    .option_tables = {&ams_design_option_table, &ams_network_option_table,
                      &ams_forest_option_table},
    .uses_physics = true,
    .check = check,
    .interval_learner = &ams_gp_learner,
    .size = ams_dnn_size,
    .fit_many = ams_dnn_fit,
    .get_schedule = get_schedule,
    .open = open_dnn,
    .predict = predict,
    .knows_effect = knows_effect,
    .report = report,
    .physics = physics,
};
