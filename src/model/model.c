/* A learner that gives values alone borrows the distribution of an interval GP on the same training
 * set, whose learned numbers follow the learner's. */
#include "model/model.h"

#include <math.h>

#include "model/simulated.h"

constexpr double Z80 = 1.2815515655446004; /* the normal quantile at 90%, one-sided */

struct ams_model {
    ams_arena *arena;
    const ams_model_config *config;
    ams_workspace *workspace;
    const ams_training_set *training;
    const double *learned;
    ams_predictor *predictor, *interval_gp; /* the interval GP opens when it is first needed */
    ams_model_config interval_gp_config;
    ams_held_inputs *held_inputs[AMS_MAX_OUTPUTS]; /* each is found when it is first needed */
};

static bool needs_interval_gp(const ams_model_config *config, const ams_training_set *training) {
    return config->learner->interval_learner && training->x.rows > 0;
}

static ams_model_config interval_gp_config(const ams_model_config *config) {
    return (ams_model_config){.name = "witness",
                              .learner = config->learner->interval_learner,
                              .schema = config->schema,
                              .use_related = config->use_related,
                              .hash = ams_hash_add_text(config->use_related, "witness")};
}

/* Under `use_source: false`, every row seems to come from one machine. */
static ams_matrix mask_source(ams_arena *arena, const ams_model_config *config, ams_matrix x) {
    if (config->use_source)
        return x;
    x.at = ams_duplicate(arena, x.at, x.rows * x.cols, sizeof *x.at);
    for (size_t i = 0; i < x.rows; i++)
        ams_row(x, i)[config->schema->source] = 0;
    return x;
}

static ams_training_set mask_training_source(ams_arena *arena, const ams_model_config *config,
                                             ams_training_set training) {
    return config->use_source
               ? training
               : ams_training_set_create(mask_source(arena, config, training.x), training.y,
                                         training.target_row_count, training.seed);
}

size_t ams_model_size(const ams_model_config *config, const ams_training_set *training) {
    const ams_model_config interval_gp = interval_gp_config(config);
    const size_t interval_size =
        needs_interval_gp(config, training) ? interval_gp.learner->size(&interval_gp, training) : 0;
    return config->learner->size(config, training) + interval_size;
}

ams_fit_schedule ams_model_get_schedule(const ams_model_config *config, ams_isa isa) {
    const ams_learner *learner = config->learner;
    ams_fit_schedule schedule =
        learner->get_schedule ? learner->get_schedule(config, isa) : (ams_fit_schedule){.cost = 10};
    schedule.shares_by_model |= config->is_shared && schedule.lane_count <= 1;
    schedule.lane_count = AMS_MAX(schedule.lane_count, 1);
    return schedule;
}

static ams_status fit_interval_gp(const ams_model_config *config, ams_workspace *workspace,
                                  const ams_fit *fit, ams_error *err) {
    const ams_model_config interval_gp = interval_gp_config(config);
    ams_training_set training = fit->training;
    training.seed = 0; /* so that every repeat on these rows shares it */
    double *learned = fit->learned + config->learner->size(config, &training);
    const size_t size = interval_gp.learner->size(&interval_gp, &training);
    const ams_hash hash = ams_hash_add(interval_gp.hash, training.hash);
    if (ams_cache_get(workspace->cache, hash, learned, size))
        return AMS_OK;
    AMS_TRY(interval_gp.learner->fit(&interval_gp, workspace, &training, learned, err));
    ams_cache_put(workspace->cache, hash, learned, size);
    return AMS_OK;
}

static ams_status fit_uncached(const ams_model_config *config, ams_workspace *workspace,
                               ams_fit *fits, size_t count, ams_error *err) {
    const ams_learner *learner = config->learner;
    if (learner->fit_many)
        AMS_TRY(learner->fit_many(config, workspace, fits, count, err));
    for (size_t i = 0; i < count; i++) {
        if (!learner->fit_many)
            AMS_TRY(learner->fit(config, workspace, &fits[i].training, fits[i].learned, err));
        if (needs_interval_gp(config, &fits[i].training))
            AMS_TRY(fit_interval_gp(config, workspace, &fits[i], err));
    }
    return AMS_OK;
}

/* Reads or writes the cache entries of one fit. Returns whether it read them. */
static bool transfer_cached_fit(const ams_model_config *config, ams_cache *cache,
                                const ams_fit *fit, bool writes) {
    const ams_hash hash =
        ams_hash_add(ams_hash_add(config->hash, fit->training.hash), fit->training.seed);
    const size_t size = ams_model_size(config, &fit->training);
    const size_t curve_length = ams_model_get_schedule(config, AMS_ISA_BASELINE).curve_length;
    if (writes) {
        ams_cache_put(cache, ams_hash_add_text(hash, "learned"), fit->learned, size);
        ams_cache_put(cache, ams_hash_add_text(hash, "curve"), fit->curve, curve_length);
    }
    return !writes &&
           ams_cache_get(cache, ams_hash_add_text(hash, "curve"), fit->curve, curve_length) &&
           ams_cache_get(cache, ams_hash_add_text(hash, "learned"), fit->learned, size);
}

ams_status ams_model_fit(const ams_model_config *config, ams_workspace *workspace, ams_fit *fits,
                         size_t count, ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_fit *missing = ams_new(scratch, ams_fit, count);
    size_t missing_count = 0;
    for (size_t i = 0; i < count; i++)
        if (!config->is_shared || !transfer_cached_fit(config, workspace->cache, &fits[i], false))
            missing[missing_count++] = fits[i];
    AMS_TRY(fit_uncached(config, workspace, missing, missing_count, err));
    for (size_t i = 0; config->is_shared && i < missing_count; i++)
        transfer_cached_fit(config, workspace->cache, &missing[i], true);
    return AMS_OK;
}

ams_status ams_model_open(ams_arena *arena, const ams_model_config *config,
                          ams_workspace *workspace, const ams_training_set *training,
                          const double *learned, ams_model **model, ams_error *err) {
    ams_model *opened = ams_new(arena, ams_model, 1);
    const ams_training_set visible = mask_training_source(arena, config, *training);
    training = ams_duplicate(arena, &visible, 1, sizeof visible);
    *opened = (ams_model){arena,    config,  workspace,
                          training, learned, .interval_gp_config = interval_gp_config(config)};
    AMS_TRY(config->learner->open(arena, config, workspace, training, learned, &opened->predictor,
                                  err));
    *model = opened;
    return AMS_OK;
}

ams_fit ams_fit_create(ams_arena *arena, const ams_model_config *config,
                       ams_training_set training) {
    return (ams_fit){
        mask_training_source(arena, config, training),
        ams_new(arena, double, ams_model_size(config, &training)),
        ams_new(arena, double, ams_model_get_schedule(config, AMS_ISA_BASELINE).curve_length)};
}

/* Centres the interval GP's component on the learner's values. If the GP is right, a new print
 * differs from such a value by |N(disagreement, sd)|. The half-width approximates that variable's
 * 90% quantile, and is exact where either term is 0. */
static void recentre_component(ams_component *component, ams_matrix values, size_t output) {
    for (size_t row = 0; row < values.rows; row++) {
        const double centre =
            ams_transform_apply(&component->transform, ams_row(values, row)[output]);
        const double sd = sqrt(component->latent_variance[row] + component->noise_variance[row]);
        const double half_width =
            Z80 * sd + hypot(centre - component->mean[row], (AMS_Z90 - Z80) * sd);
        component->mean[row] = centre;
        component->latent_variance[row] =
            fmax(0, pow(half_width / AMS_Z90, 2) - component->noise_variance[row]);
    }
}

static ams_status borrow_distribution(ams_model *model, ams_matrix x, ams_predictive *out,
                                      ams_error *err) {
    const ams_model_config *config = &model->interval_gp_config;
    if (!model->interval_gp)
        AMS_TRY(config->learner->open(
            model->arena, config, model->workspace, model->training,
            model->learned + model->config->learner->size(model->config, model->training),
            &model->interval_gp, err));
    auto borrowed = ams_predictive_create(out->arena, config->schema, x.rows, out->detail);
    AMS_TRY(config->learner->predict(model->interval_gp, x, &borrowed, err));
    const ams_prediction clipped =
        ams_prediction_create(out->arena, x.rows, out->output_count, false);
    ams_predictive_summarise(out, clipped, 0);
    out->mixtures = borrowed.mixtures;
    for (size_t output = 0; output < out->output_count; output++)
        for (size_t k = 0; k < out->mixtures[output].component_count; k++)
            recentre_component(&out->mixtures[output].components[k], clipped.value, output);
    return AMS_OK;
}

/* Whether `output` is only simulated, and no training row gives it a value. */
static bool is_left_to_physics(const ams_model *model, size_t output) {
    return ams_output_is_only_simulated(model->config->schema, output) &&
           model->training->x.rows > 0 && ams_matrix_stats(model->training->y, output).count == 0;
}

/* Gives each such output the value of the model's physics, without a distribution. */
static ams_status simulate_unmeasured(const ams_model *model, ams_matrix x, ams_predictive *out,
                                      ams_error *err) {
    const ams_schema *schema = model->config->schema;
    ams_matrix responses = {};
    ams_status status = AMS_OK;
    for (size_t output = 0; output < out->output_count; output++) {
        if (!is_left_to_physics(model, output))
            continue;
        if (!responses.at) {
            responses = ams_matrix_zeros(out->arena, x.rows, schema->process->response_count);
            status = ams_simulate(model->workspace->simulator, ams_model_get_physics(model), x,
                                  responses, err);
        }
        out->mixtures[output] = (ams_mixture){.bounds = schema->outputs[output].bounds};
        for (size_t row = 0; row < x.rows; row++)
            ams_row(out->value, row)[output] =
                ams_row(responses, row)[schema->outputs[output].response];
    }
    return status;
}

ams_status ams_model_predict(ams_model *model, ams_matrix x, ams_predictive *out, ams_error *err) {
    const ams_model_config *config = model->config;
    x = mask_source(out->arena, config, x);
    const ams_status status = config->learner->predict(model->predictor, x, out, err);
    if (out->detail > AMS_VALUES && needs_interval_gp(config, model->training) &&
        status != AMS_STOPPED)
        AMS_TRY(borrow_distribution(model, x, out, err));
    if (status != AMS_STOPPED)
        AMS_TRY(simulate_unmeasured(model, x, out, err));
    return status;
}

ams_status ams_model_predict_left_out(ams_model *model, ams_predictive *out, ams_error *err) {
    return model->config->learner->predict_left_out(model->predictor, model->training, out, err);
}

ams_outliers ams_model_list_outliers(ams_arena *arena, const ams_model *model) {
    ams_outliers all = {}, own = {};
    if (model->config->learner->list_outliers)
        model->config->learner->list_outliers(arena, model->predictor, &all);
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].row < model->training->target_row_count)
            AMS_APPEND(arena, own.items, own.count, all.items[i]);
    return own;
}

const char *ams_model_describe_answer(ams_arena *arena, const ams_model *model, size_t output) {
    const ams_learner *learner = model->config->learner;
    return learner->describe_answer ? learner->describe_answer(arena, model->predictor, output)
                                    : nullptr;
}

/* The first two distinct values of `input` in the first `row_count` rows that measure `output`. */
static ams_range find_two_values(const ams_training_set *training, size_t row_count, size_t input,
                                 size_t output) {
    ams_range range = {NAN, NAN};
    for (size_t i = 0; i < row_count && !(range.lo < range.hi); i++) {
        const double value = ams_row(training->x, i)[input];
        if (!isnan(value) && !isnan(ams_row(training->y, i)[output]))
            range = (ams_range){fmin(range.lo, value), fmax(range.hi, value)};
    }
    return range;
}

static bool knows_effect(const ams_model *model, size_t input, size_t output) {
    const ams_learner *learner = model->config->learner;
    const ams_training_set *training = model->training;
    if (is_left_to_physics(model, output))
        return ams_is_physical(model->config->schema, input);
    if (learner->knows_effect && learner->knows_effect(model->predictor, input, output))
        return true;
    if (!model->config->use_related || learner->ignores_related_rows ||
        training->target_row_count == training->x.rows)
        return false;
    const ams_range seen = find_two_values(training, training->x.rows, input, output);
    return seen.lo < seen.hi;
}

ams_held_inputs ams_model_get_held_inputs(ams_model *model, size_t output) {
    if (model->held_inputs[output])
        return *model->held_inputs[output];
    const ams_schema *schema = model->config->schema;
    const size_t row_count = model->training->target_row_count;
    ams_held_inputs *held = model->held_inputs[output] = ams_new(model->arena, ams_held_inputs, 1);
    for (size_t input = 0; row_count > 0 && input < schema->input_count; input++) {
        if ((int)input == schema->source || schema->inputs[input].simulates != AMS_NONE)
            continue;
        const ams_range seen = find_two_values(model->training, row_count, input, output);
        if (!(seen.lo < seen.hi) && !knows_effect(model, input, output))
            AMS_APPEND(model->arena, held->items, held->count,
                       (struct ams_held_input){input, seen.lo});
    }
    return *held;
}

const struct ams_held_input *ams_held_inputs_find_changed(ams_held_inputs held,
                                                          const double *setting) {
    for (size_t i = 0; i < held.count; i++)
        if (!isnan(setting[held.items[i].input]) &&
            setting[held.items[i].input] != held.items[i].value)
            return &held.items[i];
    return nullptr;
}

const ams_model_config *ams_model_get_config(const ams_model *model) {
    return model->config;
}

ams_fit_diagnostics ams_model_list_diagnostics(ams_arena *arena, const ams_model *model) {
    ams_fit_diagnostics diagnostics = {0};
    if (model->config->learner->report)
        model->config->learner->report(arena, model->predictor, &diagnostics);
    return diagnostics;
}

const ams_physics *ams_model_get_physics(const ams_model *model) {
    const ams_learner *learner = model->config->learner;
    const ams_physics *calibrated = learner->physics ? learner->physics(model->predictor) : nullptr;
    return calibrated ? calibrated : &model->config->physics;
}
