#include "solvers/toolpath/multirate_ts.h"

#include <petsc/private/tsimpl.h> /* what TSRegister asks of a new type */

#include "solvers/toolpath/solve.h"

constexpr size_t UPDATES_PER_STEP = 1 << 16;

static PetscErrorCode take_step(TS ts) {
    ams_toolpath_solve *solve;
    PetscCall(TSGetApplicationContext(ts, (void *)&solve));
    PetscCall(TSGetTolerances(ts, &solve->tolerance_k, nullptr, nullptr, nullptr));
    PetscCall(TSGetMaxTime(ts, &solve->field.end_s));
    PetscCall(VecGetArray(ts->vec_sol, (PetscScalar **)&solve->field.nodes));
    ams_schedule_advance(solve, UPDATES_PER_STEP);
    if (solve->field.now_s == solve->field.end_s)
        ams_schedule_finish(solve);
    ts->time_step = solve->field.now_s - ts->ptime;
    ts->ptime = solve->field.now_s;
    return VecRestoreArray(ts->vec_sol, (PetscScalar **)&solve->field.nodes);
}

static PetscErrorCode create_method(TS ts) {
    ts->ops->step = take_step;
    ts->default_adapt_type = TSADAPTNONE;
    return 0;
}

PetscErrorCode ams_multirate_register() {
    return TSRegister(AMS_TS_MULTIRATE, create_method);
}
