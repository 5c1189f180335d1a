/* With lengths in σ and s² = 2αt/σ², the temperature rise is proportional to
 *
 *     I = ∫₀^∞ exp(−((x + Pe s²)² + y²) / 2(1 + s²) − z² / 2s²) / (1 + s²) ds.
 *
 * An isotherm is widest, or deepest, where it crosses the ridge ∂I/∂x = 0. Newton's method finds
 * that point, with the derivatives taken under the integral. */
#include "solvers/lpbf/isotherm.h"

#include <math.h>

#include "base/matrix.h"

enum { NODES = 24, MAX_STEPS = 60 };
static const double TOLERANCE = 1e-4; /* of the last step; the error is about its square */
static const double TAIL = 36; /* the integral ends where the exponent has fallen by half this */

/* A point at a distance r from the scan line: sideways on the surface, or straight down. */
typedef struct {
    double peclet, x, r;
    bool down;
} probe;

/* ln I, and its derivatives by x and by ln r. */
typedef struct {
    double f, x, xx, r, xr;
    double blur; /* the mean of 1/(1 + s²), which bounds −xx */
} slopes;

/* The midpoint rule in u, where s = scale · sinh u. It converges geometrically, since the integrand
 * is even at s = 0 and dies out at the other limits. */
typedef struct {
    double scale, first, step;
} rule;

/* Covers the times at which the beam was near enough to matter. */
static rule create_rule(probe p) {
    const double distance = hypot(p.x, p.r), passing = distance / p.peclet;
    const double reach = TAIL + p.r * p.r / (1 + passing);
    const double middle = reach / 2 - p.x * p.peclet, peclet2 = p.peclet * p.peclet;
    const double root = sqrt(middle * middle + peclet2 * (reach - p.x * p.x));
    const double latest = sqrt((middle + root) / peclet2);
    const double earliest = sqrt(fmax(0, (p.x * p.x - reach) / (middle + root)));
    /* Heat takes until s ≈ z to get down to z. */
    const double onset = p.down ? p.r / sqrt(TAIL + p.r * p.r / (latest * latest)) : 0;
    const double scale = p.down ? onset / 2 : 1;
    const double first = asinh(fmax(earliest, onset) / scale);
    return (rule){scale, first, (asinh(latest / scale) - first) / NODES};
}

static slopes compute_slopes(probe p) {
    const rule nodes = create_rule(p);
    const double growth = exp(nodes.step), decay = 1 / growth;
    double rising = nodes.scale / 2 * exp(nodes.first + nodes.step / 2);
    double falling = nodes.scale * nodes.scale / 4 / rising;
    slopes sum = {0};
    for (int i = 0; i < NODES; i++, rising *= growth, falling *= decay) {
        const double s2 = (rising - falling) * (rising - falling), blur = 1 / (1 + s2);
        const double lag = p.x + p.peclet * s2, by_x = -lag * blur;
        const double by_r = -p.r * p.r * (p.down ? 1 / s2 : blur);
        const double term = exp((lag * by_x + by_r) / 2) * blur * (rising + falling);
        sum.f += term;
        sum.x += term * by_x;
        sum.xx += term * by_x * by_x;
        sum.r += term * by_r;
        sum.xr += term * by_x * by_r;
        sum.blur += term * blur;
    }
    const double x = sum.x / sum.f, r = sum.r / sum.f, blur = sum.blur / sum.f;
    return (slopes){log(sum.f * nodes.step), x,   sum.xx / sum.f - x * x - blur, r,
                    sum.xr / sum.f - x * r,  blur};
}

/* −∂²ln I/∂x², kept large enough that a step toward the ridge stays on this side of the beam. */
static double compute_stiffness(probe p, slopes at) {
    return fmax(-at.xx, 2 * fabs(at.x) / (1 + fabs(p.x)));
}

/* About how far the hottest point trails the beam. */
static double estimate_peak_x(double peclet) {
    return -0.75 * peclet / (peclet + 0.4);
}

/* The hottest point of the surface, and ln I there. */
typedef struct {
    double x, f;
} surface_peak;

static surface_peak find_peak(double peclet) {
    probe p = {peclet, estimate_peak_x(peclet), 0, false};
    for (int step = 0;; step++) {
        const slopes at = compute_slopes(p);
        const double dx = at.x / compute_stiffness(p, at);
        if (fabs(dx) < 10 * TOLERANCE || step == MAX_STEPS)
            return (surface_peak){p.x + dx, at.f + at.x * dx / 2};
        p.x += dx;
    }
}

/* Follows the ridge until ln I is `drop` below `peak`. The drop is nearly a power of r, so the
 * steps are taken in the logarithms of both. */
static double follow_ridge(probe p, double peak, double drop) {
    for (int step = 0; step < MAX_STEPS; step++) {
        const slopes at = compute_slopes(p);
        const double stiff = compute_stiffness(p, at), to_ridge = at.x / stiff;
        const double fallen = fmax(peak - at.f - at.x * to_ridge / 2, drop / 4);
        const double outward = fmax(-1, fmin(1, log(fallen / drop) * fallen / at.r));
        const double length = 1 + fabs(p.x);
        /* The ridge trails the beam by a length that grows no faster than r². */
        const double trailing = fmax(0, fmin(2, -at.xr / (stiff * length)));
        p.x = fmin(0, p.x + to_ridge - length * expm1(trailing * outward));
        p.r *= exp(outward);
        if (fabs(outward) < TOLERANCE && fabs(to_ridge) < 10 * TOLERANCE * length)
            break;
    }
    return p.r;
}

double ams_point_source_radius(double at_rest, double peclet) {
    return at_rest / sqrt(1 + M_E / 2 * peclet * at_rest);
}

/* A fast beam melts furthest out either beside its spot or far behind it. Between these widths both
 * ridges may exist, and both are followed. */
static double find_half_width(probe start, double peak, double drop) {
    static const ams_range CONTESTED = {2.2, 4};
    static const double FAST_PECLET = 4;
    const double by_spot = sqrt(2 * drop), r = fmax(by_spot, start.r);
    const probe beside = {start.peclet, start.x, by_spot, false};
    const probe behind = {start.peclet, start.x - start.peclet * r * r / 3, r, false};
    if (r < CONTESTED.lo)
        return follow_ridge(beside, peak, drop);
    const double half_width = follow_ridge(behind, peak, drop);
    return start.peclet > FAST_PECLET && half_width < CONTESTED.hi
               ? fmax(half_width, follow_ridge(beside, peak, drop))
               : half_width;
}

ams_isotherm ams_isotherm_find(double peclet, double level) {
    const double peak = find_peak(peclet).f, drop = peak - log(level);
    if (!(drop > 1e-4))
        return (ams_isotherm){0, 0};
    const double molten = -expm1(-drop),
                 z = ams_point_source_radius(sqrt(M_PI / 2) / level, peclet) * molten;
    const double x = estimate_peak_x(peclet);
    return (ams_isotherm){
        find_half_width((probe){peclet, x, z, false}, peak, drop),
        follow_ridge((probe){peclet, x - peclet * z * z / 2, z, true}, peak, drop)};
}

/* The distance from `peak` along the scan line at which ln I has fallen by `drop`. `offset` is the
 * first guess, and its sign gives the direction. The steps are as in follow_ridge. */
static double follow_scan_line(double peclet, surface_peak peak, double drop, double offset) {
    for (int step = 0; step < MAX_STEPS; step++) {
        const slopes at = compute_slopes((probe){peclet, peak.x + offset, 0, false});
        const double fallen = fmax(peak.f - at.f, drop / 4);
        const double outward = log(fallen / drop) * fallen / (at.x * offset);
        offset *= exp(isfinite(outward) ? ams_clamp(outward, (ams_range){-1, 1}) : -0.5);
        if (fabs(outward) < TOLERANCE)
            break;
    }
    return fabs(offset);
}

double ams_isotherm_find_length(double peclet, double level) {
    const surface_peak peak = find_peak(peclet);
    const double drop = peak.f - log(level);
    if (!(drop > 1e-4))
        return 0;
    const double by_spot = sqrt(2 * drop), by_point = -expm1(-drop) * sqrt(M_PI / 2) / level;
    return follow_scan_line(peclet, peak, drop, by_spot) +
           follow_scan_line(peclet, peak, drop, -fmax(by_spot, by_point));
}
