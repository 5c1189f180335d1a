/* Opens results files of format 1. */
#pragma once

#include "results/plan.h"

/** Converts the tables of a format-1 file to the current format, in memory. The file is only read.
 *
 *  Models, fields and columns are matched by name, and a field or column that the file lacks is
 * NaN. The fields `learned` and `state` become empty, because their layouts belong to the release
 * that wrote them: the caller refits each final model. Every task hash is 0.
 *  @param arena  Owns the new store.
 *  @param path   The file's path, for messages.
 *  @param study  The study that was restored from the file, with its `plan`.
 *  @param store  On entry the open file; on return the converted store. */
ams_status ams_migration_convert_tables(ams_arena *arena, const char *path, const ams_study *study,
                                        const ams_plan *plan, ams_store **store, ams_error *err);
