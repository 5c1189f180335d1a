/* What every solver on PETSc needs: start-up, an options database of its own, and error conversion.
 * Each rank solves alone, on PETSC_COMM_SELF. The program loads PETSc in the first ams_petsc_enter
 * (cmake/DeferredPetsc.cmake), so no PETSc function may be called before it. */
#pragma once

#include <petscsys.h>

#include "amstudy/error.h"
#include "base/arena.h"

/* One solver's options. Neither the environment nor a host program adds to them. */
typedef struct ams_petsc_options ams_petsc_options;

/** Does not start PETSc.
 *  @param arena  Owns the result and a copy of `text`.
 *  @param text   Options joined by spaces, such as "-ts_type bdf". Of two values, the last wins. */
ams_petsc_options *ams_petsc_options_create(ams_arena *arena, const char *text);

/** Starts MPI and PETSc if necessary, and makes `options` PETSc's default database. If it succeeds,
 *  ams_petsc_leave must follow. */
ams_status ams_petsc_enter(ams_petsc_options *options, ams_error *err);
void ams_petsc_leave();

/** The address of a PETSc variable or function, after ams_petsc_enter. A direct reference, other
 *  than a call, would have to be bound when the program starts. */
#define AMS_PETSC_ADDRESS(symbol) ((typeof(&(symbol)))ams_petsc_find_symbol(#symbol))
void *ams_petsc_find_symbol(const char *name);

/** Returns AMS_OK if `code` is 0, and otherwise AMS_FAILED with PETSc's message. */
ams_status ams_petsc_status(PetscErrorCode code, ams_error *err);

/** Validates a user's options before any result depends on them. Fails with AMS_BAD_INPUT if `text`
 *  is malformed, `run_trial` fails, or an option remains unread.
 *  @param run_trial  Solves a trivial problem, with `text` as the default database. */
ams_status ams_petsc_check_options(const char *text,
                                   ams_status (*run_trial)(const char *text, ams_error *err),
                                   ams_error *err);
