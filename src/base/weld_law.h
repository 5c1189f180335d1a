/* How a polymer weld gains strength. The weld time of an interface is the time at the reference
 * temperature that would heal it as much as its real history does. */
#pragma once

#include <math.h>

/* The Williams-Landel-Ferry shift. Temperatures are in degrees Celsius. */
typedef struct {
    double c1, c2, reference_c;
    double glass_c; /* nothing welds at or below it */
} ams_wlf;

/** Returns the weld time that an interface at `temp_c` gains per second. */
static inline double ams_wlf_compute_rate(const ams_wlf *wlf, double temp_c) {
    const double excess = temp_c - wlf->reference_c;
    if (temp_c <= wlf->glass_c || wlf->c2 + excess <= 0)
        return 0;
    return pow(10, wlf->c1 * excess / (wlf->c2 + excess));
}

typedef struct {
    double floor_mpa, bulk_mpa; /* with no weld time, and with at least `healing_time_s` */
    double healing_time_s;
} ams_healing_law;

/** Reptation's quarter power of the weld time, above a floor. */
static inline double ams_healing_compute_strength(const ams_healing_law *law, double weld_time_s) {
    const double healed = sqrt(sqrt(weld_time_s / law->healing_time_s));
    return law->floor_mpa + (law->bulk_mpa - law->floor_mpa) * (healed > 1 ? 1 : healed);
}
