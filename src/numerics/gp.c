/* Conditioning and prediction. Both go through a basis of rows, with the Cholesky factor L of their
 * covariance. It is every row, with noise; or on a large table a few without, and then this is
 * Snelson and Ghahramani's FITC: f(x) = v(x) · w + a remainder that is independent between rows,
 * where v = L⁻¹ k(basis, x) and w is standard normal before the data. */
#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "base/cancellation.h"
#include "numerics/gp_covariance.h"

enum { EXACT_ROWS = 2048, BATCH_ROWS = 256, CANDIDATES_PER_INDUCING = 4, CANDIDATE_RUN = 16 };

struct ams_gp {
    ams_gp_kernel kernel;
    const double *scales;
    double noise, evidence;
    ams_matrix basis_rows;
    ams_gp_points basis;
    ams_matrix factor; /* L, [basis][stride] */
    double *weights;   /* [basis]: the mean is k(x, basis) · weights */

    bool sparse;
    ams_matrix precision; /* the factor of w's posterior precision, [basis][stride] */
    ams_gp_data data;
};

/* Some rows to predict, and their covariances with the basis. */
typedef struct {
    ams_gp_points points;
    ams_matrix cross; /* [rows][stride] */
} batch;

static batch batch_create(ams_arena *arena, const ams_gp *gp, size_t rows) {
    rows = AMS_MIN(rows, BATCH_ROWS);
    return (batch){ams_gp_points_create(arena, &gp->kernel, rows),
                   ams_matrix_zeros(arena, rows, gp->basis.stride)};
}

/* Takes as many rows as fit, from `first` on. */
static void batch_load(batch *b, const ams_gp *gp, ams_matrix x, size_t first) {
    b->cross.rows = AMS_MIN(x.rows - first, BATCH_ROWS);
    ams_gp_points_place(&b->points, ams_matrix_slice(x, first, b->cross.rows), gp->scales);
    for (size_t i = 0; i < b->cross.rows; i++)
        ams_gp_covariance_row(&b->points, i, &gp->basis, gp->basis.count, ams_row(b->cross, i));
}

/* Replaces each row r with factor⁻¹ r, and adds `sign` times its squared length to `sums`. */
static void whiten(ams_matrix rows, ams_matrix factor, double sign, double *sums) {
    cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, rows.rows,
                factor.rows, 1, factor.at, factor.cols, rows.at, rows.cols);
    for (size_t i = 0; i < rows.rows; i++)
        sums[i] += sign * cblas_ddot(factor.rows, ams_row(rows, i), 1, ams_row(rows, i), 1);
}

/* Turns the covariances into v, and gives the variance that the basis leaves unexplained. */
static void batch_project(batch *b, const ams_gp *gp, double *remainder) {
    for (size_t i = 0; i < b->cross.rows; i++)
        remainder[i] = (1 + AMS_GP_JITTER) * ams_gp_prior_variance(&b->points, i);
    whiten(b->cross, gp->factor, -1, remainder);
    for (size_t i = 0; i < b->cross.rows; i++)
        remainder[i] = AMS_MAX(0, remainder[i]);
}

static void batch_mean(const batch *b, const ams_gp *gp, double *mean) {
    for (size_t i = 0; i < b->cross.rows; i++)
        mean[i] = cblas_ddot(gp->basis.count, ams_row(b->cross, i), 1, gp->weights, 1);
}

static void set_basis(ams_arena *arena, ams_gp *gp, ams_matrix x) {
    gp->basis_rows =
        (ams_matrix){ams_duplicate(arena, x.at, x.rows * x.cols, sizeof *x.at), x.rows, x.cols};
    gp->basis = ams_gp_points_create(arena, &gp->kernel, x.rows);
    ams_gp_points_place(&gp->basis, x, gp->scales);
    gp->factor = ams_matrix_zeros(arena, x.rows, gp->basis.stride);
    gp->weights = ams_new(arena, double, gp->basis.stride);
}

/* By default, as many as keep the cost, rows × inducing², near that of the largest exact fit. */
static size_t count_inducing_rows(ams_gp_limits limits, size_t row_count) {
    const double affordable = sqrt(2e10 / (double)row_count);
    return limits.inducing_rows ? limits.inducing_rows
                                : (size_t)ams_clamp(affordable, (ams_range){256, 1024});
}

static bool is_sparse(ams_gp_limits limits, size_t row_count) {
    return row_count > (limits.exact_rows ? limits.exact_rows : EXACT_ROWS);
}

/* Takes, time after time, the candidate that the basis so far explains least: a pivoted Cholesky
 * factorisation. It ends early once every remainder is lost in the noise. */
static void choose_basis(ams_arena *arena, ams_gp *gp) {
    AMS_SCRATCH(scratch);
    const size_t most = count_inducing_rows(gp->kernel.limits, gp->data.x.rows);
    const ams_gp_data pool = ams_gp_sample(scratch, &gp->kernel, gp->data,
                                           CANDIDATES_PER_INDUCING * most, CANDIDATE_RUN);
    const size_t n = pool.x.rows;
    ams_gp_points points = ams_gp_points_create(scratch, &gp->kernel, n);
    ams_gp_points_place(&points, pool.x, gp->scales);
    const ams_matrix v = ams_matrix_zeros(scratch, AMS_MIN(most, n), points.stride);
    double *remainder = ams_new(scratch, double, n);
    for (size_t i = 0; i < n; i++)
        remainder[i] = ams_gp_prior_variance(&points, i);
    const double negligible = AMS_GP_JITTER * remainder[cblas_idamax(n, remainder, 1)];
    size_t *chosen = ams_new(scratch, size_t, v.rows), count = 0;
    for (; count < v.rows; count++) {
        const size_t pivot = chosen[count] = cblas_idamax(n, remainder, 1);
        const double noise = ams_gp_noise_variance(pool, gp->noise, pivot);
        if (!(remainder[pivot] > fmax(negligible, 1e-4 * noise)))
            break;
        double *row = ams_row(v, count);
        ams_gp_covariance_row(&points, pivot, &points, n, row);
        cblas_dgemv(CblasRowMajor, CblasTrans, count, n, -1, v.at, v.cols, v.at + pivot, v.cols, 1,
                    row, 1);
        cblas_dscal(n, 1 / sqrt(remainder[pivot]), row, 1);
        for (size_t i = 0; i < n; i++)
            remainder[i] -= row[i] * row[i];
    }
    set_basis(arena, gp, ams_matrix_take(scratch, pool.x, chosen, count));
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j <= i; j++)
            ams_row(gp->factor, i)[j] = ams_row(v, j)[chosen[i]];
}

/* Adds the batch's v vᵀ / λ to the precision and v y / λ to the weights, where λ is a row's
 * remainder plus its noise. */
static void absorb(ams_gp *gp, batch *b, size_t first) {
    const size_t m = gp->basis.count;
    double remainder[BATCH_ROWS];
    batch_project(b, gp, remainder);
    for (size_t i = 0; i < b->cross.rows; i++) {
        const double sd =
            sqrt(remainder[i] + ams_gp_noise_variance(gp->data, gp->noise, first + i));
        const double y = gp->data.y[first + i] / sd;
        cblas_dscal(m, 1 / sd, ams_row(b->cross, i), 1);
        cblas_daxpy(m, y, ams_row(b->cross, i), 1, gp->weights, 1);
        gp->evidence -= 0.5 * y * y + log(sqrt(2 * M_PI) * sd);
    }
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, m, b->cross.rows, 1, b->cross.at,
                b->cross.cols, 1, gp->precision.at, gp->precision.cols);
}

static void solve_triangle(ams_matrix factor, enum CBLAS_TRANSPOSE transpose, double *vector) {
    cblas_dtrsv(CblasRowMajor, CblasLower, transpose, CblasNonUnit, factor.rows, factor.at,
                factor.cols, vector, 1);
}

static ams_status condition_sparse(ams_arena *arena, ams_gp *gp, ams_gp_data data, ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t n = data.x.rows;
    gp->data = (ams_gp_data){
        {ams_duplicate(arena, data.x.at, n * data.x.cols, sizeof(double)), n, data.x.cols},
        ams_duplicate(arena, data.y, n, sizeof(double)),
        data.noise ? ams_duplicate(arena, data.noise, n, sizeof(double)) : nullptr};
    choose_basis(arena, gp);
    const size_t m = gp->basis.count;
    gp->precision = ams_matrix_zeros(arena, m, gp->basis.stride);
    for (size_t i = 0; i < m; i++)
        ams_row(gp->precision, i)[i] = 1;
    batch b = batch_create(scratch, gp, n);
    for (size_t first = 0; first < n; first += BATCH_ROWS) {
        AMS_TRY(ams_stop_check(err));
        batch_load(&b, gp, data.x, first);
        absorb(gp, &b, first);
    }
    gp->evidence -= 0.5 * ams_cholesky_factorise(gp->precision);
    solve_triangle(gp->precision, CblasNoTrans, gp->weights);
    gp->evidence += 0.5 * cblas_ddot(m, gp->weights, 1, gp->weights, 1);
    solve_triangle(gp->precision, CblasTrans, gp->weights);
    solve_triangle(gp->factor, CblasTrans, gp->weights);
    return AMS_OK;
}

ams_status ams_gp_condition(ams_arena *arena, const ams_gp_kernel *kernel, ams_gp_data data,
                            const double *scales, ams_gp **result, ams_error *err) {
    const size_t count = ams_gp_scale_count(kernel);
    ams_gp *gp = *result = ams_new(arena, ams_gp, 1);
    *gp = (ams_gp){.kernel = *kernel,
                   .scales = ams_duplicate(arena, scales, count, sizeof *scales),
                   .noise = scales[count - 1],
                   .sparse = is_sparse(kernel->limits, data.x.rows)};
    if (gp->sparse) {
        AMS_TRY(condition_sparse(arena, gp, data, err));
    } else {
        set_basis(arena, gp, data.x);
        gp->evidence = ams_gp_solve(&gp->basis, data, gp->noise, gp->factor, gp->weights);
    }
    return ams_gp_check_finite(gp->evidence, err);
}

double ams_gp_evidence(const ams_gp *gp) {
    return gp->evidence;
}

/* A stored process is this header, the scales, the basis rows, the weights, and the lower triangles
 * of L and, if it is sparse, of the precision's factor. */
enum { STORED_BASIS_ROWS, STORED_COLUMNS, STORED_IS_SPARSE, STORED_HEADER };

static size_t count_stored(const ams_gp_kernel *kernel, size_t basis_rows, size_t columns,
                           bool sparse) {
    return STORED_HEADER + ams_gp_scale_count(kernel) + basis_rows * (columns + 1) +
           (1 + sparse) * basis_rows * (basis_rows + 1) / 2;
}

bool ams_gp_is_sparse(const ams_gp *gp) {
    return gp->sparse;
}

void ams_gp_kernel_fix_limits(ams_gp_kernel *kernel, size_t row_count) {
    if (!is_sparse(kernel->limits, row_count))
        return;
    kernel->limits.inducing_rows = count_inducing_rows(kernel->limits, row_count);
    kernel->limits.exact_rows = 1;
}

size_t ams_gp_stored_size(const ams_gp_kernel *kernel, size_t row_count, size_t column_count) {
    const bool sparse = is_sparse(kernel->limits, row_count);
    return count_stored(kernel, sparse ? count_inducing_rows(kernel->limits, row_count) : row_count,
                        column_count, sparse);
}

double *ams_gp_store(const ams_gp *gp, double *stored) {
    const ams_matrix x = gp->basis_rows;
    stored[STORED_BASIS_ROWS] = (double)x.rows;
    stored[STORED_COLUMNS] = (double)x.cols;
    stored[STORED_IS_SPARSE] = gp->sparse;
    stored = mempcpy(stored + STORED_HEADER, gp->scales,
                     ams_gp_scale_count(&gp->kernel) * sizeof *stored);
    stored = mempcpy(stored, x.at, x.rows * x.cols * sizeof *stored);
    stored = mempcpy(stored, gp->weights, x.rows * sizeof *stored);
    for (size_t i = 0; i < x.rows; i++) {
        stored = mempcpy(stored, ams_row(gp->factor, i), (i + 1) * sizeof *stored);
        if (gp->sparse)
            stored = mempcpy(stored, ams_row(gp->precision, i), (i + 1) * sizeof *stored);
    }
    return stored;
}

ams_gp *ams_gp_restore(ams_arena *arena, const ams_gp_kernel *kernel, const double **stored) {
    const double *header = *stored, *next = header + STORED_HEADER + ams_gp_scale_count(kernel);
    const ams_matrix x = {(double *)next, (size_t)header[STORED_BASIS_ROWS],
                          (size_t)header[STORED_COLUMNS]};
    ams_gp *gp = ams_new(arena, ams_gp, 1);
    *gp = (ams_gp){*kernel, header + STORED_HEADER, next[-1], NAN,
                   .sparse = header[STORED_IS_SPARSE] != 0};
    set_basis(arena, gp, x);
    gp->precision = ams_matrix_zeros(arena, gp->sparse ? x.rows : 0, gp->basis.stride);
    next += x.rows * x.cols;
    memcpy(gp->weights, next, x.rows * sizeof *next);
    next += x.rows;
    for (size_t i = 0; i < x.rows; i++, next += (1 + gp->sparse) * i) {
        memcpy(ams_row(gp->factor, i), next, (i + 1) * sizeof *next);
        if (gp->sparse)
            memcpy(ams_row(gp->precision, i), next + i + 1, (i + 1) * sizeof *next);
    }
    *stored = next;
    return gp;
}

const double *ams_gp_get_scales(const ams_gp *gp) {
    return gp->scales;
}

/* Copies the batch's rows to `left`, and `sign` times them to `right`, from a row and a column on.
 */
static void copy_factors(const batch *b, size_t width, double sign, const ams_gp_factors *factors,
                         size_t first_row, size_t first_column) {
    for (size_t i = 0; factors && i < b->cross.rows; i++) {
        cblas_dcopy(width, ams_row(b->cross, i), 1,
                    ams_row(factors->left, first_row + i) + first_column, 1);
        cblas_daxpy(width, sign, ams_row(b->cross, i), 1,
                    ams_row(factors->right, first_row + i) + first_column, 1);
    }
}

static void predict(const ams_gp *gp, ams_matrix x, double *mean, double *variance,
                    const ams_gp_factors *factors) {
    AMS_SCRATCH(scratch);
    batch b = batch_create(scratch, gp, x.rows);
    for (size_t first = 0; first < x.rows; first += BATCH_ROWS) {
        batch_load(&b, gp, x, first);
        batch_mean(&b, gp, mean + first);
        if (!variance)
            continue;
        batch_project(&b, gp, variance + first);
        copy_factors(&b, gp->basis.count, -1, factors, first, 0);
        if (!gp->sparse)
            continue;
        whiten(b.cross, gp->precision, 1, variance + first);
        copy_factors(&b, gp->basis.count, 1, factors, first, gp->basis.count);
    }
}

void ams_gp_predict(const ams_gp *gp, ams_matrix x, double *mean, double *variance) {
    predict(gp, x, mean, variance, nullptr);
}

ams_gp_factors ams_gp_predict_jointly(ams_arena *arena, const ams_gp *gp, ams_matrix x,
                                      double *mean, double *variance) {
    const size_t width = (1 + gp->sparse) * gp->basis.count;
    const ams_gp_factors factors = {ams_matrix_zeros(arena, x.rows, width),
                                    ams_matrix_zeros(arena, x.rows, width)};
    predict(gp, x, mean, variance, &factors);
    return factors;
}

/* As in weighted least squares, by each row's leverage. */
static void leave_out_sparse(const ams_gp *gp, double *residual, double *variance) {
    AMS_SCRATCH(scratch);
    batch b = batch_create(scratch, gp, gp->data.x.rows);
    for (size_t first = 0; first < gp->data.x.rows; first += BATCH_ROWS) {
        double of_weights[BATCH_ROWS] = {0};
        batch_load(&b, gp, gp->data.x, first);
        batch_mean(&b, gp, residual + first);
        batch_project(&b, gp, variance + first);
        whiten(b.cross, gp->precision, 1, of_weights);
        for (size_t i = first; i < first + b.cross.rows; i++) {
            const double own = variance[i] + ams_gp_noise_variance(gp->data, gp->noise, i);
            const double leverage = of_weights[i - first] / own;
            residual[i] = (gp->data.y[i] - residual[i]) / (1 - leverage);
            variance[i] = own / (1 - leverage);
        }
    }
}

/* L⁻¹, in the lower triangle. */
static ams_matrix invert_factor(ams_arena *arena, const ams_gp *gp) {
    ams_matrix inverse = gp->factor;
    inverse.at = ams_duplicate(arena, inverse.at, inverse.rows * inverse.cols, sizeof *inverse.at);
    LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N', inverse.rows, inverse.at, inverse.cols);
    return inverse;
}

/* The variance is 1 / (K⁻¹)ᵢᵢ (Rasmussen and Williams, Eq. 5.12). */
static void leave_out_exact(const ams_gp *gp, double *residual, double *variance) {
    AMS_SCRATCH(scratch);
    const ams_matrix inverse = invert_factor(scratch, gp);
    double *diagonal = ams_new(scratch, double, inverse.rows);
    for (size_t i = 0; i < inverse.rows; i++)
        for (size_t j = 0; j <= i; j++)
            diagonal[j] += ams_row(inverse, i)[j] * ams_row(inverse, i)[j];
    for (size_t i = 0; i < inverse.rows; i++) {
        variance[i] = 1 / diagonal[i];
        residual[i] = gp->weights[i] * variance[i];
    }
}

/* A group's block of K⁻¹ has one value on its diagonal and one off it, so it inverts in closed
 * form: along the group's mean its eigenvalue is the block's sum over its size, and across it 1 /
 * noise. */
void ams_gp_leave_groups_out(const ams_gp *gp, const size_t *groups, size_t group_count,
                             double *residual, double *variance) {
    AMS_SCRATCH(scratch);
    const ams_matrix inverse = invert_factor(scratch, gp),
                     work = ams_matrix_zeros(scratch, 5, group_count);
    double *sizes = ams_row(work, 0), *weight_sums = ams_row(work, 1),
           *block_sums = ams_row(work, 2);
    double *traces = ams_row(work, 3), *row_sums = ams_row(work, 4);
    for (size_t i = 0; i < inverse.rows; i++) {
        sizes[groups[i]]++;
        weight_sums[groups[i]] += gp->weights[i];
        memset(row_sums, 0, group_count * sizeof *row_sums);
        for (size_t j = 0; j <= i; j++) {
            row_sums[groups[j]] += ams_row(inverse, i)[j];
            traces[groups[j]] += ams_row(inverse, i)[j] * ams_row(inverse, i)[j];
        }
        for (size_t group = 0; group < group_count; group++)
            block_sums[group] += row_sums[group] * row_sums[group];
    }
    for (size_t i = 0; i < inverse.rows; i++) {
        const size_t group = groups[i];
        const double size = sizes[group], along = block_sums[group] / size;
        const double noise = size > 1 ? (size - 1) / (traces[group] - along) : 0;
        residual[i] = weight_sums[group] / size / along +
                      noise * (gp->weights[i] - weight_sums[group] / size);
        variance[i] = 1 / (size * along) + noise * (1 - 1 / size);
    }
}

void ams_gp_leave_one_out(const ams_gp *gp, double *residual, double *variance) {
    (gp->sparse ? leave_out_sparse : leave_out_exact)(gp, residual, variance);
}
