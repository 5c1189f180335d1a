#include "api/host.h"

#include <cblas.h>

#include "base/cancellation.h"
#include "base/note.h"
#include "base/out_of_memory.h"

constexpr double POLL_INTERVAL_S = 0.05; /* a callback may wait for an interpreter's lock */

static thread_local struct {
    ams_callbacks callbacks;
    ams_arena arena;
    jmp_buf recovery_point;
    double next_poll_time;
} host;

const char *ams_version() {
    return AMS_VERSION;
}

void ams_set_callbacks(const ams_callbacks *callbacks) {
    host.callbacks = callbacks ? *callbacks : (ams_callbacks){};
}

static bool poll_host(void *) {
    if (ams_seconds() < host.next_poll_time)
        return false;
    const bool is_requested = host.callbacks.is_stop_requested(host.callbacks.context);
    host.next_poll_time = ams_seconds() + POLL_INTERVAL_S;
    return is_requested;
}

static void jump_to_recovery_point() {
    longjmp(host.recovery_point, 1);
}

ams_host_settings ams_host_enter() {
    const ams_host_settings previous = {openblas_get_num_threads(), gsl_set_error_handler_off(),
                                        uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0))};
    openblas_set_num_threads(1);
    host.next_poll_time = ams_seconds() + POLL_INTERVAL_S;
    ams_stop_request_attach(
        &host.arena,
        (ams_stop_request){.poll = host.callbacks.is_stop_requested ? poll_host : nullptr});
    ams_note_attach_handler(&host.arena, host.callbacks.receive_note, host.callbacks.context);
    ams_out_of_memory_handler = jump_to_recovery_point;
    return previous;
}

void ams_host_leave(const ams_host_settings *previous) {
    ams_out_of_memory_handler = nullptr;
    ams_arena_clear(&host.arena);
    openblas_set_num_threads(previous->blas_thread_count);
    gsl_set_error_handler(previous->gsl_handler);
    freelocale(uselocale(previous->locale));
}

ams_arena *ams_host_get_arena() {
    return &host.arena;
}

jmp_buf *ams_host_get_recovery_point() {
    return &host.recovery_point;
}

bool ams_host_receives_notes() {
    return host.callbacks.receive_note;
}
