/* Inference for a few rows of one group, whose mean function is one of many equally likely
 * candidates. The rows differ from it by the group's effect, a Gaussian process, and by noise. */
#pragma once

#include "numerics/gp.h"

/* The terms of a group's kernel. */
enum { AMS_POOLED_SHAPE, AMS_POOLED_OFFSET, AMS_POOLED_SLOPES, AMS_POOLED_GROUP_TERMS };

typedef struct {
    const ams_gp_kernel *kernel;
    ams_matrix points;    /* [rows][columns]; there is at least one row */
    ams_matrix residuals; /* [candidates][rows]: the measurement less the candidate */
} ams_candidates;

/* Integrates over the candidates, and over a grid of the effect's amplitude and of the noise's
 * ratio to it. Their priors are those of the kernel's shape term and noise.
 *  @param step          The ratio of neighbouring grid values.
 *  @param scales        In: the grid's centre. Out: the posterior's scales, multiplied so that they
 *                       give the posterior mean of the variance.
 *  @param weights       Receives the posterior probabilities, [candidates].
 *  @param log_evidence  Receives the log marginal likelihood. */
ams_status ams_candidates_weigh(const ams_candidates *candidates, double step, double *scales,
                                double *weights, double *log_evidence, ams_error *err);

/* Fills `precision`, [rows][rows], with the inverse covariance of the rows, and `solutions`,
 * [candidates][rows], with its product with each candidate's residuals. */
ams_status ams_candidates_solve(const ams_candidates *candidates, const double *scales,
                                ams_matrix precision, ams_matrix solutions, ams_error *err);

/* A row's measurement less its prediction from other rows, and the latent variance of that. */
typedef struct {
    double residual, latent_variance;
} ams_left_out_row;

/* Fills `rows`. The candidates are reweighted without each row and, if `with_replicates`, without
 * the other rows at its point. */
ams_status ams_candidates_leave_out(const ams_candidates *candidates, const double *scales,
                                    bool with_replicates, ams_left_out_row *rows, ams_error *err);
