/* How printed roads bond: their packing, their sintering, and the part's strength.
 * docs/fff.md has the equations. SI, with temperatures in degrees Celsius. */
#pragma once

#include <stddef.h>

/* A road's section: a rectangle with two half-discs, at least as wide as it is high. */
typedef struct {
    double height, width;
} ams_section;

double ams_section_area(ams_section road);
double ams_section_perimeter(ams_section road);

/* The share of its bounding rectangle that the section leaves empty. */
double ams_section_corners(ams_section road);

/* The sintering doses of a part's bonds, in metres, with weights that sum to 1. */
typedef struct {
    const double *dose, *weight;
    size_t count;
} ams_doses;

typedef struct {
    double neck_ratio, porosity;
} ams_bonding;

/* Roads that start by touching along a line, and sink as their necks grow. */
ams_bonding ams_sinter_stadium(ams_section road, ams_doses doses);
ams_bonding ams_sinter_cylinder(ams_section road, ams_doses doses);

/* How the nozzle leaves the roads. A gap is the empty share of a road's bounding rectangle. */
typedef struct {
    double gap;     /* the mean over bonds */
    double scatter; /* the standard deviation of its logarithm; may be 0 */
    double void_factor, void_power;
} ams_packing;

/* Roads that the nozzle has pressed together, at a fixed height. */
ams_bonding ams_sinter_squeeze(ams_section road, const ams_packing *packing, ams_doses doses);

typedef struct {
    double melt_capacity, melt_capacity_slope, reference_c; /* m³/s, 1/K */
    double slip_sharpness, slip_gap;
    double base_gap, base_gap_power;
} ams_feeder;

/* The share of the commanded `flow`, in m³/s, that never arrives. */
double ams_feeder_compute_slip(const ams_feeder *feeder, double flow, double nozzle_c);

/* The mean gap: the corners that the melt never fills, and the `slip`. */
double ams_feeder_compute_gap(const ams_feeder *feeder, ams_section road, double slip);

/* The two stresses may be in any one unit, which is then the strength's. */
typedef struct {
    double bond_stress, bulk_stress, decay;
} ams_strength_law;

double ams_tensile_strength(const ams_strength_law *law, double porosity, double layers);
