/* Spells out `inputs` and `outputs`, so that the resolved study describes its columns by itself. */
#include <string.h>

#include "study/column_roles.h"
#include "study/loading.h"

static ams_node *map_at(ams_arena *arena, const ams_node *place) {
    ams_node *map = ams_node_create(arena, AMS_MAP);
    map->origin = place->origin;
    map->line = place->line;
    return map;
}

/* Brings every short form to `name: {range: ..., value: ...}`, or `bounds` for an output. */
static ams_status expand(ams_arena *arena, ams_node *tree, const char *section,
                         const char *list_key, ams_error *err) {
    ams_node *given = ams_node_get(tree, section), *full = map_at(arena, given ? given : tree);
    const size_t count = !given ? 0 : given->kind == AMS_SCALAR ? 1 : given->count;
    for (size_t i = 0; i < count; i++) {
        ams_node *item = given->kind == AMS_SCALAR ? given : given->items[i];
        ams_node *entry = item->kind == AMS_MAP ? item : map_at(arena, item);
        const char *name = item->key;
        if (given->kind != AMS_MAP)
            AMS_TRY(ams_node_text(item, &name, err));
        else if (item->kind == AMS_LIST || item->kind == AMS_SCALAR)
            ams_node_put(arena, entry, item->kind == AMS_LIST ? list_key : "value", item);
        ams_node_put(arena, full, name, entry);
    }
    ams_node_put(arena, tree, section, full);
    return AMS_OK;
}

static bool is_word(const ams_node *node) {
    for (size_t i = 0; node && node->kind == AMS_LIST && i < node->count; i++)
        if (is_word(node->items[i]))
            return true;
    return node && node->kind == AMS_SCALAR && !strchr("+-.0123456789", node->text[0]);
}

bool ams_process_defines_name(const ams_process *process, const char *name) {
    for (size_t i = 0; i < process->input_count; i++)
        if (strcmp(process->inputs[i].name, name) == 0)
            return true;
    for (size_t i = 0; i < process->response_count; i++)
        if (strcmp(process->responses[i].column.name, name) == 0)
            return true;
    return ams_physics_parameter(process, name) != AMS_NONE || strcmp(name, "source") == 0 ||
           (process->solve && strcmp(name, "material") == 0);
}

/* Returns whether it added the entry. */
static bool put_unless_given(ams_arena *arena, ams_node *entry, const char *key, const char *text) {
    if (ams_node_get(entry, key) || !*text)
        return false;
    ams_node_put(arena, entry, key, ams_node_create_text(arena, text));
    return true;
}

static void mark_word_inputs(ams_arena *arena, const ams_process *process, const ams_node *inputs) {
    for (size_t i = 0; i < inputs->count; i++) {
        ams_node *entry = inputs->items[i];
        if (!ams_process_defines_name(process, entry->key) &&
            (is_word(ams_node_get(entry, "range")) || is_word(ams_node_get(entry, "levels")) ||
             is_word(ams_node_get(entry, "value"))))
            put_unless_given(arena, entry, "kind", "label");
    }
}

/* The user's own columns take their kind and unit from the data file. */
static void describe_own_columns(ams_arena *arena, ams_node *tree, ams_schema *schema,
                                 const ams_csv_table *csv, const ams_binding *bindings) {
    const size_t inputs = schema->input_count;
    for (size_t i = 0; i < inputs + schema->output_count; i++) {
        ams_column *column =
            i < inputs ? &schema->inputs[i].column : &schema->outputs[i - inputs].column;
        ams_node *entry =
            ams_node_get(ams_node_get(tree, i < inputs ? "inputs" : "outputs"), column->name);
        if (!entry || bindings[i].field < 0 ||
            ams_process_defines_name(schema->process, column->name))
            continue;
        const ams_column guess = ams_column_guess(arena, csv, (size_t)bindings[i].field);
        if (put_unless_given(arena, entry, "unit", guess.unit))
            column->unit = guess.unit;
        if (i < inputs && guess.kind == AMS_LABEL &&
            put_unless_given(arena, entry, "kind", "label"))
            column->kind = AMS_LABEL;
        if (i >= inputs && !*column->unit && !ams_node_get(entry, "bounds") &&
            !ams_node_get(entry, "scale") && ams_field_is_binary(csv, (size_t)bindings[i].field) &&
            put_unless_given(arena, entry, "kind", "binary"))
            ams_output_make_binary(&schema->outputs[i - inputs]);
    }
    for (ams_input *input = schema->inputs; input < schema->inputs + inputs; input++)
        if (input->simulates != AMS_NONE)
            input->column.unit = schema->outputs[input->simulates].column.unit;
}

/* Until the data file exists, its `set` holds those inputs. */
static void hold_set_inputs(ams_arena *arena, const ams_node *set, ams_node *inputs) {
    for (size_t i = 0; set && set->kind == AMS_MAP && i < set->count; i++) {
        const ams_node *value = set->items[i];
        if (!ams_node_get(inputs, value->key))
            ams_node_put(arena, inputs, value->key, map_at(arena, value));
        ams_node_put(arena, ams_node_get(inputs, value->key), "value", ams_node_copy(arena, value));
    }
}

const char *ams_field_find_declared_use(const ams_node *tree, const ams_csv_table *csv,
                                        size_t field) {
    const ams_node *derived = ams_node_get(tree, "derived");
    const ams_node *where = ams_node_find(tree, "data.where");
    const ams_node *grouping = ams_node_find(tree, "evaluate.group_by");
    for (size_t i = 0; derived && derived->kind == AMS_MAP && i < derived->count; i++)
        if (ams_field_has_name(csv, field, derived->items[i]->key))
            return "derived";
    for (size_t i = 0; where && where->kind == AMS_MAP && i < where->count; i++)
        if (where->items[i]->kind == AMS_SCALAR &&
            ams_field_has_name(csv, field, where->items[i]->key))
            return "constant under `where`";
    return grouping && grouping->kind == AMS_SCALAR &&
                   ams_field_has_name(csv, field, grouping->text)
               ? "the groups of `evaluate.group_by`"
               : nullptr;
}

/* Declares the inputs that `data.columns` and `data.set` name. */
static void add_mapped_inputs(ams_arena *arena, const ams_data_file *data, const ams_schema *schema,
                              ams_node *inputs) {
    static const char *const keys[] = {"columns", "set"};
    for (size_t k = 0; k < AMS_COUNT_OF(keys); k++) {
        const ams_node *map = ams_node_get(data->node, keys[k]);
        for (size_t i = 0; map && map->kind == AMS_MAP && i < map->count; i++)
            if (ams_schema_input(schema, map->items[i]->key) == AMS_NONE &&
                ams_schema_output(schema, map->items[i]->key) == AMS_NONE)
                ams_node_put(arena, inputs, map->items[i]->key, map_at(arena, map->items[i]));
    }
}

/* Adds the usable columns of `data` to the `inputs` of `tree`, and records why the others are not.
 */
static ams_status infer_inputs(ams_arena *arena, const ams_process *process, const ams_node *tree,
                               const ams_data_file *data, ams_study *study, ams_error *err) {
    const ams_csv_table *csv = &data->csv;
    ams_node *inputs = ams_node_get(tree, "inputs");
    ams_schema schema;
    ams_binding *bindings;
    AMS_TRY(ams_schema_read_columns(arena, process, tree, false, &schema, err));
    add_mapped_inputs(arena, data, &schema, inputs);
    AMS_TRY(ams_schema_read_columns(arena, process, tree, false, &schema, err));
    AMS_TRY(ams_data_bind(arena, data, &schema, &bindings, err));
    bool *is_bound = ams_new(arena, bool, csv->cols), *is_output = ams_new(arena, bool, csv->cols);
    for (size_t i = 0; i < schema.input_count + schema.output_count; i++)
        if (bindings[i].field >= 0) {
            is_bound[bindings[i].field] = true;
            is_output[bindings[i].field] = i >= schema.input_count;
        }
    const ams_column_decision *decisions = ams_columns_classify(arena, csv, is_output);
    const char **reasons = study->data.exclusion_reasons = ams_new(arena, const char *, csv->cols);
    for (size_t field = 0; field < csv->cols; field++) {
        if (is_bound[field])
            continue;
        const char *use = ams_field_find_declared_use(tree, csv, field);
        reasons[field] = use ? use : decisions[field].reason;
        if (!reasons[field])
            ams_node_put(arena, inputs, decisions[field].column.name, map_at(arena, data->node));
    }
    if (inputs->count == 0)
        return ams_node_fail(data->node, err,
                             "no other column of %s is usable as an input; name the inputs, as in "
                             "`inputs: [a, b]`",
                             csv->path);
    return AMS_OK;
}

ams_status ams_columns_discover(ams_arena *arena, const ams_process *process, ams_node *tree,
                                const ams_data_file *data, ams_study *study, ams_error *err) {
    ams_schema *schema = &study->schema;
    AMS_TRY(expand(arena, tree, "inputs", "range", err));
    AMS_TRY(expand(arena, tree, "outputs", "bounds", err));
    ams_node *inputs = ams_node_get(tree, "inputs"), *outputs = ams_node_get(tree, "outputs");
    if (process->input_count + inputs->count == 0 && outputs->count > 0 && data->node)
        AMS_TRY(infer_inputs(arena, process, tree, data, study, err));
    if (process->input_count + inputs->count == 0 || process->response_count + outputs->count == 0)
        return ams_node_fail(
            ams_node_get(tree, "process"), err,
            "a table names its own columns: add `outputs: [y]`, and `inputs` "
            "until the data file exists; or start from `amstudy init table DATA.csv`");
    if (process->solve && data->node)
        AMS_TRY(ams_settings_discover(arena, process, tree, data, err));
    if (!data->node)
        hold_set_inputs(arena, ams_node_find(tree, "data.set"), inputs);
    mark_word_inputs(arena, process, inputs);
    AMS_TRY(ams_schema_read_columns(arena, process, tree, false, schema, err));
    if (!data->node)
        return AMS_OK;
    ams_binding *bindings;
    AMS_TRY(ams_data_bind(arena, data, schema, &bindings, err));
    describe_own_columns(arena, tree, schema, &data->csv, bindings);
    return AMS_OK;
}
