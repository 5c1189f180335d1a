#include "learners/dnn/prior.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "learners/forest.h"
#include "model/calibration/calibration.h"
#include "model/simulated.h"
#include "numerics/forest.h"

enum { HOLD_OUT_ONE_IN = 5 };
enum { SCORE_MSE, SCORE_R2, SCORES };

/* ---- Which prior serves ---- */

static bool is_physical(ams_prior_kind kind) {
    return kind == AMS_BY_PHYSICS || kind == AMS_BY_CALIBRATION;
}

static ams_prior_kind physical_kind(const ams_model_config *config) {
    return ams_dnn_get_options(config)->prior == AMS_PRIOR_CALIBRATED ? AMS_BY_CALIBRATION
                                                                      : AMS_BY_PHYSICS;
}

static bool has_simulator_column(const ams_schema *schema) {
    for (size_t i = 0; i < schema->input_count; i++)
        if (schema->inputs[i].simulates != AMS_NONE)
            return true;
    return false;
}

ams_prior_kind ams_prior_get_pretraining_kind(const ams_model_config *config) {
    if (!ams_dnn_get_options(config)->upd)
        return AMS_BY_NOTHING;
    if (ams_dnn_get_options(config)->prior == AMS_PRIOR_FOREST)
        return AMS_BY_FOREST;
    return config->schema->process->respond ? physical_kind(config) : AMS_BY_SIMULATOR;
}

ams_prior_kind ams_prior_get_feature_kind(const ams_model_config *config) {
    if (!ams_dnn_get_options(config)->hyb)
        return AMS_BY_NOTHING;
    if (config->schema->process->respond)
        return physical_kind(config);
    return has_simulator_column(config->schema) ? AMS_BY_SIMULATOR : AMS_BY_FOREST;
}

static bool simulates_an_output(const ams_schema *schema) {
    for (size_t i = 0; i < schema->output_count; i++)
        if (ams_is_simulated(schema, i))
            return true;
    return false;
}

static bool has_simulator_value(const ams_schema *schema, ams_matrix x) {
    for (size_t i = 0; i < schema->input_count; i++)
        if (schema->inputs[i].simulates != AMS_NONE && ams_matrix_stats(x, i).count > 0)
            return true;
    return false;
}

ams_status ams_prior_check(const ams_model_config *config, const ams_training_set *all,
                           ams_error *err) {
    const ams_schema *schema = config->schema;
    const ams_prior_kind pretraining_prior = ams_prior_get_pretraining_kind(config),
                         feature_prior = ams_prior_get_feature_kind(config);
    if ((pretraining_prior || feature_prior) &&
        ams_dnn_get_options(config)->prior == AMS_PRIOR_CALIBRATED && !schema->process->respond)
        return ams_fail(err, AMS_BAD_INPUT,
                        "process '%s' has no physics to calibrate: set prior.source to forest, or "
                        "to physics for your own simulator's columns",
                        schema->process->name);
    if (is_physical(pretraining_prior) && !simulates_an_output(schema))
        return ams_fail(err, AMS_BAD_INPUT,
                        "+upd pre-trains on the physics, which gives no output of this study, such "
                        "as '%s': set prior.source to forest",
                        schema->outputs[0].column.name);
    if ((pretraining_prior == AMS_BY_SIMULATOR || feature_prior == AMS_BY_SIMULATOR) &&
        !has_simulator_value(schema, all->x))
        return ams_fail(err, AMS_BAD_INPUT, "no row holds a simulator's output for %s",
                        feature_prior == AMS_BY_SIMULATOR
                            ? "+hyb: fill in the simulator's column, or leave it out of the study"
                            : "+upd: add such a column, or set prior.source to forest");
    return AMS_OK;
}

/* ---- Surrogates: other learners, on a training set made for them ---- */

static const ams_learner *surrogate_learner(ams_prior_kind kind) {
    return kind == AMS_BY_FOREST ? &ams_forest_learner : &ams_gp_learner;
}

/* A prior speaks for no one machine, so its rows lose their source. */
static ams_training_set make_surrogate_training_set(ams_arena *arena, ams_prior_kind kind,
                                                    const ams_schema *schema,
                                                    const ams_training_set *training, size_t first,
                                                    size_t rows) {
    const ams_matrix x = ams_matrix_missing(arena, rows, training->x.cols);
    const ams_matrix y = kind == AMS_BY_FOREST
                             ? ams_matrix_slice(training->y, first, x.rows)
                             : ams_matrix_missing(arena, x.rows, training->y.cols);
    for (size_t i = 0; i < x.rows; i++)
        for (size_t j = 0; j < x.cols; j++) {
            const double value = ams_row(training->x, first + i)[j];
            const int simulates = schema->inputs[j].simulates;
            if (simulates == AMS_NONE && (int)j != schema->source)
                ams_row(x, i)[j] = value;
            else if (simulates != AMS_NONE && kind == AMS_BY_SIMULATOR)
                ams_row(y, i)[simulates] = value;
        }
    return ams_training_set_create(x, y, x.rows, training->seed);
}

static bool has_value(ams_matrix m) {
    for (size_t i = 0; i < m.rows * m.cols; i++)
        if (!isnan(m.at[i]))
            return true;
    return false;
}

static const ams_training_set *make_training_set(ams_arena *arena, const ams_prior *prior,
                                                 const ams_training_set *training) {
    size_t first = 0, rows = training->x.rows;
    if (prior->kind == AMS_BY_FOREST) {
        const ams_matrix related = ams_matrix_slice(training->y, training->target_row_count,
                                                    rows - training->target_row_count);
        const bool by_related =
            has_value(related) && (prior->config->use_related || !training->target_row_count);
        first = by_related ? training->target_row_count : 0;
        rows = by_related ? related.rows : training->target_row_count;
    }
    const ams_training_set made = make_surrogate_training_set(
        arena, prior->kind, prior->config->schema, training, first, rows);
    return ams_duplicate(arena, &made, 1, sizeof made);
}

static ams_hash hash_surrogate(const ams_prior *prior, const ams_training_set *taught) {
    const ams_forest_shape *forest =
        ams_model_config_get_options(prior->config, &ams_forest_option_table);
    const double options[] = {prior->kind, forest->trees, forest->min_leaf, forest->features};
    return ams_hash_add_numbers(ams_hash_add(taught->hash, taught->seed), options,
                                AMS_COUNT_OF(options));
}

static ams_status fit_surrogate(const ams_prior *prior, const ams_training_set *taught,
                                double *learned, ams_error *err) {
    const ams_learner *learner = surrogate_learner(prior->kind);
    const ams_hash hash = ams_hash_add_text(hash_surrogate(prior, taught), "surrogate");
    const size_t size = learner->size(prior->config, taught);
    if (ams_cache_get(prior->workspace->cache, hash, learned, size))
        return AMS_OK;
    AMS_TRY(learner->fit(prior->config, prior->workspace, taught, learned, err));
    ams_cache_put(prior->workspace->cache, hash, learned, size);
    return AMS_OK;
}

/* ---- Fitting ---- */

size_t ams_prior_size(ams_prior_kind kind, const ams_model_config *config,
                      const ams_training_set *training) {
    if (kind == AMS_BY_NOTHING || kind == AMS_BY_PHYSICS)
        return 0;
    if (kind == AMS_BY_CALIBRATION)
        return ams_calibration_size(config);
    AMS_SCRATCH(scratch);
    const ams_training_set every_row =
        make_surrogate_training_set(scratch, kind, config->schema, training, 0, training->x.rows);
    return surrogate_learner(kind)->size(config, &every_row);
}

ams_status ams_prior_fit(ams_arena *arena, ams_prior *prior, const ams_training_set *training,
                         double *learned, ams_error *err) {
    AMS_SCRATCH(scratch);
    if (prior->kind == AMS_BY_CALIBRATION)
        AMS_TRY(ams_calibration_fit(prior->config, prior->workspace, training, learned, err));
    if (prior->kind == AMS_BY_FOREST || prior->kind == AMS_BY_SIMULATOR)
        AMS_TRY(fit_surrogate(prior, make_training_set(scratch, prior, training), learned, err));
    return ams_prior_open(arena, prior, training, learned, err);
}

ams_status ams_prior_open(ams_arena *arena, ams_prior *prior, const ams_training_set *training,
                          const double *learned, ams_error *err) {
    if (prior->kind == AMS_BY_NOTHING)
        return AMS_OK;
    if (is_physical(prior->kind)) {
        prior->physics = prior->kind == AMS_BY_CALIBRATION
                             ? ams_calibration_physics(prior->config, learned)
                             : prior->config->physics;
        prior->hash = ams_physics_compute_hash(&prior->physics);
        return AMS_OK;
    }
    const ams_training_set *taught = make_training_set(arena, prior, training);
    prior->hash = hash_surrogate(prior, taught);
    return surrogate_learner(prior->kind)
        ->open(arena, prior->config, prior->workspace, taught, learned, &prior->surrogate, err);
}

/* ---- Labels ---- */

static int hybrid_response(const ams_process *process, size_t hybrid) {
    for (size_t i = 0; i < process->response_count; i++)
        if (process->responses[i].hybrid && hybrid-- == 0)
            return (int)i;
    return AMS_NONE;
}

size_t ams_prior_hybrid_count(ams_prior_kind kind, const ams_schema *schema) {
    if (!is_physical(kind))
        return kind == AMS_BY_NOTHING ? 0 : schema->output_count;
    size_t count = 0;
    while (hybrid_response(schema->process, count) != AMS_NONE)
        count++;
    return count;
}

const ams_column *ams_prior_hybrid(ams_prior_kind kind, const ams_schema *schema, size_t hybrid) {
    return is_physical(kind)
               ? &schema->process->responses[hybrid_response(schema->process, hybrid)].column
               : &schema->outputs[hybrid].column;
}

static ams_status label_by_physics(const ams_prior *prior, ams_label_kind what, ams_matrix x,
                                   ams_matrix labels, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_schema *schema = prior->config->schema;
    const ams_matrix responses =
        ams_matrix_missing(scratch, x.rows, schema->process->response_count);
    const ams_status status =
        ams_simulate(prior->workspace->simulator, &prior->physics, x, responses, err);
    for (size_t j = 0; j < labels.cols; j++) {
        const int response = what == AMS_LABEL_HYBRIDS ? hybrid_response(schema->process, j)
                                                       : schema->outputs[j].response;
        for (size_t i = 0; response != AMS_NONE && i < x.rows; i++)
            ams_row(labels, i)[j] = ams_row(responses, i)[response];
    }
    return status;
}

static ams_status label_by_surrogate(const ams_prior *prior, ams_matrix x, ams_matrix labels,
                                     ams_error *err) {
    const ams_schema *schema = prior->config->schema;
    AMS_SCRATCH(scratch);
    auto predictive = ams_predictive_create(scratch, schema, x.rows, AMS_VALUES);
    predictive.value = labels;
    AMS_TRY(surrogate_learner(prior->kind)->predict(prior->surrogate, x, &predictive, err));
    for (size_t j = 0; prior->kind == AMS_BY_SIMULATOR && j < x.cols; j++)
        for (size_t i = 0; schema->inputs[j].simulates != AMS_NONE && i < x.rows; i++)
            if (!isnan(ams_row(x, i)[j]))
                ams_row(labels, i)[schema->inputs[j].simulates] = ams_row(x, i)[j];
    return AMS_OK;
}

static size_t label_count(const ams_prior *prior, ams_label_kind what) {
    const ams_schema *schema = prior->config->schema;
    return what == AMS_LABEL_HYBRIDS ? ams_prior_hybrid_count(prior->kind, schema)
                                     : schema->output_count;
}

ams_status ams_prior_label(ams_arena *arena, const ams_prior *prior, ams_label_kind what,
                           ams_matrix x, ams_matrix *labels, ams_error *err) {
    *labels = ams_matrix_missing(arena, x.rows, label_count(prior, what));
    if (prior->kind == AMS_BY_NOTHING || x.rows == 0)
        return AMS_OK;
    return is_physical(prior->kind) ? label_by_physics(prior, what, x, *labels, err)
                                    : label_by_surrogate(prior, x, *labels, err);
}

ams_status ams_prior_label_design(ams_arena *arena, const ams_prior *prior, ams_label_kind what,
                                  ams_matrix design, ams_matrix *labels, ams_error *err) {
    const ams_hash hash =
        ams_hash_add_array(ams_hash_add(prior->hash, what), design.at, design.rows * design.cols);
    *labels = ams_matrix_zeros(arena, design.rows, label_count(prior, what));
    const size_t count = labels->rows * labels->cols;
    if (count == 0 || ams_cache_get(prior->workspace->cache, hash, labels->at, count))
        return AMS_OK;
    const ams_status status = ams_prior_label(arena, prior, what, design, labels, err);
    if (status == AMS_STOPPED)
        return status;
    if (status != AMS_OK && !has_value(*labels))
        return ams_error_locate(err, "the prior cannot label any design point");
    ams_cache_put(prior->workspace->cache, hash, labels->at, count);
    return AMS_OK;
}

/* ---- Findings ---- */

size_t ams_prior_summary_size(ams_prior_kind kind, const ams_model_config *config) {
    if (kind == AMS_BY_CALIBRATION)
        return ams_calibration_size(config);
    return kind == AMS_BY_FOREST ? SCORES * config->schema->output_count : 0;
}

static void score(ams_matrix measured, ams_matrix predicted, size_t output, double *scores) {
    const ams_column_stats seen = ams_matrix_stats(measured, output);
    double squares = 0;
    for (size_t i = 0; i < measured.rows; i++)
        if (!isnan(ams_row(measured, i)[output]))
            squares += pow(ams_row(predicted, i)[output] - ams_row(measured, i)[output], 2);
    scores[SCORE_MSE] = seen.count > 0 ? squares / (double)seen.count : NAN;
    scores[SCORE_R2] =
        seen.sd > 0 ? 1 - squares / (seen.sd * seen.sd * (double)(seen.count - 1)) : NAN;
}

/* A second forest, which has not seen a random fifth of the rows, is scored on them. */
static ams_status hold_out(const ams_prior *prior, const ams_training_set *taught, double *summary,
                           ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t rows = taught->x.rows, held = rows / HOLD_OUT_ONE_IN, kept = rows - held;
    size_t *order = ams_new(scratch, size_t, rows);
    ams_random_permutation(&(ams_random){ams_hash_add_text(taught->seed, "hold-out"), 0}, order,
                           rows);
    const ams_training_set rest = ams_training_set_create(
        ams_matrix_take(scratch, taught->x, order, kept),
        ams_matrix_take(scratch, taught->y, order, kept), kept, taught->seed);
    const ams_learner *forest = &ams_forest_learner;
    double *learned = ams_new(scratch, double, forest->size(prior->config, &rest));
    ams_prior second = *prior;
    AMS_TRY(forest->fit(prior->config, prior->workspace, &rest, learned, err));
    AMS_TRY(forest->open(scratch, prior->config, prior->workspace, &rest, learned,
                         &second.surrogate, err));
    ams_matrix predicted;
    AMS_TRY(ams_prior_label(scratch, &second, AMS_LABEL_OUTPUTS,
                            ams_matrix_take(scratch, taught->x, order + kept, held), &predicted,
                            err));
    const ams_matrix measured = ams_matrix_take(scratch, taught->y, order + kept, held);
    for (size_t i = 0; i < measured.cols; i++)
        score(measured, predicted, i, summary + SCORES * i);
    return AMS_OK;
}

ams_status ams_prior_summarise(const ams_prior *prior, const ams_training_set *training,
                               double *summary, ams_error *err) {
    if (prior->kind == AMS_BY_CALIBRATION)
        return ams_calibration_fit(prior->config, prior->workspace, training, summary, err);
    const ams_hash hash = ams_hash_add_text(prior->hash, "hold-out");
    const size_t size = ams_prior_summary_size(prior->kind, prior->config);
    if (size == 0 || ams_cache_get(prior->workspace->cache, hash, summary, size))
        return AMS_OK;
    AMS_SCRATCH(scratch);
    AMS_TRY(hold_out(prior, make_training_set(scratch, prior, training), summary, err));
    ams_cache_put(prior->workspace->cache, hash, summary, size);
    return AMS_OK;
}

void ams_prior_report(ams_arena *arena, ams_prior_kind kind, const ams_model_config *config,
                      const double *summary, ams_fit_diagnostics *diagnostics) {
    if (kind == AMS_BY_CALIBRATION)
        ams_calibration_report(arena, config, summary, diagnostics);
    for (size_t i = 0; kind == AMS_BY_FOREST && i < SCORES * config->schema->output_count; i++) {
        const ams_column *output = &config->schema->outputs[i / SCORES].column;
        const bool is_mse = i % SCORES == SCORE_MSE, has_unit = strcmp(output->unit, "") != 0;
        if (!isnan(summary[i]))
            AMS_APPEND(arena, diagnostics->items, diagnostics->count,
                       (ams_fit_diagnostic){
                           ams_format(arena, "forest_%s_%s", is_mse ? "mse" : "r2", output->name),
                           is_mse && has_unit ? ams_format(arena, "(%s)^2", output->unit) : "",
                           summary[i], NAN, NAN, NAN, NAN,
                           "on a 20% hold-out of the prior's rows"});
    }
}
