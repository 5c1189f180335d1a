/* The tasks not yet handed out, and how to cut the next chunk from them. It sends no messages. */
#pragma once

#include "parallel/communicator.h"

typedef struct {
    size_t list, first, count; /* a count of 0 is no chunk */
} ams_chunk;

typedef struct ams_task_queue ams_task_queue;

/* `ranks` is how many compute. */
ams_task_queue *ams_task_queue_create(ams_arena *arena, const ams_task_list *lists, size_t count,
                                      int ranks);

/* Takes about `seconds` of work, and less towards the end, for a rank that already holds `held`
 * chunks. A busy rank gets nothing that another could finish sooner. */
ams_chunk ams_task_queue_take(ams_task_queue *queue, double seconds, int held);

/* Learns from a finished chunk, and counts it. */
void ams_task_queue_finish(ams_task_queue *queue, ams_chunk chunk, double seconds,
                           ams_scheduler_statistics *statistics);

typedef struct {
    size_t done, tasks;
    double fraction; /* of the time */
} ams_progress_counts;

ams_progress_counts ams_task_queue_get_progress(const ams_task_queue *queue);
