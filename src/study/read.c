/* Reads a study file, and resolves everything in it that points elsewhere. */
#include <libgen.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "io/file.h"
#include "study/loading.h"

/* Without `evaluate.split`, leaving out every group in turn gives way to a few folds. */
enum { MAX_SINGLE_GROUPS = 40, MAX_ROWS_FOR_MANY_FOLDS = 1000, MANY_FOLDS = 10, FEW_FOLDS = 5 };

/* A path in the study file is relative to that file, and one from --set to the current directory
 * if it exists there. */
static ams_status read_path(ams_arena *arena, const ams_node *node, const char *directory,
                            const char **path, ams_error *err) {
    *path = "-"; /* which, unquoted, YAML takes for a list of one empty item */
    if (node->kind != AMS_LIST || node->count != 1 || node->items[0]->kind != AMS_NULL)
        AMS_TRY(ams_node_text(node, path, err));
    const bool as_typed = **path == '/' || strcmp(*path, "-") == 0 || strcmp(directory, ".") == 0 ||
                          (node->line == 0 && access(*path, F_OK) == 0);
    if (!as_typed)
        *path = ams_format(arena, "%s/%s", directory, *path);
    return AMS_OK;
}

static ams_status open_data(ams_arena *arena, const ams_node *node, const char *directory,
                            bool may_be_absent, ams_data_file *file, ams_error *err) {
    const char *path;
    *file = (ams_data_file){0};
    if (!node)
        return AMS_OK;
    const ams_node *name = ams_node_get(node, "file");
    if (!name)
        return ams_node_fail(node, err, "%s needs a file, as in {file: prints.csv}", node->key);
    AMS_TRY(read_path(arena, name, directory, &path, err));
    const bool absent = !ams_file_exists(path);
    if (absent && may_be_absent)
        return AMS_OK;
    if (absent)
        return ams_node_fail(name, err, "there is no file %s; %s", path,
                             strstr(path, "data/public/")
                                 ? "download the public data with postproc/fetch_data.py "
                                   "(installed: amstudy-fetch-data --for STUDY.yaml)"
                                 : "its path counts from the study file's folder");
    file->node = node;
    return ams_csv_read(arena, path, &file->csv, err);
}

/* Where the names under `physics` lead. */
typedef struct {
    const char *directory;
    const ams_overrides *overrides;
} physics_source;

/* Replaces `physics.from` by the calibrated values in that results file. */
static ams_status take_calibration(ams_arena *arena, const ams_process *process,
                                   const physics_source *source, ams_node **physics,
                                   ams_error *err) {
    const ams_node *from = ams_node_get(*physics, "from");
    const char *path;
    const ams_physics *calibrated;
    AMS_TRY(read_path(arena, from, source->directory, &path, err));
    if (source->overrides->load_physics(arena, path, &calibrated, err) != AMS_OK)
        return ams_node_fail(from, err, "%s", err->message);
    if (calibrated->process != process || !calibrated->calibrated)
        return ams_node_fail(from, err,
                             "%s holds no calibrated %s physics; run its study with the model "
                             "`calibrated`",
                             path, process->name);
    const ams_node *material = ams_node_get(*physics, "material");
    const bool overridden = material && from->line == 0 && material->line > 0; /* by --set */
    if (material && !overridden &&
        (material->kind != AMS_SCALAR ||
         ams_label_code(material->text) != ams_label_code(calibrated->material)))
        return ams_node_fail(from, err,
                             "%s was fitted with the card %s, but physics.material names another; "
                             "keep one of the two",
                             path, calibrated->material);
    ams_node_put(arena, *physics, "material", nullptr);
    ams_node_put(arena, *physics, "from", nullptr);
    *physics = ams_node_merge(arena, ams_physics_describe(arena, calibrated), *physics);
    return AMS_OK;
}

/* Spells out the `physics` of a study or an entry, over `base`. */
static ams_status resolve_physics(ams_arena *arena, const ams_process *process,
                                  const physics_source *source, const ams_node *base,
                                  ams_node *owner, ams_error *err) {
    const ams_node *own = ams_node_get(owner, "physics");
    ams_node *node = base || own ? ams_node_merge(arena, base, own) : nullptr;
    if (ams_node_get(own, "material") && !ams_node_get(own, "from"))
        ams_node_put(arena, node, "from", nullptr);
    if (ams_node_get(own, "from") && !ams_node_get(own, "material"))
        ams_node_put(arena, node, "material", nullptr);
    if (ams_node_get(node, "from"))
        AMS_TRY(take_calibration(arena, process, source, &node, err));
    ams_physics physics;
    AMS_TRY(ams_physics_read(arena, process, node, source->directory, &physics, err));
    ams_node_put(arena, owner, "physics", ams_physics_describe(arena, &physics));
    return AMS_OK;
}

static ams_status resolve_models(ams_arena *arena, const ams_process *process,
                                 const physics_source *source, ams_node *tree, ams_error *err) {
    AMS_TRY(ams_model_list_expand(arena, tree, err));
    const ams_node *models = ams_node_get(tree, "models"), *base = ams_node_get(tree, "physics");
    for (size_t i = 0; i < models->count; i++)
        if (ams_node_get(models->items[i], "physics"))
            AMS_TRY(resolve_physics(arena, process, source, base, models->items[i], err));
    return resolve_physics(arena, process, source, nullptr, tree, err);
}

/* Before the first print, a study that names no material is of the related rows' only one. */
static void adopt_related_material(ams_arena *arena, const ams_study *study, ams_node *tree) {
    if (study->data.own > 0 || ams_node_find(tree, "physics.material") ||
        ams_node_find(tree, "physics.from"))
        return;
    const ams_labels materials =
        ams_study_list_materials(arena, study, study->data.x.rows, (ams_matrix){});
    const char *card = materials.count == 1 && study->data.x.rows > 0
                           ? ams_physics_card_for(study->schema.process, materials.items->text)
                           : nullptr;
    if (card)
        ams_node_put_path(arena, tree, "physics.material", ams_node_create_text(arena, card));
}

/* Without `evaluate.split`, the other keys say which is meant. */
static void choose_split(ams_arena *arena, const ams_node *evaluate, const ams_data *data,
                         ams_node *tree) {
    if (ams_node_get(evaluate, "split") || ams_node_get(evaluate, "folds") ||
        ams_node_get(evaluate, "shots"))
        return;
    const size_t own = data->own;
    ams_role *roles = memset(ams_new(arena, ams_role, own), AMS_TRAIN, own);
    if (ams_node_get(evaluate, "test_size"))
        ams_node_put_path(arena, tree, "evaluate.split", ams_node_create_text(arena, "random"));
    else if (ams_grouping_create(arena, data->groups, roles, own).count > MAX_SINGLE_GROUPS)
        ams_node_put_path(
            arena, tree, "evaluate.folds",
            ams_node_create_number(arena, own > MAX_ROWS_FOR_MANY_FOLDS ? FEW_FOLDS : MANY_FOLDS));
}

static ams_status read_tree(ams_arena *arena, const char *path, const ams_overrides *overrides,
                            ams_node **tree, ams_error *err) {
    AMS_TRY(ams_yaml_read(arena, path, tree, err));
    if ((*tree)->kind != AMS_MAP)
        return ams_node_fail(*tree, err,
                             "a study is a map of keys, such as `process: fff`; `amstudy init` "
                             "writes one");
    for (size_t i = 0; i < overrides->assignment_count; i++)
        AMS_TRY(ams_yaml_assign(arena, *tree, overrides->assignments[i], err));
    if (overrides->solver_options)
        ams_node_put(arena, *tree, "solver_options",
                     ams_node_create_text(arena, overrides->solver_options));
    return ams_keys_check(*tree, err);
}

static ams_status add_defaults(ams_arena *arena, const ams_process *process, const ams_node *given,
                               ams_node **tree, ams_error *err) {
    ams_node *defaults;
    AMS_TRY(ams_keys_defaults(arena, process, &defaults, err));
    if (!ams_tree_has_data_file(given)) {
        if (!process->solve)
            return ams_node_fail(given, err, "the study has no data; add `data: {file: ...}`");
        ams_node_put(arena, defaults, "models", ams_node_create_text(arena, "physics"));
    }
    /* Merging twice keeps the user's order of keys, and their place for messages. */
    *tree = ams_node_merge(arena, given, ams_node_merge(arena, defaults, given));
    for (size_t i = 0; i < (*tree)->count; i++)
        if (!ams_node_get(given, (*tree)->items[i]->key)) {
            (*tree)->items[i]->origin = given->origin;
            (*tree)->items[i]->line = given->line;
        }
    return AMS_OK;
}

/* A sweep has the responses that need a calibration only if it takes one, or names them. */
static void sweep_calibrated_responses(ams_arena *arena, const ams_process *process,
                                       ams_node *tree) {
    ams_node *outputs = ams_node_create(arena, AMS_LIST);
    bool needs_calibration = false;
    for (size_t i = 0; i < process->response_count; i++) {
        const ams_response *response = &process->responses[i];
        needs_calibration |= response->needs_calibration;
        if (response->simulated)
            ams_node_append(arena, outputs, ams_node_create_text(arena, response->column.name));
    }
    if (needs_calibration && ams_node_find(tree, "physics.from") && !ams_tree_has_data_file(tree) &&
        !ams_node_get(tree, "outputs"))
        ams_node_put(arena, tree, "outputs", outputs);
}

/* With data, the models learn what a label that the physics does not know means. A sweep cannot. */
static ams_status check_swept_choices(const ams_study *study, const ams_domain *domain,
                                      ams_error *err) {
    const ams_schema *schema = &study->schema;
    for (size_t i = 0; ams_study_is_sweep(study) && i < schema->input_count; i++) {
        const ams_input *input = &schema->inputs[i];
        if (input->parameter == AMS_NONE || input->column.kind != AMS_LABEL)
            continue;
        const ams_parameter *parameter = &schema->process->parameters[input->parameter];
        const double *first = input->levels ? input->levels : &domain->ranges[i].lo;
        for (const double *level = first; (input->levels || level == first) && !isnan(*level);
             level++)
            if (isnan(ams_parameter_find_choice(parameter, *level)))
                return ams_node_fail(
                    ams_node_get(ams_node_get(study->tree, "inputs"), parameter->name), err,
                    "the physics knows no %s '%s'; `amstudy keys` lists the choices",
                    parameter->name, ams_labels_text(study->data.labels, *level));
    }
    return AMS_OK;
}

/* Without data, nothing but the study file can give an input its range. */
static ams_status check_ranges(ams_arena *arena, const ams_study *study, bool inputs_open,
                               ams_error *err) {
    const ams_schema *schema = &study->schema;
    const ams_domain domain = ams_study_create_box(arena, study);
    const ams_node *inputs = ams_node_get(study->tree, "inputs");
    const char **known = nullptr;
    size_t count = 0;
    for (size_t i = 0; i < schema->process->input_count; i++)
        AMS_APPEND(arena, known, count, schema->process->inputs[i].name);
    for (size_t i = 0; i < schema->process->parameter_count; i++)
        AMS_APPEND(arena, known, count, schema->process->parameters[i].name);
    bool has_setting = false;
    for (size_t i = schema->input_count; i-- > 0;) {
        has_setting |= (int)i != schema->source && !isnan(domain.ranges[i].lo);
        const ams_input *input = &schema->inputs[i];
        const char *name = input->column.name;
        if ((int)i > schema->source && input->parameter == AMS_NONE &&
            !ams_tree_has_data_file(study->tree))
            return ams_node_fail(ams_node_get(inputs, name), err,
                                 "the physics has no input '%s'; %s", name,
                                 ams_suggest_name(arena, name, known, count));
        if (isnan(domain.ranges[i].lo) && !input->column.optional && !inputs_open)
            return ams_node_fail(inputs, err,
                                 "no measured row gives %s a range; add it to inputs, as a value "
                                 "or as [lowest, highest]",
                                 name);
    }
    if (inputs_open)
        return AMS_OK;
    if (!has_setting)
        return ams_node_fail(
            inputs, err,
            "the study has no setting; give one of %s, under inputs or as a column of the data",
            ams_join(arena, known, schema->process->input_count));
    AMS_TRY(check_swept_choices(study, &domain, err));
    if (ams_domain_check_feasible(&domain, err) != AMS_OK)
        return ams_node_fail(inputs, err, "%s", err->message);
    if (schema->constraint_count == 0)
        return AMS_OK;
    const ams_domain constrained = ams_study_domain(arena, study);
    return ams_domain_check_feasible(&constrained, err);
}

static ams_status check_swept_outputs(const ams_study *study, ams_error *err) {
    const ams_schema *schema = &study->schema;
    for (size_t i = 0; ams_study_is_sweep(study) && i < schema->output_count; i++) {
        const ams_output *output = &schema->outputs[i];
        if (output->response == AMS_NONE || !schema->process->responses[output->response].simulated)
            return ams_node_fail(ams_node_get(study->tree, "outputs"), err,
                                 "the physics does not give %s; take it out of outputs, or add "
                                 "`data: {file: ...}` with its measurements",
                                 output->column.name);
        if (schema->process->responses[output->response].needs_calibration &&
            !study->physics.calibrated)
            return ams_node_fail(ams_node_get(study->tree, "outputs"), err,
                                 "%s needs a calibration; add `data: {file: ...}` with its "
                                 "measurements, or `physics: {from: FIT.h5}`",
                                 output->column.name);
    }
    return AMS_OK;
}

static ams_status check_models(const ams_study *study, ams_error *err) {
    const ams_training_set all = ams_study_get_final_training_set(study);
    const ams_node *listed = ams_node_get(study->tree, "models");
    for (size_t i = 0; i < listed->count; i++) {
        const ams_model_grid *entry = &study->models[i];
        const ams_node *place = ams_node_get(listed->items[i], "model");
        const ams_learner *learner = entry->configs->learner;
        if (ams_study_is_sweep(study) && (!learner->needs_no_data || entry->config_count > 1))
            return ams_node_fail(place, err, "%s learns from measurements; add `data: {file: ...}`",
                                 entry->name);
        if (!study->schema.process->solve && learner->requires_physics)
            return ams_node_fail(place, err,
                                 "%s needs built-in physics, and a table has none; use gp, or "
                                 "dnn+upd+hyb to learn from your own simulator's column",
                                 entry->name);
        for (size_t j = 0; learner->check && j < entry->config_count; j++)
            if (learner->check(&entry->configs[j], &all, err) != AMS_OK)
                return ams_node_fail(place, err, "%s: %s", entry->name, err->message);
    }
    return AMS_OK;
}

ams_status ams_study_read(ams_arena *arena, const char *path, const ams_overrides *overrides,
                          const ams_study **loaded, ams_error *err) {
    const char *directory = dirname(ams_format(arena, "%s", path));
    const bool before_data = overrides->before_data;
    const ams_process *process;
    ams_node *given, *tree;
    ams_data_file file, related;
    AMS_TRY(read_tree(arena, path, overrides, &given, err));
    AMS_TRY(ams_process_read(given, &process, err));
    AMS_TRY(add_defaults(arena, process, given, &tree, err));
    sweep_calibrated_responses(arena, process, tree);
    AMS_TRY(open_data(arena, ams_node_get(tree, "data"), directory, before_data, &file, err));
    AMS_TRY(open_data(arena, ams_node_get(tree, "related"), directory, before_data, &related, err));
    ams_study *study = ams_new(arena, ams_study, 1);
    const ams_data *data = &study->data;
    *study = (ams_study){tree, .data.labels = ams_new(arena, ams_labels, 1)};
    *loaded = study;
    AMS_TRY(ams_columns_discover(arena, process, tree,
                                 ams_node_get(tree, "data") ? &file : &related, study, err));
    study->schema.files = ams_file_set_create(arena, directory);
    AMS_TRY(ams_schema_read_values(arena, tree, &study->schema, data->labels, err));
    AMS_TRY(ams_data_read(arena, &file, &related, before_data, study, err));
    AMS_TRY(ams_study_select_card(arena, study, tree, err));
    adopt_related_material(arena, study, tree);
    AMS_TRY(resolve_models(arena, process, &(physics_source){directory, overrides}, tree, err));
    if (before_data)
        ams_node_put_path(arena, tree, "evaluate.split", ams_node_create_text(arena, "none"));
    else
        choose_split(arena, ams_node_get(given, "evaluate"), data, tree);
    AMS_TRY(ams_study_finish(arena, study, err));
    AMS_TRY(ams_splits_make(arena, &study->evaluation, ams_node_get(tree, "evaluate"), data->groups,
                            data->own, data->x.rows, ams_hash_add_text(study->seed, "splits"),
                            &study->splits, err));
    AMS_TRY(check_ranges(arena, study, overrides->inputs_open, err));
    if (before_data)
        return AMS_OK;
    AMS_TRY(check_swept_outputs(study, err));
    return check_models(study, err);
}
