#include "check.h"
#include "numerics/forest.h"

typedef struct {
    ams_matrix x;
    double *y;
} table;

/* Friedman's first problem on quasi-random points, without noise. The sixth column is idle. */
static table friedman(ams_arena *arena, size_t first, size_t rows) {
    static const double primes[] = {2, 3, 5, 7, 11, 13};
    const table t = {ams_matrix_zeros(arena, rows, 6), ams_new(arena, double, rows)};
    for (size_t i = 0; i < rows; i++) {
        double *x = ams_row(t.x, i);
        for (size_t c = 0; c < 6; c++)
            x[c] = fmod((double)(first + i) * sqrt(primes[c]), 1);
        t.y[i] = 10 * sin(M_PI * x[0] * x[1]) + 20 * pow(x[2] - 0.5, 2) + 10 * x[3] + 5 * x[4];
    }
    return t;
}

static double *grow(ams_arena *arena, ams_forest_shape shape, table t, ams_hash seed,
                    double *out_of_bag) {
    double *forest = ams_new(arena, double, ams_forest_size(shape, t.x.rows));
    ams_error err;
    assert_ok(
        ams_forest_grow(shape, (ams_forest_data){t.x, .y = t.y}, seed, forest, out_of_bag, &err));
    return forest;
}

static double rmse(const double *predicted, table t) {
    double squares = 0;
    for (size_t i = 0; i < t.x.rows; i++)
        squares += pow(predicted[i] - t.y[i], 2);
    return sqrt(squares / (double)t.x.rows);
}

TEST(it_errs_as_much_as_scikit_learns_forest) {
    /* RandomForestRegressor with 4,000 trees, on the same rows. */
    static const struct {
        ams_forest_shape shape;
        double held_out, out_of_bag;
    } cases[] = {{{1000, 1, .features = 1}, 2.143, 1.970},
                 {{1000, 5, .features = 1}, 2.359, 2.241},
                 {{1000, 1, .features = 0.34}, 2.149, 2.139}};
    AMS_SCRATCH(arena);
    const table train = friedman(arena, 0, 200), test = friedman(arena, 200, 1000);
    double predicted[1000], out_of_bag[400];
    for (size_t k = 0; k < AMS_COUNT_OF(cases); k++) {
        ams_forest_predict(grow(arena, cases[k].shape, train, 1, out_of_bag), test.x, predicted,
                           nullptr);
        assert_close(rmse(predicted, test) / cases[k].held_out, 1, 0.015);
        for (size_t row = 0; row < 200; row++)
            out_of_bag[row] = out_of_bag[2 * row];
        assert_close(rmse(out_of_bag, train) / cases[k].out_of_bag, 1, 0.02);
    }
}

TEST(a_step_is_cut_halfway_across_its_gap) {
    enum { ROWS = 60 };
    AMS_SCRATCH(arena);
    double x[ROWS], y[ROWS], mean[4], spread[4];
    for (size_t i = 0; i < ROWS; i++) {
        x[i] = i % 2 ? 1 : -3;
        y[i] = i % 2 ? 1e9 + 5 : 1e9;
    }
    const double *forest =
        grow(arena, (ams_forest_shape){20, 1, .features = 1}, (table){{x, ROWS, 1}, y}, 1, nullptr);
    ams_forest_predict(forest, (ams_matrix){(double[]){-1e300, -1.001, -0.999, 1e300}, 4, 1}, mean,
                       spread);
    for (size_t i = 0; i < 4; i++) {
        assert_close(mean[i], i < 2 ? 1e9 : 1e9 + 5, 1e-6);
        assert_close(spread[i], 0, 1e-6);
    }
}

TEST(without_columns_each_tree_is_a_bootstrap_mean) {
    AMS_SCRATCH(arena);
    const table t = {ams_matrix_zeros(arena, 4, 0), (double[]){1, 3, 5, 7}};
    double mean, spread, out_of_bag[8];
    const double *forest =
        grow(arena, (ams_forest_shape){20000, 1, .features = 1}, t, 1, out_of_bag);
    ams_forest_predict(forest, ams_matrix_slice(t.x, 0, 1), &mean, &spread);
    assert_close(mean, 4, 0.03);
    assert_close(spread, sqrt(5. / 4), 0.03);
    assert_close(out_of_bag[0], 5, 0.04);
}

TEST(one_row_is_predicted_everywhere_and_never_out_of_bag) {
    AMS_SCRATCH(arena);
    const table one = friedman(arena, 1, 1);
    double mean, out_of_bag[2];
    ams_forest_predict(grow(arena, (ams_forest_shape){3, 5, .features = 1}, one, 1, out_of_bag),
                       friedman(arena, 2, 1).x, &mean, nullptr);
    assert_close(mean, one.y[0], 0);
    assert_true(isnan(out_of_bag[0]));
}

TEST(the_seed_alone_decides_the_forest_and_its_numbers_are_finite) {
    AMS_SCRATCH(arena);
    const ams_forest_shape shape = {10, 1, .features = 0.5};
    const table t = friedman(arena, 0, 50);
    const size_t size = ams_forest_size(shape, 50);
    const double *forest = grow(arena, shape, t, 7, nullptr);
    assert_memory_equal(forest, grow(arena, shape, t, 7, (double[2 * 50]){}),
                        size * sizeof *forest);
    assert_memory_not_equal(forest, grow(arena, shape, t, 8, nullptr), size * sizeof *forest);
    for (size_t i = 0; i < size; i++)
        assert_true(isfinite(forest[i]));
}

TEST(a_row_is_predicted_alike_alone_and_in_a_batch) {
    enum { ROWS = 8200 };
    AMS_SCRATCH(arena);
    const double *forest =
        grow(arena, (ams_forest_shape){5, 1, .features = 1}, friedman(arena, 0, 99), 1, nullptr);
    const table t = friedman(arena, 99, ROWS);
    double *means = ams_new(arena, double, ROWS), mean;
    ams_forest_predict(forest, t.x, means, nullptr);
    for (size_t i = 0; i < ROWS; i++) {
        ams_forest_predict(forest, ams_matrix_slice(t.x, i, 1), &mean, nullptr);
        assert_close(mean, means[i], 0);
    }
}

TEST(a_forest_that_would_outgrow_its_bound_takes_larger_leaves) {
    enum { ROWS = 500 };
    AMS_SCRATCH(arena);
    assert_in_range(ams_forest_size((ams_forest_shape){100, 1, .features = 1}, 10000000), 1,
                    (1 << 22) + 4);
    /* 12,000 whole trees of about 630 nodes would need nearly twice the bound. */
    const ams_forest_shape shape = {12000, 1, .features = 1};
    assert_in_range(ams_forest_size(shape, ROWS), 1, (1 << 22) + 4);
    double x[ROWS], mean[ROWS];
    for (size_t i = 0; i < ROWS; i++)
        x[i] = (double)i;
    const table line = {{x, ROWS, 1}, x};
    ams_forest_predict(grow(arena, shape, line, 1, nullptr), line.x, mean, nullptr);
    assert_close(rmse(mean, line), 0, 0.3);
}

TEST(too_many_columns_are_refused) {
    AMS_SCRATCH(arena);
    ams_error err;
    assert_fails(
        ams_forest_grow((ams_forest_shape){1, 1, .features = 1},
                        (ams_forest_data){ams_matrix_zeros(arena, 1, 5000), .y = (double[]){0}}, 1,
                        (double[8]){0}, nullptr, &err),
        AMS_BAD_INPUT, "5000 features");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_errs_as_much_as_scikit_learns_forest),
        cmocka_unit_test(a_step_is_cut_halfway_across_its_gap),
        cmocka_unit_test(without_columns_each_tree_is_a_bootstrap_mean),
        cmocka_unit_test(one_row_is_predicted_everywhere_and_never_out_of_bag),
        cmocka_unit_test(the_seed_alone_decides_the_forest_and_its_numbers_are_finite),
        cmocka_unit_test(a_row_is_predicted_alike_alone_and_in_a_batch),
        cmocka_unit_test(a_forest_that_would_outgrow_its_bound_takes_larger_leaves),
        cmocka_unit_test(too_many_columns_are_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
