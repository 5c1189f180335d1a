/* The results file: constants, written once, and tables of task records, filled in by any rank.
 *
 * The whole layout is made before any work, so a kill can lose records but never the file. */
#pragma once

#include <mpi.h>

#include "amstudy/error.h"
#include "base/arena.h"
#include "base/isa.h"
#include "base/matrix.h"
#include "base/random.h"
#include "base/scheduler_statistics.h"

constexpr int AMS_FORMAT_VERSION = 2;

/* Names and units for the columns of an array, kept as its dimension scale. */
typedef struct {
    const char *const *names, *const *units; /* [count] each */
    size_t count;                            /* 0 for an axis without names */
} ams_axis;

typedef enum { AMS_FLOAT64, AMS_INT32, AMS_UINT8, AMS_STRING } ams_element_type;

/* An array that is written once, with a checksum. */
typedef struct {
    const char *path; /* "/data/settings" */
    ams_element_type type;
    void *values; /* [rows][cols]; for AMS_STRING, `const char *` [rows] */
    size_t rows, cols;
    ams_axis columns;
} ams_constant;

/* A part of each record, stored as the dataset TABLE/NAME: [tasks][width], or [tasks][rows][width]
 * if `rows` is not 0. It may be empty. */
typedef struct {
    const char *name;
    size_t rows, width;
    ams_axis columns;
} ams_field;

/* In memory, a record is its fields one after another. */
typedef struct {
    const char *path; /* "/trials/3" */
    size_t count;
    const ams_hash *hashes; /* [count] */
    const ams_field *fields;
    size_t field_count;
} ams_table_layout;

size_t ams_record_size(const ams_table_layout *table); /* in doubles */

typedef struct {
    const ams_constant *constants;
    const ams_table_layout *tables;
    size_t constant_count, table_count;
    ams_isa isa;
} ams_layout;

typedef enum { AMS_PENDING, AMS_DONE, AMS_TASK_FAILED } ams_task_state;

typedef struct ams_store ams_store;
typedef struct ams_stored_table ams_stored_table;

/* For one process. Lays the file out under a temporary name, copies in each finished record of
 * `previous_store` (which may be null) that has the key and size of a new task, and renames it
 * into place. */
ams_status ams_store_create(const char *path, const ams_layout *layout, ams_store *previous_store,
                            ams_error *err);

/* Creates a writable store in memory, which `arena` owns. `path` names it in messages. */
ams_status ams_store_create_in_memory(ams_arena *arena, const char *path, const ams_layout *layout,
                                      ams_store **store, ams_error *err);

/* Read-only, without MPI, and safe while a run writes. The arena closes it. A missing, truncated,
 * newer or foreign file is AMS_BAD_INPUT. */
ams_status ams_store_open(ams_arena *arena, const char *path, ams_store **store, ams_error *err);

/* The same, for writing records. Unless `writers` is MPI_COMM_NULL, its ranks write through MPI-IO.
 * This call, clearing the arena and opening a table to be written are then collective. */
ams_status ams_store_open_writable(ams_arena *arena, const char *path, MPI_Comm writers,
                                   ams_store **store, ams_error *err);

/* The name of a file that belongs with the results at `path`, beside where any link leads. */
const char *ams_store_companion(ams_arena *arena, const char *path, const char *suffix);

/* Removes what a killed ams_store_create left. Only the holder of the file's lease may call it. */
void ams_store_remove_temporary_file(const char *path);

/* Whether the file starts as an HDF5 file does. */
bool ams_store_recognises(const char *path);

/* The instruction set that its results were computed with. */
ams_isa ams_store_isa(const ams_store *store);

int ams_store_get_version(const ams_store *store);
bool ams_store_has_path(const ams_store *store, const char *path);

/* From now on, reading a record that fails its checksum is AMS_BAD_INPUT. By default such a record
 * is AMS_PENDING, so that a run recomputes it. */
void ams_store_reject_corrupt_records(ams_store *store);

/* Verifies the checksum of every constant. */
ams_status ams_store_verify_constants(ams_store *store, ams_error *err);

/* Reads and verifies the dataset `constant->path` as `constant->type`. Sets `rows`, `cols` (the
 * product of the other dimensions) and `values`, which `arena` owns. */
ams_status ams_store_read_constant(ams_arena *arena, ams_store *store, ams_constant *constant,
                                   ams_error *err);
/* The same for AMS_FLOAT64 and AMS_STRING. */
ams_status ams_store_numbers(ams_arena *arena, ams_store *store, const char *path,
                             ams_matrix *numbers, ams_error *err);
ams_status ams_store_texts(ams_arena *arena, ams_store *store, const char *path,
                           const char ***texts, size_t *count, ams_error *err);

/* A handle that lives as long as the store. */
ams_status ams_store_table(ams_store *store, const char *path, ams_stored_table **table,
                           ams_error *err);
size_t ams_table_count(const ams_stored_table *table);
size_t ams_table_record_size(const ams_stored_table *table);
/* How many records to hold at once, so that memory stays small whatever the table's size. */
size_t ams_table_block(const ams_stored_table *table);
ams_status ams_table_read_hashes(ams_stored_table *table, size_t first, size_t count,
                                 ams_hash *hashes, ams_error *err);

/* Reads and verifies records. One that fails its checksum is AMS_PENDING, and any that is not
 * AMS_DONE is filled with NaN. `records`, [count][record size], may be null. */
ams_status ams_table_read(ams_stored_table *table, size_t first, size_t count, double *records,
                          ams_task_state *states, ams_error *err);

/* Counts the failed tasks and gives the first one's reason, or "". It reads no record, and so is
 * far quicker than ams_table_read. */
ams_status ams_table_failures(ams_arena *arena, ams_stored_table *table, size_t *count,
                              const char **reason, ams_error *err);

/* Why a task failed. */
ams_status ams_table_reason(ams_arena *arena, ams_stored_table *table, size_t task,
                            const char **reason, ams_error *err);

/* Writes records, [count][record size], and then the seals that make them count. A task with a
 * reason has failed; `reasons`, [count], may be null. */
ams_status ams_table_write(ams_stored_table *table, size_t first, size_t count,
                           const double *records, const char *const *reasons, ams_error *err);

/* One stage of one run, as /run/stages keeps it. */
typedef struct {
    const char *name;
    int ranks;
    double seconds;        /* from start to end */
    double open_seconds;   /* of those, in opening the file and its tables */
    double verify_seconds; /* of those, in checking records */
    ams_scheduler_statistics statistics;
} ams_stage_entry;

/* For one process. */
ams_status ams_store_log(const char *path, const ams_stage_entry *entry, ams_error *err);
