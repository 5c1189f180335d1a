/* What network.c and its kernels share. */
#pragma once

#include "numerics/network/network.h"

typedef struct {
    size_t fan_in, fan_out;
    size_t offset; /* of its weights */
    ams_activation activation;
} ams_layer;

/* A shape, laid out. */
typedef struct {
    const ams_network_shape *shape;
    const ams_layer *layers;
    size_t layer_count;
    size_t behaviours_offset, size;
} ams_network_plan;

enum { AMS_REGULARISED_LAYER = 1, AMS_MAX_LANES = 16 };

/* Penalty points go through a network so many at a time. */
enum { AMS_PATCH_POINTS = 128 };

/* Deals out one job's rows, batch by batch, and keeps its loss curve. */
typedef struct {
    const ams_network_job *job;
    const ams_network_training *training;
    ams_random random;
    size_t *order; /* [rows]: this epoch's shuffle, and then row 0 for a vector's spare lanes */
    size_t epoch, dealt, steps;
    double losses;
} ams_batches;

static inline ams_batches ams_batches_start(ams_arena *arena, const ams_network_job *job,
                                            const ams_network_training *training) {
    return (ams_batches){.job = job,
                         .training = training,
                         .random = {job->seed, 0},
                         .order = ams_new(arena, size_t, job->x.rows + AMS_MAX_LANES)};
}

static inline bool ams_batches_left(const ams_batches *batches) {
    return batches->epoch < batches->training->epochs;
}

/* Points `rows` to the next batch, and returns its size. */
static inline size_t ams_batches_next(ams_batches *batches, const size_t **rows) {
    const size_t all = batches->job->x.rows;
    if (batches->dealt == 0)
        ams_random_permutation(&batches->random, batches->order, all);
    const size_t count = AMS_MIN(batches->training->batch, all - batches->dealt);
    *rows = batches->order + batches->dealt;
    batches->dealt += count;
    return count;
}

/* Ends the step on the batch last dealt. */
static inline void ams_batches_record(ams_batches *batches, double loss) {
    batches->losses += loss;
    batches->steps++;
    if (batches->dealt < batches->job->x.rows)
        return;
    if (batches->job->curve)
        batches->job->curve[batches->epoch] = batches->losses / (double)batches->steps;
    batches->epoch++;
    batches->losses = 0;
    batches->dealt = batches->steps = 0;
}

/* There are two ways to fill a vector. Every job given to either takes at least one step. */

/* With a network in each lane: for small batches, without penalties or behaviour vectors. */
typedef struct {
    size_t lanes;
    ams_status (*train)(const ams_network_plan *plan, const ams_network_training *training,
                        const ams_network_job *const *jobs, size_t count, ams_error *err);
} ams_lanes_kernel;
AMS_KERNEL_DECLARE(const ams_lanes_kernel, ams_network_by_lanes);

/* With a row of one network's data in each lane: for everything else. */
typedef struct {
    ams_status (*train)(const ams_network_plan *plan, const ams_network_training *training,
                        const ams_network_job *job, ams_error *err);
    void (*predict)(const ams_network_plan *plan, const double *weights, size_t group, ams_matrix x,
                    ams_matrix y);
    double (*penalty_value)(const ams_penalty *penalty, ams_matrix y);
} ams_rows_kernel;
AMS_KERNEL_DECLARE(const ams_rows_kernel, ams_network_by_rows);
