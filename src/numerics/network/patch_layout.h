/* In a patch, the terms are a constant, the inputs, and the units that bend, in order of layer.
 * What enters any unit is an affine form in the terms before its layer. */
#pragma once

#include "numerics/network/patch.h"

enum {
    WIDEST = 32, /* of a layer's outputs */
    WIDE_ROW = WIDEST / LANES,
    NARROW_ROW = WIDE_ROW / 2, /* in vectors */
    BLOCK = 8,                 /* vectors of points at a time */
    TERM_BLOCK = 4,            /* anything with a place for each term has whole blocks of them */
};

/* A value for each point of a patch. */
typedef struct {
    vec at[AMS_PATCH_POINTS / LANES];
} line;

/* A value for each unit of a layer. */
typedef union {
    vec at[WIDE_ROW];
    float of[WIDEST];
} row;

/* One layer within one patch. */
typedef struct {
    row *forms;        /* [terms]: each unit's coefficient of that term */
    size_t terms;      /* before this layer; its own follow */
    uint32_t on, bent; /* a bit for each unit. An output counts as bent if it is pulled. */
} fold;

typedef struct {
    fold *folds;           /* [layers] */
    line *values;          /* [terms] */
    float *middle, *reach; /* [terms]: each stays within its reach of its middle */
} patch;

/* A layer's weights and their gradient, in whole rows. */
typedef struct {
    row *weights, *gradient; /* [fan_in + 1] */
    row *transposed;         /* [fan_out] */
    row *slopes;             /* [terms]: the gradient with respect to one patch's forms */
} padded_layer;

struct ams_patches {
    const ams_network_plan *plan;
    patch *patches;
    size_t count;
    bool narrow; /* no layer fills more than NARROW_ROW vectors */
    padded_layer *layers;
    line *deltas; /* [terms], and then the outputs: one patch's gradient before each activation */
};

/* Each `i` whose bit is set, rising. */
#define foreach_bit(i, bits)                                                                       \
    for (uint32_t left_ = (bits), i; left_ && ((i) = (uint32_t)__builtin_ctz(left_), 1);           \
         left_ &= left_ - 1)

/* to[t] = the sum over the chosen units u of from[t][u] matrix[u], for each of the terms. They go
 * several at a time, into the room that is left after the last. */
INLINE void multiply(row *to, const row *from, size_t terms, uint32_t chosen, const row *matrix,
                     size_t vectors) {
    const size_t together = AMS_MIN(TERM_BLOCK, BLOCK / vectors);
    for (size_t first = 0; first < terms; first += together) {
        vec sum[TERM_BLOCK][WIDE_ROW];
        foreach (t, 0, together)
            foreach (v, 0, vectors)
                sum[t][v] = (vec){0};
        foreach_bit (u, chosen)
            foreach (t, 0, together)
                foreach (v, 0, vectors)
                    sum[t][v] = vec_fma(vec_all(from[first + t].of[u]), matrix[u].at[v], sum[t][v]);
        foreach (t, 0, together)
            foreach (v, 0, vectors)
                to[first + t].at[v] = sum[t][v];
    }
}
