/* A row is discounted if its group's evidence is greater with that row as a typing error. Rows are
 * tested one at a time, so neighbours that confirm each other, as along a cliff, are kept. */
#include "learners/lpbf_pooled/outliers.h"

#include <math.h>

#include "base/cancellation.h"
#include "learners/lpbf_pooled/output_layout.h"

/* The prior probability of a typing error, times its density on the working scale. It is far
 * greater for a row whose setting may itself be mistyped, since it is ISOLATED_DISTANCE from every
 * other. A power or a speed that is off by a factor of 10 moves a point by about 4. */
constexpr double OUTLIER_DENSITY = 3e-4;
constexpr double ISOLATED_OUTLIER_DENSITY = 0.05;
constexpr double ISOLATED_DISTANCE = 2.5;

constexpr double MAX_TESTED_RATIO = 1000; /* of a row's predictive density to that of an error */
/* Beyond this many rows, the prior falls in proportion, which bounds the number of false alarms. */
constexpr double MAX_ROWS_AT_FULL_PRIOR = 2000;
constexpr size_t MIN_ROWS = 4;
constexpr size_t ROWS_PER_OUTLIER = 10;

/* The rows of a block that are still kept, and the one that is most probably mistyped. */
typedef struct {
    size_t indices[AMS_POOLED_MAX_WEIGHED_ROWS], count; /* among the points of the data */
    double log_evidence;
    size_t suspect; /* into `indices` */
    ams_pooled_outlier outlier;
    double log_ratio; /* of the suspect's predictive density to that of an error */
} block;

static double get_log_outlier_density(const ams_pooled_data *data, double distance) {
    return log(distance > ISOLATED_DISTANCE ? ISOLATED_OUTLIER_DENSITY : OUTLIER_DENSITY) +
           log(fmin(1, MAX_ROWS_AT_FULL_PRIOR / (double)data->points.rows));
}

static double compute_nearest_distance(ams_matrix points, size_t row) {
    double nearest = INFINITY;
    for (size_t i = 0; i < points.rows; i++)
        if (i != row)
            nearest = fmin(nearest, ams_pooled_compute_distance(ams_row(points, row),
                                                                ams_row(points, i), points.cols));
    return nearest;
}

static ams_status evaluate_block(ams_pooled_output *output, const ams_pooled_data *data,
                                 block *rows, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_gp_kernel *kernel = &output->single.kernel;
    const ams_matrix z = {data->z, data->points.rows, 1};
    const ams_candidates candidates = ams_pooled_output_create_candidates(
        scratch, output, ams_matrix_take(scratch, data->points, rows->indices, rows->count),
        ams_matrix_take(scratch, z, rows->indices, rows->count).at, nullptr);
    const size_t scale_count = ams_gp_scale_count(kernel);
    double *scales = ams_new(scratch, double, scale_count);
    ams_left_out_row left_out[AMS_POOLED_MAX_WEIGHED_ROWS];
    ams_gp_medians(kernel, scales);
    AMS_TRY(ams_candidates_weigh(&candidates, AMS_POOLED_GRID_STEP, scales,
                                 ams_new(scratch, double, candidates.residuals.rows),
                                 &rows->log_evidence, err));
    AMS_TRY(ams_candidates_leave_out(&candidates, scales, false, left_out, err));
    rows->log_ratio = INFINITY;
    for (size_t i = 0; i < rows->count; i++) {
        const double variance = left_out[i].latent_variance + pow(scales[scale_count - 1], 2);
        const double distance = compute_nearest_distance(candidates.points, i);
        const double log_ratio =
            -(pow(left_out[i].residual, 2) / variance + log(2 * M_PI * variance)) / 2 -
            get_log_outlier_density(data, distance);
        if (log_ratio < rows->log_ratio) {
            rows->suspect = i;
            rows->outlier = (ams_pooled_outlier){rows->indices[i], left_out[i].residual, distance};
            rows->log_ratio = log_ratio;
        }
    }
    return AMS_OK;
}

static ams_status screen_block(ams_arena *arena, ams_pooled_output *output,
                               const ams_pooled_data *data, block kept,
                               ams_pooled_outliers *outliers, ams_error *err) {
    const size_t max_count = 1 + kept.count / ROWS_PER_OUTLIER;
    AMS_TRY(evaluate_block(output, data, &kept, err));
    for (size_t found = 0; found < max_count && kept.log_ratio < log(MAX_TESTED_RATIO); found++) {
        block rest = kept;
        rest.indices[kept.suspect] = rest.indices[--rest.count];
        AMS_TRY(evaluate_block(output, data, &rest, err));
        if (rest.log_evidence + get_log_outlier_density(data, kept.outlier.distance) <
            kept.log_evidence)
            break;
        AMS_APPEND(arena, outliers->items, outliers->count, kept.outlier);
        kept = rest;
    }
    return AMS_OK;
}

ams_status ams_pooled_find_outliers(ams_arena *arena, ams_pooled_output *output,
                                    const ams_pooled_data *data, ams_pooled_outliers *outliers,
                                    ams_error *err) {
    for (size_t first = 0, end = 0; first < data->points.rows;) {
        AMS_TRY(ams_stop_check(err));
        if (first == end)
            end += ams_pooled_count_run(data->points, first, AMS_POOLED_GROUP);
        block rows = {.count =
                          ams_pooled_count_block_rows(end - first, AMS_POOLED_MAX_WEIGHED_ROWS)};
        for (size_t i = 0; i < rows.count; i++)
            rows.indices[i] = first++;
        if (rows.count >= MIN_ROWS)
            AMS_TRY(screen_block(arena, output, data, rows, outliers, err));
    }
    return AMS_OK;
}
