#include "base/hash_map.h"

#include <assert.h>

typedef struct ams_hash_map_entry {
    ams_hash key;
    size_t value_plus_one; /* 0 in an empty entry */
} entry;

/* Returns the entry of `key`, or the empty entry where it belongs. */
static entry *find_entry(const ams_hash_map *map, ams_hash key) {
    size_t index = ams_hash_add(0, key) % map->capacity;
    while (map->entries[index].value_plus_one && map->entries[index].key != key)
        index = index + 1 < map->capacity ? index + 1 : 0;
    return &map->entries[index];
}

size_t ams_hash_map_find(const ams_hash_map *map, ams_hash key) {
    return map->count ? find_entry(map, key)->value_plus_one - 1 : AMS_KEY_ABSENT;
}

void ams_hash_map_reserve(ams_arena *arena, ams_hash_map *map, size_t count) {
    const ams_hash_map old = *map;
    map->capacity = 3 * AMS_MAX(count, old.count) / 2 + 8;
    map->entries = ams_new(arena, entry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].value_plus_one)
            *find_entry(map, old.entries[i].key) = old.entries[i];
}

size_t ams_hash_map_insert(ams_arena *arena, ams_hash_map *map, ams_hash key, size_t value) {
    assert(value != AMS_KEY_ABSENT);
    if (3 * map->count >= 2 * map->capacity)
        ams_hash_map_reserve(arena, map, 2 * map->count);
    entry *found = find_entry(map, key);
    if (!found->value_plus_one) {
        *found = (entry){key, value + 1};
        map->count++;
    }
    return found->value_plus_one - 1;
}
