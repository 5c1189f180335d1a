/* Usage: bench_toolpath PART.gcode [physics.KEY=VALUE]...
 * Prints the CPU time of each phase of an analysis, the solver's work and its energy balance. */
#include <stdio.h>
#include <time.h>

#include "process/toolpath/analysis.h"
#include "process/toolpath/toolpath.h"

static double restart_timer(clock_t *start) {
    const clock_t before = *start;
    *start = clock();
    return (double)(*start - before) / CLOCKS_PER_SEC;
}

static ams_status measure(const char *path, const ams_analysis_options *options, ams_error *err) {
    AMS_SCRATCH(arena);
    ams_analysis analysis;
    ams_file file;
    ams_gcode gcode;
    ams_part part;
    ams_print print;
    size_t update_count;
    ams_energy_balance energy;
    AMS_TRY(ams_analysis_run(arena, path, options, &analysis, err));
    const double *values = analysis.physics.values;
    clock_t start = clock();
    AMS_TRY(ams_file_read(arena, path, &file, err));
    AMS_TRY(ams_gcode_parse(arena, &file, &gcode, err));
    const double read_s = restart_timer(&start);
    AMS_TRY(ams_part_create(arena, &gcode, values[TOOLPATH_ELEMENT_LENGTH], &part, err));
    const double mesh_s = restart_timer(&start);
    AMS_TRY(ams_print_simulate(arena, &part, values,
                               &(ams_heat_observer){.update_count = &update_count}, &print, err));
    const double solve_s = restart_timer(&start);
    AMS_TRY(ams_print_simulate(arena, &part, values, &(ams_heat_observer){.energy = &energy},
                               &print, err));
    const double accounted = energy.stored + energy.to_air + energy.to_bed + energy.to_inactive;
    puts("elements,contacts,block_updates,read_s,mesh_s,solve_s,energy_error,to_inactive_share");
    printf("%zu,%zu,%zu,%.3f,%.3f,%.3f,%.2g,%.2g\n", part.mesh.element_count,
           part.mesh.contact_count, update_count, read_s, mesh_s, solve_s,
           accounted / energy.deposited - 1, energy.to_inactive / energy.deposited);
    return AMS_OK;
}

int main(int argc, const char **argv) {
    ams_error err = {AMS_BAD_INPUT, "usage: bench_toolpath PART.gcode [physics.KEY=VALUE]..."};
    if (argc > 1 &&
        measure(argv[1], &(ams_analysis_options){argv + 2, .assignment_count = argc - 2}, &err) ==
            AMS_OK)
        return 0;
    fprintf(stderr, "%s\n", err.message);
    return err.status;
}
