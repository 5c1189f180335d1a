#include "study/keys.h"

#define AMS_OPTIONS ams_options
#define OTHER .type = AMS_KEY_OTHER

static const ams_study_key KEYS[] = {
    {"process", nullptr, "One of the processes below", OTHER},
    {"seed", "1", "Seeds every random choice", AMS_OPTION_WITHIN(COUNT, seed, 0, 1e15)},

    {"data.file", nullptr, "Your own machine's prints: a CSV file, relative to this file", OTHER},
    {"data.where", nullptr, "Keeps the rows that match, as in {material: CuCrZr}", OTHER},
    {"data.columns", nullptr, "Maps headers, as in {porosity: {from: Voids, unit: \"%\"}}", OTHER},
    {"data.set", nullptr, "Fills a missing column, as in {wavelength_nm: 532}", OTHER},
    {"data.simulated", nullptr, "true labels the rows as simulated wherever they show", OTHER},
    {"related.file", nullptr, "Other people's prints, which are only ever trained on", OTHER},
    {"related.where", nullptr, "As for data", OTHER},
    {"related.columns", nullptr, "As for data", OTHER},
    {"related.set", nullptr, "As for data", OTHER},
    {"related.simulated", nullptr, "As for data", OTHER},
    {"use_related", "true", "Whether a model trains on other machines' rows",
     AMS_OPTION(FLAG, use_related)},
    {"use_source", "true", "Whether a model is told which machine or lab a row is from",
     AMS_OPTION(FLAG, use_source)},

    {"inputs", nullptr, "A range varies, a value fills a missing column, a new name adds one",
     OTHER},
    {"outputs", nullptr, "Measured columns to add, or which of the process's own to use", OTHER},
    {"derived", nullptr, "Columns computed from the inputs, as in {ratio: power / speed}", OTHER},
    {"constraints", nullptr, "What every planned setting satisfies, as in [\"a + b == 100\"]",
     OTHER},
    {"physics", nullptr, "material, from, calibrate, and any parameter of the process", OTHER},
    {"solver_options", nullptr, "PETSc options, as after -- on the command line", OTHER},

    {"models", nullptr, "Names, or maps of name, model and keys to override", OTHER},
    {"tune.grid", nullptr, "Values to search, as in {network.l2: [0, 0.001]}", OTHER},
    {"tune.folds", "4", "Folds inside the training rows that score the search",
     AMS_OPTION_WITHIN(COUNT, tune_folds, 2, 100)},

    {"evaluate.split", "leave_out", "How rows are set aside for testing",
     AMS_OPTION_CHOICE(evaluation.split, "leave_out", "ordered", "random", "none")},
    {"evaluate.group_by", "settings", "What stays on one side: settings, none or a column", OTHER},
    {"evaluate.test_size", nullptr, "Rows to test, or their share; a fifth if not given",
     AMS_OPTION_WITHIN(NUMBER, evaluation.test_size, 1e-6, AMS_MAX_ROWS)},
    {"evaluate.train_sizes", nullptr, "Numbers of training rows to try; all if not given",
     AMS_OPTION_WITHIN(COUNTS, evaluation.train_sizes, 1, AMS_MAX_ROWS)},
    {"evaluate.repeats", nullptr, "30 for random or shuffled splits if not given, and otherwise 1",
     AMS_OPTION_WITHIN(COUNT, evaluation.repeats, 1, 1e6)},
    {"evaluate.shuffle", "false", "Draws an ordered split's training rows at random",
     AMS_OPTION(FLAG, evaluation.shuffle)},
    {"evaluate.folds", nullptr, "Bundles the left-out groups into this many",
     AMS_OPTION_WITHIN(COUNT, evaluation.folds, 2, 1e6)},
    {"evaluate.shots", nullptr, "Rows of the left-out group that move into training",
     AMS_OPTION_WITHIN(COUNTS, evaluation.shots, 0, AMS_MAX_ROWS)},
    {"evaluate.min_group", nullptr, "Smaller groups are never left out",
     AMS_OPTION_WITHIN(COUNT, evaluation.min_group, 1, AMS_MAX_ROWS)},
    {},
};
const ams_option_table ams_study_option_table = {sizeof(AMS_OPTIONS), KEYS};
