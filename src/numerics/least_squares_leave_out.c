/* Cross-validation in closed form, with the model linearised at the fit's mode.
 *
 * Take rows that share their fitted values f, with the posterior covariance S. Let W be the sum of
 * their noise precisions, and g the sum of those precisions times their residuals. Without these
 * rows, the covariance is S′ = (I − S W)⁻¹ S, and the mean is f − S′ g. */
#include <cblas.h>
#include <lapacke.h>
#include <string.h>

#include "numerics/cholesky.h"
#include "numerics/least_squares.h"

/* Fills `precision` with the inverse of `covariance` over the outputs whose `residuals` are not
 * NaN, and 0 elsewhere. Replaces `residuals` with their product with it. */
static ams_status weigh_residuals(ams_matrix covariance, double *residuals, ams_matrix precision,
                                  ams_error *err) {
    const size_t count = covariance.rows;
    double present[AMS_REGRESSION_MAX_OUTPUTS];
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b <= a; b++)
            ams_row(precision, a)[b] =
                isnan(residuals[a]) || isnan(residuals[b]) ? a == b : ams_row(covariance, a)[b];
    AMS_TRY(ams_cholesky_check(ams_cholesky_factorise(precision), err));
    ams_cholesky_invert(precision);
    for (size_t a = 0; a < count; a++) {
        present[a] = isnan(residuals[a]) ? 0 : residuals[a];
        ams_row(precision, a)[a] *= !isnan(residuals[a]);
    }
    for (size_t a = 0; a < count; a++)
        residuals[a] = cblas_ddot(count, ams_row(precision, a), 1, present, 1);
    return AMS_OK;
}

static ams_matrix get_block(ams_matrix blocks, size_t row) {
    return ams_matrix_slice(blocks, row * blocks.cols, blocks.cols);
}

/* Turns `mean` from f to f − S′ g, and `covariance` from S to S′. `work` is as large as S. */
static ams_status remove_rows(ams_matrix precision, const double *gradient, double *mean,
                              ams_matrix covariance, double *work, ams_error *err) {
    const size_t n = covariance.rows;
    lapack_int pivots[AMS_REGRESSION_MAX_OUTPUTS];
    for (size_t a = 0; a < n; a++)
        for (size_t b = 0; b < n; b++) /* column-major; S, S′ and W are symmetric */
            work[b * n + a] =
                (a == b) - cblas_ddot(n, ams_row(covariance, a), 1, ams_row(precision, b), 1);
    if (LAPACKE_dgesv_work(LAPACK_COL_MAJOR, n, n, work, n, pivots, covariance.at, n) != 0)
        return ams_fail(err, AMS_FAILED, "the covariance of a left-out row is singular");
    for (size_t a = 0; a < n; a++)
        mean[a] -= cblas_ddot(n, ams_row(covariance, a), 1, gradient, 1);
    return AMS_OK;
}

/* Fills `out` with every row's f and S. */
static ams_status predict_rows(const ams_regression *problem, ams_gaussian unknowns,
                               ams_left_out out, ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t count = unknowns.covariance.rows, n = out.mean.cols;
    const ams_matrix slopes = ams_matrix_zeros(scratch, out.covariance.rows, count + 1);
    const ams_matrix products = ams_matrix_zeros(scratch, slopes.rows, slopes.cols);
    AMS_TRY(problem->model(problem->context, unknowns.mean, out.mean, slopes, err));
    if (count && slopes.rows)
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, slopes.rows, count, count, 1,
                    slopes.at, slopes.cols, unknowns.covariance.at, count, 0, products.at,
                    products.cols);
    for (size_t cell = 0; cell < slopes.rows; cell++)
        for (size_t b = 0; b < n; b++)
            ams_row(out.covariance, cell)[b] =
                cblas_ddot(count, ams_row(products, cell), 1, ams_row(slopes, cell / n * n + b), 1);
    return AMS_OK;
}

ams_status ams_regression_leave_out_rows(ams_arena *arena, const ams_regression *problem,
                                         ams_posterior fit, const size_t *first_rows,
                                         ams_left_out *out, ams_error *err) {
    const size_t row_count = problem->y.rows, n = problem->y.cols;
    *out = (ams_left_out){ams_matrix_zeros(arena, row_count, n),
                          ams_matrix_zeros(arena, row_count * n, n)};
    AMS_SCRATCH(scratch);
    const ams_matrix precisions = ams_matrix_zeros(scratch, row_count * n, n);
    const ams_matrix gradients = ams_matrix_zeros(scratch, row_count, n);
    const ams_matrix work = ams_matrix_zeros(scratch, n, n);
    AMS_TRY(predict_rows(problem, fit.unknowns, *out, err));
    for (size_t i = 0; i < row_count; i++) {
        const size_t first = first_rows ? first_rows[i] : i;
        double residuals[AMS_REGRESSION_MAX_OUTPUTS] = {};
        for (size_t o = 0; o < n; o++)
            residuals[o] = ams_row(problem->y, i)[o] - ams_row(out->mean, i)[o];
        AMS_TRY(weigh_residuals(fit.noise, residuals, work, err));
        cblas_daxpy(n * n, 1, work.at, 1, get_block(precisions, first).at, 1);
        cblas_daxpy(n, 1, residuals, 1, ams_row(gradients, first), 1);
    }
    for (size_t i = 0; i < row_count; i++) {
        const size_t first = first_rows ? first_rows[i] : i;
        const ams_matrix covariance = get_block(out->covariance, i);
        if (first == i) {
            AMS_TRY(remove_rows(get_block(precisions, i), ams_row(gradients, i),
                                ams_row(out->mean, i), covariance, work.at, err));
            continue;
        }
        memcpy(ams_row(out->mean, i), ams_row(out->mean, first), n * sizeof(double));
        memcpy(covariance.at, get_block(out->covariance, first).at, n * n * sizeof(double));
    }
    return AMS_OK;
}

ams_status ams_regression_leave_out_cells(const ams_regression *problem, ams_posterior fit,
                                          ams_left_out rows, ams_matrix mean, ams_matrix variance,
                                          ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t n = mean.cols;
    const ams_matrix total = ams_matrix_zeros(scratch, n, n);
    const ams_matrix precision = ams_matrix_zeros(scratch, n, n);
    for (size_t cell = 0; cell < mean.rows * n; cell++) {
        const size_t i = cell / n, o = cell % n;
        double residuals[AMS_REGRESSION_MAX_OUTPUTS] = {};
        for (size_t k = 0; k < n * n; k++)
            total.at[k] = get_block(rows.covariance, i).at[k] + fit.noise.at[k];
        for (size_t b = 0; b < n; b++)
            residuals[b] = b == o ? NAN : ams_row(problem->y, i)[b] - ams_row(rows.mean, i)[b];
        AMS_TRY(weigh_residuals(total, residuals, precision, err));
        const double *cross = ams_row(total, o);
        mean.at[cell] = rows.mean.at[cell] + cblas_ddot(n, cross, 1, residuals, 1);
        variance.at[cell] = cross[o];
        for (size_t b = 0; b < n; b++)
            variance.at[cell] -= cross[b] * cblas_ddot(n, ams_row(precision, b), 1, cross, 1);
    }
    return AMS_OK;
}
