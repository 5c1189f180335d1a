#include <getopt.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/cli.h"

typedef enum { FLAG, TEXT, WORDS, COUNT, DURATION, PROBABILITY, OWN_NAME } option_type;

#define AT(field) offsetof(ams_arguments, field)

static const struct option_row {
    const char *name, *value, *help;
    size_t offset;
    option_type type;
    char letter;
} OPTIONS[] = {
    {"output", "OUT.h5", "The HDF5 file to write; for a study, STUDY.h5 by default", AT(output),
     TEXT, 'o'},
    {"max-time", "TIME", "Stop, ready to resume, after 90s, 50m, 2h or 1:30:00", AT(max_seconds),
     DURATION, 0},
    {"update", nullptr, "Accept a changed study, and keep the results that still apply", AT(update),
     FLAG, 0},
    {"count", "N", "How many", AT(count), COUNT, 'n'},
    {"csv", nullptr, "Print the leaderboard as CSV", AT(csv), FLAG, 0},
    {"table", "NAME",
     "Print as CSV. summary: leaderboard, trust, findings, outliers, effects, contrasts or "
     "progress. analyze: summary, "
     "layers, "
     "elements, objects or hot",
     AT(table), TEXT, 0},
    {"maximize", "COLUMN", "An output, input, derived column or build_rate; repeatable",
     AT(maximized), WORDS, 0},
    {"minimize", "COLUMN", "The same", AT(minimized), WORDS, 0},
    {"target", "COLUMN=VALUE", "Comes as close to the value as possible; repeatable", AT(targets),
     WORDS, 0},
    {"require", "RULE", "What a new print must meet, as in 'porosity<=2%'; repeatable",
     AT(requirements), WORDS, 0},
    {"probability", "P", "That a print succeeds and meets all rules; 0.9 by default",
     AT(probability), PROBABILITY, 0},
    {"tolerance", "INPUT=DRIFT",
     "The rules hold throughout this drift, as in laser_power_w=5%; repeatable", AT(tolerances),
     WORDS, 0},
    {"fix", "INPUT=VALUE", "Holds an input at a value; repeatable", AT(fixes), WORDS, 0},
    {"candidates", "FILE.csv", "Pick from these settings", AT(candidates), TEXT, 0},
    {"model", "NAME", "Use this model, not the default answer", AT(model), TEXT, 0},
    {"set", "KEY=VALUE", "Overrides a study key, as in network.epochs=100; repeatable",
     AT(assignments), WORDS, 0},
    {"help", nullptr, "Show this", AT(help), FLAG, 'h'},
};

enum { FIRST_LONG = 256, OPERAND = 1 };

static bool takes(const ams_command *command, const char *name) {
    AMS_SCRATCH(scratch);
    return strcmp(name, "help") == 0 || strstr(command->options, ams_format(scratch, " %s ", name));
}

/* Sets `options` to those that `command` takes, owned by `arena`, and returns their count. */
static size_t list_options(ams_arena *arena, const ams_command *command,
                           struct option_row **options) {
    size_t count = 0;
    *options = nullptr;
    for (auto process = ams_processes; takes(command, "DETAILS") && *process; process++)
        for (size_t i = 0; i < (*process)->detail_count; i++) {
            const ams_detail *detail = &(*process)->details[i];
            const char *help = ams_format(arena, "%s (%s)", detail->help, (*process)->name);
            AMS_APPEND(arena, *options, count,
                       (struct option_row){detail->name, nullptr, help, AT(detail), OWN_NAME, 0});
        }
    for (size_t i = 0; i < AMS_COUNT_OF(OPTIONS); i++)
        if (takes(command, OPTIONS[i].name))
            AMS_APPEND(arena, *options, count, OPTIONS[i]);
    return count;
}

static ams_status parse_duration(const char *text, double *seconds, ams_error *err) {
    static const char units[] = "smhd";
    static const double lengths[] = {1, 60, 3600, 86400};
    char *end;
    *seconds = strtod(text, &end);
    const char *unit = *end ? strchr(units, *end) : nullptr;
    size_t colons = 0;
    if (unit) {
        *seconds *= lengths[unit - units];
        end++;
    }
    for (; !unit && *end == ':'; colons++)
        *seconds = *seconds * 60 + strtod(end + 1, &end);
    /* 1:30 is minutes to SLURM and hours to most people. */
    if (*end || (colons != 0 && colons != 2) || !(*seconds > 0) || isinf(*seconds))
        return ams_fail(err, AMS_BAD_INPUT,
                        "--max-time is '%s'; give a time such as 90s, 50m, 2h or 1:30:00", text);
    return AMS_OK;
}

static ams_status parse_count(const char *text, size_t *count, ams_error *err) {
    char *end;
    const double value = strtod(text, &end);
    if (*end || !(value >= 1 && value <= AMS_MAX_ROWS) || value != floor(value))
        return ams_fail(err, AMS_BAD_INPUT, "-n is '%s'; give a whole number from 1 to %d", text,
                        AMS_MAX_ROWS);
    *count = (size_t)value;
    return AMS_OK;
}

static ams_status parse_probability(const char *text, double *probability, ams_error *err) {
    char *end;
    *probability = strtod(text, &end);
    if (*end == '%') {
        *probability /= 100;
        end++;
    }
    if (*end || !(*probability > 0 && *probability < 1))
        return ams_fail(err, AMS_BAD_INPUT,
                        "--probability is '%s'; give a number between 0 and 1, such as 0.8 or 80%%",
                        text);
    return AMS_OK;
}

static ams_status store(ams_arena *arena, const struct option_row *option, const char *value,
                        ams_arguments *arguments, ams_error *err) {
    void *field = (char *)arguments + option->offset;
    switch (option->type) {
    case FLAG:
        *(bool *)field = true;
        break;
    case TEXT:
    case OWN_NAME:
        if (*(const char **)field)
            return ams_fail(err, AMS_BAD_INPUT, "--%s repeats an earlier option; give one",
                            option->name);
        *(const char **)field = option->type == TEXT ? value : option->name;
        break;
    case WORDS:
        AMS_APPEND(arena, ((ams_words *)field)->items, ((ams_words *)field)->count, value);
        break;
    case COUNT:
        return parse_count(value, field, err);
    case PROBABILITY:
        return parse_probability(value, field, err);
    case DURATION:
        return parse_duration(value, field, err);
    }
    return AMS_OK;
}

static ams_status read_options(ams_arena *arena, const ams_command *command, int argc, char **argv,
                               ams_arguments *arguments, ams_error *err) {
    struct option_row *options;
    const size_t count = list_options(arena, command, &options);
    struct option *longs = ams_new(arena, struct option, count + 1);
    const char *shorts = "-:"; /* operands come in order, and a missing value is told apart */
    for (size_t i = 0; i < count; i++) {
        const struct option_row *option = &options[i];
        longs[i] =
            (struct option){option->name, option->value != nullptr, nullptr, FIRST_LONG + (int)i};
        if (option->letter)
            shorts = ams_format(arena, "%s%c%s", shorts, option->letter, option->value ? ":" : "");
    }
    optind = 0; /* restarts getopt_long, since the C API parses more than one command line */
    for (int found; (found = getopt_long(argc, argv, shorts, longs, nullptr)) != -1;) {
        if (found == '?' || found == ':')
            return ams_fail(err, AMS_BAD_INPUT, "%s %s; see `amstudy %s --help`",
                            optopt > 0 && optopt < FIRST_LONG ? ams_format(arena, "-%c", optopt)
                                                              : argv[optind - 1],
                            found == ':' ? "needs a value" : "is not an option here",
                            command->name);
        if (found == OPERAND)
            AMS_APPEND(arena, arguments->operands.items, arguments->operands.count, optarg);
        for (size_t i = 0; i < count; i++)
            if (found == FIRST_LONG + (int)i || found == options[i].letter)
                AMS_TRY(store(arena, &options[i], optarg, arguments, err));
    }
    return AMS_OK;
}

ams_status ams_arguments_parse(ams_arena *arena, const ams_command *command, int argc, char **argv,
                               ams_arguments *arguments, ams_error *err) {
    AMS_TRY(read_options(arena, command, argc, argv, arguments, err));
    if (optind < argc && !takes(command, "--"))
        return ams_fail(err, AMS_BAD_INPUT, "%s takes no solver options; drop them from '--' on",
                        command->name);
    for (int i = optind; i < argc; i++)
        arguments->solver_options =
            i == optind ? argv[i] : ams_format(arena, "%s %s", arguments->solver_options, argv[i]);
    const size_t given = arguments->operands.count;
    if (!arguments->help && (given < command->least_operands || given > command->most_operands))
        return ams_fail(err, AMS_BAD_INPUT, "usage: amstudy %s %s; see `amstudy %s --help`",
                        command->name, command->operands, command->name);
    return AMS_OK;
}

void ams_print_processes() {
    puts("\nProcesses:");
    for (auto process = ams_processes; *process; process++)
        printf("  %-14s %s\n", (*process)->name, (*process)->help);
}

void ams_arguments_help(const ams_command *command) {
    AMS_SCRATCH(scratch);
    printf("Usage: amstudy %s %s [OPTIONS]\n\n%s.\n\n", command->name, command->operands,
           command->help);
    struct option_row *options;
    const size_t count = list_options(scratch, command, &options);
    for (const struct option_row *option = options; option < options + count; option++)
        printf("  %-3s %-22s %s\n",
               option->letter ? ams_format(scratch, "-%c,", option->letter) : "",
               ams_format(scratch, "--%s %s", option->name, option->value ? option->value : ""),
               option->help);
    if (takes(command, "--"))
        printf("      %-22s %s\n", "-- OPTIONS", "For PETSc, as in -- -ts_type bdf");
    if (takes(command, "PROCESSES"))
        ams_print_processes();
}

ams_overrides ams_arguments_overrides(const ams_arguments *arguments) {
    return (ams_overrides){arguments->assignments.items, arguments->assignments.count,
                           .solver_options = arguments->solver_options};
}
