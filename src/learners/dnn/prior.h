/* A prior labels settings without printing them. Like a learner, it reduces a training set to a
 * flat array and is rebuilt from that. The workspace remembers the costly steps. */
#pragma once

#include "learners/dnn/options.h"
#include "learners/registry.h"

typedef enum {
    AMS_BY_NOTHING,
    AMS_BY_PHYSICS,
    AMS_BY_CALIBRATION,
    AMS_BY_SIMULATOR, /* the user's simulator columns, with a Gaussian process between them */
    AMS_BY_FOREST,    /* on the related rows, or else on the own rows */
} ams_prior_kind;

typedef struct {
    ams_prior_kind kind;
    const ams_model_config *config;
    ams_workspace *workspace;
    ams_hash hash; /* of everything that its labels depend on */
    ams_physics physics;
    ams_predictor *surrogate;
} ams_prior;

/* The pre-training prior labels the design for `+upd`, and the feature prior gives `+hyb` its extra
 * inputs. */
ams_prior_kind ams_prior_get_pretraining_kind(const ams_model_config *config);
ams_prior_kind ams_prior_get_feature_kind(const ams_model_config *config);

/* Refuses a config whose pre-training prior or feature prior has nothing to give. */
ams_status ams_prior_check(const ams_model_config *config, const ams_training_set *all,
                           ams_error *err);

/* Enough for any subset of these rows, too. */
size_t ams_prior_size(ams_prior_kind kind, const ams_model_config *config,
                      const ams_training_set *training);

/* These take the kind, config and workspace from `prior`. Fitting opens it too. `learned`, [size],
 * must outlive the prior. */
ams_status ams_prior_fit(ams_arena *arena, ams_prior *prior, const ams_training_set *training,
                         double *learned, ams_error *err);
ams_status ams_prior_open(ams_arena *arena, ams_prior *prior, const ams_training_set *training,
                          const double *learned, ams_error *err);

typedef enum { AMS_LABEL_OUTPUTS, AMS_LABEL_HYBRIDS } ams_label_kind;

size_t ams_prior_hybrid_count(ams_prior_kind kind, const ams_schema *schema);
const ams_column *ams_prior_hybrid(ams_prior_kind kind, const ams_schema *schema, size_t hybrid);

/* Makes [rows][outputs] or [rows][hybrids], with NaN for what the prior does not know. A row that
 * cannot be solved gets NaN, the others are still done, and the call ends with its error. */
ams_status ams_prior_label(ams_arena *arena, const ams_prior *prior, ams_label_kind what,
                           ams_matrix x, ams_matrix *labels, ams_error *err);

/* The same for a design: remembered, and an error only if no row can be solved. */
ams_status ams_prior_label_design(ams_arena *arena, const ams_prior *prior, ams_label_kind what,
                                  ams_matrix design, ams_matrix *labels, ams_error *err);

/* What is worth reporting once the prior itself is gone: the calibration, or the forest's hold-out
 * scores. `summary` is [summary_size]. */
size_t ams_prior_summary_size(ams_prior_kind kind, const ams_model_config *config);
ams_status ams_prior_summarise(const ams_prior *prior, const ams_training_set *training,
                               double *summary, ams_error *err);
void ams_prior_report(ams_arena *arena, ams_prior_kind kind, const ams_model_config *config,
                      const double *summary, ams_fit_diagnostics *diagnostics);
