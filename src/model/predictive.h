/* The predictive distribution that every model returns for a set of rows.
 *
 * Each output is a weighted mixture of components, and each component is Gaussian on its own
 * transformed scale: a latent function plus independent print-to-print noise. A component may be a
 * sample of hyperparameters, or one model of an average. Outputs are independent of each other.
 * joint.h adds conditioning and joint samples. */
#pragma once

#include "model/transform.h"
#include "numerics/gp.h"
#include "process/schema.h"

constexpr double AMS_Z90 = 1.6448536269514722; /* the normal quantile that bounds the central 90% */

/* How much the caller reads. Each level costs more than the one before it. */
typedef enum : unsigned char {
    AMS_VALUES,    /* only `value`: a model may add no component */
    AMS_MARGINALS, /* the components, without their `covariance` */
    AMS_JOINT,
    AMS_PLANNING, /* joint, from the hypotheses that take the measurements at face value */
} ams_predictive_detail;

/* The latent function's covariance between rows i and j is
 * kernel(points[i], points[j]) + left[i] · right[j], rescaled so that its diagonal is the
 * component's `latent_variance`. Either term may be absent; without both, rows are independent. */
typedef struct {
    const ams_gp_kernel *kernel;
    const double *scales;
    ams_matrix points, left, right; /* [row_count][any] */
} ams_covariance;

/* Every array is [row_count]. Means and variances are on the transformed scale. */
typedef struct {
    ams_transform transform;
    double *weight; /* adds up to 1 over a mixture's components */
    double *mean, *latent_variance, *noise_variance;
    ams_covariance covariance;
    struct ams_conditioning *conditioning; /* private to joint.c */
} ams_component;

typedef struct {
    ams_component *components;
    size_t component_count; /* 0 for a model that gives no distribution */
    ams_range bounds;       /* probability beyond a bound lies at that bound */
} ams_mixture;

typedef struct {
    ams_arena *arena; /* owns every array */
    ams_predictive_detail detail;
    size_t row_count, output_count;
    ams_matrix value;      /* [row_count][output_count]: the point prediction, or NaN if none */
    ams_mixture *mixtures; /* [output_count] */
} ams_predictive;

/* Every value is NaN, and every mixture is empty. */
ams_predictive ams_predictive_create(ams_arena *arena, const ams_schema *schema, size_t row_count,
                                     ams_predictive_detail detail);

/* Appends a component with weight 1 and zeros elsewhere. The pointer is valid until the next
 * component is added to that output. */
ams_component *ams_predictive_add_component(ams_predictive *predictive, size_t output,
                                            ams_transform transform);

/* Fills `mean` from `gp` at `points` and, as `detail` asks, `latent_variance` and `covariance`.
 * `kernel` and `points` must outlive the distribution. */
void ams_component_predict_gp(ams_component *component, const ams_predictive *predictive,
                              const ams_gp_kernel *kernel, const ams_gp *gp, ams_matrix points);

/* A stationary correlation, for a model that has none of its own. `points` span about 0 to 1. */
ams_covariance ams_covariance_create_stationary(ams_arena *arena, ams_matrix points, ams_isa isa);

/* Adds `output` of `from` to that of `into`, with the weight `weights[row]`. The two must share an
 * arena, and `from` is consumed. */
void ams_predictive_add_weighted(ams_predictive *into, const ams_predictive *from, size_t output,
                                 const double *weights);

/* Moves one row's value to `value`, and its components by as much on their own scales. */
void ams_predictive_shift(ams_predictive *predictive, size_t row, size_t output, double value);

/* The distribution of one output of a new print at one row. Without components, it is a point
 * mass at `value`. */
typedef struct {
    const ams_mixture *mixture;
    size_t row;
    double value;
    double latent_factor, noise_factor; /* multiply the two standard deviations; 1 at first */
} ams_marginal;

ams_marginal ams_predictive_get_marginal(const ams_predictive *predictive, size_t row,
                                         size_t output);

/* These three give NaN where the value is NaN. */
double ams_marginal_compute_quantile(const ams_marginal *marginal, double probability);
/* The probability of the closed `interval`, whose ends may be infinite. */
double ams_marginal_compute_probability(const ams_marginal *marginal, ams_range interval);
/* The density per unit of the output, which ignores the bounds. */
double ams_marginal_compute_density(const ams_marginal *marginal, double value);

/* A summary of a distribution. Each matrix is [row_count][output_count], in the outputs' own units.
 * `lo` and `hi` bound a new print with 90% probability, and may have no storage. */
typedef struct {
    ams_matrix value, lo, hi;
} ams_prediction;

/* Filled with NaN. */
ams_prediction ams_prediction_create(ams_arena *arena, size_t row_count, size_t output_count,
                                     bool with_intervals);

/* Fills the rows of `summary` from `first_row` on. An output without components has no interval. */
void ams_predictive_summarise(const ams_predictive *predictive, ams_prediction summary,
                              size_t first_row);

static inline double ams_normal_cdf(double z) {
    return 0.5 * erfc(-z * M_SQRT1_2);
}

static inline double ams_normal_pdf(double z) {
    return 0.5 * M_2_SQRTPI * M_SQRT1_2 * exp(-0.5 * z * z);
}

/* The factor on a variance that gives a normal the central 90% interval of Student's t with
 * `degrees_of_freedom`, which count as at least 1. */
double ams_student_compute_variance_factor(double degrees_of_freedom);
