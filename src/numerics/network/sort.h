/* Sorts 32-bit keys without branching on them. For kernels only. */
#pragma once

#include "base/arena.h"
#include "base/isa.h"
#include "numerics/network/vector.h"

#define ams_keys_create AMS_KERNEL(ams_keys_create)
#define ams_keys_sort AMS_KERNEL(ams_keys_sort)
#define ams_keys_mend AMS_KERNEL(ams_keys_mend)

/* Rank r is in row r % rows and lane r / rows. Ranks from `count` on hold INT32_MAX. */
typedef struct {
    ivec *at; /* [rows], and a few spare ones */
    size_t count, rows;
} ams_keys;

ams_keys ams_keys_create(ams_arena *arena, size_t count);

/* `unsorted` is aligned, and padded with INT32_MAX to a whole vector. */
void ams_keys_sort(ams_keys keys, const int32_t *unsorted);

/* Sorts keys that are each near their place, several times faster. It gives up, and returns false,
 * before it has cost more than a whole sort. */
bool ams_keys_mend(ams_keys keys);
