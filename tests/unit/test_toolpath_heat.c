/* What the command line does not show of the toolpath solver: interface histories, energy and work.
 */
#include "check.h"

#include <stdio.h>
#include <stdlib.h>

#include "solvers/toolpath/heat.h"

constexpr double ROAD_LENGTH_MM = 4;
static const double AGES_S[] = {0.1, 0.5, 1, 2};

/* Parallel roads, one element each. The first eight members are the reference table's columns. */
typedef struct {
    double width, height, road_count, interval_s, h_air, nozzle_c, air_c, bed_c;
    size_t layer_count;
} block_case;

/* Interpolates the probe's samples at AGES_S. */
typedef struct {
    double age_s, temp_c;
    double at_ages_c[AMS_COUNT_OF(AGES_S)];
} history;

static void record_sample(void *context, double age_s, double temp_c) {
    history *h = context;
    for (size_t i = 0; i < AMS_COUNT_OF(AGES_S); i++)
        if (h->age_s < AGES_S[i] && AGES_S[i] <= age_s)
            h->at_ages_c[i] =
                h->temp_c + (temp_c - h->temp_c) * (AGES_S[i] - h->age_s) / (age_s - h->age_s);
    h->age_s = age_s;
    h->temp_c = temp_c;
}

static ams_weld_results solve_block(ams_arena *arena, block_case c, ams_heat_observer observer) {
    const size_t per_layer = (size_t)c.road_count, count = c.layer_count * per_layer;
    ams_bead *beads = ams_new(arena, ams_bead, count);
    double *arrival_s = ams_new(arena, double, count);
    float *nozzle_c = ams_new(arena, float, count);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t layer = i / per_layer;
        const float y = (float)(c.width * (double)(i % per_layer));
        beads[i] = (ams_bead){0,
                              y,
                              ROAD_LENGTH_MM,
                              y,
                              c.height * (layer + 1),
                              c.height,
                              ROAD_LENGTH_MM * c.width * c.height,
                              2 * i,
                              layer,
                              true};
        arrival_s[i] = c.interval_s * i;
        nozzle_c[i] = (float)c.nozzle_c;
    }
    ams_error err;
    ams_mesh mesh;
    assert_ok(ams_mesh_create(arena, beads, count, 2 * ROAD_LENGTH_MM, &mesh, &err));
    const ams_toolpath_physics physics = {.conductivity = 0.18,
                                          .volumetric_capacity = 2e6,
                                          .h_air = c.h_air,
                                          .air_c = c.air_c,
                                          .bed_c = c.bed_c,
                                          .wlf = {4.65, 200.9, 230, 105},
                                          .tolerance_k = 1};
    const ams_weld_results results = {ams_new(arena, float, count), ams_new(arena, float, count)};
    const ams_print_schedule schedule = {.arrival_s = arrival_s, .nozzle_c = nozzle_c};
    assert_ok(ams_toolpath_solve_heat(&mesh, &schedule, &physics, &observer, results, &err));
    return results;
}

TEST(interfaces_match_the_resolved_solution_and_energy_balances) {
    FILE *file = fopen("tests/reference/toolpath_heat.csv", "r");
    assert_non_null(file);
    char line[400];
    size_t case_count = 0;
    assert_non_null(fgets(line, sizeof line, file));
    for (; fgets(line, sizeof line, file); case_count++) {
        AMS_SCRATCH(arena);
        double v[14];
        char *cursor = line;
        for (size_t i = 0; i < AMS_COUNT_OF(v); i++)
            v[i] = strtod(cursor + (i > 0), &cursor);
        const block_case c = {v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], 14};
        history probe = {};
        ams_energy_balance energy;
        solve_block(arena, c,
                    (ams_heat_observer){.context = &probe,
                                        .report_interface = record_sample,
                                        .probed_element = (size_t)(9.5 * c.road_count),
                                        .energy = &energy});
        const double accounted = energy.stored + energy.to_air + energy.to_bed + energy.to_inactive;
        print_message("energy %+.4f; interface errors", accounted / energy.deposited - 1);
        for (size_t i = 0; i < AMS_COUNT_OF(AGES_S); i++)
            print_message(" %+.1f", probe.at_ages_c[i] - v[9 + i]);
        print_message(" K\n");
        for (size_t i = 0; i < AMS_COUNT_OF(AGES_S); i++)
            assert_close(probe.at_ages_c[i], v[9 + i], 5);
        assert_close(accounted / energy.deposited, 1, 0.01);
    }
    fclose(file);
    assert_int_equal(case_count, 7);
}

TEST(weld_at_a_constant_temperature_follows_the_wlf_law) {
    AMS_SCRATCH(arena);
    const block_case isothermal = {0.45, 0.2, 1, 10, 30, 180, 180, 180, 3};
    const ams_weld_results results = solve_block(arena, isothermal, (ams_heat_observer){});
    const double rate = pow(10, 4.65 * -50 / 150.9); /* the solve ends 60 s after the last road */
    assert_close(results.weld_time_s[1] / (70 * rate), 1, 1e-3);
    assert_close(results.weld_time_s[2] / (60 * rate), 1, 1e-3);
    assert_close(ams_wlf_compute_rate(&(ams_wlf){4.65, 200.9, 230, 105}, 180), rate, 1e-12);
}

static double count_updates(double interval_s, size_t layer_count) {
    AMS_SCRATCH(arena);
    size_t count;
    solve_block(arena, (block_case){0.45, 0.2, 3, interval_s, 30, 240, 30, 90, layer_count},
                (ams_heat_observer){.update_count = &count});
    return (double)count;
}

TEST(work_grows_with_the_elements_and_not_with_the_duration) {
    assert_true(count_updates(10, 1000) < 12 * count_updates(10, 100));
    assert_true(count_updates(100'000, 100) < 20 * count_updates(10, 100));
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(interfaces_match_the_resolved_solution_and_energy_balances),
        cmocka_unit_test(weld_at_a_constant_temperature_follows_the_wlf_law),
        cmocka_unit_test(work_grows_with_the_elements_and_not_with_the_duration),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
