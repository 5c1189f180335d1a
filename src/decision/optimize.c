/* For each objective: a survey of the whole domain, differential evolution from its best points,
 * and scans along each input. Several objectives then evolve their front. No step needs a gradient,
 * so forests, counts and labels are searched like the rest. Only rounded settings are ever tried,
 * so the requirements hold for the very setting that is returned. */
#include "decision/optimize.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash_map.h"
#include "decision/pareto.h"
#include "decision/signal.h"

constexpr size_t SURVEY_ROWS = 2048;
constexpr size_t POPULATION = 64;
constexpr size_t LEADERS = 8;
constexpr size_t MAX_GENERATIONS = 600;
constexpr size_t STALL_GENERATIONS_PER_INPUT =
    12; /* without a better setting, after which evolution ends */
constexpr size_t FRONT_GENERATIONS_PER_INPUT = 12;
constexpr size_t SCAN_ROWS = 256;
constexpr size_t MAX_SCANS = 4;
constexpr size_t FINALISTS = 8;
constexpr size_t MAX_CONFIRMATIONS = 64;

/* Within this many standard deviations of a target, the more certain setting is the better. */
constexpr double TARGET_TOLERANCE = 0.03;
constexpr double MIN_LOG_PROBABILITY = -50;

/* Lower is better, and each field counts only where those before it tie. */
typedef struct {
    double shortfall; /* against the requirements; infinite where there is no prediction */
    double cost;      /* minus the objective's gain */
    double risk, margin_deficit;
} rating;

typedef struct {
    const double *point; /* in the unit cube; null for a candidate */
    double *setting, *assessment;
    rating rating; /* for the current objective */
} trial;

typedef struct {
    ams_arena *arena;
    const ams_evaluator *evaluator;
    const ams_optimization_problem *problem;
    const ams_assessor *assessor;
    size_t dimensions, objective;
    double *scales; /* [requirements]: each one's scatter over the survey, to weigh them alike */
    trial *tried;   /* each distinct setting once */
    size_t tried_count;
    ams_hash_map indices; /* from a setting's hash into `tried` */
    ams_random random;
} search;

static int compare_ratings(rating a, rating b) {
    const double gaps[][2] = {{a.shortfall, b.shortfall},
                              {a.cost, b.cost},
                              {a.risk, b.risk},
                              {a.margin_deficit, b.margin_deficit}};
    for (size_t i = 0; i < AMS_COUNT_OF(gaps); i++)
        if (gaps[i][0] != gaps[i][1])
            return gaps[i][0] < gaps[i][1] ? -1 : 1;
    return 0;
}

/* Ties go by the settings' values, so the order is the same on every rank. */
static int compare_trials(const void *a, const void *b, void *input_count) {
    const trial *first = a, *second = b;
    const int order = compare_ratings(first->rating, second->rating);
    return order ? order
                 : memcmp(first->setting, second->setting,
                          *(const size_t *)input_count * sizeof(double));
}

static void sort_trials(const search *s, trial *trials, size_t count) {
    qsort_r(trials, count, sizeof *trials, compare_trials,
            (void *)&s->problem->schema->input_count);
}

static rating rate(const search *s, double *cells) {
    const ams_optimization_problem *problem = s->problem;
    const ams_assessment own = ams_assessment_view(problem, cells);
    const bool is_target = problem->objectives[s->objective].sign == 0;
    const bool is_unlikely = *own.probability < problem->probability;
    const double gain = own.gains[s->objective];
    rating rated = {
        is_unlikely ? log(problem->probability) - fmax(log(*own.probability), MIN_LOG_PROBABILITY)
                    : 0,
        is_target && s->objective == 0 ? fmax(-gain - TARGET_TOLERANCE * *own.gain_sd, 0) : -gain,
        is_target ? *own.gain_sd : -*own.probability, -INFINITY};
    for (size_t r = 0; r < problem->requirement_count; r++) {
        const double deficit = own.deficits[r] / s->scales[r];
        if (ams_requirement_is_uncertain(problem->schema, &problem->requirements[r])) {
            rated.shortfall +=
                is_unlikely ? fmax(deficit, 0) : 0; /* a guide where the probability is 0 */
            rated.margin_deficit = fmax(rated.margin_deficit, deficit);
        } else if (own.deficits[r] > 0) {
            rated.shortfall += 1e-9 - MIN_LOG_PROBABILITY * deficit;
        }
    }
    double sum = *own.probability;
    for (size_t i = 0; i < problem->objective_count; i++)
        sum += own.gains[i];
    return isfinite(sum) ? rated : (rating){.shortfall = INFINITY};
}

static void find_scales(search *s, ams_matrix assessments) {
    const double *deficits = ams_assessment_view(s->problem, assessments.at).deficits;
    s->scales = ams_new(s->arena, double, s->problem->requirement_count);
    for (size_t r = 0; r < s->problem->requirement_count; r++) {
        const ams_column_stats stats =
            ams_matrix_stats(assessments, (size_t)(deficits - assessments.at) + r);
        s->scales[r] = stats.range.lo < stats.range.hi ? stats.sd : 1;
    }
}

/* Fills `trials`, [rows of x], and assesses only the feasible settings that are new. `points` and
 * `is_feasible` may have no storage. */
static ams_status try_settings(search *s, ams_matrix points, ams_matrix x, const bool *is_feasible,
                               trial *trials, ams_error *err) {
    AMS_SCRATCH(scratch);
    size_t *indices = ams_new(scratch, size_t, x.rows), *fresh = ams_new(scratch, size_t, x.rows),
           fresh_count = 0;
    for (size_t row = 0; row < x.rows; row++) {
        if (is_feasible && !is_feasible[row])
            continue;
        const size_t next = s->tried_count + fresh_count;
        indices[row] = ams_hash_map_insert(s->arena, &s->indices,
                                           ams_hash_add_numbers(0, ams_row(x, row), x.cols), next);
        if (indices[row] == next)
            fresh[fresh_count++] = row;
    }
    ams_matrix assessments;
    AMS_TRY(ams_assessor_assess(
        s->arena, s->assessor, ams_matrix_take(scratch, x, fresh, fresh_count), &assessments, err));
    if (!s->scales)
        find_scales(s, assessments);
    for (size_t i = 0; i < fresh_count; i++)
        AMS_APPEND(s->arena, s->tried, s->tried_count,
                   (trial){points.at ? ams_row(points, fresh[i]) : nullptr, ams_row(x, fresh[i]),
                           ams_row(assessments, i), rate(s, ams_row(assessments, i))});
    for (size_t row = 0; row < x.rows; row++) {
        trials[row] = !is_feasible || is_feasible[row]
                          ? s->tried[indices[row]]
                          : (trial){.setting = ams_row(x, row), .rating = {.shortfall = INFINITY}};
        trials[row].point = points.at ? ams_row(points, row) : nullptr;
    }
    return AMS_OK;
}

/* The points must live in the search's arena. */
static ams_status try_points(search *s, ams_matrix points, trial *trials, ams_error *err) {
    bool *is_feasible = ams_new(s->arena, bool, points.rows);
    return try_settings(s, points,
                        ams_evaluator_map_points(s->arena, s->evaluator, points, is_feasible),
                        is_feasible, trials, err);
}

static trial find_best(const trial *trials, size_t count) {
    const trial *best = trials;
    for (size_t i = 1; i < count; i++)
        if (compare_ratings(trials[i].rating, best->rating) < 0)
            best = &trials[i];
    return *best;
}

/* A step toward one of the first `leader_count` members, or else from a random one, plus the
 * difference between two others. */
static void generate_trial_vector(search *s, const trial *members, size_t member_count,
                                  size_t leader_count, size_t parent, double *child) {
    ams_random *random = &s->random;
    const double *own = members[parent].point;
    const bool follows = ams_random_uniform(random) < 0.5;
    const double *guide =
        members[ams_random_below(random, follows ? leader_count : member_count)].point;
    const double *from = members[ams_random_below(random, member_count)].point;
    const double *to = members[ams_random_below(random, member_count)].point;
    const double stride = 0.3 + 0.6 * ams_random_uniform(random);
    const double crossover = ams_random_uniform(random) < 0.7 ? 1 : 0.3;
    const size_t forced = ams_random_below(random, s->dimensions);
    for (size_t d = 0; d < s->dimensions; d++) {
        const double start = follows ? own[d] + stride * (guide[d] - own[d]) : guide[d];
        const bool crosses = ams_random_uniform(random) < crossover || d == forced;
        child[d] =
            crosses ? ams_clamp(start + stride * (to[d] - from[d]), (ams_range){0, 1}) : own[d];
    }
}

/* The first members are each the best of a part of the survey, so that they start in many basins.
 */
static ams_status evolve(search *s, const trial *survey, ams_error *err) {
    trial population[POPULATION], children[POPULATION];
    for (size_t i = 0; i < POPULATION; i++)
        population[i] =
            find_best(survey + i * (SURVEY_ROWS / POPULATION), SURVEY_ROWS / POPULATION);
    for (size_t generation = 0, stalled = 0;
         generation < MAX_GENERATIONS && stalled < STALL_GENERATIONS_PER_INPUT * s->dimensions;
         generation++) {
        const ams_matrix points = ams_matrix_zeros(s->arena, POPULATION, s->dimensions);
        sort_trials(s, population, POPULATION);
        for (size_t i = 0; i < POPULATION; i++)
            generate_trial_vector(s, population, POPULATION, LEADERS, i, ams_row(points, i));
        AMS_TRY(try_points(s, points, children, err));
        stalled = compare_ratings(find_best(children, POPULATION).rating, population->rating) < 0
                      ? 0
                      : stalled + 1;
        for (size_t i = 0; i < POPULATION; i++)
            if (compare_ratings(children[i].rating, population[i].rating) <= 0)
                population[i] = children[i];
    }
    return AMS_OK;
}

/* Moves the best setting along each input in turn, until none improves it. */
static ams_status scan(search *s, ams_error *err) {
    trial best = find_best(s->tried, s->tried_count), trials[SCAN_ROWS];
    for (size_t turn = 0, idle = 0; idle < s->dimensions && turn < MAX_SCANS * s->dimensions;
         turn++) {
        const ams_matrix line = ams_matrix_zeros(s->arena, SCAN_ROWS, s->dimensions);
        for (size_t i = 0; i < SCAN_ROWS; i++) {
            memcpy(ams_row(line, i), best.point, line.cols * sizeof *line.at);
            ams_row(line, i)[turn % s->dimensions] = (double)i / (SCAN_ROWS - 1);
        }
        AMS_TRY(try_points(s, line, trials, err));
        const trial found = find_best(trials, SCAN_ROWS);
        const bool improves = compare_ratings(found.rating, best.rating) < 0;
        idle = improves ? 1 : idle + 1;
        best = improves ? found : best;
    }
    return AMS_OK;
}

/* Up to `count` qualifying trials that spread over the front of `trials`, [trial_count]. */
static trial *select_front(ams_arena *arena, const search *s, const trial *trials,
                           size_t trial_count, size_t *count) {
    AMS_SCRATCH(scratch);
    const ams_matrix gains = ams_matrix_missing(scratch, trial_count, s->problem->objective_count);
    for (size_t i = 0; i < trial_count; i++)
        if (trials[i].rating.shortfall == 0)
            memcpy(ams_row(gains, i), ams_assessment_view(s->problem, trials[i].assessment).gains,
                   gains.cols * sizeof(double));
    const ams_counts picks =
        ams_pareto_thin_front(scratch, gains, ams_pareto_find_front(scratch, gains), *count);
    trial *front = ams_new(arena, trial, *count = picks.count);
    for (size_t i = 0; i < picks.count; i++)
        front[i] = trials[picks.items[i]];
    return front;
}

/* Each child is a perturbed member of the front, so that it stays near the member's trade-off. */
static ams_status evolve_front(search *s, ams_error *err) {
    size_t count = POPULATION;
    trial *members = select_front(s->arena, s, s->tried, s->tried_count, &count);
    for (size_t generation = 0;
         count > 0 &&
         generation < AMS_MIN(FRONT_GENERATIONS_PER_INPUT * s->dimensions, MAX_GENERATIONS);
         generation++) {
        const ams_matrix points = ams_matrix_zeros(s->arena, 2 * POPULATION, s->dimensions);
        trial pool[3 * POPULATION];
        for (size_t i = 0; i < points.rows; i++) {
            const double step = pow(0.01, ams_random_uniform(&s->random));
            double *child = ams_row(points, i);
            generate_trial_vector(s, members, count, count, i % count, child);
            for (size_t d = 0; d < s->dimensions; d++) {
                const double own = members[i % count].point[d];
                child[d] =
                    ams_clamp(own + step * (child[d] - own + 0.1 * ams_random_normal(&s->random)),
                              (ams_range){0, 1});
            }
        }
        memcpy(pool, members, count * sizeof *pool);
        AMS_TRY(try_points(s, points, pool + count, err));
        const size_t pool_count = count + points.rows;
        count = POPULATION;
        members = select_front(s->arena, s, pool, pool_count, &count);
    }
    return AMS_OK;
}

static void set_objective(search *s, size_t objective, trial *survey) {
    s->objective = objective;
    for (size_t i = 0; i < s->tried_count; i++)
        s->tried[i].rating = rate(s, s->tried[i].assessment);
    for (size_t i = 0; survey && i < SURVEY_ROWS; i++)
        if (survey[i].assessment)
            survey[i].rating = rate(s, survey[i].assessment);
}

static ams_status explore(search *s, ams_matrix candidates, ams_error *err) {
    const ams_matrix points =
        ams_evaluator_sample_points(s->arena, s->evaluator, candidates.at ? 0 : SURVEY_ROWS);
    const ams_matrix x = candidates.at
                             ? candidates
                             : ams_evaluator_map_points(s->arena, s->evaluator, points, nullptr);
    trial *survey = ams_new(s->arena, trial, x.rows);
    AMS_TRY(ams_evaluator_build_emulator(s->evaluator, x, AMS_MARGINALS, err));
    if (candidates.at)
        return try_settings(s, (ams_matrix){}, x, nullptr, survey, err);
    AMS_TRY(try_points(s, points, survey, err));
    if (s->tried_count == 0)
        return ams_fail(err, AMS_FAILED,
                        "none of %zu sampled settings satisfies the constraints and can be printed",
                        x.rows);
    for (size_t objective = s->problem->objective_count; objective-- > 0;) {
        set_objective(s, objective, survey);
        AMS_TRY(evolve(s, survey, err));
        AMS_TRY(scan(s, err));
    }
    return s->problem->objective_count > 1 ? evolve_front(s, err) : AMS_OK;
}

static ams_matrix gather(ams_arena *arena, const trial *trials, size_t count, size_t width,
                         bool settings) {
    const ams_matrix rows = ams_matrix_zeros(arena, count, width);
    for (size_t i = 0; i < count; i++)
        memcpy(ams_row(rows, i), settings ? trials[i].setting : trials[i].assessment,
               width * sizeof *rows.at);
    return rows;
}

/* An emulator may put a setting on the wrong side of a limit, so the solver assesses these again.
 */
static ams_status confirm(search *s, trial *trials, size_t count, ams_error *err) {
    ams_matrix assessments;
    AMS_TRY(ams_assessor_assess(
        s->arena, s->assessor,
        gather(s->arena, trials, count, s->problem->schema->input_count, true), &assessments, err));
    for (size_t i = 0; i < count; i++) {
        trials[i].assessment = ams_row(assessments, i);
        trials[i].rating = rate(s, trials[i].assessment);
    }
    sort_trials(s, trials, count);
    return AMS_OK;
}

/* Sets `*best` to the best confirmed trial. */
static ams_status confirm_best(search *s, trial *best, ams_error *err) {
    sort_trials(s, s->tried, s->tried_count);
    for (size_t first = 0; first < AMS_MIN(s->tried_count, FINALISTS * MAX_CONFIRMATIONS);
         first += FINALISTS) {
        if (first > 0 && (best->rating.shortfall == 0 || s->tried[first].rating.shortfall > 0))
            break;
        AMS_TRY(confirm(s, s->tried + first, AMS_MIN(FINALISTS, s->tried_count - first), err));
        if (first == 0 || compare_ratings(s->tried[first].rating, best->rating) < 0)
            *best = s->tried[first];
    }
    if (isinf(best->rating.shortfall))
        return ams_fail(err, AMS_FAILED, "no setting can be printed and predicted; one of them: %s",
                        ams_evaluator_describe_failure(s->arena, s->evaluator, best->setting));
    return AMS_OK;
}

ams_status ams_optimize(ams_arena *arena, const ams_evaluator *evaluator,
                        const ams_optimization_problem *problem, ams_matrix candidates,
                        size_t front_size, ams_optimum *optimum, ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t input_count = problem->schema->input_count,
                 assessment_size = ams_assessment_size(problem);
    search s = {scratch,
                evaluator,
                problem,
                ams_assessor_create(scratch, evaluator, problem),
                ams_domain_dimensions(&evaluator->domain),
                .random = {ams_hash_add_text(evaluator->seed, "optimize"), 0}};
    AMS_TRY(explore(&s, candidates, err));
    AMS_TRY(ams_test_for_signal(evaluator, problem,
                                gather(scratch, s.tried, s.tried_count, input_count, true),
                                gather(scratch, s.tried, s.tried_count, assessment_size, false),
                                &optimum->has_signal, err));
    ams_evaluator_stop_emulating(evaluator);
    size_t count = problem->objective_count > 1 ? front_size : 0;
    trial *chosen = select_front(scratch, &s, s.tried, count ? s.tried_count : 0, &count),
          best = {};
    AMS_TRY(confirm(&s, chosen, count, err));
    while (count > 0 && chosen[count - 1].rating.shortfall > 0)
        count--;
    if (count == 0) {
        AMS_TRY(confirm_best(&s, &best, err));
        chosen = &best;
        count = 1;
    }
    optimum->x = gather(arena, chosen, count, input_count, true);
    optimum->assessments = gather(arena, chosen, count, assessment_size, false);
    optimum->qualifies = chosen->rating.shortfall == 0;
    return AMS_OK;
}
