/* A small table, printed as CSV for programs or aligned for people. */
#pragma once

#include "amstudy/error.h"
#include "base/arena.h"

/* `{arena}` is empty. The first row is the header, and every row has as many cells. */
typedef struct {
    ams_arena *arena;
    struct ams_cell {
        const char *text; /* null for a number */
        double number;
    } *cells;
    size_t count, cols;
} ams_text_table;

void ams_text_table_add_text(ams_text_table *text_table, const char *text);
void ams_text_table_add_number(ams_text_table *text_table, double number);
/* Adds names that are joined by commas. */
void ams_text_table_add_names(ams_text_table *text_table, const char *names);
void ams_text_table_end_header(ams_text_table *text_table);

/* Both write to standard output. */
ams_status ams_text_table_write_csv(const ams_text_table *text_table, ams_error *err);
void ams_text_table_print(const ams_text_table *text_table);
