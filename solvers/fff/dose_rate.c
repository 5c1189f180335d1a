#include "solvers/fff/dose_rate.h"

static const double UNIT_PER_TYPICAL_DOSE = 0.1;
static const double FINITE_DIFFERENCE_STEP_K = 1e-3;
enum { BISECTIONS = 24 };

static double surface_tension(const ams_thermal *t, double temperature_c) {
    return fmax(0,
                t->surface_tension + t->surface_tension_slope * (temperature_c - t->reference_c));
}

static double fluidity(const ams_thermal *t, double temperature_c) {
    return exp(t->viscosity_slope * (temperature_c - t->reference_c));
}

double ams_dose_rate_slope(const ams_dose_rate *rate, double temperature_k) {
    return (ams_dose_rate_at(rate, temperature_k + FINITE_DIFFERENCE_STEP_K) -
            ams_dose_rate_at(rate, temperature_k - FINITE_DIFFERENCE_STEP_K)) /
           (2 * FINITE_DIFFERENCE_STEP_K);
}

static void add_kink(ams_dose_rate *rate, double temperature_k) {
    rate->kinks[rate->kink_count++] =
        (ams_kink){temperature_k, 2 * fabs(ams_dose_rate_slope(rate, temperature_k))};
}

/* Above the cutoff, a line times an exponential meets a constant at most once more. */
static void find_kinks(ams_dose_rate *rate, double hottest_k) {
    add_kink(rate, rate->cutoff_k);
    double cold = rate->cutoff_k + FINITE_DIFFERENCE_STEP_K, hot = hottest_k;
    const bool sinters_cold = ams_dose_rate_at(rate, cold) > 0;
    if (hot < cold || sinters_cold == (ams_dose_rate_at(rate, hot) > 0))
        return;
    for (int i = 0; i < BISECTIONS; i++) {
        const double middle = (cold + hot) / 2;
        if (sinters_cold == (ams_dose_rate_at(rate, middle) > 0))
            cold = middle;
        else
            hot = middle;
    }
    add_kink(rate, cold);
}

ams_status ams_dose_rate_compute(const ams_thermal *t, double time_scale_s, ams_dose_rate *rate,
                                 ams_error *err) {
    if (!isfinite(fluidity(t, t->nozzle_c)))
        return ams_fail(err, AMS_FAILED,
                        "the sintering rate overflows at %g °C with a viscosity_slope of %g",
                        t->nozzle_c, t->viscosity_slope);
    const double typical = fmax(surface_tension(t, t->cutoff_c), surface_tension(t, t->nozzle_c)) *
                           fluidity(t, (t->nozzle_c + t->cutoff_c) / 2) * time_scale_s;
    const double unit = typical > 0 ? UNIT_PER_TYPICAL_DOSE * typical : 1;
    *rate = (ams_dose_rate){.unit = unit,
                            .tension = t->surface_tension / unit,
                            .tension_slope = t->surface_tension_slope / unit,
                            .viscosity_slope = t->viscosity_slope,
                            .reference_k = t->reference_c + AMS_ZERO_CELSIUS_K,
                            .cutoff_k = t->cutoff_c + AMS_ZERO_CELSIUS_K,
                            .cutoff_rate =
                                surface_tension(t, t->cutoff_c) * fluidity(t, t->cutoff_c) / unit};
    find_kinks(rate, t->nozzle_c + AMS_ZERO_CELSIUS_K);
    return AMS_OK;
}
