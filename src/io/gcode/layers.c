/* Layers and road heights, where the slicer's tags do not give them. */
#include <math.h>

#include "io/gcode/parser.h"

constexpr float MIN_LAYER_STEP_MM = 0.01F;
constexpr size_t MAX_PURGE_ROADS = 40;

/* The signed angle from the direction of `a` to that of `b`. */
static double compute_turn(const ams_gcode_road *a, const ams_gcode_road *b) {
    const double ax = a->x1 - a->x0, ay = a->y1 - a->y0, bx = b->x1 - b->x0, by = b->y1 - b->y0;
    return atan2(ax * by - ay * bx, ax * bx + ay * by);
}

/* A layer starts where Z steps, and after each full turn of a spiral. */
static void split_by_height(ams_gcode *gcode) {
    ams_gcode_road *roads = gcode->roads;
    double turn = 0;
    for (size_t i = 1; i < gcode->road_count; i++) {
        const bool spirals = roads[i].rises && roads[i - 1].rises;
        turn += spirals ? compute_turn(&roads[i - 1], &roads[i]) : 0;
        const bool starts = spirals ? fabs(turn) > 2 * M_PI - 1e-3
                            : roads[i].rises != roads[i - 1].rises
                                ? roads[i].rises && !roads[AMS_MAX(i, 2) - 2].rises &&
                                      i + 1 < gcode->road_count && roads[i + 1].rises
                                : fabsf(roads[i].z - roads[i - 1].z) > MIN_LAYER_STEP_MM;
        if (starts)
            turn = spirals ? turn - copysign(2 * M_PI, turn) : 0;
        roads[i].layer = roads[i - 1].layer + starts;
    }
    gcode->layer_count = roads[gcode->road_count - 1].layer + 1;
}

static size_t find_layer_end(const ams_gcode *gcode, size_t first) {
    size_t end = first;
    while (end < gcode->road_count && gcode->roads[end].layer == gcode->roads[first].layer)
        end++;
    return end;
}

typedef struct {
    float low[2], high[2];
} bounding_box;

static bounding_box compute_bounds(const ams_gcode_road *roads, size_t count) {
    bounding_box box = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
    for (const ams_gcode_road *road = roads; road < roads + count; road++) {
        box.low[0] = fminf(box.low[0], fminf(road->x0, road->x1));
        box.low[1] = fminf(box.low[1], fminf(road->y0, road->y1));
        box.high[0] = fmaxf(box.high[0], fmaxf(road->x0, road->x1));
        box.high[1] = fmaxf(box.high[1], fmaxf(road->y0, road->y1));
    }
    return box;
}

/* Whether the layer of the roads from `first` to before `end` is a purge line: a few roads, with
 * the next layer below or beside them. */
static bool is_purge_line(const ams_gcode *gcode, size_t first, size_t end) {
    constexpr float margin_mm = 2;
    if (end > MAX_PURGE_ROADS || end == gcode->road_count)
        return false;
    const bounding_box line = compute_bounds(gcode->roads + first, end - first);
    const bounding_box next = compute_bounds(gcode->roads + end, find_layer_end(gcode, end) - end);
    bool is_purge = gcode->roads[end].z < gcode->roads[first].z;
    for (int axis = 0; axis < 2; axis++)
        is_purge |= line.low[axis] > next.high[axis] + margin_mm ||
                    line.high[axis] < next.low[axis] - margin_mm;
    return is_purge;
}

static void merge_purge_lines(ams_gcode *gcode) {
    size_t first = 0;
    while (is_purge_line(gcode, first, find_layer_end(gcode, first)))
        first = find_layer_end(gcode, first);
    const uint32_t purge_layer_count = gcode->roads[first].layer;
    for (size_t i = 0; i < gcode->road_count; i++) {
        gcode->roads[i].is_part &= i >= first;
        gcode->roads[i].layer -= AMS_MIN(gcode->roads[i].layer, purge_layer_count);
    }
    gcode->layer_count -= purge_layer_count;
}

/* The Z at which the layer's part, or else its last road, ends. */
static float find_layer_top(const ams_gcode_road *roads, size_t count, bool *has_part) {
    for (size_t i = count; i-- > 0;)
        if (roads[i].is_part) {
            *has_part = true;
            return roads[i].z;
        }
    *has_part = false;
    return roads[count - 1].z;
}

/* An untagged road reaches down to the highest earlier layer below it. Supports may have layers of
 * their own between the part's, so a part skips the layers that have no part. */
static void assign_heights(ams_arena *scratch, ams_gcode *gcode) {
    float *tops = ams_new(scratch, float, gcode->layer_count + 1); /* a stack, over the bed's 0 */
    size_t depth = 0;
    float part_top = 0;
    for (size_t first = 0, end; first < gcode->road_count; first = end) {
        end = find_layer_end(gcode, first);
        bool has_part;
        const float top = find_layer_top(gcode->roads + first, end - first, &has_part);
        while (depth > 0 && tops[depth] > top - MIN_LAYER_STEP_MM)
            depth--;
        const bool skips = has_part && part_top > 0 && part_top < tops[depth] &&
                           part_top >= tops[AMS_MAX(depth, 2) - 2];
        const float height = top - (skips ? part_top : tops[depth]);
        for (ams_gcode_road *road = gcode->roads + first; road < gcode->roads + end; road++)
            if (!(road->height > 0))
                road->height = depth == 0 ? road->z : height;
        tops[++depth] = top;
        part_top = has_part ? top : part_top;
    }
}

void ams_gcode_assign_layers(gcode_parser *parser) {
    ams_gcode *gcode = parser->gcode;
    if (!parser->has_layer_tags) {
        split_by_height(gcode);
        merge_purge_lines(gcode);
    }
    gcode->layer_count = AMS_MAX(gcode->layer_count, 1);
    assign_heights(parser->scratch, gcode);
}
