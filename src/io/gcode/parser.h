/* The state and the parts of the G-code parser, which makes two passes: one for the settings that
 * slicers write anywhere in the file, and one for the commands. */
#pragma once

#include <string.h>

#include "base/hash_map.h"
#include "io/gcode/gcode.h"

enum { GCODE_X, GCODE_Y, GCODE_Z, GCODE_E, GCODE_AXES };
enum { GCODE_MAX_TOOLS = 64 };

/* Characters of the file, with no terminator. */
typedef struct {
    const char *start, *end;
} gcode_span;

/* The parameters of one command. */
typedef struct {
    uint32_t present; /* a bit for each letter that has a number */
    uint32_t bare;    /* a bit for each letter without one */
    double values[26];
    bool malformed;
} gcode_words;

typedef enum { GCODE_UNKNOWN, GCODE_MARLIN, GCODE_KLIPPER, GCODE_REPRAP } gcode_dialect;

/* The machine's limits, in mm and s. */
typedef struct {
    double speed[GCODE_AXES], acceleration[GCODE_AXES], jerk[GCODE_AXES];
    double print_acceleration, travel_acceleration, retract_acceleration;
    double junction_deviation, square_corner_speed; /* either replaces `jerk` if it is positive */
} gcode_limits;

typedef struct {
    ams_arena *arena; /* owns the result */
    ams_arena *scratch;
    ams_gcode *gcode;
    ams_error *err;

    gcode_dialect dialect;
    gcode_limits limits;
    bool has_layer_tags, omits_start_from_time, calls_macro;
    bool keeps_e_mode; /* G90 and G91 do not clear M82 and M83 */
    double filament_diameter, tool_change_s;
    gcode_span materials; /* each tool's, joined by ';' */

    double position[GCODE_AXES], offset[GCODE_AXES]; /* commanded; machine minus commanded */
    double direction[GCODE_AXES];                    /* of the last move; zero at rest */
    double unit_mm, feed_rate, speed_factor, flow_factor;
    bool relative_xyz, relative_e, volumetric, arcs_leave_xy_plane;

    size_t tool;
    uint64_t part_tools; /* a bit for each tool that has printed the part */
    double tool_temp_c[GCODE_MAX_TOOLS], nozzle_temp_c, bed_temp_c, chamber_temp_c;

    bool in_layers, starts_layer, is_part;
    double tagged_height;
    uint16_t label;
    ams_hash_map label_indices;
} gcode_parser;

static inline bool gcode_has(const gcode_words *words, char letter) {
    return words->present >> (letter - 'A') & 1;
}

static inline double gcode_get(const gcode_words *words, char letter, double fallback) {
    return gcode_has(words, letter) ? words->values[letter - 'A'] : fallback;
}

/* tokens.c. Text is compared without regard to letter case. */
gcode_span ams_gcode_trim(gcode_span span);
/* If `span` starts with `prefix`, removes it and the blanks after it. */
bool ams_gcode_strip_prefix(gcode_span *span, const char *prefix);
bool ams_gcode_contains(gcode_span span, const char *text);
/* Removes the decimal number that starts `span`. There is no exponent, since E is an axis. */
bool ams_gcode_strip_number(gcode_span *span, double *value);
/* Removes the first line of `rest`, and splits it at its first ';'. `comment->start` is null if
 * there is none. */
void ams_gcode_strip_line(gcode_span *rest, gcode_span *command, gcode_span *comment);
/* Removes a code such as G1 from `command`. Returns its letter in upper case, or 0 for a macro. */
char ams_gcode_strip_code(gcode_span *command, double *number);
void ams_gcode_parse_words(gcode_span parameters, gcode_words *words);

/* container.c: the text of `file`, which is unpacked into `arena` if it is an archive. */
ams_status ams_gcode_extract_text(ams_arena *arena, const ams_file *file, gcode_span *text,
                                  ams_error *err);

/* settings.c: the first pass, which sets the parser's initial state. */
ams_status ams_gcode_read_settings(gcode_parser *parser, gcode_span text);

/* tags.c: the comments that mark layers, features and objects. */
bool ams_gcode_is_layer_tag(gcode_span comment);
void ams_gcode_apply_tag(gcode_parser *parser, gcode_span comment);
void ams_gcode_select_object(gcode_parser *parser, gcode_span name);

/* commands.c: executes one line, without its comment. */
ams_status ams_gcode_execute(gcode_parser *parser, gcode_span command);

/* motion.c. `code` is 0 to 3, for G0 to G3. */
ams_status ams_gcode_add_motion(gcode_parser *parser, int code, const gcode_words *words);
void ams_gcode_add_dwell(gcode_parser *parser, double seconds);

/* layers.c: completes each road's `layer` and `height`, and the layer count. */
void ams_gcode_assign_layers(gcode_parser *parser);
