#include "process/search/parameterization.h"

#include <math.h>
#include <string.h>

constexpr size_t PROBE_COUNT = 48; /* points at which a constraint is tested for linearity */
constexpr double LINEARITY_TOLERANCE = 1e-9; /* of a constraint's magnitude */
constexpr double STRICT_MARGIN = 1e-9;       /* of it, by which `<` is tighter than `<=` */
constexpr double CANCELLATION = 1e-10;       /* of two terms; a smaller sum is 0 */
constexpr double INEQUALITY_TOLERANCE = 1e-14;
constexpr int COEFFICIENT_DIGITS = 12;

typedef struct {
    ams_arena *arena;
    const ams_domain *domain;
    ams_parameterization *result;
    size_t input_count;
    int first_input;
} builder;

bool ams_constraint_uses_input(const ams_input_constraint *constraint, size_t input) {
    return ams_expression_uses_input(constraint->left, input) ||
           ams_expression_uses_input(constraint->right, input);
}

double ams_constraint_compute_residual(const ams_input_constraint *constraint,
                                       const double *setting) {
    return ams_expression_evaluate(constraint->left, setting) -
           ams_expression_evaluate(constraint->right, setting);
}

bool ams_domain_satisfies_constraints(const ams_domain *domain, const double *setting,
                                      double equality_tolerance) {
    for (size_t c = 0; c < domain->constraint_count; c++) {
        const ams_input_constraint *constraint = &domain->schema->constraints[c];
        const double left = ams_expression_evaluate(constraint->left, setting);
        const double right = ams_expression_evaluate(constraint->right, setting);
        const double magnitude = left == 0 || right == 0 ? domain->parameterization->magnitudes[c]
                                                         : fmin(fabs(left), fabs(right));
        const bool holds = constraint->relation == AMS_EQUAL_TO
                               ? fabs(left - right) <= equality_tolerance * magnitude
                           : constraint->relation == AMS_LESS_THAN
                               ? left - right < -INEQUALITY_TOLERANCE * magnitude
                               : left - right <= INEQUALITY_TOLERANCE * magnitude;
        if (!holds || !isfinite(left - right))
            return false;
    }
    return true;
}

static double evaluate_row(const builder *build, const ams_linear_row *row, const double *setting) {
    double value = row->constant;
    for (size_t i = 0; i < build->input_count; i++)
        if (row->coefficients[i] != 0)
            value += row->coefficients[i] * setting[i];
    return value;
}

/* Returns settings in the box: its lowest corner, then random corners and interior points. */
static ams_matrix create_probes(ams_arena *arena, const builder *build) {
    const ams_matrix probes = ams_matrix_zeros(arena, PROBE_COUNT, build->input_count);
    ams_random random = {0, 0};
    for (size_t p = 0; p < probes.rows; p++)
        for (size_t i = 0; i < probes.cols; i++) {
            const ams_range range = build->domain->ranges[i];
            const double uniform = p == 0 ? 0 : ams_random_uniform(&random);
            ams_row(probes, p)[i] =
                range.lo + (p % 2 ? uniform : round(uniform)) * (range.hi - range.lo);
        }
    return probes;
}

/* Fits `row` to the residual of constraint `index`, and returns whether that is linear in the box.
 */
static bool linearize_constraint(const builder *build, size_t index, ams_matrix probes,
                                 ams_linear_row *row) {
    const ams_input_constraint *constraint = &build->domain->schema->constraints[index];
    double *corner = probes.at, residuals[PROBE_COUNT], magnitude = 0;
    for (size_t p = 0; p < PROBE_COUNT; p++) {
        residuals[p] = ams_constraint_compute_residual(constraint, ams_row(probes, p));
        magnitude += isfinite(residuals[p]) ? fabs(residuals[p]) / PROBE_COUNT : 0;
    }
    build->result->magnitudes[index] = magnitude;
    *row = (ams_linear_row){ams_new(build->arena, double, build->input_count), 0, AMS_NONE};
    for (size_t i = 0; i < build->input_count; i++) {
        const ams_range range = build->domain->ranges[i];
        if (!ams_domain_varies(build->domain, i) || !ams_constraint_uses_input(constraint, i))
            continue;
        corner[i] = range.hi;
        const double rise = ams_constraint_compute_residual(constraint, corner) - residuals[0];
        corner[i] = range.lo;
        /* The subtraction loses the digits by which the residual exceeds the rise. */
        const double lost = log10(fmax(1, fabs(residuals[0] / rise)));
        row->coefficients[i] = ams_round_to_digits(rise / (range.hi - range.lo),
                                                   COEFFICIENT_DIGITS - (int)fmin(lost, 8));
    }
    row->constant = residuals[0] - evaluate_row(build, row, corner);
    for (size_t p = 0; p < PROBE_COUNT; p++)
        if (!(fabs(evaluate_row(build, row, ams_row(probes, p)) - residuals[p]) <=
              LINEARITY_TOLERANCE * magnitude))
            return false;
    if (constraint->relation == AMS_LESS_THAN)
        row->constant += STRICT_MARGIN * magnitude;
    return true;
}

/* Replaces the dependent input of `definition` in `row` by its value. */
static void substitute_row(const builder *build, const ams_linear_row *definition,
                           ams_linear_row *row) {
    const double factor = row->coefficients[definition->dependent];
    row->coefficients[definition->dependent] = 0;
    row->constant += factor * definition->constant;
    for (size_t i = 0; i < build->input_count; i++) {
        const double term = factor * definition->coefficients[i], sum = row->coefficients[i] + term;
        row->coefficients[i] = fabs(sum) < CANCELLATION * fabs(term) ? 0 : sum;
    }
}

static void eliminate_dependents(const builder *build, ams_linear_row *row) {
    for (size_t r = 0; r < build->result->row_count; r++)
        if (build->result->rows[r].dependent != AMS_NONE)
            substitute_row(build, &build->result->rows[r], row);
}

/* Whether dividing `row` by its coefficient of `input` gives terminating decimals. */
static bool divides_row(const builder *build, const ams_linear_row *row, size_t input) {
    for (size_t i = 0; i < build->input_count; i++) {
        const double quotient = row->coefficients[i] / row->coefficients[input];
        if (fabs(ams_round_to_digits(quotient, 5) - quotient) > CANCELLATION * fabs(quotient))
            return false;
    }
    return true;
}

/* Returns the input to solve `row` for, or AMS_NONE if it has none. Its value should be one that it
 * can take, so the criteria are, in order: it is continuous, it is not `first_input`, it has the
 * finest step, its value has few digits, and its term has the widest range. */
static int choose_dependent(const builder *build, const ams_linear_row *row) {
    int best = AMS_NONE;
    double best_ranks[5] = {};
    for (size_t i = 0; i < build->input_count; i++) {
        if (row->coefficients[i] == 0)
            continue;
        const ams_axis_grid *grid = &build->domain->grids[i];
        const ams_range bounds = build->result->bounds[i];
        const double weight = fabs(row->coefficients[i]), width = bounds.hi - bounds.lo;
        const double step = grid->level_count > 0 ? width : grid->step;
        const double ranks[] = {!ams_axis_grid_is_discrete(grid), (int)i != build->first_input,
                                -weight * step, divides_row(build, row, i), weight * width};
        size_t rank = 0;
        while (rank + 1 < AMS_COUNT_OF(ranks) && ranks[rank] == best_ranks[rank])
            rank++;
        if (best == AMS_NONE || ranks[rank] >= best_ranks[rank]) {
            best = (int)i;
            memcpy(best_ranks, ranks, sizeof ranks);
        }
    }
    return best;
}

static void append_row(const builder *build, ams_linear_row row) {
    ams_parameterization *result = build->result;
    for (size_t i = 0; i < build->input_count; i++)
        result->is_coupled[i] |= row.coefficients[i] != 0 || (int)i == row.dependent;
    AMS_APPEND(build->arena, result->rows, result->row_count, row);
}

/* Adds value(row) == 0. A redundant or inconsistent equality adds nothing. */
static void add_equality(const builder *build, ams_linear_row row) {
    eliminate_dependents(build, &row);
    row.dependent = choose_dependent(build, &row);
    if (row.dependent == AMS_NONE)
        return;
    const double divisor = -row.coefficients[row.dependent];
    row.coefficients[row.dependent] = 0;
    row.constant /= divisor;
    for (size_t i = 0; i < build->input_count; i++)
        row.coefficients[i] /= divisor;
    for (size_t r = 0; r < build->result->row_count; r++)
        substitute_row(build, &row, &build->result->rows[r]);
    append_row(build, row);
}

/* Adds value(row) <= 0. It must precede the equalities, whose choice depends on the bounds. */
static void add_inequality(const builder *build, ams_linear_row row) {
    size_t term_count = 0, input = 0;
    for (size_t i = 0; i < build->input_count; i++)
        if (row.coefficients[i] != 0 && term_count++ == 0)
            input = i;
    if (term_count > 1)
        append_row(build, row);
    if (term_count != 1)
        return;
    ams_range *bounds = &build->result->bounds[input];
    const double limit = -row.constant / row.coefficients[input];
    if (row.coefficients[input] > 0)
        bounds->hi = fmin(bounds->hi, limit);
    else
        bounds->lo = fmax(bounds->lo, limit);
}

static void add_tie(const builder *build, const ams_tie *tie) {
    ams_linear_row row = {ams_new(build->arena, double, build->input_count), -tie->constant,
                          AMS_NONE};
    for (size_t i = 0; i < build->input_count; i++)
        if (ams_domain_varies(build->domain, i))
            row.coefficients[i] = tie->coefficients[i];
        else if (tie->coefficients[i] != 0)
            row.constant += tie->coefficients[i] * build->domain->ranges[i].lo;
    add_equality(build, row);
}

/* Whether the numeric `input` varies, and no equality has been solved for it. */
static bool is_free_number(const builder *build, size_t input) {
    const ams_parameterization *result = build->result;
    for (size_t r = 0; r < result->row_count; r++)
        if (result->rows[r].dependent == (int)input)
            return false;
    for (size_t r = 0; r < result->root_count; r++)
        if (result->roots[r].input == input)
            return false;
    return ams_domain_varies(build->domain, input) && !build->domain->grids[input].is_label;
}

/* Whether the free `input` changes constraint `index`, directly or through a dependent input. */
static bool affects_constraint(const builder *build, size_t input, size_t index) {
    const ams_input_constraint *constraint = &build->domain->schema->constraints[index];
    for (size_t r = 0; r < build->result->row_count; r++) {
        const ams_linear_row *row = &build->result->rows[r];
        if (row->dependent != AMS_NONE && row->coefficients[input] != 0 &&
            ams_constraint_uses_input(constraint, (size_t)row->dependent))
            return true;
    }
    return ams_constraint_uses_input(constraint, input);
}

/* Solves the nonlinear equality `index` for an input that leaves the earlier ones intact. Without
 * such an input, the equality is only tested. */
static void add_root_problem(const builder *build, size_t index) {
    ams_parameterization *result = build->result;
    ams_root_problem root = {.constraint = index};
    double best_rank = -1;
    for (size_t i = 0; i < build->input_count; i++) {
        bool is_usable = is_free_number(build, i) && affects_constraint(build, i, index);
        result->is_coupled[i] |= is_usable;
        for (size_t r = 0; is_usable && r < result->root_count; r++)
            is_usable = !affects_constraint(build, i, result->roots[r].constraint);
        const ams_range bounds = result->bounds[i];
        const double relative_width = (bounds.hi - bounds.lo) / (fabs(bounds.hi) + fabs(bounds.lo));
        const double rank = 4 * !ams_axis_grid_is_discrete(&build->domain->grids[i]) +
                            2 * ((int)i != build->first_input) + relative_width;
        if (is_usable && rank > best_rank) {
            best_rank = rank;
            root.input = i;
        }
    }
    if (best_rank >= 0)
        AMS_APPEND(build->arena, result->roots, result->root_count, root);
}

static void add_constraints(const builder *build) {
    AMS_SCRATCH(scratch);
    const ams_domain *domain = build->domain;
    const ams_input_constraint *constraints = domain->schema->constraints;
    const size_t count = domain->constraint_count;
    const ams_matrix probes = count > 0 ? create_probes(scratch, build) : (ams_matrix){};
    ams_linear_row *rows = ams_new(scratch, ams_linear_row, count);
    bool *is_linear = ams_new(scratch, bool, count);
    for (size_t c = 0; c < count; c++) {
        is_linear[c] = linearize_constraint(build, c, probes, &rows[c]);
        if (is_linear[c] && constraints[c].relation != AMS_EQUAL_TO)
            add_inequality(build, rows[c]);
    }
    for (size_t c = 0; c < count; c++)
        if (is_linear[c] && constraints[c].relation == AMS_EQUAL_TO)
            add_equality(build, rows[c]);
    for (size_t t = 0; t < domain->structure.ties.count; t++)
        if (ams_domain_keeps_tie(domain, &domain->structure.ties.items[t]))
            add_tie(build, &domain->structure.ties.items[t]);
    for (size_t c = 0; c < count; c++)
        if (!is_linear[c] && constraints[c].relation == AMS_EQUAL_TO)
            add_root_problem(build, c);
}

static void order_inputs(const builder *build) {
    ams_parameterization *result = build->result;
    for (size_t i = 0; i < build->input_count; i++) {
        const bool is_free_label =
            build->domain->grids[i].is_label && ams_domain_varies(build->domain, i);
        if (is_free_label)
            result->order[result->order_count++] = i;
        result->coordinates[i] =
            is_free_label || is_free_number(build, i) ? (int)result->dimension_count++ : AMS_NONE;
    }
    result->label_count = result->order_count;
    if (build->first_input != AMS_NONE && is_free_number(build, (size_t)build->first_input))
        result->order[result->order_count++] = (size_t)build->first_input;
    for (size_t i = 0; i < build->input_count; i++)
        if (is_free_number(build, i) && (int)i != build->first_input)
            result->order[result->order_count++] = i;
    for (size_t r = 0; r < result->root_count; r++)
        result->order[result->order_count++] = result->roots[r].input;
}

/* The range of another label is its code, where the rows have only one. A fixed value selects the
 * labels whose rows reach it. It overrides their ranges if none does, or if the label is fixed too.
 */
static bool uses_label_range(const ams_domain *domain, const ams_label_groups *groups,
                             size_t input) {
    const ams_input *declaration = &domain->schema->inputs[input];
    if (!isnan(declaration->declared.lo) ||
        (declaration->column.kind == AMS_LABEL && !groups->is_determined[input]))
        return false;
    if (!domain->is_fixed[input])
        return ams_domain_varies(domain, input);
    for (size_t l = 0; ams_domain_varies(domain, groups->input) && l < groups->level_count; l++)
        if (ams_within(domain->ranges[input].lo,
                       groups->ranges[l * domain->schema->input_count + input]))
            return true;
    return false;
}

const ams_parameterization *ams_parameterization_create(ams_arena *arena, const ams_domain *domain,
                                                        int first_input) {
    const size_t input_count = domain->schema->input_count;
    const ams_setting_structure *structure = &domain->structure;
    ams_parameterization *result = ams_new(arena, ams_parameterization, 1);
    *result = (ams_parameterization){
        .bounds = ams_duplicate(arena, domain->ranges, input_count, sizeof(ams_range)),
        .order = ams_new(arena, size_t, input_count),
        .coordinates = ams_new(arena, int, input_count),
        .uses_label_range = ams_new(arena, bool, structure->group_count *input_count),
        .is_coupled = ams_new(arena, bool, input_count),
        .magnitudes = ams_new(arena, double, domain->constraint_count)};
    const builder build = {arena, domain, result, input_count, first_input};
    add_constraints(&build);
    order_inputs(&build);
    for (size_t g = 0; g < structure->group_count; g++)
        for (size_t i = 0; i < input_count; i++)
            result->uses_label_range[g * input_count + i] =
                uses_label_range(domain, &structure->groups[g], i);
    return result;
}
