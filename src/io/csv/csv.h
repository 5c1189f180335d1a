/* CSV files as people save them, read into text cells; and CSV output. */
#pragma once

#include <stdio.h>

#include "amstudy/error.h"
#include "base/arena.h"

typedef struct {
    char separator, decimal;
    bool byte_order_mark, crlf;
} ams_dialect;

#define AMS_PLAIN_CSV ((ams_dialect){',', '.', false, false})

/* The table in a file, without its title, blank rows, comments and trailing separators. */
typedef struct {
    const char *path; /* as messages should name it */
    ams_dialect dialect;
    size_t rows, cols;
    const char **headers;    /* [cols]; a row of units is folded in, as "Power (W)" */
    const char **cells;      /* [rows][cols], trimmed; "" when empty */
    int header_line, *lines; /* [rows] */
    const char *marks;       /* [cols]: the decimal marks, for ams_cell_at */
} ams_csv_table;

/* A path of "-" is standard input. */
ams_status ams_csv_read(ams_arena *arena, const char *path, ams_csv_table *csv, ams_error *err);
ams_status ams_csv_parse(ams_arena *arena, const char *text, const char *origin, ams_csv_table *csv,
                         ams_error *err);

static inline const char *ams_csv_get_cell(const ams_csv_table *csv, size_t row, size_t col) {
    return csv->cells[row * csv->cols + col];
}

typedef struct ams_csv_writer ams_csv_writer;

ams_csv_writer *ams_csv_writer_create(ams_arena *arena, FILE *stream, ams_dialect dialect);

/* A table as cells in memory, with the header as its first row. `{arena}` is empty. */
typedef struct {
    ams_arena *arena;
    const char *
        *texts;      /* [cell_count]; null for a number, and for an empty cell below the header */
    double *numbers; /* [cell_count], not rounded; NaN for text and for an empty cell */
    size_t cell_count, column_count;
} ams_csv_recording;

/* Returns a writer that appends to `recording`, whose arena owns it. */
ams_csv_writer *ams_csv_writer_create_recorder(ams_csv_recording *recording);

/* Quoted where needed, and marked so that no spreadsheet takes it for a formula. Reading the file
 * with ams_csv_read gives the same text back, trimmed. */
void ams_csv_put_text(ams_csv_writer *writer, const char *text);
/* With up to `digits` significant digits; an empty cell for NaN. */
void ams_csv_put_number(ams_csv_writer *writer, double value, int digits);
/* Repeats a cell of a CSV table: a number with this writer's decimal mark, anything else as text.
 */
void ams_csv_put_cell(ams_csv_writer *writer, const ams_csv_table *csv, size_t row, size_t col);
void ams_csv_end_row(ams_csv_writer *writer);
/* Flushes, and reports any failed write. */
ams_status ams_csv_finish(ams_csv_writer *writer, ams_error *err);
