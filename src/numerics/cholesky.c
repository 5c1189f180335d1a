/* LAPACK is column-major, so a lower triangle here is its upper one. */
#include "numerics/cholesky.h"

#include <lapacke.h>

double ams_cholesky_factorise(ams_matrix matrix) {
    if (matrix.rows &&
        LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', matrix.rows, matrix.at, matrix.cols) != 0)
        return NAN;
    double log_determinant = 0;
    for (size_t i = 0; i < matrix.rows; i++)
        log_determinant += 2 * log(ams_row(matrix, i)[i]);
    return log_determinant;
}

ams_status ams_cholesky_check(double log_determinant, ams_error *err) {
    if (isfinite(log_determinant))
        return AMS_OK;
    return ams_fail(err, AMS_FAILED, "a covariance matrix is not finite and positive definite");
}

void ams_cholesky_invert(ams_matrix factor) {
    if (factor.rows) /* a factor has a positive diagonal, so this cannot fail */
        LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'U', factor.rows, factor.at, factor.cols);
    for (size_t i = 0; i < factor.rows; i++)
        for (size_t j = 0; j < i; j++)
            ams_row(factor, j)[i] = ams_row(factor, i)[j];
}
