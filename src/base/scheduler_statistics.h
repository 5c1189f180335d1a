/* What the scheduler measures, and the results file records. */
#pragma once

#include <stdint.h>

/* Totals over all ranks. */
typedef struct {
    uint64_t tasks, batches, chunks;
    uint64_t messages;      /* that rank 0 sent or received */
    double message_seconds; /* that rank 0 spent on them */
    double task_seconds;
    double longest_batch_seconds; /* no number of ranks could finish sooner */
} ams_scheduler_statistics;
