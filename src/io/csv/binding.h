/* Finds a study's columns among a CSV table's headers, and reads them in the study's units. */
#pragma once

#include "base/column.h"
#include "io/csv/csv.h"

/* What the study file says of a column: `data.columns.NAME`. `from` and `unit` may be null. */
typedef struct {
    const char *from, *unit;
    bool complement; /* NAME is the column's complement */
} ams_mapping;

/* How one column is read: value = cell * scale + offset. A complement has a negative scale. */
typedef struct {
    int field;        /* the CSV table's column, or -1 if it has none */
    const char *unit; /* the cells' unit, as understood */
    double scale, offset;
    bool unit_assumed; /* neither the header nor the study file states `unit` */
} ams_binding;

/* Matches by mapping, then by name, alias or title, then by the name of the column's complement,
 * with any letter case, spacing and unit. Fails on a header that is ambiguous, a unit that does not
 * fit, or a mapping to no header. A column that is simply absent is the caller's to judge.
 * `mappings` may be null; all arrays are [count]. */
ams_status ams_bind(ams_arena *arena, const ams_csv_table *csv, const ams_column *columns,
                    const ams_mapping *mappings, size_t count, ams_binding *bindings,
                    ams_error *err);

/* Fails if a header states another unit than the study has for a column that is not converted.
 * `reference` is [count], the bindings of the study's data file; null when `csv` is that file. */
ams_status ams_bindings_check_units(const ams_csv_table *csv, const ams_column *columns,
                                    const ams_binding *bindings, const ams_binding *reference,
                                    size_t count, ams_error *err);

/* Reads the listed rows (the first `count` if `rows` is null) of one bound column into every
 * `stride`-th element of `values`. An empty or NA cell is NaN if the column is optional. Labels are
 * added to `labels`. Errors give the file, line, value and fix. */
ams_status ams_bound_read(ams_arena *arena, const ams_csv_table *csv, const ams_column *column,
                          const ams_binding *binding, const size_t *rows, size_t count,
                          ams_labels *labels, double *values, size_t stride, ams_error *err);

/* A column for a header that no process knows: "Fan speed (%)" is fan_speed, with the unit %. Its
 * kind is AMS_LABEL when most of its cells are not numbers. */
ams_column ams_column_guess(ams_arena *arena, const ams_csv_table *csv, size_t field);

/* Whether a cell equals a value that the user typed: as numbers, or else as labels. */
bool ams_cell_equals(const ams_csv_table *csv, size_t row, size_t field, const char *typed);

/* What is known of a column's data, against which a typed number without a unit is checked. */
typedef struct {
    const char *file_unit; /* of the data file's cells; or null */
    ams_range measured;    /* in the column's unit; NaN without data */
    bool complement;       /* the typed number is of the column's complement */
} ams_typed_context;

/* Converts a number as typed on a command line, such as "0.02", "2%" or "0.1mm", to the column's
 * unit. Fails on one without a unit that could be meant in another unit than the column's. */
ams_status ams_column_parse_value(const char *text, const ams_column *column,
                                  ams_typed_context context, double *value, ams_error *err);
