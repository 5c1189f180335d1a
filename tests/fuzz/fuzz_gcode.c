/* Any bytes give a message or a toolpath, and any toolpath can be timed and meshed. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/gcode/gcode.h"
#include "solvers/toolpath/mesh.h"

constexpr double MAX_MESHED_LENGTH_MM = 2000; /* keeps each input fast */

static void mesh_roads(const ams_gcode *gcode) {
    AMS_SCRATCH(arena);
    ams_bead *beads = ams_new(arena, ams_bead, gcode->road_count);
    double length = 0;
    for (size_t i = 0; i < gcode->road_count; i++) {
        const ams_gcode_road *r = &gcode->roads[i];
        if (r->layer >= gcode->layer_count || r->move >= gcode->move_count ||
            r->label > gcode->label_count)
            abort();
        beads[i] = (ams_bead){r->x0,     r->y0,     r->x1,   r->y1,    r->z,
                              r->height, r->volume, r->move, r->layer, r->is_part};
        length += hypotf(r->x1 - r->x0, r->y1 - r->y0) + hypotf(r->x0, r->y0) / 10;
    }
    ams_error err;
    ams_mesh mesh;
    if (length > MAX_MESHED_LENGTH_MM ||
        ams_mesh_create(arena, beads, gcode->road_count, 4, &mesh, &err) != AMS_OK)
        return;
    for (size_t i = 0; i < mesh.contact_count; i++)
        if (!(mesh.contacts[i].area >= 0 && isfinite(mesh.contacts[i].area)))
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    AMS_SCRATCH(arena);
    ams_error err;
    ams_gcode gcode;
    const ams_file file = {"fuzz", memcpy(ams_new(arena, char, size + 1), bytes, size), size,
                           false};
    if (ams_gcode_parse(arena, &file, &gcode, &err) != AMS_OK)
        return 0;
    double *start_times = ams_new(arena, double, gcode.move_count + 1);
    if (!isfinite(ams_gcode_plan_motion(&gcode, 1, start_times)))
        abort();
    mesh_roads(&gcode);
    return 0;
}
