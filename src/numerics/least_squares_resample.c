/* Randomised maximum likelihood. */
#include <cblas.h>
#include <gsl/gsl_cdf.h>
#include <string.h>

#include "numerics/cholesky.h"
#include "numerics/least_squares.h"
#include "numerics/sampling.h"

/* Fills `errors` with rows of zero mean and this `covariance`. They are stratified, so that few
 * rows suffice. */
static ams_status draw_errors(ams_matrix covariance, ams_hash seed, ams_matrix errors,
                              ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t n = covariance.rows;
    covariance.at = ams_duplicate(scratch, covariance.at, n * n, sizeof(double));
    AMS_TRY(ams_cholesky_check(ams_cholesky_factorise(covariance), err));
    ams_sample(AMS_LHS, seed, errors);
    for (size_t i = 0; i < errors.rows * n; i++)
        errors.at[i] = gsl_cdf_ugaussian_Pinv(errors.at[i]);
    cblas_dtrmm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, errors.rows, n, 1,
                covariance.at, n, errors.at, n);
    return AMS_OK;
}

ams_status ams_regression_resample(const ams_regression *problem, ams_posterior fit,
                                   ams_matrix draws, ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t count = draws.cols, outputs = problem->y.cols;
    const ams_matrix centres = ams_matrix_zeros(scratch, draws.rows, count);
    AMS_TRY(draw_errors(problem->prior.covariance, 0, centres, err));
    const ams_matrix start = {fit.unknowns.mean, 1, count};
    const ams_posterior refit = ams_posterior_create(scratch, count, outputs);
    for (size_t s = 0; s < draws.rows; s++) {
        ams_regression moved = *problem;
        moved.prior.mean = ams_row(centres, s);
        moved.y = ams_matrix_zeros(scratch, problem->y.rows, outputs);
        AMS_TRY(draw_errors(fit.noise, s + 1, moved.y, err));
        cblas_daxpy(count, 1, problem->prior.mean, 1, moved.prior.mean, 1);
        cblas_daxpy(moved.y.rows * outputs, 1, problem->y.at, 1, moved.y.at, 1);
        AMS_TRY(ams_regression_fit(&moved, start, 0, refit, err));
        memcpy(ams_row(draws, s), refit.unknowns.mean, count * sizeof(double));
    }
    return AMS_OK;
}
