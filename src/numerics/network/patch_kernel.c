/* Cuts the points into patches. */
#include "numerics/network/patch_layout.h"

enum { MAX_UNITS = 64 }; /* past these, too many bend */

static size_t hidden_units(const ams_network_shape *shape) {
    size_t units = 0;
    for (size_t l = 0; l < shape->depth; l++)
        units += shape->hidden[l];
    return units;
}

static size_t widest_layer(const ams_network_plan *plan) {
    size_t widest = 0;
    for (size_t l = 0; l < plan->layer_count; l++)
        widest = AMS_MAX(widest, plan->layers[l].fan_out);
    return widest;
}

static bool suits(const ams_network_plan *plan) {
    const ams_network_shape *shape = plan->shape;
    return shape->activation == AMS_RELU && shape->output_activation == AMS_LINEAR &&
           shape->behaviour == 0 && hidden_units(shape) <= MAX_UNITS &&
           widest_layer(plan) <= WIDEST;
}

/* The last point stands in for any that the patch lacks. */
static patch make_patch(ams_arena *arena, const ams_network_plan *plan, size_t terms,
                        ams_matrix x) {
    const patch p = {ams_new(arena, fold, plan->layer_count), ams_new(arena, line, terms),
                     ams_new(arena, float, terms), ams_new(arena, float, terms)};
    for (size_t l = 0; l < plan->layer_count; l++)
        p.folds[l].forms = ams_new(arena, row, terms);
    for (size_t term = 0; term <= x.cols; term++) {
        float *values = (float *)&p.values[term], lo = INFINITY, hi = -INFINITY;
        for (size_t i = 0; i < AMS_PATCH_POINTS; i++) {
            values[i] = term ? (float)ams_row(x, AMS_MIN(i, x.rows - 1))[term - 1] : 1;
            lo = AMS_MIN(lo, values[i]);
            hi = AMS_MAX(hi, values[i]);
        }
        p.middle[term] = (hi + lo) / 2;
        p.reach[term] = (hi - lo) / 2;
    }
    return p;
}

ams_patches *ams_patches_create(ams_arena *arena, const ams_network_plan *plan, ams_matrix points) {
    if (!suits(plan))
        return nullptr;
    const size_t terms = round_up(1 + points.cols + hidden_units(plan->shape), TERM_BLOCK);
    const size_t count = round_up(points.rows, AMS_PATCH_POINTS) / AMS_PATCH_POINTS;
    ams_patches *self = ams_new(arena, ams_patches, 1);
    *self = (ams_patches){plan,
                          ams_new(arena, patch, count),
                          count,
                          widest_layer(plan) <= NARROW_ROW * LANES,
                          ams_new(arena, padded_layer, plan->layer_count),
                          ams_new(arena, line, terms + plan->shape->outputs)};
    for (size_t i = 0, first = 0; i < count; i++, first += AMS_PATCH_POINTS)
        self->patches[i] = make_patch(
            arena, plan, terms,
            ams_matrix_slice(points, first, AMS_MIN(AMS_PATCH_POINTS, points.rows - first)));
    for (size_t l = 0; l < plan->layer_count; l++) {
        const ams_layer *layer = &plan->layers[l];
        self->layers[l] = (padded_layer){
            ams_new(arena, row, layer->fan_in + 1), ams_new(arena, row, layer->fan_in + 1),
            ams_new(arena, row, layer->fan_out), ams_new(arena, row, terms)};
    }
    return self;
}
