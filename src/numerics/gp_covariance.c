#include "numerics/gp_covariance.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "base/random.h"

/* A term with less than this fraction of the first term's variance is lost in rounding. */
constexpr double NEGLIGIBLE_FRACTION = 1e-19;

size_t ams_gp_length_count(const ams_gp_term *term) {
    return term->shape == AMS_GP_CONSTANT ? 0 : term->per_column ? term->columns : 1;
}

size_t ams_gp_scale_index(const ams_gp_kernel *kernel, size_t term) {
    size_t index = 0;
    for (size_t t = 0; t < term; t++)
        index += 1 + ams_gp_length_count(&kernel->terms[t]);
    return index;
}

size_t ams_gp_scale_count(const ams_gp_kernel *kernel) {
    return ams_gp_scale_index(kernel, kernel->term_count) + 1;
}

ams_gp_points ams_gp_points_create(ams_arena *arena, const ams_gp_kernel *kernel, size_t capacity) {
    const size_t stride = (capacity / AMS_GP_PADDING + 1) * AMS_GP_PADDING;
    ams_gp_view *views = ams_new(arena, ams_gp_view, kernel->term_count);
    for (size_t t = 0; t < kernel->term_count; t++) {
        const ams_gp_term *term = &kernel->terms[t];
        double *labels = ams_new(arena, double, (1 + term->columns) * stride);
        views[t] = (ams_gp_view){term, 0, labels + stride, labels, stride};
    }
    return (ams_gp_points){kernel, AMS_KERNEL_FOR(kernel->isa, ams_gp_loops), views, 0, stride};
}

static void place_view(ams_gp_view *view, ams_matrix x, const double *scales) {
    const ams_gp_term *term = view->term;
    view->variance = scales[0] * scales[0];
    for (size_t i = 0; term->grouped && i < x.rows; i++)
        view->labels[i] = ams_row(x, i)[term->label];
    if (term->shape == AMS_GP_CONSTANT)
        return;
    const double stretch = term->shape == AMS_GP_MATERN52   ? sqrt(5)
                           : term->shape == AMS_GP_MATERN32 ? sqrt(3)
                                                            : 1;
    for (size_t c = 0; c < term->columns; c++) {
        const double factor = stretch / scales[1 + (term->per_column ? c : 0)];
        for (size_t i = 0; i < x.rows; i++)
            view->u[c * view->stride + i] = factor * ams_row(x, i)[term->first + c];
    }
}

void ams_gp_points_place(ams_gp_points *points, ams_matrix x, const double *scales) {
    points->count = x.rows;
    for (size_t t = 0; t < points->kernel->term_count; t++) {
        place_view(&points->views[t], x, scales);
        scales += 1 + ams_gp_length_count(points->views[t].term);
    }
}

void ams_gp_covariance_row(const ams_gp_points *a, size_t i, const ams_gp_points *b, size_t count,
                           double *out) {
    memset(out, 0, (count / AMS_GP_PADDING + 1) * AMS_GP_PADDING * sizeof *out);
    for (size_t t = 0; t < a->kernel->term_count; t++)
        if (!(a->views[t].variance < NEGLIGIBLE_FRACTION * a->views[0].variance))
            a->loops->add(&a->views[t], i, &b->views[t], count, out);
}

void ams_gp_covariance(const ams_gp_kernel *kernel, const double *scales, ams_matrix a,
                       ams_matrix b, ams_matrix out) {
    AMS_SCRATCH(scratch);
    ams_gp_points from = ams_gp_points_create(scratch, kernel, a.rows);
    ams_gp_points to = ams_gp_points_create(scratch, kernel, b.rows);
    ams_gp_points_place(&from, a, scales);
    ams_gp_points_place(&to, b, scales);
    double *padded = ams_new(scratch, double, to.stride);
    for (size_t i = 0; i < a.rows; i++) {
        ams_gp_covariance_row(&from, i, &to, b.rows, padded);
        memcpy(ams_row(out, i), padded, b.rows * sizeof *padded);
    }
}

double ams_gp_prior_variance(const ams_gp_points *points, size_t i) {
    double variance = 0;
    for (size_t t = 0; t < points->kernel->term_count; t++) {
        const ams_gp_view *view = &points->views[t];
        const bool linear = view->term->shape == AMS_GP_LINEAR;
        double shape = linear ? 0 : 1;
        for (size_t c = 0; linear && c < view->term->columns; c++)
            shape += view->u[c * view->stride + i] * view->u[c * view->stride + i];
        variance += view->variance * shape;
    }
    return variance;
}

void ams_gp_compute_prior_variances(const ams_gp_kernel *kernel, const double *scales, ams_matrix x,
                                    double *variances) {
    AMS_SCRATCH(scratch);
    ams_gp_points points = ams_gp_points_create(scratch, kernel, x.rows);
    ams_gp_points_place(&points, x, scales);
    for (size_t i = 0; i < x.rows; i++)
        variances[i] += ams_gp_prior_variance(&points, i);
}

double ams_gp_solve(const ams_gp_points *points, ams_gp_data data, double noise, ams_matrix factor,
                    double *weights) {
    const size_t n = points->count;
    for (size_t i = 0; i < n; i++) {
        double *row = ams_row(factor, i);
        ams_gp_covariance_row(points, i, points, i + 1, row);
        row[i] += AMS_GP_JITTER * row[i] + ams_gp_noise_variance(data, noise, i);
        weights[i] = data.y[i];
    }
    const double log_determinant = ams_cholesky_factorise(factor);
    cblas_dtrsv(CblasRowMajor, CblasLower, CblasNoTrans, CblasNonUnit, n, factor.at, factor.cols,
                weights, 1);
    const double misfit = cblas_ddot(n, weights, 1, weights, 1);
    cblas_dtrsv(CblasRowMajor, CblasLower, CblasTrans, CblasNonUnit, n, factor.at, factor.cols,
                weights, 1);
    return -0.5 * (misfit + log_determinant + (double)n * log(2 * M_PI));
}

ams_status ams_gp_check_finite(double evidence, ams_error *err) {
    if (isfinite(evidence))
        return AMS_OK;
    return ams_fail(err, AMS_FAILED, "the Gaussian process met numbers that are not finite");
}

static const ams_gp_term *first_grouped(const ams_gp_kernel *kernel) {
    for (size_t t = 0; t < kernel->term_count; t++)
        if (kernel->terms[t].grouped)
            return &kernel->terms[t];
    return nullptr;
}

/* Each row's place in the sample: its run's number within its label, plus a fraction for
 * the run. */
static double *sample_turns(ams_arena *arena, const ams_gp_kernel *kernel, ams_matrix x,
                            size_t run_rows) {
    const ams_gp_term *grouped = first_grouped(kernel);
    ams_random random = {0, 0};
    size_t *shuffled = ams_new(arena, size_t, x.rows);
    ams_random_permutation(&random, shuffled, x.rows);
    double *labels = ams_new(arena, double, x.rows), *turns = ams_new(arena, double, x.rows);
    for (size_t i = 0; grouped && i < x.rows; i++)
        labels[i] = fmin(ams_row(x, shuffled[i])[grouped->label], INFINITY); /* NaNs as one */
    const size_t *order = ams_argsort(arena, labels, x.rows);
    double turn = 0;
    for (size_t i = 0, start = 0; i < x.rows; i++) {
        if (labels[order[i]] != labels[order[start]])
            start = i;
        const size_t run = (i - start) / run_rows;
        if ((i - start) % run_rows == 0)
            turn = (double)run + ams_random_uniform(&random);
        turns[shuffled[order[i]]] = turn;
    }
    return turns;
}

ams_gp_data ams_gp_sample(ams_arena *arena, const ams_gp_kernel *kernel, ams_gp_data data,
                          size_t count, size_t run_rows) {
    AMS_SCRATCH(scratch);
    const size_t n = data.x.rows;
    const size_t *rows = ams_argsort(scratch, sample_turns(scratch, kernel, data.x, run_rows), n);
    count = AMS_MIN(count, n);
    double *y = ams_new(arena, double, count), *noise = ams_new(arena, double, count);
    for (size_t i = 0; i < count; i++) {
        y[i] = data.y[rows[i]];
        noise[i] = data.noise ? data.noise[rows[i]] : 1;
    }
    return (ams_gp_data){ams_matrix_take(arena, data.x, rows, count), y, noise};
}
