#include "decision/sensitivity.h"
#include "formula.h"

static void ishigami(const double *x, double *y) {
    y[0] = sin(x[0]) + 7 * pow(sin(x[1]), 2) + 0.1 * pow(x[2], 4) * sin(x[0]);
    y[1] = 0.1 + 0.2;
}

/* From the function's partial variances, in closed form. */
static void ishigami_indices(double *first, double *total) {
    const double v1 = pow(1 + 0.1 * pow(M_PI, 4) / 5, 2) / 2, v2 = 49.0 / 8;
    const double v13 = 0.01 * pow(M_PI, 8) * (1.0 / 18 - 1.0 / 50), v = v1 + v2 + v13;
    memcpy(first, (double[]){v1 / v, v2 / v, 0}, 3 * sizeof *first);
    memcpy(total, (double[]){(v1 + v13) / v, v2 / v, v13 / v}, 3 * sizeof *total);
}

TEST(ishigami_is_within_a_hundredth_at_any_seed) {
    AMS_SCRATCH(arena);
    ams_evaluator evaluator =
        make_evaluator(arena, (formula){ishigami, .sd = 0}, 3, (ams_range){-M_PI, M_PI});
    double first[3], total[3], worst = 0;
    ams_sensitivity result;
    ams_error err;
    ishigami_indices(first, total);
    for (evaluator.seed = 1; evaluator.seed <= 20; evaluator.seed++) {
        assert_ok(ams_sensitivity_compute(arena, &evaluator, 0, &result, &err));
        for (size_t i = 0; i < 3; i++)
            worst = fmax(worst, fmax(fabs(result.items[i].first.value - first[i]),
                                     fabs(result.items[i].total.value - total[i])));
    }
    print_message("largest error: %.4f\n", worst);
    assert_true(worst < 0.01);
}

TEST(intervals_cover_about_nine_in_ten) {
    AMS_SCRATCH(arena);
    ams_evaluator evaluator =
        make_evaluator(arena, (formula){ishigami, .sd = 0}, 3, (ams_range){-M_PI, M_PI});
    double first[3], total[3], covered = 0;
    ams_sensitivity result;
    ams_error err;
    ishigami_indices(first, total);
    for (evaluator.seed = 1; evaluator.seed <= 200; evaluator.seed++) {
        assert_ok(ams_sensitivity_compute(arena, &evaluator, 500, &result, &err));
        for (size_t i = 0; i < 3; i++) {
            const ams_sobol_index *index = &result.items[i];
            covered += ams_within(first[i], (ams_range){index->first.lo, index->first.hi}) +
                       ams_within(total[i], (ams_range){index->total.lo, index->total.hi});
        }
    }
    print_message("coverage: %.3f\n", covered / 1200);
    assert_close(covered / 1200, 0.9, 0.05);
    assert_int_equal(result.settings, 500 * 5);
}

TEST(a_constant_output_has_no_indices) {
    AMS_SCRATCH(arena);
    const ams_evaluator evaluator =
        make_evaluator(arena, (formula){ishigami, .sd = 0}, 3, (ams_range){0, 1});
    ams_sensitivity result;
    ams_error err;
    assert_ok(ams_sensitivity_compute(arena, &evaluator, 256, &result, &err));
    for (const ams_sobol_index *index = result.items + 3; index < result.items + 6; index++) {
        assert_true(isnan(index->first.value) && isnan(index->first.hi) && isnan(index->total.lo));
        assert_int_equal(index->failed, 0);
    }
}

static void fails_above_three_quarters(const double *x, double *y) {
    y[0] = y[1] = x[0] > 0.75 ? NAN : 1e9 + x[1] + 2 * x[2];
}

TEST(failures_are_counted) {
    AMS_SCRATCH(arena);
    const formula f = {.compute = fails_above_three_quarters};
    ams_evaluator evaluator = make_evaluator(arena, f, 3, (ams_range){0, 1});
    ams_sensitivity result;
    ams_error err;
    assert_ok(ams_sensitivity_compute(arena, &evaluator, 4096, &result, &err));
    assert_int_equal(result.failed_settings, result.settings / 4);
    assert_int_equal(result.items[1].failed, 4096 * 7 / 16); /* either of two settings may fail */
    assert_string_equal(result.obstacle, "the formula has no value here");
    assert_close(result.items[1].first.value, 0.2, 0.02);
    assert_close(result.items[2].total.value, 0.8, 0.02);
    evaluator.domain.schema->inputs[0].declared.lo = 0.8;
    evaluator.domain = ams_domain_create(arena, evaluator.domain.schema, evaluator.measured);
    assert_fails(ams_sensitivity_compute(arena, &evaluator, 64, &result, &err), AMS_FAILED,
                 "all 320 settings failed");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ishigami_is_within_a_hundredth_at_any_seed),
        cmocka_unit_test(intervals_cover_about_nine_in_ten),
        cmocka_unit_test(a_constant_output_has_no_indices),
        cmocka_unit_test(failures_are_counted),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
