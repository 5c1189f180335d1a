/* Picks the rows of data under a header, and refuses any that would be misread. */
#pragma once

#include "io/csv/header_row.h"

typedef struct {
    const ams_record **rows;
    size_t count;
} ams_body;

ams_status ams_body_find(ams_arena *arena, const ams_records *records, ams_heading heading,
                         ams_body *body, ams_error *err);
