/* The `derived` columns and the `constraints` of a study file. */
#include <string.h>

#include "base/text.h"
#include "process/simulator.h"
#include "study/loading.h"

constexpr size_t MAX_EXPRESSIONS = 200; /* of each kind */

typedef struct {
    ams_variable *items;
    size_t count;
} variable_list;

static const char *describe_location(ams_arena *arena, const ams_node *node) {
    return node->line > 0 ? ams_format(arena, "%s:%d", node->origin, node->line) : node->origin;
}

static ams_status read_derived(ams_arena *arena, const ams_node *node, ams_schema *schema,
                               variable_list *variables, ams_error *err) {
    const char *text;
    ams_derived derived = {
        .column = {.name = node->key, .title = node->key, .unit = "", .optional = true}};
    if (ams_schema_input(schema, node->key) != AMS_NONE ||
        ams_schema_output(schema, node->key) != AMS_NONE)
        return ams_node_fail(node, err,
                             "%s is an input or an output; give the derived column another name, "
                             "or remove that declaration",
                             node->key);
    AMS_TRY(ams_node_text(node, &text, err));
    if (ams_expression_compile(arena, text, 0, strlen(text), variables->items, variables->count,
                               &derived.expression, err) != AMS_OK)
        return ams_error_locate(err, "%s: derived column %s = '%.200s'",
                                describe_location(arena, node), node->key, text);
    AMS_APPEND(arena, schema->derived, schema->derived_count, derived);
    AMS_APPEND(arena, variables->items, variables->count,
               (ams_variable){node->key, AMS_NONE, derived.expression});
    return AMS_OK;
}

typedef struct {
    const char *symbol;
    ams_relation relation;
    bool is_reversed; /* its left side is the greater */
} comparison;

/* Returns the index of the first of `symbols`, [count], that stands outside parentheses in `text`
 * from `*position`, and moves `*position` there; or returns `count`, at the end of `text`. */
static size_t find_symbol(const char *text, const comparison *symbols, size_t count,
                          size_t *position) {
    for (int depth = 0; text[*position]; ++*position) {
        depth += (text[*position] == '(') - (text[*position] == ')');
        for (size_t i = 0; depth == 0 && i < count; i++)
            if (strncmp(text + *position, symbols[i].symbol, strlen(symbols[i].symbol)) == 0)
                return i;
    }
    return count;
}

/* Adds a constraint for each comparison of a chain, such as "60 <= energy <= 120". */
static ams_status compile_comparisons(ams_arena *arena, ams_input_constraint constraint,
                                      const variable_list *variables, ams_schema *schema,
                                      ams_error *err) {
    static const comparison symbols[] = {
        {"<=", AMS_LESS_OR_EQUAL, false}, {">=", AMS_LESS_OR_EQUAL, true},
        {"==", AMS_EQUAL_TO, false},      {"≤", AMS_LESS_OR_EQUAL, false},
        {"≥", AMS_LESS_OR_EQUAL, true},   {"=", AMS_EQUAL_TO, false},
        {"<", AMS_LESS_THAN, false},      {">", AMS_LESS_THAN, true}};
    const ams_expression *previous = nullptr, *next;
    size_t end = 0, symbol = 0;
    for (size_t start = 0; symbol < AMS_COUNT_OF(symbols); previous = next) {
        const comparison before = symbols[symbol];
        symbol = find_symbol(constraint.text, symbols, AMS_COUNT_OF(symbols), &end);
        AMS_TRY(ams_expression_compile(arena, constraint.text, start, end - start, variables->items,
                                       variables->count, &next, err));
        if (symbol < AMS_COUNT_OF(symbols))
            start = end += strlen(symbols[symbol].symbol);
        else if (!previous)
            return ams_fail(
                err, AMS_BAD_INPUT,
                "position %zu: a comparison is missing; use <=, >=, <, > or ==", end + 1);
        constraint.left = before.is_reversed ? next : previous;
        constraint.right = before.is_reversed ? previous : next;
        constraint.relation = before.relation;
        if (previous)
            AMS_APPEND(arena, schema->constraints, schema->constraint_count, constraint);
    }
    return AMS_OK;
}

static ams_status compile_constraint(ams_arena *arena, ams_input_constraint constraint,
                                     const variable_list *variables, ams_schema *schema,
                                     ams_error *err) {
    static const comparison logic[] = {
        {.symbol = "&&"}, {.symbol = "||"}, {.symbol = "!="}, {.symbol = "?"}};
    size_t position = 0;
    if (find_symbol(constraint.text, logic, AMS_COUNT_OF(logic), &position) == AMS_COUNT_OF(logic))
        return compile_comparisons(arena, constraint, variables, schema, err);
    /* A condition is 1 where it holds, and otherwise 0. */
    constraint.relation = AMS_LESS_THAN;
    AMS_TRY(ams_expression_compile(arena, "0", 0, 1, nullptr, 0, &constraint.left, err));
    AMS_TRY(ams_expression_compile(arena, constraint.text, 0, strlen(constraint.text),
                                   variables->items, variables->count, &constraint.right, err));
    AMS_APPEND(arena, schema->constraints, schema->constraint_count, constraint);
    return AMS_OK;
}

static ams_status read_constraint(ams_arena *arena, const ams_node *node, ams_schema *schema,
                                  const variable_list *variables, ams_error *err) {
    ams_input_constraint constraint = {.location = describe_location(arena, node)};
    AMS_TRY(ams_node_text(node, &constraint.text, err));
    if (compile_constraint(arena, constraint, variables, schema, err) != AMS_OK)
        return ams_error_locate(err, "%s: constraint '%.200s'", constraint.location,
                                constraint.text);
    return AMS_OK;
}

typedef struct {
    ams_simulator *simulator;
    const ams_physics *physics;
    size_t response;
} computed_response;

static double compute_response(void *context, const double *setting) {
    const computed_response *c = context;
    return ams_simulator_compute_response(c->simulator, c->physics, setting, c->response);
}

void ams_study_add_computed_responses(ams_arena *arena, ams_study *study) {
    ams_schema *schema = &study->schema;
    const ams_process *process = schema->process;
    for (size_t i = 0; i < process->response_count; i++) {
        ams_column column = process->responses[i].column;
        if (!process->responses[i].compute || ams_schema_output(schema, column.name) != AMS_NONE)
            continue;
        const computed_response context = {ams_simulator_create(arena, schema), &study->physics, i};
        const ams_expression *expression =
            ams_expression_create_native(arena, schema->input_count, compute_response,
                                         ams_duplicate(arena, &context, 1, sizeof context));
        column.optional = true;
        AMS_APPEND(arena, schema->derived, schema->derived_count,
                   (ams_derived){column, expression, true});
    }
}

ams_status ams_schema_read_expressions(ams_arena *arena, const ams_node *tree, ams_schema *schema,
                                       ams_error *err) {
    const ams_node *derived = ams_node_get(tree, "derived");
    const ams_node *constraints = ams_node_get(tree, "constraints");
    if (derived && (derived->kind != AMS_MAP || derived->count > MAX_EXPRESSIONS))
        return ams_node_fail(
            derived, err, "derived must be a map of at most %zu expressions, as in {ratio: a / b}",
            MAX_EXPRESSIONS);
    if (constraints && (constraints->kind == AMS_MAP || constraints->count > MAX_EXPRESSIONS))
        return ams_node_fail(constraints, err,
                             "constraints must be a list of at most %zu quoted comparisons, as in "
                             "[\"a + b <= 100\"]",
                             MAX_EXPRESSIONS);
    variable_list variables = {};
    for (size_t i = 0; i < schema->input_count; i++)
        if (schema->inputs[i].column.kind != AMS_LABEL && schema->inputs[i].simulates == AMS_NONE)
            AMS_APPEND(arena, variables.items, variables.count,
                       (ams_variable){schema->inputs[i].column.name, .input = (int)i});
    for (size_t i = 0; i < schema->derived_count; i++)
        AMS_APPEND(arena, variables.items, variables.count,
                   (ams_variable){schema->derived[i].column.name, AMS_NONE,
                                  schema->derived[i].expression});
    for (size_t i = 0; derived && i < derived->count; i++)
        AMS_TRY(read_derived(arena, derived->items[i], schema, &variables, err));
    if (constraints && constraints->kind == AMS_SCALAR)
        return read_constraint(arena, constraints, schema, &variables, err);
    for (size_t i = 0; constraints && i < constraints->count; i++)
        AMS_TRY(read_constraint(arena, constraints->items[i], schema, &variables, err));
    return AMS_OK;
}
