/* Turns settings into the numbers that a black-box learner takes, by the training rows alone. */
#pragma once

#include "process/schema.h"

/* Results files store it as it lies in memory, so every member is 8 bytes wide. */
typedef struct {
    size_t input;
    double level;         /* the label code that this feature is 1 for; NaN for a number */
    double origin, scale; /* a number becomes (value - origin) / scale */
    double typical;       /* what stands in for a missing value, after scaling */
    bool is_logarithmic;  /* the value is replaced by its logarithm first */
} ams_feature;

typedef struct {
    ams_feature *items;
    size_t count;
} ams_features;

/* A feature for each number that varies in `x`, scaled to [0, 1] over its declared range or else
 * over `x`, on its own scale; and one for each level of a label that varies. Simulator columns are
 * left out, and so is the source unless `with_source`. There may be none. */
ams_features ams_features_create(ams_arena *arena, const ams_schema *schema, ams_matrix x,
                                 bool with_source);

/* How many that gives with the source, found far faster. */
size_t ams_features_count(const ams_schema *schema, ams_matrix x);

/* [rows][features] */
ams_matrix ams_features_apply(ams_arena *arena, const ams_features *features, ams_matrix x);
