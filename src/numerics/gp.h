/* Gaussian-process regression of one output, with zero prior mean: arrays in, arrays out.
 *
 * The covariance of two rows is a sum of terms, plus noise where a row meets itself. Its positive
 * scales are held in one flat array: for each term its amplitude and then its lengths, and last of
 * all the noise. `ams_gp_fit` finds them, and `ams_gp_condition` makes a predictor from them. */
#pragma once

#include "amstudy/error.h"
#include "base/isa.h"
#include "base/matrix.h"

/* A log-normal prior, median ×/÷ factor at one σ. A factor of 1, or none, fixes the scale. */
typedef struct {
    double median, factor;
} ams_gp_prior;

/* With u = x / length over a term's columns, its covariance is amplitude² times: */
typedef enum {
    AMS_GP_CONSTANT, /* 1; it has no columns */
    AMS_GP_LINEAR,   /* u · u′: a basis whose weights have the spread amplitude / length */
    AMS_GP_MATERN12, /* Matérn's function of |u − u′|, from rough to smooth */
    AMS_GP_MATERN32,
    AMS_GP_MATERN52,
} ams_gp_shape;

/* A constant term has no length. Any other has one, or one per column. */
typedef struct { /* NOLINT(clang-analyzer-optin.performance.Padding): ordered for reading */
    ams_gp_shape shape;
    size_t first, columns; /* it reads so many adjacent columns of x, which must be finite */
    bool per_column;       /* each column has a length of its own */
    bool grouped;          /* it joins only rows with the same label; NaN matches no other row */
    size_t label;          /* the column of x that holds the label */
    ams_gp_prior amplitude;
    ams_gp_prior length; /* of each length; none means fixed at 1 */
} ams_gp_term;

/* What bounds the work on many rows. A zero takes the default. */
typedef struct {
    /* `ams_gp_fit` sees at most `fit_rows` (1024), as independent blocks of at most `block_rows`
     * (256). Rows that share the first grouped term's label stay together where they can. */
    size_t fit_rows, block_rows;
    /* Beyond `exact_rows` (2048), conditioning goes through at most `inducing_rows` of the rows
     * (1024, falling to 256 as the table grows). */
    size_t exact_rows, inducing_rows;
} ams_gp_limits;

typedef struct {
    const ams_gp_term *terms;
    size_t term_count;
    ams_gp_prior noise; /* its standard deviation */
    ams_gp_limits limits;
    ams_isa isa;
} ams_gp_kernel;

/* There may be no rows. */
typedef struct {
    ams_matrix x;        /* [rows][columns] */
    const double *y;     /* [rows], finite */
    const double *noise; /* [rows]: multiplies the noise's standard deviation; null for 1 */
} ams_gp_data;

size_t ams_gp_scale_count(const ams_gp_kernel *kernel);

/* Where a term's amplitude is among the scales. For `term_count`, where the noise is. */
size_t ams_gp_scale_index(const ams_gp_kernel *kernel, size_t term);

/* Sets each scale to its prior's median: the usual start of a fit. */
void ams_gp_medians(const ams_gp_kernel *kernel, double *scales);

/* Fills `out`, [rows of a][rows of b], without noise. A NaN label matches nothing here. */
void ams_gp_covariance(const ams_gp_kernel *kernel, const double *scales, ams_matrix a,
                       ams_matrix b, ams_matrix out);

/* Adds to `variances`, [rows of x], each row's covariance with itself, without noise. */
void ams_gp_compute_prior_variances(const ams_gp_kernel *kernel, const double *scales, ams_matrix x,
                                    double *variances);

/* Moves `scales` from where they are to a maximum of the posterior density of their logarithms.
 * Fixed scales keep the values that they came with. */
ams_status ams_gp_fit(const ams_gp_kernel *kernel, ams_gp_data data, double *scales,
                      ams_error *err);

/* What `ams_gp_fit` maximises, up to a constant, and its gradient in the scales' logarithms. */
double ams_gp_log_posterior(const ams_gp_kernel *kernel, ams_gp_data data, const double *scales,
                            double *gradient);

typedef struct ams_gp ams_gp;

/* The kernel's terms must outlive the result; the data and the scales need not. */
ams_status ams_gp_condition(ams_arena *arena, const ams_gp_kernel *kernel, ams_gp_data data,
                            const double *scales, ams_gp **result, ams_error *err);

/* The log marginal likelihood, ln p(y | scales). */
double ams_gp_evidence(const ams_gp *gp);

/* `mean` and `variance` are [rows of x]. The variance is the function's, without noise. It costs
 * far more than the mean, and may be null. */
void ams_gp_predict(const ams_gp *gp, ams_matrix x, double *mean, double *variance);

/* The posterior covariance of rows i and j is the kernel's, plus left[i] · right[j]. */
typedef struct {
    ams_matrix left, right;
} ams_gp_factors;

/* As ams_gp_predict, with a `variance` that is not null. */
ams_gp_factors ams_gp_predict_jointly(ams_arena *arena, const ams_gp *gp, ams_matrix x,
                                      double *mean, double *variance);

const double *ams_gp_get_scales(const ams_gp *gp);

bool ams_gp_is_sparse(const ams_gp *gp);

/* Sets the kernel's limits so that any subset of `row_count` rows is conditioned as they all would
 * be, and so stays within their stored size. */
void ams_gp_kernel_fix_limits(ams_gp_kernel *kernel, size_t row_count);

/* An upper bound on the numbers that ams_gp_store writes, for data of this shape. */
size_t ams_gp_stored_size(const ams_gp_kernel *kernel, size_t row_count, size_t column_count);

/* Writes all that predictions need, and returns the end of what it wrote. */
double *ams_gp_store(const ams_gp *gp, double *stored);

/* Reads it back, and moves `*stored` past it. The numbers must outlive the result, which has no
 * evidence and, if it is sparse, no leave-one-out residuals. */
ams_gp *ams_gp_restore(ams_arena *arena, const ams_gp_kernel *kernel, const double **stored);

/* Each training row's y less its prediction from all the others, and the variance of that
 * difference, noise included. Both are [rows]. */
void ams_gp_leave_one_out(const ams_gp *gp, double *residual, double *variance);

/* The same for an exact process, where each row is predicted from the rows outside its group.
 * `groups`, [rows], holds numbers below `group_count`. Rows of a group must share their setting. */
void ams_gp_leave_groups_out(const ams_gp *gp, const size_t *groups, size_t group_count,
                             double *residual, double *variance);
