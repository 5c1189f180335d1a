#include "process/emulator/emulator.h"
#include "process/fff/fff.h"
#include "simulated.h"

enum { INPUTS = 7, COMPARED_ROWS = 100 };

/* The FFF process, counting the rows that reach its solver. */
static size_t solved_rows;

static ams_status counted_solve(ams_solver *solver, const double *setting, const double *values,
                                double *state, ams_error *err) {
    solved_rows++;
    return ams_fff_process.solve(solver, setting, values, state, err);
}

typedef struct {
    ams_process process;
    ams_physics physics;
    ams_simulator *emulating, *exact;
} bench;

static bench *bench_of(ams_arena *arena, const char *yaml, const char *const *extras) {
    bench *b = ams_new(arena, bench, 1);
    b->process = ams_fff_process;
    b->process.solve = counted_solve;
    b->physics = physics_of(arena, &b->process, yaml);
    b->emulating = simulator_of(arena, &b->process, extras);
    b->exact = simulator_of(arena, &ams_fff_process, extras);
    ams_simulator_allow_emulation(b->emulating, true);
    solved_rows = 0;
    return b;
}

static ams_matrix random_rows(ams_arena *arena, size_t rows, const ams_range *ranges, size_t cols) {
    const ams_matrix x = ams_matrix_zeros(arena, rows, cols);
    ams_random random = {rows, 0};
    for (size_t i = 0; i < rows * cols; i++) {
        const size_t j = i % cols;
        x.at[i] = ranges[j].lo + ams_random_uniform(&random) * (ranges[j].hi - ranges[j].lo);
        if (j < INPUTS && ams_fff_process.inputs[j].kind == AMS_COUNT)
            x.at[i] = round(x.at[i]);
    }
    return x;
}

/* The largest gap from the solver on the first rows, relative where a response exceeds 1. */
static double emulation_error(const bench *b, ams_matrix x) {
    AMS_SCRATCH(arena);
    const size_t rows = AMS_MIN(x.rows, COMPARED_ROWS);
    const ams_matrix ours = ams_matrix_zeros(arena, x.rows, FFF_RESPONSES);
    const ams_matrix truth = ams_matrix_zeros(arena, rows, FFF_RESPONSES);
    ams_error err;
    const ams_status status = ams_simulate(b->emulating, &b->physics, x, ours, &err);
    assert_int_equal(
        status, ams_simulate(b->exact, &b->physics, ams_matrix_slice(x, 0, rows), truth, &err));
    double error = 0;
    for (size_t i = 0; i < rows * FFF_RESPONSES; i++) {
        assert_int_equal(isnan(ours.at[i]), isnan(truth.at[i]));
        error = fmax(error, fabs(ours.at[i] - truth.at[i]) / fmax(1, truth.at[i]));
    }
    return error;
}

static const ams_range ONE_PART[] = {{210, 260}, {15, 46}, {0.7, 0.7}, {0.8, 0.8},
                                     {4, 4},     {8, 8},   {35, 35}};

TEST(one_part_is_emulated_from_a_few_solves_and_kept) {
    AMS_SCRATCH(arena);
    const bench *b = bench_of(arena, "{material: abs, law: stadium}", nullptr);
    const ams_matrix x = random_rows(arena, 5000, ONE_PART, INPUTS);
    ams_row(x, 3)[3] = 0.1; /* narrower than it is high */
    assert_close(emulation_error(b, x), 0, 1.5e-4);
    assert_in_range(solved_rows, 1, 100);

    solved_rows = 0;
    assert_close(emulation_error(b, random_rows(arena, 20, ONE_PART, INPUTS)), 0, 1.5e-4);
    assert_int_equal(solved_rows, 0);
    double outside[] = {280, 30, 0.7, 0.8, 4, 8, 35};
    assert_close(emulation_error(b, (ams_matrix){outside, 1, INPUTS}), 0, 0);
    ams_simulator_allow_emulation(b->emulating, false);
    assert_close(emulation_error(b, ams_matrix_slice(x, 0, 50)), 0, 0);
}

TEST(every_input_may_vary) {
    AMS_SCRATCH(arena);
    const ams_range ranges[] = {{200, 260}, {15, 80}, {0.15, 0.5}, {0.5, 0.9},
                                {1, 10},    {2, 16},  {20, 100}};
    const ams_matrix x = random_rows(arena, 20000, ranges, INPUTS);
    assert_close(emulation_error(bench_of(arena, "", nullptr), x), 0, 1e-3);
    assert_in_range(solved_rows, 1, 200);
}

TEST(material_parameters_may_vary) {
    AMS_SCRATCH(arena);
    const char *swept[] = {"h_air", "viscosity", "viscosity_slope", "density", "h_road", nullptr};
    ams_range ranges[] = {[INPUTS] = {50, 120}, {2000, 9000}, {0.04, 0.07}, {900, 1200}, {0, 400}};
    memcpy(ranges, ONE_PART, sizeof ONE_PART);
    const bench *b = bench_of(arena, "{material: abs, law: stadium}", swept);
    assert_close(emulation_error(b, random_rows(arena, 20000, ranges, AMS_COUNT_OF(ranges))), 0,
                 1e-3);
    assert_in_range(solved_rows, 1, 200);
}

TEST(few_distinct_rows_are_solved_exactly) {
    AMS_SCRATCH(arena);
    const ams_matrix x = random_rows(arena, 1000, ONE_PART, INPUTS);
    for (size_t i = 30; i < x.rows; i++)
        memcpy(ams_row(x, i), ams_row(x, i % 30), INPUTS * sizeof *x.at);
    assert_close(emulation_error(bench_of(arena, "", nullptr), x), 0, 0);
    assert_int_equal(solved_rows, 30);
}

/* Below about 180 °C these bonds get no dose at all, and the neck rises from 0 as a root. */
TEST(a_threshold_inside_the_box_costs_time_and_not_accuracy) {
    AMS_SCRATCH(arena);
    const ams_range ranges[] = {{120, 260}, {2, 40}, {0.3, 0.3}, {0.5, 0.5},
                                {1, 1},     {3, 3},  {35, 35}};
    const bench *b = bench_of(arena, "{material: abs, law: stadium, viscosity: 300}", nullptr);
    assert_close(emulation_error(b, random_rows(arena, 10000, ranges, INPUTS)), 0, 1e-3);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_part_is_emulated_from_a_few_solves_and_kept),
        cmocka_unit_test(every_input_may_vary),
        cmocka_unit_test(material_parameters_may_vary),
        cmocka_unit_test(few_distinct_rows_are_solved_exactly),
        cmocka_unit_test(a_threshold_inside_the_box_costs_time_and_not_accuracy),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
