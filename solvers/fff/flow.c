/* What the nozzle lays down, and how strong it is. */
#include <math.h>

#include "solvers/fff/law.h"

double ams_section_area(ams_section road) {
    return road.width * road.height - (1 - M_PI_4) * road.height * road.height;
}

double ams_section_perimeter(ams_section road) {
    return M_PI * road.height + 2 * (road.width - road.height);
}

double ams_section_corners(ams_section road) {
    return (1 - M_PI_4) * road.height / road.width;
}

double ams_feeder_compute_slip(const ams_feeder *feeder, double flow, double nozzle_c) {
    const double log_load = log(flow / feeder->melt_capacity) -
                            feeder->melt_capacity_slope * (nozzle_c - feeder->reference_c);
    return feeder->slip_gap / (1 + exp(-feeder->slip_sharpness * log_load));
}

double ams_feeder_compute_gap(const ams_feeder *feeder, ams_section road, double slip) {
    return feeder->base_gap * pow(road.height / road.width, feeder->base_gap_power) + slip;
}

double ams_tensile_strength(const ams_strength_law *law, double porosity, double layers) {
    const double solid = 1 - porosity;
    return law->bond_stress * (exp(pow(solid, law->decay * layers)) - porosity) +
           law->bulk_stress * solid;
}
