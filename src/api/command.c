/* The program's commands, with their tables returned in memory. */
#include "api/host.h"
#include "base/cancellation.h"
#include "base/text.h"
#include "cli/cli.h"
#include "io/file.h"

typedef struct {
    ams_answer answer; /* first, so that both have one address */
    ams_arena arena;
} owned_answer;

static ams_status run_command(ams_arena *arena, const char *const *words, ams_error *err) {
    char **argv = nullptr;
    size_t argc = 0;
    while (words[argc])
        AMS_APPEND(arena, argv, argc, ams_format(arena, "%s", words[argc]));
    const ams_command *command;
    ams_arguments arguments = {};
    AMS_TRY(ams_command_find(arena, argc ? *argv : "", &command, err));
    AMS_TRY(ams_arguments_parse(arena, command, (int)argc, argv, &arguments, err));
    if (arguments.help) {
        ams_arguments_help(command);
        return AMS_OK;
    }
    if (arguments.max_seconds > 0)
        ams_stop_request_attach(
            arena, (ams_stop_request){.deadline = ams_seconds() + arguments.max_seconds});
    return command->run(arena, ams_communicator_create_serial(arena), &arguments, err);
}

/* Takes over the arena of `recording`. */
static ams_answer *create_answer(const ams_csv_recording *recording) {
    const size_t width = recording->column_count;
    owned_answer *owned = ams_new(recording->arena, owned_answer, 1);
    owned->answer = (ams_answer){recording->cell_count / width - 1, width, recording->texts,
                                 recording->numbers + width, recording->texts + width};
    owned->arena = *recording->arena;
    *recording->arena = (ams_arena){};
    return &owned->answer;
}

static void clear_arena(void *arena) {
    ams_arena_clear(arena);
}

[[gnu::noinline]] static ams_status record_command(const char *const *arguments,
                                                   const ams_memory_file *files, size_t file_count,
                                                   ams_answer **answer, ams_error *err) {
    ams_arena *arena = ams_host_get_arena();
    ams_csv_recording recording = {.arena = ams_new(arena, ams_arena, 1)};
    ams_arena_defer(arena, clear_arena, recording.arena);
    ams_output_attach_recording(arena, &recording);
    for (size_t i = 0; i < file_count; i++)
        ams_file_attach_text(arena, files[i].name, files[i].text);
    const ams_status status = run_command(arena, arguments, err);
    if (recording.column_count > 0)
        *answer = create_answer(&recording);
    return status;
}

ams_status ams_command_execute(const char *const *arguments, const ams_memory_file *files,
                               size_t file_count, ams_answer **answer, ams_error *err) {
    *answer = nullptr;
    AMS_HOST_ENTER(err);
    return record_command(arguments, files, file_count, answer, err);
}

void ams_answer_free(ams_answer *answer) {
    ams_arena arena = answer ? ((owned_answer *)answer)->arena : (ams_arena){};
    ams_arena_clear(&arena);
}
