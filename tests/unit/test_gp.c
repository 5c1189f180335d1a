/* Numbers marked "scikit-learn" are those of its GaussianProcessRegressor on `wave(12)`, with
 * 1.3² Matern([0.4, 0.9], nu) and alpha = 0.1². */
#include "base/random.h"
#include "check.h"
#include "numerics/gp.h"

enum { COLUMNS = 3, LABEL = 2, MAX_SCALES = 24 };

static double surface(const double *x) {
    return sin(5 * x[0]) + x[1] * x[1];
}

/* Quasi-random points, with a label of three levels and a rough wiggle that stands for noise. */
static ams_gp_data wave(ams_arena *arena, size_t rows) {
    const ams_matrix x = ams_matrix_zeros(arena, rows, COLUMNS);
    double *y = ams_new(arena, double, rows);
    for (size_t i = 0; i < rows; i++) {
        double *row = ams_row(x, i);
        row[0] = fmod(0.7548776662 * (double)i, 1);
        row[1] = fmod(0.5698402910 * (double)i, 1);
        row[LABEL] = (double)(i % 3);
        y[i] = surface(row) + 0.1 * sin((double)(i * i));
    }
    return (ams_gp_data){x, y, nullptr};
}

static const ams_gp_term smooth = {.shape = AMS_GP_MATERN52,
                                   .columns = 2,
                                   .per_column = true,
                                   .amplitude = {1, 3},
                                   .length = {0.5, 4}};

/* Every shape, with and without groups and lengths per column. */
static const ams_gp_term mixture[] = {
    {AMS_GP_MATERN52, 0, 2, true, false, 0, {1, 3}, {0.5, 4}},
    {AMS_GP_MATERN32, 0, 2, false, true, LABEL, {0.3, 2}, {0.7, 2}},
    {AMS_GP_MATERN12, 1, 1, true, false, 0, {0.2, 2}, {1.5, 2}},
    {AMS_GP_LINEAR, 0, 2, true, true, LABEL, {0.4, 2}, {1.2, 2}},
    {AMS_GP_LINEAR, 0, 2, false, false, 0, {0.5, 2}, {0, 0}},
    {AMS_GP_CONSTANT, 0, 0, false, true, LABEL, {0.6, 2}, {0, 0}},
};

static ams_gp_kernel kernel_of(const ams_gp_term *terms, size_t count) {
    return (ams_gp_kernel){terms, count, .noise = {0.1, 5}, .isa = ams_isa_detect()};
}

/* At the priors' medians if there are no scales. */
static ams_gp *condition(ams_arena *arena, ams_gp_kernel kernel, ams_gp_data data,
                         const double *scales) {
    double medians[MAX_SCALES];
    ams_gp_medians(&kernel, medians);
    ams_gp *gp;
    ams_error err;
    assert_ok(ams_gp_condition(arena, &kernel, data, scales ? scales : medians, &gp, &err));
    return gp;
}

static ams_gp_data uneven_wave(ams_arena *arena, size_t rows) {
    ams_gp_data data = wave(arena, rows);
    double *noise = ams_new(arena, double, rows);
    for (size_t i = 0; i < rows; i++)
        noise[i] = 1 + (double)(i % 4) / 2;
    ams_row(data.x, 1)[LABEL] = ams_row(data.x, 4)[LABEL] = NAN;
    data.noise = noise;
    return data;
}

TEST(each_matern_agrees_with_scikit_learn_on_every_instruction_set) {
    static const double expected[][3] = {/* evidence, mean, variance */
                                         {-12.4541382264, 1.3757075224, 0.3538530137},
                                         {-8.4390852497, 1.4273038045, 0.0421567032},
                                         {-6.5613578623, 1.4284646832, 0.0163253715}};
    AMS_SCRATCH(arena);
    for (ams_isa isa = AMS_ISA_BASELINE; isa <= ams_isa_detect(); isa++)
        for (size_t k = 0; k < AMS_COUNT_OF(expected); k++) {
            ams_gp_term term = smooth;
            term.shape = AMS_GP_MATERN12 + k;
            const ams_gp_kernel kernel = {&term, 1, .isa = isa};
            const ams_gp *gp =
                condition(arena, kernel, wave(arena, 12), (double[]){1.3, 0.4, 0.9, 0.1});
            double mean, variance;
            ams_gp_predict(gp, (ams_matrix){(double[]){0.3, 0.6, 0}, 1, COLUMNS}, &mean, &variance);
            assert_close(ams_gp_evidence(gp), expected[k][0], 1e-7);
            assert_close(mean, expected[k][1], 1e-8);
            assert_close(variance, expected[k][2], 1e-8);
        }
}

TEST(the_covariance_is_its_formula_near_and_far) {
    enum { ROWS = 101 };
    AMS_SCRATCH(arena);
    const ams_gp_kernel kernel = kernel_of(&smooth, 1);
    const ams_matrix x = ams_matrix_zeros(arena, ROWS, 2), k = ams_matrix_zeros(arena, 1, ROWS);
    for (size_t i = 0; i < ROWS; i++)
        ams_row(x, i)[1] = pow((double)i / 10, 3);
    ams_gp_covariance(&kernel, (double[]){3, 1, 2, 0.1}, ams_matrix_slice(x, 0, 1), x, k);
    for (size_t i = 0; i < ROWS; i++) {
        const double s = sqrt(5) * ams_row(x, i)[1] / 2,
                     expected = 9 * (1 + s + s * s / 3) * exp(-s);
        assert_close(k.at[i], expected, 1e-13 * expected + 1e-20);
    }
}

TEST(an_effect_per_label_shrinks_each_group_and_spares_strangers) {
    AMS_SCRATCH(arena);
    const ams_gp_term effect = {.shape = AMS_GP_CONSTANT, .grouped = true};
    const ams_gp_data data = {{(double[]){7, 7, 8, NAN}, 4, 1}, (double[]){1, 2, -5, 9}, nullptr};
    const ams_gp *gp = condition(arena, kernel_of(&effect, 1), data, (double[]){2, 1});
    double mean[4], variance[4];
    ams_gp_predict(gp, (ams_matrix){(double[]){7, 8, 9, NAN}, 4, 1}, mean, variance);
    /* With n rows: the mean is 4 Σy / (4n + 1), and the variance 4 / (4n + 1). */
    const double means[] = {12. / 9, -4, 0, 0}, variances[] = {4. / 9, 0.8, 4, 4};
    for (size_t i = 0; i < 4; i++) {
        assert_close(mean[i], means[i], 1e-8);
        assert_close(variance[i], variances[i], 1e-8);
    }
}

TEST(a_linear_term_is_weighted_ridge_regression) {
    AMS_SCRATCH(arena);
    const ams_gp_term slope = {.shape = AMS_GP_LINEAR, .columns = 1};
    const ams_gp_data data = {{(double[]){1, 2}, 2, 1}, (double[]){3, 5}, (double[]){1, 2}};
    const ams_gp *gp = condition(arena, kernel_of(&slope, 1), data, (double[]){3, 1.5, 1});
    double mean, variance;
    ams_gp_predict(gp, (ams_matrix){(double[]){10}, 1, 1}, &mean, &variance);
    const double precision = 1. / 4 + 1 + 4. / 4;
    assert_close(mean, 10 * (3 + 10. / 4) / precision, 1e-7);
    assert_close(variance, 100 / precision, 1e-6);
}

TEST(no_rows_leave_the_prior) {
    AMS_SCRATCH(arena);
    const ams_gp_kernel kernel = kernel_of(&smooth, 1);
    double scales[] = {2, 1, 1, 1}, mean, variance;
    ams_error err;
    assert_ok(ams_gp_fit(&kernel, wave(arena, 0), scales, &err));
    ams_gp_predict(condition(arena, kernel, wave(arena, 0), scales), wave(arena, 1).x, &mean,
                   &variance);
    assert_close(mean, 0, 0);
    assert_close(variance, 1, 1e-6);
}

TEST(the_gradient_agrees_with_finite_differences) {
    AMS_SCRATCH(arena);
    const ams_gp_data data = uneven_wave(arena, 37);
    ams_gp_kernel kernel = kernel_of(mixture, AMS_COUNT_OF(mixture));
    const size_t count = ams_gp_scale_count(&kernel), fixed = ams_gp_scale_index(&kernel, 4) + 1;
    assert_int_equal(count, 14);
    for (size_t k = 0; k < 2 * (ams_isa_detect() + 1); k++) {
        kernel.isa = k / 2;
        kernel.limits.block_rows = k % 2 ? 15 : 0;
        double scales[MAX_SCALES], gradient[MAX_SCALES], unused[MAX_SCALES];
        for (size_t s = 0; s < count; s++)
            scales[s] = 0.3 + 0.05 * (double)s;
        ams_gp_log_posterior(&kernel, data, scales, gradient);
        for (size_t s = 0; s < count; s++) {
            scales[s] *= exp(1e-5);
            const double above = ams_gp_log_posterior(&kernel, data, scales, unused);
            scales[s] *= exp(-2e-5);
            const double below = ams_gp_log_posterior(&kernel, data, scales, unused);
            scales[s] *= exp(1e-5);
            assert_close(gradient[s], s == fixed ? 0 : (above - below) / 2e-5, 1e-6);
        }
    }
}

TEST(the_fit_finds_the_mode_and_keeps_fixed_scales) {
    /* SciPy's Nelder-Mead, on scikit-learn's evidence of `wave(40)` plus the log priors. */
    static const double mode[] = {1.437, 0.6436, 1.796, 0.06454};
    AMS_SCRATCH(arena);
    ams_gp_kernel kernel = kernel_of(&smooth, 1);
    double scales[4];
    ams_error err;
    ams_gp_medians(&kernel, scales);
    assert_ok(ams_gp_fit(&kernel, wave(arena, 40), scales, &err));
    for (size_t s = 0; s < 4; s++)
        assert_close(scales[s] / mode[s], 1, 0.03);
    kernel.noise.factor = 1;
    scales[3] = 0.25;
    assert_ok(ams_gp_fit(&kernel, wave(arena, 40), scales, &err));
    assert_close(scales[3], 0.25, 0);
}

TEST(leaving_one_out_equals_conditioning_on_the_rest) {
    enum { ROWS = 21, LAST = ROWS - 1 };
    AMS_SCRATCH(arena);
    const ams_gp_kernel kernel = kernel_of(mixture, AMS_COUNT_OF(mixture));
    const ams_gp_data all = uneven_wave(arena, ROWS);
    double residuals[ROWS], variances[ROWS], mean, variance;
    ams_gp_leave_one_out(condition(arena, kernel, all, nullptr), residuals, variances);
    ams_gp_predict(condition(arena, kernel, uneven_wave(arena, LAST), nullptr),
                   ams_matrix_slice(all.x, LAST, 1), &mean, &variance);
    assert_close(residuals[LAST], all.y[LAST] - mean, 1e-8);
    assert_close(variances[LAST], variance + pow(0.1 * all.noise[LAST], 2), 1e-8);
}

TEST(enough_inducing_rows_give_the_exact_answer) {
    enum { ROWS = 300 };
    AMS_SCRATCH(arena);
    ams_gp_kernel kernel = kernel_of(&smooth, 1);
    const ams_gp_data data = uneven_wave(arena, ROWS);
    double evidence[2], results[2][4][ROWS];
    for (size_t sparse = 0; sparse < 2; sparse++) {
        kernel.limits.exact_rows = sparse;
        const ams_gp *gp = condition(arena, kernel, data, nullptr);
        evidence[sparse] = ams_gp_evidence(gp);
        ams_gp_predict(gp, data.x, results[sparse][0], results[sparse][1]);
        ams_gp_leave_one_out(gp, results[sparse][2], results[sparse][3]);
    }
    assert_close(evidence[1], evidence[0], 0.02);
    for (size_t k = 0; k < 4; k++)
        for (size_t i = 0; i < ROWS; i++)
            assert_close(results[1][k][i], results[0][k][i], k % 2 ? 2e-5 : 5e-4);
}

TEST(a_large_table_is_fitted_and_its_noise_averaged_away) {
    AMS_SCRATCH(arena);
    ams_gp_data data = wave(arena, 20000);
    const ams_gp_kernel kernel = kernel_of(&smooth, 1);
    double scales[4], mean[100];
    ams_error err;
    ams_gp_medians(&kernel, scales);
    assert_ok(ams_gp_fit(&kernel, data, scales, &err));
    assert_close(scales[3], 0.1 / sqrt(2), 0.005);
    ams_gp_predict(condition(arena, kernel, data, scales), ams_matrix_slice(data.x, 0, 100), mean,
                   nullptr);
    for (size_t i = 0; i < 100; i++)
        assert_close(mean[i], surface(ams_row(data.x, i)), 0.025);
}

TEST(a_row_is_predicted_alike_alone_and_in_a_batch) {
    enum { ROWS = 300 };
    AMS_SCRATCH(arena);
    const ams_gp *gp = condition(arena, kernel_of(mixture, 6), wave(arena, 45), nullptr);
    const ams_matrix x = wave(arena, ROWS).x;
    double means[ROWS], variances[ROWS], mean, variance;
    ams_gp_predict(gp, x, means, variances);
    for (size_t i = 0; i < ROWS; i++) {
        ams_gp_predict(gp, ams_matrix_slice(x, i, 1), &mean, &variance);
        assert_close(mean, means[i], 0);
        assert_close(variance, variances[i], 1e-13);
    }
}

TEST(numbers_that_are_not_finite_are_an_error) {
    AMS_SCRATCH(arena);
    const ams_gp_kernel kernel = kernel_of(&smooth, 1);
    const ams_gp_data data = wave(arena, 5);
    data.x.at[0] = NAN;
    double scales[] = {1, 1, 1, 0.1};
    ams_gp *gp;
    ams_error err;
    assert_fails(ams_gp_fit(&kernel, data, scales, &err), AMS_FAILED, "not finite");
    assert_fails(ams_gp_condition(arena, &kernel, data, scales, &gp, &err), AMS_FAILED, "finite");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_matern_agrees_with_scikit_learn_on_every_instruction_set),
        cmocka_unit_test(the_covariance_is_its_formula_near_and_far),
        cmocka_unit_test(an_effect_per_label_shrinks_each_group_and_spares_strangers),
        cmocka_unit_test(a_linear_term_is_weighted_ridge_regression),
        cmocka_unit_test(no_rows_leave_the_prior),
        cmocka_unit_test(the_gradient_agrees_with_finite_differences),
        cmocka_unit_test(the_fit_finds_the_mode_and_keeps_fixed_scales),
        cmocka_unit_test(leaving_one_out_equals_conditioning_on_the_rest),
        cmocka_unit_test(enough_inducing_rows_give_the_exact_answer),
        cmocka_unit_test(a_large_table_is_fitted_and_its_noise_averaged_away),
        cmocka_unit_test(a_row_is_predicted_alike_alone_and_in_a_batch),
        cmocka_unit_test(numbers_that_are_not_finite_are_an_error),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
