#include "learners/lpbf_pooled/candidates.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "numerics/cholesky.h"

constexpr size_t AMPLITUDE_LEVELS = 9;
constexpr size_t RATIO_LEVELS = 5;
constexpr size_t CELL_COUNT = AMPLITUDE_LEVELS * RATIO_LEVELS;
constexpr double MIN_LOG_WEIGHT = -16; /* relative to the largest */

/* One point of the grid of scales. */
typedef struct {
    double amplitude, noise;
} grid_cell;

/* The rows in the eigenbasis of the effect's covariance, without its offset and at amplitude 1. */
typedef struct {
    double *eigenvalues, *ones; /* [rows]; `ones` is the offset's direction */
    ams_matrix residuals;       /* [candidates][rows] */
} rotated_rows;

/* Returns a · bᵀ. */
static ams_matrix multiply_by_transpose(ams_arena *arena, ams_matrix a, ams_matrix b) {
    const ams_matrix product = ams_matrix_zeros(arena, a.rows, b.rows);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, a.rows, b.rows, a.cols, 1, a.at, a.cols,
                b.at, b.cols, 0, product.at, product.cols);
    return product;
}

/* Replaces log weights with probabilities, and returns the logarithm of the weights' sum. */
static double normalise_log_weights(double *weights, size_t count) {
    double largest = -INFINITY, sum = 0;
    for (size_t i = 0; i < count; i++)
        largest = AMS_MAX(largest, weights[i]);
    for (size_t i = 0; i < count; i++)
        sum += weights[i] = weights[i] < largest + MIN_LOG_WEIGHT ? 0 : exp(weights[i] - largest);
    cblas_dscal(count, 1 / sum, weights, 1);
    return largest + log(sum);
}

static ams_status rotate_rows(ams_arena *arena, const ams_candidates *candidates,
                              const double *scales, rotated_rows *rotated, ams_error *err) {
    const ams_gp_kernel *kernel = candidates->kernel;
    const size_t n = candidates->points.rows;
    double *unit = ams_duplicate(arena, scales, ams_gp_scale_count(kernel), sizeof *unit);
    unit[ams_gp_scale_index(kernel, AMS_POOLED_SLOPES)] /= scales[0];
    unit[ams_gp_scale_index(kernel, AMS_POOLED_OFFSET)] = 0;
    unit[0] = 1;
    const ams_matrix vectors = ams_matrix_zeros(arena, n, n);
    ams_gp_covariance(kernel, unit, candidates->points, candidates->points, vectors);
    *rotated = (rotated_rows){ams_new(arena, double, n), .ones = ams_new(arena, double, n)};
    const int info =
        LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'U', n, vectors.at, n, rotated->eigenvalues);
    if (info != 0)
        return ams_fail(err, AMS_FAILED, "dsyevd returned %d on a source's covariance", info);
    for (size_t i = 0; i < n * n; i++)
        rotated->ones[i / n] += vectors.at[i];
    rotated->residuals = multiply_by_transpose(arena, candidates->residuals, vectors);
    return AMS_OK;
}

/* Fills `cells` and their normalised `log_priors`, both [CELL_COUNT]. */
static void create_grid(const ams_gp_kernel *kernel, grid_cell centre, double step,
                        grid_cell *cells, double *log_priors) {
    const ams_gp_prior amplitude = kernel->terms[AMS_POOLED_SHAPE].amplitude, noise = kernel->noise;
    const double log_area = log(pow(log(step), 2) / (log(amplitude.factor) * log(noise.factor)));
    for (size_t c = 0; c < CELL_COUNT; c++) {
        const int level = (int)(c / RATIO_LEVELS) - (int)(AMPLITUDE_LEVELS / 2);
        const int ratio_level = (int)(c % RATIO_LEVELS) - (int)(RATIO_LEVELS / 2);
        cells[c] = (grid_cell){centre.amplitude * pow(step, level),
                               centre.noise * pow(step, level + ratio_level)};
        const double shift = log(cells[c].amplitude / amplitude.median);
        const double ratio_shift = log(cells[c].noise / noise.median) - shift;
        log_priors[c] = log_area - log(2 * M_PI) - pow(shift / log(amplitude.factor), 2) / 2 -
                        pow(ratio_shift / log(noise.factor), 2) / 2;
    }
}

/* Returns the log joint density of the rows, [cells][candidates]. The covariance is diagonal but
 * for the offset, which enters by the Sherman–Morrison formula. It squares `rotated->residuals`. */
static ams_matrix compute_log_densities(ams_arena *arena, rotated_rows *rotated,
                                        const grid_cell *cells, const double *log_priors,
                                        double offset) {
    const size_t n = rotated->residuals.cols;
    const ams_matrix precisions = ams_matrix_zeros(arena, CELL_COUNT, n);
    const ams_matrix directions = ams_matrix_zeros(arena, CELL_COUNT, n);
    double constants[CELL_COUNT];
    for (size_t c = 0; c < CELL_COUNT; c++) {
        double *precision = ams_row(precisions, c), *direction = ams_row(directions, c);
        constants[c] = log_priors[c];
        for (size_t i = 0; i < n; i++) {
            precision[i] = 1 / (pow(cells[c].amplitude, 2) * fmax(rotated->eigenvalues[i], 0) +
                                pow(cells[c].noise, 2));
            direction[i] = precision[i] * rotated->ones[i] * offset;
            constants[c] += log(precision[i] / (2 * M_PI)) / 2;
        }
        const double gain = 1 + offset * cblas_ddot(n, direction, 1, rotated->ones, 1);
        cblas_dscal(n, 1 / sqrt(gain), direction, 1);
        constants[c] -= log(gain) / 2;
    }
    const ams_matrix result = multiply_by_transpose(arena, directions, rotated->residuals);
    for (size_t i = 0; i < rotated->residuals.rows * n; i++)
        rotated->residuals.at[i] *= rotated->residuals.at[i];
    const ams_matrix squares = multiply_by_transpose(arena, precisions, rotated->residuals);
    for (size_t c = 0; c < CELL_COUNT; c++)
        for (size_t i = c * result.cols; i < (c + 1) * result.cols; i++)
            result.at[i] = constants[c] + (result.at[i] * result.at[i] - squares.at[i]) / 2;
    return result;
}

ams_status ams_candidates_weigh(const ams_candidates *candidates, double step, double *scales,
                                double *weights, double *log_evidence, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_gp_kernel *kernel = candidates->kernel;
    const size_t count = candidates->residuals.rows;
    double *noise = scales + ams_gp_scale_index(kernel, AMS_POOLED_GROUP_TERMS);
    rotated_rows rotated;
    AMS_TRY(rotate_rows(scratch, candidates, scales, &rotated, err));
    grid_cell cells[CELL_COUNT], log_mean = {};
    double log_priors[CELL_COUNT], mean_variance = 0;
    create_grid(kernel, (grid_cell){scales[0], *noise}, step, cells, log_priors);
    const ams_matrix joint =
        compute_log_densities(scratch, &rotated, cells, log_priors,
                              scales[ams_gp_scale_index(kernel, AMS_POOLED_OFFSET)]);
    *log_evidence = normalise_log_weights(joint.at, CELL_COUNT * count) - log((double)count);
    memset(weights, 0, count * sizeof *weights);
    for (size_t c = 0; c < CELL_COUNT; c++) {
        const double weight = cblas_dasum(count, ams_row(joint, c), 1);
        cblas_daxpy(count, 1, ams_row(joint, c), 1, weights, 1);
        log_mean.amplitude += weight * log(cells[c].amplitude);
        log_mean.noise += weight * log(cells[c].noise);
        mean_variance += weight * (pow(cells[c].amplitude, 2) + pow(cells[c].noise, 2));
    }
    const double factor = sqrt(mean_variance) / hypot(exp(log_mean.amplitude), exp(log_mean.noise));
    const double amplitude = factor * exp(log_mean.amplitude);
    scales[ams_gp_scale_index(kernel, AMS_POOLED_SLOPES)] *= amplitude / scales[0];
    scales[0] = amplitude;
    *noise = factor * exp(log_mean.noise);
    return ams_cholesky_check(*log_evidence, err);
}

static double get_noise_variance(const ams_gp_kernel *kernel, const double *scales) {
    return pow(scales[ams_gp_scale_index(kernel, AMS_POOLED_GROUP_TERMS)], 2);
}

ams_status ams_candidates_solve(const ams_candidates *candidates, const double *scales,
                                ams_matrix precision, ams_matrix solutions, ams_error *err) {
    const size_t n = precision.rows;
    ams_gp_covariance(candidates->kernel, scales, candidates->points, candidates->points,
                      precision);
    for (size_t i = 0; i < n; i++)
        ams_row(precision, i)[i] += get_noise_variance(candidates->kernel, scales);
    AMS_TRY(ams_cholesky_check(ams_cholesky_factorise(precision), err));
    ams_cholesky_invert(precision);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, solutions.rows, n, n, 1,
                candidates->residuals.at, n, precision.at, n, 0, solutions.at, n);
    return AMS_OK;
}

/* The rows that are left out together have one point, so their mean is independent of their
 * differences. With P the precision and 1 their indicator, that mean's residual is 1ᵀP r / 1ᵀP 1,
 * and its variance is 1 / 1ᵀP 1. `log_likelihoods` are the candidates', given all rows. */
static ams_left_out_row leave_out_rows(const ams_candidates *candidates, ams_matrix precision,
                                       ams_matrix solutions, const double *log_likelihoods,
                                       const size_t *rows, size_t row_count) {
    AMS_SCRATCH(scratch);
    double *weights = ams_new(scratch, double, solutions.rows);
    double *residuals = ams_new(scratch, double, solutions.rows), total_precision = 0;
    ams_left_out_row result = {};
    for (size_t i = 0; i < row_count; i++) {
        result.residual += (candidates->residuals.at[rows[0]] - candidates->residuals.at[rows[i]]) /
                           (double)row_count;
        for (size_t j = 0; j < row_count; j++)
            total_precision += ams_row(precision, rows[i])[rows[j]];
    }
    for (size_t k = 0; k < solutions.rows; k++) {
        for (size_t i = 0; i < row_count; i++)
            residuals[k] += ams_row(solutions, k)[rows[i]] / total_precision;
        weights[k] = log_likelihoods[k] + residuals[k] * residuals[k] * total_precision / 2;
    }
    normalise_log_weights(weights, solutions.rows);
    const double mean = cblas_ddot(solutions.rows, weights, 1, residuals, 1);
    result.residual += mean;
    result.latent_variance = 1 / total_precision;
    for (size_t k = 0; k < solutions.rows; k++)
        result.latent_variance += weights[k] * pow(residuals[k] - mean, 2);
    return result;
}

ams_status ams_candidates_leave_out(const ams_candidates *candidates, const double *scales,
                                    bool with_replicates, ams_left_out_row *rows, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_matrix points = candidates->points, residuals = candidates->residuals;
    const size_t n = points.rows;
    const ams_matrix precision = ams_matrix_zeros(scratch, n, n);
    const ams_matrix solutions = ams_matrix_zeros(scratch, residuals.rows, n);
    AMS_TRY(ams_candidates_solve(candidates, scales, precision, solutions, err));
    double *log_likelihoods = ams_new(scratch, double, residuals.rows);
    for (size_t k = 0; k < residuals.rows; k++)
        log_likelihoods[k] = -cblas_ddot(n, ams_row(residuals, k), 1, ams_row(solutions, k), 1) / 2;
    size_t *indices = ams_new(scratch, size_t, n);
    for (size_t i = 0; i < n; i++) {
        size_t count = 0;
        indices[count++] = i;
        for (size_t j = 0; with_replicates && j < n; j++)
            if (j != i &&
                memcmp(ams_row(points, i), ams_row(points, j), points.cols * sizeof(double)) == 0)
                indices[count++] = j;
        rows[i] = leave_out_rows(candidates, precision, solutions, log_likelihoods, indices, count);
        rows[i].latent_variance =
            fmax(0, rows[i].latent_variance -
                        get_noise_variance(candidates->kernel, scales) / (double)count);
    }
    return AMS_OK;
}
