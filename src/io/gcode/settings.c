/* The first pass: the slicer's settings comments, which give the state that commands then change.
 */
#include <math.h>
#include <stddef.h>

#include "io/gcode/parser.h"

constexpr size_t SAMPLED_EXTRUSIONS = 200; /* from which the initial mode of E is inferred */

typedef struct {
    size_t extrusion_count, nonincreasing_count;
    double previous_e;
    bool states_e_mode;
} extrusion_sample;

#define FIELD(member) offsetof(gcode_parser, member)
#define AXIS_FIELDS(prefix, member)                                                                \
    {prefix "x", FIELD(limits.member[GCODE_X])}, {prefix "y", FIELD(limits.member[GCODE_Y])},      \
        {prefix "z", FIELD(limits.member[GCODE_Z])}, {                                             \
        prefix "e", FIELD(limits.member[GCODE_E])                                                  \
    }

/* Each sets a double to the first number of its value, unless that is 0. */
static const struct {
    const char *key;
    size_t offset;
} NUMERIC_SETTINGS[] = {
    AXIS_FIELDS("machine_max_feedrate_", speed),
    AXIS_FIELDS("machine_max_speed_", speed),
    AXIS_FIELDS("machine_max_acceleration_", acceleration),
    AXIS_FIELDS("machine_max_jerk_", jerk),
    {"machine_max_acceleration_extruding", FIELD(limits.print_acceleration)},
    {"machine_max_acceleration_travel", FIELD(limits.travel_acceleration)},
    {"machine_max_acceleration_retracting", FIELD(limits.retract_acceleration)},
    {"filament_diameter", FIELD(filament_diameter)},
    {"filamentDiameter", FIELD(filament_diameter)},
    {"filamentDiameters", FIELD(filament_diameter)},
    {"Filament Diameter #1", FIELD(filament_diameter)},
    {"temperature", FIELD(nozzle_temp_c)},
    {"nozzle_temperature", FIELD(nozzle_temp_c)},
    {"outputTemp", FIELD(nozzle_temp_c)},
    {"EXTRUDER_TRAIN.0.INITIAL_TEMPERATURE", FIELD(nozzle_temp_c)},
    {"bed_temperature", FIELD(bed_temp_c)},
    {"outputBedTemp", FIELD(bed_temp_c)},
    {"BUILD_PLATE.INITIAL_TEMPERATURE", FIELD(bed_temp_c)},
    {"chamber_temperature", FIELD(chamber_temp_c)},
    {"chamber_temperatures", FIELD(chamber_temp_c)},
    {"BUILD_VOLUME.TEMPERATURE", FIELD(chamber_temp_c)},
};

static bool is_key(gcode_span key, const char *name) {
    return ams_gcode_strip_prefix(&key, name) && key.start == key.end;
}

static void read_dialect(gcode_parser *parser, gcode_span flavor) {
    if (ams_gcode_contains(flavor, "marlin"))
        parser->dialect = GCODE_MARLIN;
    else if (ams_gcode_contains(flavor, "klipper"))
        parser->dialect = GCODE_KLIPPER;
    else if (ams_gcode_contains(flavor, "reprapfirmware"))
        parser->dialect = GCODE_REPRAP;
    parser->volumetric |= ams_gcode_contains(flavor, "UltiGCode");
    if (ams_gcode_contains(flavor, "UltiGCode") || ams_gcode_contains(flavor, "Griffin"))
        parser->filament_diameter = 2.85; /* UltiMaker's files do not state it */
}

static void read_setting(gcode_parser *parser, gcode_span key, gcode_span value) {
    double number = 0;
    ams_gcode_strip_number(&(gcode_span){value.start, value.end}, &number);
    for (size_t i = 0; number > 0 && i < AMS_COUNT_OF(NUMERIC_SETTINGS); i++)
        if (is_key(key, NUMERIC_SETTINGS[i].key))
            *(double *)((char *)parser + NUMERIC_SETTINGS[i].offset) = number;
    if (is_key(key, "filament_type") || is_key(key, "Filament Type #1") ||
        is_key(key, "printMaterial") || is_key(key, "EXTRUDER_TRAIN.0.MATERIAL.TYPE"))
        parser->materials = value;
    else if (is_key(key, "gcode_flavor") || is_key(key, "FLAVOR"))
        read_dialect(parser, value);
    else if (is_key(key, "use_relative_e_distances"))
        parser->keeps_e_mode |= number == 1;
    else if (is_key(key, "use_volumetric_e"))
        parser->volumetric |= number == 1;
    else if (is_key(key, "bed_temperature") && isnan(parser->bed_temp_c))
        parser->bed_temp_c = 0;
    else if (is_key(key, "machine_max_acceleration_extruding"))
        parser->gcode->states_acceleration |= number > 0;
    else if (is_key(key, "machine_load_filament_time") ||
             is_key(key, "machine_unload_filament_time"))
        parser->tool_change_s += fmax(number, 0);
    else if (is_key(key, "model printing time")) /* Bambu's, which omits the calibration routine */
        parser->omits_start_from_time = parser->keeps_e_mode = true;
}

static void read_comment(gcode_parser *parser, gcode_span comment) {
    parser->has_layer_tags |= ams_gcode_is_layer_tag(comment);
    for (const char *at = comment.start; at < comment.end; at++)
        if (*at == '=' || *at == ':' || *at == ',') {
            read_setting(parser, ams_gcode_trim((gcode_span){comment.start, at}),
                         ams_gcode_trim((gcode_span){at + 1, comment.end}));
            return;
        }
}

/* A start macro may set relative E where the file cannot be seen to. Absolute values rise. */
static void sample_extrusion(extrusion_sample *sample, gcode_span command) {
    double number;
    const char letter = ams_gcode_strip_code(&command, &number);
    sample->states_e_mode = letter == 'M' && (number == 82 || number == 83);
    if (letter != 'G')
        return;
    gcode_words words;
    ams_gcode_parse_words(command, &words);
    const double e = gcode_get(&words, 'E', sample->previous_e);
    if (number <= 3 && gcode_get(&words, 'E', 0) > 0 &&
        (gcode_has(&words, 'X') || gcode_has(&words, 'Y'))) {
        sample->extrusion_count++;
        sample->nonincreasing_count += e <= sample->previous_e;
    }
    sample->previous_e = e;
}

ams_status ams_gcode_read_settings(gcode_parser *parser, gcode_span text) {
    extrusion_sample sample = {};
    for (size_t line_count = 1; text.start < text.end; line_count++) {
        if (line_count > AMS_GCODE_MAX_LINES)
            return ams_fail(parser->err, AMS_BAD_INPUT, "%s exceeds the limit of %zu lines",
                            parser->gcode->name, AMS_GCODE_MAX_LINES);
        gcode_span command, comment;
        ams_gcode_strip_line(&text, &command, &comment);
        if (command.start == command.end && comment.start)
            read_comment(parser, comment);
        else if (!sample.states_e_mode && sample.extrusion_count < SAMPLED_EXTRUSIONS)
            sample_extrusion(&sample, command);
    }
    parser->relative_e =
        !sample.states_e_mode && 4 * sample.nonincreasing_count > sample.extrusion_count;
    parser->keeps_e_mode |= parser->relative_e || parser->dialect != GCODE_MARLIN;
    return AMS_OK;
}
