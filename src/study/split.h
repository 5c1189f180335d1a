/* Which rows train and which are tested. Every model gets the same splits. */
#pragma once

#include "model/model_config.h"

typedef unsigned char ams_role;
enum {
    AMS_UNUSED,
    AMS_TRAIN,
    AMS_TEST,
    AMS_RELATED, /* trained on, as another machine's row */
    AMS_ROLE_COUNT,
};

typedef enum { AMS_LEAVE_OUT, AMS_ORDERED, AMS_RANDOM, AMS_NO_SPLIT } ams_split_kind;

/* The keys under `evaluate`. Zero or empty asks for the default. */
typedef struct {
    int split;        /* an ams_split_kind */
    double test_size; /* rows, or a share if below 1 */
    ams_counts train_sizes, shots;
    size_t repeats, folds, min_group;
    bool shuffle;
} ams_evaluation;

/* Splits are numbered by repeat, then fold, then size, so that those which share a pre-trained
 * network are neighbours. The folds of one repeat and size make a round, whose predictions are
 * pooled and scored together. One more split follows the last: the final fit's, which trains on
 * every row. */
typedef struct {
    size_t size_count, repeats, folds, count;
    size_t *sizes; /* training rows, or shots; rising */
    size_t rows, max_tested;
    ams_role *roles; /* [count + 1][rows] */
} ams_splits;

/* `groups` is [own]. `node` is the study's `evaluate`, for the place in messages. */
ams_status ams_splits_make(ams_arena *arena, const ams_evaluation *evaluation, const ams_node *node,
                           const double *groups, size_t own, size_t rows, ams_hash seed,
                           ams_splits *splits, ams_error *err);

/* Allocates `splits->roles`, and gives every split the final fit's roles: the first `own` rows are
 * AMS_TRAIN, and the others AMS_RELATED. */
void ams_splits_allocate_roles(ams_arena *arena, ams_splits *splits, size_t own);

static inline ams_role *ams_split_roles(const ams_splits *splits, size_t split) {
    return splits->roles + split * splits->rows;
}

static inline size_t ams_splits_per_repeat(const ams_splits *splits) {
    return splits->folds * splits->size_count;
}

static inline size_t ams_split_repeat(const ams_splits *splits, size_t split) {
    return split < splits->count ? split / ams_splits_per_repeat(splits) : 0;
}

static inline size_t ams_split_fold(const ams_splits *splits, size_t split) {
    return split / splits->size_count % splits->folds;
}

static inline size_t ams_split_size(const ams_splits *splits, size_t split) {
    return splits->sizes[split % splits->size_count];
}

/* Lists the rows that have a role, in order, and returns how many. `listed` may be null. */
size_t ams_roles_list(const ams_role *roles, size_t rows, ams_role role, size_t *listed);

/* Numbers the distinct `groups` of the rows that have AMS_TRAIN, in order of appearance. */
ams_grouping ams_grouping_create(ams_arena *arena, const double *groups, const ams_role *roles,
                                 size_t rows);

/* Cross-validation inside a split's training rows: fills `inner`, [folds][rows], and returns how
 * many folds there are groups for. 0 means that there are too few. */
size_t ams_split_inner(const ams_role *roles, const double *groups, size_t rows, size_t folds,
                       ams_hash seed, ams_role *inner);
