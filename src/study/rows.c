/* One data file's rows: `columns`, `where` and `set`. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "study/column_roles.h"
#include "study/loading.h"

/* Returns the study file's name for the complement of `column`, or "". */
static const char *get_complement_name(ams_arena *arena, const ams_column *column) {
    const char *names = column->complement ? column->complement : "";
    return ams_format(arena, "%.*s", (int)strcspn(names, "|"), names);
}

int ams_schema_find_complement(const ams_schema *schema, const char *name) {
    AMS_SCRATCH(scratch);
    if (ams_schema_input(schema, name) != AMS_NONE || ams_schema_output(schema, name) != AMS_NONE)
        return AMS_NONE;
    for (size_t i = 0; *name && i < schema->output_count; i++)
        if (strcmp(get_complement_name(scratch, &schema->outputs[i].column), name) == 0)
            return (int)i;
    return AMS_NONE;
}

ams_status ams_columns_check_keys(const ams_node *map, const ams_schema *schema, size_t count,
                                  ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_column *columns = ams_study_columns(scratch, schema);
    const ams_process *process = schema->process;
    const size_t responses = count > schema->input_count ? process->response_count : 0;
    const char **names = ams_new(scratch, const char *, count + 2 * responses);
    for (size_t i = 0; i < count; i++)
        names[i] = columns[i].name;
    for (size_t i = 0; i < responses; i++) {
        const ams_column *column = &process->responses[i].column;
        if (ams_schema_output(schema, column->name) == AMS_NONE)
            names[count++] = column->name;
        if (column->complement)
            names[count++] = get_complement_name(scratch, column);
    }
    return map ? ams_node_check_keys(map, names, count, err) : AMS_OK;
}

static ams_status read_mapping(const ams_node *node, ams_mapping *mapping, ams_error *err) {
    static const char *const keys[] = {"from", "unit"};
    if (node->kind == AMS_SCALAR)
        return ams_node_text(node, &mapping->from, err);
    AMS_TRY(ams_node_check_keys(node, keys, AMS_COUNT_OF(keys), err));
    if (ams_node_get(node, "from"))
        AMS_TRY(ams_node_text(ams_node_get(node, "from"), &mapping->from, err));
    if (ams_node_get(node, "unit"))
        AMS_TRY(ams_node_text(ams_node_get(node, "unit"), &mapping->unit, err));
    return AMS_OK;
}

ams_status ams_mappings_read(ams_arena *arena, const ams_node *node, const ams_schema *schema,
                             ams_mapping **mappings, ams_error *err) {
    const size_t count = schema->input_count + schema->output_count;
    const ams_column *columns = ams_study_columns(arena, schema);
    *mappings = ams_new(arena, ams_mapping, count);
    for (size_t i = 0; i < count; i++) {
        const ams_node *given = ams_node_get(ams_node_get(node, "columns"), columns[i].name);
        const char *complement = get_complement_name(arena, &columns[i]);
        if (!given && ams_schema_find_complement(schema, complement) != AMS_NONE) {
            given = ams_node_get(ams_node_get(node, "columns"), complement);
            (*mappings)[i].complement = true;
        }
        if (given)
            AMS_TRY(read_mapping(given, &(*mappings)[i], err));
    }
    return AMS_OK;
}

ams_status ams_data_bind(ams_arena *arena, const ams_data_file *file, const ams_schema *schema,
                         ams_binding **bindings, ams_error *err) {
    const size_t count = schema->input_count + schema->output_count;
    ams_mapping *mappings;
    AMS_TRY(ams_columns_check_keys(ams_node_get(file->node, "columns"), schema, count, err));
    AMS_TRY(ams_mappings_read(arena, file->node, schema, &mappings, err));
    *bindings = ams_new(arena, ams_binding, count);
    return ams_bind(arena, &file->csv, ams_study_columns(arena, schema), mappings, count, *bindings,
                    err);
}

ams_status ams_data_check_units(const ams_data_file *file, const ams_schema *schema,
                                const ams_binding *bindings, const ams_binding *reference,
                                ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t count = file->node ? schema->input_count + schema->output_count : 0;
    return ams_bindings_check_units(&file->csv, ams_study_columns(scratch, schema), bindings,
                                    reference, count, err);
}

ams_status ams_field_find(const ams_csv_table *csv, const ams_schema *schema,
                          const ams_binding *bindings, const char *name, const ams_node *place,
                          size_t *field, ams_error *err) {
    AMS_SCRATCH(scratch);
    const int input = ams_schema_input(schema, name);
    ams_binding binding = {.field = input == AMS_NONE ? AMS_NONE : bindings[input].field};
    const ams_column column = {name, name, "", .kind = AMS_LABEL};
    if (binding.field < 0)
        AMS_TRY(ams_bind(scratch, csv, &column, nullptr, 1, &binding, err));
    if (binding.field < 0)
        return ams_node_fail(place, err, "%s has no column '%s'; %s", csv->path, name,
                             ams_suggest_name(scratch, name, csv->headers, csv->cols));
    *field = (size_t)binding.field;
    return AMS_OK;
}

/* Finds the cards of a material column's cells, and reads the cards once for each label. */
typedef struct {
    ams_arena *arena;
    const ams_process *process; /* null for any other column */
    ams_hash_map indices;       /* into `cards`, by label */
    const char **cards;
    size_t count;
} card_finder;

static const char *find_card(card_finder *finder, const char *label) {
    if (!finder->process)
        return nullptr;
    const size_t index = ams_hash_map_insert(finder->arena, &finder->indices,
                                             ams_hash_add_text(0, label), finder->count);
    if (index == finder->count)
        AMS_APPEND(finder->arena, finder->cards, finder->count,
                   ams_physics_card_for(finder->process, label));
    return finder->cards[index];
}

/* Keeps the listed rows that have the condition's value, or one of its values. */
static ams_status apply_condition(const ams_csv_table *csv, const ams_node *condition, size_t field,
                                  card_finder finder, size_t *listed, size_t *count,
                                  ams_error *err) {
    const bool several = condition->kind == AMS_LIST;
    const char *text = "";
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        bool matches = false;
        for (size_t j = 0; !matches && j < (several ? condition->count : 1); j++) {
            AMS_TRY(ams_node_text(several ? condition->items[j] : condition, &text, err));
            const char *card = find_card(&finder, text);
            matches = card ? card == find_card(&finder, ams_csv_get_cell(csv, listed[i], field))
                           : ams_cell_equals(csv, listed[i], field, text);
        }
        if (matches)
            listed[kept++] = listed[i];
    }
    if (kept == 0 && *count > 0)
        return ams_node_fail(
            condition, err, "no row of %s has %s '%s'; use a value from the file, such as '%s'",
            csv->path, condition->key, text, ams_csv_get_cell(csv, listed[0], field));
    *count = kept;
    return AMS_OK;
}

static ams_status select_rows(ams_arena *arena, const ams_data_file *file, const ams_schema *schema,
                              ams_file_rows *rows, size_t *count, ams_error *err) {
    const ams_node *where = ams_node_get(file->node, "where");
    *count = file->csv.rows;
    rows->listed = ams_new(arena, size_t, *count);
    for (size_t i = 0; i < *count; i++)
        rows->listed[i] = i;
    rows->csv_layout.constants = ams_new(arena, const char *, file->csv.cols);
    for (size_t i = 0; i < file->csv.cols; i++)
        rows->csv_layout.constants[i] = "";
    if (where && where->kind != AMS_MAP)
        return ams_node_fail(where, err, "where must be a map, as in {material: CuCrZr}");
    for (size_t i = 0; where && i < where->count; i++) {
        const ams_node *condition = where->items[i];
        size_t field;
        AMS_TRY(ams_field_find(&file->csv, schema, rows->csv_layout.bindings, condition->key,
                               condition, &field, err));
        const bool material = schema->material != AMS_NONE &&
                              rows->csv_layout.bindings[schema->material].field == (int)field;
        const card_finder finder = {arena, .process = material ? schema->process : nullptr};
        AMS_TRY(apply_condition(&file->csv, condition, field, finder, rows->listed, count, err));
        if (*count > 0)
            rows->csv_layout.constants[field] =
                ams_csv_get_cell(&file->csv, rows->listed[0], field);
    }
    return AMS_OK;
}

/* Gives each label the code that the study has for it. */
static ams_status adopt_labels(ams_arena *arena, const ams_csv_table *csv, const ams_schema *schema,
                               size_t input, const ams_labels *found, ams_labels *labels,
                               ams_matrix x, ams_error *err) {
    if (found->count > AMS_MAX_LEVELS && (int)input != schema->source)
        return ams_fail(err, AMS_BAD_INPUT,
                        "%s: %s has %zu different labels, past the limit of %d; if it only names "
                        "the rows, take it out of inputs",
                        csv->path, schema->inputs[input].column.name, found->count, AMS_MAX_LEVELS);
    for (size_t l = 0; l < found->count; l++) {
        const struct ams_label *label = &found->items[l];
        double code;
        if (ams_study_read_label(arena, schema, labels, input, label->text, csv->path, &code,
                                 err) != AMS_OK)
            return ams_error_locate(err, "%s", csv->path);
        for (size_t i = 0; code != label->code && i < x.rows; i++)
            if (ams_row(x, i)[input] == label->code)
                ams_row(x, i)[input] = code;
    }
    return AMS_OK;
}

ams_status ams_settings_read(ams_arena *arena, const ams_csv_table *csv, const ams_schema *schema,
                             const ams_binding *bindings, const size_t *listed, ams_labels *labels,
                             ams_matrix x, ams_error *err) {
    for (size_t i = 0; i < schema->input_count; i++) {
        ams_labels found = {0};
        if (bindings[i].field < 0 || (ams_input_may_be_absent(schema, i) &&
                                      ams_field_is_empty(csv, (size_t)bindings[i].field)))
            continue;
        AMS_TRY(ams_bound_read(arena, csv, &schema->inputs[i].column, &bindings[i], listed, x.rows,
                               &found, x.at + i, x.cols, err));
        AMS_TRY(adopt_labels(arena, csv, schema, i, &found, labels, x, err));
    }
    return AMS_OK;
}

static ams_status fill_missing(ams_arena *arena, const ams_data_file *file,
                               const ams_schema *schema, ams_labels *labels, ams_file_rows *rows,
                               ams_error *err) {
    const ams_node *set = ams_node_get(file->node, "set");
    const ams_csv_table *csv = &file->csv;
    const char **missing = nullptr;
    size_t missing_count = 0;
    AMS_TRY(ams_columns_check_keys(set, schema, schema->input_count, err));
    for (size_t i = 0; i < schema->input_count; i++) {
        const ams_input *input = &schema->inputs[i];
        const char *name = input->column.name;
        const bool absent = rows->csv_layout.bindings[i].field < 0;
        double fill = absent ? input->fill : NAN;
        if (ams_node_get(set, name))
            AMS_TRY(ams_value_read(arena, ams_node_get(set, name), schema, i, labels, &fill, err));
        if (absent && isnan(fill) && !input->column.optional && !ams_input_may_be_absent(schema, i))
            AMS_APPEND(arena, missing, missing_count, name);
        for (size_t r = 0; r < rows->x.rows; r++)
            if (isnan(ams_row(rows->x, r)[i]))
                ams_row(rows->x, r)[i] = fill;
    }
    if (missing_count == 0)
        return AMS_OK;
    return ams_fail(err, AMS_BAD_INPUT,
                    "%s:%d: there is no column for %s among %s; add one, name it with "
                    "`%s.columns: {%s: {from: HEADER}}`, or give its value with "
                    "`%s.set: {%s: VALUE}`",
                    csv->path, csv->header_line, ams_join(arena, missing, missing_count),
                    ams_join(arena, csv->headers, AMS_MIN(csv->cols, 20)), file->node->key,
                    missing[0], file->node->key, missing[0]);
}

ams_status ams_file_rows_read(ams_arena *arena, ams_arena *scratch, const ams_data_file *file,
                              const ams_schema *schema, ams_labels *labels, ams_file_rows *rows,
                              ams_error *err) {
    const ams_csv_table *csv = &file->csv;
    size_t count = 0;
    *rows = (ams_file_rows){.csv_layout = {csv->dialect, csv->headers, .header_count = csv->cols}};
    if (file->node) {
        AMS_TRY(ams_data_bind(arena, file, schema, &rows->csv_layout.bindings, err));
        AMS_TRY(select_rows(arena, file, schema, rows, &count, err));
    }
    rows->x = ams_matrix_missing(scratch, count, schema->input_count);
    rows->y = ams_matrix_missing(scratch, count, schema->output_count);
    if (!file->node)
        return AMS_OK;
    const ams_binding *bindings = rows->csv_layout.bindings,
                      *outputs = bindings + schema->input_count;
    AMS_TRY(ams_settings_read(arena, csv, schema, bindings, rows->listed, labels, rows->x, err));
    AMS_TRY(fill_missing(arena, file, schema, labels, rows, err));
    for (size_t i = 0; i < schema->output_count; i++)
        if (outputs[i].field >= 0)
            AMS_TRY(ams_bound_read(arena, csv, &schema->outputs[i].column, &outputs[i],
                                   rows->listed, count, labels, rows->y.at + i, rows->y.cols, err));
    for (size_t i = 0; schema->process->check_setting && i < count; i++)
        if (schema->process->check_setting(ams_row(rows->x, i), err) != AMS_OK)
            return ams_error_locate(err, "%s:%d", csv->path, csv->lines[rows->listed[i]]);
    return AMS_OK;
}
