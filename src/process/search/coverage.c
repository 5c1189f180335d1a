#include "process/search/coverage.h"

#include <gsl/gsl_cdf.h>
#include <lapacke.h>
#include <math.h>

#include "base/capacity.h"
#include "base/hash_map.h"
#include "process/domain.h"

/* Lengths are fractions of an input's measured range. */
constexpr double TIE_TOLERANCE = 0.02;
constexpr double ELLIPSOID_PROBABILITY = 0.99;
constexpr double MIN_ELLIPSOID_AXIS = 0.02;
constexpr double CELL_WIDTH = 0.04; /* one row stands for all the rows of its cell */
/* A gap is SPACING_FACTOR times the SPACING_QUANTILE of the distances between neighbouring rows,
 * among at most MAX_SPACING_ROWS of them; and at least MIN_GAP. */
constexpr double SPACING_FACTOR = 2;
constexpr double SPACING_QUANTILE = 0.9;
constexpr double MIN_GAP = 0.35;
constexpr size_t MAX_SPACING_ROWS = 256;
constexpr size_t REPRESENTATIVE_SAMPLE_ROWS = 2048;
constexpr size_t MAX_DIMENSIONS = 2 * AMS_MAX_INPUTS;

struct ams_coverage {
    const ams_schema *schema;
    ams_setting_structure structure;
    ams_range *ranges;    /* [inputs] */
    ams_hash_map *labels; /* [inputs]: the hashes of the codes that occur */
    bool *is_required;    /* [inputs]: every row has a value */
    size_t *numbers;      /* [dimensions]: the numeric inputs that vary, and that every row has */
    size_t dimension_count;
    ams_matrix cells;  /* [cells][dimensions], scaled, in random order */
    double *centre;    /* [dimensions] */
    ams_matrix factor; /* the lower Cholesky factor of the cells' covariance */
    double max_squared_radius, max_squared_gap;
};

/* Returns false if `setting` lacks one of the numbers. */
static bool scale_setting(const ams_coverage *coverage, const double *setting, double *point) {
    for (size_t d = 0; d < coverage->dimension_count; d++) {
        const size_t input = coverage->numbers[d];
        const ams_range range = coverage->ranges[input];
        point[d] = coverage->schema->inputs[input].log_scale && range.lo > 0
                       ? log(setting[input] / range.lo) / log(range.hi / range.lo)
                       : (setting[input] - range.lo) / (range.hi - range.lo);
        if (!isfinite(point[d]))
            return false;
    }
    return true;
}

static ams_matrix collect_cells(ams_arena *arena, const ams_coverage *coverage) {
    AMS_SCRATCH(scratch);
    const ams_matrix settings = coverage->structure.settings;
    const ams_matrix points = ams_matrix_zeros(scratch, settings.rows, coverage->dimension_count);
    ams_hash_map cells = {};
    size_t count = 0;
    for (size_t r = 0; r < settings.rows; r++) {
        if (!scale_setting(coverage, ams_row(settings, r), ams_row(points, count)))
            continue;
        ams_hash key = 0;
        for (size_t d = 0; d < points.cols; d++)
            key = ams_hash_add(key, (uint64_t)(ams_row(points, count)[d] / CELL_WIDTH));
        count += ams_hash_map_insert(scratch, &cells, key, count) == count;
    }
    size_t *order = ams_new(scratch, size_t, count);
    ams_random_permutation(&(ams_random){0, 0}, order, count);
    return ams_matrix_take(arena, points, order, count);
}

/* Returns the squared Mahalanobis distance of `point` from the centre. */
static double compute_squared_radius(const ams_coverage *coverage, const double *point) {
    double whitened[MAX_DIMENSIONS], sum = 0;
    for (size_t d = 0; d < coverage->dimension_count; d++) {
        double value = point[d] - coverage->centre[d];
        for (size_t e = 0; e < d; e++)
            value -= ams_row(coverage->factor, d)[e] * whitened[e];
        whitened[d] = value / ams_row(coverage->factor, d)[d];
        sum += whitened[d] * whitened[d];
    }
    return sum;
}

/* The ellipsoid is Hotelling's prediction region, enlarged to hold every row and the corners of a
 * uniformly filled box. */
static void fit_ellipsoid(ams_arena *arena, ams_coverage *coverage) {
    const ams_matrix cells = coverage->cells;
    const double n = (double)cells.rows, p = (double)cells.cols;
    if (n < p + 2)
        return;
    double *centre = coverage->centre = ams_new(arena, double, cells.cols);
    const ams_matrix factor = ams_matrix_zeros(arena, cells.cols, cells.cols);
    for (size_t d = 0; d < cells.cols; d++) {
        centre[d] = ams_matrix_stats(cells, d).mean;
        ams_row(factor, d)[d] = MIN_ELLIPSOID_AXIS * MIN_ELLIPSOID_AXIS;
    }
    for (size_t r = 0; r < cells.rows; r++)
        for (size_t d = 0; d < cells.cols; d++) {
            const double weight = (ams_row(cells, r)[d] - centre[d]) / (n - 1);
            for (size_t e = 0; e <= d; e++)
                ams_row(factor, d)[e] += weight * (ams_row(cells, r)[e] - centre[e]);
        }
    const int order = (int)cells.cols;
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', order, factor.at, order) != 0)
        return;
    coverage->factor = factor;
    const double quantile = n - p > 1000 ? gsl_cdf_chisq_Pinv(ELLIPSOID_PROBABILITY, p) / p
                                         : gsl_cdf_fdist_Pinv(ELLIPSOID_PROBABILITY, p, n - p);
    double radius = sqrt(fmax((n * n - 1) * p / (n * (n - p)) * quantile, 3.3 * p));
    double point[MAX_DIMENSIONS] = {};
    for (size_t r = 0; r < coverage->structure.settings.rows; r++) {
        if (scale_setting(coverage, ams_row(coverage->structure.settings, r), point))
            radius = fmax(radius, 1.01 * sqrt(compute_squared_radius(coverage, point)));
    }
    coverage->max_squared_radius = radius * radius;
}

static double compute_squared_distance(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t d = 0; d < count; d++)
        sum += (a[d] - b[d]) * (a[d] - b[d]);
    return sum;
}

static double compute_max_squared_gap(ams_matrix cells) {
    AMS_SCRATCH(scratch);
    const size_t count = AMS_MIN(cells.rows, MAX_SPACING_ROWS);
    double spacings[MAX_SPACING_ROWS];
    for (size_t i = 0; i < count; i++) {
        spacings[i] = INFINITY;
        for (size_t j = 0; j < count; j++)
            if (j != i)
                spacings[i] =
                    fmin(spacings[i], compute_squared_distance(ams_row(cells, i), ams_row(cells, j),
                                                               cells.cols));
    }
    const size_t rank = (size_t)(SPACING_QUANTILE * (double)count);
    const double spacing = spacings[ams_argsort(scratch, spacings, count)[rank]];
    return fmax(SPACING_FACTOR * SPACING_FACTOR * spacing,
                fmax(MIN_GAP * MIN_GAP, CELL_WIDTH * CELL_WIDTH * (double)cells.cols));
}

static void describe_input(ams_arena *arena, ams_coverage *coverage, ams_matrix measured,
                           size_t input) {
    const ams_schema *schema = coverage->schema;
    const ams_matrix settings = coverage->structure.settings;
    const ams_range range = coverage->ranges[input] = ams_matrix_stats(settings, input).range;
    const bool is_label = schema->inputs[input].column.kind == AMS_LABEL;
    bool is_complete = schema->inputs[input].simulates == AMS_NONE;
    for (size_t r = 0; r < measured.rows; r++) {
        const double *value = &ams_row(measured, r)[input];
        is_complete &= !isnan(*value);
        if (is_label)
            ams_hash_map_insert(arena, &coverage->labels[input], ams_hash_add_numbers(0, value, 1),
                                r);
    }
    coverage->is_required[input] = is_complete && (int)input != schema->source;
    if (is_complete && !is_label && range.lo < range.hi)
        AMS_APPEND(arena, coverage->numbers, coverage->dimension_count, input);
}

static void describe_sweep(ams_arena *arena, ams_coverage *coverage, ams_matrix no_rows) {
    const ams_domain box = ams_domain_create(arena, coverage->schema, no_rows);
    for (size_t i = 0; i < no_rows.cols; i++) {
        coverage->ranges[i] = box.ranges[i];
        for (size_t l = 0; l <= box.levels.cols; l++) {
            const double *code =
                l < box.levels.cols ? &ams_row(box.levels, i)[l] : &box.ranges[i].lo;
            ams_hash_map_insert(arena, &coverage->labels[i], ams_hash_add_numbers(0, code, 1), l);
        }
    }
}

const ams_coverage *ams_coverage_create(ams_arena *arena, const ams_schema *schema,
                                        ams_matrix measured) {
    ams_coverage *coverage = ams_new(arena, ams_coverage, 1);
    *coverage = (ams_coverage){.schema = schema,
                               .structure = ams_setting_structure_infer(arena, schema, measured),
                               .ranges = ams_new(arena, ams_range, schema->input_count),
                               .labels = ams_new(arena, ams_hash_map, schema->input_count),
                               .is_required = ams_new(arena, bool, schema->input_count)};
    if (measured.rows == 0)
        describe_sweep(arena, coverage, measured);
    for (size_t i = 0; measured.rows > 0 && i < schema->input_count; i++)
        describe_input(arena, coverage, measured, i);
    if (coverage->dimension_count < 2)
        return coverage;
    coverage->cells = collect_cells(arena, coverage);
    if (coverage->cells.rows > 0)
        coverage->max_squared_gap = compute_max_squared_gap(coverage->cells);
    fit_ellipsoid(arena, coverage);
    return coverage;
}

static bool covers_value(const ams_coverage *coverage, size_t input, double value) {
    const ams_input *declaration = &coverage->schema->inputs[input];
    if (isnan(value) || declaration->simulates != AMS_NONE)
        return !coverage->is_required[input];
    if (declaration->column.kind == AMS_LABEL)
        return ams_hash_map_find(&coverage->labels[input], ams_hash_add_numbers(0, &value, 1)) !=
               AMS_KEY_ABSENT;
    const double tolerance = 1e-11 * fabs(value); /* a printed setting has 12 digits */
    return value >= coverage->ranges[input].lo - tolerance &&
           value <= coverage->ranges[input].hi + tolerance;
}

static bool breaks_structure(const ams_coverage *coverage, const double *setting) {
    const ams_setting_structure *structure = &coverage->structure;
    const size_t input_count = coverage->schema->input_count;
    for (size_t g = 0; g < structure->group_count; g++) {
        const ams_label_groups *groups = &structure->groups[g];
        const ams_range *ranges = ams_label_groups_find_ranges(groups, input_count, setting);
        for (size_t i = 0; ranges && i < input_count; i++)
            if ((groups->is_associated[i] || groups->is_determined[i]) &&
                coverage->schema->inputs[i].simulates == AMS_NONE &&
                fabs(setting[i] - ams_clamp(setting[i], ranges[i])) > 1e-11 * fabs(setting[i]))
                return true;
    }
    for (size_t t = 0; t < structure->ties.count; t++) {
        const ams_tie *tie = &structure->ties.items[t];
        const ams_range range = coverage->ranges[tie->subject];
        if (fabs(ams_tie_compute_residual(tie, input_count, setting)) >
            2 * tie->max_residual + TIE_TOLERANCE * (range.hi - range.lo))
            return true;
    }
    return false;
}

bool ams_coverage_is_extrapolated(const ams_coverage *coverage, const double *setting) {
    for (size_t i = 0; i < coverage->schema->input_count; i++)
        if (!covers_value(coverage, i, setting[i]))
            return true;
    if (breaks_structure(coverage, setting))
        return true;
    double point[MAX_DIMENSIONS] = {};
    if (coverage->cells.rows == 0 || !scale_setting(coverage, setting, point))
        return false;
    if (coverage->factor.at &&
        compute_squared_radius(coverage, point) > coverage->max_squared_radius)
        return true;
    for (size_t r = 0; r < coverage->cells.rows; r++)
        if (compute_squared_distance(point, ams_row(coverage->cells, r), coverage->cells.cols) <=
            coverage->max_squared_gap)
            return false;
    return true;
}

size_t *ams_coverage_select_rows(ams_arena *arena, const ams_schema *schema, ams_matrix measured,
                                 size_t *count) {
    AMS_SCRATCH(scratch);
    size_t *rows = ams_new(arena, size_t, measured.rows);
    bool *is_selected = ams_new(scratch, bool, measured.rows);
    *count = AMS_MIN(measured.rows, REPRESENTATIVE_SAMPLE_ROWS);
    for (size_t i = 0; i < *count; i++)
        is_selected[rows[i] = ams_sample_index(i, *count, measured.rows)] = true;
    for (size_t previous_count = 0; previous_count < *count && *count < measured.rows;) {
        AMS_SCRATCH(iteration);
        previous_count = *count;
        const ams_coverage *coverage = ams_coverage_create(
            iteration, schema, ams_matrix_take(iteration, measured, rows, *count));
        for (size_t r = 0; r < measured.rows; r++)
            if (!is_selected[r] && ams_coverage_is_extrapolated(coverage, ams_row(measured, r)))
                is_selected[rows[(*count)++] = r] = true;
    }
    return rows;
}
