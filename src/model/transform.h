/* The increasing map from an output's own scale to the scale on which a model is Gaussian. */
#pragma once

#include <math.h>

#include "process/process.h"

/* With a `link`, the map is that link. Otherwise it is ln(y − support.lo) − ln(support.hi − y),
 * without the term of an infinite end, and the identity if both ends are infinite. */
typedef struct {
    ams_range support;
    const ams_link *link;
} ams_transform;

/* `link` may be null, for the identity. */
static inline ams_transform ams_transform_from_link(const ams_link *link) {
    return (ams_transform){{-INFINITY, INFINITY}, link};
}

static inline bool ams_transform_is_identity(const ams_transform *transform) {
    return !transform->link && isinf(transform->support.lo) && isinf(transform->support.hi);
}

static inline bool ams_transform_equals(const ams_transform *a, const ams_transform *b) {
    return a->link == b->link && a->support.lo == b->support.lo && a->support.hi == b->support.hi;
}

/* A `value` at or beyond an end of the support gives an infinity. */
double ams_transform_apply(const ams_transform *transform, double value);
double ams_transform_invert(const ams_transform *transform, double transformed);

/* The derivative of ams_transform_invert at `transformed`. */
double ams_transform_compute_inverse_slope(const ams_transform *transform, double transformed);

/* The mean of the inverse of N(`mean`, `sd`²), by three-point Gauss–Hermite quadrature. */
double ams_transform_compute_mean(const ams_transform *transform, double mean, double sd);
