/* Messages that accompany a result. They go to standard error, or to the thread's handler. */
#pragma once

#include "amstudy/error.h"
#include "base/arena.h"

typedef void ams_note_handler(const char *text, int is_warning, void *context);

/* Sends this thread's notes to `handler` until `arena` is cleared. Null selects standard error. */
void ams_note_attach_handler(ams_arena *arena, ams_note_handler *handler, void *context);

/* A warning: it can change how the user reads the result. */
void ams_note(const char *format, ...) AMS_PRINTF(1);

/* Information that every result of its kind has, such as the model's name. */
void ams_note_info(const char *format, ...) AMS_PRINTF(1);
