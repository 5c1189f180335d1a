/* Prints the processor seconds that one melt pool takes in each material: the best of several
 * passes over a design of ordinary settings. */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "numerics/sampling.h"
#include "solvers/lpbf/melt_pool.h"

enum { POOLS = 20000, PASSES = 5 };

static const struct {
    const char *name;
    ams_metal metal;
} materials[] = {
    {"steel", {35, 4.8e6, 1430}},
    {"titanium", {6.8, 2.5e6, 1630}},
    {"copper", {340, 4e6, 1060}},
};

int main() {
    AMS_SCRATCH(arena);
    const ams_matrix design = ams_matrix_zeros(arena, POOLS, 3);
    ams_sample(AMS_LHS, 1, design);
    puts("material,seconds,mean_width_um");
    for (size_t m = 0; m < AMS_COUNT_OF(materials); m++) {
        double best = INFINITY, widths = 0;
        for (size_t pass = 0; pass < PASSES; pass++) {
            const clock_t start = clock();
            for (size_t i = 0; i < POOLS; i++) {
                const double *u = ams_row(design, i);
                const ams_beam beam = {50 + 250 * u[0], 0.2 + 1.8 * u[1], 25e-6 + 35e-6 * u[2]};
                widths += ams_melt_pool_conducted(beam, materials[m].metal).width;
            }
            best = fmin(best, (double)(clock() - start) / CLOCKS_PER_SEC);
        }
        printf("%s,%.3g,%.1f\n", materials[m].name, best / POOLS, 1e6 * widths / POOLS / PASSES);
    }
    return 0;
}
