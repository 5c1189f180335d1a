/* The FFF process's columns and parameters. */
#include <math.h>

#include "process/fff/fff.h"

const ams_column ams_fff_inputs[FFF_INPUTS] = {
    [FFF_NOZZLE] =
        {"nozzle_temp_c", "Nozzle temperature", "°C",
         "nozzle temp|nozzle|temperature|temp|extrusion temperature|extrusion temp|"
         "extruder temperature|extruder temp|print temperature|print temp|"
         "printing temperature|hotend temperature|hotend temp|hot end temperature|printing temp|"
         "liquefier temperature|melt temperature|processing temperature|deposition "
         "temperature|head temperature",
         .plausible = {100, 500}},
    [FFF_SPEED] = {"speed_mm_s", "Print speed", "mm/s",
                   "speed|printing speed|extrusion speed|nozzle speed|feed rate|velocity|"
                   "deposition speed|printing velocity|print velocity|printer speed|head speed",
                   .plausible = {0.5, 1000}},
    [FFF_HEIGHT] =
        {"layer_height_mm", "Layer height", "mm",
         "layer thickness|road height|height|slice height|slice thickness|layer resolution",
         .plausible = {0.02, 10}},
    [FFF_WIDTH] =
        {"road_width_mm", "Road width", "mm",
         "line width|extrusion width|layer width|raster width|bead width|track width|width|"
         "deposition width|infill width|infill line width",
         .plausible = {0.05, 30}},
    [FFF_LAYERS] = {"layers", "Layers", "", "number of layers|layer count|n layers", AMS_COUNT,
                    .plausible = {1, 500000}},
    [FFF_ROADS] = {"roads_per_layer", "Roads per layer", "",
                   "roads|number of roads|lines per layer|rasters per layer|filaments per layer",
                   AMS_COUNT, .plausible = {1, 1000000}},
    [FFF_LENGTH] = {"length_mm", "Road length", "mm", "length|part length|line length",
                    .plausible = {0.5, 10000}},
};

/* A measurement's error may carry it a little past what is possible. */
const ams_response ams_fff_responses[FFF_RESPONSES] = {
    [FFF_NECK] = {{"neck_ratio", "Neck ratio", "1", "neck|relative neck|bond ratio",
                   .optional = true, .plausible = {-0.1, 1.2}},
                  .bounds = {0, 1},
                  .measurable = true,
                  .simulated = true,
                  .hybrid = true},
    [FFF_POROSITY] = {{"porosity", "Porosity", "1", "void fraction|void content|void density",
                       .optional = true, .plausible = {-0.05, 1},
                       .complement = "relative_density|rel density", .usual_max = 0.25},
                      .bounds = {0, 1},
                      .measurable = true,
                      .simulated = true,
                      .hybrid = true},
    [FFF_STRENGTH] =
        {{"strength_mpa", "Tensile strength", "MPa",
          "strength|ultimate tensile strength|uts|ultimate strength|tensile stress|"
          "ultimate tensile stress|ultimate stress|maximum stress|max stress|maximum tensile "
          "stress|"
          "maximum tensile strength|max tensile strength|peak stress|tension strength|tensile|ts|"
          "mean tensile strength|average tensile strength|avg tensile strength|mean uts|average "
          "uts",
          .optional = true, .plausible = {0, 2000}},
         .bounds = {0, INFINITY},
         .measurable = true,
         .simulated = true,
         .error_margin = 0.3},
    [FFF_UNDEREXTRUSION] = {{"underextrusion", "Under-extrusion", "1",
                             "extrusion loss|flow loss|flow deficit", .optional = true,
                             .plausible = {-0.2, 1}},
                            .bounds = {0, 1},
                            .measurable = true,
                            .simulated = true,
                            .error_margin = 0.5},
};

static const char *const LAWS[] = {
    [FFF_SQUEEZE] = "squeeze", [FFF_STADIUM] = "stadium", [FFF_CYLINDER] = "cylinder", nullptr};
static const char *const ORDERS[] = {[FFF_SAME_SIDE] = "same_side", [FFF_SNAKE] = "snake", nullptr};

static const char *const ORIENTATIONS[] = {
    [FFF_FLAT] = "flat", [FFF_ON_EDGE] = "on_edge", [FFF_UPRIGHT] = "upright", nullptr};
static const char *const ORIENTATION_SPELLINGS[] = {
    [FFF_FLAT] = "flat|horizontal|xy|yx|xyz|yxz|x|y|flatwise|x-y|flat (xy)",
    [FFF_ON_EDGE] =
        ("on_edge|on edge|on-edge|onedge|edge|edgewise|side|on side|lateral|xz|yz|xzy|yzx|"
         "on-edge (xz)|on edge (xz)"),
    [FFF_UPRIGHT] = "upright|vertical|z|zx|zy|zxy|zyx|up-right|up right|standing|upright (zx)"};

#define ORIENTATION_ALIASES                                                                        \
    "orientation|build orientation|print orientation|printing orientation|part orientation|"       \
    "build direction|print direction|printing direction|specimen orientation"
#define THERMAL .in_solve = true

/* clang-format off */
const ams_parameter ams_fff_parameters[FFF_PARAMETERS] = {
    [FFF_LAW] = {"law", "", "how necks and voids form", {0, 2}, .choices = LAWS},
    [FFF_ORDER] = {"order", "", "where each layer starts", {0, 1}, ORDERS, THERMAL},
    [FFF_DENSITY] = {"density", "kg/m³", "of the polymer", {100, 20000}, THERMAL},
    [FFF_HEAT_CAPACITY] = {"heat_capacity", "J/kg/K", "of the polymer", {100, 10000}, THERMAL},
    [FFF_H_AIR] = {"h_air", "W/m²/K", "heat transfer to the air", {1, 1e4}, THERMAL},
    [FFF_H_ROAD] = {"h_road", "W/m²/K", "heat transfer between roads", {0, 1e5}, THERMAL},
    [FFF_H_BED] = {"h_bed", "W/m²/K", "heat transfer to the bed", {0, 1e5}, THERMAL},
    [FFF_CONTACT_FRACTION] = {"contact_fraction", "",
        "the share of a road's surface in each contact", {0, 0.25}, THERMAL},
    [FFF_AIR_TEMP] = {"air_temp_c", "°C", "of the air around the part", {-50, 400}, THERMAL,
        .setting = {"Chamber temperature",
            .aliases = "chamber temp|enclosure temperature|enclosure temp|"
            "envelope temperature|ambient temperature|ambient temp|air temperature|"
            "environment temperature"}},
    [FFF_BED_TEMP] = {"bed_temp_c", "°C", "of the bed", {-50, 400}, THERMAL,
        .setting = {"Bed temperature",
            .aliases = "platform temperature|platform temp|plate temperature|"
            "build plate temperature|build plate temp|build platform temperature|"
            "print bed temperature|heated bed temperature|hotbed temperature"}},
    [FFF_SURFACE_TENSION] = {"surface_tension", "N/m",
        "at the reference temperature", {1e-4, 1}, THERMAL},
    [FFF_SURFACE_TENSION_SLOPE] = {"surface_tension_slope", "N/m/K",
        "its change with temperature", {-0.1, 0.1}, THERMAL},
    [FFF_VISCOSITY] = {"viscosity", "Pa·s", "at the reference temperature",
        .allowed = {1e-3, 1e12}},
    [FFF_VISCOSITY_SLOPE] = {"viscosity_slope", "1/K",
        "the fall of its logarithm with temperature", {0, 0.5}, THERMAL},
    [FFF_REFERENCE_TEMP] = {"reference_temp_c", "°C",
        "where surface tension, viscosity and melt capacity are given", {50, 500}, THERMAL},
    [FFF_CUTOFF_TEMP] = {"cutoff_temp_c", "°C", "below it, sintering stops", {0, 450}, THERMAL},
    [FFF_MELT_CAPACITY] = {"melt_capacity", "mm³/s",
        "the flow at which the feeder's slip is half its most", .allowed = {0.01, 1e6}},
    [FFF_MELT_CAPACITY_SLOPE] = {"melt_capacity_slope", "1/K",
        "the rise of its logarithm with nozzle temperature", .allowed = {-0.2, 0.2}},
    [FFF_SLIP_SHARPNESS] = {"slip_sharpness", "", "how suddenly the slip sets in",
        .allowed = {0.1, 100}},
    [FFF_SLIP_GAP] = {"slip_gap", "", "the share of plastic missing at full slip",
        .allowed = {0, 1}},
    [FFF_BASE_GAP] = {"base_gap", "",
        "the empty share without slip, for a road as high as it is wide", .allowed = {0, 1}},
    [FFF_BASE_GAP_POWER] = {"base_gap_power", "",
        "it scales with height / width to this power", .allowed = {-2, 4}},
    [FFF_GAP_SCATTER] = {"gap_scatter", "",
        "the standard deviation of the gap's logarithm between bonds", .allowed = {0, 3}},
    [FFF_VOID_FACTOR] = {"void_factor", "", "measured porosity per unit of gap",
        .allowed = {0.01, 20}},
    [FFF_VOID_POWER] = {"void_power", "",
        "how much faster than circular arcs the voids close", .allowed = {0.25, 4}},
    [FFF_FLOW_TEMP] = {"flow_temp_c", "°C",
        "at or below it, nothing is extruded", .allowed = {0, 450}},
    [FFF_H_FAN] = {"h_fan", "W/m²/K", "added to h_air at full fan", {0, 1e4}, THERMAL},
    [FFF_ASSUMED_NOZZLE] = {"assumed_nozzle_temp_c", "°C",
        "where nozzle_temp_c is unreported", .allowed = {100, 500}},
    [FFF_ASSUMED_SPEED] = {"assumed_speed_mm_s", "mm/s",
        "where speed_mm_s is unreported", .allowed = {0.5, 1000}},
    [FFF_ASSUMED_HEIGHT] = {"assumed_layer_height_mm", "mm",
        "where layer_height_mm is unreported", .allowed = {0.02, 10}},
    [FFF_ASSUMED_WIDTH_RATIO] = {"assumed_width_ratio", "",
        "road width over nozzle diameter, where road_width_mm is unreported", .allowed = {0.5, 4}},
    [FFF_NOZZLE_DIAMETER] = {"nozzle_diameter_mm", "mm",
        "it sets an unreported road width", {0.05, 30}, THERMAL,
        .setting = {"Nozzle diameter", .aliases = "nozzle size|nozzle dia|nozzle bore"}},
    [FFF_FLOW] = {"flow_mm3_s", "mm³/s",
        "the commanded flow; speed × height × width if not given", {1e-3, 1e6}, .optional = true,
        .setting = {"Volumetric flow", .aliases = "flow rate|volumetric flow rate|volumetric speed|"
            "volume flow|extrusion rate", .needs_unit = true}},
    [FFF_FAN] = {"fan_pct", "%", "of the part-cooling fan", {0, 100}, THERMAL,
        .setting = {"Fan speed", .aliases = "cooling fan|cooling fan speed|part cooling|cooling"}},
    [FFF_INFILL] = {"infill_pct", "%", "the filled share of the core", {0, 100},
        .setting = {"Infill density",
            .aliases = "infill percentage|infill ratio|infill rate|fill density|"
            "fill percentage|fill rate|filling rate|filling density|filling percentage|"
            "filling ratio|infill degree|sparse infill density"}},
    [FFF_WALL_THICKNESS] = {"wall_thickness_mm", "mm",
        "wall_count × road width if not given", {0, 100}, .optional = true,
        .setting = {"Wall thickness",
            .aliases = "shell thickness|perimeter thickness|shell width"}},
    [FFF_WALL_COUNT] = {"wall_count", "", "roads around each layer", {0, 1000},
        .setting = {"Walls",
            .aliases = "number of walls|no of walls|wall line count|wall lines|wall loops|"
            "shells|number of shells|no of shells|shell count|shell number|perimeters|"
            "number of perimeters|no of perimeters|perimeter count|wall perimeters|contours|"
            "number of contours|no of contours|contour number|outlines", .is_count = true}},
    [FFF_RASTER_ANGLE] = {"raster_angle_deg", "°",
        "between the load and the roads inside the walls", {-360, 360},
        .setting = {"Raster angle",
            .aliases = "raster|raster orientation|raster direction|infill angle|"
            "fill angle|infill orientation|infill direction|deposition angle"}},
    [FFF_ORIENTATION] = {"orientation", "", "of the bar on the bed", {0, 2}, ORIENTATIONS,
        .setting = {"Orientation",
            .aliases = ORIENTATION_ALIASES, .spellings = ORIENTATION_SPELLINGS}},
    [FFF_BUILD_ANGLE] = {"build_angle_deg", "°",
        "between the load and the bed: 90 is upright", {-360, 360},
        .setting = {"Build angle", .aliases = ORIENTATION_ALIASES "|orientation angle|tilt angle"}},
    [FFF_STRENGTH_BOND] = {"strength_bond", "MPa",
        "σ01: the stress that the first voids take away", .allowed = {0, 2000}},
    [FFF_STRENGTH_BULK] = {"strength_bulk", "MPa",
        "σ02: the stress in proportion to the solid share", .allowed = {0, 2000}},
    [FFF_STRENGTH_DECAY] = {"strength_decay", "",
        "C of the paper's laws: how fast voids weaken a part", .allowed = {1e-3, 1e4}},
    [FFF_STRENGTH_HEIGHT_POWER] = {"strength_height_power", "",
        "strength scales with layer height to this power", .allowed = {-2, 2}},
    [FFF_SECTION_WIDTH] = {"section_width_mm", "mm", "of the loaded section", .allowed = {0.5, 1e4}},
    [FFF_SKIN_SHARE] = {"skin_share", "",
        "the solid top and bottom layers' share of a flat bar", .allowed = {0.01, 1}},
    [FFF_INFILL_POWER] = {"infill_power", "",
        "the core's strength scales with infill to this power", .allowed = {0.1, 10}},
    [FFF_BRIDGING] = {"bridging", "",
        "the share of a full neck's load that adjacent layers carry without one", .allowed = {0, 1}},
    [FFF_GROOVE_FACTOR] = {"groove_factor", "",
        "the strength that the grooves between layers leave an upright bar", .allowed = {0.01, 3}},
    [FFF_GLASS_TEMP] = {"glass_temp_c", "°C", "below it, welding stops", .allowed = {-100, 400}},
    [FFF_WLF_C1] = {"wlf_c1", "", "of the Williams-Landel-Ferry shift", .allowed = {0.1, 50}},
    [FFF_WLF_C2] = {"wlf_c2", "K", "of that shift", .allowed = {1, 1000}},
    [FFF_WLF_REFERENCE] = {"wlf_reference_c", "°C", "of that shift", .allowed = {0, 500}},
    [FFF_HEALING_TIME] = {"healing_time_s", "s",
        "the weld time that heals a weld fully", .allowed = {1e-12, 1e9}},
    [FFF_WELD_FLOOR] = {"weld_floor", "",
        "the share of the polymer's strength with no weld time", .allowed = {0, 1}},
    [FFF_FAN_DAMAGE] = {"fan_damage", "",
        "the fall of ln strength at full fan, from shrinkage stress", .allowed = {0, 5}},
};
/* clang-format on */
