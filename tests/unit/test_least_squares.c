#include "base/random.h"
#include "check.h"
#include "numerics/least_squares.h"

/* Every output of row i is a + b x, with x = i / rows. */
static ams_status line(void *context, const double *u, ams_matrix fitted, ams_matrix slopes,
                       ams_error *err) {
    (void)context, (void)err;
    for (size_t cell = 0; cell < fitted.rows * fitted.cols; cell++) {
        const size_t row = cell / fitted.cols;
        const double x = (double)row / (double)fitted.rows;
        fitted.at[cell] = u[0] + u[1] * x;
        if (slopes.at)
            memcpy(ams_row(slopes, cell), (double[]){1, x}, 2 * sizeof x);
    }
    return AMS_OK;
}

/* sin(u x) for x from 0 to 10 has many modes. It cannot be evaluated below u = -1. */
static ams_status wave(void *context, const double *u, ams_matrix fitted, ams_matrix slopes,
                       ams_error *err) {
    (void)context;
    if (u[0] < -1)
        return ams_fail(err, AMS_FAILED, "out of range");
    for (size_t i = 0; i < fitted.rows; i++) {
        const double x = 10 * (double)i / (double)fitted.rows;
        fitted.at[i] = sin(u[0] * x);
        if (slopes.at)
            ams_row(slopes, i)[0] = x * cos(u[0] * x);
    }
    return AMS_OK;
}

static ams_posterior fit_line(ams_arena *arena, ams_matrix y, double noise_rows) {
    ams_error err;
    const ams_regression problem = {y,      ams_gaussian_standard(arena, 2), 0.5, noise_rows, line,
                                    nullptr};
    const ams_posterior fit = ams_posterior_create(arena, 2, y.cols);
    assert_ok(ams_regression_fit(&problem, ams_matrix_zeros(arena, 1, 2), 0, fit, &err));
    return fit;
}

/* By hand: the precision is I + 4 XᵀX = [9 2; 2 2], and 4 Xᵀy = (12, 4). */
TEST(known_noise_gives_the_ridge_solution) {
    AMS_SCRATCH(arena);
    const ams_posterior fit = fit_line(arena, (ams_matrix){(double[]){1, 2}, 2, 1}, 1e9);
    assert_close(fit.unknowns.mean[0], 16.0 / 14, 0.01);
    assert_close(fit.unknowns.mean[1], 12.0 / 14, 0.02);
    assert_close(fit.unknowns.covariance.at[0], 2.0 / 14, 1e-4);
    assert_close(fit.unknowns.covariance.at[1], -2.0 / 14, 1e-4);
    assert_close(fit.unknowns.covariance.at[3], 9.0 / 14, 1e-4);
}

TEST(no_rows_give_the_prior) {
    AMS_SCRATCH(arena);
    const ams_posterior fit = fit_line(arena, ams_matrix_zeros(arena, 0, 1), 2);
    assert_close(fit.unknowns.mean[1], 0, 0);
    assert_close(fit.unknowns.covariance.at[3], 1, 1e-12);
    assert_close(fit.noise.at[0], 0.25, 1e-4);
    assert_close(fit.freedom[0], 2, 0);
}

TEST(correlated_noise_is_learned_despite_missing_cells) {
    AMS_SCRATCH(arena);
    ams_random random = {1, 0};
    const ams_matrix y = ams_matrix_zeros(arena, 4000, 2);
    for (size_t i = 0; i < y.rows; i++) {
        const double truth = 0.5 - (double)i / 4000, shared = ams_random_normal(&random);
        ams_row(y, i)[0] = i % 50 == 0 ? NAN : truth + 0.2 * shared;
        ams_row(y, i)[1] = truth + 2 * (-0.8 * shared + 0.6 * ams_random_normal(&random));
    }
    const ams_posterior fit = fit_line(arena, y, 2);
    assert_close(sqrt(fit.noise.at[0]), 0.2, 0.01);
    assert_close(sqrt(fit.noise.at[3]), 2, 0.1);
    assert_close(fit.noise.at[1] / sqrt(fit.noise.at[0] * fit.noise.at[3]), -0.8, 0.03);
    assert_close(fit.unknowns.mean[1], -1, 3 * sqrt(fit.unknowns.covariance.at[3]));
    assert_close(fit.freedom[0], 3920, 2);
}

TEST(other_starts_find_the_best_mode_and_may_fail) {
    AMS_SCRATCH(arena);
    ams_error err;
    const ams_matrix y = ams_matrix_zeros(arena, 40, 1);
    assert_ok(wave(nullptr, &(double){2}, y, (ams_matrix){0}, &err));
    const ams_regression problem = {y, ams_gaussian_standard(arena, 1), 0.1, 2, wave, nullptr};
    const ams_posterior fit = ams_posterior_create(arena, 1, 1);
    const ams_matrix starts = {(double[]){0, -2, 0.7, 1.9, 3}, 5, 1};
    assert_ok(ams_regression_fit(&problem, starts, 0, fit, &err));
    assert_true(fabs(fit.unknowns.mean[0] - 2) > 1);
    assert_ok(ams_regression_fit(&problem, starts, 4, fit, &err));
    assert_close(fit.unknowns.mean[0], 2, 1e-3);
    assert_fails(ams_regression_fit(&problem, ams_matrix_slice(starts, 1, 4), 1, fit, &err),
                 AMS_FAILED, "out of range");
}

/* By hand: y = (1, 2) at x = (0, 0.5), with a noise variance of 0.25 and a standard prior. Then
 * var y = (1.25, 1.5) and cov(y0, y1) = 1, and each row follows from the other by conditioning. */
TEST(left_out_rows_and_the_evidence_match_the_joint_gaussian) {
    AMS_SCRATCH(arena);
    ams_error err;
    const ams_matrix y = {(double[]){1, 2}, 2, 1};
    const ams_regression problem = {y, ams_gaussian_standard(arena, 2), 0.5, 1e9, line, nullptr};
    const ams_posterior fit = fit_line(arena, y, 1e9);
    ams_left_out rows;
    assert_ok(ams_regression_leave_out_rows(arena, &problem, fit, nullptr, &rows, &err));
    assert_close(rows.mean.at[0], 2 / 1.5, 0.03);
    assert_close(rows.mean.at[1], 1 / 1.25, 0.03);
    assert_close(rows.covariance.at[0], 1 - 1 / 1.5, 1e-4);
    assert_close(rows.covariance.at[1], 1.25 - 1 / 1.25, 1e-4);

    const ams_posterior first = fit_line(arena, (ams_matrix){(double[]){1, NAN}, 2, 1}, 1e9);
    const double variance = 1.5 - 1 / 1.25;
    assert_close(*fit.log_evidence - *first.log_evidence,
                 -(pow(2 - 1 / 1.25, 2) / variance + log(2 * M_PI * variance)) / 2, 0.01);
}

/* One row with two outputs, y = (1, 3), at x = 0. Each has the variance 1.25, and they share 1. */
TEST(a_left_out_cell_is_conditioned_on_the_rest_of_its_row) {
    AMS_SCRATCH(arena);
    ams_error err;
    const ams_matrix y = {(double[]){1, 3}, 1, 2};
    const ams_regression problem = {y, ams_gaussian_standard(arena, 2), 0.5, 1e9, line, nullptr};
    const ams_posterior fit = fit_line(arena, y, 1e9);
    const ams_matrix mean = ams_matrix_zeros(arena, 1, 2), variance = ams_matrix_zeros(arena, 1, 2);
    ams_left_out rows;
    assert_ok(ams_regression_leave_out_rows(arena, &problem, fit, nullptr, &rows, &err));
    assert_ok(ams_regression_leave_out_cells(&problem, fit, rows, mean, variance, &err));
    assert_close(mean.at[0], 3 / 1.25, 0.02);
    assert_close(mean.at[1], 1 / 1.25, 0.02);
    assert_close(variance.at[0], 1.25 - 1 / 1.25, 1e-3);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_noise_gives_the_ridge_solution),
        cmocka_unit_test(no_rows_give_the_prior),
        cmocka_unit_test(correlated_noise_is_learned_despite_missing_cells),
        cmocka_unit_test(other_starts_find_the_best_mode_and_may_fail),
        cmocka_unit_test(left_out_rows_and_the_evidence_match_the_joint_gaussian),
        cmocka_unit_test(a_left_out_cell_is_conditioned_on_the_rest_of_its_row),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
