/* The layout of the FFF process's tables, for the files that make it up. */
#pragma once

#include "process/process.h"
#include "solvers/fff/law.h"

enum {
    FFF_NOZZLE,
    FFF_SPEED,
    FFF_HEIGHT,
    FFF_WIDTH,
    FFF_LAYERS,
    FFF_ROADS,
    FFF_LENGTH,
    FFF_INPUTS
};

enum { FFF_NECK, FFF_POROSITY, FFF_STRENGTH, FFF_UNDEREXTRUSION, FFF_RESPONSES };

enum { FFF_SQUEEZE, FFF_STADIUM, FFF_CYLINDER };

enum { FFF_SAME_SIDE, FFF_SNAKE };

enum { FFF_FLAT, FFF_ON_EDGE, FFF_UPRIGHT };

enum {
    FFF_LAW,
    FFF_ORDER,
    FFF_DENSITY,
    FFF_HEAT_CAPACITY,
    FFF_H_AIR,
    FFF_H_ROAD,
    FFF_H_BED,
    FFF_CONTACT_FRACTION,
    FFF_AIR_TEMP,
    FFF_BED_TEMP,
    FFF_SURFACE_TENSION,
    FFF_SURFACE_TENSION_SLOPE,
    FFF_VISCOSITY,
    FFF_VISCOSITY_SLOPE,
    FFF_REFERENCE_TEMP,
    FFF_CUTOFF_TEMP,
    FFF_MELT_CAPACITY,
    FFF_MELT_CAPACITY_SLOPE,
    FFF_SLIP_SHARPNESS,
    FFF_SLIP_GAP,
    FFF_BASE_GAP,
    FFF_BASE_GAP_POWER,
    FFF_GAP_SCATTER,
    FFF_VOID_FACTOR,
    FFF_VOID_POWER,
    FFF_FLOW_TEMP,
    FFF_H_FAN,
    FFF_ASSUMED_NOZZLE,
    FFF_ASSUMED_SPEED,
    FFF_ASSUMED_HEIGHT,
    FFF_ASSUMED_WIDTH_RATIO,
    FFF_NOZZLE_DIAMETER,
    FFF_FLOW,
    FFF_FAN,
    FFF_INFILL,
    FFF_WALL_THICKNESS,
    FFF_WALL_COUNT,
    FFF_RASTER_ANGLE,
    FFF_ORIENTATION,
    FFF_BUILD_ANGLE,
    FFF_STRENGTH_BOND, /* from here on, they change only the strength */
    FFF_STRENGTH_BULK,
    FFF_STRENGTH_DECAY,
    FFF_STRENGTH_HEIGHT_POWER,
    FFF_SECTION_WIDTH,
    FFF_SKIN_SHARE,
    FFF_INFILL_POWER,
    FFF_BRIDGING,
    FFF_GROOVE_FACTOR,
    FFF_GLASS_TEMP,
    FFF_WLF_C1,
    FFF_WLF_C2,
    FFF_WLF_REFERENCE,
    FFF_HEALING_TIME,
    FFF_WELD_FLOOR,
    FFF_FAN_DAMAGE,
    FFF_PARAMETERS,
};

enum { FFF_DETAILS = 2 };

extern const ams_column ams_fff_inputs[FFF_INPUTS];
extern const ams_response ams_fff_responses[FFF_RESPONSES];
extern const ams_parameter ams_fff_parameters[FFF_PARAMETERS];
extern const ams_detail ams_fff_details[FFF_DETAILS];

/* A setting in SI units and °C, with assumed values for what it leaves unreported. */
typedef struct {
    double nozzle_c, speed, flow;
    ams_section road;
    double layers, roads_per_layer, length;
} ams_fff_print;

ams_fff_print ams_fff_complete_setting(const double *setting, const double *values);

/* Applies the law that `values` choose. */
ams_bonding ams_fff_bond(const ams_fff_print *print, const double *values, ams_doses doses);

/* In MPa, of a bar whose roads bond as `part` says. */
double ams_fff_compute_strength(const ams_fff_print *print, const double *values, ams_bonding part);

/* The share of a bar's volume that its walls, solid layers and infill take up. */
double ams_fff_compute_filled_share(const ams_fff_print *print, const double *values);
