/* A map from 64-bit keys to indices, with open addressing. Entries cannot be removed. */
#pragma once

#include "base/arena.h"
#include "base/random.h"

constexpr size_t AMS_KEY_ABSENT = SIZE_MAX;

/* `{}` is an empty map. */
typedef struct {
    struct ams_hash_map_entry *entries; /* [capacity] */
    size_t count, capacity;
} ams_hash_map;

/* Returns the value of `key`, or AMS_KEY_ABSENT. */
size_t ams_hash_map_find(const ams_hash_map *map, ams_hash key);

/* Stores `value` unless `key` has one already, and returns the value that `key` then has. The
 * entries are allocated in `arena`. */
size_t ams_hash_map_insert(ams_arena *arena, ams_hash_map *map, ams_hash key, size_t value);

/* Allocates capacity for `count` keys in all, which spares the reallocations of growth. */
void ams_hash_map_reserve(ams_arena *arena, ams_hash_map *map, size_t count);
