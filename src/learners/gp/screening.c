/* Chooses the output's transform, and finds mistyped measurements.
 *
 * A gross error inflates the fitted noise, and so hides itself and others. As in Rosner's test, the
 * most deviant rows are therefore removed in turn, and each is judged by a fit without it. */
#include <gsl/gsl_cdf.h>

#include "learners/gp/hypothesis.h"

/* A larger table is screened in random blocks, with the scales of the first. */
constexpr size_t BLOCK_ROWS = 256;
constexpr size_t MIN_ROWS = 6;
constexpr size_t ROWS_PER_OUTLIER = 6; /* at least */
constexpr size_t MAX_REMOVALS = 5;

constexpr double FALSE_ALARM_PROBABILITY = 5e-4; /* for each row */
constexpr double MAX_FREEDOM = 12;               /* real errors have heavier tails than a normal */
constexpr double MIN_DEVIATION = 0.5;            /* in standard deviations of the other rows */

/* Below this ratio of the measurements' distances from a bound, a logarithm is nearly linear. */
constexpr double MIN_DISTANCE_RATIO = 1.8;

/* The end of a logarithm's support at `bound`, or an infinity if no logarithm suits. `sign` is 1
 * for a lower bound. An output without a bound that has one sign is taken to end at 0. */
static double find_support_end(ams_gp_rows rows, double bound, int sign, double min_ratio) {
    const double origin = isfinite(bound) ? bound : 0;
    double nearest = INFINITY, farthest = 0;
    bool touches = false;
    for (size_t i = 0; i < rows.x.rows; i++) {
        const double distance = sign * (rows.y[i] - origin);
        if (distance < 0)
            return -sign * INFINITY;
        touches |= distance == 0;
        nearest = distance > 0 ? fmin(nearest, distance) : nearest;
        farthest = fmax(farthest, distance);
    }
    return farthest >= min_ratio * nearest ? origin - sign * touches * nearest : -sign * INFINITY;
}

static size_t list_transforms(ams_gp_rows rows, ams_transform *transforms) {
    const ams_output *output = rows.output;
    if (output->scale == AMS_SCALE_LOG) {
        transforms[0] = (ams_transform){.support = {0, INFINITY}};
        return 1;
    }
    size_t count = 0;
    transforms[count++] = ams_transform_from_link(nullptr);
    if (output->scale == AMS_SCALE_LINEAR)
        return count;
    if (output->link) {
        transforms[count++] = ams_transform_from_link(output->link);
        return count;
    }
    const double lo = find_support_end(rows, output->bounds.lo, 1, MIN_DISTANCE_RATIO);
    const double hi = find_support_end(rows, output->bounds.hi, -1, MIN_DISTANCE_RATIO);
    if (isfinite(lo))
        transforms[count++] = (ams_transform){.support = {lo, INFINITY}};
    if (isfinite(hi))
        transforms[count++] = (ams_transform){.support = {-INFINITY, hi}};
    if (isfinite(lo) && isfinite(hi))
        transforms[count++] = (ams_transform){.support = {lo, hi}};
    return count;
}

/* Whether a standardised `residual` with `variance` is beyond what `row_count` other rows allow. */
static bool is_outlying(double residual, double variance, size_t row_count) {
    const double freedom = fmin(fmax((double)row_count - 2, 1), MAX_FREEDOM);
    return fabs(residual) > MIN_DEVIATION &&
           fabs(residual) >
               sqrt(variance) * gsl_cdf_tdist_Qinv(FALSE_ALARM_PROBABILITY / 2, freedom);
}

static double restore_unit(const ams_gp_scaling *scaling, double standardised) {
    return ams_transform_invert(&scaling->transform,
                                scaling->centre + scaling->spread * standardised);
}

static double standardise(const ams_gp_scaling *scaling, double y) {
    return (ams_transform_apply(&scaling->transform, y) - scaling->centre) / scaling->spread;
}

typedef struct {
    size_t row;
    double residual, variance; /* of its prediction from the other rows */
} deviation;

static deviation find_largest_deviation(const ams_gp *gp, size_t row_count) {
    AMS_SCRATCH(scratch);
    double *residuals = ams_new(scratch, double, row_count),
           *variances = ams_new(scratch, double, row_count);
    ams_gp_leave_one_out(gp, residuals, variances);
    deviation largest = {0, 0, 1};
    for (size_t i = 0; i < row_count; i++)
        if (pow(residuals[i], 2) / variances[i] > pow(largest.residual, 2) / largest.variance)
            largest = (deviation){i, residuals[i], variances[i]};
    return largest;
}

/* A fit to the first `kept_count` rows of `order`. The rows after those were removed. */
typedef struct {
    size_t *order, kept_count;
    ams_gp_rows kept;
    ams_gp_hypothesis hypothesis;
    ams_gp *gp;
} partial_fit;

static ams_status fit_kept_rows(ams_arena *arena, ams_gp_rows rows, ams_transform transform,
                                partial_fit *fit, ams_error *err) {
    fit->kept = ams_gp_rows_take(arena, rows, fit->order, fit->kept_count);
    AMS_TRY(ams_gp_hypothesis_fit(arena, fit->kept, transform, nullptr, &fit->hypothesis, err));
    return ams_gp_condition(arena, &rows.layout->kernel,
                            ams_gp_hypothesis_get_data(arena, &fit->hypothesis, fit->kept),
                            fit->hypothesis.scales, &fit->gp, err);
}

static deviation predict_removed_row(const partial_fit *fit, ams_gp_rows rows, size_t row) {
    const double noise = fit->hypothesis.scales[ams_gp_scale_count(&rows.layout->kernel) - 1];
    double mean, variance;
    ams_gp_predict(fit->gp, ams_matrix_slice(rows.x, row, 1), &mean, &variance);
    return (deviation){row, standardise(&fit->hypothesis.scaling, rows.y[row]) - mean,
                       variance + noise * noise};
}

/* The factor by which the errors of the kept rows nearest to `point` exceed those of all, or 1. An
 * error that is ordinary at the noisy end of a range is no outlier. */
static double compute_local_variance_factor(const partial_fit *fit, const double *point) {
    AMS_SCRATCH(scratch);
    const size_t count = fit->kept_count, near_count = AMS_MAX(count / 5, MIN_ROWS);
    const ams_matrix work = ams_matrix_zeros(scratch, 3, count);
    double *residuals = ams_row(work, 0), *variances = ams_row(work, 1),
           *distances = ams_row(work, 2), sum = 0;
    if (near_count >= count)
        return 1;
    ams_gp_leave_one_out(fit->gp, residuals, variances);
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < fit->kept.layout->numbers.count; c++)
            distances[i] += pow(ams_row(fit->kept.x, i)[c] - point[c], 2);
    const size_t *order = ams_argsort(scratch, distances, count);
    for (size_t i = 0; i < near_count; i++)
        sum += pow(residuals[order[i]], 2) / variances[order[i]];
    return fmax(sum / (double)near_count, 1);
}

static void move_to_end(size_t *order, size_t index, size_t count) {
    const size_t moved = order[index];
    order[index] = order[count - 1];
    order[count - 1] = moved;
}

/* `best` starts with its `order` and `kept_count`, and ends as the fit without the outliers. */
static ams_status remove_outliers(ams_arena *arena, ams_gp_rows rows, ams_transform transform,
                                  partial_fit *best, ams_error *err) {
    const size_t row_count = best->kept_count;
    const size_t max_removals =
        row_count < MIN_ROWS ? 0 : AMS_MIN(row_count / ROWS_PER_OUTLIER, MAX_REMOVALS);
    /* A gross error that is taken for noise deviates by about √rows standard deviations. */
    const double min_squared_deviation = fmin(0.3 * (double)row_count, 8);
    AMS_TRY(fit_kept_rows(arena, rows, transform, best, err));
    for (partial_fit fit = *best; row_count - fit.kept_count < max_removals;) {
        const deviation largest = find_largest_deviation(fit.gp, fit.kept_count);
        if (pow(largest.residual, 2) < min_squared_deviation * largest.variance)
            break;
        move_to_end(fit.order, largest.row, fit.kept_count--);
        AMS_TRY(fit_kept_rows(arena, rows, transform, &fit, err));
        const deviation removed = predict_removed_row(&fit, rows, fit.order[fit.kept_count]);
        const bool varies = fit.hypothesis.scaling.measured.lo < fit.hypothesis.scaling.measured.hi;
        const double variance =
            removed.variance * compute_local_variance_factor(&fit, ams_row(rows.x, removed.row));
        if (varies && is_outlying(removed.residual, variance, fit.kept_count))
            *best = fit;
    }
    return AMS_OK;
}

/* The log density of all the measurements. An outlier's magnitude is spread over several decades.
 */
static double compute_log_density(const partial_fit *fit, ams_gp_rows rows, size_t row_count) {
    const ams_gp_scaling *scaling = &fit->hypothesis.scaling;
    double log_density = ams_gp_evidence(fit->gp) + scaling->log_jacobian;
    for (size_t i = fit->kept_count; i < row_count; i++)
        log_density +=
            log(FALSE_ALARM_PROBABILITY / fabs(rows.y[fit->order[i]] - restore_unit(scaling, 0)));
    return log_density;
}

/* Screens the rows `order`, [count], with the scales of `pilot`. */
static ams_status screen_block(ams_arena *arena, ams_gp_rows rows, const ams_gp_hypothesis *pilot,
                               size_t *order, size_t count, ams_outliers *outliers,
                               ams_error *err) {
    for (size_t removals = 0; removals < MAX_REMOVALS; removals++, count--) {
        AMS_SCRATCH(scratch);
        const ams_gp_rows block = ams_gp_rows_take(scratch, rows, order, count);
        for (size_t i = 0; i < count; i++)
            block.y[i] = standardise(&pilot->scaling, block.y[i]);
        ams_gp *gp;
        AMS_TRY(ams_gp_condition(scratch, &rows.layout->kernel,
                                 (ams_gp_data){block.x, block.y, nullptr}, pilot->scales, &gp,
                                 err));
        const deviation largest = find_largest_deviation(gp, count);
        /* Twice the usual limit: a block is sparser than the table, and misses finer detail. */
        if (!is_outlying(largest.residual, 4 * largest.variance, count))
            break;
        AMS_APPEND(arena, outliers->items, outliers->count,
                   (ams_outlier){order[largest.row],
                                 .predicted = restore_unit(&pilot->scaling, block.y[largest.row] -
                                                                                largest.residual)});
        move_to_end(order, largest.row, count);
    }
    return AMS_OK;
}

ams_status ams_gp_screen(ams_arena *arena, ams_gp_rows rows, ams_hash seed,
                         ams_gp_screening *screening, ams_error *err) {
    const size_t row_count = rows.x.rows, block_count = (row_count + BLOCK_ROWS - 1) / BLOCK_ROWS;
    const size_t pilot_count = row_count / block_count;
    size_t *order = ams_new(arena, size_t, row_count);
    ams_random_permutation(&(ams_random){seed, 0}, order, row_count);
    *screening = (ams_gp_screening){};
    screening->transform_count = list_transforms(rows, screening->transforms);
    partial_fit best = {};
    double best_log_density = -INFINITY;
    for (size_t t = 0; t < screening->transform_count; t++) {
        partial_fit fit = {ams_duplicate(arena, order, pilot_count, sizeof *order),
                           .kept_count = pilot_count};
        AMS_TRY(remove_outliers(arena, rows, screening->transforms[t], &fit, err));
        const double log_density = compute_log_density(&fit, rows, pilot_count);
        if (t == 0 || log_density > best_log_density) {
            best = fit;
            best_log_density = log_density;
        }
    }
    screening->pilot = best.kept;
    screening->hypothesis = best.hypothesis;
    ams_outliers *outliers = &screening->outliers;
    for (size_t i = best.kept_count; i < pilot_count; i++) {
        const size_t row = best.order[i];
        const double predicted = standardise(&best.hypothesis.scaling, rows.y[row]) -
                                 predict_removed_row(&best, rows, row).residual;
        AMS_APPEND(
            arena, outliers->items, outliers->count,
            (ams_outlier){row, .predicted = restore_unit(&best.hypothesis.scaling, predicted)});
    }
    for (size_t block = 1; block < block_count; block++) {
        const size_t first = block * row_count / block_count,
                     end = (block + 1) * row_count / block_count;
        AMS_TRY(
            screen_block(arena, rows, &best.hypothesis, order + first, end - first, outliers, err));
    }
    return AMS_OK;
}
