/* What the workers compute: a function per kind of table, as stage.h calls them. */
#pragma once

#include "results/plan.h"
#include "run/stage.h"

/* The context of one table's tasks. */
typedef struct {
    const ams_study *study;
    ams_workspace *workspace;
    const ams_model_grid *entry;
    ams_session *session;
    size_t record_size;
    ams_matrix given;     /* the settings to solve */
    const size_t *chosen; /* [splits + 1]: the config that the grid search picked */
} ams_task_context;

typedef ams_status ams_task_function(void *context, size_t first, size_t count, double *records,
                                     struct ams_failures *failures, ams_error *err);

ams_task_function ams_tasks_solve, ams_tasks_tune, ams_tasks_trial, ams_tasks_final,
    ams_tasks_score;
