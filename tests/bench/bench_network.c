/* bench_network WORK [FOLDER]: prints the median seconds that one training of several networks
 * takes. In FOLDER it leaves the problem, the order of the batches and the loss curves, as raw
 * doubles with the network first, for peer_network.py. */
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/text.h"
#include "numerics/network/network.h"

enum { RUNS = 7, PENALTIES = 5 };

typedef struct {
    const char *name;
    const ams_network_shape *shape;
    ams_network_training training;
    size_t networks, rows, points;
} work;

static const ams_network_shape
    paper = {2, 2, (const size_t[]){10, 10}, 2, AMS_RELU, AMS_LINEAR, 0, 0},
    lpbf = {6, 1, (const size_t[]){16, 16, 16}, 3, AMS_SIGMOID, AMS_SIGMOID, 0, 0},
    wide = {8, 1, (const size_t[]){256, 256, 256}, 3, AMS_RELU, AMS_LINEAR, 0, 0};
static const work works[] = {
    {"penalised", &paper, {AMS_LOSS_RMSE, 10, 2, 1e-3, 1e-3, 1e-3, 0}, 30, 20, 1525},
    {"plain", &paper, {AMS_LOSS_RMSE, 200, 2, 1e-3, 1e-3, 1e-3, 0}, 30, 20, 0},
    {"lpbf", &lpbf, {AMS_LOSS_MSE, 10, 32, 1e-3, 0, 0, 0}, 30, 9984, 0},
    {"lpbf5", &lpbf, {AMS_LOSS_MSE, 30, 32, 1e-3, 0, 0, 0}, 5, 9984, 0},
    {"wide", &wide, {AMS_LOSS_MSE, 4, 256, 1e-3, 0, 0, 0}, 1, 4096, 0},
};

static ams_matrix uniform(ams_arena *arena, ams_hash seed, size_t rows, size_t cols) {
    ams_random random = {seed, 0};
    const ams_matrix m = ams_matrix_zeros(arena, rows, cols);
    for (size_t i = 0; i < rows * cols; i++)
        m.at[i] = ams_random_uniform(&random);
    return m;
}

/* Smooth, and in the ranges of a neck ratio and a porosity. */
static ams_matrix targets(ams_arena *arena, ams_matrix x, size_t outputs) {
    const ams_matrix y = ams_matrix_zeros(arena, x.rows, outputs);
    for (size_t row = 0; row < x.rows; row++) {
        const double *in = ams_row(x, row), bond = sin(2 * in[0] - 3 * in[1] * in[1]);
        for (size_t o = 0; o < outputs; o++)
            ams_row(y, row)[o] = o == 0 ? 0.6 + 0.25 * bond : 0.08 - 0.04 * bond + 0.02 * in[1];
    }
    return y;
}

static const double *constant(ams_arena *arena, double value, size_t count) {
    double *values = ams_new(arena, double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = value;
    return values;
}

static ams_network_job *make_jobs(ams_arena *arena, const work *w) {
    const double *zeros = constant(arena, 0, w->points);
    const ams_penalty terms[PENALTIES] = {
        {AMS_PENALTY_LOWER, .weight = 0.3, .output = 0, .limits = zeros},
        {AMS_PENALTY_UPPER, .weight = 0.3, .output = 0, .limits = constant(arena, 1, w->points)},
        {AMS_PENALTY_LOWER, .weight = 0.15, .output = 1, .limits = zeros},
        {AMS_PENALTY_UPPER, .weight = 0.15, .output = 1,
         .limits = constant(arena, 0.19, w->points)},
        {AMS_PENALTY_ORDER, .weight = 0.008, .output = 0, .sign = -1, .by = 1}};
    const ams_matrix points = uniform(arena, 2, w->points, w->shape->inputs);
    ams_network_job shared = {
        .x = uniform(arena, 1, w->rows, w->shape->inputs),
        .points = ams_matrix_take(arena, points, ams_network_arrange(arena, points), w->points),
        .penalties = ams_duplicate(arena, terms, 1, sizeof terms),
        .penalty_count = w->points ? PENALTIES : 0};
    shared.y = targets(arena, shared.x, w->shape->outputs);
    const size_t size = ams_network_size(w->shape), epochs = w->training.epochs;
    double *weights = ams_new(arena, double, w->networks *size);
    double *curves = ams_new(arena, double, w->networks *epochs);
    ams_network_job *jobs = ams_new(arena, ams_network_job, w->networks);
    for (size_t n = 0; n < w->networks; n++) {
        jobs[n] = shared;
        jobs[n].seed = ams_hash_add(3, n);
        jobs[n].weights = weights + n * size;
        jobs[n].curve = curves + n * epochs;
        ams_network_initialise(w->shape, ams_hash_add(4, n), jobs[n].weights);
    }
    return jobs;
}

static ams_matrix shuffles(ams_arena *arena, const work *w, const ams_network_job *jobs) {
    const ams_matrix all = ams_matrix_zeros(arena, w->networks * w->training.epochs, w->rows);
    size_t *order = ams_new(arena, size_t, w->rows);
    for (size_t n = 0; n < w->networks; n++) {
        ams_random random = {jobs[n].seed, 0};
        for (size_t epoch = 0; epoch < w->training.epochs; epoch++) {
            ams_random_permutation(&random, order, w->rows);
            for (size_t row = 0; row < w->rows; row++)
                ams_row(all, n * w->training.epochs + epoch)[row] = (double)order[row];
        }
    }
    return all;
}

static bool save(const char *directory, const char *name, ams_matrix m) {
    AMS_SCRATCH(scratch);
    FILE *file = fopen(ams_format(scratch, "%s/%s", directory, name), "wb");
    if (!file)
        return false;
    const size_t written = fwrite(m.at, sizeof *m.at, m.rows * m.cols, file);
    return fclose(file) == 0 && written == m.rows * m.cols;
}

static bool save_all(const char *directory, const work *w, const ams_network_job *trained) {
    AMS_SCRATCH(scratch);
    const ams_network_job *jobs = make_jobs(scratch, w);
    return save(directory, "x", jobs->x) && save(directory, "y", jobs->y) &&
           save(directory, "points", jobs->points) &&
           save(directory, "order", shuffles(scratch, w, jobs)) &&
           save(directory, "weights",
                (ams_matrix){jobs->weights, w->networks, ams_network_size(w->shape)}) &&
           save(directory, "curves", (ams_matrix){trained->curve, w->networks, w->training.epochs});
}

static int measure(const work *w, const char *directory) {
    AMS_SCRATCH(scratch);
    ams_error err;
    double seconds[RUNS];
    const ams_network_job *jobs = nullptr;
    for (size_t run = 0; run < RUNS; run++) {
        jobs = make_jobs(scratch, w);
        const clock_t start = clock();
        if (ams_network_train(w->shape, &w->training, jobs, w->networks, ams_isa_detect(), &err))
            return 1;
        seconds[run] = (double)(clock() - start) / CLOCKS_PER_SEC;
    }
    const double median = gsl_stats_median(seconds, 1, RUNS);
    const size_t steps = w->networks * w->training.epochs * (w->rows / w->training.batch);
    printf("%.6f s, %.4g us a step for each network\n", median, 1e6 * median / (double)steps);
    if (directory && !save_all(directory, w, jobs)) {
        perror(directory);
        return 1;
    }
    return 0;
}

int main(int argc, char **argv) {
    for (size_t i = 0; argc > 1 && i < AMS_COUNT_OF(works); i++)
        if (strcmp(argv[1], works[i].name) == 0)
            return measure(&works[i], argv[2]);
    fputs("usage: bench_network penalised|plain|lpbf|lpbf5|wide [FOLDER]\n", stderr);
    return 2;
}
