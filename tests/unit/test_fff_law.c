/* The laws against their defining equations, solved the slow way: by Simpson's rule. */
#include "check.h"
#include "solvers/fff/law.h"

static const ams_section ROADS[] = {{0.7e-3, 0.8e-3}, {0.2e-3, 0.6e-3}, {0.4e-3, 0.4e-3}};
static const double ANGLES[] = {1e-3, 0.05, 0.3, 0.7, 1.1, 1.4, 1.52};

#define ONE(dose) ((ams_doses){&(double){dose}, &(double){1}, 1})

static double area_of(ams_section r) {
    return (r.width - r.height) * r.height + M_PI * r.height * r.height / 4;
}

static double overlap(double angle) {
    return M_PI - 2 * angle + sin(2 * angle) - 4 * cos(angle);
}

static double stadium_height(ams_section r, double angle) {
    return 2 * area_of(r) / (r.width + sqrt(r.width * r.width + overlap(angle) * area_of(r)));
}

static double stadium_g(ams_section r, double angle) {
    return 2 * area_of(r) * stadium_height(r, angle) * pow(tan(angle) / r.height, 2);
}

static double cylinder_radius(ams_section r, double angle) {
    return sqrt(area_of(r) / M_PI) * sqrt(M_PI / (M_PI - angle + sin(angle) * cos(angle)));
}

static double cylinder_g(ams_section r, double angle) {
    return 3 * cylinder_radius(r, angle) * pow((M_PI - angle) * sin(angle), 2) /
           ((M_PI - angle) * cos(angle) + sin(angle));
}

static double squeeze_g(ams_section r, double angle) {
    return 2 * area_of(r) * pow(tan(angle), 2) / r.height;
}

static double dose_for(double (*g)(ams_section, double), ams_section r, double from, double to) {
    enum { PANELS = 2000 };
    const double step = (to - from) / PANELS;
    double sum = 0;
    for (int i = 0; i < PANELS; i++)
        sum +=
            g(r, from + i * step) + 4 * g(r, from + (i + 0.5) * step) + g(r, from + (i + 1) * step);
    return sum * step / 6;
}

static double gap_at(ams_section r, double angle) {
    return -r.height * overlap(angle) / (4 * r.width);
}

TEST(sections_match_the_published_part) {
    assert_close(ams_section_corners(ROADS[0]), 0.18777660702723, 1e-12);
    assert_close(ams_section_area(ROADS[2]), M_PI * 0.2e-3 * 0.2e-3, 1e-20);
    assert_close(ams_section_perimeter(ROADS[1]), M_PI * 0.2e-3 + 0.8e-3, 1e-15);
}

static void for_each_case(void (*check)(ams_section, double)) {
    for (size_t r = 0; r < sizeof ROADS / sizeof *ROADS; r++)
        for (size_t a = 0; a < sizeof ANGLES / sizeof *ANGLES; a++)
            check(ROADS[r], ANGLES[a]);
}

static void check_stadium(ams_section r, double angle) {
    const ams_bonding part = ams_sinter_stadium(r, ONE(dose_for(stadium_g, r, 0, angle)));
    assert_close(part.neck_ratio, stadium_height(r, angle) * sin(angle) / r.height, 2e-6);
    assert_close(part.porosity, 1 - area_of(r) / (r.width * stadium_height(r, angle)), 2e-6);
}

static void check_cylinder(ams_section r, double angle) {
    const ams_bonding part = ams_sinter_cylinder(r, ONE(dose_for(cylinder_g, r, 0, angle)));
    const double a = cylinder_radius(r, angle);
    assert_close(part.neck_ratio, fmin(1, 2 * a * sin(angle) / r.height), 2e-6);
    assert_close(part.porosity, fmax(0, 1 - area_of(r) / (4 * a * a * cos(angle))), 2e-6);
}

static void check_squeeze(ams_section r, double angle) {
    for (int tenths = 0; tenths <= 10; tenths++) {
        const double start = angle * tenths / 10;
        const ams_packing packing = {gap_at(r, start) * (1 - 1e-15), 0, 0.7, 1};
        const ams_bonding part =
            ams_sinter_squeeze(r, &packing, ONE(dose_for(squeeze_g, r, start, angle)));
        assert_close(part.neck_ratio, sin(angle), 2e-6);
        assert_close(part.porosity, 0.7 * gap_at(r, angle), 2e-6);
    }
}

TEST(each_law_inverts_its_integral) {
    for_each_case(check_stadium);
    for_each_case(check_cylinder);
    for_each_case(check_squeeze);
}

TEST(no_dose_and_endless_dose_stay_possible) {
    const ams_section r = ROADS[0];
    assert_close(ams_sinter_stadium(r, ONE(0)).neck_ratio, 0, 0);
    assert_close(ams_sinter_stadium(r, ONE(0)).porosity, ams_section_corners(r), 1e-12);
    assert_close(ams_sinter_cylinder(r, ONE(0)).porosity, 1 - M_PI / 4, 1e-12);
    for (int power = 1; power < 30; power++) {
        const double dose = pow(10, power);
        assert_close(ams_sinter_stadium(r, ONE(dose)).neck_ratio, 1 - ams_section_corners(r), 1e-6);
        assert_close(ams_sinter_cylinder(r, ONE(dose)).neck_ratio, 1, 0);
        const ams_bonding part = ams_sinter_squeeze(r, &(ams_packing){0.05, 0, 1, 1}, ONE(dose));
        assert_close(part.neck_ratio, 1, 1e-6);
        assert_close(part.porosity, 0, 1e-6);
    }
    assert_close(ams_sinter_squeeze(r, &(ams_packing){0, 0.3, 1, 1}, ONE(0)).neck_ratio, 1, 1e-12);
}

TEST(scatter_takes_the_neck_smoothly_to_zero) {
    double before = 1;
    for (int i = 1; i <= 2000; i++) {
        const ams_packing packing = {i * 5e-4, 0.3, 1, 1};
        const double neck = ams_sinter_squeeze(ROADS[0], &packing, ONE(2e-6)).neck_ratio;
        assert_true(neck <= before && before - neck < 0.015);
        assert_close(ams_sinter_squeeze(ROADS[0], &packing, ONE(0)).porosity, packing.gap, 1e-6);
        before = neck;
    }
    assert_close(before, 0, 1e-6);
}

/* Log-normal gaps, summed bond by bond. */
TEST(scatter_agrees_with_counting_bonds) {
    const double gap = 0.17, scatter = 0.4;
    double share = 0, touching_gap = 0;
    for (int i = -50000; i < 50000; i++) {
        const double z = (i + 0.5) * 1e-4, weight = 1e-4 * exp(-z * z / 2) / sqrt(2 * M_PI);
        const double own_gap = gap * exp(scatter * z - scatter * scatter / 2);
        share += own_gap < ams_section_corners(ROADS[0]) ? weight : 0;
        touching_gap += own_gap < ams_section_corners(ROADS[0]) ? weight * own_gap : 0;
    }
    const ams_packing scattered = {gap, scatter, 1, 1}, even = {touching_gap / share, 0, 1, 1};
    assert_close(ams_sinter_squeeze(ROADS[0], &scattered, ONE(2e-6)).neck_ratio,
                 share * ams_sinter_squeeze(ROADS[0], &even, ONE(2e-6)).neck_ratio, 1e-4);
}

TEST(the_gap_follows_flow_and_shape) {
    const ams_feeder feeder = {15e-9, 0.01, 240, 6, 0.15, 0.04, 1};
    const ams_section road = {0.5e-3, 1e-3};
    assert_close(ams_feeder_compute_slip(&feeder, 15e-9, 240), 0.075, 1e-12);
    assert_close(ams_feeder_compute_slip(&feeder, 30e-9 * exp(0.2), 260), 0.15 * 64 / 65, 1e-12);
    assert_close(ams_feeder_compute_gap(&feeder, road, 0.075), 0.02 + 0.075, 1e-12);
}

TEST(thin_layers_bond_as_well_as_thick_ones_without_slip) {
    const ams_feeder feeder = {1, 0, 240, 6, 0.15, 0.04, 1};
    double necks[2];
    for (int r = 0; r < 2; r++) {
        const ams_packing packing = {ams_feeder_compute_gap(&feeder, ROADS[r], 0), 0.3, 1, 1};
        necks[r] = ams_sinter_squeeze(ROADS[r], &packing, ONE(0)).neck_ratio;
    }
    assert_close(necks[1], necks[0], 1e-9);
}

TEST(strength_follows_the_papers_equation) {
    const ams_strength_law abs_law = {6, 31, 21};
    assert_close(ams_tensile_strength(&abs_law, 0, 6), 6 * M_E + 31, 1e-12);
    assert_close(ams_tensile_strength(&abs_law, 0.01, 6), 38.583564, 1e-5);
    assert_close(ams_tensile_strength(&abs_law, 1, 6), 0, 1e-12);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sections_match_the_published_part),
        cmocka_unit_test(each_law_inverts_its_integral),
        cmocka_unit_test(no_dose_and_endless_dose_stay_possible),
        cmocka_unit_test(scatter_takes_the_neck_smoothly_to_zero),
        cmocka_unit_test(scatter_agrees_with_counting_bonds),
        cmocka_unit_test(the_gap_follows_flow_and_shape),
        cmocka_unit_test(thin_layers_bond_as_well_as_thick_ones_without_slip),
        cmocka_unit_test(strength_follows_the_papers_equation),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
