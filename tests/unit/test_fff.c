/* The FFF process, from settings to responses, against solvers that share no code with it. */
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "campaign.h"

constexpr size_t RESPONSE_COUNT = 4;

/* The squeeze law as it was when the reference was computed. */
#define PLAIN_SQUEEZE "material: abs\ngap_scatter: 0\nbase_gap_power: 0\nvoid_power: 1\n"

static const double PART[INPUTS] = {240, 30, 0.7, 0.8, 6, 15, 35, NAN, NAN, NAN};

static void simulate(campaign c, const ams_physics *physics, const double *setting,
                     double *responses) {
    ams_error err;
    assert_ok(ams_simulate(c.workspace->simulator, physics,
                           (ams_matrix){(double *)setting, 1, INPUTS},
                           (ams_matrix){responses, 1, RESPONSE_COUNT}, &err));
}

/* Seven inputs, then the neck ratio and the porosity. */
static void read_case(char *text, double *setting, double *expected) {
    memcpy(setting, PART, sizeof PART);
    for (size_t i = 0; i < SOURCE + 2; i++, text++)
        *(i < SOURCE ? &setting[i] : &expected[i - SOURCE]) = strtod(text, &text);
}

TEST(every_reference_case_is_matched) {
    AMS_SCRATCH(arena);
    const campaign c = campaign_of(arena, 2);
    FILE *file = fopen("tests/reference/fff_solver.csv", "r");
    char line[256];
    size_t cases = 0;
    assert_true(file && fgets(line, sizeof line, file));
    for (; fgets(line, sizeof line, file); cases++) {
        char *numbers = line, *changes = strsep(&numbers, ",");
        const char *yaml = PLAIN_SQUEEZE;
        while (changes) {
            const char *key = strsep(&changes, "=");
            yaml = ams_format(arena, "%s%s: %s\n", yaml, key, strsep(&changes, " "));
        }
        const ams_physics physics = fff_physics(arena, yaml);
        double setting[INPUTS], expected[2], responses[RESPONSE_COUNT];
        read_case(numbers, setting, expected);
        simulate(c, &physics, setting, responses);
        assert_close(responses[NECK], expected[NECK], 1e-4);
        assert_close(responses[POROSITY], expected[POROSITY], 1e-4);
    }
    fclose(file);
    assert_int_equal(cases, 18);
}

TEST(the_authors_solver_is_matched) {
    FILE *file = fopen("studies/data/public/fff_authors_solver.csv", "r");
    if (!file) {
        print_message("no public data: run postproc/fetch_data.py\n");
        skip();
        return;
    }
    AMS_SCRATCH(arena);
    const campaign c = campaign_of(arena, 2);
    const ams_physics physics = fff_physics(
        arena, "{material: abs, law: stadium, surface_tension_slope: -3.45e-3, viscosity: 3400}");
    double setting[INPUTS], expected[2], responses[RESPONSE_COUNT], squares[2] = {0, 0};
    size_t cases = 0;
    for (char line[512]; fgets(line, sizeof line, file);) {
        if (line[0] < '0' || line[0] > '9')
            continue;
        read_case(line, setting, expected);
        if (setting[HEIGHT] != 0.7 || setting[WIDTH] != 0.8 || setting[LENGTH] != 35)
            continue;
        simulate(c, &physics, setting, responses);
        for (size_t o = 0; o < 2; o++)
            squares[o] += pow(responses[o] - expected[o], 2);
        cases++;
    }
    fclose(file);
    assert_int_equal(cases, 1309);
    print_message("RMS %.4f in neck ratio, %.4f in porosity\n", sqrt(squares[NECK] / 1309),
                  sqrt(squares[POROSITY] / 1309));
    assert_close(sqrt(squares[NECK] / 1309), 0, 0.015);
    assert_close(sqrt(squares[POROSITY] / 1309), 0, 0.015);
}

static ams_matrix detail(campaign c, const char *physics_yaml, size_t which) {
    ams_error err;
    ams_matrix rows;
    const ams_physics physics = fff_physics(c.arena, physics_yaml);
    assert_ok(ams_simulate_detail(c.arena, c.workspace->simulator, &physics,
                                  &ams_fff_process.details[which], PART, &rows, &err));
    return rows;
}

TEST(the_bonds_average_to_the_reference_part) {
    AMS_SCRATCH(arena);
    const ams_matrix bonds =
        detail(campaign_of(arena, 2), "{material: abs, law: stadium, order: snake}", 0);
    assert_int_equal(bonds.rows, 6 * 14);
    assert_close(ams_row(bonds, 15)[0], 2, 0);
    assert_close(ams_row(bonds, 15)[1], 2, 0);
    assert_close(ams_matrix_stats(bonds, 3).mean, 0.169005, 1e-4);
}

TEST(the_history_ends_at_the_middle_bonds_neck) {
    AMS_SCRATCH(arena);
    const campaign c = campaign_of(arena, 2);
    const ams_matrix bonds = detail(c, "{material: abs, law: stadium}", 0);
    const ams_matrix history = detail(c, "{material: abs, law: stadium}", 1);
    const double *first = ams_row(history, 0), *last = ams_row(history, history.rows - 1);
    assert_true(first[0] == 0 && first[1] > 200 && first[1] < 240 && first[2] == 0);
    assert_true(last[1] < 130);
    assert_close(last[2], ams_row(bonds, 3 * 14 + 7)[3], 1e-4);
}

TEST(each_card_prints_a_sound_part_at_ordinary_settings) {
    AMS_SCRATCH(arena);
    const campaign c = campaign_of(arena, 3);
    const char *cards[] = {"generic", "abs", "pla", "petg", "abs_calibrated"};
    for (size_t i = 0; i < AMS_COUNT_OF(cards); i++) {
        const ams_physics physics = fff_physics(arena, ams_format(arena, "material: %s", cards[i]));
        double responses[RESPONSE_COUNT];
        simulate(c, &physics, (double[]){230, 50, 0.2, 0.4, 10, 10, 30, NAN, NAN, NAN}, responses);
        assert_close(responses[NECK], 0.8, 0.15);
        assert_close(responses[POROSITY], 0.02, 0.02);
        assert_close(responses[STRENGTH], 45, 20);
    }
}

TEST(what_cannot_be_printed_is_refused) {
    ams_error err;
    assert_fails(ams_fff_process.check_setting((double[]){240, 30, 0.7, 0.5, 6, 15, 35}, &err),
                 AMS_BAD_INPUT, "narrower");
    assert_fails(ams_fff_process.check_setting((double[]){240, 30, 0.7, 0.8, 6, 1, 35}, &err),
                 AMS_BAD_INPUT, "a bond needs");
    assert_fails(ams_fff_process.check_setting((double[]){240, 0, 0.7, 0.8, 6, 9, 35}, &err),
                 AMS_BAD_INPUT, "speed_mm_s");
    assert_fails(ams_fff_process.check_setting((double[]){240, 30, 0.7, 0.8, 2e3, 2e3, 35}, &err),
                 AMS_BAD_INPUT, "limit");
}

TEST(only_the_stadium_law_bounds_porosity_by_the_corners) {
    AMS_SCRATCH(arena);
    const ams_physics stadium = fff_physics(arena, "law: stadium"),
                      usual = fff_physics(arena, "{}");
    assert_close(ams_fff_process.penalty_bounds(PART, stadium.values, POROSITY).hi, 0.187776607,
                 1e-9);
    assert_close(ams_fff_process.penalty_bounds(PART, usual.values, POROSITY).hi, 1, 0);
    assert_true(ams_fff_process.family(PART) ==
                ams_fff_process.family((double[]){210, 15, 0.7, 0.8, 6, 15, 35}));
    assert_true(ams_fff_process.family(PART) !=
                ams_fff_process.family((double[]){240, 30, 0.6, 0.8, 6, 15, 35}));
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_reference_case_is_matched),
        cmocka_unit_test(the_authors_solver_is_matched),
        cmocka_unit_test(the_bonds_average_to_the_reference_part),
        cmocka_unit_test(the_history_ends_at_the_middle_bonds_neck),
        cmocka_unit_test(each_card_prints_a_sound_part_at_ordinary_settings),
        cmocka_unit_test(what_cannot_be_printed_is_refused),
        cmocka_unit_test(only_the_stadium_law_bounds_porosity_by_the_corners),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
