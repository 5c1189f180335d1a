/* Numbers to and from text. The thread must be in the C locale. */
#pragma once

#include <stddef.h>

constexpr size_t AMS_NUMBER_BYTES = 32;

/* The extent of a number in a longer text, which it borrows. */
typedef struct {
    const char *start, *end; /* `end` is null if there is no number */
    char mark;               /* its decimal mark */
} ams_numeral;

/* Finds the number that starts `text`. With `grouped`, thousands may be separated by the other
 * mark, a space or an apostrophe. */
ams_numeral ams_numeral_scan(const char *text, char mark, bool grouped);

/* Return the nearest value of the type, which may be infinite. */
double ams_numeral_to_double(ams_numeral numeral);
long double ams_numeral_to_long_double(ams_numeral numeral);

/* Whether all of `text` is a finite number, written with a point and no grouping. */
bool ams_number_parse(const char *text, double *value);

/* Writes a finite value as "%.*g" would, but in full up to 1e15. Returns the length. */
size_t ams_number_format(char text[AMS_NUMBER_BYTES], double value, int digits, char mark);

/* The same with a point, and the fewest digits from 15 up that read back exactly. */
size_t ams_number_format_exact(char text[AMS_NUMBER_BYTES], double value);

static inline bool ams_is_digit(char c) {
    return c >= '0' && c <= '9';
}
