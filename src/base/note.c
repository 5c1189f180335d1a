#include "base/note.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct {
    ams_note_handler *handler;
    void *context;
} note_receiver;

static thread_local note_receiver receiver;

static void restore_receiver(void *previous) {
    receiver = *(note_receiver *)previous;
}

void ams_note_attach_handler(ams_arena *arena, ams_note_handler *handler, void *context) {
    ams_arena_defer(arena, restore_receiver, ams_duplicate(arena, &receiver, 1, sizeof receiver));
    receiver = (note_receiver){handler, context};
}

static void send_note(bool is_warning, const char *format, va_list arguments) {
    char line[2 * sizeof(ams_error)]; /* one write, so that a launcher cannot split it */
    vsnprintf(line, sizeof line, format, arguments);
    if (receiver.handler)
        receiver.handler(line, is_warning, receiver.context);
    else
        fprintf(stderr, "amstudy: %s\n", line);
}

void ams_note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    send_note(true, format, arguments);
    va_end(arguments);
}

void ams_note_info(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    send_note(false, format, arguments);
    va_end(arguments);
}
