/* Times the FFF heat solver on ABS parts of 0.7 x 0.8 mm roads, 35 mm long.
 *
 *     bench_solver LAYERS ROADS_PER_LAYER REPEATS < "nozzle_temp_c speed_mm_s" lines
 *
 * Prints the median CPU seconds for all the parts, the growth of peak memory in kB, and then each
 * part's mean cube root of dose. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#include "solvers/fff/heat.h"

static const double HEIGHT_M = 0.7e-3, WIDTH_M = 0.8e-3, LENGTH_MM = 35;

typedef struct {
    double nozzle_c, speed_mm_s, mean_root;
} part;

static double cpu_seconds() {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static long peak_kb() {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void solve(ams_heat *heat, ams_block block, part *p) {
    const double area = WIDTH_M * HEIGHT_M - (1 - M_PI / 4) * HEIGHT_M * HEIGHT_M;
    const double perimeter = M_PI * HEIGHT_M + 2 * (WIDTH_M - HEIGHT_M);
    const ams_thermal thermal = {.capacity_j_m2_k = 1050 * 2019.7 * area / perimeter,
                                 .h_air = 86,
                                 .h_road = 200,
                                 .h_bed = 86,
                                 .contact_fraction = 0.15,
                                 .nozzle_c = p->nozzle_c,
                                 .air_c = 80,
                                 .bed_c = 80,
                                 .surface_tension = 0.029,
                                 .surface_tension_slope = -3.45e-4,
                                 .viscosity_slope = 0.056,
                                 .reference_c = 240,
                                 .cutoff_c = 130};
    block.interval_s = LENGTH_MM / p->speed_mm_s;
    ams_dose_rule rule;
    ams_error err;
    if (ams_heat_solve_block(heat, &block, &thermal, &rule, &err) != AMS_OK) {
        fprintf(stderr, "%s\n", err.message);
        exit(1);
    }
    p->mean_root = 0;
    for (size_t i = 0; i < AMS_DOSE_NODES; i++)
        p->mean_root += rule.weight[i] * cbrt(rule.dose[i]);
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: bench_solver LAYERS ROADS_PER_LAYER REPEATS < settings\n", stderr);
        return 2;
    }
    AMS_SCRATCH(arena);
    const ams_block block = {strtoul(argv[1], nullptr, 10), strtoul(argv[2], nullptr, 10), 0,
                             false};
    const size_t repeats = strtoul(argv[3], nullptr, 10);
    part *parts = nullptr;
    size_t count = 0;
    for (char line[128], *rest; fgets(line, sizeof line, stdin);) {
        const double nozzle_c = strtod(line, &rest);
        AMS_APPEND(arena, parts, count, (part){nozzle_c, strtod(rest, nullptr), 0});
    }

    ams_heat *heat = ams_heat_create(arena, nullptr);
    solve(heat, (ams_block){1, 2, 0, false}, &(part){240, 30, 0}); /* starts PETSc */
    const long kb_before = peak_kb();
    double *seconds = ams_new(arena, double, repeats);
    for (size_t r = 0; r < repeats; r++) {
        const double start = cpu_seconds();
        for (size_t i = 0; i < count; i++)
            solve(heat, block, &parts[i]);
        seconds[r] = cpu_seconds() - start;
    }
    printf("%.9f\n%ld\n", seconds[ams_argsort(arena, seconds, repeats)[repeats / 2]],
           peak_kb() - kb_before);
    for (size_t i = 0; i < count; i++)
        printf("%.10g\n", parts[i].mean_root);
    return 0;
}
