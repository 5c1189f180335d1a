/* A slicer's G-code as moves, which take time, and roads, which deposit material. Lengths are in
 * mm, times in s and temperatures in degrees Celsius. */
#pragma once

#include <stdint.h>

#include "io/file.h"

constexpr size_t AMS_GCODE_MAX_LINES = 50'000'000;
constexpr size_t AMS_GCODE_MAX_MOVES = 40'000'000; /* counting each chord of an arc */
constexpr double AMS_GCODE_MAX_COORDINATE_MM = 10'000;
constexpr double AMS_GCODE_PAUSE_S = 300; /* assumed for a pause that waits for the operator */

/* One straight move, or a dwell if `length` is 0. */
typedef struct {
    float length;
    float feed_rate;      /* as commanded, in mm/s */
    float max_speed;      /* that the axes allow in this direction */
    float acceleration;   /* mm/s^2 */
    float junction_speed; /* the most that the corner at its start allows */
    float dwell_s;
} ams_gcode_move;

/* The material that one move deposits. */
typedef struct {
    float x0, y0, x1, y1;
    float z;      /* of the top, at the middle of the move */
    float height; /* the width is volume / (length * height) */
    float volume;
    float nozzle_temp_c; /* NaN if the file does not state it */
    uint32_t move;       /* an index into `moves` */
    uint32_t layer;      /* from 0, in print order */
    uint16_t label;      /* an index into `labels` plus 1, or 0 for an unlabelled road */
    bool is_part;        /* false for skirts, brims, rafts, supports, towers and purge lines */
    bool rises;          /* Z increases along it, as in a spiral vase */
} ams_gcode_road;

typedef struct {
    uint32_t move; /* the first one at this speed */
    float fraction;
} ams_gcode_fan_change;

typedef struct {
    const char *name; /* as messages should give it */
    ams_gcode_move *moves;
    ams_gcode_road *roads;
    ams_gcode_fan_change *fan_changes; /* of the part fan, which starts at 0 */
    const char **labels;               /* the names of the objects */
    size_t move_count, road_count, fan_change_count, label_count, layer_count;

    const char *material;  /* the filament's type, or null */
    bool mixes_materials;  /* the part has filaments of several types, and `material` is one */
    double bed_temp_c;     /* 0 if unheated; NaN if a macro may heat it to an unstated value */
    double chamber_temp_c; /* 0 if unheated */
    double filament_mm;    /* the sum over extruding moves, before any flow multiplier */
    size_t pause_count;
    size_t first_timed_move; /* the print time excludes the moves before it */
    bool states_acceleration;
} ams_gcode;

/** Parses a text file of G-code, or a .gcode.3mf archive. Fails with AMS_BAD_INPUT.
 *  @param arena  Owns the arrays and strings of `gcode`, which does not refer to `file`. */
ams_status ams_gcode_parse(ams_arena *arena, const ams_file *file, ams_gcode *gcode,
                           ams_error *err);

/** Plans the motion with unlimited look-ahead and trapezoidal speed profiles.
 *  @param speed_factor  Multiplies every feed rate, as M220 does.
 *  @param start_times   Out, [move_count + 1]: when each move starts, and when the last ends.
 *  @return The print time, which excludes pauses and the waits for heaters. */
double ams_gcode_plan_motion(const ams_gcode *gcode, double speed_factor, double *start_times);
