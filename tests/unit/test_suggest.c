#include "decision/suggest.h"
#include "formula.h"

static void hill(const double *x, double *y) {
    y[0] = -pow(x[0] - 0.7, 2) - pow(x[1] - 0.3, 2);
    y[1] = x[0];
}

static ams_evaluator hill_evaluator(ams_arena *arena) {
    const double corners[] = {0, 0, NAN, 0, 1, NAN, 1, 0, NAN, 1, 1, NAN};
    ams_evaluator evaluator =
        make_evaluator(arena, (formula){hill, 0.03, true}, 2, (ams_range){0, 1});
    evaluator.measured = (ams_matrix){ams_duplicate(arena, corners, 12, sizeof *corners), 4, 3};
    return evaluator;
}

static ams_suggestions suggested(ams_arena *arena, const ams_evaluator *evaluator,
                                 ams_optimization_problem problem, ams_matrix candidates,
                                 size_t count) {
    ams_suggestions suggestions;
    ams_error err;
    assert_ok(ams_suggest(arena, evaluator, &problem,
                          &(ams_suggestion_request){count, .candidates = candidates}, &suggestions,
                          &err));
    return suggestions;
}

TEST(picks_start_at_the_peak_and_spread_about_it) {
    AMS_SCRATCH(arena);
    const ams_evaluator evaluator = hill_evaluator(arena);
    const ams_matrix x =
        suggested(arena, &evaluator, make_problem(arena, &evaluator, 1, "y", nullptr),
                  (ams_matrix){0}, 5)
            .x;
    assert_int_equal(x.rows, 5);
    assert_true(closest_pair(x) > 0.05);
    for (size_t i = 0; i < x.rows; i++)
        assert_close(hypot(ams_row(x, i)[0] - 0.7, ams_row(x, i)[1] - 0.3), 0, i ? 0.25 : 0.02);
}

TEST(without_an_objective_they_fill_the_space) {
    AMS_SCRATCH(arena);
    const ams_evaluator evaluator = hill_evaluator(arena);
    const ams_optimization_problem problem = make_problem(arena, &evaluator, 0, nullptr, nullptr);
    assert_true(closest_pair(suggested(arena, &evaluator, problem, (ams_matrix){}, 5).x) > 0.4);
    const ams_matrix many = suggested(arena, &evaluator, problem, (ams_matrix){}, 200).x;
    assert_int_equal(many.rows, 200);
    assert_true(closest_pair(many) > 0.015);
}

TEST(a_pending_print_moves_the_next_pick_and_lowers_the_gain) {
    AMS_SCRATCH(arena);
    ams_evaluator evaluator = hill_evaluator(arena);
    const ams_optimization_problem problem = make_problem(arena, &evaluator, 1, "y", nullptr);
    const ams_suggestions first = suggested(arena, &evaluator, problem, (ams_matrix){}, 1);
    /* The peak is 0, and the best corner is -0.18. */
    assert_close(first.expected_bests[0], -0.18, 0.005);
    assert_close(first.expected_gains[0], 0.18, 0.005);
    evaluator.pending = first.x;
    const ams_suggestions second = suggested(arena, &evaluator, problem, (ams_matrix){}, 1);
    assert_true(hypot(second.x.at[0] - first.x.at[0], second.x.at[1] - first.x.at[1]) > 0.05);
    assert_true(ams_within(second.expected_gains[0], (ams_range){0, 0.01}));
}

TEST(two_objectives_spread_along_their_front) {
    AMS_SCRATCH(arena);
    const ams_evaluator evaluator = hill_evaluator(arena);
    auto problem = make_problem(arena, &evaluator, 1, "y", nullptr);
    add_objective(arena, -1, "a", &problem);
    const ams_matrix x = suggested(arena, &evaluator, problem, (ams_matrix){}, 4).x;
    const ams_range a = ams_matrix_stats(x, 0).range;
    assert_true(a.hi - a.lo > 0.3 && a.hi < 0.75);
    for (size_t row = 0; row < x.rows; row++)
        assert_close(ams_row(x, row)[1], 0.3, 0.12);
}

TEST(rules_on_inputs_bind_and_those_on_outputs_weigh) {
    AMS_SCRATCH(arena);
    const ams_evaluator evaluator = hill_evaluator(arena);
    const ams_matrix none = {0};
    const ams_suggestions hard =
        suggested(arena, &evaluator, make_problem(arena, &evaluator, 1, "y", "a<0.4"), none, 9);
    assert_true(ams_matrix_stats(hard.x, 0).range.hi < 0.4);
    const ams_suggestions soft =
        suggested(arena, &evaluator, make_problem(arena, &evaluator, 1, "y", "z<0.4"), none, 9);
    assert_true(ams_matrix_stats(soft.x, 0).range.hi < 0.48);
    assert_close(soft.x.at[0], 0.35, 0.04);
    const ams_suggestions hopeless =
        suggested(arena, &evaluator, make_problem(arena, &evaluator, 1, "y", "z>1.2"), none, 2);
    assert_int_equal(hopeless.low_feasibility_count, 2);
    assert_close(hopeless.x.at[0], 1, 0.01);
}

TEST(candidates_are_never_repeated) {
    AMS_SCRATCH(arena);
    const ams_evaluator evaluator = hill_evaluator(arena);
    double listed[] = {1, 0, NAN, 0.1, 0.9, NAN, 0.6, 0.3, NAN, 0.6, 0.3, NAN};
    const ams_matrix x =
        suggested(arena, &evaluator, make_problem(arena, &evaluator, 1, "y", nullptr),
                  (ams_matrix){listed, 4, 3}, 4)
            .x;
    assert_int_equal(x.rows, 2);
    assert_close(ams_row(x, 0)[0], 0.6, 0);
    assert_close(ams_row(x, 1)[0], 0.1, 0);
}

/* The second setting is a little worse on average, and much less certain. */
static ams_status predict_gamble(void *, ams_matrix x, ams_predictive *out, ams_error *) {
    ams_component *component =
        ams_predictive_add_component(out, 0, ams_transform_from_link(nullptr));
    for (size_t i = 0; i < x.rows; i++) {
        const bool is_uncertain = ams_row(x, i)[0] == 0.5;
        ams_row(out->value, i)[0] = component->mean[i] = is_uncertain ? 0.9 : 1;
        component->latent_variance[i] = is_uncertain ? 0.4 : 1e-4;
        component->noise_variance[i] = 1e-4;
    }
    return AMS_OK;
}

TEST(uncertainty_is_worth_a_print) {
    AMS_SCRATCH(arena);
    ams_evaluator evaluator = hill_evaluator(arena);
    double listed[] = {0.2, 0.5, NAN, 0.5, 0.5, NAN};
    evaluator.predict = predict_gamble;
    for (int sign = 0; sign <= 1; sign++) {
        const ams_optimization_problem problem =
            make_problem(arena, &evaluator, sign, sign ? "y" : nullptr, nullptr);
        assert_close(suggested(arena, &evaluator, problem, (ams_matrix){listed, 2, 3}, 1).x.at[0],
                     0.5, 0);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(picks_start_at_the_peak_and_spread_about_it),
        cmocka_unit_test(without_an_objective_they_fill_the_space),
        cmocka_unit_test(a_pending_print_moves_the_next_pick_and_lowers_the_gain),
        cmocka_unit_test(two_objectives_spread_along_their_front),
        cmocka_unit_test(rules_on_inputs_bind_and_those_on_outputs_weigh),
        cmocka_unit_test(candidates_are_never_repeated),
        cmocka_unit_test(uncertainty_is_worth_a_print),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
