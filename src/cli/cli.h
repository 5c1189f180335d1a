/* The commands, and what they share. */
#pragma once

#include "base/note.h"
#include "parallel/communicator.h"
#include "results/model_selection.h"

enum {
    AMS_SETTING_DIGITS = 12, /* enough to repeat what was typed, without conversion noise */
    AMS_RESULT_DIGITS = 7,
};

typedef struct {
    const char **items;
    size_t count;
} ams_words;

/* A command line. Options that were not given are null, 0 or empty. */
typedef struct {
    ams_words operands, assignments, maximized, minimized, targets, requirements, tolerances, fixes;
    const char *output, *model, *table, *detail, *candidates;
    const char *solver_options;
    double max_seconds, probability;
    size_t count;
    bool update, csv, help;
} ams_arguments;

typedef ams_status ams_command_function(ams_arena *arena, ams_communicator *communicator,
                                        const ams_arguments *arguments, ams_error *err);

typedef struct {
    const char *name, *operands, *help;
    /* The long names that it takes, each with a space on both sides. DETAILS stands for every
     * process's ams_detail names, and PROCESSES lists the processes in its help. */
    const char *options;
    size_t least_operands, most_operands;
    bool collective; /* every rank runs it; otherwise rank 0 alone does */
    ams_command_function *run;
} ams_command;

/* Ends with a null name. */
extern const ams_command ams_commands[];

ams_status ams_command_find(ams_arena *arena, const char *name, const ams_command **command,
                            ams_error *err);

ams_command_function ams_command_analyze, ams_command_run, ams_command_init, ams_command_keys,
    ams_command_check, ams_command_design, ams_command_simulate, ams_command_summary,
    ams_command_predict, ams_command_optimize, ams_command_suggest, ams_command_sensitivity;
ams_command_function ams_command_domain;

/* arguments.c. `argv[0]` is the command's name. */
ams_status ams_arguments_parse(ams_arena *arena, const ams_command *command, int argc, char **argv,
                               ams_arguments *arguments, ams_error *err);
void ams_print_processes();
void ams_arguments_help(const ams_command *command);
ams_overrides ams_arguments_overrides(const ams_arguments *arguments);

/* destination.c. Every command writes its table through this writer, which `arena` owns. */
ams_csv_writer *ams_output_create_writer(ams_arena *arena, ams_dialect dialect);
/* Until `arena` is cleared, this thread's table goes to `recording`, and not to standard output. */
void ams_output_attach_recording(ams_arena *arena, ams_csv_recording *recording);

/* messages.c: the notes that several commands share. */
void ams_note_simulated(const ams_study *study);
void ams_note_uncalibrated(const ams_physics *physics);
/* Names the materials of the study, and of `settings`, that have no card. */
void ams_note_materials(const ams_study *study, ams_matrix settings);
void ams_note_unused(const ams_study *study);
void ams_note_confounding(const ams_domain *domain);
/* Names the inputs that the data has, and that every row of `settings` lacks. */
void ams_note_unknown_inputs(const ams_study *study, ams_matrix settings);
void ams_note_ignored(const ams_study *study, const ams_request *request);
/* Which model answers for each output, and whether it rests on real measurements. */
void ams_note_choice(const ams_results *results, const ams_choice *choice);

/* The lines of the data whose measurements the default answer discounts. */
void ams_note_outliers(const ams_study *study, ams_outliers outliers);

/* echo.c: writes the rows of a request with columns added. A column of the request that has an
 * added column's name is left out if it is empty, and otherwise gets the prefix "given_". */
typedef struct {
    ams_csv_writer *writer;
    const ams_csv_table *csv;
    bool *kept; /* [CSV table columns] */
} ams_echo;

ams_echo ams_echo_begin(ams_arena *arena, const ams_csv_table *csv, ams_words added);
void ams_echo_row(const ams_echo *echo, size_t row, const double *added, size_t count);

/* predictions.c: each output with its interval's ends, and then `extrapolated`. */
ams_words ams_list_prediction_headers(ams_arena *arena, const ams_schema *schema);
/* Makes `table`, [rows of x][those headers], even if it fails as ams_results_predict does. */
ams_status ams_tabulate_predictions(ams_arena *arena, ams_results *results,
                                    const ams_choice *choice, ams_matrix x, ams_matrix *table,
                                    ams_error *err);

/* A setting's cell: its number, or its label's text. */
void ams_put_setting(ams_csv_writer *writer, const ams_study *study, size_t input, double value);
