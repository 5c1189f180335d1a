#include "base/arena.h"
#include "base/out_of_memory.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

enum { ALIGNMENT = 64, FIRST_CAPACITY = 4 };
constexpr size_t HUGE_PAGE_BYTES = 2 << 20;

/* One allocation each, so that the sanitizers see every overrun. */
struct ams_arena_block {
    struct ams_arena_block *older;
    void (*release)(void *);
    void *resource;
};

thread_local void (*ams_out_of_memory_handler)();

static struct ams_arena_block *add_block(ams_arena *arena, size_t count, size_t size) {
    struct ams_arena_block *block = nullptr;
    if (size == 0 || count < SIZE_MAX / 2 / size)
        block = calloc(1, sizeof *block + ALIGNMENT + count * size);
    if (!block) {
        if (ams_out_of_memory_handler)
            ams_out_of_memory_handler();
        fprintf(stderr, "amstudy: out of memory, asking for %zu items of %zu bytes\n", count, size);
        _Exit(1);
    }
    block->older = arena->newest;
    arena->newest = block;
    return block;
}

/* Page faults would otherwise cost more than reading a large model from its file. */
static void request_huge_pages(char *start, size_t bytes) {
    const size_t offset = -(uintptr_t)start % HUGE_PAGE_BYTES;
    if (bytes >= offset + HUGE_PAGE_BYTES)
        madvise(start + offset, (bytes - offset) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES,
                MADV_HUGEPAGE);
}

void *ams_alloc(ams_arena *arena, size_t count, size_t size) {
    char *start = (char *)(add_block(arena, count, size) + 1);
    const size_t slack = (uintptr_t)start % ALIGNMENT;
    start += ALIGNMENT - slack;
    request_huge_pages(start, count * size);
#ifdef __SANITIZE_ADDRESS__
    ASAN_POISON_MEMORY_REGION(start + count * size, slack);
#endif
    return start;
}

void *ams_duplicate(ams_arena *arena, const void *items, size_t count, size_t size) {
    void *copy = ams_alloc(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

void *ams_grow(ams_arena *arena, void *items, size_t count, size_t size) {
    if (count == 0)
        return ams_alloc(arena, FIRST_CAPACITY, size);
    if (count < FIRST_CAPACITY || (count & (count - 1)) != 0)
        return items;
    return memcpy(ams_alloc(arena, 2 * count, size), items, count * size);
}

void ams_arena_defer(ams_arena *arena, void (*release)(void *), void *resource) {
    struct ams_arena_block *block = add_block(arena, 0, 0);
    block->release = release;
    block->resource = resource;
}

void ams_arena_clear(ams_arena *arena) {
    while (arena->newest) {
        struct ams_arena_block *block = arena->newest;
        arena->newest = block->older;
        if (block->release)
            block->release(block->resource);
        free(block);
    }
}
