/* Small dense networks: arrays in, arrays out. The caller scales them; the arithmetic is in single
 * precision. For one instruction set, a network's result depends on its own job alone, to
 * the bit. */
#pragma once

#include "amstudy/error.h"
#include "base/isa.h"
#include "base/matrix.h"
#include "base/random.h"

typedef enum { AMS_RELU, AMS_SIGMOID, AMS_TANH, AMS_LINEAR } ams_activation;
typedef enum { AMS_LOSS_RMSE, AMS_LOSS_MSE } ams_loss;

/* A row may belong to a group, such as a machine. Each group learns a behaviour vector, which
 * follows the row's inputs into the first layer. A row of no group gets zeros there. */
#define AMS_NO_GROUP SIZE_MAX

typedef struct {
    size_t inputs, outputs;
    const size_t *hidden; /* [depth] widths */
    size_t depth;
    ams_activation activation, output_activation;
    size_t behaviour, groups; /* the length and number of behaviour vectors; either may be 0 */
} ams_network_shape;

/* ---- Weights ----
 * One flat array: layers 0 .. depth, then the behaviour vectors, [groups][behaviour]. A layer is
 * [fan_in + 1][fan_out]: a row per input, then the biases. Layer 0's rows are the inputs, then the
 * behaviour inputs, then the biases. */

size_t ams_network_size(const ams_network_shape *shape);

/* A view into `weights`. */
ams_matrix ams_network_layer(const ams_network_shape *shape, double *weights, size_t layer);

/* Glorot-uniform weights; zero biases and behaviour vectors. */
void ams_network_initialise(const ams_network_shape *shape, ams_hash seed, double *weights);

/* ---- Penalties ----
 * Each is a mean of ReLUs of the predictions y, [points][outputs]. With a = y[.][output]: */
typedef enum {
    AMS_PENALTY_LOWER, /* mean over points of ReLU(limit - a) */
    AMS_PENALTY_UPPER, /* mean over points of ReLU(a - limit) */
    AMS_PENALTY_ORDER, /* mean over points of ReLU(sorted a - a ordered by rising sign * b) */
    AMS_PENALTY_PAIRS, /* mean over pairs of ReLU(sign * (a[first] - a[second])) */
} ams_penalty_kind;

typedef struct {
    size_t first, second;
} ams_pair;

typedef struct {
    ams_penalty_kind kind;
    int sign; /* ORDER, PAIRS: 1 or -1. With -1, ORDER goes by falling b. */
    double weight;
    size_t output;
    const double *limits; /* LOWER, UPPER: [points]; may be infinite */
    size_t by;            /* ORDER: b = y[.][by] */
    /* ORDER sorts within each run of consecutive points; with no families, all points are one. */
    const size_t *family_sizes; /* [families], adding up to the number of points */
    size_t families;
    const ams_pair *pairs; /* PAIRS: [pair_count] */
    size_t pair_count;
} ams_penalty;

/* One penalty's value on any predictions, unweighted, to single precision. It is 0 for no points,
 * and NaN if an output that it reads is not finite. */
double ams_penalty_value(const ams_penalty *penalty, ams_matrix y);

/* ---- Training ----
 * Each epoch shuffles a network's rows and takes an Adam step per batch; the last may be short.
 * A step's loss is
 *     the RMSE or MSE over the batch's targets that are not NaN
 *     + l1 sum |w| + l2 sum w^2 over layer 1's weights (not its biases)
 *     + shrinkage * sum v^2 over all behaviour vectors
 *     + each penalty's weight times its value on all the points. */
typedef struct {
    ams_loss loss;
    size_t epochs, batch;
    double learning_rate, l1, l2, shrinkage;
} ams_network_training;

typedef struct {
    ams_hash seed;       /* of the shuffles */
    double *weights;     /* [size]: where to start, and then the result; kept if there is no step */
    ams_matrix x, y;     /* [rows][inputs], [rows][outputs]; there may be no rows */
    const size_t *group; /* [rows], each below `groups` or AMS_NO_GROUP; null for none at all */
    double *curve; /* [epochs], or null: the mean loss of each epoch's steps; NaN if no rows */

    /* Optional. Jobs may share these arrays. */
    ams_matrix points;          /* [points][inputs] */
    const size_t *points_group; /* the one group of all the points, or null for none */
    const ams_penalty *penalties;
    size_t penalty_count;
} ams_network_job;

/* An order of the points that keeps neighbours together, in which they train several
 * times faster. */
size_t *ams_network_arrange(ams_arena *arena, ams_matrix points);

/* So many networks of this shape take their data steps for the price of one. */
size_t ams_network_lanes(const ams_network_shape *shape, ams_isa isa);

/* Trains any number of networks. It fails only with AMS_STOPPED; one that diverges is left with
 * weights that are not finite. */
ams_status ams_network_train(const ams_network_shape *shape, const ams_network_training *training,
                             const ams_network_job *jobs, size_t count, ams_isa isa,
                             ams_error *err);

/* Fills y, [rows][outputs], with every row taken to be of `group`. A row's result does not depend
 * on the other rows, and is NaN unless its inputs and the weights are finite. */
void ams_network_predict(const ams_network_shape *shape, const double *weights, size_t group,
                         ams_matrix x, ams_matrix y, ams_isa isa);
