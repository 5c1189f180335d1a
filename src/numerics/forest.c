/* Grows the trees. Each column is sorted once for the whole forest; a split then deals every
 * column's rows to its two sides in order, so no node ever sorts. It also numbers them afresh, so
 * that a node's tallies lie together in the cache. */
#include <math.h>
#include <string.h>

#include "base/cancellation.h"
#include "numerics/forest_layout.h"

enum { FOREST_NODES = 1 << 22, TREE_NODES = 1 << (32 - FOREST_COLUMN_BITS), PLACE_BITS = 24 };

constexpr size_t LEFT_OUT_ONE_IN = 8;

#define PLACE_MASK ((UINT64_C(1) << PLACE_BITS) - 1)
#define NOT_DRAWN UINT32_MAX
#define ROUNDING_GAIN 1e-18 /* what splitting equal targets may seem to gain */

typedef struct {
    float x;
    uint32_t row;
} entry;

/* Of one row or many: how often they were drawn, and the sum of their targets over those draws. */
typedef double weighted_sum __attribute__((vector_size(2 * sizeof(double))));
enum { DRAWS, SUM };

typedef struct {
    size_t rows, columns, tried_columns, min_leaf;
    bool random_cuts;
    const size_t *groups;
    size_t group_count, *group_turns;
    const double *targets;   /* [rows]: y, scaled to [−1, 1] */
    const entry *sorted;     /* [columns][rows] */
    entry *decks[2];         /* [columns][rows + 1]: a split deals from one deck to the other */
    weighted_sum *totals[2]; /* [rows], as each deck numbers them */
    uint32_t *group_draws;   /* [group_count] */
    uint32_t *draws;         /* [rows] */
    uint32_t *renumbered;    /* [rows]: what each row becomes in the deck being dealt to */
    size_t *column_order;    /* [columns] */
    ams_random random;
    ams_forest_node *unused; /* the tree's next free node */
} grower;

/* A node still to be grown, whose rows are `count` entries of each column of a deck. Both their
 * places and their numbers start at `first`. */
typedef struct {
    ams_forest_node *node;
    size_t deck, first, count;
    weighted_sum total;
} branch;

typedef struct {
    size_t column, left_count; /* no split leaves 0 on the left */
    float threshold;           /* of a random cut */
} split;

/* A bootstrap holds 63.2% of the rows, give or take 0.31 √rows. */
static size_t tree_nodes(ams_forest_shape shape, size_t rows) {
    const size_t distinct =
        AMS_MIN(rows, (size_t)((shape.random_cuts ? 0.875 : 0.633) * (double)rows +
                               3 * sqrt((double)rows)));
    const size_t nodes = 2 * (distinct / AMS_MAX(shape.min_leaf, 1));
    return AMS_MAX(
        2, AMS_MIN(nodes, AMS_MIN(TREE_NODES, (shape.max_nodes ? shape.max_nodes : FOREST_NODES) /
                                                  shape.trees)));
}

size_t ams_forest_size(ams_forest_shape shape, size_t rows) {
    return FOREST_HEADER + shape.trees * tree_nodes(shape, rows);
}

static entry *entries_of(const grower *g, size_t deck, size_t column) {
    return g->decks[deck] + column * (g->rows + 1);
}

/* A gain's leading bits. They order as gains do, and differences of rounding become ties. */
static uint64_t rank_of(double gain) {
    uint64_t bits;
    memcpy(&bits, &gain, sizeof bits);
    return bits & ~PLACE_MASK;
}

/* The best cut of one column: its gain's rank, with the count on its left in the low bits. The gain
 * is the fall in squared error, over the node's draws. */
static uint64_t best_cut(const grower *g, const branch *b, const entry *entries) {
    const double draws = b->total[DRAWS], mean = b->total[SUM] / draws;
    const weighted_sum *totals = g->totals[b->deck];
    weighted_sum left = {0};
    for (size_t i = 1; i < g->min_leaf; i++)
        left += totals[entries[i - 1].row];
    uint64_t best = 0;
    for (size_t i = g->min_leaf; i + g->min_leaf <= b->count; i++) {
        left += totals[entries[i - 1].row];
        const double excess = left[SUM] - mean * left[DRAWS];
        const double gain = excess * excess / (left[DRAWS] * (draws - left[DRAWS]));
        const uint64_t cut = (rank_of(gain) | i) & -(uint64_t)(entries[i - 1].x < entries[i].x);
        best = AMS_MAX(best, cut);
    }
    return best;
}

/* As best_cut, for a uniform `*threshold` between the values that leave `min_leaf` on each side. */
static uint64_t draw_cut(grower *g, const branch *b, const entry *entries, float *threshold) {
    const float lo = entries[g->min_leaf - 1].x, hi = entries[b->count - g->min_leaf].x;
    if (!(lo < hi))
        return 0;
    const float drawn = (float)(lo + ams_random_uniform(&g->random) * ((double)hi - lo));
    *threshold = drawn < hi ? drawn : lo;
    weighted_sum left = {};
    size_t count = 0;
    for (; entries[count].x <= *threshold; count++)
        left += g->totals[b->deck][entries[count].row];
    const double excess = left[SUM] - b->total[SUM] / b->total[DRAWS] * left[DRAWS];
    return rank_of(excess * excess / (left[DRAWS] * (b->total[DRAWS] - left[DRAWS]))) | count;
}

/* Columns come in random order, which also settles ties. One that is constant here is no try. */
static split best_split(grower *g, const branch *b) {
    split best = {0};
    uint64_t to_beat = rank_of(ROUNDING_GAIN);
    size_t tries = b->count == 2 ? 1 : g->tried_columns; /* every column parts two rows alike */
    for (size_t c = 0; c < g->columns && tries > 0; c++) {
        const size_t pick = c + ams_random_below(&g->random, g->columns - c);
        const size_t column = g->column_order[pick];
        g->column_order[pick] = g->column_order[c];
        g->column_order[c] = column;
        const entry *entries = entries_of(g, b->deck, column) + b->first;
        if (entries[0].x == entries[b->count - 1].x)
            continue;
        tries--;
        float threshold = NAN;
        const uint64_t cut =
            g->random_cuts ? draw_cut(g, b, entries, &threshold) : best_cut(g, b, entries);
        const bool better = (cut & ~PLACE_MASK) > to_beat;
        best = better ? (split){column, cut & PLACE_MASK, threshold} : best;
        to_beat = AMS_MAX(to_beat, cut & ~PLACE_MASK);
    }
    return best;
}

/* A column that is constant in a node is never read again below it, but for each node's
 * two ends. */
static void partition_rows(const grower *g, const branch *b, size_t left_count) {
    const uint32_t *renumbered = g->renumbered;
    const size_t first_right = b->first + left_count;
    for (size_t c = 0; c < g->columns; c++) {
        const entry *restrict from = entries_of(g, b->deck, c) + b->first;
        entry *restrict to = entries_of(g, !b->deck, c) + b->first;
        if (from[0].x == from[b->count - 1].x) {
            to[0] = to[left_count - 1] = to[left_count] = to[b->count - 1] = from[0];
            continue;
        }
        for (size_t i = 0, lefts = 0, count = b->count; i < count; i++) {
            const entry dealt = {from[i].x, renumbered[from[i].row]};
            const size_t right = dealt.row >= first_right;
            to[lefts + (-right & (left_count + i - 2 * lefts))] = dealt;
            lefts += !right;
        }
    }
}

static bool can_split(const grower *g, size_t count) {
    return count >= 2 * g->min_leaf;
}

static void divide(grower *g, const branch *b, split s, branch sides[2]) {
    const entry *entries = entries_of(g, b->deck, s.column) + b->first;
    const float below = entries[s.left_count - 1].x, above = entries[s.left_count].x;
    const float middle = g->random_cuts ? s.threshold : below / 2 + above / 2;
    *b->node = (ams_forest_node){(g->unused - b->node) << FOREST_COLUMN_BITS | (s.column + 1),
                                 middle >= below && middle < above ? middle : below};
    weighted_sum *totals = g->totals[!b->deck] + b->first, left = {0};
    for (size_t i = 0; i < b->count; i++) {
        totals[i] = g->totals[b->deck][entries[i].row];
        g->renumbered[entries[i].row] = b->first + i;
    }
    for (size_t i = 0; i < s.left_count; i++)
        left += totals[i];
    const size_t right_count = b->count - s.left_count;
    sides[0] = (branch){g->unused++, !b->deck, b->first, s.left_count, left};
    sides[1] =
        (branch){g->unused++, !b->deck, b->first + s.left_count, right_count, b->total - left};
    if (can_split(g, AMS_MAX(s.left_count, right_count)))
        partition_rows(g, b, s.left_count);
}

/* Recurs on the smaller side alone, so the stack stays shallow however deep the tree. */
static void grow_branch(grower *g, branch b) {
    while (can_split(g, b.count)) {
        const split s = best_split(g, &b);
        if (s.left_count == 0)
            break;
        branch sides[2];
        divide(g, &b, s, sides);
        const bool smaller = sides[1].count < sides[0].count;
        grow_branch(g, sides[smaller]);
        b = sides[!smaller];
    }
    *b.node = (ams_forest_node){0, (float)(b.total[SUM] / b.total[DRAWS])};
}

static branch draw_rows(grower *g, ams_forest_node *tree, size_t tree_index) {
    branch root = {.node = tree};
    uint32_t *group_draws = g->groups ? g->group_draws : g->draws;
    memset(group_draws, 0, g->group_count * sizeof *group_draws);
    /* The groups that a tree leaves out come in turn, so that every group has its share. */
    for (size_t i = 0; g->random_cuts && i < g->group_count; i++)
        group_draws[i] =
            g->group_count == 1 || (g->group_turns[i] + tree_index) % LEFT_OUT_ONE_IN != 0;
    for (size_t i = 0; !g->random_cuts && i < g->group_count; i++)
        group_draws[ams_random_below(&g->random, g->group_count)]++;
    for (size_t i = 0; g->groups && i < g->rows; i++)
        g->draws[i] = group_draws[g->groups[i]];
    for (size_t i = 0; i < g->rows; i++) {
        const weighted_sum drawn = {g->draws[i], g->draws[i] * g->targets[i]};
        g->totals[root.deck][root.count] = drawn;
        g->renumbered[i] = root.count | NOT_DRAWN * (g->draws[i] == 0);
        root.total += drawn;
        root.count += g->draws[i] > 0;
    }
    for (size_t c = 0; c < g->columns; c++) {
        entry *to = entries_of(g, root.deck, c);
        for (const entry *from = g->sorted + c * g->rows, *end = from + g->rows; from < end;
             from++) {
            *to = (entry){from->x, g->renumbered[from->row]};
            to += to->row != NOT_DRAWN;
        }
    }
    g->unused = tree + 1;
    return root;
}

/* A float's bits, changed so that they order as it does. */
static uint32_t sort_key(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits >> 31 ? ~bits : bits | 1U << 31;
}

/* By radix, as qsort would take as long as several trees. */
static void sort_entries(entry *entries, entry *spare, size_t count) {
    for (unsigned shift = 0; shift < 32; shift += 8) {
        const entry *from = shift % 16 ? spare : entries;
        entry *to = shift % 16 ? entries : spare;
        size_t starts[257] = {0};
        for (size_t i = 0; i < count; i++)
            starts[1 + (sort_key(from[i].x) >> shift & 255)]++;
        for (size_t digit = 1; digit < 256; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[sort_key(from[i].x) >> shift & 255]++] = from[i];
    }
}

static grower grower_of(ams_arena *arena, ams_forest_rows x, size_t rows, const double *targets) {
    const size_t columns = x.cols - 1;
    entry *sorted = ams_new(arena, entry, columns * rows);
    const grower g = {
        .rows = rows,
        .columns = columns,
        .targets = targets,
        .sorted = sorted,
        .decks = {ams_new(arena, entry, (rows + 1) * columns),
                  ams_new(arena, entry, (rows + 1) * columns)},
        .totals = {ams_new(arena, weighted_sum, rows), ams_new(arena, weighted_sum, rows)},
        .draws = ams_new(arena, uint32_t, rows),
        .renumbered = ams_new(arena, uint32_t, rows),
        .column_order = ams_new(arena, size_t, columns)};
    for (size_t c = 0; c < columns; c++) {
        g.column_order[c] = c;
        for (size_t i = 0; i < rows; i++)
            sorted[c * rows + i] = (entry){x.at[i * x.cols + c + 1], i};
        sort_entries(sorted + c * rows, g.decks[0], rows);
    }
    return g;
}

/* Adds the tree's prediction to the tally of each row that it did not draw. */
static void vote_out_of_bag(const grower *g, const ams_forest_node *tree, ams_forest_rows x,
                            weighted_sum *votes, double *squares) {
    AMS_SCRATCH(scratch);
    uint32_t *rows = ams_new(scratch, uint32_t, g->rows);
    float *leaves = ams_new(scratch, float, g->rows);
    size_t count = 0;
    for (size_t i = 0; i < g->rows; i++) {
        rows[count] = i;
        count += g->draws[i] == 0;
    }
    ams_forest_walk(tree, x, rows, count, leaves);
    for (size_t i = 0; i < count; i++) {
        votes[rows[i]] += (weighted_sum){1, leaves[i]};
        squares[rows[i]] += (double)leaves[i] * leaves[i];
    }
}

/* Leaves are floats, which keep more of y about its mean than about zero. */
static double *scale_targets(ams_arena *arena, const double *y, size_t rows, double *forest) {
    const ams_matrix targets = {ams_duplicate(arena, y, rows, sizeof *y), rows, 1};
    const ams_column_stats stats = ams_matrix_stats(targets, 0);
    const double centre = forest[FOREST_CENTRE] = stats.mean;
    const double scale = forest[FOREST_SCALE] = stats.range.hi - stats.range.lo;
    for (size_t i = 0; i < rows; i++)
        targets.at[i] = scale > 0 ? (y[i] - centre) / scale : 0;
    return targets.at;
}

ams_status ams_forest_grow(ams_forest_shape shape, ams_forest_data data, ams_hash seed,
                           double *forest, double *out_of_bag, ams_error *err) {
    const ams_matrix x = data.x;
    if (x.cols > FOREST_MAX_COLUMN || x.rows > PLACE_MASK)
        return ams_fail(err, AMS_BAD_INPUT, "a forest cannot take %zu rows of %zu features", x.rows,
                        x.cols);
    AMS_SCRATCH(scratch);
    const size_t nodes = tree_nodes(shape, x.rows), leaves = nodes / 2;
    forest[FOREST_TREES] = (double)shape.trees;
    forest[FOREST_TREE_NODES] = (double)nodes;
    const ams_forest_rows rows = ams_forest_get_rows(scratch, x);
    grower g = grower_of(scratch, rows, x.rows, scale_targets(scratch, data.y, x.rows, forest));
    g.tried_columns = AMS_MAX(1, (size_t)(shape.features * (double)x.cols + 1e-9));
    weighted_sum *votes = ams_new(scratch, weighted_sum, x.rows);
    double *squares = ams_new(scratch, double, x.rows);
    g.random_cuts = shape.random_cuts;
    g.groups = data.groups;
    g.group_count = data.groups ? data.group_count : x.rows;
    g.group_draws = ams_new(scratch, uint32_t, g.group_count);
    g.group_turns = ams_new(scratch, size_t, g.group_count);
    for (size_t t = 0; t < shape.trees; t++) {
        AMS_TRY(ams_stop_check(err));
        ams_forest_node *tree = (ams_forest_node *)(forest + FOREST_HEADER) + t * nodes;
        g.random = (ams_random){ams_hash_add(seed, t), 0};
        if (shape.random_cuts && t % LEFT_OUT_ONE_IN == 0)
            ams_random_permutation(&g.random, g.group_turns, g.group_count);
        const branch root = draw_rows(&g, tree, t);
        g.min_leaf = AMS_MAX(shape.min_leaf, root.count / (leaves + 1) + 1);
        grow_branch(&g, root);
        if (out_of_bag)
            vote_out_of_bag(&g, tree, rows, votes, squares);
    }
    for (size_t i = 0; out_of_bag && i < x.rows; i++) {
        const double mean = votes[i][SUM] / votes[i][DRAWS];
        out_of_bag[2 * i] = forest[FOREST_CENTRE] + forest[FOREST_SCALE] * mean;
        out_of_bag[2 * i + 1] =
            forest[FOREST_SCALE] * sqrt(fmax(0, squares[i] / votes[i][DRAWS] - mean * mean));
    }
    return AMS_OK;
}
