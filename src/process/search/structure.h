/* What a table of settings shows about the combinations that were printed: isolated values, linear
 * ties between inputs, and each label's own ranges. Every `settings` is [rows][inputs]. */
#pragma once

#include "process/schema.h"

/* sum(coefficients[i] * setting[i]) = constant. */
typedef struct {
    double *coefficients; /* [inputs]; 0 for an input that takes no part */
    double constant;
    double max_residual; /* over the rows */
    size_t subject;      /* an input whose coefficient is 1 */
    bool is_sum;         /* every coefficient is 0 or 1 */
    bool is_exact;       /* it holds in every row, to the table's rounding; otherwise nearly */
} ams_tie;

typedef struct {
    ams_tie *items;
    size_t count;
} ams_ties;

/* The rows of a table, grouped by one label input. */
typedef struct {
    size_t input, level_count;
    double *codes;       /* [levels] */
    ams_range *ranges;   /* [levels][inputs]; NaN where a level has no value */
    bool *is_associated; /* [inputs]: a number's mean differs between levels, at the 5% level */
    bool *is_determined; /* [inputs]: it varies, but never within a level, in enough rows */
} ams_label_groups;

typedef struct {
    ams_matrix settings; /* the rows, with NaN for each isolated value */
    ams_ties ties;
    ams_label_groups *groups; /* one for each label input that varies, other than the source */
    size_t group_count;
} ams_setting_structure;

/* `arena` owns the result, which may share the storage of `settings`. */
ams_setting_structure ams_setting_structure_infer(ams_arena *arena, const ams_schema *schema,
                                                  ams_matrix settings);

/* A value far outside all the others of its input, such as 2200 among 200 to 260. */
typedef struct {
    size_t row, input;
    ams_range other_values;
} ams_isolated_setting;

/* Returns them, [*count], owned by `arena`. A value within a declared range is not isolated, nor is
 * a share of a mixture that has the right sum. */
ams_isolated_setting *ams_settings_find_isolated(ams_arena *arena, const ams_schema *schema,
                                                 ams_matrix settings, size_t *count);

/* Returns the ranges, [inputs], of the rows that have the label of `setting`; or null if none has.
 */
const ams_range *ams_label_groups_find_ranges(const ams_label_groups *groups, size_t input_count,
                                              const double *setting);

/* Inputs whose effects the rows cannot separate. A mixture's shares do not count as such. */
typedef struct {
    bool *inputs;        /* [inputs] */
    const char *message; /* names them, and their relation */
} ams_confounding;

/* Returns the sets of such inputs, [*count], owned by `arena`. */
ams_confounding *ams_setting_structure_find_confounding(ams_arena *arena, const ams_schema *schema,
                                                        const ams_setting_structure *structure,
                                                        size_t *count);

/* ties.c */

/* Returns the disjoint sets of inputs that add to 1 or to 100 in every row. */
ams_ties ams_ties_find_mixtures(ams_arena *arena, const ams_schema *schema, ams_matrix settings);

/* Returns those, then every other linear relation that the rows are enough to establish. */
ams_ties ams_ties_find(ams_arena *arena, const ams_schema *schema, ams_matrix settings);

double ams_tie_compute_residual(const ams_tie *tie, size_t input_count, const double *setting);

/* Returns "pla + petg + tpu = 100" or "bed = 0.5 * nozzle - 40". */
const char *ams_tie_describe(ams_arena *arena, const ams_schema *schema, const ams_tie *tie);
