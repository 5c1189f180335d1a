/* Laser powder-bed fusion: its columns and parameters, and their conversion to SI for
 * the solver. */
#include "process/lpbf/lpbf.h"

#include <math.h>

#include "process/schema.h"
#include "solvers/lpbf/melt_pool.h"

static const double UM = 1e-6, MM = 1e-3;
static const double GREEN_NM = 532, INFRARED_NM = 1070;
constexpr double MIN_LAYER_UM = 2;
constexpr double ZERO_CELSIUS_K = 273.15;

static const ams_column INPUTS[AMS_LPBF_INPUTS] = {
    [AMS_LPBF_POWER] = {"laser_power_w", "Laser power", "W", "power|p|p_laser|beam power",
                        .plausible = {5, 20000}},
    [AMS_LPBF_SPEED] = {"scan_speed_mm_s", "Scan speed", "mm/s",
                        "speed|v|v_scan|velocity|scanning speed|scan velocity|scanning velocity|"
                        "laser speed",
                        .plausible = {8, 50000}},
    [AMS_LPBF_HATCH] = {"hatch_um", "Hatch spacing", "µm",
                        "hatch|h|hatch space|hatch distance|hatching distance|hatching space|"
                        "scan spacing|line spacing",
                        .optional = true, .plausible = {2, 3000}},
    [AMS_LPBF_SPOT] = {"spot_um", "Spot diameter", "µm",
                       "spot|spot size|laser spot|laser spot size|beam diameter|beam size|"
                       "focus diameter|d_laser",
                       .optional = true, .plausible = {5, 3000}},
    [AMS_LPBF_LAYER] = {"layer_um", "Layer thickness", "µm",
                        "layer|layer height|powder layer thickness|t_powder",
                        .plausible = {0, 2000}},
    [AMS_LPBF_POWDER] = {"powder_d50_um", "Powder size", "µm",
                         "d50|d50_um|powder d50|particle size|powder diameter", .optional = true,
                         .plausible = {1, 500}},
    [AMS_LPBF_WAVELENGTH] = {"wavelength_nm", "Wavelength", "nm", "laser wavelength|lambda",
                             .optional = true, .plausible = {200, 11000}},
};

/* 1 − ln(101 − density) / ln 31, which maps 70–100% to 0–1. Past 100% it follows its tangent. */
static double density_to_linked(double density_pct) {
    return 1 - (density_pct < 100 ? log(101 - density_pct) : 100 - density_pct) / log(31);
}

static double linked_to_density(double linked) {
    const double logarithm = (1 - linked) * log(31);
    return logarithm > 0 ? 101 - exp(logarithm) : 100 - logarithm;
}

static const ams_link DENSITY_LINK = {density_to_linked, linked_to_density};

static double compute_keyhole_number(ams_solver *, const double *setting, const double *values);
static double compute_lack_of_fusion(ams_solver *, const double *setting, const double *values);
static double compute_balling_index(ams_solver *, const double *setting, const double *values);

static const ams_response RESPONSES[AMS_LPBF_RESPONSES] = {
    [AMS_LPBF_DENSITY] =
        {{"density_pct", "Relative density", "%",
          "density|rd|rel density|part density|densification", .optional = true,
          .plausible = {25, 105},
          .complement =
              "porosity|porosität|porosité|porosidad|pore fraction|void fraction|void content"},
         {0, 100},
         .measurable = true,
         .link = &DENSITY_LINK},
    [AMS_LPBF_WIDTH] = {{"width_um", "Melt-pool width", "µm",
                         "width|pool width|track width|weld width", .optional = true,
                         .plausible = {2, 10000}},
                        {0, INFINITY},
                        .measurable = true,
                        .simulated = true,
                        .hybrid = true},
    [AMS_LPBF_DEPTH] = {{"depth_um", "Melt-pool depth", "µm",
                         "depth|pool depth|track depth|penetration depth", .optional = true,
                         .plausible = {1, 10000}},
                        {0, INFINITY},
                        .measurable = true,
                        .simulated = true,
                        .hybrid = true},
    [AMS_LPBF_KEYHOLE] = {{"keyhole_number", "Keyhole number", .unit = ""},
                          {0, INFINITY},
                          .simulated = true,
                          .hybrid = true,
                          .compute = compute_keyhole_number},
    [AMS_LPBF_LACK_OF_FUSION] = {{"lack_of_fusion", "Lack-of-fusion index", .unit = ""},
                                 {0, AMS_NOTHING_FUSES},
                                 .simulated = true,
                                 .hybrid = true,
                                 .compute = compute_lack_of_fusion},
    [AMS_LPBF_CONDUCTION_DEPTH] = {{"conduction_depth_um", "Depth by conduction alone",
                                    .unit = "µm"},
                                   {0, INFINITY},
                                   .simulated = true},
    [AMS_LPBF_LENGTH] = {{"length_um", "Melt-pool length", "µm", "pool length", .optional = true,
                          .plausible = {2, 50000}},
                         {0, INFINITY},
                         .measurable = true,
                         .simulated = true},
    [AMS_LPBF_BALLING] = {{"balling_index", "Balling index", .unit = ""},
                          {0, INFINITY},
                          .simulated = true,
                          .compute = compute_balling_index},
};

enum {
    DENSITY,
    HEAT_CAPACITY,
    CONDUCTIVITY,
    LIQUIDUS,
    INITIAL_TEMP,
    ABSORPTIVITY,
    FLAT_INFRARED,
    FLAT_GREEN,
    TRAPPING,
    TYPICAL_SPOT,
    TYPICAL_WAVELENGTH,
    SPREADING,
    KEYHOLE_SLOPE,
    KEYHOLE_DRAG,
    BOILING,
    ELONGATION,
    BALLING_RATIO,
    PREHEAT,
    PARAMETER_COUNT,
};

#define SOLVED .in_solve = true
static const ams_parameter PARAMETERS[PARAMETER_COUNT] = {
    [DENSITY] = {"density", "kg/m³", "of the solid metal", {500, 25000}, SOLVED},
    [HEAT_CAPACITY] = {"heat_capacity", "J/kg/K", "specific heat", {50, 10000}, SOLVED},
    [CONDUCTIVITY] = {"conductivity", "W/m/K", "thermal conductivity", {1, 1000}, SOLVED},
    [LIQUIDUS] = {"liquidus_k", "K", "the temperature that bounds the pool", {400, 4500}, SOLVED},
    [INITIAL_TEMP] = {"initial_temp_k", "K", "of the part, before the beam", {200, 2000}, SOLVED},
    [ABSORPTIVITY] = {"absorptivity", "1",
                      "effective, at any wavelength; 0 works it out from the next three",
                      .allowed = {0, 1}, SOLVED},
    [FLAT_INFRARED] = {"flat_infrared", "1", "a flat surface's absorptivity at 1070 nm",
                       .allowed = {1e-3, 1}, SOLVED},
    [FLAT_GREEN] = {"flat_green", "1", "the same at 532 nm", {1e-3, 1}, SOLVED},
    [TRAPPING] = {"trapping", "", "0 absorbs as a flat surface, and 1 as a deep powder bed",
                  .allowed = {0, 3}, SOLVED},
    [TYPICAL_SPOT] = {"typical_spot_um", "µm", "for rows without spot_um", {5, 3000}, SOLVED},
    [TYPICAL_WAVELENGTH] = {"typical_wavelength_nm", "nm", "for rows without wavelength_nm",
                            .allowed = {200, 11000}, SOLVED},
    [SPREADING] = {"spreading", "", "how much surface flow widens and flattens the pool",
                   .allowed = {0.3, 3}},
    [KEYHOLE_SLOPE] = {"keyhole_slope", "", "depth in spot radii per keyhole number",
                       .allowed = {0, 10}},
    [KEYHOLE_DRAG] = {"keyhole_drag", "",
                      "the power of the Péclet number by which a keyhole gets shallower",
                      .allowed = {-1, 1.5}},
    [BOILING] = {"boiling_k", "K", "the temperature of a keyhole's wall", .allowed = {500, 7000}},
    [ELONGATION] = {"elongation", "", "how much latent heat and flow lengthen the pool",
                    .allowed = {0.2, 5}},
    [BALLING_RATIO] = {"balling_ratio", "", "conducted length over width at which a track balls",
                       .allowed = {1, 50}},
    [PREHEAT] =
        {"preheat_c", "°C", "the plate's temperature, in place of initial_temp_k",
         .allowed = {-50, 1700}, SOLVED, .optional = true,
         .setting = {"Preheat",
                     .aliases =
                         "preheating|preheat temperature|preheating temperature|preheat temp|"
                         "plate temperature|build plate temperature|base plate temperature|"
                         "baseplate temperature|platform temperature|substrate temperature"}},
};

static ams_status check_setting(const double *setting, ams_error *err) {
    const size_t positive[] = {AMS_LPBF_POWER, AMS_LPBF_SPEED, AMS_LPBF_SPOT, AMS_LPBF_WAVELENGTH};
    for (size_t i = 0; i < AMS_COUNT_OF(positive); i++) {
        const ams_column *column = &INPUTS[positive[i]];
        const double value = setting[positive[i]];
        if (!(value > 0) && !(isnan(value) && column->optional))
            return ams_fail(err, AMS_BAD_INPUT, "%s is %g; give a value above 0", column->name,
                            value);
    }
    const double layer_um = setting[AMS_LPBF_LAYER];
    if (layer_um != 0 && !(layer_um >= MIN_LAYER_UM))
        return ams_fail(err, AMS_BAD_INPUT,
                        "layer_um is %g, thinner than any powder; if it is in mm, say so in the "
                        "header, as \"Layer thickness (mm)\", and write 0 for a bare plate",
                        layer_um);
    return AMS_OK;
}

static double get_initial_temp_k(const double *values) {
    return isnan(values[PREHEAT]) ? values[INITIAL_TEMP] : values[PREHEAT] + ZERO_CELSIUS_K;
}

static ams_status check_parameters(const double *values, ams_error *err) {
    const size_t stated = isnan(values[PREHEAT]) ? INITIAL_TEMP : PREHEAT;
    if (get_initial_temp_k(values) >= values[LIQUIDUS])
        return ams_fail(err, AMS_BAD_INPUT,
                        "%s is %g, so the part is molten; keep it below liquidus_k, %g K",
                        PARAMETERS[stated].name, values[stated], values[LIQUIDUS]);
    return AMS_OK;
}

static double build_rate_mm3_s(const double *setting, const double *) {
    return setting[AMS_LPBF_SPEED] * (setting[AMS_LPBF_HATCH] * UM / MM) *
           (setting[AMS_LPBF_LAYER] * UM / MM);
}

static double replace_nan(double value, double typical) {
    return isnan(value) ? typical : value;
}

/* The flat value is interpolated geometrically between green and infrared, and held beyond them. */
static double compute_absorptivity(const double *setting, const double *values) {
    if (values[ABSORPTIVITY] > 0)
        return values[ABSORPTIVITY];
    const double wavelength = replace_nan(setting[AMS_LPBF_WAVELENGTH], values[TYPICAL_WAVELENGTH]);
    const double green =
        ams_clamp((INFRARED_NM - wavelength) / (INFRARED_NM - GREEN_NM), (ams_range){0, 1});
    const double flat =
        values[FLAT_INFRARED] * pow(values[FLAT_GREEN] / values[FLAT_INFRARED], green);
    return ams_bed_absorptivity(flat, values[TRAPPING]);
}

static ams_beam create_beam(const double *setting, const double *values) {
    return (ams_beam){compute_absorptivity(setting, values) * setting[AMS_LPBF_POWER],
                      setting[AMS_LPBF_SPEED] * MM,
                      replace_nan(setting[AMS_LPBF_SPOT], values[TYPICAL_SPOT]) * UM / 2};
}

static ams_metal create_metal(const double *values) {
    return (ams_metal){values[CONDUCTIVITY], values[DENSITY] * values[HEAT_CAPACITY],
                       values[LIQUIDUS] - get_initial_temp_k(values)};
}

ams_lpbf_melting ams_lpbf_compute_melting(const double *setting, const double *values) {
    const ams_beam beam = create_beam(setting, values);
    const ams_metal metal = create_metal(values);
    const double rate = beam.absorbed_power / (metal.volumetric_heat * metal.melt_rise);
    return (ams_lpbf_melting){rate / (MM * MM * MM), ams_melt_radius(beam, metal) / UM,
                              ams_keyhole_number(beam, metal)};
}

/* The state is the conducted pool, in metres. */
enum { STATE_WIDTH, STATE_DEPTH, STATE_LENGTH, STATE_SIZE };

static ams_status solve(ams_solver *solver, const double *setting, const double *values,
                        double *state, ams_error *err) {
    (void)solver;
    AMS_TRY(check_parameters(values, err));
    const ams_melt_pool pool =
        ams_melt_pool_conducted(create_beam(setting, values), create_metal(values));
    state[STATE_WIDTH] = pool.width;
    state[STATE_DEPTH] = pool.depth;
    state[STATE_LENGTH] =
        ams_melt_pool_compute_length(create_beam(setting, values), create_metal(values));
    return AMS_OK;
}

static void respond(const double *setting, const double *values, const double *state,
                    double *responses) {
    const ams_beam beam = create_beam(setting, values);
    const ams_metal metal = create_metal(values);
    const ams_melt_pool conducted = {state[STATE_WIDTH], state[STATE_DEPTH]};
    const ams_melt_flow flow = {
        values[SPREADING], values[KEYHOLE_SLOPE], values[KEYHOLE_DRAG],
        2 * metal.melt_rise / fmax(values[BOILING] - get_initial_temp_k(values), metal.melt_rise)};
    const ams_melt_pool pool = ams_melt_pool_apply_flow_correction(conducted, beam, metal, flow);
    responses[AMS_LPBF_DENSITY] = NAN;
    responses[AMS_LPBF_WIDTH] = pool.width / UM;
    responses[AMS_LPBF_DEPTH] = pool.depth / UM;
    responses[AMS_LPBF_KEYHOLE] = ams_keyhole_number(beam, metal);
    responses[AMS_LPBF_LACK_OF_FUSION] = ams_lack_of_fusion(
        pool, replace_nan(setting[AMS_LPBF_HATCH], 0) * UM, setting[AMS_LPBF_LAYER] * UM);
    responses[AMS_LPBF_CONDUCTION_DEPTH] = conducted.depth / UM;
    responses[AMS_LPBF_LENGTH] = values[ELONGATION] * state[STATE_LENGTH] / UM;
    responses[AMS_LPBF_BALLING] =
        pool.width > 0 ? state[STATE_LENGTH] / pool.width / values[BALLING_RATIO] : 0;
}

static bool uses_parameter(const ams_schema *schema, const double *, size_t parameter) {
    return parameter != ELONGATION ||
           ams_schema_output(schema, RESPONSES[AMS_LPBF_LENGTH].column.name) != AMS_NONE;
}

/* NaN for a setting that cannot be printed. */
static double compute_response(const double *setting, const double *values, size_t response) {
    double state[STATE_SIZE], responses[AMS_LPBF_RESPONSES];
    ams_error ignored;
    if (check_setting(setting, &ignored) != AMS_OK ||
        solve(nullptr, setting, values, state, &ignored) != AMS_OK)
        return NAN;
    respond(setting, values, state, responses);
    return responses[response];
}

static double compute_keyhole_number(ams_solver *, const double *setting, const double *values) {
    return ams_keyhole_number(create_beam(setting, values), create_metal(values));
}

static double compute_lack_of_fusion(ams_solver *, const double *setting, const double *values) {
    return compute_response(setting, values, AMS_LPBF_LACK_OF_FUSION);
}

static double compute_balling_index(ams_solver *, const double *setting, const double *values) {
    return compute_response(setting, values, AMS_LPBF_BALLING);
}

const ams_process ams_lpbf_process = {
    .name = "lpbf",
    .help = "laser powder-bed fusion of metals",
    .defaults = "models: [mean, linear, forest, gp, pooled]\n"
                "prior: {source: forest}\n"
                "design: {samples: 10000}\n"
                "network: {hidden: [16, 16, 16], activation: sigmoid, output: sigmoid, loss: mse,\n"
                "          l1: 0, l2: 0, batch: 4, learning_rate: 0.003, transfer: all,\n"
                "          pretrain_epochs: 60, pretrain_batch: 64,\n"
                "          pretrain_learning_rate: 0.03}\n",
    .default_model = "pooled",
    .default_card = "generic_metal",
    .starter = "inputs:\n  laser_power_w: [150, 400]\n  scan_speed_mm_s: [400, 1400]\n"
               "  hatch_um: [60, 120]\n  layer_um: 30\n",
    .inputs = INPUTS,
    .input_count = AMS_LPBF_INPUTS,
    .responses = RESPONSES,
    .response_count = AMS_LPBF_RESPONSES,
    .parameters = PARAMETERS,
    .parameter_count = PARAMETER_COUNT,
    .check_setting = check_setting,
    .check_parameters = check_parameters,
    .build_rate_mm3_s = build_rate_mm3_s,
    .uses_parameter = uses_parameter,
    .state_size = STATE_SIZE,
    .solve = solve,
    .respond = respond,
};
