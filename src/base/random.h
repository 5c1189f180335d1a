/* Keys and random streams. A key is a hash of whatever a result depends on; it names that result
 * and seeds its stream, so no result depends on when or where it was computed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef uint64_t ams_hash;

/* Extends a key by one word, through SplitMix64's finaliser. */
static inline ams_hash ams_hash_add(ams_hash hash, uint64_t word) {
    uint64_t z = (hash + 0x9e3779b97f4a7c15U) ^ (word * 0xd1342543de82ef95U);
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

/* Every NaN hashes alike, and so do both zeros. */
ams_hash ams_hash_add_numbers(ams_hash hash, const double *values, size_t count);
/* Another key of the same numbers, whose steps do not wait for each other: for thousands. */
ams_hash ams_hash_add_array(ams_hash hash, const double *values, size_t count);
ams_hash ams_hash_add_text(ams_hash hash, const char *text);

/* A counter-based stream: `ams_random random = {key, 0}`. */
typedef struct {
    ams_hash hash;
    uint64_t drawn;
} ams_random;

static inline uint64_t ams_random_bits(ams_random *random) {
    return ams_hash_add(random->hash, random->drawn++);
}

/* In the open interval (0, 1). */
static inline double ams_random_uniform(ams_random *random) {
    return ((double)(ams_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

/* In [0, count), for a count below 2^32. */
static inline size_t ams_random_below(ams_random *random, size_t count) {
    return (size_t)(((ams_random_bits(random) >> 32) * count) >> 32);
}

double ams_random_normal(ams_random *random);

/* Fills `order` with a random permutation of 0 .. count - 1. */
void ams_random_permutation(ams_random *restrict random, size_t *restrict order, size_t count);
