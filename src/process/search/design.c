/* Space-filling designs over a domain. */
#include <math.h>
#include <string.h>

#include "base/hash_map.h"
#include "process/search/parameterization.h"

constexpr size_t MAX_REDRAWS = 200000; /* in a row, without a usable setting */
/* A setting that remains among n has been drawn after 30 n redraws, except with probability e^-30.
 */
constexpr size_t REDRAWS_PER_KNOWN_SETTING = 30;
constexpr size_t GAP_CANDIDATES = 8192;        /* beyond the batch's size */
constexpr size_t MAX_GAP_FILLING_COUNT = 5000; /* a larger batch takes its candidates in order */
constexpr double BATCH_VALUE_BANDWIDTH = 0.15; /* of a range */

static ams_status draw_feasible_setting(const ams_domain *domain, ams_matrix point, ams_hash seed,
                                        double *setting, ams_error *err) {
    const ams_process *process = domain->schema->process;
    for (size_t draw = 0; draw < MAX_REDRAWS; draw++) {
        if (ams_domain_map_unrounded_point(domain, point.at, setting) &&
            (!process->check_setting || process->check_setting(setting, err) == AMS_OK))
            return AMS_OK;
        ams_sample(AMS_UNIFORM, ams_hash_add(seed, draw), point);
    }
    AMS_TRY(ams_domain_check_feasible(domain, err));
    return ams_fail(err, AMS_BAD_INPUT,
                    "none of %zu random settings satisfies the constraints and can be printed; "
                    "narrow the inputs' ranges to the feasible region",
                    MAX_REDRAWS);
}

ams_status ams_domain_design(ams_arena *arena, const ams_domain *domain, ams_sampling method,
                             size_t count, ams_hash seed, ams_matrix *settings, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_matrix points = ams_matrix_zeros(scratch, count, ams_domain_dimensions(domain));
    ams_sample(method, seed, points);
    *settings = ams_matrix_zeros(arena, count, domain->schema->input_count);
    for (size_t i = 0; i < count; i++)
        AMS_TRY(draw_feasible_setting(domain, ams_matrix_slice(points, i, 1), ams_hash_add(seed, i),
                                      ams_row(*settings, i), err));
    return AMS_OK;
}

/* Distinct feasible settings. */
typedef struct {
    ams_arena *arena;
    const ams_domain *domain;
    ams_hash_map existing, drawn; /* the keys of the existing rows, and of all settings below */
    ams_matrix unused;            /* with capacity for one more row than are asked for */
    double *repeats;              /* [repeat_count][inputs]: those that an existing row has */
    size_t repeat_count;
} candidate_pool;

static ams_hash hash_setting(const ams_domain *domain, const double *setting) {
    ams_hash hash = 0;
    for (size_t i = 0; i < domain->schema->input_count; i++) {
        if (!ams_domain_varies(domain, i) && !domain->is_fixed[i])
            continue;
        const double value =
            domain->grids[i].is_label ? setting[i] : ams_round_to_digits(setting[i], 10);
        hash = ams_hash_add_numbers(hash, &value, 1);
    }
    return hash;
}

/* Returns whether the setting at `unit` was feasible, and new to the pool. */
static bool add_candidate(candidate_pool *pool, const double *unit) {
    double *setting = ams_row(pool->unused, pool->unused.rows);
    if (!ams_domain_map_unit_point(pool->domain, unit, setting))
        return false;
    const ams_hash key = hash_setting(pool->domain, setting);
    const size_t index = pool->drawn.count;
    if (ams_hash_map_insert(pool->arena, &pool->drawn, key, index) != index)
        return false;
    if (ams_hash_map_find(&pool->existing, key) == AMS_KEY_ABSENT) {
        pool->unused.rows++;
        return true;
    }
    const size_t row_size = pool->unused.cols * sizeof(double);
    pool->repeats = ams_grow(pool->arena, pool->repeats, pool->repeat_count, row_size);
    memcpy(pool->repeats + pool->repeat_count++ * pool->unused.cols, setting, row_size);
    return true;
}

/* Draws until the pool has `count` unused settings, or the domain has no more. After a miss, every
 * other draw favours the faces of the cube, where a mixture's rarest settings lie. */
static void fill_pool(candidate_pool *pool, size_t count, ams_hash seed) {
    const size_t dimension_count = ams_domain_dimensions(pool->domain);
    double *unit = ams_new(pool->arena, double, dimension_count);
    ams_random random = {seed, 0};
    for (size_t misses = 0; pool->unused.rows < count &&
                            misses < MAX_REDRAWS + REDRAWS_PER_KNOWN_SETTING * pool->drawn.count;) {
        for (size_t d = 0; d < dimension_count; d++)
            unit[d] =
                misses % 2 ? 2 * ams_random_uniform(&random) - 0.5 : ams_random_uniform(&random);
        misses = add_candidate(pool, unit) ? 0 : misses + 1;
    }
}

/* Returns `settings` with each number as a fraction of its range, and NaN for an input that the
 * distance ignores: one that is held, or, if `is_per_batch`, one that is not `per_batch`. */
static ams_matrix scale_settings(ams_arena *arena, const ams_domain *domain, ams_matrix settings,
                                 bool is_per_batch) {
    const ams_matrix scaled = ams_matrix_missing(arena, settings.rows, settings.cols);
    for (size_t i = 0; i < settings.cols; i++) {
        const ams_axis_grid *grid = &domain->grids[i];
        if (!(grid->range.lo < grid->range.hi) ||
            (is_per_batch && !domain->schema->inputs[i].per_batch))
            continue;
        for (size_t r = 0; r < settings.rows; r++) {
            const double value = ams_row(settings, r)[i];
            ams_row(scaled, r)[i] = grid->is_label || isnan(value)
                                        ? value
                                        : ams_axis_grid_locate_value(grid, grid->range, value);
        }
    }
    return scaled;
}

/* Label codes differ by at least 1, and fractions by at most 1. */
static double compute_squared_distance(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        const double gap = fabs(a[i] - b[i]);
        sum += gap < 1 ? gap * gap : gap >= 1;
    }
    return sum;
}

static void update_distances(ams_matrix candidates, const double *chosen, double *distances) {
    for (size_t c = 0; c < candidates.rows; c++) {
        const double distance =
            compute_squared_distance(ams_row(candidates, c), chosen, candidates.cols);
        distances[c] = AMS_MIN(distances[c], distance);
    }
}

/* Fills `settings` with the first `kept_count` candidates, and then, one at a time, with the
 * candidate that is farthest from the `existing` and chosen settings. */
static void select_farthest(const ams_domain *domain, ams_matrix candidates, ams_matrix existing,
                            size_t kept_count, ams_matrix settings) {
    AMS_SCRATCH(scratch);
    const ams_matrix scaled = scale_settings(scratch, domain, candidates, false);
    const ams_matrix scaled_existing = scale_settings(scratch, domain, existing, false);
    double *distances = ams_new(scratch, double, candidates.rows);
    for (size_t c = 0; c < candidates.rows; c++)
        distances[c] = INFINITY;
    for (size_t r = 0; r < existing.rows; r++)
        update_distances(scaled, ams_row(scaled_existing, r), distances);
    for (size_t r = 0; r < settings.rows; r++) {
        size_t farthest = r < kept_count ? r : 0;
        for (size_t c = 0; r >= kept_count && c < candidates.rows; c++)
            if (distances[c] > distances[farthest])
                farthest = c;
        memcpy(ams_row(settings, r), ams_row(candidates, farthest), settings.cols * sizeof(double));
        distances[farthest] = -1;
        update_distances(scaled, ams_row(scaled, farthest), distances);
    }
}

static candidate_pool create_pool(ams_arena *arena, const ams_domain *domain, ams_matrix existing,
                                  size_t capacity) {
    candidate_pool pool = {arena, domain,
                           .unused = ams_matrix_zeros(arena, capacity + 1, existing.cols)};
    pool.unused.rows = 0;
    for (size_t r = 0; r < existing.rows; r++)
        ams_hash_map_insert(arena, &pool.existing, hash_setting(domain, ams_row(existing, r)), r);
    return pool;
}

/* Returns `domain` with its `per_batch` inputs held at the feasible values that have the fewest
 * `existing` rows nearby. */
static ams_domain fix_batch_inputs(ams_arena *arena, const ams_domain *domain, ams_matrix existing,
                                   ams_hash seed) {
    constexpr size_t CANDIDATE_COUNT = 256;
    bool has_batch_input = false;
    for (size_t i = 0; i < existing.cols; i++)
        has_batch_input |= domain->schema->inputs[i].per_batch && ams_domain_varies(domain, i);
    if (!has_batch_input)
        return *domain;
    candidate_pool pool = create_pool(arena, domain, existing, CANDIDATE_COUNT);
    fill_pool(&pool, CANDIDATE_COUNT, seed);
    const ams_matrix candidates =
        pool.unused.rows > 0 ? pool.unused
                             : (ams_matrix){pool.repeats, pool.repeat_count, existing.cols};
    const ams_matrix scaled = scale_settings(arena, domain, candidates, true);
    const ams_matrix scaled_existing = scale_settings(arena, domain, existing, true);
    double *densities = ams_new(arena, double, candidates.rows);
    for (size_t c = 0; c < candidates.rows; c++)
        for (size_t r = 0; r < existing.rows; r++)
            densities[c] += exp(-compute_squared_distance(
                                    ams_row(scaled, c), ams_row(scaled_existing, r), scaled.cols) /
                                (2 * BATCH_VALUE_BANDWIDTH * BATCH_VALUE_BANDWIDTH));
    const size_t *order = ams_argsort(arena, densities, candidates.rows);
    ams_domain fixed = *domain;
    for (size_t i = 0; candidates.rows > 0 && i < existing.cols; i++)
        if (domain->schema->inputs[i].per_batch && ams_domain_varies(domain, i))
            fixed = ams_domain_fix(arena, &fixed, i, ams_row(candidates, order[0])[i]);
    return fixed;
}

ams_status ams_domain_design_batch(ams_arena *arena, const ams_domain *domain, ams_matrix existing,
                                   size_t count, ams_hash seed, ams_batch_design *design,
                                   ams_error *err) {
    AMS_SCRATCH(scratch);
    AMS_TRY(ams_domain_check_feasible(domain, err));
    const ams_domain batch =
        fix_batch_inputs(scratch, domain, existing, ams_hash_add(seed, existing.rows));
    const bool fills_gaps = count <= MAX_GAP_FILLING_COUNT;
    candidate_pool pool = create_pool(scratch, &batch, existing, count + GAP_CANDIDATES);
    /* With nothing printed yet, a maximin Latin hypercube also spreads each input on its own. */
    const ams_matrix points = ams_matrix_zeros(scratch, count, ams_domain_dimensions(&batch));
    ams_sample(AMS_MAXIMIN, seed, points);
    for (size_t i = 0; i < count; i++)
        add_candidate(&pool, ams_row(points, i));
    const size_t kept_count = existing.rows == 0 || !fills_gaps ? pool.unused.rows : 0;
    if (kept_count < count)
        fill_pool(&pool, count + (fills_gaps ? GAP_CANDIDATES : 0), ams_hash_add(seed, count));
    if (pool.drawn.count == 0)
        return ams_fail(err, AMS_BAD_INPUT,
                        "none of %zu random settings satisfies the constraints and can be printed; "
                        "narrow the inputs' ranges to the feasible region",
                        MAX_REDRAWS);
    const size_t new_count = AMS_MIN(count, pool.unused.rows),
                 row_size = existing.cols * sizeof(double);
    *design = (ams_batch_design){ams_matrix_zeros(arena, count, existing.cols), count - new_count};
    if (fills_gaps)
        select_farthest(&batch, pool.unused, existing, kept_count,
                        ams_matrix_slice(design->settings, 0, new_count));
    else
        memcpy(design->settings.at, pool.unused.at, new_count * row_size);
    for (size_t r = new_count; r < count; r++)
        memcpy(ams_row(design->settings, r),
               r < pool.drawn.count ? pool.repeats + (r - new_count) * existing.cols
                                    : ams_row(design->settings, r - pool.drawn.count),
               row_size);
    return AMS_OK;
}
