#include "numerics/least_squares.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/cancellation.h"
#include "numerics/cholesky.h"

enum { MAX_STEPS = 80, MAX_RETREATS = 12 };

/* A descent ends when a step gains less χ² than this, and no noise variance moves by this share. */
static const double SMALL_GAIN = 0.01, SMALL_CHANGE = 0.01;

static const double MIN_VARIANCE = 1e-5; /* keeps the fit to exact data finite */

/* One descent. Matrices of `cells` have a row for each output of each row. */
typedef struct {
    const ams_regression *problem;
    size_t count, outputs; /* of unknowns, and per row */
    ams_posterior at;
    ams_matrix precision;          /* of the prior */
    ams_matrix fitted, residual;   /* residual is [cells][1], and 0 where y is missing */
    ams_matrix slopes, whitened;   /* [cells][count + 1]: the last column is the residual */
    ams_matrix curvature, factor;  /* [count + 1][count + 1] and [count][count] */
    ams_matrix noise_factor, sums; /* [outputs][outputs] */
    double *gradient, *trial, *measured;
    double damping, log_determinants, prior_log_determinant;
} descent;

ams_gaussian ams_gaussian_standard(ams_arena *arena, size_t count) {
    const ams_gaussian g = {ams_new(arena, double, count), ams_matrix_zeros(arena, count, count)};
    for (size_t i = 0; i < count; i++)
        ams_row(g.covariance, i)[i] = 1;
    return g;
}

void ams_gaussian_copy(ams_gaussian from, ams_gaussian into) {
    const size_t count = AMS_MIN(from.covariance.rows, into.covariance.rows);
    for (size_t i = 0; i < count; i++) {
        into.mean[i] = from.mean[i];
        memcpy(ams_row(into.covariance, i), ams_row(from.covariance, i), count * sizeof(double));
    }
}

size_t ams_posterior_size(size_t unknowns, size_t outputs) {
    return unknowns * (unknowns + 1) + outputs * (outputs + 1) + 1;
}

ams_posterior ams_posterior_view(double *numbers, size_t unknowns, size_t outputs) {
    double *noise = numbers + unknowns * (unknowns + 1);
    return (ams_posterior){{numbers, {numbers + unknowns, unknowns, unknowns}},
                           {noise, outputs, outputs},
                           noise + outputs * outputs,
                           noise + outputs * (outputs + 1)};
}

ams_posterior ams_posterior_create(ams_arena *arena, size_t unknowns, size_t outputs) {
    return ams_posterior_view(ams_new(arena, double, ams_posterior_size(unknowns, outputs)),
                              unknowns, outputs);
}

void ams_posterior_copy(ams_posterior from, ams_posterior into) {
    memcpy(into.unknowns.mean, from.unknowns.mean,
           ams_posterior_size(from.unknowns.covariance.rows, from.noise.rows) * sizeof(double));
}

static uint64_t present_outputs(ams_matrix y, size_t row) {
    uint64_t present = 0;
    for (size_t o = 0; o < y.cols; o++)
        present |= (uint64_t)!isnan(ams_row(y, row)[o]) << o;
    return present;
}

static double factorise_noise(descent *d, uint64_t present) {
    for (size_t a = 0; a < d->outputs; a++)
        for (size_t b = 0; b <= a; b++)
            ams_row(d->noise_factor, a)[b] =
                (present >> a) & (present >> b) & 1 ? ams_row(d->at.noise, a)[b] : a == b;
    return ams_cholesky_factorise(d->noise_factor);
}

/* Makes the errors of `cells` independent and of unit size, and zeroes the missing ones. */
static ams_matrix whiten(descent *d, ams_matrix cells) {
    const ams_matrix out = {d->whitened.at, cells.rows, cells.cols};
    uint64_t factored = 0;
    double log_determinant = 0;
    d->log_determinants = 0;
    for (size_t i = 0; i < d->fitted.rows; i++) {
        const uint64_t present = present_outputs(d->problem->y, i);
        if (i == 0 || present != factored)
            log_determinant = factorise_noise(d, factored = present);
        d->log_determinants += log_determinant;
        for (size_t a = 0; a < d->outputs; a++) {
            const double *factor = ams_row(d->noise_factor, a);
            const double scale = (present >> a) & 1 ? 1 / factor[a] : 0;
            const double *from = ams_row(cells, i * d->outputs + a);
            double *to = ams_row(out, i * d->outputs + a);
            for (size_t k = 0; k < out.cols; k++)
                to[k] = scale * from[k];
            for (size_t b = 0; b < a; b++) {
                const double *done = ams_row(out, i * d->outputs + b), share = scale * factor[b];
                for (size_t k = 0; k < out.cols; k++)
                    to[k] -= share * done[k];
            }
        }
    }
    return out;
}

static ams_status evaluate(descent *d, const double *unknowns, bool with_slopes, ams_error *err) {
    const ams_regression *p = d->problem;
    AMS_TRY(ams_stop_check(err));
    AMS_TRY(
        p->model(p->context, unknowns, d->fitted, with_slopes ? d->slopes : (ams_matrix){0}, err));
    for (size_t i = 0; i < d->residual.rows; i++) {
        d->residual.at[i] = isnan(p->y.at[i]) ? 0 : p->y.at[i] - d->fitted.at[i];
        if (with_slopes)
            ams_row(d->slopes, i)[d->count] = d->residual.at[i];
    }
    return AMS_OK;
}

/* How hard the prior pulls unknown `i` back. */
static double prior_pull(const descent *d, const double *unknowns, size_t i) {
    double pull = 0;
    for (size_t j = 0; j < d->count; j++)
        pull += ams_row(d->precision, i)[j] * (unknowns[j] - d->problem->prior.mean[j]);
    return pull;
}

/* Of the residuals as last evaluated, with the prior's share. */
static double chi_squared(descent *d, const double *unknowns) {
    const ams_matrix r = whiten(d, d->residual);
    double sum = cblas_ddot(r.rows, r.at, 1, r.at, 1);
    for (size_t i = 0; i < d->count; i++)
        sum += prior_pull(d, unknowns, i) * (unknowns[i] - d->problem->prior.mean[i]);
    return sum;
}

/* Adds the products of each row's measured cells, output by output, to `sums`. */
static void add_products(descent *d, ams_matrix cells, size_t columns) {
    for (size_t i = 0; i < d->fitted.rows; i++) {
        const uint64_t present = present_outputs(d->problem->y, i);
        const ams_matrix row = ams_matrix_slice(cells, i * d->outputs, d->outputs);
        for (size_t a = 0; a < d->outputs; a++)
            for (size_t b = 0; b < d->outputs; b++)
                if ((present >> a) & (present >> b) & 1)
                    ams_row(d->sums, a)[b] +=
                        cblas_ddot(columns, ams_row(row, a), 1, ams_row(row, b), 1);
    }
}

/* A noise variance has an F distribution about the guess, with heavy tails both ways. It acts as
 * `noise_rows` rows whose variance is the harmonic mean of the guess's and the latest. */
static double prior_variance(const ams_regression *problem, double variance) {
    return 2 / (1 / (problem->noise_sd * problem->noise_sd) + 1 / (variance + MIN_VARIANCE));
}

/* Sets the noise from the residuals and from the fit's own variance, which `sums` holds and then
 * loses. Missing cells shrink a correlation, and keep the matrix positive definite. Returns the
 * greatest relative change of a variance. */
static double learn_noise(descent *d) {
    const ams_regression *p = d->problem;
    double change = 0;
    add_products(d, d->residual, 1);
    for (size_t a = 0; a < d->outputs; a++) {
        const double before = ams_row(d->at.noise, a)[a];
        ams_row(d->sums, a)[a] += p->noise_rows * prior_variance(p, before);
        for (size_t b = 0; b < d->outputs; b++) {
            const double rows = (p->noise_rows + d->measured[a]) * (p->noise_rows + d->measured[b]);
            ams_row(d->at.noise, a)[b] = ams_row(d->sums, a)[b] / sqrt(rows);
            ams_row(d->sums, a)[b] = 0;
        }
        change = fmax(change, fabs(before / ams_row(d->at.noise, a)[a] - 1));
    }
    return change;
}

static double factorise_curvature(descent *d, double damping) {
    for (size_t i = 0; i < d->count; i++)
        for (size_t j = 0; j <= i; j++)
            ams_row(d->factor, i)[j] =
                ams_row(d->curvature, i)[j] + (1 + damping) * ams_row(d->precision, i)[j];
    return ams_cholesky_factorise(d->factor);
}

/* Forms the normal equations, and leaves the variance of the fitted values in `sums`. */
static ams_status linearise(descent *d, ams_error *err) {
    const ams_matrix w = whiten(d, d->slopes);
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, w.cols, w.rows, 1, w.at, w.cols, 0,
                d->curvature.at, w.cols);
    for (size_t i = 0; i < d->count; i++)
        d->gradient[i] = ams_row(d->curvature, d->count)[i] - prior_pull(d, d->at.unknowns.mean, i);
    AMS_TRY(ams_cholesky_check(factorise_curvature(d, 0), err));
    if (d->count)
        cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, w.rows,
                    d->count, 1, d->factor.at, d->count, d->slopes.at, w.cols);
    add_products(d, d->slopes, d->count);
    for (size_t o = 0; o < d->outputs; o++) {
        const double absorbed = ams_row(d->sums, o)[o] / ams_row(d->at.noise, o)[o];
        d->at.freedom[o] = d->problem->noise_rows + fmax(0, d->measured[o] - absorbed);
    }
    return AMS_OK;
}

/* Takes the least damped step that lowers χ², if there is one. */
static ams_status step(descent *d, double *gain, ams_error *err) {
    double *unknowns = d->at.unknowns.mean;
    const double before = chi_squared(d, unknowns);
    for (int retreat = 0; retreat < MAX_RETREATS && d->count; retreat++) {
        AMS_TRY(ams_cholesky_check(factorise_curvature(d, d->damping), err));
        memcpy(d->trial, d->gradient, d->count * sizeof(double));
        LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'U', d->count, 1, d->factor.at, d->count, d->trial,
                            d->count);
        if (cblas_ddot(d->count, d->trial, 1, d->gradient, 1) < SMALL_GAIN / 100)
            break;
        cblas_daxpy(d->count, 1, unknowns, 1, d->trial, 1);
        const ams_status status = evaluate(d, d->trial, false, err);
        if (status == AMS_STOPPED)
            return status;
        *gain = status == AMS_OK ? before - chi_squared(d, d->trial) : 0;
        if (*gain > 0) {
            memcpy(unknowns, d->trial, d->count * sizeof(double));
            d->damping /= 3;
            return AMS_OK;
        }
        d->damping = 4 * d->damping + 1;
    }
    *gain = 0;
    return evaluate(d, unknowns, false, err);
}

/* The noise starts as large as the misfit, which keeps the first steps short. */
static ams_status begin(descent *d, const double *start, ams_error *err) {
    memcpy(d->at.unknowns.mean, start, d->count * sizeof(double));
    memset(d->sums.at, 0, d->outputs * d->outputs * sizeof(double));
    for (size_t o = 0; o < d->outputs; o++)
        ams_row(d->at.noise, o)[o] = d->problem->noise_sd * d->problem->noise_sd;
    d->damping = 1;
    AMS_TRY(evaluate(d, start, false, err));
    learn_noise(d);
    return AMS_OK;
}

static ams_status descend(descent *d, const double *start, ams_error *err) {
    const ams_regression *p = d->problem;
    AMS_TRY(begin(d, start, err));
    for (int steps = 0; steps < MAX_STEPS; steps++) {
        double gain = 0;
        AMS_TRY(evaluate(d, d->at.unknowns.mean, true, err));
        AMS_TRY(linearise(d, err));
        AMS_TRY(step(d, &gain, err));
        if (learn_noise(d) < SMALL_CHANGE && gain < SMALL_GAIN)
            break;
    }
    double deviance = chi_squared(d, d->at.unknowns.mean) + factorise_curvature(d, 0);
    deviance += d->log_determinants + d->prior_log_determinant;
    for (size_t o = 0; o < d->outputs; o++) {
        const double variance = ams_row(d->at.noise, o)[o];
        deviance += p->noise_rows * (log(variance) - 2 * log(prior_variance(p, variance))) +
                    d->measured[o] * log(2 * M_PI);
    }
    AMS_TRY(ams_cholesky_check(deviance, err));
    *d->at.log_evidence = -deviance / 2;
    return AMS_OK;
}

static descent create_descent(ams_arena *arena, const ams_regression *problem) {
    const size_t count = problem->prior.covariance.rows, outputs = problem->y.cols;
    const size_t cells = problem->y.rows * outputs;
    const descent d = {.problem = problem,
                       .count = count,
                       .outputs = outputs,
                       .at = ams_posterior_create(arena, count, outputs),
                       .precision = ams_matrix_zeros(arena, count, count),
                       .fitted = ams_matrix_zeros(arena, problem->y.rows, outputs),
                       .residual = ams_matrix_zeros(arena, cells, 1),
                       .slopes = ams_matrix_zeros(arena, cells, count + 1),
                       .whitened = ams_matrix_zeros(arena, cells, count + 1),
                       .curvature = ams_matrix_zeros(arena, count + 1, count + 1),
                       .factor = ams_matrix_zeros(arena, count, count),
                       .noise_factor = ams_matrix_zeros(arena, outputs, outputs),
                       .sums = ams_matrix_zeros(arena, outputs, outputs),
                       .gradient = ams_new(arena, double, count),
                       .trial = ams_new(arena, double, count),
                       .measured = ams_new(arena, double, outputs)};
    ams_gaussian_copy(problem->prior, (ams_gaussian){d.trial, d.precision});
    for (size_t o = 0; o < outputs; o++)
        d.measured[o] = (double)ams_matrix_stats(problem->y, o).count;
    return d;
}

/* How badly each start fits as it stands; NaN if it fails. The first always comes out best. */
static ams_status screen(descent *d, ams_matrix starts, double *misfits, ams_error *err) {
    misfits[0] = -INFINITY;
    for (size_t s = 1; s < starts.rows; s++) {
        const ams_status status = begin(d, ams_row(starts, s), err);
        if (status == AMS_STOPPED)
            return status;
        misfits[s] = status == AMS_OK ? 0 : NAN;
        for (size_t o = 0; o < d->outputs; o++)
            misfits[s] += d->measured[o] * log(ams_row(d->at.noise, o)[o]);
    }
    return AMS_OK;
}

ams_status ams_regression_fit(const ams_regression *problem, ams_matrix starts, size_t tries,
                              ams_posterior posterior, ams_error *err) {
    AMS_SCRATCH(scratch);
    descent d = create_descent(scratch, problem);
    d.prior_log_determinant = ams_cholesky_factorise(d.precision);
    AMS_TRY(ams_cholesky_check(d.prior_log_determinant, err));
    ams_cholesky_invert(d.precision);
    double *misfits = ams_new(scratch, double, starts.rows);
    AMS_TRY(screen(&d, starts, misfits, err));
    const size_t *order = ams_argsort(scratch, misfits, starts.rows);
    for (size_t t = 0; t <= tries && t < starts.rows; t++) {
        const ams_status status = descend(&d, ams_row(starts, order[t]), err);
        if (status == AMS_STOPPED || (status != AMS_OK && t == 0))
            return status;
        if (status == AMS_OK &&
            (t == 0 || *d.at.log_evidence > *posterior.log_evidence + SMALL_GAIN / 2))
            ams_posterior_copy(d.at, posterior);
    }
    /* Leaving rows out needs the covariance of exactly the final unknowns and noise. */
    ams_posterior_copy(posterior, d.at);
    AMS_TRY(evaluate(&d, d.at.unknowns.mean, true, err));
    AMS_TRY(linearise(&d, err));
    ams_cholesky_invert(d.factor);
    ams_gaussian_copy((ams_gaussian){d.at.unknowns.mean, d.factor}, posterior.unknowns);
    return AMS_OK;
}
