/* du/dt = max(0, r(T) - r(T_cut)), with r = surface tension / viscosity. */
#pragma once

#include <math.h>

#include "solvers/fff/heat.h"

#define AMS_ZERO_CELSIUS_K 273.15

/* Where the rate leaves 0: at the cutoff, and where falling surface tension outweighs the rest. */
typedef struct {
    double temperature_k;
    double slope; /* its size, on the side where the rate is not 0 */
} ams_kink;

/* Counts doses in `unit`, which is small enough for their errors to be relative. */
typedef struct {
    double unit;
    double tension, tension_slope, viscosity_slope, reference_k, cutoff_k, cutoff_rate;
    ams_kink kinks[2];
    size_t kink_count;
} ams_dose_rate;

/* A new bond's rate changes within about `time_scale_s`. */
ams_status ams_dose_rate_compute(const ams_thermal *thermal, double time_scale_s,
                                 ams_dose_rate *rate, ams_error *err);

static inline double ams_dose_rate_at(const ams_dose_rate *rate, double temperature_k) {
    if (temperature_k <= rate->cutoff_k)
        return 0;
    const double above = temperature_k - rate->reference_k;
    const double excess =
        (rate->tension + rate->tension_slope * above) * exp(rate->viscosity_slope * above) -
        rate->cutoff_rate;
    return excess > 0 ? excess : 0;
}

/* Per kelvin. */
double ams_dose_rate_slope(const ams_dose_rate *rate, double temperature_k);
