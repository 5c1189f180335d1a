/* The steady melt pool under a scanning laser, in SI units. */
#pragma once

typedef struct {
    double absorbed_power, speed;
    double radius; /* at which the intensity has fallen by e² */
} ams_beam;

typedef struct {
    double conductivity, volumetric_heat;
    double melt_rise; /* from the initial temperature to the liquidus */
} ams_metal;

typedef struct {
    double width, depth;
} ams_melt_pool;

/* How a real pool departs from conduction alone. */
typedef struct {
    double spreading;     /* the factor by which surface flow widens and flattens it */
    double keyhole_slope; /* depth in beam radii, per unit of keyhole number */
    double keyhole_drag;  /* the power of v r / α by which a keyhole's depth falls */
    /* Multiplies the keyhole number, whose wall is at the boiling point and not the liquidus: twice
     * the rise to the liquidus over the rise to boiling, which is about 1 for steel. */
    double boiling_factor;
} ams_melt_flow;

/* Eagar and Tsai's pool: the greatest extents of the liquidus. Both are 0 where nothing melts. */
ams_melt_pool ams_melt_pool_conducted(ams_beam beam, ams_metal metal);

/* The length of that pool along the scan line, on the surface. */
double ams_melt_pool_compute_length(ams_beam beam, ams_metal metal);

/* About how far a point source of the same power melts. Unlike a pool, it is never 0. */
double ams_melt_radius(ams_beam beam, ams_metal metal);

/* Gan's number: conduction below 1.4, and keyholing above 6. */
double ams_keyhole_number(ams_beam beam, ams_metal metal);

/* The conducted pool, spread by flow, and as deep as the keyhole where that is deeper. */
ams_melt_pool ams_melt_pool_apply_flow_correction(ams_melt_pool conducted, ams_beam beam,
                                                  ams_metal metal, ams_melt_flow flow);

#define AMS_NOTHING_FUSES 100.0

/* Tang's index: above 1, neighbouring pools leave gaps. It is at most AMS_NOTHING_FUSES. */
double ams_lack_of_fusion(ams_melt_pool pool, double hatch, double layer);

/* Reflections among the grains raise a flat surface's absorptivity: by nothing at a `trapping` of
 * 0, and to that of a deep bed at 1. */
double ams_bed_absorptivity(double flat, double trapping);
