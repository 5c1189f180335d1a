/* A method for PETSc's TS that suits these equations. A step sums the temperatures' Taylor series,
 * at one sparse product a term, and integrates each dose along the resulting polynomial. */
#pragma once

#include <petscsys.h>

#include "base/isa.h"
#include "solvers/fff/equations.h"

#define AMS_TS_SERIES "series" /* its TSType */

/* A step is at most AMS_SERIES_REACH / exchange, so that these terms reach the rounding error. */
enum { AMS_SERIES_REACH = 6, AMS_SERIES_TERMS = 40 };

typedef struct ams_series ams_series;

/* Fills `next` and `error` for one step from `y`. */
typedef void ams_series_trial(ams_series *series, const double *y, double step);
AMS_KERNEL_DECLARE(ams_series_trial, ams_series_try);

/* The application context of such a TS. */
struct ams_series {
    const ams_equations *equations;
    ams_series_trial *try_step;
    double absolute, relative; /* tolerances */
    double *terms;             /* [AMS_SERIES_TERMS][slots] */
    double *next;              /* [unknowns] */
    double error;              /* the largest in a dose, as a share of what is allowed */
};

/* Makes the type known to PETSc. */
PetscErrorCode ams_series_register();

/* With room for `size` unknowns. */
ams_series ams_series_get(ams_arena *arena, size_t size);
