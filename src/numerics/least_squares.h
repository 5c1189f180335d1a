/* Nonlinear least squares with a Gaussian prior on the unknowns, and noise that is learned.
 *
 * A row's outputs may share their errors, as when one bad print spoils every measurement of it.
 * Levenberg-Marquardt steps on the unknowns alternate with variational updates of that covariance,
 * so the noise allows for what the unknowns have absorbed. */
#pragma once

#include "amstudy/error.h"
#include "base/matrix.h"

typedef struct {
    double *mean;
    ams_matrix covariance;
} ams_gaussian;

/* Zero mean and unit covariance. */
ams_gaussian ams_gaussian_standard(ams_arena *arena, size_t count);

/* Overwrites the leading unknowns of `into`, or takes only the leading ones of `from`. */
void ams_gaussian_copy(ams_gaussian from, ams_gaussian into);

constexpr size_t AMS_REGRESSION_MAX_OUTPUTS = 64;

typedef struct {
    ams_matrix y; /* [rows][outputs], NaN where missing */
    ams_gaussian prior;
    double noise_sd;   /* a guess for every output, */
    double noise_rows; /* which counts as much as so many rows */

    /* Fills `fitted`, like y, and the first columns of `slopes`, [rows * outputs][> unknowns],
     * unless that has no storage. A failure at a trial step only shortens the step. */
    ams_status (*model)(void *context, const double *unknowns, ams_matrix fitted, ams_matrix slopes,
                        ams_error *err);
    void *context;
} ams_regression;

/* A view of ams_posterior_size numbers. */
typedef struct {
    ams_gaussian unknowns; /* Laplace's approximation at the mode */
    ams_matrix noise;      /* the covariance of a row's errors */
    double *freedom;       /* [outputs]: the degrees of freedom behind each noise level */
    double *log_evidence;  /* ln p(y), up to a constant that depends on the outputs' count alone */
} ams_posterior;

size_t ams_posterior_size(size_t unknowns, size_t outputs);
ams_posterior ams_posterior_view(double *numbers, size_t unknowns, size_t outputs);
ams_posterior ams_posterior_create(ams_arena *arena, size_t unknowns, size_t outputs);
void ams_posterior_copy(ams_posterior from, ams_posterior into); /* of the same shape */

/* Descends from the first of `starts`, [starts][unknowns], and from the `tries` others that fit
 * best as they stand. Keeps the mode with the greatest evidence. */
ams_status ams_regression_fit(const ams_regression *problem, ams_matrix starts, size_t tries,
                              ams_posterior posterior, ams_error *err);

/* Fills `draws`, [draws][unknowns], roughly from the posterior, by fitting again with the prior's
 * centre and the data each moved at random by its own spread. Unlike Laplace's approximation in
 * `fit`, the draws follow curved valleys and one-sided limits. */
ams_status ams_regression_resample(const ams_regression *problem, ams_posterior fit,
                                   ams_matrix draws, ams_error *err);

/* The posterior of each row's fitted values, without noise, had some rows been left out. */
typedef struct {
    ams_matrix mean;       /* [rows][outputs] */
    ams_matrix covariance; /* [rows * outputs][outputs] */
} ams_left_out;

/** Leaves out each group of rows in turn, with the model linearised at `fit` and its noise held.
 *  @param first_rows  [rows]: the first row of each row's group, whose rows must have the same
 * fitted values; or null to leave out single rows. */
ams_status ams_regression_leave_out_rows(ams_arena *arena, const ams_regression *problem,
                                         ams_posterior fit, const size_t *first_rows,
                                         ams_left_out *out, ams_error *err);

/** Fills `mean` and `variance`, [rows][outputs], with each cell's distribution, noise included,
 * given every other cell. `rows` must have left out single rows. */
ams_status ams_regression_leave_out_cells(const ams_regression *problem, ams_posterior fit,
                                          ams_left_out rows, ams_matrix mean, ams_matrix variance,
                                          ams_error *err);
