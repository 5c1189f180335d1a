#include "model/calibration/data.h"

#include <string.h>

#include "base/hash_map.h"

/* The noise's prior: errors of about a tenth, with the weight of two rows. */
constexpr double NOISE_SD = 0.1;
constexpr double NOISE_ROWS = 2;

/* The search for the best mode screens STARTS, descends from TRIES, and sees SEARCH_ROWS rows. */
enum { STARTS = 48, TRIES = 2, SEARCH_ROWS = 48 };

/* Keeps at most `max_count` rows, evenly spread. */
static ams_calibration_data thin_rows(ams_arena *arena, ams_calibration_data data,
                                      size_t max_count) {
    const size_t count = AMS_MIN(max_count, data.x.rows);
    size_t *rows = ams_new(arena, size_t, count);
    ams_hash_map settings = {};
    data.first_rows = ams_new(arena, size_t, count);
    for (size_t i = 0; i < count; i++) {
        rows[i] = i * data.x.rows / count;
        data.first_rows[i] = ams_hash_map_insert(
            arena, &settings, ams_hash_add_numbers(0, ams_row(data.x, rows[i]), data.x.cols), i);
    }
    data.x = ams_matrix_take(arena, data.x, rows, count);
    data.scores = ams_matrix_take(arena, data.scores, rows, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = data.training_rows[rows[i]];
    data.training_rows = rows;
    return data;
}

ams_calibration_data ams_calibration_data_create(ams_arena *arena,
                                                 const ams_calibration_problem *problem,
                                                 ams_simulator *simulator,
                                                 const ams_training_set *training, size_t first,
                                                 size_t count) {
    AMS_SCRATCH(scratch);
    ams_matrix scores = ams_matrix_zeros(scratch, count, problem->output_count);
    size_t *rows = ams_new(scratch, size_t, count);
    scores.rows = 0;
    for (size_t i = first; i < first + count; i++) {
        bool measured = false;
        for (size_t o = 0; o < scores.cols; o++) {
            const double value = ams_row(training->y, i)[problem->outputs[o]];
            ams_row(scores, scores.rows)[o] = ams_calibration_transform_output(problem, o, value);
            measured |= !isnan(value);
        }
        if (measured)
            rows[scores.rows++] = i;
    }
    const ams_matrix x = ams_matrix_take(scratch, training->x, rows, scores.rows);
    return thin_rows(arena,
                     (ams_calibration_data){problem, simulator, x, scores, .training_rows = rows},
                     AMS_CALIBRATION_MAX_ROWS);
}

static void add_basis(const ams_calibration_data *data, size_t row, const double *unknowns,
                      double *scores, ams_matrix slopes) {
    const size_t weights = data->basis.cols, shifts = data->problem->parameter_count;
    for (size_t o = 0; o < data->scores.cols; o++) {
        const double *basis = ams_row(data->basis, o * data->x.rows + row);
        const size_t first = shifts + o * weights;
        for (size_t j = 0; j < weights; j++)
            scores[o] += basis[j] * unknowns[first + j];
        if (slopes.at) {
            memset(ams_row(slopes, o) + shifts, 0, (slopes.cols - shifts) * sizeof(double));
            memcpy(ams_row(slopes, o) + first, basis, weights * sizeof(double));
        }
    }
}

static ams_status evaluate_forward_model(void *context, const double *unknowns, ams_matrix fitted,
                                         ams_matrix slopes, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_calibration_data *data = context;
    ams_forward_solution solution;
    AMS_TRY(ams_forward_solution_create(scratch, data->problem, data->simulator, data->x, unknowns,
                                        slopes.at != nullptr, &solution, err));
    for (size_t i = 0; i < fitted.rows; i++) {
        const ams_matrix row_slopes =
            slopes.at ? ams_matrix_slice(slopes, i * fitted.cols, fitted.cols) : slopes;
        const size_t first = data->first_rows[i];
        if (first < i) {
            memcpy(ams_row(fitted, i), ams_row(fitted, first), fitted.cols * sizeof(double));
            if (slopes.at)
                memcpy(row_slopes.at, ams_row(slopes, first * fitted.cols),
                       fitted.cols * slopes.cols * sizeof(double));
            continue;
        }
        ams_forward_solution_evaluate(&solution, i, ams_row(fitted, i), row_slopes);
        if (data->basis.cols)
            add_basis(data, i, unknowns, ams_row(fitted, i), row_slopes);
    }
    return AMS_OK;
}

ams_regression ams_calibration_create_regression(ams_calibration_data *data, ams_gaussian prior) {
    return (ams_regression){data->scores,           prior, NOISE_SD, NOISE_ROWS,
                            evaluate_forward_model, data};
}

/* The prior's centre, and then draws from it. They leave alone what would need a new solve. */
static ams_matrix draw_starts(ams_arena *arena, const ams_calibration_problem *problem,
                              ams_gaussian prior) {
    const ams_parameter *parameters = problem->config->schema->process->parameters;
    const ams_matrix starts = ams_matrix_zeros(arena, STARTS, problem->parameter_count);
    ams_random random = {0, 0};
    for (size_t s = 0; s < starts.rows; s++)
        for (size_t k = 0; k < starts.cols; k++) {
            const bool held = s == 0 || parameters[problem->parameters[k]].in_solve;
            const double sd = held ? 0 : sqrt(ams_row(prior.covariance, k)[k]);
            ams_row(starts, s)[k] = prior.mean[k] + sd * ams_random_normal(&random);
        }
    return starts;
}

ams_status ams_calibration_data_fit(ams_calibration_data data, ams_gaussian prior,
                                    ams_posterior posterior, ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_calibration_data sample = thin_rows(scratch, data, SEARCH_ROWS);
    const ams_matrix starts = draw_starts(scratch, data.problem, prior);
    ams_regression problem = ams_calibration_create_regression(&sample, prior);
    AMS_TRY(ams_regression_fit(&problem, starts, TRIES, posterior, err));
    if (sample.x.rows == data.x.rows)
        return AMS_OK;
    memcpy(starts.at, posterior.unknowns.mean, starts.cols * sizeof(double));
    problem = ams_calibration_create_regression(&data, prior);
    return ams_regression_fit(&problem, ams_matrix_slice(starts, 0, 1), 0, posterior, err);
}
