/* What the Gaussian process's files share: rows laid out for vector loops, and their covariance. */
#pragma once

#include "numerics/cholesky.h"
#include "numerics/gp.h"

/* Vector loops run past the last point, up to a multiple of this. */
enum { AMS_GP_PADDING = 8 };

/* Each row's variance is raised by this share, so that a covariance always factorises. */
#define AMS_GP_JITTER 1e-10

/* Some rows as one term sees them. */
typedef struct {
    const ams_gp_term *term;
    double variance; /* the amplitude, squared */
    double *u;       /* [columns][stride]: x / length, times √(2ν) for Matérn's function */
    double *labels;  /* [stride] */
    size_t stride;
} ams_gp_view;

typedef struct {
    /* Adds to `out` the covariances of point `i` of `a` with the first `count` points of `b`. */
    void (*add)(const ams_gp_view *a, size_t i, const ams_gp_view *b, size_t count, double *out);
    /* Adds the gradient of Σ weights[j] k(i, j), over j ≤ i, in the term's log scales. The weights
     * end with zeros, and `work` is as long. */
    void (*add_gradient)(const ams_gp_view *view, size_t i, const double *weights, double *work,
                         double *gradient);
} ams_gp_loops;

AMS_KERNEL_DECLARE(const ams_gp_loops, ams_gp_loops);

typedef struct {
    const ams_gp_kernel *kernel;
    const ams_gp_loops *loops;
    ams_gp_view *views; /* [terms] */
    size_t count, stride;
} ams_gp_points;

size_t ams_gp_length_count(const ams_gp_term *term);

/* Room for so many points, which `place` fills and refills. */
ams_gp_points ams_gp_points_create(ams_arena *arena, const ams_gp_kernel *kernel, size_t capacity);
void ams_gp_points_place(ams_gp_points *points, ams_matrix x, const double *scales);

/* Fills `out`, [stride of b], with the covariances of point `i` of `a` and the first `count` of
 * `b`. A point is itself only where `a` and `b` are one object. */
void ams_gp_covariance_row(const ams_gp_points *a, size_t i, const ams_gp_points *b, size_t count,
                           double *out);
double ams_gp_prior_variance(const ams_gp_points *points, size_t i);

static inline double ams_gp_noise_variance(ams_gp_data data, double noise, size_t row) {
    const double sd = data.noise ? noise * data.noise[row] : noise;
    return sd * sd;
}

/* Conditions on every row of `data`, which `points` hold. Fills the lower triangle of `factor`,
 * [rows][stride], and `weights` = K⁻¹ y. Returns the evidence, or NaN. */
double ams_gp_solve(const ams_gp_points *points, ams_gp_data data, double noise, ams_matrix factor,
                    double *weights);

ams_status ams_gp_check_finite(double evidence, ams_error *err);

/* Up to `count` of the rows, in a random but repeatable order. Rows that share the first grouped
 * term's label come in runs of `run_rows`, and every label has its turn before any has another. */
ams_gp_data ams_gp_sample(ams_arena *arena, const ams_gp_kernel *kernel, ams_gp_data data,
                          size_t count, size_t run_rows);
