/* Files, awkward text and comparisons for the tests of the readers. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "base/text.h"
#include "io/yaml/yaml.h"

static inline void close_file(void *file) {
    fclose(file);
}

/* An empty file that lasts as long as the arena. */
static inline FILE *temporary_file(ams_arena *arena) {
    FILE *file = tmpfile();
    ams_arena_defer(arena, close_file, file);
    return file;
}

static inline const char *path_of(ams_arena *arena, FILE *file) {
    fflush(file);
    return ams_format(arena, "/proc/self/fd/%d", fileno(file));
}

static inline const char *save_bytes(ams_arena *arena, const void *bytes, size_t size) {
    FILE *file = temporary_file(arena);
    fwrite(bytes, 1, size, file);
    return path_of(arena, file);
}

static inline const char *contents_of(ams_arena *arena, FILE *file) {
    const size_t size = (size_t)ftell(file);
    char *text = ams_new(arena, char, size + 1);
    return fseek(file, 0, SEEK_SET) == 0 && fread(text, 1, size, file) == size ? text : "";
}

static inline const char *random_text(ams_arena *arena, ams_random *random) {
    static const char *const subdomains[] = {
        "a", "null", "1",  "0.5", " ",  ",", ";", "\t",   "\n",     "\"",
        "'", "#",    ": ", "- ",  "=",  "@", "+", "[",    "}",      "*",
        "&", "<<",   "~",  "|",   "\\", "%", "µ", "\xB0", "\u00A0", "\u2028"};
    const char *text = "";
    for (size_t i = ams_random_below(random, 5); i > 0; i--)
        text = ams_format(arena, "%s%s", text,
                          subdomains[ams_random_below(random, AMS_COUNT_OF(subdomains))]);
    return text;
}

/* Replaces a few stretches of the text with awkward pieces. */
static inline const char *damage(ams_arena *arena, ams_random *random, const char *text) {
    for (int i = 0; i < 3; i++) {
        const size_t length = strlen(text), start = ams_random_below(random, length + 1);
        const size_t end = start + ams_random_below(random, 4);
        text = ams_format(arena, "%.*s%s%s", (int)start, text, random_text(arena, random),
                          text + AMS_MIN(end, length));
    }
    return text;
}

static inline bool trees_equal(const ams_node *a, const ams_node *b) {
    if (a->kind != b->kind || a->count != b->count ||
        (a->kind == AMS_SCALAR && strcmp(a->text, b->text) != 0))
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (!trees_equal(a->items[i], b->items[i]) ||
            (a->kind == AMS_MAP && strcmp(a->items[i]->key, b->items[i]->key) != 0))
            return false;
    return true;
}
