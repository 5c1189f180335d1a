/* `amstudy analyze`: from a G-code file to tables of its layers and welds. */
#pragma once

#include "process/physics.h"
#include "process/toolpath/print.h"

typedef struct {
    const char *const *assignments; /* "physics.KEY=VALUE", as --set takes them */
    size_t assignment_count;
    /* Optional. Receives the count of elements that are deposited so far, and of all. */
    void (*report_progress)(void *context, size_t done_count, size_t element_count);
    void *context;
} ams_analysis_options;

typedef struct {
    ams_part part;
    ams_physics physics;
    ams_print print;
    const char **notes; /* what was assumed, for the user */
    size_t note_count;
} ams_analysis;

/** Reads, meshes and solves the file at `path`, on this rank alone.
 *  @param arena  Owns the arrays of `analysis`. */
ams_status ams_analysis_run(ams_arena *arena, const char *path, const ams_analysis_options *options,
                            ams_analysis *analysis, ams_error *err);

typedef struct {
    const char *const *columns; /* [values.cols] */
    ams_matrix values;          /* NaN marks an empty cell */
    const char **names;         /* [values.rows]: a last column, `name`; or null */
} ams_analysis_table;

/* "summary", "layers", "elements", "objects" and "hot", then null. */
extern const char *const ams_analysis_table_names[];

/** Sets `index` to that of `name` in ams_analysis_table_names, or fails with AMS_BAD_INPUT. */
ams_status ams_analysis_find_table(const char *name, size_t *index, ams_error *err);

/** @param arena  Owns the result's values.
 *  @param index  Into ams_analysis_table_names. */
ams_analysis_table ams_analysis_create_table(ams_arena *arena, const ams_analysis *analysis,
                                             size_t index);

/** Fails with AMS_BAD_INPUT if `path` exists and is not an analysis file. */
ams_status ams_analysis_check_output(const char *path, ams_error *err);

/** Writes every table to the HDF5 file at `path`; see docs/results-format.md. */
ams_status ams_analysis_save(const ams_analysis *analysis, const char *path, ams_error *err);
