/* Where a command's table goes: to standard output as CSV, or to a caller of the C API. */
#include "cli/cli.h"

static thread_local ams_csv_recording *attached_recording;

static void restore_recording(void *previous) {
    attached_recording = previous;
}

void ams_output_attach_recording(ams_arena *arena, ams_csv_recording *recording) {
    ams_arena_defer(arena, restore_recording, attached_recording);
    attached_recording = recording;
}

ams_csv_writer *ams_output_create_writer(ams_arena *arena, ams_dialect dialect) {
    return attached_recording ? ams_csv_writer_create_recorder(attached_recording)
                              : ams_csv_writer_create(arena, stdout, dialect);
}
