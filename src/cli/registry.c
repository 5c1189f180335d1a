#include <string.h>

#include "base/text.h"
#include "cli/cli.h"

const ams_command ams_commands[] = {
    {"init", "PROCESS [DATA.csv]", "Write a commented study file", " PROCESSES ", 1, 2, false,
     ams_command_init},
    {"keys", "", "List every key of a study file", " ", 0, 0, false, ams_command_keys},
    {"check", "STUDY.yaml", "Validate a study; show its columns, splits and tasks", " set -- ", 1,
     1, false, ams_command_check},
    {"design", "STUDY.yaml -n N", "Choose the first N settings to print", " count set ", 1, 1,
     false, ams_command_design},
    {"simulate", "STUDY.yaml|OUT.h5 SETTINGS.csv", "Run the physics alone", " DETAILS set -- ", 2,
     2, true, ams_command_simulate},
    {"run", "STUDY.yaml", "Score and fit every model; resumes if run again",
     " output max-time update set -- ", 1, 1, true, ams_command_run},
    {"summary", "OUT.h5", "Show the leaderboard, or a running study's progress", " csv table ", 1,
     1, false, ams_command_summary},
    {"predict", "OUT.h5 SETTINGS.csv", "Predict each setting, with 90% intervals",
     " require tolerance model ", 2, 2, false, ams_command_predict},
    {"optimize", "OUT.h5 --maximize|--minimize|--target COLUMN",
     "Find the best setting that meets the rules, or the Pareto front",
     " count maximize minimize target require probability tolerance fix candidates model ", 1, 1,
     true, ams_command_optimize},
    {"suggest", "OUT.h5 -n N", "Choose the next N settings to print, ready to append to the data",
     " count maximize minimize target require fix candidates model ", 1, 1, true,
     ams_command_suggest},
    {"sensitivity", "OUT.h5", "Show how much each input matters, as Sobol indices",
     " count fix model ", 1, 1, true, ams_command_sensitivity},
    {"analyze", "PART.gcode", "Simulate every weld of a sliced part, and find its weakest layer",
     " table set output ", 1, 1, false, ams_command_analyze},
    {"domain", "OUT.h5 [SETTINGS.csv]", "List the search domain, or test settings against it",
     " count fix ", 1, 2, true, ams_command_domain},
    {0},
};

ams_status ams_command_find(ams_arena *arena, const char *name, const ams_command **command,
                            ams_error *err) {
    ams_words names = {0};
    for (*command = ams_commands; (*command)->name; ++*command) {
        if (strcmp((*command)->name, name) == 0)
            return AMS_OK;
        AMS_APPEND(arena, names.items, names.count, (*command)->name);
    }
    return ams_fail(err, AMS_BAD_INPUT, "unknown command '%s'; %s", name,
                    ams_suggest_name(arena, name, names.items, names.count));
}
