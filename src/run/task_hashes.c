/* The key of every task. Each hashes what its result depends on and nothing else, which is what
 * lets --update keep it. */
#include "results/plan.h"

typedef struct {
    const ams_study *study;
    ams_matrix design;
    ams_hash program;        /* the version and the solver's options */
    ams_hash *training_sets; /* [splits + 1]: the training rows, the seed and the instruction set */
    ams_hash *groups;        /* [splits + 1]: how a grid search would fold those rows */
    ams_hash *tests;         /* [splits + 1]: the tested settings */
    ams_hash *answers; /* [splits + 1]: their measurements, which only a score may depend on */
} task_hash_inputs;

static const ams_hash *hash_rows(ams_arena *arena, ams_matrix m) {
    ams_hash *task_hashes = ams_new(arena, ams_hash, m.rows);
    for (size_t row = 0; row < m.rows; row++)
        task_hashes[row] = ams_hash_add_numbers(0, ams_row(m, row), m.cols);
    return task_hashes;
}

static void hash_splits(ams_arena *arena, task_hash_inputs *hashes, ams_isa isa) {
    AMS_SCRATCH(scratch);
    const ams_study *study = hashes->study;
    const ams_splits *splits = &study->splits;
    const ams_data *data = &study->data;
    const ams_hash *x = hash_rows(scratch, data->x), *y = hash_rows(scratch, data->y);
    const ams_hash *groups = hash_rows(scratch, (ams_matrix){data->groups, data->own, 1});
    const ams_hash common = ams_hash_add(ams_hash_add(hashes->program, isa), study->seed);
    hashes->training_sets = ams_new(arena, ams_hash, splits->count + 1);
    hashes->groups = ams_new(arena, ams_hash, splits->count + 1);
    hashes->tests = ams_new(arena, ams_hash, splits->count + 1);
    hashes->answers = ams_new(arena, ams_hash, splits->count + 1);
    for (size_t i = 0; i <= splits->count; i++) {
        const ams_role *roles = ams_split_roles(splits, i);
        ams_hash settings[AMS_ROLE_COUNT] = {0}, measurements[AMS_ROLE_COUNT] = {0};
        for (size_t row = 0; row < splits->rows; row++) {
            settings[roles[row]] = ams_hash_add(settings[roles[row]], x[row]);
            measurements[roles[row]] = ams_hash_add(measurements[roles[row]], y[row]);
            if (roles[row] == AMS_TRAIN)
                hashes->groups[i] = ams_hash_add(hashes->groups[i], groups[row]);
        }
        ams_hash training = ams_hash_add(common, ams_split_repeat(splits, i));
        training =
            ams_hash_add(ams_hash_add(training, settings[AMS_TRAIN]), measurements[AMS_TRAIN]);
        training =
            ams_hash_add(ams_hash_add(training, settings[AMS_RELATED]), measurements[AMS_RELATED]);
        hashes->training_sets[i] = training;
        hashes->tests[i] = settings[AMS_TEST];
        hashes->answers[i] = measurements[AMS_TEST];
    }
}

static ams_hash hash_tuning_task(const task_hash_inputs *hashes, const ams_model_grid *entry,
                                 size_t config, size_t split) {
    const ams_hash hash = ams_hash_add(hashes->training_sets[split], entry->configs[config].hash);
    return ams_hash_add(ams_hash_add(hash, hashes->groups[split]), entry->tune_folds);
}

static ams_hash hash_fit_task(const task_hash_inputs *hashes, const ams_model_grid *entry,
                              size_t split) {
    ams_hash hash = ams_hash_add(hashes->training_sets[split], hashes->tests[split]);
    for (size_t i = 0; i < entry->config_count; i++)
        hash =
            ams_hash_add(hash, entry->config_count > 1 ? hash_tuning_task(hashes, entry, i, split)
                                                       : entry->configs[i].hash);
    return hash;
}

static ams_hash hash_score_task(const task_hash_inputs *hashes, const ams_model_grid *entry,
                                size_t repeat) {
    const size_t count = ams_splits_per_repeat(&hashes->study->splits);
    ams_hash hash = hashes->study->splits.folds;
    for (size_t split = repeat * count; split < (repeat + 1) * count; split++)
        hash = ams_hash_add(ams_hash_add(hash, hashes->answers[split]),
                            hash_fit_task(hashes, entry, split));
    return hash;
}

static ams_hash hash_physics(const task_hash_inputs *hashes) {
    const ams_schema *schema = &hashes->study->schema;
    ams_hash hash =
        ams_hash_add(hashes->program, ams_physics_compute_hash(&hashes->study->physics));
    for (size_t i = 0; i < schema->input_count; i++)
        hash = ams_hash_add_text(hash, schema->inputs[i].column.name);
    return hash;
}

static void hash_table(const task_hash_inputs *hashes, const ams_planned_table *table,
                       ams_hash *task_hashes) {
    const ams_study *study = hashes->study;
    const ams_model_grid *entry = &study->models[table->model];
    const ams_matrix settings = table->kind == AMS_DESIGN_LABELS ? hashes->design : study->data.x;
    const ams_hash physics = hash_physics(hashes);
    const size_t splits = study->splits.count;
    for (size_t i = 0; i < table->count; i++)
        switch (table->kind) {
        case AMS_DESIGN_LABELS:
        case AMS_DATA_PHYSICS:
            task_hashes[i] = ams_hash_add_numbers(physics, ams_row(settings, i), settings.cols);
            break;
        case AMS_TUNING:
            task_hashes[i] = hash_tuning_task(hashes, entry, i / (splits + 1), i % (splits + 1));
            break;
        case AMS_TRIALS:
            task_hashes[i] = hash_fit_task(hashes, entry, i);
            break;
        case AMS_FINAL_FIT:
            task_hashes[i] = hash_fit_task(hashes, entry, splits);
            break;
        case AMS_SCORES:
            task_hashes[i] = hash_score_task(hashes, entry, i);
            break;
        }
}

static ams_status add_design(ams_arena *arena, task_hash_inputs *hashes, ams_constants *constants,
                             ams_error *err) {
    const ams_study *study = hashes->study;
    const ams_domain domain = /* a network pre-trains on the box */
        ams_study_is_sweep(study) ? ams_study_domain(arena, study)
                                  : ams_study_create_box(arena, study);
    AMS_TRY(ams_domain_design(arena, &domain, (ams_sampling)study->design.method,
                              study->design.samples, study->design_seed, &hashes->design, err));
    const ams_axis inputs =
        ams_axis_create(arena, ams_study_columns(arena, &study->schema), hashes->design.cols);
    AMS_APPEND(arena, constants->items, constants->count,
               (ams_constant){"/design/settings", AMS_FLOAT64, hashes->design.at,
                              hashes->design.rows, inputs.count, inputs});
    return AMS_OK;
}

ams_status ams_plan_layout(ams_arena *arena, const ams_study *study, const ams_plan *plan,
                           ams_isa isa, ams_layout *layout, ams_error *err) {
    task_hash_inputs hashes = {
        study,
        .program = ams_hash_add_text(ams_solver_options_compute_hash(&study->schema), AMS_VERSION)};
    ams_constants constants = {0};
    ams_table_layout *tables = ams_new(arena, ams_table_layout, plan->count);
    ams_study_save(arena, study, &constants);
    hash_splits(arena, &hashes, isa);
    for (size_t i = 0; i < plan->count; i++) {
        const ams_planned_table *table = &plan->tables[i];
        if (table->kind == AMS_DESIGN_LABELS)
            AMS_TRY(add_design(arena, &hashes, &constants, err));
        ams_hash *task_hashes = ams_new(arena, ams_hash, table->count);
        ams_field *fields;
        const size_t field_count = ams_plan_fields(arena, study, table, &fields);
        hash_table(&hashes, table, task_hashes);
        tables[i] = (ams_table_layout){table->path, table->count, task_hashes, fields, field_count};
    }
    *layout = (ams_layout){constants.items, tables, constants.count, plan->count, isa};
    return AMS_OK;
}
