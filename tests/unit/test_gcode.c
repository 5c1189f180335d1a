#include "check.h"

#include "base/text.h"
#include "io/gcode/gcode.h"

constexpr double FILAMENT_AREA = M_PI / 4 * 1.75 * 1.75;

static ams_gcode parse_text(ams_arena *arena, const char *text) {
    ams_error err;
    ams_gcode gcode;
    const ams_file file = ams_file_create_from_text(arena, text, "test.gcode");
    assert_ok(ams_gcode_parse(arena, &file, &gcode, &err));
    return gcode;
}

static double compute_time(const char *text, double speed_factor) {
    AMS_SCRATCH(arena);
    const ams_gcode gcode = parse_text(arena, text);
    return ams_gcode_plan_motion(&gcode, speed_factor,
                                 ams_new(arena, double, gcode.move_count + 1));
}

static double compute_filament(const char *text) {
    AMS_SCRATCH(arena);
    return parse_text(arena, text).filament_mm;
}

static double get_last_fan(const char *text) {
    AMS_SCRATCH(arena);
    const ams_gcode gcode = parse_text(arena, ams_format(arena, "%s\nG1 X1 E1", text));
    return gcode.fan_changes[gcode.fan_change_count - 1].fraction;
}

TEST(extruder_mode_follows_the_dialect) {
    assert_close(compute_filament(";FLAVOR:Marlin\nM83\nG90\nG1 X1 E1\nG1 X2 E3"), 3, 1e-9);
    assert_close(compute_filament("; gcode_flavor = klipper\nM83\nG90\nG1 X1 E1\nG1 X2 E3"), 4,
                 1e-9);
    assert_close(compute_filament(";FLAVOR:Marlin\nM82\nG91\nG1 X1 E1\nG1 X1 E3"), 4, 1e-9);
    assert_close(compute_filament("; gcode_flavor = reprapfirmware\nM82\nG91\nG1 X1 E1\nG1 X1 E3"),
                 3, 1e-9);
    assert_close(compute_filament("G1 X1 E1\nG1 X2 E2\nG92 E0\nG1 X3 E1"), 3, 1e-9);
    assert_close(compute_filament("G1 X1 E.5\nG1 X2 E.5\nG1 X3 E.25"), 1.25, 1e-9);
}

TEST(only_extruding_moves_count_as_filament) {
    assert_close(compute_filament("M83\nG1 E5\nG1 X1 E1\nG1 X2 E-1\nG1 E1\nG1 Z1 E1"), 1, 1e-9);
    assert_close(compute_filament("M83\nM200 D1.75\nG1 X10 E1"), 1 / FILAMENT_AREA, 1e-9);
    assert_close(compute_filament("M83\nG20\nG1 X1 E1"), 25.4, 1e-9);
    assert_close(compute_filament("M83\nN7 g1x10y10e.5*91\nG1 (note) X 20 E+1. ; E9"), 1.5, 1e-9);
}

TEST(fan_speed_follows_the_dialect) {
    assert_close(get_last_fan("M106 S51"), 0.2, 1e-6);
    assert_close(get_last_fan("M106"), 1, 0);
    assert_close(get_last_fan("M106 S1"), 1. / 255, 1e-6);
    assert_close(get_last_fan("; gcode_flavor = reprapfirmware\nM106 S1"), 1, 0);
    assert_close(get_last_fan("M106 P1 S51\nM106 P2 S255\nM106 P3 S255"), 0.2, 1e-6);
    assert_close(get_last_fan("M106 S255\nM107"), 0, 0);
    assert_close(get_last_fan("SET_FAN_SPEED FAN=part_fan SPEED=0.5"), 0.5, 0);
}

TEST(temperatures_come_from_commands_macros_and_settings) {
    AMS_SCRATCH(arena);
    ams_gcode gcode = parse_text(
        arena, "print_start bed_temp=110 EXTRUDER=235 CHAMBER=40 MATERIAL=ASA\nM83\nG1 X1 E1\n"
               "M104 S250\nG1 X2 E1\nM104 T1 S200\nM104 S0\nM140 S0\nG1 X3 E1\nT1\nG1 X4 E1");
    const double expected[] = {235, 250, 250, 200};
    for (size_t i = 0; i < AMS_COUNT_OF(expected); i++)
        assert_close(gcode.roads[i].nozzle_temp_c, expected[i], 0);
    assert_close(gcode.bed_temp_c, 110, 0);
    assert_close(gcode.chamber_temp_c, 40, 0);
    assert_string_equal(gcode.material, "ASA");
    gcode = parse_text(arena, "T1\nG1 X1 E1\n; temperature = 215,220\n; bed_temperature = 60\n"
                              "; chamber_temperature = 0\n; filament_type = PLA;PETG");
    assert_close(gcode.roads[0].nozzle_temp_c, 215, 0);
    assert_close(gcode.bed_temp_c, 60, 0);
    assert_close(gcode.chamber_temp_c, 0, 0);
    assert_string_equal(gcode.material, "PETG");
}

/* At 100 mm/s and 1000 mm/s^2, each full stop adds v / a = 0.1 s, and a corner at 5 mm/s adds
 * (100 - 5)^2 / (100 * 1000) s. */
TEST(times_match_the_trapezoid) {
#define START "M83\nM204 S1000\nSET_VELOCITY_LIMIT SQUARE_CORNER_VELOCITY=5\nG1 F6000\n"
    assert_close(compute_time(START "G1 X100 E1", 1), 1.1, 1e-6);
    assert_close(compute_time(START "G1 X1 E.1\nG1 X2 E.1\nG1 X99 E1\nG1 X100 E.1", 1), 1.1, 1e-6);
    assert_close(compute_time(START "G1 X100 E1\nG1 Y100 E1", 1), 2.1 + 95. * 95 / 1e5, 1e-6);
    assert_close(compute_time(START "G1 X4 E1", 1), 2 * sqrt(4. / 1000), 1e-6);
    assert_close(compute_time(START "G1 X50 E1\nG4 P500\nG1 X100 E1", 1), 1.7, 1e-6);
    assert_close(compute_time(START "G1 X100 E1", 0.5), 2.05, 1e-6);
    assert_close(compute_time(START "M220 S50\nG1 X100 E1", 1), 2.05, 1e-6);
    assert_close(compute_time(START "M203 X50\nG1 X100 E1", 2), 2.05, 1e-6);
    assert_close(compute_time(START "M201 X500\nG1 X100 E1", 1), 1.2, 1e-6);
#undef START
}

TEST(arcs_have_their_length) {
    static const struct {
        const char *command;
        double turns;
    } cases[] = {{"G3 X0 Y10 I-10 J0", 0.25},
                 {"G2 X0 Y10 I-10", 0.75},
                 {"G2 I-10", 1},
                 {"G3 X0 Y10 R10", 0.25},
                 {"G3 X0 Y10 R-10", 0.75}};
    for (size_t i = 0; i < AMS_COUNT_OF(cases); i++) {
        AMS_SCRATCH(arena);
        const ams_gcode gcode =
            parse_text(arena, ams_format(arena, "G0 X10\n%s E1", cases[i].command));
        double length = 0;
        for (const ams_gcode_road *r = gcode.roads; r < gcode.roads + gcode.road_count; r++)
            length += hypotf(r->x1 - r->x0, r->y1 - r->y0);
        assert_close(length, cases[i].turns * 20 * M_PI, 0.03);
    }
}

TEST(untagged_layers_skip_purge_lines_and_z_hops) {
    AMS_SCRATCH(arena);
    const ams_gcode gcode = parse_text(
        arena, "M83\nG0 Z.3\nG1 X50 E5\nG0 X20 Y20 Z.2\nG1 X30 E1\nG0 Z1\nG0 Y21\nG0 Z.2\n"
               "G1 X20 E1\nG0 Z.5\nG1 X30 E1\nG0 X60 Z.2\nG1 X70 E1");
    const double heights[] = {0.3, 0.2, 0.2, 0.3, 0.2};
    const uint32_t layers[] = {0, 0, 0, 1, 2};
    for (size_t i = 0; i < AMS_COUNT_OF(layers); i++) {
        assert_int_equal(gcode.roads[i].layer, layers[i]);
        assert_int_equal(gcode.roads[i].is_part, i > 0);
        assert_close(gcode.roads[i].height, heights[i], 1e-6);
    }
}

TEST(untagged_spiral_has_a_layer_for_each_turn) {
    AMS_SCRATCH(arena);
    const char *text = "M83\nG0 X10 Z.2\nG3 I-10 E1\n";
    for (int turn = 2; turn <= 6; turn++)
        text = ams_format(arena, "%sG3 I-10 Z%g E1\n", text, 0.2 * turn);
    const ams_gcode gcode = parse_text(arena, text);
    assert_int_equal(gcode.layer_count, 6);
    assert_close(gcode.roads[gcode.road_count - 1].height, 0.2, 0.005);
}

TEST(simplify3d_tags_mark_layers_and_features) {
    AMS_SCRATCH(arena);
    const ams_gcode gcode = parse_text(
        arena, "M83\nG1 X5 E1\n; layer 1, Z = 0.2\n; tool H0.200 W0.4\nG0 Z.2\n; skirt\nG1 X9 E1\n"
               "; outer perimeter\nG1 X20 E1\n; layer 2, Z = 0.4\n; feature support\nG0 Z.4\n"
               "G1 X9 E1\n; layer end");
    assert_int_equal(gcode.layer_count, 2);
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(gcode.roads[i].is_part, i == 2);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(extruder_mode_follows_the_dialect),
        cmocka_unit_test(only_extruding_moves_count_as_filament),
        cmocka_unit_test(fan_speed_follows_the_dialect),
        cmocka_unit_test(temperatures_come_from_commands_macros_and_settings),
        cmocka_unit_test(times_match_the_trapezoid),
        cmocka_unit_test(arcs_have_their_length),
        cmocka_unit_test(untagged_layers_skip_purge_lines_and_z_hops),
        cmocka_unit_test(untagged_spiral_has_a_layer_for_each_turn),
        cmocka_unit_test(simplify3d_tags_mark_layers_and_features),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
