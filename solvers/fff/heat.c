/* Follows a print from arrival to arrival, and on until its last bond is cold. */
#include <math.h>

#include "base/cancellation.h"
#include "base/petsc_runtime.h"
#include "solvers/fff/active_system.h"
#include "solvers/fff/series.h"
#include "solvers/fff/stepper.h"

/* A plan covers at most this many arrivals, and this many of the part's cooling times. */
enum { PLAN_ROADS = 12 };
static const double PLAN_COOLING_TIMES = 2;

/* After the last road, the bonds are looked at this often. */
static const double TAIL_COOLING_TIMES = 0.4;

/* The first step, and the spacing of a history's samples, in units of a new bond's time scale. */
static const double FIRST_STEP = 2, SAMPLE_SPACING = 0.1;
static const double SAMPLE_SPACING_PER_AGE = 0.03;

/* An implicit method pays once the series' reach alone would ask this many steps of each road. */
static const double STIFF_STEPS_PER_ROAD = 1000, SETTLING_COOLING_TIMES = 10;

struct ams_heat {
    ams_petsc_options *options;
    ams_stepper *stepper;
    ams_heat_work work;
};

typedef struct {
    ams_heat *heat;
    const ams_toolpath *path;
    ams_active_system *system;
    ams_characteristic_rates pace;
    bool stiff;
    size_t laid;
    double waited_s;   /* since the latest arrival */
    double first_step; /* after an arrival, as the one before suggests */

    ams_bond_history *history;
    double age_s; /* of its bond */
} print;

ams_heat *ams_heat_create(ams_arena *arena, const char *options) {
    ams_heat *heat = ams_new(arena, ams_heat, 1);
    options = options ? options : "";
    heat->options = ams_petsc_options_create(arena, options);
    heat->stepper = ams_stepper_create(arena, options);
    return heat;
}

ams_heat_work ams_heat_last_work(const ams_heat *heat) {
    return heat->work;
}

static bool is_stiff(const ams_toolpath *path, const ams_active_system *system) {
    const double settling_s =
        SETTLING_COOLING_TIMES / ams_characteristic_rates_compute(system).cooling;
    double busy_s = settling_s;
    for (size_t i = 1; i < path->road_count; i++)
        busy_s += AMS_MIN(path->roads[i].arrival_s - path->roads[i - 1].arrival_s, settling_s);
    const double steps =
        busy_s * ams_active_system_get_equations(system)->exchange / AMS_SERIES_REACH;
    return steps > STIFF_STEPS_PER_ROAD * (double)path->road_count;
}

static double time_until(const print *p, size_t road) {
    if (road >= p->path->road_count)
        return INFINITY;
    const double latest_s = p->path->roads[p->laid ? p->laid - 1 : 0].arrival_s;
    return fmax(p->path->roads[road].arrival_s - latest_s - p->waited_s, 0);
}

static bool is_recording(const print *p) {
    return p->history && p->path->contacts[p->history->contact].later < p->laid;
}

static void record(print *p) {
    typedef struct {
        double at[AMS_HISTORY_COLUMNS];
    } sample;
    ams_bond_history *history = p->history;
    const ams_contact *bond = &p->path->contacts[history->contact];
    ams_active_system_store(p->system);
    const double temperature_c = (ams_active_system_get_temperature_c(p->system, bond->earlier) +
                                  ams_active_system_get_temperature_c(p->system, bond->later)) /
                                 2;
    sample *samples = (sample *)history->rows.at;
    AMS_APPEND(history->arena, samples, history->rows.rows,
               (sample){{p->age_s, temperature_c,
                         ams_active_system_get_dose(p->system, history->contact)}});
    history->rows.at = (double *)samples;
}

static ams_status integrate(print *p, double duration_s, ams_error *err) {
    double later_step = fmax(p->first_step, p->waited_s / 2);
    const ams_time_interval interval = {.equations = ams_active_system_get_equations(p->system),
                                        .y = ams_active_system_count_unknowns(p->system),
                                        .duration_s = duration_s,
                                        .first_step_s =
                                            p->waited_s > 0 ? &later_step : &p->first_step,
                                        .stiff = p->stiff};
    const size_t size = ams_equations_size(interval.equations);
    ams_heat_work *work = &p->heat->work;
    work->most_unknowns = AMS_MAX(work->most_unknowns, size);
    p->waited_s += duration_s;
    if (size == 0 || duration_s == 0)
        return AMS_OK;
    return ams_stepper_advance(p->heat->stepper, &interval, work, err);
}

/* A history's samples thin out as its bond ages. */
static ams_status wait_for(print *p, double duration_s, ams_error *err) {
    if (!is_recording(p))
        return integrate(p, duration_s, err);
    if (p->history->rows.rows == 0)
        record(p);
    for (double left_s = duration_s; left_s > 0;) {
        const double spacing_s =
            fmax(SAMPLE_SPACING / p->pace.sintering, SAMPLE_SPACING_PER_AGE * p->age_s);
        const double piece_s = left_s / ceil(left_s / spacing_s);
        AMS_TRY(integrate(p, piece_s, err));
        left_s -= piece_s;
        p->age_s += piece_s;
        record(p);
    }
    return AMS_OK;
}

static ams_status cool_down(print *p, double most_s, ams_error *err) {
    const double piece_s = TAIL_COOLING_TIMES / p->pace.cooling;
    for (size_t i = 0; (double)i * piece_s < most_s && ams_active_system_is_sintering(p->system);
         i++)
        AMS_TRY(wait_for(p, piece_s, err));
    return AMS_OK;
}

static ams_status follow_one_plan(print *p, ams_error *err) {
    const size_t count = p->path->road_count;
    const double longest_s = PLAN_COOLING_TIMES / p->pace.cooling;
    size_t end = p->laid;
    while (end < AMS_MIN(p->laid + PLAN_ROADS, count) && time_until(p, end) < longest_s)
        end++;
    double left_s = fmin(time_until(p, end), longest_s);
    ams_active_system_plan(p->system, end, left_s);
    if (ams_active_system_get_equations(p->system)->road_count ==
        0) /* all is at rest until the next road */
        return end < count ? wait_for(p, time_until(p, end), err) : AMS_OK;
    while (p->laid < end) {
        const double gap_s = time_until(p, p->laid);
        AMS_TRY(wait_for(p, gap_s, err));
        left_s -= gap_s;
        ams_active_system_deposit(p->system);
        p->laid++;
        p->waited_s = 0;
    }
    if (end == count)
        return cool_down(p, left_s, err);
    const double gap_s = time_until(p, end);
    return wait_for(p, gap_s < left_s * (1 + 1e-9) ? gap_s : fmax(left_s, 0), err);
}

static ams_status follow(ams_arena *arena, print *p, const ams_thermal *thermal, ams_error *err) {
    AMS_TRY(ams_active_system_create(arena, p->path, thermal, ams_stepper_get_tolerance(),
                                     &p->system, err));
    p->pace = ams_characteristic_rates_compute(p->system);
    p->stiff = is_stiff(p->path, p->system);
    p->first_step = FIRST_STEP / p->pace.sintering;
    while (p->laid < p->path->road_count || ams_active_system_is_sintering(p->system)) {
        AMS_TRY(ams_stop_check(err));
        AMS_TRY(follow_one_plan(p, err));
    }
    return AMS_OK;
}

ams_status ams_heat_solve(ams_heat *heat, const ams_toolpath *path, const ams_thermal *thermal,
                          double *doses, ams_bond_history *history, ams_error *err) {
    AMS_SCRATCH(scratch);
    heat->work = (ams_heat_work){0};
    if (history)
        history->rows = (ams_matrix){.cols = AMS_HISTORY_COLUMNS};
    print p = {.heat = heat, .path = path, .history = history};
    AMS_TRY(ams_petsc_enter(heat->options, err));
    const ams_status status = follow(scratch, &p, thermal, err);
    ams_petsc_leave();
    AMS_TRY(status);
    ams_active_system_store(p.system);
    for (size_t c = 0; c < path->contact_count; c++) {
        doses[c] = ams_active_system_get_dose(p.system, c);
        if (!isfinite(doses[c]))
            return ams_fail(err, AMS_FAILED, "the solve diverged; try a shorter time step");
    }
    return AMS_OK;
}

ams_status ams_heat_solve_block(ams_heat *heat, const ams_block *block, const ams_thermal *thermal,
                                ams_dose_rule *rule, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_toolpath path = ams_block_toolpath(scratch, block);
    double *doses = ams_new(scratch, double, path.contact_count);
    AMS_TRY(ams_heat_solve(heat, &path, thermal, doses, nullptr, err));
    size_t bonds = 0;
    for (size_t c = 0; c < path.contact_count; c++)
        if (path.contacts[c].bond)
            doses[bonds++] = doses[c];
    return ams_dose_rule_compute(doses, bonds, rule, err);
}
