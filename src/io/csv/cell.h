/* What the text of one cell means. */
#pragma once

#include "base/matrix.h"
#include "io/csv/csv.h"
#include "io/units.h"

typedef enum {
    AMS_CELL_TEXT,
    AMS_CELL_NUMBER,
    AMS_CELL_AMBIGUOUS, /* such as 1,200, where the decimal mark is unknown */
} ams_cell_kind;

typedef struct {
    ams_cell_kind kind;
    char mark;            /* the decimal mark that the number was read with; 0 if either would do */
    bool shown;           /* the text itself rules out the other mark */
    const ams_unit *unit; /* written after the number, or null */
    ams_numeral number;
} ams_cell;

/* `mark` settles a number that could be read with either; it may be 0. */
ams_cell ams_cell_parse(const char *text, char mark);

/* The same, with the mark that the CSV table shows for that column. */
ams_cell ams_cell_at(const ams_csv_table *csv, size_t row, size_t col);

static inline bool ams_cell_is_numeric(const char *text) {
    return ams_cell_parse(text, 0).kind != AMS_CELL_TEXT;
}

/* Returns the factor by which `value` lies outside `range`: 1 inside, and NaN for a NaN range. */
double ams_range_compute_excess_factor(ams_range range, double value);

/* Empty, NA, or one of the other spellings of a missing value. */
bool ams_cell_is_missing(const char *text);

/* Whether a spreadsheet would take text for a formula, once any leading apostrophes are gone. The
 * writer puts one more apostrophe before such text, and the reader takes it off. */
bool ams_cell_is_formula(const char *text);

/* Sets the CSV table's marks and its dialect's, from the numbers that can be read in only one way.
 */
void ams_csv_find_decimal_marks(ams_arena *arena, ams_csv_table *csv);
