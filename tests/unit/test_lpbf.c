/* The lpbf process and its cards. */
#include <stdio.h>

#include "process/lpbf/lpbf.h"
#include "simulated.h"

typedef struct {
    double at[AMS_LPBF_RESPONSES];
} responses;

static responses simulate(const char *yaml, const double *setting) {
    AMS_SCRATCH(arena);
    const ams_physics physics = physics_of(arena, &ams_lpbf_process, yaml);
    responses result = {0};
    ams_error err;
    assert_ok(ams_simulate(simulator_of(arena, &ams_lpbf_process, nullptr), &physics,
                           (ams_matrix){(double *)setting, 1, AMS_LPBF_INPUTS},
                           (ams_matrix){result.at, 1, AMS_LPBF_RESPONSES}, &err));
    return result;
}

TEST(stated_parameters_give_the_first_reference_row) {
    const responses r = simulate("{absorptivity: 0.36, conductivity: 35, density: 8000,"
                                 " heat_capacity: 600, liquidus_k: 1730}",
                                 (double[]){200, 800, 100, 80, 30, NAN, 532});
    assert_close(r.at[AMS_LPBF_WIDTH], 114.6, 0.06);
    assert_close(r.at[AMS_LPBF_CONDUCTION_DEPTH], 48.7, 0.06);
    assert_close(r.at[AMS_LPBF_KEYHOLE], 5.465, 0.001);
    assert_close(r.at[AMS_LPBF_BALLING], r.at[AMS_LPBF_LENGTH] / 114.6 / M_PI, 0.001);
    assert_true(isnan(r.at[AMS_LPBF_DENSITY]));
}

TEST(the_keyhole_follows_gans_law_and_the_boiling_point) {
    const char *card = "{absorptivity: 0.36, conductivity: 35, density: 8000, heat_capacity: 600,"
                       " liquidus_k: 1730, keyhole_slope: 0.4, keyhole_drag: 0, boiling_k: %d}";
    char yaml[200];
    snprintf(yaml, sizeof yaml, card, 300 + 2 * 1430);
    responses r = simulate(yaml, (double[]){200, 800, 100, 80, 30, NAN, 532});
    assert_close(r.at[AMS_LPBF_DEPTH], 0.4 * 40 * (5.465 - 1.4), 0.02);
    assert_close(r.at[AMS_LPBF_LACK_OF_FUSION], pow(100 / 114.6, 2) + pow(30 / 65.04, 2), 0.001);
    snprintf(yaml, sizeof yaml, card, 300 + 1430);
    r = simulate(yaml, (double[]){200, 800, 100, 80, 30, NAN, 532});
    assert_close(r.at[AMS_LPBF_DEPTH], 0.4 * 40 * (2 * 5.465 - 1.4), 0.04);
}

TEST(green_light_melts_copper_where_infrared_does_not) {
    const responses green = simulate("material: cu", (double[]){90, 600, 60, 80, 30, NAN, 515});
    const responses red = simulate("material: cu", (double[]){90, 600, 60, 80, 30, NAN, 1070});
    assert_true(green.at[AMS_LPBF_WIDTH] > 50);
    assert_close(red.at[AMS_LPBF_DEPTH], 0, 0);
    assert_close(red.at[AMS_LPBF_LACK_OF_FUSION], 100, 0);
}

TEST(a_single_track_needs_only_power_and_speed) {
    const responses bare = simulate("{}", (double[]){200, 800, NAN, NAN, 0, NAN, NAN});
    const responses full = simulate("{}", (double[]){200, 800, 100, 80, 30, 35, 1070});
    assert_close(bare.at[AMS_LPBF_WIDTH], full.at[AMS_LPBF_WIDTH], 0);
    assert_close(bare.at[AMS_LPBF_LACK_OF_FUSION], 0, 0);
}

TEST(common_names_find_their_cards) {
    const char *names[][2] = {{"316L", "316l"},
                              {"AlSi10Mg", "alsi10mg"},
                              {"18Ni300", "18ni300"},
                              {"Inconel 718", "in718"},
                              {"Ti-6Al-4V", "ti6al4v"},
                              {"CuCrZr", "cucrzr"},
                              {"Copper", "cu"},
                              {"Inconel 625", "in625"},
                              {"17-4 PH stainless steel", "17_4ph"},
                              {"Hastelloy X", "hastelloy_x"},
                              {"IN738LC", "in738lc"},
                              {"Invar", "invar36"},
                              {"304L", "304l"},
                              {"Tungsten", "tungsten"}};
    for (size_t i = 0; i < AMS_COUNT_OF(names); i++) {
        const char *card = ams_physics_card_for(&ams_lpbf_process, names[i][0]);
        assert_string_equal(card ? card : "none", names[i][1]);
    }
}

TEST(a_rows_material_brings_its_whole_card) {
    AMS_SCRATCH(arena);
    const ams_physics physics = physics_of(arena, &ams_lpbf_process, "{}");
    double setting[] = {160, 650, 50, 70, 30, NAN, NAN, ams_label_code("CuCrZr")};
    responses r = {0};
    ams_error err;
    assert_ok(
        ams_simulate(simulator_of(arena, &ams_lpbf_process, (const char *[]){"material", nullptr}),
                     &physics, (ams_matrix){setting, 1, AMS_COUNT_OF(setting)},
                     (ams_matrix){r.at, 1, AMS_LPBF_RESPONSES}, &err));
    assert_close(r.at[AMS_LPBF_KEYHOLE], 2.873, 0.01); /* a = 0.386, k = 323 and c = 524 */
}

TEST(the_density_link_is_the_papers_and_continues_past_100) {
    const ams_link *link = ams_lpbf_process.responses[AMS_LPBF_DENSITY].link;
    assert_close(link->forward(70), 0, 1e-15);
    assert_close(link->forward(100), 1, 1e-15);
    assert_close(link->forward(100.001) - 1, 1 - link->forward(99.999), 1e-6);
    for (int density = 30; density <= 105; density++)
        assert_close(link->inverse(link->forward(density)), density, 1e-10);
}

TEST(impossible_input_is_refused) {
    AMS_SCRATCH(arena);
    ams_error err;
    ams_physics physics;
    assert_fails(
        ams_lpbf_process.check_setting((double[]){200, 800, 100, 80, 0.03, NAN, NAN}, &err),
        AMS_BAD_INPUT, "in mm");
    assert_fails(ams_lpbf_process.check_setting((double[]){200, 0, 100, 80, 30, NAN, NAN}, &err),
                 AMS_BAD_INPUT, "scan_speed_mm_s is 0");
    assert_fails(physics_from(arena, &ams_lpbf_process, "initial_temp_k: 1900", &physics, &err),
                 AMS_BAD_INPUT, "molten");
}

TEST(the_build_rate_is_speed_times_hatch_times_layer) {
    assert_close(
        ams_lpbf_process.build_rate_mm3_s((double[]){200, 1000, 100, 80, 30, NAN, NAN}, nullptr), 3,
        1e-12);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stated_parameters_give_the_first_reference_row),
        cmocka_unit_test(the_keyhole_follows_gans_law_and_the_boiling_point),
        cmocka_unit_test(green_light_melts_copper_where_infrared_does_not),
        cmocka_unit_test(a_single_track_needs_only_power_and_speed),
        cmocka_unit_test(common_names_find_their_cards),
        cmocka_unit_test(a_rows_material_brings_its_whole_card),
        cmocka_unit_test(the_density_link_is_the_papers_and_continues_past_100),
        cmocka_unit_test(impossible_input_is_refused),
        cmocka_unit_test(the_build_rate_is_speed_times_hatch_times_layer),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
