/* Each law has dθ/du = 1 / g(θ) for a bond's half-angle θ and dose u, so θ solves G(θ) = u with
 * G′ = g. Every inversion takes a fixed number of steps from a close guess: the result is then a
 * smooth function, which calibration can difference. */
#include <math.h>

#include "solvers/fff/law.h"

static const double ALL_CORNERS = 4 - M_PI; /* corner_void(0) */
static const double FULLY_SINTERED = 1e6;   /* of tan θ − θ: θ is π/2 to a millionth */

/* −D(θ): the void beside a bond, in units of a quarter of the height squared. */
static double corner_void(double angle, double sine, double cosine) {
    return fmax(0, 2 * (2 - sine) * cosine - (M_PI - 2 * angle));
}

static double corner_void_at(double angle) {
    return corner_void(angle, sin(angle), cos(angle));
}

static double angle_of_void(double area) {
    const double y = cbrt(fmin(1, area / ALL_CORNERS));
    double angle = sqrt(1 - y) * (M_PI_2 - y * (0.3026 + 0.133 * y)); /* exact at both ends */
    for (int step = 0; step < 2; step++) {
        const double sine = sin(angle), cosine = cos(angle), slope = 4 * sine * (1 - sine);
        if (slope > 1e-7)
            angle += (corner_void(angle, sine, cosine) - area) / slope;
    }
    return angle;
}

/* The tangent of the θ at which ∫tan² = tan θ − θ equals `integral`. */
static double tangent_of_integral(double integral) {
    const double s = cbrt(3 * integral), s2 = s * s;
    const double t = integral + s / sqrt(sqrt(1 + s2 * (8.0 / 15 + s2 * 0.16426)));
    if (s < 0.01) /* the guess is then better than the step's rounding */
        return t;
    const double excess = t - atan(t) - integral, t2 = t * t;
    return t - excess * t * (1 + t2) / (t * t2 - excess); /* Halley's step */
}

/* Eight-point Gauss-Legendre quadrature of f(road, ·) from 0 to `angle`. */
static double integrate(double (*f)(ams_section, double), ams_section road, double angle) {
    static const double NODES[] = {0.1834346424956498, 0.5255324099163290, 0.7966664774136267,
                                   0.9602898564975363};
    static const double WEIGHTS[] = {0.3626837833783620, 0.3137066458778873, 0.2223810344533745,
                                     0.1012285362903763};
    const double half = angle / 2;
    double sum = 0;
    for (int i = 0; i < 4; i++)
        sum += WEIGHTS[i] * (f(road, half * (1 - NODES[i])) + f(road, half * (1 + NODES[i])));
    return half * sum;
}

static double stadium_height(ams_section road, double angle) {
    const double area = ams_section_area(road), w = road.width;
    return 2 * area / (w + sqrt(w * w - corner_void_at(angle) * area));
}

/* h tan²θ, less its pole at π/2, where h = A / w. */
static double stadium_remainder(ams_section road, double angle) {
    const double tangent = tan(angle);
    return (stadium_height(road, angle) - ams_section_area(road) / road.width) * tangent * tangent;
}

/* ∫h tan² = u h₀² / 2A. The mean of h under that integral changes so little that it converges by
 * substitution. */
static double stadium_angle(ams_section road, double dose) {
    const double area = ams_section_area(road);
    const double target = dose * road.height * road.height / (2 * area);
    double mean_height = road.height;
    for (int step = 0; step < 5 && target > 0; step++) {
        const double integral = target / mean_height, angle = atan(tangent_of_integral(integral));
        mean_height = area / road.width + integrate(stadium_remainder, road, angle) / integral;
    }
    return atan(tangent_of_integral(target / mean_height));
}

ams_bonding ams_sinter_stadium(ams_section road, ams_doses doses) {
    double neck = 0, mean_height = 0;
    for (size_t i = 0; i < doses.count; i++) {
        const double angle = stadium_angle(road, doses.dose[i]);
        const double height = stadium_height(road, angle);
        neck += doses.weight[i] * height * sin(angle) / road.height;
        mean_height += doses.weight[i] * height;
    }
    return (ams_bonding){neck, fmax(0, 1 - ams_section_area(road) / (road.width * mean_height))};
}

static double cylinder_radius(ams_section road, double angle) {
    return sqrt(ams_section_area(road) / (M_PI - angle + sin(angle) * cos(angle)));
}

static double cylinder_resistance(ams_section road, double angle) {
    const double rest = M_PI - angle, sine = sin(angle);
    return 3 * cylinder_radius(road, angle) * rest * rest * sine * sine /
           (rest * cos(angle) + sine);
}

/* Newton's method on the cube root of G, which is nearly straight. */
static double cylinder_angle(ams_section road, double dose) {
    double angle = fmin(M_PI_2, cbrt(dose / (M_PI * cylinder_radius(road, 0))));
    for (int step = 0; step < 3 && angle > 1e-6; step++) {
        const double reached = integrate(cylinder_resistance, road, angle);
        angle += 3 * reached * (cbrt(dose / reached) - 1) / cylinder_resistance(road, angle);
        angle = fmin(M_PI_2, angle);
    }
    return angle;
}

ams_bonding ams_sinter_cylinder(ams_section road, ams_doses doses) {
    ams_bonding part = {0, 0};
    for (size_t i = 0; i < doses.count; i++) {
        const double angle = cylinder_angle(road, doses.dose[i]);
        const double diameter = 2 * cylinder_radius(road, angle);
        const double cell = diameter * diameter * cos(angle);
        part.neck_ratio += doses.weight[i] * fmin(1, diameter * sin(angle) / road.height);
        part.porosity += doses.weight[i] * fmax(0, 1 - ams_section_area(road) / cell);
    }
    return part;
}

/* The bonds whose gap is below the corners' share, so that their roads touch. */
typedef struct {
    double share, mean_gap;
} touching;

static double normal_below(double z) {
    return erfc(-z * M_SQRT1_2) / 2;
}

static touching touching_bonds(const ams_packing *packing, double corners) {
    if (packing->scatter == 0 || packing->gap == 0)
        return (touching){packing->gap <= corners, packing->gap};
    const double z = log(corners / packing->gap) / packing->scatter;
    const double share = normal_below(z + packing->scatter / 2);
    if (share == 0)
        return (touching){0, corners};
    return (touching){share, packing->gap * normal_below(z - packing->scatter / 2) / share};
}

ams_bonding ams_sinter_squeeze(ams_section road, const ams_packing *packing, ams_doses doses) {
    const double corners = ams_section_corners(road);
    const touching bonds = touching_bonds(packing, corners);
    const double start = angle_of_void(ALL_CORNERS * bonds.mean_gap / corners);
    const double pressed = fmax(0, tan(start) - start);
    const double per_dose = road.height / (2 * ams_section_area(road));
    double neck = 0, unfilled = 0; /* of the touching bonds; the second as a share of the corners */
    for (size_t i = 0; i < doses.count; i++) {
        const double integral = fmin(FULLY_SINTERED, pressed + per_dose * doses.dose[i]);
        const double tangent = tangent_of_integral(integral);
        const double cosine = 1 / sqrt(1 + tangent * tangent), sine = tangent * cosine;
        neck += doses.weight[i] * sine;
        unfilled += doses.weight[i] * corner_void(tangent - integral, sine, cosine) / ALL_CORNERS;
    }
    const double closed = bonds.share * corners * pow(unfilled, packing->void_power);
    const double open = fmax(0, packing->gap - bonds.share * bonds.mean_gap);
    return (ams_bonding){bonds.share * neck, fmin(1, packing->void_factor * (closed + open))};
}
