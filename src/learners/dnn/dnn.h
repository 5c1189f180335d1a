/* What the files of the network learner share: one training set's network, and how settings and
 * measurements become its inputs and targets. */
#pragma once

#include "learners/dnn/prior.h"
#include "model/features.h"
#include "numerics/network/network.h"

/* Scales are held as [columns][AMS_SCALE_SIZE]: a value v becomes (v - origin) / width. NaN marks a
 * column that nothing is known of. */
enum { AMS_ORIGIN, AMS_WIDTH, AMS_SCALE_SIZE };

typedef struct {
    const ams_model_config *config;
    ams_workspace *workspace;
    const ams_training_set *training;
    ams_matrix seen; /* the settings of the rows that it may use, the user's own first */
    ams_matrix x, y; /* the rows that it trains on: each has a measurement */
    size_t own;      /* so many of these are the user's machine */

    /* The prior's design is drawn and scaled by the second of each. Their features match up. */
    ams_domain domain, prior_domain;
    ams_features features, prior_features;

    ams_numbers sources; /* the label code of each behaviour vector */
    double own_source;   /* the code that stands for a missing one */
    ams_network_shape shape;
    ams_prior feature_prior;

    /* The learned array, in its order. */
    double *summary; /* of the pre-training prior, or else of the feature prior */
    ams_matrix output_scales, hybrid_scales;
    ams_matrix weights; /* [ensemble][network size] */
    double *feature_prior_learned;
} ams_dnn;

/* Sets up what follows from the training set alone. It points into `learned`, and leaves it as it
 * is. */
ams_dnn ams_dnn_plan(ams_arena *arena, const ams_model_config *config, ams_workspace *workspace,
                     const ams_training_set *training, double *learned);

/* No subset of these rows has a larger network, or learns more numbers. */
ams_network_shape ams_dnn_largest_shape(const ams_model_config *config,
                                        const ams_training_set *training);
size_t ams_dnn_size(const ams_model_config *config, const ams_training_set *training);

ams_network_shape ams_dnn_shape(const ams_model_config *config, size_t inputs, size_t groups);

/* The prior that `summary` is of. */
ams_prior_kind ams_dnn_summarised(const ams_model_config *config);

/* Whether the pre-trained first layer is kept, and not drawn anew. */
bool ams_dnn_keeps_first_layer(const ams_dnn *dnn);

/* The behaviour vector of a setting, or AMS_NO_GROUP. A related row that names no source has none;
 * any other such row is the user's machine. */
size_t ams_dnn_group(const ams_dnn *dnn, const double *setting, bool related);

/* The indices of the rows that hold some value. */
ams_counts ams_rows_with_value(ams_arena *arena, ams_matrix m);

/* ---- Scaling ---- */

/* Fills the scales that suit the rows of `y` and of `more` together, which may have none. */
void ams_dnn_scale_outputs(const ams_model_config *config, ams_matrix y, ams_matrix more,
                           ams_matrix scales);
void ams_dnn_scale_hybrids(const ams_dnn *dnn, ams_matrix hybrids);

/* From an output's own units to the network's, and back. Infinities pass. */
double ams_dnn_encode(const ams_output *output, const double *scale, double value);
double ams_dnn_decode(const ams_output *output, const double *scale, double value);

ams_matrix ams_dnn_targets(ams_arena *arena, const ams_model_config *config, ams_matrix scales,
                           ams_matrix y);

/* The features, then the hybrids; one column of zeros if there is neither. A row whose hybrids the
 * feature prior could not give has NaN. */
ams_matrix ams_dnn_inputs(ams_arena *arena, const ams_dnn *dnn, const ams_features *features,
                          ams_matrix x, ams_matrix hybrids);

/* ---- Training ---- */

/* One training set on its way through the two trainings. */
typedef struct {
    ams_dnn dnn;
    ams_network_shape prior_shape;
    ams_network_job prior_job, job; /* what the ensemble's members share */
    ams_hash prior_hash;            /* of all that the pre-training depends on */
    ams_matrix prior_scales;
    ams_matrix pretrained; /* [ensemble][size] */
    bool remembered;       /* `pretrained` came from the cache, or is another training set's */
    ams_matrix curves;     /* [ensemble][epochs] */
} ams_dnn_training_state;

/* Fits the priors and the scales of `t->dnn`, and fills in the rest. */
ams_status ams_dnn_prepare(ams_arena *arena, ams_dnn_training_state *t, ams_error *err);

ams_status ams_dnn_fit(const ams_model_config *config, ams_workspace *workspace, ams_fit *fits,
                       size_t count, ams_error *err);
