/* The layout of the weights, and the choice of a kernel for each job. */
#include "numerics/network/network.h"

#include <math.h>
#include <string.h>
#ifdef __x86_64__
#include <pmmintrin.h>
#endif

#include "numerics/network/plan.h"

/* Past these, a batch fills vectors by itself, or the lanes' weights overflow the cache. */
enum { LANES_MAX_BATCH = 15, LANES_MAX_WEIGHTS = 3000 };

static size_t width(const ams_network_shape *shape, size_t level) {
    return level == 0              ? shape->inputs + shape->behaviour
           : level <= shape->depth ? shape->hidden[level - 1]
                                   : shape->outputs;
}

static size_t layer_offset(const ams_network_shape *shape, size_t layer) {
    size_t offset = 0;
    for (size_t l = 0; l < layer; l++)
        offset += (width(shape, l) + 1) * width(shape, l + 1);
    return offset;
}

size_t ams_network_size(const ams_network_shape *shape) {
    return layer_offset(shape, shape->depth + 1) + shape->groups * shape->behaviour;
}

ams_matrix ams_network_layer(const ams_network_shape *shape, double *weights, size_t layer) {
    return (ams_matrix){weights + layer_offset(shape, layer), width(shape, layer) + 1,
                        width(shape, layer + 1)};
}

void ams_network_initialise(const ams_network_shape *shape, ams_hash seed, double *weights) {
    memset(weights, 0, ams_network_size(shape) * sizeof *weights);
    for (size_t l = 0; l <= shape->depth; l++) {
        ams_random random = {ams_hash_add(seed, l), 0};
        const ams_matrix layer = ams_network_layer(shape, weights, l);
        const size_t fan_in = layer.rows - 1;
        const double limit = sqrt(6 / (double)(fan_in + layer.cols));
        for (size_t i = 0; i < fan_in * layer.cols; i++)
            layer.at[i] = limit * (2 * ams_random_uniform(&random) - 1);
    }
}

static ams_network_plan make_plan(ams_arena *arena, const ams_network_shape *shape) {
    const size_t count = shape->depth + 1;
    ams_layer *layers = ams_new(arena, ams_layer, count);
    for (size_t l = 0; l < count; l++)
        layers[l] = (ams_layer){width(shape, l), width(shape, l + 1), layer_offset(shape, l),
                                l < shape->depth ? shape->activation : shape->output_activation};
    return (ams_network_plan){shape, layers, count, layer_offset(shape, count),
                              ams_network_size(shape)};
}

#ifdef __x86_64__
static void restore_float_mode(void *mode) {
    _mm_setcsr(*(unsigned *)mode);
}
#endif

/* A dead unit's moments decay into denormal numbers, on which x86 can be a hundred times slower.
 * They count as zero until the arena is cleared. */
static void flush_denormals(__attribute__((unused)) ams_arena *arena) {
#ifdef __x86_64__
    const unsigned mode = _mm_getcsr();
    ams_arena_defer(arena, restore_float_mode, ams_duplicate(arena, &mode, 1, sizeof mode));
    _mm_setcsr(mode | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
#endif
}

static bool suits_lanes(const ams_network_shape *shape) {
    return shape->behaviour == 0 && ams_network_size(shape) <= LANES_MAX_WEIGHTS;
}

size_t ams_network_lanes(const ams_network_shape *shape, ams_isa isa) {
    return suits_lanes(shape) ? AMS_KERNEL_FOR(isa, ams_network_by_lanes)->lanes : 1;
}

ams_status ams_network_train(const ams_network_shape *shape, const ams_network_training *training,
                             const ams_network_job *jobs, size_t count, ams_isa isa,
                             ams_error *err) {
    AMS_SCRATCH(scratch);
    flush_denormals(scratch);
    const ams_network_plan plan = make_plan(scratch, shape);
    const bool small = suits_lanes(shape) && training->batch <= LANES_MAX_BATCH;
    const ams_network_job **in_lanes = ams_new(scratch, const ams_network_job *, count);
    size_t waiting = 0;
    for (const ams_network_job *job = jobs; job < jobs + count; job++) {
        if (job->x.rows == 0 || training->epochs == 0) {
            for (size_t epoch = 0; job->curve && epoch < training->epochs; epoch++)
                job->curve[epoch] = NAN;
        } else if (small && job->penalty_count == 0) {
            in_lanes[waiting++] = job;
        } else {
            AMS_TRY(AMS_KERNEL_FOR(isa, ams_network_by_rows)->train(&plan, training, job, err));
        }
    }
    const ams_lanes_kernel *kernel = AMS_KERNEL_FOR(isa, ams_network_by_lanes);
    for (size_t first = 0; first < waiting; first += kernel->lanes)
        AMS_TRY(kernel->train(&plan, training, in_lanes + first,
                              AMS_MIN(kernel->lanes, waiting - first), err));
    return AMS_OK;
}

static bool all_finite(const double *values, size_t count, size_t stride) {
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i * stride]))
            return false;
    return true;
}

void ams_network_predict(const ams_network_shape *shape, const double *weights, size_t group,
                         ams_matrix x, ams_matrix y, ams_isa isa) {
    AMS_SCRATCH(scratch);
    flush_denormals(scratch);
    const ams_network_plan plan = make_plan(scratch, shape);
    AMS_KERNEL_FOR(isa, ams_network_by_rows)->predict(&plan, weights, group, x, y);
    /* An activation may hide a value that is not finite. */
    const bool diverged = !all_finite(weights, plan.size, 1);
    for (size_t row = 0; row < x.rows; row++)
        if (diverged || !all_finite(ams_row(x, row), x.cols, 1))
            for (size_t col = 0; col < y.cols; col++)
                ams_row(y, row)[col] = NAN;
}

double ams_penalty_value(const ams_penalty *penalty, ams_matrix y) {
    if (y.rows == 0)
        return 0;
    if (!all_finite(y.at + penalty->output, y.rows, y.cols) ||
        (penalty->kind == AMS_PENALTY_ORDER && !all_finite(y.at + penalty->by, y.rows, y.cols)))
        return NAN;
    return ams_network_by_rows_baseline.penalty_value(penalty, y);
}
