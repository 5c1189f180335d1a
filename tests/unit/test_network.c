/* The reference against finite differences, and every kernel against the reference. */
#include <float.h>
#include <signal.h>

#include "base/cancellation.h"
#include "check.h"
#include "network_reference.h"

#define HIDDEN(...)                                                                                \
    .hidden = (const size_t[]){__VA_ARGS__}, .depth = AMS_COUNT_OF(((size_t[]){__VA_ARGS__}))

enum { EPOCHS = 4, PENALTIES = 5 };

typedef struct {
    ams_network_shape shape;
    ams_loss loss;
    size_t batch, rows, points;
} scenario;

/* Between them: every kernel, BLAS, every block size, batches and points past one tile, and patches
 * where few units bend, or nearly all. The last has no loss but its data's. */
static const scenario scenarios[] = {
    {{2, 2, HIDDEN(10, 10), AMS_RELU, AMS_LINEAR, 0, 0}, AMS_LOSS_RMSE, 2, 9, 0},
    {{4, 2, HIDDEN(10, 10), AMS_RELU, AMS_LINEAR, 0, 0}, AMS_LOSS_RMSE, 2, 5, 300},
    {{3, 1, HIDDEN(7, 3, 8), AMS_SIGMOID, AMS_SIGMOID, 0, 0}, AMS_LOSS_MSE, 5, 13, 0},
    {{3, 3, HIDDEN(1, 4), AMS_TANH, AMS_LINEAR, 0, 0}, AMS_LOSS_RMSE, 1, 3, 0},
    {{6, 1, HIDDEN(16, 13, 9), AMS_SIGMOID, AMS_SIGMOID, 5, 3}, AMS_LOSS_MSE, 32, 70, 0},
    {{2, 3, HIDDEN(5, 7), AMS_TANH, AMS_SIGMOID, 2, 2}, AMS_LOSS_RMSE, 3, 7, 41},
    {{2, 2, HIDDEN(6, 5, 4), AMS_RELU, AMS_LINEAR, 1, 2}, AMS_LOSS_MSE, 4, 6, 150},
    {{9, 2, HIDDEN(8), AMS_RELU, AMS_SIGMOID, 0, 0}, AMS_LOSS_MSE, 4, 6, 90},
    {{2, 2, HIDDEN(20, 20), AMS_RELU, AMS_LINEAR, 0, 0}, AMS_LOSS_MSE, 4, 6, 150},
    {{1, 2, HIDDEN(3), AMS_RELU, AMS_LINEAR, 0, 0}, AMS_LOSS_RMSE, 200, 333, 0},
    {{3, 2, nullptr, 0, AMS_RELU, AMS_LINEAR, 0, 0}, AMS_LOSS_MSE, 2, 5, 0},
    {{3, 2, nullptr, 0, AMS_RELU, AMS_SIGMOID, 0, 0}, AMS_LOSS_RMSE, 20, 5, 17},
    {{3, 2, HIDDEN(192, 195), AMS_TANH, AMS_LINEAR, 0, 0}, AMS_LOSS_MSE, 4, 6, 0},
    {{12, 2, HIDDEN(30), AMS_RELU, AMS_LINEAR, 0, 0}, AMS_LOSS_MSE, 4, 4, 1100},
    {{2, 3, HIDDEN(12, 7, 9), AMS_RELU, AMS_LINEAR, 0, 0}, AMS_LOSS_MSE, 4, 4, 900},
    {{1, 2, HIDDEN(32, 17), AMS_RELU, AMS_LINEAR, 0, 0}, AMS_LOSS_MSE, 4, 4, 512},
    {{0, 2, HIDDEN(4), AMS_RELU, AMS_LINEAR, 0, 0}, AMS_LOSS_MSE, 4, 4, 20},
    {{17, 1, HIDDEN(32, 16), AMS_SIGMOID, AMS_SIGMOID, 0, 0}, AMS_LOSS_MSE, 27, 60, 0},
};
static const scenario *const scenarios_end = scenarios + AMS_COUNT_OF(scenarios);

static ams_network_training training_of(const scenario *s) {
    const bool regularised = s != scenarios_end - 1;
    return (ams_network_training){
        s->loss, EPOCHS, s->batch, 3e-3, regularised ? 1e-3 : 0, regularised ? 2e-3 : 0, 0.05};
}

static ams_matrix uniform(ams_arena *arena, ams_random *random, size_t rows, size_t cols) {
    const ams_matrix m = ams_matrix_zeros(arena, rows, cols);
    for (size_t i = 0; i < rows * cols; i++)
        m.at[i] = (float)ams_random_uniform(random);
    return m;
}

/* One of each kind, and both signs of the order. */
static const ams_penalty *make_penalties(ams_arena *arena, ams_random *random, size_t points) {
    double *lower = uniform(arena, random, points, 1).at;
    double *upper = uniform(arena, random, points, 1).at;
    ams_pair *pairs = ams_new(arena, ams_pair, points / 2);
    for (size_t i = 0; i < points / 2; i++) {
        pairs[i] = (ams_pair){i, ams_random_below(random, points)};
        lower[2 * i] = -INFINITY;
        upper[i] = i % 3 ? upper[i] - 1 : INFINITY;
    }
    const size_t sizes[] = {points / 3, 0, 1, points - points / 3 - 1};
    const ams_penalty terms[PENALTIES] = {
        {AMS_PENALTY_LOWER, .weight = 0.3, .output = 0, .limits = lower},
        {AMS_PENALTY_UPPER, .weight = 0.2, .output = 1, .limits = upper},
        {AMS_PENALTY_ORDER, .weight = 0.7, .output = 0, .sign = -1, .by = 1},
        {AMS_PENALTY_ORDER, .weight = 0.4, .output = 1, .sign = 1, .by = 0,
         .families = AMS_COUNT_OF(sizes),
         .family_sizes = ams_duplicate(arena, sizes, 1, sizeof sizes)},
        {AMS_PENALTY_PAIRS, .weight = 0.5, .output = 1, .sign = -1, .pairs = pairs,
         .pair_count = points / 2}};
    return ams_duplicate(arena, terms, 1, sizeof terms);
}

/* A quarter of the targets are missing. Weights are moved off 0, where ReLU and L1 have kinks. */
static ams_network_job make_job(ams_arena *arena, const scenario *s, size_t rows, ams_hash seed) {
    ams_random random = {seed, 0};
    const size_t size = ams_network_size(&s->shape);
    ams_network_job job = {.seed = seed,
                           .weights = ams_new(arena, double, size),
                           .curve = ams_new(arena, double, EPOCHS)};
    job.x = uniform(arena, &random, rows, s->shape.inputs);
    job.y = uniform(arena, &random, rows, s->shape.outputs);
    ams_network_initialise(&s->shape, seed, job.weights);
    for (size_t i = 0; i < size; i++)
        job.weights[i] += 0.2 * ams_random_uniform(&random) - 0.05;
    for (size_t i = 0; i < rows * job.y.cols; i++)
        job.y.at[i] = ams_random_below(&random, 4) ? job.y.at[i] : NAN;
    if (s->shape.groups) {
        size_t *group = ams_new(arena, size_t, rows + 1);
        for (size_t r = 0; r < rows; r++)
            group[r] = r % 4 ? r % s->shape.groups : AMS_NO_GROUP;
        group[rows] = 1;
        job.group = group;
        job.points_group = group + rows;
    }
    if (s->points) {
        const ams_matrix points = uniform(arena, &random, s->points, s->shape.inputs);
        job.points = ams_matrix_take(arena, points, ams_network_arrange(arena, points), s->points);
        job.penalties = make_penalties(arena, &random, s->points);
        job.penalty_count = PENALTIES;
    }
    return job;
}

static void train(const scenario *s, const ams_network_job *jobs, size_t count, ams_isa isa) {
    ams_error err;
    const ams_network_training training = training_of(s);
    assert_ok(ams_network_train(&s->shape, &training, jobs, count, isa, &err));
}

static void check_gradient(const scenario *s, const ams_network_training *training,
                           const ams_network_job *job, size_t batch) {
    AMS_SCRATCH(scratch);
    const size_t size = ams_network_size(&s->shape), rows[] = {2, 0, 1};
    double *gradient = ams_new(scratch, double, size), *unused = ams_new(scratch, double, size);
    assert_true(reference_loss(&s->shape, training, job, rows, batch, gradient) > 0);
    for (size_t i = 0; i < size; i += 1 + size / 40) {
        const double w = job->weights[i], h = 1e-7;
        job->weights[i] = w + h;
        const double above = reference_loss(&s->shape, training, job, rows, batch, unused);
        job->weights[i] = w - h;
        const double below = reference_loss(&s->shape, training, job, rows, batch, unused);
        job->weights[i] = w;
        assert_close(gradient[i], (above - below) / (2 * h), 1e-6);
    }
}

TEST(the_whole_loss_has_the_gradient_of_finite_differences) {
    AMS_SCRATCH(scratch);
    for (const scenario *s = scenarios; s < scenarios_end; s++) {
        const ams_network_training training = training_of(s);
        const ams_network_job job = make_job(scratch, s, s->rows, 1);
        check_gradient(s, &training, &job, 3);
    }
}

TEST(each_term_alone_has_the_gradient_of_finite_differences) {
    AMS_SCRATCH(scratch);
    const scenario *s = &scenarios[5];
    ams_network_job job = make_job(scratch, s, s->rows, 2);
    job.penalty_count = 1;
    for (size_t t = 0; t < PENALTIES; t++, job.penalties++)
        check_gradient(s, &(ams_network_training){0}, &job, 0);
    job.penalty_count = 0;
    check_gradient(s, &(ams_network_training){.loss = AMS_LOSS_RMSE}, &job, 3);
    check_gradient(s, &(ams_network_training){.loss = AMS_LOSS_MSE}, &job, 3);
    check_gradient(s, &(ams_network_training){.l1 = 1}, &job, 0);
    check_gradient(s, &(ams_network_training){.l2 = 1}, &job, 0);
    check_gradient(s, &(ams_network_training){.shrinkage = 1}, &job, 0);
}

static bool follows_the_reference(const scenario *s, ams_isa isa, ams_hash seed) {
    AMS_SCRATCH(scratch);
    const ams_network_training training = training_of(s);
    const ams_network_job expected = make_job(scratch, s, s->rows, seed);
    const ams_network_job job = make_job(scratch, s, s->rows, seed);
    reference_train(&s->shape, &training, &expected);
    train(s, &job, 1, isa);
    assert_close(job.curve[0], expected.curve[0], 1e-3 * expected.curve[0]);
    bool follows = true;
    for (size_t epoch = 0; epoch < EPOCHS; epoch++)
        follows &= fabs(job.curve[epoch] - expected.curve[epoch]) <= 1e-5 * expected.curve[epoch];
    for (size_t i = 0; i < ams_network_size(&s->shape); i++)
        follows &= fabs(job.weights[i] - expected.weights[i]) <= 2e-5;
    return follows;
}

/* Once a penalty point comes within rounding of a kink, or of another's rank, single and double
 * precision part ways. That befalls up to a third of the starts, so those scenarios get several. */
TEST(training_follows_the_reference) {
    for (const scenario *s = scenarios; s < scenarios_end; s++)
        for (ams_isa isa = 0; isa <= ams_isa_detect(); isa++)
            for (size_t start = 1; !follows_the_reference(s, isa, 2 + start); start++)
                if (start == (s->points ? 5 : 1))
                    fail_msg("scenario %td, with %s", s - scenarios, ams_isa_name(isa));
}

/* Neighbours differ in their rows; some have no penalties, and one diverges. */
static ams_network_job make_neighbour(ams_arena *arena, const scenario *s, size_t number) {
    ams_network_job job = make_job(arena, s, (number * 5) % 11, number);
    job.penalty_count *= number % 2;
    if (number == 4)
        job.weights[ams_network_size(&s->shape) - 1] = NAN;
    return job;
}

TEST(a_result_does_not_depend_on_lane_or_neighbours) {
    enum { COUNT = 37 };
    for (const scenario *s = scenarios; s < scenarios_end; s++)
        for (ams_isa isa = 0; isa <= ams_isa_detect(); isa++) {
            AMS_SCRATCH(scratch);
            ams_network_job together[COUNT];
            for (size_t n = 0; n < COUNT; n++)
                together[n] = make_neighbour(scratch, s, n);
            train(s, together, COUNT, isa);
            for (size_t n = 0; n < COUNT; n += 3) {
                const ams_network_job alone = make_neighbour(scratch, s, n);
                train(s, &alone, 1, isa);
                assert_memory_equal(alone.weights, together[n].weights,
                                    ams_network_size(&s->shape) * sizeof(double));
                assert_memory_equal(alone.curve, together[n].curve, EPOCHS * sizeof(double));
            }
        }
}

TEST(without_a_step_the_weights_are_kept) {
    AMS_SCRATCH(scratch);
    ams_error err;
    const scenario *s = &scenarios[1];
    const ams_network_job start = make_job(scratch, s, 0, 5), empty = make_job(scratch, s, 0, 5);
    const size_t bytes = ams_network_size(&s->shape) * sizeof(double);
    train(s, &empty, 1, ams_isa_detect());
    assert_memory_equal(empty.weights, start.weights, bytes);
    assert_true(isnan(empty.curve[0]) && isnan(empty.curve[EPOCHS - 1]));

    ams_network_job full = make_job(scratch, s, 6, 5);
    full.weights = empty.weights;
    assert_ok(ams_network_train(&s->shape, &(ams_network_training){.batch = 2}, &full, 1,
                                ams_isa_detect(), &err));
    assert_memory_equal(full.weights, start.weights, bytes);
}

TEST(an_exact_fit_stays_put_under_rmse) {
    ams_error err;
    const ams_network_shape line = {.inputs = 1, .outputs = 1, .output_activation = AMS_LINEAR};
    for (size_t batch = 2; batch <= 32; batch *= 16) {
        double weights[] = {2, 1}, x[] = {0, 1}, y[] = {1, 3};
        const ams_network_job job = {.weights = weights, .x = {x, 2, 1}, .y = {y, 2, 1}};
        const ams_network_training training = {AMS_LOSS_RMSE, 3, batch, .learning_rate = 0.1};
        assert_ok(ams_network_train(&line, &training, &job, 1, ams_isa_detect(), &err));
        assert_true(weights[0] == 2 && weights[1] == 1);
    }
}

TEST(predictions_follow_the_reference_row_by_row) {
    AMS_SCRATCH(scratch);
    for (const scenario *s = scenarios; s < scenarios_end; s++)
        for (ams_isa isa = 0; isa <= ams_isa_detect(); isa++) {
            const ams_network_job job = make_job(scratch, s, 300, 6);
            const size_t group = s->shape.groups ? 1 : AMS_NO_GROUP;
            const ams_matrix alone = ams_matrix_zeros(scratch, 1, job.y.cols);
            if (job.x.cols > 0)
                ams_row(job.x, 1)[0] = -NAN;
            ams_network_predict(&s->shape, job.weights, group, job.x, job.y, isa);
            assert_true(isnan(ams_row(job.y, 1)[0]) == (job.x.cols > 0));
            for (size_t row = 0; row < job.x.rows; row += 13) {
                reference_values values = {0};
                const double *expected =
                    reference_forward(&s->shape, job.weights, ams_row(job.x, row), group, &values);
                for (size_t o = 0; o < job.y.cols; o++)
                    assert_close(ams_row(job.y, row)[o], expected[o], 5e-6);
                ams_network_predict(&s->shape, job.weights, group, ams_matrix_slice(job.x, row, 1),
                                    alone, isa);
                assert_memory_equal(alone.at, ams_row(job.y, row), alone.cols * sizeof(double));
            }
        }
}

TEST(activations_are_accurate_and_saturate) {
    double identity[] = {1, 0}, x[] = {-1e30, -200, -20, -3.3, -0.4, 0, 1e-3, 0.7, 5, 90, 1e30};
    double y[AMS_COUNT_OF(x)];
    for (ams_activation kind = AMS_RELU; kind <= AMS_LINEAR; kind++)
        for (ams_isa isa = 0; isa <= ams_isa_detect(); isa++) {
            const ams_network_shape unit = {.inputs = 1, .outputs = 1, .output_activation = kind};
            ams_network_predict(&unit, identity, AMS_NO_GROUP, (ams_matrix){x, AMS_COUNT_OF(x), 1},
                                (ams_matrix){y, AMS_COUNT_OF(x), 1}, isa);
            for (size_t i = 0; i < AMS_COUNT_OF(x); i++)
                assert_close(y[i], reference_activate(kind, x[i]), 3e-7 * fmax(1, fabs(y[i])));
        }
}

TEST(a_diverged_network_predicts_nan) {
    AMS_SCRATCH(scratch);
    for (const scenario *s = scenarios; s < scenarios_end; s++)
        for (ams_isa isa = 0; isa <= ams_isa_detect(); isa++) {
            const ams_network_job job = make_job(scratch, s, s->rows, 7);
            for (size_t i = 0; i < ams_network_size(&s->shape); i++)
                job.weights[i] = i % 2 ? INFINITY : -1e38;
            train(s, &job, 1, isa);
            ams_network_predict(&s->shape, job.weights, AMS_NO_GROUP, job.x, job.y, isa);
            assert_true(isnan(job.y.at[0]));
        }
}

TEST(initial_weights_are_glorot_uniform) {
    AMS_SCRATCH(scratch);
    const ams_network_shape shape = {3, 2, HIDDEN(100, 50), AMS_RELU, AMS_LINEAR, 2, 4};
    assert_int_equal(ams_network_size(&shape), 6 * 100 + 101 * 50 + 51 * 2 + 4 * 2);
    double *weights = ams_matrix_missing(scratch, ams_network_size(&shape), 1).at;
    ams_network_initialise(&shape, 8, weights);
    const ams_matrix second = ams_network_layer(&shape, weights, 1);
    assert_ptr_equal(second.at, weights + 600);
    const ams_column_stats stats = ams_matrix_stats((ams_matrix){second.at, 5000, 1}, 0);
    assert_close(stats.range.lo, -0.2, 1e-3); /* sqrt(6 / 150) */
    assert_close(stats.range.hi, 0.2, 1e-3);
    assert_close(stats.sd, 0.2 / sqrt(3), 3e-3);
    assert_true(ams_row(second, 100)[49] == 0);
    assert_true(ams_row(reference_behaviours(&shape, weights), 3)[1] == 0);
}

TEST(penalties_match_worked_examples) {
    double at[] = {0.5, 4, -1, 3, 2, 2, 1, 1};
    const ams_matrix y = {at, 4, 2};
    const double limits[] = {0, 0, INFINITY, 0.25};
    const ams_penalty upper = {AMS_PENALTY_UPPER, .weight = 9, .limits = limits};
    assert_close(ams_penalty_value(&upper, y), (0.5 + 0.75) / 4, 0);
    const ams_penalty lower = {AMS_PENALTY_LOWER, .weight = 0, .limits = limits};
    assert_close(ams_penalty_value(&lower, ams_matrix_slice(y, 0, 2)), 1.0 / 2, 0);
    /* Sorted: -1, 0.5, 1, 2. By falling b: 0.5, -1, 2, 1. By rising b: 1, 2, -1, 0.5. */
    ams_penalty order = {AMS_PENALTY_ORDER, .sign = -1, .by = 1};
    assert_close(ams_penalty_value(&order, y), (1.5 + 1) / 4, 0);
    order.sign = 1;
    assert_close(ams_penalty_value(&order, y), (2 + 1.5) / 4, 0);
    order.family_sizes = (size_t[]){2, 2};
    order.families = 2;
    assert_close(ams_penalty_value(&order, y), 0, 0);
    const ams_pair pairs[] = {{0, 1}, {1, 2}};
    const ams_penalty rising = {AMS_PENALTY_PAIRS, .sign = 1, .pairs = pairs, .pair_count = 2};
    assert_close(ams_penalty_value(&rising, y), 1.5 / 2, 0);

    assert_close(ams_penalty_value(&upper, ams_matrix_slice(y, 0, 0)), 0, 0);
    at[3] = NAN;
    assert_true(isnan(ams_penalty_value(&order, y)));
    assert_false(isnan(ams_penalty_value(&upper, y)));
}

/* The first loss of a network that passes its inputs through, and has no targets. */
static double penalty_in_training(const ams_penalty *penalty, ams_matrix y, ams_isa isa) {
    ams_error err;
    const ams_network_shape shape = {.inputs = 2, .outputs = 2, .output_activation = AMS_LINEAR};
    double identity[] = {1, 0, 0, 1, 0, 0}, missing[] = {NAN, NAN}, loss = NAN;
    const ams_network_job job = {.weights = identity,
                                 .x = {y.at, 1, 2},
                                 .y = {missing, 1, 2},
                                 .curve = &loss,
                                 .points = y,
                                 .penalties = penalty,
                                 .penalty_count = 1};
    const ams_network_training one_step = {.epochs = 1, .batch = 1};
    assert_ok(ams_network_train(&shape, &one_step, &job, 1, isa, &err));
    return loss;
}

/* Spread out; with many ties; and crowded beside an outlier, so that they round alike. */
static double awkward_value(double value, size_t style, size_t row) {
    return style == 0 ? value : style == 1 ? floor(7 * value) - 3 : row == 1 ? 1e6 : value;
}

TEST(the_order_is_exact_at_any_size) {
    const size_t sizes[] = {1, 2, 3, 17, 64, 65, 128, 129, 257, 700, 1024, 1525, 2049, 20000};
    for (size_t n = 0; n < 3 * AMS_COUNT_OF(sizes); n++) {
        AMS_SCRATCH(scratch);
        const ams_matrix y = uniform(scratch, &(ams_random){n, 0}, sizes[n / 3], 2);
        for (size_t row = 0; row < y.rows; row++)
            ams_row(y, row)[1] = awkward_value(ams_row(y, row)[1], n % 3, row);
        const ams_penalty order = {AMS_PENALTY_ORDER, .weight = 1, .output = 0,
                                   .sign = n % 2 ? 1 : -1, .by = 1};
        const double expected = reference_penalty(&order, y, ams_matrix_zeros(scratch, y.rows, 2));
        assert_close(ams_penalty_value(&order, y), expected, 3e-7);
        for (ams_isa isa = 0; isa <= ams_isa_detect(); isa++)
            assert_close(penalty_in_training(&order, y, isa), expected, 3e-7);
    }
}

TEST(arranged_points_of_a_square_lattice_come_in_quadrants) {
    enum { SIDE = 32, QUADRANT = SIDE * SIDE / 4 };
    AMS_SCRATCH(scratch);
    const ams_matrix points = ams_matrix_zeros(scratch, 4 * QUADRANT, 2);
    for (size_t i = 0; i < points.rows; i++) {
        const size_t place = i * 77 % points.rows, across = place % SIDE, up = place / SIDE;
        memcpy(ams_row(points, i), (double[]){across, up}, 2 * sizeof(double));
    }
    const ams_matrix near =
        ams_matrix_take(scratch, points, ams_network_arrange(scratch, points), points.rows);
    assert_close(closest_pair(near), 1, 0); /* none is taken twice */
    for (size_t first = 0; first < near.rows; first += QUADRANT)
        for (size_t axis = 0; axis < 2; axis++) {
            const ams_range range =
                ams_matrix_stats(ams_matrix_slice(near, first, QUADRANT), axis).range;
            assert_close(range.hi - range.lo + 1, SIDE / 2.0, 0);
        }
}

/* Last, since a request to stop is never withdrawn. */
TEST(a_signal_stops_training_and_denormals_return) {
    AMS_SCRATCH(scratch);
    ams_error err;
    ams_stop_catch_signals();
    assert_int_equal(raise(SIGUSR1), 0);
    for (const scenario *s = scenarios; s < scenarios_end; s++) {
        const ams_network_training training = training_of(s);
        const ams_network_job job = make_job(scratch, s, s->rows, 9);
        assert_fails(ams_network_train(&s->shape, &training, &job, 1, ams_isa_detect(), &err),
                     AMS_STOPPED, "signal");
    }
    const volatile double smallest_normal = DBL_MIN;
    assert_true(smallest_normal / 2 > 0);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_whole_loss_has_the_gradient_of_finite_differences),
        cmocka_unit_test(each_term_alone_has_the_gradient_of_finite_differences),
        cmocka_unit_test(training_follows_the_reference),
        cmocka_unit_test(a_result_does_not_depend_on_lane_or_neighbours),
        cmocka_unit_test(without_a_step_the_weights_are_kept),
        cmocka_unit_test(an_exact_fit_stays_put_under_rmse),
        cmocka_unit_test(predictions_follow_the_reference_row_by_row),
        cmocka_unit_test(activations_are_accurate_and_saturate),
        cmocka_unit_test(a_diverged_network_predicts_nan),
        cmocka_unit_test(initial_weights_are_glorot_uniform),
        cmocka_unit_test(penalties_match_worked_examples),
        cmocka_unit_test(the_order_is_exact_at_any_size),
        cmocka_unit_test(arranged_points_of_a_square_lattice_come_in_quadrants),
        cmocka_unit_test(a_signal_stops_training_and_denormals_return),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
