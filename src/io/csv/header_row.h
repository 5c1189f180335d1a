/* Finds where the table starts among a file's records. */
#pragma once

#include "io/csv/records.h"

typedef struct {
    const ams_record *header; /* null if there is none */
    const ams_record *units;  /* a row of them under the header, or null */
    size_t body;              /* the first record after those */
} ams_heading;

ams_heading ams_heading_find(const ams_records *records);

/* A column's name, with its cell from the row of units folded in, as "Power (W)". */
const char *ams_heading_header(ams_arena *arena, const ams_records *records, ams_heading heading,
                               int col);

/* Whichever of tab, semicolon, comma and bar makes the best table of the file's start. */
char ams_separator_find(const ams_file *file);
