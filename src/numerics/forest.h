/* A regression forest of one output (Breiman, 2001): arrays in, arrays out.
 *
 * A grown forest is a flat array of doubles with no pointers, so it can be stored as it is. */
#pragma once

#include "amstudy/error.h"
#include "base/matrix.h"
#include "base/random.h"

typedef struct {
    size_t trees;
    size_t min_leaf; /* the fewest distinct rows in a leaf */
    double features; /* the share of columns tried at each split */
    /* Extremely randomised trees (Geurts et al., 2006): each column tried gets one random cut. Each
     * tree then leaves out one group in eight, in place of a bootstrap. */
    bool random_cuts;
    size_t max_nodes; /* of all trees together; 0 means 2^22, which is 32 MB */
} ams_forest_shape;

/* Each array is [rows]. */
typedef struct {
    ams_matrix x; /* all finite; there is at least one row, and there may be no columns */
    const double *y;
    const size_t *groups; /* rows with one number are drawn together; null for a group each */
    size_t group_count;
} ams_forest_data;

/* How many doubles hold a forest grown on at most so many rows. It stays near `max_nodes` at most:
 * on a table that would need more, the trees take larger leaves. */
size_t ams_forest_size(ams_forest_shape shape, size_t rows);

/* Values of x that are equal in single precision count as equal. Unless null, `out_of_bag`,
 * [rows][2], gets the mean and the standard deviation of each row's predictions by the trees that
 * did not draw it, or NaN if all did. */
ams_status ams_forest_grow(ams_forest_shape shape, ams_forest_data data, ams_hash seed,
                           double *forest, double *out_of_bag, ams_error *err);

/* `mean` is [rows of x]. So is `spread`, the standard deviation among trees, which may be null. */
void ams_forest_predict(const double *forest, ams_matrix x, double *mean, double *spread);
