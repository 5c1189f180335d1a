/* Settings that the user asks about. */
#include <math.h>

#include "study/loading.h"

ams_status ams_setting_complete(const ams_domain *domain, double *setting, ams_error *err) {
    const ams_schema *schema = domain->schema;
    for (size_t i = 0; i < schema->input_count; i++) {
        const ams_column *column = &schema->inputs[i].column;
        if (isnan(setting[i]))
            setting[i] =
                ams_domain_varies(domain, i) ? schema->inputs[i].fill : domain->ranges[i].lo;
        if (isnan(setting[i]) && !column->optional)
            return ams_fail(err, AMS_BAD_INPUT,
                            "%s is missing, and the study has no single value for it; give it",
                            column->name);
        const bool bounded = column->plausible.lo < column->plausible.hi;
        if (isinf(setting[i]) ||
            (bounded && !isnan(setting[i]) && !ams_within(setting[i], column->plausible)) ||
            (column->kind == AMS_COUNT && setting[i] > floor(setting[i])))
            return ams_fail(err, AMS_BAD_INPUT, "%s cannot be %g %s; check the value and its unit",
                            column->name, setting[i], column->unit);
    }
    return schema->process->check_setting ? schema->process->check_setting(setting, err) : AMS_OK;
}

void ams_settings_drop_own_material(const ams_study *study, ams_matrix x) {
    const int material = study->schema.material;
    const ams_matrix own = ams_matrix_slice(study->data.x, 0, study->data.own);
    if (material == AMS_NONE || own.rows == 0 || ams_matrix_stats(own, (size_t)material).count > 0)
        return;
    const double code = ams_label_code(study->physics.material);
    for (size_t i = 0; i < x.rows; i++)
        if (ams_row(x, i)[material] == code)
            ams_row(x, i)[material] = NAN;
}

ams_status ams_study_parse_value(const ams_study *study, size_t index, bool complement,
                                 const char *text, double *value, ams_error *err) {
    const ams_schema *schema = &study->schema;
    const ams_output *output =
        index < schema->input_count ? nullptr : &schema->outputs[index - schema->input_count];
    ams_column column = output ? output->column : schema->inputs[index].column;
    column.kind = AMS_REAL;
    if (output && !*column.unit && output->bounds.lo == 0 && output->bounds.hi == 1) {
        column.unit = "1";
        column.plausible = output->bounds;
    }
    const ams_binding *bindings = study->data.csv_layout.bindings;
    const ams_column_stats stats =
        output ? ams_matrix_stats(study->data.y, index - schema->input_count)
               : ams_matrix_stats(study->data.x, index);
    const ams_typed_context context = {bindings ? bindings[index].unit : nullptr, stats.range,
                                       complement};
    return ams_column_parse_value(text, &column, context, value, err);
}

/* `data.columns` speaks of the data file's headers. Its `unit` applies under the very same header,
 * and its `from` wherever it finds one, whatever unit follows. */
static void keep_applicable(const ams_csv_layout *csv_layout, const ams_csv_table *csv,
                            ams_mapping *mappings, size_t count) {
    AMS_SCRATCH(scratch);
    for (size_t i = 0; i < count; i++) {
        const int field = csv_layout->bindings ? csv_layout->bindings[i].field : AMS_NONE;
        const char *from = mappings[i].from,
                   *header = field >= 0 ? csv_layout->headers[field] : from;
        bool present = false;
        for (size_t j = 0; header && j < csv->cols; j++)
            present |= ams_label_code(csv->headers[j]) == ams_label_code(header);
        if (present)
            continue;
        const ams_column any = {"", "", "", .kind = AMS_LABEL};
        ams_binding binding;
        ams_error absent;
        mappings[i].unit = nullptr;
        if (from && ams_bind(scratch, csv, &any, &mappings[i], 1, &binding, &absent) != AMS_OK)
            mappings[i].from = nullptr;
    }
}

ams_status ams_request_read(ams_arena *arena, const ams_study *study, const char *path,
                            ams_request *request, ams_error *err) {
    const ams_schema *schema = &study->schema;
    const ams_csv_table *csv = &request->csv;
    const size_t count = schema->input_count;
    ams_mapping *mappings;
    AMS_TRY(ams_csv_read(arena, path, &request->csv, err));
    AMS_TRY(ams_mappings_read(arena, ams_node_get(study->tree, "data"), schema, &mappings, err));
    keep_applicable(&study->data.csv_layout, csv, mappings, count);
    request->bindings = ams_new(arena, ams_binding, count);
    request->x = ams_matrix_missing(arena, csv->rows, count);
    AMS_TRY(ams_bind(arena, csv, ams_study_columns(arena, schema), mappings, count,
                     request->bindings, err));
    AMS_TRY(ams_bindings_check_units(csv, ams_study_columns(arena, schema), request->bindings,
                                     study->data.csv_layout.bindings, count, err));
    AMS_TRY(ams_settings_read(arena, csv, schema, request->bindings, nullptr, study->data.labels,
                              request->x, err));
    ams_settings_drop_own_material(study, request->x);
    const ams_domain domain = ams_study_create_request_box(arena, study);
    for (size_t i = 0; i < csv->rows; i++)
        if (ams_setting_complete(&domain, ams_row(request->x, i), err) != AMS_OK)
            return ams_error_locate(err, "%s:%d", csv->path, csv->lines[i]);
    return ams_study_check_file_materials(study, request->x, err);
}
