#include "base/random.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <string.h>

static uint64_t word_of(double number) {
    const double value = isnan(number) ? NAN : number + 0.0;
    uint64_t word;
    memcpy(&word, &value, sizeof word);
    return word;
}

ams_hash ams_hash_add_numbers(ams_hash hash, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        hash = ams_hash_add(hash, word_of(values[i]));
    return hash;
}

ams_hash ams_hash_add_array(ams_hash hash, const double *values, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += ams_hash_add(hash + i, word_of(values[i]));
    return ams_hash_add(hash, sum);
}

ams_hash ams_hash_add_text(ams_hash hash, const char *text) {
    do
        hash = ams_hash_add(hash, (unsigned char)*text);
    while (*text++);
    return hash;
}

double ams_random_normal(ams_random *random) {
    return gsl_cdf_ugaussian_Pinv(ams_random_uniform(random));
}

void ams_random_permutation(ams_random *restrict random, size_t *restrict order, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const size_t j = ams_random_below(random, i + 1);
        order[i] = j < i ? order[j] : i;
        order[j] = i;
    }
}
