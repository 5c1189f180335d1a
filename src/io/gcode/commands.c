/* The commands of Marlin, Klipper, RepRapFirmware and Bambu printers that affect heat or time. */
#include <math.h>

#include "io/gcode/parser.h"

constexpr double MIN_EXTRUSION_TEMP_C = 120; /* a lower target is for standby or shutdown */
constexpr double FIRMWARE_RETRACTION_S = 0.04;
static const char AXIS_LETTERS[] = "XYZE";

/* Sets `*target` to a positive parameter times `scale`. Returns whether it was given. */
static bool set_positive(const gcode_words *words, char letter, double scale, double *target) {
    const bool given = gcode_get(words, letter, 0) > 0;
    if (given)
        *target = gcode_get(words, letter, 0) * scale;
    return given;
}

static void set_axes(const gcode_words *words, double scale, double *targets) {
    for (int axis = 0; axis < GCODE_AXES; axis++)
        set_positive(words, AXIS_LETTERS[axis], scale, &targets[axis]);
}

static void set_nozzle_temperature(gcode_parser *parser, double tool, double temp_c) {
    if (!(temp_c >= MIN_EXTRUSION_TEMP_C && tool >= 0 && tool < GCODE_MAX_TOOLS))
        return;
    parser->tool_temp_c[(size_t)tool] = temp_c;
    if ((size_t)tool == parser->tool)
        parser->nozzle_temp_c = temp_c;
}

static void set_fan(gcode_parser *parser, double fraction) {
    ams_gcode *gcode = parser->gcode;
    AMS_APPEND(
        parser->arena, gcode->fan_changes, gcode->fan_change_count,
        (ams_gcode_fan_change){(uint32_t)gcode->move_count, (float)fmin(fmax(fraction, 0), 1)});
}

/* Fan 0 cools the part, or fan 1 on a Bambu. Higher indices are auxiliary and chamber fans. */
static void execute_fan_command(gcode_parser *parser, const gcode_words *words, double speed) {
    const bool is_fraction = parser->dialect == GCODE_REPRAP ? speed <= 1 : speed < 1;
    if (gcode_get(words, 'P', 0) <= 1)
        set_fan(parser, is_fraction ? speed : speed / 255);
}

static void set_acceleration(gcode_parser *parser, const gcode_words *words) {
    gcode_limits *limits = &parser->limits;
    bool *stated = &parser->gcode->states_acceleration;
    *stated |= set_positive(words, 'S', 1, &limits->print_acceleration);
    set_positive(words, 'S', 1, &limits->travel_acceleration);
    *stated |= set_positive(words, 'P', 1, &limits->print_acceleration);
    set_positive(words, 'R', 1, &limits->retract_acceleration);
    /* Beside S, T is the acceleration of retractions. */
    set_positive(words, 'T', 1,
                 gcode_has(words, 'S') ? &limits->retract_acceleration
                                       : &limits->travel_acceleration);
    if (parser->dialect == GCODE_KLIPPER && gcode_has(words, 'P') && gcode_has(words, 'T'))
        limits->print_acceleration = limits->travel_acceleration =
            fmin(limits->print_acceleration, limits->travel_acceleration);
}

static void add_pause(gcode_parser *parser) {
    if (parser->gcode->road_count == 0 || parser->has_layer_tags != parser->in_layers)
        return; /* nothing is cooling yet */
    parser->gcode->pause_count++;
    ams_gcode_add_dwell(parser, AMS_GCODE_PAUSE_S);
}

static double get_dwell_s(const gcode_words *words) {
    return gcode_get(words, 'S', 0) + gcode_get(words, 'P', 0) / 1000;
}

static void execute_limit_command(gcode_parser *parser, int code, const gcode_words *words) {
    gcode_limits *limits = &parser->limits;
    if (code == 201) {
        set_axes(words, 1, limits->acceleration);
    } else if (code == 203) {
        set_axes(words, parser->dialect == GCODE_REPRAP ? 1. / 60 : 1, limits->speed);
    } else if (code == 204) {
        set_acceleration(parser, words);
    } else if (code == 205) {
        set_axes(words, 1, limits->jerk);
        set_positive(words, 'J', 1, &limits->junction_deviation);
    } else if (code == 566) {
        set_axes(words, 1. / 60, limits->jerk);
    } else if (code == 220) {
        set_positive(words, 'S', 0.01, &parser->speed_factor);
    } else if (code == 221) {
        set_positive(words, 'S', 0.01, &parser->flow_factor);
    }
}

static void execute_m_code(gcode_parser *parser, int code, gcode_span parameters,
                           const gcode_words *words) {
    const double target = gcode_get(words, 'S', gcode_get(words, 'R', NAN));
    if (code == 82 || code == 83) {
        parser->relative_e = code == 83;
    } else if (code == 104 || code == 109 || code == 568) {
        const char tool_letter = code == 568 ? 'P' : 'T';
        set_nozzle_temperature(parser, gcode_get(words, tool_letter, (double)parser->tool), target);
    } else if ((code == 140 || code == 190) && target >= 0) {
        parser->bed_temp_c = target;
    } else if ((code == 141 || code == 191) && target >= 0) {
        parser->chamber_temp_c = target;
    } else if (code == 106 || code == 107) {
        execute_fan_command(parser, words, code == 106 ? gcode_get(words, 'S', 255) : 0);
    } else if (code == 200) {
        parser->volumetric = set_positive(words, 'D', 1, &parser->filament_diameter);
        parser->volumetric = gcode_get(words, 'S', parser->volumetric) > 0;
    } else if (code == 400 || (code <= 1 && get_dwell_s(words) > 0)) {
        if (code == 400 && gcode_has(words, 'U')) /* Bambu's pause */
            add_pause(parser);
        else
            ams_gcode_add_dwell(parser, get_dwell_s(words));
    } else if (code <= 1 || code == 25 || code == 226 || code == 600 || code == 601) {
        add_pause(parser);
    } else if (code == 486 && ams_gcode_strip_prefix(&parameters, "S")) {
        if (gcode_get(words, 'S', -1) < 0)
            parameters.end = parameters.start;
        ams_gcode_select_object(parser, parameters);
    } else {
        execute_limit_command(parser, code, words);
    }
}

/* G92 renames the position, and G28 returns to the origin. Either acts on every axis by default. */
static void set_position(gcode_parser *parser, const gcode_words *words, bool homes) {
    uint32_t named = 0;
    for (int axis = 0; axis < GCODE_AXES; axis++)
        named |= ((words->present | words->bare) >> (AXIS_LETTERS[axis] - 'A') & 1) << axis;
    for (int axis = 0; axis < (homes ? GCODE_E : GCODE_AXES); axis++) {
        if (named && !(named >> axis & 1))
            continue;
        const double value = homes ? 0 : gcode_get(words, AXIS_LETTERS[axis], 0) * parser->unit_mm;
        parser->offset[axis] = homes ? 0 : parser->offset[axis] + parser->position[axis] - value;
        parser->position[axis] = value;
    }
}

static void execute_g_code(gcode_parser *parser, int code, const gcode_words *words) {
    if (code == 4) {
        ams_gcode_add_dwell(parser, parser->dialect == GCODE_KLIPPER
                                        ? gcode_get(words, 'P', 0) / 1000
                                        : get_dwell_s(words));
    } else if (code == 10 && gcode_has(words, 'P')) {
        set_nozzle_temperature(parser, gcode_get(words, 'P', 0), gcode_get(words, 'S', NAN));
    } else if (code == 10 || code == 11) {
        ams_gcode_add_dwell(parser, FIRMWARE_RETRACTION_S);
    } else if (code >= 17 && code <= 19) {
        parser->arcs_leave_xy_plane = code != 17;
    } else if (code == 20 || code == 21) {
        parser->unit_mm = code == 20 ? 25.4 : 1;
    } else if (code == 28 || code == 92) {
        set_position(parser, words, code == 28);
    } else if (code == 90 || code == 91) {
        parser->relative_xyz = code == 91;
        parser->relative_e &= parser->keeps_e_mode;
    }
}

static void select_tool(gcode_parser *parser, size_t tool) {
    if (tool >= GCODE_MAX_TOOLS || tool == parser->tool) /* Bambu's T255 and T1000 are no tools */
        return;
    if (parser->in_layers)
        ams_gcode_add_dwell(parser, parser->tool_change_s);
    parser->tool = tool;
    if (parser->tool_temp_c[tool] > 0)
        parser->nozzle_temp_c = parser->tool_temp_c[tool];
}

/* Removes the first KEY=VALUE from `parameters`. Returns false if there is none. */
static bool strip_assignment(gcode_span *parameters, gcode_span *key, gcode_span *value) {
    const char *sign = memchr(parameters->start, '=', parameters->end - parameters->start);
    if (!sign)
        return false;
    const char *blank = memrchr(parameters->start, ' ', sign - parameters->start);
    *key = (gcode_span){blank ? blank + 1 : parameters->start, sign};
    const bool quoted = sign + 1 < parameters->end && (sign[1] == '"' || sign[1] == '\'');
    const char *start = sign + 1 + quoted;
    const char *end = memchr(start, quoted ? sign[1] : ' ', parameters->end - start);
    *value = (gcode_span){start, end ? end : parameters->end};
    parameters->start = value->end;
    return true;
}

static void set_velocity_limit(gcode_parser *parser, gcode_span key, double number) {
    gcode_limits *limits = &parser->limits;
    if (ams_gcode_strip_prefix(&key, "SQUARE_CORNER_VELOCITY")) {
        limits->square_corner_speed = number;
    } else if (ams_gcode_strip_prefix(&key, "VELOCITY")) {
        limits->speed[GCODE_X] = limits->speed[GCODE_Y] = number;
    } else if (ams_gcode_strip_prefix(&key, "ACCEL") && key.start == key.end) {
        limits->print_acceleration = limits->travel_acceleration = number;
        parser->gcode->states_acceleration = true;
    }
}

/* Macros have no standard parameters, so `heater` is matched by the words that people use. */
static void set_named_temperature(gcode_parser *parser, gcode_span heater, double temp_c) {
    if (ams_gcode_contains(heater, "BED") && temp_c >= 0)
        parser->bed_temp_c = temp_c;
    else if (ams_gcode_contains(heater, "CHAMBER") && temp_c >= 0)
        parser->chamber_temp_c = temp_c;
    else if (ams_gcode_contains(heater, "EXTRUDER") || ams_gcode_contains(heater, "HOTEND") ||
             ams_gcode_contains(heater, "NOZZLE") || ams_gcode_contains(heater, "TOOL"))
        set_nozzle_temperature(parser, (double)parser->tool, temp_c);
}

/* Klipper's extended commands, and the user's macros. */
static void execute_macro(gcode_parser *parser, gcode_span command) {
    gcode_span rest = command, key, value, subject = {};
    const char *blank = memchr(command.start, ' ', command.end - command.start);
    const gcode_span name = {command.start, blank ? blank : command.end};
    const bool is_start = ams_gcode_contains(name, "START") && !ams_gcode_contains(name, "OBJECT");
    parser->calls_macro |= is_start;
    if (ams_gcode_strip_prefix(&rest, "PAUSE") && rest.start == rest.end)
        add_pause(parser);
    if (ams_gcode_contains(name, "EXCLUDE_OBJECT_END"))
        parser->label = 0;
    while (strip_assignment(&rest, &key, &value)) {
        double number = NAN;
        ams_gcode_strip_number(&(gcode_span){value.start, value.end}, &number);
        if (ams_gcode_contains(name, "EXCLUDE_OBJECT_START"))
            ams_gcode_select_object(parser, value);
        else if (ams_gcode_contains(name, "SET_VELOCITY_LIMIT") && number > 0)
            set_velocity_limit(parser, key, number);
        else if (isnan(number) && !is_start)
            subject = value;
        else if (ams_gcode_contains(name, "SET_HEATER_TEMPERATURE"))
            set_named_temperature(parser, subject, number);
        else if (ams_gcode_contains(name, "SET_FAN_SPEED") && ams_gcode_contains(subject, "part"))
            set_fan(parser, number);
        else if (is_start &&
                 (ams_gcode_contains(key, "TEMP") || !ams_gcode_contains(key, "_") ||
                  ams_gcode_contains(key, "T_")) &&
                 !isnan(number))
            set_named_temperature(parser, key, number);
        else if (is_start && !parser->materials.start &&
                 (ams_gcode_contains(key, "MATERIAL") || ams_gcode_contains(key, "FILAMENT")))
            parser->materials = value;
    }
}

ams_status ams_gcode_execute(gcode_parser *parser, gcode_span command) {
    gcode_span parameters = command;
    double number;
    const char letter = ams_gcode_strip_code(&parameters, &number);
    if (!letter) {
        execute_macro(parser, command);
        return AMS_OK;
    }
    if (!(number >= 0 && number < 10'000) || number != (int)number)
        return AMS_OK; /* a subcode, such as G29.1 */
    gcode_words words;
    ams_gcode_parse_words(parameters, &words);
    if (letter == 'G' && number <= 3) {
        if (words.malformed)
            return ams_fail(parser->err, AMS_BAD_INPUT,
                            "the move '%.*s' has a parameter that is not a letter and a decimal "
                            "number",
                            (int)AMS_MIN(command.end - command.start, 80), command.start);
        return ams_gcode_add_motion(parser, (int)number, &words);
    }
    if (letter == 'G')
        execute_g_code(parser, (int)number, &words);
    else if (letter == 'M')
        execute_m_code(parser, (int)number, parameters, &words);
    else if (letter == 'T')
        select_tool(parser, (size_t)number);
    return AMS_OK;
}
