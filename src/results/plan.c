/* Which tables a study has, and what is in their records. */
#include "results/plan.h"

#include <string.h>

#include "base/text.h"
#include "model/model.h"
#include "results/scores.h"

const char *const ams_stage_names[] = {"solve", "tune", "fit", "score"};

static const struct {
    const char *path, *title;
    ams_stage stage;
    bool per_model;
} KINDS[] = {
    [AMS_DESIGN_LABELS] = {"/design/labels", "physics on the design", AMS_SOLVE, false},
    [AMS_DATA_PHYSICS] = {"/data/physics", "physics on the data", AMS_SOLVE, false},
    [AMS_TUNING] = {"/tuning", "grid search", AMS_TUNE, true},
    [AMS_TRIALS] = {"/trials", "trials", AMS_FIT, true},
    [AMS_FINAL_FIT] = {"/models", "final fit", AMS_FIT, true},
    [AMS_SCORES] = {"/scores", "scores", AMS_SCORE, true},
};

const char *ams_plan_path(ams_arena *arena, ams_table_kind kind, size_t model) {
    return KINDS[kind].per_model ? ams_format(arena, "%s/%zu", KINDS[kind].path, model)
                                 : KINDS[kind].path;
}

const char *ams_plan_title(ams_arena *arena, const ams_study *study,
                           const ams_planned_table *table) {
    const char *title = KINDS[table->kind].title;
    return KINDS[table->kind].per_model
               ? ams_format(arena, "%s of %s", title, study->models[table->model].name)
               : title;
}

static void add_table(ams_arena *arena, ams_plan *plan, ams_table_kind kind, size_t model,
                      size_t count) {
    if (count > 0)
        AMS_APPEND(arena, plan->tables, plan->count,
                   (ams_planned_table){kind, KINDS[kind].stage, model,
                                       ams_plan_path(arena, kind, model), count});
}

/* The solve stage does once, on all ranks together, what each rank's fits would
 * otherwise repeat. */
static void add_solves(ams_arena *arena, const ams_study *study, ams_plan *plan) {
    bool design = ams_study_is_sweep(study), data = false;
    for (size_t i = 0; study->schema.process->solve && i < study->model_count; i++) {
        const ams_model_config *config = study->models[i].configs;
        design |= ams_model_get_schedule(config, AMS_ISA_BASELINE).solves_design;
        data |= config->learner->uses_physics;
    }
    add_table(arena, plan, AMS_DESIGN_LABELS, 0, design ? study->design.samples : 0);
    add_table(arena, plan, AMS_DATA_PHYSICS, 0, data ? study->data.x.rows : 0);
}

ams_status ams_plan_make(ams_arena *arena, const ams_study *study, ams_plan *plan, ams_error *err) {
    const size_t splits = study->splits.count;
    *plan = (ams_plan){0};
    add_solves(arena, study, plan);
    for (size_t i = 0; i < study->model_count; i++)
        if (study->models[i].config_count > 1)
            add_table(arena, plan, AMS_TUNING, i, study->models[i].config_count * (splits + 1));
    for (size_t i = 0; i < study->model_count; i++) {
        add_table(arena, plan, AMS_FINAL_FIT, i, 1);
        add_table(arena, plan, AMS_TRIALS, i, splits);
    }
    for (size_t i = 0; i < study->model_count; i++)
        add_table(arena, plan, AMS_SCORES, i, splits > 0 ? study->splits.repeats : 0);
    size_t tasks = 0;
    for (size_t i = 0; i < plan->count; i++)
        tasks += plan->tables[i].count;
    if (tasks > AMS_MAX_TASKS)
        return ams_node_fail(study->tree, err,
                             "the study has %zu tasks, past the limit of %d; use fewer repeats, "
                             "sizes, models or grid points",
                             tasks, AMS_MAX_TASKS);
    return AMS_OK;
}

size_t ams_model_grid_get_curve_length(const ams_model_grid *entry) {
    size_t length = 0;
    for (size_t i = 0; i < entry->config_count; i++)
        length = AMS_MAX(length,
                         ams_model_get_schedule(&entry->configs[i], AMS_ISA_BASELINE).curve_length);
    return length;
}

static size_t learned_size(const ams_study *study, const ams_model_grid *entry) {
    const ams_training_set all = {study->data.x, study->data.y, study->data.own, 0, 0};
    size_t size = 0;
    for (size_t i = 0; i < entry->config_count; i++)
        size = AMS_MAX(size, ams_model_size(&entry->configs[i], &all));
    return size;
}

static ams_axis response_axis(ams_arena *arena, const ams_process *process) {
    ams_column *columns = ams_new(arena, ams_column, process->response_count);
    for (size_t i = 0; i < process->response_count; i++)
        columns[i] = process->responses[i].column;
    return ams_axis_create(arena, columns, process->response_count);
}

size_t ams_plan_fields(ams_arena *arena, const ams_study *study, const ams_planned_table *table,
                       ams_field **fields) {
    const ams_process *process = study->schema.process;
    const ams_model_grid *entry = &study->models[table->model];
    const ams_splits *splits = &study->splits;
    const ams_column *columns = ams_study_columns(arena, &study->schema);
    const ams_axis outputs =
        ams_axis_create(arena, columns + study->data.x.cols, study->data.y.cols);
    const ams_axis responses = response_axis(arena, process), scores = ams_score_axis(arena, study);
    const ams_field config = {"recipe", .width = 1};
    const ams_field curve = {"loss", .width = ams_model_grid_get_curve_length(entry)};
    ams_field *field = *fields = ams_new(arena, ams_field, 6);
    switch (table->kind) {
    case AMS_DESIGN_LABELS:
    case AMS_DATA_PHYSICS:
        *field++ = (ams_field){"responses", 0, responses.count, responses};
        if (!ams_study_is_sweep(study))
            *field++ = (ams_field){"state", .width = process->state_size};
        break;
    case AMS_TUNING:
        *field++ = (ams_field){"error", .width = 1};
        break;
    case AMS_TRIALS:
        *field++ = (ams_field){"value", splits->max_tested, outputs.count, outputs};
        *field++ = (ams_field){"lo", splits->max_tested, outputs.count, outputs};
        *field++ = (ams_field){"hi", splits->max_tested, outputs.count, outputs};
        *field++ = (ams_field){"inconsistency", .width = 1};
        *field++ = config;
        *field++ = curve;
        break;
    case AMS_FINAL_FIT:
        *field++ = config;
        *field++ = curve;
        *field++ = (ams_field){"learned", .width = learned_size(study, entry)};
        break;
    case AMS_SCORES:
        *field++ = (ams_field){"value", splits->size_count, scores.count, scores};
        break;
    }
    return (size_t)(field - *fields);
}

ams_trial ams_trial_at(const ams_study *study, double *record, size_t tested) {
    const size_t outputs = study->schema.output_count, block = study->splits.max_tested * outputs;
    double *rest = record + 3 * block;
    return (ams_trial){{{record, tested, outputs},
                        {record + block, tested, outputs},
                        {record + 2 * block, tested, outputs}},
                       rest,
                       rest + 1,
                       rest + 2};
}

ams_status ams_plan_find(ams_store *store, const char *path, size_t count, ams_stored_table **table,
                         ams_error *err) {
    AMS_TRY(ams_store_table(store, path, table, err));
    return ams_table_count(*table) == count ? AMS_OK : ams_study_damaged(path, err);
}

ams_status ams_plan_read(ams_arena *arena, ams_store *store, const char *path, size_t count,
                         ams_matrix *records, ams_task_state **states, ams_error *err) {
    ams_stored_table *table;
    AMS_TRY(ams_plan_find(store, path, count, &table, err));
    *records = ams_matrix_zeros(arena, count, ams_table_record_size(table));
    ams_task_state *found = ams_new(arena, ams_task_state, count);
    if (states)
        *states = found;
    return ams_table_read(table, 0, count, records->at, found, err);
}

ams_status ams_plan_count_tasks(ams_arena *arena, ams_store *store, const ams_planned_table *table,
                                ams_task_counts *counts, ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_stored_table *stored;
    ams_task_state *states = ams_new(scratch, ams_task_state, table->count);
    AMS_TRY(ams_plan_find(store, table->path, table->count, &stored, err));
    AMS_TRY(ams_table_read(stored, 0, table->count, nullptr, states, err));
    *counts = (ams_task_counts){.reason = ""};
    for (size_t i = 0; i < table->count; i++) {
        counts->done += states[i] == AMS_DONE;
        counts->pending += states[i] == AMS_PENDING;
        if (states[i] == AMS_TASK_FAILED && counts->failed++ == 0)
            AMS_TRY(ams_table_reason(arena, stored, i, &counts->reason, err));
    }
    return AMS_OK;
}

ams_status ams_plan_load_solver_states(ams_store *store, const ams_study *study,
                                       const ams_plan *plan, ams_matrix design,
                                       ams_simulator *simulator, ams_error *err) {
    const ams_process *process = study->schema.process;
    for (size_t t = 0; t < plan->count && plan->tables[t].stage == AMS_SOLVE; t++) {
        AMS_SCRATCH(scratch);
        const ams_planned_table *table = &plan->tables[t];
        const ams_matrix settings = table->kind == AMS_DESIGN_LABELS ? design : study->data.x;
        ams_matrix records;
        ams_task_state *states;
        if (settings.rows != table->count || ams_study_is_sweep(study))
            continue;
        AMS_TRY(ams_plan_read(scratch, store, table->path, table->count, &records, &states, err));
        const bool usable = records.cols == process->response_count + process->state_size;
        for (size_t i = 0; usable && i < table->count; i++)
            if (states[i] == AMS_DONE)
                ams_simulator_remember(
                    simulator,
                    ams_simulator_compute_hash(simulator, &study->physics, ams_row(settings, i)),
                    ams_row(records, i) + process->response_count);
    }
    return AMS_OK;
}
