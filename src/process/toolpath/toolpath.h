/* The layout of the toolpath process's tables, for the files that make it up. */
#pragma once

#include "process/process.h"

/* The other inputs set the first parameters, and are read from there. */
enum { TOOLPATH_GCODE, TOOLPATH_INPUTS = 6 };

enum {
    TOOLPATH_STRENGTH,
    TOOLPATH_PRINT_TIME,
    TOOLPATH_WELD_TIME,
    TOOLPATH_MAX_SUBSTRATE_TEMP,
    TOOLPATH_RESPONSES
};

enum {
    TOOLPATH_NOZZLE_TEMP,
    TOOLPATH_SPEED_FACTOR,
    TOOLPATH_FAN,
    TOOLPATH_AIR_TEMP,
    TOOLPATH_BED_TEMP,
    TOOLPATH_ROOM_TEMP,
    TOOLPATH_CONDUCTIVITY,
    TOOLPATH_DENSITY,
    TOOLPATH_HEAT_CAPACITY,
    TOOLPATH_GLASS_TEMP,
    TOOLPATH_WLF_C1,
    TOOLPATH_WLF_C2,
    TOOLPATH_WLF_REFERENCE,
    TOOLPATH_H_AIR,
    TOOLPATH_H_FAN,
    TOOLPATH_EMISSIVITY,
    TOOLPATH_CONTACT_RESISTANCE,
    TOOLPATH_BED_RESISTANCE,
    TOOLPATH_SOFTENING_MARGIN,
    TOOLPATH_STRENGTH_FLOOR,
    TOOLPATH_STRENGTH_BULK,
    TOOLPATH_HEALING_TIME,
    TOOLPATH_ELEMENT_LENGTH,
    TOOLPATH_TOLERANCE,
    TOOLPATH_PARAMETERS
};

typedef struct {
    double print_time_s, weld_time_s, max_substrate_c;
} ams_toolpath_state;

extern const ams_emulation ams_toolpath_emulation;
extern const ams_column ams_toolpath_inputs[TOOLPATH_INPUTS];
extern const ams_response ams_toolpath_responses[TOOLPATH_RESPONSES];
extern const ams_parameter ams_toolpath_parameters[TOOLPATH_PARAMETERS];

/** The `compute` function of the response print_time_s. */
double ams_toolpath_compute_print_time(ams_solver *solver, const double *setting,
                                       const double *values);
