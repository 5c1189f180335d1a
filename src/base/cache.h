/* Remembers arrays by key, so that work which several tasks share is done once per rank. It may
 * forget at any time: a hit must equal what a miss would compute. */
#pragma once

#include "base/arena.h"
#include "base/random.h"

typedef struct ams_cache ams_cache;

/* The cache starts afresh whenever it would outgrow `max_bytes`. */
ams_cache *ams_cache_create(ams_arena *arena, size_t max_bytes);

/* On a hit, copies the `count` values that were put. */
bool ams_cache_get(const ams_cache *cache, ams_hash hash, double *values, size_t count);
void ams_cache_put(ams_cache *cache, ams_hash hash, const double *values, size_t count);
