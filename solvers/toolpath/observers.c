/* The energy balance and the history of one interface, which tests and benchmarks ask for. */
#include "solvers/toolpath/solve.h"

static void add_losses(const ams_toolpath_solve *solve, const ams_block_step *step) {
    ams_energy_balance *energy = solve->observer->energy;
    const ams_field_block *block = &solve->field.blocks[step->block];
    for (size_t lane = 0; lane < AMS_BLOCK_LANES; lane++) {
        const double change = block->rate[lane] * 2 * step->implicit_s;
        const double old_c =
            solve->field.nodes[(size_t)step->block * AMS_BLOCK_LANES + lane].temp_c - change;
        const double integral = old_c * step->step_s + change * step->implicit_s;
        energy->to_air +=
            block->air_conductance[lane] * (integral - solve->physics->air_c * step->step_s);
        energy->to_bed +=
            block->bed_conductance[lane] * (integral - solve->physics->bed_c * step->step_s);
    }
}

static void report_interface(const ams_toolpath_solve *solve, const ams_block_step *step) {
    const ams_heat_observer *observer = solve->observer;
    const uint32_t node = solve->mesh->layout->nodes[observer->probed_element];
    const ams_field_block *block = &solve->field.blocks[step->block];
    const size_t lane = node % AMS_BLOCK_LANES;
    const double now_s = solve->field.now_s;
    const ams_node_state *nodes = solve->field.nodes;
    if (node / AMS_BLOCK_LANES != step->block || now_s - block->origin_s <= block->weld_start[lane])
        return;
    const double upper_c = nodes[node].temp_c - block->rate[lane] * step->ahead_s;
    observer->report_interface(observer->context,
                               now_s - solve->schedule->arrival_s[observer->probed_element],
                               (upper_c + nodes[block->below[lane]].temp_c) / 2);
}

void ams_observe_step(const ams_toolpath_solve *solve, const ams_block_step *step) {
    if (solve->observer->energy)
        add_losses(solve, step);
    if (solve->observer->report_interface)
        report_interface(solve, step);
}
