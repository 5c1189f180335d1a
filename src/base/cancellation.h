/* The clock, and requests to stop. Only the signal flag is process-wide. */
#pragma once

#include "amstudy/error.h"
#include "base/arena.h"

/* Monotonic. */
double ams_seconds();

/* From now on SIGUSR1, SIGTERM and SIGINT request a stop. */
void ams_stop_catch_signals();

/* The conditions on which one piece of work stops. */
typedef struct {
    double deadline;             /* by ams_seconds; 0 for none */
    bool (*poll)(void *context); /* or null; called at most once a millisecond, true to stop */
    void *context;
} ams_stop_request;

/** Applies `request`, on top of any earlier ones, to all that this thread does until `arena` is
 *  cleared. Requests must end in the reverse order of their start. */
void ams_stop_request_attach(ams_arena *arena, ams_stop_request request);

/* Fails with AMS_STOPPED once a stop is requested. Any loop that may run for a second calls it. */
ams_status ams_stop_check(ams_error *err);
