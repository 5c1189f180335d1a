#include <gsl/gsl_integration.h>
#include <stdio.h>
#include <stdlib.h>

#include "check.h"
#include "solvers/lpbf/melt_pool.h"

static const ams_metal STEEL = {35, 4.8e6, 1430}, COPPER = {340, 4e6, 1060};
static const ams_metal TITANIUM = {6.8, 2.5e6, 1630};

TEST(matches_the_reference_within_its_rounding) {
    FILE *file = fopen("tests/reference/lpbf_melt_pool.csv", "r");
    assert_non_null(file);
    char line[256];
    int rows = 0;
    assert_non_null(fgets(line, sizeof line, file));
    for (; fgets(line, sizeof line, file); rows++) {
        double cell[9];
        char *next = line;
        for (int j = 0; j < 9; j++, next++)
            cell[j] = strtod(next, &next);
        const ams_beam beam = {cell[3] * cell[0], cell[1] * 1e-3, cell[2] / 2 * 1e-6};
        const ams_melt_pool pool =
            ams_melt_pool_conducted(beam, (ams_metal){cell[4], cell[5], cell[6]});
        assert_close(pool.width * 1e6, cell[7], 0.06);
        assert_close(pool.depth * 1e6, cell[8], 0.06);
    }
    fclose(file);
    assert_int_equal(rows, 6);
}

/* The widest point of ΔT = aP / (2πkR) · exp(−v (R + x) / 2α), by a scan over R. */
static double rosenthal_radius(ams_beam beam, ams_metal metal) {
    const double at_rest = beam.absorbed_power / (2 * M_PI * metal.conductivity * metal.melt_rise);
    const double decay = beam.speed * metal.volumetric_heat / (2 * metal.conductivity);
    double widest = 0;
    for (int i = 1; i < 100000; i++) {
        const double distance = at_rest * i / 100000;
        const double x = log(at_rest / distance) / decay - distance;
        widest = fmax(widest, distance * distance - x * x);
    }
    return sqrt(widest);
}

TEST(tends_to_rosenthal_for_a_small_spot) {
    const ams_metal metals[] = {STEEL, COPPER, TITANIUM};
    const double speeds[] = {0.05, 1};
    for (size_t m = 0; m < 3; m++)
        for (size_t v = 0; v < 2; v++) {
            const ams_beam beam = {100, speeds[v], 1e-6};
            const double radius = rosenthal_radius(beam, metals[m]);
            const ams_melt_pool pool = ams_melt_pool_conducted(beam, metals[m]);
            assert_close(pool.width / radius, 2, 0.002);
            assert_close(pool.depth / radius, 1, 0.001);
            assert_close(ams_melt_radius(beam, metals[m]) / radius, 1, 0.12);
        }
}

typedef struct {
    ams_beam beam;
    ams_metal metal;
    double x, y, z;
} location;

/* The integrand in time, with t = root² to lift its singularity. */
static double heat_from(double root, void *context) {
    const location *p = context;
    const double alpha = p->metal.conductivity / p->metal.volumetric_heat, t = root * root;
    const double q = pow(p->beam.radius / 2, 2) + 2 * alpha * t, lag = p->x + p->beam.speed * t;
    return 2 * p->beam.absorbed_power / p->metal.volumetric_heat *
           exp(-(lag * lag + p->y * p->y) / (2 * q) - p->z * p->z / (4 * alpha * t)) /
           (2 * M_PI * q * sqrt(4 * M_PI * alpha)) * 2;
}

/* The highest rise along a line that runs with the beam. */
static double hottest_along(location p) {
    gsl_integration_glfixed_table *rule = gsl_integration_glfixed_table_alloc(256);
    double hottest = 0;
    for (int i = 0; i < 300; i++) {
        p.x = -p.beam.radius * 0.05 * pow(1.03, i);
        const double latest = (8 * p.beam.radius - 3 * p.x) / p.beam.speed;
        hottest = fmax(hottest, gsl_integration_glfixed(&(gsl_function){heat_from, &p}, 0,
                                                        sqrt(latest), rule));
    }
    gsl_integration_glfixed_table_free(rule);
    return hottest;
}

/* These powers cross the range in which the widest point jumps from the spot to the tail. */
TEST(a_fast_beam_has_its_edge_at_the_liquidus) {
    for (int step = 0; step < 12; step++) {
        const ams_beam beam = {40 * pow(1.4, step), 2, 50e-6};
        const ams_melt_pool pool = ams_melt_pool_conducted(beam, TITANIUM);
        assert_close(hottest_along((location){beam, TITANIUM, .y = pool.width / 2}), 1630, 3);
        assert_close(hottest_along((location){beam, TITANIUM, .z = pool.depth}), 1630, 3);
    }
}

static double compute_surface_rise(location p, double x) {
    gsl_integration_workspace *workspace = gsl_integration_workspace_alloc(200);
    const double passing = sqrt(fmax(-x, p.beam.radius) / p.beam.speed);
    double rise, error;
    p.x = x;
    gsl_integration_qagp(&(gsl_function){heat_from, &p},
                         (double[]){0, passing, 2 * passing, 100 * passing}, 4, 0, 1e-7, 200,
                         workspace, &rise, &error);
    gsl_integration_workspace_free(workspace);
    return rise;
}

/* The distance from `inside` to the liquidus, which lies within `offset` of it. */
static double bisect_liquidus(location p, double inside, double offset) {
    double distance = 0;
    for (int step = 0; step < 24; step++) {
        offset /= 2;
        distance +=
            compute_surface_rise(p, inside + distance + offset) > p.metal.melt_rise ? offset : 0;
    }
    return fabs(distance);
}

TEST(the_length_matches_adaptive_quadrature) {
    const location cases[] = {{{72, 0.8, 40e-6}, .metal = STEEL},
                              {{20, 1.5, 40e-6}, .metal = STEEL},
                              {{150, 0.02, 25e-6}, .metal = STEEL},
                              {{170, 0.35, 27e-6}, .metal = COPPER},
                              {{200, 2, 50e-6}, .metal = TITANIUM}};
    for (size_t i = 0; i < AMS_COUNT_OF(cases); i++) {
        const double inside = -cases[i].beam.radius / 3;
        const double expected =
            bisect_liquidus(cases[i], inside, 1e-3) + bisect_liquidus(cases[i], inside, -1e-2);
        assert_close(ams_melt_pool_compute_length(cases[i].beam, cases[i].metal) / expected, 1,
                     1e-3);
    }
    assert_close(ams_melt_pool_compute_length((ams_beam){10, 1, 40e-6}, COPPER), 0, 0);
}

TEST(grows_with_power_at_any_speed_and_spot) {
    const ams_metal metals[] = {COPPER, TITANIUM};
    for (int i = 0; i < 2 * 6 * 5; i++) {
        ams_beam beam = {0.01, 0.002 * pow(7, i / 2 % 6), 2e-6 * pow(5, (i - i % 12) / 12.0)};
        ams_melt_pool before = {0, 0};
        double previous_length = 0;
        for (int step = 0; step < 160; step++, beam.absorbed_power *= 1.1) {
            const ams_melt_pool pool = ams_melt_pool_conducted(beam, metals[i % 2]);
            assert_true(pool.width >= before.width && pool.depth >= before.depth);
            const double length = ams_melt_pool_compute_length(beam, metals[i % 2]);
            assert_true(length >= previous_length && length >= 0.99 * pool.width);
            before = pool;
            previous_length = length;
        }
        assert_true(isfinite(before.width) && before.depth > 0);
    }
}

TEST(a_keyhole_deepens_the_pool) {
    /* α = 1e-5, so √(α v r³) = 2e-10 and v r / α = 0.25. */
    const ams_metal metal = {40, 4e6, 1000};
    const ams_beam beam = {8 * M_PI, 0.0625, 40e-6};
    const ams_melt_pool conducted = {100e-6, 50e-6};
    assert_close(ams_keyhole_number(beam, metal), 10, 1e-9);
    ams_melt_pool pool =
        ams_melt_pool_apply_flow_correction(conducted, beam, metal, (ams_melt_flow){1, 0.4, 0, 1});
    assert_close(pool.depth, 0.4 * 40e-6 * 8.6, 1e-12);
    pool = ams_melt_pool_apply_flow_correction(conducted, beam, metal,
                                               (ams_melt_flow){1, 0.4, 0.5, 1});
    assert_close(pool.depth, 0.4 * 40e-6 * 8.6 * 2, 1e-12);
    pool = ams_melt_pool_apply_flow_correction(conducted, beam, metal,
                                               (ams_melt_flow){1.25, 0.01, 0, 1});
    assert_close(pool.width, 125e-6, 1e-12);
    assert_close(pool.depth, 40e-6, 1e-12);
}

TEST(lack_of_fusion_stays_finite) {
    assert_close(ams_lack_of_fusion((ams_melt_pool){100, 50}, 60, 40), 1, 1e-12);
    assert_close(ams_lack_of_fusion((ams_melt_pool){1e-9, 1e-9}, 60, 40), AMS_NOTHING_FUSES, 0);
    assert_close(ams_lack_of_fusion((ams_melt_pool){0, 0}, 0, 0), AMS_NOTHING_FUSES, 0);
}

TEST(a_bed_absorbs_more_than_a_flat_surface) {
    assert_close(ams_bed_absorptivity(0.25, 0), 0.25, 1e-12);
    assert_close(ams_bed_absorptivity(0.25, 1), 0.75, 1e-12);
    assert_close(ams_bed_absorptivity(0.25, 3), 1, 0);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_the_reference_within_its_rounding),
        cmocka_unit_test(tends_to_rosenthal_for_a_small_spot),
        cmocka_unit_test(a_fast_beam_has_its_edge_at_the_liquidus),
        cmocka_unit_test(the_length_matches_adaptive_quadrature),
        cmocka_unit_test(grows_with_power_at_any_speed_and_spot),
        cmocka_unit_test(a_keyhole_deepens_the_pool),
        cmocka_unit_test(lack_of_fusion_stays_finite),
        cmocka_unit_test(a_bed_absorbs_more_than_a_flat_surface),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
