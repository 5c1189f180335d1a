/* Makes a learner out of one that learns a single output, from the rows that measure it. An output
 * with no such row is predicted as NaN. */
#pragma once

#include "model/features.h"
#include "model/learner.h"

/* What a single-output learner knows both when it fits and when it predicts. */
typedef struct {
    const ams_model_config *config;
    size_t output;
    ams_isa isa;
    ams_features features; /* the source among them; a label's rarest levels may be left out */
} ams_output_context;

/* There is at least one row. */
typedef struct {
    ams_output_context context;
    ams_hash seed;
    ams_matrix x;            /* [rows][inputs] */
    double *y;               /* [rows] */
    const size_t *rows;      /* [rows]: their indices in the whole training set, rising */
    size_t target_row_count; /* as in ams_training_set */
} ams_output_training_set;

typedef struct {
    ams_output_context context;
    const double *learned;
    struct ams_single_output_state *state; /* each learner's own type, made by `open` */
} ams_output_fit;

typedef struct {
    bool ignores_related_rows; /* whenever the user has rows of their own */
    /* An upper bound on the learned numbers, for at most `feature_count` features. */
    size_t (*size)(const ams_model_config *config, size_t row_count, size_t feature_count);
    ams_status (*fit)(const ams_output_training_set *training, double *learned, ams_error *err);
    /* Optional: sets `fitted->state`. */
    void (*open)(ams_arena *arena, ams_output_fit *fitted);
    /* Fills the values and the mixture of its own output. */
    void (*predict)(const ams_output_fit *fitted, ams_matrix x, ams_predictive *out);
    /* Optional, as in ams_learner. `x` holds all the user's rows. */
    void (*predict_left_out)(const ams_output_fit *fitted, const ams_output_training_set *training,
                             ams_matrix x, ams_predictive *out);
    void (*list_outliers)(ams_arena *arena, const ams_output_fit *fitted, ams_outliers *outliers);
} ams_single_output_learner;

size_t ams_per_output_size(const ams_single_output_learner *single, const ams_model_config *config,
                           const ams_training_set *training);
ams_status ams_per_output_fit(const ams_single_output_learner *single,
                              const ams_model_config *config, const ams_workspace *workspace,
                              const ams_training_set *training, double *learned, ams_error *err);
ams_predictor *ams_per_output_open(const ams_single_output_learner *single, ams_arena *arena,
                                   const ams_model_config *config, const ams_workspace *workspace,
                                   const double *learned);
ams_status ams_per_output_predict(ams_predictor *predictor, ams_matrix x, ams_predictive *out,
                                  ams_error *err);

/* For a learner whose `single` has these functions. */
ams_status ams_per_output_predict_left_out(ams_predictor *predictor,
                                           const ams_training_set *training, ams_predictive *out,
                                           ams_error *err);
void ams_per_output_list_outliers(ams_arena *arena, const ams_predictor *predictor,
                                  ams_outliers *outliers);

/* Defines `learner` from `single` and its other fields. A learner's functions are not told whose
 * they are, as one learner may call another with its own config. */
#define AMS_PER_OUTPUT_LEARNER(learner, single, ...)                                               \
    static size_t learner##_size(const ams_model_config *config,                                   \
                                 const ams_training_set *training) {                               \
        return ams_per_output_size(&(single), config, training);                                   \
    }                                                                                              \
    static ams_status learner##_fit(const ams_model_config *config, ams_workspace *workspace,      \
                                    const ams_training_set *training, double *learned,             \
                                    ams_error *err) {                                              \
        return ams_per_output_fit(&(single), config, workspace, training, learned, err);           \
    }                                                                                              \
    static ams_status learner##_open(                                                              \
        ams_arena *arena, const ams_model_config *config, ams_workspace *workspace,                \
        const ams_training_set *, const double *learned, ams_predictor **predictor, ams_error *) { \
        *predictor = ams_per_output_open(&(single), arena, config, workspace, learned);            \
        return AMS_OK;                                                                             \
    }                                                                                              \
    const ams_learner learner = {__VA_ARGS__, .size = learner##_size, .fit = learner##_fit,        \
                                 .open = learner##_open, .predict = ams_per_output_predict}

static inline const ams_output *ams_output_context_get_output(const ams_output_context *context) {
    return &context->config->schema->outputs[context->output];
}

/* The mean and standard deviation of `y`, [count]. Where it does not vary, the latter is a wide
 * estimate from `bounds` or the magnitude, which narrows as equal measurements add up. */
ams_column_stats ams_measurement_stats(double *y, size_t count, ams_range bounds);

static inline ams_column_stats
ams_output_training_set_compute_stats(const ams_output_training_set *training) {
    return ams_measurement_stats(training->y, training->x.rows,
                                 ams_output_context_get_output(&training->context)->bounds);
}
