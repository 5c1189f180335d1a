#include "model/constraints.h"

#include "toy_study.h"

/* Each row is heat, pace, shape, and then the predicted bond and voids. */
static double inconsistency(const toy_study *s, const double rows[][5], size_t count) {
    const ams_matrix x = ams_matrix_missing(s->arena, count, INPUTS);
    const ams_matrix y = ams_matrix_zeros(s->arena, count, 2);
    for (size_t i = 0; i < count; i++) {
        memcpy(ams_row(x, i), rows[i], 3 * sizeof(double));
        memcpy(ams_row(y, i), rows[i] + 3, 2 * sizeof(double));
    }
    return ams_inconsistency(&s->config, s->workspace, x, y);
}

TEST(possible_predictions_score_zero) {
    AMS_SCRATCH(arena);
    const double rows[][5] = {{0, 0, 1, 0.5, 0.2}, {1, 0, 1, 1, 0}, {0, 1, 1, 0, 0.4}};
    assert_close(inconsistency(toy_create(arena, 2), rows, 3), 0, 0);
    assert_close(inconsistency(toy_create(arena, 2), rows, 0), 0, 0);
}

TEST(bounds_add_their_mean_excess_unweighted) {
    AMS_SCRATCH(arena);
    toy_study *s = toy_create(arena, 2);
    memset(s->penalties, 0, sizeof s->penalties);
    /* The voids may reach 0.4 at shape 1, and 0.8 at shape 2. */
    const double rows[][5] = {{0, 0, 1, 1.1, -0.02}, {1, 0, 1, -0.3, 0.45}, {0, 0, 2, 0.5, 0.7}};
    assert_close(inconsistency(s, rows, 3), (0.1 + 0.02 + 0.3 + 0.05) / 3, 1e-6);
}

TEST(the_order_holds_only_within_a_family) {
    AMS_SCRATCH(arena);
    const toy_study *s = toy_create(arena, 2);
    double rows[][5] = {{0, 0, 1, 0.7, 0.3}, {0, 0, 2, 0.1, 0.05}, {1, 0, 1, 0.4, 0.1}};
    assert_close(inconsistency(s, rows, 3), (0.7 - 0.4) / 3, 1e-6);
    rows[2][SHAPE] = 3;
    assert_close(inconsistency(s, rows, 3), 0, 0);
}

TEST(a_trend_compares_settings_that_differ_in_its_input_alone) {
    AMS_SCRATCH(arena);
    toy_study *s = toy_create(arena, 2);
    toy_make_table(s);
    ams_trend trend = {BOND, HEAT, true, 1};
    s->schema.trends = &trend;
    s->schema.trend_count = 1;
    const double rows[][5] = {
        {0.9, 0, 1, 0.8, 0}, {0.1, 0, 1, 0.6, 0}, {0.7, 1, 1, 0, 0}, {0.5, 0, 1, 0.5, 0}};
    assert_close(inconsistency(s, rows, 4), (0.6 - 0.5) / 2, 1e-6);
    trend.sign = -1;
    assert_close(inconsistency(s, rows, 4), (0.8 - 0.5) / 2, 1e-6);
}

TEST(a_trend_between_outputs_is_an_order) {
    AMS_SCRATCH(arena);
    toy_study *s = toy_create(arena, 2);
    toy_make_table(s);
    s->schema.trends = &(ams_trend){VOIDS, BOND, false, 1};
    s->schema.trend_count = 1;
    const double rows[][5] = {{0, 0, 1, 0.2, 0.35}, {1, 1, 1, 0.6, 0.1}};
    assert_close(inconsistency(s, rows, 2), (0.35 - 0.1) / 2, 1e-6);
}

TEST(the_five_weights_follow_the_papers_order) {
    AMS_SCRATCH(arena);
    toy_study *s = toy_create(arena, 2);
    memcpy(s->penalties, (double[]){1, 2, 3, 4, 5}, sizeof s->penalties);
    const ams_penalty expected[] = {{.kind = AMS_PENALTY_LOWER, .output = BOND},
                                    {.kind = AMS_PENALTY_UPPER, .output = BOND},
                                    {.kind = AMS_PENALTY_LOWER, .output = VOIDS},
                                    {.kind = AMS_PENALTY_UPPER, .output = VOIDS},
                                    {.kind = AMS_PENALTY_ORDER, .output = BOND}};
    const ams_constraints c =
        ams_constraints_at(arena, &s->config, s->workspace, s->network.penalties, toy_rows(s, 3).x);
    assert_int_equal(c.count, 5);
    for (size_t i = 0; i < c.count; i++) {
        assert_int_equal(c.penalties[i].kind, expected[i].kind);
        assert_int_equal(c.penalties[i].output, expected[i].output);
        assert_close(c.penalties[i].weight, (double)i + 1, 0);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(possible_predictions_score_zero),
        cmocka_unit_test(bounds_add_their_mean_excess_unweighted),
        cmocka_unit_test(the_order_holds_only_within_a_family),
        cmocka_unit_test(a_trend_compares_settings_that_differ_in_its_input_alone),
        cmocka_unit_test(a_trend_between_outputs_is_an_order),
        cmocka_unit_test(the_five_weights_follow_the_papers_order),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
