#include "process/toolpath/analysis.h"

#include <string.h>

#include "base/text.h"
#include "process/toolpath/material.h"
#include "process/toolpath/toolpath.h"

/* Sets `physics` to the map that the assignments build, which may be empty. */
static ams_status read_assignments(ams_arena *arena, const ams_analysis_options *options,
                                   ams_node **physics, ams_error *err) {
    static const char *const keys[] = {"physics"};
    ams_node *root = ams_node_create(arena, AMS_MAP);
    ams_node_put(arena, root, "physics", ams_node_create(arena, AMS_MAP));
    for (size_t i = 0; i < options->assignment_count; i++)
        AMS_TRY(ams_yaml_assign(arena, root, options->assignments[i], err));
    AMS_TRY(ams_node_check_keys(root, keys, AMS_COUNT_OF(keys), err));
    *physics = ams_node_get(root, "physics");
    if (!*physics)
        *physics = ams_node_create(arena, AMS_MAP);
    return ams_physics_read(arena, &ams_toolpath_process, *physics, ".", &(ams_physics){}, err);
}

static ams_status parse_file(ams_arena *arena, const char *path, ams_gcode *gcode, ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_file file;
    AMS_TRY(ams_file_read(scratch, path, &file, err));
    return ams_gcode_parse(arena, &file, gcode, err);
}

static void add_note(ams_arena *arena, ams_analysis *analysis, const char *note) {
    AMS_APPEND(arena, analysis->notes, analysis->note_count, note);
}

static void note_assumptions(ams_arena *arena, ams_analysis *analysis) {
    const ams_gcode *gcode = &analysis->part.gcode;
    const ams_toolpath_physics *physics = &analysis->print.physics;
    const bool assumes_room =
        isnan(analysis->physics.values[TOOLPATH_AIR_TEMP]) && gcode->chamber_temp_c == 0;
    add_note(arena, analysis,
             ams_format(arena, "the card is %s, the bed is at %g °C and the air at %g °C%s",
                        analysis->physics.material, physics->bed_c, physics->air_c,
                        assumes_room ? "; in an enclosure, set physics.air_temp_c" : ""));
    if (!gcode->states_acceleration)
        add_note(arena, analysis, "the file states no acceleration, so its times are approximate");
    if (gcode->pause_count > 0)
        add_note(arena, analysis,
                 ams_format(arena,
                            "each of the file's %zu pauses cools the part for an assumed %g s, "
                            "which print_time_s omits",
                            gcode->pause_count, AMS_GCODE_PAUSE_S));
    AMS_SCRATCH(scratch);
    const size_t object_count = analysis->part.object_count;
    if (!ams_print_find_extremes(scratch, &analysis->part, &analysis->print)[object_count].weakest)
        add_note(arena, analysis, "no layer rests on another, so there is no weakest layer");
}

typedef struct {
    const ams_analysis_options *options;
    size_t element_count;
} progress_context;

static void report_progress(void *context, size_t deposited_count) {
    const progress_context *progress = context;
    if (progress->options->report_progress)
        progress->options->report_progress(progress->options->context, deposited_count,
                                           progress->element_count);
}

ams_status ams_analysis_run(ams_arena *arena, const char *path, const ams_analysis_options *options,
                            ams_analysis *analysis, ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_node *node;
    ams_gcode gcode;
    *analysis = (ams_analysis){};
    AMS_TRY(read_assignments(scratch, options, &node, err));
    AMS_TRY(parse_file(arena, path, &gcode, err));
    if (!ams_node_get(node, "material")) {
        const char *card;
        AMS_TRY(ams_toolpath_select_card(&gcode, node, &card, err));
        ams_node_put(scratch, node, "material", ams_node_create_text(scratch, card));
    }
    AMS_TRY(ams_physics_read(arena, &ams_toolpath_process, node, ".", &analysis->physics, err));
    const double *values = analysis->physics.values;
    AMS_TRY(ams_part_create(arena, &gcode, values[TOOLPATH_ELEMENT_LENGTH], &analysis->part, err));
    progress_context progress = {options, analysis->part.mesh.element_count};
    const ams_heat_observer observer = {.context = &progress, .report_progress = report_progress};
    AMS_TRY(ams_print_simulate(arena, &analysis->part, values, &observer, &analysis->print, err));
    note_assumptions(arena, analysis);
    return AMS_OK;
}
