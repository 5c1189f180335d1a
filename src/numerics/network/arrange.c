/* Arranges points as the leaves of a k-d tree, a patch to a leaf. */
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "numerics/network/plan.h"

static size_t widest_column(ams_matrix points, const size_t *order, size_t count) {
    size_t widest = 0;
    double most = 0;
    for (size_t j = 0; j < points.cols; j++) {
        ams_range range = {INFINITY, -INFINITY};
        for (size_t i = 0; i < count; i++) {
            const double value = ams_row(points, order[i])[j];
            range = (ams_range){AMS_MIN(value, range.lo), AMS_MAX(value, range.hi)};
        }
        if (range.hi - range.lo > most) {
            most = range.hi - range.lo;
            widest = j;
        }
    }
    return widest;
}

/* Brings the `lower` least points along the widest column to the front. */
static void divide(ams_matrix points, size_t *order, size_t count, size_t lower) {
    AMS_SCRATCH(scratch);
    const size_t column = widest_column(points, order, count);
    const size_t *before = ams_duplicate(scratch, order, count, sizeof *order);
    double *values = ams_new(scratch, double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = ams_row(points, before[i])[column];
    const double cut =
        gsl_stats_select(ams_duplicate(scratch, values, count, sizeof *values), 1, count, lower);
    size_t below = 0, level = 0;
    for (size_t i = 0; i < count; i++) {
        below += values[i] < cut;
        level += values[i] == cut;
    }
    size_t next[] = {0, below, below + level};
    for (size_t i = 0; i < count; i++)
        order[next[!(values[i] < cut) + !(values[i] <= cut)]++] = before[i];
}

static void arrange(ams_matrix points, size_t *order, size_t count) {
    if (count <= AMS_PATCH_POINTS)
        return;
    const size_t patches = (count + AMS_PATCH_POINTS - 1) / AMS_PATCH_POINTS;
    const size_t lower = patches / 2 * AMS_PATCH_POINTS;
    divide(points, order, count, lower);
    arrange(points, order, lower);
    arrange(points, order + lower, count - lower);
}

size_t *ams_network_arrange(ams_arena *arena, ams_matrix points) {
    size_t *order = ams_new(arena, size_t, points.rows);
    for (size_t i = 0; i < points.rows; i++)
        order[i] = i;
    arrange(points, order, points.rows);
    return order;
}
