#include "model/per_output.h"

#include <string.h>

#include "base/cancellation.h"

/* The labels share LEVEL_FEATURES equally, but each gets at least MIN_LEVELS. */
constexpr size_t LEVEL_FEATURES = 400;
constexpr size_t MIN_LEVELS = 2;

/* Each output has a block of the learned array: this header, the features, and the learner's own
 * numbers. An output that no row measures has the header alone. */
enum { BLOCK_SIZE, FEATURE_COUNT, HEADER_SIZE };
constexpr size_t FEATURE_SIZE = sizeof(ams_feature) / sizeof(double);

typedef struct {
    const ams_single_output_learner *single;
    size_t output_count;
    ams_output_fit *outputs; /* `learned` is null for an output that no row measures */
} per_output;

static ams_features without_rare_levels(ams_arena *arena, const ams_schema *schema,
                                        ams_features all) {
    if (all.count <= LEVEL_FEATURES)
        return all;
    size_t *levels = ams_new(arena, size_t, schema->input_count), labels = 0;
    double *rarity = ams_new(arena, double, all.count);
    for (size_t f = 0; f < all.count; f++) {
        labels +=
            !isnan(all.items[f].level) && (f == 0 || all.items[f - 1].input != all.items[f].input);
        rarity[f] = -all.items[f].typical;
    }
    const size_t most = AMS_MAX(MIN_LEVELS, LEVEL_FEATURES / AMS_MAX(labels, 1));
    const size_t *order = ams_argsort(arena, rarity, all.count);
    ams_features kept = {ams_new(arena, ams_feature, all.count), 0};
    for (size_t f = 0; f < all.count; f++)
        if (levels[all.items[order[f]].input]++ < most)
            kept.items[kept.count++] = all.items[order[f]];
    return kept;
}

static ams_counts list_measured_rows(ams_arena *arena, const ams_single_output_learner *single,
                                     const ams_model_config *config,
                                     const ams_training_set *training, size_t output) {
    const bool target_only = single->ignores_related_rows || !config->use_related;
    ams_counts rows = {ams_new(arena, size_t, training->y.rows), 0};
    for (size_t i = 0; i < training->y.rows; i++) {
        if (i == training->target_row_count && target_only && rows.count > 0)
            break;
        if (!isnan(ams_row(training->y, i)[output]))
            rows.items[rows.count++] = i;
    }
    return rows;
}

static size_t compute_block_size(const ams_single_output_learner *single,
                                 const ams_model_config *config, size_t row_count,
                                 size_t feature_count) {
    return HEADER_SIZE + (row_count ? FEATURE_SIZE * feature_count +
                                          single->size(config, row_count, feature_count)
                                    : 0);
}

size_t ams_per_output_size(const ams_single_output_learner *single, const ams_model_config *config,
                           const ams_training_set *training) {
    AMS_SCRATCH(scratch);
    const size_t feature_count = AMS_MIN(ams_features_count(config->schema, training->x),
                                         LEVEL_FEATURES + MIN_LEVELS * config->schema->input_count);
    size_t size = 0;
    for (size_t output = 0; output < training->y.cols; output++)
        size += compute_block_size(
            single, config, list_measured_rows(scratch, single, config, training, output).count,
            feature_count);
    return size;
}

static ams_output_training_set select_rows(ams_arena *arena, ams_output_context context,
                                           const ams_training_set *training, ams_counts rows) {
    const ams_schema *schema = context.config->schema;
    ams_output_training_set selected = {
        context, ams_hash_add(training->seed, context.output),
        rows.count == training->x.rows
            ? training->x
            : ams_matrix_take(arena, training->x, rows.items, rows.count),
        ams_new(arena, double, rows.count), .rows = rows.items};
    for (size_t i = 0; i < rows.count; i++) {
        selected.y[i] = ams_row(training->y, rows.items[i])[context.output];
        selected.target_row_count += rows.items[i] < training->target_row_count;
    }
    selected.context.features =
        without_rare_levels(arena, schema, ams_features_create(arena, schema, selected.x, true));
    return selected;
}

ams_status ams_per_output_fit(const ams_single_output_learner *single,
                              const ams_model_config *config, const ams_workspace *workspace,
                              const ams_training_set *training, double *learned, ams_error *err) {
    for (size_t output = 0; output < training->y.cols; output++) {
        AMS_SCRATCH(scratch);
        const ams_counts rows = list_measured_rows(scratch, single, config, training, output);
        const ams_output_context context = {config, output, .isa = workspace->isa};
        const ams_output_training_set selected = select_rows(scratch, context, training, rows);
        const ams_features features = selected.context.features;
        learned[BLOCK_SIZE] =
            (double)compute_block_size(single, config, rows.count, features.count);
        learned[FEATURE_COUNT] = (double)features.count;
        for (size_t f = 0; f < features.count; f++)
            memcpy(learned + HEADER_SIZE + f * FEATURE_SIZE, &features.items[f],
                   sizeof(ams_feature));
        if (rows.count > 0)
            AMS_TRY(
                single->fit(&selected, learned + HEADER_SIZE + features.count * FEATURE_SIZE, err));
        learned += (size_t)learned[BLOCK_SIZE];
    }
    return AMS_OK;
}

ams_predictor *ams_per_output_open(const ams_single_output_learner *single, ams_arena *arena,
                                   const ams_model_config *config, const ams_workspace *workspace,
                                   const double *learned) {
    const size_t output_count = config->schema->output_count;
    per_output *self = ams_new(arena, per_output, 1);
    *self = (per_output){single, output_count, ams_new(arena, ams_output_fit, output_count)};
    for (size_t output = 0; output < output_count;
         output++, learned += (size_t)learned[BLOCK_SIZE]) {
        const size_t count = (size_t)learned[FEATURE_COUNT];
        if (learned[BLOCK_SIZE] == HEADER_SIZE)
            continue;
        const ams_features features = {
            ams_duplicate(arena, learned + HEADER_SIZE, count, sizeof(ams_feature)), count};
        self->outputs[output] =
            (ams_output_fit){{config, output, workspace->isa, features},
                             .learned = learned + HEADER_SIZE + count * FEATURE_SIZE};
        if (single->open)
            single->open(arena, &self->outputs[output]);
    }
    return (ams_predictor *)self;
}

ams_status ams_per_output_predict(ams_predictor *predictor, ams_matrix x, ams_predictive *out,
                                  ams_error *err) {
    const per_output *self = (const per_output *)predictor;
    for (size_t output = 0; output < out->output_count; output++) {
        AMS_TRY(ams_stop_check(err));
        if (self->outputs[output].learned)
            self->single->predict(&self->outputs[output], x, out);
    }
    return AMS_OK;
}

ams_status ams_per_output_predict_left_out(ams_predictor *predictor,
                                           const ams_training_set *training, ams_predictive *out,
                                           ams_error *) {
    const per_output *self = (const per_output *)predictor;
    for (const ams_output_fit *fitted = self->outputs; fitted < self->outputs + self->output_count;
         fitted++) {
        AMS_SCRATCH(scratch);
        if (!fitted->learned)
            continue;
        const ams_output_training_set selected =
            select_rows(scratch, fitted->context, training,
                        list_measured_rows(scratch, self->single, fitted->context.config, training,
                                           fitted->context.output));
        self->single->predict_left_out(fitted, &selected,
                                       ams_matrix_slice(training->x, 0, out->row_count), out);
    }
    return AMS_OK;
}

void ams_per_output_list_outliers(ams_arena *arena, const ams_predictor *predictor,
                                  ams_outliers *outliers) {
    const per_output *self = (const per_output *)predictor;
    for (size_t output = 0; output < self->output_count; output++)
        if (self->outputs[output].learned)
            self->single->list_outliers(arena, &self->outputs[output], outliers);
}

ams_column_stats ams_measurement_stats(double *y, size_t count, ams_range bounds) {
    ams_column_stats stats = ams_matrix_stats((ams_matrix){y, count, 1}, 0);
    if (stats.sd > 0)
        return stats;
    const double width = bounds.hi - bounds.lo;
    const double size = stats.mean != 0 ? fabs(stats.mean) : 1;
    stats.sd = 0.1 * (isfinite(width) && width > 0 ? width : size) / (double)count;
    return stats;
}
