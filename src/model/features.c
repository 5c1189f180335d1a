#include "model/features.h"

#include <math.h>

#include "base/capacity.h"

constexpr double MIN_LOG_FEATURE = -1;

/* One feature per level, in the order of their codes, so that the order of rows does not matter.
 * Where a label all but names the rows, only its common levels get one. */
static void add_levels(ams_arena *arena, ams_features *features, ams_matrix x, size_t input) {
    AMS_SCRATCH(scratch);
    double *codes = ams_new(scratch, double, x.rows);
    size_t *counts = ams_new(scratch, size_t, x.rows), levels = 0;
    for (size_t i = 0; i < x.rows; i++)
        codes[i] = ams_row(x, i)[input];
    const size_t *order = ams_argsort(scratch, codes, x.rows);
    for (size_t i = 0; i < x.rows && !isnan(codes[order[i]]); i++) {
        levels += i == 0 || codes[order[i]] != codes[order[i - 1]];
        counts[levels - 1]++;
    }
    for (size_t l = 0, first = 0; l < levels; first += counts[l++])
        if (levels <= AMS_MAX_LEVELS || counts[l] * AMS_MAX_LEVELS >= x.rows)
            AMS_APPEND(arena, features->items, features->count,
                       (ams_feature){input, codes[order[first]], 0, 1,
                                     .typical = (double)counts[l] / (double)x.rows});
}

/* Whether an input is a setting, and has two known values. */
static bool informs(const ams_schema *schema, ams_matrix x, size_t input) {
    double first = NAN;
    for (size_t i = 0; schema->inputs[input].simulates == AMS_NONE && i < x.rows; i++) {
        const double value = ams_row(x, i)[input];
        if (islessgreater(value, first))
            return true;
        first = isnan(first) ? value : first;
    }
    return false;
}

size_t ams_features_count(const ams_schema *schema, ams_matrix x) {
    AMS_SCRATCH(scratch);
    ams_features levels = {0};
    size_t numbers = 0;
    for (size_t i = 0; i < schema->input_count; i++) {
        if (!informs(schema, x, i))
            continue;
        if (schema->inputs[i].column.kind == AMS_LABEL)
            add_levels(scratch, &levels, x, i);
        else
            numbers++;
    }
    return numbers + levels.count;
}

static ams_feature create_numeric_feature(const ams_schema *schema, ams_matrix x, size_t input) {
    const ams_range declared = schema->inputs[input].declared;
    const ams_column_stats seen = ams_matrix_stats(x, input);
    const ams_range range = declared.lo < declared.hi ? declared : seen.range;
    if (!(seen.range.lo > 0) || !ams_schema_infer_log_scale(schema, input, x))
        return (ams_feature){input, NAN, range.lo, range.hi - range.lo,
                             .typical = (seen.mean - range.lo) / (range.hi - range.lo)};
    ams_feature feature = {input, NAN, log(range.lo), log(range.hi / range.lo), 0, true};
    for (size_t i = 0; i < x.rows; i++)
        if (!isnan(ams_row(x, i)[input]))
            feature.typical +=
                (log(ams_row(x, i)[input]) - feature.origin) / feature.scale / (double)seen.count;
    return feature;
}

ams_features ams_features_create(ams_arena *arena, const ams_schema *schema, ams_matrix x,
                                 bool with_source) {
    ams_features features = {0};
    for (size_t i = 0; i < schema->input_count; i++) {
        const ams_input *input = &schema->inputs[i];
        if (!informs(schema, x, i) || ((int)i == schema->source && !with_source))
            continue;
        if (input->column.kind == AMS_LABEL) {
            add_levels(arena, &features, x, i);
            continue;
        }
        AMS_APPEND(arena, features.items, features.count, create_numeric_feature(schema, x, i));
    }
    return features;
}

static double feature_value(const ams_feature *feature, double value) {
    if (isnan(value))
        return feature->typical;
    if (feature->is_logarithmic) /* a request may hold 0 */
        return fmax((log(fmax(value, 0)) - feature->origin) / feature->scale, MIN_LOG_FEATURE);
    return isnan(feature->level) ? (value - feature->origin) / feature->scale
                                 : value == feature->level;
}

ams_matrix ams_features_apply(ams_arena *arena, const ams_features *features, ams_matrix x) {
    const ams_matrix applied = ams_matrix_zeros(arena, x.rows, features->count);
    for (size_t i = 0; i < x.rows; i++)
        for (size_t j = 0; j < features->count; j++) {
            const ams_feature *feature = &features->items[j];
            ams_row(applied, i)[j] = feature_value(feature, ams_row(x, i)[feature->input]);
        }
    return applied;
}
