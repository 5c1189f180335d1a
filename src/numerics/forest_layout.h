/* How a forest lies in its array: a header, then each tree's nodes, one double to a node. */
#pragma once

#include <stdint.h>

#include "numerics/forest.h"

/* A leaf predicts centre + scale × value. */
enum { FOREST_TREES, FOREST_TREE_NODES, FOREST_CENTRE, FOREST_SCALE, FOREST_HEADER };

enum { FOREST_COLUMN_BITS = 12, FOREST_MAX_COLUMN = (1 << FOREST_COLUMN_BITS) - 1 };

/* The next node lies `skip` further on, and one more if the row's column exceeds `value`. A leaf
 * skips 0 and reads column 0, which holds −∞, so a walk that reaches it stays there. With `value`
 * as its high word, a node is always a finite double. */
typedef struct __attribute__((may_alias)) {
    uint32_t link; /* skip << FOREST_COLUMN_BITS | column */
    float value;
} ams_forest_node;

_Static_assert(sizeof(ams_forest_node) == sizeof(double), "a node is stored as one double");

/* Rows as the trees read them. */
typedef struct {
    float *at; /* [rows][cols]: −∞, then the columns of x */
    size_t cols;
} ams_forest_rows;

ams_forest_rows ams_forest_get_rows(ams_arena *arena, ams_matrix x);

/* Sets `leaves`, [count], to the value of the leaf that each listed row reaches. */
void ams_forest_walk(const ams_forest_node *tree, ams_forest_rows x, const uint32_t *rows,
                     size_t count, float *leaves);
