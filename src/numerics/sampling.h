/* Space-filling designs on the unit cube. */
#pragma once

#include "base/matrix.h"
#include "base/random.h"

typedef enum { AMS_LHS, AMS_MAXIMIN, AMS_SOBOL, AMS_UNIFORM } ams_sampling;

/* Fills `points` with values in (0, 1). AMS_MAXIMIN is a Latin hypercube whose closest points were
 * pushed apart; AMS_SOBOL is randomly shifted, and takes any number of columns. */
void ams_sample(ams_sampling method, ams_hash seed, ams_matrix points);

/* Returns element `position` of a fixed stratified sample of `sample_size` distinct indices below
 * `population`, in increasing order. Unlike a constant stride, it cannot alias with a factorial
 * design. `sample_size` is at most `population`. */
size_t ams_sample_index(size_t position, size_t sample_size, size_t population);
