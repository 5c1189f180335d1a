/* Lines, codes and numbers of G-code. */
#include <strings.h>

#include "io/gcode/parser.h"
#include "io/number.h"

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

/* Returns 0 unless `c` is an ASCII letter. */
static char get_upper_letter(char c) {
    const char upper = (char)(c & ~0x20);
    return upper >= 'A' && upper <= 'Z' ? upper : 0;
}

static void strip_blanks(gcode_span *span) {
    while (span->start < span->end && is_blank(*span->start))
        span->start++;
}

gcode_span ams_gcode_trim(gcode_span span) {
    strip_blanks(&span);
    while (span.end > span.start && is_blank(span.end[-1]))
        span.end--;
    return span;
}

bool ams_gcode_strip_prefix(gcode_span *span, const char *prefix) {
    if (span->start == span->end || (*span->start | 0x20) != (*prefix | 0x20))
        return false;
    const size_t length = strlen(prefix);
    if ((size_t)(span->end - span->start) < length || strncasecmp(span->start, prefix, length) != 0)
        return false;
    span->start += length;
    strip_blanks(span);
    return true;
}

bool ams_gcode_contains(gcode_span span, const char *text) {
    for (; span.start < span.end; span.start++)
        if (ams_gcode_strip_prefix(&span, text))
            return true;
    return false;
}

bool ams_gcode_strip_number(gcode_span *span, double *value) {
    const char *at = span->start;
    const bool negative = at < span->end && *at == '-';
    at += negative || (at < span->end && *at == '+');
    double digits = 0, scale = 1;
    const char *first = at;
    for (; at < span->end && ams_is_digit(*at); at++)
        digits = AMS_MIN(10 * digits + (*at - '0'), 1e18);
    const bool has_point = at < span->end && *at == '.';
    for (at += has_point; at < span->end && ams_is_digit(*at); at++)
        if (scale < 1e15) {
            digits = 10 * digits + (*at - '0');
            scale *= 10;
        }
    if (at - first == has_point)
        return false;
    *value = (negative ? -digits : digits) / scale;
    span->start = at;
    return true;
}

void ams_gcode_strip_line(gcode_span *rest, gcode_span *command, gcode_span *comment) {
    const char *at = rest->start;
    while (at < rest->end && *at != '\n' && *at != '\r' && *at != ';')
        at++;
    *command = ams_gcode_trim((gcode_span){rest->start, at});
    *comment = (gcode_span){};
    if (at < rest->end && *at == ';') {
        const char *start = ++at;
        while (at < rest->end && *at != '\n' && *at != '\r')
            at++;
        *comment = ams_gcode_trim((gcode_span){start, at});
    }
    if (at + 1 < rest->end && at[0] == '\r' && at[1] == '\n')
        at++;
    rest->start = at + (at < rest->end);
}

char ams_gcode_strip_code(gcode_span *command, double *number) {
    for (gcode_span rest = *command; rest.start < rest.end; strip_blanks(&rest)) {
        const char letter = get_upper_letter(*rest.start++);
        if (!letter || !ams_gcode_strip_number(&rest, number))
            break;
        if (letter != 'N') { /* N is a line number */
            *command = ams_gcode_trim(rest);
            return letter;
        }
    }
    return 0;
}

void ams_gcode_parse_words(gcode_span parameters, gcode_words *words) {
    words->present = words->bare = 0;
    words->malformed = false;
    while (parameters.start < parameters.end) {
        const char c = *parameters.start++, letter = get_upper_letter(c);
        if (letter) {
            strip_blanks(&parameters);
            const bool has_number =
                ams_gcode_strip_number(&parameters, &words->values[letter - 'A']);
            *(has_number ? &words->present : &words->bare) |= 1U << (letter - 'A');
        } else if (c == '*') { /* the checksum */
            return;
        } else if (c == '(') {
            const char *close = memchr(parameters.start, ')', parameters.end - parameters.start);
            parameters.start = close ? close + 1 : parameters.end;
        } else if (!is_blank(c)) {
            words->malformed = true;
        }
    }
}
