/* Refines a pool of settings toward high acquisition values, and then picks from it greedily,
 * conditioning on each pick. Every rank does the same work, which is too small to share. */
#include "decision/suggest.h"

#include <string.h>

#include "base/cancellation.h"
#include "base/hash_map.h"
#include "decision/acquisition.h"
#include "decision/pareto.h"

constexpr size_t SURVEY_ROWS = 768;
constexpr size_t MAX_SCORED_ROWS = 4096; /* at once */
constexpr size_t MIN_POOL_ROWS = 384;
constexpr size_t POOL_ROWS_PER_PICK = 4;
constexpr size_t MAX_INCUMBENTS = 20;
constexpr size_t MAX_PENDING = 1000;

/* Each round scatters so many points about its centres, within a shrinking radius. */
constexpr size_t CLOUD_ROWS = 256;
constexpr size_t CENTRE_COUNT = 16;
static const double CLOUD_RADII[] = {0.2, 0.1, 0.04};

/* Of the latent functions: for the pool, and for the picks. */
constexpr size_t ROUGH_SAMPLE_COUNT = 24;
constexpr size_t FINE_SAMPLE_COUNT = 96;
constexpr size_t MAX_FINE_PICKS = 32;

constexpr double LOW_FEASIBILITY = 0.1;

/* A failed print yields no measurement, so the uncertainty beyond a failure never falls and would
 * draw batch after batch. A setting therefore loses FAILURE_AVERSION in its log score for each unit
 * of its probability of success below SAFE_SHARE of the highest. */
constexpr double SAFE_SHARE = 0.85;
constexpr double FAILURE_AVERSION = 2000;

/* Settings, with minus their scores before any pick. */
typedef struct {
    double **settings;
    double *scores;
    size_t count;
    ams_hash_map seen; /* also the measured and pending settings */
} pool;

typedef struct {
    ams_arena *arena;
    const ams_evaluator *evaluator;
    const ams_optimization_problem *problem;
    const ams_suggestion_request *request;
    const ams_assessor *assessor;
    ams_matrix incumbents, pending;
    ams_random random;
} planner;

/* The joint distribution at some settings, followed by the incumbents and the pending prints. */
typedef struct {
    ams_matrix x;
    bool *is_eligible;
    double *log_weights;    /* [settings]: of a factor on the acquisition */
    double *squared_gaps;   /* [settings]: from the nearest print, along the unexplored inputs */
    double *inverse_widths; /* [inputs]: 0 for an input that is explored */
    ams_acquisition *acquisition;
} batch;

/* In single precision, since a unit's conversion rounds. */
static ams_hash hash_setting(const planner *p, const double *setting) {
    const ams_schema *schema = p->problem->schema;
    ams_hash hash = 0;
    for (size_t i = 0; i < schema->input_count; i++) {
        const double value =
            schema->inputs[i].column.kind == AMS_LABEL ? setting[i] : (float)setting[i];
        if (schema->inputs[i].simulates == AMS_NONE)
            hash = ams_hash_add_numbers(hash, &value, 1);
    }
    return hash;
}

/* `x` as the model can predict it. */
static ams_matrix reset_unexplored_inputs(ams_arena *arena, const planner *p, ams_matrix x) {
    const double *values = p->request->unexplored_values;
    if (!values)
        return x;
    x.at = ams_duplicate(arena, x.at, x.rows * x.cols, sizeof *x.at);
    for (size_t cell = 0; cell < x.rows * x.cols; cell++)
        x.at[cell] = isnan(values[cell % x.cols]) ? x.at[cell] : values[cell % x.cols];
    return x;
}

static bool meets_certain_requirements(const planner *p, const double *setting,
                                       const double *values) {
    const ams_optimization_problem *problem = p->problem;
    for (size_t r = 0; r < problem->requirement_count; r++) {
        const ams_requirement *requirement = &problem->requirements[r];
        if (!ams_requirement_is_uncertain(problem->schema, requirement) &&
            !ams_within(
                ams_quantity_get_value(problem->schema, &requirement->quantity, setting, values),
                requirement->interval))
            return false;
    }
    return true;
}

static void update_gaps(const planner *p, batch *b, size_t row_count, const double *printed) {
    for (size_t row = 0; row < row_count; row++) {
        double squared = 0;
        for (size_t i = 0; i < b->x.cols; i++) {
            const double gap = b->inverse_widths[i] > 0
                                   ? (ams_row(b->x, row)[i] - printed[i]) * b->inverse_widths[i]
                                   : 0;
            squared +=
                p->problem->schema->inputs[i].column.kind == AMS_LABEL ? gap != 0 : gap * gap;
        }
        b->squared_gaps[row] = fmin(b->squared_gaps[row], squared);
    }
}

static void start_gaps(ams_arena *arena, const planner *p, batch *b, size_t row_count) {
    const double *values = p->request->unexplored_values;
    b->inverse_widths = ams_new(arena, double, b->x.cols);
    b->squared_gaps = ams_matrix_missing(arena, 1, row_count).at;
    for (size_t i = 0; values && i < b->x.cols; i++) {
        const ams_range range = ams_matrix_stats(b->x, i).range;
        b->inverse_widths[i] =
            !isnan(values[i]) && range.lo < range.hi ? 1 / (range.hi - range.lo) : 0;
    }
    if (values)
        update_gaps(p, b, row_count, values);
    for (size_t row = 0; values && row < p->pending.rows; row++)
        update_gaps(p, b, row_count, ams_row(p->pending, row));
}

static ams_status create_batch(ams_arena *arena, const planner *p, double *const *settings,
                               size_t count, size_t sample_count, batch *b, ams_error *err) {
    const ams_schema *schema = p->problem->schema;
    const size_t first_pending = count + p->incumbents.rows;
    const ams_matrix x =
        ams_matrix_zeros(arena, first_pending + p->pending.rows, schema->input_count);
    for (size_t row = 0; row < x.rows; row++)
        memcpy(ams_row(x, row),
               row < count           ? settings[row]
               : row < first_pending ? ams_row(p->incumbents, row - count)
                                     : ams_row(p->pending, row - first_pending),
               x.cols * sizeof *x.at);
    ams_predictive *predictive = ams_new(arena, ams_predictive, 1);
    AMS_TRY(ams_evaluator_predict_distribution(
        arena, p->evaluator, reset_unexplored_inputs(arena, p, x), AMS_PLANNING, predictive, err));
    *b = (batch){x, .is_eligible = ams_new(arena, bool, x.rows), ams_new(arena, double, count)};
    const double safe_probability =
        schema->success == AMS_NONE
            ? 0
            : SAFE_SHARE * ams_matrix_stats(predictive->value, (size_t)schema->success).range.hi;
    for (size_t row = 0; row < x.rows; row++) {
        const double *values = ams_row(predictive->value, row);
        b->is_eligible[row] = ams_is_answered(predictive->value, row) &&
                              meets_certain_requirements(p, ams_row(x, row), values);
        if (row < count)
            b->log_weights[row] =
                log(ams_assessor_compute_outlier_factor(p->assessor, ams_row(x, row)) + 1e-100) -
                (schema->success == AMS_NONE
                     ? 0
                     : FAILURE_AVERSION * fmax(safe_probability - values[schema->success], 0));
    }
    start_gaps(arena, p, b, count);
    b->acquisition =
        ams_acquisition_create(arena, p->problem, x, predictive, b->is_eligible, sample_count,
                               ams_hash_add_text(p->evaluator->seed, "suggest"));
    for (size_t row = count; row < x.rows; row++)
        if (b->is_eligible[row])
            ams_acquisition_add_print(b->acquisition, row, row < first_pending);
    return AMS_OK;
}

/* A logarithm, or -infinity for a row that may not be picked. Information decides where there is no
 * objective, or no improvement is left. */
static double compute_score(const planner *p, const batch *b, size_t row) {
    if (!b->is_eligible[row])
        return -INFINITY;
    const double improvement =
        p->problem->objective_count ? ams_acquisition_compute_improvement(b->acquisition, row) : 0;
    const double gap_term =
        p->request->unexplored_values ? 4 * log(b->squared_gaps[row] + 1e-6) : 0;
    return gap_term + b->log_weights[row] +
           (improvement > 1e-200
                ? log(improvement)
                : log(1e-200) +
                      log(ams_acquisition_compute_information(b->acquisition, row) + 1e-100));
}

/* Adds the rows of `x` that are feasible and new, with their scores. `is_feasible` may be null. */
static ams_status extend_pool(const planner *p, pool *settings, ams_matrix x,
                              const bool *is_feasible, bool scores, ams_error *err) {
    const size_t first = settings->count;
    for (size_t row = 0; row < x.rows; row++) {
        const size_t seen_count = settings->seen.count;
        if (is_feasible && !is_feasible[row])
            continue;
        ams_hash_map_insert(p->arena, &settings->seen, hash_setting(p, ams_row(x, row)), 0);
        if (settings->seen.count == seen_count)
            continue;
        settings->scores = ams_grow(p->arena, settings->scores, settings->count, sizeof(double));
        AMS_APPEND(p->arena, settings->settings, settings->count, ams_row(x, row));
    }
    for (size_t start = first; scores && start < settings->count; start += MAX_SCORED_ROWS) {
        AMS_SCRATCH(scratch);
        const size_t count = AMS_MIN(MAX_SCORED_ROWS, settings->count - start);
        batch b;
        AMS_TRY(ams_stop_check(err));
        AMS_TRY(create_batch(scratch, p, settings->settings + start, count, ROUGH_SAMPLE_COUNT, &b,
                             err));
        for (size_t row = 0; row < count; row++)
            settings->scores[start + row] = -compute_score(p, &b, row);
    }
    return AMS_OK;
}

static ams_status add_points(const planner *p, pool *settings, ams_matrix points, ams_error *err) {
    bool *is_feasible = ams_new(p->arena, bool, points.rows);
    return extend_pool(p, settings,
                       ams_evaluator_map_points(p->arena, p->evaluator, points, is_feasible),
                       is_feasible, true, err);
}

/* Scatters points about the pool's best settings and the incumbents. In many dimensions a point
 * moves only some of its coordinates. */
static ams_status add_local_candidates(planner *p, pool *settings, double radius, ams_error *err) {
    const ams_domain *domain = &p->evaluator->domain;
    const size_t *ranking = ams_argsort(p->arena, settings->scores, settings->count);
    const ams_matrix points = ams_matrix_zeros(p->arena, CLOUD_ROWS, ams_domain_dimensions(domain));
    const size_t incumbent_count =
        AMS_MIN(p->incumbents.rows, p->problem->objective_count > 1 ? MAX_INCUMBENTS : 3);
    for (size_t i = 0; i < points.rows; i++) {
        const double *centre = i % 4 == 0 && incumbent_count > 0
                                   ? ams_row(p->incumbents, i / 4 % incumbent_count)
                                   : settings->settings[ranking[ams_random_below(
                                         &p->random, AMS_MIN(CENTRE_COUNT, settings->count))]];
        const double size = radius * ams_random_uniform(&p->random),
                     share = 3 / (double)points.cols;
        double *point = ams_row(points, i);
        ams_domain_locate_setting(domain, centre, point);
        for (size_t d = 0; d < points.cols; d++)
            if (ams_random_uniform(&p->random) < fmax(share, 0.3))
                point[d] = ams_clamp(point[d] + 2 * size * ams_random_normal(&p->random),
                                     (ams_range){0, 1});
    }
    return add_points(p, settings, points, err);
}

static ams_status fill_pool(planner *p, pool *settings, size_t pool_rows, ams_error *err) {
    const ams_evaluator *evaluator = p->evaluator;
    const ams_matrix printed[] = {evaluator->measured, evaluator->pending},
                     candidates = p->request->candidates;
    for (size_t i = 0; i < AMS_COUNT_OF(printed); i++)
        for (size_t row = 0; row < printed[i].rows; row++)
            ams_hash_map_insert(p->arena, &settings->seen,
                                hash_setting(p, ams_row(printed[i], row)), 0);
    if (candidates.at)
        return extend_pool(p, settings, candidates, nullptr, candidates.rows > pool_rows, err);
    /* A survey grows while constraints, or prints on a coarse grid, leave too few of its points. */
    for (size_t rows = AMS_MAX(SURVEY_ROWS, pool_rows), round = 0;
         round < 3 && settings->count < pool_rows / 2; rows *= 6, round++)
        AMS_TRY(
            add_points(p, settings, ams_evaluator_sample_points(p->arena, evaluator, rows), err));
    for (size_t i = 0; settings->count > 0 && i < AMS_COUNT_OF(CLOUD_RADII); i++)
        AMS_TRY(add_local_candidates(p, settings, CLOUD_RADII[i], err));
    return AMS_OK;
}

/* The best third of `count` settings, and the rest spread over the ranks after them. */
static double **select_pool(const planner *p, const pool *settings, size_t *count) {
    const size_t *ranking = ams_argsort(p->arena, settings->scores, settings->count);
    size_t usable_count = settings->count;
    while (usable_count > 0 && settings->scores[ranking[usable_count - 1]] == INFINITY)
        usable_count--;
    const size_t best_count = (*count = AMS_MIN(*count, usable_count)) / 3;
    double **selected = ams_new(p->arena, double *, *count);
    for (size_t i = 0; i < *count; i++) {
        const double position =
            i < best_count ? 0 : (double)(i - best_count) / (double)(*count - best_count);
        selected[i] = settings->settings[ranking[i + (size_t)(position * position *
                                                              (double)(usable_count - *count))]];
    }
    return selected;
}

/* The successful prints within the domain that may be the best, the most probable first. */
static ams_status find_incumbents(planner *p, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_evaluator *evaluator = p->evaluator;
    const ams_optimization_problem *problem = p->problem;
    const int success = problem->schema->success;
    ams_counts rows = {ams_new(scratch, size_t, evaluator->measured.rows), 0};
    ams_hash_map seen = {};
    bool *is_isolated =
        ams_new(scratch, bool, evaluator->measured.rows); /* the model has not seen it */
    for (size_t i = 0; i < evaluator->outliers.count; i++)
        is_isolated[evaluator->outliers.items[i].row] |=
            isnan(evaluator->outliers.items[i].predicted);
    for (size_t row = 0; problem->objective_count > 0 && row < evaluator->measured.rows; row++) {
        const double *setting = ams_row(evaluator->measured, row);
        if ((success == AMS_NONE || ams_row(evaluator->measurements, row)[success] != 0) &&
            !is_isolated[row] && ams_domain_contains(&evaluator->domain, setting) &&
            ams_hash_map_insert(scratch, &seen, hash_setting(p, setting), row) == row)
            rows.items[rows.count++] = row;
    }
    const ams_matrix x = ams_matrix_take(scratch, evaluator->measured, rows.items, rows.count);
    const ams_matrix gains = ams_matrix_missing(scratch, x.rows, problem->objective_count);
    ams_matrix assessments;
    AMS_TRY(ams_assessor_assess(scratch, p->assessor, x, &assessments, err));
    rows.count = 0;
    /* Front after front: of the prints that may meet the requirements, and then of the others. */
    for (int is_likely = 1; is_likely >= 0; is_likely--) {
        for (size_t row = 0; row < x.rows; row++) {
            const ams_assessment own = ams_assessment_view(problem, ams_row(assessments, row));
            bool may_qualify = *own.probability > LOW_FEASIBILITY;
            for (size_t r = 0; r < problem->requirement_count; r++)
                may_qualify &= own.probabilities[r] > 0;
            if (may_qualify == is_likely)
                memcpy(ams_row(gains, row), own.gains, gains.cols * sizeof *gains.at);
        }
        for (ams_counts front = {.count = 1}; front.count > 0 && rows.count < MAX_INCUMBENTS;) {
            front = ams_pareto_thin_front(scratch, gains, ams_pareto_find_front(scratch, gains),
                                          MAX_INCUMBENTS - rows.count);
            for (size_t i = 0; i < front.count; i++)
                *ams_row(gains, rows.items[rows.count++] = front.items[i]) = NAN;
        }
    }
    p->incumbents = ams_matrix_take(p->arena, x, rows.items, rows.count);
    return AMS_OK;
}

static bool shares_batch_inputs(const ams_schema *schema, const double *a, const double *b) {
    for (size_t i = 0; i < schema->input_count; i++)
        if (schema->inputs[i].per_batch && islessgreater(a[i], b[i]))
            return false;
    return true;
}

static ams_status pick_batch(ams_arena *arena, const planner *p, double **settings,
                             size_t row_count, size_t count, ams_suggestions *suggestions,
                             ams_error *err) {
    const ams_optimization_problem *problem = p->problem;
    size_t *picks = ams_new(p->arena, size_t, count), pick_count = 0;
    batch b;
    AMS_TRY(create_batch(p->arena, p, settings, row_count,
                         count > MAX_FINE_PICKS ? ROUGH_SAMPLE_COUNT : FINE_SAMPLE_COUNT, &b, err));
    for (size_t j = 0; j < problem->objective_count; j++)
        suggestions->expected_bests[j] =
            p->incumbents.rows ? ams_acquisition_compute_expected_best(b.acquisition, j) : NAN;
    while (pick_count < count) {
        AMS_TRY(ams_stop_check(err));
        double best_score = -INFINITY;
        for (size_t row = 0; row < row_count; row++) {
            const double score = compute_score(p, &b, row);
            picks[pick_count] = score > best_score ? row : picks[pick_count];
            best_score = fmax(best_score, score);
        }
        if (best_score == -INFINITY)
            break;
        const size_t pick = picks[pick_count++];
        ams_acquisition_add_print(b.acquisition, pick, false);
        update_gaps(p, &b, row_count, settings[pick]);
        for (size_t row = 0; row < row_count; row++)
            b.is_eligible[row] &=
                row != pick && shares_batch_inputs(problem->schema, settings[row], settings[pick]);
    }
    for (size_t j = 0; j < problem->objective_count; j++)
        suggestions->expected_gains[j] = ams_acquisition_compute_expected_best(b.acquisition, j) -
                                         suggestions->expected_bests[j];
    suggestions->x = ams_matrix_take(arena, b.x, picks, pick_count);
    return AMS_OK;
}

static ams_status plan_batch(ams_arena *arena, planner *p, size_t count,
                             ams_suggestions *suggestions, ams_error *err) {
    size_t row_count = AMS_MAX(MIN_POOL_ROWS, POOL_ROWS_PER_PICK * count);
    pool settings = {};
    AMS_TRY(fill_pool(p, &settings, row_count, err));
    double **selected = select_pool(p, &settings, &row_count);
    return pick_batch(arena, p, selected, row_count, count, suggestions, err);
}

/* Holds each `per_batch` input of `evaluator` at its value in the best single suggestion. */
static ams_status fix_batch_inputs(planner *p, ams_evaluator *evaluator, ams_error *err) {
    const ams_schema *schema = p->problem->schema;
    ams_suggestions first = {};
    for (size_t i = 0; !p->request->candidates.at && i < schema->input_count; i++) {
        if (!schema->inputs[i].per_batch || !ams_domain_varies(&evaluator->domain, i))
            continue;
        if (!first.x.at)
            AMS_TRY(plan_batch(p->arena, p, 1, &first, err));
        if (first.x.rows > 0)
            evaluator->domain = ams_domain_fix(p->arena, &evaluator->domain, i, first.x.at[i]);
    }
    return AMS_OK;
}

ams_status ams_suggest(ams_arena *arena, const ams_evaluator *evaluator,
                       const ams_optimization_problem *problem,
                       const ams_suggestion_request *request, ams_suggestions *suggestions,
                       ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_evaluator own = *evaluator;
    const size_t pending_count = AMS_MIN(evaluator->pending.rows, MAX_PENDING);
    planner p = {scratch,
                 &own,
                 problem,
                 request,
                 ams_assessor_create(scratch, evaluator, problem),
                 .pending = {evaluator->pending.at, pending_count, problem->schema->input_count},
                 {ams_hash_add_text(evaluator->seed, "suggest"), 0}};
    const ams_matrix primer =
        request->candidates.at
            ? request->candidates
            : ams_evaluator_map_points(scratch, evaluator,
                                       ams_evaluator_sample_points(scratch, evaluator, SURVEY_ROWS),
                                       nullptr);
    AMS_TRY(ams_evaluator_build_emulator(evaluator, reset_unexplored_inputs(scratch, &p, primer),
                                         AMS_MARGINALS, err));
    AMS_TRY(find_incumbents(&p, err));
    AMS_TRY(fix_batch_inputs(&p, &own, err));
    *suggestions = (ams_suggestions){};
    AMS_TRY(plan_batch(arena, &p, request->count, suggestions, err));
    ams_matrix assessments;
    AMS_TRY(ams_assessor_assess(scratch, p.assessor,
                                reset_unexplored_inputs(scratch, &p, suggestions->x), &assessments,
                                err));
    for (size_t row = 0; row < assessments.rows; row++)
        suggestions->low_feasibility_count +=
            *ams_assessment_view(problem, ams_row(assessments, row)).probability < LOW_FEASIBILITY;
    return AMS_OK;
}
