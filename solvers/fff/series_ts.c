/* Makes the series a type of TS, whose steps PETSc's controller accepts and sizes. */
#include <petsc/private/tsimpl.h> /* what TSRegister asks of a new type */

#include "solvers/fff/series.h"

/* The error of Gauss's three points grows with this power of the step. */
enum { ERROR_ORDER = 7 };

static PetscErrorCode report_error(TS ts, NormType norm, PetscInt *order, PetscReal *error) {
    (void)norm;
    const ams_series *series;
    PetscCall(TSGetApplicationContext(ts, &series));
    if (order)
        *order = ERROR_ORDER;
    *error = series->error;
    return 0;
}

static PetscErrorCode try_step(TS ts, ams_series *series, PetscBool *accepted) {
    const double step = ts->time_step;
    double *y;
    PetscCall(VecGetArray(ts->vec_sol, &y));
    series->try_step(series, y, step);
    PetscCall(TSAdaptChoose(ts->adapt, ts, step, nullptr, &ts->time_step, accepted));
    if (*accepted) {
        memcpy(y, series->next, ams_equations_size(series->equations) * sizeof *y);
        ts->ptime += step;
    }
    return VecRestoreArray(ts->vec_sol, &y);
}

static PetscErrorCode take_step(TS ts) {
    ams_series *series;
    PetscCall(TSGetApplicationContext(ts, &series));
    PetscCall(TSGetTolerances(ts, &series->absolute, nullptr, &series->relative, nullptr));
    PetscBool accepted = PETSC_TRUE; /* the controller reads whether the last try was */
    for (PetscInt rejections = 0; ts->max_reject < 0 || rejections <= ts->max_reject;
         rejections++) {
        PetscCall(try_step(ts, series, &accepted));
        if (accepted)
            return 0;
        ts->reject++;
    }
    return TSSetConvergedReason(ts, TS_DIVERGED_STEP_REJECTED);
}

static PetscErrorCode create(TS ts) {
    ts->ops->step = take_step;
    ts->ops->evaluatewlte = report_error;
    ts->default_adapt_type = TSADAPTBASIC;
    return 0;
}

PetscErrorCode ams_series_register() {
    return TSRegister(AMS_TS_SERIES, create);
}

ams_series ams_series_get(ams_arena *arena, size_t size) {
    const size_t capacity = size + AMS_ROAD_GROUP;
    return (ams_series){.try_step = AMS_KERNEL_FOR(ams_isa_detect(), ams_series_try),
                        .terms = ams_new(arena, double, (AMS_SERIES_TERMS * capacity)),
                        .next = ams_new(arena, double, capacity)};
}
