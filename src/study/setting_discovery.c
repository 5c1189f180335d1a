/* Finds the settings in a data file that the study file does not name. */
#include "base/text.h"
#include "io/csv/cell.h"
#include "study/column_roles.h"
#include "study/loading.h"

/* A designed experiment gives a factor at most so many levels, and repeats each. */
constexpr size_t MAX_FACTOR_LEVELS = 7;

typedef struct {
    ams_arena *arena;
    ams_node *tree;
    const ams_data_file *data;
    bool *is_bound; /* [CSV table's columns] */
} discovery;

static void declare_input(const discovery *d, const char *name) {
    ams_node *inputs = ams_node_get(d->tree, "inputs");
    if (ams_node_get(inputs, name))
        return;
    ams_node *entry = ams_node_create(d->arena, AMS_MAP);
    entry->origin = d->data->node->origin;
    entry->line = d->data->node->line;
    ams_node_put(d->arena, inputs, name, entry);
}

static void put_mapping(const discovery *d, const char *name, const char *key, const char *text) {
    ams_node_put_path(d->arena, d->tree, ams_format(d->arena, "data.columns.%s.%s", name, key),
                      ams_node_create_text(d->arena, text));
}

/* Whether the column `field` has a positive number, none above 1, and no unit in any cell. */
static bool holds_fractions(const ams_csv_table *csv, size_t field) {
    double largest = 0;
    for (size_t row = 0; row < csv->rows && largest <= 1; row++) {
        const ams_cell cell = ams_cell_at(csv, row, field);
        if (cell.kind == AMS_CELL_NUMBER)
            largest = fmax(largest, cell.unit ? INFINITY : ams_numeral_to_double(cell.number));
    }
    return largest > 0 && largest <= 1;
}

/* Binds `column` among the unbound headers that name it, with a unit and cells that suit it. */
static ams_status find_column(const discovery *d, const ams_column *column, ams_binding *binding,
                              ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_csv_table *csv = &d->data->csv;
    ams_csv_table candidates = *csv, single = *csv;
    candidates.headers = ams_new(scratch, const char *, csv->cols);
    single.cols = 1;
    for (size_t field = 0; field < csv->cols; field++) {
        single.headers = &csv->headers[field];
        const bool suits =
            !d->is_bound[field] &&
            ams_bind(scratch, &single, column, nullptr, 1, binding, &(ams_error){}) == AMS_OK &&
            binding->field >= 0 && !ams_field_is_empty(csv, field) &&
            (ams_column_guess(scratch, csv, field).kind == AMS_LABEL) ==
                (column->kind == AMS_LABEL);
        candidates.headers[field] = suits ? csv->headers[field] : "";
    }
    return ams_bind(d->arena, &candidates, column, nullptr, 1, binding, err);
}

static ams_status adopt_parameter_column(const discovery *d, const ams_parameter *parameter,
                                         ams_error *err) {
    const ams_csv_table *csv = &d->data->csv;
    const ams_column column = ams_parameter_get_column(parameter);
    ams_binding binding;
    AMS_TRY(find_column(d, &column, &binding, err));
    const size_t field = (size_t)binding.field;
    if (binding.field < 0 || (parameter->setting.needs_unit && binding.unit_assumed &&
                              !ams_field_has_name(csv, field, column.name)))
        return AMS_OK;
    d->is_bound[field] = true;
    declare_input(d, column.name);
    put_mapping(d, column.name, "from", csv->headers[field]);
    if (*column.unit == '%' && binding.unit_assumed && holds_fractions(csv, field))
        put_mapping(d, column.name, "unit", "fraction");
    return AMS_OK;
}

/* Declares the columns left of `end` that look like the factors of a designed experiment. */
static void adopt_factors(const discovery *d, const ams_schema *schema, const bool *is_output,
                          size_t end) {
    const ams_csv_table *csv = &d->data->csv;
    const ams_column_decision *decisions = ams_columns_classify(d->arena, csv, is_output);
    for (size_t field = 0; field < end; field++) {
        const ams_column_decision *decision = &decisions[field];
        const char *name = decision->column.name;
        if (!d->is_bound[field] && decision->role == AMS_USABLE_INPUT && !decision->has_gaps &&
            decision->level_count > 1 &&
            decision->level_count <= AMS_MIN(MAX_FACTOR_LEVELS, csv->rows / 2) &&
            !ams_field_find_declared_use(d->tree, csv, field) &&
            !ams_process_defines_name(schema->process, name))
            declare_input(d, name);
    }
}

ams_status ams_settings_discover(ams_arena *arena, const ams_process *process, ams_node *tree,
                                 const ams_data_file *data, ams_error *err) {
    const size_t field_count = data->csv.cols;
    const discovery d = {arena, tree, data, ams_new(arena, bool, field_count)};
    const ams_parameter *const parameters = process->parameters;
    const ams_node *mappings = ams_node_get(data->node, "columns");
    const ams_node *set = ams_node_get(data->node, "set");
    for (const ams_parameter *p = parameters; p < parameters + process->parameter_count; p++)
        if (p->setting.title && (ams_node_get(mappings, p->name) || ams_node_get(set, p->name)))
            declare_input(&d, p->name);
    ams_schema schema;
    ams_binding *bindings;
    AMS_TRY(ams_schema_read_columns(arena, process, tree, false, &schema, err));
    AMS_TRY(ams_data_bind(arena, data, &schema, &bindings, err));
    bool *is_output = ams_new(arena, bool, field_count), lacks_input = false;
    size_t first_output = field_count;
    for (size_t i = 0; i < schema.input_count + schema.output_count; i++) {
        if (bindings[i].field < 0) {
            lacks_input |= i < process->input_count &&
                           !ams_node_get(set, process->inputs[i].name) &&
                           !ams_node_get(ams_node_get(tree, "inputs"), process->inputs[i].name);
            continue;
        }
        d.is_bound[bindings[i].field] = true;
        is_output[bindings[i].field] = i >= schema.input_count;
        if (i >= schema.input_count)
            first_output = AMS_MIN(first_output, (size_t)bindings[i].field);
    }
    for (const ams_parameter *p = parameters; p < parameters + process->parameter_count; p++)
        if (p->setting.title && ams_schema_input(&schema, p->name) == AMS_NONE)
            AMS_TRY(adopt_parameter_column(&d, p, err));
    /* An input that the table lacks may stand under an unknown header. A related file would need
     * the same headers. */
    if (process->assumes_absent_inputs && lacks_input && !ams_node_get(tree, "related"))
        adopt_factors(&d, &schema, is_output, first_output);
    return AMS_OK;
}
