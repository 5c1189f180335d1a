/* One step of one block of the temperature field. */
#include "solvers/toolpath/field.h"

/* Half of a block's temperatures. GCC splits wider vectors through memory. */
typedef double doubles __attribute__((vector_size(32), aligned(32), may_alias));
typedef float half_floats __attribute__((vector_size(16), may_alias));

#define NARROW(low, high)                                                                          \
    __builtin_shufflevector(__builtin_convertvector(low, half_floats),                             \
                            __builtin_convertvector(high, half_floats), 0, 1, 2, 3, 4, 5, 6, 7)
#define WIDEN(values, ...)                                                                         \
    __builtin_convertvector(__builtin_shufflevector(values, values, __VA_ARGS__), doubles)

typedef double node_pair __attribute__((vector_size(16), may_alias));
/* Two nodes' states in one vector. Separate loads are faster than gather instructions. */
#define LOAD_NODES(nodes, a, b)                                                                    \
    __builtin_shufflevector(*(const node_pair *)&(nodes)[a], *(const node_pair *)&(nodes)[b], 0,   \
                            1, 2, 3)
/* From the states of the lanes 0 and 2, and of 1 and 3. */
#define GET_TEMPERATURES(even, odd) __builtin_shufflevector(even, odd, 0, 4, 2, 6)
#define GET_OFFSETS(even, odd) __builtin_shufflevector(even, odd, 1, 5, 3, 7)

constexpr float STIFF_DAMPING = 0.3F;

/* A weld whose upper side is this far below the glass temperature is below it too. */
constexpr float COLD_WELD_MARGIN_K = 10;

/* `middle` holds the block's temperatures at the field's time. */
static void integrate_weld(const ams_field *field, ams_field_block *block,
                           const ams_floats *middle) {
    const float first = (float)(block->weld_clock_s - block->origin_s);
    block->weld_clock_s = AMS_MAX(block->weld_clock_s, block->clock_s);
    const float last = (float)(block->weld_clock_s - block->origin_s);
    const ams_ints is_warm = *middle > (float)field->physics->wlf.glass_c - COLD_WELD_MARGIN_K;
    if (!ams_lanes_any(&is_warm))
        return;
    ams_floats rate;
    for (int lane = 0; lane < AMS_BLOCK_LANES; lane++)
        rate[lane] = (float)field->nodes[block->below[lane]].temp_c;
    rate = (*middle + rate) / 2;
    ams_lanes_compute_weld_rate(&field->physics->wlf, &rate);
    const ams_floats duration = last - AMS_LANES_MAX(block->weld_start, AMS_SPLAT(first));
    block->weld_time += rate * AMS_LANES_MAX(duration, AMS_SPLAT(0));
}

/* A block's temperatures and offsets, in halves. */
typedef struct {
    doubles temp_c[2], offset[2];
} block_state;

static inline void load_state(const ams_node_state *nodes, block_state *state) {
    for (int half = 0; half < 2; half++, nodes += 4) {
        const doubles even = LOAD_NODES(nodes, 0, 2), odd = LOAD_NODES(nodes, 1, 3);
        state->temp_c[half] = GET_TEMPERATURES(even, odd);
        state->offset[half] = GET_OFFSETS(even, odd);
    }
}

/* Changes the temperatures at `time_s`, and keeps their integrals continuous. */
static inline void store_change(const block_state *state, const ams_floats *change, double time_s,
                                ams_node_state *nodes) {
    const doubles changes[2] = {WIDEN(*change, 0, 1, 2, 3), WIDEN(*change, 4, 5, 6, 7)};
    for (int half = 0; half < 2; half++) {
        const doubles temp_c = state->temp_c[half] + changes[half];
        const doubles offset = state->offset[half] - changes[half] * time_s;
        ((doubles *)nodes)[2 * half] = __builtin_shufflevector(temp_c, offset, 0, 4, 1, 5);
        ((doubles *)nodes)[2 * half + 1] = __builtin_shufflevector(temp_c, offset, 2, 6, 3, 7);
    }
}

/* Sets `heat` to what the contacts will have conducted by `time_s`, and the block has not taken in.
 */
static inline void sum_contacts(const ams_node_state *nodes, const ams_field_block *block,
                                const block_state *own, double time_s, ams_floats *heat) {
    doubles even[2] = {}, odd[2] = {}, totals[2];
    for (const ams_contact_column *column = block->columns;
         column < block->columns + block->column_count; column++)
        for (int half = 0; half < 2; half++) {
            const uint32_t *at = column->nodes + 4 * half;
            const doubles g =
                __builtin_convertvector(((const half_floats *)&column->conductance)[half], doubles);
            even[half] +=
                __builtin_shufflevector(g, g, 0, 0, 2, 2) * LOAD_NODES(nodes, at[0], at[2]);
            odd[half] +=
                __builtin_shufflevector(g, g, 1, 1, 3, 3) * LOAD_NODES(nodes, at[1], at[3]);
        }
    for (int half = 0; half < 2; half++)
        totals[half] = GET_OFFSETS(even[half], odd[half]) +
                       GET_TEMPERATURES(even[half], odd[half]) * time_s -
                       (((const doubles *)block->conductance_sum)[half] *
                            (own->offset[half] + own->temp_c[half] * time_s) +
                        ((const doubles *)block->absorbed_heat)[half]);
    *heat = NARROW(totals[0], totals[1]);
}

static inline void update_air_conductance(const ams_field *field, ams_field_block *block,
                                          const ams_floats *temp_c) {
    /* The fan's mean since the last step, so that a brief change counts for its duration. */
    const float fan = (float)(field->fan_integral_s - block->fan_integral_s) /
                      (float)(field->now_s - block->fan_sampled_s);
    block->fan_integral_s = field->fan_integral_s;
    block->fan_sampled_s = field->now_s;
    const ams_floats h = AMS_SURFACE_COEFFICIENT(field->physics, fan, *temp_c + AMS_KELVIN_OFFSET);
    block->air_conductance = block->exposed_area * h / (1 + h * block->film_resistance);
}

/* A block that was woken may have a clock beyond the step's end, and then its step is negative. */
static inline void step_block(const ams_field *field, ams_block_step *step) {
    const ams_toolpath_physics *physics = field->physics;
    ams_field_block *block = &field->blocks[step->block];
    ams_node_state *nodes = field->nodes + (size_t)step->block * AMS_BLOCK_LANES;
    block_state own;
    load_state(nodes, &own);
    const ams_floats old = NARROW(own.temp_c[0], own.temp_c[1]);
    update_air_conductance(field, block, &old);
    const ams_floats power = block->bed_conductance * ((float)physics->bed_c - old) +
                             block->air_conductance * ((float)physics->air_c - old);

    /* The new temperatures hold from now on, but less than half the weight would be unstable. */
    const double end_s = field->now_s + step->ahead_s;
    const float ahead_s = (float)step->ahead_s;
    const float step_s = step->step_s = (float)(end_s - block->clock_s);
    const float implicit_s = step->implicit_s = AMS_MAX(ahead_s, fabsf(step_s) / 2);
    const doubles *sums = (const doubles *)block->conductance_sum;
    const ams_floats conductance = NARROW(sums[0], sums[1]);
    const ams_floats diagonal = conductance + block->bed_conductance + block->air_conductance;
    /* Stiff steps would oscillate. More weight damps them, and only defers heat to the next step.
     */
    const ams_floats excess = implicit_s * conductance - block->capacity;
    const ams_floats damping = STIFF_DAMPING * AMS_LANES_MAX(excess, AMS_SPLAT(0));
    const ams_floats gain = 1 / (block->capacity + implicit_s * diagonal + damping);
    const ams_floats stiffness = implicit_s / 2 * diagonal / block->capacity;
    const float inverse_step = 1 / (2 * implicit_s);

    ams_floats heat;
    sum_contacts(field->nodes, block, &own, end_s, &heat);
    const ams_floats change = (heat + (step_s * power + block->pending_heat)) * gain;
    store_change(&own, &change, field->now_s, nodes);
    heat -= (implicit_s * conductance + damping) * change;
    ((doubles *)block->absorbed_heat)[0] += WIDEN(heat, 0, 1, 2, 3);
    ((doubles *)block->absorbed_heat)[1] += WIDEN(heat, 4, 5, 6, 7);
    block->pending_heat = (ams_floats){};
    block->rate = change * inverse_step;
    block->clock_s = end_s;

    const ams_floats size = AMS_LANES_MAX(change, -change), lag = size * stiffness;
    step->change_k = ams_lanes_get_max(&size);
    step->lag_k = ams_lanes_get_max(&lag);
    const ams_floats middle = old + change * (1 - ahead_s * inverse_step);
    integrate_weld(field, block, &middle);
}

void AMS_KERNEL(ams_field_step_blocks)(const ams_field *field, ams_block_step *steps,
                                       size_t count) {
    /* Copies, which no store can alias. */
    const ams_toolpath_physics physics = *field->physics;
    ams_field local = *field;
    local.physics = &physics;
    for (size_t i = 0; i < count; i++) {
        if (i + 2 < count) {
            const char *ahead = (const char *)&local.blocks[steps[i + 2].block];
            for (size_t offset = 0; offset < sizeof *local.blocks; offset += 64)
                __builtin_prefetch(ahead + offset);
            __builtin_prefetch(local.blocks[steps[i + 1].block].columns);
        }
        step_block(&local, &steps[i]);
    }
}
