/* Joins `data` and `related` into the study's rows. */
#include <math.h>
#include <string.h>

#include "base/capacity.h"
#include "base/text.h"
#include "study/loading.h"

static const char OWN_SOURCE[] = "this machine", RELATED_SOURCE[] = "related";

static ams_status fail_unmeasured(const ams_data_file *file, const char *name, ams_error *err) {
    return ams_fail(err, AMS_BAD_INPUT,
                    "%s:%d: no row has a measured %s; fill it in, or name its column with "
                    "`%s.columns: {NAME: {from: HEADER}}`. If every print failed, `amstudy design` "
                    "plans others",
                    file->csv.path, file->csv.header_line, name, file->node->key);
}

/* Removes the outputs without measurements from the schema and from `rows`, and names the others in
 * the tree. One that the user named must have measurements, unless it is only simulated.
 * `scratch` owns the new `rows->y`. */
static ams_status keep_measured_outputs(ams_arena *arena, ams_arena *scratch,
                                        const ams_data_file *file, ams_file_rows *rows,
                                        ams_study *study, ams_error *err) {
    ams_schema *schema = &study->schema;
    ams_node *outputs = ams_node_get(study->tree, "outputs");
    ams_binding *bindings = rows->csv_layout.bindings + schema->input_count;
    const ams_matrix y = rows->y;
    const char **names = ams_new(scratch, const char *, y.cols);
    size_t *kept = ams_new(scratch, size_t, y.cols), count = 0;
    bool any_measured = false;
    for (size_t j = 0; j < y.cols; j++) {
        names[j] = schema->outputs[j].column.name;
        const bool measured = ams_matrix_stats(y, j).count > 0,
                   named = ams_node_get(outputs, names[j]);
        if (named && !measured && !ams_output_is_only_simulated(schema, j))
            return fail_unmeasured(file, names[j], err);
        any_measured |= measured;
        if (!measured && !named)
            continue;
        if (!named)
            ams_node_put(arena, outputs, names[j], ams_node_create(arena, AMS_MAP));
        for (size_t i = 0; i < schema->input_count; i++)
            if (schema->inputs[i].simulates == (int)j)
                schema->inputs[i].simulates = (int)count;
        schema->outputs[count] = schema->outputs[j];
        bindings[count] = bindings[j];
        kept[count++] = j;
    }
    if (!any_measured)
        return fail_unmeasured(file, ams_format(arena, "one of %s", ams_join(arena, names, y.cols)),
                               err);
    schema->output_count = count;
    rows->y = ams_matrix_zeros(scratch, y.rows, count);
    for (size_t i = 0; i < y.rows * count; i++)
        rows->y.at[i] = ams_row(y, i / count)[kept[i % count]];
    return AMS_OK;
}

/* Noise may cross a bound. Most rows beyond it mean another unit, and clipped nonsense to come. */
static ams_status check_bounds(const ams_study *study, ams_matrix y, ams_error *err) {
    for (size_t j = 0; j < y.cols; j++) {
        const ams_output *output = &study->schema.outputs[j];
        const ams_node *entry =
            ams_node_get(ams_node_get(study->tree, "outputs"), output->column.name);
        const ams_column_stats stats = ams_matrix_stats(y, j);
        size_t inside = 0;
        for (size_t i = 0; i < y.rows; i++)
            inside += ams_within(ams_row(y, i)[j], output->bounds);
        if (ams_node_get(entry, "bounds") && 2 * inside < stats.count)
            return ams_node_fail(ams_node_get(entry, "bounds"), err,
                                 "the bounds of %s are [%g, %g], but its measurements run from %g "
                                 "to %g; give the bounds in the same unit",
                                 output->column.name, output->bounds.lo, output->bounds.hi,
                                 stats.range.lo, stats.range.hi);
    }
    return AMS_OK;
}

static void label_unlabelled(ams_arena *arena, ams_study *study, ams_matrix x, int input,
                             const char *text) {
    double code = NAN;
    for (size_t i = 0; i < x.rows; i++) {
        double *cell = &ams_row(x, i)[input];
        if (isnan(*cell) && isnan(code))
            code = ams_study_label(arena, &study->schema, study->data.labels, (size_t)input, text);
        *cell = isnan(*cell) ? code : *cell;
    }
}

/* Two files are two machines, and the user's prints are of the study's material. */
static void label_origins(ams_arena *arena, ams_study *study, ams_matrix own, ams_matrix related) {
    const ams_node *material = ams_node_find(study->tree, "physics.material");
    label_unlabelled(arena, study, own, study->schema.source, OWN_SOURCE);
    label_unlabelled(arena, study, related, study->schema.source, RELATED_SOURCE);
    if (study->schema.material != AMS_NONE && material && material->kind == AMS_SCALAR &&
        ams_matrix_stats(related, (size_t)study->schema.material).count > 0)
        label_unlabelled(arena, study, own, study->schema.material, material->text);
}

static ams_role role_of(const ams_schema *schema, const ams_file_rows *rows, size_t row) {
    for (size_t i = 0; i < schema->output_count; i++)
        if (!isnan(ams_row(rows->y, row)[i]))
            return AMS_TRAIN;
    for (size_t i = 0; i < schema->input_count; i++)
        if (schema->inputs[i].simulates != AMS_NONE && !isnan(ams_row(rows->x, row)[i]))
            return AMS_RELATED; /* simulated only: it can teach a prior, and is never tested */
    return AMS_UNUSED;
}

/* A row's settings and measurements, in the columns that both files have. */
static ams_hash shared_cells(const ams_schema *schema, const ams_file_rows *rows, size_t row,
                             const ams_csv_layout *other) {
    const size_t inputs = rows->x.cols;
    ams_hash key = 0;
    for (size_t i = 0; i < inputs + rows->y.cols; i++)
        if (rows->csv_layout.bindings[i].field >= 0 && other->bindings[i].field >= 0 &&
            (int)i != schema->source)
            key = ams_hash_add_numbers(
                key, i < inputs ? &ams_row(rows->x, row)[i] : &ams_row(rows->y, row)[i - inputs],
                1);
    return key;
}

/* A literature table may hold the user's own prints, which would then be trained on while they are
 * tested. Returns how many were taken out. */
static size_t drop_copies(const ams_schema *schema, const ams_file_rows *own,
                          ams_file_rows *others) {
    AMS_SCRATCH(scratch);
    ams_hash_map prints = {};
    const size_t rows = others->x.rows;
    size_t kept = 0;
    for (size_t i = 0; rows > 0 && i < own->x.rows; i++)
        if (role_of(schema, own, i) == AMS_TRAIN)
            ams_hash_map_insert(scratch, &prints, shared_cells(schema, own, i, &others->csv_layout),
                                i);
    for (size_t i = 0; i < rows; i++) {
        if (own->x.rows > 0 && role_of(schema, others, i) == AMS_TRAIN &&
            ams_hash_map_find(&prints, shared_cells(schema, others, i, &own->csv_layout)) !=
                AMS_KEY_ABSENT)
            continue;
        memmove(ams_row(others->x, kept), ams_row(others->x, i), others->x.cols * sizeof(double));
        memmove(ams_row(others->y, kept), ams_row(others->y, i), others->y.cols * sizeof(double));
        others->listed[kept++] = others->listed[i];
    }
    others->x.rows = others->y.rows = kept;
    return rows - kept;
}

/* Gives `rows` one more output, which no column holds, and which is missing in every row. */
static void append_output(ams_arena *arena, ams_arena *scratch, ams_file_rows *rows) {
    const ams_matrix y = rows->y;
    rows->y = ams_matrix_missing(scratch, y.rows, y.cols + 1);
    for (size_t i = 0; i < y.rows; i++)
        memcpy(ams_row(rows->y, i), ams_row(y, i), y.cols * sizeof(double));
    if (!rows->csv_layout.bindings)
        return;
    const size_t count = rows->x.cols + y.cols;
    ams_binding *bindings = ams_new(arena, ams_binding, count + 1);
    rows->csv_layout.bindings =
        memcpy(bindings, rows->csv_layout.bindings, count * sizeof *bindings);
    bindings[count] = (ams_binding){.field = AMS_NONE, .unit = "", .scale = 1};
}

/* If a print of `own` has failed, adds the output that is 0 in those rows, and 1 in the measured
 * ones. Another machine's failures say little about this one, so `others` do not get a value. */
static ams_status add_success_output(ams_arena *arena, ams_arena *scratch, ams_study *study,
                                     ams_file_rows *own, ams_file_rows *others, ams_error *err) {
    ams_schema *schema = &study->schema;
    if (own->x.rows == 0 || !memchr(own->is_failed, true, own->x.rows))
        return AMS_OK;
    ams_node *outputs = ams_node_get(study->tree, "outputs");
    if (schema->output_count >= AMS_MAX_OUTPUTS)
        return ams_node_fail(outputs, err, "failed prints add the output %s, past the limit of %d",
                             AMS_SUCCESS_NAME, AMS_MAX_OUTPUTS);
    append_output(arena, scratch, own);
    append_output(arena, scratch, others);
    for (size_t i = 0; i < own->y.rows; i++)
        if (own->is_failed[i] || role_of(schema, own, i) == AMS_TRAIN)
            ams_row(own->y, i)[schema->output_count] = !own->is_failed[i];
    ams_output success = {{AMS_SUCCESS_NAME, AMS_SUCCESS_NAME, "", .optional = true},
                          .response = AMS_NONE};
    ams_output_make_binary(&success);
    schema->success = (int)schema->output_count;
    AMS_APPEND(arena, schema->outputs, schema->output_count, success);
    ams_node_put_path(arena, outputs, AMS_SUCCESS_NAME ".kind",
                      ams_node_create_text(arena, "binary"));
    return AMS_OK;
}

static ams_matrix collect_pending(ams_arena *arena, const ams_schema *schema,
                                  const ams_file_rows *own) {
    AMS_SCRATCH(scratch);
    size_t *rows = ams_new(scratch, size_t, own->x.rows), count = 0;
    for (size_t i = 0; i < own->x.rows; i++)
        if (role_of(schema, own, i) == AMS_UNUSED)
            rows[count++] = i;
    return ams_matrix_take(arena, own->x, rows, count);
}

/* Appends the rows that have a role. `listed`, if not null, gets where each is in its CSV table. */
static void append_rows(ams_study *study, const ams_csv_table *csv, const ams_file_rows *rows,
                        ams_role role, size_t *listed) {
    ams_data *data = &study->data;
    for (size_t i = 0; i < rows->x.rows; i++) {
        if (role_of(&study->schema, rows, i) != role)
            continue;
        data->lines[data->x.rows] = csv->lines[rows->listed[i]];
        if (listed)
            listed[data->x.rows] = rows->listed[i];
        memcpy(ams_row(data->x, data->x.rows++), ams_row(rows->x, i),
               data->x.cols * sizeof(double));
        memcpy(ams_row(data->y, data->y.rows++), ams_row(rows->y, i),
               data->y.cols * sizeof(double));
    }
}

static double setting_code(const ams_schema *schema, const double *setting) {
    ams_hash key = 0;
    for (size_t i = 0; i < schema->input_count; i++)
        if (schema->inputs[i].simulates == AMS_NONE)
            key = ams_hash_add_numbers(key, &setting[i], 1);
    return (double)(key >> 16);
}

static ams_status read_groups(ams_arena *arena, const ams_csv_table *csv, const size_t *listed,
                              ams_study *study, ams_error *err) {
    ams_data *data = &study->data;
    const ams_node *node = ams_node_find(study->tree, "evaluate.group_by");
    const char *name;
    AMS_TRY(ams_node_text(node, &name, err));
    const bool by_settings = strcmp(name, "settings") == 0, by_row = strcmp(name, "none") == 0;
    const int input = ams_schema_input(&study->schema, name);
    size_t field = 0;
    if (!by_settings && !by_row && input == AMS_NONE && data->own > 0) {
        AMS_TRY(ams_field_find(csv, &study->schema, data->csv_layout.bindings, name, node, &field,
                               err));
        data->csv_layout.grouping = csv->headers[field];
    }
    data->groups = ams_new(arena, double, data->own);
    for (size_t i = 0; i < data->own; i++) {
        const double *setting = ams_row(data->x, i);
        const double code = by_row        ? (double)i
                            : by_settings ? setting_code(&study->schema, setting)
                            : input != AMS_NONE
                                ? setting[input]
                                : ams_label_code(ams_csv_get_cell(csv, listed[i], field));
        data->groups[i] = isnan(code) ? ams_label_code("") : code;
    }
    return AMS_OK;
}

static bool has_measurement(ams_matrix y) {
    return ams_matrix_stats((ams_matrix){y.at, y.rows * y.cols, 1}, 0).count > 0;
}

/* The outputs are those that `data` measures or, before the first print, those of `related`. */
static ams_status read_files(ams_arena *arena, ams_arena *scratch, const ams_data_file *data,
                             const ams_data_file *related, bool before_data, ams_study *study,
                             ams_file_rows *own, ams_file_rows *others, ams_error *err) {
    ams_labels *labels = study->data.labels;
    AMS_TRY(ams_measured_rows_read(arena, scratch, data, &study->schema, labels, own, err));
    const bool related_leads = related->node && !has_measurement(own->y);
    const ams_data_file *first = related_leads ? related : data,
                        *second = related_leads ? data : related;
    ams_file_rows *first_rows = related_leads ? others : own;
    if (related_leads)
        AMS_TRY(
            ams_measured_rows_read(arena, scratch, related, &study->schema, labels, others, err));
    if (first->node && !before_data) {
        AMS_TRY(keep_measured_outputs(arena, scratch, first, first_rows, study, err));
        AMS_TRY(check_bounds(study, first_rows->y, err));
    }
    return ams_measured_rows_read(arena, scratch, second, &study->schema, labels,
                                  related_leads ? own : others, err);
}

ams_status ams_data_read(ams_arena *arena, const ams_data_file *data, const ams_data_file *related,
                         bool before_data, ams_study *study, ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_file_rows own, others;
    ams_data *out = &study->data;
    AMS_TRY(read_files(arena, scratch, data, related, before_data, study, &own, &others, err));
    AMS_TRY(ams_data_check_units(data, &study->schema, own.csv_layout.bindings, nullptr, err));
    AMS_TRY(ams_data_check_units(related, &study->schema, others.csv_layout.bindings,
                                 own.csv_layout.bindings, err));
    out->copies = drop_copies(&study->schema, &own, &others);
    label_origins(arena, study, own.x, others.x);
    AMS_TRY(add_success_output(arena, scratch, study, &own, &others, err));
    out->pending = collect_pending(arena, &study->schema, &own);

    const size_t most = own.x.rows + others.x.rows;
    size_t *listed = ams_new(scratch, size_t, most);
    out->lines = ams_new(arena, int, most);
    out->x = ams_matrix_slice(ams_matrix_zeros(arena, most, own.x.cols), 0, 0);
    out->y = ams_matrix_slice(ams_matrix_zeros(arena, most, own.y.cols), 0, 0);
    append_rows(study, &data->csv, &own, AMS_TRAIN, listed);
    out->own = out->x.rows;
    /* No measured row gives a search its source, so the pending rows must have none either. */
    for (size_t i = 0; related->node && out->own == 0 && i < out->pending.rows; i++)
        ams_row(out->pending, i)[study->schema.source] = NAN;
    append_rows(study, &related->csv, &others, AMS_TRAIN, nullptr);
    append_rows(study, &related->csv, &others, AMS_RELATED, nullptr);
    if (related->node && out->x.rows + out->copies == out->own && !before_data)
        return fail_unmeasured(related, study->schema.outputs[0].column.name, err);
    append_rows(study, &data->csv, &own, AMS_RELATED, nullptr);
    out->unmeasured = most - out->x.rows - out->pending.rows;
    out->csv_layout = own.csv_layout;
    out->related_csv_layout = others.csv_layout;
    return read_groups(arena, &data->csv, listed, study, err);
}
