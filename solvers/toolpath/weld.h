/* The first moments of a weld, which give most of its weld time. The field is too coarse for them,
 * so each element gets a column of cells through itself and the layers under it. The column starts
 * from the field's temperatures, and does not act on the field.
 *
 * Lengths are in heights of the element, and times in height^2 / diffusivity. */
#pragma once

#include "base/isa.h"
#include "solvers/toolpath/lanes.h"

enum { AMS_COLUMN_LAYERS = 4, AMS_COLUMN_STEPS = 72 };
/* 1/6 of a half-height cell's time, at which Euler's method is of fourth order in space. */
constexpr float AMS_COLUMN_STEP = 1.0F / 24;

/* A side count is from 0 to 2: how many of a road's sides touch other roads. */
typedef struct {
    ams_floats nozzle_c, width;
    ams_floats duration; /* after which the field takes over */
    ams_floats biot;     /* the surface coefficient, times height over conductivity */
    ams_floats resistance, bed_resistance; /* of a contact, times conductivity over height */
    ams_floats early_side_count, early_side_c, early_side_age;
    ams_floats late_side_count, late_side_delay;
    ams_floats layer_c[AMS_COLUMN_LAYERS], layer_side_count[AMS_COLUMN_LAYERS]; /* downward */
    ams_floats layer_count;                                                     /* at least 1 */
    ams_floats on_bed; /* 1 if the bed is under the last layer, and 0 if air is */

    ams_floats weld_time;                         /* out */
    ams_floats interface_c[AMS_COLUMN_STEPS + 1]; /* out */
} ams_weld_columns;

typedef void ams_column_solver(ams_weld_columns *columns, const ams_wlf *wlf, float air_c,
                               float bed_c);
AMS_KERNEL_DECLARE(ams_column_solver, ams_weld_solve_columns);
