/* The Cholesky factorisation of a symmetric matrix: the leading square of a row-major `matrix`. */
#pragma once

#include "amstudy/error.h"
#include "base/matrix.h"

/* Replaces the lower triangle with its factor. Returns the matrix's log determinant, or NaN if it
 * is not positive definite. */
[[nodiscard]] double ams_cholesky_factorise(ams_matrix matrix);

/* Fails with AMS_FAILED unless `log_determinant` is finite. */
ams_status ams_cholesky_check(double log_determinant, ams_error *err);

/* Replaces a factor with the whole inverse of its matrix. */
void ams_cholesky_invert(ams_matrix factor);
