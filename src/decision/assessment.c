#include "decision/assessment.h"

#include <string.h>

/* A search ends where the model is most optimistic, so its error there exceeds the error at a fixed
 * setting. This factor on the latent standard deviation restores the stated probability; see
 * docs/validation.md. */
constexpr double SELECTION_FACTOR = 1.45;

/* The probability that a discounted measurement is real: alone at its setting, and when a replicate
 * there contradicts it. */
constexpr double LONE_OUTLIER_CREDENCE = 0.5;
constexpr double CONTRADICTED_OUTLIER_CREDENCE = 0.1;
constexpr size_t MAX_NEIGHBOURS = 64;
constexpr double MIN_SQUARED_DISTANCE = 1e-4; /* in the inputs' ranges */

/* A discounted measurement that breaks a requirement. It speaks for the settings that are nearer to
 * it than to the other prints. */
typedef struct {
    const double *setting;
    ams_matrix neighbours; /* the nearest other prints that measure its output */
    double credence;
} violation;

struct ams_assessor {
    const ams_evaluator *evaluator;
    const ams_optimization_problem *problem;
    double *inverse_widths; /* [inputs], of the measured ranges */
    violation *violations;
    size_t violation_count;
};

static double compute_squared_distance(const ams_assessor *assessor, const double *a,
                                       const double *b) {
    const ams_schema *schema = assessor->problem->schema;
    double sum = 0;
    for (size_t i = 0; i < schema->input_count; i++) {
        const double gap = (a[i] - b[i]) * assessor->inverse_widths[i];
        if (gap != 0 && !isnan(gap))
            sum += schema->inputs[i].column.kind == AMS_LABEL ? 1 : gap * gap;
    }
    return sum;
}

static violation create_violation(ams_arena *arena, const ams_assessor *assessor,
                                  const ams_outlier *outlier) {
    AMS_SCRATCH(scratch);
    const ams_evaluator *evaluator = assessor->evaluator;
    const double *setting = ams_row(evaluator->measured, outlier->row);
    double *distances = ams_new(scratch, double, evaluator->measured.rows);
    size_t count = 0;
    for (size_t row = 0; row < evaluator->measured.rows; row++) {
        const bool counts =
            row != outlier->row && !isnan(ams_row(evaluator->measurements, row)[outlier->output]);
        distances[row] =
            counts ? compute_squared_distance(assessor, setting, ams_row(evaluator->measured, row))
                   : NAN;
        count += counts;
    }
    const size_t *order = ams_argsort(scratch, distances, evaluator->measured.rows);
    return (violation){
        setting, ams_matrix_take(arena, evaluator->measured, order, AMS_MIN(count, MAX_NEIGHBOURS)),
        distances[order[0]] == 0 ? CONTRADICTED_OUTLIER_CREDENCE : LONE_OUTLIER_CREDENCE};
}

const ams_assessor *ams_assessor_create(ams_arena *arena, const ams_evaluator *evaluator,
                                        const ams_optimization_problem *problem) {
    const size_t input_count = problem->schema->input_count;
    ams_assessor *assessor = ams_new(arena, ams_assessor, 1);
    *assessor =
        (ams_assessor){evaluator, problem, .inverse_widths = ams_new(arena, double, input_count)};
    for (size_t i = 0; evaluator->outliers.count > 0 && i < input_count; i++) {
        const ams_range seen = ams_matrix_stats(evaluator->measured, i).range;
        const bool counts = seen.lo < seen.hi && problem->schema->inputs[i].simulates == AMS_NONE;
        assessor->inverse_widths[i] = counts ? 1 / (seen.hi - seen.lo) : 0;
    }
    for (size_t i = 0; i < evaluator->outliers.count; i++)
        for (size_t r = 0; r < problem->requirement_count; r++) {
            const ams_outlier *outlier = &evaluator->outliers.items[i];
            const ams_requirement *requirement = &problem->requirements[r];
            if (requirement->quantity.kind == AMS_AN_OUTPUT &&
                requirement->quantity.index == outlier->output &&
                !ams_within(ams_row(evaluator->measurements, outlier->row)[outlier->output],
                            requirement->interval))
                AMS_APPEND(arena, assessor->violations, assessor->violation_count,
                           create_violation(arena, assessor, outlier));
        }
    return assessor;
}

/* Shepard's weight, with the inverse fourth power of the distance. */
static double compute_proximity(const ams_assessor *assessor, const double *a, const double *b) {
    const double squared = MIN_SQUARED_DISTANCE + compute_squared_distance(assessor, a, b);
    return 1 / (squared * squared);
}

double ams_assessor_compute_outlier_factor(const ams_assessor *assessor, const double *setting) {
    double factor = 1;
    for (size_t i = 0; i < assessor->violation_count; i++) {
        const violation *v = &assessor->violations[i];
        const double own = compute_proximity(assessor, setting, v->setting);
        double total = own;
        for (size_t row = 0; row < v->neighbours.rows; row++)
            total += compute_proximity(assessor, setting, ams_row(v->neighbours, row));
        factor *= 1 - v->credence * own / total;
    }
    return factor;
}

size_t ams_assessment_size(const ams_optimization_problem *problem) {
    return 2 + problem->objective_count + 2 * problem->requirement_count;
}

ams_assessment ams_assessment_view(const ams_optimization_problem *problem, double *cells) {
    double *deficits = cells + 2 + problem->objective_count;
    return (ams_assessment){cells, cells + 2, cells + 1, deficits,
                            deficits + problem->requirement_count};
}

static double compute_probability(const ams_schema *schema, const ams_requirement *requirement,
                                  const ams_predictive *predictive, size_t row) {
    ams_marginal marginal =
        ams_predictive_get_marginal(predictive, row, requirement->quantity.index);
    if (schema->outputs[requirement->quantity.index].is_binary)
        return marginal.value * ams_within(1, requirement->interval) +
               (1 - marginal.value) * ams_within(0, requirement->interval);
    marginal.latent_factor = SELECTION_FACTOR;
    return ams_marginal_compute_probability(&marginal, requirement->interval);
}

/* The root mean square over the components, each linearised at its mean. */
static double estimate_sd(const ams_predictive *predictive, size_t row, size_t output) {
    const ams_mixture *mixture = &predictive->mixtures[output];
    double variance = 0;
    for (size_t k = 0; predictive->detail > AMS_VALUES && k < mixture->component_count; k++) {
        const ams_component *component = &mixture->components[k];
        if (component->weight[row] > 0)
            variance += component->weight[row] *
                        (component->latent_variance[row] + component->noise_variance[row]) *
                        pow(ams_transform_compute_inverse_slope(&component->transform,
                                                                component->mean[row]),
                            2);
    }
    return sqrt(variance);
}

static void assess_rows(const void *context, ams_matrix x, const ams_predictive *predictive,
                        ams_matrix cells) {
    const ams_assessor *assessor = context;
    const ams_optimization_problem *problem = assessor->problem;
    const ams_schema *schema = problem->schema;
    const bool requires_success = ams_problem_requires_success(problem);
    for (size_t row = 0; row < x.rows; row++) {
        const ams_assessment own = ams_assessment_view(problem, ams_row(cells, row));
        const double *setting = ams_row(x, row), *values = ams_row(predictive->value, row);
        *own.probability =
            !ams_is_answered(predictive->value, row)
                ? NAN
                : ams_assessor_compute_outlier_factor(assessor, setting) *
                      (requires_success
                           ? ams_predictive_get_marginal(predictive, row, (size_t)schema->success)
                                 .value
                           : 1);
        for (size_t i = 0; i < problem->objective_count; i++)
            own.gains[i] = ams_objective_compute_gain(
                &problem->objectives[i],
                ams_quantity_get_value(schema, &problem->objectives[i].quantity, setting, values));
        *own.gain_sd =
            problem->objective_count > 0 && problem->objectives->quantity.kind == AMS_AN_OUTPUT
                ? estimate_sd(predictive, row, problem->objectives->quantity.index)
                : 0;
        for (size_t r = 0; r < problem->requirement_count; r++) {
            const ams_requirement *requirement = &problem->requirements[r];
            const double value =
                ams_quantity_get_value(schema, &requirement->quantity, setting, values);
            const bool is_uncertain = ams_requirement_is_uncertain(schema, requirement);
            own.deficits[r] =
                fmax(requirement->interval.lo - value, value - requirement->interval.hi);
            own.probabilities[r] = is_uncertain
                                       ? compute_probability(schema, requirement, predictive, row)
                                       : own.deficits[r] <= 0;
            *own.probability *= isnan(value) ? NAN : is_uncertain ? own.probabilities[r] : 1;
        }
    }
}

/* Each setting, followed by the corners of its box of tolerances. */
static ams_matrix add_drifted_settings(ams_arena *arena, const ams_optimization_problem *problem,
                                       ams_matrix x, size_t copy_count) {
    const ams_matrix drifted = ams_matrix_zeros(arena, x.rows * copy_count, x.cols);
    for (size_t row = 0; row < drifted.rows; row++) {
        double *setting =
            memcpy(ams_row(drifted, row), ams_row(x, row / copy_count), x.cols * sizeof *setting);
        for (size_t t = 0; row % copy_count > 0 && t < problem->tolerance_count; t++) {
            const ams_tolerance *tolerance = &problem->tolerances[t];
            const ams_range plausible = problem->schema->inputs[tolerance->input].column.plausible;
            double *value = &setting[tolerance->input];
            *value += ((row % copy_count - 1) >> t & 1 ? 1 : -1) * tolerance->amount *
                      (tolerance->is_relative ? fabs(*value) : 1);
            *value = plausible.lo < plausible.hi ? ams_clamp(*value, plausible) : *value;
        }
    }
    return drifted;
}

static void keep_worse(const ams_optimization_problem *problem, ams_assessment drifted,
                       ams_assessment worst) {
    if (!(*drifted.probability >= *worst.probability) && !isnan(*worst.probability))
        *worst.probability = *drifted.probability;
    for (size_t r = 0; r < problem->requirement_count; r++) {
        worst.deficits[r] = fmax(worst.deficits[r], drifted.deficits[r]);
        worst.probabilities[r] = fmin(worst.probabilities[r], drifted.probabilities[r]);
    }
}

ams_status ams_assessor_assess(ams_arena *arena, const ams_assessor *assessor, ams_matrix x,
                               ams_matrix *assessments, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_optimization_problem *problem = assessor->problem;
    const size_t copy_count =
        problem->tolerance_count ? 1 + ((size_t)1 << problem->tolerance_count) : 1;
    const ams_matrix cells =
        ams_matrix_zeros(scratch, x.rows * copy_count, ams_assessment_size(problem));
    bool needs_marginals = ams_problem_is_uncertain(problem);
    for (size_t i = 0; i < problem->objective_count; i++)
        needs_marginals |= problem->objectives[i].sign == 0;
    AMS_TRY(ams_evaluator_reduce(
        assessor->evaluator, add_drifted_settings(scratch, problem, x, copy_count),
        needs_marginals ? AMS_MARGINALS : AMS_VALUES, assess_rows, assessor, cells, err));
    *assessments = ams_matrix_zeros(arena, x.rows, cells.cols);
    for (size_t row = 0; row < x.rows; row++) {
        double *worst = memcpy(ams_row(*assessments, row), ams_row(cells, row * copy_count),
                               cells.cols * sizeof *worst);
        for (size_t copy = 1; copy < copy_count; copy++)
            keep_worse(problem,
                       ams_assessment_view(problem, ams_row(cells, row * copy_count + copy)),
                       ams_assessment_view(problem, worst));
    }
    return AMS_OK;
}
