/* Finds mistyped measurements and failed prints by Bayesian model comparison.
 *
 * Each round screens every cell by its leave-one-out prediction, refits without the suspects, and
 * accepts that fit if its evidence, times the density of the suspects as mistakes, is greater. */
#include <gsl/gsl_randist.h>
#include <string.h>

#include "model/calibration/fit.h"
#include "model/features.h"

/* Prior probabilities: that a cell is off by a factor of 10, that it is arbitrary, and that a whole
 * row is. An arbitrary score is uniform over SCORE_SPAN. */
constexpr double DECIMAL_SLIP_PROBABILITY = 0.005;
constexpr double ARBITRARY_CELL_PROBABILITY = 0.005;
constexpr double ARBITRARY_ROW_PROBABILITY = 0.002;
constexpr double SCORE_SPAN = 4;

/* Screened log odds. A suspect needs the first, and those above the second are tried together. */
constexpr double MIN_LOG_ODDS = -3;
constexpr double CERTAIN_LOG_ODDS = 15;

/* With few rows, a mistake distorts the screening, so a round tries more than one suspect. */
constexpr size_t FEW_ROWS = 24;
constexpr size_t REFITS_WITH_FEW_ROWS = 3;

constexpr size_t MAX_ROUNDS = 5;
constexpr size_t MIN_ROWS = 4;
constexpr double MIN_RESIDUAL = 0.2; /* in score: a smaller one is noise or the model's error */

/* A fit, and its predictions of each cell without that cell's row and without that cell. */
typedef struct {
    ams_calibration_data data;
    ams_posterior posterior;
    ams_left_out rows;
    ams_matrix mean, variance;
} cross_validated_fit;

typedef struct {
    size_t row, output; /* `output` is WHOLE_ROW for every cell of the row */
    double log_odds;
} suspect;

constexpr size_t WHOLE_ROW = SIZE_MAX;

static ams_status fit_and_validate(ams_arena *arena, ams_calibration_data data, ams_gaussian prior,
                                   cross_validated_fit *fit, ams_error *err) {
    const size_t row_count = data.scores.rows, output_count = data.scores.cols;
    *fit = (cross_validated_fit){data,
                                 ams_posterior_create(arena, prior.covariance.rows, output_count),
                                 .mean = ams_matrix_zeros(arena, row_count, output_count),
                                 .variance = ams_matrix_zeros(arena, row_count, output_count)};
    const ams_regression regression = ams_calibration_create_regression(&data, prior);
    AMS_TRY(ams_calibration_data_fit(data, prior, fit->posterior, err));
    AMS_TRY(ams_regression_leave_out_rows(arena, &regression, fit->posterior, nullptr, &fit->rows,
                                          err));
    return ams_regression_leave_out_cells(&regression, fit->posterior, fit->rows, fit->mean,
                                          fit->variance, err);
}

/* Student's t distribution of a score. */
typedef struct {
    double mean, sd, freedom;
} student;

static double compute_density(student t, double score) {
    return gsl_ran_tdist_pdf((score - t.mean) / t.sd, t.freedom) / t.sd;
}

/* Removes a measured `score` from the noise estimate behind `variance`. NaN removes nothing. */
static student studentise(double score, double mean, double variance, double freedom) {
    if (isnan(score))
        return (student){mean, sqrt(variance), freedom};
    const double remaining = fmax(freedom - pow(score - mean, 2) / variance, 0.01 * freedom);
    return (student){mean, sqrt(variance * remaining / (freedom - 1)), freedom - 1};
}

static student predict_cell(const cross_validated_fit *fit, size_t row, size_t o) {
    return studentise(ams_row(fit->data.scores, row)[o], ams_row(fit->mean, row)[o],
                      ams_row(fit->variance, row)[o], fit->posterior.freedom[o]);
}

/* The joint density that a cell is a mistake and has this `score`, if it should follow `truth`. */
static double compute_mistake_density(const ams_calibration_problem *problem, size_t o,
                                      double score, student truth) {
    const ams_transform transform = ams_calibration_get_transform(problem, o);
    const double value = ams_transform_invert(&transform, score);
    double density = ARBITRARY_CELL_PROBABILITY / SCORE_SPAN;
    for (int power = -1; power <= 1; power += 2) {
        const double factor = pow(10, power);
        const double corrected = ams_transform_apply(&transform, factor * value);
        if (isfinite(corrected))
            density += DECIMAL_SLIP_PROBABILITY / 2 * compute_density(truth, corrected) * factor *
                       ams_transform_compute_inverse_slope(&transform, score) /
                       ams_transform_compute_inverse_slope(&transform, corrected);
    }
    return density;
}

static double get_residual(const cross_validated_fit *fit, size_t row, size_t o) {
    return ams_row(fit->data.scores, row)[o] - ams_row(fit->rows.mean, row)[o];
}

/* Whether the nearest other row that measures `o` has at least half the same residual. Two
 * mistakes rarely agree, so the model is then at fault. `points` are the rows' features. */
static bool is_corroborated(const cross_validated_fit *fit, ams_matrix points, size_t row,
                            size_t o) {
    double nearest = INFINITY, residual = 0;
    for (size_t i = 0; i < points.rows; i++) {
        double squared = 0;
        for (size_t j = 0; j < points.cols; j++)
            squared += pow(ams_row(points, i)[j] - ams_row(points, row)[j], 2);
        if (i != row && squared < nearest && !isnan(get_residual(fit, i, o))) {
            nearest = squared;
            residual = get_residual(fit, i, o);
        }
    }
    return residual / get_residual(fit, row, o) > 0.5;
}

/* The likeliest mistake in `row`. */
static suspect screen_row(const cross_validated_fit *fit, ams_matrix points, size_t row) {
    const size_t output_count = fit->mean.cols;
    suspect best = {row, 0, -INFINITY};
    double row_log_odds = log(ARBITRARY_ROW_PROBABILITY);
    size_t deviant_count = 0;
    for (size_t o = 0; o < output_count; o++) {
        const double score = ams_row(fit->data.scores, row)[o];
        if (!(fabs(get_residual(fit, row, o)) > MIN_RESIDUAL))
            continue;
        const student cell = predict_cell(fit, row, o);
        const student marginal =
            studentise(score, ams_row(fit->rows.mean, row)[o],
                       ams_row(fit->rows.covariance, row * output_count + o)[o] +
                           ams_row(fit->posterior.noise, o)[o],
                       fit->posterior.freedom[o]);
        const double log_odds = log(compute_mistake_density(fit->data.problem, o, score, cell) /
                                    compute_density(cell, score));
        const double arbitrary_log_odds = -log(SCORE_SPAN * compute_density(marginal, score));
        if (fmax(log_odds, arbitrary_log_odds) < MIN_LOG_ODDS ||
            is_corroborated(fit, points, row, o))
            continue;
        best = log_odds > best.log_odds ? (suspect){row, o, log_odds} : best;
        row_log_odds += arbitrary_log_odds;
        deviant_count += arbitrary_log_odds > 2;
    }
    return deviant_count > 1 && row_log_odds > best.log_odds
               ? (suspect){row, WHOLE_ROW, row_log_odds}
               : best;
}

/* Returns the suspects, the likeliest first, and sets `count`. */
static suspect *list_suspects(ams_arena *arena, const cross_validated_fit *fit, ams_matrix points,
                              size_t *count) {
    suspect *all = ams_new(arena, suspect, points.rows),
            *chosen = ams_new(arena, suspect, points.rows);
    double *keys = ams_new(arena, double, points.rows);
    for (size_t i = 0; i < points.rows; i++) {
        all[i] = screen_row(fit, points, i);
        keys[i] = -all[i].log_odds;
    }
    const size_t *order = ams_argsort(arena, keys, points.rows);
    for (*count = 0; *count < points.rows; ++*count) {
        chosen[*count] = all[order[*count]];
        if (!(chosen[*count].log_odds > MIN_LOG_ODDS))
            break;
    }
    return chosen;
}

static ams_calibration_data remove_suspects(ams_arena *arena, ams_calibration_data data,
                                            const suspect *suspects, size_t count) {
    data.scores.at =
        ams_duplicate(arena, data.scores.at, data.scores.rows * data.scores.cols, sizeof(double));
    for (const suspect *s = suspects; s < suspects + count; s++)
        for (size_t o = 0; o < data.scores.cols; o++)
            if (s->output == o || s->output == WHOLE_ROW)
                ams_row(data.scores, s->row)[o] = NAN;
    return data;
}

/* The log odds that the suspects are mistakes, from the fits `with` and `without` them. */
static double compute_log_odds(const cross_validated_fit *with, const cross_validated_fit *without,
                               const suspect *suspects, size_t count) {
    double log_odds = *without->posterior.log_evidence - *with->posterior.log_evidence;
    for (const suspect *s = suspects; s < suspects + count; s++) {
        const double *scores = ams_row(with->data.scores, s->row);
        log_odds +=
            log(s->output == WHOLE_ROW
                    ? ARBITRARY_ROW_PROBABILITY
                    : compute_mistake_density(with->data.problem, s->output, scores[s->output],
                                              predict_cell(without, s->row, s->output)));
        for (size_t o = 0; s->output == WHOLE_ROW && o < with->mean.cols; o++)
            log_odds -= isnan(scores[o]) ? 0 : log(SCORE_SPAN);
    }
    return log_odds;
}

/* One round: replaces `fit` with the best refit, if any is better, and adds its log odds to
 * `log_evidence`. Lowers `allowance`, the number of mistakes that may still be found, to 0 if not.
 */
static ams_status remove_mistakes(ams_arena *arena, ams_gaussian prior, ams_matrix points,
                                  cross_validated_fit *fit, double *log_evidence, size_t *allowance,
                                  ams_error *err) {
    const cross_validated_fit with = *fit;
    size_t suspect_count, count = 1, removed_count = *allowance;
    const suspect *suspects = list_suspects(arena, &with, points, &suspect_count);
    while (count < AMS_MIN(suspect_count, *allowance) &&
           suspects[count].log_odds > CERTAIN_LOG_ODDS)
        count++;
    const size_t refit_count = points.rows <= FEW_ROWS ? REFITS_WITH_FEW_ROWS : 1;
    double best_log_odds = 0;
    for (size_t first = 0, refits = 0; first < suspect_count && refits < refit_count;
         first += count, count = 1, refits++) {
        cross_validated_fit without;
        AMS_TRY(fit_and_validate(arena, remove_suspects(arena, with.data, suspects + first, count),
                                 prior, &without, err));
        const double log_odds = compute_log_odds(&with, &without, suspects + first, count);
        if (log_odds > best_log_odds) {
            best_log_odds = log_odds;
            removed_count = count;
            *fit = without;
        }
    }
    *log_evidence += best_log_odds;
    *allowance -= removed_count;
    return AMS_OK;
}

ams_status ams_calibration_fit_robustly(ams_calibration_data data, ams_gaussian prior,
                                        ams_posterior posterior, ams_discounted_cells *outliers,
                                        ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t row_count = data.scores.rows, output_count = data.scores.cols;
    *outliers = (ams_discounted_cells){};
    if (row_count < MIN_ROWS)
        return ams_calibration_data_fit(data, prior, posterior, err);
    const ams_features features =
        ams_features_create(scratch, data.problem->config->schema, data.x, true);
    const ams_matrix points = ams_features_apply(scratch, &features, data.x);
    size_t allowance = AMS_MIN(1 + row_count / 10, AMS_CALIBRATION_MAX_OUTLIERS / output_count);
    cross_validated_fit fit;
    AMS_TRY(fit_and_validate(scratch, data, prior, &fit, err));
    double log_evidence = *fit.posterior.log_evidence;
    for (size_t round = 0; round < MAX_ROUNDS && allowance > 0; round++)
        AMS_TRY(remove_mistakes(scratch, prior, points, &fit, &log_evidence, &allowance, err));
    ams_posterior_copy(fit.posterior, posterior);
    *posterior.log_evidence = log_evidence;
    for (size_t i = 0; i < row_count; i++)
        for (size_t o = 0; o < output_count; o++)
            if (isnan(ams_row(fit.data.scores, i)[o]) && !isnan(ams_row(data.scores, i)[o]))
                outliers->cells[(size_t)outliers->count++] = (ams_discounted_cell){
                    (double)data.training_rows[i], (double)o, ams_row(fit.rows.mean, i)[o]};
    return AMS_OK;
}
