#include "decision/signal.h"

#include "model/joint.h"

constexpr size_t SAMPLE_COUNT = 1024;
constexpr size_t SURVEY_ROWS = 64;
constexpr double MIN_PROBABILITY = 0.92;

/* A smaller difference is none, in standard deviations of a print's noise. */
constexpr double MIN_DIFFERENCE = 0.25;

/* `pair` holds the best setting and the worst. */
static ams_status compute_probability_of_difference(const ams_evaluator *evaluator, size_t output,
                                                    ams_matrix pair, double *probability,
                                                    ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_predictive predictive;
    AMS_TRY(
        ams_evaluator_predict_distribution(scratch, evaluator, pair, AMS_JOINT, &predictive, err));
    const double difference =
        ams_row(predictive.value, 0)[output] - ams_row(predictive.value, 1)[output];
    *probability = fabs(difference) > 0;
    if (*probability == 0 || predictive.mixtures[output].component_count == 0)
        return AMS_OK;
    auto samples =
        ams_latent_samples_create(scratch, &predictive, output, SAMPLE_COUNT, evaluator->seed);
    ams_latent_samples_draw(&samples, 0);
    ams_latent_samples_draw(&samples, 1);
    *probability = 0;
    for (size_t s = 0; s < SAMPLE_COUNT; s++) {
        const double *latent = ams_row(samples.mean, s),
                     *noise = samples.components[s]->noise_variance;
        *probability += (copysign(1, difference) * (latent[0] - latent[1]) >
                         MIN_DIFFERENCE * sqrt(fmin(noise[0], noise[1]))) /
                        (double)SAMPLE_COUNT;
    }
    return AMS_OK;
}

/* Tests the rows of `x` at which `column` of `scores` is highest and lowest. */
static ams_status test_extremes(const ams_evaluator *evaluator, size_t output, ams_matrix x,
                                ams_matrix scores, size_t column, bool *has_signal,
                                ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_column_stats stats = ams_matrix_stats(scores, column);
    size_t pair[2] = {};
    for (size_t row = 0; row < x.rows; row++) {
        pair[0] = ams_row(scores, row)[column] == stats.range.hi ? row : pair[0];
        pair[1] = ams_row(scores, row)[column] == stats.range.lo ? row : pair[1];
    }
    double probability = 1;
    if (stats.count > 0)
        AMS_TRY(compute_probability_of_difference(
            evaluator, output, ams_matrix_take(scratch, x, pair, 2), &probability, err));
    *has_signal = probability >= MIN_PROBABILITY;
    return AMS_OK;
}

ams_status ams_test_outputs_for_signal(const ams_evaluator *evaluator, bool *has_signal,
                                       ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_matrix x = ams_evaluator_map_points(
        scratch, evaluator, ams_evaluator_sample_points(scratch, evaluator, SURVEY_ROWS), nullptr);
    ams_predictive predictive;
    AMS_TRY(
        ams_evaluator_predict_distribution(scratch, evaluator, x, AMS_VALUES, &predictive, err));
    for (size_t output = 0; output < predictive.output_count; output++)
        AMS_TRY(test_extremes(evaluator, output, x, predictive.value, output, &has_signal[output],
                              err));
    return AMS_OK;
}

ams_status ams_test_for_signal(const ams_evaluator *evaluator,
                               const ams_optimization_problem *problem, ams_matrix x,
                               ams_matrix assessments, bool *has_signal, ams_error *err) {
    const size_t first_gain =
        (size_t)(ams_assessment_view(problem, assessments.at).gains - assessments.at);
    *has_signal = x.rows < 2; /* there is nothing to choose between */
    for (size_t i = 0; i < problem->objective_count && !*has_signal; i++) {
        const ams_quantity *quantity = &problem->objectives[i].quantity;
        *has_signal = quantity->kind != AMS_AN_OUTPUT;
        if (!*has_signal)
            AMS_TRY(test_extremes(evaluator, quantity->index, x, assessments, first_gain + i,
                                  has_signal, err));
    }
    return AMS_OK;
}
