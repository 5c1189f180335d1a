/* The temperatures along a toolpath, and the weld time under each element. */
#pragma once

#include "base/weld_law.h"
#include "solvers/toolpath/mesh.h"

/* SI, with temperatures in degrees Celsius. */
typedef struct {
    double conductivity, volumetric_capacity;
    double h_air, h_fan, emissivity;           /* `h_fan` is added at full fan */
    double contact_resistance, bed_resistance; /* m^2 K / W */
    double air_c, bed_c;
    ams_wlf wlf;
    double tolerance_k; /* of the time stepping */
} ams_toolpath_physics;

typedef struct {
    double time_s, fraction;
} ams_fan_change;

/* When and how a mesh is printed. */
typedef struct {
    const double *arrival_s;           /* [elements], not decreasing */
    const float *nozzle_c;             /* [elements] */
    const ams_fan_change *fan_changes; /* in order of time; the fan starts at 0 */
    size_t fan_change_count;
} ams_print_schedule;

/* Joules over the whole solve, relative to the air temperature. The last four sum to `deposited`,
 * up to the error of the time stepping. */
typedef struct {
    double deposited, stored, to_air, to_bed;
    double to_inactive; /* conducted into elements that are held at a steady temperature */
} ams_energy_balance;

/* Optional observers of a solve. */
typedef struct {
    void *context;
    void (*report_progress)(void *context, size_t deposited_count);
    /* Receives the interface temperature under `probed_element`, in order of its age. */
    void (*report_interface)(void *context, double age_s, double temp_c);
    size_t probed_element;
    ams_energy_balance *energy; /* out; it slows the solve */
    size_t *update_count;       /* out: how often a block of elements was stepped */
} ams_heat_observer;

/* Arrays of [elements]. */
typedef struct {
    float *substrate_c; /* under the element just before it arrives; NaN over air */
    float *weld_time_s; /* NaN where `weld_area` is 0 */
} ams_weld_results;

/** Solves on this rank alone, and fills the arrays of `results`. */
ams_status ams_toolpath_solve_heat(const ams_mesh *mesh, const ams_print_schedule *schedule,
                                   const ams_toolpath_physics *physics,
                                   const ams_heat_observer *observer, ams_weld_results results,
                                   ams_error *err);
