/* Advances the equations with PETSc's TS. */
#pragma once

#include "solvers/fff/equations.h"

typedef struct ams_stepper ams_stepper;

/* `options` is the text of the user's PETSc options, which may be empty, and must outlive it. */
ams_stepper *ams_stepper_create(ams_arena *arena, const char *options);

/* The relative tolerance of a step, from the options that ams_petsc_enter has pushed. */
double ams_stepper_get_tolerance();

/* A stretch of time in which the equations stay as they are. */
typedef struct {
    const ams_equations *equations;
    double *y; /* in and out */
    double duration_s;
    double *first_step_s; /* in: the one to try; out: what it should have been */
    bool stiff;
} ams_time_interval;

/* Adds to `work`. Call it between ams_petsc_enter and ams_petsc_leave. */
ams_status ams_stepper_advance(ams_stepper *stepper, const ams_time_interval *interval,
                               ams_heat_work *work, ams_error *err);
