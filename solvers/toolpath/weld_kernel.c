/* Steps the weld columns of several elements at once. */
#include "solvers/toolpath/weld.h"

/* Two cells in the element, two in the layer under it, and one in each further layer. */
enum { CELL_COUNT = AMS_COLUMN_LAYERS + 3, UPPER = 1, LOWER = 2 };
static const int CELL_LAYERS[CELL_COUNT] = {-1, -1, 0, 0, 1, 2, 3};
static const float CELL_HEIGHTS[CELL_COUNT] = {0.5F, 0.5F, 0.5F, 0.5F, 1, 1, 1};
constexpr float MAX_STEP_LOSS = 0.3F; /* of a cell's excess through one path, for stability */

/* Conductances are multiplied by the step, and losses are shares of a cell's excess per step. */
typedef struct {
    ams_floats temp_c[CELL_COUNT], initial_c[CELL_COUNT];
    ams_floats conductance[CELL_COUNT]; /* to the next cell */
    ams_floats air_loss[CELL_COUNT], bed_loss[CELL_COUNT];
    ams_floats side_air_loss; /* through one exposed side */
} column_state;

static void take_square_root(ams_floats *values) {
    for (int lane = 0; lane < AMS_BLOCK_LANES; lane++)
        (*values)[lane] = sqrtf((*values)[lane]);
}

static void initialize_columns(const ams_weld_columns *c, float air_c, column_state *s) {
    const ams_floats zero = {}, side = AMS_COLUMN_STEP / c->width / (1 / c->biot + c->width / 6);
    s->side_air_loss = AMS_LANES_MIN(side, AMS_SPLAT(MAX_STEP_LOSS / 2));
    for (int i = 0; i < CELL_COUNT; i++) {
        const int layer = CELL_LAYERS[i];
        const float height = CELL_HEIGHTS[i], below = CELL_HEIGHTS[AMS_MIN(i + 1, CELL_COUNT - 1)];
        const int next_layer = i + 1 < CELL_COUNT ? CELL_LAYERS[i + 1] : AMS_COLUMN_LAYERS;
        const ams_floats resistance =
            (height + below) / 2 + (next_layer > layer ? c->resistance : zero);
        const ams_ints continues = c->layer_count > (float)next_layer;
        const ams_ints is_last = ~continues & (c->layer_count > (float)layer);
        const ams_floats face_loss = AMS_COLUMN_STEP / height / (1 / c->biot + height / 2);
        s->conductance[i] = AMS_SELECT(continues, AMS_COLUMN_STEP / resistance, zero);
        s->bed_loss[i] = AMS_SELECT(
            is_last, c->on_bed * AMS_COLUMN_STEP / height / (c->bed_resistance + height / 2), zero);
        s->air_loss[i] = i == 0 ? face_loss
                         : i + 1 < CELL_COUNT
                             ? AMS_SELECT(is_last, (1 - c->on_bed) * face_loss, zero)
                             : zero;
        if (layer >= 0)
            s->air_loss[i] += (2 - c->layer_side_count[layer]) * s->side_air_loss;
        s->initial_c[i] = layer < 0 ? c->nozzle_c : c->layer_c[layer];
    }
    /* The gradient in the top layer is the mean of those at its two faces. */
    const ams_floats gradient =
        (c->biot / (1 + c->biot / 2) * (c->layer_c[0] - air_c) + c->layer_c[1] - c->layer_c[0]) / 2;
    s->initial_c[LOWER] -= gradient / 4;
    s->initial_c[LOWER + 1] += gradient / 4;
    for (int i = 0; i < CELL_COUNT; i++)
        s->temp_c[i] = s->initial_c[i];
}

/* A strip in an infinite solid keeps the share 1 / sqrt(spread) of its excess heat. This closed
 * form has the exact solution's two limits, and is within 1% of it between them. */
static void compute_spread(const ams_floats *width, float time, ams_floats *spread) {
    const ams_floats root = sqrtf(time) / *width, fourier = root * root;
    *spread = 1 + 4 * (float)M_PI * fourier + 2.257F * root / (1 + 45 * fourier);
}

/* The heat flow through the element's sides, as a + b * temperature per step. A neighbour's excess
 * over the substrate decays as that of a layer on a half-space, by sqrt(1 / (1 + pi * age)). */
static void compute_side_exchange(const ams_weld_columns *c, const column_state *s, float time,
                                  const ams_floats *solid_loss, float air_c, ams_floats *a,
                                  ams_floats *b) {
    const ams_floats zero = {}, base = c->layer_c[0], age = c->early_side_age + (float)M_1_PI;
    const ams_floats late_age = time - c->late_side_delay;
    ams_floats early_share = age / (age + time);
    ams_floats late_share = 1 / (1 + (float)M_PI * AMS_LANES_MAX(late_age, zero));
    take_square_root(&early_share);
    take_square_root(&late_share);
    const ams_floats late_count = AMS_SELECT(late_age > 0, c->late_side_count, zero);
    const ams_floats early = c->early_side_count * *solid_loss, late = late_count * *solid_loss;
    const ams_floats air = (2 - c->early_side_count - late_count) * s->side_air_loss;
    *a = air * air_c + early * (base + (c->early_side_c - base) * early_share) +
         late * (base + (c->nozzle_c - base) * late_share);
    *b = -(air + early + late);
}

void AMS_KERNEL(ams_weld_solve_columns)(ams_weld_columns *c, const ams_wlf *wlf, float air_c,
                                        float bed_c) {
    column_state s;
    initialize_columns(c, air_c, &s);
    c->interface_c[0] = (s.temp_c[UPPER] + s.temp_c[LOWER]) / 2;
    ams_floats rate = c->interface_c[0], spread = AMS_SPLAT(1), weld_time = {};
    ams_lanes_compute_weld_rate(wlf, &rate);
    for (int step = 0; step < AMS_COLUMN_STEPS; step++) {
        const float time = (float)step * AMS_COLUMN_STEP;
        ams_floats next_spread, source, slope, from_above = {};
        compute_spread(&c->width, time + AMS_COLUMN_STEP, &next_spread);
        const ams_floats perfect = (next_spread - spread) / (next_spread + spread) / 2;
        const ams_floats loss =
            perfect / (1 + perfect * c->resistance * c->width * (1 / AMS_COLUMN_STEP));
        const ams_floats solid_loss = AMS_LANES_MIN(loss, AMS_SPLAT(MAX_STEP_LOSS / 2));
        spread = next_spread;
        compute_side_exchange(c, &s, time + AMS_COLUMN_STEP / 2, &solid_loss, air_c, &source,
                              &slope);
#pragma GCC unroll 8
        for (int i = 0; i < CELL_COUNT; i++) {
            const ams_floats t = s.temp_c[i];
            const ams_floats to_below =
                s.conductance[i] * (t - s.temp_c[AMS_MIN(i + 1, CELL_COUNT - 1)]);
            const ams_floats sideways = i <= UPPER ? source + slope * t
                                                   : c->layer_side_count[CELL_LAYERS[i]] *
                                                         solid_loss * (s.initial_c[i] - t);
            s.temp_c[i] += (from_above - to_below) * (1 / CELL_HEIGHTS[i]) + sideways +
                           s.air_loss[i] * (air_c - t) + s.bed_loss[i] * (bed_c - t);
            from_above = to_below;
        }
        ams_floats next_rate = c->interface_c[step + 1] = (s.temp_c[UPPER] + s.temp_c[LOWER]) / 2;
        ams_lanes_compute_weld_rate(wlf, &next_rate);
        const ams_floats remaining = AMS_LANES_MAX(c->duration - time, AMS_SPLAT(0));
        weld_time += (rate + next_rate) / 2 * AMS_LANES_MIN(remaining, AMS_SPLAT(AMS_COLUMN_STEP));
        rate = next_rate;
    }
    c->weld_time = weld_time;
}
