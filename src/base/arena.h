/* Ownership. An object lives as long as the arena that it was made in. */
#pragma once

#include <stddef.h>

/* `{0}` is an empty arena. */
typedef struct {
    struct ams_arena_block *newest;
} ams_arena;

/* Declares `ams_arena *name`, cleared when the enclosing block ends. */
#define AMS_SCRATCH(name)                                                                          \
    __attribute__((cleanup(ams_arena_clear))) ams_arena name##_storage = {0};                      \
    ams_arena *const name = &name##_storage

#define AMS_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define AMS_MIN(a, b) ((a) < (b) ? (a) : (b))
#define AMS_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Zeroed and 64-byte aligned. Sizes are checked against capacity.h where they enter the program,
 * so running out of memory is not an error to recover from: it ends the process with status 1. */
void *ams_alloc(ams_arena *arena, size_t count, size_t size)
    __attribute__((malloc, returns_nonnull));
#define ams_new(arena, type, count) ((type *)ams_alloc((arena), (count), sizeof(type)))

void *ams_duplicate(ams_arena *arena, const void *items, size_t count, size_t size)
    __attribute__((returns_nonnull));

/* Returns an array with room for item number `count`. Use it only on arrays that it grew itself
 * from null: the capacity is implied by the count. */
void *ams_grow(ams_arena *arena, void *items, size_t count, size_t size)
    __attribute__((returns_nonnull));
#define AMS_APPEND(arena, items, count, ...)                                                       \
    ((items) = ams_grow((arena), (items), (count), sizeof *(items)),                               \
     (items)[(count)] = (__VA_ARGS__), (void)(count)++)

/* Calls `release(resource)` when the arena is cleared, before anything older is freed. */
void ams_arena_defer(ams_arena *arena, void (*release)(void *), void *resource);

/* Releases everything, newest first. The arena can be used again. */
void ams_arena_clear(ams_arena *arena);
