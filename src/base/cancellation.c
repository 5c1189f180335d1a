#include "base/cancellation.h"

#include <signal.h>
#include <time.h>

typedef struct stop_scope {
    ams_stop_request request;
    double next_poll;
    bool stopped;
    struct stop_scope *outer;
} stop_scope;

static volatile sig_atomic_t caught_signal;
static thread_local stop_scope *innermost_scope;

double ams_seconds() {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void catch_signal(int number) {
    caught_signal = number;
}

void ams_stop_catch_signals() {
    const struct sigaction action = {.sa_handler = catch_signal, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
    sigaction(SIGINT, &action, nullptr);
}

static void detach_scope(void *scope) {
    innermost_scope = ((stop_scope *)scope)->outer;
}

void ams_stop_request_attach(ams_arena *arena, ams_stop_request request) {
    stop_scope *scope = ams_new(arena, stop_scope, 1);
    *scope = (stop_scope){.request = request, .outer = innermost_scope};
    innermost_scope = scope;
    ams_arena_defer(arena, detach_scope, scope);
}

ams_status ams_stop_check(ams_error *err) {
    if (caught_signal)
        return ams_fail(err, AMS_STOPPED, "stopped by a signal");
    const double now = ams_seconds();
    for (stop_scope *scope = innermost_scope; scope; scope = scope->outer) {
        const ams_stop_request *request = &scope->request;
        if (request->deadline > 0 && now > request->deadline)
            return ams_fail(err, AMS_STOPPED, "stopped at the time limit");
        if (request->poll && !scope->stopped && now > scope->next_poll) {
            scope->next_poll = now + 1e-3;
            scope->stopped = request->poll(request->context);
        }
        if (scope->stopped)
            return ams_fail(err, AMS_STOPPED, "stopped on request");
    }
    return AMS_OK;
}
