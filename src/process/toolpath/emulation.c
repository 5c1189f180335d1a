/* The emulator interpolates over the overrides, for one file and one material at a time. */
#include <math.h>

#include "process/emulator/emulator.h"
#include "process/toolpath/toolpath.h"

/* The coordinates are the first parameters. */
enum { COORDINATE_COUNT = TOOLPATH_BED_TEMP + 1 };
enum { PRINT_TIME, HEALING, MAX_SUBSTRATE, FEATURE_COUNT };

constexpr double KELVIN_OFFSET = 273.15;
/* Keeps the logarithm of the healing finite where nothing welds: a weld time of 1e-8 s. */
constexpr double HEALING_OFFSET = 0.01;

/* An override that is absent belongs to the class, and its coordinate is held at 0. */
static ams_hash classify(const double *setting, const double *values) {
    ams_hash hash = ams_hash_add_numbers(0, setting + TOOLPATH_GCODE, 1);
    for (size_t i = 0; i < TOOLPATH_PARAMETERS; i++)
        if (ams_toolpath_parameters[i].in_solve && (i >= COORDINATE_COUNT || isnan(values[i])))
            hash = ams_hash_add_numbers(ams_hash_add(hash, i), values + i, 1);
    return hash;
}

static double locate(const double *, const double *values, double *coordinates) {
    for (size_t i = 0; i < COORDINATE_COUNT; i++)
        coordinates[i] = isnan(values[i]) ? 0 : values[i];
    coordinates[TOOLPATH_SPEED_FACTOR] = log(values[TOOLPATH_SPEED_FACTOR]);
    return 1;
}

static void relocate(const double *coordinates, double *values) {
    for (size_t i = 0; i < COORDINATE_COUNT; i++)
        values[i] = isnan(values[i]) ? NAN : coordinates[i];
    values[TOOLPATH_SPEED_FACTOR] = exp(coordinates[TOOLPATH_SPEED_FACTOR]);
}

static void reduce(const double *state, double *features) {
    const ams_toolpath_state *s = (const ams_toolpath_state *)state;
    features[PRINT_TIME] = s->print_time_s;
    features[HEALING] = sqrt(sqrt(s->weld_time_s)) + HEALING_OFFSET;
    features[MAX_SUBSTRATE] = s->max_substrate_c + KELVIN_OFFSET;
}

static void restore(const double *features, double *state) {
    *(ams_toolpath_state *)state = (ams_toolpath_state){
        features[PRINT_TIME], pow(fmax(0, features[HEALING] - HEALING_OFFSET), 4),
        features[MAX_SUBSTRATE] - KELVIN_OFFSET};
}

const ams_emulation ams_toolpath_emulation = {
    .coordinate_count = COORDINATE_COUNT,
    .feature_count = FEATURE_COUNT,
    .classify = classify,
    .locate = locate,
    .relocate = relocate,
    .reduce = reduce,
    .restore = restore,
    .accuracy = {.on_features = true,
                 .strict_tolerance = 0.01,
                 .relaxed_tolerance = 0.04,
                 .strict_budget = 50 * AMS_MIN_SOLVE_COST},
};
