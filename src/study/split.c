#include "study/split.h"

#include <math.h>
#include <string.h>

enum { RANDOM_REPEATS = 30 };
static const double TEST_SHARE = 0.2;

typedef struct {
    const ams_evaluation *evaluation;
    const ams_node *node;
    ams_grouping grouping;
    size_t own, test_size;
    size_t *fold_of_group; /* leave_out only; SIZE_MAX for a group that is never tested */
} splitter;

size_t ams_roles_list(const ams_role *roles, size_t rows, ams_role role, size_t *listed) {
    size_t count = 0;
    for (size_t i = 0; i < rows; i++) {
        if (listed && roles[i] == role)
            listed[count] = i;
        count += roles[i] == role;
    }
    return count;
}

ams_grouping ams_grouping_create(ams_arena *arena, const double *groups, const ams_role *roles,
                                 size_t rows) {
    AMS_SCRATCH(scratch);
    size_t *listed = ams_new(scratch, size_t, rows), *of_row = ams_new(arena, size_t, rows);
    const size_t count = ams_roles_list(roles, rows, AMS_TRAIN, listed);
    const ams_grouping trained = ams_grouping_create_by_value(
        arena, ams_matrix_take(scratch, (ams_matrix){(double *)groups, rows, 1}, listed, count));
    for (size_t i = 0; i < count; i++)
        of_row[listed[i]] = trained.of_row[i];
    return (ams_grouping){of_row, trained.sizes, trained.count};
}

size_t ams_split_inner(const ams_role *roles, const double *groups, size_t rows, size_t folds,
                       ams_hash seed, ams_role *inner) {
    AMS_SCRATCH(scratch);
    const ams_grouping grouping = ams_grouping_create(scratch, groups, roles, rows);
    if (grouping.count < 2)
        return 0;
    folds = AMS_MIN(folds, grouping.count);
    size_t *rank = ams_new(scratch, size_t, grouping.count);
    ams_random_permutation(&(ams_random){seed, 0}, rank, grouping.count);
    for (size_t fold = 0; fold < folds; fold++)
        for (size_t i = 0; i < rows; i++) {
            const bool held = roles[i] == AMS_TRAIN && rank[grouping.of_row[i]] % folds == fold;
            inner[fold * rows + i] = held ? AMS_TEST : roles[i] == AMS_TEST ? AMS_UNUSED : roles[i];
        }
    return folds;
}

/* Gives the role `to` to the first `count` rows in `order` that have the role `from`. */
static void assign(ams_role *roles, const size_t *order, size_t own, ams_role from, ams_role to,
                   size_t count) {
    for (size_t i = 0; i < own && count > 0; i++)
        if (roles[order[i]] == from) {
            roles[order[i]] = to;
            count--;
        }
}

/* Whole groups in random order, passing over any that would overshoot the size. */
static void test_random_groups(const splitter *s, ams_random *random, ams_role *roles) {
    AMS_SCRATCH(scratch);
    size_t *order = ams_new(scratch, size_t, s->grouping.count);
    bool *tested = ams_new(scratch, bool, s->grouping.count);
    ams_random_permutation(random, order, s->grouping.count);
    size_t capacity = s->test_size;
    for (size_t i = 0; i < s->grouping.count; i++) {
        tested[order[i]] = s->grouping.sizes[order[i]] <= capacity;
        capacity -= tested[order[i]] ? s->grouping.sizes[order[i]] : 0;
    }
    for (size_t i = 0; i < s->own; i++)
        roles[i] = tested[s->grouping.of_row[i]] ? AMS_TEST : AMS_UNUSED;
}

/* The stream ignores the size, so that a repeat's smaller training sets lie within its larger. */
static void make_split(const splitter *s, size_t size, size_t fold, ams_random random,
                       ams_role *roles) {
    AMS_SCRATCH(scratch);
    const ams_evaluation *evaluation = s->evaluation;
    size_t *order = ams_new(scratch, size_t, s->own);
    ams_random_permutation(&random, order, s->own);
    if (evaluation->split == AMS_RANDOM)
        test_random_groups(s, &random, roles);
    for (size_t i = 0; evaluation->split == AMS_ORDERED && i < s->own; i++) {
        roles[i] = i < s->own - s->test_size ? AMS_UNUSED : AMS_TEST;
        order[i] = evaluation->shuffle ? order[i] : i;
    }
    for (size_t i = 0; s->fold_of_group && i < s->own; i++)
        roles[i] = s->fold_of_group[s->grouping.of_row[i]] == fold ? AMS_TEST : AMS_UNUSED;
    if (evaluation->shots.count > 0) {
        assign(roles, order, s->own, AMS_TEST, AMS_TRAIN, size);
        assign(roles, order, s->own, AMS_UNUSED, AMS_RELATED, s->own);
    } else {
        assign(roles, order, s->own, AMS_UNUSED, AMS_TRAIN, size);
    }
}

static const ams_node *place_of(const splitter *s, const char *key) {
    const ams_node *node = ams_node_get(s->node, key);
    return node ? node : s->node;
}

/* Sets the folds, and the most rows that any of them trains on. */
static ams_status plan_leave_out(ams_arena *arena, splitter *s, ams_hash seed, ams_splits *splits,
                                 size_t *pool, ams_error *err) {
    const ams_evaluation *evaluation = s->evaluation;
    size_t least = AMS_MAX(evaluation->min_group, 1), eligible = 0;
    for (size_t i = 0; i < evaluation->shots.count; i++)
        least = AMS_MAX(least, evaluation->shots.items[i] + 1);
    if (s->grouping.count < 2 && (evaluation->shots.count == 0 || s->own == splits->rows))
        return ams_node_fail(
            s->node, err,
            "all %zu measured rows are in one group, so none can be left out; "
            "measure another setting, change evaluate.group_by, or set evaluate.split: none",
            s->own);
    size_t *order = ams_new(arena, size_t, s->grouping.count);
    size_t *fold_sizes = ams_new(arena, size_t, s->grouping.count);
    ams_random_permutation(&(ams_random){seed, 0}, order, s->grouping.count);
    const bool bundled = evaluation->folds > 0 && evaluation->folds < s->grouping.count;
    const size_t folds = bundled ? evaluation->folds : s->grouping.count;
    s->fold_of_group = ams_new(arena, size_t, s->grouping.count);
    for (size_t i = 0; i < s->grouping.count; i++) {
        const size_t group = bundled ? order[i] : i, size = s->grouping.sizes[group];
        s->fold_of_group[group] = size < least ? SIZE_MAX : eligible++ % folds;
        if (size >= least)
            fold_sizes[s->fold_of_group[group]] += size;
    }
    if (eligible == 0)
        return ams_node_fail(place_of(s, "shots"), err,
                             "no group has %zu rows; lower evaluate.shots or evaluate.min_group, "
                             "or choose another evaluate.group_by",
                             least);
    splits->folds = AMS_MIN(folds, eligible);
    for (size_t fold = 0; fold < splits->folds; fold++)
        *pool = AMS_MAX(*pool, s->own - fold_sizes[fold]);
    return AMS_OK;
}

static ams_status plan_hold_out(splitter *s, size_t *pool, ams_error *err) {
    const double asked = s->evaluation->test_size > 0 ? s->evaluation->test_size : TEST_SHARE;
    const ams_node *place = place_of(s, "test_size");
    if (s->evaluation->shots.count > 0)
        return ams_node_fail(place_of(s, "shots"), err, "shots needs evaluate.split: leave_out");
    if (asked > 1 && asked != floor(asked))
        return ams_node_fail(place, err, "test_size is %g; give whole rows, or a share below 1",
                             asked);
    s->test_size = (size_t)(asked < 1 ? fmax(1, round(asked * (double)s->own)) : asked);
    if (s->test_size >= s->own)
        return ams_node_fail(place, err,
                             "test_size is %zu, but the data has %zu measured rows; lower it, so "
                             "that some are left to train on",
                             s->test_size, s->own);
    size_t smallest = s->own;
    for (size_t group = 0; group < s->grouping.count; group++)
        smallest = AMS_MIN(smallest, s->grouping.sizes[group]);
    if (s->evaluation->split == AMS_RANDOM && s->evaluation->test_size == 0 && smallest < s->own)
        s->test_size = AMS_MAX(s->test_size, smallest);
    if (s->evaluation->split == AMS_RANDOM && smallest > s->test_size)
        return ams_node_fail(place, err,
                             "test_size is %zu, but the smallest group has %zu rows; raise it, or "
                             "set evaluate.group_by: none",
                             s->test_size, smallest);
    *pool = s->own - s->test_size;
    return AMS_OK;
}

static ams_status plan_sizes(ams_arena *arena, const splitter *s, size_t pool, ams_splits *splits,
                             ams_error *err) {
    const ams_evaluation *evaluation = s->evaluation;
    const ams_node *place = place_of(s, "train_sizes");
    if (evaluation->shots.count > 0 && evaluation->train_sizes.count > 0)
        return ams_node_fail(place, err, "give train_sizes or shots, not both");
    ams_counts asked = evaluation->shots.count > 0 ? evaluation->shots : evaluation->train_sizes;
    if (asked.count == 0)
        asked = (ams_counts){&pool, 1};
    double *values = ams_new(arena, double, asked.count);
    for (size_t i = 0; i < asked.count; i++) {
        values[i] = (double)asked.items[i];
        if (asked.items[i] > pool && evaluation->shots.count == 0)
            return ams_node_fail(place, err,
                                 "train_sizes asks for %zu rows, but %zu of the %zu measured rows "
                                 "are left once the test rows are set aside; use at most %zu",
                                 asked.items[i], pool, s->own, pool);
    }
    const size_t *order = ams_argsort(arena, values, asked.count);
    for (size_t i = 0; i < asked.count; i++)
        if (i == 0 || values[order[i]] != values[order[i - 1]])
            AMS_APPEND(arena, splits->sizes, splits->size_count, asked.items[order[i]]);
    return AMS_OK;
}

static ams_status plan(ams_arena *arena, ams_arena *scratch, splitter *s, ams_hash seed,
                       ams_splits *splits, ams_error *err) {
    const ams_evaluation *evaluation = s->evaluation;
    size_t pool = 0;
    AMS_TRY(evaluation->split == AMS_LEAVE_OUT
                ? plan_leave_out(scratch, s, seed, splits, &pool, err)
                : plan_hold_out(s, &pool, err));
    AMS_TRY(plan_sizes(arena, s, pool, splits, err));
    const bool drawn = evaluation->split == AMS_RANDOM ||
                       (evaluation->split == AMS_ORDERED && evaluation->shuffle);
    splits->repeats = evaluation->repeats ? evaluation->repeats : drawn ? RANDOM_REPEATS : 1;
    splits->count = splits->size_count * splits->repeats * splits->folds;
    if ((double)splits->count * (double)splits->rows > AMS_MAX_SPLIT_CELLS)
        return ams_node_fail(s->node, err,
                             "%zu splits of %zu rows are past the limit of %d for their product; "
                             "use fewer repeats or sizes, or set evaluate.folds",
                             splits->count, splits->rows, AMS_MAX_SPLIT_CELLS);
    return AMS_OK;
}

void ams_splits_allocate_roles(ams_arena *arena, ams_splits *splits, size_t own) {
    splits->roles = ams_alloc(arena, splits->count + 1, splits->rows);
    for (size_t i = 0; i <= splits->count; i++)
        memset(memset(ams_split_roles(splits, i), AMS_RELATED, splits->rows), AMS_TRAIN, own);
}

ams_status ams_splits_make(ams_arena *arena, const ams_evaluation *evaluation, const ams_node *node,
                           const double *groups, size_t own, size_t rows, ams_hash seed,
                           ams_splits *splits, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_role *all_train = memset(ams_new(scratch, ams_role, own), AMS_TRAIN, own);
    splitter s = {evaluation, node, ams_grouping_create(scratch, groups, all_train, own),
                  .own = own};
    *splits = (ams_splits){.repeats = 1, .folds = 1, .rows = rows};
    if (own > 0 && evaluation->split != AMS_NO_SPLIT)
        AMS_TRY(plan(arena, scratch, &s, seed, splits, err));
    ams_splits_allocate_roles(arena, splits, own);
    for (size_t i = 0; i < splits->count; i++) {
        const size_t fold = ams_split_fold(splits, i);
        const ams_hash stream = ams_hash_add(ams_hash_add(seed, ams_split_repeat(splits, i)), fold);
        ams_role *roles = ams_split_roles(splits, i);
        make_split(&s, ams_split_size(splits, i), fold, (ams_random){stream, 0}, roles);
        const size_t tested = ams_roles_list(roles, rows, AMS_TEST, nullptr);
        splits->max_tested = AMS_MAX(splits->max_tested, tested);
    }
    return AMS_OK;
}
