/* What a calibration says of each parameter. */
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "model/calibration/calibration.h"
#include "model/calibration/fit.h"

/* A parameter whose interval is still this share of its prior's is not pinned down. */
static const double LOOSE = 0.7;
static const double SURPRISING_SHIFT = 3;

/* Each draw costs a fit. TAIL of them lie beyond each end of the interval. */
enum { DRAWS = 50, TAIL = 2, MAX_SAMPLED_ROWS = 400 };

static const char *remark_on(double shift, ams_range interval) {
    if (fabs(shift) > SURPRISING_SHIFT)
        return "far outside its prior: check the material card and the units";
    return interval.hi - interval.lo > LOOSE * 2 * AMS_Z90 ? "not pinned down by the data" : "";
}

static ams_fit_diagnostic make_diagnostic(const ams_calibration_problem *problem,
                                          ams_calibration fit, size_t k, ams_range interval) {
    const ams_parameter *parameter =
        &problem->config->physics.process->parameters[problem->parameters[k]];
    const double centre = fit.centres[k], shift = fit.posterior.unknowns.mean[k];
    return (ams_fit_diagnostic){
        .name = parameter->name,
        .unit = parameter->unit,
        .value = ams_calibration_shift_parameter(problem, k, centre, shift),
        .lo = ams_calibration_shift_parameter(problem, k, centre, interval.lo),
        .hi = ams_calibration_shift_parameter(problem, k, centre, interval.hi),
        .prior_lo = ams_calibration_shift_parameter(problem, k, centre, -AMS_Z90),
        .prior_hi = ams_calibration_shift_parameter(problem, k, centre, AMS_Z90),
        .remark = remark_on(shift, interval)};
}

static ams_range laplace_interval(ams_gaussian shifts, size_t k) {
    const double half = AMS_Z90 * sqrt(ams_row(shifts.covariance, k)[k]);
    return (ams_range){shifts.mean[k] - half, shifts.mean[k] + half};
}

void ams_calibration_report(ams_arena *arena, const ams_model_config *config,
                            const double *calibration, ams_fit_diagnostics *diagnostics) {
    const ams_calibration_problem problem = ams_calibration_problem_create(config, (ams_matrix){0});
    const ams_calibration fit = ams_calibration_view(&problem, calibration);
    for (size_t k = 0; k < problem.parameter_count; k++)
        AMS_APPEND(arena, diagnostics->items, diagnostics->count,
                   make_diagnostic(&problem, fit, k, laplace_interval(fit.posterior.unknowns, k)));
}

/* A parameter that no measurement touches keeps its prior exactly. */
static ams_range sampled_interval(ams_gaussian shifts, ams_matrix draws, size_t k) {
    if (ams_row(shifts.covariance, k)[k] == 1)
        return laplace_interval(shifts, k);
    const double lo = gsl_stats_select(draws.at + k, draws.cols, DRAWS, TAIL);
    const double hi = gsl_stats_select(draws.at + k, draws.cols, DRAWS, DRAWS - 1 - TAIL);
    return (ams_range){fmin(lo, shifts.mean[k]), fmax(hi, shifts.mean[k])};
}

static bool resample(ams_calibration_data own, ams_calibration fit, ams_matrix draws) {
    if (draws.cols == 0 || own.x.rows == 0 || own.x.rows > MAX_SAMPLED_ROWS ||
        ams_calibration_affects_solve(own.problem))
        return false;
    ams_error ignored;
    const ams_regression problem = ams_calibration_create_regression(&own, fit.prior);
    return ams_regression_resample(&problem, fit.posterior, draws, &ignored) == AMS_OK;
}

void ams_calibration_report_sampled(ams_arena *arena, const ams_calibration_problem *problem,
                                    ams_workspace *workspace, const ams_training_set *training,
                                    const double *calibration, ams_fit_diagnostics *diagnostics) {
    AMS_SCRATCH(scratch);
    const ams_calibration fit = ams_calibration_view(problem, calibration);
    const ams_matrix draws = ams_matrix_zeros(scratch, DRAWS, problem->parameter_count);
    const ams_hash hash =
        ams_hash_add_text(ams_calibration_compute_hash(problem->config, training), "draws");
    if (!ams_cache_get(workspace->cache, hash, draws.at, DRAWS * draws.cols)) {
        const ams_calibration_data own =
            ams_calibration_select_inliers(scratch, problem, workspace->simulator, training, fit);
        if (!resample(own, fit, draws)) {
            ams_calibration_report(arena, problem->config, calibration, diagnostics);
            return;
        }
        ams_cache_put(workspace->cache, hash, draws.at, DRAWS * draws.cols);
    }
    for (size_t k = 0; k < draws.cols; k++)
        AMS_APPEND(
            arena, diagnostics->items, diagnostics->count,
            make_diagnostic(problem, fit, k, sampled_interval(fit.posterior.unknowns, draws, k)));
}
