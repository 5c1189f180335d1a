#include "model/calibration/forward_model.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "model/simulated.h"

constexpr double DEFAULT_ERROR_MARGIN = 0.05;

/* Steps for differences. A solver's own error would swamp the smaller one. */
static const double FINITE_DIFFERENCE_STEP = 1e-4, SOLVER_DIFFERENCE_STEP = 1e-2;

static ams_range get_bounds(const ams_calibration_problem *problem, size_t o) {
    const ams_schema *schema = problem->config->schema;
    return schema->process->responses[schema->outputs[problem->outputs[o]].response].bounds;
}

static const ams_parameter *get_parameter(const ams_calibration_problem *problem, size_t k) {
    return &problem->config->physics.process->parameters[problem->parameters[k]];
}

static bool has_column(const ams_schema *schema, size_t parameter) {
    for (size_t i = 0; i < schema->input_count; i++)
        if (schema->inputs[i].parameter == (int)parameter)
            return true;
    return false;
}

/* Of the measured cells, so that one mistyped cell does not move it. 0 without any. */
static double compute_median(ams_matrix y, size_t output) {
    AMS_SCRATCH(scratch);
    double *values = ams_new(scratch, double, y.rows);
    size_t count = 0;
    for (size_t i = 0; i < y.rows; i++)
        if (!isnan(ams_row(y, i)[output]))
            values[count++] = ams_row(y, i)[output];
    return gsl_stats_median(values, 1, count);
}

ams_calibration_problem ams_calibration_problem_create(const ams_model_config *config,
                                                       ams_matrix y) {
    const ams_schema *schema = config->schema;
    ams_calibration_problem problem = {.config = config};
    for (size_t p = 0; p < schema->process->parameter_count; p++) {
        const ams_parameter_prior *parameter_prior = &config->physics.priors[p];
        if (parameter_prior->calibrate && parameter_prior->spread > 0 && !has_column(schema, p) &&
            (!schema->process->uses_parameter ||
             schema->process->uses_parameter(schema, config->physics.values, p)))
            problem.parameters[problem.parameter_count++] = p;
    }
    for (size_t output = 0; output < schema->output_count; output++) {
        if (!ams_is_simulated(schema, output))
            continue;
        const size_t o = problem.output_count++;
        problem.outputs[o] = output;
        const ams_range bounds = get_bounds(&problem, o);
        const double top = isinf(bounds.hi) ? compute_median(y, output) : bounds.hi;
        const double margin =
            schema->process->responses[schema->outputs[output].response].error_margin;
        problem.margins[o] =
            (margin > 0 ? margin : DEFAULT_ERROR_MARGIN) * (top > bounds.lo ? top - bounds.lo : 1);
    }
    return problem;
}

bool ams_calibration_affects_solve(const ams_calibration_problem *problem) {
    for (size_t k = 0; k < problem->parameter_count; k++)
        if (get_parameter(problem, k)->in_solve)
            return true;
    return false;
}

double ams_calibration_shift_parameter(const ams_calibration_problem *problem, size_t k,
                                       double value, double shift) {
    const ams_parameter_prior *parameter_prior =
        &problem->config->physics.priors[problem->parameters[k]];
    const double move = parameter_prior->spread * shift;
    return ams_clamp(parameter_prior->logarithmic ? value * exp(move) : value + move,
                     get_parameter(problem, k)->allowed);
}

ams_transform ams_calibration_get_transform(const ams_calibration_problem *problem, size_t o) {
    const ams_range bounds = get_bounds(problem, o);
    return (ams_transform){
        .support = {bounds.lo - problem->margins[o], bounds.hi + problem->margins[o]}};
}

double ams_calibration_transform_output(const ams_calibration_problem *problem, size_t o,
                                        double value) {
    const ams_transform transform = ams_calibration_get_transform(problem, o);
    const double inset = problem->margins[o] / 2;
    return ams_transform_apply(
        &transform,
        ams_clamp(value, (ams_range){transform.support.lo + inset, transform.support.hi - inset}));
}

/* How many rows from `first` on may share one physics. */
static size_t run_length(const ams_calibration_problem *problem, ams_matrix x, size_t first) {
    const int material = problem->config->schema->material;
    if (!ams_calibration_affects_solve(problem) || material == AMS_NONE)
        return x.rows - first;
    size_t end = first + 1;
    while (end < x.rows && ams_row(x, end)[material] == ams_row(x, first)[material])
        end++;
    return end - first;
}

/* Every parameter is shifted, since an emulator judges its error by the responses. */
static ams_physics physics_for_solve(const ams_forward_solution *solution, const double *setting,
                                     size_t perturbed) {
    const ams_calibration_problem *problem = solution->problem;
    ams_physics physics = problem->config->physics;
    double values[AMS_MAX_PARAMETERS];
    ams_simulator_values(solution->simulator, &physics, setting, values);
    for (size_t k = 0; k < problem->parameter_count; k++) {
        const size_t p = problem->parameters[k];
        const double shift = solution->shifts[k] + (k == perturbed ? SOLVER_DIFFERENCE_STEP : 0);
        physics.values[p] = ams_calibration_shift_parameter(problem, k, values[p], shift);
        physics.priors[p].pinned = true;
    }
    return physics;
}

static ams_status solve(const ams_forward_solution *solution, size_t perturbed, ams_matrix states,
                        ams_error *err) {
    ams_status first_failure = AMS_OK;
    for (size_t i = 0, rows; i < states.rows; i += rows) {
        ams_error run_err;
        rows = run_length(solution->problem, solution->x, i);
        const ams_physics physics = physics_for_solve(solution, ams_row(solution->x, i), perturbed);
        const ams_status status = ams_simulate_states(solution->simulator, &physics,
                                                      ams_matrix_slice(solution->x, i, rows),
                                                      ams_matrix_slice(states, i, rows), &run_err);
        if (status == AMS_STOPPED || (status != AMS_OK && first_failure == AMS_OK)) {
            first_failure = status;
            *err = run_err;
        }
        if (status == AMS_STOPPED)
            break;
    }
    return first_failure;
}

ams_status ams_forward_solution_create(ams_arena *arena, const ams_calibration_problem *problem,
                                       ams_simulator *simulator, ams_matrix x, const double *shifts,
                                       bool with_slopes, ams_forward_solution *solution,
                                       ams_error *err) {
    const ams_process *process = problem->config->schema->process;
    *solution = (ams_forward_solution){
        problem, simulator,
        x,       ams_matrix_zeros(arena, x.rows, process->state_size),
        shifts,  .responses = ams_new(arena, double, process->response_count)};
    for (size_t k = 0; k < problem->parameter_count && with_slopes; k++) {
        if (!get_parameter(problem, k)->in_solve)
            continue;
        solution->perturbed_states[k] = ams_matrix_zeros(arena, x.rows, process->state_size);
        if (solve(solution, k, solution->perturbed_states[k], err) == AMS_STOPPED)
            return AMS_STOPPED;
    }
    return solve(solution, SIZE_MAX, solution->states, err);
}

static void respond(const ams_forward_solution *solution, size_t row, const double *values,
                    ams_matrix states, double *scores) {
    const ams_calibration_problem *problem = solution->problem;
    const ams_schema *schema = problem->config->schema;
    const bool solved = !isnan(ams_row(states, row)[0]);
    if (solved)
        schema->process->respond(ams_row(solution->x, row), values, ams_row(states, row),
                                 solution->responses);
    for (size_t o = 0; o < problem->output_count; o++) {
        const int response = schema->outputs[problem->outputs[o]].response;
        scores[o] =
            solved ? ams_calibration_transform_output(problem, o, solution->responses[response])
                   : NAN;
    }
}

void ams_forward_solution_evaluate(const ams_forward_solution *solution, size_t row, double *scores,
                                   ams_matrix slopes) {
    const ams_calibration_problem *problem = solution->problem;
    double values[AMS_MAX_PARAMETERS], centres[AMS_MAX_PARAMETERS], perturbed[AMS_MAX_OUTPUTS];
    ams_simulator_values(solution->simulator, &problem->config->physics, ams_row(solution->x, row),
                         values);
    for (size_t k = 0; k < problem->parameter_count; k++) {
        centres[k] = values[problem->parameters[k]];
        values[problem->parameters[k]] =
            ams_calibration_shift_parameter(problem, k, centres[k], solution->shifts[k]);
    }
    respond(solution, row, values, solution->states, scores);
    for (size_t k = 0; k < problem->parameter_count && slopes.at; k++) {
        const bool in_solve = get_parameter(problem, k)->in_solve;
        const double difference_step = in_solve ? SOLVER_DIFFERENCE_STEP : FINITE_DIFFERENCE_STEP;
        double *value = &values[problem->parameters[k]];
        const double held = *value;
        *value = ams_calibration_shift_parameter(problem, k, centres[k],
                                                 solution->shifts[k] + difference_step);
        respond(solution, row, values, in_solve ? solution->perturbed_states[k] : solution->states,
                perturbed);
        *value = held;
        for (size_t o = 0; o < problem->output_count; o++) {
            const double slope = (perturbed[o] - scores[o]) / difference_step;
            ams_row(slopes, o)[k] = isnan(slope) ? 0 : slope; /* nudged past what can be solved */
        }
    }
}
