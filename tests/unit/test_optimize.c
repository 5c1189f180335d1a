#include "decision/optimize.h"
#include "formula.h"

static const double Z80 = 1.2815515655446004;

static ams_optimum solve(ams_arena *arena, const ams_evaluator *evaluator,
                         const ams_optimization_problem *problem) {
    ams_optimum optimum;
    ams_error err;
    assert_ok(ams_optimize(arena, evaluator, problem, (ams_matrix){}, 10, &optimum, &err));
    return optimum;
}

static ams_optimum optimum_of(ams_arena *arena, const ams_evaluator *evaluator, int sign,
                              const char *objective, const char *inequality) {
    const ams_optimization_problem problem =
        make_problem(arena, evaluator, sign, objective, inequality);
    return solve(arena, evaluator, &problem);
}

/* The formula's `output` at the optimum's first row. */
static double get_output(const ams_evaluator *evaluator, ams_optimum optimum, size_t output) {
    double y[2];
    ((const formula *)evaluator->context)->compute(optimum.x.at, y);
    return y[output];
}

static void plane_and_ball(const double *x, double *y) {
    y[0] = y[1] = 0;
    for (size_t i = 0; i < 6; i++) {
        y[0] += x[i];
        y[1] += x[i] * x[i];
    }
}

TEST(it_follows_a_curved_limit_in_six_dimensions) {
    AMS_SCRATCH(arena);
    const ams_evaluator evaluator =
        make_evaluator(arena, (formula){plane_and_ball, .sd = 0.1}, 6, (ams_range){-1, 1});
    const ams_optimum optimum = optimum_of(arena, &evaluator, 1, "y", "z <= 150%");
    assert_true(optimum.qualifies);
    assert_true(get_output(&evaluator, optimum, 1) + 0.1 * Z80 <= 1.5);
    assert_close(get_output(&evaluator, optimum, 0), sqrt(6 * (1.5 - 0.1 * Z80)), 0.015);
    for (size_t i = 0; i < 6; i++)
        assert_close(remainder(optimum.x.at[i], 0.01), 0, 1e-12);
}

TEST(it_gives_the_closest_when_nothing_qualifies) {
    AMS_SCRATCH(arena);
    const ams_evaluator evaluator =
        make_evaluator(arena, (formula){plane_and_ball, .sd = 0.1}, 6, (ams_range){-1, 1});
    const ams_optimum optimum = optimum_of(arena, &evaluator, 1, "y", "z<0.1");
    assert_false(optimum.qualifies); /* although the mean can be 0 */
    assert_close(get_output(&evaluator, optimum, 1), 0, 1e-12);
}

static void rastrigin(const double *x, double *y) {
    y[0] = 0;
    for (size_t i = 0; i < 3; i++)
        y[0] += pow(x[i] - 1.3, 2) + 10 * (1 - cos(2 * M_PI * (x[i] - 1.3)));
    y[1] = x[1];
}

TEST(it_finds_the_deepest_of_a_thousand_valleys) {
    AMS_SCRATCH(arena);
    ams_evaluator evaluator =
        make_evaluator(arena, (formula){rastrigin, .sd = 0}, 3, (ams_range){-5, 5});
    for (evaluator.seed = 1; evaluator.seed <= 5; evaluator.seed++)
        assert_close(get_output(&evaluator, optimum_of(arena, &evaluator, -1, "y", nullptr), 0), 0,
                     0.2);
}

TEST(counts_stay_whole_and_ties_go_to_the_safest) {
    AMS_SCRATCH(arena);
    ams_evaluator evaluator =
        make_evaluator(arena, (formula){rastrigin, .sd = 0}, 3, (ams_range){-5, 5});
    evaluator.domain.schema->inputs[0].column.kind = AMS_COUNT;
    evaluator.domain = ams_domain_create(arena, evaluator.domain.schema, evaluator.measured);
    assert_close(optimum_of(arena, &evaluator, 1, "a", "a<3").x.at[0], 2, 0);
    assert_close(optimum_of(arena, &evaluator, 1, "a", "a<=3").x.at[0], 3, 0);
    assert_close(optimum_of(arena, &evaluator, 1, "a", "z<=0").x.at[1], -5, 0);
}

/* Like a poor emulator, it flatters z in large batches. */
static ams_status predict_roughly(void *context, ams_matrix x, ams_predictive *out,
                                  ams_error *err) {
    const ams_status status = predict_formula(context, x, out, err);
    for (size_t i = 0; x.rows > 16 && i < x.rows; i++)
        ams_row(out->value, i)[1] -= 0.2;
    return status;
}

TEST(the_solver_has_the_last_word) {
    AMS_SCRATCH(arena);
    ams_evaluator evaluator =
        make_evaluator(arena, (formula){rastrigin, .sd = 0}, 3, (ams_range){-5, 5});
    evaluator.predict = predict_roughly;
    evaluator.domain = ams_domain_fix(arena, &evaluator.domain, 0, 0);
    evaluator.domain = ams_domain_fix(arena, &evaluator.domain, 2, 0);
    const ams_optimum optimum = optimum_of(arena, &evaluator, 1, "b", "z<=1");
    assert_true(optimum.qualifies);
    assert_true(ams_within(optimum.x.at[1], (ams_range){0.95, 1}));
}

TEST(bad_rules_are_refused) {
    AMS_SCRATCH(arena);
    const ams_evaluator evaluator = make_evaluator(arena, (formula){0}, 1, (ams_range){0, 1});
    static const char *const cases[][2] = {
        {"y", "a rule is"},      {"y=2", "a rule is"},     {"y=<2", "a rule is"},
        {"1<y<2", "a rule is"},  {"w<2", "no column 'w'"}, {"build_rate>1", "no column"},
        {"source<a", "a label"}, {"y<two", "two"},         {"y<", ""},
        {"y<nan", ""},           {"z<3mm", "mm"}};
    ams_optimization_problem problem = {.schema = evaluator.domain.schema};
    ams_error err;
    for (size_t i = 0; i < AMS_COUNT_OF(cases); i++)
        assert_fails(add_inequality(arena, cases[i][0], &problem, &err), AMS_BAD_INPUT,
                     cases[i][1]);
}

TEST(a_percentage_needs_a_fraction) {
    AMS_SCRATCH(arena);
    const ams_schema *schema =
        make_evaluator(arena, (formula){0}, 1, (ams_range){0, 1}).domain.schema;
    ams_optimization_problem problem = {.schema = schema};
    ams_error err;
    assert_fails(add_inequality(arena, "y>80%", &problem, &err), AMS_BAD_INPUT, "plain number");
    schema->outputs[0].bounds = (ams_range){0, 1};
    assert_ok(add_inequality(arena, "y>80%", &problem, &err));
    assert_close(problem.requirements->interval.lo, 0.8, 1e-9);
    assert_fails(add_inequality(arena, "y<80", &problem, &err), AMS_BAD_INPUT, "%");
}

static void copy_inputs(const double *x, double *y) {
    y[0] = x[0];
    y[1] = x[1];
}

static ams_evaluator create_identity(ams_arena *arena, double sd) {
    return make_evaluator(arena, (formula){copy_inputs, .sd = sd}, 2, (ams_range){0, 1});
}

TEST(the_probability_is_that_of_all_requirements_together) {
    AMS_SCRATCH(arena);
    ams_evaluator evaluator = create_identity(arena, 0.1);
    ams_error err;
    evaluator.domain = ams_domain_fix(arena, &evaluator.domain, 1, 0.5);
    auto problem = make_problem(arena, &evaluator, 1, "a", "y<=0.8");
    assert_ok(add_inequality(arena, "z<=0.6", &problem, &err));
    problem.probability = 0.8;
    /* z holds with probability 0.8413, so y needs 0.9509, which is 1.654 standard deviations. */
    assert_close(solve(arena, &evaluator, &problem).x.at[0], 0.8 - 0.1654 - 0.0025, 0.0025);
}

TEST(two_limits_on_one_output_are_one_interval) {
    AMS_SCRATCH(arena);
    const ams_evaluator evaluator = create_identity(arena, 0.1);
    ams_error err;
    auto problem = make_problem(arena, &evaluator, 1, "b", "y>=0.49");
    assert_ok(add_inequality(arena, "y<=0.51", &problem, &err));
    const ams_optimum optimum = solve(arena, &evaluator, &problem);
    assert_false(optimum.qualifies);
    assert_close(*ams_assessment_view(&problem, optimum.assessments.at).probability, 0.0796557,
                 1e-6);
    assert_fails(add_inequality(arena, "y<0.4", &problem, &err), AMS_BAD_INPUT, "contradicts");
}

TEST(requirements_hold_throughout_a_tolerance) {
    AMS_SCRATCH(arena);
    const ams_evaluator evaluator = create_identity(arena, 0);
    const ams_study study = {.schema = *evaluator.domain.schema};
    ams_error err;
    auto problem = make_problem(arena, &evaluator, 1, "a", "y<=0.6");
    assert_ok(ams_problem_add_tolerance(arena, &study, "a=20%", &problem, &err));
    assert_close(solve(arena, &evaluator, &problem).x.at[0], 0.5, 1e-12);
    problem = make_problem(arena, &evaluator, 1, "a", "y<=0.6");
    assert_ok(ams_problem_add_tolerance(arena, &study, "a=0.2", &problem, &err));
    assert_close(solve(arena, &evaluator, &problem).x.at[0], 0.4, 1e-12);
}

TEST(a_target_is_met) {
    AMS_SCRATCH(arena);
    const ams_evaluator evaluator = create_identity(arena, 0.01);
    assert_close(optimum_of(arena, &evaluator, 0, "y=0.37", nullptr).x.at[0], 0.37, 1e-12);
}

/* The front is b = 0.5, where z = y². */
static void parabola(const double *x, double *y) {
    y[0] = x[0];
    y[1] = x[0] * x[0] + pow(x[1] - 0.5, 2);
}

TEST(the_front_of_two_objectives_spans_the_trade_off) {
    AMS_SCRATCH(arena);
    const ams_evaluator evaluator =
        make_evaluator(arena, (formula){parabola, .sd = 0}, 2, (ams_range){0, 1});
    auto problem = make_problem(arena, &evaluator, 1, "y", "a<=0.8");
    add_objective(arena, -1, "z", &problem);
    const ams_matrix x = solve(arena, &evaluator, &problem).x;
    assert_int_equal(x.rows, 10);
    assert_close(x.at[0], 0.8, 1e-12);
    assert_close(ams_row(x, 9)[0], 0, 1e-12);
    for (size_t row = 0; row < x.rows; row++) {
        assert_close(ams_row(x, row)[1], 0.5, 0.03);
        assert_true(row == 0 || ams_within(ams_row(x, row - 1)[0] - ams_row(x, row)[0],
                                           (ams_range){0.02, 0.25}));
    }
}

TEST(a_discounted_measurement_counts_near_its_setting) {
    AMS_SCRATCH(arena);
    ams_evaluator evaluator = create_identity(arena, 0.01);
    evaluator.domain = ams_domain_fix(arena, &evaluator.domain, 1, 0);
    evaluator.measured = (ams_matrix){(double[]){0, 0, NAN, 0.4, 0, NAN, 0.8, 0, NAN}, 3, 3};
    evaluator.measurements = (ams_matrix){(double[]){0, 0, 0.4, 0, 0.8, 0.9}, 3, 2};
    assert_close(optimum_of(arena, &evaluator, 1, "a", "z<=0.5").x.at[0], 1, 0);
    evaluator.outliers = (ams_outliers){&(ams_outlier){2, 1, 0}, 1};
    assert_true(
        ams_within(optimum_of(arena, &evaluator, 1, "a", "z<=0.5").x.at[0], (ams_range){0.4, 0.6}));
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_probability_is_that_of_all_requirements_together),
        cmocka_unit_test(two_limits_on_one_output_are_one_interval),
        cmocka_unit_test(requirements_hold_throughout_a_tolerance),
        cmocka_unit_test(a_target_is_met),
        cmocka_unit_test(the_front_of_two_objectives_spans_the_trade_off),
        cmocka_unit_test(a_discounted_measurement_counts_near_its_setting),
        cmocka_unit_test(it_follows_a_curved_limit_in_six_dimensions),
        cmocka_unit_test(it_gives_the_closest_when_nothing_qualifies),
        cmocka_unit_test(it_finds_the_deepest_of_a_thousand_valleys),
        cmocka_unit_test(counts_stay_whole_and_ties_go_to_the_safest),
        cmocka_unit_test(the_solver_has_the_last_word),
        cmocka_unit_test(bad_rules_are_refused),
        cmocka_unit_test(a_percentage_needs_a_fraction),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
