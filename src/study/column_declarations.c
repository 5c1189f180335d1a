/* The `inputs` and `outputs` of a study file. */
#include <math.h>
#include <string.h>

#include "study/loading.h"

static const char *const KINDS[] = {"real", "count", "label", nullptr};
static const char *const SCALES[] = {"auto", "linear", "log", nullptr};

double ams_study_label(ams_arena *arena, const ams_schema *schema, ams_labels *labels, size_t input,
                       const char *text) {
    const char *card =
        (int)input == schema->material ? ams_physics_card_for(schema->process, text) : nullptr;
    if (!card || ams_labels_find_pinned(labels, text) == ams_label_code(text))
        return ams_labels_add(arena, labels, text);
    const double code = ams_label_code(card);
    ams_labels_put(arena, labels, code, text);
    return code;
}

static ams_status read_number(const ams_node *node, const ams_column *column, double *value,
                              ams_error *err) {
    AMS_TRY(ams_node_number(node, value, err));
    if (fabs(*value) > AMS_MAX_MAGNITUDE)
        return ams_node_fail(node, err, "%s is %s; give a magnitude of at most %g", column->name,
                             node->text, AMS_MAX_MAGNITUDE);
    if (column->kind == AMS_COUNT && *value != floor(*value))
        return ams_node_fail(node, err, "%s is %s; give a whole number", column->name, node->text);
    if (column->plausible.lo < column->plausible.hi && !ams_within(*value, column->plausible))
        return ams_node_fail(node, err, "%s is %s; give a value from %g to %g %s", column->name,
                             node->text, column->plausible.lo, column->plausible.hi, column->unit);
    return AMS_OK;
}

ams_status ams_value_read(ams_arena *arena, const ams_node *node, const ams_schema *schema,
                          size_t input, ams_labels *labels, double *value, ams_error *err) {
    const ams_column *column = &schema->inputs[input].column;
    if (column->kind != AMS_LABEL)
        return read_number(node, column, value, err);
    const char *text;
    AMS_TRY(ams_node_text(node, &text, err));
    /* A restored study has no directory, and takes only its stored files. */
    const char *origin = !column->is_file || !schema->files->directory ? nullptr
                         : node->line > 0                              ? node->origin
                                                                       : "";
    if (ams_study_read_label(arena, schema, labels, input, text, origin, value, err) != AMS_OK)
        return ams_node_fail(node, err, "%s", err->message);
    return AMS_OK;
}

ams_status ams_range_read(const ams_node *node, const ams_column *column, ams_range *range,
                          ams_error *err) {
    if (node->kind != AMS_LIST || node->count != 2)
        return ams_node_fail(node, err,
                             "the range of %s must be [lowest, highest]; for a list of numbers, "
                             "write {levels: [...]}, and for categories of your own, {kind: "
                             "label, range: [...]}",
                             column->name);
    AMS_TRY(read_number(node->items[0], column, &range->lo, err));
    AMS_TRY(read_number(node->items[1], column, &range->hi, err));
    if (range->lo > range->hi)
        return ams_node_fail(node, err, "the range of %s is [%g, %g]; put the lower end first",
                             column->name, range->lo, range->hi);
    return AMS_OK;
}

/* Returns the distinct values of the column `levels` in ascending order, then NaN. */
static const double *sort_levels(ams_arena *arena, ams_matrix levels) {
    const size_t *order = ams_argsort(arena, levels.at, levels.rows);
    double *sorted = ams_new(arena, double, levels.rows);
    for (size_t i = 0, count = 0; i < levels.rows; i++)
        if (count == 0 || levels.at[order[i]] != sorted[count - 1])
            sorted[count++] = levels.at[order[i]];
    return sorted;
}

static ams_status read_levels(ams_arena *arena, const ams_node *node, ams_schema *schema,
                              size_t index, ams_labels *labels, ams_error *err) {
    ams_input *input = &schema->inputs[index];
    if (node->kind != AMS_LIST || node->count < 1 || node->count > AMS_MAX_LEVELS)
        return ams_node_fail(node, err, "%s needs a list of 1 to %d %s", input->column.name,
                             AMS_MAX_LEVELS,
                             input->column.kind == AMS_LABEL ? "labels" : "numbers");
    const ams_matrix levels = ams_matrix_missing(arena, node->count + 1, 1);
    for (size_t i = 0; i < node->count; i++)
        AMS_TRY(ams_value_read(arena, node->items[i], schema, index, labels, &levels.at[i], err));
    input->levels = input->column.kind == AMS_LABEL ? levels.at : sort_levels(arena, levels);
    input->declared = ams_matrix_stats(levels, 0).range;
    return AMS_OK;
}

static size_t add_input(ams_arena *arena, ams_schema *schema, ams_column column) {
    AMS_APPEND(arena, schema->inputs, schema->input_count,
               (ams_input){column, {NAN, NAN}, nullptr, NAN, AMS_NONE, .simulates = AMS_NONE});
    return schema->input_count - 1;
}

static ams_status read_own_column(const ams_node *node, ams_column *column, ams_error *err) {
    *column = (ams_column){.name = node->key, .title = node->key, .unit = ""};
    const ams_node *unit = ams_node_get(node, "unit");
    return unit ? ams_node_text(unit, &column->unit, err) : AMS_OK;
}

/* Sets `index` to the position of the value of `key` in `choices`; 0 if `map` lacks the key. */
static ams_status read_choice(const ams_node *map, const char *key, const char *const *choices,
                              int *index, ams_error *err) {
    *index = 0;
    const ams_node *node = ams_node_get(map, key);
    return node ? ams_node_choice(node, choices, index, err) : AMS_OK;
}

/* A name that the process lacks is a physics parameter, or else a column of the user's own. */
static ams_status add_named_input(ams_arena *arena, const ams_node *node, ams_schema *schema,
                                  ams_error *err) {
    ams_column column;
    int kind;
    AMS_TRY(read_own_column(node, &column, err));
    AMS_TRY(read_choice(node, "kind", KINDS, &kind, err));
    column.kind = (ams_kind)kind;
    const int index = ams_physics_parameter(schema->process, node->key);
    if (index != AMS_NONE) {
        const ams_parameter *parameter = &schema->process->parameters[index];
        if (parameter->choices && !parameter->setting.title)
            return ams_node_fail(node, err, "%s is a choice; set it under physics", node->key);
        column = ams_parameter_get_column(parameter);
    }
    const size_t added = add_input(arena, schema, column);
    schema->inputs[added].parameter = index;
    return AMS_OK;
}

static ams_status declare_input(ams_arena *arena, const ams_node *node, ams_schema *schema,
                                ams_error *err) {
    static const char *const keys[] = {"range",     "levels", "step", "scale",
                                       "per_batch", "value",  "unit", "kind"};
    AMS_TRY(ams_node_check_keys(node, keys, AMS_COUNT_OF(keys), err));
    if (ams_schema_input(schema, node->key) == AMS_NONE)
        AMS_TRY(add_named_input(arena, node, schema, err));
    else if (ams_node_get(node, "unit") || ams_node_get(node, "kind"))
        return ams_node_fail(node, err,
                             "%s has a fixed unit and kind; give the unit of your file's column "
                             "under data.columns",
                             node->key);
    return AMS_OK;
}

/* Reads `step`, `scale` and `per_batch`, once `input` has its range. */
static ams_status read_search_keys(const ams_node *node, ams_input *input, ams_error *err) {
    const ams_node *step = ams_node_get(node, "step"), *batch = ams_node_get(node, "per_batch");
    const char *name = input->column.name;
    const ams_range range = input->declared;
    int scale;
    AMS_TRY(read_choice(node, "scale", SCALES, &scale, err));
    input->scale = (ams_scale)scale;
    if (batch)
        AMS_TRY(ams_node_flag(batch, &input->per_batch, err));
    if (input->column.kind == AMS_LABEL && (step || scale != AMS_SCALE_AUTO))
        return ams_node_fail(node, err, "%s holds labels; remove its `step` and `scale`", name);
    if (scale == AMS_SCALE_LOG && range.lo <= 0)
        return ams_node_fail(node, err,
                             "%s goes down to %g, but `scale: log` needs positive values; raise "
                             "the lower end",
                             name, range.lo);
    if (!step)
        return AMS_OK;
    AMS_TRY(ams_node_number(step, &input->step, err));
    if (input->levels)
        return ams_node_fail(step, err, "%s has `levels`; remove its `step`", name);
    if (input->step <= 0 || (input->column.kind == AMS_COUNT && input->step != floor(input->step)))
        return ams_node_fail(step, err, "the step of %s is %s; give a positive %snumber", name,
                             step->text, input->column.kind == AMS_COUNT ? "whole " : "");
    if (range.lo < range.hi && input->step > (range.hi - range.lo) * (1 + 1e-9))
        return ams_node_fail(step, err, "the step of %s is %s, which exceeds its range [%g, %g]",
                             name, step->text, range.lo, range.hi);
    return AMS_OK;
}

static ams_status read_input(ams_arena *arena, const ams_node *node, ams_schema *schema,
                             ams_labels *labels, ams_error *err) {
    const size_t index = (size_t)ams_schema_input(schema, node->key);
    ams_input *input = &schema->inputs[index];
    const ams_node *range = ams_node_get(node, "range"), *value = ams_node_get(node, "value");
    if (value)
        AMS_TRY(ams_value_read(arena, value, schema, index, labels, &input->fill, err));
    if (value && input->column.is_file) /* the part to search on, whatever the rows were */
        input->declared = (ams_range){input->fill, input->fill};
    const ams_node *levels = ams_node_get(node, "levels");
    if (range && levels)
        return ams_node_fail(levels, err, "%s has both `range` and `levels`; keep one", node->key);
    if (levels || (range && input->column.kind == AMS_LABEL))
        AMS_TRY(read_levels(arena, levels ? levels : range, schema, index, labels, err));
    else if (range)
        AMS_TRY(ams_range_read(range, &input->column, &input->declared, err));
    return read_search_keys(node, input, err);
}

static ams_status declare_inputs(ams_arena *arena, const ams_node *inputs, ams_schema *schema,
                                 ams_error *err) {
    const ams_process *process = schema->process;
    for (size_t i = 0; i < process->input_count; i++) {
        add_input(arena, schema, process->inputs[i]);
        schema->inputs[i].parameter = ams_physics_parameter(process, process->inputs[i].name);
    }
    if (process->solve)
        schema->material = (int)add_input(
            arena, schema,
            (ams_column){"material", "Material", "", "alloy", AMS_LABEL, .optional = true});
    schema->source = (int)add_input(
        arena, schema, (ams_column){"source", "Source", "", "doi", AMS_LABEL, .optional = true});
    if (inputs && inputs->count > AMS_MAX_INPUTS)
        return ams_node_fail(inputs, err, "%zu inputs are past the limit of %d", inputs->count,
                             AMS_MAX_INPUTS);
    for (size_t i = 0; inputs && i < inputs->count; i++)
        AMS_TRY(declare_input(arena, inputs->items[i], schema, err));
    return AMS_OK;
}

static void add_response(ams_arena *arena, ams_schema *schema, size_t index) {
    const ams_response *response = &schema->process->responses[index];
    ams_output output = {response->column, response->bounds, (int)index, .link = response->link};
    output.column.optional = true;
    AMS_APPEND(arena, schema->outputs, schema->output_count, output);
}

static void add_responses(ams_arena *arena, const ams_node *outputs, bool sweep, bool resolved,
                          ams_schema *schema) {
    const ams_response *responses = schema->process->responses;
    const size_t count = schema->process->response_count;
    bool narrowed = resolved && !sweep;
    for (size_t i = 0; i < count; i++)
        narrowed |=
            ams_node_get(outputs, responses[i].column.name) && (sweep || responses[i].measurable);
    for (size_t i = 0; i < count; i++)
        if (ams_node_get(outputs, responses[i].column.name) ||
            (!narrowed && (sweep ? responses[i].simulated && !responses[i].needs_calibration
                                 : responses[i].measurable)))
            add_response(arena, schema, i);
}

static ams_status read_bounds(const ams_node *node, ams_output *output, ams_error *err) {
    if (node->kind != AMS_LIST || node->count != 2)
        return ams_node_fail(node, err,
                             "bounds must be [lowest, highest]; null leaves an end open");
    if (node->items[0]->kind != AMS_NULL)
        AMS_TRY(ams_node_number(node->items[0], &output->bounds.lo, err));
    if (node->items[1]->kind != AMS_NULL)
        AMS_TRY(ams_node_number(node->items[1], &output->bounds.hi, err));
    if (output->bounds.lo >= output->bounds.hi)
        return ams_node_fail(node, err, "the bounds of %s are [%g, %g]; put the lower one first",
                             output->column.name, output->bounds.lo, output->bounds.hi);
    return AMS_OK;
}

void ams_output_make_binary(ams_output *output) {
    output->is_binary = true;
    output->bounds = (ams_range){0, 1};
}

/* Reads `kind`, `scale` and `bounds`. */
static ams_status read_output_values(const ams_node *node, ams_output *output, ams_error *err) {
    static const char *const kinds[] = {"real", "binary", nullptr};
    const ams_node *bounds = ams_node_get(node, "bounds");
    int is_binary, scale;
    AMS_TRY(read_choice(node, "kind", kinds, &is_binary, err));
    AMS_TRY(read_choice(node, "scale", SCALES, &scale, err));
    output->scale = (ams_scale)scale;
    if (is_binary && output->response != AMS_NONE)
        return ams_node_fail(node, err, "%s is a number of the process; remove its `kind`",
                             node->key);
    if (is_binary && (bounds || scale != AMS_SCALE_AUTO))
        return ams_node_fail(node, err, "%s is binary; remove its `bounds` and `scale`", node->key);
    if (is_binary)
        ams_output_make_binary(output);
    return bounds ? read_bounds(bounds, output, err) : AMS_OK;
}

static ams_status read_output(ams_arena *arena, const ams_node *node, ams_schema *schema,
                              ams_error *err) {
    static const char *const keys[] = {"bounds",     "unit",       "kind",     "scale",
                                       "rises_with", "falls_with", "simulated"};
    AMS_TRY(ams_node_check_keys(node, keys, AMS_COUNT_OF(keys), err));
    if (ams_schema_input(schema, node->key) != AMS_NONE)
        return ams_node_fail(node, err, "%s is an input; it cannot be an output too", node->key);
    int index = schema->outputs ? ams_schema_output(schema, node->key) : AMS_NONE;
    if (index == AMS_NONE) {
        index = (int)schema->output_count;
        ams_output output = {.bounds = {-INFINITY, INFINITY}, .response = AMS_NONE};
        AMS_TRY(read_own_column(node, &output.column, err));
        output.column.optional = true;
        AMS_APPEND(arena, schema->outputs, schema->output_count, output);
    }
    AMS_TRY(read_output_values(node, &schema->outputs[index], err));
    const ams_node *simulated = ams_node_get(node, "simulated");
    if (!simulated)
        return AMS_OK;
    ams_column column = schema->outputs[index].column;
    AMS_TRY(ams_node_text(simulated, &column.name, err));
    if (ams_schema_input(schema, column.name) != AMS_NONE || strcmp(column.name, node->key) == 0)
        return ams_node_fail(simulated, err, "%s is in use; name a column of its own", column.name);
    column.title = column.name;
    column.aliases = column.complement = nullptr;
    column.usual_max = 0;
    const size_t added = add_input(arena, schema, column);
    schema->inputs[added].simulates = index;
    return AMS_OK;
}

static ams_status read_trends(ams_arena *arena, const ams_node *output, const char *key, int sign,
                              ams_schema *schema, ams_error *err) {
    const ams_node *list = ams_node_get(output, key);
    const size_t count = !list ? 0 : list->kind == AMS_LIST ? list->count : 1;
    const int follower = ams_schema_output(schema, output->key);
    for (size_t i = 0; i < count; i++) {
        const char *name;
        AMS_TRY(ams_node_text(list->kind == AMS_LIST ? list->items[i] : list, &name, err));
        const int input = ams_schema_input(schema, name), other = ams_schema_output(schema, name);
        if (input != AMS_NONE ? schema->inputs[input].column.kind == AMS_LABEL
                              : other == AMS_NONE || other == follower)
            return ams_node_fail(list, err, "%s has '%s'; name a numeric input or another output",
                                 key, name);
        AMS_APPEND(
            arena, schema->trends, schema->trend_count,
            (ams_trend){(size_t)follower, (size_t)AMS_MAX(input, other), input != AMS_NONE, sign});
    }
    return AMS_OK;
}

ams_status ams_schema_read_columns(ams_arena *arena, const ams_process *process,
                                   const ams_node *tree, bool resolved, ams_schema *schema,
                                   ams_error *err) {
    *schema = (ams_schema){.process = process, .material = AMS_NONE, .success = AMS_NONE};
    const ams_node *outputs = ams_node_get(tree, "outputs");
    AMS_TRY(declare_inputs(arena, ams_node_get(tree, "inputs"), schema, err));
    add_responses(arena, outputs, !ams_tree_has_data_file(tree), resolved, schema);
    if (outputs && outputs->count > AMS_MAX_OUTPUTS)
        return ams_node_fail(outputs, err, "%zu outputs are past the limit of %d", outputs->count,
                             AMS_MAX_OUTPUTS);
    for (size_t i = 0; outputs && i < outputs->count; i++)
        AMS_TRY(read_output(arena, outputs->items[i], schema, err));
    schema->success = ams_schema_output(schema, AMS_SUCCESS_NAME);
    if (schema->success != AMS_NONE && !resolved)
        return ams_node_fail(outputs, err,
                             "%s is added once a measurement says `failed`; remove it from outputs",
                             AMS_SUCCESS_NAME);
    return AMS_OK;
}

ams_status ams_schema_read_values(ams_arena *arena, const ams_node *tree, ams_schema *schema,
                                  ams_labels *labels, ams_error *err) {
    const ams_node *inputs = ams_node_get(tree, "inputs");
    for (size_t i = 0; inputs && i < inputs->count; i++)
        AMS_TRY(read_input(arena, inputs->items[i], schema, labels, err));
    return AMS_OK;
}

ams_status ams_schema_read_trends(ams_arena *arena, const ams_node *tree, ams_schema *schema,
                                  ams_error *err) {
    const ams_node *outputs = ams_node_get(tree, "outputs");
    for (size_t i = 0; outputs && i < outputs->count; i++) {
        AMS_TRY(read_trends(arena, outputs->items[i], "rises_with", 1, schema, err));
        AMS_TRY(read_trends(arena, outputs->items[i], "falls_with", -1, schema, err));
    }
    return AMS_OK;
}

ams_column *ams_study_columns(ams_arena *arena, const ams_schema *schema) {
    ams_column *columns = ams_new(arena, ams_column, schema->input_count + schema->output_count);
    for (size_t i = 0; i < schema->input_count; i++)
        columns[i] = schema->inputs[i].column;
    for (size_t i = 0; i < schema->output_count; i++)
        columns[schema->input_count + i] = schema->outputs[i].column;
    return columns;
}

ams_hash ams_schema_compute_hash(const ams_schema *schema) {
    ams_hash key = ams_hash_add_text(0, schema->process->name);
    for (const ams_input *in = schema->inputs; in < schema->inputs + schema->input_count; in++) {
        const double facts[] = {in->declared.lo, in->declared.hi, in->fill, in->column.kind,
                                in->simulates};
        key = ams_hash_add_text(key, in->column.name);
        key = ams_hash_add_numbers(key, facts, AMS_COUNT_OF(facts));
        for (const double *level = in->levels; level && !isnan(*level); level++)
            key = ams_hash_add_numbers(key, level, 1);
        if (in->step > 0 || in->scale != AMS_SCALE_AUTO)
            key = ams_hash_add_numbers(key, (const double[]){in->step, in->scale}, 2);
    }
    for (size_t i = 0; i < schema->output_count; i++) {
        const ams_output *out = &schema->outputs[i];
        key = ams_hash_add_text(ams_hash_add_text(key, out->column.name), out->column.unit);
        key = ams_hash_add_numbers(key, (const double[]){out->bounds.lo, out->bounds.hi}, 2);
        if (out->is_binary || out->scale != AMS_SCALE_AUTO)
            key = ams_hash_add_numbers(key, (const double[]){out->is_binary, out->scale}, 2);
    }
    for (const ams_trend *t = schema->trends; t && t < schema->trends + schema->trend_count; t++) {
        const double facts[] = {(double)t->output, (double)t->driver, t->driver_is_input, t->sign};
        key = ams_hash_add_numbers(key, facts, AMS_COUNT_OF(facts));
    }
    return key;
}
