/* A study: its columns, data, models and splits, from a study file or from a results file. It is
 * immutable once it is loaded. */
#pragma once

#include "io/csv/binding.h"
#include "model/learner.h"
#include "process/search/coverage.h"
#include "study/split.h"

/* How a data file is written, so that rows can be added to it in the same way. */
typedef struct {
    ams_dialect dialect;
    const char **headers;
    size_t header_count;
    ams_binding *bindings;  /* [inputs + outputs] */
    const char **constants; /* [headers]: what `where` asks of that column, or "" */
    const char *grouping;   /* the header that `evaluate.group_by` reads, or null; not stored */
    int *derived_fields;    /* [derived columns]: the field that holds it, or AMS_NONE */
} ams_csv_layout;

typedef struct {
    ams_matrix x, y;
    size_t own;     /* so many rows, from the top, are the user's machine; the rest are related */
    double *groups; /* [own]: rows with equal values stay on one side of a split */
    int *lines;     /* [rows]: each row's line in its CSV file, from 1; 0 where unknown */
    /* An intern table, which a request's new spellings are appended to. No entry ever changes. */
    ams_labels *labels;
    ams_csv_layout csv_layout;         /* without headers in a sweep */
    ams_csv_layout related_csv_layout; /* not kept in the results file */
    ams_matrix pending; /* [rows][inputs]: the user's rows that have no measurement yet */
    /* [rows][inputs]: see ams_coverage_select_rows. Only a restored study of many rows has any. */
    ams_matrix representative_settings;
    /* [headers]: why a column is no input, or null. Null if the study file names its inputs; not
     * kept in the results file. */
    const char **exclusion_reasons;
    size_t unmeasured; /* related rows that were left out for having no measurement */
    size_t copies;     /* related rows that were left out for repeating the user's own */
} ams_data;

/* One entry of `models`. */
typedef struct {
    const char *name;
    ams_model_config *configs; /* the points of its grid search, or its only config */
    const char **choices;      /* what each config sets, such as "network.l2=0.01" */
    size_t config_count, tune_folds;
} ams_model_grid;

typedef struct {
    const ams_node *tree; /* resolved: every default and card value is spelt out */
    ams_schema schema;
    ams_data data;
    bool simulated; /* some of the data is not real */
    ams_hash seed;
    ams_physics physics;
    ams_design_options design;
    ams_hash design_seed;
    ams_evaluation evaluation;
    ams_splits splits;
    ams_model_grid *models;
    size_t model_count;
} ams_study;

/* What the command line adds to a study file. */
typedef struct {
    const char *const *assignments; /* of --set */
    size_t assignment_count;
    const char *solver_options; /* or null */
    /* For `design` and `simulate`: the data file may be absent or unmeasured, no model is checked,
     * and with `inputs_open` an input needs no range. */
    bool before_data, inputs_open;
    /* Loads the physics of the results file that `physics.from` names. */
    ams_status (*load_physics)(ams_arena *arena, const char *path, const ams_physics **physics,
                               ams_error *err);
} ams_overrides;

ams_status ams_study_read(ams_arena *arena, const char *path, const ams_overrides *overrides,
                          const ams_study **loaded, ams_error *err);

/* What changed from one to the other, an indented line each; "" if nothing did. */
const char *ams_study_differences(ams_arena *arena, const ams_study *old, const ams_study *new);

static inline bool ams_study_is_sweep(const ams_study *study) {
    return study->data.x.rows == 0;
}

/* Returns the search domain of the user's own machine; see ams_domain_create_constrained. */
ams_domain ams_study_domain(ams_arena *arena, const ams_study *study);

/* Returns its declared ranges, and otherwise those of the user's rows, without any constraint. */
ams_domain ams_study_create_box(ams_arena *arena, const ams_study *study);

/* Returns a box with the same ranges, for ams_setting_complete, in a time that does not grow with
 * the rows of a restored study. */
ams_domain ams_study_create_request_box(ams_arena *arena, const ams_study *study);

/* Returns what the user's own rows cover, for repeated calls of ams_coverage_is_extrapolated. */
const ams_coverage *ams_study_create_coverage(ams_arena *arena, const ams_study *study);

/* Marks the settings `x` that lie outside the user's own rows, or outside a sweep's ranges. Returns
 * [rows of x], owned by `arena`. */
bool *ams_study_find_extrapolated(ams_arena *arena, const ams_study *study, ams_matrix x);

/* Returns the isolated values among the user's own rows, [*count], owned by `arena`. */
ams_isolated_setting *ams_study_find_isolated_settings(ams_arena *arena, const ams_study *study,
                                                       size_t *count);

/* The rows that `roles` gives to training. */
ams_training_set ams_study_create_training_set(ams_arena *arena, const ams_study *study,
                                               const ams_role *roles, size_t repeat);

/* All rows, as the final fits train on them. The result refers to the study's matrices. */
ams_training_set ams_study_get_final_training_set(const ams_study *study);

/* The rows of `data`, the study's x or y, that `roles` gives to testing. */
ams_matrix ams_study_tested(ams_arena *arena, ams_matrix data, const ams_role *roles);

/* Every input, then every output. */
ams_column *ams_study_columns(ams_arena *arena, const ams_schema *schema);

/* Settings that the user asks about. */
typedef struct {
    ams_csv_table csv;
    ams_binding *bindings; /* [inputs] */
    ams_matrix x;
} ams_request;

/* Reads them like the study's own data. An input that the study holds fixed may be left out. */
ams_status ams_request_read(ams_arena *arena, const ams_study *study, const char *path,
                            ams_request *request, ams_error *err);

/* Where the data names no material, its rows are of the study's card, so naming that card in a
 * setting changes nothing. */
void ams_settings_drop_own_material(const ams_study *study, ams_matrix x);

/* Fills the missing (NaN) inputs of one setting with the domain's fixed values, and checks it. */
ams_status ams_setting_complete(const ams_domain *domain, double *setting, ams_error *err);

/* The code of a label in this input. A material's spellings share the code of its card's name. */
double ams_study_label(ams_arena *arena, const ams_schema *schema, ams_labels *labels, size_t input,
                       const char *text);

/* Returns the output that `name` is the complement of, as porosity is of density_pct; or AMS_NONE.
 */
int ams_schema_find_complement(const ams_schema *schema, const char *name);

/** Converts a number typed on a command line to a numeric column's unit. It need not be whole.
 *  Fails on one without a unit that the data file's unit or values make ambiguous.
 *  @param index       Of the column among the inputs, then the outputs.
 *  @param complement  `text` is a value of the column's complement; `value` is 100% minus it. */
ams_status ams_study_parse_value(const ams_study *study, size_t index, bool complement,
                                 const char *text, double *value, ams_error *err);

/* Returns the distinct materials in the study's first `row_count` rows, its declarations and
 * `settings`, which may have no rows. */
ams_labels ams_study_list_materials(ams_arena *arena, const ams_study *study, size_t row_count,
                                    ams_matrix settings);

/* Fills `schema.own_card_materials`, once the data and the physics are read. */
void ams_study_assign_own_card(ams_arena *arena, ams_study *study);

/* Returns the name of the card that a material gets, or null if it falls back to the default. */
const char *ams_study_find_card(const ams_study *study, double material_code);

/** The same, but a file input's label is read as a file, which may fail.
 *  @param origin  As for ams_file_set_resolve. */
ams_status ams_study_read_label(ams_arena *arena, const ams_schema *schema, ams_labels *labels,
                                size_t input, const char *text, const char *origin, double *code,
                                ams_error *err);

/** Fails if a file in `settings` states another material than the study's, and no row names one. */
ams_status ams_study_check_file_materials(const ams_study *study, ams_matrix settings,
                                          ams_error *err);
