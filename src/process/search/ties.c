/* Linear relations between inputs. A mixture has no fitted coefficient, so a few rows establish it.
 * Any other relation is found by regressing each input on the earlier independent ones. */
#include <lapacke.h>
#include <math.h>

#include "base/hash_map.h"
#include "base/text.h"
#include "process/search/axis_grid.h"
#include "process/search/structure.h"

constexpr size_t MAX_SAMPLE_ROWS = 2048; /* of the regressions; every row is checked afterwards */

constexpr size_t MIN_MIXTURE_ROWS = 3;
constexpr size_t MAX_MIXTURE_CANDIDATES = 16; /* every subset of these is tried */
constexpr double MIXTURE_TOLERANCE = 0.0151;  /* of the total: three shares, to two decimals */
constexpr double MAX_MIXTURE_NOISE = 0.05;    /* of the second widest share's range */
constexpr double MIXTURE_SIZE_PENALTY = 1.2;  /* the gain in accuracy that justifies a share */

/* With a residual that is the fraction r of an input's spread, and f degrees of freedom, unrelated
 * inputs fit as well with a probability of about r^f. */
constexpr size_t MIN_DEGREES_OF_FREEDOM = 4;
constexpr double MAX_CHANCE = 1e-6;
constexpr double MAX_RESIDUAL_FRACTION = 0.15;
constexpr double EXACT_RANGE_FRACTION = 0.005; /* of the subject; a smaller residual is rounding */
constexpr double ROUNDING_ALLOWANCE = 1.5;
constexpr int MAX_DIGITS = 10;

typedef struct {
    ams_matrix settings, sample; /* all rows; and distinct ones, evenly spaced among them */
    size_t *inputs, count;       /* the numeric inputs that vary, and are known in every row */
    ams_column_stats *stats;     /* [inputs], of `sample` */
} tie_data;

static tie_data prepare_data(ams_arena *arena, const ams_schema *schema, ams_matrix settings) {
    tie_data data = {settings, .stats = ams_new(arena, ams_column_stats, settings.cols)};
    size_t *rows = ams_new(arena, size_t, MAX_SAMPLE_ROWS), row_count = 0;
    ams_hash_map seen = {};
    for (size_t i = 0; i < settings.rows; i += settings.rows / MAX_SAMPLE_ROWS + 1) {
        ams_hash key = 0;
        for (size_t j = 0; j < settings.cols; j++)
            if (schema->inputs[j].column.kind != AMS_LABEL)
                key = ams_hash_add_numbers(key, &ams_row(settings, i)[j], 1);
        if (ams_hash_map_insert(arena, &seen, key, i) == i)
            rows[row_count++] = i;
    }
    data.sample = ams_matrix_take(arena, settings, rows, row_count);
    for (size_t j = 0; j < settings.cols; j++) {
        const ams_column_stats stats = data.stats[j] = ams_matrix_stats(data.sample, j);
        if (schema->inputs[j].column.kind != AMS_LABEL && schema->inputs[j].simulates == AMS_NONE &&
            stats.count == row_count && stats.range.lo < stats.range.hi && isnormal(stats.sd))
            AMS_APPEND(arena, data.inputs, data.count, j);
    }
    return data;
}

double ams_tie_compute_residual(const ams_tie *tie, size_t input_count, const double *setting) {
    double residual = -tie->constant;
    for (size_t i = 0; i < input_count; i++)
        if (tie->coefficients[i] != 0)
            residual += tie->coefficients[i] * setting[i];
    return residual;
}

static ams_range compute_residual_range(const ams_tie *tie, ams_matrix settings) {
    ams_range range = {INFINITY, -INFINITY};
    for (size_t i = 0; i < settings.rows; i++) {
        const double residual = ams_tie_compute_residual(tie, settings.cols, ams_row(settings, i));
        range = (ams_range){fmin(range.lo, residual), fmax(range.hi, residual)};
    }
    return range;
}

static double compute_max_residual(const ams_tie *tie, ams_matrix settings) {
    const ams_range range = compute_residual_range(tie, settings);
    return fmax(-range.lo, range.hi);
}

/* Returns the penalised error of the shares that `subset` picks from `inputs`, or infinity if they
 * do not add to `total`. */
static double score_subset(const tie_data *data, const size_t *inputs, unsigned subset,
                           double total) {
    double squares = 0, largest = 0, widths[2] = {0, 0};
    for (size_t i = 0; i < data->sample.rows; i++) {
        double residual = -total;
        for (unsigned rest = subset; rest; rest &= rest - 1)
            residual += ams_row(data->sample, i)[inputs[__builtin_ctz(rest)]];
        if (fabs(residual) > MIXTURE_TOLERANCE * total)
            return INFINITY;
        squares += residual * residual;
        largest = fmax(largest, fabs(residual));
    }
    for (unsigned rest = subset; rest; rest &= rest - 1) {
        const ams_range range = data->stats[inputs[__builtin_ctz(rest)]].range;
        widths[1] = fmax(widths[1], fmin(widths[0], range.hi - range.lo));
        widths[0] = fmax(widths[0], range.hi - range.lo);
    }
    if (largest >= MAX_MIXTURE_NOISE * widths[1])
        return INFINITY;
    return (sqrt(squares) + 1e-9 * total) * pow(MIXTURE_SIZE_PENALTY, __builtin_popcount(subset));
}

/* Finds the best mixture among the inputs that `is_used`, [inputs], leaves; and marks its own. */
static bool find_mixture(ams_arena *arena, const tie_data *data, double total, bool *is_used,
                         ams_tie *tie) {
    size_t inputs[MAX_MIXTURE_CANDIDATES], count = 0;
    for (size_t i = 0; i < data->count && count < MAX_MIXTURE_CANDIDATES; i++) {
        const ams_range range = data->stats[data->inputs[i]].range;
        if (!is_used[data->inputs[i]] && range.lo >= 0 &&
            range.hi <= total * (1 + MIXTURE_TOLERANCE))
            inputs[count++] = data->inputs[i];
    }
    unsigned best = 0;
    double best_score = INFINITY;
    for (unsigned subset = 1; subset < 1U << count; subset++) {
        const double score = score_subset(data, inputs, subset, total);
        if (score < best_score) {
            best_score = score;
            best = subset;
        }
    }
    if (!best)
        return false;
    *tie = (ams_tie){ams_new(arena, double, data->settings.cols), total, .is_sum = true,
                     .is_exact = true};
    for (unsigned rest = best; rest; rest &= rest - 1)
        tie->coefficients[tie->subject = inputs[__builtin_ctz(rest)]] = 1;
    tie->max_residual = compute_max_residual(tie, data->settings);
    if (tie->max_residual > MIXTURE_TOLERANCE * total)
        return false;
    for (size_t i = 0; i < data->settings.cols; i++)
        is_used[i] |= tie->coefficients[i] != 0;
    return true;
}

static ams_ties find_mixtures(ams_arena *arena, const tie_data *data) {
    static const double totals[] = {1, 100};
    ams_ties ties = {};
    ams_tie tie;
    bool *is_used = ams_new(arena, bool, data->settings.cols);
    for (size_t t = 0; data->sample.rows >= MIN_MIXTURE_ROWS && t < AMS_COUNT_OF(totals); t++)
        while (find_mixture(arena, data, totals[t], is_used, &tie))
            AMS_APPEND(arena, ties.items, ties.count, tie);
    return ties;
}

ams_ties ams_ties_find_mixtures(ams_arena *arena, const ams_schema *schema, ams_matrix settings) {
    AMS_SCRATCH(scratch);
    const tie_data data = prepare_data(scratch, schema, settings);
    return find_mixtures(arena, &data);
}

/* Returns the correlations of the sample, [inputs][inputs]. */
static ams_matrix compute_correlations(ams_arena *arena, const tie_data *data) {
    const size_t input_count = data->settings.cols;
    const ams_matrix correlations = ams_matrix_zeros(arena, input_count, input_count);
    double *scores = ams_new(arena, double, input_count);
    for (size_t r = 0; r < data->sample.rows; r++) {
        for (const size_t *i = data->inputs; i < data->inputs + data->count; i++)
            scores[*i] = (ams_row(data->sample, r)[*i] - data->stats[*i].mean) / data->stats[*i].sd;
        for (size_t i = 0; i < input_count; i++)
            for (size_t j = 0; j < input_count; j++)
                ams_row(correlations, i)[j] +=
                    scores[i] * scores[j] / (double)(data->sample.rows - 1);
    }
    return correlations;
}

/* The regression of one standardised input on others. */
typedef struct {
    size_t subject, *predictors, count;
    double *slopes;           /* [count] */
    double residual_fraction; /* of the subject's standard deviation */
} regression;

/* Returns whether the fit is too close to be chance. */
static bool fit_regression(const tie_data *data, ams_matrix correlations, regression *fit) {
    AMS_SCRATCH(scratch);
    const size_t count = fit->count;
    if (count == 0 || data->sample.rows < count + 1 + MIN_DEGREES_OF_FREEDOM)
        return false;
    const double *subject_row = ams_row(correlations, fit->subject);
    double *normal = ams_new(scratch, double, count *count), unexplained = 1;
    for (size_t i = 0; i < count; i++) {
        fit->slopes[i] = subject_row[fit->predictors[i]];
        for (size_t j = 0; j < count; j++)
            normal[i * count + j] = ams_row(correlations, fit->predictors[i])[fit->predictors[j]];
    }
    const int order = (int)count;
    if (LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'U', order, 1, normal, order, fit->slopes, order) != 0)
        return false;
    for (size_t i = 0; i < count; i++)
        unexplained -= fit->slopes[i] * subject_row[fit->predictors[i]];
    const double freedom = (double)(data->sample.rows - count - 1);
    fit->residual_fraction = sqrt(fmax(unexplained, 0));
    return fit->residual_fraction <= MAX_RESIDUAL_FRACTION &&
           pow(fit->residual_fraction, freedom) <= MAX_CHANCE;
}

/* Fits `fit->subject` on the `independent` inputs, [count]: on all of them, less those whose slope
 * is within the residual; or else, where the rows are too few for that, on the closest one. */
static bool select_regression(const tie_data *data, ams_matrix correlations,
                              const size_t *independent, size_t count, regression *fit) {
    const double *subject_row = ams_row(correlations, fit->subject);
    size_t closest = 0;
    for (size_t i = 0; i < count; i++) {
        fit->predictors[i] = independent[i];
        if (fabs(subject_row[independent[i]]) > fabs(subject_row[independent[closest]]))
            closest = i;
    }
    fit->count = count;
    if (fit_regression(data, correlations, fit)) {
        fit->count = 0;
        for (size_t i = 0; i < count; i++)
            if (fabs(fit->slopes[i]) > 2 * fit->residual_fraction + 1e-6)
                fit->predictors[fit->count++] = independent[i];
        if (fit_regression(data, correlations, fit))
            return true;
    }
    fit->count = AMS_MIN(count, 1);
    fit->predictors[0] = independent[closest];
    return fit_regression(data, correlations, fit);
}

/* Returns the unit of the last decimal that the column `input` uses. */
static double find_resolution(ams_matrix sample, size_t input) {
    double power = 1;
    for (size_t i = 0; i < sample.rows; i++) {
        const double value = ams_row(sample, i)[input];
        while (fabs(value * power - round(value * power)) > 1e-9 * fabs(value * power))
            power *= 10;
    }
    return 1 / power;
}

/* Rounds the coefficients, then the constant, to the fewest digits that fit `sample` about as well
 * as they do. Residuals below `noise` count as 0. */
static void simplify_tie(ams_tie *tie, ams_matrix sample, double noise) {
    AMS_SCRATCH(scratch);
    const double *fitted = ams_duplicate(scratch, tie->coefficients, sample.cols, sizeof(double));
    ams_range range = compute_residual_range(tie, sample);
    const double limit = ROUNDING_ALLOWANCE * (range.hi - range.lo) / 2 + noise;
    for (int digits = 1; digits <= MAX_DIGITS; digits++) {
        for (size_t i = 0; i < sample.cols; i++)
            tie->coefficients[i] = ams_round_to_digits(fitted[i], digits);
        range = compute_residual_range(tie, sample);
        if ((range.hi - range.lo) / 2 <= limit)
            break;
    }
    for (int digits = 1;
         digits <= MAX_DIGITS && fmax(tie->constant - range.lo, range.hi - tie->constant) > limit;
         digits++)
        tie->constant = ams_round_to_digits((range.lo + range.hi) / 2, digits);
}

static ams_tie create_tie(ams_arena *arena, const tie_data *data, const regression *fit) {
    const ams_column_stats subject = data->stats[fit->subject];
    ams_tie tie = {ams_new(arena, double, data->settings.cols), .subject = fit->subject,
                   .is_sum = true};
    tie.coefficients[fit->subject] = 1;
    for (size_t i = 0; i < fit->count; i++)
        tie.coefficients[fit->predictors[i]] =
            -fit->slopes[i] * subject.sd / data->stats[fit->predictors[i]].sd;
    const double width = subject.range.hi - subject.range.lo;
    simplify_tie(&tie, data->sample, 1e-9 * width);
    double rounding = 0;
    for (size_t i = 0; i < data->settings.cols; i++) {
        if (tie.coefficients[i] == 0)
            continue;
        rounding += fabs(tie.coefficients[i]) * find_resolution(data->sample, i) / 2;
        tie.is_sum &= tie.coefficients[i] == 1;
    }
    tie.max_residual = compute_max_residual(&tie, data->settings);
    tie.is_exact =
        tie.max_residual <= ams_clamp(ROUNDING_ALLOWANCE * rounding,
                                      (ams_range){EXACT_RANGE_FRACTION * width, 0.05 * width});
    return tie;
}

ams_ties ams_ties_find(ams_arena *arena, const ams_schema *schema, ams_matrix settings) {
    AMS_SCRATCH(scratch);
    const tie_data data = prepare_data(scratch, schema, settings);
    ams_ties ties = find_mixtures(arena, &data);
    const size_t mixture_count = ties.count;
    const ams_matrix correlations = compute_correlations(scratch, &data);
    size_t *independent = ams_new(scratch, size_t, settings.cols), independent_count = 0;
    regression fit = {.predictors = ams_new(scratch, size_t, settings.cols),
                      .slopes = ams_new(scratch, double, settings.cols)};
    for (size_t i = 0; i < data.count; i++) {
        fit.subject = data.inputs[i];
        bool is_last_share = false;
        for (size_t m = 0; m < mixture_count; m++)
            is_last_share |= ties.items[m].subject == fit.subject;
        if (is_last_share)
            continue;
        if (select_regression(&data, correlations, independent, independent_count, &fit)) {
            const ams_tie tie = create_tie(arena, &data, &fit);
            AMS_APPEND(arena, ties.items, ties.count, tie);
        } else {
            independent[independent_count++] = fit.subject;
        }
    }
    return ties;
}

const char *ams_tie_describe(ams_arena *arena, const ams_schema *schema, const ams_tie *tie) {
    const char *terms = "";
    for (size_t i = 0; i < schema->input_count; i++) {
        const double factor = tie->is_sum ? tie->coefficients[i] : -tie->coefficients[i];
        if (factor == 0 || (i == tie->subject && !tie->is_sum))
            continue;
        const char *sign = *terms ? (factor < 0 ? " - " : " + ") : (factor < 0 ? "-" : "");
        terms = ams_format(arena, "%s%s%s%s", terms, sign,
                           fabs(factor) == 1 ? "" : ams_format(arena, "%g * ", fabs(factor)),
                           schema->inputs[i].column.name);
    }
    if (tie->is_sum)
        return ams_format(arena, "%s = %g", terms, tie->constant);
    return ams_format(
        arena, "%s = %s%s", schema->inputs[tie->subject].column.name, terms,
        tie->constant == 0
            ? ""
            : ams_format(arena, " %c %g", tie->constant < 0 ? '-' : '+', fabs(tie->constant)));
}
