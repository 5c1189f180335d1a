/* Usage: bench_toolpath_resolved WIDTH HEIGHT ROADS INTERVAL H_AIR NOZZLE AIR BED
 *
 * A resolved finite-volume solution for the cross-section of a block of parallel roads, with the
 * properties of tests/reference/toolpath_heat.csv. Prints the substrate temperature and the weld
 * time under the middle road of the last of its layers but one. toolpath_accuracy.py runs it. */
#include <stdio.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/weld_law.h"

enum { CELLS_ACROSS = 10, CELLS_UP = 8, LAYER_COUNT = 7 };
constexpr double CONDUCTIVITY = 0.18;
constexpr double CAPACITY = 2e6;

typedef struct {
    double dx, dz, h_air, air_c, bed_c;
    int columns;
    double *temp_c, *next_c; /* [rows][columns]; NaN where there is no road yet */
} grid;

/* The heat flow per volume into a cell at `own` from a neighbour at `other`, `size` away. */
static double compute_inflow(const grid *g, double own, double other, double size) {
    return isnan(other) ? (g->air_c - own) / (1 / g->h_air + size / 2 / CONDUCTIVITY) / size
                        : (other - own) * CONDUCTIVITY / size / size;
}

static void take_step(grid *g, int row_count, double dt) {
    for (int i = 0; i < row_count * g->columns; i++) {
        const double *t = g->temp_c + i;
        const int x = i % g->columns;
        const double inflow =
            compute_inflow(g, *t, x > 0 ? t[-1] : NAN, g->dx) +
            compute_inflow(g, *t, x + 1 < g->columns ? t[1] : NAN, g->dx) +
            compute_inflow(g, *t, t[g->columns], g->dz) +
            compute_inflow(g, *t, i < g->columns ? 2 * g->bed_c - *t : t[-g->columns], g->dz);
        g->next_c[i] = *t + dt * inflow / CAPACITY;
    }
    for (int i = 0; i < row_count * g->columns; i++)
        g->temp_c[i] = g->next_c[i];
}

static double compute_mean(const grid *g, int first_cell, int row_count) {
    double sum = 0;
    for (int i = 0; i < row_count * CELLS_ACROSS; i++)
        sum += g->temp_c[first_cell + i / CELLS_ACROSS * g->columns + i % CELLS_ACROSS];
    return sum / row_count / CELLS_ACROSS;
}

int main(int argc, char **argv) {
    AMS_SCRATCH(arena);
    if (argc != 9)
        return 2;
    double v[8];
    for (int i = 0; i < 8; i++)
        v[i] = strtod(argv[i + 1], nullptr);
    const int roads = (int)v[2], probe = (LAYER_COUNT - 2) * roads + roads / 2;
    const int cell_count = (LAYER_COUNT * CELLS_UP + 1) * roads * CELLS_ACROSS;
    grid g = {v[0] * 1e-3 / CELLS_ACROSS,
              v[1] * 1e-3 / CELLS_UP,
              v[4],
              v[6],
              v[7],
              roads * CELLS_ACROSS,
              ams_new(arena, double, cell_count),
              ams_new(arena, double, cell_count)};
    for (int i = 0; i < cell_count; i++)
        g.temp_c[i] = NAN;
    const int step_count = (int)ceil(v[3] * 5 * CONDUCTIVITY / CAPACITY / pow(fmin(g.dx, g.dz), 2));
    const double dt = v[3] / step_count;
    double weld_time_s = 0;
    for (int road = 0, probe_cell = 0; road < LAYER_COUNT * roads; road++) {
        const int first = road / roads * CELLS_UP * g.columns + road % roads * CELLS_ACROSS;
        if (road == probe) {
            printf("%g,", compute_mean(&g, first - CELLS_UP * g.columns, CELLS_UP));
            probe_cell = first - g.columns;
        }
        for (int i = 0; i < CELLS_UP * CELLS_ACROSS; i++)
            g.temp_c[first + i / CELLS_ACROSS * g.columns + i % CELLS_ACROSS] = v[5];
        for (int step = 0; step < step_count; step++) {
            take_step(&g, (road / roads + 1) * CELLS_UP, dt);
            if (road >= probe)
                weld_time_s += dt * ams_wlf_compute_rate(&(ams_wlf){4.65, 200.9, 230, 105},
                                                         compute_mean(&g, probe_cell, 2));
        }
    }
    printf("%g\n", weld_time_s);
    return 0;
}
