/* The comments with which slicers mark layers, features and objects. */
#include "base/random.h"
#include "base/text.h"
#include "io/gcode/parser.h"

constexpr int MAX_LABEL_BYTES = 200;

/* A feature whose name contains one of these is not part of an object. */
static const char *const AUXILIARY_FEATURES[] = {
    "skirt", "brim", "raft", "support", "tower", "prime", "purge", "shield", "ooze", "flush",
};

/* Simplify3D 4 and KISSlicer name a feature with no prefix. */
static const char *const BARE_FEATURES[] = {
    "outer perimeter",
    "inner perimeter",
    "solid layer",
    "infill",
    "bridge",
    "gap fill",
    "skirt",
    "raft",
    "support",
    "dense support",
    "prime pillar",
    "ooze shield",
    "single extrusion",
    "external single extrusion",
    "internal single extrusion",
};

static bool starts_with_number(gcode_span span) {
    return ams_gcode_strip_number(&span, &(double){0});
}

static bool equals(gcode_span span, const char *text) {
    return ams_gcode_strip_prefix(&span, text) && span.start == span.end;
}

bool ams_gcode_is_layer_tag(gcode_span comment) {
    if (equals(comment, "LAYER_CHANGE") || equals(comment, "CHANGE_LAYER"))
        return true;
    gcode_span rest = comment;
    if (ams_gcode_strip_prefix(&rest, "layer ")) /* Simplify3D */
        return starts_with_number(rest) && ams_gcode_contains(rest, ", Z");
    return (ams_gcode_strip_prefix(&rest, "LAYER:") ||
            ams_gcode_strip_prefix(&rest, "; --- layer ") ||
            ams_gcode_strip_prefix(&rest, "BEGIN_LAYER_OBJECT z=")) &&
           starts_with_number(rest);
}

void ams_gcode_select_object(gcode_parser *parser, gcode_span name) {
    ams_gcode *gcode = parser->gcode;
    AMS_SCRATCH(scratch);
    const int length = (int)AMS_MIN(name.end - name.start, MAX_LABEL_BYTES);
    parser->label = 0;
    if (length == 0 || gcode->label_count == UINT16_MAX)
        return;
    const char *text = ams_format(scratch, "%.*s", length, name.start);
    const size_t index = ams_hash_map_insert(parser->scratch, &parser->label_indices,
                                             ams_hash_add_text(0, text), gcode->label_count);
    if (index == gcode->label_count)
        AMS_APPEND(parser->arena, gcode->labels, gcode->label_count,
                   ams_format(parser->arena, "%s", text));
    parser->label = (uint16_t)(index + 1);
}

static bool apply_feature_tag(gcode_parser *parser, gcode_span name) {
    bool is_feature = ams_gcode_strip_prefix(&name, "TYPE:") ||
                      ams_gcode_strip_prefix(&name, "FEATURE:") ||
                      ams_gcode_strip_prefix(&name, "feature ");
    for (size_t i = 0; !is_feature && i < AMS_COUNT_OF(BARE_FEATURES); i++)
        is_feature = equals(name, BARE_FEATURES[i]);
    if (!is_feature)
        return false;
    parser->is_part = !equals(name, "Custom") && !equals(name, "Ironing");
    for (size_t i = 0; i < AMS_COUNT_OF(AUXILIARY_FEATURES); i++)
        parser->is_part &= !ams_gcode_contains(name, AUXILIARY_FEATURES[i]);
    return true;
}

static void apply_object_tag(gcode_parser *parser, gcode_span comment) {
    if (ams_gcode_strip_prefix(&comment, "stop printing object") ||
        equals(comment, "MESH:NONMESH") || equals(comment, "PRINTING: NON-OBJECT"))
        parser->label = 0;
    else if (ams_gcode_strip_prefix(&comment, "printing object ") ||
             ams_gcode_strip_prefix(&comment, "MESH:") ||
             ams_gcode_strip_prefix(&comment, "PRINTING:") ||
             ams_gcode_strip_prefix(&comment, "OBJECT_ID:"))
        ams_gcode_select_object(parser, comment);
}

void ams_gcode_apply_tag(gcode_parser *parser, gcode_span comment) {
    if (ams_gcode_is_layer_tag(comment)) {
        if (!parser->in_layers) {
            parser->is_part = true; /* a file may name its start code's feature, and no other */
            if (parser->omits_start_from_time)
                parser->gcode->first_timed_move = parser->gcode->move_count;
        }
        parser->in_layers = parser->starts_layer = true;
        parser->tagged_height = 0;
    } else if (ams_gcode_strip_prefix(&comment, "HEIGHT:") ||
               ams_gcode_strip_prefix(&comment, "LAYER_HEIGHT:") ||
               ams_gcode_strip_prefix(&comment, "tool H")) {
        ams_gcode_strip_number(&comment, &parser->tagged_height);
    } else if (!apply_feature_tag(parser, comment)) {
        apply_object_tag(parser, comment);
    }
}
