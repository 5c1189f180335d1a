#include "io/number.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "io/charconv.h"

constexpr size_t MAX_NUMERAL_LENGTH = 400;

/* The length of whichever spelling starts `text`, or 0. `spellings` ends with null. */
static size_t match_prefix(const char *text, const char *const *spellings) {
    for (; *spellings; spellings++)
        if (*text == **spellings && strncmp(text, *spellings, strlen(*spellings)) == 0)
            return strlen(*spellings);
    return 0;
}

static const char *skip_sign(const char *text) {
    static const char *const signs[] = {"+", "-", "\u2212", "\u2013", "\x96", nullptr};
    return ams_is_digit(*text) ? text : text + match_prefix(text, signs);
}

static const char *skip_digits(const char *text) {
    while (ams_is_digit(*text))
        text++;
    return text;
}

/* Skips groups of exactly three digits, each after the same separator. */
static const char *skip_groups(const char *text, char mark) {
    static const char *const separators[] = {",",      ".",      " ",    "'",    "\u2019", "\u00A0",
                                             "\u202F", "\u2009", "\xA0", "\x92", nullptr};
    const char *const separator = text;
    const size_t length = *text && *text != mark ? match_prefix(text, separators) : 0;
    while (length && strncmp(text, separator, length) == 0 &&
           skip_digits(text + length) == text + length + 3 && text[length + 3] != 'e' &&
           text[length + 3] != 'E')
        text += length + 3;
    return text;
}

ams_numeral ams_numeral_scan(const char *text, char mark, bool grouped) {
    const char *const digits = skip_sign(text), *end = skip_digits(digits);
    if (!ams_is_digit(digits[*digits == mark]))
        return (ams_numeral){};
    if (grouped && end - digits <= 3 && *digits != '0')
        end = skip_groups(end, mark);
    if (*end == mark)
        end = skip_digits(end + 1);
    if ((*end == 'e' || *end == 'E') && ams_is_digit(*skip_sign(end + 1)))
        end = skip_digits(skip_sign(end + 1));
    return (ams_numeral){text, (size_t)(end - text) < MAX_NUMERAL_LENGTH ? end : nullptr, mark};
}

/* Writes `numeral` to `text` in the syntax of strtod, and returns `text`. */
static const char *normalize_numeral(ams_numeral numeral, char text[MAX_NUMERAL_LENGTH]) {
    char *output = text;
    for (const char *input = numeral.start; input < numeral.end; input++)
        if (ams_is_digit(*input) || *input == 'e' || *input == 'E')
            *output++ = *input;
        else if (*input == numeral.mark)
            *output++ = '.';
        else if (*input != '+' && skip_sign(input) > input)
            *output++ = '-';
    *output = '\0';
    return text;
}

/* Whether all of the text from `start` to `end` is a number within the range of `value`. */
static bool read_double(const char *start, const char *end, double *value) {
    const ams_chars_result result = ams_from_chars(start, end, value, AMS_CHARS_GENERAL);
    return !result.error && result.end == end;
}

double ams_numeral_to_double(ams_numeral numeral) {
    char text[MAX_NUMERAL_LENGTH];
    double value;
    if (numeral.mark != '.' || !read_double(numeral.start, numeral.end, &value)) {
        normalize_numeral(numeral, text);
        if (!read_double(text, text + strlen(text), &value))
            value = strtod(text, nullptr); /* it overflows or underflows */
    }
    return value + 0.0; /* -0 becomes 0 */
}

long double ams_numeral_to_long_double(ams_numeral numeral) {
    char text[MAX_NUMERAL_LENGTH];
    return strtold(normalize_numeral(numeral, text), nullptr);
}

bool ams_number_parse(const char *text, double *value) {
    const ams_numeral numeral = ams_numeral_scan(text, '.', false);
    if (!numeral.end || *numeral.end)
        return false;
    *value = ams_numeral_to_double(numeral);
    return isfinite(*value);
}

/* Writes `value` and a terminating null to `text`, and returns the length. */
static size_t write_number(char text[AMS_NUMBER_BYTES], double value, ams_chars_format format,
                           int precision) {
    char *end = ams_to_chars(text, text + AMS_NUMBER_BYTES - 1, value, format, precision).end;
    *end = '\0';
    return (size_t)(end - text);
}

size_t ams_number_format(char text[AMS_NUMBER_BYTES], double value, int digits, char mark) {
    size_t length =
        write_number(text, value + 0.0, AMS_CHARS_GENERAL, AMS_MIN(digits, DBL_DECIMAL_DIG));
    if (fabs(value) >= 1 && fabs(value) < 1e15 && length > 4 && text[length - 4] == 'e')
        length = write_number(text, strtod(text, nullptr), AMS_CHARS_FIXED, 0);
    char *point = mark == '.' ? nullptr : strchr(text, '.');
    if (point)
        *point = mark;
    return length;
}

size_t ams_number_format_exact(char text[AMS_NUMBER_BYTES], double value) {
    for (int digits = DBL_DIG;; digits++) {
        const size_t length = ams_number_format(text, value, digits, '.');
        if (digits == DBL_DECIMAL_DIG || strtod(text, nullptr) == value)
            return length;
    }
}
