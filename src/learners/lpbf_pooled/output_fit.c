/* A fit has three passes: every group's window; one Gaussian process per alloy on the residuals, of
 * which the part that its groups share is kept; and every group's posterior, given that part. */
#include <cblas.h>
#include <math.h>
#include <string.h>

#include "base/cancellation.h"
#include "learners/lpbf_pooled/output_layout.h"

constexpr size_t MIN_ROWS_FOR_LENGTHS = 12; /* a smaller group keeps its prior's lengths */
constexpr double MIN_PROBABILITY = 1e-5;    /* of a candidate that is kept */
constexpr double IGNORED_ROW_NOISE = 1e4;   /* multiplies the noise of a row that must not count */
/* Lengths fitted to n rows flatter them, so variances are multiplied by 1 + OVERFIT_ROWS / n. */
constexpr double OVERFIT_ROWS = 3;
constexpr double UNSEEN_LOW_GAIN_ODDS = 0.15; /* for a group without rows */

typedef struct {
    ams_pooled_output *output;
    const ams_pooled_data *data;
    double *residuals, *noise; /* [rows]: what the windows leave, and a multiplier of its noise */
    double *joint_scales;
    double *end; /* of what is stored so far */
} fit_state;

/* One group while it is fitted. */
typedef struct {
    ams_matrix points;
    const double *z;
    const ams_gp *alloy_effect;
    ams_candidates candidates; /* of at most AMS_POOLED_MAX_WEIGHED_ROWS rows */
    double log_slope_sum;      /* over those rows */
    double *scales, *weights, *coefficients, *residuals;
    double log_evidence;
} group_fit;

static group_fit create_group_fit(ams_arena *arena, const fit_state *fit, size_t first,
                                  size_t count, const ams_gp *alloy_effect) {
    ams_pooled_output *output = fit->output;
    const size_t n = AMS_MIN(count, AMS_POOLED_MAX_WEIGHED_ROWS);
    group_fit group = {ams_matrix_slice(fit->data->points, first, count),
                       fit->data->z + first,
                       alloy_effect,
                       .scales = ams_new(arena, double, ams_gp_scale_count(&output->single.kernel)),
                       .weights =
                           ams_new(arena, double, output->window_count *AMS_POOLED_GAIN_COUNT),
                       .coefficients = ams_new(arena, double, output->window_count),
                       .residuals = ams_new(arena, double, count)};
    size_t *rows = ams_new(arena, size_t, count);
    double *z = ams_new(arena, double, n);
    ams_random_permutation(&(ams_random){}, rows, count);
    for (size_t i = 0; i < n; i++) {
        z[i] = group.z[rows[i]];
        group.log_slope_sum += fit->data->log_slopes[first + rows[i]];
    }
    group.candidates = ams_pooled_output_create_candidates(
        arena, output, ams_matrix_take(arena, group.points, rows, n), z, alloy_effect);
    ams_gp_medians(&output->single.kernel, group.scales);
    return group;
}

/* Drops the negligible `weights`, and sets `coefficients` and `residuals` from the others. */
static void subtract_candidates(ams_pooled_output *output, group_fit *group) {
    AMS_SCRATCH(scratch);
    const size_t count = group->candidates.residuals.rows;
    for (size_t c = 0; c < count; c++)
        group->weights[c] = group->weights[c] < MIN_PROBABILITY ? 0 : group->weights[c];
    cblas_dscal(count, 1 / cblas_dasum(count, group->weights, 1), group->weights, 1);
    cblas_dgemv(CblasRowMajor, CblasNoTrans, output->window_count, AMS_POOLED_GAIN_COUNT, 1,
                group->weights, AMS_POOLED_GAIN_COUNT, AMS_POOLED_GAINS, 1, 0, group->coefficients,
                1);
    double *mean = ams_new(scratch, double, group->points.rows);
    ams_pooled_output_predict_candidates(
        output, &(ams_pooled_group){group->coefficients, .alloy_effect = group->alloy_effect},
        group->points, mean, (ams_matrix){});
    for (size_t i = 0; i < group->points.rows; i++)
        group->residuals[i] = group->z[i] - mean[i];
}

static ams_status weigh_candidates(ams_pooled_output *output, group_fit *group, double step,
                                   ams_error *err) {
    AMS_TRY(ams_stop_check(err));
    AMS_TRY(ams_candidates_weigh(&group->candidates, step, group->scales, group->weights,
                                 &group->log_evidence, err));
    subtract_candidates(output, group);
    return AMS_OK;
}

static double *get_noise(const ams_gp_kernel *kernel, double *scales) {
    return scales + ams_gp_scale_count(kernel) - 1;
}

/* Sets the residuals and the noise of `fit`, from `first` on, to those of `group`. */
static void keep_residuals(const fit_state *fit, const group_fit *group, size_t first) {
    const ams_pooled_output *output = fit->output;
    const double noise =
        *get_noise(&output->single.kernel, group->scales) / output->joint.kernel.noise.median;
    for (size_t i = 0; i < group->points.rows; i++) {
        fit->residuals[first + i] = group->residuals[i];
        fit->noise[first + i] = output->window_count > 1 ? noise : 1;
    }
}

/* Weighs every group's windows, and fits the scales that all groups share. */
static ams_status fit_jointly(fit_state *fit, ams_error *err) {
    const ams_matrix points = fit->data->points;
    for (size_t first = 0, count = 0; first < points.rows; first += count) {
        AMS_SCRATCH(scratch);
        count = ams_pooled_count_run(points, first, AMS_POOLED_GROUP);
        group_fit group = create_group_fit(scratch, fit, first, count, nullptr);
        AMS_TRY(weigh_candidates(fit->output, &group, AMS_POOLED_GRID_STEP, err));
        keep_residuals(fit, &group, first);
    }
    return ams_gp_fit(&fit->output->joint.kernel, (ams_gp_data){points, fit->residuals, fit->noise},
                      fit->joint_scales, err);
}

/* Conditions and stores the process of the alloy that has `count` rows from `first` on. */
static ams_status fit_alloy_effect(ams_arena *arena, fit_state *fit, size_t first, size_t count,
                                   ams_pooled_group_record *record, ams_gp **gp, ams_error *err) {
    const ams_gp_data data = {ams_matrix_slice(fit->data->points, first, count),
                              fit->residuals + first, fit->noise + first};
    AMS_TRY(ams_gp_condition(arena, &fit->output->joint.kernel, data, fit->joint_scales, gp, err));
    record->alloy_effect_offset = (double)(fit->end - fit->output->stored);
    fit->end = ams_gp_store(*gp, fit->end);
    return AMS_OK;
}

static void multiply_scales(const ams_gp_kernel *kernel, double factor, double *scales) {
    for (size_t term = 0; term <= AMS_POOLED_GROUP_TERMS; term++)
        scales[ams_gp_scale_index(kernel, term)] *= factor;
}

/* Fits the lengths, and then weighs the candidates again, on a finer grid around those scales. */
static ams_status refine_group(ams_pooled_output *output, group_fit *group, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_gp_kernel *kernel = &output->single.kernel;
    const size_t n = group->points.rows, weighed_count = group->candidates.points.rows;
    AMS_TRY(ams_gp_fit(kernel, (ams_gp_data){group->points, group->residuals, nullptr},
                       group->scales, err));
    double *fitted = group->scales;
    if (n > weighed_count) /* the fit saw more rows than the grid does, so its scales are kept */
        group->scales = ams_duplicate(scratch, fitted, ams_gp_scale_count(kernel), sizeof *fitted);
    const ams_status status =
        weigh_candidates(output, group, exp(1.6 / sqrt((double)weighed_count)), err);
    group->scales = fitted;
    multiply_scales(kernel, sqrt(1 + OVERFIT_ROWS / (double)n), fitted);
    return status;
}

/* Draws one candidate from each of equal strata of their distribution, and solves for them. */
static ams_status draw_candidates(const group_fit *group, const ams_pooled_group *stored,
                                  ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_candidates drawn = group->candidates;
    size_t indices[AMS_POOLED_DRAW_COUNT], candidate = 0;
    ams_random random = {};
    double cumulative = group->weights[0];
    for (size_t d = 0; d < AMS_POOLED_DRAW_COUNT; d++) {
        const double position = ((double)d + ams_random_uniform(&random)) / AMS_POOLED_DRAW_COUNT;
        while (cumulative < position && candidate + 1 < drawn.residuals.rows)
            cumulative += group->weights[++candidate];
        stored->draws[d] = (double)(indices[d] = candidate);
    }
    const size_t n = drawn.points.rows;
    if (n == 0)
        return AMS_OK;
    memcpy(stored->points.at, drawn.points.at, n * drawn.points.cols * sizeof(double));
    drawn.residuals = ams_matrix_take(scratch, drawn.residuals, indices, AMS_POOLED_DRAW_COUNT);
    return ams_candidates_solve(&drawn, group->scales, ams_matrix_zeros(scratch, n, n),
                                stored->solutions, err);
}

static ams_status store_group(fit_state *fit, const group_fit *group,
                              ams_pooled_group_record *record, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_pooled_output *output = fit->output;
    const ams_gp_kernel *kernel = &output->single.kernel;
    const size_t n = group->points.rows;
    ams_pooled_group stored;
    record->offset = (double)(fit->end - output->stored);
    fit->end = ams_pooled_group_map_arrays(output, n, fit->end, &stored);
    memcpy(stored.coefficients, group->coefficients, output->window_count * sizeof(double));
    AMS_TRY(draw_candidates(group, &stored, err));
    ams_gp *effect;
    AMS_TRY(ams_gp_condition(scratch, kernel,
                             (ams_gp_data){group->points, group->residuals, nullptr}, group->scales,
                             &effect, err));
    fit->end = ams_gp_store(effect, fit->end);
    double *residuals = ams_new(scratch, double, n), *variances = ams_new(scratch, double, n);
    ams_gp_leave_one_out(effect, residuals, variances);
    record->summary =
        (ams_pooled_group_summary){(double)n, group->log_evidence - group->log_slope_sum,
                                   n ? sqrt(cblas_dasum(n, variances, 1) / (double)n) : INFINITY,
                                   pow(*get_noise(kernel, group->scales), 2)};
    return AMS_OK;
}

static ams_status fit_group(fit_state *fit, size_t first, size_t count, const ams_gp *alloy_effect,
                            ams_pooled_group_record *record, ams_error *err) {
    AMS_SCRATCH(scratch);
    group_fit group = create_group_fit(scratch, fit, first, count, alloy_effect);
    AMS_TRY(weigh_candidates(fit->output, &group, AMS_POOLED_GRID_STEP, err));
    if (!alloy_effect)
        keep_residuals(fit, &group, first);
    if (count >= MIN_ROWS_FOR_LENGTHS)
        AMS_TRY(refine_group(fit->output, &group, err));
    record->code = group.points.at[AMS_POOLED_GROUP];
    return store_group(fit, &group, record, err);
}

/* An unseen group has the joint fit's scales, which also cover what is unknown of the alloy. */
static ams_status fit_unseen_group(fit_state *fit, ams_pooled_group_record *record,
                                   ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_gp_kernel *joint = &fit->output->joint.kernel, *single = &fit->output->single.kernel;
    group_fit group = create_group_fit(scratch, fit, 0, 0, nullptr);
    memcpy(group.scales, fit->joint_scales, ams_gp_scale_count(single) * sizeof *group.scales);
    *get_noise(single, group.scales) = *get_noise(joint, fit->joint_scales);
    for (size_t term = AMS_POOLED_SHAPE; term <= AMS_POOLED_OFFSET; term++) {
        double *amplitude = &group.scales[ams_gp_scale_index(single, term)];
        *amplitude =
            hypot(*amplitude,
                  fit->joint_scales[ams_gp_scale_index(joint, AMS_POOLED_GROUP_TERMS + term)]);
    }
    for (size_t c = 0; c < group.candidates.residuals.rows; c++)
        group.weights[c] = c % AMS_POOLED_GAIN_COUNT == 0 ? 1 : UNSEEN_LOW_GAIN_ODDS;
    subtract_candidates(fit->output, &group);
    return store_group(fit, &group, record, err);
}

/* Fits the groups of the alloy with `count` rows from `first` on, and appends their records. The
 * user's group gets an alloy effect without its own rows, so that its evidence is out of sample. */
static ams_status fit_alloy(fit_state *fit, size_t first, size_t count,
                            ams_pooled_group_record **next, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_matrix points = fit->data->points;
    const ams_pooled_frame *frame = fit->output->frame;
    ams_pooled_group_record *unseen =
        &fit->output->records[ams_pooled_find_alloy(frame, ams_row(points, first))];
    ams_gp *shared;
    if (ams_pooled_count_run(points, first, AMS_POOLED_GROUP) == count) {
        AMS_TRY(fit_group(fit, first, count, nullptr, (*next)++, err));
        return fit_alloy_effect(scratch, fit, first, count, unseen, &shared, err);
    }
    AMS_TRY(fit_alloy_effect(scratch, fit, first, count, unseen, &shared, err));
    for (size_t row = first, n = 0; row < first + count; row += n, ++*next) {
        n = ams_pooled_count_run(points, row, AMS_POOLED_GROUP);
        ams_gp *effect = shared;
        (*next)->alloy_effect_offset = unseen->alloy_effect_offset;
        if (ams_pooled_is_default_group(frame, ams_row(points, row))) {
            cblas_dscal(n, IGNORED_ROW_NOISE, fit->noise + row, 1);
            AMS_TRY(fit_alloy_effect(scratch, fit, first, count, *next, &effect, err));
        }
        AMS_TRY(fit_group(fit, row, n, effect, *next, err));
    }
    return AMS_OK;
}

ams_status ams_pooled_output_fit(ams_pooled_output *output, const ams_pooled_data *data,
                                 double **stored, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_matrix points = data->points;
    const size_t alloy_count = output->frame->centres.rows;
    size_t group_count = 0;
    for (size_t first = 0; first < points.rows; group_count++)
        first += ams_pooled_count_run(points, first, AMS_POOLED_GROUP);
    output->stored = *stored;
    output->records = (ams_pooled_group_record *)(*stored + 2);
    ams_pooled_group_record *next = output->records + alloy_count;
    fit_state fit = {output,
                     data,
                     ams_new(scratch, double, points.rows),
                     ams_new(scratch, double, points.rows),
                     ams_new(scratch, double, ams_gp_scale_count(&output->joint.kernel)),
                     (double *)(next + group_count)};
    ams_gp_medians(&output->joint.kernel, fit.joint_scales);
    if (group_count > 1)
        AMS_TRY(fit_jointly(&fit, err));
    for (size_t alloy = 0; alloy < alloy_count; alloy++)
        AMS_TRY(fit_unseen_group(&fit, &output->records[alloy], err));
    for (size_t first = 0, count = 0; first < points.rows; first += count) {
        count = ams_pooled_count_run(points, first, AMS_POOLED_ALLOY);
        AMS_TRY(fit_alloy(&fit, first, count, &next, err));
    }
    output->stored[0] = (double)(fit.end - *stored);
    output->stored[1] = (double)(alloy_count + group_count);
    *stored = fit.end;
    return AMS_OK;
}
