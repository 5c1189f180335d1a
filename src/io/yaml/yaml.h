/* YAML documents as trees that remember where each value was written. */
#pragma once

#include "amstudy/error.h"
#include "base/arena.h"

typedef enum { AMS_NULL, AMS_SCALAR, AMS_LIST, AMS_MAP } ams_node_kind;

typedef struct ams_node {
    ams_node_kind kind;
    const char *key;  /* in its parent map, or null */
    const char *text; /* of a scalar */
    struct ams_node **items;
    size_t count;
    const char *origin; /* a file name, or "--set a.b=1" */
    int line;           /* 0 when the origin has no lines */
} ams_node;

/* A path of "-" is standard input. An empty document is an AMS_NULL node. */
ams_status ams_yaml_read(ams_arena *arena, const char *path, ams_node **root, ams_error *err);
ams_status ams_yaml_parse(ams_arena *arena, const char *text, const char *origin, ams_node **root,
                          ams_error *err);

/* Text that ams_yaml_parse reads back to an equal tree. */
const char *ams_yaml_emit(ams_arena *arena, const ams_node *root);

/* Applies "key.path=YAML" to a map, making the maps on the way. A number indexes a list. */
ams_status ams_yaml_assign(ams_arena *arena, ams_node *root, const char *assignment,
                           ams_error *err);

/* Null if `map` is null, is not a map, lacks the key or holds AMS_NULL there. */
ams_node *ams_node_get(const ams_node *map, const char *key);
/* The same for a dotted path. */
ams_node *ams_node_find(const ams_node *map, const char *path);

ams_node *ams_node_create(ams_arena *arena, ams_node_kind kind);
ams_node *ams_node_create_text(ams_arena *arena, const char *text);
ams_node *ams_node_create_number(ams_arena *arena, double value); /* reads back exactly */
ams_node *ams_node_copy(ams_arena *arena, const ams_node *node);
void ams_node_append(ams_arena *arena, ams_node *list, ams_node *item);
/* Adds or replaces the value at `key`; a null value removes it. */
void ams_node_put(ams_arena *arena, ams_node *map, const char *key, ams_node *value);
/* The same for a dotted path, making the maps on the way. */
void ams_node_put_path(ams_arena *arena, ams_node *map, const char *path, ams_node *value);

/* A new tree: maps merge key by key, and otherwise `over` wins unless it is null or AMS_NULL. */
ams_node *ams_node_merge(ams_arena *arena, const ams_node *base, const ams_node *over);

/* Sets AMS_BAD_INPUT with "origin:line: " before the message, and yields that status. */
void ams_node_error(const ams_node *node, ams_error *err, const char *format, ...) AMS_PRINTF(3);
#define ams_node_fail(node, err, ...) (ams_node_error((node), (err), __VA_ARGS__), AMS_BAD_INPUT)

/* Typed reads. Their errors give the place, the key, the value and the fix. */
ams_status ams_node_text(const ams_node *node, const char **text, ams_error *err);
ams_status ams_node_number(const ams_node *node, double *value, ams_error *err); /* finite */
ams_status ams_node_flag(const ams_node *node, bool *value, ams_error *err);
/* `choices` ends with null. Letter case is ignored. */
ams_status ams_node_choice(const ams_node *node, const char *const *choices, int *index,
                           ams_error *err);
/* Fails unless the node is a map that has only these keys. */
ams_status ams_node_check_keys(const ams_node *map, const char *const *keys, size_t count,
                               ams_error *err);
