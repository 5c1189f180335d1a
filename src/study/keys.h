/* The keys of a study file: the general ones, and those that the learners declare. */
#pragma once

#include "study/split.h"

/* What the general keys decode to. */
typedef struct {
    size_t seed, tune_folds;
    bool use_related, use_source;
    ams_evaluation evaluation;
} ams_options;

extern const ams_option_table ams_study_option_table;

/* Every key, without the switches. Ends with a null path. */
const ams_study_key *ams_keys_list(ams_arena *arena);

/* The top-level keys that an entry of `models` may override. Ends with null. */
const char *const *ams_keys_list_model_sections(ams_arena *arena);

/* Fails on the first key that no table has. */
ams_status ams_keys_check(const ams_node *tree, ams_error *err);

/* The tables' defaults, under the process's own. */
ams_status ams_keys_defaults(ams_arena *arena, const ams_process *process, ams_node **defaults,
                             ams_error *err);

/* Fills `values`, the zeroed struct of `table`, from `tree`. */
ams_status ams_keys_decode(ams_arena *arena, const ams_option_table *table,
                           const ams_schema *schema, const ams_node *tree, void *values,
                           ams_error *err);

/* Extends `hash` by the decoded `values` of `table`. */
ams_hash ams_keys_hash(ams_hash hash, const ams_option_table *table, const void *values);

/* The process that a tree's `process` key names. */
ams_status ams_process_read(const ams_node *tree, const ams_process **process, ams_error *err);

/* A value on one line, for messages. `node` may be null. */
const char *ams_node_brief(ams_arena *arena, const ams_node *node);
