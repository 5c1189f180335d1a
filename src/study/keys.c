#include "study/keys.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "learners/registry.h"
#include "study/loading.h"

static void append_keys(ams_arena *arena, const ams_option_table *table, ams_study_key **keys,
                        size_t *count) {
    for (const ams_study_key *key = table->keys; key->path; key++) {
        bool skipped = key->type == AMS_KEY_SWITCH;
        for (size_t i = 0; i < *count; i++)
            skipped |= (*keys)[i].path == key->path; /* learners may share a table */
        if (!skipped)
            AMS_APPEND(arena, *keys, *count, *key);
    }
}

const ams_study_key *ams_keys_list(ams_arena *arena) {
    ams_study_key *keys = nullptr;
    size_t count = 0;
    append_keys(arena, &ams_study_option_table, &keys, &count);
    append_keys(arena, &ams_design_option_table, &keys, &count);
    for (const ams_learner *const *learner = ams_learners; *learner; learner++)
        for (const ams_option_table *const *table = (*learner)->option_tables; *table; table++)
            append_keys(arena, *table, &keys, &count);
    AMS_APPEND(arena, keys, count, (ams_study_key){});
    return keys;
}

/* Appends the names in `keys` that may follow `prefix`, which is "" or "section.". */
static void append_names(ams_arena *arena, const ams_study_key *keys, const char *prefix,
                         const char ***names, size_t *count) {
    for (const ams_study_key *key = keys; key->path; key++) {
        if (strncmp(key->path, prefix, strlen(prefix)) != 0)
            continue;
        const char *rest = key->path + strlen(prefix);
        const char *name = ams_format(arena, "%.*s", (int)strcspn(rest, "."), rest);
        if (*count == 0 || strcmp((*names)[*count - 1], name) != 0)
            AMS_APPEND(arena, *names, *count, name);
    }
}

const char *const *ams_keys_list_model_sections(ams_arena *arena) {
    static const char *const general[] = {"physics", "use_related", "use_source", "tune"};
    const ams_study_key *keys = ams_keys_list(arena);
    const char **names = nullptr;
    size_t count = 0;
    for (size_t i = 0; i < AMS_COUNT_OF(general); i++)
        AMS_APPEND(arena, names, count, general[i]);
    while (keys->path != ams_design_option_table.keys->path)
        keys++;
    append_names(arena, keys, "", &names, &count);
    AMS_APPEND(arena, names, count, nullptr);
    return names;
}

ams_status ams_keys_check(const ams_node *tree, ams_error *err) {
    AMS_SCRATCH(scratch);
    const char **names = nullptr;
    const ams_study_key *keys = ams_keys_list(scratch);
    size_t count = 0;
    append_names(scratch, keys, "", &names, &count);
    AMS_TRY(ams_node_check_keys(tree, names, count, err));
    for (size_t i = 0; i < tree->count; i++) {
        const ams_node *section = tree->items[i];
        count = 0;
        append_names(scratch, keys, ams_format(scratch, "%s.", section->key), &names, &count);
        if (count > 0 && section->kind != AMS_NULL)
            AMS_TRY(ams_node_check_keys(section, names, count, err));
    }
    return AMS_OK;
}

ams_status ams_keys_defaults(ams_arena *arena, const ams_process *process, ams_node **defaults,
                             ams_error *err) {
    ams_node *tree = ams_node_create(arena, AMS_MAP), *node;
    for (const ams_study_key *key = ams_keys_list(arena); key->path; key++)
        if (key->fallback) {
            AMS_TRY(ams_yaml_parse(arena, key->fallback, "defaults", &node, err));
            ams_node_put_path(arena, tree, key->path, node);
        }
    AMS_TRY(ams_yaml_parse(arena, process->defaults, "defaults", &node, err));
    *defaults = ams_node_merge(arena, tree, node);
    return AMS_OK;
}

static ams_status decode_number(const ams_study_key *key, const ams_node *node, double *value,
                                ams_error *err) {
    AMS_TRY(ams_node_number(node, value, err));
    const bool whole = key->type == AMS_KEY_COUNT || key->type == AMS_KEY_COUNTS;
    if (!ams_within(*value, key->allowed) || (whole && *value != floor(*value)))
        return ams_node_fail(node, err, "%s is %s; give a %snumber from %.15g to %.15g", key->path,
                             node->text, whole ? "whole " : "", key->allowed.lo, key->allowed.hi);
    return AMS_OK;
}

/* One number serves as a list of one. */
static ams_status decode_list(ams_arena *arena, const ams_study_key *key, const ams_node *node,
                              void *field, ams_error *err) {
    const size_t count = node->kind == AMS_LIST ? node->count : 1;
    if (key->length.hi > 0 && !ams_within((double)count, key->length))
        return ams_node_fail(node, err, "%s has %zu values; give %s%g", key->path, count,
                             key->length.lo < key->length.hi
                                 ? ams_format(arena, "from %g to ", key->length.lo)
                                 : "all ",
                             key->length.hi);
    const ams_numbers numbers = {ams_new(arena, double, count), count};
    const ams_counts counts = {ams_new(arena, size_t, count), count};
    for (size_t i = 0; i < count; i++) {
        const ams_node *item = node->kind == AMS_LIST ? node->items[i] : node;
        AMS_TRY(decode_number(key, item, &numbers.items[i], err));
        counts.items[i] = (size_t)numbers.items[i];
    }
    if (key->type == AMS_KEY_COUNTS)
        *(ams_counts *)field = counts;
    else
        *(ams_numbers *)field = numbers;
    return AMS_OK;
}

static ams_status decode_ranges(ams_arena *arena, const ams_schema *schema, const ams_node *node,
                                ams_numbers *field, ams_error *err) {
    ams_range *ranges = (ams_range *)ams_matrix_missing(arena, schema->input_count, 2).at;
    AMS_TRY(ams_columns_check_keys(node, schema, schema->input_count, err));
    for (size_t i = 0; i < schema->input_count; i++) {
        const ams_node *given = ams_node_get(node, schema->inputs[i].column.name);
        if (given)
            AMS_TRY(ams_range_read(given, &schema->inputs[i].column, &ranges[i], err));
    }
    *field = (ams_numbers){&ranges->lo, 2 * schema->input_count};
    return AMS_OK;
}

static ams_status decode_key(ams_arena *arena, const ams_study_key *key, const ams_schema *schema,
                             const ams_node *node, void *field, ams_error *err) {
    double number;
    switch (key->type) {
    case AMS_KEY_FLAG:
        return ams_node_flag(node, field, err);
    case AMS_KEY_COUNT:
        AMS_TRY(decode_number(key, node, &number, err));
        *(size_t *)field = (size_t)number;
        return AMS_OK;
    case AMS_KEY_NUMBER:
        return decode_number(key, node, field, err);
    case AMS_KEY_CHOICE:
        return ams_node_choice(node, key->choices, field, err);
    case AMS_KEY_COUNTS:
    case AMS_KEY_NUMBERS:
        return decode_list(arena, key, node, field, err);
    case AMS_KEY_RANGES:
        return decode_ranges(arena, schema, node, field, err);
    default:
        return AMS_OK;
    }
}

ams_status ams_keys_decode(ams_arena *arena, const ams_option_table *table,
                           const ams_schema *schema, const ams_node *tree, void *values,
                           ams_error *err) {
    for (const ams_study_key *key = table->keys; key->path; key++) {
        const ams_node *node = ams_node_find(tree, key->path);
        if (node)
            AMS_TRY(decode_key(arena, key, schema, node, (char *)values + key->offset, err));
    }
    return AMS_OK;
}

static ams_hash hash_field(ams_hash hash, ams_key_type type, const void *field) {
    switch (type) {
    case AMS_KEY_FLAG:
    case AMS_KEY_SWITCH:
        return ams_hash_add(hash, *(const bool *)field);
    case AMS_KEY_COUNT:
        return ams_hash_add(hash, *(const size_t *)field);
    case AMS_KEY_NUMBER:
        return ams_hash_add_numbers(hash, field, 1);
    case AMS_KEY_CHOICE:
        return ams_hash_add(hash, (uint64_t)(*(const int *)field));
    case AMS_KEY_COUNTS: {
        const ams_counts *counts = field;
        for (size_t i = 0; i < counts->count; i++)
            hash = ams_hash_add(hash, counts->items[i]);
        return ams_hash_add(hash, counts->count);
    }
    case AMS_KEY_NUMBERS:
    case AMS_KEY_RANGES: {
        const ams_numbers *numbers = field;
        return ams_hash_add_numbers(hash, numbers->items, numbers->count);
    }
    default:
        return hash;
    }
}

ams_hash ams_keys_hash(ams_hash hash, const ams_option_table *table, const void *values) {
    for (const ams_study_key *key = table->keys; key->path; key++)
        hash = hash_field(hash, key->type, (const char *)values + key->offset);
    return hash;
}

const char *ams_node_brief(ams_arena *arena, const ams_node *node) {
    if (!node || node->kind == AMS_NULL)
        return "not set";
    if (node->kind == AMS_MAP)
        return ams_node_get(node, "name") ? ams_node_brief(arena, ams_node_get(node, "name"))
                                          : "set";
    const char **items = ams_new(arena, const char *, node->count);
    for (size_t i = 0; i < node->count; i++)
        items[i] = ams_node_brief(arena, node->items[i]);
    return node->kind == AMS_SCALAR
               ? node->text
               : ams_format(arena, "[%s]", ams_join(arena, items, node->count));
}
