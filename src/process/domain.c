#include "process/domain.h"

#include <math.h>

#include "base/capacity.h"
#include "base/text.h"
#include "process/search/parameterization.h"

constexpr double ROUNDED_EQUALITY_TOLERANCE = 0.005;
constexpr size_t FEASIBILITY_SAMPLES = 200000;
constexpr double FACE_PROBABILITY = 0.1; /* that a sampled coordinate is 0, and that it is 1 */

static void collect_levels(ams_matrix settings, size_t input, double *levels) {
    size_t count = 0;
    for (size_t i = 0; i < settings.rows && count < AMS_MAX_LEVELS; i++) {
        const double code = ams_row(settings, i)[input];
        size_t level = 0;
        while (level < count && levels[level] != code)
            level++;
        if (level == count && !isnan(code))
            levels[count++] = code;
    }
}

static ams_range find_range(const ams_schema *schema, size_t index, ams_matrix settings) {
    const ams_input *input = &schema->inputs[index];
    ams_range range =
        isnan(input->declared.lo) ? ams_matrix_stats(settings, index).range : input->declared;
    if (isnan(range.lo))
        range = (ams_range){input->fill, input->fill};
    const bool is_unknown =
        input->simulates != AMS_NONE || ((int)index == schema->source && range.lo < range.hi);
    return is_unknown ? (ams_range){NAN, NAN} : range;
}

/* Returns a domain that still lacks its parameterization. */
static ams_domain create_box(ams_arena *arena, const ams_schema *schema, ams_matrix settings,
                             bool uses_inferred_scales) {
    ams_range *ranges = ams_new(arena, ams_range, schema->input_count);
    ams_axis_grid *grids = ams_new(arena, ams_axis_grid, schema->input_count);
    const ams_matrix levels = ams_matrix_missing(arena, schema->input_count, AMS_MAX_LEVELS);
    for (size_t i = 0; i < schema->input_count; i++) {
        const ams_input *input = &schema->inputs[i];
        ranges[i] = find_range(schema, i, settings);
        for (size_t l = 0; input->levels && !isnan(input->levels[l]); l++)
            ams_row(levels, i)[l] = input->levels[l];
        if (!input->levels && input->column.kind == AMS_LABEL && ranges[i].lo < ranges[i].hi)
            collect_levels(settings, i, ams_row(levels, i));
        grids[i] = ams_axis_grid_create(
            schema, i, ranges[i], ams_row(levels, i),
            input->scale == AMS_SCALE_LOG || (uses_inferred_scales && input->log_scale), settings);
    }
    return (ams_domain){schema, ranges, levels, ams_new(arena, bool, schema->input_count),
                        .grids = grids};
}

static ams_domain parameterize_domain(ams_arena *arena, ams_domain domain, int first_input) {
    domain.parameterization = ams_parameterization_create(arena, &domain, first_input);
    return domain;
}

ams_domain ams_domain_create(ams_arena *arena, const ams_schema *schema, ams_matrix settings) {
    return parameterize_domain(arena, create_box(arena, schema, settings, false), AMS_NONE);
}

ams_domain ams_domain_create_constrained(ams_arena *arena, const ams_schema *schema,
                                         ams_matrix settings) {
    const ams_setting_structure structure = ams_setting_structure_infer(arena, schema, settings);
    ams_domain domain = create_box(arena, schema, structure.settings, true);
    domain.structure = structure;
    domain.constraint_count = schema->constraint_count;
    return parameterize_domain(arena, domain, AMS_NONE);
}

ams_domain ams_domain_fix(ams_arena *arena, const ams_domain *domain, size_t input, double value) {
    const size_t input_count = domain->schema->input_count;
    ams_range *ranges = ams_duplicate(arena, domain->ranges, input_count, sizeof *ranges);
    bool *is_fixed = ams_duplicate(arena, domain->is_fixed, input_count, sizeof *is_fixed);
    ranges[input] = (ams_range){value, value};
    is_fixed[input] = true;
    ams_domain fixed = *domain;
    fixed.ranges = ranges;
    fixed.is_fixed = is_fixed;
    return parameterize_domain(arena, fixed, AMS_NONE);
}

ams_domain ams_domain_prioritize_input(ams_arena *arena, const ams_domain *domain, size_t input) {
    return parameterize_domain(arena, *domain, (int)input);
}

bool ams_domain_varies(const ams_domain *domain, size_t input) {
    return domain->ranges[input].lo < domain->ranges[input].hi;
}

size_t ams_domain_dimensions(const ams_domain *domain) {
    return domain->parameterization->dimension_count;
}

int ams_domain_get_coordinate(const ams_domain *domain, size_t input) {
    return domain->parameterization->coordinates[input];
}

bool ams_domain_is_coupled(const ams_domain *domain, size_t input) {
    return domain->parameterization->is_coupled[input];
}

bool ams_domain_keeps_tie(const ams_domain *domain, const ams_tie *tie) {
    const ams_schema *schema = domain->schema;
    bool is_kept = tie->is_sum && (tie->constant == 1 || tie->constant == 100);
    for (size_t i = 0; i < schema->input_count; i++)
        is_kept |= tie->coefficients[i] != 0 && isnan(schema->inputs[i].declared.lo);
    for (size_t c = 0; is_kept && c < schema->constraint_count; c++) {
        bool uses_all = true;
        for (size_t i = 0; i < schema->input_count; i++)
            uses_all &=
                tie->coefficients[i] == 0 || ams_constraint_uses_input(&schema->constraints[c], i);
        is_kept = !uses_all;
    }
    return is_kept && tie->is_exact;
}

static bool is_on_grid(const ams_domain *domain, size_t input, double value) {
    const ams_axis_grid *grid = &domain->grids[input];
    return !ams_axis_grid_is_discrete(grid) ||
           ams_axis_grid_snap_value(grid, (ams_range){-INFINITY, INFINITY}, &value);
}

static bool contains_value(const ams_domain *domain, size_t input, double value) {
    const ams_input *declaration = &domain->schema->inputs[input];
    const ams_range range = domain->is_fixed[input] ? domain->ranges[input] : declaration->declared;
    const bool is_label = declaration->column.kind == AMS_LABEL;
    if (isnan(value) || (is_label && isnan(range.lo)))
        return true;
    const double tolerance = is_label ? 0 : 1e-11 * fabs(value); /* a unit conversion rounds */
    return !(value < range.lo - tolerance || value > range.hi + tolerance) &&
           (domain->is_fixed[input] || is_on_grid(domain, input, value));
}

bool ams_domain_contains(const ams_domain *domain, const double *setting) {
    for (size_t i = 0; i < domain->schema->input_count; i++)
        if (!contains_value(domain, i, setting[i]))
            return false;
    return ams_domain_admits_candidate(domain, setting);
}

bool ams_domain_admits_candidate(const ams_domain *domain, const double *setting) {
    return ams_domain_satisfies_constraints(domain, setting, ROUNDED_EQUALITY_TOLERANCE);
}

bool ams_domain_find_feasible_setting(const ams_domain *domain, double *setting) {
    AMS_SCRATCH(scratch);
    const size_t dimension_count = ams_domain_dimensions(domain);
    double *unit = ams_new(scratch, double, dimension_count);
    ams_random random = {0, 0};
    for (size_t s = 0; s < (dimension_count > 0 ? FEASIBILITY_SAMPLES : 1); s++) {
        for (size_t d = 0; d < dimension_count; d++)
            unit[d] = (ams_random_uniform(&random) - FACE_PROBABILITY) / (1 - 2 * FACE_PROBABILITY);
        if (ams_domain_map_unit_point(domain, unit, setting))
            return true;
    }
    return false;
}

/* Explains why `domain`, without constraints, has no setting. `setting` is one that was tried. */
static ams_status fail_unconstrained(const ams_domain *domain, const double *setting,
                                     ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_schema *schema = domain->schema;
    if (schema->process->check_setting && schema->process->check_setting(setting, err) != AMS_OK)
        return ams_error_locate(err, "no setting within the inputs' ranges can be printed");
    for (size_t t = 0; t < domain->structure.ties.count; t++)
        if (ams_domain_keeps_tie(domain, &domain->structure.ties.items[t]))
            return ams_fail(err, AMS_BAD_INPUT,
                            "no setting within the inputs' ranges and steps keeps %s, which holds "
                            "in every row; change the fixed values, or declare the ranges and "
                            "`constraints` of those inputs",
                            ams_tie_describe(scratch, schema, &domain->structure.ties.items[t]));
    return ams_fail(err, AMS_BAD_INPUT,
                    "no setting lies on the inputs' steps and within the measured ranges of its "
                    "labels; declare the ranges under `inputs`");
}

static ams_status fail_constraint(const ams_domain *domain, size_t index, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_schema *schema = domain->schema;
    const ams_input_constraint *constraint = &schema->constraints[index];
    const char **ranges = nullptr;
    size_t count = 0;
    for (size_t i = 0; i < schema->input_count; i++) {
        const ams_range range = domain->ranges[i];
        const char *name = schema->inputs[i].column.name;
        if (!ams_constraint_uses_input(constraint, i))
            continue;
        const char *text =
            isnan(range.lo) ? ams_format(scratch, "%s unknown", name)
            : range.lo == range.hi
                ? ams_format(scratch, "%s = %g", name, range.lo)
                : ams_format(scratch, "%s from %g to %g%s", name, range.lo, range.hi,
                             ams_axis_grid_is_discrete(&domain->grids[i]) ? " (discrete)" : "");
        AMS_APPEND(scratch, ranges, count, text);
    }
    return ams_fail(err, AMS_BAD_INPUT,
                    "%s: no setting satisfies the constraint '%s'%s%s%s; relax it, or widen the "
                    "ranges",
                    constraint->location, constraint->text,
                    index > 0 ? " together with those before it" : "", count > 0 ? ", with " : "",
                    ams_join(scratch, ranges, count));
}

static ams_status check_fixed_value(const ams_domain *domain, size_t input, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_axis_grid *grid = &domain->grids[input];
    const char *name = domain->schema->inputs[input].column.name;
    const double value = domain->ranges[input].lo;
    if (!domain->is_fixed[input] || grid->is_label || is_on_grid(domain, input, value))
        return AMS_OK;
    if (grid->level_count == 0)
        return ams_fail(err, AMS_BAD_INPUT, "%s is fixed at %g, but goes in steps of %g from %g",
                        name, value, grid->step, grid->origin);
    const char **levels = ams_new(scratch, const char *, grid->level_count);
    for (size_t l = 0; l < grid->level_count; l++)
        levels[l] = ams_format(scratch, "%g", grid->levels[l]);
    return ams_fail(err, AMS_BAD_INPUT, "%s is fixed at %g, but its levels are %s", name, value,
                    ams_join(scratch, levels, grid->level_count));
}

ams_status ams_domain_check_feasible(const ams_domain *domain, ams_error *err) {
    AMS_SCRATCH(scratch);
    double *setting = ams_new(scratch, double, domain->schema->input_count);
    for (size_t i = 0; i < domain->schema->input_count; i++)
        AMS_TRY(check_fixed_value(domain, i, err));
    if (ams_domain_find_feasible_setting(domain, setting))
        return AMS_OK;
    /* The culprit is the first constraint that leaves no setting. */
    ams_domain relaxed = *domain;
    for (relaxed.constraint_count = 0; relaxed.constraint_count < domain->constraint_count;
         relaxed.constraint_count++) {
        relaxed = parameterize_domain(scratch, relaxed, AMS_NONE);
        if (!ams_domain_find_feasible_setting(&relaxed, setting))
            break;
    }
    return relaxed.constraint_count == 0
               ? fail_unconstrained(domain, setting, err)
               : fail_constraint(domain, relaxed.constraint_count - 1, err);
}
