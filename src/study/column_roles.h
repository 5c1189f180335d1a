/* What the columns of a table are, where the study file does not say. */
#pragma once

#include "io/csv/binding.h"

typedef enum {
    AMS_USABLE_INPUT,
    AMS_LIKELY_MEASUREMENT,
    AMS_NOT_USABLE, /* an identifier, a date, notes or an empty column */
} ams_column_role;

typedef struct {
    ams_column column;
    ams_column_role role;
    const char *reason; /* for a role other than AMS_USABLE_INPUT, as in "an identifier" */
    bool has_gaps;      /* some cells are missing */
    size_t level_count; /* distinct cells */
} ams_column_decision;

/* Returns a decision for each column of `csv`, owned by `arena`. `is_output`, [columns], marks
 * those that are known to be measurements. If it is null, at least one numeric column is taken for
 * one. */
ams_column_decision *ams_columns_classify(ams_arena *arena, const ams_csv_table *csv,
                                          const bool *is_output);

bool ams_field_is_empty(const ams_csv_table *csv, size_t field);

/* Whether the header of `field` spells `name`, whatever its letter case, spacing and unit. */
bool ams_field_has_name(const ams_csv_table *csv, size_t field, const char *name);

/* measurements.c */

/* Whether the column holds only yes/no, true/false, pass/fail or 1/0, besides gaps and `failed`. */
bool ams_field_is_binary(const ams_csv_table *csv, size_t field);

/* Whether a cell of the column is one of `words`, which are joined by '|'. */
bool ams_field_has_word(const ams_csv_table *csv, size_t field, const char *words);
