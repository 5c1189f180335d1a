/* The learners that need no physics: mean, linear, forest and gp. */
#include "check.h"
#include "table_fixture.h"

static const ams_learner *const learners[] = {&ams_mean_learner, &ams_linear_learner,
                                              &ams_forest_learner, &ams_gp_learner};

/* A matrix with so many columns, from its values in row order. */
#define MATRIX(cols, ...)                                                                          \
    ((ams_matrix){(double[]){__VA_ARGS__},                                                         \
                  sizeof((double[]){__VA_ARGS__}) / sizeof(double) / (cols), (cols)})

static ams_prediction learn(ams_arena *arena, const ams_model_config *config,
                            ams_training_set training, ams_matrix x) {
    const size_t outputs = training.y.cols;
    const ams_prediction out = {ams_matrix_zeros(arena, x.rows, outputs),
                                ams_matrix_zeros(arena, x.rows, outputs),
                                ams_matrix_zeros(arena, x.rows, outputs)};
    const ams_prediction bare = {.value = ams_matrix_zeros(arena, x.rows, outputs)};
    ams_predictor *predictor = nullptr;
    ams_error err;
    assert_ok(table_train(arena, config, &training, &predictor, &err));
    assert_ok(predict_unclipped(config->learner, predictor, x, out, &err));
    assert_ok(predict_unclipped(config->learner, predictor, x, bare, &err));
    assert_memory_equal(out.value.at, bare.value.at, x.rows * outputs * sizeof(double));
    return out;
}

/* With default options, and every row the user's own. */
static ams_prediction learn_own(ams_arena *arena, const ams_learner *learner, ams_matrix x,
                                ams_matrix y, ams_matrix settings) {
    const ams_model_config config = table_config(arena, learner, x.cols - 1, y.cols);
    return learn(arena, &config, ams_training_set_create(x, y, x.rows, 1), settings);
}

static double half_width(ams_prediction out, size_t i) {
    return (out.hi.at[i] - out.lo.at[i]) / 2;
}

TEST(the_mean_has_students_interval_from_the_own_rows) {
    AMS_SCRATCH(arena);
    const ams_model_config config = table_config(arena, &ams_mean_learner, 0, 2);
    const ams_matrix x = MATRIX(1, 0, 0, 0, 1, 1),
                     y = MATRIX(2, 1, NAN, 2, NAN, 6, NAN, 50, 7, 60, 9);
    const ams_prediction out =
        learn(arena, &config, ams_training_set_create(x, y, 3, 1), MATRIX(1, 0));
    assert_close(out.value.at[0], 3, 1e-12);
    assert_close(half_width(out, 0), 2.919986 * sqrt(7 * (1 + 1. / 3)), 1e-5);
    assert_close(out.value.at[1], 8, 1e-12);
}

TEST(least_squares_agrees_with_numpy) {
    AMS_SCRATCH(arena);
    const ams_matrix x =
        MATRIX(3, 200, 1, 0, 210, 4, 0, 220, 2, 0, 230, 8, 0, 240, 5, 0, 250, 7, 0);
    const ams_prediction out =
        learn_own(arena, &ams_linear_learner, x, MATRIX(1, 3, 1, 4, 1, 5, 9), MATRIX(3, 260, 3, 0));
    assert_close(out.value.at[0], 12.605072464, 1e-8);
    assert_close(half_width(out, 0), 8.392416853, 1e-7);
}

TEST(inputs_that_moved_together_share_the_slope_and_are_doubted_apart) {
    AMS_SCRATCH(arena);
    const ams_matrix x = MATRIX(3, 0, 0, 0, 1, 1, 0, 2, 2, 0, 3, 3, 0);
    const ams_prediction out = learn_own(arena, &ams_linear_learner, x, MATRIX(1, 0, 2, 4, 6),
                                         MATRIX(3, 5, 5, 0, 3, 0, 0));
    assert_close(out.value.at[0], 10, 1e-9);
    assert_close(half_width(out, 0), 0, 1e-9);
    assert_close(out.value.at[1], 3, 1e-9);
    assert_true(half_width(out, 1) > 3);
}

TEST(the_least_data_still_gives_a_value_and_an_interval) {
    AMS_SCRATCH(arena);
    const struct {
        ams_matrix x, y;
    } cases[] = {
        {MATRIX(2, 1, 0), MATRIX(1, 5)},                            /* one row */
        {MATRIX(2, 1, 0, 1, 0, 1, 0), MATRIX(1, 4, 5, 6)},          /* one setting */
        {MATRIX(2, 1, 0, 2, 0, 3, 0), MATRIX(1, 5, 5, 5)},          /* a constant output */
        {MATRIX(2, 0, 0, 0, 0, 2, 0, 2, 0), MATRIX(1, 4, 6, 4, 6)}, /* duplicates */
        {MATRIX(2, NAN, NAN, NAN, NAN), MATRIX(1, 4.9, 5.1)},       /* nothing known */
        {MATRIX(2, 1, 7, 1, 8), MATRIX(1, 4.9, 5.1)},               /* a label alone, then unseen */
    };
    for (size_t l = 0; l < AMS_COUNT_OF(learners); l++)
        for (size_t k = 0; k < AMS_COUNT_OF(cases); k++) {
            const ams_prediction out =
                learn_own(arena, learners[l], cases[k].x, cases[k].y, MATRIX(2, 1, 0, NAN, NAN));
            for (size_t i = 0; i < 2; i++) {
                assert_close(out.value.at[i], 5, 0.2);
                assert_true(half_width(out, i) > 0 && isfinite(half_width(out, i)));
            }
        }
}

TEST(each_output_learns_from_its_own_measured_rows) {
    AMS_SCRATCH(arena);
    const ams_matrix x = MATRIX(2, 1, 0, 2, 0, 4, 0, 9, 0), at = MATRIX(2, 3, 0);
    const ams_matrix y = MATRIX(3, 1, NAN, 7, 3, NAN, 7, 4, NAN, 7, NAN, NAN, 7);
    for (size_t l = 0; l < AMS_COUNT_OF(learners); l++) {
        const ams_prediction all = learn_own(arena, learners[l], x, y, at);
        const ams_prediction alone =
            learn_own(arena, learners[l], ams_matrix_slice(x, 0, 3), MATRIX(1, 1, 3, 4), at);
        assert_close(all.value.at[0], alone.value.at[0], 0);
        assert_close(all.hi.at[0], alone.hi.at[0], 0);
        assert_true(isnan(all.value.at[1]) && isnan(all.lo.at[1]) && isnan(all.hi.at[1]));
        assert_close(all.value.at[2], 7, 1e-12);
    }
}

TEST(related_rows_lend_their_trend_unless_declined) {
    enum { OWN = 6, ROWS = 66 };
    AMS_SCRATCH(arena);
    const ams_matrix x = ams_matrix_zeros(arena, ROWS, 2), y = ams_matrix_zeros(arena, ROWS, 1);
    for (size_t i = 0; i < ROWS; i++) { /* the own machine is 1 higher, and has printed little */
        ams_row(x, i)[0] = i < OWN ? (double)i / 50 : (double)(i - OWN) / 60;
        ams_row(x, i)[1] = i >= OWN;
        y.at[i] = 10 * ams_row(x, i)[0] + (i < OWN);
    }
    const ams_matrix at = MATRIX(2, 0.8, 0, 0.05, 0, 0.05, 1), own_x = ams_matrix_slice(x, 0, OWN);
    for (size_t l = 1; l < AMS_COUNT_OF(learners); l++) {
        ams_model_config config = table_config(arena, learners[l], 1, 1);
        const ams_prediction with =
            learn(arena, &config, ams_training_set_create(x, y, OWN, 1), at);
        assert_close(with.value.at[0], 9, 1.1);
        assert_close(with.value.at[1] - with.value.at[2], 1, 0.3);
        config.use_related = false;
        assert_close(
            learn(arena, &config, ams_training_set_create(x, y, OWN, 1), at).value.at[0],
            learn_own(arena, learners[l], own_x, ams_matrix_slice(y, 0, OWN), at).value.at[0], 0);
        assert_close(learn(arena, &config, ams_training_set_create(x, y, 0, 1), at).value.at[0],
                     with.value.at[0], 0);
    }
}

TEST(a_label_with_very_many_levels_keeps_its_commonest) {
    enum { ROWS = 600 };
    AMS_SCRATCH(arena);
    const ams_matrix x = ams_matrix_zeros(arena, ROWS, 1), y = ams_matrix_zeros(arena, ROWS, 1);
    for (size_t i = 0; i < ROWS; i++) {
        x.at[i] = (double)AMS_MIN(i, 500);
        y.at[i] = i >= 500;
    }
    for (size_t l = 1; l < AMS_COUNT_OF(learners); l++)
        assert_close(learn_own(arena, learners[l], x, y, MATRIX(1, 500)).value.at[0], 1, 0.01);
}

/* A random ramp and bump over three inputs, with noise of a random size. */
static ams_training_set campaign(ams_arena *arena, ams_hash seed, size_t rows) {
    ams_random random = {seed, 0};
    double shape[6];
    for (size_t k = 0; k < 6; k++)
        shape[k] = ams_random_normal(&random);
    const double noise = 0.03 + 0.3 * ams_random_uniform(&random);
    const ams_matrix x = ams_matrix_zeros(arena, rows, 4), y = ams_matrix_zeros(arena, rows, 1);
    for (size_t i = 0; i < rows; i++) {
        double ramp = 0, bump = 0;
        for (size_t c = 0; c < 3; c++) {
            const double centred = (ams_row(x, i)[c] = ams_random_uniform(&random)) - 0.5;
            ramp += 2 * shape[c] * centred;
            bump += pow(2 * shape[3 + c] * centred, 2);
        }
        y.at[i] = tanh(ramp) + exp(-bump) + noise * ams_random_normal(&random);
    }
    return ams_training_set_create(x, y, rows, seed);
}

static double coverage(const ams_learner *learner, size_t rows) {
    enum { CAMPAIGNS = 150, NEW_ROWS = 30 };
    size_t covered = 0;
    for (ams_hash seed = 0; seed < CAMPAIGNS; seed++) {
        AMS_SCRATCH(arena);
        const ams_training_set all = campaign(arena, seed, NEW_ROWS + rows);
        const ams_prediction out = learn_own(
            arena, learner, ams_matrix_slice(all.x, NEW_ROWS, rows),
            ams_matrix_slice(all.y, NEW_ROWS, rows), ams_matrix_slice(all.x, 0, NEW_ROWS));
        for (size_t i = 0; i < NEW_ROWS; i++)
            covered += ams_within(all.y.at[i], (ams_range){out.lo.at[i], out.hi.at[i]});
    }
    return (double)covered / (CAMPAIGNS * NEW_ROWS);
}

TEST(intervals_cover_nine_in_ten_new_measurements) {
    static const size_t sizes[] = {4, 8, 16, 40};
    for (size_t l = 0; l < AMS_COUNT_OF(learners); l++)
        for (size_t k = 0; k < AMS_COUNT_OF(sizes); k++) {
            /* Four rows fix a plane in three inputs exactly, so its interval is a
             * cautious guess. */
            if (learners[l] == &ams_linear_learner && sizes[k] == 4)
                assert_true(coverage(learners[l], sizes[k]) > 0.85);
            else
                assert_close(coverage(learners[l], sizes[k]), 0.9, 0.05);
        }
}

TEST(intervals_widen_away_from_the_rows) {
    AMS_SCRATCH(arena);
    const ams_training_set training = campaign(arena, 1, 30);
    const ams_matrix at = MATRIX(4, 0.5, 0.5, 0.5, 0, 1.3, 1.3, 1.3, 0, 2, 2, 2, 0);
    for (size_t l = 1; l < AMS_COUNT_OF(learners); l++) {
        const ams_prediction out = learn_own(arena, learners[l], training.x, training.y, at);
        assert_true(half_width(out, 1) > 1.2 * half_width(out, 0));
        assert_true(half_width(out, 2) > half_width(out, 1));
    }
}

TEST(the_gp_learns_through_a_link_and_stays_near_the_measurements) {
    AMS_SCRATCH(arena);
    const ams_model_config config = table_config(arena, &ams_gp_learner, 1, 1);
    config.schema->outputs[0].link = &(ams_link){log, exp};
    const ams_matrix x = ams_matrix_zeros(arena, 9, 2), y = ams_matrix_zeros(arena, 9, 1);
    for (size_t i = 0; i < 9; i++)
        y.at[i] = exp(ams_row(x, i)[0] = (double)i);
    const ams_prediction out =
        learn(arena, &config, ams_training_set_create(x, y, 9, 1), MATRIX(2, 1.5, 0, 12, 0));
    assert_close(out.value.at[0] / exp(1.5), 1, 0.03);
    assert_close(out.lo.at[0] * out.hi.at[0], pow(out.value.at[0], 2), 1e-9);
    assert_close(log(out.value.at[1]), 8 + sqrt(7.5) / 2, 1e-9);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_mean_has_students_interval_from_the_own_rows),
        cmocka_unit_test(least_squares_agrees_with_numpy),
        cmocka_unit_test(inputs_that_moved_together_share_the_slope_and_are_doubted_apart),
        cmocka_unit_test(the_least_data_still_gives_a_value_and_an_interval),
        cmocka_unit_test(each_output_learns_from_its_own_measured_rows),
        cmocka_unit_test(related_rows_lend_their_trend_unless_declined),
        cmocka_unit_test(a_label_with_very_many_levels_keeps_its_commonest),
        cmocka_unit_test(intervals_cover_nine_in_ten_new_measurements),
        cmocka_unit_test(intervals_widen_away_from_the_rows),
        cmocka_unit_test(the_gp_learns_through_a_link_and_stays_near_the_measurements),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
