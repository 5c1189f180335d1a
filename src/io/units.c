#include "io/units.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/unicode.h"

enum { RATIO, LENGTH, SPEED, TEMPERATURE, POWER, STRESS, TIME, VOLUME_RATE, ANGLE };

static const ams_unit UNITS[] = {
    {"%", "pct|percent|per_cent|percentage|prozent|vol_pct|pct_vol|pct_td", RATIO, 0.01L, 0},
    {"1", "1|fraction|frac|ratio", RATIO, 1, 0},
    {"mm", "mm|millimeter|millimeters|millimetre|millimetres", LENGTH, 1e-3L, 0},
    {"µm", "um|micron|microns|micrometer|micrometers|micrometre|micrometres", LENGTH, 1e-6L, 0},
    {"m", "m|meter|meters|metre|metres", LENGTH, 1, 0},
    {"nm", "nm|nanometer|nanometers|nanometre|nanometres", LENGTH, 1e-9L, 0},
    {"cm", "cm", LENGTH, 0.01L, 0},
    {"in", "in|inch|inches", LENGTH, 0.0254L, 0},
    {"mil", "mil|mils|thou", LENGTH, 0.0000254L, 0},
    {"mm/s",
     "mm_s|mm_sec|mm_per_s|mm_per_sec|mm_per_second|mmps|mms|mm_s_1|mms_1|mm_s⁻¹|mm·s⁻¹|"
     "mm·s_1",
     SPEED, 1e-3L, 0},
    {"mm/min", "mm_min|mm_per_min|mm_per_minute|mmpm|mmmin|mm_min_1|mm_min⁻¹", SPEED, 1e-3L / 60,
     0},
    {"m/s", "m_s|m_sec|m_per_s|mps|m_s_1|m_s⁻¹|m·s⁻¹", SPEED, 1, 0},
    {"m/min", "m_min|m_per_min", SPEED, 1.0L / 60, 0},
    {"cm/s", "cm_s|cm_sec", SPEED, 0.01L, 0},
    {"cm/min", "cm_min", SPEED, 0.01L / 60, 0},
    {"in/s", "in_s|inch_s|ips", SPEED, 0.0254L, 0},
    {"in/min", "in_min|inch_min|ipm", SPEED, 0.0254L / 60, 0},
    {"°C", "°c|c|°_c|ºc|˚c|℃|oc|degc|deg_c|degrees_c|celsius|degrees_celsius", TEMPERATURE, 1, 0},
    {"K", "k|°k|kelvin", TEMPERATURE, 1, -273.15L},
    {"°F", "°f|f|°_f|ºf|℉|degf|deg_f|degrees_f|fahrenheit", TEMPERATURE, 5.0L / 9, -32},
    {"W", "w|watt|watts", POWER, 1, 0},
    {"kW", "kw|kilowatt|kilowatts", POWER, 1e3L, 0},
    {"mW", "mw", POWER, 1e-3L, 0},
    {"MPa", "mpa|n_mm2|n_mm²|n_mm_2", STRESS, 1e6L, 0},
    {"Pa", "pa|n_m2|n_m²", STRESS, 1, 0},
    {"GPa", "gpa", STRESS, 1e9L, 0},
    {"psi", "psi", STRESS, 6894.75729L, 0},
    {"kPa", "kpa", STRESS, 1e3L, 0},
    {"ksi", "ksi", STRESS, 6894757.29L, 0},
    {"bar", "bar", STRESS, 1e5L, 0},
    {"s", "s|sec|second|seconds", TIME, 1, 0},
    {"min", "min|minute|minutes", TIME, 60, 0},
    {"h", "h|hr|hour|hours", TIME, 3600, 0},
    {"ms", "ms", TIME, 1e-3L, 0},
    {"µs", "us", TIME, 1e-6L, 0},
    {"mm³/s", "mm3_s|mm³_s|mm_3_s", VOLUME_RATE, 1, 0},
    {"cm³/h", "cm3_h|cm³_h|cm_3_h", VOLUME_RATE, 10.0L / 36, 0},
    {"°", "°|º|˚|deg|degree|degrees", ANGLE, 1, 0},
};

/* 100% minus a ratio. They have no spelling: a header's name selects them. */
static const ams_unit COMPLEMENTS[] = {{"%", "", RATIO, -0.01L, -100}, {"1", "", RATIO, -1, -1}};

/* Other units, which differ from one above only in letter case. */
static const char *const HOMOGRAPHS[] = {"Nm", "MW", "mPa", "mS"};

enum { LONGEST_SPELLING = 24 };

const ams_unit *ams_unit_find(const char *text) {
    if (!text || !*text || strlen(text) > LONGEST_SPELLING)
        return nullptr;
    for (size_t i = 0; i < AMS_COUNT_OF(UNITS); i++)
        if (*text == *UNITS[i].name && strcmp(text, UNITS[i].name) == 0)
            return &UNITS[i];
    for (size_t i = 0; i < AMS_COUNT_OF(HOMOGRAPHS); i++)
        if (strcmp(text, HOMOGRAPHS[i]) == 0)
            return nullptr;
    /* Words alone would make s of "/s" and "s?". */
    if (strchr("/-.:", *text) || strpbrk(text, "?!*+<>~=|(),;\"\t\r\n"))
        return nullptr;
    AMS_SCRATCH(scratch);
    const char *words = ams_text_normalize_words(scratch, text, strlen(text));
    for (size_t i = 0; i < AMS_COUNT_OF(UNITS); i++)
        if (ams_is_one_of(words, UNITS[i].spellings))
            return &UNITS[i];
    return nullptr;
}

const ams_unit *ams_unit_get_complement(const ams_unit *ratio) {
    assert(ratio == &UNITS[0] || ratio == &UNITS[1]);
    return &COMPLEMENTS[ratio - UNITS];
}

/* Returns the letters and digits of a unit, so that W/(m²·K) and W/m^2/K are both wm2k. */
static const char *compact_spelling(ams_arena *arena, const char *text) {
    const char *words = ams_text_normalize_words(arena, text, strlen(text));
    char *const compact = ams_new(arena, char, strlen(words) + 1), *output = compact;
    while (*words) {
        const char *start = words;
        const uint32_t code = ams_text_read_code_point(&words);
        if (code == U'²' || code == U'³')
            *output++ = code == U'²' ? '2' : '3';
        else if (code != '_' && code != U'·')
            output = mempcpy(output, start, (size_t)(words - start));
    }
    return compact;
}

bool ams_unit_spellings_match(const char *a, const char *b) {
    AMS_SCRATCH(scratch);
    const bool milli_and_mega = (*a == 'm' && *b == 'M') || (*a == 'M' && *b == 'm');
    return !milli_and_mega && !strchr(a, '/') == !strchr(b, '/') &&
           strcmp(compact_spelling(scratch, a), compact_spelling(scratch, b)) == 0;
}

bool ams_unit_fits(const ams_unit *a, const ams_unit *b) {
    return a && b && a->dimension == b->dimension;
}

const ams_unit *ams_unit_next(const ams_unit *like, const ams_unit *previous) {
    for (size_t i = previous ? (size_t)(previous - UNITS) + 1 : 0; i < AMS_COUNT_OF(UNITS); i++)
        if (ams_unit_fits(&UNITS[i], like))
            return &UNITS[i];
    return nullptr;
}

/* The error of the extended precision stays below the 18th digit, so rounding there restores a
 * result that is a shorter decimal: 0.08 mm is exactly 80 µm. */
static double round_to_double(long double value) {
    char text[AMS_NUMBER_BYTES];
    snprintf(text, sizeof text, "%.18Lg", value + 0.0L);
    return strtod(text, nullptr);
}

void ams_unit_line(const ams_unit *from, const ams_unit *to, double *scale, double *offset) {
    *scale = round_to_double(from->factor / to->factor);
    *offset = round_to_double(from->offset * from->factor / to->factor - to->offset);
}

double ams_unit_convert(ams_numeral number, const ams_unit *from, const ams_unit *to) {
    if (from == to)
        return ams_numeral_to_double(number);
    const long double base = (ams_numeral_to_long_double(number) + from->offset) * from->factor;
    return round_to_double(base / to->factor - to->offset);
}
