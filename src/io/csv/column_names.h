/* What a header says, and how well it names a column. */
#pragma once

#include "io/csv/binding.h"
#include "io/units.h"

typedef struct {
    const char *text;
    const char *title;   /* without the brackets */
    const char *bracket; /* what the last brackets hold, or null */
    const char *words, *title_words;
} ams_header;

ams_header ams_header_parse(ams_arena *arena, const ams_csv_table *csv, size_t field);

/* From worst to best. */
typedef enum {
    AMS_UNRELATED,
    AMS_WRONG_UNIT, /* a name of the column, with brackets that hold no unit of it */
    AMS_RELATED,    /* a name, stem, title or alias, with a fitting unit or none */
    AMS_RESPELT,    /* the name, but for letter case and spacing */
    AMS_EXACT,
    AMS_MAPPED,
} ams_match_quality;

typedef struct {
    ams_match_quality match_quality;
    const ams_unit *unit; /* the header's, if it gives one that fits */
} ams_match;

/* The ways to name one column, as ams_words gives them. */
typedef struct {
    const char *name;
    const ams_unit *unit;
    const char **words; /* the name's come first */
    size_t count;
} ams_names;

ams_names ams_names_create(ams_arena *arena, const ams_column *column);

ams_match ams_header_match(const ams_header *header, const ams_names *names);

/* The unit, fitting `like`, in the header's brackets or else in its last words; or null. */
const ams_unit *ams_header_unit(const ams_header *header, const ams_unit *like);
