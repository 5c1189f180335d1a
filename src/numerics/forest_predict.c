#include <float.h>
#include <math.h>

#include "numerics/forest_layout.h"

/* So many rows walk down a tree together, with no branch, so that their loads overlap. */
enum { WALKERS = 8 };

ams_forest_rows ams_forest_get_rows(ams_arena *arena, ams_matrix x) {
    const ams_forest_rows rows = {ams_new(arena, float, x.rows *(x.cols + 1)), x.cols + 1};
    for (size_t i = 0; i < x.rows; i++) {
        float *row = rows.at + i * rows.cols;
        row[0] = -INFINITY;
        for (size_t c = 0; c < x.cols; c++)
            row[c + 1] = (float)ams_clamp(ams_row(x, i)[c], (ams_range){-FLT_MAX, FLT_MAX});
    }
    return rows;
}

void ams_forest_walk(const ams_forest_node *tree, ams_forest_rows x, const uint32_t *rows,
                     size_t count, float *leaves) {
    for (size_t first = 0; first < count; first += WALKERS) {
        const ams_forest_node *node[WALKERS];
        const float *row[WALKERS];
        for (size_t w = 0; w < WALKERS; w++) {
            node[w] = tree;
            row[w] = x.at + rows[AMS_MIN(first + w, count - 1)] * x.cols;
        }
        for (uint32_t moving = 1; moving;) {
            moving = 0;
#pragma GCC unroll 8
            for (size_t w = 0; w < WALKERS; w++) {
                const uint32_t link = node[w]->link;
                moving |= link;
                node[w] += (link >> FOREST_COLUMN_BITS) +
                           (row[w][link & FOREST_MAX_COLUMN] > node[w]->value);
            }
        }
        for (size_t w = 0; w < WALKERS; w++)
            leaves[AMS_MIN(first + w, count - 1)] = node[w]->value;
    }
}

/* All rows pass through one tree while it is in the cache. */
void ams_forest_predict(const double *forest, ams_matrix x, double *mean, double *spread) {
    AMS_SCRATCH(scratch);
    const size_t trees = (size_t)forest[FOREST_TREES], nodes = (size_t)forest[FOREST_TREE_NODES];
    const ams_forest_rows rows = ams_forest_get_rows(scratch, x);
    uint32_t *all = ams_new(scratch, uint32_t, x.rows);
    float *leaves = ams_new(scratch, float, x.rows);
    double *sums = ams_new(scratch, double, x.rows), *squares = ams_new(scratch, double, x.rows);
    for (size_t i = 0; i < x.rows; i++)
        all[i] = i;
    for (size_t t = 0; t < trees; t++) {
        ams_forest_walk((const ams_forest_node *)(forest + FOREST_HEADER) + t * nodes, rows, all,
                        x.rows, leaves);
        for (size_t i = 0; i < x.rows; i++) {
            sums[i] += leaves[i];
            squares[i] += (double)leaves[i] * leaves[i];
        }
    }
    for (size_t i = 0; i < x.rows; i++) {
        const double average = sums[i] / (double)trees;
        mean[i] = forest[FOREST_CENTRE] + forest[FOREST_SCALE] * average;
        if (spread)
            spread[i] = forest[FOREST_SCALE] *
                        sqrt(fmax(0, squares[i] / (double)trees - average * average));
    }
}
