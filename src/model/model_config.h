/* One model as the study file specifies it, and the rows that one fit of it may use. */
#pragma once

#include "base/capacity.h"
#include "model/options.h"
#include "process/domain.h"
#include "process/physics.h"

typedef struct {
    int method; /* an ams_sampling */
    size_t samples;
} ams_design_options;

/* The keys under `design`, which sweeps and learners share. */
extern const ams_option_table ams_design_option_table;

typedef struct {
    const ams_option_table *table;
    void *values; /* the table's struct */
} ams_decoded_options;

typedef struct ams_model_config {
    const char *name;
    const struct ams_learner *learner;
    const ams_schema *schema;
    bool use_related, use_source;
    ams_physics physics;
    ams_hash design_seed;
    /* For a learner that combines models: their configs, the process's default first. */
    const struct ams_model_config **members;
    size_t member_count;
    bool is_shared; /* it is such a member, so its fits are worth caching */
    const ams_decoded_options
        *options;  /* those that the learner declares; ends with a null table */
    ams_hash hash; /* of everything above that the learner reads, but `name` */
} ams_model_config;

/* The decoded struct of `table`, or null if the config's learner does not declare that table. */
void *ams_model_config_get_options(const ams_model_config *config, const ams_option_table *table);

/* Everything that a fit learns from. No test row is ever in it. */
typedef struct {
    ams_matrix x, y;         /* [rows][inputs], [rows][outputs]; y is NaN where not measured */
    size_t target_row_count; /* so many rows, from the top, are the user's; the rest are related */
    ams_hash seed;           /* of the study's seed and the repeat */
    ams_hash hash;           /* of x, y and target_row_count */
} ams_training_set;

ams_training_set ams_training_set_create(ams_matrix x, ams_matrix y, size_t target_row_count,
                                         ams_hash seed);

/* Numbers the distinct rows of a matrix, in order of first appearance. */
typedef struct {
    size_t *of_row; /* [rows] */
    size_t *sizes;  /* [count] */
    size_t count;
} ams_grouping;

ams_grouping ams_grouping_create_by_value(ams_arena *arena, ams_matrix rows);
