/* The toolpath process's columns and parameters. */
#include <math.h>

#include "process/toolpath/toolpath.h"

const ams_column ams_toolpath_inputs[TOOLPATH_INPUTS] = {
    [TOOLPATH_GCODE] = {"gcode", "G-code file", "", "g-code|gcode file", AMS_LABEL,
                        .is_file = true},
    {"nozzle_temp_c", "Nozzle temperature", "°C", "nozzle temp|nozzle temperature",
     .optional = true, .plausible = {50, 600}},
    {"speed_factor", "Speed factor", "", .optional = true, .plausible = {0.01, 20}},
    {"fan_pct", "Fan", "%", "fan|fan speed", .optional = true, .plausible = {0, 100}},
    {"air_temp_c", "Air temperature", "°C", "chamber temp|chamber temperature", .optional = true,
     .plausible = {-50, 350}},
    {"bed_temp_c", "Bed temperature", "°C", "bed temp|bed temperature", .optional = true,
     .plausible = {-50, 350}},
};

const ams_response ams_toolpath_responses[TOOLPATH_RESPONSES] = {
    [TOOLPATH_STRENGTH] = {{"strength_mpa", "Upright tensile strength", "MPa",
                            "strength|tensile strength|uts", .plausible = {0, 1000}},
                           {0, INFINITY},
                           .measurable = true,
                           .simulated = true,
                           .needs_calibration = true},
    [TOOLPATH_PRINT_TIME] = {{"print_time_s", "Print time", .unit = "s"},
                             {0, INFINITY},
                             .simulated = true,
                             .compute = ams_toolpath_compute_print_time},
    [TOOLPATH_WELD_TIME] = {{"weld_time_s", "Weld time of the weakest layer", .unit = "s"},
                            {0, INFINITY},
                            .simulated = true,
                            .hybrid = true},
    [TOOLPATH_MAX_SUBSTRATE_TEMP] = {{"max_substrate_temp_c", "Hottest substrate", .unit = "°C"},
                                     {-INFINITY, INFINITY},
                                     .simulated = true},
};

#define SOLVED(name, unit, help, lo, hi) {name, unit, help, {lo, hi}, .in_solve = true}
#define OVERRIDE(name, unit, help, lo, hi)                                                         \
    {name, unit, help, {lo, hi}, .in_solve = true, .optional = true}

const ams_parameter ams_toolpath_parameters[TOOLPATH_PARAMETERS] = {
    [TOOLPATH_NOZZLE_TEMP] =
        OVERRIDE("nozzle_temp_c", "°C", "Replaces the file's nozzle temperatures", 50, 600),
    [TOOLPATH_SPEED_FACTOR] =
        SOLVED("speed_factor", "", "Multiplies the file's feed rates, as M220 does", 0.01, 20),
    [TOOLPATH_FAN] = OVERRIDE("fan_pct", "%", "Replaces the file's part fan speeds", 0, 100),
    [TOOLPATH_AIR_TEMP] =
        OVERRIDE("air_temp_c", "°C", "Replaces the file's chamber temperature", -50, 350),
    [TOOLPATH_BED_TEMP] =
        OVERRIDE("bed_temp_c", "°C", "Replaces the file's bed temperature", -50, 350),
    [TOOLPATH_ROOM_TEMP] =
        SOLVED("room_temp_c", "°C", "Of the air, where the file heats no chamber", -50, 100),
    [TOOLPATH_CONDUCTIVITY] = SOLVED("conductivity", "W/(m K)", "Of the polymer", 0.01, 20),
    [TOOLPATH_DENSITY] = SOLVED("density", "kg/m3", "Of the polymer", 100, 20000),
    [TOOLPATH_HEAT_CAPACITY] = SOLVED("heat_capacity", "J/(kg K)", "Of the polymer", 100, 20000),
    [TOOLPATH_GLASS_TEMP] = SOLVED("glass_temp_c", "°C", "Nothing welds below it", -100, 400),
    [TOOLPATH_WLF_C1] = SOLVED("wlf_c1", "", "First WLF constant, at wlf_reference_c", 0, 50),
    [TOOLPATH_WLF_C2] = SOLVED("wlf_c2", "K", "Second WLF constant, at wlf_reference_c", 1, 2000),
    [TOOLPATH_WLF_REFERENCE] =
        SOLVED("wlf_reference_c", "°C", "At which a second gives a second of weld time", -100, 600),
    [TOOLPATH_H_AIR] = SOLVED("h_air", "W/(m2 K)", "Convection with the fan off", 0, 2000),
    [TOOLPATH_H_FAN] = SOLVED("h_fan", "W/(m2 K)", "Added to h_air at full fan", 0, 2000),
    [TOOLPATH_EMISSIVITY] = SOLVED("emissivity", "", "Of exposed surfaces", 0, 1),
    [TOOLPATH_CONTACT_RESISTANCE] =
        SOLVED("contact_resistance", "m2 K/W", "Between roads; 0 is perfect contact", 0, 1e6),
    [TOOLPATH_BED_RESISTANCE] =
        SOLVED("bed_resistance", "m2 K/W", "To the bed; 0 is perfect contact", 0, 1e12),
    [TOOLPATH_SOFTENING_MARGIN] = {"softening_margin_k", "K",
                                   "A substrate this far above glass_temp_c is too hot to build on",
                                   .allowed = {-100, 300}},
    [TOOLPATH_STRENGTH_FLOOR] = {"strength_floor_mpa", "MPa", "Of a layer with no weld time",
                                 .allowed = {0, 1000}},
    [TOOLPATH_STRENGTH_BULK] = {"strength_bulk_mpa", "MPa", "Of a fully healed layer",
                                .allowed = {0, 1000}},
    [TOOLPATH_HEALING_TIME] = {"healing_time_s", "s", "The weld time that heals a layer fully",
                               .allowed = {1e-9, 1e9}},
    [TOOLPATH_ELEMENT_LENGTH] = SOLVED("element_length_mm", "mm",
                                       "Roads are divided into elements up to this long", 0.1, 20),
    [TOOLPATH_TOLERANCE] = SOLVED("tolerance_k", "K", "Of the time stepping", 0.001, 5),
};
