/* An open results file, and predictions from arrays. */
#include <string.h>

#include "api/host.h"
#include "base/unicode.h"
#include "cli/cli.h"
#include "io/csv/cell.h"
#include "io/file.h"

struct ams_fitted {
    ams_arena arena;
    ams_results *results;
    ams_domain box;               /* for ams_setting_complete */
    const ams_coverage *coverage; /* created on first use */
};

[[gnu::noinline]] static ams_status open_fitted(const char *path, ams_fitted **fitted,
                                                ams_error *err) {
    ams_arena first = {};
    ams_fitted *opened = ams_new(&first, ams_fitted, 1);
    opened->arena = first; /* the handle lives in its own arena */
    const ams_status status = ams_results_open(&opened->arena, path, &opened->results, err);
    if (status != AMS_OK) {
        ams_fitted_close(opened);
        return status;
    }
    opened->box = ams_study_create_request_box(&opened->arena, opened->results->study);
    *fitted = opened;
    return AMS_OK;
}

ams_status ams_fitted_open(const char *path, ams_fitted **fitted, ams_error *err) {
    *fitted = nullptr;
    AMS_HOST_ENTER(err);
    return open_fitted(path, fitted, err);
}

void ams_fitted_close(ams_fitted *fitted) {
    ams_arena arena = fitted ? fitted->arena : (ams_arena){0};
    ams_arena_clear(&arena);
}

size_t ams_fitted_input_count(const ams_fitted *fitted) {
    return fitted->results->study->schema.input_count;
}

size_t ams_fitted_output_count(const ams_fitted *fitted) {
    return fitted->results->study->schema.output_count;
}

const char *ams_fitted_input_name(const ams_fitted *fitted, size_t input) {
    const ams_schema *schema = &fitted->results->study->schema;
    return input < schema->input_count ? schema->inputs[input].column.name : nullptr;
}

const char *ams_fitted_output_name(const ams_fitted *fitted, size_t output) {
    const ams_schema *schema = &fitted->results->study->schema;
    return output < schema->output_count ? schema->outputs[output].column.name : nullptr;
}

double ams_fitted_label(ams_fitted *fitted, size_t input, const char *text) {
    AMS_SCRATCH(scratch);
    const ams_study *study = fitted->results->study;
    text = ams_trimmed(scratch, text, strlen(text));
    if (ams_cell_is_missing(text))
        return NAN;
    double code = ams_label_code(text); /* of a file that cannot be read, which no solve accepts */
    (void)ams_study_read_label(fitted->results->arena, &study->schema, study->data.labels, input,
                               text, "", &code, &(ams_error){});
    return code;
}

[[gnu::noinline]] static ams_status match_headers(const ams_study *study, const char *header_row,
                                                  size_t field_count, ams_field_match *fields,
                                                  ams_error *err) {
    static const char name[] = "<headers>";
    ams_request request;
    ams_file_attach_text(ams_host_get_arena(), name, header_row);
    AMS_TRY(ams_request_read(ams_host_get_arena(), study, name, &request, err));
    if (request.csv.cols != field_count)
        return ams_fail(err, AMS_BAD_INPUT, "header_row has %zu fields, and field_count is %zu",
                        request.csv.cols, field_count);
    memset(fields, 0, field_count * sizeof *fields);
    for (size_t input = 0; input < study->schema.input_count; input++) {
        const ams_column *column = &study->schema.inputs[input].column;
        const ams_binding *binding = &request.bindings[input];
        if (binding->field >= 0 && binding->scale == 1 && binding->offset == 0 && !column->is_file)
            fields[binding->field] = (ams_field_match){
                column->kind == AMS_LABEL ? AMS_FIELD_LABEL : AMS_FIELD_NUMBER, input};
    }
    return AMS_OK;
}

ams_status ams_fitted_match_headers(ams_fitted *fitted, const char *header_row, size_t field_count,
                                    ams_field_match *fields, ams_error *err) {
    AMS_HOST_ENTER(err);
    return match_headers(fitted->results->study, header_row, field_count, fields, err);
}

[[gnu::noinline]] static ams_status predict_rows(ams_fitted *fitted, const char *model, size_t rows,
                                                 const double *settings, double *value, double *lo,
                                                 double *hi, int *extrapolated, ams_error *err) {
    ams_arena *arena = ams_host_get_arena();
    ams_results *results = fitted->results;
    const size_t inputs = ams_fitted_input_count(fitted), outputs = ams_fitted_output_count(fitted);
    const ams_matrix x = {ams_duplicate(arena, settings, rows, inputs * sizeof *settings), rows,
                          inputs};
    ams_choice choice;
    ams_settings_drop_own_material(results->study, x);
    for (size_t i = 0; i < rows; i++)
        if (ams_setting_complete(&fitted->box, ams_row(x, i), err) != AMS_OK)
            return ams_error_locate(err, "row %zu", i);
    AMS_TRY(ams_results_choose(arena, results, model, x, &choice, err));
    if (ams_host_receives_notes()) {
        ams_note_choice(results, &choice);
        ams_note_materials(results->study, x);
        ams_note_unknown_inputs(results->study, x);
    }
    const ams_prediction out = ams_prediction_create(arena, rows, outputs, lo || hi);
    const ams_status status = ams_results_predict_summary(results, &choice, x, out, err);
    memcpy(value, out.value.at, rows * outputs * sizeof *value);
    if (lo)
        memcpy(lo, out.lo.at, rows * outputs * sizeof *lo);
    if (hi)
        memcpy(hi, out.hi.at, rows * outputs * sizeof *hi);
    if (extrapolated && !fitted->coverage)
        fitted->coverage = ams_study_create_coverage(results->arena, results->study);
    for (size_t i = 0; extrapolated && i < rows; i++)
        extrapolated[i] = ams_coverage_is_extrapolated(fitted->coverage, ams_row(x, i));
    return status;
}

ams_status ams_fitted_predict(ams_fitted *fitted, const char *model, size_t rows,
                              const double *settings, double *value, double *lo, double *hi,
                              int *extrapolated, ams_error *err) {
    AMS_HOST_ENTER(err);
    return predict_rows(fitted, model, rows, settings, value, lo, hi, extrapolated, err);
}
