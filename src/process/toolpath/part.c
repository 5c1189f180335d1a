#include "process/toolpath/part.h"

#include <math.h>

/* A component below both volumes is a speck. */
constexpr double MIN_OBJECT_MM3 = 10;
constexpr double MIN_OBJECT_SHARE = 0.01;
/* A weld below both areas is a sliver. The share is of the object's largest weld. */
constexpr double MIN_WELD_MM2 = 1;
constexpr double MIN_WELD_SHARE = 0.5;
constexpr double MIN_WELDED_FOOTPRINT_SHARE = 0.15;
constexpr uint32_t NO_OBJECT = UINT32_MAX;

static uint32_t find_root(uint32_t *parents, uint32_t element) {
    while (parents[element] != element)
        element = parents[element] = parents[parents[element]];
    return element;
}

static void join_components(uint32_t *parents, uint32_t a, uint32_t b) {
    a = find_root(parents, a);
    b = find_root(parents, b);
    parents[AMS_MAX(a, b)] = AMS_MIN(a, b);
}

uint32_t *ams_mesh_find_components(ams_arena *arena, const ams_mesh *mesh, const bool *selected) {
    uint32_t *parents = ams_new(arena, uint32_t, mesh->element_count);
    for (uint32_t i = 0; i < mesh->element_count; i++) {
        const ams_element *e = &mesh->elements[i];
        parents[i] = i;
        if (!selected[i])
            continue;
        if (i > 0 && selected[i - 1] &&
            fabsf(e->x0 - e[-1].x1) + fabsf(e->y0 - e[-1].y1) + fabsf(e->z - e[-1].z) <
                e->height / 2)
            join_components(parents, i, i - 1);
        for (size_t c = e->first_contact; c < e[1].first_contact; c++)
            if (selected[mesh->contacts[c].earlier])
                join_components(parents, i, mesh->contacts[c].earlier);
    }
    for (size_t i = 0; i < mesh->element_count; i++)
        parents[i] = parents[parents[i]];
    return parents;
}

static ams_status create_mesh(ams_arena *arena, double element_length_mm, ams_part *part,
                              ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_gcode *gcode = &part->gcode;
    ams_bead *beads = ams_new(scratch, ams_bead, gcode->road_count);
    for (size_t i = 0; i < gcode->road_count; i++) {
        const ams_gcode_road *r = &gcode->roads[i];
        beads[i] = (ams_bead){r->x0,     r->y0,     r->x1,   r->y1,    r->z,
                              r->height, r->volume, r->move, r->layer, r->is_part};
    }
    if (ams_mesh_create(arena, beads, gcode->road_count, element_length_mm, &part->mesh, err) !=
        AMS_OK)
        return ams_error_locate(err, "%s", gcode->name);
    return AMS_OK;
}

static double get_volume(const ams_element *element) {
    return (double)element->length * element->width * element->height;
}

/* Sets `part->objects`, and returns each element's object, [elements], or NO_OBJECT. */
static uint32_t *find_objects(ams_arena *arena, ams_arena *scratch, ams_part *part) {
    const ams_mesh *mesh = &part->mesh;
    bool *is_part = ams_new(scratch, bool, mesh->element_count);
    for (size_t i = 0; i < mesh->element_count; i++)
        is_part[i] = mesh->elements[i].is_part;
    uint32_t *indices = ams_mesh_find_components(scratch, mesh, is_part);
    double *volumes = ams_new(scratch, double, mesh->element_count), largest = 0;
    bool *has_weld = ams_new(scratch, bool, mesh->element_count);
    for (size_t i = 0; i < mesh->element_count; i++) {
        volumes[indices[i]] += is_part[i] ? get_volume(&mesh->elements[i]) : 0;
        has_weld[indices[i]] |= mesh->elements[i].weld_area > 0;
        largest = AMS_MAX(largest, volumes[indices[i]]);
    }
    const double min_volume = fmin(MIN_OBJECT_MM3, MIN_OBJECT_SHARE * largest);
    for (size_t i = 0; i < mesh->element_count; i++) {
        if (indices[i] < i) { /* its root has its object already */
            indices[i] = indices[indices[i]];
        } else if (has_weld[i] && volumes[i] >= min_volume) {
            indices[i] = (uint32_t)part->object_count;
            AMS_APPEND(arena, part->objects, part->object_count,
                       (ams_part_object){.name = "", .volume_mm3 = volumes[i]});
        } else {
            indices[i] = NO_OBJECT;
        }
    }
    return indices;
}

static void add_to_object(const ams_gcode *gcode, const ams_element *element,
                          ams_part_object *object) {
    const double share = get_volume(element) / object->volume_mm3;
    const uint16_t label = gcode->roads[element->first_bead].label;
    object->x_mm += share * (element->x0 + element->x1) / 2;
    object->y_mm += share * (element->y0 + element->y1) / 2;
    if (label && !*object->name)
        object->name = gcode->labels[label - 1];
}

static void find_sections(ams_arena *arena, const uint32_t *element_objects, ams_part *part) {
    AMS_SCRATCH(scratch);
    size_t *latest = ams_new(scratch, size_t, part->object_count); /* each object's, plus 1 */
    part->element_sections = ams_new(arena, uint32_t, part->mesh.element_count);
    for (size_t i = 0; i < part->mesh.element_count; i++) {
        const ams_element *element = &part->mesh.elements[i];
        const uint32_t object = element_objects[i];
        part->element_sections[i] = AMS_NO_SECTION;
        if (object == NO_OBJECT)
            continue;
        add_to_object(&part->gcode, element, &part->objects[object]);
        if (!latest[object] || part->sections[latest[object] - 1].layer != element->layer) {
            AMS_APPEND(arena, part->sections, part->section_count,
                       (ams_part_section){.object = object, .layer = element->layer});
            latest[object] = part->section_count;
        }
        ams_part_section *section = &part->sections[latest[object] - 1];
        const double footprint = (double)element->length * element->width;
        section->footprint_mm2 += footprint;
        section->z_mm += (element->z - section->z_mm) * footprint / section->footprint_mm2;
        section->weld_area_mm2 += element->weld_area;
        part->element_sections[i] = (uint32_t)latest[object] - 1;
    }
}

static void mark_candidate_sections(ams_part *part) {
    AMS_SCRATCH(scratch);
    double *largest = ams_new(scratch, double, part->object_count);
    for (size_t i = 0; i < part->section_count; i++) {
        const ams_part_section *s = &part->sections[i];
        largest[s->object] = fmax(largest[s->object], s->weld_area_mm2);
    }
    for (size_t i = 0; i < part->section_count; i++) {
        ams_part_section *s = &part->sections[i];
        s->may_be_weakest =
            s->weld_area_mm2 >= fmin(MIN_WELD_MM2, MIN_WELD_SHARE * largest[s->object]) &&
            s->weld_area_mm2 >= MIN_WELDED_FOOTPRINT_SHARE * s->footprint_mm2;
    }
}

ams_status ams_part_create(ams_arena *arena, const ams_gcode *gcode, double element_length_mm,
                           ams_part *part, ams_error *err) {
    AMS_SCRATCH(scratch);
    *part = (ams_part){.gcode = *gcode};
    AMS_TRY(create_mesh(arena, element_length_mm, part, err));
    find_sections(arena, find_objects(arena, scratch, part), part);
    mark_candidate_sections(part);
    return AMS_OK;
}
