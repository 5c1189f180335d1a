/* Builds a tree from libyaml's events. */
#include <resolv.h>
#include <string.h>
#include <yaml.h>

#include "base/capacity.h"
#include "base/text.h"
#include "base/unicode.h"
#include "io/file.h"
#include "io/yaml/node.h"

typedef struct {
    ams_arena *arena;
    const ams_file *file;
    yaml_parser_t parser;
    yaml_event_t event;
    ams_node anchors; /* a map from each name to a copy of its node */
    size_t nodes, bytes;
} yaml_reader;

static void release_reader(void *resource) {
    yaml_reader *reader = resource;
    yaml_event_delete(&reader->event);
    yaml_parser_delete(&reader->parser);
}

static const char *line_start(const ams_file *file, size_t line) {
    const char *at = file->bytes;
    for (; *at && line > 0; at++)
        line -= *at == '\n' || (*at == '\r' && at[1] != '\n');
    return at;
}

static const char *syntax_fix(const yaml_parser_t *parser, const char *line) {
    if (line[strspn(line, " ")] == '\t')
        return "indent with spaces, not tabs";
    if (strncmp(line, "```", 3) == 0)
        return "remove the Markdown fences";
    if (strstr(parser->problem, "escape") || strstr(parser->problem, "hexdecimal"))
        return "put a path with backslashes in 'single quotes'";
    if (strstr(parser->problem, "cannot start any token"))
        return "put a value that starts with %, @ or ` in quotes";
    if (parser->context && (strstr(parser->context, "flow") || strstr(parser->context, "quoted")))
        return "check the commas, brackets and quotes";
    return "check the indentation and the space after each colon, here and on the line above";
}

static ams_status syntax_error(const yaml_reader *reader, ams_error *err) {
    const yaml_parser_t *parser = &reader->parser;
    const ams_file *file = reader->file;
    if (parser->error == YAML_MEMORY_ERROR)
        return ams_fail(err, AMS_FAILED, "%s: out of memory", file->name);
    if (parser->error == YAML_READER_ERROR)
        return ams_fail(err, AMS_BAD_INPUT, "%s:%d: %s; save the file as plain text in UTF-8",
                        file->name, ams_file_line(file, parser->problem_offset), parser->problem);
    /* A bracket, a quote or a colon is missed only on a later line than its own. */
    const bool unclosed =
        parser->context && (strstr(parser->context, "flow") || strstr(parser->context, "quoted") ||
                            strstr(parser->context, "simple key"));
    const size_t line = (unclosed ? parser->context_mark : parser->problem_mark).line;
    const char *start = line_start(file, line), *text = start + strspn(start, " \t");
    return ams_fail(err, AMS_BAD_INPUT, "%s:%zu: '%.*s' is not valid YAML (%s); %s", file->name,
                    line + 1, (int)AMS_MIN(strcspn(text, "\r\n"), 80), text, parser->problem,
                    syntax_fix(parser, start));
}

static ams_status advance(yaml_reader *reader, ams_error *err) {
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) ? AMS_OK : syntax_error(reader, err);
}

/* Counts a tree against the limits, which aliases could otherwise multiply past. */
static ams_status charge(yaml_reader *reader, const ams_node *place, const ams_node *node,
                         int depth, ams_error *err) {
    reader->bytes += (node->text ? strlen(node->text) : 0) + (node->key ? strlen(node->key) : 0);
    if (depth > AMS_MAX_YAML_DEPTH)
        return ams_node_fail(place, err, "lists and maps nest deeper than the limit of %d",
                             AMS_MAX_YAML_DEPTH);
    if (++reader->nodes > AMS_MAX_YAML_NODES || reader->bytes > AMS_MAX_FILE_BYTES)
        return ams_node_fail(place, err,
                             "the document is larger than the limit of %d values; keep data in "
                             "a CSV file",
                             AMS_MAX_YAML_NODES);
    for (size_t i = 0; i < node->count; i++)
        AMS_TRY(charge(reader, place, node->items[i], depth + 1, err));
    return AMS_OK;
}

static ams_status read_scalar(yaml_reader *reader, ams_node *node, ams_error *err) {
    const yaml_event_t *event = &reader->event;
    const char *tag = (const char *)event->data.scalar.tag;
    const char *text = (const char *)event->data.scalar.value;
    size_t length = event->data.scalar.length;
    if (!tag && event->data.scalar.plain_implicit && ams_is_one_of(text, AMS_NULL_WORDS))
        return AMS_OK;
    char *copy = ams_duplicate(reader->arena, text, length + 1, 1);
    if (tag && strcmp(tag, AMS_BINARY_TAG) == 0) {
        const int decoded_length = b64_pton(text, (unsigned char *)copy, length + 1);
        if (decoded_length < 0)
            return ams_node_fail(node, err, "'%.80s' is not base64; remove the !!binary tag", text);
        copy[length = (size_t)decoded_length] = '\0';
    }
    if (strlen(copy) != length)
        return ams_node_fail(node, err, "'%.80s' is followed by a null character; remove it", copy);
    node->kind = AMS_SCALAR;
    node->text = copy;
    return AMS_OK;
}

static ams_status read_alias(yaml_reader *reader, int depth, ams_node *node, ams_error *err) {
    const char *name = (const char *)reader->event.data.alias.anchor;
    const ams_node *anchored = ams_node_entry(&reader->anchors, name);
    if (!anchored)
        return ams_node_fail(node, err, "*%.80s has no &%.80s above it; put text in quotes", name,
                             name);
    AMS_TRY(charge(reader, node, anchored, depth, err));
    *node = *ams_node_copy(reader->arena, anchored);
    node->key = nullptr;
    return AMS_OK;
}

static ams_status read_node(yaml_reader *reader, int depth, ams_node **result, ams_error *err);

static ams_status read_list(yaml_reader *reader, int depth, ams_node *list, ams_error *err) {
    list->kind = AMS_LIST;
    for (;;) {
        AMS_TRY(advance(reader, err));
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return AMS_OK;
        ams_node *item;
        AMS_TRY(read_node(reader, depth + 1, &item, err));
        ams_node_append(reader->arena, list, item);
    }
}

static ams_status put_entry(yaml_reader *reader, ams_node *map, const char *key, ams_node *value,
                            ams_error *err) {
    if (map->count == AMS_MAX_COLUMNS)
        return ams_node_fail(value, err, "there are more keys or anchors than the limit of %d",
                             AMS_MAX_COLUMNS);
    ams_node_put(reader->arena, map, key, value);
    return AMS_OK;
}

/* `<<: *defaults` gives a map the keys that it lacks. */
static ams_status inherit(yaml_reader *reader, ams_node *map, const ams_node *from,
                          ams_error *err) {
    if (from->kind != AMS_MAP && from->kind != AMS_LIST)
        return ams_node_fail(from, err, "<< takes a map, as in `<<: *defaults`");
    for (size_t i = 0; i < from->count; i++) {
        ams_node *item = from->items[i];
        if (from->kind == AMS_LIST)
            AMS_TRY(inherit(reader, map, item, err));
        else if (!ams_node_entry(map, item->key))
            AMS_TRY(put_entry(reader, map, item->key, item, err));
    }
    return AMS_OK;
}

/* In {a: 1,5}, YAML sees a second key, 5, with no value. */
static bool is_decimal_part(const ams_node *map, const ams_node *key, const ams_node *value) {
    const ams_node *last = map->count ? map->items[map->count - 1] : nullptr;
    return last && last->kind == AMS_SCALAR && last->line == key->line && value->kind == AMS_NULL &&
           strspn(key->text, "0123456789") > 0;
}

static ams_status read_entry(yaml_reader *reader, int depth, ams_node *map, ams_node *inherited,
                             ams_error *err) {
    const bool plain =
        reader->event.type == YAML_SCALAR_EVENT && reader->event.data.scalar.plain_implicit;
    ams_node *key, *value;
    AMS_TRY(read_node(reader, depth + 1, &key, err));
    if (key->kind != AMS_SCALAR)
        return ams_node_fail(key, err, "a key is empty, or is a list or a map; write `key: value`");
    AMS_TRY(advance(reader, err));
    AMS_TRY(read_node(reader, depth + 1, &value, err));
    value->line = key->line;
    const ams_node *first = ams_node_entry(map, key->text);
    if (first)
        return ams_node_fail(key, err, "the key '%.80s' is also on line %d; keep one of them",
                             key->text, first->line);
    if (plain && is_decimal_part(map, key, value))
        return ams_node_fail(key, err, "'%.80s,%.80s' is not a number; use a decimal point",
                             map->items[map->count - 1]->text, key->text);
    if (plain && strcmp(key->text, "<<") == 0)
        return inherit(reader, inherited, value, err);
    return put_entry(reader, map, key->text, value, err);
}

static ams_status read_map(yaml_reader *reader, int depth, ams_node *map, ams_error *err) {
    ams_node inherited = {.kind = AMS_MAP};
    map->kind = AMS_MAP;
    for (;;) {
        AMS_TRY(advance(reader, err));
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return inherit(reader, map, &inherited, err);
        AMS_TRY(read_entry(reader, depth, map, &inherited, err));
    }
}

static const char *get_anchor(ams_arena *arena, const yaml_event_t *event) {
    const yaml_char_t *name = event->type == YAML_SCALAR_EVENT ? event->data.scalar.anchor
                              : event->type == YAML_SEQUENCE_START_EVENT
                                  ? event->data.sequence_start.anchor
                                  : event->data.mapping_start.anchor;
    return name ? ams_format(arena, "%s", (const char *)name) : nullptr;
}

/* Reads the node that starts at the current event. */
static ams_status read_node(yaml_reader *reader, int depth, ams_node **result, ams_error *err) {
    const yaml_event_type_t type = reader->event.type;
    ams_node *node = *result = ams_node_create(reader->arena, AMS_NULL);
    node->origin = reader->file->name;
    node->line = (int)reader->event.start_mark.line + 1;
    if (type == YAML_ALIAS_EVENT)
        return read_alias(reader, depth, node, err);
    AMS_TRY(charge(reader, node, node, depth, err));
    const char *anchor = get_anchor(reader->arena, &reader->event);
    AMS_TRY(type == YAML_SCALAR_EVENT           ? read_scalar(reader, node, err)
            : type == YAML_SEQUENCE_START_EVENT ? read_list(reader, depth, node, err)
                                                : read_map(reader, depth, node, err));
    if (!anchor)
        return AMS_OK;
    return put_entry(reader, &reader->anchors, anchor,
                     ams_duplicate(reader->arena, node, 1, sizeof *node), err);
}

static ams_status parse_file(ams_arena *arena, const ams_file *file, ams_node **root,
                             ams_error *err) {
    __attribute__((cleanup(release_reader))) yaml_reader reader = {.arena = arena, .file = file};
    if (!yaml_parser_initialize(&reader.parser))
        return syntax_error(&reader, err);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)file->bytes, file->size);
    *root = ams_node_create(arena, AMS_NULL);
    (*root)->origin = file->name;
    while (reader.event.type != YAML_STREAM_END_EVENT) {
        const bool starts = reader.event.type == YAML_DOCUMENT_START_EVENT;
        AMS_TRY(advance(&reader, err));
        if (!starts)
            continue;
        ams_node *document;
        AMS_TRY(read_node(&reader, 0, &document, err));
        if (document->kind != AMS_NULL && (*root)->kind != AMS_NULL)
            return ams_node_fail(document, err,
                                 "a second document starts here; remove the --- above it");
        if (document->kind != AMS_NULL)
            *root = document;
    }
    return AMS_OK;
}

ams_status ams_yaml_parse(ams_arena *arena, const char *text, const char *origin, ams_node **root,
                          ams_error *err) {
    const ams_file file = ams_file_create_from_text(arena, text, origin);
    return parse_file(arena, &file, root, err);
}

/* Text pasted from a web page has them where YAML needs real spaces. */
static void replace_no_break_spaces(ams_file *file) {
    char *out = file->bytes;
    for (const char *at = file->bytes; *at; at++) {
        const bool found = strncmp(at, "\u00A0", 2) == 0;
        at += found;
        *out++ = found ? ' ' : *at;
    }
    *out = '\0';
    file->size = (size_t)(out - file->bytes);
}

ams_status ams_yaml_read(ams_arena *arena, const char *path, ams_node **root, ams_error *err) {
    ams_file file;
    AMS_TRY(ams_file_read(arena, path, &file, err));
    if (strlen(file.bytes) == file.size) /* not UTF-16, which libyaml decodes itself */
        replace_no_break_spaces(&file);
    return parse_file(arena, &file, root, err);
}
