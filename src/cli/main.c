#include <errno.h>
#include <gsl/gsl_errno.h>
#include <string.h>

#include "base/cancellation.h"
#include "cli/cli.h"
#include "learners/registry.h"

static void print_help() {
    puts("amstudy predicts print quality from a few measured prints plus physics.\n\n"
         "Usage: amstudy COMMAND [OPTIONS]        alone, or under mpirun or srun\n");
    for (const ams_command *command = ams_commands; command->name; command++)
        printf("  %-14s %s\n", command->name, command->help);
    ams_print_processes();
    puts("\nModels:");
    for (const ams_learner *const *learner = ams_learners; *learner; learner++)
        printf("  %-14s %s\n", (*learner)->name, (*learner)->help);
    puts("\n`amstudy COMMAND --help` shows its options, and `amstudy --version` the version.\n"
         "Tables go to standard output as CSV, and messages to standard error. - is standard "
         "input.\n"
         "Exit status: 0 done; 1 failed; 2 bad usage or input; 75 stopped early, so run it again.");
}

/* Leaves `command` null for the program's own --help and --version. */
static ams_status parse(ams_arena *arena, int argc, char **argv, const ams_command **command,
                        ams_arguments *arguments, ams_error *err) {
    if (argc < 2)
        return ams_fail(err, AMS_BAD_INPUT, "give a command; `amstudy --help` lists them");
    arguments->help =
        !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help");
    if (arguments->help || strcmp(argv[1], "--version") == 0)
        return AMS_OK;
    AMS_TRY(ams_command_find(arena, argv[1], command, err));
    return ams_arguments_parse(arena, *command, argc - 1, argv + 1, arguments, err);
}

static ams_status dispatch(ams_arena *arena, ams_communicator *communicator,
                           const ams_command *command, const ams_arguments *arguments,
                           ams_error *err) {
    const bool leads = ams_communicator_get_rank(communicator) == 0;
    if (command && !arguments->help)
        AMS_TRY(leads || command->collective ? command->run(arena, communicator, arguments, err)
                                             : AMS_OK);
    else if (leads && command)
        ams_arguments_help(command);
    else if (leads && arguments->help)
        print_help();
    else if (leads)
        puts("amstudy " AMS_VERSION);
    if (fflush(stdout) != 0 || ferror(stdout))
        return ams_fail(err, AMS_FAILED, "cannot write to standard output: %s", strerror(errno));
    return AMS_OK;
}

int main(int argc, char **argv) {
    AMS_SCRATCH(arena);
    const ams_command *command = nullptr;
    ams_arguments arguments = {0};
    ams_error err, usage;
    ams_communicator *communicator;
    gsl_set_error_handler_off();
    const ams_status parsed = parse(arena, argc, argv, &command, &arguments, &usage);
    if (command && command->run == ams_command_run)
        ams_stop_catch_signals(); /* before MPI starts, lest a signal kill it there */
    if (arguments.max_seconds > 0)
        ams_stop_request_attach(
            arena, (ams_stop_request){.deadline = ams_seconds() + arguments.max_seconds});
    ams_status status = ams_communicator_create(arena, &communicator, &err);
    if (status == AMS_OK && parsed != AMS_OK)
        status = (err = usage).status;
    else if (status == AMS_OK)
        status = ams_communicator_reduce_status(
            communicator, dispatch(arena, communicator, command, &arguments, &err), &err);
    if (status != AMS_OK && ams_communicator_get_rank(communicator) == 0)
        ams_note("%s%s", err.message,
                 status == AMS_STOPPED ? "; run the same command again to resume" : "");
    return (int)status;
}
