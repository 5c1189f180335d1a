/* Runs a study's physics on rows of settings, and remembers the states that it has solved.
 *
 * A row's parameter values are the physics', then those of the card that its `material` names
 * (except pinned ones), then any that it holds in columns of its own. A material label is known by
 * the code of a built-in card's name, as ams_study_label gives it. Any other takes the process's
 * default card, unless the user's own card file describes it. */
#pragma once

#include "process/physics.h"
#include "process/schema.h"

typedef struct ams_simulator ams_simulator;

/* A hash of the schema's solver options, or 0 if there are none. */
ams_hash ams_solver_options_compute_hash(const ams_schema *schema);

/* Cheap: the solver, and with it MPI, starts at the first solve. */
ams_simulator *ams_simulator_create(ams_arena *arena, const ams_schema *schema);

/* From now on a call with many distinct rows may be served by an emulator that was checked against
 * the solver. Off at first, since stored results must not depend on how rows are batched. */
void ams_simulator_allow_emulation(ams_simulator *simulator, bool allow);

/* `values` is [parameters]. */
void ams_simulator_values(ams_simulator *simulator, const ams_physics *physics,
                          const double *setting, double *values);

/* `physics` with the values and priors of the card that `setting` names, all of them pinned. */
ams_physics ams_simulator_resolve_card(ams_simulator *simulator, const ams_physics *physics,
                                       const double *setting);

/* A hash of exactly what the state of this setting depends on. */
ams_hash ams_simulator_compute_hash(ams_simulator *simulator, const ams_physics *physics,
                                    const double *setting);

/* Checks and solves one setting, leaving the memory alone. `state` is [state_size]. */
ams_status ams_simulator_solve(ams_simulator *simulator, const ams_physics *physics,
                               const double *setting, double *state, ams_error *err);

/* Hands over a state that was solved elsewhere, under its ams_simulator_compute_hash. */
void ams_simulator_remember(ams_simulator *simulator, ams_hash hash, const double *state);

/* A source of states that were solved earlier. */
typedef struct {
    ams_status (*load)(void *context, ams_error *err); /* calls ams_simulator_remember for each */
    void *context;
    size_t state_count;
} ams_state_source;

/* Loads `source` once enough rows have been requested to be worth the time that it takes. */
void ams_simulator_attach_states(ams_simulator *simulator, ams_state_source source);

/* Fills `responses`, [rows][process responses]. A row that cannot be solved gets NaN, the others
 * are still done, and the call ends with the first such row's error. */
ams_status ams_simulate(ams_simulator *simulator, const ams_physics *physics, ams_matrix settings,
                        ams_matrix responses, ams_error *err);

/* The same, but stops at the states, [rows][state_size]. */
ams_status ams_simulate_states(ams_simulator *simulator, const ams_physics *physics,
                               ams_matrix settings, ams_matrix states, ams_error *err);

/* Returns a response that has a `compute` function, or NaN if the setting is invalid. */
double ams_simulator_compute_response(ams_simulator *simulator, const ams_physics *physics,
                                      const double *setting, size_t response);

ams_status ams_simulate_detail(ams_arena *arena, ams_simulator *simulator,
                               const ams_physics *physics, const ams_detail *detail,
                               const double *setting, ams_matrix *rows, ams_error *err);

/* Whether `physics` comes from a user's card file that describes a material without a built-in
 * card. */
bool ams_schema_takes_own_card(const ams_schema *schema, const ams_physics *physics,
                               double material_code);
