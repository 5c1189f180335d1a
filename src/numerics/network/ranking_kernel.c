/* A key has room for only a rounded value beside its index, so the few values that round alike are
 * put in their exact order after the sort. */
#include <stdlib.h>
#include <string.h>

#include "base/matrix.h"
#include "numerics/network/ranking.h"

enum {
    MIN_INDICES = 256, /* which leaves levels that are exact as floats */
    SORTS_AFTER_A_FAILED_MEND = 8,
    ROW_BLOCK = 4, /* divides the rows of any keys, and has at most 64 lanes */
};

ams_ranking ams_ranking_create(ams_arena *arena, size_t count) {
    size_t indices = MIN_INDICES;
    while (indices <= count) /* the last index is the padding's */
        indices *= 2;
    const ams_ranking ranking = {ams_keys_create(arena, count), (int32_t)indices - 1, 1,
                                 ams_new(arena, int32_t, indices), ams_new(arena, uint64_t, count)};
    ranking.fresh[indices - 1] = INT32_MAX;
    return ranking;
}

static ams_range find_range(const float *values, size_t count) {
    const size_t last = (count - 1) / LANES * LANES;
    const vec tail =
        vec_select(lanes_below(last, count), vec_load(values + last), vec_all(values[0]));
    vec lo[2] = {tail, tail}, hi[2] = {tail, tail};
    for (size_t i = 0; 2 * i < last; i += LANES)
        foreach (end, 0, 2) { /* from both ends, for two chains of comparisons */
            const vec v = vec_load(values + (end ? last - LANES - i : i));
            lo[end] = vec_min(v, lo[end]);
            hi[end] = vec_max(v, hi[end]);
        }
    const vec least = vec_min(lo[0], lo[1]), most = vec_max(hi[0], hi[1]);
    ams_range range = {least[0], most[0]};
    foreach (lane, 1, LANES)
        range = (ams_range){AMS_MIN(range.lo, least[lane]), AMS_MAX(range.hi, most[lane])};
    return range;
}

/* Spreads the values' range over the bits that the index leaves. Padding ranks last, even if the
 * values are not finite. */
static void make_keys(const ams_ranking *ranking, const float *values, float sign) {
    const size_t count = ranking->keys.count;
    const int index_bits = __builtin_popcount((unsigned)ranking->index_mask);
    const float top = (float)((INT32_MAX >> index_bits) - 1);
    const ams_range range = find_range(values, count);
    const float origin = (float)(sign > 0 ? range.lo : range.hi);
    const float scale = (float)(sign * top / (range.hi - range.lo));
    ivec *key = (ivec *)ranking->fresh, index = LANE_NUMBERS;
    for (size_t i = 0; i < count; i += LANES, index += LANES) {
        const vec level = vec_min((vec_load(values + i) - origin) * scale, vec_all(top));
        *key++ = __builtin_convertvector(vec_relu(level), ivec) << index_bits | index;
    }
    key[-1] |= (index - LANES >= (int32_t)count) & INT32_MAX;
}

/* Gives each rank the fresh key of the item that held it. */
static void keep_order(const ams_ranking *ranking) {
    const int32_t *fresh = ranking->fresh, mask = ranking->index_mask;
    for (ivec *row = ranking->keys.at, *end = row + ranking->keys.rows; row < end; row++) {
        const volatile int32_t *old = (int32_t *)row; /* loads are cheaper than extracting lanes */
#define FRESH(lane) fresh[(uint32_t)(old[lane] & mask)]
        *row = (ivec){EACH_LANE(FRESH)};
    }
}

static void sort_keys(ams_ranking *ranking) {
    if (ranking->whole_sorts == 0) {
        keep_order(ranking);
        if (ams_keys_mend(ranking->keys))
            return;
        ranking->whole_sorts = SORTS_AFTER_A_FAILED_MEND;
    }
    ranking->whole_sorts--;
    ams_keys_sort(ranking->keys, ranking->fresh);
}

static int32_t *key_at(const ams_ranking *ranking, size_t rank) {
    return (int32_t *)(ranking->keys.at + rank % ranking->keys.rows) + rank / ranking->keys.rows;
}

/* An integer that orders as the float does, above the index. */
static uint64_t exact_key(float value, uint32_t index) {
    uint32_t bits;
    value += 0.0F; /* -0 is 0 */
    memcpy(&bits, &value, sizeof bits);
    return (uint64_t)(bits >> 31 ? ~bits : bits | 1U << 31) << 32 | index;
}

static int compare_exact_keys(const void *a, const void *b) {
    const uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

/* Sorts, by exact value, the keys that round as the one at `rank` does. */
static void sort_ties(const ams_ranking *ranking, const float *values, float sign, size_t rank) {
    const size_t count = ranking->keys.count;
    const int32_t mask = ranking->index_mask, level = *key_at(ranking, rank) & ~mask;
    while (rank > 0 && (*key_at(ranking, rank - 1) & ~mask) == level)
        rank--;
    size_t ties = 0;
    for (; rank + ties < count && (*key_at(ranking, rank + ties) & ~mask) == level; ties++) {
        const int32_t index = *key_at(ranking, rank + ties) & mask;
        ranking->ties[ties] = exact_key(sign * values[index], (uint32_t)index);
    }
    qsort(ranking->ties, ties, sizeof *ranking->ties, compare_exact_keys);
    for (size_t i = 0; i < ties; i++)
        *key_at(ranking, rank + i) = level | (int32_t)(ranking->ties[i] & (uint32_t)mask);
}

/* A bit for each key of a block of rows that rounds as its successor does. */
INLINE uint64_t find_ties(const ivec *keys, int32_t mask) {
    uint64_t tied = 0;
    foreach (i, 0, ROW_BLOCK) {
        const ivec next = keys[i + 1];
        tied |= (uint64_t)ivec_bits((next != INT32_MAX) & ((keys[i] | mask) >= next)) << i * LANES;
    }
    return tied;
}

static void settle_ties(const ams_ranking *ranking, const float *values, float sign) {
    const size_t rows = ranking->keys.rows;
    const int32_t mask = ranking->index_mask;
    ivec *keys = ranking->keys.at;
    keys[rows] = ivec_next_lanes(keys[0], INT32_MAX);
    for (size_t first = 0; first < rows; first += ROW_BLOCK)
        for (uint64_t tied = find_ties(keys + first, mask); tied; tied &= tied - 1) {
            const size_t bit = (size_t)__builtin_ctzll(tied);
            const size_t row = first + bit / LANES, lane = bit % LANES;
            if (sign * values[keys[row][lane] & mask] > sign * values[keys[row + 1][lane] & mask]) {
                sort_ties(ranking, values, sign, lane * rows + row);
                keys[rows] = ivec_next_lanes(keys[0], INT32_MAX);
            }
        }
}

void ams_ranking_update(ams_ranking *ranking, const float *values, float sign) {
    make_keys(ranking, values, sign);
    sort_keys(ranking);
    settle_ties(ranking, values, sign);
}
