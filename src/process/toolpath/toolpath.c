/* Real parts as a process: from a G-code file and its overrides to the weakest layer's strength. */
#include "process/toolpath/toolpath.h"

#include "base/cache.h"
#include "process/toolpath/material.h"
#include "process/toolpath/print.h"

constexpr size_t MAX_CACHED_ELEMENTS = 5'000'000;
constexpr size_t PRINT_TIME_CACHE_BYTES = 1 << 22;

typedef struct {
    double code, element_length_mm;
    ams_part part;
} cached_part;

/* Reads and meshes each file once, until the meshes outgrow MAX_CACHED_ELEMENTS. */
typedef struct {
    const ams_file_set *files;
    ams_arena part_arena;
    cached_part *parts;
    size_t part_count, element_count;
    ams_cache *print_times;
} toolpath_solver;

static void clear_parts(void *resource) {
    toolpath_solver *solver = resource;
    ams_arena_clear(&solver->part_arena);
    solver->part_count = solver->element_count = 0;
}

static ams_solver *create_solver(ams_arena *arena, const char *) {
    toolpath_solver *solver = ams_new(arena, toolpath_solver, 1);
    solver->print_times = ams_cache_create(arena, PRINT_TIME_CACHE_BYTES);
    ams_arena_defer(arena, clear_parts, solver);
    return (ams_solver *)solver;
}

static void attach_files(ams_solver *solver, const ams_file_set *files) {
    ((toolpath_solver *)solver)->files = files;
}

/* `part` holds until the next call. */
static ams_status load_part(toolpath_solver *solver, const double *setting, const double *values,
                            const ams_part **part, ams_error *err) {
    cached_part entry = {setting[TOOLPATH_GCODE],
                         .element_length_mm = values[TOOLPATH_ELEMENT_LENGTH]};
    for (size_t i = 0; i < solver->part_count; i++)
        if (solver->parts[i].code == entry.code &&
            solver->parts[i].element_length_mm == entry.element_length_mm) {
            *part = &solver->parts[i].part;
            return AMS_OK;
        }
    const ams_file *file = ams_file_set_find(solver->files, entry.code);
    if (!file)
        return ams_fail(err, AMS_BAD_INPUT, "gcode names no file that could be read");
    if (solver->element_count > MAX_CACHED_ELEMENTS)
        clear_parts(solver);
    ams_gcode gcode;
    AMS_TRY(ams_gcode_parse(&solver->part_arena, file, &gcode, err));
    AMS_TRY(
        ams_part_create(&solver->part_arena, &gcode, entry.element_length_mm, &entry.part, err));
    solver->element_count += entry.part.mesh.element_count;
    AMS_APPEND(&solver->part_arena, solver->parts, solver->part_count, entry);
    *part = &solver->parts[solver->part_count - 1].part;
    return AMS_OK;
}

double ams_toolpath_compute_print_time(ams_solver *solver, const double *setting,
                                       const double *values) {
    AMS_SCRATCH(scratch);
    toolpath_solver *cache = (toolpath_solver *)solver;
    const double speed_factor = values[TOOLPATH_SPEED_FACTOR];
    const ams_hash hash =
        ams_hash_add_numbers(0, (const double[]){setting[TOOLPATH_GCODE], speed_factor}, 2);
    double time_s = NAN;
    const ams_part *part;
    if (ams_cache_get(cache->print_times, hash, &time_s, 1))
        return time_s;
    if (load_part(cache, setting, values, &part, &(ams_error){}) == AMS_OK)
        time_s = ams_gcode_plan_motion(&part->gcode, speed_factor,
                                       ams_new(scratch, double, part->gcode.move_count + 1));
    ams_cache_put(cache->print_times, hash, &time_s, 1);
    return time_s;
}

static ams_status select_card(const ams_file *file, const ams_node *physics, const char **card,
                              ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_gcode gcode;
    AMS_TRY(ams_gcode_parse(scratch, file, &gcode, err));
    return ams_toolpath_select_card(&gcode, physics, card, err);
}

static ams_status solve(ams_solver *solver, const double *setting, const double *values,
                        double *state, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_part *part;
    ams_print print;
    AMS_TRY(load_part((toolpath_solver *)solver, setting, values, &part, err));
    AMS_TRY(ams_print_simulate(scratch, part, values, &(ams_heat_observer){}, &print, err));
    const ams_print_extremes all =
        ams_print_find_extremes(scratch, part, &print)[part->object_count];
    if (!all.weakest)
        return ams_fail(err, AMS_BAD_INPUT, "no layer of %s rests on another, so it has no weld",
                        part->gcode.name);
    *(ams_toolpath_state *)state =
        (ams_toolpath_state){print.print_time_s, all.weld_time_s, all.max_substrate_c};
    return AMS_OK;
}

static void respond(const double *, const double *values, const double *state, double *responses) {
    const ams_toolpath_state *s = (const ams_toolpath_state *)state;
    const ams_healing_law law = {values[TOOLPATH_STRENGTH_FLOOR], values[TOOLPATH_STRENGTH_BULK],
                                 values[TOOLPATH_HEALING_TIME]};
    responses[TOOLPATH_STRENGTH] = ams_healing_compute_strength(&law, s->weld_time_s);
    responses[TOOLPATH_PRINT_TIME] = s->print_time_s;
    responses[TOOLPATH_WELD_TIME] = s->weld_time_s;
    responses[TOOLPATH_MAX_SUBSTRATE_TEMP] = s->max_substrate_c;
}

const ams_process ams_toolpath_process = {
    .name = "toolpath",
    .help = "a sliced part's G-code: print time, and the weld and strength of its weakest layer",
    .defaults = "models: [mean, calibrated]\n"
                "design: {samples: 64}\n",
    .starter = "inputs:\n"
               "  gcode: part.gcode\n"
               "  nozzle_temp_c: [230, 270]\n"
               "  speed_factor: [0.5, 2]\n"
               "  fan_pct: [0, 100]\n",
    .default_model = "calibrated",
    .default_card = "generic",
    .inputs = ams_toolpath_inputs,
    .input_count = TOOLPATH_INPUTS,
    .responses = ams_toolpath_responses,
    .response_count = TOOLPATH_RESPONSES,
    .parameters = ams_toolpath_parameters,
    .parameter_count = TOOLPATH_PARAMETERS,
    .state_size = sizeof(ams_toolpath_state) / sizeof(double),
    .create_solver = create_solver,
    .attach_files = attach_files,
    .select_card = select_card,
    .solve = solve,
    .respond = respond,
    .emulation = &ams_toolpath_emulation,
};
