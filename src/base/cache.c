#include "base/cache.h"

#include <string.h>

#include "base/hash_map.h"

constexpr size_t ENTRY_OVERHEAD_BYTES = 128;

struct ams_cache {
    ams_arena storage;
    ams_hash_map indices; /* into `arrays`, by hash and length */
    const double **arrays;
    size_t array_count, bytes, max_bytes;
};

static void clear_cache(void *resource) {
    ams_cache *cache = resource;
    ams_arena_clear(&cache->storage);
    *cache = (ams_cache){.max_bytes = cache->max_bytes};
}

ams_cache *ams_cache_create(ams_arena *arena, size_t max_bytes) {
    ams_cache *cache = ams_new(arena, ams_cache, 1);
    cache->max_bytes = max_bytes;
    ams_arena_defer(arena, clear_cache, cache);
    return cache;
}

bool ams_cache_get(const ams_cache *cache, ams_hash hash, double *values, size_t count) {
    const size_t index = ams_hash_map_find(&cache->indices, ams_hash_add(hash, count));
    if (index != AMS_KEY_ABSENT)
        memcpy(values, cache->arrays[index], count * sizeof *values);
    return index != AMS_KEY_ABSENT;
}

void ams_cache_put(ams_cache *cache, ams_hash hash, const double *values, size_t count) {
    const size_t bytes = ENTRY_OVERHEAD_BYTES + count * sizeof *values;
    if (bytes > cache->max_bytes)
        return;
    if (cache->bytes + bytes > cache->max_bytes)
        clear_cache(cache);
    const size_t next = cache->array_count;
    if (ams_hash_map_insert(&cache->storage, &cache->indices, ams_hash_add(hash, count), next) !=
        next)
        return;
    AMS_APPEND(&cache->storage, cache->arrays, cache->array_count,
               ams_duplicate(&cache->storage, values, count, sizeof *values));
    cache->bytes += bytes;
}
