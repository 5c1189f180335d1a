/* A study's tasks: the tables that hold their results, and the stages that fill them. */
#pragma once

#include "results/serialization.h"

typedef enum { AMS_SOLVE, AMS_TUNE, AMS_FIT, AMS_SCORE, AMS_STAGE_COUNT } ams_stage;

extern const char *const ams_stage_names[AMS_STAGE_COUNT];

typedef enum {
    AMS_DESIGN_LABELS, /* a task per design point */
    AMS_DATA_PHYSICS,  /* a task per row of the data */
    AMS_TUNING,        /* a task per config and split, the final fit's included */
    AMS_TRIALS,        /* a task per split */
    AMS_FINAL_FIT,     /* one task */
    AMS_SCORES,        /* a task per repeat */
} ams_table_kind;

typedef struct {
    ams_table_kind kind;
    ams_stage stage;
    size_t model; /* for the kinds that each model has */
    const char *path;
    size_t count;
} ams_planned_table;

typedef struct {
    ams_planned_table *tables; /* by stage */
    size_t count;
} ams_plan;

/* Fails if the study is past the limit on tasks. */
ams_status ams_plan_make(ams_arena *arena, const ams_study *study, ams_plan *plan, ams_error *err);

const char *ams_plan_path(ams_arena *arena, ams_table_kind kind, size_t model);

/* For people: "trials of gp". */
const char *ams_plan_title(ams_arena *arena, const ams_study *study,
                           const ams_planned_table *table);

/* The whole results file: the study's constants, and every table with its keys. */
ams_status ams_plan_layout(ams_arena *arena, const ams_study *study, const ams_plan *plan,
                           ams_isa isa, ams_layout *layout, ams_error *err);

/* The fields of a table's records, in their order. */
size_t ams_plan_fields(ams_arena *arena, const ams_study *study, const ams_planned_table *table,
                       ams_field **fields);

/* A trial's record, as pointers into it. Its test rows come in the data's order. */
typedef struct {
    ams_prediction prediction;
    double *inconsistency, *config, *curve;
} ams_trial;

ams_trial ams_trial_at(const ams_study *study, double *record, size_t tested);

/* A final fit's record is the config's index, the loss curve, and the learned numbers. */
size_t ams_model_grid_get_curve_length(const ams_model_grid *entry);

/* How far a table has come. */
typedef struct {
    size_t done, failed, pending;
    const char *reason; /* of the first failure, or "" */
} ams_task_counts;

ams_status ams_plan_count_tasks(ams_arena *arena, ams_store *store, const ams_planned_table *table,
                                ams_task_counts *counts, ams_error *err);

/* A table, which must have `count` records. */
ams_status ams_plan_find(ams_store *store, const char *path, size_t count, ams_stored_table **table,
                         ams_error *err);

/* Reads the whole of such a table. `states` may be null. */
ams_status ams_plan_read(ams_arena *arena, ams_store *store, const char *path, size_t count,
                         ams_matrix *records, ams_task_state **states, ams_error *err);

/* Hands the stored states to a simulator: the data's, and the design's if its settings
 * are given. */
ams_status ams_plan_load_solver_states(ams_store *store, const ams_study *study,
                                       const ams_plan *plan, ams_matrix design,
                                       ams_simulator *simulator, ams_error *err);
