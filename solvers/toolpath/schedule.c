/* Chooses each block's level, and steps the blocks that are due. The work follows the changes of
 * temperature, and not the duration of the print. */
#include "solvers/toolpath/solve.h"

/* A block becomes inactive when, at its present rate, it would take this long to change by the
 * tolerance. */
constexpr float INACTIVE_HORIZON_S = 1000;
constexpr float COARSENING_ERROR = 0.22F; /* of the tolerance; twice the period gives 4 times it */
constexpr int MAX_LEVEL_GAP = 1;          /* from a block that has changed to its neighbours */
constexpr int MIN_LEVEL_BEFORE_INACTIVE = 3;

/* The first tick from `tick` on at which blocks of this level and parity step. */
static uint64_t find_due_tick(uint64_t tick, int level, int parity) {
    const uint64_t period = UINT64_C(2) << level, phase = (uint64_t)parity << level;
    return tick + ((phase - tick) & (period - 1));
}

static void set_level(ams_toolpath_solve *solve, uint32_t block, int level) {
    ams_block_slot *slot = &solve->slots[block];
    if (slot->level == level)
        return;
    if (slot->level < AMS_LEVEL_COUNT) {
        ams_block_list *list = &solve->lists[slot->level][slot->parity];
        const uint32_t moved = list->blocks[slot->position] = list->blocks[--list->count];
        solve->slots[moved].position = slot->position;
    }
    slot->level = (uint8_t)level;
    if (level < AMS_LEVEL_COUNT) {
        ams_block_list *list = &solve->lists[level][slot->parity];
        slot->position = (uint32_t)list->count;
        list->blocks[list->count++] = block;
    }
}

/* An inactive block is a boundary at a fixed temperature, so it discards the heat that reached it.
 */
static void resume_block(ams_toolpath_solve *solve, uint32_t index, double time_s) {
    ams_field_block *block = &solve->field.blocks[index];
    const ams_node_state *nodes = solve->field.nodes;
    for (size_t lane = 0; lane < AMS_BLOCK_LANES; lane++) {
        const double own =
            ams_node_integrate(&nodes[(size_t)index * AMS_BLOCK_LANES + lane], time_s);
        double heat = 0;
        for (const ams_contact_column *c = block->columns; c < block->columns + block->column_count;
             c++)
            heat +=
                c->conductance[lane] * (ams_node_integrate(&nodes[c->nodes[lane]], time_s) - own);
        if (solve->observer->energy)
            solve->observer->energy->to_inactive += heat - block->absorbed_heat[lane];
        block->absorbed_heat[lane] = heat;
    }
    block->rate = (ams_floats){};
    block->clock_s = time_s;
    block->fan_sampled_s = solve->field.now_s - solve->tick_s;
    block->fan_integral_s = solve->field.fan_integral_s - solve->fan * solve->tick_s;
}

void ams_schedule_wake(ams_toolpath_solve *solve, uint32_t index, int level) {
    ams_block_slot *slot = &solve->slots[index];
    if (slot->level + (slot->level_change > 0) > level)
        slot->level_change = 0;
    if (slot->level <= level)
        return;
    if (slot->level >= AMS_INACTIVE)
        resume_block(solve, index, solve->field.now_s - solve->tick_s);
    set_level(solve, index, level);
}

static void wake_neighbours(ams_toolpath_solve *solve, uint32_t block, int level) {
    const ams_block_layout *layout = solve->mesh->layout;
    for (size_t i = layout->first_neighbour[block]; i < layout->first_neighbour[block + 1]; i++) {
        const int current = solve->slots[layout->neighbours[i]].level;
        if (current > level && current != AMS_NOT_DEPOSITED)
            ams_schedule_wake(solve, layout->neighbours[i], level);
    }
}

static void take_steps(ams_toolpath_solve *solve, size_t count) {
    solve->update_count += count;
    if (!solve->observer->energy && !solve->observer->report_interface) {
        solve->step_blocks(&solve->field, solve->due, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        solve->step_blocks(&solve->field, &solve->due[i], 1);
        ams_observe_step(solve, &solve->due[i]);
    }
}

/* Fills `solve->due` with the steps of this tick, and returns their count. Each goes halfway to the
 * block's next one.
 *
 * Blocks that step in one tick do so in sequence, which biases the flow between them. The direction
 * follows the Thue-Morse sequence, which alternates evenly at every level, and so cancels that. */
static size_t list_due_steps(ams_toolpath_solve *solve) {
    const uint64_t tick = solve->tick;
    size_t count = 0;
    for (int level = 0; level < AMS_LEVEL_COUNT && tick % (UINT64_C(1) << level) == 0; level++) {
        const ams_block_list *list = &solve->lists[level][tick >> level & 1];
        for (size_t i = 0; i < list->count; i++)
            solve->due[count++].block = list->blocks[i];
    }
    for (size_t i = 0; __builtin_parityll(tick) && i < count / 2; i++) {
        const uint32_t first = solve->due[i].block;
        solve->due[i].block = solve->due[count - 1 - i].block;
        solve->due[count - 1 - i].block = first;
    }
    for (ams_block_step *step = solve->due; step < solve->due + count; step++) {
        const ams_block_slot *slot = &solve->slots[step->block];
        set_level(solve, step->block, slot->level + slot->level_change);
        const uint64_t next = find_due_tick(tick + 1, slot->level, slot->parity);
        const double gap_s = (double)(int64_t)(next - tick) * solve->tick_s;
        step->ahead_s = AMS_MIN(gap_s, solve->field.end_s - solve->field.now_s) / 2;
    }
    return count;
}

/* The step's error, which grows with the square of the period, chooses the next level. */
static void adapt_level(ams_toolpath_solve *solve, const ams_block_step *step) {
    ams_block_slot *slot = &solve->slots[step->block];
    const float tolerance_k = (float)solve->tolerance_k;
    const float period_s = (float)(2 << slot->level) * (float)solve->tick_s;
    const float step_s = 2 * step->implicit_s;
    const float error = step->lag_k * period_s * period_s;
    const float allowed = tolerance_k * step_s * step_s;
    slot->level_change =
        (int8_t)(((error < COARSENING_ERROR * allowed) & (slot->level < AMS_LEVEL_COUNT - 1)) -
                 ((error > allowed) & (slot->level > 0)));
    slot->drift_k += step->change_k;
    if (step->change_k * INACTIVE_HORIZON_S < tolerance_k * step_s &&
        slot->level >= MIN_LEVEL_BEFORE_INACTIVE)
        set_level(solve, step->block, AMS_INACTIVE);
}

static void step_due_blocks(ams_toolpath_solve *solve) {
    const size_t count = list_due_steps(solve);
    take_steps(solve, count);
    solve->tick++;
    size_t changed_count = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t block = solve->due[i].block;
        adapt_level(solve, &solve->due[i]);
        solve->due[changed_count].block = block;
        changed_count += solve->slots[block].drift_k > solve->tolerance_k;
    }
    for (size_t i = 0; i < changed_count; i++) {
        ams_block_slot *slot = &solve->slots[solve->due[i].block];
        slot->drift_k = 0;
        wake_neighbours(solve, solve->due[i].block,
                        AMS_MIN(slot->level + MAX_LEVEL_GAP, AMS_LEVEL_COUNT - 1));
    }
}

static void set_time(ams_toolpath_solve *solve, double time_s) {
    const ams_print_schedule *schedule = solve->schedule;
    ams_field *field = &solve->field;
    field->fan_integral_s += solve->fan * (time_s - field->now_s);
    for (; solve->next_fan_change < schedule->fan_change_count; solve->next_fan_change++) {
        const ams_fan_change change = schedule->fan_changes[solve->next_fan_change];
        if (change.time_s > time_s)
            break;
        field->fan_integral_s += (change.fraction - solve->fan) * (time_s - change.time_s);
        solve->fan = change.fraction;
    }
    field->now_s = time_s;
}

/* An element is deposited before the first tick that follows its arrival. */
static uint64_t get_arrival_tick(const ams_toolpath_solve *solve) {
    if (solve->deposited_count == solve->mesh->element_count)
        return UINT64_MAX;
    return (uint64_t)(solve->schedule->arrival_s[solve->deposited_count] / solve->tick_s) + 1;
}

static uint64_t find_next_event(const ams_toolpath_solve *solve) {
    uint64_t next = get_arrival_tick(solve);
    for (int level = 0; level < AMS_LEVEL_COUNT && next > solve->tick; level++)
        for (int parity = 0; parity < 2; parity++)
            if (solve->lists[level][parity].count > 0)
                next = AMS_MIN(next, find_due_tick(solve->tick, level, parity));
    return AMS_MAX(next, solve->tick);
}

void ams_schedule_advance(ams_toolpath_solve *solve, size_t max_updates) {
    for (const size_t limit = solve->update_count + max_updates; solve->update_count < limit;) {
        solve->tick = find_next_event(solve);
        set_time(solve, fmin((double)solve->tick * solve->tick_s, solve->field.end_s));
        if (solve->field.now_s == solve->field.end_s)
            return;
        while (get_arrival_tick(solve) <= solve->tick)
            ams_deposition_add_next(solve);
        step_due_blocks(solve);
    }
}

void ams_schedule_finish(ams_toolpath_solve *solve) {
    size_t count = 0;
    for (uint32_t i = 0; i < solve->mesh->layout->block_count; i++) {
        if (solve->slots[i].level == AMS_INACTIVE) /* only its weld time advances */
            resume_block(solve, i, solve->field.end_s - solve->tick_s / 1024);
        solve->due[count++] = (ams_block_step){.block = i};
    }
    take_steps(solve, count);
}
