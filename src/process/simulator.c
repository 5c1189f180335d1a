#include "process/simulator.h"

#include <math.h>
#include <string.h>

#include "base/cache.h"
#include "base/cancellation.h"
#include "base/hash_map.h"
#include "process/cards.h"
#include "process/emulator/emulator.h"

enum { STATE_BYTES = 64 << 20, FAILURE_BYTES = 1 << 20, ROWS_PER_STOP_CHECK = 256 };

/* Loading so many stored states takes about as long as one solve. */
constexpr size_t STATES_PER_SOLVE = 1000;

typedef union {
    ams_error error;
    double words[sizeof(ams_error) / sizeof(double)];
} failure;

/* A built-in card, under the label code of its name. */
typedef struct {
    double code;
    const char *card;
    const ams_physics *physics;
} material;

struct ams_simulator {
    ams_arena *arena; /* for what is made later, since the caller's may have moved */
    const ams_schema *schema;
    const ams_process *process;
    ams_solver *solver;
    ams_cache *states, *failures;
    double *state;                 /* [state_size]: room for one */
    ams_state_source state_source; /* until it has been loaded */
    size_t requested_row_count;
    bool may_emulate;
    ams_emulator *emulator; /* made when first allowed and needed */

    size_t *parameter_inputs, parameter_input_count;
    material *materials; /* read when a row first names one */
    const material *default_material;
    size_t material_count;
    bool materials_read;
};

/* A row's parameters. Most rows share theirs with the row before, and so their check and hash. */
typedef struct {
    const ams_physics *physics;
    const double *setting; /* null before the first row */
    double values[AMS_MAX_PARAMETERS];
    bool valid;
    ams_hash values_key;
} row_view;

static void clear_arena(void *arena) {
    ams_arena_clear(arena);
}

ams_hash ams_solver_options_compute_hash(const ams_schema *schema) {
    return schema->solver_options ? ams_hash_add_text(0, schema->solver_options) : 0;
}

ams_simulator *ams_simulator_create(ams_arena *arena, const ams_schema *schema) {
    const ams_process *process = schema->process;
    ams_simulator *simulator = ams_new(arena, ams_simulator, 1);
    *simulator = (ams_simulator){.arena = ams_new(arena, ams_arena, 1),
                                 .schema = schema,
                                 .process = process,
                                 .states = ams_cache_create(arena, STATE_BYTES),
                                 .failures = ams_cache_create(arena, FAILURE_BYTES),
                                 .state = ams_new(arena, double, process->state_size)};
    ams_arena_defer(arena, clear_arena, simulator->arena);
    for (size_t i = 0; i < schema->input_count; i++)
        if (schema->inputs[i].parameter != AMS_NONE)
            AMS_APPEND(arena, simulator->parameter_inputs, simulator->parameter_input_count, i);
    return simulator;
}

void ams_simulator_allow_emulation(ams_simulator *simulator, bool allow) {
    simulator->may_emulate = allow;
}

static void add_material(ams_simulator *simulator, ams_arena *scratch, const ams_card *card) {
    ams_physics physics;
    ams_error err;
    ams_node *choice = ams_node_create(scratch, AMS_MAP);
    ams_node_put(scratch, choice, "material", ams_node_create_text(scratch, card->name));
    if (ams_physics_read(scratch, simulator->process, choice, nullptr, &physics, &err) != AMS_OK)
        return;
    AMS_APPEND(simulator->arena, simulator->materials, simulator->material_count,
               (material){ams_label_code(card->name), card->name,
                          ams_duplicate(simulator->arena, &physics, 1, sizeof physics)});
}

static const material *find_material(ams_simulator *simulator, double code) {
    if (!simulator->materials_read) {
        AMS_SCRATCH(scratch);
        size_t count;
        const ams_card *cards = ams_cards_built_in(scratch, simulator->process, &count);
        for (size_t i = 0; i < count; i++)
            add_material(simulator, scratch, &cards[i]);
        simulator->materials_read = true;
        if (simulator->process->default_card)
            simulator->default_material =
                find_material(simulator, ams_label_code(simulator->process->default_card));
    }
    for (size_t i = 0; i < simulator->material_count; i++)
        if (simulator->materials[i].code == code)
            return &simulator->materials[i];
    return nullptr;
}

bool ams_schema_takes_own_card(const ams_schema *schema, const ams_physics *physics,
                               double material_code) {
    const bool from_file = !physics->card || strcmp(physics->material, physics->card) != 0;
    return from_file && *ams_labels_text(&schema->own_card_materials, material_code);
}

/* The card that replaces the unpinned parameters of `physics` at `setting`, or null. */
static const ams_physics *find_row_card(ams_simulator *simulator, const ams_physics *physics,
                                        const double *setting) {
    const ams_schema *schema = simulator->schema;
    if (simulator->process->parameter_count == 0 || schema->material == AMS_NONE ||
        isnan(setting[schema->material]))
        return nullptr;
    const double code = setting[schema->material];
    const material *named = find_material(simulator, code);
    bool applies = named && !(physics->card && strcmp(named->card, physics->card) == 0);
    if (!named && !ams_schema_takes_own_card(schema, physics, code)) {
        named = simulator->default_material;
        applies = named && strcmp(named->card, physics->material) != 0;
    }
    return applies ? named->physics : nullptr;
}

ams_physics ams_simulator_resolve_card(ams_simulator *simulator, const ams_physics *physics,
                                       const double *setting) {
    const ams_physics *card = find_row_card(simulator, physics, setting);
    ams_physics resolved = *physics;
    for (size_t i = 0; i < simulator->process->parameter_count; i++) {
        if (card && !physics->priors[i].pinned) {
            resolved.values[i] = card->values[i];
            resolved.priors[i] = card->priors[i];
        }
        resolved.priors[i].pinned = true;
    }
    return resolved;
}

void ams_simulator_values(ams_simulator *simulator, const ams_physics *physics,
                          const double *setting, double *values) {
    const ams_schema *schema = simulator->schema;
    const ams_physics *card = find_row_card(simulator, physics, setting);
    const size_t count = simulator->process->parameter_count;
    memcpy(values, physics->values, count * sizeof *values);
    for (size_t i = 0; card && i < count; i++)
        values[i] = physics->priors[i].pinned ? values[i] : card->values[i];
    if (simulator->parameter_input_count > 0)
        ams_schema_apply_parameter_columns(schema, setting, values);
}

static ams_status check_values(const ams_process *process, const double *values, ams_error *err) {
    for (size_t i = 0; i < process->parameter_count; i++)
        if (!ams_within(values[i], process->parameters[i].allowed) &&
            !(isnan(values[i]) && process->parameters[i].optional))
            return ams_parameter_check(&process->parameters[i], values[i], err);
    return process->check_parameters ? process->check_parameters(values, err) : AMS_OK;
}

static bool same_cell(const double *a, const double *b, size_t input) {
    return a[input] == b[input] || (isnan(a[input]) && isnan(b[input]));
}

static bool same_values(const ams_simulator *simulator, const double *a, const double *b) {
    for (size_t i = 0; i < simulator->parameter_input_count; i++)
        if (!same_cell(a, b, simulator->parameter_inputs[i]))
            return false;
    const int named = simulator->schema->material;
    return named == AMS_NONE || same_cell(a, b, (size_t)named);
}

static void view_row(ams_simulator *simulator, const double *setting, row_view *row) {
    const ams_process *process = simulator->process;
    const bool same = row->setting && same_values(simulator, row->setting, setting);
    row->setting = setting;
    if (same)
        return;
    ams_error ignored;
    ams_simulator_values(simulator, row->physics, setting, row->values);
    row->valid = check_values(process, row->values, &ignored) == AMS_OK;
    double solved[AMS_MAX_PARAMETERS];
    size_t count = 0;
    for (size_t i = 0; i < process->parameter_count; i++)
        if (process->parameters[i].in_solve)
            solved[count++] = row->values[i];
    row->values_key =
        ams_hash_add_numbers(ams_solver_options_compute_hash(simulator->schema), solved, count);
}

static ams_hash row_key(const ams_simulator *simulator, const row_view *row) {
    return ams_hash_add_numbers(row->values_key, row->setting, simulator->process->input_count);
}

static ams_status check_row(const ams_simulator *simulator, const row_view *row, ams_error *err) {
    const ams_process *process = simulator->process;
    if (!row->valid)
        return check_values(process, row->values, err);
    return process->check_setting ? process->check_setting(row->setting, err) : AMS_OK;
}

static ams_solver *solver_of(ams_simulator *simulator) {
    const ams_process *process = simulator->process;
    if (simulator->solver || !process->create_solver)
        return simulator->solver;
    simulator->solver = process->create_solver(simulator->arena, simulator->schema->solver_options);
    if (process->attach_files)
        process->attach_files(simulator->solver, simulator->schema->files);
    return simulator->solver;
}

static ams_status solve_row(ams_simulator *simulator, const row_view *row, double *state,
                            ams_error *err) {
    const ams_process *process = simulator->process;
    if (!process->solve)
        return AMS_OK;
    return process->solve(solver_of(simulator), row->setting, row->values, state, err);
}

ams_hash ams_simulator_compute_hash(ams_simulator *simulator, const ams_physics *physics,
                                    const double *setting) {
    row_view row = {.physics = physics};
    view_row(simulator, setting, &row);
    return row_key(simulator, &row);
}

ams_status ams_simulator_solve(ams_simulator *simulator, const ams_physics *physics,
                               const double *setting, double *state, ams_error *err) {
    row_view row = {.physics = physics};
    view_row(simulator, setting, &row);
    AMS_TRY(check_row(simulator, &row, err));
    return solve_row(simulator, &row, state, err);
}

void ams_simulator_remember(ams_simulator *simulator, ams_hash hash, const double *state) {
    ams_cache_put(simulator->states, hash, state, simulator->process->state_size);
}

void ams_simulator_attach_states(ams_simulator *simulator, ams_state_source source) {
    simulator->state_source = source;
}

static ams_status load_states_if_due(ams_simulator *simulator, size_t row_count, ams_error *err) {
    const ams_state_source source = simulator->state_source;
    simulator->requested_row_count += row_count;
    if (!source.load || simulator->requested_row_count * STATES_PER_SOLVE < source.state_count)
        return AMS_OK;
    AMS_TRY(source.load(source.context, err));
    simulator->state_source = (ams_state_source){};
    return AMS_OK;
}

static ams_status find_state(ams_simulator *simulator, const row_view *row, double *state,
                             ams_error *err) {
    AMS_TRY(check_row(simulator, row, err));
    const ams_hash key = row_key(simulator, row);
    if (ams_cache_get(simulator->states, key, state, simulator->process->state_size))
        return AMS_OK;
    if (simulator->may_emulate && simulator->emulator &&
        ams_emulator_state(simulator->emulator, row->setting, row->values, state))
        return AMS_OK;
    failure failed;
    if (!ams_cache_get(simulator->failures, key, failed.words, AMS_COUNT_OF(failed.words))) {
        if (solve_row(simulator, row, state, &failed.error) == AMS_OK) {
            ams_simulator_remember(simulator, key, state);
            return AMS_OK;
        }
        if (failed.error.status != AMS_STOPPED)
            ams_cache_put(simulator->failures, key, failed.words, AMS_COUNT_OF(failed.words));
    }
    *err = failed.error;
    return err->status;
}

/* Tells the emulator of the rows that would otherwise be solved. */
static ams_status emulate_class(ams_simulator *simulator, const ams_physics *physics,
                                ams_matrix settings, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_process *process = simulator->process;
    ams_hash_map first_rows = {};
    row_view row = {.physics = physics};
    for (size_t i = 0; i < settings.rows; i++) {
        if ((i + 1) % ROWS_PER_STOP_CHECK == 0)
            AMS_TRY(ams_stop_check(err));
        view_row(simulator, ams_row(settings, i), &row);
        const ams_hash key = row_key(simulator, &row);
        if (check_row(simulator, &row, err) == AMS_OK &&
            ams_hash_map_insert(scratch, &first_rows, key, i) == i &&
            !ams_cache_get(simulator->states, key, simulator->state, process->state_size))
            ams_emulator_add_point(simulator->emulator, row.setting, row.values);
    }
    return ams_emulator_build(simulator->emulator, err);
}

static ams_status prepare_emulation(ams_simulator *simulator, const ams_physics *physics,
                                    ams_matrix settings, ams_error *err) {
    const ams_process *process = simulator->process;
    if (!simulator->emulator)
        simulator->emulator = ams_emulator_create(simulator->arena, process, solver_of(simulator));
    ams_emulator_begin(simulator->emulator,
                       ams_hash_add(ams_physics_compute_hash(physics),
                                    ams_solver_options_compute_hash(simulator->schema)));
    do
        AMS_TRY(emulate_class(simulator, physics, settings, err));
    while (ams_emulator_begin_next_class(simulator->emulator));
    return AMS_OK;
}

static void mark_missing(ams_matrix rows) {
    for (size_t i = 0; i < rows.rows * rows.cols; i++)
        rows.at[i] = NAN;
}

/* Fills `results` with responses, or else with states. */
static ams_status simulate_rows(ams_simulator *simulator, const ams_physics *physics,
                                ams_matrix settings, bool respond, ams_matrix results,
                                ams_error *err) {
    const ams_process *process = simulator->process;
    mark_missing(results);
    if (!process->solve)
        return AMS_OK;
    AMS_TRY(load_states_if_due(simulator, settings.rows, err));
    if (simulator->may_emulate && process->emulation)
        AMS_TRY(prepare_emulation(simulator, physics, settings, err));
    row_view row = {.physics = physics};
    ams_status first = AMS_OK;
    ams_error later;
    for (size_t i = 0; i < settings.rows; i++) {
        if ((i + 1) % ROWS_PER_STOP_CHECK == 0)
            AMS_TRY(ams_stop_check(err));
        view_row(simulator, ams_row(settings, i), &row);
        const ams_status status =
            find_state(simulator, &row, simulator->state, first ? &later : err);
        if (status == AMS_STOPPED)
            return ams_fail(err, AMS_STOPPED, "%s", first ? later.message : err->message);
        if (status != AMS_OK)
            first = first ? first : status;
        else if (respond)
            process->respond(row.setting, row.values, simulator->state, ams_row(results, i));
        else
            memcpy(ams_row(results, i), simulator->state, process->state_size * sizeof(double));
    }
    return first;
}

ams_status ams_simulate(ams_simulator *simulator, const ams_physics *physics, ams_matrix settings,
                        ams_matrix responses, ams_error *err) {
    return simulate_rows(simulator, physics, settings, true, responses, err);
}

ams_status ams_simulate_states(ams_simulator *simulator, const ams_physics *physics,
                               ams_matrix settings, ams_matrix states, ams_error *err) {
    return simulate_rows(simulator, physics, settings, false, states, err);
}

double ams_simulator_compute_response(ams_simulator *simulator, const ams_physics *physics,
                                      const double *setting, size_t response) {
    row_view row = {.physics = physics};
    view_row(simulator, setting, &row);
    return row.valid ? simulator->process->responses[response].compute(solver_of(simulator),
                                                                       setting, row.values)
                     : NAN;
}

ams_status ams_simulate_detail(ams_arena *arena, ams_simulator *simulator,
                               const ams_physics *physics, const ams_detail *detail,
                               const double *setting, ams_matrix *rows, ams_error *err) {
    row_view row = {.physics = physics};
    view_row(simulator, setting, &row);
    AMS_TRY(check_row(simulator, &row, err));
    return detail->compute(arena, solver_of(simulator), setting, row.values, rows, err);
}
