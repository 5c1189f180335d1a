#include "model/predictive.h"

#include <assert.h>
#include <gsl/gsl_cdf.h>

constexpr size_t MAX_QUANTILE_ITERATIONS = 100;
constexpr double QUANTILE_TOLERANCE = 1e-8; /* in probability */
constexpr double STATIONARY_LENGTH = 0.2;   /* as a share of the unit cube's diagonal */

ams_predictive ams_predictive_create(ams_arena *arena, const ams_schema *schema, size_t row_count,
                                     ams_predictive_detail detail) {
    const size_t output_count = schema->output_count;
    ams_mixture *mixtures = ams_new(arena, ams_mixture, output_count);
    for (size_t output = 0; output < output_count; output++)
        mixtures[output].bounds = schema->outputs[output].bounds;
    return (ams_predictive){arena,
                            detail,
                            row_count,
                            output_count,
                            ams_matrix_missing(arena, row_count, output_count),
                            mixtures};
}

ams_component *ams_predictive_add_component(ams_predictive *predictive, size_t output,
                                            ams_transform transform) {
    ams_mixture *mixture = &predictive->mixtures[output];
    const ams_matrix arrays = ams_matrix_zeros(predictive->arena, 4, predictive->row_count);
    for (size_t row = 0; row < predictive->row_count; row++)
        arrays.at[row] = 1;
    AMS_APPEND(predictive->arena, mixture->components, mixture->component_count,
               (ams_component){transform, ams_row(arrays, 0), ams_row(arrays, 1),
                               ams_row(arrays, 2), .noise_variance = ams_row(arrays, 3)});
    return &mixture->components[mixture->component_count - 1];
}

void ams_component_predict_gp(ams_component *component, const ams_predictive *predictive,
                              const ams_gp_kernel *kernel, const ams_gp *gp, ams_matrix points) {
    double *variance = predictive->detail > AMS_VALUES ? component->latent_variance : nullptr;
    if (predictive->detail < AMS_JOINT) {
        ams_gp_predict(gp, points, component->mean, variance);
        return;
    }
    const ams_gp_factors factors =
        ams_gp_predict_jointly(predictive->arena, gp, points, component->mean, variance);
    component->covariance =
        (ams_covariance){kernel, ams_gp_get_scales(gp), points, factors.left, factors.right};
}

ams_covariance ams_covariance_create_stationary(ams_arena *arena, ams_matrix points, ams_isa isa) {
    const ams_gp_term term = {AMS_GP_MATERN52, .columns = points.cols};
    const ams_gp_kernel kernel = {ams_duplicate(arena, &term, 1, sizeof term), 1, .isa = isa};
    const double scales[] = {1, STATIONARY_LENGTH * sqrt((double)points.cols), 0};
    return (ams_covariance){ams_duplicate(arena, &kernel, 1, sizeof kernel),
                            ams_duplicate(arena, scales, 1, sizeof scales), .points = points};
}

void ams_predictive_add_weighted(ams_predictive *into, const ams_predictive *from, size_t output,
                                 const double *weights) {
    assert(into->arena == from->arena && into->row_count == from->row_count);
    for (size_t row = 0; row < into->row_count; row++) {
        double *value = &ams_row(into->value, row)[output];
        if (weights[row] > 0)
            *value =
                (isnan(*value) ? 0 : *value) + weights[row] * ams_row(from->value, row)[output];
    }
    ams_mixture *mixture = &into->mixtures[output];
    for (size_t k = 0; k < from->mixtures[output].component_count; k++) {
        const ams_component component = from->mixtures[output].components[k];
        for (size_t row = 0; row < into->row_count; row++)
            component.weight[row] *= weights[row];
        AMS_APPEND(into->arena, mixture->components, mixture->component_count, component);
    }
}

void ams_predictive_shift(ams_predictive *predictive, size_t row, size_t output, double value) {
    const ams_mixture *mixture = &predictive->mixtures[output];
    double *previous = &ams_row(predictive->value, row)[output];
    for (size_t k = 0; k < mixture->component_count; k++) {
        const ams_component *component = &mixture->components[k];
        const double shift = ams_transform_apply(&component->transform, value) -
                             ams_transform_apply(&component->transform, *previous);
        component->mean[row] += isfinite(shift) ? shift : 0;
    }
    *previous = value;
}

ams_marginal ams_predictive_get_marginal(const ams_predictive *predictive, size_t row,
                                         size_t output) {
    const ams_mixture *mixture = &predictive->mixtures[output];
    const double value = ams_clamp(ams_row(predictive->value, row)[output], mixture->bounds);
    return (ams_marginal){mixture, row, value, 1, 1};
}

static double compute_sd(const ams_marginal *marginal, const ams_component *component) {
    return sqrt(pow(marginal->latent_factor, 2) * component->latent_variance[marginal->row] +
                pow(marginal->noise_factor, 2) * component->noise_variance[marginal->row]);
}

/* Loops over the components that have weight at the marginal's row. */
#define FOR_EACH_COMPONENT(marginal)                                                               \
    for (const ams_component *component = (marginal)->mixture->components;                         \
         component != (marginal)->mixture->components + (marginal)->mixture->component_count;      \
         component++)                                                                              \
        if (component->weight[(marginal)->row] > 0)

double ams_marginal_compute_probability(const ams_marginal *marginal, ams_range interval) {
    const ams_range bounds = marginal->mixture->bounds;
    if (isnan(marginal->value))
        return NAN;
    if (marginal->mixture->component_count == 0)
        return ams_within(marginal->value, interval);
    if (interval.lo > fmin(interval.hi, bounds.hi) || interval.hi < bounds.lo)
        return 0;
    const double lo = interval.lo > bounds.lo ? interval.lo : -INFINITY;
    const double hi = interval.hi < bounds.hi ? interval.hi : INFINITY;
    double probability = 0;
    FOR_EACH_COMPONENT (marginal) {
        const double mean = component->mean[marginal->row];
        const double sd = compute_sd(marginal, component) + 1e-300;
        const double z_lo = (ams_transform_apply(&component->transform, lo) - mean) / sd;
        const double z_hi = (ams_transform_apply(&component->transform, hi) - mean) / sd;
        /* The difference is taken in the nearer tail, where it keeps its digits. */
        probability += component->weight[marginal->row] *
                       (z_lo > 0 ? ams_normal_cdf(-z_lo) - ams_normal_cdf(-z_hi)
                                 : ams_normal_cdf(z_hi) - ams_normal_cdf(z_lo));
    }
    return fmin(probability, 1);
}

/* The distribution function and the density at `value`, without the bounds. */
static void evaluate(const ams_marginal *marginal, double value, double *cdf, double *density) {
    const ams_transform *previous = nullptr;
    double transformed = NAN, slope = NAN;
    *cdf = *density = 0;
    FOR_EACH_COMPONENT (marginal) {
        const ams_transform *transform = &component->transform;
        if (!previous || !ams_transform_equals(previous, transform)) {
            transformed = ams_transform_apply(transform, value);
            slope = ams_transform_compute_inverse_slope(transform, transformed);
            previous = transform;
        }
        const double sd = compute_sd(marginal, component) + 1e-300;
        const double z = (transformed - component->mean[marginal->row]) / sd;
        *cdf += component->weight[marginal->row] * ams_normal_cdf(z);
        if (slope > 0 && isfinite(z))
            *density += component->weight[marginal->row] * ams_normal_pdf(z) / (sd * slope);
    }
}

double ams_marginal_compute_density(const ams_marginal *marginal, double value) {
    double cdf, density;
    evaluate(marginal, value, &cdf, &density);
    return isnan(marginal->value) ? NAN : density;
}

/* Newton's method on the normal score of the distribution function, which is nearly linear,
 * safeguarded by bisection between the components' own quantiles. */
double ams_marginal_compute_quantile(const ams_marginal *marginal, double probability) {
    if (isnan(marginal->value) || marginal->mixture->component_count == 0)
        return marginal->value;
    const double z = gsl_cdf_ugaussian_Pinv(probability);
    ams_range bracket = {INFINITY, -INFINITY};
    double quantile = 0;
    FOR_EACH_COMPONENT (marginal) {
        const double own =
            ams_transform_invert(&component->transform, component->mean[marginal->row] +
                                                            z * compute_sd(marginal, component));
        bracket = (ams_range){fmin(bracket.lo, own), fmax(bracket.hi, own)};
        quantile += component->weight[marginal->row] * own;
    }
    quantile = ams_clamp(quantile, bracket);
    for (size_t i = 0; bracket.lo < bracket.hi && i < MAX_QUANTILE_ITERATIONS; i++) {
        double cdf, density;
        evaluate(marginal, quantile, &cdf, &density);
        if (fabs(cdf - probability) < QUANTILE_TOLERANCE)
            break;
        *(cdf < probability ? &bracket.lo : &bracket.hi) = quantile;
        const double score = gsl_cdf_ugaussian_Pinv(fmin(cdf, 1));
        quantile += (z - score) * ams_normal_pdf(score) / density;
        if (!(quantile > bracket.lo && quantile < bracket.hi))
            quantile = bracket.lo / 2 + bracket.hi / 2;
        else if (pow(z - score, 2) < QUANTILE_TOLERANCE) /* the error after this step */
            break;
    }
    return ams_clamp(quantile, marginal->mixture->bounds);
}

ams_prediction ams_prediction_create(ams_arena *arena, size_t row_count, size_t output_count,
                                     bool with_intervals) {
    ams_prediction prediction = {.value = ams_matrix_missing(arena, row_count, output_count)};
    if (with_intervals) {
        prediction.lo = ams_matrix_missing(arena, row_count, output_count);
        prediction.hi = ams_matrix_missing(arena, row_count, output_count);
    }
    return prediction;
}

void ams_predictive_summarise(const ams_predictive *predictive, ams_prediction summary,
                              size_t first_row) {
    for (size_t row = 0; row < predictive->row_count; row++)
        for (size_t output = 0; output < predictive->output_count; output++) {
            const ams_marginal marginal = ams_predictive_get_marginal(predictive, row, output);
            const size_t cell = (first_row + row) * predictive->output_count + output;
            summary.value.at[cell] = marginal.value;
            if (!summary.lo.at)
                continue;
            const bool known = marginal.mixture->component_count > 0;
            /* A skewed distribution's mean may lie outside its central interval. */
            summary.lo.at[cell] =
                known ? fmin(marginal.value, ams_marginal_compute_quantile(&marginal, 0.05)) : NAN;
            summary.hi.at[cell] =
                known ? fmax(marginal.value, ams_marginal_compute_quantile(&marginal, 0.95)) : NAN;
        }
}

double ams_student_compute_variance_factor(double degrees_of_freedom) {
    return pow(gsl_cdf_tdist_Pinv(0.95, fmax(1, degrees_of_freedom)) / AMS_Z90, 2);
}
