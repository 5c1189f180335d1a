#include "solvers/toolpath/heat.h"

#include "base/cancellation.h"
#include "base/petsc_runtime.h"
#include "solvers/toolpath/multirate_ts.h"
#include "solvers/toolpath/solve.h"

constexpr double MIN_TICK_S = 0.005;
constexpr double MAX_TICK_S = 0.1;
constexpr double MAX_DURATION_S = 1e9;
/* The solve ends this long after the last arrival, or after that many diffusion times. */
constexpr double COOLING_S = 60;
constexpr double COOLING_DIFFUSION_TIMES = 20;

static void allocate_blocks(ams_arena *arena, ams_toolpath_solve *solve) {
    const ams_block_layout *layout = solve->mesh->layout;
    const size_t count = layout->block_count;
    ams_contact_column *columns = ams_new(arena, ams_contact_column, layout->first_column[count]);
    solve->field.blocks = ams_new(arena, ams_field_block, count);
    solve->slots = ams_new(arena, ams_block_slot, count);
    for (size_t i = 0; i < count; i++) {
        solve->field.blocks[i].columns = columns + layout->first_column[i];
        solve->field.blocks[i].capacity = AMS_SPLAT(1);
        solve->field.blocks[i].weld_start = AMS_SPLAT(INFINITY);
        solve->slots[i].level = AMS_NOT_DEPOSITED;
    }
    uint32_t *members = ams_new(arena, uint32_t, 2 * AMS_LEVEL_COUNT * count);
    for (size_t i = 0; i < 2 * AMS_LEVEL_COUNT; i++)
        solve->lists[i / 2][i % 2].blocks = members + i * count;
    solve->due = ams_new(arena, ams_block_step, count);
    solve->contact_counts = ams_new(arena, uint32_t, count *AMS_BLOCK_LANES);
}

static void prepare_solve(ams_arena *arena, ams_toolpath_solve *solve) {
    const ams_toolpath_physics *physics = solve->physics;
    const size_t count = solve->mesh->element_count;
    const double height_m = solve->mesh->typical_height * 1e-3;
    const double diffusion_s =
        height_m * height_m * physics->volumetric_capacity / physics->conductivity;
    const ams_isa isa = ams_isa_detect();
    solve->field.physics = physics;
    solve->tick_s = fmin(fmax(diffusion_s / 4, MIN_TICK_S), MAX_TICK_S);
    solve->field.end_s = solve->schedule->arrival_s[count - 1] +
                         fmax(COOLING_S, COOLING_DIFFUSION_TIMES * diffusion_s);
    solve->step_blocks = AMS_KERNEL_FOR(isa, ams_field_step_blocks);
    solve->solve_columns = AMS_KERNEL_FOR(isa, ams_weld_solve_columns);
    solve->surfaces = ams_new(arena, ams_surface, count);
    solve->later = ams_new(arena, ams_later_contacts, count);
    solve->columns = ams_new(arena, ams_weld_columns, 1);
    allocate_blocks(arena, solve);
    ams_deposition_prepare(solve);
}

typedef struct {
    TS ts;
    Vec state;
} integrator;

static PetscErrorCode create_integrator(ams_toolpath_solve *solve, ams_node_state *nodes,
                                        integrator *it) {
    const size_t node_count = solve->mesh->layout->block_count * AMS_BLOCK_LANES;
    PetscCall(ams_multirate_register());
    PetscCall(VecCreateSeqWithArray(PETSC_COMM_SELF, 2, (PetscInt)(2 * node_count), (double *)nodes,
                                    &it->state));
    PetscCall(TSCreate(PETSC_COMM_SELF, &it->ts));
    PetscCall(TSSetType(it->ts, AMS_TS_MULTIRATE));
    PetscCall(TSSetApplicationContext(it->ts, solve));
    PetscCall(TSSetSolution(it->ts, it->state));
    PetscCall(TSSetTolerances(it->ts, solve->physics->tolerance_k, nullptr, 0, nullptr));
    PetscCall(TSSetExactFinalTime(it->ts, TS_EXACTFINALTIME_STEPOVER));
    return TSSetMaxTime(it->ts, solve->field.end_s);
}

static ams_status integrate(ams_toolpath_solve *solve, ams_node_state *nodes, integrator *it,
                            ams_error *err) {
    const ams_heat_observer *observer = solve->observer;
    AMS_TRY(ams_petsc_status(create_integrator(solve, nodes, it), err));
    while (solve->field.now_s < solve->field.end_s) {
        AMS_TRY(ams_stop_check(err));
        AMS_TRY(ams_petsc_status(TSStep(it->ts), err));
        if (observer->report_progress)
            observer->report_progress(observer->context, solve->deposited_count);
    }
    return AMS_OK;
}

/* Adds each weld's later course, from the field, to its first moments. */
static void collect_results(ams_toolpath_solve *solve, const ams_node_state *nodes) {
    const ams_heat_observer *observer = solve->observer;
    ams_deposition_flush(solve);
    for (size_t i = 0; i < solve->mesh->element_count; i++) {
        const uint32_t node = solve->mesh->layout->nodes[i], lane = node % AMS_BLOCK_LANES;
        const ams_field_block *block = &solve->field.blocks[node / AMS_BLOCK_LANES];
        solve->results.weld_time_s[i] += block->weld_time[lane];
        if (observer->energy)
            observer->energy->stored +=
                block->capacity[lane] * (nodes[node].temp_c - solve->physics->air_c);
    }
    if (observer->update_count)
        *observer->update_count = solve->update_count;
}

ams_status ams_toolpath_solve_heat(const ams_mesh *mesh, const ams_print_schedule *schedule,
                                   const ams_toolpath_physics *physics,
                                   const ams_heat_observer *observer, ams_weld_results results,
                                   ams_error *err) {
    AMS_SCRATCH(scratch);
    const double duration_s = schedule->arrival_s[mesh->element_count - 1];
    if (!(duration_s <= MAX_DURATION_S))
        return ams_fail(err, AMS_BAD_INPUT, "the print takes %g s, above the limit of %g s",
                        duration_s, MAX_DURATION_S);
    ams_toolpath_solve solve = {.mesh = mesh,
                                .schedule = schedule,
                                .physics = physics,
                                .observer = observer,
                                .results = results};
    if (observer->energy)
        *observer->energy = (ams_energy_balance){};
    prepare_solve(scratch, &solve);
    ams_node_state *nodes =
        ams_new(scratch, ams_node_state, mesh->layout->block_count * AMS_BLOCK_LANES);
    AMS_TRY(ams_petsc_enter(ams_petsc_options_create(scratch, ""), err));
    integrator it = {};
    const ams_status status = integrate(&solve, nodes, &it, err);
    TSDestroy(&it.ts);
    VecDestroy(&it.state);
    ams_petsc_leave();
    if (status == AMS_OK)
        collect_results(&solve, nodes);
    return status;
}
