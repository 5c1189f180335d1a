/* Dense row-major matrices of doubles. NaN marks a missing value. */
#pragma once

#include <math.h>

#include "base/arena.h"

/* A view, passed by value. */
typedef struct {
    double *at; /* [rows][cols] */
    size_t rows, cols;
} ams_matrix;

typedef struct {
    double lo, hi;
} ams_range;

static inline double *ams_row(ams_matrix m, size_t row) {
    return m.at + row * m.cols;
}

static inline ams_matrix ams_matrix_slice(ams_matrix m, size_t first_row, size_t rows) {
    return (ams_matrix){ams_row(m, first_row), rows, m.cols};
}

/* NaN stays NaN. */
static inline double ams_clamp(double value, ams_range range) {
    return value < range.lo ? range.lo : value > range.hi ? range.hi : value;
}

static inline bool ams_within(double value, ams_range range) {
    return value >= range.lo && value <= range.hi;
}

ams_matrix ams_matrix_zeros(ams_arena *arena, size_t rows, size_t cols);
ams_matrix ams_matrix_missing(ams_arena *arena, size_t rows, size_t cols);

/* A copy of the listed rows. */
ams_matrix ams_matrix_take(ams_arena *arena, ams_matrix m, const size_t *rows, size_t count);

/* What the present values of one column are like. With none, every double is NaN. */
typedef struct {
    size_t count;
    double mean, sd; /* sd divides by count - 1, and is 0 for one value */
    ams_range range;
} ams_column_stats;

/* Inline, so that a caller who uses only `count` or `range` does not pay for the divisions. */
[[gnu::always_inline]] static inline ams_column_stats ams_matrix_stats(ams_matrix m, size_t col) {
    ams_column_stats stats = {0, 0, 0, {INFINITY, -INFINITY}};
    double squares = 0;
    for (size_t i = 0; i < m.rows; i++) {
        const double value = ams_row(m, i)[col];
        if (isnan(value))
            continue;
        const double step = value - stats.mean; /* Welford's update */
        stats.mean += step / (double)++stats.count;
        squares += step * (value - stats.mean);
        stats.range = (ams_range){AMS_MIN(stats.range.lo, value), AMS_MAX(stats.range.hi, value)};
    }
    if (stats.count == 0)
        return (ams_column_stats){0, NAN, NAN, {NAN, NAN}};
    stats.sd = stats.count > 1 ? sqrt(squares / (double)(stats.count - 1)) : 0;
    return stats;
}

/* The indices that sort `values` upward. Ties keep their order, and NaN comes last. */
size_t *ams_argsort(ams_arena *arena, const double *values, size_t count);
