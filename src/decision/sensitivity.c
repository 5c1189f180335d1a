/* Saltelli's estimator of the first-order index and Jansen's of the total one, on two matrices A
 * and B of Sobol points, and on A with one coordinate from B. Quasi-random points are not
 * independent, so the intervals come from a jackknife over replicates with independent shifts.
 *
 * An input that a linear constraint or an equality couples to others gets its own A and B, in a
 * parameterization where one coordinate alone sets it. A point that breaks any other constraint has
 * its resampled coordinates drawn again, which samples their conditional distribution. */
#include "decision/sensitivity.h"
#include "decision/signal.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <string.h>

enum { REPLICATES = 8, USUAL_SETTINGS = 90000, MIN_USUAL_SAMPLES = 2048 };
enum { MAX_PRIMER_ROWS = 16384 };   /* the emulator may spend half as many solves */
constexpr size_t MAX_REDRAWS = 500; /* of one point */

static const double ROUND_OFF = 1e-12; /* of an output's size; less scatter is none */

/* For one index, over one replicate's samples. Values count from the output's centre. */
typedef struct {
    double count, values, squares, first, total;
} sums;

typedef struct {
    ams_arena *arena;
    const ams_evaluator *evaluator;
    ams_sensitivity *result;
    size_t varying_count; /* of inputs */
    double centres[AMS_MAX_OUTPUTS];
    sums *sums;       /* [indices][REPLICATES] */
    bool has_redrawn; /* so the coordinates are not independent */
} analysis;

/* Points of the unit cube, with their settings and predictions; A's rows, then B's. */
typedef struct {
    const ams_domain *domain;
    ams_matrix proposed, accepted; /* before and after the redraws */
    ams_matrix y;
} sample_pair;

static size_t choose_sample_count(size_t input_count) {
    size_t samples = MIN_USUAL_SAMPLES;
    while (2 * samples * (input_count + 2) <= USUAL_SETTINGS)
        samples *= 2;
    return samples;
}

/* Maps `points` and predicts `y`, which is NaN where no feasible setting was found. While a point
 * breaks a constraint, its `coordinate` is drawn again if `redraws_coordinate`, and otherwise all
 * the others are. */
static ams_status evaluate_points(ams_arena *arena, analysis *run, const ams_domain *domain,
                                  ams_matrix points, int coordinate, bool redraws_coordinate,
                                  ams_matrix *y, ams_error *err) {
    const ams_matrix x = ams_matrix_zeros(arena, points.rows, domain->schema->input_count);
    bool *is_feasible = ams_new(arena, bool, points.rows);
    ams_random random = {ams_hash_add(run->evaluator->seed, run->result->settings), 0};
    for (size_t i = 0; i < points.rows; i++) {
        double *unit = ams_row(points, i);
        for (size_t draw = 0; draw < MAX_REDRAWS; draw++) {
            is_feasible[i] = ams_domain_map_unrounded_point(domain, unit, ams_row(x, i));
            if (is_feasible[i])
                break;
            for (size_t d = 0; d < points.cols; d++)
                if (((int)d == coordinate) == redraws_coordinate)
                    unit[d] = ams_random_uniform(&random);
        }
    }
    run->has_redrawn |= random.drawn > 0;
    AMS_TRY(ams_evaluator_predict_values(arena, run->evaluator, x, y, err));
    run->result->settings += x.rows;
    for (size_t i = 0; i < x.rows; i++) {
        for (size_t o = 0; !is_feasible[i] && o < y->cols; o++)
            ams_row(*y, i)[o] = NAN;
        if (!ams_is_answered(*y, i) && run->result->failed_settings++ == 0)
            run->result->obstacle =
                is_feasible[i]
                    ? ams_evaluator_describe_failure(run->arena, run->evaluator, ams_row(x, i))
                    : "no setting that satisfies the constraints was drawn";
    }
    return AMS_OK;
}

static ams_status evaluate_pair(ams_arena *arena, analysis *run, const ams_domain *domain,
                                size_t replicate, sample_pair *pair, ams_error *err) {
    const size_t count = (run->result->samples + replicate) / REPLICATES;
    const size_t dimensions = ams_domain_dimensions(domain);
    const ams_matrix joint = ams_matrix_zeros(arena, count, 2 * dimensions);
    ams_sample(AMS_SOBOL, ams_hash_add(ams_hash_add_text(run->evaluator->seed, "sobol"), replicate),
               joint);
    *pair = (sample_pair){domain, .proposed = ams_matrix_zeros(arena, 2 * count, dimensions)};
    for (size_t i = 0; i < 2 * count; i++)
        memcpy(ams_row(pair->proposed, i), ams_row(joint, i % count) + i / count * dimensions,
               dimensions * sizeof(double));
    pair->accepted = pair->proposed;
    pair->accepted.at =
        ams_duplicate(arena, pair->proposed.at, 2 * count * dimensions, sizeof(double));
    AMS_TRY(evaluate_points(arena, run, domain, pair->accepted, AMS_NONE, false, &pair->y, err));
    for (size_t o = 0; o < pair->y.cols; o++)
        if (isnan(run->centres[o]))
            run->centres[o] = ams_matrix_stats(pair->y, o).mean;
    return AMS_OK;
}

/* Returns the A rows of `others`, with `coordinate` from the B rows of `source`. */
static ams_matrix mix_points(ams_arena *arena, ams_matrix others, ams_matrix source,
                             int coordinate) {
    const size_t count = others.rows / 2;
    const ams_matrix mixed = {ams_duplicate(arena, others.at, count * others.cols, sizeof(double)),
                              count, others.cols};
    for (size_t i = 0; i < count; i++)
        ams_row(mixed, i)[coordinate] = ams_row(source, count + i)[coordinate];
    return mixed;
}

/* `near_a` differs from `a` in the input alone, and `near_b` shares only the input with `b`. */
static void add_sample(sums *added, double a, double b, double near_a, double near_b) {
    if (!isfinite(a + b + near_a + near_b))
        return;
    added->count++;
    added->values += a + b;
    added->squares += a * a + b * b;
    added->first += b * (near_b - a);
    added->total += (near_a - a) * (near_a - a) / 2;
}

/* `position` is the input's among those that vary. */
static ams_status analyze_input(analysis *run, size_t replicate, size_t position, sample_pair pair,
                                ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t input = run->result->items[position].input;
    ams_domain prioritized;
    if (ams_domain_is_coupled(pair.domain, input)) {
        prioritized = ams_domain_prioritize_input(scratch, pair.domain, input);
        AMS_TRY(evaluate_pair(scratch, run, &prioritized, replicate, &pair, err));
    }
    const int coordinate = ams_domain_get_coordinate(pair.domain, input);
    if (coordinate == AMS_NONE)
        return AMS_OK;
    const size_t count = pair.y.rows / 2;
    ams_matrix near_a, near_b;
    AMS_TRY(evaluate_points(scratch, run, pair.domain,
                            mix_points(scratch, pair.accepted, pair.proposed, coordinate),
                            coordinate, true, &near_a, err));
    near_b = near_a;
    if (run->has_redrawn)
        AMS_TRY(evaluate_points(scratch, run, pair.domain,
                                mix_points(scratch, pair.proposed, pair.accepted, coordinate),
                                coordinate, false, &near_b, err));
    for (size_t o = 0; o < pair.y.cols; o++) {
        sums *added = &run->sums[(o * run->varying_count + position) * REPLICATES + replicate];
        const double centre = run->centres[o];
        for (size_t i = 0; i < count; i++)
            add_sample(added, ams_row(pair.y, i)[o] - centre,
                       ams_row(pair.y, count + i)[o] - centre, ams_row(near_a, i)[o] - centre,
                       ams_row(near_b, i)[o] - centre);
    }
    return AMS_OK;
}

static ams_status run_replicate(analysis *run, size_t replicate, ams_error *err) {
    AMS_SCRATCH(scratch);
    sample_pair pair;
    AMS_TRY(evaluate_pair(scratch, run, &run->evaluator->domain, replicate, &pair, err));
    for (size_t position = 0; position < run->varying_count; position++)
        AMS_TRY(analyze_input(run, replicate, position, pair, err));
    return AMS_OK;
}

static sums pool_sums(const sums *replicates, size_t left_out) {
    sums all = {0};
    for (size_t r = 0; r < REPLICATES; r++)
        if (r != left_out)
            all = (sums){all.count + replicates[r].count, all.values + replicates[r].values,
                         all.squares + replicates[r].squares, all.first + replicates[r].first,
                         all.total + replicates[r].total};
    return all;
}

static double compute_share(sums all, bool total, double centre) {
    const double variance = all.squares / (2 * all.count) - pow(all.values / (2 * all.count), 2);
    if (!(sqrt(variance) > ROUND_OFF * fabs(centre)))
        return NAN;
    return (total ? all.total : all.first) / all.count / variance;
}

static ams_share estimate_share(const sums *replicates, bool total, double centre) {
    double partial[REPLICATES];
    for (size_t r = 0; r < REPLICATES; r++)
        partial[r] = compute_share(pool_sums(replicates, r), total, centre);
    const ams_column_stats stats = ams_matrix_stats((ams_matrix){partial, REPLICATES, 1}, 0);
    const double error =
        stats.count < REPLICATES ? 1 : stats.sd * (REPLICATES - 1) / sqrt(REPLICATES);
    const double value = compute_share(pool_sums(replicates, REPLICATES), total, centre);
    const double half_width = gsl_cdf_tdist_Pinv(0.95, REPLICATES - 1) * error;
    const ams_range possible = {0, 1};
    return (ams_share){ams_clamp(value, possible), ams_clamp(value - half_width, possible),
                       ams_clamp(value + half_width, possible)};
}

static void estimate_indices(const analysis *run, size_t item) {
    ams_sobol_index *index = &run->result->items[item];
    const sums *replicates = run->sums + item * REPLICATES;
    const ams_share first = estimate_share(replicates, false, run->centres[index->output]);
    const ams_share total = estimate_share(replicates, true, run->centres[index->output]);
    index->total = total;
    /* Among independent inputs, the first-order index cannot exceed the total one. */
    index->first = run->has_redrawn
                       ? first
                       : (ams_share){fmin(first.value, total.value), fmin(first.lo, total.lo),
                                     fmin(first.hi, total.hi)};
    index->failed = run->result->samples - (size_t)pool_sums(replicates, REPLICATES).count;
}

/* Any of the confounded inputs may cause none of their joint effect, or all of it. `indices` is one
 * output's, [varying_count]. */
static void widen_intervals(const analysis *run, const ams_confounding *confounding,
                            ams_sobol_index *indices) {
    double joint = 0; /* a coupled input's index holds the others' effect already */
    for (const ams_sobol_index *index = indices; index < indices + run->varying_count; index++)
        if (confounding->inputs[index->input])
            joint = ams_domain_is_coupled(&run->evaluator->domain, index->input)
                        ? fmax(joint, index->total.hi)
                        : joint + index->total.hi;
    for (ams_sobol_index *index = indices; index < indices + run->varying_count; index++)
        if (confounding->inputs[index->input] && !isnan(index->total.value)) {
            index->first.lo = index->total.lo = 0;
            index->first.hi = fmax(index->first.hi, fmin(joint, 1));
            index->total.hi = fmax(index->total.hi, fmin(joint, 1));
        }
}

static ams_status build_emulator(const analysis *run, ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t settings = run->result->samples * (run->varying_count + 2);
    const size_t rows = AMS_MIN(MAX_PRIMER_ROWS, settings / 2);
    const ams_matrix points = ams_evaluator_sample_points(scratch, run->evaluator, rows);
    return ams_evaluator_build_emulator(
        run->evaluator, ams_evaluator_map_points(scratch, run->evaluator, points, nullptr),
        AMS_VALUES, err);
}

static ams_status widen_without_signal(ams_arena *arena, const ams_evaluator *evaluator,
                                       ams_sensitivity *result, ams_error *err) {
    result->has_signal = ams_new(arena, bool, evaluator->domain.schema->output_count);
    AMS_TRY(ams_test_outputs_for_signal(evaluator, result->has_signal, err));
    for (ams_sobol_index *index = result->items; index < result->items + result->count; index++)
        if (!result->has_signal[index->output] && !isnan(index->total.value)) {
            index->first = (ams_share){index->first.value, 0, 1};
            index->total = (ams_share){index->total.value, 0, 1};
        }
    return AMS_OK;
}

ams_status ams_sensitivity_compute(ams_arena *arena, const ams_evaluator *evaluator, size_t samples,
                                   ams_sensitivity *result, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_domain *domain = &evaluator->domain;
    const ams_schema *schema = domain->schema;
    analysis run = {arena, evaluator, .result = result};
    for (size_t i = 0; i < schema->input_count; i++)
        run.varying_count += ams_domain_varies(domain, i);
    for (size_t o = 0; o < schema->output_count; o++)
        run.centres[o] = NAN;
    *result =
        (ams_sensitivity){.samples = samples ? samples : choose_sample_count(run.varying_count)};
    if (ams_domain_dimensions(domain) == 0)
        return ams_fail(err, AMS_BAD_INPUT, "no input varies, so none has any effect to measure");
    if (result->samples < AMS_MIN_SOBOL_SAMPLES)
        return ams_fail(err, AMS_BAD_INPUT, "%zu samples are too few; ask for at least %d", samples,
                        AMS_MIN_SOBOL_SAMPLES);
    for (size_t o = 0; o < schema->output_count; o++)
        for (size_t i = 0; i < schema->input_count; i++)
            if (ams_domain_varies(&evaluator->domain, i))
                AMS_APPEND(arena, result->items, result->count,
                           (ams_sobol_index){.output = o, .input = i});
    run.sums = ams_new(scratch, sums, result->count * REPLICATES);
    AMS_TRY(build_emulator(&run, err));
    for (size_t r = 0; r < REPLICATES; r++)
        AMS_TRY(run_replicate(&run, r, err));
    if (result->failed_settings == result->settings)
        return ams_fail(err, AMS_FAILED, "all %zu settings failed; the first: %s", result->settings,
                        result->obstacle);
    for (size_t i = 0; i < result->count; i++)
        estimate_indices(&run, i);
    size_t count;
    const ams_confounding *confounded =
        ams_setting_structure_find_confounding(scratch, schema, &domain->structure, &count);
    for (size_t i = 0; i < count * schema->output_count; i++)
        widen_intervals(&run, &confounded[i % count],
                        result->items + i / count * run.varying_count);
    return widen_without_signal(arena, evaluator, result, err);
}
