#include <math.h>
#include <strings.h>

#include "base/cancellation.h"
#include "base/text.h"
#include "io/gcode/parser.h"

constexpr size_t LINES_PER_STOP_CHECK = 1 << 16;
constexpr int MAX_MATERIAL_BYTES = 80;

/* For a file that states no limits. An axis is unlimited until the file limits it. */
static const gcode_limits DEFAULT_LIMITS = {
    .speed = {INFINITY, INFINITY, INFINITY, INFINITY},
    .acceleration = {INFINITY, INFINITY, INFINITY, INFINITY},
    .jerk = {10, 10, 0.4, 5},
    .print_acceleration = 1500,
    .travel_acceleration = 1500,
    .retract_acceleration = 1500};

static ams_status execute_lines(gcode_parser *parser, gcode_span text) {
    for (size_t line = 1; text.start < text.end; line++) {
        gcode_span command, comment;
        ams_gcode_strip_line(&text, &command, &comment);
        if (command.start < command.end) {
            if (ams_gcode_execute(parser, command) != AMS_OK)
                return ams_error_locate(parser->err, "%s:%zu", parser->gcode->name, line);
        } else if (comment.start) {
            ams_gcode_apply_tag(parser, comment);
        }
        if (line % LINES_PER_STOP_CHECK == 0)
            AMS_TRY(ams_stop_check(parser->err));
    }
    return AMS_OK;
}

/* Takes the filament type of the first tool that prints the part. */
static void select_material(gcode_parser *parser) {
    ams_gcode *gcode = parser->gcode;
    gcode_span rest = parser->materials;
    for (size_t tool = 0; tool < GCODE_MAX_TOOLS && rest.start < rest.end; tool++) {
        const char *end = memchr(rest.start, ';', rest.end - rest.start);
        const gcode_span type = ams_gcode_trim((gcode_span){rest.start, end ? end : rest.end});
        rest.start = end ? end + 1 : rest.end;
        const bool is_only_type = tool == 0 && !end;
        if (type.start == type.end || !(is_only_type || parser->part_tools >> tool & 1))
            continue;
        const char *name =
            ams_format(parser->arena, "%.*s",
                       (int)AMS_MIN(type.end - type.start, MAX_MATERIAL_BYTES), type.start);
        if (gcode->material)
            gcode->mixes_materials |= strcasecmp(name, gcode->material) != 0;
        else
            gcode->material = name;
    }
}

ams_status ams_gcode_parse(ams_arena *arena, const ams_file *file, ams_gcode *gcode,
                           ams_error *err) {
    AMS_SCRATCH(scratch);
    gcode_span text;
    AMS_TRY(ams_gcode_extract_text(scratch, file, &text, err));
    *gcode = (ams_gcode){.name = ams_format(arena, "%s", file->name), .bed_temp_c = NAN};
    gcode_parser parser = {.arena = arena,
                           .scratch = scratch,
                           .gcode = gcode,
                           .err = err,
                           .limits = DEFAULT_LIMITS,
                           .filament_diameter = 1.75,
                           .unit_mm = 1,
                           .feed_rate = 25,
                           .speed_factor = 1,
                           .flow_factor = 1,
                           .nozzle_temp_c = NAN,
                           .bed_temp_c = NAN,
                           .is_part = true};
    AMS_TRY(ams_gcode_read_settings(&parser, text));
    AMS_TRY(execute_lines(&parser, text));
    if (gcode->road_count == 0)
        return ams_fail(err, AMS_BAD_INPUT,
                        "%s has no extruding move, so it is not the G-code of a print; slice the "
                        "model, and give the .gcode or .gcode.3mf file",
                        file->name);
    if (isnan(gcode->bed_temp_c) && !parser.calls_macro)
        gcode->bed_temp_c = 0;
    select_material(&parser);
    ams_gcode_assign_layers(&parser);
    return AMS_OK;
}
