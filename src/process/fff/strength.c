/* The tensile strength of a printed bar: its load-bearing section, and the bonds that the load
 * crosses. docs/fff.md has the equations. */
#include <math.h>

#include "process/fff/fff.h"
#include "solvers/toolpath/weld.h"

constexpr double SECTION_ASPECT_RATIO = 3.5; /* a standard bar's width over its thickness */
constexpr double REFERENCE_HEIGHT_M = 0.2e-3;
constexpr double RADIANS_PER_DEGREE = M_PI / 180;

/* The strength of a weld as a share of the polymer's. The interface starts midway between the melt
 * and the substrate, and cools exponentially. Laplace's method integrates its weld time. */
static double compute_healing(const ams_fff_print *print, const double *values, double bed_share) {
    const ams_wlf wlf = {values[FFF_WLF_C1], values[FFF_WLF_C2], values[FFF_WLF_REFERENCE],
                         values[FFF_GLASS_TEMP]};
    const double fan = values[FFF_FAN] / 100;
    const double substrate_c =
        values[FFF_AIR_TEMP] +
        (1 - fan) * bed_share * (values[FFF_BED_TEMP] - values[FFF_AIR_TEMP]);
    const double start_c = (print->nozzle_c + substrate_c) / 2;
    const double cooling_time_s =
        values[FFF_DENSITY] * values[FFF_HEAT_CAPACITY] * print->road.height /
        (values[FFF_H_AIR] + fan * values[FFF_H_FAN] + values[FFF_H_ROAD]);
    const double excess_k = fmax(1, wlf.c2 + start_c - wlf.reference_c);
    const double log_rate_slope = M_LN10 * wlf.c1 * wlf.c2 / (excess_k * excess_k);
    const double weld_time_s = ams_wlf_compute_rate(&wlf, start_c) * cooling_time_s /
                               (1 + log_rate_slope * fmax(0, start_c - substrate_c));
    const ams_healing_law law = {values[FFF_WELD_FLOOR], 1, values[FFF_HEALING_TIME]};
    return ams_healing_compute_strength(&law, weld_time_s);
}

/* The strength at `angle_deg` from a direction of strength `along` toward one of strength `across`,
 * by an elliptic failure criterion. */
static double combine_directions(double along, double across, double angle_deg) {
    if (angle_deg == 0)
        return along;
    const double sine = sin(angle_deg * RADIANS_PER_DEGREE), squared = sine * sine;
    const double norm = sqrt((1 - squared) * across * across + squared * along * along);
    return norm > 0 ? along * across / norm : 0;
}

/* Of a lying bar's section: the walls' share, and the solid layers' share of the rest. */
typedef struct {
    double wall_share, skin_share;
    double wall_ratio; /* both walls' thickness over the bar's width */
} bar_section;

static bar_section compute_section(const ams_fff_print *print, const double *values) {
    const double wall_mm = isnan(values[FFF_WALL_THICKNESS])
                               ? values[FFF_WALL_COUNT] * print->road.width * 1e3
                               : values[FFF_WALL_THICKNESS];
    const double ratio = 2 * wall_mm / values[FFF_SECTION_WIDTH];
    if (values[FFF_ORIENTATION] == FFF_ON_EDGE)
        return (bar_section){tanh(ratio * SECTION_ASPECT_RATIO),
                             values[FFF_SKIN_SHARE] / SECTION_ASPECT_RATIO, ratio};
    return (bar_section){tanh(ratio), values[FFF_SKIN_SHARE], ratio};
}

/* Of the roads themselves, along their length. */
static double compute_road_strength(const ams_fff_print *print, const double *values,
                                    double porosity) {
    if (values[FFF_LAW] == FFF_SQUEEZE)
        return (values[FFF_STRENGTH_BULK] + values[FFF_STRENGTH_BOND]) * (1 - porosity);
    const ams_strength_law law = {values[FFF_STRENGTH_BOND], values[FFF_STRENGTH_BULK],
                                  values[FFF_STRENGTH_DECAY]};
    return ams_tensile_strength(&law, porosity, print->layers);
}

double ams_fff_compute_strength(const ams_fff_print *print, const double *values,
                                ams_bonding part) {
    const bar_section section = compute_section(print, values);
    const double infill = pow(values[FFF_INFILL] / 100, values[FFF_INFILL_POWER]);
    const double tilt_deg = values[FFF_ORIENTATION] == FFF_UPRIGHT ? 90 : values[FFF_BUILD_ANGLE];
    const double side_bond = compute_healing(print, values, 0.5) *
                             (values[FFF_BRIDGING] + (1 - values[FFF_BRIDGING]) * part.neck_ratio);
    const double lying =
        section.wall_share + (1 - section.wall_share) *
                                 (section.skin_share + (1 - section.skin_share) * infill) *
                                 combine_directions(1, side_bond, values[FFF_RASTER_ANGLE]);
    double upright = 0;
    if (tilt_deg != 0) {
        const double core =
            (1 - tanh(section.wall_ratio)) * (1 - tanh(section.wall_ratio * SECTION_ASPECT_RATIO));
        const double contact = 1 - print->road.height / print->road.width * (1 - part.neck_ratio);
        upright = values[FFF_GROOVE_FACTOR] * compute_healing(print, values, 0) * contact *
                  (1 - core * (1 - infill));
    }
    return compute_road_strength(print, values, part.porosity) *
           combine_directions(lying, upright, tilt_deg) *
           exp(values[FFF_STRENGTH_HEIGHT_POWER] * log(print->road.height / REFERENCE_HEIGHT_M) -
               values[FFF_FAN_DAMAGE] * values[FFF_FAN] / 100);
}

double ams_fff_compute_filled_share(const ams_fff_print *print, const double *values) {
    const bar_section section = compute_section(print, values);
    return 1 - (1 - section.wall_share) * (1 - section.skin_share) * (1 - values[FFF_INFILL] / 100);
}
