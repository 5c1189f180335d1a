/* Fused filament fabrication: from a setting, through the heat solve, to neck and porosity. */
#include "process/fff/fff.h"

#include <math.h>

#include "base/capacity.h"
#include "process/fff/emulation.h"
#include "process/schema.h"

constexpr double MM = 1e-3;

/* The block that stands for a part whose geometry is unreported. */
constexpr double ASSUMED_LAYERS = 6;
constexpr double ASSUMED_ROADS = 10;
constexpr double ASSUMED_LENGTH_MM = 35;

constexpr double MELTING_RANGE_K = 20;    /* above flow_temp_c, over which extrusion sets in */
constexpr double MIN_CUTOFF_MARGIN_K = 5; /* above the air and the bed, so that every solve ends */

/* The heat solve keeps these, so that calibrating the assumed settings needs no new solve. */
constexpr double SOLVED_SPEED_MM_S = 50;
constexpr double SOLVED_HEIGHT_MM = 0.2;
constexpr double SOLVED_WIDTH_RATIO = 1.125;

static double get_or_assume(double value, double assumed) {
    return isnan(value) ? assumed : value;
}

/* `assumed` is the nozzle temperature, the speed, the layer height and the width ratio. */
static ams_fff_print complete_setting(const double *setting, const double *values,
                                      const double *assumed) {
    const double height_mm =
        get_or_assume(setting[FFF_HEIGHT], fmin(assumed[FFF_HEIGHT], setting[FFF_WIDTH]));
    const double width_mm = isnan(setting[FFF_WIDTH])
                                ? fmax(height_mm, assumed[FFF_WIDTH] * values[FFF_NOZZLE_DIAMETER])
                                : setting[FFF_WIDTH];
    const ams_section road = {height_mm * MM, width_mm * MM};
    const double speed = get_or_assume(setting[FFF_SPEED], assumed[FFF_SPEED]) * MM;
    return (ams_fff_print){
        .nozzle_c = get_or_assume(setting[FFF_NOZZLE], assumed[FFF_NOZZLE]),
        .speed = speed,
        .flow = get_or_assume(values[FFF_FLOW] * MM * MM * MM, speed * road.height * road.width),
        .road = road,
        .layers = get_or_assume(setting[FFF_LAYERS], ASSUMED_LAYERS),
        .roads_per_layer = get_or_assume(setting[FFF_ROADS], ASSUMED_ROADS),
        .length = get_or_assume(setting[FFF_LENGTH], ASSUMED_LENGTH_MM) * MM};
}

ams_fff_print ams_fff_complete_setting(const double *setting, const double *values) {
    static_assert(FFF_ASSUMED_WIDTH_RATIO - FFF_ASSUMED_NOZZLE == FFF_WIDTH - FFF_NOZZLE);
    return complete_setting(setting, values, values + FFF_ASSUMED_NOZZLE);
}

static ams_status check_setting(const double *setting, ams_error *err) {
    for (size_t i = 0; i < FFF_INPUTS; i++)
        if (setting[i] <= 0 || isinf(setting[i]))
            return ams_fail(err, AMS_BAD_INPUT, "%s is %g; give a positive number",
                            ams_fff_inputs[i].name, setting[i]);
    if (setting[FFF_WIDTH] < setting[FFF_HEIGHT])
        return ams_fail(err, AMS_BAD_INPUT,
                        "road_width_mm is %g, narrower than layer_height_mm, %g; a road must be at "
                        "least as wide as it is high",
                        setting[FFF_WIDTH], setting[FFF_HEIGHT]);
    if (setting[FFF_LAYERS] < 1 || setting[FFF_ROADS] < 2)
        return ams_fail(err, AMS_BAD_INPUT,
                        "layers is %g and roads_per_layer is %g; a bond needs at least 1 and 2",
                        setting[FFF_LAYERS], setting[FFF_ROADS]);
    const double layers = get_or_assume(setting[FFF_LAYERS], ASSUMED_LAYERS),
                 roads = get_or_assume(setting[FFF_ROADS], ASSUMED_ROADS);
    if (layers * roads > AMS_MAX_ROADS)
        return ams_fail(err, AMS_BAD_INPUT,
                        "%g layers of %g roads exceed the limit of %d roads; use a smaller part",
                        layers, roads, AMS_MAX_ROADS);
    return AMS_OK;
}

/* The volume of the part, and not of its plastic, in a second. */
static double compute_build_rate(const double *setting, const double *values) {
    const ams_fff_print print = ams_fff_complete_setting(setting, values);
    return print.flow / (MM * MM * MM) / ams_fff_compute_filled_share(&print, values);
}

void ams_fff_pose(const double *setting, const double *values, ams_block *block,
                  ams_thermal *thermal) {
    const ams_fff_print print =
        complete_setting(setting, values,
                         (double[]){values[FFF_REFERENCE_TEMP], SOLVED_SPEED_MM_S, SOLVED_HEIGHT_MM,
                                    SOLVED_WIDTH_RATIO});
    const ams_section road = print.road;
    *block = (ams_block){.layers = (size_t)print.layers,
                         .roads_per_layer = (size_t)print.roads_per_layer,
                         .interval_s = print.length / print.speed,
                         .snake = values[FFF_ORDER] == FFF_SNAKE};
    *thermal = (ams_thermal){
        .capacity_j_m2_k = values[FFF_DENSITY] * values[FFF_HEAT_CAPACITY] *
                           ams_section_area(road) / ams_section_perimeter(road),
        .h_air = values[FFF_H_AIR] + values[FFF_FAN] / 100 * values[FFF_H_FAN],
        .h_road = values[FFF_H_ROAD],
        .h_bed = values[FFF_H_BED],
        .contact_fraction = values[FFF_CONTACT_FRACTION],
        .nozzle_c = print.nozzle_c,
        .air_c = values[FFF_AIR_TEMP],
        .bed_c = values[FFF_BED_TEMP],
        .surface_tension = values[FFF_SURFACE_TENSION],
        .surface_tension_slope = values[FFF_SURFACE_TENSION_SLOPE],
        .viscosity_slope = values[FFF_VISCOSITY_SLOPE],
        .reference_c = values[FFF_REFERENCE_TEMP],
        .cutoff_c = fmax(values[FFF_CUTOFF_TEMP],
                         fmax(values[FFF_AIR_TEMP], values[FFF_BED_TEMP]) + MIN_CUTOFF_MARGIN_K)};
}

static ams_solver *create_solver(ams_arena *arena, const char *options) {
    return (ams_solver *)ams_heat_create(arena, options);
}

static ams_status solve(ams_solver *solver, const double *setting, const double *values,
                        double *state, ams_error *err) {
    ams_block block;
    ams_thermal thermal;
    ams_fff_pose(setting, values, &block, &thermal);
    return ams_heat_solve_block((ams_heat *)solver, &block, &thermal, (ams_dose_rule *)state, err);
}

static ams_feeder get_feeder(const double *values) {
    return (ams_feeder){.melt_capacity = values[FFF_MELT_CAPACITY] * MM * MM * MM,
                        .melt_capacity_slope = values[FFF_MELT_CAPACITY_SLOPE],
                        .reference_c = values[FFF_REFERENCE_TEMP],
                        .slip_sharpness = values[FFF_SLIP_SHARPNESS],
                        .slip_gap = values[FFF_SLIP_GAP],
                        .base_gap = values[FFF_BASE_GAP],
                        .base_gap_power = values[FFF_BASE_GAP_POWER]};
}

/* The share of the filament that melts enough to be extruded at all. */
static double compute_melted_share(const ams_fff_print *print, const double *values) {
    const double t =
        ams_clamp((print->nozzle_c - values[FFF_FLOW_TEMP]) / MELTING_RANGE_K, (ams_range){0, 1});
    return t * t * (3 - 2 * t);
}

/* Also sets `underextrusion`. */
static ams_bonding bond_roads(const ams_fff_print *print, const double *values, ams_doses doses,
                              double *underextrusion) {
    const ams_feeder feeder = get_feeder(values);
    const double slip = ams_feeder_compute_slip(&feeder, print->flow, print->nozzle_c);
    const ams_packing packing = {ams_feeder_compute_gap(&feeder, print->road, slip),
                                 values[FFF_GAP_SCATTER], values[FFF_VOID_FACTOR],
                                 values[FFF_VOID_POWER]};
    const ams_bonding part = values[FFF_LAW] == FFF_STADIUM ? ams_sinter_stadium(print->road, doses)
                             : values[FFF_LAW] == FFF_CYLINDER
                                 ? ams_sinter_cylinder(print->road, doses)
                                 : ams_sinter_squeeze(print->road, &packing, doses);
    const double melted = compute_melted_share(print, values);
    *underextrusion = melted * slip + (1 - melted);
    return (ams_bonding){melted * fmin(1, part.neck_ratio), melted * part.porosity + (1 - melted)};
}

ams_bonding ams_fff_bond(const ams_fff_print *print, const double *values, ams_doses doses) {
    return bond_roads(print, values, doses, &(double){});
}

static void respond(const double *setting, const double *values, const double *state,
                    double *responses) {
    const ams_dose_rule *rule = (const ams_dose_rule *)state;
    double dose_m[AMS_DOSE_NODES];
    size_t count = 0;
    for (; count < AMS_DOSE_NODES && rule->weight[count] > 0; count++)
        dose_m[count] = fmax(0, rule->dose[count] / values[FFF_VISCOSITY]);
    const ams_fff_print print = ams_fff_complete_setting(setting, values);
    const ams_bonding part = bond_roads(&print, values, (ams_doses){dose_m, rule->weight, count},
                                        &responses[FFF_UNDEREXTRUSION]);
    responses[FFF_NECK] = part.neck_ratio;
    responses[FFF_POROSITY] = part.porosity;
    responses[FFF_STRENGTH] = ams_fff_compute_strength(&print, values, part);
}

/* Whether the setting `parameter` has a column, or another value than `neutral`. */
static bool is_set(const ams_schema *schema, const double *values, size_t parameter,
                   double neutral) {
    return values[parameter] != neutral ||
           ams_schema_input(schema, ams_fff_parameters[parameter].name) != AMS_NONE;
}

static bool uses_parameter(const ams_schema *schema, const double *values, size_t parameter) {
    bool has[FFF_RESPONSES] = {};
    for (size_t o = 0; o < schema->output_count; o++)
        if (schema->outputs[o].response != AMS_NONE)
            has[schema->outputs[o].response] = true;
    if (parameter >= FFF_STRENGTH_BOND && !has[FFF_STRENGTH])
        return false;
    const bool has_bonds = has[FFF_NECK] || has[FFF_POROSITY] || has[FFF_STRENGTH];
    switch (parameter) {
    case FFF_ASSUMED_NOZZLE:
        return schema->inputs[FFF_NOZZLE].column.optional;
    case FFF_ASSUMED_SPEED:
    case FFF_ASSUMED_HEIGHT:
    case FFF_ASSUMED_WIDTH_RATIO:
        return schema->inputs[parameter - FFF_ASSUMED_NOZZLE].column.optional &&
               (ams_schema_input(schema, "flow_mm3_s") == AMS_NONE ||
                (has_bonds && parameter != FFF_ASSUMED_SPEED));
    case FFF_VISCOSITY:
    case FFF_BASE_GAP:
    case FFF_BASE_GAP_POWER:
    case FFF_GAP_SCATTER:
    case FFF_VOID_FACTOR:
    case FFF_VOID_POWER:
        return has_bonds;
    case FFF_STRENGTH_DECAY:
        return values[FFF_LAW] != FFF_SQUEEZE;
    case FFF_SKIN_SHARE:
    case FFF_INFILL_POWER:
        return is_set(schema, values, FFF_INFILL, 100);
    case FFF_GROOVE_FACTOR:
        return is_set(schema, values, FFF_ORIENTATION, FFF_FLAT) ||
               is_set(schema, values, FFF_BUILD_ANGLE, 0);
    case FFF_FAN_DAMAGE:
        return is_set(schema, values, FFF_FAN, 0);
    default:
        return true;
    }
}

/* Under-extrusion leaves more than the corners empty, so only the stadium law is bound by them. */
static ams_range penalty_bounds(const double *setting, const double *values, size_t response) {
    if (response == FFF_POROSITY && values[FFF_LAW] == FFF_STADIUM)
        return (ams_range){0, ams_section_corners(ams_fff_complete_setting(setting, values).road)};
    return ams_fff_responses[response].bounds;
}

/* Necks and porosities keep their order only within one geometry. */
static ams_hash family(const double *setting) {
    return ams_hash_add_numbers(0, setting + FFF_HEIGHT, FFF_INPUTS - FFF_HEIGHT);
}

const ams_process ams_fff_process = {
    .name = "fff",
    .help =
        "fused filament fabrication: neck ratio, porosity, tensile strength and under-extrusion",
    .defaults = "models: [mean, linear, forest, gp, calibrated, calibrated+gp]\n"
                "design: {samples: 1525}\n",
    .starter = "inputs:\n"
               "  nozzle_temp_c: [210, 260]\n"
               "  speed_mm_s: [20, 80]\n"
               "  layer_height_mm: 0.2\n"
               "  road_width_mm: 0.45\n"
               "  layers: 10\n"
               "  roads_per_layer: 15\n"
               "  length_mm: 35\n",
    .default_model = "calibrated+gp",
    .default_card = "generic",
    .inputs = ams_fff_inputs,
    .input_count = FFF_INPUTS,
    .responses = ams_fff_responses,
    .response_count = FFF_RESPONSES,
    .parameters = ams_fff_parameters,
    .parameter_count = FFF_PARAMETERS,
    .details = ams_fff_details,
    .detail_count = FFF_DETAILS,
    .assumes_absent_inputs = true,
    .check_setting = check_setting,
    .build_rate_mm3_s = compute_build_rate,
    .uses_parameter = uses_parameter,
    .state_size = sizeof(ams_dose_rule) / sizeof(double),
    .check_solver_options = ams_heat_check_options,
    .create_solver = create_solver,
    .solve = solve,
    .respond = respond,
    .emulation = &ams_fff_emulation,
    .penalty_bounds = penalty_bounds,
    .family = family,
    .falling = FFF_NECK,
    .rising = FFF_POROSITY,
};
