/* G0 to G3 as moves, with the limits that the planner needs, and as roads. */
#include <math.h>

#include "io/gcode/parser.h"

constexpr double MIN_MOVE_MM = 1e-6;
constexpr double MIN_FEED_RATE_MM_S = 1e-3;
constexpr double MAX_DWELL_S = 1e7;
constexpr double ARC_TOLERANCE_MM = 0.01; /* between an arc and its chords */
constexpr double MAX_ARC_STEP = 0.25;     /* radians */
constexpr double MAX_SPEED_MM_S = 1e6;

/* Marlin's classic rule: no axis changes its speed at once by more than its jerk. */
static double compute_jerk_speed(const gcode_parser *parser, const double *direction) {
    double speed = MAX_SPEED_MM_S;
    for (int axis = 0; axis < GCODE_AXES; axis++) {
        const double before = parser->direction[axis], after = direction[axis];
        const double change =
            before * after < 0 ? AMS_MAX(fabs(before), fabs(after)) : fabs(after - before);
        if (speed * change > parser->limits.jerk[axis])
            speed = parser->limits.jerk[axis] / change;
    }
    return speed;
}

/* The speed on a circle that is tangent to both moves, as in Klipper and Marlin 2. */
static double compute_junction_speed(const gcode_parser *parser, const double *direction,
                                     double acceleration) {
    const gcode_limits *limits = &parser->limits;
    const double corner = limits->square_corner_speed;
    const double deviation =
        corner > 0 ? corner * corner * (M_SQRT2 - 1) / acceleration : limits->junction_deviation;
    if (deviation == 0)
        return compute_jerk_speed(parser, direction);
    double cosine = 0, norms = 0;
    for (int axis = 0; axis < GCODE_E; axis++) {
        cosine += parser->direction[axis] * direction[axis];
        norms +=
            parser->direction[axis] * parser->direction[axis] + direction[axis] * direction[axis];
    }
    if (norms < 1.5) /* from rest, to rest, or beside a retraction */
        return 0;
    const double sine = sqrt(fmax(0.5 * (1 + cosine), 0)); /* of half the corner's angle */
    return fmin(sqrt(acceleration * deviation * sine / fmax(1 - sine, 1e-12)), MAX_SPEED_MM_S);
}

void ams_gcode_add_dwell(gcode_parser *parser, double seconds) {
    ams_gcode *gcode = parser->gcode;
    const double rest[GCODE_AXES] = {};
    const ams_gcode_move dwell = {.junction_speed = (float)compute_junction_speed(parser, rest, 1),
                                  .dwell_s = (float)fmin(fmax(seconds, 0), MAX_DWELL_S)};
    AMS_APPEND(parser->arena, gcode->moves, gcode->move_count, dwell);
    memcpy(parser->direction, rest, sizeof rest);
}

static double get_filament_area(const gcode_parser *parser) {
    return M_PI / 4 * parser->filament_diameter * parser->filament_diameter;
}

/* `delta` is [GCODE_AXES], with E in mm of filament. */
static void add_move(gcode_parser *parser, const double *delta) {
    const gcode_limits *limits = &parser->limits;
    const double travel = sqrt(delta[0] * delta[0] + delta[1] * delta[1] + delta[2] * delta[2]);
    const double length = travel > MIN_MOVE_MM ? travel : fabs(delta[GCODE_E]);
    double direction[GCODE_AXES], speed = MAX_SPEED_MM_S;
    double acceleration = travel <= MIN_MOVE_MM ? limits->retract_acceleration
                          : delta[GCODE_E] != 0 ? limits->print_acceleration
                                                : limits->travel_acceleration;
    for (int axis = 0; axis < GCODE_AXES; axis++) {
        direction[axis] = delta[axis] / length;
        const double share = fabs(direction[axis]);
        if (speed * share > limits->speed[axis])
            speed = limits->speed[axis] / share;
        if (acceleration * share > limits->acceleration[axis])
            acceleration = limits->acceleration[axis] / share;
    }
    const double feed_rate = parser->feed_rate * parser->speed_factor;
    const ams_gcode_move move = {
        .length = (float)length,
        .feed_rate = (float)AMS_MIN(AMS_MAX(feed_rate, MIN_FEED_RATE_MM_S), MAX_SPEED_MM_S),
        .max_speed = (float)AMS_MAX(speed, MIN_FEED_RATE_MM_S),
        .acceleration = (float)AMS_MAX(acceleration, 1),
        .junction_speed = (float)compute_junction_speed(parser, direction, acceleration)};
    AMS_APPEND(parser->arena, parser->gcode->moves, parser->gcode->move_count, move);
    memcpy(parser->direction, direction, sizeof direction);
}

/* Records the road of the last move, which starts at the parser's position. */
static void add_road(gcode_parser *parser, const double *delta, double filament_mm) {
    ams_gcode *gcode = parser->gcode;
    const double x = parser->position[GCODE_X] + parser->offset[GCODE_X];
    const double y = parser->position[GCODE_Y] + parser->offset[GCODE_Y];
    const double z = parser->position[GCODE_Z] + parser->offset[GCODE_Z];
    gcode->layer_count += parser->starts_layer;
    parser->starts_layer = false;
    const ams_gcode_road road = {
        .x0 = (float)x,
        .y0 = (float)y,
        .x1 = (float)(x + delta[GCODE_X]),
        .y1 = (float)(y + delta[GCODE_Y]),
        .z = (float)(z + delta[GCODE_Z] / 2),
        .height = parser->in_layers ? (float)parser->tagged_height : 0,
        .volume = (float)fmin(filament_mm * get_filament_area(parser) * parser->flow_factor, 1e9),
        .nozzle_temp_c = (float)parser->nozzle_temp_c,
        .move = (uint32_t)gcode->move_count - 1,
        .layer = (uint32_t)AMS_MAX(gcode->layer_count, 1) - 1,
        .label = parser->label,
        .is_part = parser->is_part && (parser->in_layers || !parser->has_layer_tags),
        .rises = delta[GCODE_Z] > 0};
    AMS_APPEND(parser->arena, gcode->roads, gcode->road_count, road);
    if (!road.is_part)
        return;
    parser->part_tools |= UINT64_C(1) << parser->tool;
    /* The last value under the part stands for the print, unless the heater was switched off. */
    if (parser->bed_temp_c > 0 || isnan(gcode->bed_temp_c))
        gcode->bed_temp_c = parser->bed_temp_c;
    if (parser->chamber_temp_c > 0)
        gcode->chamber_temp_c = parser->chamber_temp_c;
}

static ams_status move_to(gcode_parser *parser, const double *target) {
    double delta[GCODE_AXES];
    for (int axis = 0; axis < GCODE_AXES; axis++) {
        delta[axis] = target[axis] - parser->position[axis];
        const double reach = axis == GCODE_E ? fabs(delta[axis])
                                             : fmax(fabs(target[axis] + parser->offset[axis]),
                                                    fabs(delta[axis]) / 2);
        if (!(reach <= AMS_GCODE_MAX_COORDINATE_MM))
            return ams_fail(parser->err, AMS_BAD_INPUT,
                            "the move takes %c to %g mm, beyond the limit of %g mm", "XYZE"[axis],
                            target[axis], AMS_GCODE_MAX_COORDINATE_MM);
    }
    if (parser->gcode->move_count >= AMS_GCODE_MAX_MOVES)
        return ams_fail(parser->err, AMS_BAD_INPUT, "the file exceeds the limit of %zu moves",
                        AMS_GCODE_MAX_MOVES);
    if (parser->volumetric)
        delta[GCODE_E] /= get_filament_area(parser);
    const bool moves_xy = fabs(delta[GCODE_X]) + fabs(delta[GCODE_Y]) > 2 * MIN_MOVE_MM;
    if (moves_xy || fabs(delta[GCODE_Z]) > MIN_MOVE_MM || fabs(delta[GCODE_E]) > MIN_MOVE_MM)
        add_move(parser, delta);
    if (moves_xy && delta[GCODE_E] > 0) {
        parser->gcode->filament_mm += delta[GCODE_E];
        add_road(parser, delta, delta[GCODE_E]);
    }
    memcpy(parser->position, target, sizeof parser->position);
    return AMS_OK;
}

/* The centre of an arc, relative to its start. A negative R chooses the longer arc. */
static void find_arc_centre(const gcode_parser *parser, const gcode_words *words, bool clockwise,
                            const double *target, double *centre) {
    centre[0] = gcode_get(words, 'I', 0) * parser->unit_mm;
    centre[1] = gcode_get(words, 'J', 0) * parser->unit_mm;
    const double dx = target[0] - parser->position[0], dy = target[1] - parser->position[1];
    const double radius = gcode_get(words, 'R', 0) * parser->unit_mm, chord = hypot(dx, dy);
    if (radius == 0 || chord < MIN_MOVE_MM)
        return;
    const double side = clockwise == (radius < 0) ? 1 : -1;
    const double rise = side * sqrt(fmax(radius * radius - chord * chord / 4, 0)) / chord;
    centre[0] = dx / 2 - rise * dy;
    centre[1] = dy / 2 + rise * dx;
}

static ams_status add_arc(gcode_parser *parser, const gcode_words *words, bool clockwise,
                          const double *target) {
    double centre[2], start[GCODE_AXES];
    find_arc_centre(parser, words, clockwise, target, centre);
    memcpy(start, parser->position, sizeof start);
    const double radius = hypot(centre[0], centre[1]), first = atan2(-centre[1], -centre[0]);
    const double last = atan2(target[1] - start[1] - centre[1], target[0] - start[0] - centre[0]);
    double sweep = clockwise ? first - last : last - first;
    sweep += sweep < 0 ? 2 * M_PI : 0;
    if (hypot(target[0] - start[0], target[1] - start[1]) < MIN_MOVE_MM)
        sweep = 2 * M_PI;
    const double step = fmin(sqrt(8 * ARC_TOLERANCE_MM / fmax(radius, 1e-9)), MAX_ARC_STEP);
    const int count = radius > MIN_MOVE_MM ? (int)fmin(ceil(sweep / step), 10'000) : 1;
    for (int i = 1; i < count; i++) {
        const double share = (double)i / count;
        const double angle = first + share * (clockwise ? -sweep : sweep);
        const double point[GCODE_AXES] = {
            start[0] + centre[0] + radius * cos(angle), start[1] + centre[1] + radius * sin(angle),
            start[GCODE_Z] + share * (target[GCODE_Z] - start[GCODE_Z]),
            start[GCODE_E] + share * (target[GCODE_E] - start[GCODE_E])};
        AMS_TRY(move_to(parser, point));
    }
    return move_to(parser, target);
}

ams_status ams_gcode_add_motion(gcode_parser *parser, int code, const gcode_words *words) {
    if (gcode_get(words, 'F', 0) > 0)
        parser->feed_rate = gcode_get(words, 'F', 0) * parser->unit_mm / 60;
    const bool relative_e =
        parser->relative_e || (parser->relative_xyz && parser->dialect != GCODE_REPRAP);
    double target[GCODE_AXES];
    for (int axis = 0; axis < GCODE_AXES; axis++) {
        const double value = gcode_get(words, "XYZE"[axis], NAN) * parser->unit_mm;
        const bool relative = axis == GCODE_E ? relative_e : parser->relative_xyz;
        target[axis] = isnan(value) ? parser->position[axis]
                       : relative   ? parser->position[axis] + value
                                    : value;
    }
    if (code < 2 || parser->arcs_leave_xy_plane)
        return move_to(parser, target);
    return add_arc(parser, words, code == 2, target);
}
