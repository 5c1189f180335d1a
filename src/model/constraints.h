/* The physical constraints on predictions: what `+loss` penalises, and what the score counts. */
#pragma once

#include "model/learner.h"
#include "numerics/network/network.h"

/* The indices into `weights`. */
enum {
    AMS_WEIGHT_FIRST_LOWER, /* the bounds of the first output */
    AMS_WEIGHT_FIRST_UPPER,
    AMS_WEIGHT_OTHER_LOWER, /* those of any other */
    AMS_WEIGHT_OTHER_UPPER,
    AMS_WEIGHT_ORDER, /* the process's order, and the study's trends */
};

/* The penalties read predictions in the outputs' own units, with the rows taken in `order`. */
typedef struct {
    size_t *order; /* [rows] */
    ams_penalty *penalties;
    size_t count;
} ams_constraints;

/* A trend with an input is tested on those settings that differ in that input alone. */
ams_constraints ams_constraints_at(ams_arena *arena, const ams_model_config *config,
                                   ams_workspace *workspace, ams_numbers weights, ams_matrix x);

/* The design, and then a twin of each point if some trend with an input needs one. */
ams_matrix ams_constraints_points(ams_arena *arena, const ams_schema *schema, ams_matrix design);

/* Where a score looks: the tested settings `x`, and for each trend with an input a twin of each,
 * which takes that input from one of the `donors`. */
ams_matrix ams_constraints_probes(ams_arena *arena, const ams_schema *schema, ams_matrix x,
                                  ams_matrix donors);

/* The unweighted sum of the penalties on unclipped predictions `y`, [rows][outputs], at `x`. */
double ams_inconsistency(const ams_model_config *config, ams_workspace *workspace, ams_matrix x,
                         ams_matrix y);
