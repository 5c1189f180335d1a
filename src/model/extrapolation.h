/* How far a setting lies outside the training rows' ranges, in the inputs that the physics knows.
 * A training domain is a flat array of ams_training_domain_size numbers. */
#pragma once

#include "process/domain.h"

size_t ams_training_domain_size(const ams_schema *schema);

/* Fills `domain` with the ranges and labels of `x`, whatever the study declares. */
void ams_training_domain_compute(const ams_schema *schema, ams_matrix x, double *domain);

/* One unit of distance is a change that may bring in new physics: a factor of e in an input that
 * spans decades, and otherwise an eighth of the input's plausible range. */
double ams_training_domain_compute_squared_distance(const ams_schema *schema, const double *domain,
                                                    const double *setting);
