#include "simulated.h"

/* A process whose response is gain * scale * x. It counts its solves, and fails on x = 13. */
static size_t solves;

static ams_status solve(ams_solver *solver, const double *setting, const double *values,
                        double *state, ams_error *err) {
    (void)solver;
    solves++;
    *state = values[0] * setting[0];
    return setting[0] == 13 ? ams_fail(err, AMS_FAILED, "unlucky") : AMS_OK;
}

static void respond(const double *setting, const double *values, const double *state,
                    double *responses) {
    (void)setting;
    *responses = values[1] * *state;
}

static const ams_column X = {.name = "x"};
static const ams_parameter PARAMETERS[] = {{"scale", "", "", {0, 10}, .in_solve = true},
                                           {"gain", "", "", .allowed = {0, 10}}};
static const ams_process TOY = {.name = "toy",
                                .inputs = &X,
                                .input_count = 1,
                                .response_count = 1,
                                .parameters = PARAMETERS,
                                .parameter_count = 2,
                                .state_size = 1,
                                .solve = solve,
                                .respond = respond};

TEST(a_setting_is_solved_again_only_when_its_state_can_change) {
    AMS_SCRATCH(arena);
    ams_simulator *simulator = simulator_of(arena, &TOY, nullptr);
    ams_physics physics = physics_of(arena, &TOY, "{scale: 2, gain: 3}");
    double x[] = {1, 5, 1}, y[3];
    const ams_matrix settings = {x, 3, 1}, responses = {y, 3, 1};
    ams_error err;
    solves = 0;
    assert_ok(ams_simulate(simulator, &physics, settings, responses, &err));
    assert_memory_equal(y, ((double[]){6, 30, 6}), sizeof y);
    physics.values[1] = 4;
    assert_ok(ams_simulate(simulator, &physics, settings, responses, &err));
    assert_close(y[1], 40, 0);
    assert_int_equal(solves, 2);
    physics.values[0] = 1;
    assert_ok(ams_simulate_states(simulator, &physics, settings, responses, &err));
    assert_close(y[1], 5, 0);
    assert_int_equal(solves, 4);

    ams_simulator_remember(
        simulator, ams_simulator_compute_hash(simulator, &physics, (double[]){7}), (double[]){100});
    x[0] = 7;
    assert_ok(ams_simulate(simulator, &physics, settings, responses, &err));
    assert_close(y[0], 400, 0);
}

TEST(failed_rows_are_missing_and_the_rest_are_done) {
    AMS_SCRATCH(arena);
    ams_simulator *simulator = simulator_of(arena, &TOY, (const char *[]){"gain", nullptr});
    const ams_physics physics = physics_of(arena, &TOY, "{scale: 1, gain: 3}");
    double x[][2] = {{13, 1}, {2, 99}, {2, NAN}, {2, 5}, {13, 2}}, y[5];
    ams_error err;
    solves = 0;
    assert_fails(
        ams_simulate(simulator, &physics, (ams_matrix){x[0], 5, 2}, (ams_matrix){y, 5, 1}, &err),
        AMS_FAILED, "unlucky");
    assert_true(isnan(y[0]) && isnan(y[1]) && y[2] == 6 && y[3] == 10 && isnan(y[4]));
    assert_int_equal(solves, 2);
    assert_fails(ams_simulator_solve(simulator, &physics, x[1], y, &err), AMS_BAD_INPUT,
                 "gain is 99");
}

TEST(a_row_takes_its_own_card_except_where_pinned) {
    AMS_SCRATCH(arena);
    ams_simulator *simulator =
        simulator_of(arena, &ams_fff_process, (const char *[]){"material", "h_air", nullptr});
    const ams_physics physics =
        physics_of(arena, &ams_fff_process, "{heat_capacity: 1234, h_air: 20}");
    double setting[] = {240, 30, 0.7, 0.8, 6, 15, 35, ams_label_code("ABS"), 55};
    double values[AMS_MAX_PARAMETERS];
    const int density = ams_physics_parameter(&ams_fff_process, "density");
    ams_simulator_values(simulator, &physics, setting, values);
    assert_close(values[density], 1050, 0);
    assert_close(values[ams_physics_parameter(&ams_fff_process, "heat_capacity")], 1234, 0);
    assert_close(values[ams_physics_parameter(&ams_fff_process, "h_air")], 55, 0);
    setting[7] = ams_label_code("unheard of");
    ams_simulator_values(simulator, &physics, setting, values);
    assert_close(values[density], physics.values[density], 0);
}

TEST(solver_options_enter_the_key) {
    AMS_SCRATCH(arena);
    ams_simulator *simulator = simulator_of(arena, &ams_fff_process, nullptr);
    const ams_physics physics = physics_of(arena, &ams_fff_process, "");
    const double setting[] = {240, 30, 0.7, 0.8, 6, 15, 35};
    const ams_hash plain = ams_simulator_compute_hash(simulator, &physics, setting);
    const ams_schema with_options = {
        .process = &ams_fff_process, .solver_options = "-ts_type bdf", .material = AMS_NONE};
    assert_int_not_equal(
        ams_simulator_compute_hash(ams_simulator_create(arena, &with_options), &physics, setting),
        plain);
    assert_int_equal(ams_simulator_compute_hash(simulator, &physics, setting), plain);
}

TEST(a_process_without_a_solver_gives_missing_responses) {
    AMS_SCRATCH(arena);
    const ams_physics physics = physics_of(arena, &ams_table_process, "");
    double x = 1, y = 0;
    ams_error err;
    assert_ok(ams_simulate(simulator_of(arena, &ams_table_process, nullptr), &physics,
                           (ams_matrix){&x, 1, 1}, (ams_matrix){&y, 1, 1}, &err));
    assert_true(isnan(y));
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_setting_is_solved_again_only_when_its_state_can_change),
        cmocka_unit_test(failed_rows_are_missing_and_the_rest_are_done),
        cmocka_unit_test(a_row_takes_its_own_card_except_where_pinned),
        cmocka_unit_test(solver_options_enter_the_key),
        cmocka_unit_test(a_process_without_a_solver_gives_missing_responses),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
