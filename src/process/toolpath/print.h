/* One simulated print of a part. Below, `values` is [TOOLPATH_PARAMETERS]. */
#pragma once

#include "process/toolpath/part.h"
#include "solvers/toolpath/heat.h"

/* Sums over welds, weighted by area. */
typedef struct {
    double area_mm2, substrate_sum, healing_sum;
} ams_weld_sums;

void ams_weld_sums_add(ams_weld_sums *sums, ams_weld_sums more);

/** The mean substrate temperature, or NaN without welds. */
double ams_weld_sums_get_substrate_c(ams_weld_sums sums);

/** The one weld time that would give all the welds their total strength, or NaN without welds.
 *  Strength grows with its quarter power, so this is the mean of that power, to the fourth. */
double ams_weld_sums_get_weld_time_s(ams_weld_sums sums);

typedef struct {
    ams_toolpath_physics physics;
    double print_time_s;
    double *move_start_s; /* [moves + 1] */
    double *arrival_s;    /* [elements] */
    ams_weld_results welds;
    ams_weld_sums *sections; /* [sections] */
} ams_print;

/** Fails with AMS_BAD_INPUT if neither the file nor `values` gives a temperature.
 *  @param arena  Owns the arrays of `print`. */
ams_status ams_print_simulate(ams_arena *arena, const ams_part *part, const double *values,
                              const ams_heat_observer *observer, ams_print *print, ams_error *err);

/* Of one object, or of all. */
typedef struct {
    const ams_part_section *weakest;     /* null if no layer qualifies */
    double weld_time_s, max_substrate_c; /* NaN then */
} ams_print_extremes;

/** Returns [objects + 1], owned by `arena`: each object's extremes, and then those of all. */
ams_print_extremes *ams_print_find_extremes(ams_arena *arena, const ams_part *part,
                                            const ams_print *print);
