#include "results/migration.h"

#include <string.h>

#include "base/text.h"

static const char MISSING_TABLE_REASON[] =
    "results format 1 does not store this; `amstudy run --update` computes it";

static ams_table_layout create_table_layout(ams_arena *arena, const ams_study *study,
                                            const ams_planned_table *table) {
    ams_field *fields;
    const size_t field_count = ams_plan_fields(arena, study, table, &fields);
    for (size_t i = 0; i < field_count; i++)
        if (strcmp(fields[i].name, "learned") == 0 || strcmp(fields[i].name, "state") == 0)
            fields[i].width = 0;
    return (ams_table_layout){table->path, table->count, ams_new(arena, ams_hash, table->count),
                              fields, field_count};
}

/* Copies the dataset `path` into `records`, starting at the column `offset`. Copies nothing if the
 * dataset is absent or does not have the shape of `field`. */
static ams_status copy_field(ams_store *source, const char *path, const ams_field *field,
                             ams_matrix records, size_t offset, ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t size = AMS_MAX(field->rows, 1) * field->width;
    ams_matrix values;
    if (size == 0 || !ams_store_has_path(source, path))
        return AMS_OK;
    AMS_TRY(field->columns.count > 0
                ? ams_store_read_columns(scratch, source, path, field->columns, &values, err)
                : ams_store_numbers(scratch, source, path, &values, err));
    for (size_t i = 0; values.rows * values.cols == records.rows * size && i < records.rows; i++)
        memcpy(ams_row(records, i) + offset, values.at + i * size, size * sizeof(double));
    return AMS_OK;
}

/* Reads the table `path` into `records`, `states` and `reasons`, each with a row per task. */
static ams_status read_table(ams_arena *arena, ams_store *source, const char *path,
                             const ams_table_layout *layout, ams_matrix records,
                             ams_task_state *states, const char **reasons, ams_error *err) {
    ams_stored_table *table;
    AMS_TRY(ams_plan_find(source, path, layout->count, &table, err));
    AMS_TRY(ams_table_read(table, 0, layout->count, nullptr, states, err));
    for (size_t i = 0; i < layout->count; i++)
        if (states[i] == AMS_TASK_FAILED)
            AMS_TRY(ams_table_reason(arena, table, i, &reasons[i], err));
    for (size_t i = 0, offset = 0; i < layout->field_count; i++) {
        const ams_field *field = &layout->fields[i];
        AMS_TRY(copy_field(source, ams_format(arena, "%s/%s", path, field->name), field, records,
                           offset, err));
        offset += AMS_MAX(field->rows, 1) * field->width;
    }
    return AMS_OK;
}

/* If `source` lacks the table, its tasks count as failed, except for a final fit, which is refitted
 * like any other. */
static ams_status convert_table(ams_store *source, const char *source_path, ams_table_kind kind,
                                const ams_table_layout *layout, ams_store *store, ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t count = layout->count;
    const ams_matrix records = ams_matrix_missing(scratch, count, ams_record_size(layout));
    ams_task_state *states = ams_new(scratch, ams_task_state, count);
    const char **reasons = ams_new(scratch, const char *, count);
    const bool present = ams_store_has_path(source, source_path);
    if (present)
        AMS_TRY(read_table(scratch, source, source_path, layout, records, states, reasons, err));
    for (size_t i = 0; !present && i < count; i++) {
        states[i] = kind == AMS_FINAL_FIT ? AMS_DONE : AMS_TASK_FAILED;
        reasons[i] = kind == AMS_FINAL_FIT ? nullptr : MISSING_TABLE_REASON;
    }
    ams_stored_table *table;
    AMS_TRY(ams_store_table(store, layout->path, &table, err));
    for (size_t first = 0, end; first < count; first = end + 1) {
        for (end = first; end < count && states[end] != AMS_PENDING;)
            end++;
        AMS_TRY(ams_table_write(table, first, end - first, ams_row(records, first), reasons + first,
                                err));
    }
    return AMS_OK;
}

ams_status ams_migration_convert_tables(ams_arena *arena, const char *path, const ams_study *study,
                                        const ams_plan *plan, ams_store **store, ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_store *source = *store;
    const char **model_names;
    size_t model_count;
    AMS_TRY(ams_store_texts(scratch, source, "/study/models", &model_names, &model_count, err));
    ams_table_layout *tables = ams_new(scratch, ams_table_layout, plan->count);
    for (size_t i = 0; i < plan->count; i++)
        tables[i] = create_table_layout(scratch, study, &plan->tables[i]);
    const ams_layout layout = {
        .tables = tables, .table_count = plan->count, .isa = ams_store_isa(source)};
    AMS_TRY(ams_store_create_in_memory(arena, path, &layout, store, err));
    for (size_t i = 0; i < plan->count; i++) {
        const ams_planned_table *table = &plan->tables[i];
        const size_t model =
            ams_names_find(model_names, model_count, study->models[table->model].name);
        AMS_TRY(convert_table(source, ams_plan_path(scratch, table->kind, model), table->kind,
                              &tables[i], *store, err));
    }
    return AMS_OK;
}
