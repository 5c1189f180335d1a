/* A TS for the equations, with the method that the user's options or their stiffness ask for. */
#pragma once

#include <petscts.h>

#include "solvers/fff/series.h"

#define AMS_TOLERANCE 5e-4 /* of the explicit methods, unless the user gives another */

typedef enum { AMS_SERIES, AMS_RUNGE_KUTTA, AMS_OTHER_METHOD } ams_method_family;

/* It has no TS at first, and must not move once it has one. */
typedef struct {
    const char *options; /* the user's, as text */
    TS ts;
    Vec y; /* may be longer than the unknowns, which come first */
    ams_method_family family;
    bool adapts;
    double fixed_step;  /* otherwise; 0 when the user left it to us */
    PetscInt max_steps; /* in one interval; from PETSc 3.21, TSStep does not check it */

    const ams_equations *equations;
    Mat jacobian;
    ams_series series;
    ams_arena series_arrays;
    size_t capacity; /* the most unknowns for which the TS may be used again */
} ams_integrator;

/* Readies the TS for a first step at time 0. */
PetscErrorCode ams_integrator_start(ams_integrator *it, const ams_equations *equations, bool stiff);

/* Returns -ts_rtol from the current options, or else `fallback`. */
double ams_integrator_get_tolerance(double fallback);

void ams_integrator_discard(ams_integrator *it);
