/* A G-code file with its mesh, its objects and their layers: all that no setting changes. */
#pragma once

#include "io/gcode/gcode.h"
#include "solvers/toolpath/mesh.h"

constexpr uint32_t AMS_NO_SECTION = UINT32_MAX;

/* A connected body. Skirts, supports, towers and loose specks belong to none. */
typedef struct {
    const char *name;  /* the slicer's label, or "" */
    double x_mm, y_mm; /* its centroid */
    double volume_mm3;
} ams_part_object;

/* One layer of one object. */
typedef struct {
    uint32_t object, layer;
    double z_mm, weld_area_mm2, footprint_mm2;
    bool may_be_weakest; /* it is neither on the bed, nor a sliver, nor mostly over air or supports
                          */
} ams_part_section;

typedef struct {
    ams_gcode gcode;
    ams_mesh mesh; /* its beads are the roads of `gcode` */
    ams_part_object *objects;
    ams_part_section *sections; /* in print order */
    size_t object_count, section_count;
    uint32_t *element_sections; /* [elements], or AMS_NO_SECTION */
} ams_part;

/** @param arena  Owns the arrays of `part`, which also refers to those of `gcode`. */
ams_status ams_part_create(ams_arena *arena, const ams_gcode *gcode, double element_length_mm,
                           ams_part *part, ams_error *err);

/** Returns each element's component, [elements], as the index of its first element.
 *  @param selected  [elements]. Selected elements are connected if they touch or follow each other
 *                   along a road; each of the others is a component alone. */
uint32_t *ams_mesh_find_components(ams_arena *arena, const ams_mesh *mesh, const bool *selected);
