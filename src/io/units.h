/* Units, their spellings, and conversions that round only once. */
#pragma once

#include "base/arena.h"
#include "io/number.h"

/* In its dimension's base unit, a value is (value + offset) × factor. */
typedef struct {
    const char *name;
    const char *spellings; /* as ams_text_normalize_words gives them, joined by '|' */
    int dimension;
    long double factor, offset;
} ams_unit;

/* Null if the spelling is unknown. */
const ams_unit *ams_unit_find(const char *text);

/* Returns the unit in which a number means 100% minus that number in `ratio`, which is % or 1. */
const ams_unit *ams_unit_get_complement(const ams_unit *ratio);

/* Whether two texts spell the same unit, which need not be a known one. */
bool ams_unit_spellings_match(const char *a, const char *b);

/* Whether both are known and measure the same thing. */
bool ams_unit_fits(const ams_unit *a, const ams_unit *b);

/* Steps through the units that fit `like`, commonest first. Start from null; null ends. */
const ams_unit *ams_unit_next(const ams_unit *like, const ams_unit *previous);

/* The units must fit, or be the same pointer. */
double ams_unit_convert(ams_numeral number, const ams_unit *from, const ams_unit *to);

/* The same conversion as value × scale + offset. */
void ams_unit_line(const ams_unit *from, const ams_unit *to, double *scale, double *offset);
