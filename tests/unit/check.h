/* cmocka, with the assertions that numerical tests need. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "amstudy/error.h"
#include "base/matrix.h"

#define TEST(name) static void name(__attribute__((unused)) void **cmocka_state)

#define assert_close(actual, expected, tolerance)                                                  \
    do {                                                                                           \
        const double actual_ = (actual), expected_ = (expected);                                   \
        if (!(fabs(actual_ - expected_) <= (tolerance)))                                           \
            fail_msg("%s is %.10g, expected %.10g", #actual, actual_, expected_);                  \
    } while (0)

/* These two read the message from a local `ams_error err`. */
#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) != AMS_OK)                                                                      \
            fail_msg("%s: %s", #call, err.message);                                                \
    } while (0)

#define assert_fails(call, status, words)                                                          \
    do {                                                                                           \
        assert_int_equal((call), (status));                                                        \
        if (!strstr(err.message, (words)))                                                         \
            fail_msg("\"%s\" lacks \"%s\"", err.message, (words));                                 \
    } while (0)

/* The least distance between two points, in the first two columns. */
static inline double closest_pair(ams_matrix points) {
    double least = INFINITY;
    for (size_t i = 0; i < points.rows; i++)
        for (size_t j = 0; j < i; j++)
            least = fmin(least, hypot(ams_row(points, i)[0] - ams_row(points, j)[0],
                                      ams_row(points, i)[1] - ams_row(points, j)[1]));
    return least;
}
