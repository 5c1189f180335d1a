#include "base/unicode.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/text.h"

enum { NO_BREAK_SPACE = 0xA0, MICRO_SIGN = 0xB5, GREEK_MU = 0x3BC };

uint32_t ams_text_read_code_point(const char **text) {
    int32_t code;
    const ssize_t length =
        utf8proc_iterate((const uint8_t *)*text, (ssize_t)strnlen(*text, 4), &code);
    *text += AMS_MAX(length, 1);
    return length > 0 ? (uint32_t)code : (uint8_t)(*text)[-1];
}

bool ams_is_utf8(const char *text) {
    return utf8proc_decompose((const uint8_t *)text, 0, nullptr, 0, UTF8PROC_NULLTERM) >= 0;
}

static char *put_code_point(char *output, uint32_t code) {
    return output + utf8proc_encode_char((int32_t)code, (uint8_t *)output);
}

/* Returns the ASCII character for a full-width one, as East Asian keyboards type it. */
static uint32_t narrow_code_point(uint32_t code) {
    return code >= U'！' && code <= U'～' ? code - (U'！' - '!') : code;
}

char *ams_text_narrow(ams_arena *arena, const char *text) {
    char *const narrow = ams_new(arena, char, 2 * strlen(text) + 1), *end = narrow;
    while (*text)
        end = put_code_point(end, narrow_code_point(ams_text_read_code_point(&text)));
    return narrow;
}

/* Returns the next code point, narrow and in lower case. The Greek mu and the no-break space become
 * the micro sign and the space. */
static uint32_t read_folded(const char **text) {
    const uint32_t code =
        (uint32_t)utf8proc_tolower((int32_t)narrow_code_point(ams_text_read_code_point(text)));
    return code == GREEK_MU ? MICRO_SIGN : code == NO_BREAK_SPACE ? ' ' : code;
}

char *ams_text_fold(ams_arena *arena, const char *text) {
    char *const folded = ams_new(arena, char, 2 * strlen(text) + 1), *end = folded;
    uint32_t all_bits = 0;
    while (*text) {
        const uint32_t code = read_folded(&text);
        all_bits |= code;
        end = put_code_point(end, code);
    }
    if (all_bits < 0x80) /* ASCII is in every normal form */
        return folded;
    uint8_t *composed = utf8proc_NFC((const uint8_t *)folded);
    ams_arena_defer(arena, free, composed);
    return (char *)composed;
}

bool ams_same_text(const char *a, const char *b) {
    AMS_SCRATCH(scratch);
    return strcmp(ams_text_fold(scratch, a), ams_text_fold(scratch, b)) == 0;
}

bool ams_is_one_of(const char *text, const char *words) {
    const size_t length = strlen(text);
    for (const char *end;; words = end + 1) {
        end = strchrnul(words, '|');
        if ((size_t)(end - words) == length && strncasecmp(text, words, length) == 0)
            return true;
        if (!*end)
            return false;
    }
}

static bool is_word_character(uint32_t code) {
    const bool punctuation =
        (code >= 0x2000 && code <= 0x206F) || code == 0xFEFF || code == U'®' || code == U'™';
    return (code >= 'a' && code <= 'z') || (code >= '0' && code <= '9') ||
           (code > NO_BREAK_SPACE && !punctuation);
}

char *ams_text_normalize_words(ams_arena *arena, const char *text, size_t length) {
    AMS_SCRATCH(scratch);
    text = ams_text_fold(scratch, ams_format(scratch, "%.*s", (int)length, text));
    char *const words = ams_new(arena, char, 4 * strlen(text) + 1), *out = words;
    for (bool gap = false; *text;) {
        const uint32_t code = ams_text_read_code_point(&text);
        if (code == '%') {
            out = stpcpy(out, out > words ? "_pct" : "pct");
        } else if (is_word_character(code)) {
            if (gap && out > words)
                *out++ = '_';
            out = put_code_point(out, code == MICRO_SIGN ? 'u' : code);
        }
        gap = !is_word_character(code);
    }
    return words;
}

static bool is_space(uint32_t code) {
    return code <= ' ' || code == 0x200B || code == 0xFEFF || /* the last two have no width */
           utf8proc_category((int32_t)code) == UTF8PROC_CATEGORY_ZS;
}

char *ams_trim(char *text, size_t length) {
    text[length] = '\0';
    if (length == 0 || ((signed char)text[0] > ' ' && (signed char)text[length - 1] > ' '))
        return text;
    size_t start = 0, end = 0;
    for (const char *at = text; *at;) {
        if (!is_space(ams_text_read_code_point(&at)))
            end = (size_t)(at - text);
        else if (end == 0)
            start = (size_t)(at - text);
    }
    text[AMS_MAX(start, end)] = '\0';
    return text + start;
}

char *ams_trimmed(ams_arena *arena, const char *text, size_t length) {
    return ams_trim(ams_duplicate(arena, text, length + 1, 1), length);
}
