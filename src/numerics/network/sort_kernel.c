/* Batcher's bitonic sorting network. Ranks run down the lanes, so nearly every comparison is
 * between whole vectors. */
#include "numerics/network/sort.h"

/* A block of vectors is held in registers at once. It is also the fewest rows. */
enum { LEVELS = 3, BLOCK = 1 << LEVELS };

static size_t power_of_two_from(size_t least, size_t count) {
    while (least < count)
        least *= 2;
    return least;
}

static size_t rows_used(size_t count) {
    return round_up(count, LANES) / LANES;
}

/* Each lane is first sorted at this length. */
static size_t rows_padded(size_t count) {
    return power_of_two_from(BLOCK, rows_used(count));
}

/* Then the lanes are merged at this one: a power of two, or three times one. */
static size_t rows_merged(size_t count) {
    const size_t rows = rows_padded(count), fewer = rows / 4 * 3;
    return fewer >= 3 * BLOCK && fewer >= rows_used(count) ? fewer : rows;
}

ams_keys ams_keys_create(ams_arena *arena, size_t count) {
    return (ams_keys){ams_new(arena, ivec, rows_padded(count) + BLOCK), count, rows_merged(count)};
}

INLINE void order(ivec *low, ivec *high) {
    const ivec a = *low, b = *high;
    *low = ivec_min(a, b);
    *high = ivec_max(a, b);
}

/* Within each `size` of `count` vectors, orders the halves pairwise. Two sorted halves are met
 * mirrored, and a bitonic whole straight. Either way, each half is then bitonic. */
INLINE void split(ivec *v, size_t count, size_t size, bool mirrored) {
    foreach (i, 0, count)
        if (i % size < size / 2)
            order(&v[i], &v[i ^ (mirrored ? size - 1 : size / 2)]);
}

INLINE void merge_in_registers(ivec *v, size_t count, size_t size, bool mirrored) {
    foreach (level, 0, LEVELS)
        if (size >> level > 1)
            split(v, count, size >> level, mirrored && level == 0);
}

static void sort_blocks(ivec *keys, size_t rows) {
    for (ivec *block = keys; block < keys + rows; block += BLOCK) {
        ivec v[BLOCK];
        foreach (i, 0, BLOCK)
            v[i] = block[i];
        foreach (level, 1, LEVELS + 1)
            merge_in_registers(v, BLOCK, (size_t)1 << level, true);
        foreach (i, 0, BLOCK)
            block[i] = v[i];
    }
}

/* Splits each `size` rows into `ways` bitonic parts, in one trip through memory. */
INLINE void split_rows(ivec *keys, size_t rows, size_t size, size_t ways, bool mirrored) {
    const size_t part = size / ways;
    for (ivec *whole = keys; whole < keys + rows; whole += size)
        for (size_t row = 0; row < part; row++) {
            ivec *half[2] = {whole + row, whole + size / 2 + (mirrored ? part - 1 - row : row)};
            ivec v[BLOCK];
            foreach (i, 0, ways)
                v[i] = half[2 * i / ways][i % (ways / 2) * part];
            merge_in_registers(v, ways, ways, mirrored);
            foreach (i, 0, ways)
                half[2 * i / ways][i % (ways / 2) * part] = v[i];
        }
}

/* As many ways as fit the registers, down to parts of one block. Returns the size of the parts. */
INLINE size_t split_rows_once(ivec *keys, size_t rows, size_t size, bool mirrored) {
    const size_t ways = AMS_MIN(size / BLOCK, BLOCK);
    foreach (level, 1, LEVELS + 1)
        if (ways == (size_t)1 << level)
            split_rows(keys, rows, size, (size_t)1 << level, mirrored);
    return size / ways;
}

/* Sorts each `size` rows, which are two sorted halves if `mirrored` and otherwise bitonic. */
INLINE void merge_rows(ivec *keys, size_t rows, size_t size, bool mirrored) {
    rows = round_up(rows, size);
    if (mirrored)
        size = split_rows_once(keys, rows, size, true);
    while (size > BLOCK)
        size = split_rows_once(keys, rows, size, false);
    split_rows(keys, rows, BLOCK, BLOCK, false);
}

INLINE ivec swap_lanes(ivec v, int flipped_bits) {
#define PARTNER(lane) v[(lane) ^ flipped_bits]
    return (ivec){EACH_LANE(PARTNER)};
}

/* Lanes whose number has `bit` set take from `high`. */
INLINE ivec blend_lanes(ivec low, ivec high, int bit) {
#define EITHER(lane) ((lane) & bit ? high : low)[lane]
    return (ivec){EACH_LANE(EITHER)};
}

/* Splits each `size` lanes, two sorted halves, until each lane is bitonic. */
INLINE void split_lanes(ivec *keys, size_t rows, int size) {
    for (ivec *top = keys, *bottom = keys + rows - 1; top < bottom; top++, bottom--) {
        ivec low = *top, high = swap_lanes(*bottom, size - 1);
        order(&low, &high);
        ivec v[2] = {blend_lanes(low, high, size / 2),
                     swap_lanes(blend_lanes(high, low, size / 2), size - 1)};
        foreach (level, 2, 5)
            foreach (i, 0, 2)
                if (size >> level) {
                    ivec partner = swap_lanes(v[i], size >> level);
                    order(&v[i], &partner);
                    v[i] = blend_lanes(v[i], partner, size >> level);
                }
        *top = v[0];
        *bottom = v[1];
    }
}

/* Sorts each lane, given that it is bitonic. */
static void merge_lanes(ivec *keys, size_t rows) {
    const size_t third = rows % 3 ? 0 : rows / 3;
    for (size_t row = 0; row < third; row++) {
        ivec v[] = {keys[row], keys[row + third], keys[row + 2 * third]};
        order(&v[0], &v[1]);
        order(&v[1], &v[2]);
        order(&v[0], &v[1]);
        foreach (i, 0, 3)
            keys[row + i * third] = v[i];
    }
    merge_rows(keys, rows, third ? third : rows, false);
}

void ams_keys_sort(ams_keys keys, const int32_t *unsorted) {
    const size_t used = rows_used(keys.count), padded = rows_padded(keys.count);
    for (size_t row = 0; row < padded; row++)
        keys.at[row] = row < used ? ((const ivec *)unsorted)[row] : (ivec){0} + INT32_MAX;
    /* Rows of nothing but padding are in order from the start. */
    sort_blocks(keys.at, used);
    for (size_t size = 2 * BLOCK; size <= padded; size *= 2)
        merge_rows(keys.at, used, size, true);
    foreach (level, 1, 5)
        if (1 << level <= LANES) {
            split_lanes(keys.at, keys.rows, 1 << level);
            merge_lanes(keys.at, keys.rows);
        }
}

/* ---- Keys that are nearly in order ---- */

/* Merges the sorted blocks from row `first` on, two by two. */
static void merge_neighbours(ivec *keys, size_t first, size_t rows) {
    for (ivec *low = keys + first; low < keys + rows; low += 2 * BLOCK) {
        ivec *high = low + BLOCK, v[BLOCK];
        foreach (i, 0, BLOCK) {
            v[i] = low[i];
            order(&v[i], &high[BLOCK - 1 - i]);
        }
        merge_in_registers(v, BLOCK, BLOCK, false);
        foreach (i, 0, BLOCK) {
            low[i] = v[i];
            v[i] = high[i];
        }
        merge_in_registers(v, BLOCK, BLOCK, false);
        foreach (i, 0, BLOCK)
            high[i] = v[i];
    }
}

/* A lane's last block has the next lane's first as its neighbour. */
static void merge_odd_neighbours(ivec *keys, size_t rows) {
    foreach (i, 0, BLOCK)
        keys[rows + i] = ivec_next_lanes(keys[i], INT32_MAX);
    merge_neighbours(keys, BLOCK, rows);
    const ivec back = ivec_select(LANE_NUMBERS > 0, LANE_NUMBERS - 1, LANE_NUMBERS + LANES);
    foreach (i, 0, BLOCK)
        keys[i] = (ivec)vec_pick((vec)keys[rows + i], (vec)keys[i], back);
}

static bool blocks_are_in_order(const ivec *keys, size_t rows) {
    ivec falls = keys[rows - 1] > ivec_next_lanes(keys[0], INT32_MAX);
    for (size_t row = BLOCK; row < rows; row += BLOCK)
        falls |= keys[row - 1] > keys[row];
    return !ivec_bits(falls);
}

bool ams_keys_mend(ams_keys keys) {
    if (keys.rows % (2 * BLOCK) != 0)
        return false;
    sort_blocks(keys.at, keys.rows);
    /* A whole sort costs about a round for each bit of the count. */
    for (size_t rounds = keys.count; rounds > 0; rounds /= 2) {
        merge_neighbours(keys.at, 0, keys.rows);
        merge_odd_neighbours(keys.at, keys.rows);
        if (blocks_are_in_order(keys.at, keys.rows))
            return true;
    }
    return false;
}
