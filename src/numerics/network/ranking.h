/* Ranks the same items again and again, as their values drift. For kernels only. */
#pragma once

#include "numerics/network/sort.h"

#define ams_ranking_create AMS_KERNEL(ams_ranking_create)
#define ams_ranking_update AMS_KERNEL(ams_ranking_update)

typedef struct {
    ams_keys keys; /* each a rounded value above the item's index */
    int32_t index_mask;
    size_t whole_sorts; /* still to come, before the last order is tried again as a start */
    int32_t *fresh;     /* [index_mask + 1]: each item's key, and then padding */
    uint64_t *ties;     /* scratch */
} ams_ranking;

ams_ranking ams_ranking_create(ams_arena *arena, size_t count);

/* Ranks by rising sign * value, and equal values by index. It may read a vector past the end. */
void ams_ranking_update(ams_ranking *ranking, const float *values, float sign);

static inline size_t ams_ranking_item(const ams_ranking *ranking, size_t row, size_t lane) {
    return (uint32_t)ranking->keys.at[row][lane] & (uint32_t)ranking->index_mask;
}
