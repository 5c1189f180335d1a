#include "model/calibration/calibration.h"

#include <math.h>
#include <string.h>

#include "model/calibration/fit.h"

/* The correlation between the shifts of the user's machine and those of the related rows. */
constexpr double MACHINE_CORRELATION = 0.8;

/* The related rows count only if they raise the log evidence of the user's rows by this much. */
constexpr double MIN_LOG_BAYES_FACTOR = 1;

constexpr size_t OUTLIERS_SIZE = sizeof(ams_discounted_cells) / sizeof(double);

static size_t compute_size(const ams_calibration_problem *problem) {
    const size_t count = problem->parameter_count;
    return count * (count + 3) + OUTLIERS_SIZE + ams_posterior_size(count, problem->output_count);
}

size_t ams_calibration_size(const ams_model_config *config) {
    const ams_calibration_problem problem = ams_calibration_problem_create(config, (ams_matrix){0});
    return compute_size(&problem);
}

ams_calibration ams_calibration_view(const ams_calibration_problem *problem,
                                     const double *numbers) {
    const size_t count = problem->parameter_count;
    double *at = (double *)numbers;
    return (ams_calibration){
        at,
        at + count,
        {at + 2 * count, {at + 3 * count, count, count}},
        (ams_discounted_cells *)(at + count * (count + 3)),
        ams_posterior_view(at + count * (count + 3) + OUTLIERS_SIZE, count, problem->output_count)};
}

ams_calibration_problem ams_calibration_create_problem(const ams_model_config *config,
                                                       const ams_training_set *training) {
    return ams_calibration_problem_create(
        config, config->use_related && training->target_row_count == 0
                    ? training->y
                    : ams_matrix_slice(training->y, 0, training->target_row_count));
}

ams_calibration_data ams_calibration_select_inliers(ams_arena *arena,
                                                    const ams_calibration_problem *problem,
                                                    ams_simulator *simulator,
                                                    const ams_training_set *training,
                                                    ams_calibration fit) {
    const ams_calibration_data data = ams_calibration_data_create(
        arena, problem, simulator, training, 0, training->target_row_count);
    for (size_t k = 0, i = 0; k < (size_t)fit.outliers->count; k++) {
        while (data.training_rows[i] < (size_t)fit.outliers->cells[k].row)
            i++;
        ams_row(data.scores, i)[(size_t)fit.outliers->cells[k].output] = NAN;
    }
    return data;
}

/* Fills `prior` with what the posterior of an `other` machine's shifts says of this machine's, when
 * both come from the standard prior. */
static void transfer_posterior_to_prior(ams_gaussian other, ams_gaussian prior) {
    for (size_t i = 0; i < other.covariance.rows; i++) {
        prior.mean[i] = MACHINE_CORRELATION * other.mean[i];
        for (size_t j = 0; j < other.covariance.cols; j++)
            ams_row(prior.covariance, i)[j] =
                (i == j) + MACHINE_CORRELATION * MACHINE_CORRELATION *
                               (ams_row(other.covariance, i)[j] - (i == j));
    }
}

static void store_centres(const ams_calibration_data *data, ams_calibration fit) {
    const ams_calibration_problem *problem = data->problem;
    const ams_physics *physics = &problem->config->physics;
    for (size_t k = 0; k < problem->parameter_count; k++) {
        fit.centres[k] = physics->values[problem->parameters[k]];
        fit.shared[k] = 1;
    }
    for (size_t i = 0; i < data->x.rows; i++) {
        double values[AMS_MAX_PARAMETERS];
        ams_simulator_values(data->simulator, physics, ams_row(data->x, i), values);
        for (size_t k = 0; k < problem->parameter_count; k++)
            if (i == 0)
                fit.centres[k] = values[problem->parameters[k]];
            else if (values[problem->parameters[k]] != fit.centres[k])
                fit.shared[k] = 0;
    }
}

static ams_status calibrate(const ams_calibration_problem *problem, ams_simulator *simulator,
                            const ams_training_set *training, ams_calibration fit, ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t others =
        problem->config->use_related ? training->x.rows - training->target_row_count : 0;
    const ams_calibration_data own = ams_calibration_data_create(
        scratch, problem, simulator, training, 0, training->target_row_count);
    const ams_calibration_data related = ams_calibration_data_create(
        scratch, problem, simulator, training, training->target_row_count, others);
    store_centres(own.x.rows ? &own : &related, fit);
    ams_gaussian_copy(ams_gaussian_standard(scratch, problem->parameter_count), fit.prior);
    AMS_TRY(ams_calibration_fit_robustly(own, fit.prior, fit.posterior, fit.outliers, err));
    if (related.x.rows == 0)
        return AMS_OK;
    const ams_calibration transferred =
        ams_calibration_view(problem, ams_new(scratch, double, compute_size(problem)));
    AMS_TRY(ams_calibration_fit_robustly(related, fit.prior, transferred.posterior,
                                         transferred.outliers, err));
    transfer_posterior_to_prior(transferred.posterior.unknowns, transferred.prior);
    AMS_TRY(ams_calibration_fit_robustly(own, transferred.prior, transferred.posterior,
                                         transferred.outliers, err));
    if (own.x.rows == 0 ||
        *transferred.posterior.log_evidence > *fit.posterior.log_evidence + MIN_LOG_BAYES_FACTOR) {
        ams_gaussian_copy(transferred.prior, fit.prior);
        ams_posterior_copy(transferred.posterior, fit.posterior);
        *fit.outliers = *transferred.outliers;
    }
    return AMS_OK;
}

ams_hash ams_calibration_compute_hash(const ams_model_config *config,
                                      const ams_training_set *training) {
    const ams_hash hash =
        ams_hash_add_text(ams_physics_compute_hash(&config->physics), "calibration");
    return ams_hash_add(ams_hash_add(hash, training->hash), config->use_related);
}

ams_status ams_calibration_fit(const ams_model_config *config, ams_workspace *workspace,
                               const ams_training_set *training, double *calibration,
                               ams_error *err) {
    const ams_calibration_problem problem = ams_calibration_create_problem(config, training);
    const ams_hash hash = ams_calibration_compute_hash(config, training);
    if (ams_cache_get(workspace->cache, hash, calibration, compute_size(&problem)))
        return AMS_OK;
    AMS_TRY(calibrate(&problem, workspace->simulator, training,
                      ams_calibration_view(&problem, calibration), err));
    ams_cache_put(workspace->cache, hash, calibration, compute_size(&problem));
    return AMS_OK;
}

/* Where the rows' cards differ, one value cannot stand for all, and each card keeps its own. */
ams_physics ams_calibration_physics(const ams_model_config *config, const double *calibration) {
    const ams_calibration_problem problem = ams_calibration_problem_create(config, (ams_matrix){0});
    const ams_calibration fit = ams_calibration_view(&problem, calibration);
    ams_physics physics = config->physics;
    for (size_t k = 0; k < problem.parameter_count; k++) {
        const size_t p = problem.parameters[k];
        const double centre = fit.shared[k] ? fit.centres[k] : physics.values[p];
        physics.values[p] =
            ams_calibration_shift_parameter(&problem, k, centre, fit.posterior.unknowns.mean[k]);
        physics.priors[p].pinned = fit.shared[k];
    }
    physics.calibrated = true;
    return physics;
}
