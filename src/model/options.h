/* Study keys, declared as tables. A table drives parsing, range checks, task hashes, `amstudy init`
 * and `amstudy keys`, and decodes into one struct. */
#pragma once

#include <stddef.h>

#include "base/matrix.h"

typedef struct {
    size_t *items, count;
} ams_counts;

typedef struct {
    double *items;
    size_t count;
} ams_numbers;

/* Each comment gives the type of the decoded field. */
typedef enum : unsigned char {
    AMS_KEY_OTHER,   /* none: the key has a reader of its own */
    AMS_KEY_FLAG,    /* bool */
    AMS_KEY_SWITCH,  /* bool: no key, but a suffix of the model's name, such as "+loss" */
    AMS_KEY_COUNT,   /* size_t */
    AMS_KEY_NUMBER,  /* double */
    AMS_KEY_CHOICE,  /* int: an index into `choices` */
    AMS_KEY_COUNTS,  /* ams_counts */
    AMS_KEY_NUMBERS, /* ams_numbers */
    AMS_KEY_RANGES,  /* ams_numbers: [input_count][2], NaN for an input that is not named */
} ams_key_type;

typedef struct {
    const char *path;     /* "name" or "section.name"; keys of one section are adjacent */
    const char *fallback; /* YAML, or null */
    const char *help;
    ams_key_type type;
    size_t offset;              /* of the decoded field */
    ams_range allowed;          /* for each number */
    ams_range length;           /* of a list; {0, 0} allows any */
    const char *const *choices; /* ends with null */
} ams_study_key;

typedef struct {
    size_t size;               /* of the decoded struct */
    const ams_study_key *keys; /* ends with a null path */
} ams_option_table;

/* The fields of an ams_study_key after `help`. The file defines AMS_OPTIONS as its struct. */
#define AMS_OPTION(kind, field) .type = AMS_KEY_##kind, .offset = offsetof(AMS_OPTIONS, field)
#define AMS_OPTION_WITHIN(kind, field, lo, hi) AMS_OPTION(kind, field), .allowed = {lo, hi}
#define AMS_OPTION_CHOICE(field, ...)                                                              \
    AMS_OPTION(CHOICE, field), .choices = ((const char *const[]){__VA_ARGS__, nullptr})
