/* The arithmetic of training, on vectors: activations, losses, regularisation and Adam. */
#pragma once

#include "numerics/network/network.h"
#include "numerics/network/vector.h"

/* 1 / (1 + exp(-steepness z)), to single precision. The exponential is 2^n 2^f, with n whole and
 * |f| <= 1/2. The Pade approximant of 2^f, (even + f odd) / (even - f odd), shares the division. */
INLINE vec logistic(vec z, float steepness) {
    const float ln2 = (float)M_LN2, rounder = 0x1.8p23F + 127; /* leaves n + 127 in the low bits */
    const vec scale = vec_all(-steepness / ln2), limit = vec_all(40 / steepness);
    z = vec_min(limit, vec_max(-limit, z));
    const vec rounded = vec_fma(z, scale, vec_all(rounder));
    const vec power = (vec)((uvec)rounded << 23), f = vec_fma(z, scale, rounder - rounded);
    const vec odd = vec_fma(f, f, vec_all(60 / (ln2 * ln2)));
    const vec even = vec_fma(odd, vec_all(12 / ln2), vec_all(-600 / (ln2 * ln2 * ln2)));
    const vec below = vec_fma(-f, odd, even);
    return below / vec_fma(power, vec_fma(f, odd, even), below);
}

INLINE vec activate(ams_activation activation, vec z) {
    switch (activation) {
    case AMS_RELU:
        return vec_relu(z);
    case AMS_SIGMOID:
        return logistic(z, 1);
    case AMS_TANH:
        return 2 * logistic(z, 2) - 1;
    default:
        return z;
    }
}

/* Carries a gradient back through an activation whose result was `value`. */
INLINE vec through(ams_activation activation, vec value, vec gradient) {
    switch (activation) {
    case AMS_RELU:
        return vec_where((ivec)value > 0, gradient);
    case AMS_SIGMOID:
        return gradient * vec_fma(-value, value, value);
    case AMS_TANH:
        return gradient * vec_fma(-value, value, vec_all(1));
    default:
        return gradient;
    }
}

/* Prediction minus target, or 0 where the target is NaN. Counts the others into `present`. */
INLINE vec residual(vec prediction, vec target, vec *present) {
    const ivec known = vec_abs(target) >= 0;
    *present += vec_where(known, vec_all(1));
    return vec_where(known, prediction - target);
}

typedef struct {
    vec value;
    vec slope; /* the gradient with respect to a prediction, divided by its residual */
} data_loss;

INLINE data_loss data_loss_of(ams_loss loss, vec squares, vec present) {
    const vec share = 1 / vec_max(present, vec_all(1)), mean = squares * share;
    if (loss == AMS_LOSS_MSE)
        return (data_loss){mean, 2 * share};
    const vec root = vec_sqrt(mean);
    return (data_loss){root, vec_where(root != 0, share / root)};
}

/* Adds l1 |w| + l2 w^2 to `loss`, and returns its gradient. */
INLINE vec regularise(vec w, float l1, float l2, vec *loss) {
    const vec signed_l1 = (vec)((ivec)vec_all(l1) | ((ivec)w & INT32_MIN));
    const vec factor = vec_fma(vec_all(l2), w, vec_where(w != 0, signed_l1));
    *loss = vec_fma(factor, w, *loss);
    return vec_fma(vec_all(l2), w, factor);
}

/* Adam (Kingma and Ba), with the bias corrections folded into the rate, and Keras's epsilon. */
#define ADAM_BETA1 0.9
#define ADAM_BETA2 0.999
#define ADAM_EPSILON 1e-7F

typedef struct {
    vec mean, square; /* of the gradient, divided by 1 - beta, which saves their multiplications */
} adam_moments;

typedef struct {
    double beta1_power, beta2_power;
} adam_clock;
#define ADAM_START ((adam_clock){1, 1})

/* Advances by one step, and returns that step's rate. */
INLINE float adam_tick(adam_clock *clock, double learning_rate) {
    clock->beta1_power *= ADAM_BETA1;
    clock->beta2_power *= ADAM_BETA2;
    return (float)(learning_rate * sqrt((1 - clock->beta2_power) / (1 - ADAM_BETA2)) *
                   (1 - ADAM_BETA1) / (1 - clock->beta1_power));
}

/* Takes in a gradient. The weight then falls by the rate times the mean, over what this returns. */
INLINE vec adam_spread(adam_moments *moments, vec gradient) {
    moments->mean = vec_fma(vec_all((float)ADAM_BETA1), moments->mean, gradient);
    moments->square = vec_fma(vec_all((float)ADAM_BETA2), moments->square, gradient * gradient);
    return vec_sqrt(moments->square) + ADAM_EPSILON / sqrtf((float)(1 - ADAM_BETA2));
}
