/* Measurement cells that are words: binary outcomes, and failed prints. */
#include <math.h>

#include "base/unicode.h"
#include "io/csv/cell.h"
#include "study/column_roles.h"
#include "study/loading.h"

static const char TRUE_WORDS[] = "yes|y|true|pass|passed", FALSE_WORDS[] = "no|n|false|fail";
constexpr size_t MIN_NUMERIC_BINARY_CELLS = 4;

bool ams_field_is_binary(const ams_csv_table *csv, size_t field) {
    size_t word_count = 0, counts[2] = {};
    for (size_t row = 0; row < csv->rows; row++) {
        const char *text = ams_csv_get_cell(csv, row, field);
        if (ams_is_one_of(text, TRUE_WORDS) || ams_is_one_of(text, FALSE_WORDS))
            word_count++;
        else if (ams_is_one_of(text, "0|1"))
            counts[*text == '1']++;
        else if (!ams_cell_is_missing(text) && !ams_is_one_of(text, "failed"))
            return false;
    }
    return word_count > 0 ||
           (counts[0] > 0 && counts[1] > 0 && counts[0] + counts[1] >= MIN_NUMERIC_BINARY_CELLS);
}

bool ams_field_has_word(const ams_csv_table *csv, size_t field, const char *words) {
    for (size_t row = 0; row < csv->rows; row++)
        if (ams_is_one_of(ams_csv_get_cell(csv, row, field), words))
            return true;
    return false;
}

/* Returns the number that stands for the binary cell `text`: -1 if it is invalid. */
static const char *convert_binary_cell(const char *text) {
    if (ams_is_one_of(text, TRUE_WORDS))
        return "1";
    if (ams_is_one_of(text, FALSE_WORDS) || ams_is_one_of(text, "failed"))
        return "0";
    return ams_cell_is_missing(text) || ams_cell_is_numeric(text) ? text : "-1";
}

/* Replaces the words in the column of `output` by numbers or empty cells, in `cells`, which is a
 * copy of the table's. Sets `is_failed`, [table rows], for each failed print. */
static void convert_words(const ams_csv_table *csv, const ams_output *output, size_t field,
                          const char **cells, bool *is_failed) {
    /* Beside "passed", "failed" is an outcome. */
    const char *failure_words = !output->is_binary                         ? "failed|fail"
                                : ams_field_has_word(csv, field, "passed") ? nullptr
                                                                           : "failed";
    for (size_t row = 0; row < csv->rows; row++) {
        const char **cell = &cells[row * csv->cols + field];
        if (failure_words && ams_is_one_of(*cell, failure_words)) {
            is_failed[row] = true;
            *cell = "";
        } else if (output->is_binary) {
            *cell = convert_binary_cell(*cell);
        }
    }
}

static ams_status check_measurements(const ams_csv_table *csv, const ams_schema *schema,
                                     const ams_file_rows *rows, ams_error *err) {
    for (size_t i = 0; i < rows->y.rows * rows->y.cols; i++) {
        const ams_output *output = &schema->outputs[i % rows->y.cols];
        const double value = rows->y.at[i];
        const bool is_invalid = output->is_binary ? !isnan(value) && value != 0 && value != 1
                                                  : output->scale == AMS_SCALE_LOG && value <= 0;
        if (!is_invalid)
            continue;
        const size_t row = rows->listed[i / rows->y.cols];
        const int field = rows->csv_layout.bindings[schema->input_count + i % rows->y.cols].field;
        return ams_fail(
            err, AMS_BAD_INPUT, "%s:%d: %s is '%.80s', but %s", csv->path, csv->lines[row],
            output->column.name, ams_csv_get_cell(csv, row, (size_t)field),
            output->is_binary
                ? "it is binary; write yes/no, true/false, pass/fail or 1/0"
                : "`scale: log` needs positive values; correct it, or remove the scale");
    }
    for (size_t i = 0; i < rows->x.rows * rows->x.cols; i++)
        if (rows->x.at[i] <= 0 && schema->inputs[i % rows->x.cols].scale == AMS_SCALE_LOG)
            return ams_fail(err, AMS_BAD_INPUT,
                            "%s:%d: %s is %g, but `scale: log` needs positive values; correct it, "
                            "or remove the scale",
                            csv->path, csv->lines[rows->listed[i / rows->x.cols]],
                            schema->inputs[i % rows->x.cols].column.name, rows->x.at[i]);
    return AMS_OK;
}

ams_status ams_measured_rows_read(ams_arena *arena, ams_arena *scratch, const ams_data_file *file,
                                  const ams_schema *schema, ams_labels *labels, ams_file_rows *rows,
                                  ams_error *err) {
    if (!file->node)
        return ams_file_rows_read(arena, scratch, file, schema, labels, rows, err);
    const ams_csv_table *csv = &file->csv;
    ams_data_file converted = *file;
    ams_binding *bindings;
    bool *is_failed = ams_new(scratch, bool, csv->rows);
    converted.csv.cells = ams_duplicate(scratch, csv->cells, csv->rows * csv->cols, sizeof(char *));
    AMS_TRY(ams_data_bind(scratch, file, schema, &bindings, err));
    for (size_t j = 0; j < schema->output_count; j++)
        if (bindings[schema->input_count + j].field >= 0)
            convert_words(csv, &schema->outputs[j], (size_t)bindings[schema->input_count + j].field,
                          converted.csv.cells, is_failed);
    AMS_TRY(ams_file_rows_read(arena, scratch, &converted, schema, labels, rows, err));
    rows->is_failed = ams_new(scratch, bool, rows->y.rows);
    for (size_t i = 0; i < rows->y.rows; i++) {
        rows->is_failed[i] = is_failed[rows->listed[i]];
        for (size_t j = 0; rows->is_failed[i] && j < rows->y.cols; j++)
            ams_row(rows->y, i)[j] = NAN;
    }
    return check_measurements(csv, schema, rows, err);
}
