/* The `average` learner: the study's other models, weighed by their out-of-sample density and
 * shrunk toward the process's default. As a learner, it is cross-validated like any other, so no
 * test row reaches its weights. */
#include <string.h>

#include "base/cancellation.h"
#include "base/text.h"
#include "learners/average/trends.h"
#include "learners/average/weights.h"
#include "model/features.h"
#include "process/search/structure.h"

/* Prior weights, where the default model has 1. */
constexpr double OTHER_WEIGHT = 0.04;
constexpr ams_range COMPANION_WEIGHTS = {0.3, 3};
constexpr size_t MIN_COMPANION_SETTINGS = 8;

/* A smaller share is not worth the cost of its predictions. */
constexpr double MIN_WEIGHT = 0.05;

/* A larger member is left out, unless it is the default: every prediction would load it. */
constexpr size_t MAX_MEMBER_SIZE = 1 << 19;
constexpr size_t MAX_MASKED_CELLS = 64;

/* The learned array is this header; each masked cell's row, output and prediction; the trends; and
 * for each member its size, its weight for each output, and its own numbers. */
enum { MASKED_COUNT, DEFAULT_MASKED_COUNT, HEADER };
enum { CELL_ROW, CELL_OUTPUT, CELL_PREDICTED, CELL_SIZE };

typedef struct {
    const double *weights; /* [outputs] */
    ams_model *model;      /* null without any weight */
} member;

typedef struct {
    const ams_model_config *config;
    const ams_training_set *training;
    const double *learned;
    member *members;
    ams_unconstrained_model unconstrained;
} average;

static double *get_trends(const double *learned) {
    return (double *)learned + HEADER + MAX_MASKED_CELLS * CELL_SIZE;
}

static size_t compute_member_capacity(const ams_model_config *config, size_t index,
                                      const ams_training_set *training) {
    const size_t size = ams_model_size(config->members[index], training);
    return index == 0 || size <= MAX_MEMBER_SIZE ? size : 0;
}

static size_t size(const ams_model_config *config, const ams_training_set *training) {
    size_t total = HEADER + MAX_MASKED_CELLS * CELL_SIZE + ams_trends_size(config->schema);
    for (size_t i = 0; i < config->member_count; i++)
        total += 1 + training->y.cols + compute_member_capacity(config, i, training);
    return total;
}

static ams_fit_schedule get_schedule(const ams_model_config *config, ams_isa isa) {
    ams_fit_schedule schedule = {.shares_by_model = true};
    for (size_t i = 0; i < config->member_count; i++) {
        const ams_fit_schedule own = ams_model_get_schedule(config->members[i], isa);
        schedule.cost += own.cost;
    }
    return schedule;
}

static void append_masked_cells(ams_outliers cells, double *learned) {
    for (size_t i = 0; i < cells.count && learned[MASKED_COUNT] < MAX_MASKED_CELLS; i++)
        memcpy(learned + HEADER + CELL_SIZE * (size_t)learned[MASKED_COUNT]++,
               (double[]){(double)cells.items[i].row, (double)cells.items[i].output,
                          cells.items[i].predicted},
               CELL_SIZE * sizeof(double));
}

/* `training` without the measurements of the first `count` masked cells. */
static const ams_training_set *mask_cells(ams_arena *arena, const ams_training_set *training,
                                          const double *learned, size_t count) {
    if (count == 0)
        return training;
    ams_matrix y = training->y;
    y.at = ams_duplicate(arena, y.at, y.rows * y.cols, sizeof *y.at);
    for (const double *cell = learned + HEADER; cell < learned + HEADER + count * CELL_SIZE;
         cell += CELL_SIZE)
        ams_row(y, (size_t)cell[CELL_ROW])[(size_t)cell[CELL_OUTPUT]] = NAN;
    const ams_training_set masked =
        ams_training_set_create(training->x, y, training->target_row_count, training->seed);
    return ams_duplicate(arena, &masked, 1, sizeof masked);
}

/* A mistyped setting would stretch its input's scale for every row. A failed print stays, since far
 * settings do fail. Returns the user's settings, with NaN in the isolated rows. */
static ams_matrix mask_isolated_rows(ams_arena *arena, const ams_schema *schema,
                                     const ams_training_set *training, double *learned) {
    ams_matrix x = ams_matrix_slice(training->x, 0, training->target_row_count);
    bool *is_masked = ams_new(arena, bool, x.rows);
    size_t count = 0;
    const ams_isolated_setting *isolated = ams_settings_find_isolated(arena, schema, x, &count);
    x.at = ams_duplicate(arena, x.at, x.rows * x.cols, sizeof *x.at);
    for (size_t i = 0; i < count; i++) {
        const size_t row = isolated[i].row;
        const double *y = ams_row(training->y, row);
        if (is_masked[row] || (schema->success != AMS_NONE && y[schema->success] == 0))
            continue;
        is_masked[row] = true;
        for (size_t output = 0; output < schema->output_count; output++)
            if (!isnan(y[output]))
                append_masked_cells((ams_outliers){&(ams_outlier){row, output, NAN}, 1}, learned);
        for (size_t input = 0; input < x.cols; input++)
            ams_row(x, row)[input] = NAN;
    }
    learned[DEFAULT_MASKED_COUNT] = learned[MASKED_COUNT];
    return x;
}

/* Fits a member into `learned`, [capacity], and opens it. */
static ams_status fit_member(ams_arena *arena, const ams_model_config *config,
                             ams_workspace *workspace, const ams_training_set *training,
                             double *learned, size_t capacity, ams_model **model, ams_error *err) {
    ams_fit fit = ams_fit_create(arena, config, *training);
    const size_t size = ams_model_size(config, training);
    if (size > capacity)
        return ams_fail(err, AMS_FAILED, "%s needs %zu numbers, and %zu are reserved", config->name,
                        size, capacity);
    AMS_TRY(ams_model_fit(config, workspace, &fit, 1, err));
    memcpy(learned, fit.learned, size * sizeof *learned);
    return ams_model_open(arena, config, workspace, training, learned, model, err);
}

/* Turns log weights, `blocks[member][1 + output]`, into weights that add up to 1. */
static void normalise_weights(double **blocks, size_t member_count, size_t output) {
    double largest = -INFINITY, total = 0;
    for (size_t i = 0; i < member_count; i++)
        largest = fmax(largest, blocks[i][1 + output]);
    for (size_t i = 0; i < member_count; i++) {
        const double weight = exp(blocks[i][1 + output] - largest);
        total += blocks[i][1 + output] = weight >= MIN_WEIGHT ? weight : 0;
    }
    for (size_t i = 0; i < member_count; i++)
        blocks[i][1 + output] /= total;
}

static bool is_companion(const ams_model_config *config) {
    const char *companion = config->schema->process->companion_model;
    return companion && strcmp(config->name, companion) == 0;
}

/* The companion helps most where there are too few settings for each input to learn a surface from,
 * but enough to split on. */
static double compute_prior_weight(const ams_model_config *config, ams_matrix x,
                                   size_t setting_count) {
    if (!is_companion(config))
        return OTHER_WEIGHT;
    if (setting_count < MIN_COMPANION_SETTINGS)
        return COMPANION_WEIGHTS.lo;
    const double settings_per_feature =
        (double)setting_count / (double)ams_features_count(config->schema, x);
    return ams_clamp(COMPANION_WEIGHTS.hi * pow(2 / settings_per_feature, 2.5), COMPANION_WEIGHTS);
}

/* Fits every member but the default into `blocks`, and gives each its log weights. One that fails
 * gets none. A binary output goes to the first classifier, or else to the default. */
static ams_status weigh_members(const ams_model_config *config, ams_workspace *workspace,
                                const ams_training_set *training, ams_matrix default_densities,
                                double **blocks, ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t row_count = training->target_row_count, output_count = training->y.cols;
    const ams_grouping settings =
        ams_grouping_create_by_value(scratch, ams_matrix_slice(training->x, 0, row_count));
    for (size_t i = 1; i < config->member_count; i++) {
        const ams_model_config *own = config->members[i];
        const ams_matrix densities = ams_matrix_missing(scratch, row_count, output_count);
        const double prior = compute_prior_weight(own, training->x, settings.count);
        ams_model *model;
        ams_status status =
            fit_member(scratch, own, workspace, training, blocks[i] + 1 + output_count,
                       (size_t)blocks[i][0], &model, err);
        if (status == AMS_OK)
            status = ams_average_cross_validate(model, workspace, training, densities, err);
        if (status == AMS_STOPPED)
            return status;
        for (size_t output = 0; output < output_count; output++) {
            double *log_weight = &blocks[i][1 + output],
                   *default_log_weight = &blocks[0][1 + output];
            *log_weight = -INFINITY;
            if (status != AMS_OK)
                continue;
            if (!config->schema->outputs[output].is_binary &&
                ams_matrix_stats(densities, output).count > 0)
                *log_weight = log(prior) + ams_average_compute_log_evidence(
                                               densities, default_densities, &settings, output);
            if (config->schema->outputs[output].is_binary && own->learner->is_classifier &&
                !config->members[0]->learner->is_classifier && *default_log_weight == 0) {
                *log_weight = 0;
                *default_log_weight = -INFINITY;
            }
        }
    }
    return AMS_OK;
}

static ams_status predict_unconstrained(void *context, ams_matrix x, ams_predictive *out,
                                        ams_error *err);

static ams_status open_average(ams_arena *arena, const ams_model_config *config,
                               ams_workspace *workspace, const ams_training_set *training,
                               const double *learned, ams_predictor **predictor, ams_error *err) {
    average *self = ams_new(arena, average, 1);
    const ams_hash hash = ams_hash_add(ams_hash_add(config->hash, training->hash), training->seed);
    *self = (average){config,
                      training,
                      learned,
                      ams_new(arena, member, config->member_count),
                      {config->schema, predict_unconstrained, self, workspace->cache, hash}};
    const double *block = get_trends(learned) + ams_trends_size(config->schema);
    for (size_t i = 0; i < config->member_count;
         block += 1 + training->y.cols + (size_t)block[0], i++) {
        bool is_used = i == 0;
        self->members[i].weights = block + 1;
        for (size_t output = 0; output < training->y.cols; output++)
            is_used |= block[1 + output] > 0;
        if (is_used)
            AMS_TRY(ams_model_open(
                arena, config->members[i], workspace,
                mask_cells(arena, training, learned,
                           (size_t)learned[i == 0 ? DEFAULT_MASKED_COUNT : MASKED_COUNT]),
                block + 1 + training->y.cols, &self->members[i].model, err));
    }
    *predictor = (ams_predictor *)self;
    return AMS_OK;
}

static ams_status fit(const ams_model_config *config, ams_workspace *workspace,
                      const ams_training_set *training, double *learned, ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t output_count = training->y.cols;
    double **blocks = ams_new(scratch, double *, config->member_count);
    for (size_t i = 0; i < config->member_count; i++) {
        blocks[i] = i ? blocks[i - 1] + 1 + output_count + (size_t)blocks[i - 1][0]
                      : get_trends(learned) + ams_trends_size(config->schema);
        blocks[i][0] = (double)compute_member_capacity(config, i, training);
    }
    const ams_matrix settings = mask_isolated_rows(scratch, config->schema, training, learned);
    const ams_training_set *masked =
        mask_cells(scratch, training, learned, (size_t)learned[MASKED_COUNT]);
    if (ams_model_size(config->members[0], masked) > (size_t)blocks[0][0]) {
        learned[MASKED_COUNT] = learned[DEFAULT_MASKED_COUNT] =
            0; /* fewer rows may take more space */
        masked = training;
    }
    ams_model *model;
    AMS_TRY(fit_member(scratch, config->members[0], workspace, masked, blocks[0] + 1 + output_count,
                       (size_t)blocks[0][0], &model, err));
    append_masked_cells(ams_model_list_outliers(scratch, model), learned);
    const ams_matrix densities =
        ams_matrix_missing(scratch, training->target_row_count, output_count);
    if (config->member_count > 1 &&
        ams_average_cross_validate(model, workspace, masked, densities, err) == AMS_STOPPED)
        return AMS_STOPPED;
    AMS_TRY(weigh_members(config, workspace,
                          mask_cells(scratch, training, learned, (size_t)learned[MASKED_COUNT]),
                          densities, blocks, err));
    for (size_t output = 0; output < output_count; output++)
        normalise_weights(blocks, config->member_count, output);
    if (config->schema->trend_count == 0)
        return AMS_OK;
    ams_predictor *opened;
    AMS_TRY(open_average(scratch, config, workspace, training, learned, &opened, err));
    return ams_trends_fit(&((average *)opened)->unconstrained, settings, get_trends(learned), err);
}

/* No score speaks for a material that no row has. */
static bool has_new_material(const average *self, const double *setting) {
    const int material = self->config->schema->material;
    if (material == AMS_NONE || isnan(setting[material]))
        return false;
    for (size_t row = 0; row < self->training->x.rows; row++)
        if (ams_row(self->training->x, row)[material] == setting[material])
            return false;
    return true;
}

/* Fills `weights`, [members][rows]. A member has none at a row that changes an input whose effect
 * it does not know. A row that is left without any goes to the default. */
static void compute_row_weights(const average *self, const ams_predictive *by_member, ams_matrix x,
                                size_t output, ams_matrix weights) {
    for (size_t row = 0; row < x.rows; row++) {
        const bool default_only = !self->config->schema->outputs[output].is_binary &&
                                  has_new_material(self, ams_row(x, row));
        double total = 0;
        for (size_t i = 0; i < weights.rows; i++) {
            const member *m = &self->members[i];
            const bool answers = m->weights[output] > 0 && !default_only &&
                                 !isnan(ams_row(by_member[i].value, row)[output]) &&
                                 !ams_held_inputs_find_changed(
                                     ams_model_get_held_inputs(m->model, output), ams_row(x, row));
            total += ams_row(weights, i)[row] = answers ? m->weights[output] : 0;
        }
        /* A setting that the default cannot solve cannot be printed, whatever the others say. */
        const bool by_default = total == 0 || isnan(ams_row(by_member->value, row)[output]);
        for (size_t i = 0; i < weights.rows; i++)
            ams_row(weights, i)[row] = by_default ? i == 0 : ams_row(weights, i)[row] / total;
    }
}

static ams_status predict_unconstrained(void *context, ams_matrix x, ams_predictive *out,
                                        ams_error *err) {
    AMS_SCRATCH(scratch);
    const average *self = context;
    const size_t member_count = self->config->member_count;
    ams_predictive *by_member = ams_new(scratch, ams_predictive, member_count);
    const ams_matrix weights = ams_matrix_zeros(scratch, member_count, x.rows);
    ams_status status = AMS_OK;
    for (size_t i = 0; i < member_count && status != AMS_STOPPED; i++) {
        ams_error failure;
        by_member[i] = ams_predictive_create(out->arena, self->config->schema, x.rows, out->detail);
        /* The companion is flat between prints, and would keep a plan from refining a region. */
        const bool is_used = self->members[i].model && !(i > 0 && out->detail == AMS_PLANNING &&
                                                         is_companion(self->config->members[i]));
        const ams_status own =
            is_used ? ams_model_predict(self->members[i].model, x, &by_member[i], &failure)
                    : AMS_OK;
        if (own == AMS_STOPPED || (own != AMS_OK && i == 0))
            status = (*err = failure).status;
    }
    for (size_t output = 0; output < out->output_count && status != AMS_STOPPED; output++) {
        compute_row_weights(self, by_member, x, output, weights);
        for (size_t i = 0; i < member_count; i++)
            if (i == 0 || self->members[i].weights[output] > 0)
                ams_predictive_add_weighted(out, &by_member[i], output, ams_row(weights, i));
    }
    return status;
}

static ams_status predict(ams_predictor *predictor, ams_matrix x, ams_predictive *out,
                          ams_error *err) {
    average *self = (average *)predictor;
    const ams_status status = predict_unconstrained(self, x, out, err);
    if (status != AMS_STOPPED)
        AMS_TRY(ams_trends_apply(&self->unconstrained, get_trends(self->learned), x, out,
                                 &(ams_error){}) == AMS_OK
                    ? AMS_OK
                    : ams_stop_check(err));
    return status;
}

static bool knows_effect(const ams_predictor *predictor, size_t input, size_t output) {
    const average *self = (const average *)predictor;
    for (size_t i = 0; i < self->config->member_count; i++) {
        bool knows = i == 0 || self->members[i].weights[output] > 0;
        const ams_held_inputs held =
            knows ? ams_model_get_held_inputs(self->members[i].model, output) : (ams_held_inputs){};
        for (size_t h = 0; h < held.count; h++)
            knows &= held.items[h].input != input;
        if (knows)
            return true;
    }
    return false;
}

static void list_outliers(ams_arena *arena, const ams_predictor *predictor,
                          ams_outliers *outliers) {
    const double *learned = ((const average *)predictor)->learned;
    for (size_t i = 0; i < (size_t)learned[MASKED_COUNT]; i++) {
        const double *cell = learned + HEADER + i * CELL_SIZE;
        AMS_APPEND(
            arena, outliers->items, outliers->count,
            (ams_outlier){(size_t)cell[CELL_ROW], (size_t)cell[CELL_OUTPUT], cell[CELL_PREDICTED]});
    }
}

static const char *describe_answer(ams_arena *arena, const ams_predictor *predictor,
                                   size_t output) {
    const average *self = (const average *)predictor;
    const char **parts = nullptr;
    size_t count = 0;
    for (size_t i = 0; i < self->config->member_count; i++)
        if (self->members[i].weights[output] > 0)
            AMS_APPEND(arena, parts, count,
                       ams_format(arena, "%s %.0f%%", self->config->members[i]->name,
                                  100 * self->members[i].weights[output]));
    return ams_join(arena, parts, count);
}

const ams_learner ams_average_learner = {
    .name = "average",
    .help = "the study's other models, weighed by their density at rows that they did not see",
    .combines_models = true,
    .ignores_related_rows = true, /* its members' own use of them counts, through knows_effect */
    .get_schedule = get_schedule,
    .size = size,
    .fit = fit,
    .open = open_average,
    .predict = predict,
    .list_outliers = list_outliers,
    .knows_effect = knows_effect,
    .describe_answer = describe_answer,
};
