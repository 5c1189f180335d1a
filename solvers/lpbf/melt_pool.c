#include "solvers/lpbf/melt_pool.h"

#include <math.h>

#include "solvers/lpbf/isotherm.h"

static const double KEYHOLE_ONSET = 1.4;

static double compute_diffusivity(ams_metal metal) {
    return metal.conductivity / metal.volumetric_heat;
}

/* The arguments of isotherm.h. */
typedef struct {
    double sigma, peclet, level;
} isotherm_problem;

static isotherm_problem scale_problem(ams_beam beam, ams_metal metal) {
    const double sigma = beam.radius / 2;
    const double unit_rise =
        beam.absorbed_power / (M_PI * sqrt(2 * M_PI) * metal.conductivity * sigma);
    return (isotherm_problem){sigma, beam.speed * sigma / (2 * compute_diffusivity(metal)),
                              metal.melt_rise / unit_rise};
}

ams_melt_pool ams_melt_pool_conducted(ams_beam beam, ams_metal metal) {
    const isotherm_problem problem = scale_problem(beam, metal);
    const ams_isotherm liquidus = ams_isotherm_find(problem.peclet, problem.level);
    return (ams_melt_pool){2 * problem.sigma * liquidus.half_width, problem.sigma * liquidus.depth};
}

double ams_melt_pool_compute_length(ams_beam beam, ams_metal metal) {
    const isotherm_problem problem = scale_problem(beam, metal);
    return problem.sigma * ams_isotherm_find_length(problem.peclet, problem.level);
}

double ams_melt_radius(ams_beam beam, ams_metal metal) {
    const double at_rest = beam.absorbed_power / (2 * M_PI * metal.conductivity * metal.melt_rise);
    return ams_point_source_radius(at_rest, beam.speed / (2 * compute_diffusivity(metal)));
}

double ams_keyhole_number(ams_beam beam, ams_metal metal) {
    const double r = beam.radius;
    return beam.absorbed_power / (metal.melt_rise * M_PI * metal.volumetric_heat *
                                  sqrt(compute_diffusivity(metal) * beam.speed * r * r * r));
}

ams_melt_pool ams_melt_pool_apply_flow_correction(ams_melt_pool conducted, ams_beam beam,
                                                  ams_metal metal, ams_melt_flow flow) {
    if (conducted.width == 0)
        return conducted; /* no keyhole without melt */
    const double peclet = beam.speed * beam.radius / compute_diffusivity(metal);
    const double keyhole_depth =
        flow.keyhole_slope * beam.radius *
        (flow.boiling_factor * ams_keyhole_number(beam, metal) - KEYHOLE_ONSET) *
        pow(peclet, -flow.keyhole_drag);
    return (ams_melt_pool){conducted.width * flow.spreading,
                           fmax(conducted.depth / flow.spreading, keyhole_depth)};
}

double ams_lack_of_fusion(ams_melt_pool pool, double hatch, double layer) {
    if (pool.width == 0)
        return AMS_NOTHING_FUSES;
    const double across = hatch / pool.width, down = layer / pool.depth;
    return fmin(across * across + down * down, AMS_NOTHING_FUSES);
}

double ams_bed_absorptivity(double flat, double trapping) {
    const double deep_bed = 3 * sqrt(flat) / (1 + 2 * sqrt(flat)); /* Gusarov and Kruth */
    return fmin(1, flat + trapping * (deep_bed - flat));
}
