/* Progress on standard error: a bar on a terminal, occasional lines in a log, and nothing for short
 * work. */
#pragma once

#include "parallel/task_queue.h"

typedef struct {
    const char *label;
    double start, next_showing;
    bool on_terminal, shown;
    const char *unit; /* of the counts; "tasks" at first */
} ams_progress;

ams_progress ams_progress_start(const char *label);
void ams_progress_show(ams_progress *progress, ams_progress_counts progress_counts);
void ams_progress_end(const ams_progress *progress, ams_progress_counts progress_counts);
