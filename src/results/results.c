#include "results/results.h"

#include <math.h>
#include <string.h>

#include "base/note.h"
#include "base/text.h"
#include "results/migration.h"

ams_status ams_results_open_store(ams_arena *arena, const char *path, ams_results *results,
                                  ams_error *err) {
    *results = (ams_results){.arena = arena, .path = ams_format(arena, "%s", path)};
    AMS_TRY(ams_store_open(arena, path, &results->store, err));
    if (ams_store_has_path(results->store, "/analysis")) {
        AMS_TRY(ams_store_verify_constants(results->store, err));
        return ams_fail(err, AMS_BAD_INPUT,
                        "%s was written by `analyze`, and holds no study; amstudy-report shows it",
                        path);
    }
    if (ams_study_restore(arena, results->store, &results->study, err) != AMS_OK)
        return strstr(err->message, path) ? err->status : ams_error_locate(err, "%s", path);
    AMS_TRY(ams_plan_make(arena, results->study, &results->plan, err));
    results->migrated = ams_store_get_version(results->store) == 1;
    return results->migrated ? ams_migration_convert_tables(arena, path, results->study,
                                                            &results->plan, &results->store, err)
                             : AMS_OK;
}

static ams_status load_solver_states(void *context, ams_error *err) {
    const ams_results *results = context;
    return ams_plan_load_solver_states(results->store, results->study, &results->plan,
                                       (ams_matrix){}, results->workspace->simulator, err);
}

ams_status ams_results_open(ams_arena *arena, const char *path, ams_results **results,
                            ams_error *err) {
    ams_results *r = *results = ams_new(arena, ams_results, 1);
    AMS_TRY(ams_results_open_store(arena, path, r, err));
    ams_store_reject_corrupt_records(r->store);
    const ams_study *study = r->study;
    r->workspace = ams_workspace_create(arena, &study->schema,
                                        AMS_MIN(ams_isa_detect(), ams_store_isa(r->store)));
    r->training = ams_study_get_final_training_set(study);
    r->models = ams_new(arena, ams_model *, study->model_count);
    r->scores = ams_new(arena, ams_scores, study->model_count);
    ams_simulator_allow_emulation(r->workspace->simulator, true);
    ams_simulator_attach_states(r->workspace->simulator,
                                (ams_state_source){load_solver_states, r, study->data.x.rows});
    return AMS_OK;
}

static ams_status explain_missing_fit(ams_results *results, const char *path, const char *name,
                                      ams_error *err) {
    const ams_planned_table table = {.path = path, .count = 1};
    ams_task_counts counts;
    AMS_TRY(ams_plan_count_tasks(results->arena, results->store, &table, &counts, err));
    if (counts.failed > 0)
        return ams_fail(err, AMS_FAILED, "the final fit of %s failed: %s", name, counts.reason);
    return ams_fail(err, AMS_BAD_INPUT,
                    "%s is unfinished: %s has not been fitted yet; repeat its `amstudy run`",
                    results->path, name);
}

static ams_status refit_model(ams_results *results, const ams_model_config *config,
                              const double **learned, ams_error *err) {
    if (!results->quiet)
        ams_note("%s has results format 1: refitting %s from the stored data; "
                 "`amstudy run --update` converts the file",
                 results->path, config->name);
    ams_fit fit = ams_fit_create(results->arena, config, results->training);
    *learned = fit.learned;
    return ams_model_fit(config, results->workspace, &fit, 1, err);
}

static ams_status load_model(ams_results *results, size_t index, ams_error *err) {
    const ams_model_grid *entry = &results->study->models[index];
    const char *path = ams_plan_path(results->arena, AMS_FINAL_FIT, index);
    ams_matrix record;
    ams_task_state *state;
    AMS_TRY(ams_plan_read(results->arena, results->store, path, 1, &record, &state, err));
    if (*state != AMS_DONE)
        return explain_missing_fit(results, path, entry->name, err);
    const size_t start = 1 + ams_model_grid_get_curve_length(entry);
    if (record.cols < start || record.at[0] >= (double)entry->config_count)
        return ams_study_damaged(path, err);
    /* The index is NaN for a model that a migrated file lacks. */
    const ams_model_config *config = &entry->configs[(size_t)fmax(record.at[0], 0)];
    const double *learned = record.at + start;
    if (results->migrated)
        AMS_TRY(refit_model(results, config, &learned, err));
    return ams_model_open(results->arena, config, results->workspace, &results->training, learned,
                          &results->models[index], err);
}

ams_status ams_results_model(ams_results *results, size_t index, ams_model **model,
                             ams_error *err) {
    /* A model is fitted and opened on exact solves. */
    ams_simulator_allow_emulation(results->workspace->simulator, false);
    const ams_status status = results->models[index] ? AMS_OK : load_model(results, index, err);
    ams_simulator_allow_emulation(results->workspace->simulator, true);
    *model = results->models[index];
    return status;
}

ams_status ams_results_scores(ams_results *results, size_t index, const ams_scores **scores,
                              ams_error *err) {
    if (!results->scores[index].rounds.at)
        AMS_TRY(ams_scores_compute(results->arena, results->study, results->store, index,
                                   &results->scores[index], err));
    *scores = &results->scores[index];
    return AMS_OK;
}

ams_status ams_results_count_tasks(ams_results *results, const ams_task_counts **task_counts,
                                   ams_error *err) {
    if (!results->task_counts) {
        AMS_TRY(ams_store_verify_constants(results->store, err));
        ams_task_counts *counted = ams_new(results->arena, ams_task_counts, results->plan.count);
        for (size_t i = 0; i < results->plan.count; i++)
            AMS_TRY(ams_plan_count_tasks(results->arena, results->store, &results->plan.tables[i],
                                         &counted[i], err));
        results->task_counts = counted;
    }
    *task_counts = results->task_counts;
    return AMS_OK;
}

ams_status ams_results_physics(ams_results *results, const ams_physics **physics, ams_error *err) {
    *physics = &results->study->physics;
    for (size_t i = 0; i < results->study->model_count; i++) {
        const ams_model_config *config = results->study->models[i].configs;
        ams_model *model;
        if (!config->learner->physics)
            continue;
        const ams_status status = ams_results_model(results, i, &model, err);
        if (status == AMS_FAILED)
            continue;
        AMS_TRY(status);
        const ams_physics *found = ams_model_get_physics(model);
        if (found != &ams_model_get_config(model)->physics && found->calibrated) {
            *physics = found;
            break;
        }
    }
    return AMS_OK;
}

static ams_status load_physics(ams_arena *arena, const char *path, const ams_physics **physics,
                               ams_error *err) {
    ams_results *results;
    AMS_TRY(ams_results_open(arena, path, &results, err));
    return ams_results_physics(results, physics, err);
}

ams_status ams_study_load(ams_arena *arena, const char *path, ams_overrides overrides,
                          const ams_study **study, ams_error *err) {
    if (ams_store_recognises(path))
        return ams_fail(err, AMS_BAD_INPUT, "%s is a results file; give the study's YAML file",
                        path);
    overrides.load_physics = load_physics;
    return ams_study_read(arena, path, &overrides, study, err);
}
