#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

char *ams_format(ams_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(nullptr, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = ams_new(arena, char, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

const char *ams_join(ams_arena *arena, const char *const *names, size_t count) {
    const char *joined = count ? names[0] : "";
    for (size_t i = 1; i < count; i++)
        joined = ams_format(arena, "%s, %s", joined, names[i]);
    return joined;
}

/* Levenshtein's distance, ignoring letter case. */
static size_t edit_distance(ams_arena *arena, const char *a, const char *b) {
    const size_t length = strlen(b);
    size_t *row = ams_new(arena, size_t, length + 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            const bool same = tolower((unsigned char)*a) == tolower((unsigned char)b[j - 1]);
            const size_t replaced = diagonal + !same, gapped = AMS_MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = AMS_MIN(replaced, gapped);
        }
    }
    return row[length];
}

const char *ams_suggest_name(ams_arena *arena, const char *unknown, const char *const *names,
                             size_t count) {
    const char *closest = nullptr;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        const size_t distance = edit_distance(arena, unknown, names[i]);
        if (distance < least) {
            least = distance;
            closest = names[i];
        }
    }
    if (least <= 1 + strlen(unknown) / 4)
        return ams_format(arena, "did you mean '%s'?", closest);
    return ams_format(arena, "use one of: %s", ams_join(arena, names, count));
}
