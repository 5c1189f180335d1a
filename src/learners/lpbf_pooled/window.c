#include "learners/lpbf_pooled/window.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#include "learners/lpbf_pooled/frame.h"
#include "numerics/sampling.h"

enum { RADIUS, POWER, SPEED, HATCH, LAYER, AXES }; /* from AMS_POOLED_RADIUS on */

constexpr double EDGE_WIDTH = 0.5;  /* over which a rise sets in */
constexpr double MAX_POROSITY = 50; /* %, as of loose powder */

/* A number for each edge of a window, so that both are computed at once. */
typedef double edges __attribute__((vector_size(2 * sizeof(double))));
typedef int64_t edge_mask __attribute__((vector_size(sizeof(edges))));
enum { COLD, HOT };

/* Porosity in % rises by `slope` per unit by which offset + exponents · coordinates exceeds 0. */
typedef struct {
    edges slope, offset, exponents[AXES];
    double floor;
} window;

struct ams_windows {
    window items[AMS_WINDOW_COUNT];
};

/* The coordinates of a window's point in the unit cube. */
enum {
    ONSET,
    FLOOR,
    COLD_SLOPE,
    HOT_SLOPE,
    CONDUCTED,
    TILT,
    HOT_TILT = TILT + 4,
    DRAWS = TILT + 8
};

static window create_window(const double *unit, double onset_spread) {
    double normal[DRAWS];
    for (size_t i = 0; i < DRAWS; i++)
        normal[i] = gsl_cdf_ugaussian_Pinv(unit[i]);
    /* The melt's section lies between conduction's, radius², and a keyhole's, about P / v. It must
     * fill hatch × layer, whereas overheating depends less on those two. */
    const double conducted = unit[CONDUCTED], keyholed = 1 - conducted;
    const double fusion[AXES] = {2 * conducted, 1.3 * keyholed, -0.9 * keyholed, -0.7, -0.7};
    const double onset = -0.45 + onset_spread * normal[ONSET];
    window w = {.floor = 0.5 * pow(3, normal[FLOOR]),
                .slope = {15 * pow(2, normal[COLD_SLOPE]), 1.5 * pow(3, normal[HOT_SLOPE])},
                .offset = {onset, -onset - 0.3},
                .exponents = {{-fusion[RADIUS], fusion[RADIUS]}}};
    for (size_t j = POWER; j < AXES; j++) {
        const double tilt = 0.5 * normal[TILT + j - POWER];
        w.exponents[j][COLD] = -fusion[j] - tilt;
        w.exponents[j][HOT] =
            fusion[j] / (j < HATCH ? 1 : 2) + tilt + 0.4 * normal[HOT_TILT + j - POWER];
    }
    return w;
}

const ams_windows *ams_windows_create(ams_arena *arena, double group_count) {
    AMS_SCRATCH(scratch);
    const ams_matrix points = ams_matrix_zeros(scratch, AMS_WINDOW_COUNT, DRAWS);
    ams_sample(AMS_SOBOL, 0, points);
    const double onset_spread = hypot(0.4, 0.4 / sqrt(fmax(0.5, group_count)));
    ams_windows *windows = ams_new(arena, ams_windows, 1);
    for (size_t k = 0; k < AMS_WINDOW_COUNT; k++)
        windows->items[k] = create_window(ams_row(points, k), onset_spread);
    return windows;
}

/* With no branch, which would be mispredicted from one window to the next. */
static edges clamp_edges(edges value, ams_range range) {
    const edge_mask low = (edge_mask)(value < range.lo), high = (edge_mask)(value > range.hi);
    return (edges)((low & (edge_mask)(edges){range.lo, range.lo}) |
                   (high & (edge_mask)(edges){range.hi, range.hi}) |
                   (~(low | high) & (edge_mask)value));
}

static edges compute_rises(const window *w, const double *coordinates) {
    edges excess = w->offset;
    for (size_t j = 0; j < AXES; j++)
        excess += w->exponents[j] * coordinates[j];
    const edges bend = clamp_edges(excess + EDGE_WIDTH, (ams_range){0, 2 * EDGE_WIDTH});
    const edges beyond = clamp_edges(excess - EDGE_WIDTH, (ams_range){0, INFINITY});
    return w->slope * (bend * bend / (4 * EDGE_WIDTH) + beyond);
}

void ams_windows_compute_densities(const ams_windows *windows, const double *weights,
                                   const double *point, double *densities) {
    for (size_t k = 0; k < AMS_WINDOW_COUNT; k++) {
        if (weights && weights[k] == 0)
            continue;
        const edges rise = compute_rises(&windows->items[k], point + AMS_POOLED_RADIUS);
        const double porosity = windows->items[k].floor + rise[COLD] + rise[HOT];
        densities[k] = 100 - AMS_MIN(porosity, MAX_POROSITY);
    }
}
