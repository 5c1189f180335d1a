#include "numerics/sampling.h"

#include <gsl/gsl_qrng.h>
#include <math.h>

/* Bounds the pairs of points that the maximin search looks at, and so its time. */
static const size_t MAXIMIN_PAIRS = 10000000, MAXIMIN_SWAPS_PER_POINT = 500;

static void sample_latin(ams_random *random, ams_matrix points, bool centred) {
    AMS_SCRATCH(scratch);
    size_t *strata = ams_new(scratch, size_t, points.rows);
    for (size_t j = 0; j < points.cols; j++) {
        ams_random_permutation(random, strata, points.rows);
        for (size_t i = 0; i < points.rows; i++) {
            const double offset = centred ? 0.5 : ams_random_uniform(random);
            ams_row(points, i)[j] = ((double)strata[i] + offset) / (double)points.rows;
        }
    }
}

/* One point's share of Morris and Mitchell's criterion, which its nearest neighbours dominate. */
static double crowding(ams_matrix points, size_t point) {
    double sum = 0;
    for (size_t i = 0; i < points.rows; i++) {
        double squared = 0;
        for (size_t j = 0; j < points.cols; j++) {
            const double gap = ams_row(points, i)[j] - ams_row(points, point)[j];
            squared += gap * gap;
        }
        const double cubed = squared * squared * squared;
        sum += i == point ? 0 : 1 / (cubed * cubed);
    }
    return sum;
}

static void swap(double *a, double *b) {
    const double held = *a;
    *a = *b;
    *b = held;
}

/* Swapping two values within a column keeps the hypercube Latin. */
static void push_apart(ams_random *random, ams_matrix points) {
    const size_t swaps =
        AMS_MIN(MAXIMIN_SWAPS_PER_POINT * points.rows, MAXIMIN_PAIRS / points.rows);
    for (size_t s = 0; s < swaps; s++) {
        const size_t a = ams_random_below(random, points.rows);
        const size_t b = ams_random_below(random, points.rows);
        const size_t col = ams_random_below(random, points.cols);
        const double before = crowding(points, a) + crowding(points, b);
        swap(&ams_row(points, a)[col], &ams_row(points, b)[col]);
        if (crowding(points, a) + crowding(points, b) > before)
            swap(&ams_row(points, a)[col], &ams_row(points, b)[col]);
    }
}

static int get_degree(uint32_t polynomial) {
    return 31 - __builtin_clz(polynomial);
}

/* Whether x has the largest possible order modulo `polynomial`, which is odd, over GF(2). */
static bool is_primitive(uint32_t polynomial) {
    const int degree = get_degree(polynomial);
    uint32_t order = 1;
    for (uint32_t power = 2; power != 1; order++)
        power = power << 1 ^ (power >> (degree - 1) ? polynomial : 0);
    return order == (1U << degree) - 1;
}

/* Fills one column, from row 1, with the Sobol' sequence of a primitive polynomial. Its free
 * direction numbers are random odd integers. */
static void fill_sobol_column(ams_random *random, uint32_t polynomial, ams_matrix points,
                              size_t column) {
    const int degree = get_degree(polynomial);
    uint32_t directions[32] = {}, digits = 0;
    for (int k = 0; k < 32; k++) {
        directions[k] = k < degree ? ((uint32_t)ams_random_bits(random) | 1) << (31 - k)
                                   : directions[k - degree] >> degree;
        for (int lag = 1; k >= degree && lag <= degree; lag++)
            directions[k] ^= (polynomial >> (degree - lag) & 1) * directions[k - lag];
    }
    for (size_t i = 1; i < points.rows; i++) {
        digits ^= directions[__builtin_ctzl(i)];
        ams_row(points, i)[column] = ldexp(digits, -32);
    }
}

/* GSL has 40 dimensions, whose polynomials are of degree 8 at most. The others continue from 9. */
static void sample_sobol(ams_random *random, ams_matrix points) {
    const size_t tabulated_count = AMS_MIN(points.cols, gsl_qrng_sobol->max_dimension);
    gsl_qrng *sequence = gsl_qrng_alloc(gsl_qrng_sobol, (unsigned)tabulated_count);
    for (size_t i = 1; i < points.rows; i++) /* GSL skips the sequence's first point, the origin */
        gsl_qrng_get(sequence, ams_row(points, i));
    gsl_qrng_free(sequence);
    size_t column = tabulated_count;
    for (uint32_t polynomial = (1 << 9) + 1; column < points.cols; polynomial += 2)
        if (is_primitive(polynomial))
            fill_sobol_column(random, polynomial, points, column++);
    for (size_t j = 0; j < points.cols; j++) {
        const uint32_t shift = (uint32_t)ams_random_bits(random); /* a digital one keeps the net */
        for (size_t i = 0; i < points.rows; i++) {
            const uint32_t digits = i ? (uint32_t)ldexp(ams_row(points, i)[j], 32) : 0;
            ams_row(points, i)[j] = ldexp((digits ^ shift) + 0.5, -32);
        }
    }
}

void ams_sample(ams_sampling method, ams_hash seed, ams_matrix points) {
    ams_random random = {seed, 0};
    if (points.rows == 0 || points.cols == 0)
        return;
    if (method == AMS_UNIFORM) {
        for (size_t i = 0; i < points.rows * points.cols; i++)
            points.at[i] = ams_random_uniform(&random);
    } else if (method == AMS_SOBOL) {
        sample_sobol(&random, points);
    } else {
        sample_latin(&random, points, method == AMS_MAXIMIN);
        if (method == AMS_MAXIMIN)
            push_apart(&random, points);
    }
}

size_t ams_sample_index(size_t position, size_t sample_size, size_t population) {
    if (sample_size == population)
        return position;
    const size_t first = position * population / sample_size;
    return first + ams_hash_add(0, position) % ((position + 1) * population / sample_size - first);
}
