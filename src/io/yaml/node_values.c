/* Typed reads of nodes, and their messages. */
#include "io/yaml/yaml.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "base/unicode.h"
#include "io/number.h"

void ams_node_error(const ams_node *node, ams_error *err, const char *format, ...) {
    char message[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    ams_error_set(err, AMS_BAD_INPUT, "%s", message);
    if (node && node->origin && node->line > 0)
        (void)ams_error_locate(err, "%s:%d", node->origin, node->line);
    else if (node && node->origin)
        (void)ams_error_locate(err, "%s", node->origin);
}

static const char *text_of(const ams_node *node) {
    return node && node->kind == AMS_SCALAR ? node->text : nullptr;
}

/* Says "seed is 'x'" or "seed is a list", and then the rest. */
static void describe(const ams_node *node, const char *rest, ams_error *err) {
    static const char *const kinds[] = {
        [AMS_NULL] = "empty", [AMS_LIST] = "a list", [AMS_MAP] = "a map"};
    const char *name = node && node->key ? node->key : "the value";
    if (text_of(node))
        ams_node_error(node, err, "%s is '%.80s'%s", name, node->text, rest);
    else
        ams_node_error(node, err, "%s is %s%s", name, node ? kinds[node->kind] : "missing", rest);
}

#define refuse(node, rest, err) (describe((node), (rest), (err)), AMS_BAD_INPUT)

ams_status ams_node_text(const ams_node *node, const char **text, ams_error *err) {
    if (!text_of(node))
        return refuse(node, "; write a single value", err);
    *text = node->text;
    return AMS_OK;
}

static const char *number_fix(const char *text) {
    const char *end = text ? ams_numeral_scan(text, '.', false).end : nullptr;
    if (end && !*end)
        return ", which is too large; check its exponent";
    if (end && *end == ',' && ams_is_digit(end[1]))
        return ", not a number; use a decimal point and no thousands separator, as in 1.5 or 1500";
    if (end)
        return ", not a number; write the number alone, without a unit or separators";
    return ", not a number; write one such as 20, 0.5 or 1e-3";
}

ams_status ams_node_number(const ams_node *node, double *value, ams_error *err) {
    double number;
    if (!text_of(node) || !ams_number_parse(node->text, &number))
        return refuse(node, number_fix(text_of(node)), err);
    *value = number;
    return AMS_OK;
}

ams_status ams_node_flag(const ams_node *node, bool *value, ams_error *err) {
    if (!text_of(node) || !ams_is_one_of(node->text, "true|yes|on|false|no|off"))
        return refuse(node, "; write true or false", err);
    *value = ams_is_one_of(node->text, "true|yes|on");
    return AMS_OK;
}

ams_status ams_node_choice(const ams_node *node, const char *const *choices, int *index,
                           ams_error *err) {
    AMS_SCRATCH(scratch);
    const char *text = text_of(node) ? node->text : "";
    int count = 0;
    for (; choices[count]; count++)
        if (text_of(node) && ams_same_text(text, choices[count])) {
            *index = count;
            return AMS_OK;
        }
    const char *fix = ams_suggest_name(scratch, text, choices, (size_t)count);
    return refuse(node, ams_format(scratch, "; %s", fix), err);
}

static ams_status check_key(const ams_node *map, const ams_node *item, const char *const *keys,
                            size_t count, ams_error *err) {
    AMS_SCRATCH(scratch);
    for (size_t i = 0; i < count; i++)
        if (strcmp(item->key, keys[i]) == 0)
            return AMS_OK;
    const char *fix = count == 0               ? "none is taken here"
                      : strchr(item->key, ':') ? "put a space after the colon"
                                               : ams_suggest_name(scratch, item->key, keys, count);
    return ams_node_fail(item, err, "unknown key '%.80s'%s%s; %s", item->key,
                         map->key ? " in " : "", map->key ? map->key : "", fix);
}

ams_status ams_node_check_keys(const ams_node *map, const char *const *keys, size_t count,
                               ams_error *err) {
    AMS_SCRATCH(scratch);
    if (!map)
        return AMS_OK;
    if (map->kind != AMS_MAP)
        return refuse(map,
                      ams_format(scratch, ", not a map; write `key: value` with keys from: %s",
                                 ams_join(scratch, keys, count)),
                      err);
    for (size_t i = 0; i < map->count; i++)
        AMS_TRY(check_key(map, map->items[i], keys, count, err));
    return AMS_OK;
}
