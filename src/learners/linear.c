/* Ordinary least squares, through the eigenvectors of the centred features' Gram matrix. The slope
 * along a direction that the rows do not span is zero, and as uncertain as the output is varied. */
#include <cblas.h>
#include <lapacke.h>
#include <math.h>

#include "model/per_output.h"

/* Then come [features] centres, [features] slopes, and the slopes' [features][features] errors:
 * each row is an eigenvector times the standard error of the slope along it. */
enum { MEAN, MEAN_ERROR, NOISE, HEADER };

constexpr double SMALLEST_EIGENVALUE = 1e-11; /* over the largest */
constexpr double UNKNOWN_SLOPE = 2; /* in standard deviations of y, over a feature's range */

static ams_fit_schedule get_schedule(const ams_model_config *, ams_isa) {
    return (ams_fit_schedule){.cost = 0.1};
}

static size_t size(const ams_model_config *, size_t, size_t feature_count) {
    return HEADER + feature_count * (2 + feature_count);
}

static void subtract_from_rows(ams_matrix m, const double *centres) {
    for (size_t i = 0; i < m.rows; i++)
        for (size_t j = 0; j < m.cols; j++)
            ams_row(m, i)[j] -= centres[j];
}

/* Fills the slopes, the eigenvectors and their eigenvalues, with 0 for those not spanned. */
static ams_status solve(ams_matrix x, const double *y, double *slopes, double *vectors,
                        double *values, ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t p = x.cols;
    double *moments = ams_new(scratch, double, p);
    cblas_dgemv(CblasRowMajor, CblasTrans, x.rows, p, 1, x.at, p, y, 1, 0, moments, 1);
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, p, x.rows, 1, x.at, p, 0, vectors, p);
    if (LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'U', p, vectors, p, values) != 0)
        return ams_fail(err, AMS_FAILED, "least squares met numbers that are not finite");
    for (size_t k = 0; k < p; k++) {
        const double *vector = vectors + k * p;
        if (values[k] > SMALLEST_EIGENVALUE * values[p - 1])
            cblas_daxpy(p, cblas_ddot(p, vector, 1, moments, 1) / values[k], vector, 1, slopes, 1);
        else
            values[k] = 0;
    }
    return AMS_OK;
}

static ams_status fit(const ams_output_training_set *training, double *learned, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_matrix x = ams_features_apply(scratch, &training->context.features, training->x);
    const ams_column_stats stats = ams_output_training_set_compute_stats(training);
    const size_t p = x.cols;
    const double n = (double)x.rows;
    double *centres = learned + HEADER, *slopes = centres + p, *errors = slopes + p;
    double *y = ams_duplicate(scratch, training->y, x.rows, sizeof *y);
    double *values = ams_new(scratch, double, p);
    for (size_t i = 0; i < x.rows; i++)
        cblas_daxpy(p, 1 / n, ams_row(x, i), 1, centres, 1);
    subtract_from_rows(x, centres);
    subtract_from_rows((ams_matrix){y, x.rows, 1}, &stats.mean);
    if (p > 0)
        AMS_TRY(solve(x, y, slopes, errors, values, err));

    double squares = 0, freedom = n - 1;
    for (size_t i = 0; i < x.rows; i++)
        squares += pow(y[i] - cblas_ddot(p, ams_row(x, i), 1, slopes, 1), 2);
    for (size_t k = 0; k < p; k++)
        freedom -= values[k] > 0;
    /* A plane through every row says nothing of the noise, which may be all of y's spread. */
    const double spread = sqrt(ams_student_compute_variance_factor(n - 1)) * stats.sd;
    const bool noise_shows = freedom > 0 && stats.range.lo < stats.range.hi;
    const double noise =
        noise_shows ? sqrt(ams_student_compute_variance_factor(freedom) * squares / freedom)
                    : spread;
    for (size_t k = 0; k < p; k++)
        cblas_dscal(p, values[k] > 0 ? noise / sqrt(values[k]) : UNKNOWN_SLOPE * spread,
                    errors + k * p, 1);
    learned[MEAN] = stats.mean;
    learned[MEAN_ERROR] = noise / sqrt(n);
    learned[NOISE] = noise;
    return AMS_OK;
}

static void predict(const ams_output_fit *fitted, ams_matrix settings, ams_predictive *out) {
    AMS_SCRATCH(scratch);
    const ams_matrix x = ams_features_apply(scratch, &fitted->context.features, settings);
    const size_t p = x.cols, output = fitted->context.output;
    const double *learned = fitted->learned;
    const double *centres = learned + HEADER, *slopes = centres + p, *errors = slopes + p;
    ams_component *component =
        ams_predictive_add_component(out, output, ams_transform_from_link(nullptr));
    const ams_matrix loadings =
        ams_matrix_zeros(out->arena, out->detail > AMS_VALUES ? x.rows : 0, p + 1);
    component->covariance = (ams_covariance){.left = loadings, .right = loadings};
    subtract_from_rows(x, centres);
    for (size_t i = 0; i < x.rows; i++)
        ams_row(out->value, i)[output] = component->mean[i] =
            learned[MEAN] + cblas_ddot(p, ams_row(x, i), 1, slopes, 1);
    for (size_t i = 0; i < loadings.rows; i++) {
        double *loading = ams_row(loadings, i);
        for (size_t k = 0; k < p; k++)
            loading[k] = cblas_ddot(p, ams_row(x, i), 1, errors + k * p, 1);
        loading[p] = learned[MEAN_ERROR];
        component->latent_variance[i] = cblas_ddot(p + 1, loading, 1, loading, 1);
        component->noise_variance[i] = learned[NOISE] * learned[NOISE];
    }
}

static const ams_single_output_learner single = {.size = size, .fit = fit, .predict = predict};

AMS_PER_OUTPUT_LEARNER(ams_linear_learner, single, .name = "linear", .get_schedule = get_schedule,
                       .help = "ordinary least squares");
