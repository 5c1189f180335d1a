/* A results file, opened to answer questions. Models, scores and tallies load when first
 * asked for. */
#pragma once

#include "model/model.h"
#include "results/plan.h"
#include "results/scores.h"

typedef struct {
    ams_arena *arena;
    const char *path;
    ams_store *store;
    bool migrated; /* the file has format 1, so its final models are refitted on demand */
    bool quiet;    /* omits the note on a refit; for ranks other than 0 */
    const ams_study *study;
    ams_plan plan;
    ams_workspace *workspace;     /* its simulator may emulate */
    ams_training_set training;    /* of the final fits */
    ams_model **models;           /* [models] */
    ams_scores *scores;           /* [models] */
    ams_task_counts *task_counts; /* [tables of the plan] */
} ams_results;

/* Sets `path`, `store`, `migrated`, `study` and `plan` alone, migrating a format-1 file in memory.
 * Records that fail their checksum read as pending. `arena` owns the contents of `results`. */
ams_status ams_results_open_store(ams_arena *arena, const char *path, ams_results *results,
                                  ams_error *err);

/* The file may be unfinished, or still being written. Any data that fails its checksum is
 * AMS_BAD_INPUT when it is read. */
ams_status ams_results_open(ams_arena *arena, const char *path, ams_results **results,
                            ams_error *err);

/* The final fit of a model. It is AMS_FAILED if that fit failed, and AMS_BAD_INPUT if it has yet to
 * be made. */
ams_status ams_results_model(ams_results *results, size_t index, ams_model **model, ams_error *err);

ams_status ams_results_scores(ams_results *results, size_t index, const ams_scores **scores,
                              ams_error *err);

/* One for each table of the plan. Verifies the whole file. */
ams_status ams_results_count_tasks(ams_results *results, const ams_task_counts **task_counts,
                                   ams_error *err);

/* The first calibrated physics among the models, or else the study's. */
ams_status ams_results_physics(ams_results *results, const ams_physics **physics, ams_error *err);

/* As ams_study_read, for a study that may take its physics from a results file. */
ams_status ams_study_load(ams_arena *arena, const char *path, ams_overrides overrides,
                          const ams_study **study, ams_error *err);
