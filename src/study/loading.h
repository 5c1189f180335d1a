/* The steps that turn a study's tree into an ams_study. */
#pragma once

#include "study/keys.h"
#include "study/study.h"

/* `data` or `related`: its keys and its file. Without the key, `node` is null. */
typedef struct {
    const ams_node *node;
    ams_csv_table csv;
} ams_data_file;

#define AMS_SUCCESS_NAME "success_probability"

/* column_inference.c: expands the short forms in `tree`, and reads the columns of `study` from it.
 * The user's own columns get their kind and unit from `data`, in both. */
ams_status ams_columns_discover(ams_arena *arena, const ams_process *process, ams_node *tree,
                                const ams_data_file *data, ams_study *study, ams_error *err);

/* Whether `name` is a column or a parameter that every study of `process` has. */
bool ams_process_defines_name(const ams_process *process, const char *name);
/* Returns why the study file rules out the column `field` as an input, or null. */
const char *ams_field_find_declared_use(const ams_node *tree, const ams_csv_table *csv,
                                        size_t field);

/* setting_discovery.c: adds to the `inputs` of `tree` the process's optional settings that `data`
 * has; and, if it lacks some of the process's inputs, its other designed factors. */
ams_status ams_settings_discover(ams_arena *arena, const ams_process *process, ams_node *tree,
                                 const ams_data_file *data, ams_error *err);

/* column_declarations.c reads a schema in three steps. The first reads the columns that `inputs`
 * and `outputs` declare. A `resolved` tree names every measured output. Otherwise, unless it names
 * some of the process's measurable responses, the schema has them all; and a sweep that names no
 * response has every simulated one. */
ams_status ams_schema_read_columns(ams_arena *arena, const ams_process *process,
                                   const ams_node *tree, bool resolved, ams_schema *schema,
                                   ams_error *err);
/* Reads the inputs' ranges and values, once their kinds are final. */
ams_status ams_schema_read_values(ams_arena *arena, const ams_node *tree, ams_schema *schema,
                                  ams_labels *labels, ams_error *err);
/* Reads `rises_with` and `falls_with`, once the list of outputs is final. */
ams_status ams_schema_read_trends(ams_arena *arena, const ams_node *tree, ams_schema *schema,
                                  ams_error *err);
/* A study with neither `data` nor `related` is a sweep. */
static inline bool ams_tree_has_data_file(const ams_node *tree) {
    return ams_node_get(tree, "data") || ams_node_get(tree, "related");
}

/* expressions.c: reads `derived` and `constraints`, once the columns are final. */
ams_status ams_schema_read_expressions(ams_arena *arena, const ams_node *tree, ams_schema *schema,
                                       ams_error *err);
/* Before that: makes a derived column of each response that the process computes exactly, unless it
 * is an output. */
void ams_study_add_computed_responses(ams_arena *arena, ams_study *study);
void ams_output_make_binary(ams_output *output);
ams_status ams_range_read(const ams_node *node, const ams_column *column, ams_range *range,
                          ams_error *err);
ams_status ams_value_read(ams_arena *arena, const ams_node *node, const ams_schema *schema,
                          size_t input, ams_labels *labels, double *value, ams_error *err);
ams_hash ams_schema_compute_hash(const ams_schema *schema);

/* rows.c: one CSV table's rows. `node` is `data` or `related`, and may be null. */
typedef struct {
    ams_matrix x, y;
    size_t *listed; /* [rows of x]: where each is in the CSV table */
    ams_csv_layout csv_layout;
    bool *is_failed; /* [rows of x]; set by ams_measured_rows_read */
} ams_file_rows;

/* Fails unless every key of `map` is one of the first `count` columns or, if those reach the
 * outputs, a response that this study does not use. */
ams_status ams_columns_check_keys(const ams_node *map, const ams_schema *schema, size_t count,
                                  ams_error *err);
ams_status ams_mappings_read(ams_arena *arena, const ams_node *node, const ams_schema *schema,
                             ams_mapping **mappings, ams_error *err);
ams_status ams_data_bind(ams_arena *arena, const ams_data_file *file, const ams_schema *schema,
                         ams_binding **bindings, ams_error *err);
/* ams_bindings_check_units for a file that may be absent. */
ams_status ams_data_check_units(const ams_data_file *file, const ams_schema *schema,
                                const ams_binding *bindings, const ams_binding *reference,
                                ams_error *err);
/* The CSV table's column that has this header, or that the study's column of this name is bound to.
 */
ams_status ams_field_find(const ams_csv_table *csv, const ams_schema *schema,
                          const ams_binding *bindings, const char *name, const ams_node *place,
                          size_t *field, ams_error *err);
/* Reads the listed rows of the bound inputs into `x`, and leaves the other inputs alone. */
ams_status ams_settings_read(ams_arena *arena, const ams_csv_table *csv, const ams_schema *schema,
                             const ams_binding *bindings, const size_t *listed, ams_labels *labels,
                             ams_matrix x, ams_error *err);
/* The matrices are made in `scratch`. */
ams_status ams_file_rows_read(ams_arena *arena, ams_arena *scratch, const ams_data_file *file,
                              const ams_schema *schema, ams_labels *labels, ams_file_rows *rows,
                              ams_error *err);

/* measurements.c: the same, where a measurement may be a binary word or `failed`. A failed row has
 * no measurements. */
ams_status ams_measured_rows_read(ams_arena *arena, ams_arena *scratch, const ams_data_file *file,
                                  const ams_schema *schema, ams_labels *labels, ams_file_rows *rows,
                                  ams_error *err);

/* files.c: unless `tree` names a material, or every row does, names the one that the files state.
 */
ams_status ams_study_select_card(ams_arena *arena, const ams_study *study, ams_node *tree,
                                 ams_error *err);

/* data.c: fills the study's data, and narrows its outputs to those that were measured. */
ams_status ams_data_read(ams_arena *arena, const ams_data_file *data, const ams_data_file *related,
                         bool before_data, ams_study *study, ams_error *err);

/* entries.c */
ams_status ams_model_list_expand(ams_arena *arena, ams_node *tree, ams_error *err);
ams_status ams_model_list_read(ams_arena *arena, ams_study *study, ams_error *err);

/* study.c: reads the rest of the tree, once the study has its columns and data. */
ams_status ams_study_finish(ams_arena *arena, ams_study *study, ams_error *err);
