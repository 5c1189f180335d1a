/* What a column of settings or measurements means. */
#pragma once

#include "base/hash_map.h"
#include "base/matrix.h"

typedef enum {
    AMS_REAL,
    AMS_COUNT, /* a whole number */
    AMS_LABEL, /* a category, held as its ams_label_code */
} ams_kind;

typedef struct {
    const char *name;
    const char *title;   /* for people: "Laser power" */
    const char *unit;    /* "" for none; "1" for a fraction, which may be given in % */
    const char *aliases; /* other headers that mean this column, joined by '|'; or null */
    ams_kind kind;
    bool optional;       /* a cell, or the whole column, may be missing */
    bool is_file;        /* a label that names a file, and whose code is of that content */
    ams_range plausible; /* a value outside is a typo or in another unit; {0, 0} allows any */
    /* For a ratio: the names, joined by '|', of 100% minus this column; or null. */
    const char *complement;
    /* For a fraction: if most cells exceed it and state no unit, they may be in %. 0 for no check.
     */
    double usual_max;
} ams_column;

/* No measurement or setting is larger, and no column is all smaller than its reciprocal. Within
 * these limits, the models' sums of squares neither overflow nor underflow. */
constexpr double AMS_MAX_MAGNITUDE = 1e30;

/* A whole number below 2^48 that stands for a label, whatever its letter case, outer spaces and
 * Unicode normalisation. Codes depend on the text alone, so adding or reordering rows changes no
 * task's hash. */
double ams_label_code(const char *text);

/* The spelling of each code, as first seen. `{0}` is empty. */
typedef struct {
    struct ams_label {
        double code;
        const char *text;
    } *items;
    size_t count;
    ams_hash_map indices; /* into `items`, by code */
    ams_hash_map pinned;  /* into `items`, by the ams_label_code of the text */
} ams_labels;

/* Keeps `text`, without copying it, unless the code has a spelling already. */
void ams_labels_put(ams_arena *arena, ams_labels *labels, double code, const char *text);

/* Makes each present text keep its present code. A results file's models depend on its codes, which
 * an earlier version may have computed differently. */
void ams_labels_pin(ams_arena *arena, ams_labels *labels);

/* Returns the code that ams_labels_pin kept for `text`, or NaN. */
double ams_labels_find_pinned(const ams_labels *labels, const char *text);

/* Returns the code of `text`, and keeps a copy of it if the code is new. */
double ams_labels_add(ams_arena *arena, ams_labels *labels, const char *text);

/* The codes in one column, each with a stand-in for its spelling. */
ams_labels ams_labels_in(ams_arena *arena, ams_matrix m, size_t col);

/* "" for NaN or an unknown code. */
const char *ams_labels_text(const ams_labels *labels, double code);
