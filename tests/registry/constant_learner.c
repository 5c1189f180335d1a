/* A learner for testing the registry: it predicts its option `constant.level` everywhere. */
#include "learners/registry.h"

typedef struct {
    double level;
} constant_options;

#define AMS_OPTIONS constant_options
static const ams_study_key KEYS[] = {
    {"constant.level", "7", "The value of every prediction",
     AMS_OPTION_WITHIN(NUMBER, level, 0, 50)},
    {},
};
static const ams_option_table OPTION_TABLE = {sizeof(AMS_OPTIONS), KEYS};

static size_t count_learned(const ams_model_config *, const ams_training_set *) {
    return 1;
}

static ams_status fit_level(const ams_model_config *config, ams_workspace *,
                            const ams_training_set *, double *learned, ams_error *) {
    const constant_options *options = ams_model_config_get_options(config, &OPTION_TABLE);
    *learned = options->level;
    return AMS_OK;
}

static ams_status open_level(ams_arena *arena, const ams_model_config *, ams_workspace *,
                             const ams_training_set *, const double *learned,
                             ams_predictor **predictor, ams_error *) {
    *predictor = ams_duplicate(arena, learned, 1, sizeof *learned);
    return AMS_OK;
}

static ams_status predict_level(ams_predictor *predictor, ams_matrix x, ams_predictive *out,
                                ams_error *) {
    for (size_t i = 0; i < x.rows * out->value.cols; i++)
        out->value.at[i] = *(const double *)predictor;
    return AMS_OK;
}

const ams_learner ams_constant_learner = {
    .name = "constant",
    .help = "a level that the study file sets",
    .option_tables = {&OPTION_TABLE},
    .interval_learner = &ams_gp_learner,
    .size = count_learned,
    .fit = fit_level,
    .open = open_level,
    .predict = predict_level,
};
