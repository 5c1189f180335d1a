/* A kind of model, as a table of functions.
 *
 * `fit` reduces a training set to a flat array of learned numbers, and `open` makes a predictor
 * from them, without optimising or factorising anything. Scoring and `predict` both go through
 * `open`, and the results file stores the array as it is. The array's layout is thus part of the
 * results format. All of it must be repeatable to the bit. */
#pragma once

#include "base/cache.h"
#include "base/isa.h"
#include "model/model_config.h"
#include "model/predictive.h"
#include "process/simulator.h"

/* What one rank keeps between fits. */
typedef struct {
    ams_simulator *simulator;
    ams_cache *cache;
    ams_isa isa;
} ams_workspace;

ams_workspace *ams_workspace_create(ams_arena *arena, const ams_schema *schema, ams_isa isa);

/* A result of a fit that is worth reporting: a calibrated parameter, or a hold-out score. */
typedef struct {
    const char *name, *unit;
    double value, lo, hi;      /* lo and hi bound 90%, or are NaN */
    double prior_lo, prior_hi; /* the same before the data, or NaN */
    const char *remark;        /* such as "not pinned down by the data", or "" */
} ams_fit_diagnostic;

typedef struct {
    ams_fit_diagnostic *items;
    size_t count;
} ams_fit_diagnostics;

typedef struct {
    ams_training_set training;
    double *learned; /* [size], zeroed */
    double *curve;   /* [curve_length]: the training loss of each epoch */
} ams_fit;

/* A measurement that a fit discounted, as probably mistyped. */
typedef struct {
    size_t row, output; /* `row` indexes the training set */
    double predicted;   /* from the other rows, in the output's own unit */
} ams_outlier;

typedef struct {
    ams_outlier *items;
    size_t count;
} ams_outliers;

/* What the plan and the scheduler need to know of a config's fits. */
typedef struct {
    double cost;          /* of one fit, where a Gaussian process costs 10: a first estimate */
    size_t lane_count;    /* so many fits in one `fit_many` cost as much as one; 0 means 1 */
    size_t curve_length;  /* of ams_fit.curve */
    bool solves_design;   /* it reads the physics at the study's design */
    bool shares_by_split; /* the training sizes of one repeat share work through the cache */
    bool shares_by_model; /* that work is most of a fit, and other models share it too */
    bool divisible;       /* a batch saves little, so its fits may go to different ranks */
} ams_fit_schedule;

/* Each learner's own type, which it casts to and from. */
typedef struct ams_predictor ams_predictor;

typedef struct ams_learner {
    const char *name, *help;
    const ams_option_table *option_tables[4]; /* the study keys that it reads; ends with null */
    bool uses_physics;     /* it reads `physics`, and the solver's states at the data */
    bool requires_physics; /* it cannot serve a process that has none */
    bool needs_no_data;    /* it can serve a sweep */
    bool is_classifier;    /* it has a likelihood for binary outputs, which others regress on */
    bool combines_models;  /* its config has `members`, and it gives the study's default answer */
    bool ignores_related_rows; /* whenever the user has rows of their own */

    /* Optional. For a learner whose `predict` gives values alone: the learner that is fitted to the
     * same rows, with no options, and whose distribution it borrows. */
    const struct ams_learner *interval_learner;

    /* Optional: refuses, with AMS_BAD_INPUT, a study that it cannot serve. `all` has every row. */
    ams_status (*check)(const ams_model_config *config, const ams_training_set *all,
                        ams_error *err);
    /* Optional. Without it, a fit costs 10 and shares nothing. */
    ams_fit_schedule (*get_schedule)(const ams_model_config *config, ams_isa isa);

    /* An upper bound on how many numbers it learns from `training`. */
    size_t (*size)(const ams_model_config *config, const ams_training_set *training);

    /* A learner has `fit`, or else `fit_many`. No fit's result may depend on its neighbours. */
    ams_status (*fit)(const ams_model_config *config, ams_workspace *workspace,
                      const ams_training_set *training, double *learned, ams_error *err);
    ams_status (*fit_many)(const ams_model_config *config, ams_workspace *workspace, ams_fit *fits,
                           size_t count, ams_error *err);

    /* Every argument outlives the predictor. */
    ams_status (*open)(ams_arena *arena, const ams_model_config *config, ams_workspace *workspace,
                       const ams_training_set *training, const double *learned,
                       ams_predictor **predictor, ams_error *err);

    /* Fills `out`, which is fresh from ams_predictive_create, to its `detail`. Values are
     * unclipped, and the same at every detail below AMS_PLANNING. A row that the physics cannot
     * solve gets the value NaN, the others are still done, and the call ends with its error. */
    ams_status (*predict)(ams_predictor *predictor, ams_matrix x, ams_predictive *out,
                          ams_error *err);

    /* Optional: cross-validation without refitting. Fills `out`, which has AMS_MARGINALS detail and
     * a row for each of the user's rows of `training`, with that row's distribution given only the
     * rows at other settings. The value may stay NaN where the output is unmeasured or discounted.
     */
    ams_status (*predict_left_out)(ams_predictor *predictor, const ams_training_set *training,
                                   ams_predictive *out, ams_error *err);
    /* Optional: appends the discounted measurements among the user's rows to `outliers`. */
    void (*list_outliers)(ams_arena *arena, const ams_predictor *predictor, ams_outliers *outliers);

    /* Optional: whether it knows how `input` moves `output`, although no training row varied it. */
    bool (*knows_effect)(const ams_predictor *predictor, size_t input, size_t output);
    /* Optional: what the predictions of `output` rest on, for messages. */
    const char *(*describe_answer)(ams_arena *arena, const ams_predictor *predictor, size_t output);
    /* Optional: appends to `diagnostics`. */
    void (*report)(ams_arena *arena, const ams_predictor *predictor,
                   ams_fit_diagnostics *diagnostics);
    /* Optional: the calibrated physics behind it, or null. */
    const ams_physics *(*physics)(const ams_predictor *predictor);
} ams_learner;
