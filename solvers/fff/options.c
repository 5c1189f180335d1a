/* Checks the user's PETSc options before any real solve depends on them. */
#include "base/petsc_runtime.h"
#include "solvers/fff/stepper.h"

/* One short step of a trivial problem makes PETSc read every option that applies. */
static ams_status run_trial_step(const char *options, ams_error *err) {
    if (ams_stepper_get_tolerance() > 1e-2)
        return ams_fail(err, AMS_BAD_INPUT, "-ts_rtol is too loose; give at most 0.01");
    AMS_SCRATCH(scratch);
    ams_equations decay = ams_equations_create(scratch, 1, 0);
    ams_equations_reset(&decay, 1);
    ams_equations_idle(&decay, 0);
    decay.roads.loss[0] = decay.exchange = 1;
    const double duration = 1e-7;
    double y = 1, step = 1;
    const ams_time_interval interval = {&decay, &y, duration, &step, false};
    ams_stepper *stepper = ams_stepper_create(scratch, options);
    AMS_TRY(ams_stepper_advance(stepper, &interval, &(ams_heat_work){0}, err));
    if (!(fabs(y - exp(-duration)) < duration / 10))
        return ams_fail(err, AMS_BAD_INPUT, "this method does not work here; try -ts_type bdf");
    return AMS_OK;
}

ams_status ams_heat_check_options(const char *options, ams_error *err) {
    return ams_petsc_check_options(options, run_trial_step, err);
}
