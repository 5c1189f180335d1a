#include "process/emulator/subdomain.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/cancellation.h"
#include "numerics/sparse_grid.h"

/* The logarithms that are interpolated level off below this share of a typical feature. */
static const double FLOOR_SHARE = 0.02;

/* Each round adds this share of terms. A piece has stalled if STALL_ROUNDS did not halve what a
 * round changes. */
static const double GROWTH = 0.4;
enum { STALL_ROUNDS = 5, FIRST_TERMS = 6, TERMS_BEFORE_STALLING = 200, MAX_ROUNDS = 32 };

/* Responses are watched on many rows. The solver checks a few of them at random, and then, before a
 * piece may pass, a few more: those that the latest rounds have moved most. */
enum { CHECKED_AT_ONCE = 12, WATCHED_ROWS = 384 };

struct ams_subdomain {
    const ams_emulation *emulation;
    ams_box box;
    double floor;
    ams_interpolant *interpolant;
};

typedef struct {
    ams_budget *budget;
    const ams_region *region;
    ams_subdomain *subdomain;
    double spending_limit;
    double *state, *responses; /* room for one row */
    ams_matrix latest;         /* [watched rows][responses] */
    double *moved;             /* [watched rows] */
} fitting;

double ams_emulation_cost(const ams_emulation *emulation, const double *at) {
    double cost = 1;
    for (size_t i = 0; i < emulation->coordinate_count; i++)
        cost *= emulation->is_count[i] ? at[i] : 1;
    return cost - 1 + AMS_MIN_SOLVE_COST;
}

bool ams_subdomain_covers(const ams_subdomain *subdomain, const double *at) {
    for (size_t i = 0; i < subdomain->emulation->coordinate_count; i++)
        if (!ams_within(at[i], subdomain->box.along[i]))
            return false;
    return true;
}

void ams_subdomain_compute_state(ams_subdomain *subdomain, const double *at, double scale,
                                 double *state) {
    double features[AMS_MAX_FEATURES];
    ams_interpolant_evaluate(subdomain->interpolant, at, features);
    for (size_t j = 0; j < subdomain->emulation->feature_count; j++)
        features[j] = scale * fmax(0, exp(features[j]) - subdomain->floor);
    subdomain->emulation->restore(features, state);
}

static ams_status solve_at(const fitting *f, const double *at, ams_error *err) {
    const ams_process *process = f->budget->process;
    if (!process->emulation->relocate)
        return process->emulation->solve(f->budget->solver, at, f->state, err);
    const ams_validation_point *row = f->region->probes[0];
    double values[AMS_MAX_PARAMETERS];
    memcpy(values, row->values, process->parameter_count * sizeof *values);
    process->emulation->relocate(at, values);
    return process->solve(f->budget->solver, row->setting, values, f->state, err);
}

static ams_status log_features(void *context, const double *at, double *outputs, ams_error *err) {
    const fitting *f = context;
    const ams_emulation *emulation = f->subdomain->emulation;
    f->budget->spent += ams_emulation_cost(emulation, at);
    AMS_TRY(ams_stop_check(err));
    AMS_TRY(solve_at(f, at, err));
    emulation->reduce(f->state, outputs);
    for (size_t j = 0; j < emulation->feature_count; j++)
        outputs[j] = log(outputs[j] + f->subdomain->floor);
    return AMS_OK;
}

static ams_status solve_probe(const fitting *f, ams_validation_point *row, ams_error *err) {
    const ams_process *process = f->budget->process;
    if (row->solved)
        return AMS_OK;
    f->budget->spent += ams_emulation_cost(process->emulation, row->at);
    AMS_TRY(process->solve(f->budget->solver, row->setting, row->values, row->state, err));
    row->solved = true;
    return AMS_OK;
}

static ams_status solve_first_probes(const fitting *f, ams_error *err) {
    double typical = 0, features[AMS_MAX_FEATURES];
    for (size_t i = 0; i < CHECKED_AT_ONCE; i++) {
        ams_validation_point *row = f->region->probes[i];
        AMS_TRY(solve_probe(f, row, err));
        f->subdomain->emulation->reduce(row->state, features);
        typical += features[0] / row->scale / CHECKED_AT_ONCE;
    }
    const double share = f->subdomain->emulation->accuracy.on_features ? 0 : FLOOR_SHARE;
    f->subdomain->floor = fmax(share * typical, sqrt(DBL_MIN));
    return AMS_OK;
}

static ams_status solve_doubtful_probes(const fitting *f, ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t *order = ams_argsort(scratch, f->moved, f->latest.rows);
    for (size_t i = 1; i <= CHECKED_AT_ONCE; i++)
        AMS_TRY(solve_probe(f, f->region->probes[order[f->latest.rows - i]], err));
    return AMS_OK;
}

/* Fills `f->responses` with what errors are measured on. */
static void evaluate_state(const fitting *f, const ams_validation_point *row, const double *state) {
    const ams_process *process = f->budget->process;
    if (process->emulation->accuracy.on_features)
        process->emulation->reduce(state, f->responses);
    else
        process->respond(row->setting, row->values, state, f->responses);
}

static double distance(const ams_process *process, const double *responses, const double *truth) {
    double most = 0;
    if (process->emulation->accuracy.on_features) {
        for (size_t j = 0; j < process->emulation->feature_count; j++)
            most = fmax(most, fabs(responses[j] / truth[j] - 1));
        return most;
    }
    for (size_t j = 0; j < process->response_count; j++) {
        const double gap = fabs(responses[j] - truth[j]) / fmax(1, fabs(truth[j]));
        if (process->responses[j].simulated)
            most = isnan(gap) ? INFINITY : fmax(most, gap);
    }
    return most;
}

static void watch(const fitting *f, bool first) {
    const ams_process *process = f->budget->process;
    for (size_t i = 0; i < f->latest.rows; i++) {
        const ams_validation_point *row = f->region->probes[i];
        ams_subdomain_compute_state(f->subdomain, row->at, row->scale, f->state);
        evaluate_state(f, row, f->state);
        if (!first)
            f->moved[i] = f->moved[i] / 2 + distance(process, f->responses, ams_row(f->latest, i));
        memcpy(ams_row(f->latest, i), f->responses, f->latest.cols * sizeof *f->responses);
    }
}

static double checked_error(const fitting *f) {
    const ams_process *process = f->budget->process;
    double error = 0;
    for (size_t i = 0; i < f->latest.rows; i++) {
        const ams_validation_point *row = f->region->probes[i];
        if (!row->solved)
            continue;
        evaluate_state(f, row, row->state);
        error = fmax(error, distance(process, ams_row(f->latest, i), f->responses));
    }
    return error;
}

/* Sets `*last` if no further round can follow. */
static ams_status grow_one_round(const fitting *f, bool *last, ams_error *err) {
    ams_interpolant *interpolant = f->subdomain->interpolant;
    const size_t terms = ams_interpolant_terms(interpolant);
    const size_t target_term_count = terms + AMS_MAX(FIRST_TERMS, (size_t)(GROWTH * (double)terms));
    while (!*last && ams_interpolant_terms(interpolant) < target_term_count) {
        bool grew;
        AMS_TRY(ams_interpolant_grow(interpolant, &grew, err));
        *last = !grew || f->budget->spent > f->spending_limit;
    }
    watch(f, terms == 0);
    return AMS_OK;
}

static ams_status refine(const fitting *f, ams_subdomain_outcome *outcome, ams_error *err) {
    const ams_emulation_accuracy accuracy = f->subdomain->emulation->accuracy;
    double changes[MAX_ROUNDS];
    bool last = false;
    AMS_TRY(grow_one_round(f, &last, err));
    for (size_t round = 0;; round++) {
        AMS_TRY(grow_one_round(f, &last, err));
        const size_t terms = ams_interpolant_terms(f->subdomain->interpolant);
        changes[round] = ams_matrix_stats((ams_matrix){f->moved, f->latest.rows, 1}, 0).mean;
        last = last || round + 1 == MAX_ROUNDS ||
               (terms >= TERMS_BEFORE_STALLING && round >= STALL_ROUNDS &&
                changes[round] >= changes[round - STALL_ROUNDS] / 2);
        const double enough = last || f->budget->spent > accuracy.strict_budget
                                  ? accuracy.relaxed_tolerance
                                  : accuracy.strict_tolerance;
        if (checked_error(f) <= enough)
            AMS_TRY(solve_doubtful_probes(f, err));
        outcome->subdomain = checked_error(f) <= enough ? f->subdomain : nullptr;
        outcome->try_halves =
            !outcome->subdomain && terms > 1 && f->budget->spent <= f->spending_limit;
        if (outcome->subdomain || last)
            return AMS_OK;
    }
}

ams_status ams_subdomain_fit(ams_arena *arena, ams_budget *budget, const ams_region *region,
                             ams_subdomain_outcome *outcome, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_process *process = budget->process;
    const ams_emulation *emulation = process->emulation;
    *outcome = (ams_subdomain_outcome){0};
    if (region->count < 2 * CHECKED_AT_ONCE || budget->spent > budget->allowance)
        return AMS_OK;
    ams_subdomain *subdomain = ams_new(arena, ams_subdomain, 1);
    *subdomain = (ams_subdomain){.emulation = emulation, .box = region->box};
    const size_t width = AMS_MAX(process->response_count, emulation->feature_count);
    const size_t watched = AMS_MIN(region->count, WATCHED_ROWS);
    fitting f = {budget,
                 region,
                 subdomain,
                 .spending_limit = fmin(budget->allowance, budget->spent + region->cost),
                 .state = ams_new(scratch, double, process->state_size),
                 .responses = ams_new(scratch, double, width),
                 .latest = ams_matrix_zeros(scratch, watched, width),
                 .moved = ams_new(scratch, double, watched)};
    subdomain->interpolant = ams_interpolant_create(
        arena, &(ams_interpoland){emulation->coordinate_count, emulation->feature_count,
                                  subdomain->box.along, emulation->is_count, &f, log_features});
    ams_status status = solve_first_probes(&f, err);
    if (status == AMS_OK)
        status = refine(&f, outcome, err);
    if (status != AMS_OK) /* the solver will explain each row that it fails on */
        *outcome = (ams_subdomain_outcome){0};
    if (outcome->try_halves)
        outcome->coordinate = ams_interpolant_roughest(subdomain->interpolant, &outcome->middle);
    return status == AMS_STOPPED ? AMS_STOPPED : AMS_OK;
}
