/* A file's lines, split into cells, before anything is known of the table in them. */
#pragma once

#include "io/file.h"

typedef struct {
    size_t first; /* its first cell, among all of them */
    int line;
    int width;  /* cells as written */
    int extent; /* cells up to the last that is filled */
    int filled;
    bool hashed;    /* the line starts with # */
    bool after_gap; /* a blank row comes before it */
    bool multiline; /* a quoted cell holds a line break */
} ams_record;

/* Blank rows are left out. */
typedef struct {
    const char *path;
    char separator;
    ams_record *items;
    const char **cells;
    size_t count, cell_count;
} ams_records;

/* The cells' text is made in `arena`, and the rest in `scratch`. On failure, `records` holds the
 * ones before the fault. */
ams_status ams_records_split(ams_arena *arena, ams_arena *scratch, const ams_file *file,
                             char separator, ams_records *records, ams_error *err);

static inline const char *ams_record_cell(const ams_records *records, const ams_record *record,
                                          int col) {
    return col < record->extent ? records->cells[record->first + (size_t)col] : "";
}

/* How many of its cells are numbers. */
int ams_record_numbers(const ams_records *records, const ams_record *record);

/* A line that starts with # is a comment, unless it reads as a row whose first cell is an id. */
bool ams_record_is_comment(const ams_records *records, const ams_record *record);
