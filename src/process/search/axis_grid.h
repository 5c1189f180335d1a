/* The values that one input may take, and their order from 0 to 1 within an interval. */
#pragma once

#include "process/schema.h"

constexpr int AMS_PRINTED_DIGITS = 12; /* of a setting, at most */

/* The multiples of a power of ten, as divisor / multiplier; one of the two is 1. */
typedef struct {
    double multiplier, divisor;
} ams_decimal_grid;

typedef struct ams_axis_grid {
    ams_range range;
    const double *levels; /* [level_count]: label codes, or ascending numbers */
    size_t level_count;
    double step, origin; /* without levels, the values are origin + k * step; 0 for continuous */
    bool is_label, is_logarithmic;
    ams_decimal_grid resolution; /* of the default rounding */
    ams_decimal_grid precision;  /* of a printed number */
    double tolerance;            /* for floating-point error */
} ams_axis_grid;

/* `levels` ends with NaN or after AMS_MAX_LEVELS, and must outlive the grid. Without a declared
 * range, steps count from the least value in `settings` if all lie on them, and otherwise from 0.
 */
ams_axis_grid ams_axis_grid_create(const ams_schema *schema, size_t input, ams_range range,
                                   const double *levels, bool is_logarithmic, ams_matrix settings);

static inline bool ams_axis_grid_is_discrete(const ams_axis_grid *grid) {
    return grid->level_count > 0 || grid->step > 0;
}

/* Sets `value` to the one at `fraction` of `interval`. Discrete values have equal shares, unless
 * they are steps on a log scale. Returns false if `interval` holds no value of the grid. */
bool ams_axis_grid_map_fraction(const ams_axis_grid *grid, ams_range interval, double fraction,
                                bool is_rounded, double *value);

/* The inverse, in [0, 1]. */
double ams_axis_grid_locate_value(const ams_axis_grid *grid, ams_range interval, double value);

/* Rounds a computed `value` to the digits that are printed, or to its nearest level or step.
 * Returns whether it was a value of the grid, within `interval`. */
bool ams_axis_grid_snap_value(const ams_axis_grid *grid, ams_range interval, double *value);

/* Returns `value` with `digits` significant digits. */
double ams_round_to_digits(double value, int digits);
