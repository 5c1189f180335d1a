/* The study keys of the network learner. */
#pragma once

#include "model/model_config.h"

typedef enum { AMS_PRIOR_PHYSICS, AMS_PRIOR_CALIBRATED, AMS_PRIOR_FOREST } ams_prior_source;

/* A choice is held as its index in the list beside it. */
typedef struct {
    bool loss, hyb, upd;      /* the switches */
    int prior;                /* an ams_prior_source */
    ams_numbers prior_ranges; /* `prior.inputs`; may be empty */
    ams_counts hidden;
    int activation;       /* relu, sigmoid, tanh */
    int output;           /* linear, sigmoid */
    int loss_function;    /* rmse, mse */
    int transfer_first;   /* upper, all */
    int scale_per_domain; /* shared, per_domain */
    size_t epochs, batch, pretrain_epochs, pretrain_batch;
    double learning_rate, pretrain_learning_rate, l1, l2;
    ams_numbers penalties; /* the five weights of Eq. 16 */
    size_t ensemble, behaviour;
    double behaviour_shrinkage;
} ams_network_options;

extern const ams_option_table ams_network_option_table;

static inline ams_network_options *ams_dnn_get_options(const ams_model_config *config) {
    return ams_model_config_get_options(config, &ams_network_option_table);
}
