#include "results/serialization.h"

#include <string.h>

#include "base/text.h"
#include "study/loading.h"

ams_axis ams_axis_create(ams_arena *arena, const ams_column *columns, size_t count) {
    const char **names = ams_new(arena, const char *, count);
    const char **units = ams_new(arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        names[i] = columns[i].name;
        units[i] = columns[i].unit;
    }
    return (ams_axis){names, units, count};
}

/* Saves a study or restores one, so that each dataset is named once. */
typedef struct {
    ams_arena *arena;
    ams_constants *constants; /* the destination when saving; otherwise null */
    ams_store *store;         /* the source when restoring; otherwise null */
    ams_error *err;
    ams_status status; /* of the first failure, after which nothing more is read */
} archive;

/* In place of a dimension that the file decides. */
constexpr size_t ANY = SIZE_MAX;

static void require(archive *a, bool condition, const char *path) {
    if (a->status == AMS_OK && !condition)
        a->status = ams_study_damaged(path, a->err);
}

/* Saves `constant` or reads it, and returns it. A dataset that format 1 lacks reads as zeros with
 * the shape of `constant`, and so does any after a failure. */
static ams_constant transfer(archive *a, ams_constant constant) {
    if (a->constants) {
        AMS_APPEND(a->arena, a->constants->items, a->constants->count, constant);
        return constant;
    }
    if (a->status == AMS_OK &&
        (ams_store_get_version(a->store) > 1 || ams_store_has_path(a->store, constant.path))) {
        ams_constant stored = constant;
        a->status = ams_store_read_constant(a->arena, a->store, &stored, a->err);
        require(a,
                (constant.rows == ANY || stored.rows == constant.rows) &&
                    stored.cols == constant.cols,
                constant.path);
        if (a->status == AMS_OK)
            return stored;
    }
    constant.rows = constant.rows == ANY ? 0 : constant.rows;
    constant.values = ams_new(a->arena, double, constant.rows *constant.cols);
    for (size_t i = 0; constant.type == AMS_STRING && i < constant.rows; i++)
        ((const char **)constant.values)[i] = "";
    return constant;
}

/* Transfers `values`, [count], and returns them. A restored vector must have `count` elements. */
static void *transfer_vector(archive *a, const char *path, ams_element_type type, void *values,
                             size_t count) {
    return transfer(a, (ams_constant){path, type, values, count, .cols = 1}).values;
}

/* The same for a vector whose length the file decides: restoring sets `count`. */
static void *transfer_list(archive *a, const char *path, ams_element_type type, void *values,
                           size_t *count) {
    const ams_constant list =
        transfer(a, (ams_constant){path, type, values, a->store ? ANY : *count, .cols = 1});
    *count = list.rows;
    return list.values;
}

/* Transfers a matrix with named columns. Restoring matches them by name; see
 * ams_store_read_columns. */
static void transfer_matrix(archive *a, const char *path, ams_matrix *matrix, ams_axis columns) {
    if (a->constants)
        transfer(
            a, (ams_constant){path, AMS_FLOAT64, matrix->at, matrix->rows, matrix->cols, columns});
    else if (a->status == AMS_OK)
        a->status = ams_store_read_columns(a->arena, a->store, path, columns, matrix, a->err);
}

size_t ams_names_find(const char *const *names, size_t count, const char *name) {
    size_t index = 0;
    while (index < count && strcmp(names[index], name) != 0)
        index++;
    return index;
}

ams_status ams_store_read_columns(ams_arena *arena, ams_store *store, const char *path,
                                  ams_axis columns, ams_matrix *matrix, ams_error *err) {
    const char **names;
    ams_matrix stored;
    size_t count;
    AMS_TRY(ams_store_numbers(arena, store, path, &stored, err));
    AMS_TRY(
        ams_store_texts(arena, store, ams_format(arena, "%s_columns", path), &names, &count, err));
    if (count == 0 || stored.cols % count != 0)
        return ams_study_damaged(path, err);
    *matrix = stored = (ams_matrix){stored.at, stored.rows * stored.cols / count, count};
    bool identical = count == columns.count;
    for (size_t j = 0; identical && j < count; j++)
        identical = strcmp(names[j], columns.names[j]) == 0;
    if (identical)
        return AMS_OK;
    *matrix = ams_matrix_missing(arena, stored.rows, columns.count);
    for (size_t j = 0; j < columns.count; j++) {
        const size_t source = ams_names_find(names, count, columns.names[j]);
        for (size_t i = 0; source < count && i < stored.rows; i++)
            ams_row(*matrix, i)[j] = ams_row(stored, i)[source];
    }
    return AMS_OK;
}

static void save_text(archive *a, const char *path, const char *text) {
    transfer_vector(a, path, AMS_STRING, ams_duplicate(a->arena, &text, 1, sizeof text), 1);
}

/* What other programs need in order to plot the study without parsing it. */
static void save_outline(archive *a, const ams_study *study) {
    static const char *const kind_names[] = {"real", "count", "label"};
    const ams_schema *schema = &study->schema;
    const size_t count = schema->input_count + schema->output_count;
    const ams_column *columns = ams_study_columns(a->arena, schema);
    const char **titles = ams_new(a->arena, const char *, count);
    const char **kinds = ams_new(a->arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        titles[i] = columns[i].title;
        kinds[i] = kind_names[columns[i].kind];
    }
    save_text(a, "/study/process", schema->process->name);
    save_text(a, "/study/origin",
              study->simulated || ams_study_is_sweep(study) ? "simulated" : "measured");
    transfer_vector(a, "/study/titles", AMS_STRING, titles, count);
    transfer_vector(a, "/study/kinds", AMS_STRING, kinds, count);
    const char **names = ams_new(a->arena, const char *, study->model_count);
    for (size_t i = 0; i < study->model_count; i++) {
        const ams_model_grid *grid = &study->models[i];
        names[i] = grid->name;
        if (grid->config_count > 1)
            transfer_vector(a, ams_format(a->arena, "/study/grids/%zu", i), AMS_STRING,
                            grid->choices, grid->config_count);
    }
    transfer_vector(a, "/study/models", AMS_STRING, names, study->model_count);
    const ams_domain domain = ams_study_domain(a->arena, study);
    ams_matrix ranges = ams_matrix_zeros(a->arena, 2, schema->input_count);
    for (size_t i = 0; i < ranges.cols; i++) {
        ams_row(ranges, 0)[i] = domain.ranges[i].lo;
        ams_row(ranges, 1)[i] = domain.ranges[i].hi;
    }
    transfer_matrix(a, "/study/ranges", &ranges, ams_axis_create(a->arena, columns, ranges.cols));
}

static void transfer_labels(archive *a, ams_labels *labels) {
    size_t count = labels->count;
    double *codes = ams_new(a->arena, double, count);
    const char **texts = ams_new(a->arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        codes[i] = labels->items[i].code;
        texts[i] = labels->items[i].text;
    }
    texts = transfer_list(a, "/data/labels/texts", AMS_STRING, texts, &count);
    codes = transfer_vector(a, "/data/labels/codes", AMS_FLOAT64, codes, count);
    for (size_t i = 0; a->store && i < count; i++)
        ams_labels_put(a->arena, labels, codes[i], texts[i]);
}

/* The rows of /data/form/bindings follow the stored columns, which an older file has fewer of. */
static void restore_bindings(archive *a, const ams_schema *schema, ams_matrix stored,
                             const char **units, ams_data *data) {
    size_t inputs, outputs;
    const char **input_names =
        transfer_list(a, "/data/settings_columns", AMS_STRING, nullptr, &inputs);
    const char **output_names =
        transfer_list(a, "/data/measurements_columns", AMS_STRING, nullptr, &outputs);
    const ams_column *columns = ams_study_columns(a->arena, schema);
    const size_t count = schema->input_count + schema->output_count;
    ams_binding *bindings = data->csv_layout.bindings = ams_new(a->arena, ams_binding, count);
    require(a, stored.rows == inputs + outputs, "/data/form/bindings");
    for (size_t j = 0; a->status == AMS_OK && j < count; j++) {
        const bool is_input = j < schema->input_count;
        const size_t row = is_input
                               ? ams_names_find(input_names, inputs, columns[j].name)
                               : inputs + ams_names_find(output_names, outputs, columns[j].name);
        if (row < (is_input ? inputs : stored.rows)) {
            const double *values = ams_row(stored, row);
            require(a, values[0] >= AMS_NONE && values[0] < (double)data->csv_layout.header_count,
                    "/data/form/bindings");
            bindings[j] = (ams_binding){.field = (int)values[0],
                                        .unit = units[row],
                                        .scale = values[1],
                                        .offset = values[2]};
            continue;
        }
        bindings[j] = (ams_binding){.field = AMS_NONE, .unit = "", .scale = 1};
        for (size_t i = 0; is_input && i < data->x.rows; i++)
            ams_row(data->x, i)[j] = schema->inputs[j].fill;
    }
}

static void transfer_csv_layout(archive *a, const ams_schema *schema, ams_data *data) {
    static const char *const dialect_names[] = {"separator", "decimal", "byte_order_mark", "crlf"};
    static const char *const binding_names[] = {"field", "scale", "offset"};
    ams_csv_layout *layout = &data->csv_layout;
    ams_dialect *dialect = &layout->dialect;
    const double marks[] = {dialect->separator, dialect->decimal, dialect->byte_order_mark,
                            dialect->crlf};
    ams_matrix dialects = {ams_duplicate(a->arena, marks, 1, sizeof marks), 1, AMS_COUNT_OF(marks)};
    ams_matrix bindings =
        ams_matrix_zeros(a->arena, data->x.cols + data->y.cols, AMS_COUNT_OF(binding_names));
    const char **units = ams_new(a->arena, const char *, bindings.rows);
    for (size_t i = 0; a->constants && i < bindings.rows; i++) {
        const ams_binding *binding = &layout->bindings[i];
        const double row[] = {binding->field, binding->scale, binding->offset};
        memcpy(ams_row(bindings, i), row, sizeof row);
        units[i] = binding->unit;
    }
    transfer_matrix(a, "/data/form/dialect", &dialects,
                    (ams_axis){dialect_names, nullptr, dialects.cols});
    transfer_matrix(a, "/data/form/bindings", &bindings,
                    (ams_axis){binding_names, nullptr, bindings.cols});
    units = transfer_vector(a, "/data/form/units", AMS_STRING, units, bindings.rows);
    layout->headers =
        transfer_list(a, "/data/form/headers", AMS_STRING, layout->headers, &layout->header_count);
    layout->constants = transfer_vector(a, "/data/form/constants", AMS_STRING, layout->constants,
                                        layout->header_count);
    require(a, dialects.rows == 1, "/data/form/dialect");
    if (!a->store || a->status != AMS_OK)
        return;
    *dialect = (ams_dialect){(char)dialects.at[0], (char)dialects.at[1], dialects.at[2] != 0,
                             dialects.at[3] != 0};
    restore_bindings(a, schema, bindings, units, data);
}

/* Stored only where they are fewer than the user's rows. */
static void transfer_representative_rows(archive *a, const ams_schema *schema, ams_data *data) {
    static const char path[] = "/data/representative_rows";
    const ams_matrix own = ams_matrix_slice(data->x, 0, data->own);
    size_t count = 0;
    if (a->constants) {
        const size_t *rows = ams_coverage_select_rows(a->arena, schema, own, &count);
        int *stored = ams_new(a->arena, int, count);
        for (size_t i = 0; i < count; i++)
            stored[i] = (int)rows[i];
        if (count < own.rows)
            transfer_vector(a, path, AMS_INT32, stored, count);
    } else if (ams_store_has_path(a->store, path)) {
        const int *stored = transfer_list(a, path, AMS_INT32, nullptr, &count);
        size_t *rows = ams_new(a->arena, size_t, count);
        for (size_t i = 0; i < count; i++)
            require(a, (rows[i] = (size_t)stored[i]) < own.rows, path);
        if (a->status == AMS_OK)
            data->representative_settings = ams_matrix_take(a->arena, own, rows, count);
    }
}

static void transfer_data(archive *a, const ams_schema *schema, ams_data *data) {
    const ams_column *columns = ams_study_columns(a->arena, schema);
    const size_t inputs = schema->input_count;
    transfer_matrix(a, "/data/settings", &data->x, ams_axis_create(a->arena, columns, inputs));
    transfer_matrix(a, "/data/measurements", &data->y,
                    ams_axis_create(a->arena, columns + inputs, schema->output_count));
    if (a->constants || ams_store_has_path(a->store, "/data/pending"))
        transfer_matrix(a, "/data/pending", &data->pending,
                        ams_axis_create(a->arena, columns, inputs));
    else
        data->pending = ams_matrix_zeros(a->arena, 0, inputs);
    data->groups = transfer_list(a, "/data/groups", AMS_FLOAT64, data->groups, &data->own);
    data->lines = transfer_vector(a, "/data/lines", AMS_INT32, data->lines, data->x.rows);
    require(a, data->x.rows == data->y.rows && data->own <= data->x.rows, "/data");
    if (data->own > 0)
        transfer_csv_layout(a, schema, data);
    transfer_representative_rows(a, schema, data);
}

enum { TRAIN_SIZE, REPEAT, FOLD, INDEX_COLUMN_COUNT };

/* `index` is /splits/index, whose last row has the last repeat and the last fold. */
static void restore_splits(archive *a, ams_matrix index, const ams_role *roles,
                           const ams_data *data, ams_splits *splits) {
    *splits = (ams_splits){.repeats = 1, .folds = 1, .count = index.rows, .rows = data->x.rows};
    for (size_t i = 0; i < index.rows; i++) {
        const double *row = ams_row(index, i);
        splits->repeats = (size_t)row[REPEAT] + 1;
        splits->folds = (size_t)row[FOLD] + 1;
        if (row[REPEAT] == 0 && row[FOLD] == 0)
            AMS_APPEND(a->arena, splits->sizes, splits->size_count, (size_t)row[TRAIN_SIZE]);
        const size_t tested =
            ams_roles_list(roles + i * splits->rows, splits->rows, AMS_TEST, nullptr);
        splits->max_tested = AMS_MAX(splits->max_tested, tested);
    }
    require(a, splits->count == splits->repeats * ams_splits_per_repeat(splits), "/splits/index");
    ams_splits_allocate_roles(a->arena, splits, data->own);
    memcpy(splits->roles, roles, splits->count * splits->rows);
}

static void transfer_splits(archive *a, const ams_data *data, ams_splits *splits) {
    static const char *const names[] = {"train_size", "repeat", "fold"};
    ams_matrix index = ams_matrix_zeros(a->arena, splits->count, INDEX_COLUMN_COUNT);
    for (size_t i = 0; i < splits->count; i++) {
        const size_t size = ams_split_size(splits, i);
        ams_row(index, i)[TRAIN_SIZE] = (double)size;
        ams_row(index, i)[REPEAT] = (double)ams_split_repeat(splits, i);
        ams_row(index, i)[FOLD] = (double)ams_split_fold(splits, i);
    }
    transfer_matrix(a, "/splits/index", &index, (ams_axis){names, nullptr, index.cols});
    const ams_constant roles = transfer(a, (ams_constant){"/splits/roles", AMS_UINT8, splits->roles,
                                                          index.rows, .cols = data->x.rows});
    if (a->store && a->status == AMS_OK)
        restore_splits(a, index, roles.values, data, splits);
}

/* Names that share a content refer to one copy of it. */
static void transfer_files(archive *a, ams_file_set *files) {
    static const char names_path[] = "/data/files/names";
    size_t count = files->count;
    if (a->store ? !ams_store_has_path(a->store, names_path) : count == 0)
        return;
    const char **names = ams_new(a->arena, const char *, count);
    double *codes = ams_new(a->arena, double, count);
    for (size_t i = 0; i < count; i++) {
        names[i] = files->items[i].file.name;
        codes[i] = files->items[i].code;
    }
    names = transfer_list(a, names_path, AMS_STRING, (void *)names, &count);
    codes = transfer_vector(a, "/data/files/codes", AMS_FLOAT64, codes, count);
    for (size_t i = 0; i < count && a->status == AMS_OK; i++) {
        AMS_SCRATCH(scratch);
        const ams_file *known = ams_file_set_find(files, codes[i]);
        ams_file file = known ? *known : (ams_file){};
        const char *path = ams_format(a->arena, "/data/files/%.0f", codes[i]);
        archive content = *a;
        content.arena = a->store ? scratch : a->arena;
        if (a->store ? !known : known == &files->items[i].file)
            file.bytes = transfer_list(&content, path, AMS_UINT8, file.bytes, &file.size);
        a->status = content.status;
        if (a->store)
            require(a, ams_file_set_add(files, names[i], &file) == codes[i], path);
    }
}

void ams_study_save(ams_arena *arena, const ams_study *study, ams_constants *constants) {
    archive a = {arena, constants, .err = &(ams_error){}};
    ams_study copy = *study;
    save_text(&a, "/study/resolved", ams_yaml_emit(arena, study->tree));
    save_outline(&a, study);
    transfer_labels(&a, copy.data.labels);
    transfer_files(&a, copy.schema.files);
    transfer_data(&a, &study->schema, &copy.data);
    transfer_splits(&a, &copy.data, &copy.splits);
}

ams_status ams_study_restore(ams_arena *arena, ams_store *store, const ams_study **restored,
                             ams_error *err) {
    archive a = {arena, .store = store, .err = err};
    const char **resolved = transfer_vector(&a, "/study/resolved", AMS_STRING, nullptr, 1);
    const ams_process *process;
    ams_node *stored, *defaults;
    AMS_TRY(a.status);
    AMS_TRY(ams_yaml_parse(arena, *resolved, "the stored study", &stored, err));
    AMS_TRY(ams_process_read(stored, &process, err));
    /* A key that is newer than the file takes its default. */
    AMS_TRY(ams_keys_defaults(arena, process, &defaults, err));
    const ams_node *tree = ams_node_merge(arena, defaults, stored);
    ams_labels *labels = ams_new(arena, ams_labels, 1);
    ams_study *study = ams_new(arena, ams_study, 1);
    *study = (ams_study){tree, .data.labels = labels};
    *restored = study;
    /* Labels come first, so that those which the study declares take the stored codes. */
    transfer_labels(&a, labels);
    AMS_TRY(a.status);
    ams_labels_pin(arena, labels);
    AMS_TRY(ams_schema_read_columns(arena, process, tree, true, &study->schema, err));
    study->schema.files = ams_file_set_create(arena, nullptr);
    transfer_files(&a, study->schema.files);
    AMS_TRY(a.status);
    AMS_TRY(ams_schema_read_values(arena, tree, &study->schema, labels, err));
    transfer_data(&a, &study->schema, &study->data);
    transfer_splits(&a, &study->data, &study->splits);
    AMS_TRY(a.status);
    return ams_study_finish(arena, study, err);
}
