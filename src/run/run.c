/* The stages of a run, in order. Each starts from what the file holds, so a resumed run and an
 * unbroken one take the same path. */
#include "run/run.h"

#include <math.h>

#include "model/model.h"
#include "run/prepare.h"
#include "run/tasks.h"

typedef struct {
    ams_communicator *communicator;
    ams_session *session;
    const ams_study *study;
    ams_plan plan;
    ams_workspace *workspace;
    ams_matrix design;
} runner;

static ams_status load(ams_arena *arena, runner *run, ams_error *err) {
    ams_store *store;
    AMS_TRY(ams_session_store(run->session, &store, err));
    AMS_TRY(ams_study_restore(arena, store, &run->study, err));
    AMS_TRY(ams_plan_make(arena, run->study, &run->plan, err));
    run->workspace = ams_workspace_create(arena, &run->study->schema, ams_store_isa(store));
    if (run->plan.tables->kind == AMS_DESIGN_LABELS)
        AMS_TRY(ams_store_numbers(arena, store, "/design/settings", &run->design, err));
    return AMS_OK;
}

/* The config with the least error on each split, or the first if none has one. */
static ams_status select_configs(ams_arena *arena, const runner *run, ams_store *store,
                                 size_t model, const size_t **chosen, ams_error *err) {
    const size_t splits = run->study->splits.count + 1;
    const size_t configs = run->study->models[model].config_count;
    size_t *best = ams_new(arena, size_t, splits);
    ams_matrix errors;
    *chosen = best;
    if (configs == 1)
        return AMS_OK;
    AMS_TRY(ams_plan_read(arena, store, ams_plan_path(arena, AMS_TUNING, model), configs * splits,
                          &errors, nullptr, err));
    for (size_t split = 0; split < splits; split++) {
        double least = INFINITY;
        for (size_t config = 0; config < configs; config++)
            if (errors.at[config * splits + split] < least) {
                least = errors.at[config * splits + split];
                best[split] = config;
            }
    }
    return AMS_OK;
}

/* Enough to fill the SIMD lanes, and every training size that shares work. */
static size_t compute_trial_batch_size(const runner *run, ams_fit_schedule schedule) {
    const size_t sharing = schedule.shares_by_split ? run->study->splits.size_count : 1;
    return (schedule.lane_count + sharing - 1) / sharing * sharing;
}

static ams_status make_job(ams_arena *arena, const runner *run, ams_store *store,
                           const ams_planned_table *table, ams_job *job, ams_error *err) {
    ams_task_context *c = ams_new(arena, ams_task_context, 1);
    ams_stored_table *stored;
    AMS_TRY(ams_store_table(store, table->path, &stored, err));
    *c = (ams_task_context){run->study, run->workspace, &run->study->models[table->model],
                            run->session, .record_size = ams_table_record_size(stored)};
    const ams_fit_schedule schedule =
        ams_model_get_schedule(c->entry->configs, run->workspace->isa);
    *job = (ams_job){table->path, .batch_size = 1, .cost = schedule.cost, .context = c};
    switch (table->kind) {
    case AMS_DESIGN_LABELS:
    case AMS_DATA_PHYSICS:
        c->given = table->kind == AMS_DESIGN_LABELS ? run->design : run->study->data.x;
        job->compute = ams_tasks_solve;
        return AMS_OK;
    case AMS_TUNING:
        job->compute = ams_tasks_tune;
        return AMS_OK;
    case AMS_TRIALS:
        job->compute = ams_tasks_trial;
        job->batch_size = compute_trial_batch_size(run, schedule);
        job->divisible = schedule.divisible;
        job->shares_work = schedule.shares_by_model;
        return select_configs(arena, run, store, table->model, &c->chosen, err);
    case AMS_FINAL_FIT:
        job->compute = ams_tasks_final;
        job->cost *= 2;
        job->shares_work = schedule.shares_by_model; /* with the first trial */
        return select_configs(arena, run, store, table->model, &c->chosen, err);
    case AMS_SCORES:
        job->compute = ams_tasks_score;
        job->cost = 1;
        return AMS_OK;
    }
    return AMS_OK;
}

static ams_status make_jobs(ams_arena *arena, const runner *run, const ams_planned_table *tables,
                            size_t count, ams_job *jobs, ams_error *err) {
    ams_store *store;
    AMS_TRY(ams_session_store(run->session, &store, err));
    if (tables > run->plan.tables && tables[-1].stage == AMS_SOLVE)
        AMS_TRY(ams_plan_load_solver_states(store, run->study, &run->plan, run->design,
                                            run->workspace->simulator, err));
    for (size_t i = 0; i < count; i++)
        AMS_TRY(make_job(arena, run, store, &tables[i], &jobs[i], err));
    return AMS_OK;
}

static ams_status run_stage(const runner *run, const ams_planned_table *tables, size_t count,
                            ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_job *jobs = ams_new(scratch, ams_job, count);
    AMS_TRY(ams_communicator_reduce_status(run->communicator,
                                           make_jobs(scratch, run, tables, count, jobs, err), err));
    return ams_session_run(run->session, ams_stage_names[tables->stage], jobs, count, err);
}

ams_status ams_run(ams_communicator *communicator, const char *path, const ams_run_request *request,
                   bool *finished_before, ams_error *err) {
    AMS_SCRATCH(scratch);
    runner run = {.communicator = communicator};
    AMS_TRY(ams_session_begin(scratch, communicator, path, &run.session, err));
    const ams_isa isa = ams_communicator_get_isa(communicator);
    const ams_status prepared = ams_communicator_get_rank(communicator) == 0
                                    ? ams_run_prepare(path, request, isa, finished_before, err)
                                    : AMS_OK;
    AMS_TRY(ams_communicator_reduce_status(communicator, prepared, err));
    ams_communicator_broadcast(communicator, finished_before, sizeof *finished_before);
    if (*finished_before)
        return AMS_OK;
    const ams_status loaded = load(scratch, &run, err);
    AMS_TRY(ams_communicator_reduce_status(communicator, loaded, err));
    const ams_planned_table *tables = run.plan.tables;
    for (size_t first = 0, end = 0; first < run.plan.count; first = end) {
        while (end < run.plan.count && tables[end].stage == tables[first].stage)
            end++;
        AMS_TRY(run_stage(&run, tables + first, end - first, err));
    }
    return ams_session_finish(run.session, err);
}
