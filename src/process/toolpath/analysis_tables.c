/* The tables of an analysis. Layers and objects are numbered from 1. */
#include <string.h>

#include "base/text.h"
#include "process/toolpath/analysis.h"
#include "process/toolpath/toolpath.h"

constexpr double MIN_HOT_AREA_MM2 = 5;

const char *const ams_analysis_table_names[] = {"summary", "layers", "elements",
                                                "objects", "hot",    nullptr};

#define CREATE_TABLE(arena, columns, row_count)                                                    \
    ((ams_analysis_table){columns, ams_matrix_zeros(arena, row_count, AMS_COUNT_OF(columns)),      \
                          nullptr})
#define SET_ROW(table, row, ...)                                                                   \
    memcpy(ams_row((table).values, row), (const double[]){__VA_ARGS__},                            \
           sizeof((const double[]){__VA_ARGS__}))

/* To 0.1 micrometre, which removes the noise of single precision. */
static double round_mm(double length_mm) {
    return round(length_mm * 1e4) / 1e4;
}

static double get_layer_number(const ams_part_section *section) {
    return section ? section->layer + 1.0 : NAN;
}

static double get_z_mm(const ams_part_section *section) {
    return section ? round_mm(section->z_mm) : NAN;
}

static double get_object_number(const ams_part *part, size_t element) {
    const uint32_t section = part->element_sections[element];
    return section == AMS_NO_SECTION ? NAN : part->sections[section].object + 1.0;
}

static ams_analysis_table create_objects(ams_arena *arena, const ams_analysis *analysis) {
    static const char *const columns[] = {
        "object",        "x_mm",         "y_mm",        "volume_mm3",
        "weakest_layer", "weakest_z_mm", "weld_time_s", "max_substrate_temp_c"};
    const ams_part *part = &analysis->part;
    const ams_print_extremes *extremes = ams_print_find_extremes(arena, part, &analysis->print);
    ams_analysis_table table = CREATE_TABLE(arena, columns, part->object_count);
    table.names = ams_new(arena, const char *, part->object_count);
    for (size_t i = 0; i < part->object_count; i++) {
        const ams_part_object *object = &part->objects[i];
        table.names[i] = object->name;
        SET_ROW(table, i, i + 1.0, round_mm(object->x_mm), round_mm(object->y_mm),
                object->volume_mm3, get_layer_number(extremes[i].weakest),
                get_z_mm(extremes[i].weakest), extremes[i].weld_time_s,
                extremes[i].max_substrate_c);
    }
    return table;
}

typedef struct {
    ams_weld_sums welds;
    double start_s, end_s;
    double z_sum, footprint_mm2, last_z_mm;
    bool has_roads;
} layer_sums;

static layer_sums *sum_layers(ams_arena *arena, const ams_analysis *analysis) {
    const ams_part *part = &analysis->part;
    layer_sums *layers = ams_new(arena, layer_sums, part->gcode.layer_count);
    for (size_t i = 0; i < part->gcode.road_count; i++) {
        const ams_gcode_road *road = &part->gcode.roads[i];
        layer_sums *layer = &layers[road->layer];
        if (!layer->has_roads)
            layer->start_s = analysis->print.move_start_s[road->move];
        layer->has_roads = true;
        layer->end_s = analysis->print.move_start_s[road->move + 1];
        layer->last_z_mm = road->z;
    }
    for (size_t i = 0; i < part->section_count; i++) {
        const ams_part_section *section = &part->sections[i];
        layer_sums *layer = &layers[section->layer];
        ams_weld_sums_add(&layer->welds, analysis->print.sections[i]);
        layer->z_sum += section->z_mm * section->footprint_mm2;
        layer->footprint_mm2 += section->footprint_mm2;
    }
    return layers;
}

static ams_analysis_table create_layers(ams_arena *arena, const ams_analysis *analysis) {
    static const char *const columns[] = {
        "layer", "z_mm", "layer_time_s", "contact_area_mm2", "substrate_temp_c", "weld_time_s"};
    AMS_SCRATCH(scratch);
    const size_t count = analysis->part.gcode.layer_count;
    const layer_sums *layers = sum_layers(scratch, analysis);
    const ams_analysis_table table = CREATE_TABLE(arena, columns, count);
    for (size_t i = 0; i < count; i++) {
        const layer_sums *layer = &layers[i];
        const double z_mm =
            layer->footprint_mm2 > 0 ? layer->z_sum / layer->footprint_mm2 : layer->last_z_mm;
        const double end_s = i + 1 < count ? layer[1].start_s : layer->end_s;
        SET_ROW(table, i, i + 1.0, round_mm(z_mm), end_s - layer->start_s, layer->welds.area_mm2,
                ams_weld_sums_get_substrate_c(layer->welds),
                ams_weld_sums_get_weld_time_s(layer->welds));
    }
    return table;
}

static ams_analysis_table create_elements(ams_arena *arena, const ams_analysis *analysis) {
    static const char *const columns[] = {"layer",       "x_mm",     "y_mm",
                                          "z_mm",        "time_s",   "substrate_temp_c",
                                          "weld_time_s", "object",   "contact_area_mm2",
                                          "x0_mm",       "y0_mm",    "x1_mm",
                                          "y1_mm",       "width_mm", "height_mm"};
    const ams_part *part = &analysis->part;
    const ams_print *print = &analysis->print;
    const ams_analysis_table table = CREATE_TABLE(arena, columns, part->mesh.element_count);
    for (size_t i = 0; i < part->mesh.element_count; i++) {
        const ams_element *e = &part->mesh.elements[i];
        SET_ROW(table, i, e->layer + 1.0, round_mm((e->x0 + e->x1) / 2),
                round_mm((e->y0 + e->y1) / 2), round_mm(e->z), print->arrival_s[i],
                print->welds.substrate_c[i], print->welds.weld_time_s[i],
                get_object_number(part, i), e->weld_area, round_mm(e->x0), round_mm(e->y0),
                round_mm(e->x1), round_mm(e->y1), round_mm(e->width), round_mm(e->height));
    }
    return table;
}

enum {
    HOT_OBJECT,
    HOT_FIRST_LAYER,
    HOT_LAST_LAYER,
    HOT_BOUNDS, /* the minimum and the maximum of x, y and z */
    HOT_AREA = HOT_BOUNDS + 6,
    HOT_MAX_SUBSTRATE
};

static void add_to_region(const ams_analysis *analysis, size_t index, double *row) {
    const ams_element *e = &analysis->part.mesh.elements[index];
    const double points[2][3] = {{e->x0, e->y0, e->z}, {e->x1, e->y1, e->z}};
    row[HOT_OBJECT] = get_object_number(&analysis->part, index);
    row[HOT_FIRST_LAYER] = fmin(row[HOT_FIRST_LAYER], e->layer + 1.0);
    row[HOT_LAST_LAYER] = e->layer + 1.0;
    for (size_t i = 0; i < 6; i++) {
        double *bounds = row + HOT_BOUNDS + 2 * (i % 3);
        bounds[0] = fmin(bounds[0], round_mm(points[i / 3][i % 3]));
        bounds[1] = fmax(bounds[1], round_mm(points[i / 3][i % 3]));
    }
    row[HOT_MAX_SUBSTRATE] = fmax(row[HOT_MAX_SUBSTRATE], analysis->print.welds.substrate_c[index]);
}

/* Connected regions of the objects that are laid on a soft substrate. A bed that is hotter than the
 * glass temperature is meant to be, so the margin counts from the higher of the two. */
static ams_analysis_table create_hot_regions(ams_arena *arena, const ams_analysis *analysis) {
    static const char *const columns[] = {"object",
                                          "first_layer",
                                          "last_layer",
                                          "x_min_mm",
                                          "x_max_mm",
                                          "y_min_mm",
                                          "y_max_mm",
                                          "z_min_mm",
                                          "z_max_mm",
                                          "contact_area_mm2",
                                          "max_substrate_temp_c"};
    AMS_SCRATCH(scratch);
    const ams_mesh *mesh = &analysis->part.mesh;
    const ams_toolpath_physics *physics = &analysis->print.physics;
    const double limit_c = fmax(physics->wlf.glass_c, physics->bed_c) +
                           analysis->physics.values[TOOLPATH_SOFTENING_MARGIN];
    bool *is_hot = ams_new(scratch, bool, mesh->element_count);
    for (size_t i = 0; i < mesh->element_count; i++)
        is_hot[i] = analysis->part.element_sections[i] != AMS_NO_SECTION &&
                    mesh->elements[i].weld_area > 0 &&
                    analysis->print.welds.substrate_c[i] > limit_c;
    const uint32_t *roots = ams_mesh_find_components(scratch, mesh, is_hot);
    float *areas = ams_new(scratch, float, mesh->element_count);
    for (size_t i = 0; i < mesh->element_count; i++)
        areas[roots[i]] += is_hot[i] ? mesh->elements[i].weld_area : 0;
    uint32_t *rows = ams_new(scratch, uint32_t, mesh->element_count), count = 0;
    for (size_t i = 0; i < mesh->element_count; i++)
        rows[i] = areas[i] >= MIN_HOT_AREA_MM2 ? ++count : 0;
    const ams_analysis_table table = {
        columns, ams_matrix_missing(arena, count, AMS_COUNT_OF(columns)), nullptr};
    for (size_t i = 0; i < mesh->element_count; i++)
        if (rows[roots[i]]) {
            double *row = ams_row(table.values, rows[roots[i]] - 1);
            add_to_region(analysis, i, row);
            row[HOT_AREA] = areas[roots[i]];
        }
    return table;
}

static ams_analysis_table create_summary(ams_arena *arena, const ams_analysis *analysis) {
    static const char *const columns[] = {"print_time_s",         "filament_mm",    "layer_count",
                                          "weakest_layer",        "weakest_z_mm",   "weld_time_s",
                                          "max_substrate_temp_c", "weakest_object", "object_count",
                                          "hot_region_count",     "element_count"};
    AMS_SCRATCH(scratch);
    const ams_part *part = &analysis->part;
    const ams_print_extremes all =
        ams_print_find_extremes(scratch, part, &analysis->print)[part->object_count];
    const double hot_count = (double)create_hot_regions(scratch, analysis).values.rows;
    const ams_analysis_table table = CREATE_TABLE(arena, columns, 1);
    SET_ROW(table, 0, analysis->print.print_time_s, part->gcode.filament_mm,
            (double)part->gcode.layer_count, get_layer_number(all.weakest), get_z_mm(all.weakest),
            all.weld_time_s, all.max_substrate_c, all.weakest ? all.weakest->object + 1.0 : NAN,
            (double)part->object_count, hot_count, (double)part->mesh.element_count);
    return table;
}

ams_status ams_analysis_find_table(const char *name, size_t *index, ams_error *err) {
    for (*index = 0; ams_analysis_table_names[*index]; ++*index)
        if (strcmp(ams_analysis_table_names[*index], name) == 0)
            return AMS_OK;
    AMS_SCRATCH(scratch);
    return ams_fail(err, AMS_BAD_INPUT, "an analysis has no table '%.80s'; %s", name,
                    ams_suggest_name(scratch, name, ams_analysis_table_names, *index));
}

ams_analysis_table ams_analysis_create_table(ams_arena *arena, const ams_analysis *analysis,
                                             size_t index) {
    static ams_analysis_table (*const creators[])(ams_arena *, const ams_analysis *) = {
        create_summary, create_layers, create_elements, create_objects, create_hot_regions};
    return creators[index](arena, analysis);
}
