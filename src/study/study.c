/* From a resolved tree to a study, and the views of it that every stage takes. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "study/column_roles.h"
#include "study/loading.h"

ams_status ams_process_read(const ams_node *tree, const ams_process **process, ams_error *err) {
    AMS_SCRATCH(scratch);
    const char **names = nullptr;
    size_t count = 0;
    for (const ams_process *const *known = ams_processes; *known; known++)
        AMS_APPEND(scratch, names, count, (*known)->name);
    if (!ams_node_get(tree, "process"))
        return ams_node_fail(tree, err, "the study has no process; add `process:` with one of %s",
                             ams_join(scratch, names, count));
    AMS_APPEND(scratch, names, count, nullptr);
    int index;
    AMS_TRY(ams_node_choice(ams_node_get(tree, "process"), names, &index, err));
    *process = ams_processes[index];
    return AMS_OK;
}

static ams_status read_simulated(ams_study *study, const char *path, ams_error *err) {
    bool simulated = false;
    if (ams_node_find(study->tree, path))
        AMS_TRY(ams_node_flag(ams_node_find(study->tree, path), &simulated, err));
    study->simulated |= simulated;
    return AMS_OK;
}

static ams_status read_solver_options(ams_study *study, ams_error *err) {
    const ams_node *node = ams_node_get(study->tree, "solver_options");
    const char *options = "";
    if (node)
        AMS_TRY(ams_node_text(node, &options, err));
    const ams_process *process = study->schema.process;
    if (!process->check_solver_options || !options[strspn(options, " ")])
        return AMS_OK;
    study->schema.solver_options = options;
    return process->check_solver_options(options, err);
}

static ams_matrix get_own_settings(const ams_study *study) {
    return ams_matrix_slice(study->data.x, 0, study->data.own);
}

static void bind_derived_columns(ams_arena *arena, const ams_schema *schema,
                                 ams_csv_layout *layout) {
    const ams_csv_table csv = {.cols = layout->header_count, .headers = layout->headers};
    layout->derived_fields = ams_new(arena, int, schema->derived_count);
    for (size_t d = 0; d < schema->derived_count; d++) {
        layout->derived_fields[d] = AMS_NONE;
        for (size_t field = 0; field < csv.cols; field++) {
            bool is_match = ams_field_has_name(&csv, field, schema->derived[d].column.name);
            for (size_t i = 0; is_match && i < schema->input_count + schema->output_count; i++)
                is_match = layout->bindings[i].field != (int)field;
            if (is_match)
                layout->derived_fields[d] = (int)field;
        }
    }
}

/* Reads what the search needs, once the columns and rows are final. */
static ams_status read_search_domain(ams_arena *arena, ams_study *study, ams_error *err) {
    ams_schema *schema = &study->schema;
    for (size_t i = 0; i < schema->input_count; i++)
        schema->inputs[i].log_scale =
            ams_schema_infer_log_scale(schema, i, get_own_settings(study));
    ams_study_add_computed_responses(arena, study);
    AMS_TRY(ams_schema_read_expressions(arena, study->tree, &study->schema, err));
    bind_derived_columns(arena, schema, &study->data.csv_layout);
    return AMS_OK;
}

/* An input that the process can assume stays optional only if the study leaves it unreported. */
static void mark_unreported_inputs(ams_study *study) {
    const ams_matrix x = get_own_settings(study);
    for (size_t i = 0; i < study->schema.input_count; i++) {
        ams_input *input = &study->schema.inputs[i];
        if (ams_input_may_be_absent(&study->schema, i))
            input->column.optional = x.rows > 0 ? ams_matrix_stats(x, i).count < x.rows
                                                : isnan(input->declared.lo) && isnan(input->fill);
    }
}

ams_status ams_study_finish(ams_arena *arena, ams_study *study, ams_error *err) {
    const ams_node *tree = study->tree;
    ams_options options = {};
    mark_unreported_inputs(study);
    AMS_TRY(read_solver_options(study, err));
    AMS_TRY(ams_schema_read_trends(arena, tree, &study->schema, err));
    AMS_TRY(ams_physics_read(arena, study->schema.process, ams_node_get(tree, "physics"), ".",
                             &study->physics, err));
    study->schema.parameter_values = study->physics.values;
    ams_study_assign_own_card(arena, study);
    AMS_TRY(read_search_domain(arena, study, err));
    AMS_TRY(ams_keys_decode(arena, &ams_study_option_table, &study->schema, tree, &options, err));
    AMS_TRY(ams_keys_decode(arena, &ams_design_option_table, &study->schema, tree, &study->design,
                            err));
    AMS_TRY(read_simulated(study, "data.simulated", err));
    AMS_TRY(read_simulated(study, "related.simulated", err));
    study->seed = options.seed;
    study->evaluation = options.evaluation;
    study->design_seed = ams_hash_add_text(options.seed, "design");
    return ams_model_list_read(arena, study, err);
}

ams_domain ams_study_domain(ams_arena *arena, const ams_study *study) {
    return ams_domain_create_constrained(arena, &study->schema, get_own_settings(study));
}

ams_domain ams_study_create_box(ams_arena *arena, const ams_study *study) {
    return ams_domain_create(arena, &study->schema, get_own_settings(study));
}

static ams_matrix get_representative_settings(const ams_study *study) {
    const ams_matrix settings = study->data.representative_settings;
    return settings.rows > 0 ? settings : get_own_settings(study);
}

ams_domain ams_study_create_request_box(ams_arena *arena, const ams_study *study) {
    return ams_domain_create(arena, &study->schema, get_representative_settings(study));
}

const ams_coverage *ams_study_create_coverage(ams_arena *arena, const ams_study *study) {
    return ams_coverage_create(arena, &study->schema, get_representative_settings(study));
}

bool *ams_study_find_extrapolated(ams_arena *arena, const ams_study *study, ams_matrix x) {
    AMS_SCRATCH(scratch);
    const ams_coverage *coverage = ams_study_create_coverage(scratch, study);
    bool *is_extrapolated = ams_new(arena, bool, x.rows);
    for (size_t i = 0; i < x.rows; i++)
        is_extrapolated[i] = ams_coverage_is_extrapolated(coverage, ams_row(x, i));
    return is_extrapolated;
}

ams_isolated_setting *ams_study_find_isolated_settings(ams_arena *arena, const ams_study *study,
                                                       size_t *count) {
    return ams_settings_find_isolated(arena, &study->schema, get_own_settings(study), count);
}

ams_training_set ams_study_create_training_set(ams_arena *arena, const ams_study *study,
                                               const ams_role *roles, size_t repeat) {
    AMS_SCRATCH(scratch);
    const ams_data *data = &study->data;
    size_t *listed = ams_new(scratch, size_t, data->x.rows);
    const size_t own = ams_roles_list(roles, data->x.rows, AMS_TRAIN, listed);
    const size_t count = own + ams_roles_list(roles, data->x.rows, AMS_RELATED, listed + own);
    return ams_training_set_create(ams_matrix_take(arena, data->x, listed, count),
                                   ams_matrix_take(arena, data->y, listed, count), own,
                                   ams_hash_add(study->seed, repeat));
}

ams_training_set ams_study_get_final_training_set(const ams_study *study) {
    const ams_data *data = &study->data;
    return ams_training_set_create(data->x, data->y, data->own, ams_hash_add(study->seed, 0));
}

ams_matrix ams_study_tested(ams_arena *arena, ams_matrix data, const ams_role *roles) {
    AMS_SCRATCH(scratch);
    size_t *listed = ams_new(scratch, size_t, data.rows);
    return ams_matrix_take(arena, data, listed, ams_roles_list(roles, data.rows, AMS_TEST, listed));
}
