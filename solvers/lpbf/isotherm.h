/* The extent of an isotherm under a moving Gaussian beam (Eagar and Tsai), without dimensions. */
#pragma once

/* In units of the beam's standard deviation σ. */
typedef struct {
    double half_width, depth;
} ams_isotherm;

/* `peclet` is v σ / 2α, and `level` is ΔT k σ π √(2π) / (a P). Both are positive. Where nothing
 * gets that hot, the extents are 0. */
ams_isotherm ams_isotherm_find(double peclet, double level);

/* The extent of that isotherm along the scan line, on the surface. */
double ams_isotherm_find_length(double peclet, double level);

/* The half-width of Rosenthal's isotherm, from its radius at rest and v / 2α in any one unit of
 * length. It blends the slow and the fast limit. */
double ams_point_source_radius(double at_rest, double peclet);
