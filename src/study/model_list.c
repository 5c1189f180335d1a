/* The `models` of a study file, each with the points of its grid search. */
#include <string.h>

#include "base/text.h"
#include "learners/registry.h"
#include "study/loading.h"

static ams_status expand_entry(ams_arena *arena, ams_node *item, ams_node **entry, ams_error *err) {
    const char **keys = nullptr;
    size_t count = 0;
    *entry = item;
    if (item->kind != AMS_MAP) {
        *entry = ams_node_create(arena, AMS_MAP);
        ams_node_put(arena, *entry, "model", item);
    }
    AMS_APPEND(arena, keys, count, "name");
    AMS_APPEND(arena, keys, count, "model");
    for (const char *const *section = ams_keys_list_model_sections(arena); *section; section++)
        AMS_APPEND(arena, keys, count, *section);
    AMS_TRY(ams_node_check_keys(*entry, keys, count, err));
    const ams_node *name = ams_node_get(*entry, "name"), *model = ams_node_get(*entry, "model");
    if (!name && !model)
        return ams_node_fail(item, err, "a model needs a kind, as in {name: wide, model: dnn}");
    ams_node_put(arena, *entry, name && !model ? "model" : "name",
                 ams_node_copy(arena, name ? name : model));
    return AMS_OK;
}

ams_status ams_model_list_expand(ams_arena *arena, ams_node *tree, ams_error *err) {
    ams_node *given = ams_node_get(tree, "models"), *list = ams_node_create(arena, AMS_LIST);
    const size_t count = given->kind == AMS_LIST ? given->count : 1;
    if (count < 1 || count > AMS_MAX_MODELS)
        return ams_node_fail(given, err, "models lists %zu; give from 1 to %d", count,
                             AMS_MAX_MODELS);
    for (size_t i = 0; i < count; i++) {
        ams_node *entry;
        AMS_TRY(
            expand_entry(arena, given->kind == AMS_LIST ? given->items[i] : given, &entry, err));
        ams_node_append(arena, list, entry);
    }
    ams_node_put(arena, tree, "models", list);
    return AMS_OK;
}

/* Sets the switches that `suffix` names, such as "+upd+loss", in any order. */
static bool read_switches(const char *suffix, const ams_decoded_options *options) {
    for (const ams_decoded_options *decoded = options; decoded->table; decoded++)
        for (const ams_study_key *key = decoded->table->keys; key->path; key++) {
            bool *flag = (bool *)((char *)decoded->values + key->offset);
            if (key->type == AMS_KEY_SWITCH && !*flag &&
                strncasecmp(suffix, key->path, strlen(key->path)) == 0) {
                *flag = true;
                return read_switches(suffix + strlen(key->path), options);
            }
        }
    return !*suffix;
}

/* Sets the config's `learner`, and its `options` with the switches alone decoded. */
static ams_status read_learner(ams_arena *arena, const ams_node *node, ams_model_config *config,
                               ams_error *err) {
    const char *text, **names = nullptr;
    size_t count = 0;
    AMS_TRY(ams_node_text(node, &text, err));
    for (const ams_learner *const *known = ams_learners; *known; known++) {
        const ams_learner *learner = config->learner = *known;
        AMS_APPEND(arena, names, count, learner->name);
        if (strncasecmp(text, learner->name, strlen(learner->name)) != 0)
            continue;
        ams_decoded_options *options =
            ams_new(arena, ams_decoded_options, AMS_COUNT_OF(learner->option_tables));
        for (size_t i = 0; learner->option_tables[i]; i++)
            options[i] = (ams_decoded_options){
                learner->option_tables[i], ams_alloc(arena, 1, learner->option_tables[i]->size)};
        config->options = options;
        if (read_switches(text + strlen(learner->name), options))
            return AMS_OK;
    }
    return ams_node_fail(node, err, "unknown model '%s'; %s (`amstudy keys` lists the suffixes)",
                         text, ams_suggest_name(arena, text, names, count));
}

/* A bad value is an error even under a key that no model of the study reads. */
static ams_status check_learner_keys(const ams_schema *schema, const ams_node *tree,
                                     ams_error *err) {
    AMS_SCRATCH(scratch);
    for (const ams_learner *const *learner = ams_learners; *learner; learner++)
        for (const ams_option_table *const *table = (*learner)->option_tables; *table; table++)
            AMS_TRY(ams_keys_decode(scratch, *table, schema, tree,
                                    ams_alloc(scratch, 1, (*table)->size), err));
    return AMS_OK;
}

static ams_status read_config(ams_arena *arena, const ams_study *study, const ams_node *entry,
                              const ams_node *tree, ams_options *general, ams_model_config *config,
                              ams_error *err) {
    const ams_schema *schema = &study->schema;
    AMS_TRY(ams_keys_check(tree, err));
    AMS_TRY(check_learner_keys(schema, tree, err));
    AMS_TRY(ams_keys_decode(arena, &ams_study_option_table, schema, tree, general, err));
    *config = (ams_model_config){.schema = schema,
                                 .use_related = general->use_related,
                                 .use_source = general->use_source,
                                 .design_seed = study->design_seed};
    AMS_TRY(ams_node_text(ams_node_get(entry, "name"), &config->name, err));
    AMS_TRY(read_learner(arena, ams_node_get(entry, "model"), config, err));
    AMS_TRY(ams_physics_read(arena, schema->process, ams_node_get(tree, "physics"), ".",
                             &config->physics, err));
    ams_hash hash = ams_hash_add_text(ams_schema_compute_hash(schema), config->learner->name);
    hash = ams_hash_add(ams_hash_add(ams_hash_add(hash, general->seed), config->use_related),
                        config->use_source);
    for (const ams_decoded_options *options = config->options; options->table; options++) {
        AMS_TRY(ams_keys_decode(arena, options->table, schema, tree, options->values, err));
        hash = ams_keys_hash(hash, options->table, options->values);
    }
    config->hash = config->learner->uses_physics
                       ? ams_hash_add(hash, ams_physics_compute_hash(&config->physics))
                       : hash;
    return AMS_OK;
}

static bool reads_section(const ams_learner *learner, const char *section) {
    const size_t length = strlen(section);
    for (const ams_option_table *const *table = learner->option_tables; *table; table++)
        for (const ams_study_key *key = (*table)->keys; key->path; key++)
            if (strncmp(key->path, section, length) == 0 && key->path[length] == '.')
                return true;
    return learner->uses_physics && strcmp(section, "physics") == 0;
}

/* The study's keys under the entry's. Its physics was resolved whole, and so replaces. */
static ams_node *entry_tree(ams_arena *arena, const ams_node *study, const ams_node *entry) {
    ams_node *tree = ams_node_create(arena, AMS_MAP);
    ams_node_put(arena, tree, "seed", ams_node_copy(arena, ams_node_get(study, "seed")));
    for (const char *const *section = ams_keys_list_model_sections(arena); *section; section++) {
        const ams_node *base = ams_node_get(study, *section), *over = ams_node_get(entry, *section);
        if (over && strcmp(*section, "physics") == 0)
            base = over;
        ams_node_put(arena, tree, *section, ams_node_merge(arena, base, over));
    }
    return tree;
}

/* Brings {network: {l2: [...]}}, which is what --set makes, to {network.l2: [...]}. */
static const ams_node *flatten_grid(ams_arena *arena, const ams_node *grid) {
    ams_node *flat = ams_node_create(arena, AMS_MAP);
    for (size_t i = 0; i < grid->count; i++) {
        const ams_node *item = grid->items[i];
        if (item->kind != AMS_MAP)
            ams_node_put(arena, flat, item->key, ams_node_copy(arena, item));
        for (size_t j = 0; item->kind == AMS_MAP && j < item->count; j++)
            ams_node_put(arena, flat, ams_format(arena, "%s.%s", item->key, item->items[j]->key),
                         ams_node_copy(arena, item->items[j]));
    }
    return flat;
}

/* The axes of the grid that this learner reads, and the number of their combinations. */
static ams_status read_grid(ams_arena *arena, const ams_node *tree, const ams_learner *learner,
                            ams_node *axes, size_t *points, ams_error *err) {
    const ams_node *grid = ams_node_find(tree, "tune.grid");
    *points = 1;
    if (grid && grid->kind != AMS_MAP)
        return ams_node_fail(grid, err, "tune.grid must be a map, as in {network.l2: [0, 0.001]}");
    const ams_node *flat = grid ? flatten_grid(arena, grid) : nullptr;
    for (size_t i = 0; flat && i < flat->count; i++) {
        ams_node *axis = flat->items[i];
        const char *section = ams_format(arena, "%.*s", (int)strcspn(axis->key, "."), axis->key);
        if (axis->kind != AMS_LIST || axis->count == 0 || !strchr(axis->key, '.') ||
            !ams_node_get(tree, section))
            return ams_node_fail(axis, err,
                                 "tune.grid has '%s'; give a model's key and a list of values, as "
                                 "in {network.l2: [0, 0.001]}",
                                 axis->key);
        if (strcmp(axis->key, "physics.material") == 0)
            return ams_node_fail(axis, err,
                                 "tune.grid cannot search the cards; list a model for each, as in "
                                 "{name: pla, model: calibrated, physics: {material: pla}}");
        if (!reads_section(learner, section))
            continue;
        AMS_APPEND(arena, axes->items, axes->count, axis);
        *points *= axis->count;
        if (*points > AMS_MAX_CANDIDATES)
            return ams_node_fail(grid, err, "tune.grid has more than %d points; use fewer values",
                                 AMS_MAX_CANDIDATES);
    }
    return AMS_OK;
}

static ams_status read_entry(ams_arena *arena, const ams_study *study, const ams_node *node,
                             ams_model_grid *entry, ams_error *err) {
    ams_node *tree = entry_tree(arena, study->tree, node), axes = {0};
    ams_options options = {};
    ams_model_config config;
    AMS_TRY(read_config(arena, study, node, tree, &options, &config, err));
    AMS_TRY(read_grid(arena, tree, config.learner, &axes, &entry->config_count, err));
    entry->name = config.name;
    entry->tune_folds = options.tune_folds;
    entry->configs = ams_new(arena, ams_model_config, entry->config_count);
    entry->choices = ams_new(arena, const char *, entry->config_count);
    for (size_t point = 0; point < entry->config_count; point++) {
        const char **settings = ams_new(arena, const char *, axes.count);
        for (size_t i = 0, rest = point; i < axes.count; rest /= axes.items[i++]->count) {
            const ams_node *axis = axes.items[i], *value = axis->items[rest % axis->count];
            ams_node_put_path(arena, tree, axis->key, ams_node_copy(arena, value));
            settings[i] = ams_format(arena, "%s=%s", axis->key, ams_node_brief(arena, value));
        }
        if (axes.count > 0)
            AMS_TRY(read_config(arena, study, node, tree, &options, &config, err));
        entry->configs[point] = config;
        entry->choices[point] = ams_join(arena, settings, axes.count);
    }
    return AMS_OK;
}

static const ams_learner *find_combining_learner() {
    for (const ams_learner *const *learner = ams_learners; *learner; learner++)
        if ((*learner)->combines_models)
            return *learner;
    unreachable();
}

/* A model with a grid search is no member, since its point is chosen outside the fit. Nor is one
 * that borrows its distribution, which has no density of its own to be weighed by. */
static void collect_members(ams_arena *arena, ams_study *study, ams_model_config *config) {
    for (int is_default = 1; is_default >= 0; is_default--)
        for (ams_model_grid *entry = study->models; entry < study->models + study->model_count;
             entry++) {
            if (entry->config_count > 1 || entry->configs->learner->combines_models ||
                entry->configs->learner->interval_learner ||
                (strcmp(entry->name, study->schema.process->default_model) == 0) != is_default ||
                (!is_default && config->member_count == 0))
                continue;
            entry->configs->is_shared = true;
            config->hash =
                ams_hash_add(ams_hash_add_text(config->hash, entry->name), entry->configs->hash);
            AMS_APPEND(arena, config->members, config->member_count, entry->configs);
        }
}

/* Gives each model that combines the others its members. A study that has the process's default
 * model and lists no such model gets one. */
static ams_status add_average(ams_arena *arena, ams_study *study, const ams_node *list,
                              ams_error *err) {
    const char *name = find_combining_learner()->name;
    bool is_listed = false;
    for (size_t i = 0; i < study->model_count; i++) {
        ams_model_config *config = study->models[i].configs;
        is_listed |= config->learner->combines_models || strcmp(config->name, name) == 0;
        if (!config->learner->combines_models)
            continue;
        collect_members(arena, study, config);
        if (config->member_count == 0)
            return ams_node_fail(list->items[i], err,
                                 "%s needs the model %s in the list, without a grid search",
                                 config->name, study->schema.process->default_model);
    }
    if (is_listed || ams_study_is_sweep(study))
        return AMS_OK;
    ams_node *node;
    ams_model_grid *added = &study->models[study->model_count];
    AMS_TRY(expand_entry(arena, ams_node_create_text(arena, name), &node, err));
    AMS_TRY(read_entry(arena, study, node, added, err));
    collect_members(arena, study, added->configs);
    study->model_count += added->configs->member_count > 0;
    return AMS_OK;
}

ams_status ams_model_list_read(ams_arena *arena, ams_study *study, ams_error *err) {
    const ams_node *list = ams_node_get(study->tree, "models");
    study->models = ams_new(arena, ams_model_grid, list->count + 1);
    study->model_count = list->count;
    for (size_t i = 0; i < list->count; i++) {
        AMS_TRY(read_entry(arena, study, list->items[i], &study->models[i], err));
        for (size_t j = 0; j < i; j++)
            if (strcmp(study->models[i].name, study->models[j].name) == 0)
                return ams_node_fail(ams_node_get(list->items[i], "name"), err,
                                     "two models are named '%s'; give one a name of its own, as in "
                                     "{name: other, model: ...}",
                                     study->models[i].name);
    }
    return add_average(arena, study, list, err);
}
