/* The penalties and their gradients, given the predictions at every point. For kernels only. */
#pragma once

#include "numerics/network/ranking.h"
#include "numerics/network/tile.h"

#define ams_penalties_create AMS_KERNEL(ams_penalties_create)
#define ams_penalties_evaluate AMS_KERNEL(ams_penalties_evaluate)
#define ams_penalties_value AMS_KERNEL(ams_penalties_value)

typedef struct {
    const ams_penalty *terms;
    size_t count, points, outputs;
    ams_lines y, gradient; /* [outputs][points] */
    ams_lines limits;      /* [count][points] */
    float *tightest; /* [count]: of those limits. Points inside it need not look up their own. */
    struct ams_family *families; /* of all the ORDER terms, in turn */
    size_t family_count;
    float *partner_by_a, *partner_by_b; /* [points]: scratch */
} ams_penalties;

ams_penalties ams_penalties_create(ams_arena *arena, const ams_penalty *terms, size_t count,
                                   size_t points, size_t outputs);

/* Returns the weighted sum of the terms on `y`, and sets `gradient`, which is 0 past the points. */
double ams_penalties_evaluate(ams_penalties *penalties);

double ams_penalties_value(const ams_penalty *penalty, ams_matrix y);
