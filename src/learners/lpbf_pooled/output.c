/* The model's kernels and candidates, and its predictions. */
#include <cblas.h>
#include <math.h>
#include <string.h>

#include "learners/lpbf_pooled/output_layout.h"

/* Tighter than the default, since every working scale conditions on each row twice. */
constexpr ams_gp_limits LIMITS = {.exact_rows = 1000, .inducing_rows = 256};

/* Left-out predictions condition on a block of rows. In a larger table, blocks are smaller. */
constexpr size_t MAX_BLOCK_ROWS = 256;
constexpr size_t MAX_ROWS_IN_FULL_BLOCKS = 2048;

/* Without windows, the effects have more to explain, and less is known of them beforehand. Those
 * of a melt pool also read the keyhole number and the radius. */
static void init_joint(ams_pooled_covariance *joint, size_t columns, const ams_pooled_scale *scale,
                       ams_isa isa) {
    const bool has_window = ams_pooled_scale_is_density(scale);
    const size_t first =
        scale->kind == AMS_POOLED_MELT_POOL ? AMS_POOLED_KEYHOLE : AMS_POOLED_POWER;
    const size_t count = columns - first;
    ams_gp_term *terms = joint->terms;
    terms[AMS_POOLED_SHAPE] =
        (ams_gp_term){AMS_GP_MATERN32,   first, count, .per_column = true, .amplitude = {0.3, 2},
                      .length = {1.7, 2}};
    terms[AMS_POOLED_OFFSET] = (ams_gp_term){AMS_GP_CONSTANT, .amplitude = {0.12, 2}};
    terms[AMS_POOLED_SLOPES] = (ams_gp_term){AMS_GP_LINEAR, first, count, .amplitude = {0.1, 2}};
    terms[AMS_POOLED_ALLOY_SHAPE] = terms[AMS_POOLED_SHAPE];
    terms[AMS_POOLED_ALLOY_SHAPE].amplitude.median = has_window ? 0.2 : 0.4;
    terms[AMS_POOLED_ALLOY_SHAPE].length.median = 1.2;
    terms[AMS_POOLED_ALLOY_OFFSET] = (ams_gp_term){AMS_GP_CONSTANT, .amplitude = {0.12, 3}};
    for (size_t i = 0; i < AMS_POOLED_TERMS; i++) {
        terms[i].grouped = true;
        terms[i].label = i < AMS_POOLED_GROUP_TERMS ? AMS_POOLED_GROUP : AMS_POOLED_ALLOY;
    }
    const ams_gp_prior noise = has_window ? (ams_gp_prior){0.16, 1.5} : (ams_gp_prior){0.1, 3};
    joint->kernel =
        (ams_gp_kernel){terms, AMS_POOLED_TERMS, .noise = noise, .limits = LIMITS, .isa = isa};
}

/* A melt pool's correction has a kink where the keyhole sets in, so its shape is rougher. */
static void init_single(ams_pooled_covariance *single, size_t columns,
                        const ams_pooled_scale *scale, ams_isa isa) {
    const bool has_window = ams_pooled_scale_is_density(scale);
    const double amplitude = has_window || scale->kind == AMS_POOLED_MELT_POOL ? 0.3 : 0.6;
    init_joint(single, columns, scale, isa);
    ams_gp_term *shape = &single->terms[AMS_POOLED_SHAPE];
    shape->amplitude = (ams_gp_prior){amplitude, 2.5};
    if (scale->kind == AMS_POOLED_MELT_POOL)
        shape->shape = AMS_GP_MATERN12;
    single->terms[AMS_POOLED_OFFSET].amplitude.median = 0.45;
    single->terms[AMS_POOLED_SLOPES].amplitude.median = 0.4 * amplitude;
    single->kernel.noise = (ams_gp_prior){0.14, has_window ? 2 : 3};
    single->kernel.term_count = AMS_POOLED_GROUP_TERMS;
    single->kernel.limits.fit_rows = has_window ? 256 : 512;
}

ams_pooled_output *ams_pooled_output_create(ams_arena *arena, const ams_pooled_frame *frame,
                                            ams_pooled_scale scale, ams_isa isa) {
    const bool has_window = ams_pooled_scale_is_density(&scale);
    ams_pooled_output *output = ams_new(arena, ams_pooled_output, 1);
    *output =
        (ams_pooled_output){arena, frame, scale, .window_count = has_window ? AMS_WINDOW_COUNT : 1};
    init_joint(&output->joint, frame->centres.cols, &scale, isa);
    init_single(&output->single, frame->centres.cols, &scale, isa);
    return output;
}

size_t ams_pooled_output_stored_size(size_t row_count, size_t column_count, bool is_alloy) {
    ams_pooled_covariance joint;
    init_joint(&joint, column_count, &(ams_pooled_scale){.kind = AMS_POOLED_MELT_POOL},
               AMS_ISA_BASELINE);
    size_t size = ams_gp_stored_size(&joint.kernel, row_count, column_count);
    if (row_count > LIMITS.exact_rows && row_count - row_count / 4 <= LIMITS.exact_rows)
        size = ams_gp_stored_size(&joint.kernel, LIMITS.exact_rows, column_count);
    if (is_alloy) /* with and without the user's group, and an unseen group */
        return 2 + 2 * size + ams_pooled_output_stored_size(0, column_count, false);
    return size + sizeof(ams_pooled_group_record) / sizeof(double) + AMS_WINDOW_COUNT +
           AMS_POOLED_DRAW_COUNT +
           AMS_MIN(row_count, AMS_POOLED_MAX_WEIGHED_ROWS) * (column_count + AMS_POOLED_DRAW_COUNT);
}

double *ams_pooled_group_map_arrays(const ams_pooled_output *output, size_t row_count,
                                    double *stored, ams_pooled_group *group) {
    const size_t n = AMS_MIN(row_count, AMS_POOLED_MAX_WEIGHED_ROWS);
    group->coefficients = stored;
    group->draws = stored + output->window_count;
    group->points =
        (ams_matrix){group->draws + AMS_POOLED_DRAW_COUNT, n, output->frame->centres.cols};
    group->solutions = (ams_matrix){ams_row(group->points, n), AMS_POOLED_DRAW_COUNT, n};
    return ams_row(group->solutions, AMS_POOLED_DRAW_COUNT);
}

/* Fills `values`, [window_count], on the working scale. Unless `coefficients` is null, a window
 * whose coefficient is 0 gets the value 0. */
static void evaluate_windows(ams_pooled_output *output, const double *coefficients,
                             const double *point, double *values) {
    values[0] = 0;
    if (output->window_count == 1)
        return;
    const size_t alloy = ams_pooled_find_alloy(output->frame, point);
    const ams_windows **windows = &output->frame->windows[alloy];
    if (!*windows)
        *windows = ams_windows_create(output->frame->arena,
                                      ams_row(output->frame->centres, alloy)[AMS_POOLED_GROUP]);
    ams_windows_compute_densities(*windows, coefficients, point, values);
    const ams_link *link = ams_pooled_scale_get_transform(&output->scale).link;
    const double origin = output->scale.origin, inverse_unit = 1 / output->scale.unit;
    for (size_t k = 0; k < AMS_WINDOW_COUNT; k++)
        values[k] = coefficients && coefficients[k] == 0
                        ? 0
                        : (link->forward(values[k]) - origin) * inverse_unit;
}

/* The part of an alloy's process `gp` that belongs to no group, or zeros if `gp` is null. */
static double *predict_alloy_effect(ams_arena *arena, const ams_gp *gp, ams_matrix points) {
    AMS_SCRATCH(scratch);
    double *effect = ams_new(arena, double, points.rows);
    if (!gp)
        return effect;
    points.at = ams_duplicate(scratch, points.at, points.rows * points.cols, sizeof(double));
    for (size_t i = 0; i < points.rows; i++)
        ams_row(points, i)[AMS_POOLED_GROUP] = NAN;
    ams_gp_predict(gp, points, effect, nullptr);
    return effect;
}

static double evaluate_candidate(size_t candidate, const double *windows, double alloy_effect) {
    return AMS_POOLED_GAINS[candidate % AMS_POOLED_GAIN_COUNT] *
           (windows[candidate / AMS_POOLED_GAIN_COUNT] + alloy_effect);
}

ams_candidates ams_pooled_output_create_candidates(ams_arena *arena, ams_pooled_output *output,
                                                   ams_matrix points, const double *z,
                                                   const ams_gp *alloy_effect) {
    const double *shared = predict_alloy_effect(arena, alloy_effect, points);
    const ams_matrix residuals =
        ams_matrix_zeros(arena, output->window_count * AMS_POOLED_GAIN_COUNT, points.rows);
    for (size_t i = 0; i < points.rows; i++) {
        double windows[AMS_WINDOW_COUNT];
        evaluate_windows(output, nullptr, ams_row(points, i), windows);
        for (size_t c = 0; c < residuals.rows; c++)
            ams_row(residuals, c)[i] = z[i] - evaluate_candidate(c, windows, shared[i]);
    }
    return (ams_candidates){&output->single.kernel, points, residuals};
}

void ams_pooled_output_restore(ams_pooled_output *output, const double **stored) {
    const size_t count = (size_t)(*stored)[1];
    output->stored = (double *)*stored;
    output->records = (ams_pooled_group_record *)(output->stored + 2);
    output->groups = ams_new(output->arena, ams_pooled_group, count);
    for (size_t g = output->frame->centres.rows; g < count; g++)
        ams_hash_map_insert(output->arena, &output->indices, (ams_hash)output->records[g].code, g);
    *stored += (size_t)output->stored[0];
}

static size_t find_group(const ams_pooled_output *output, const double *point) {
    const size_t index = ams_hash_map_find(&output->indices, (ams_hash)point[AMS_POOLED_GROUP]);
    return index == AMS_KEY_ABSENT ? ams_pooled_find_alloy(output->frame, point) : index;
}

ams_pooled_group_summary ams_pooled_output_summarise_group(const ams_pooled_output *output,
                                                           const double *point) {
    return output->records[find_group(output, point)].summary;
}

static const ams_pooled_group *load_group(ams_pooled_output *output, const double *point) {
    const size_t index = find_group(output, point),
                 alloy = ams_pooled_find_alloy(output->frame, point);
    const ams_pooled_group_record *record = &output->records[index];
    ams_pooled_group *group = &output->groups[index];
    if (group->effect)
        return group;
    const double *stored = ams_pooled_group_map_arrays(
        output, (size_t)record->summary.row_count, output->stored + (size_t)record->offset, group);
    group->effect = ams_gp_restore(output->arena, &output->single.kernel, &stored);
    if (record->alloy_effect_offset == 0)
        return group;
    /* The groups that use all of their alloy's rows share one process with its unseen group. */
    const bool is_shared =
        record->alloy_effect_offset == output->records[alloy].alloy_effect_offset;
    const ams_gp **effect = is_shared ? &output->groups[alloy].alloy_effect : &group->alloy_effect;
    stored = output->stored + (size_t)record->alloy_effect_offset;
    if (!*effect)
        *effect = ams_gp_restore(output->arena, &output->joint.kernel, &stored);
    group->alloy_effect = *effect;
    return group;
}

void ams_pooled_output_predict_candidates(ams_pooled_output *output, const ams_pooled_group *group,
                                          ams_matrix points, double *mean, ams_matrix deviations) {
    AMS_SCRATCH(scratch);
    const size_t n = group->points.rows;
    const double *shared = predict_alloy_effect(scratch, group->alloy_effect, points);
    const double gain = cblas_dasum(output->window_count, group->coefficients, 1);
    if (deviations.at && n > 0) {
        const ams_matrix cross = ams_matrix_zeros(scratch, points.rows, n);
        ams_gp_covariance(&output->single.kernel, ams_gp_get_scales(group->effect), points,
                          group->points, cross);
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, points.rows, deviations.cols, n, 1,
                    cross.at, n, group->solutions.at, n, 0, deviations.at, deviations.cols);
    }
    for (size_t i = 0; i < points.rows; i++) {
        double windows[AMS_WINDOW_COUNT], sum = 0;
        evaluate_windows(output, group->coefficients, ams_row(points, i), windows);
        mean[i] +=
            gain * shared[i] + cblas_ddot(output->window_count, group->coefficients, 1, windows, 1);
        if (!deviations.at)
            continue;
        double *row = ams_row(deviations, i);
        for (size_t d = 0; d < AMS_POOLED_DRAW_COUNT; d++)
            sum += row[d] += evaluate_candidate((size_t)group->draws[d], windows, shared[i]);
        for (size_t d = 0; d < AMS_POOLED_DRAW_COUNT; d++)
            row[d] = (row[d] - sum / AMS_POOLED_DRAW_COUNT) / sqrt(AMS_POOLED_DRAW_COUNT);
    }
}

/* A matrix of `row_count` rows that has `first` and then `second` in the rows `indices`. */
static ams_matrix scatter_factors(ams_arena *arena, ams_matrix first, ams_matrix second,
                                  const size_t *indices, size_t row_count) {
    const ams_matrix factors = ams_matrix_zeros(arena, row_count, first.cols + second.cols);
    for (size_t i = 0; i < first.rows; i++) {
        double *next =
            mempcpy(ams_row(factors, indices[i]), ams_row(first, i), first.cols * sizeof *next);
        memcpy(next, ams_row(second, i), second.cols * sizeof *next);
    }
    return factors;
}

/* `points` are of one group, and are the rows `indices` of `component`. */
static void predict_group(ams_pooled_output *output, ams_matrix points, const size_t *indices,
                          ams_predictive_detail detail, const ams_predictive *out,
                          ams_component *component) {
    AMS_SCRATCH(scratch);
    const ams_pooled_group *group = load_group(output, points.at);
    double *mean = ams_new(scratch, double, points.rows);
    double *variance = detail > AMS_VALUES ? ams_new(scratch, double, points.rows) : nullptr;
    const ams_matrix deviations =
        variance ? ams_matrix_zeros(scratch, points.rows, AMS_POOLED_DRAW_COUNT) : (ams_matrix){};
    ams_gp_factors factors = {};
    if (detail >= AMS_JOINT)
        factors = ams_gp_predict_jointly(scratch, group->effect, points, mean, variance);
    else
        ams_gp_predict(group->effect, points, mean, variance);
    ams_pooled_output_predict_candidates(output, group, points, mean, deviations);
    for (size_t i = 0; i < points.rows; i++) {
        component->mean[indices[i]] = mean[i];
        if (variance)
            component->latent_variance[indices[i]] =
                variance[i] +
                cblas_ddot(deviations.cols, ams_row(deviations, i), 1, ams_row(deviations, i), 1);
    }
    if (detail < AMS_JOINT)
        return;
    ams_covariance *covariance = &component->covariance;
    covariance->kernel = &output->single.kernel;
    covariance->scales = ams_gp_get_scales(group->effect);
    covariance->left =
        scatter_factors(out->arena, factors.left, deviations, indices, out->row_count);
    covariance->right =
        scatter_factors(out->arena, factors.right, deviations, indices, out->row_count);
}

void ams_pooled_output_predict(ams_pooled_output *output, ams_matrix points,
                               const ams_predictive *out, ams_component *component) {
    AMS_SCRATCH(scratch);
    const size_t *order = ams_pooled_sort_points(scratch, points);
    const ams_matrix sorted = ams_matrix_take(scratch, points, order, points.rows);
    component->covariance.points = points;
    for (size_t first = 0, count = 0, max_count = 0; first < sorted.rows; first += count) {
        count = ams_pooled_count_run(sorted, first, AMS_POOLED_GROUP);
        predict_group(output, ams_matrix_slice(sorted, first, count), order + first,
                      count > max_count ? out->detail : AMS_MIN(out->detail, AMS_MARGINALS), out,
                      component);
        max_count = AMS_MAX(max_count, count);
    }
}

ams_status ams_pooled_output_predict_left_out(ams_pooled_output *output,
                                              const ams_pooled_data *data, size_t target_row_count,
                                              ams_component *component, ams_error *err) {
    const size_t block_rows =
        target_row_count > MAX_ROWS_IN_FULL_BLOCKS ? AMS_POOLED_MAX_WEIGHED_ROWS : MAX_BLOCK_ROWS;
    for (size_t first = 0, count = 0, end = 0; first < data->points.rows; first += count) {
        AMS_SCRATCH(scratch);
        if (first == end)
            end += ams_pooled_count_run(data->points, first, AMS_POOLED_GROUP);
        count = ams_pooled_count_block_rows(end - first, block_rows);
        if (data->rows[first] >= target_row_count)
            continue;
        const ams_matrix points = ams_matrix_slice(data->points, first, count);
        const ams_pooled_group *group = load_group(output, points.at);
        const ams_candidates candidates = ams_pooled_output_create_candidates(
            scratch, output, points, data->z + first, group->alloy_effect);
        ams_left_out_row *rows = ams_new(scratch, ams_left_out_row, count);
        AMS_TRY(ams_candidates_leave_out(&candidates, ams_gp_get_scales(group->effect), true, rows,
                                         err));
        for (size_t i = 0; i < count && data->rows[first + i] < target_row_count; i++) {
            component->mean[data->rows[first + i]] = data->z[first + i] - rows[i].residual;
            component->latent_variance[data->rows[first + i]] = rows[i].latent_variance;
        }
    }
    return AMS_OK;
}
