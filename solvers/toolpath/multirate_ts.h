/* The field's multirate stepping as a type of PETSc's TS. */
#pragma once

#include <petscts.h>

/* Its application context is an ams_toolpath_solve, its solution is the nodes' states, and
 * its absolute tolerance is in kelvin. One TSStep covers as many ticks as a fixed amount of work
 * does. */
#define AMS_TS_MULTIRATE "hopscotch"

/* Makes the type known to PETSc. It may be called again. */
PetscErrorCode ams_multirate_register();
