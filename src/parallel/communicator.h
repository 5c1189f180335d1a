/* Runs lists of independent tasks on every rank. It knows nothing of what they compute. */
#pragma once

#include <mpi.h>
#include <stdint.h>

#include "amstudy/error.h"
#include "base/arena.h"
#include "base/isa.h"
#include "base/scheduler_statistics.h"

typedef struct ams_communicator ams_communicator;

/* Collective. Alone, it does not start MPI. */
ams_status ams_communicator_create(ams_arena *arena, ams_communicator **communicator,
                                   ams_error *err);

/* Returns a communicator of this process alone, whatever launched it. `arena` owns it. */
ams_communicator *ams_communicator_create_serial(ams_arena *arena);

int ams_communicator_get_rank(const ams_communicator *communicator);
int ams_communicator_get_size(const ams_communicator *communicator);

/* For a library that communicates by itself. MPI_COMM_NULL if MPI was not started. */
MPI_Comm ams_communicator_get_handle(const ams_communicator *communicator);

/* The widest instruction set that every rank runs. */
ams_isa ams_communicator_get_isa(const ams_communicator *communicator);

/* Collective. Every rank gets the gravest status of any, with its message. */
ams_status ams_communicator_reduce_status(ams_communicator *communicator, ams_status status,
                                          ams_error *err);

/* Collective. Copies rank 0's bytes to the others. */
void ams_communicator_broadcast(ams_communicator *communicator, void *bytes, size_t size);

/* Collective. Gives every rank the bitwise OR of all ranks' bytes. */
void ams_communicator_reduce_or(ams_communicator *communicator, void *bytes, size_t size);

/* Tasks of one kind, numbered from 0. */
typedef struct {
    size_t count;
    const uint8_t
        *pending_mask;    /* bit i % 8 of byte i / 8 says whether to run task i; null runs all */
    size_t batch_size;    /* so many tasks cost about as much as one; 0 means 1 */
    bool divisible;       /* a batch saves only a little, and its tasks rise in cost */
    size_t largest_chunk; /* if not 0, a bound on memory, which never splits a batch */
    double cost;          /* of one task against the other lists': a guess, until one is timed */
} ams_task_list;

static inline bool ams_task_is_pending(const ams_task_list *list, size_t task) {
    return !list->pending_mask || (list->pending_mask[task / 8] >> task % 8 & 1);
}

typedef ams_status ams_chunk_work(void *context, size_t list, size_t first, size_t count,
                                  ams_error *err);

typedef struct {
    ams_chunk_work *work;
    /* Called on rank 0 for each ams_communicator_send_result, possibly from an ams_stop_check
     * inside `work`. Null if nothing is sent. */
    ams_status (*receive_result)(void *context, const void *bytes, ams_error *err);
    void *context;
} ams_workload;

/** Collective. Calls `workload.work` on some rank for each chunk of pending tasks, costly lists
 *  first, and shows progress under `label`. A failure or a stop on one rank ends it on all.
 *  @param lists       [count].
 *  @param statistics  Added to, on rank 0. */
ams_status ams_communicator_run_tasks(ams_communicator *communicator, const char *label,
                                      const ams_task_list *lists, size_t count,
                                      ams_workload workload, ams_scheduler_statistics *statistics,
                                      ams_error *err);

/** For `workload.work` on any rank but 0. Copies `size` bytes and sends them to rank 0, which gets
 *  them, 8-byte aligned, before ams_communicator_run_tasks returns. */
void ams_communicator_send_result(ams_communicator *communicator, const void *bytes, size_t size);

/* Collective. Computes `count` rows of `width` numbers, in chunks, and gives all of them to every
 * rank. For short work whose results stay in memory. `work` gets its own chunk's rows,
 * [count][width]. */
typedef ams_status ams_row_work(void *context, size_t first, size_t count, double *rows,
                                ams_error *err);
ams_status ams_communicator_map_rows(ams_communicator *communicator, const char *label,
                                     size_t count, size_t width, ams_row_work *work, void *context,
                                     double *rows, ams_error *err);
