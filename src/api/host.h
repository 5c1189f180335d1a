/* Entry to the library from a host program. */
#pragma once

#include <gsl/gsl_errno.h>
#include <locale.h>
#include <setjmp.h>

#include "amstudy/amstudy.h"
#include "base/arena.h"

/* What the host had set. For the length of a call it is as in `amstudy` itself: a threaded BLAS
 * rounds differently, GSL's own handler aborts, and a locale changes how numbers are read. */
typedef struct {
    int blas_thread_count;
    gsl_error_handler_t *gsl_handler;
    locale_t locale;
} ams_host_settings;

/* Applies the library's settings and the host's callbacks, and returns the previous settings. */
ams_host_settings ams_host_enter();
void ams_host_leave(const ams_host_settings *previous);

/* Returns the arena that lasts until ams_host_leave. */
ams_arena *ams_host_get_arena();

/* Returns the target of the longjmp that follows a failed allocation. */
jmp_buf *ams_host_get_recovery_point();

bool ams_host_receives_notes();

/* Starts the body of a public function that returns a status. */
#define AMS_HOST_ENTER(err)                                                                        \
    [[gnu::cleanup(ams_host_leave)]] const ams_host_settings host_settings = ams_host_enter();     \
    if (setjmp(*ams_host_get_recovery_point()))                                                    \
    return ams_fail((err), AMS_FAILED, "out of memory")
