/* The scales of greatest posterior density, by BFGS on their logarithms. */
#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "base/cancellation.h"
#include "numerics/gp_covariance.h"

enum { FIT_ROWS = 1024, BLOCK_ROWS = 256, RUNS_PER_BLOCK = 4, MAX_STEPS = 200, MAX_RETREATS = 12 };

#define LONGEST_STEP 1.5     /* in any log scale */
#define NEGLIGIBLE_GAIN 1e-3 /* in log density: far less than the scales' own uncertainty */

typedef struct {
    ams_gp_data data;
    size_t blocks, scale_count;
    const ams_gp_prior *priors; /* [scales] */
    ams_gp_points points;
    double *square, *weights, *work;
} objective;

typedef struct {
    double *scales, *gradient;
    double density;
} position;

static ams_gp_prior *list_priors(ams_arena *arena, const ams_gp_kernel *kernel) {
    ams_gp_prior *priors = ams_new(arena, ams_gp_prior, ams_gp_scale_count(kernel)), *next = priors;
    for (size_t t = 0; t < kernel->term_count; t++) {
        const ams_gp_term *term = &kernel->terms[t];
        *next++ = term->amplitude;
        for (size_t l = 0; l < ams_gp_length_count(term); l++)
            *next++ = term->length.median > 0 ? term->length : (ams_gp_prior){1, 1};
    }
    *next = kernel->noise;
    return priors;
}

void ams_gp_medians(const ams_gp_kernel *kernel, double *scales) {
    AMS_SCRATCH(scratch);
    const ams_gp_prior *priors = list_priors(scratch, kernel);
    for (size_t s = 0, count = ams_gp_scale_count(kernel); s < count; s++)
        scales[s] = priors[s].median;
}

/* Of the scale's logarithm; 0 if it is fixed. */
static double prior_variance(ams_gp_prior prior) {
    return prior.factor > 1 && prior.median > 0 ? pow(log(prior.factor), 2) : 0;
}

static objective objective_of(ams_arena *arena, const ams_gp_kernel *kernel, ams_gp_data data) {
    const size_t fit_rows = kernel->limits.fit_rows ? kernel->limits.fit_rows : FIT_ROWS;
    const size_t block_rows = kernel->limits.block_rows ? kernel->limits.block_rows : BLOCK_ROWS;
    if (data.x.rows > AMS_MIN(fit_rows, block_rows))
        data = ams_gp_sample(arena, kernel, data, fit_rows, block_rows / RUNS_PER_BLOCK + 1);
    const size_t largest = AMS_MIN(data.x.rows, block_rows);
    const ams_gp_points points = ams_gp_points_create(arena, kernel, largest);
    return (objective){.data = data,
                       .blocks = (data.x.rows + block_rows - 1) / block_rows,
                       .scale_count = ams_gp_scale_count(kernel),
                       .priors = list_priors(arena, kernel),
                       .points = points,
                       .square = ams_new(arena, double, largest *points.stride),
                       .weights = ams_new(arena, double, points.stride),
                       .work = ams_new(arena, double, points.stride)};
}

static ams_gp_data block_of(const objective *o, size_t block) {
    const size_t n = o->data.x.rows, first = block * n / o->blocks;
    return (ams_gp_data){ams_matrix_slice(o->data.x, first, (block + 1) * n / o->blocks - first),
                         o->data.y + first, o->data.noise ? o->data.noise + first : nullptr};
}

/* Returns a block's evidence, and adds its gradient: ½ tr((α αᵀ − K⁻¹) ∂K), with α = K⁻¹ y. */
static double add_block(objective *o, ams_gp_data block, const double *scales, double *gradient) {
    const size_t n = block.x.rows, noise = o->scale_count - 1;
    const ams_matrix square = {o->square, n, o->points.stride};
    const double *alpha = o->weights;
    ams_gp_points_place(&o->points, block.x, scales);
    const double evidence = ams_gp_solve(&o->points, block, scales[noise], square, o->weights);
    if (!isfinite(evidence))
        return NAN;
    LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'U', n, square.at, square.cols);
    for (size_t i = 0; i < n; i++) {
        double *row = ams_row(square, i), *term_gradient = gradient;
        for (size_t j = 0; j <= i; j++)
            row[j] = alpha[i] * alpha[j] - row[j];
        for (size_t j = i + 1; j % AMS_GP_PADDING; j++)
            row[j] = 0;
        gradient[noise] += row[i] * ams_gp_noise_variance(block, scales[noise], i);
        row[i] *= 0.5 * (1 + AMS_GP_JITTER); /* the others each stand for two entries */
        for (size_t t = 0; t < o->points.kernel->term_count; t++) {
            const ams_gp_view *view = &o->points.views[t];
            o->points.loops->add_gradient(view, i, row, o->work, term_gradient);
            term_gradient += 1 + ams_gp_length_count(view->term);
        }
    }
    return evidence;
}

static void evaluate(objective *o, position *at) {
    memset(at->gradient, 0, o->scale_count * sizeof *at->gradient);
    at->density = 0;
    for (size_t block = 0; block < o->blocks; block++)
        at->density += add_block(o, block_of(o, block), at->scales, at->gradient);
    for (size_t s = 0; s < o->scale_count; s++) {
        const double variance = prior_variance(o->priors[s]);
        if (variance == 0) {
            at->gradient[s] = 0;
            continue;
        }
        const double offset = log(at->scales[s] / o->priors[s].median);
        at->density -= 0.5 * offset * offset / variance;
        at->gradient[s] -= offset / variance;
    }
}

double ams_gp_log_posterior(const ams_gp_kernel *kernel, ams_gp_data data, const double *scales,
                            double *gradient) {
    AMS_SCRATCH(scratch);
    objective o = objective_of(scratch, kernel, data);
    position at = {ams_duplicate(scratch, scales, o.scale_count, sizeof *scales), gradient, 0};
    evaluate(&o, &at);
    return at.density;
}

/* Shortens `step` until it gains enough (Armijo's rule), and leaves `to` at its end. */
static bool advance(objective *o, const position *from, double *step, position *to) {
    const size_t count = o->scale_count;
    double shrink = fmin(1, LONGEST_STEP / fabs(step[cblas_idamax(count, step, 1)]));
    for (size_t retreat = 0; retreat < MAX_RETREATS; retreat++) {
        for (size_t s = 0; s < count; s++) {
            step[s] *= shrink;
            to->scales[s] = from->scales[s] * exp(step[s]);
        }
        evaluate(o, to);
        const double promised = cblas_ddot(count, step, 1, from->gradient, 1);
        const double gained = to->density - from->density;
        if (gained > 1e-4 * promised)
            return true;
        shrink = fmax(0.1, 0.5 * promised / (promised - gained)); /* the top of a parabola */
    }
    return false;
}

/* The BFGS update of the inverse Hessian, after `step` lowered the gradient by `fall`. */
static void learn_curvature(ams_matrix inverse, const double *step, const double *fall,
                            double *work) {
    const size_t n = inverse.rows;
    const double curvature = cblas_ddot(n, step, 1, fall, 1);
    if (!(curvature > 0)) {
        cblas_dscal(n * n, 2, inverse.at, 1); /* still steepening, so stride out */
        return;
    }
    for (size_t i = 0; i < n; i++)
        work[i] = cblas_ddot(n, ams_row(inverse, i), 1, fall, 1);
    const double stretch = 1 + cblas_ddot(n, work, 1, fall, 1) / curvature;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            ams_row(inverse, i)[j] +=
                (stretch * step[i] * step[j] - step[i] * work[j] - work[i] * step[j]) / curvature;
}

/* A first guess: each scale's prior, sharpened by what so many rows tend to say of it. */
static ams_matrix first_inverse_hessian(ams_arena *arena, const objective *o) {
    const ams_matrix inverse = ams_matrix_zeros(arena, o->scale_count, o->scale_count);
    const double rows = (double)o->data.x.rows;
    for (size_t s = 0; s < o->scale_count; s++) {
        const double variance = prior_variance(o->priors[s]);
        const double information = s + 1 == o->scale_count ? rows : 0.5 * sqrt(rows);
        ams_row(inverse, s)[s] = variance / (1 + variance * information);
    }
    return inverse;
}

ams_status ams_gp_fit(const ams_gp_kernel *kernel, ams_gp_data data, double *scales,
                      ams_error *err) {
    AMS_SCRATCH(scratch);
    objective o = objective_of(scratch, kernel, data);
    const size_t count = o.scale_count;
    const ams_matrix inverse = first_inverse_hessian(scratch, &o);
    const ams_matrix vectors = ams_matrix_zeros(scratch, 5, count);
    position here = {scales, ams_row(vectors, 0), 0};
    position next = {ams_row(vectors, 1), ams_row(vectors, 2), 0};
    double *step = ams_row(vectors, 3), *work = ams_row(vectors, 4);
    evaluate(&o, &here);
    AMS_TRY(ams_gp_check_finite(here.density, err));
    double gained = 0;
    for (size_t steps = 0; steps < MAX_STEPS; steps++) {
        AMS_TRY(ams_stop_check(err));
        for (size_t s = 0; s < count; s++)
            step[s] = cblas_ddot(count, ams_row(inverse, s), 1, here.gradient, 1);
        const double promised = cblas_ddot(count, step, 1, here.gradient, 1);
        if (fmax(promised, 0.1 * gained) < NEGLIGIBLE_GAIN || !advance(&o, &here, step, &next))
            break;
        gained = next.density - here.density;
        cblas_daxpy(count, -1, next.gradient, 1, here.gradient, 1);
        learn_curvature(inverse, step, here.gradient, work);
        memcpy(here.scales, next.scales, count * sizeof *scales);
        memcpy(here.gradient, next.gradient, count * sizeof *scales);
        here.density = next.density;
    }
    return AMS_OK;
}
