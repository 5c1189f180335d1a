/* Each observed row adds one column to a component's incremental Cholesky factor. */
#include "model/joint.h"

#include <assert.h>
#include <cblas.h>
#include <gsl/gsl_cdf.h>

/* Below this share of its first value, a variance is rounding error, and its row is known. */
constexpr double MIN_VARIANCE_SHARE = 1e-9;

typedef struct ams_conditioning {
    double *row_scales;      /* [row_count]: from the stated covariance to the component's */
    double *first_variances; /* [row_count]: the latent variances before any conditioning */
    double **factor_columns; /* [column_count][row_count] */
    size_t column_count;
} conditioning;

static conditioning *start_conditioning(ams_arena *arena, const ams_component *component,
                                        size_t row_count) {
    const ams_covariance *covariance = &component->covariance;
    conditioning *state = ams_new(arena, conditioning, 1);
    double *scales = state->row_scales = ams_new(arena, double, row_count);
    state->first_variances =
        ams_duplicate(arena, component->latent_variance, row_count, sizeof(double));
    if (covariance->kernel)
        ams_gp_compute_prior_variances(covariance->kernel, covariance->scales, covariance->points,
                                       scales);
    for (size_t row = 0; row < row_count; row++) {
        if (covariance->left.cols)
            scales[row] += cblas_ddot(covariance->left.cols, ams_row(covariance->left, row), 1,
                                      ams_row(covariance->right, row), 1);
        scales[row] = scales[row] > 0 ? sqrt(component->latent_variance[row] / scales[row]) : 0;
    }
    return state;
}

/* The covariance of every row with `row`, given the rows that were observed before. */
static double *compute_covariances(ams_arena *arena, const ams_component *component,
                                   size_t row_count, size_t row) {
    const ams_covariance *covariance = &component->covariance;
    const conditioning *state = component->conditioning;
    double *column = ams_new(arena, double, row_count);
    if (covariance->kernel)
        ams_gp_covariance(covariance->kernel, covariance->scales,
                          ams_matrix_slice(covariance->points, row, 1), covariance->points,
                          (ams_matrix){column, 1, row_count});
    if (covariance->left.cols)
        cblas_dgemv(CblasRowMajor, CblasNoTrans, row_count, covariance->left.cols, 1,
                    covariance->left.at, covariance->left.cols, ams_row(covariance->right, row), 1,
                    1, column, 1);
    for (size_t i = 0; i < row_count; i++)
        column[i] *= state->row_scales[i] * state->row_scales[row];
    for (size_t c = 0; c < state->column_count; c++)
        cblas_daxpy(row_count, -state->factor_columns[c][row], state->factor_columns[c], 1, column,
                    1);
    column[row] = component->latent_variance[row];
    return column;
}

/* Lowers the latent variances for an observation at `row` with `noise_variance`. Returns the change
 * of each row's mean per standard deviation of that observation, or null if it carries no
 * information. */
static const double *observe(ams_arena *arena, ams_component *component, size_t row_count,
                             size_t row, double noise_variance) {
    if (!component->conditioning)
        component->conditioning = start_conditioning(arena, component, row_count);
    conditioning *state = component->conditioning;
    double *variances = component->latent_variance;
    if (!(variances[row] > MIN_VARIANCE_SHARE * state->first_variances[row]))
        return nullptr;
    double *column = compute_covariances(arena, component, row_count, row);
    const double inverse_sd = 1 / sqrt(variances[row] + noise_variance);
    for (size_t i = 0; i < row_count; i++) {
        const double limit = sqrt(variances[i]); /* Cauchy–Schwarz, against rounding */
        column[i] = ams_clamp(column[i] * inverse_sd, (ams_range){-limit, limit});
        variances[i] = AMS_MAX(variances[i] - column[i] * column[i], 0);
    }
    AMS_APPEND(arena, state->factor_columns, state->column_count, column);
    return column;
}

/* Renormalises the weights, and recomputes the values, after the components have changed. */
static void update_rows(ams_predictive *predictive, size_t output) {
    const ams_mixture *mixture = &predictive->mixtures[output];
    for (size_t row = 0; row < predictive->row_count; row++) {
        double total = 0, sum = 0;
        for (size_t k = 0; k < mixture->component_count; k++)
            total += mixture->components[k].weight[row];
        for (size_t k = 0; total > 0 && k < mixture->component_count; k++) {
            const ams_component *component = &mixture->components[k];
            component->weight[row] /= total;
            if (component->weight[row] > 0)
                sum += component->weight[row] *
                       ams_transform_compute_mean(&component->transform, component->mean[row],
                                                  sqrt(component->noise_variance[row]));
        }
        ams_row(predictive->value, row)[output] = total > 0 ? sum : NAN;
    }
}

void ams_predictive_condition(ams_predictive *predictive, size_t row, size_t output,
                              double measured) {
    assert(predictive->detail >= AMS_JOINT);
    const ams_mixture *mixture = &predictive->mixtures[output];
    const size_t row_count = predictive->row_count;
    for (size_t k = 0; k < mixture->component_count; k++) {
        ams_component *component = &mixture->components[k];
        const double noise_variance = component->noise_variance[row];
        const double sd = sqrt(component->latent_variance[row] + noise_variance);
        const double transformed = ams_transform_apply(&component->transform, measured);
        const double z = (transformed - component->mean[row]) / sd;
        const double *gains = observe(predictive->arena, component, row_count, row, noise_variance);
        if (isnan(z))
            continue;
        if (gains && isfinite(z))
            cblas_daxpy(row_count, z, gains, 1, component->mean, 1);
        const double slope =
            ams_transform_compute_inverse_slope(&component->transform, transformed);
        /* fmax drops a NaN, and keeps a weight where every likelihood underflows. */
        cblas_dscal(row_count, fmax(ams_normal_pdf(z) / (sd * slope), 1e-200), component->weight,
                    1);
    }
    if (!isnan(measured) && mixture->component_count > 0)
        update_rows(predictive, output);
}

static ams_component copy_component(ams_arena *arena, ams_component component, size_t row_count) {
    component.latent_variance =
        ams_duplicate(arena, component.latent_variance, row_count, sizeof(double));
    if (!component.conditioning)
        return component;
    const conditioning *shared = component.conditioning;
    conditioning *copy = component.conditioning = ams_new(arena, conditioning, 1);
    *copy = (conditioning){shared->row_scales, .first_variances = shared->first_variances};
    for (size_t c = 0; c < shared->column_count; c++)
        AMS_APPEND(arena, copy->factor_columns, copy->column_count, shared->factor_columns[c]);
    return component;
}

/* The cumulative weights of the components. One that leaves out a predicted row counts only if all
 * others do so too. */
static double *accumulate_weights(ams_arena *arena, const ams_predictive *predictive,
                                  size_t output) {
    const ams_mixture *mixture = &predictive->mixtures[output];
    double *cumulative = ams_new(arena, double, mixture->component_count), total = 0;
    for (size_t k = 0; k < mixture->component_count; k++) {
        double sum = 0, factor = 1;
        for (size_t row = 0; row < predictive->row_count; row++) {
            const double weight = mixture->components[k].weight[row];
            if (weight > 0)
                sum += weight;
            else if (!isnan(ams_row(predictive->value, row)[output]))
                factor = 1e-12;
        }
        cumulative[k] = total += factor * sum;
    }
    return cumulative;
}

ams_latent_samples ams_latent_samples_create(ams_arena *arena, const ams_predictive *predictive,
                                             size_t output, size_t sample_count, ams_hash seed) {
    const ams_mixture *source = &predictive->mixtures[output];
    const size_t row_count = predictive->row_count, count = source->component_count;
    assert(predictive->detail >= AMS_JOINT && count > 0);
    ams_latent_samples samples = {
        .arena = arena,
        .row_count = row_count,
        .mixture = {ams_new(arena, ams_component, count), 0, source->bounds},
        .components = ams_new(arena, ams_component *, sample_count),
        .mean = ams_matrix_zeros(arena, sample_count, row_count),
        .random = {ams_hash_add(seed, output), 0}};
    const double *cumulative = accumulate_weights(arena, predictive, output);
    size_t *order = ams_new(arena, size_t, sample_count);
    ams_random_permutation(&samples.random, order, sample_count);
    for (size_t s = 0, k = 0, copied = SIZE_MAX; s < sample_count; s++) {
        const double position = ((double)s + 0.5) / (double)sample_count * cumulative[count - 1];
        while (cumulative[k] < position)
            k++;
        if (k != copied)
            samples.mixture.components[samples.mixture.component_count++] =
                copy_component(arena, source->components[copied = k], row_count);
        samples.components[order[s]] =
            &samples.mixture.components[samples.mixture.component_count - 1];
        cblas_dcopy(row_count, source->components[k].mean, 1, ams_row(samples.mean, order[s]), 1);
    }
    return samples;
}

/* The normal deviates are stratified over the samples, as in a Latin hypercube. */
void ams_latent_samples_draw(ams_latent_samples *samples, size_t row) {
    AMS_SCRATCH(scratch);
    const size_t sample_count = samples->mean.rows;
    const ams_mixture *mixture = &samples->mixture;
    const double **gains = ams_new(scratch, const double *, mixture->component_count);
    for (size_t k = 0; k < mixture->component_count; k++)
        gains[k] = observe(samples->arena, &mixture->components[k], samples->row_count, row, 0);
    size_t *strata = ams_new(scratch, size_t, sample_count);
    ams_random_permutation(&samples->random, strata, sample_count);
    for (size_t s = 0; s < sample_count; s++) {
        const double *gain = gains[samples->components[s] - mixture->components];
        const double uniform =
            ((double)strata[s] + ams_random_uniform(&samples->random)) / (double)sample_count;
        if (gain)
            cblas_daxpy(samples->row_count, gsl_cdf_ugaussian_Pinv(uniform), gain, 1,
                        ams_row(samples->mean, s), 1);
    }
}

double ams_latent_samples_get_value(const ams_latent_samples *samples, size_t sample, size_t row) {
    return ams_clamp(ams_transform_invert(&samples->components[sample]->transform,
                                          ams_row(samples->mean, sample)[row]),
                     samples->mixture.bounds);
}
