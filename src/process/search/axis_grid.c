#include "process/search/axis_grid.h"

#include <math.h>

#include "base/capacity.h"

constexpr double ROUNDING_STEPS = 200; /* at least, over a range */
constexpr int LOG_SCALE_DIGITS = 3;
constexpr double RELATIVE_TOLERANCE = 1e-12; /* of an input's magnitude */
constexpr double SNAP_TOLERANCE = 1e-10;     /* of it, for a value that was solved for */

/* Returns the coarsest grid whose spacing is at most `spacing`. */
static ams_decimal_grid create_decimal_grid(double spacing) {
    const double decimals = -floor(log10(spacing)), power = pow(10, fabs(decimals));
    if (!isfinite(power))
        return (ams_decimal_grid){1, 1};
    return decimals > 0 ? (ams_decimal_grid){power, 1} : (ams_decimal_grid){1, power};
}

/* Returns the nearest value of `grid`, moved by `offset` spacings. */
static double round_to_grid(ams_decimal_grid grid, double value, double offset) {
    return (round(value * grid.multiplier / grid.divisor) + offset) * grid.divisor /
           grid.multiplier;
}

double ams_round_to_digits(double value, int digits) {
    return round_to_grid(create_decimal_grid(fabs(value) * pow(10, 1 - digits)), value, 0);
}

static double round_to_precision(const ams_axis_grid *grid, double value) {
    return grid->is_logarithmic ? ams_round_to_digits(value, AMS_PRINTED_DIGITS)
                                : round_to_grid(grid->precision, value, 0);
}

static double find_step_origin(const ams_input *input, size_t index, const ams_axis_grid *grid,
                               ams_matrix settings) {
    for (size_t i = 0; isnan(input->declared.lo) && i < settings.rows; i++)
        if (fabs(remainder(ams_row(settings, i)[index] - grid->range.lo, grid->step)) >
            1e-9 * grid->step)
            return 0;
    return isnan(grid->range.lo) ? 0 : grid->range.lo;
}

ams_axis_grid ams_axis_grid_create(const ams_schema *schema, size_t input, ams_range range,
                                   const double *levels, bool is_logarithmic, ams_matrix settings) {
    const ams_input *declaration = &schema->inputs[input];
    const double magnitude = fmax(fabs(range.lo), fabs(range.hi));
    ams_axis_grid grid = {
        .range = range,
        .levels = levels,
        .step = declaration->step > 0 ? declaration->step : declaration->column.kind == AMS_COUNT,
        .is_label = declaration->column.kind == AMS_LABEL,
        .is_logarithmic = is_logarithmic && range.lo > 0,
        .resolution = create_decimal_grid((range.hi - range.lo) / ROUNDING_STEPS),
        .precision = create_decimal_grid(magnitude * pow(10, 1 - AMS_PRINTED_DIGITS))};
    grid.tolerance = RELATIVE_TOLERANCE * (grid.is_logarithmic ? range.lo : fmax(magnitude, 0));
    while (grid.level_count < AMS_MAX_LEVELS && !isnan(levels[grid.level_count]))
        grid.level_count++;
    if (grid.step > 0)
        grid.origin = find_step_origin(declaration, input, &grid, settings);
    return grid;
}

/* Returns the indices of the first and last discrete values in `interval`; lo > hi for none. */
static ams_range find_indices(const ams_axis_grid *grid, ams_range interval) {
    const double lo = interval.lo - grid->tolerance, hi = interval.hi + grid->tolerance;
    if (grid->level_count == 0)
        return (ams_range){ceil((lo - grid->origin) / grid->step),
                           floor((hi - grid->origin) / grid->step)};
    ams_range indices = {0, (double)grid->level_count - 1};
    for (size_t l = 0; !grid->is_label && l < grid->level_count; l++) {
        indices.lo += grid->levels[l] < lo;
        indices.hi -= grid->levels[l] > hi;
    }
    return indices;
}

static double get_discrete_value(const ams_axis_grid *grid, double index) {
    return grid->level_count > 0 ? grid->levels[(size_t)index]
                                 : round_to_precision(grid, grid->origin + index * grid->step);
}

static double find_nearest_index(const ams_axis_grid *grid, double value) {
    if (grid->level_count == 0)
        return round((value - grid->origin) / grid->step);
    size_t nearest = 0;
    for (size_t l = 1; l < grid->level_count; l++)
        if (fabs(grid->levels[l] - value) < fabs(grid->levels[nearest] - value))
            nearest = l;
    return (double)nearest;
}

static double interpolate_value(const ams_axis_grid *grid, ams_range interval, double fraction) {
    return ams_clamp(grid->is_logarithmic ? interval.lo * pow(interval.hi / interval.lo, fraction)
                                          : interval.lo + fraction * (interval.hi - interval.lo),
                     interval);
}

/* The ends of the input's range count as round numbers. A limit that a constraint sets does not, so
 * rounding moves inward from it. */
static double round_within(const ams_axis_grid *grid, ams_range interval, double value) {
    ams_decimal_grid resolution = grid->resolution;
    if (grid->is_logarithmic)
        resolution = create_decimal_grid(fmin(value * pow(10, 1 - LOG_SCALE_DIGITS),
                                              (grid->range.hi - grid->range.lo) / ROUNDING_STEPS));
    const ams_range accepted = {interval.lo - grid->tolerance, interval.hi + grid->tolerance};
    double rounded = ams_clamp(round_to_grid(resolution, value, 0), grid->range);
    if (!ams_within(rounded, accepted))
        rounded = round_to_grid(resolution, value, rounded < interval.lo ? 1 : -1);
    return ams_within(rounded, accepted) ? rounded : round_to_precision(grid, value);
}

bool ams_axis_grid_map_fraction(const ams_axis_grid *grid, ams_range interval, double fraction,
                                bool is_rounded, double *value) {
    *value = ams_clamp(interval.lo, grid->range);
    if (!(interval.lo <= interval.hi + grid->tolerance))
        return false;
    interval.hi = fmax(interval.lo, interval.hi);
    if (!ams_axis_grid_is_discrete(grid)) {
        *value = interpolate_value(grid, interval, fraction);
        if (is_rounded)
            *value = round_within(grid, interval, *value);
        return true;
    }
    const ams_range indices = find_indices(grid, interval);
    if (indices.lo > indices.hi)
        return false;
    const double index = grid->is_logarithmic && grid->level_count == 0
                             ? find_nearest_index(grid, interpolate_value(grid, interval, fraction))
                             : floor(indices.lo + fraction * (indices.hi - indices.lo + 1));
    *value = get_discrete_value(grid, ams_clamp(index, indices));
    return true;
}

double ams_axis_grid_locate_value(const ams_axis_grid *grid, ams_range interval, double value) {
    double fraction = (value - interval.lo) / (interval.hi - interval.lo);
    if (grid->is_logarithmic && grid->level_count == 0) {
        fraction = log(fmax(value, interval.lo) / interval.lo) / log(interval.hi / interval.lo);
    } else if (ams_axis_grid_is_discrete(grid)) {
        const ams_range indices = find_indices(grid, interval);
        fraction =
            (find_nearest_index(grid, value) - indices.lo + 0.5) / (indices.hi - indices.lo + 1);
    }
    return isnan(fraction) ? 0.5 : ams_clamp(fraction, (ams_range){0, 1});
}

bool ams_axis_grid_snap_value(const ams_axis_grid *grid, ams_range interval, double *value) {
    const double computed = *value;
    if (grid->is_label)
        return grid->level_count == 0 ||
               get_discrete_value(grid, find_nearest_index(grid, computed)) == computed;
    const double tolerance =
        SNAP_TOLERANCE * fmax(fabs(computed), grid->tolerance / RELATIVE_TOLERANCE);
    const double clamped = ams_clamp(computed, interval);
    *value = ams_axis_grid_is_discrete(grid)
                 ? get_discrete_value(grid, find_nearest_index(grid, clamped))
                 : round_to_precision(grid, clamped);
    return fabs(*value - computed) <= tolerance && interval.lo <= interval.hi + tolerance;
}
