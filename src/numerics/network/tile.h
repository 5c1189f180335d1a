/* One network's passes over a tile: as many rows of data as stay in the cache. Rows of data lie
 * along the vectors, so here they are columns. For kernels only. */
#pragma once

#include "numerics/network/plan.h"
#include "numerics/network/vector.h"

#define ams_tile_create AMS_KERNEL(ams_tile_create)
#define ams_tile_forward AMS_KERNEL(ams_tile_forward)
#define ams_tile_backward AMS_KERNEL(ams_tile_backward)

/* Columns are processed so many at a time. */
enum { COLUMN_BLOCK = 2 * LANES };

/* A line of floats for each unit, with room for whole blocks of columns. */
typedef struct {
    float *at;
    size_t stride;
} ams_lines;

static inline ams_lines ams_lines_create(ams_arena *arena, size_t lines, size_t columns) {
    /* The spare block may be read past the end, and keeps lines out of each other's cache sets. */
    const size_t stride = round_up(columns, COLUMN_BLOCK) + COLUMN_BLOCK;
    return (ams_lines){ams_new(arena, float, lines *stride), stride};
}

static inline float *ams_line(ams_lines lines, size_t line) {
    return lines.at + line * lines.stride;
}

static inline ams_lines ams_lines_from(ams_lines lines, size_t column) {
    return (ams_lines){lines.at + column, lines.stride};
}

static inline void ams_lines_set_column(ams_lines lines, size_t column, ams_matrix m, size_t row) {
    for (size_t i = 0; i < m.cols; i++)
        ams_line(lines, i)[column] = (float)ams_row(m, row)[i];
}

static inline void ams_lines_copy(ams_lines to, ams_lines from, size_t lines, size_t columns) {
    for (size_t line = 0; line < lines; line++)
        for (size_t c = 0; c < columns; c += COLUMN_BLOCK)
            foreach (v, 0, 2)
                vec_store(ams_line(to, line) + c + v * LANES,
                          vec_load(ams_line(from, line) + c + v * LANES));
}

typedef struct {
    const ams_network_plan *plan;
    float *weights;    /* [size], padded to whole pairs of vectors */
    size_t capacity;   /* in columns */
    ams_lines *values; /* [layers + 1]: the inputs of each layer, and a line of ones */
    ams_lines *deltas; /* [layers + 1]: the loss's gradient before each activation */
    /* Whether wide layers may use BLAS, whose rounding can depend on a column's position. */
    bool blas;
} ams_tile;

/* No pass will have use for more than `columns`. */
ams_tile ams_tile_create(ams_arena *arena, const ams_network_plan *plan, const double *weights,
                         size_t columns);

/* From the first of `values` to the last. */
void ams_tile_forward(const ams_tile *tile, size_t columns);

/* Follows a forward pass. Given the gradient with respect to the outputs in the last of `deltas`,
 * adds that of the layers' weights to `gradient`, and leaves that of the behaviour inputs in the
 * first of `deltas`. */
void ams_tile_backward(const ams_tile *tile, size_t columns, float *gradient);
