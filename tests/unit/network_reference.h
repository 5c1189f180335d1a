/* What network.h promises, as plain loops in double precision. */
#pragma once

#include <math.h>
#include <string.h>

#include "numerics/network/network.h"

enum { REFERENCE_MAX_LAYERS = 5, REFERENCE_MAX_WIDTH = 200 };

/* The inputs of each layer, then the outputs. */
typedef struct {
    double at[REFERENCE_MAX_LAYERS][REFERENCE_MAX_WIDTH];
} reference_values;

static ams_matrix reference_behaviours(const ams_network_shape *shape, double *weights) {
    const ams_matrix last = ams_network_layer(shape, weights, shape->depth);
    return (ams_matrix){ams_row(last, last.rows), shape->groups, shape->behaviour};
}

static ams_activation reference_activation(const ams_network_shape *shape, size_t layer) {
    return layer < shape->depth ? shape->activation : shape->output_activation;
}

static double reference_activate(ams_activation kind, double z) {
    return kind == AMS_RELU      ? fmax(z, 0)
           : kind == AMS_SIGMOID ? 1 / (1 + exp(-z))
           : kind == AMS_TANH    ? tanh(z)
                                 : z;
}

static double reference_slope(ams_activation kind, double value) {
    return kind == AMS_RELU      ? value > 0
           : kind == AMS_SIGMOID ? value * (1 - value)
           : kind == AMS_TANH    ? 1 - value * value
                                 : 1;
}

/* Returns the outputs. */
static const double *reference_forward(const ams_network_shape *shape, double *weights,
                                       const double *x, size_t group, reference_values *values) {
    memcpy(values->at[0], x, shape->inputs * sizeof *x);
    for (size_t b = 0; b < shape->behaviour; b++)
        values->at[0][shape->inputs + b] =
            group == AMS_NO_GROUP ? 0 : ams_row(reference_behaviours(shape, weights), group)[b];
    for (size_t l = 0; l <= shape->depth; l++) {
        const ams_matrix w = ams_network_layer(shape, weights, l);
        for (size_t j = 0; j < w.cols; j++) {
            double z = ams_row(w, w.rows - 1)[j];
            for (size_t i = 0; i + 1 < w.rows; i++)
                z += values->at[l][i] * ams_row(w, i)[j];
            values->at[l + 1][j] = reference_activate(reference_activation(shape, l), z);
        }
    }
    return values->at[shape->depth + 1];
}

/* Adds the gradient of the dot product of one row's outputs with `pull`. */
static void reference_backward(const ams_network_shape *shape, double *weights, const double *x,
                               size_t group, const double *pull, double *gradient) {
    reference_values values = {0}, pulls = {0};
    reference_forward(shape, weights, x, group, &values);
    memcpy(pulls.at[shape->depth + 1], pull, shape->outputs * sizeof *pull);
    for (size_t l = shape->depth + 1; l-- > 0;) {
        const ams_matrix w = ams_network_layer(shape, weights, l);
        const ams_matrix g = ams_network_layer(shape, gradient, l);
        for (size_t j = 0; j < w.cols; j++) {
            const double delta =
                pulls.at[l + 1][j] *
                reference_slope(reference_activation(shape, l), values.at[l + 1][j]);
            ams_row(g, w.rows - 1)[j] += delta;
            for (size_t i = 0; i + 1 < w.rows; i++) {
                ams_row(g, i)[j] += values.at[l][i] * delta;
                pulls.at[l][i] += ams_row(w, i)[j] * delta;
            }
        }
    }
    for (size_t b = 0; group != AMS_NO_GROUP && b < shape->behaviour; b++)
        ams_row(reference_behaviours(shape, gradient), group)[b] += pulls.at[0][shape->inputs + b];
}

/* Returns scale * ReLU(sign * (*a - *b)), and adds its gradient to those of a and b. */
static double reference_hinge(double scale, double sign, double a, double b, double *pull_a,
                              double *pull_b) {
    if (!(sign * (a - b) > 0))
        return 0;
    *pull_a += scale * sign;
    *pull_b -= scale * sign;
    return scale * sign * (a - b);
}

static double reference_family(const ams_penalty *term, double scale, ams_matrix y,
                               ams_matrix pull) {
    AMS_SCRATCH(scratch);
    double *a = ams_new(scratch, double, y.rows), *b = ams_new(scratch, double, y.rows), sum = 0;
    for (size_t i = 0; i < y.rows; i++) {
        a[i] = ams_row(y, i)[term->output];
        b[i] = term->sign * ams_row(y, i)[term->by];
    }
    const size_t *by_a = ams_argsort(scratch, a, y.rows), *by_b = ams_argsort(scratch, b, y.rows);
    for (size_t k = 0; k < y.rows; k++)
        sum +=
            reference_hinge(scale, 1, a[by_a[k]], a[by_b[k]], ams_row(pull, by_a[k]) + term->output,
                            ams_row(pull, by_b[k]) + term->output);
    return sum;
}

/* Returns the weighted penalty, and adds its gradient with respect to y to `pull`. */
static double reference_penalty(const ams_penalty *term, ams_matrix y, ams_matrix pull) {
    const size_t o = term->output;
    const double scale = term->weight / (double)y.rows;
    double sum = 0, unused = 0;
    if (term->kind == AMS_PENALTY_PAIRS) {
        for (const ams_pair *p = term->pairs; p < term->pairs + term->pair_count; p++)
            sum += reference_hinge(term->weight / (double)term->pair_count, term->sign,
                                   ams_row(y, p->first)[o], ams_row(y, p->second)[o],
                                   ams_row(pull, p->first) + o, ams_row(pull, p->second) + o);
    } else if (term->kind == AMS_PENALTY_ORDER) {
        for (size_t f = 0, first = 0; f < AMS_MAX(term->families, 1); f++) {
            const size_t size = term->families ? term->family_sizes[f] : y.rows;
            sum += reference_family(term, scale, ams_matrix_slice(y, first, size),
                                    ams_matrix_slice(pull, first, size));
            first += size;
        }
    } else {
        for (size_t i = 0; i < y.rows; i++)
            sum +=
                reference_hinge(scale, term->kind == AMS_PENALTY_UPPER ? 1 : -1, ams_row(y, i)[o],
                                term->limits[i], ams_row(pull, i) + o, &unused);
    }
    return sum;
}

static double reference_penalties(const ams_network_shape *shape, const ams_network_job *job,
                                  double *gradient) {
    AMS_SCRATCH(scratch);
    const size_t group = job->points_group ? *job->points_group : AMS_NO_GROUP;
    const ams_matrix y = ams_matrix_zeros(scratch, job->points.rows, shape->outputs);
    const ams_matrix pull = ams_matrix_zeros(scratch, y.rows, y.cols);
    reference_values values = {0};
    for (size_t i = 0; i < y.rows; i++)
        memcpy(ams_row(y, i),
               reference_forward(shape, job->weights, ams_row(job->points, i), group, &values),
               y.cols * sizeof(double));
    double loss = 0;
    for (size_t t = 0; t < job->penalty_count; t++)
        loss += reference_penalty(&job->penalties[t], y, pull);
    for (size_t i = 0; i < y.rows; i++)
        reference_backward(shape, job->weights, ams_row(job->points, i), group, ams_row(pull, i),
                           gradient);
    return loss;
}

static double reference_data_loss(const ams_network_shape *shape, ams_loss kind,
                                  const ams_network_job *job, const size_t *rows, size_t count,
                                  double *gradient) {
    AMS_SCRATCH(scratch);
    const ams_matrix miss = ams_matrix_zeros(scratch, count, shape->outputs);
    reference_values values = {0};
    double squares = 0, present = 0;
    for (size_t r = 0; r < count; r++) {
        const double *y = ams_row(job->y, rows[r]);
        const double *out =
            reference_forward(shape, job->weights, ams_row(job->x, rows[r]),
                              job->group ? job->group[rows[r]] : AMS_NO_GROUP, &values);
        for (size_t o = 0; o < shape->outputs; o++)
            if (!isnan(y[o])) {
                ams_row(miss, r)[o] = out[o] - y[o];
                squares += pow(out[o] - y[o], 2);
                present++;
            }
    }
    if (squares == 0)
        return 0;
    const double loss = kind == AMS_LOSS_MSE ? squares / present : sqrt(squares / present);
    for (size_t r = 0; r < count; r++) {
        for (size_t o = 0; o < shape->outputs; o++)
            ams_row(miss, r)[o] *= (kind == AMS_LOSS_MSE ? 2 : 1 / loss) / present;
        reference_backward(shape, job->weights, ams_row(job->x, rows[r]),
                           job->group ? job->group[rows[r]] : AMS_NO_GROUP, ams_row(miss, r),
                           gradient);
    }
    return loss;
}

static double reference_shrink(ams_matrix w, double l1, double l2, double *gradient) {
    double loss = 0;
    for (size_t i = 0; i < w.rows * w.cols; i++) {
        loss += l1 * fabs(w.at[i]) + l2 * w.at[i] * w.at[i];
        gradient[i] += l1 * ((w.at[i] > 0) - (w.at[i] < 0)) + 2 * l2 * w.at[i];
    }
    return loss;
}

/* One step's loss at the job's weights. Sets its gradient. */
static double reference_loss(const ams_network_shape *shape, const ams_network_training *training,
                             const ams_network_job *job, const size_t *rows, size_t count,
                             double *gradient) {
    memset(gradient, 0, ams_network_size(shape) * sizeof *gradient);
    double loss = reference_data_loss(shape, training->loss, job, rows, count, gradient);
    loss += reference_shrink(reference_behaviours(shape, job->weights), 0, training->shrinkage,
                             reference_behaviours(shape, gradient).at);
    if (shape->depth > 0) {
        const ams_matrix second = ams_network_layer(shape, job->weights, 1);
        loss += reference_shrink(ams_matrix_slice(second, 0, second.rows - 1), training->l1,
                                 training->l2, ams_network_layer(shape, gradient, 1).at);
    }
    return loss + (job->penalty_count ? reference_penalties(shape, job, gradient) : 0);
}

static void reference_train(const ams_network_shape *shape, const ams_network_training *training,
                            const ams_network_job *job) {
    AMS_SCRATCH(scratch);
    const size_t size = ams_network_size(shape), rows = job->x.rows;
    double *g = ams_new(scratch, double, size), step = 0;
    double *m = ams_new(scratch, double, size), *v = ams_new(scratch, double, size);
    size_t *order = ams_new(scratch, size_t, rows);
    ams_random random = {job->seed, 0};
    for (size_t epoch = 0; epoch < training->epochs; epoch++) {
        ams_random_permutation(&random, order, rows);
        double losses = 0, batches = 0;
        for (size_t first = 0; first < rows; first += training->batch) {
            losses += reference_loss(shape, training, job, order + first,
                                     AMS_MIN(training->batch, rows - first), g);
            batches++;
            step++;
            const double rate =
                training->learning_rate * sqrt(1 - pow(0.999, step)) / (1 - pow(0.9, step));
            for (size_t i = 0; i < size; i++) {
                m[i] = 0.9 * m[i] + 0.1 * g[i];
                v[i] = 0.999 * v[i] + 0.001 * g[i] * g[i];
                job->weights[i] -= rate * m[i] / (sqrt(v[i]) + 1e-7);
            }
        }
        job->curve[epoch] = losses / batches;
    }
}
