/* The files that a study's inputs name. Each is known by a code of its content, which stands for it
 * in a setting, and so enters every hash. */
#pragma once

#include "io/file.h"

typedef struct {
    double code;   /* a whole number below 2^48, as a label's is */
    ams_file file; /* its name is as the user wrote it */
} ams_named_file;

typedef struct {
    ams_arena *arena;      /* owns the files */
    const char *directory; /* of the study file; null once it is restored from a results file */
    ams_named_file *items; /* several names may share one content */
    size_t count;
} ams_file_set;

/** @param arena  Owns the result, and all that is added to it. */
ams_file_set *ams_file_set_create(ams_arena *arena, const char *directory);

/** Adds a copy of `file` under `name`, unless the set has that pair, and returns its code. */
double ams_file_set_add(ams_file_set *set, const char *name, const ams_file *file);

/** Sets `code` to that of the file `name`. It is read relative to the file `origin`, or else to the
 *  set's directory. If neither has it, the set's first file of that name serves.
 *  @param origin  The path of the file that holds `name`; "" for the command line; or null to look
 *                 in the set alone. */
ams_status ams_file_set_resolve(ams_file_set *set, const char *name, const char *origin,
                                double *code, ams_error *err);

/** Returns the first file that has `code`, or null. */
const ams_file *ams_file_set_find(const ams_file_set *set, double code);
