/* Writes a tree through libyaml, so that readers of YAML 1.1 take it the same way. */
#include <resolv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "base/unicode.h"
#include "io/number.h"
#include "io/yaml/node.h"

enum { LINE_WIDTH = 100 };

/* Whether, unquoted, a reader could take text for a null, a flag, a date or an octal number. */
static bool needs_quotes(const char *text) {
    double number;
    if (ams_number_parse(text, &number))
        return text[0] == '0' && ams_is_digit(text[1]);
    if (ams_is_one_of(text, ".inf|-.inf|.nan"))
        return false;
    return ams_is_one_of(text, AMS_NULL_WORDS "|yes|no|on|off") || strspn(text, "0123456789+-.=<");
}

static int add_scalar(yaml_document_t *document, const char *text, bool quoted) {
    AMS_SCRATCH(scratch);
    const bool binary = !ams_is_utf8(text);
    const size_t base64_size = 2 * strlen(text) + 4;
    char *value = binary ? ams_new(scratch, char, base64_size) : (char *)text;
    if (binary)
        b64_ntop((const unsigned char *)text, strlen(text), value, base64_size);
    const bool escaped = quoted || strpbrk(value, "\n\r");
    return yaml_document_add_scalar(
        document, binary ? (yaml_char_t *)AMS_BINARY_TAG : nullptr, (yaml_char_t *)value, -1,
        escaped ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE);
}

static bool fits_a_line(const ams_node *list) {
    size_t width = 0;
    for (size_t i = 0; i < list->count; i++)
        width += list->items[i]->kind == AMS_SCALAR ? strlen(list->items[i]->text) + 2 : LINE_WIDTH;
    return width < LINE_WIDTH;
}

/* Adds a copy of `node` to `document`, and returns its id there. */
static int add_node(yaml_document_t *document, const ams_node *node) {
    if (!node || node->kind == AMS_NULL)
        return add_scalar(document, "null", false);
    if (node->kind == AMS_SCALAR)
        return add_scalar(document, node->text, needs_quotes(node->text));
    const int style = fits_a_line(node) ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE;
    const int id = node->kind == AMS_MAP
                       ? yaml_document_add_mapping(document, nullptr, YAML_BLOCK_MAPPING_STYLE)
                       : yaml_document_add_sequence(document, nullptr, style);
    for (size_t i = 0; i < node->count; i++) {
        const char *key = node->items[i]->key;
        const int value = add_node(document, node->items[i]);
        if (node->kind == AMS_LIST)
            yaml_document_append_sequence_item(document, id, value);
        else
            yaml_document_append_mapping_pair(
                document, id, add_scalar(document, key, needs_quotes(key) || ams_is_digit(*key)),
                value);
    }
    return id;
}

const char *ams_yaml_emit(ams_arena *arena, const ams_node *root) {
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    yaml_document_t document;
    yaml_emitter_t emitter;
    yaml_document_initialize(&document, nullptr, nullptr, nullptr, true, true);
    add_node(&document, root);
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_output_file(&emitter, stream);
    yaml_emitter_set_unicode(&emitter, true);
    yaml_emitter_set_width(&emitter, -1);
    yaml_emitter_dump(&emitter, &document); /* frees the document */
    yaml_emitter_delete(&emitter);
    fclose(stream);
    ams_arena_defer(arena, free, text);
    return text;
}
