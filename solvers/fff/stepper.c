#include "solvers/fff/stepper.h"

#include "base/cancellation.h"
#include "base/petsc_runtime.h"
#include "solvers/fff/integrator.h"

/* An explicit Runge-Kutta method damps errors up to this step, in units of 1 / exchange. */
static const double STABLE_STEP = 3.2;
static const double FIXED_STEP_SHARE = 0.01; /* of the first step, for methods that do not adapt */
enum { STEPS_PER_STOP_CHECK = 256 };

struct ams_stepper {
    ams_integrator it;
    const ams_time_interval *interval;
    ams_heat_work *work;
};

static PetscErrorCode load(ams_stepper *stepper, size_t size) {
    const ams_time_interval *interval = stepper->interval;
    double *to;
    PetscCall(ams_integrator_start(&stepper->it, interval->equations, interval->stiff));
    PetscCall(VecGetArray(stepper->it.y, &to));
    memcpy(to, interval->y, size * sizeof *to);
    return VecRestoreArray(stepper->it.y, &to);
}

static PetscErrorCode unload(const ams_stepper *stepper, size_t size) {
    const double *from;
    PetscCall(VecGetArrayRead(stepper->it.y, &from));
    memcpy(stepper->interval->y, from, size * sizeof *from);
    return VecRestoreArrayRead(stepper->it.y, &from);
}

/* Where a run of steps stands. */
typedef struct {
    double time, next_step;
    PetscInt steps;
    TSConvergedReason reason;
} progress;

static double longest_step(const ams_integrator *it) {
    if (it->family == AMS_SERIES)
        return AMS_SERIES_REACH / it->equations->exchange;
    if (it->family == AMS_RUNGE_KUTTA && it->adapts)
        return STABLE_STEP / it->equations->exchange;
    return INFINITY;
}

/* Equal steps that end with the stretch need the fewest, and leave no sliver. The series finds the
 * kinks by itself. */
static PetscErrorCode choose_step(const ams_stepper *stepper, const progress *at, double *step,
                                  bool *limited) {
    const double left = stepper->interval->duration_s - at->time;
    const double wanted = AMS_MIN(at->next_step, longest_step(&stepper->it));
    const double equal = *step = left <= wanted ? left : left / ceil(left / wanted);
    if (stepper->it.family != AMS_SERIES && stepper->it.adapts) {
        const double *y;
        PetscCall(VecGetArrayRead(stepper->it.y, &y));
        *step = ams_equations_limit_step(stepper->interval->equations, y, equal,
                                         ams_stepper_get_tolerance());
        PetscCall(VecRestoreArrayRead(stepper->it.y, &y));
    }
    *limited = *step < equal;
    return 0;
}

static PetscErrorCode take_step(const ams_stepper *stepper, progress *at) {
    TS ts = stepper->it.ts;
    PetscInt rejected_before, rejected;
    double step = 0, proposed;
    bool limited = false;
    PetscCall(choose_step(stepper, at, &step, &limited));
    PetscCall(TSSetTimeStep(ts, step));
    PetscCall(TSGetStepRejections(ts, &rejected_before));
    PetscCall(TSStep(ts));
    PetscCall(TSGetStepRejections(ts, &rejected));
    PetscCall(TSGetConvergedReason(ts, &at->reason));
    PetscCall(TSGetTime(ts, &at->time));
    PetscCall(TSGetTimeStep(ts, &proposed));
    if (stepper->it.adapts && (!limited || rejected > rejected_before || proposed > at->next_step))
        at->next_step = proposed;
    stepper->work->steps++;
    return TSMonitor(ts, ++at->steps, at->time, stepper->it.y);
}

static ams_status run(const ams_stepper *stepper, ams_error *err) {
    double *first_step = stepper->interval->first_step_s;
    const bool adapts = stepper->it.adapts;
    progress at = {.next_step = adapts                       ? *first_step
                                : stepper->it.fixed_step > 0 ? stepper->it.fixed_step
                                                             : *first_step * FIXED_STEP_SHARE};
    const double end = stepper->interval->duration_s * (1 - 1e-12);
    while (at.time < end) {
        AMS_TRY(ams_petsc_status(take_step(stepper, &at), err));
        if (at.reason < 0 || (at.steps >= stepper->it.max_steps && at.time < end))
            return ams_fail(err, AMS_FAILED, "a time step failed: %s",
                            at.reason < 0 ? (*AMS_PETSC_ADDRESS(TSConvergedReasons))[at.reason]
                                          : "too many steps (-ts_max_steps)");
        if (at.steps == 1 && adapts)
            *first_step = at.next_step;
        if (at.steps % STEPS_PER_STOP_CHECK == 0)
            AMS_TRY(ams_stop_check(err));
    }
    return AMS_OK;
}

static ams_status advance(ams_stepper *stepper, ams_error *err) {
    const size_t size = ams_equations_size(stepper->interval->equations);
    AMS_TRY(ams_petsc_status(load(stepper, size), err));
    AMS_TRY(run(stepper, err));
    return ams_petsc_status(unload(stepper, size), err);
}

static void discard(void *stepper) {
    ams_integrator_discard(&((ams_stepper *)stepper)->it);
}

ams_stepper *ams_stepper_create(ams_arena *arena, const char *options) {
    ams_stepper *stepper = ams_new(arena, ams_stepper, 1);
    stepper->it.options = options;
    ams_arena_defer(arena, discard, stepper);
    return stepper;
}

double ams_stepper_get_tolerance() {
    return ams_integrator_get_tolerance(AMS_TOLERANCE);
}

ams_status ams_stepper_advance(ams_stepper *stepper, const ams_time_interval *interval,
                               ams_heat_work *work, ams_error *err) {
    stepper->interval = interval;
    stepper->work = work;
    const ams_status status = advance(stepper, err);
    if (status != AMS_OK)
        discard(stepper); /* a TS that failed is in no known state */
    return status;
}
