/* Whether a setting lies among the measured ones, judged on all inputs together. */
#pragma once

#include "process/schema.h"

typedef struct ams_coverage ams_coverage;

/* Summarises `measured`, [rows][inputs], in time linear in its rows. Without rows, as in a sweep,
 * the declared ranges and levels count as covered. `arena` owns the result. */
const ams_coverage *ams_coverage_create(ams_arena *arena, const ams_schema *schema,
                                        ams_matrix measured);

/* Whether `setting`, [inputs], has a value or a label that the rows lack; lies outside the range of
 * its label, where the labels' ranges differ beyond chance; breaks a tie; lies outside the rows'
 * 99% prediction ellipsoid; or is much farther from every row than they are from each other. */
bool ams_coverage_is_extrapolated(const ams_coverage *coverage, const double *setting);

/* Returns the indices, [*count], of representative rows of `measured`: a sample, and enough further
 * rows that no other is extrapolated from them. They therefore have the ranges and the labels of
 * all rows. A small table keeps every row. `arena` owns the result. */
size_t *ams_coverage_select_rows(ams_arena *arena, const ams_schema *schema, ams_matrix measured,
                                 size_t *count);
