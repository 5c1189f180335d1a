/* Any bytes give a message or a CSV table, and any CSV table can be bound, read and written. */
#include <math.h>
#include <stdint.h>

#include "../unit/io_fixture.h"
#include "io/csv/binding.h"

static const ams_column COLUMNS[] = {
    {"temp_c", "Temperature", "°C", .aliases = "t"},
    {"speed_mm_s", "Speed", "mm/s", "v", .plausible = {1, 5000}},
    {"porosity", "Porosity", "1", .optional = true, .plausible = {0, 1}},
    {"strength_mpa", "Strength", "MPa", .optional = true},
    {"layers", "Layers", "", .kind = AMS_COUNT},
};

static void read_column(const ams_csv_table *csv, const ams_column *column) {
    AMS_SCRATCH(arena);
    ams_error err;
    ams_binding binding;
    ams_labels labels = {0};
    double *values = ams_new(arena, double, csv->rows);
    if (ams_bind(arena, csv, column, nullptr, 1, &binding, &err) != AMS_OK ||
        ams_bound_read(arena, csv, column, &binding, nullptr, csv->rows, &labels, values, 1,
                       &err) != AMS_OK)
        return;
    for (size_t row = 0; row < csv->rows; row++)
        if (isinf(values[row]) || (isnan(values[row]) && !column->optional))
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    AMS_SCRATCH(arena);
    ams_error err;
    ams_csv_table csv;
    const char *text = ams_format(arena, "%.*s", (int)size, (const char *)bytes);
    if (ams_csv_parse(arena, text, "fuzz", &csv, &err) != AMS_OK)
        return 0;
    for (size_t i = 0; i < AMS_COUNT_OF(COLUMNS); i++)
        read_column(&csv, &COLUMNS[i]);
    const ams_column guess = ams_column_guess(arena, &csv, csv.cols - 1);
    read_column(&csv, &guess);
    ams_csv_writer *writer = ams_csv_writer_create(arena, temporary_file(arena), csv.dialect);
    for (size_t row = 0; row < csv.rows; row++) {
        for (size_t col = 0; col < csv.cols; col++)
            ams_csv_put_cell(writer, &csv, row, col);
        ams_cell_equals(&csv, row, 0, ams_csv_get_cell(&csv, row, csv.cols - 1));
        ams_csv_end_row(writer);
    }
    return 0;
}
