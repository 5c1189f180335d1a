/* Each uncertain parameter is moved by one standard deviation, and the changes of a response, on a
 * logarithmic scale, are the factors of its covariance. */
#include "model/prior_predictive.h"

#include <cblas.h>

#include "model/simulated.h"

constexpr double NOISE_SD = 0.05;   /* between prints, on that scale */
constexpr double MIN_MARGIN = 0.01; /* between a bound and the end of the transform's support */

/* The support lies a little beyond the bounds, so that a value at a bound stays finite. */
static ams_transform create_transform(const ams_output *output) {
    const double margin = fmax(MIN_MARGIN, 2 * (output->column.plausible.lo - output->bounds.lo));
    return isfinite(output->bounds.lo) ? (ams_transform){.support = {output->bounds.lo - margin,
                                                                     output->bounds.hi + margin}}
                                       : ams_transform_from_link(nullptr);
}

/* Moves `parameter` up by one standard deviation, or down if it is nearer its upper limit than
 * that. Returns the direction, or 0 if the parameter is exact. */
static double perturb_parameter(ams_physics *physics, size_t parameter) {
    const ams_parameter *definition = &physics->process->parameters[parameter];
    const ams_parameter_prior prior = physics->priors[parameter];
    const double value = physics->values[parameter];
    if (!(prior.spread > 0) || isnan(value) ||
        (definition->in_solve && !ams_process_has_cheap_solve(physics->process)))
        return 0;
    const double raised = prior.logarithmic ? value * exp(prior.spread) : value + prior.spread;
    const double lowered = prior.logarithmic ? value / exp(prior.spread) : value - prior.spread;
    const bool can_rise = ams_within(raised, definition->allowed);
    physics->values[parameter] = can_rise ? raised : ams_clamp(lowered, definition->allowed);
    return can_rise ? 1 : -1;
}

/* The responses under `perturbed`, whose parameters leave the solver's `states` unchanged. */
static void respond_to_states(ams_simulator *simulator, const ams_physics *perturbed,
                              ams_matrix settings, ams_matrix states, ams_matrix responses) {
    for (size_t i = 0; i < settings.rows; i++) {
        double values[AMS_MAX_PARAMETERS];
        ams_simulator_values(simulator, perturbed, ams_row(settings, i), values);
        if (!isnan(*ams_row(states, i)))
            perturbed->process->respond(ams_row(settings, i), values, ams_row(states, i),
                                        ams_row(responses, i));
    }
}

/* Fills the rows from `first` on of `factors`, [outputs] of [rows][parameters], for `settings`,
 * which have one material. A row that cannot be solved keeps the factor 0. */
static ams_status compute_factors(const ams_predictive *out, const ams_schema *schema,
                                  ams_simulator *simulator, const ams_physics *physics,
                                  ams_matrix settings, size_t first, const ams_matrix *factors,
                                  ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_process *process = schema->process;
    const ams_physics resolved = ams_simulator_resolve_card(simulator, physics, settings.at);
    const ams_matrix responses =
        ams_matrix_missing(scratch, settings.rows, process->response_count);
    const ams_matrix states = ams_matrix_zeros(scratch, settings.rows, process->state_size);
    ams_error failure;
    bool is_stopped =
        ams_simulate_states(simulator, physics, settings, states, &failure) == AMS_STOPPED;
    for (size_t p = 0; p < process->parameter_count && !is_stopped; p++) {
        ams_physics perturbed = resolved;
        const double direction = perturb_parameter(&perturbed, p);
        if (direction == 0)
            continue;
        if (process->parameters[p].in_solve)
            is_stopped =
                ams_simulate(simulator, &perturbed, settings, responses, &failure) == AMS_STOPPED;
        else
            respond_to_states(simulator, &perturbed, settings, states, responses);
        for (size_t o = 0; o < schema->output_count; o++) {
            const ams_output *output = &schema->outputs[o];
            const ams_transform transform = create_transform(output);
            for (size_t i = 0; ams_is_simulated(schema, o) && i < settings.rows; i++) {
                const double change =
                    ams_transform_apply(&transform, ams_row(responses, i)[output->response]) -
                    ams_transform_apply(&transform, ams_row(out->value, first + i)[o]);
                ams_row(factors[o], first + i)[p] = isfinite(change) ? direction * change : 0;
            }
        }
    }
    return is_stopped ? ams_fail(err, AMS_STOPPED, "%s", failure.message) : AMS_OK;
}

static size_t count_rows_of_material(const ams_schema *schema, ams_matrix settings, size_t first) {
    if (schema->material == AMS_NONE)
        return settings.rows - first;
    const ams_hash material =
        ams_hash_add_numbers(0, ams_row(settings, first) + schema->material, 1);
    size_t end = first + 1;
    while (end < settings.rows &&
           ams_hash_add_numbers(0, ams_row(settings, end) + schema->material, 1) == material)
        end++;
    return end - first;
}

static void add_component(ams_predictive *out, const ams_schema *schema, size_t output,
                          ams_matrix factors) {
    if (cblas_dasum(factors.rows * factors.cols, factors.at, 1) == 0)
        return;
    ams_component *component =
        ams_predictive_add_component(out, output, create_transform(&schema->outputs[output]));
    const bool is_exact = ams_output_is_only_simulated(schema, output);
    component->covariance = (ams_covariance){.left = factors, .right = factors};
    for (size_t i = 0; i < factors.rows; i++) {
        const double value =
            ams_clamp(ams_row(out->value, i)[output], schema->outputs[output].bounds);
        component->mean[i] = ams_transform_apply(&component->transform, value);
        component->latent_variance[i] =
            cblas_ddot(factors.cols, ams_row(factors, i), 1, ams_row(factors, i), 1);
        component->noise_variance[i] = is_exact ? 0 : NOISE_SD * NOISE_SD;
    }
}

ams_status ams_predictive_add_priors(ams_predictive *out, const ams_schema *schema,
                                     ams_simulator *simulator, const ams_physics *physics,
                                     ams_matrix settings, ams_error *err) {
    if (out->detail == AMS_VALUES || physics->calibrated)
        return AMS_OK;
    ams_matrix *factors = ams_new(out->arena, ams_matrix, schema->output_count);
    for (size_t o = 0; o < schema->output_count; o++)
        factors[o] = ams_matrix_zeros(out->arena, settings.rows, schema->process->parameter_count);
    for (size_t first = 0, count = 0; first < settings.rows; first += count) {
        count = count_rows_of_material(schema, settings, first);
        AMS_TRY(compute_factors(out, schema, simulator, physics,
                                ams_matrix_slice(settings, first, count), first, factors, err));
    }
    for (size_t o = 0; o < schema->output_count; o++)
        add_component(out, schema, o, factors[o]);
    return AMS_OK;
}
