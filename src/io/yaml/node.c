/* Builds and searches trees. */
#include "io/yaml/node.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/capacity.h"
#include "base/text.h"
#include "io/number.h"

/* Where a map holds a key, or a list an index; null if nowhere. */
static ams_node **find_slot(const ams_node *parent, const char *name, size_t length) {
    if (parent && parent->kind == AMS_LIST && length && strspn(name, "0123456789") == length) {
        const size_t index = strtoul(name, nullptr, 10);
        return index < parent->count ? &parent->items[index] : nullptr;
    }
    for (size_t i = 0; parent && parent->kind == AMS_MAP && i < parent->count; i++)
        if (strncmp(parent->items[i]->key, name, length) == 0 && !parent->items[i]->key[length])
            return &parent->items[i];
    return nullptr;
}

ams_node *ams_node_entry(const ams_node *map, const char *key) {
    ams_node **slot = map && map->kind == AMS_MAP ? find_slot(map, key, strlen(key)) : nullptr;
    return slot ? *slot : nullptr;
}

ams_node *ams_node_get(const ams_node *map, const char *key) {
    ams_node *node = ams_node_entry(map, key);
    return node && node->kind != AMS_NULL ? node : nullptr;
}

ams_node *ams_node_find(const ams_node *map, const char *path) {
    const size_t length = strcspn(path, ".");
    ams_node **slot = find_slot(map, path, length);
    if (!slot || (*slot)->kind == AMS_NULL)
        return nullptr;
    return path[length] ? ams_node_find(*slot, path + length + 1) : *slot;
}

ams_node *ams_node_create(ams_arena *arena, ams_node_kind kind) {
    ams_node *node = ams_new(arena, ams_node, 1);
    node->kind = kind;
    return node;
}

static const char *copy_text(ams_arena *arena, const char *text) {
    return text ? ams_duplicate(arena, text, strlen(text) + 1, 1) : nullptr;
}

ams_node *ams_node_create_text(ams_arena *arena, const char *text) {
    ams_node *node = ams_node_create(arena, text ? AMS_SCALAR : AMS_NULL);
    node->text = copy_text(arena, text);
    return node;
}

ams_node *ams_node_create_number(ams_arena *arena, double value) {
    if (!isfinite(value))
        return ams_node_create_text(arena, isnan(value) ? ".nan" : value > 0 ? ".inf" : "-.inf");
    char text[AMS_NUMBER_BYTES];
    ams_number_format_exact(text, value);
    const char *power = strchr(text, 'e');
    if (!power || strchr(text, '.'))
        return ams_node_create_text(arena, text);
    /* To YAML 1.1, 1e-05 is text and 1.0e-05 a number. */
    return ams_node_create_text(arena,
                                ams_format(arena, "%.*s.0%s", (int)(power - text), text, power));
}

ams_node *ams_node_copy(ams_arena *arena, const ams_node *node) {
    if (!node)
        return nullptr;
    ams_node *copy = ams_node_create(arena, node->kind);
    copy->key = copy_text(arena, node->key);
    copy->text = copy_text(arena, node->text);
    copy->origin = copy_text(arena, node->origin);
    copy->line = node->line;
    for (size_t i = 0; i < node->count; i++)
        ams_node_append(arena, copy, ams_node_copy(arena, node->items[i]));
    return copy;
}

void ams_node_append(ams_arena *arena, ams_node *list, ams_node *item) {
    AMS_APPEND(arena, list->items, list->count, item);
}

void ams_node_put(ams_arena *arena, ams_node *map, const char *key, ams_node *value) {
    if (map->kind != AMS_MAP)
        *map = (ams_node){AMS_MAP, map->key, .origin = map->origin, .line = map->line};
    ams_node **slot = find_slot(map, key, strlen(key));
    if (value)
        value->key = copy_text(arena, key);
    if (value && slot)
        *slot = value;
    else if (value)
        ams_node_append(arena, map, value);
    else if (slot && map->items)
        memmove(slot, slot + 1, (size_t)(map->items + --map->count - slot) * sizeof *slot);
}

void ams_node_put_path(ams_arena *arena, ams_node *map, const char *path, ams_node *value) {
    const size_t length = strcspn(path, ".");
    ams_node **slot = find_slot(map, path, length);
    if (!slot && !value)
        return;
    if (!path[length] && slot && value && map->kind == AMS_LIST) {
        *slot = value;
    } else if (!path[length]) {
        ams_node_put(arena, map, path, value);
    } else if (slot) {
        ams_node_put_path(arena, *slot, path + length + 1, value);
    } else {
        ams_node *child = ams_node_create(arena, AMS_MAP);
        child->origin = value->origin;
        child->line = value->line;
        ams_node_put(arena, map, ams_format(arena, "%.*s", (int)length, path), child);
        ams_node_put_path(arena, child, path + length + 1, value);
    }
}

static void merge_into(ams_arena *arena, ams_node *map, const ams_node *over) {
    for (size_t i = 0; i < over->count; i++) {
        const ams_node *item = over->items[i];
        ams_node *held = ams_node_entry(map, item->key);
        if (held && held->kind == AMS_MAP && item->kind == AMS_MAP)
            merge_into(arena, held, item);
        else if (!held || item->kind != AMS_NULL)
            ams_node_put(arena, map, item->key, ams_node_copy(arena, item));
    }
    if (over->origin) {
        map->origin = copy_text(arena, over->origin);
        map->line = over->line;
    }
}

ams_node *ams_node_merge(ams_arena *arena, const ams_node *base, const ams_node *over) {
    if (base && (!over || over->kind == AMS_NULL))
        return ams_node_copy(arena, base);
    if (!base || base->kind != AMS_MAP || over->kind != AMS_MAP)
        return ams_node_copy(arena, over);
    ams_node *merged = ams_node_copy(arena, base);
    merge_into(arena, merged, over);
    return merged;
}

/* Fails where placing a value at `path` would overwrite a scalar or a list on the way. */
static ams_status check_path(const ams_node *node, const char *path, ams_error *err) {
    for (int depth = 1; depth < AMS_MAX_YAML_DEPTH; depth++) {
        const size_t length = strcspn(path, ".");
        ams_node **slot = find_slot(node, path, length);
        const char *name = node && node->key ? node->key : "it";
        if (length == 0)
            return ams_fail(err, AMS_BAD_INPUT, "a key is empty; write key.path=value");
        if (node && node->kind == AMS_SCALAR)
            return ams_fail(err, AMS_BAD_INPUT,
                            "%s is '%.80s', which has no key '%.*s'; set it whole, as {key: value}",
                            name, node->text, (int)length, path);
        if (node && node->kind == AMS_LIST && !slot)
            return ams_fail(err, AMS_BAD_INPUT,
                            "%s is a list of %zu, which has no item '%.*s'; count its items from "
                            "0, or set it whole, as [a, b]",
                            name, node->count, (int)length, path);
        if (!path[length])
            return AMS_OK;
        node = slot ? *slot : nullptr;
        path += length + 1;
    }
    return ams_fail(err, AMS_BAD_INPUT, "keys nest deeper than the limit of %d",
                    AMS_MAX_YAML_DEPTH);
}

static void forget_lines(ams_node *node) {
    node->line = 0;
    for (size_t i = 0; i < node->count; i++)
        forget_lines(node->items[i]);
}

ams_status ams_yaml_assign(ams_arena *arena, ams_node *root, const char *assignment,
                           ams_error *err) {
    const char *origin = ams_format(arena, "--set %.200s", assignment);
    const char *equals = strchr(assignment, '=');
    if (!equals)
        return ams_fail(err, AMS_BAD_INPUT, "%s: there is no '='; write key.path=value", origin);
    int length = (int)(equals - assignment);
    while (length > 0 && assignment[length - 1] == ' ')
        length--;
    const char *path = ams_format(arena, "%.*s", length, assignment);
    if (check_path(root, path, err) != AMS_OK)
        return ams_error_locate(err, "%s", origin);
    ams_node *value;
    AMS_TRY(ams_yaml_parse(arena, equals + 1, origin, &value, err));
    forget_lines(value);
    ams_node_put_path(arena, root, path, value);
    return AMS_OK;
}
