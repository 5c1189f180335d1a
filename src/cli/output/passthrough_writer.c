/* Settings on their way out. */
#include <stdlib.h>

#include "base/text.h"
#include "cli/cli.h"
#include "io/number.h"
#include "study/column_roles.h"

ams_echo ams_echo_begin(ams_arena *arena, const ams_csv_table *csv, ams_words added) {
    const ams_echo echo = {ams_output_create_writer(arena, AMS_PLAIN_CSV), csv,
                           ams_new(arena, bool, csv->cols)};
    for (size_t field = 0; field < csv->cols; field++) {
        const char *header = csv->headers[field];
        bool clashes = false;
        for (size_t i = 0; i < added.count; i++)
            clashes |= ams_label_code(header) == ams_label_code(added.items[i]);
        echo.kept[field] = (*header && !clashes) || !ams_field_is_empty(csv, field);
        if (echo.kept[field])
            ams_csv_put_text(echo.writer, clashes ? ams_format(arena, "given_%s", header) : header);
    }
    for (size_t i = 0; i < added.count; i++)
        ams_csv_put_text(echo.writer, added.items[i]);
    ams_csv_end_row(echo.writer);
    return echo;
}

void ams_echo_row(const ams_echo *echo, size_t row, const double *added, size_t count) {
    for (size_t field = 0; field < echo->csv->cols; field++)
        if (echo->kept[field])
            ams_csv_put_cell(echo->writer, echo->csv, row, field);
    for (size_t i = 0; i < count; i++)
        ams_csv_put_number(echo->writer, added[i], AMS_RESULT_DIGITS);
    ams_csv_end_row(echo->writer);
}

void ams_put_setting(ams_csv_writer *writer, const ams_study *study, size_t input, double value) {
    if (study->schema.inputs[input].column.kind == AMS_LABEL) {
        ams_csv_put_text(writer, ams_labels_text(study->data.labels, value));
        return;
    }
    char text[AMS_NUMBER_BYTES]; /* rounded here, so that a recording has no conversion noise either
                                  */
    snprintf(text, sizeof text, "%.*g", AMS_SETTING_DIGITS, value);
    ams_csv_put_number(writer, strtod(text, nullptr), AMS_SETTING_DIGITS);
}
