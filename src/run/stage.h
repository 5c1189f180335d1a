/* Runs the tasks that a results file still lacks, and stores their records. */
#pragma once

#include "parallel/communicator.h"
#include "store/store.h"

struct ams_failures;

/* The tasks of one table. */
typedef struct {
    const char *table;
    size_t batch_size; /* these three as in ams_task_list */
    bool divisible;
    double cost;

    /* Fills `records`, [count][record size], which start as NaN. A task that fails by itself calls
     * ams_task_fail, and the study goes on. A returned error ends the run. */
    ams_status (*compute)(void *context, size_t first, size_t count, double *records,
                          struct ams_failures *failures, ams_error *err);
    void *context;

    /* Whether its task i shares work, through the rank's cache, with task i of the other such jobs.
     * One rank then does them all, unless that would leave ranks idle. */
    bool shares_work;
} ams_job;

/* `task` counts from the start of the table. */
void ams_task_fail(struct ams_failures *failures, size_t task, const char *reason);

/* One run's hold on a results file. */
typedef struct ams_session ams_session;

/* Collective. Proves that `path` can be written and takes its lease, which the arena releases. A
 * file that another run holds is refused. The file need not exist yet. */
ams_status ams_session_begin(ams_arena *arena, ams_communicator *communicator, const char *path,
                             ams_session **session, ams_error *err);

/* Collective. Syncs to disk the records that are not yet synced, as the last step of a run. */
ams_status ams_session_finish(ams_session *session, ams_error *err);

/* The file, in which any rank may read the results of earlier stages. What it gives lasts until the
 * next ams_session_run or, in a job's `compute`, to the end of that call. */
ams_status ams_session_store(ams_session *session, ams_store **store, ams_error *err);

/* Collective. Runs the jobs' pending tasks, shows progress, verifies the records and redoes lost
 * ones. Nothing is written if nothing is pending. */
ams_status ams_session_run(ams_session *session, const char *stage, const ams_job *jobs,
                           size_t count, ams_error *err);
