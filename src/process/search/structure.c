#include "process/search/structure.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#include "base/capacity.h"
#include "base/hash_map.h"
#include "base/text.h"

/* A value is isolated if MIN_OTHER_ROWS others vary, if its gap to them is ISOLATION_GAP times
 * their width, and if it differs from the nearest by a factor of ISOLATION_RATIO. */
constexpr size_t MIN_OTHER_ROWS = 5;
constexpr double ISOLATION_GAP = 2.5;
constexpr double ISOLATION_RATIO = 3;
constexpr double ASSOCIATION_SIGNIFICANCE = 0.05;
constexpr size_t MIN_DETERMINING_ROWS = 6; /* beyond one for each level */

static bool is_isolated(const ams_input *input, double value, ams_range others) {
    const double nearest = ams_clamp(value, others);
    if (value == 0 || ams_within(value, input->declared) || !(others.lo < others.hi) ||
        fmax(fabs(value), fabs(nearest)) < ISOLATION_RATIO * fmin(fabs(value), fabs(nearest)))
        return false;
    if (input->log_scale && value > 0 && others.lo > 0)
        return fabs(log(value / nearest)) > ISOLATION_GAP * log(others.hi / others.lo);
    return fabs(value - nearest) > ISOLATION_GAP * (others.hi - others.lo);
}

/* Tests the greatest value of `input` if `sign` is 1, and the least if it is -1. */
static bool find_isolated_extreme(const ams_schema *schema, ams_matrix settings, size_t input,
                                  double sign, ams_isolated_setting *found) {
    double extreme = -INFINITY;
    size_t row = 0, other_count = 0;
    for (size_t i = 0; i < settings.rows; i++)
        if (sign * ams_row(settings, i)[input] > extreme)
            extreme = sign * ams_row(settings, row = i)[input];
    ams_range others = {INFINITY, -INFINITY};
    for (size_t i = 0; i < settings.rows; i++) {
        const double value = ams_row(settings, i)[input];
        if (i != row && !isnan(value)) {
            others = (ams_range){AMS_MIN(others.lo, value), AMS_MAX(others.hi, value)};
            other_count++;
        }
    }
    *found = (ams_isolated_setting){row, input, others};
    return other_count >= MIN_OTHER_ROWS &&
           is_isolated(&schema->inputs[input], sign * extreme, others);
}

static bool is_mixture_share(const ams_schema *schema, ams_matrix settings, size_t input) {
    AMS_SCRATCH(scratch);
    const ams_ties mixtures = ams_ties_find_mixtures(scratch, schema, settings);
    for (size_t i = 0; i < mixtures.count; i++)
        if (mixtures.items[i].coefficients[input] != 0)
            return true;
    return false;
}

ams_isolated_setting *ams_settings_find_isolated(ams_arena *arena, const ams_schema *schema,
                                                 ams_matrix settings, size_t *count) {
    ams_isolated_setting *isolated = nullptr, found;
    *count = 0;
    for (size_t i = 0; i < schema->input_count; i++) {
        if (schema->inputs[i].column.kind == AMS_LABEL || schema->inputs[i].simulates != AMS_NONE)
            continue;
        if ((find_isolated_extreme(schema, settings, i, 1, &found) ||
             find_isolated_extreme(schema, settings, i, -1, &found)) &&
            !is_mixture_share(schema, settings, i))
            AMS_APPEND(arena, isolated, *count, found);
    }
    return isolated;
}

/* Fills the ranges and flags of `input`. `levels` is [rows], with AMS_KEY_ABSENT for no label. */
static void compare_levels(ams_label_groups *groups, ams_matrix settings, const size_t *levels,
                           size_t input) {
    ams_column_stats stats[AMS_MAX_LEVELS] = {};
    double within = 0, total = 0, sum = 0, level_count = 0;
    for (size_t l = 0; l < groups->level_count; l++)
        stats[l].range = (ams_range){NAN, NAN};
    for (size_t i = 0; i < settings.rows; i++) {
        const double value = ams_row(settings, i)[input];
        if (levels[i] == AMS_KEY_ABSENT || isnan(value))
            continue;
        ams_column_stats *level = &stats[levels[i]];
        const double deviation = value - level->mean; /* Welford's update */
        level->mean += deviation / (double)++level->count;
        within += deviation * (value - level->mean);
        level->range = (ams_range){fmin(level->range.lo, value), fmax(level->range.hi, value)};
        level_count += level->count == 1;
        sum += value;
        total++;
    }
    double between = 0;
    ams_range means = {NAN, NAN};
    for (size_t l = 0; l < groups->level_count; l++) {
        groups->ranges[l * settings.cols + input] = stats[l].range;
        if (stats[l].count == 0)
            continue;
        between += (double)stats[l].count * pow(stats[l].mean - sum / total, 2);
        means = (ams_range){fmin(means.lo, stats[l].mean), fmax(means.hi, stats[l].mean)};
    }
    const double freedom = total - level_count;
    if (!(means.lo < means.hi) || freedom < 1 || input == groups->input)
        return;
    const double f_ratio = between / (level_count - 1) / (within / freedom);
    groups->is_determined[input] = within == 0 && freedom >= (double)MIN_DETERMINING_ROWS;
    groups->is_associated[input] =
        !isfinite(f_ratio) ||
        gsl_cdf_fdist_Q(f_ratio, level_count - 1, freedom) < ASSOCIATION_SIGNIFICANCE;
}

static ams_label_groups group_rows(ams_arena *arena, const ams_schema *schema, ams_matrix settings,
                                   size_t input) {
    AMS_SCRATCH(scratch);
    ams_label_groups groups = {.input = input};
    ams_hash_map indices = {};
    size_t *levels = ams_new(scratch, size_t, settings.rows);
    for (size_t i = 0; i < settings.rows; i++) {
        const double code = ams_row(settings, i)[input];
        const ams_hash key = ams_hash_add_numbers(0, &code, 1);
        levels[i] = isnan(code) || groups.level_count == AMS_MAX_LEVELS
                        ? ams_hash_map_find(&indices, key)
                        : ams_hash_map_insert(scratch, &indices, key, groups.level_count);
        if (levels[i] == groups.level_count)
            AMS_APPEND(arena, groups.codes, groups.level_count, code);
    }
    groups.ranges = ams_new(arena, ams_range, groups.level_count * settings.cols);
    groups.is_associated = ams_new(arena, bool, settings.cols);
    groups.is_determined = ams_new(arena, bool, settings.cols);
    for (size_t i = 0; groups.level_count > 1 && i < settings.cols; i++) {
        compare_levels(&groups, settings, levels, i);
        groups.is_associated[i] &= schema->inputs[i].column.kind != AMS_LABEL;
        groups.is_determined[i] &=
            (int)i != schema->source && schema->inputs[i].simulates == AMS_NONE;
    }
    return groups;
}

ams_setting_structure ams_setting_structure_infer(ams_arena *arena, const ams_schema *schema,
                                                  ams_matrix settings) {
    AMS_SCRATCH(scratch);
    size_t isolated_count, kept_count = 0;
    const ams_isolated_setting *isolated =
        ams_settings_find_isolated(scratch, schema, settings, &isolated_count);
    ams_setting_structure structure = {.settings = settings};
    if (isolated_count > 0) {
        bool *is_dropped = ams_new(scratch, bool, settings.rows);
        size_t *kept = ams_new(scratch, size_t, settings.rows);
        structure.settings.at =
            ams_duplicate(arena, settings.at, settings.rows * settings.cols, sizeof(double));
        for (size_t i = 0; i < isolated_count; i++) {
            ams_row(structure.settings, isolated[i].row)[isolated[i].input] = NAN;
            is_dropped[isolated[i].row] = true;
        }
        for (size_t i = 0; i < settings.rows; i++)
            if (!is_dropped[i])
                kept[kept_count++] = i;
        settings = ams_matrix_take(scratch, settings, kept, kept_count);
    }
    structure.ties = ams_ties_find(arena, schema, settings);
    for (size_t i = 0; i < schema->input_count; i++) {
        if (schema->inputs[i].column.kind != AMS_LABEL || (int)i == schema->source)
            continue;
        const ams_label_groups groups = group_rows(arena, schema, structure.settings, i);
        if (groups.level_count > 1)
            AMS_APPEND(arena, structure.groups, structure.group_count, groups);
    }
    return structure;
}

const ams_range *ams_label_groups_find_ranges(const ams_label_groups *groups, size_t input_count,
                                              const double *setting) {
    for (size_t l = 0; l < groups->level_count; l++)
        if (groups->codes[l] == setting[groups->input])
            return groups->ranges + l * input_count;
    return nullptr;
}

static ams_confounding create_confounding(ams_arena *arena, const ams_schema *schema, bool *inputs,
                                          const char *relation) {
    const char **names = ams_new(arena, const char *, schema->input_count);
    size_t count = 0;
    for (size_t i = 0; i < schema->input_count; i++)
        if (inputs[i])
            names[count++] = schema->inputs[i].column.name;
    return (ams_confounding){
        inputs,
        ams_format(arena, "%s and %s are confounded: %s, so the data cannot separate their effects",
                   ams_join(arena, names, count - 1), names[count - 1], relation)};
}

/* Whether `input` is an earlier label that determines that of `groups`, and was reported so. */
static bool is_reported(const ams_setting_structure *structure, const ams_label_groups *groups,
                        size_t input) {
    for (const ams_label_groups *earlier = structure->groups; earlier < groups; earlier++)
        if (earlier->input == input && earlier->is_determined[groups->input])
            return true;
    return false;
}

ams_confounding *ams_setting_structure_find_confounding(ams_arena *arena, const ams_schema *schema,
                                                        const ams_setting_structure *structure,
                                                        size_t *count) {
    ams_confounding *found = nullptr;
    *count = 0;
    for (size_t t = 0; t < structure->ties.count; t++) {
        const ams_tie *tie = &structure->ties.items[t];
        if (tie->is_sum && tie->is_exact)
            continue;
        bool *inputs = ams_new(arena, bool, schema->input_count);
        for (size_t i = 0; i < schema->input_count; i++)
            inputs[i] = tie->coefficients[i] != 0;
        const char *relation = ams_format(
            arena, "%s in every row%s", ams_tie_describe(arena, schema, tie),
            tie->is_exact ? "" : ams_format(arena, ", to within %.2g", tie->max_residual));
        AMS_APPEND(arena, found, *count, create_confounding(arena, schema, inputs, relation));
    }
    for (size_t g = 0; g < structure->group_count; g++) {
        const ams_label_groups *groups = &structure->groups[g];
        for (size_t i = 0; i < schema->input_count; i++) {
            if (!groups->is_determined[i] || is_reported(structure, groups, i))
                continue;
            bool *inputs = ams_new(arena, bool, schema->input_count);
            inputs[i] = inputs[groups->input] = true;
            const char *relation = ams_format(arena, "each %s has a single %s",
                                              schema->inputs[groups->input].column.name,
                                              schema->inputs[i].column.name);
            AMS_APPEND(arena, found, *count, create_confounding(arena, schema, inputs, relation));
        }
    }
    return found;
}
