/* Time enters the heat equation only as t / capacity, so a part's doses are its capacity times
 * those of a part with unit capacity. That folds speed, length and the road's section into one
 * number. */
#include "process/fff/emulation.h"

#include <math.h>

#include "process/emulator/emulator.h"

enum {
    NOZZLE,
    INTERVAL,
    LAYERS,
    BONDS_PER_LAYER,
    ORDER,
    H_AIR,
    H_ROAD,
    H_BED,
    CONTACT_FRACTION,
    AIR,
    BED,
    TENSION,
    TENSION_SLOPE,
    VISCOSITY_SLOPE,
    REFERENCE,
    CUTOFF,
    COORDINATES
};

/* The features are the means of x, x^2 and x^3 for x = cbrt(dose), each raised back to a dose. */
enum { FEATURES = 3 };

/* Keeps the logarithm of a contact's heat transfer, which may be 0, tame. */
static const double H_OFFSET = 100;

/* How far from the mean, as a multiple of it, skewness may put a node. */
static const double MAX_OFFSET = 4;

static double locate(const double *setting, const double *values, double *at) {
    ams_block block;
    ams_thermal t;
    ams_fff_pose(setting, values, &block, &t);
    at[NOZZLE] = t.nozzle_c;
    at[INTERVAL] = log(block.interval_s / t.capacity_j_m2_k);
    at[LAYERS] = (double)block.layers;
    at[BONDS_PER_LAYER] = (double)block.roads_per_layer - 1;
    at[ORDER] = 1 + block.snake;
    at[H_AIR] = log(t.h_air);
    at[H_ROAD] = log(t.h_road + H_OFFSET);
    at[H_BED] = log(t.h_bed + H_OFFSET);
    at[CONTACT_FRACTION] = t.contact_fraction;
    at[AIR] = t.air_c;
    at[BED] = t.bed_c;
    at[TENSION] = log(t.surface_tension);
    at[TENSION_SLOPE] = t.surface_tension_slope;
    at[VISCOSITY_SLOPE] = t.viscosity_slope;
    at[REFERENCE] = t.reference_c;
    at[CUTOFF] = t.cutoff_c;
    return t.capacity_j_m2_k;
}

static ams_status solve(ams_solver *solver, const double *at, double *state, ams_error *err) {
    const ams_block block = {.layers = (size_t)at[LAYERS],
                             .roads_per_layer = (size_t)at[BONDS_PER_LAYER] + 1,
                             .interval_s = exp(at[INTERVAL]),
                             .snake = at[ORDER] > 1};
    const ams_thermal thermal = {.capacity_j_m2_k = 1,
                                 .h_air = exp(at[H_AIR]),
                                 .h_road = fmax(0, exp(at[H_ROAD]) - H_OFFSET),
                                 .h_bed = fmax(0, exp(at[H_BED]) - H_OFFSET),
                                 .contact_fraction = at[CONTACT_FRACTION],
                                 .nozzle_c = at[NOZZLE],
                                 .air_c = at[AIR],
                                 .bed_c = at[BED],
                                 .surface_tension = exp(at[TENSION]),
                                 .surface_tension_slope = at[TENSION_SLOPE],
                                 .viscosity_slope = at[VISCOSITY_SLOPE],
                                 .reference_c = at[REFERENCE],
                                 .cutoff_c = at[CUTOFF]};
    return ams_heat_solve_block((ams_heat *)solver, &block, &thermal, (ams_dose_rule *)state, err);
}

static void reduce(const double *state, double *features) {
    const ams_dose_rule *rule = (const ams_dose_rule *)state;
    for (int power = 1; power <= FEATURES; power++) {
        double mean = 0;
        for (size_t i = 0; i < AMS_DOSE_NODES; i++)
            mean += rule->weight[i] * pow(rule->dose[i], power / 3.0);
        features[power - 1] = pow(mean, 3.0 / power);
    }
}

/* The Gaussian rule of two nodes that has these three moments. */
static void restore(const double *features, double *state) {
    ams_dose_rule *rule = (ams_dose_rule *)state;
    const double mean = cbrt(features[0]), root_mean_square = cbrt(features[1]);
    const double variance = root_mean_square * root_mean_square - mean * mean;
    if (!(variance > 0 && mean > 0)) {
        *rule = (ams_dose_rule){.dose = {features[2]}, .weight = {1}};
        return;
    }
    const double third = features[2] - features[0] - 3 * mean * variance;
    const double least = variance / mean - mean; /* puts the lower node at 0 */
    const double offset = fmax(least, fmin(third / variance, MAX_OFFSET * root_mean_square)) / 2;
    const double half = sqrt(offset * offset + variance);
    const double low = fmax(0, mean + offset - half), high = mean + offset + half;
    const double low_weight = (half + offset) / (2 * half);
    *rule = (ams_dose_rule){.dose = {low * low * low, high * high * high},
                            .weight = {low_weight, 1 - low_weight}};
    if (low_weight <= 0)
        *rule = (ams_dose_rule){.dose = {rule->dose[1]}, .weight = {1}};
}

const ams_emulation ams_fff_emulation = {
    .coordinate_count = COORDINATES,
    .feature_count = FEATURES,
    .is_count = {[LAYERS] = true, [BONDS_PER_LAYER] = true, [ORDER] = true},
    .locate = locate,
    .solve = solve,
    .reduce = reduce,
    .restore = restore,
    .accuracy = {.strict_tolerance = 1e-4, .relaxed_tolerance = 1e-3, .strict_budget = 5e4},
};
