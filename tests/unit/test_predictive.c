/* The predictive distribution, against closed forms. */
#include "check.h"
#include "model/joint.h"
#include "table_fixture.h"

static ams_predictive create_predictive(ams_arena *arena, size_t row_count, ams_range bounds) {
    const ams_schema *schema = table_config(arena, nullptr, 1, 1).schema;
    schema->outputs[0].bounds = bounds;
    auto predictive = ams_predictive_create(arena, schema, row_count, AMS_JOINT);
    memset(predictive.value.at, 0, row_count * sizeof(double));
    return predictive;
}

static ams_component *add_normal(ams_predictive *predictive, ams_transform transform, double weight,
                                 double mean, double latent_sd, double noise_sd) {
    ams_component *component = ams_predictive_add_component(predictive, 0, transform);
    for (size_t row = 0; row < predictive->row_count; row++) {
        component->weight[row] = weight;
        component->mean[row] = mean;
        component->latent_variance[row] = latent_sd * latent_sd;
        component->noise_variance[row] = noise_sd * noise_sd;
    }
    return component;
}

static const ams_range UNBOUNDED = {-INFINITY, INFINITY};
static const ams_transform IDENTITY = {.support = {-INFINITY, INFINITY}};
static const ams_transform LOGARITHM = {.support = {0, INFINITY}};

TEST(a_log_normal_has_its_tabulated_quantiles_and_density) {
    AMS_SCRATCH(arena);
    auto predictive = create_predictive(arena, 1, UNBOUNDED);
    add_normal(&predictive, LOGARITHM, 1, 1, 0.3, 0.4);
    ams_marginal marginal = ams_predictive_get_marginal(&predictive, 0, 0);
    assert_close(ams_marginal_compute_quantile(&marginal, 0.975), exp(1 + 0.5 * 1.959964), 1e-5);
    assert_close(ams_marginal_compute_density(&marginal, M_E), 0.3989423 / (0.5 * M_E), 1e-6);
    assert_close(ams_marginal_compute_probability(&marginal, (ams_range){-5, exp(1.5)}), 0.8413447,
                 1e-7);
    marginal.noise_factor = 0;
    assert_close(ams_marginal_compute_quantile(&marginal, 0.975), exp(1 + 0.3 * 1.959964), 1e-5);
}

TEST(a_mixture_of_separated_modes_has_its_quantiles_within_them) {
    AMS_SCRATCH(arena);
    auto predictive = create_predictive(arena, 1, UNBOUNDED);
    add_normal(&predictive, IDENTITY, 0.2, -100, 1, 0);
    add_normal(&predictive, LOGARITHM, 0.8, 3, 0, 0.1);
    const ams_marginal marginal = ams_predictive_get_marginal(&predictive, 0, 0);
    assert_close(ams_marginal_compute_quantile(&marginal, 0.1), -100, 1e-5);
    assert_close(ams_marginal_compute_quantile(&marginal, 0.6), exp(3), 1e-5);
    assert_close(ams_marginal_compute_probability(&marginal, (ams_range){-101, -99}),
                 0.2 * 0.6826895, 1e-7);
}

TEST(probability_beyond_a_bound_lies_at_the_bound) {
    AMS_SCRATCH(arena);
    auto predictive = create_predictive(arena, 1, (ams_range){-INFINITY, 1});
    add_normal(&predictive, IDENTITY, 1, 0, 1, 0);
    const ams_marginal marginal = ams_predictive_get_marginal(&predictive, 0, 0);
    assert_close(ams_marginal_compute_quantile(&marginal, 0.95), 1, 0);
    assert_close(ams_marginal_compute_probability(&marginal, (ams_range){1, 1}), 0.1586553, 1e-7);
    assert_close(ams_marginal_compute_probability(&marginal, (ams_range){1.1, INFINITY}), 0, 0);
}

/* Two rows with latent standard deviation 2 and correlation 0.6, and noise 1. */
static ams_predictive create_correlated_pair(ams_arena *arena) {
    static double loadings[] = {1, 0, 0.6, 0.8};
    auto predictive = create_predictive(arena, 2, UNBOUNDED);
    add_normal(&predictive, IDENTITY, 1, 10, 2, 1)->covariance =
        (ams_covariance){.left = {loadings, 2, 2}, .right = {loadings, 2, 2}};
    return predictive;
}

TEST(conditioning_follows_the_bivariate_normal) {
    AMS_SCRATCH(arena);
    auto predictive = create_correlated_pair(arena);
    const ams_component *component = predictive.mixtures->components;
    ams_predictive_condition(&predictive, 0, 0, 15);
    assert_close(predictive.value.at[1], 10 + 2.4 / 5 * 5, 1e-12);
    assert_close(component->latent_variance[1], 4 - 2.4 * 2.4 / 5, 1e-12);
    /* Two prints at one row weigh as one with half the noise variance. */
    ams_predictive_condition(&predictive, 0, 0, NAN);
    assert_close(component->latent_variance[1], 4 - 2.4 * 2.4 / 4.5, 1e-12);
    assert_close(predictive.value.at[1], 12.4, 1e-12);
}

TEST(a_measurement_reweights_the_components_by_bayes_rule) {
    AMS_SCRATCH(arena);
    auto predictive = create_predictive(arena, 1, UNBOUNDED);
    add_normal(&predictive, IDENTITY, 0.5, 0, 0, 1);
    add_normal(&predictive, IDENTITY, 0.5, 2, 0, 1);
    ams_predictive_condition(&predictive, 0, 0, 2);
    assert_close(predictive.mixtures->components[1].weight[0], 1 / (1 + exp(-2)), 1e-12);
}

TEST(joint_samples_have_the_latent_covariance_and_depend_on_the_seed_alone) {
    AMS_SCRATCH(arena);
    constexpr size_t sample_count = 20000;
    const ams_predictive predictive = create_correlated_pair(arena);
    ams_latent_samples runs[2];
    for (size_t run = 0; run < 2; run++) {
        runs[run] = ams_latent_samples_create(arena, &predictive, 0, sample_count, 7);
        ams_latent_samples_draw(&runs[run], 0);
        ams_latent_samples_draw(&runs[run], 1);
    }
    assert_memory_equal(runs[0].mean.at, runs[1].mean.at, 2 * sample_count * sizeof(double));
    double covariance = 0;
    for (size_t s = 0; s < sample_count; s++)
        covariance += (ams_latent_samples_get_value(runs, s, 0) - 10) *
                      (ams_latent_samples_get_value(runs, s, 1) - 10) / sample_count;
    assert_close(covariance, 2.4, 0.1);
    assert_close(ams_matrix_stats(runs->mean, 1).sd, 2, 0.04);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_log_normal_has_its_tabulated_quantiles_and_density),
        cmocka_unit_test(a_mixture_of_separated_modes_has_its_quantiles_within_them),
        cmocka_unit_test(probability_beyond_a_bound_lies_at_the_bound),
        cmocka_unit_test(conditioning_follows_the_bivariate_normal),
        cmocka_unit_test(a_measurement_reweights_the_components_by_bayes_rule),
        cmocka_unit_test(joint_samples_have_the_latent_covariance_and_depend_on_the_seed_alone),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
