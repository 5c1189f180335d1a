/* A study as the constants of a results file. docs/results-format.md describes them. */
#pragma once

#include "store/store.h"
#include "study/study.h"

typedef struct {
    ams_constant *items;
    size_t count;
} ams_constants;

/* The names and units of a run of columns. */
ams_axis ams_axis_create(ams_arena *arena, const ams_column *columns, size_t count);

/* Returns the index of `name` in `names`, [count], or `count` if it is absent. */
size_t ams_names_find(const char *const *names, size_t count, const char *name);

/* Reads the dataset at `path` as a matrix with the given `columns`, which are matched by name to
 * its last axis. A column that the dataset lacks is NaN. `arena` owns `matrix`. */
ams_status ams_store_read_columns(ams_arena *arena, ams_store *store, const char *path,
                                  ams_axis columns, ams_matrix *matrix, ams_error *err);

/* The constants that put a study into a results file, and the way back. */
void ams_study_save(ams_arena *arena, const ams_study *study, ams_constants *constants);
ams_status ams_study_restore(ams_arena *arena, ams_store *store, const ams_study **restored,
                             ams_error *err);

#define ams_study_damaged(path, err)                                                               \
    ams_fail((err), AMS_BAD_INPUT, "the results file is damaged: %s does not fit its study", (path))
