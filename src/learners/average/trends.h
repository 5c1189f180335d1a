/* Makes a model's values obey the study's `rises_with` and `falls_with`.
 *
 * For trends along inputs, the model is evaluated on a fixed grid over those inputs, the grid is
 * made monotone, and the row is corrected by it. An output that follows another output, and no
 * input, becomes a monotone function of that one if it has no other cause. */
#pragma once

#include "model/learner.h"

/* The model without its trends. */
typedef struct {
    const ams_schema *schema;
    ams_status (*predict)(void *context, ams_matrix x, ams_predictive *out, ams_error *err);
    void *context;
    ams_cache *cache;
    ams_hash hash; /* of all that its predictions depend on */
} ams_unconstrained_model;

size_t ams_trends_size(const ams_schema *schema);

/* Fills `learned`, [ams_trends_size], from the user's settings `x`. */
ams_status ams_trends_fit(const ams_unconstrained_model *model, ams_matrix x, double *learned,
                          ams_error *err);

/* Shifts `out`, the model's distribution at `x`, and widens it by the shift. */
ams_status ams_trends_apply(const ams_unconstrained_model *model, const double *learned,
                            ams_matrix x, ams_predictive *out, ams_error *err);
