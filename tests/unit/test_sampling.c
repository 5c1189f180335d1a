#include "check.h"
#include "numerics/sampling.h"

enum { POINT_COUNT = 4096, COLUMN_COUNT = 128 };

static ams_matrix sample_points(ams_arena *arena, ams_sampling method) {
    const ams_matrix points = ams_matrix_zeros(arena, POINT_COUNT, COLUMN_COUNT);
    ams_sample(method, 7, points);
    return points;
}

/* A Latin hypercube is stratified only as a whole. */
TEST(every_sobol_prefix_is_stratified_past_40_columns) {
    AMS_SCRATCH(arena);
    const ams_matrix points = sample_points(arena, AMS_SOBOL);
    for (size_t column = 0; column < COLUMN_COUNT; column++)
        for (size_t count = 2; count <= POINT_COUNT; count *= 2) {
            bool occupied[POINT_COUNT] = {};
            for (size_t i = 0; i < count; i++) {
                const size_t stratum = (size_t)(ams_row(points, i)[column] * (double)count);
                assert_false(occupied[stratum]);
                occupied[stratum] = true;
            }
        }
}

/* The mean absolute error of the integral of (x - 1/2)(y - 1/2), which is 0, over column pairs. */
static double compute_pair_error(ams_matrix points) {
    double total = 0, pair_count = 0;
    for (size_t a = 40; a < COLUMN_COUNT; a++)
        for (size_t b = 0; b < a; b++, pair_count++) {
            double sum = 0;
            for (size_t i = 0; i < POINT_COUNT; i++)
                sum += (ams_row(points, i)[a] - 0.5) * (ams_row(points, i)[b] - 0.5);
            total += fabs(sum) / POINT_COUNT;
        }
    return total / pair_count;
}

TEST(sobol_integrates_interactions_better_than_a_latin_hypercube_past_40_columns) {
    AMS_SCRATCH(arena);
    assert_true(compute_pair_error(sample_points(arena, AMS_SOBOL)) <
                compute_pair_error(sample_points(arena, AMS_LHS)) / 2);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_sobol_prefix_is_stratified_past_40_columns),
        cmocka_unit_test(
            sobol_integrates_interactions_better_than_a_latin_hypercube_past_40_columns),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
