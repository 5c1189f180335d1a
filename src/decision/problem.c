#include "decision/problem.h"

#include <string.h>

#include "base/text.h"
#include "base/unicode.h"

/* A unit's conversion rounds, so a limit counts to this relative precision. */
constexpr double ROUND_OFF = 1e-12;

const ams_column ams_build_rate_column = {"build_rate_mm3_s", "Build rate", .unit = "mm³/s"};

static ams_status fail_unknown(const ams_schema *schema, const char *name, ams_error *err) {
    AMS_SCRATCH(scratch);
    const char **names = nullptr;
    size_t count = 0;
    for (size_t o = 0; o < schema->output_count; o++)
        AMS_APPEND(scratch, names, count, schema->outputs[o].column.name);
    for (size_t i = 0; i < schema->input_count; i++)
        if (schema->inputs[i].column.kind != AMS_LABEL)
            AMS_APPEND(scratch, names, count, schema->inputs[i].column.name);
    for (size_t d = 0; d < schema->derived_count; d++)
        AMS_APPEND(scratch, names, count, schema->derived[d].column.name);
    if (schema->process->build_rate_mm3_s)
        AMS_APPEND(scratch, names, count, "build_rate");
    return ams_fail(err, AMS_BAD_INPUT, "the study has no column '%s'; %s", name,
                    ams_suggest_name(scratch, name, names, count));
}

ams_status ams_quantity_parse(const ams_schema *schema, const char *name, ams_quantity *quantity,
                              ams_error *err) {
    const int complement = ams_schema_find_complement(schema, name);
    const int output = complement != AMS_NONE ? complement : ams_schema_output(schema, name);
    const int input = ams_schema_input(schema, name);
    size_t derived = 0;
    while (derived < schema->derived_count &&
           strcmp(schema->derived[derived].column.name, name) != 0)
        derived++;
    if (output != AMS_NONE)
        *quantity = (ams_quantity){AMS_AN_OUTPUT, (size_t)output, &schema->outputs[output].column,
                                   complement != AMS_NONE};
    else if (input != AMS_NONE)
        *quantity =
            (ams_quantity){AMS_AN_INPUT, (size_t)input, &schema->inputs[input].column, false};
    else if (derived < schema->derived_count)
        *quantity = (ams_quantity){AMS_DERIVED, derived, &schema->derived[derived].column, false};
    else if (schema->process->build_rate_mm3_s &&
             (!strcmp(name, "build_rate") || !strcmp(name, ams_build_rate_column.name)))
        *quantity = (ams_quantity){AMS_BUILD_RATE, 0, &ams_build_rate_column, false};
    else
        return fail_unknown(schema, name, err);
    if (quantity->column->kind == AMS_LABEL)
        return ams_fail(err, AMS_BAD_INPUT, "%s is a label, which has no order; use --fix %s=LABEL",
                        name, name);
    return AMS_OK;
}

double ams_quantity_get_value(const ams_schema *schema, const ams_quantity *quantity,
                              const double *setting, const double *values) {
    switch (quantity->kind) {
    case AMS_AN_OUTPUT:
        return ams_clamp(values[quantity->index], schema->outputs[quantity->index].bounds);
    case AMS_AN_INPUT:
        return setting[quantity->index];
    case AMS_DERIVED:
        return ams_schema_evaluate_derived(schema, quantity->index, setting);
    case AMS_BUILD_RATE:
        return ams_schema_compute_build_rate(schema, setting);
    }
    unreachable();
}

static ams_status parse_value(const ams_study *study, const ams_quantity *quantity,
                              const char *text, double *value, ams_error *err) {
    if (quantity->kind > AMS_AN_INPUT)
        return ams_column_parse_value(text, quantity->column, (ams_typed_context){}, value, err);
    const size_t index =
        quantity->index + (quantity->kind == AMS_AN_OUTPUT ? study->schema.input_count : 0);
    return ams_study_parse_value(study, index, quantity->complement, text, value, err);
}

/* Parses the quantity in "NAME=VALUE", and points `value` at the rest. */
static ams_status parse_assignment(const ams_schema *schema, const char *text, const char *example,
                                   ams_quantity *quantity, const char **value, ams_error *err) {
    AMS_SCRATCH(scratch);
    const char *equals = strchr(text, '=');
    if (!equals)
        return ams_fail(err, AMS_BAD_INPUT, "give a column and a value, as in %s", example);
    *value = equals + 1;
    return ams_quantity_parse(schema, ams_trimmed(scratch, text, (size_t)(equals - text)), quantity,
                              err);
}

ams_status ams_problem_add_objective(ams_arena *arena, const ams_study *study, const char *text,
                                     int sign, ams_optimization_problem *problem, ams_error *err) {
    ams_objective objective = {.target = NAN};
    const char *target;
    AMS_TRY(sign ? ams_quantity_parse(&study->schema, text, &objective.quantity, err)
                 : parse_assignment(&study->schema, text, "width=0.42", &objective.quantity,
                                    &target, err));
    if (!sign)
        AMS_TRY(parse_value(study, &objective.quantity, target, &objective.target, err));
    objective.sign = objective.quantity.complement ? -sign : sign;
    for (size_t i = 0; i < problem->objective_count; i++)
        if (problem->objectives[i].quantity.column == objective.quantity.column)
            return ams_fail(err, AMS_BAD_INPUT, "%s is an objective already; give it one aim",
                            objective.quantity.column->name);
    if (problem->objective_count == AMS_MAX_OBJECTIVES)
        return ams_fail(err, AMS_BAD_INPUT,
                        "there are more than %zu objectives; turn some into a --require",
                        AMS_MAX_OBJECTIVES);
    AMS_APPEND(arena, problem->objectives, problem->objective_count, objective);
    return AMS_OK;
}

ams_status ams_problem_add_inequality(ams_arena *arena, const ams_study *study, const char *text,
                                      ams_optimization_problem *problem, ams_error *err) {
    const char *symbol = strpbrk(text, "<>");
    if (!symbol || strpbrk(symbol + 1, "<>") || memchr(text, '=', (size_t)(symbol - text)))
        return ams_fail(
            err, AMS_BAD_INPUT,
            "a rule is a column, one of <=, >=, < and >, and a limit; put it in quotes, "
            "as in --require 'porosity<=2%%'. Yes is 1 and no is 0, as in 'cracked<=0'");
    ams_quantity quantity;
    double limit;
    const bool is_strict = symbol[1] != '=';
    AMS_TRY(ams_quantity_parse(&study->schema, ams_trimmed(arena, text, (size_t)(symbol - text)),
                               &quantity, err));
    AMS_TRY(parse_value(study, &quantity, symbol + (is_strict ? 1 : 2), &limit, err));
    size_t index = 0;
    while (index < problem->requirement_count &&
           problem->requirements[index].quantity.column != quantity.column)
        index++;
    if (index == problem->requirement_count)
        AMS_APPEND(arena, problem->requirements, problem->requirement_count,
                   (ams_requirement){quantity, {-INFINITY, INFINITY}, nullptr});
    ams_requirement *requirement = &problem->requirements[index];
    const double inset = (is_strict ? 1 : -1) * fmax(ROUND_OFF * fabs(limit), 1e-300);
    if ((*symbol == '>') != quantity.complement)
        requirement->interval.lo = fmax(requirement->interval.lo, limit + inset);
    else
        requirement->interval.hi = fmin(requirement->interval.hi, limit - inset);
    if (requirement->interval.lo > requirement->interval.hi)
        return ams_fail(err, AMS_BAD_INPUT, "it contradicts %s", requirement->text);
    requirement->text = requirement->text
                            ? ams_format(arena, "%s and '%s'", requirement->text, text)
                            : ams_format(arena, "'%s'", text);
    return AMS_OK;
}

ams_status ams_problem_add_tolerance(ams_arena *arena, const ams_study *study, const char *text,
                                     ams_optimization_problem *problem, ams_error *err) {
    ams_quantity quantity;
    const char *typed;
    AMS_TRY(parse_assignment(&study->schema, text, "laser_power_w=5%", &quantity, &typed, err));
    const char *name = quantity.column->name, *unit = quantity.column->unit;
    if (quantity.kind != AMS_AN_INPUT || quantity.column->kind != AMS_REAL)
        return ams_fail(err, AMS_BAD_INPUT, "%s is no continuous input, so it cannot drift", name);
    for (size_t i = 0; i < problem->tolerance_count; i++)
        if (problem->tolerances[i].input == quantity.index)
            return ams_fail(err, AMS_BAD_INPUT, "%s has a tolerance already; give it one", name);
    if (problem->tolerance_count == AMS_MAX_TOLERANCES)
        return ams_fail(err, AMS_BAD_INPUT, "there are more than %zu tolerances",
                        AMS_MAX_TOLERANCES);
    /* For an input that is itself in %, 5% means five points. */
    ams_tolerance tolerance = {quantity.index, .is_relative = strchr(typed, '%') &&
                                                              strcmp(unit, "%") != 0 &&
                                                              strcmp(unit, "1") != 0};
    /* A difference has no plausible range, and a unit's offset cancels. */
    const ams_column difference = {name, .unit = tolerance.is_relative ? "1" : unit};
    const char *suffix = typed + strspn(typed, " +-.0123456789");
    double zero = 0;
    AMS_TRY(
        ams_column_parse_value(typed, &difference, (ams_typed_context){}, &tolerance.amount, err));
    if (*suffix && *suffix != 'e')
        AMS_TRY(ams_column_parse_value(ams_format(arena, "0%s", suffix), &difference,
                                       (ams_typed_context){}, &zero, err));
    tolerance.amount -= zero;
    if (!(tolerance.amount > 0))
        return ams_fail(err, AMS_BAD_INPUT, "the tolerance is '%s'; give a positive one", typed);
    AMS_APPEND(arena, problem->tolerances, problem->tolerance_count, tolerance);
    return AMS_OK;
}

bool ams_requirement_is_uncertain(const ams_schema *schema, const ams_requirement *requirement) {
    return requirement->quantity.kind == AMS_AN_OUTPUT &&
           (int)requirement->quantity.index != schema->success;
}

bool ams_problem_requires_success(const ams_optimization_problem *problem) {
    for (size_t r = 0; r < problem->requirement_count; r++) {
        const ams_quantity *quantity = &problem->requirements[r].quantity;
        if (quantity->kind == AMS_AN_OUTPUT && (int)quantity->index == problem->schema->success)
            return false;
    }
    return problem->schema->success != AMS_NONE;
}

bool ams_problem_is_uncertain(const ams_optimization_problem *problem) {
    for (size_t r = 0; r < problem->requirement_count; r++)
        if (ams_requirement_is_uncertain(problem->schema, &problem->requirements[r]))
            return true;
    return ams_problem_requires_success(problem);
}

double ams_objective_compute_gain(const ams_objective *objective, double value) {
    return objective->sign ? objective->sign * value : -fabs(value - objective->target);
}
