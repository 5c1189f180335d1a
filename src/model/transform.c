#include "model/transform.h"

constexpr double FINITE_DIFFERENCE_STEP = 1e-4;

double ams_transform_apply(const ams_transform *transform, double value) {
    const ams_range support = transform->support;
    if (transform->link)
        return isfinite(value) ? transform->link->forward(value) : value;
    if (ams_transform_is_identity(transform))
        return value;
    if (value <= support.lo || value >= support.hi)
        return value <= support.lo ? -INFINITY : INFINITY;
    return log((isinf(support.lo) ? 1 : value - support.lo) /
               (isinf(support.hi) ? 1 : support.hi - value));
}

double ams_transform_invert(const ams_transform *transform, double transformed) {
    const ams_range support = transform->support;
    if (transform->link)
        return isfinite(transformed) ? transform->link->inverse(transformed) : transformed;
    if (isinf(support.lo))
        return isinf(support.hi) ? transformed : support.hi - exp(-transformed);
    return support.lo + (isinf(support.hi) ? exp(transformed)
                                           : (support.hi - support.lo) / (1 + exp(-transformed)));
}

double ams_transform_compute_inverse_slope(const ams_transform *transform, double transformed) {
    if (ams_transform_is_identity(transform))
        return 1;
    return (ams_transform_invert(transform, transformed + FINITE_DIFFERENCE_STEP) -
            ams_transform_invert(transform, transformed - FINITE_DIFFERENCE_STEP)) /
           (2 * FINITE_DIFFERENCE_STEP);
}

double ams_transform_compute_mean(const ams_transform *transform, double mean, double sd) {
    if (ams_transform_is_identity(transform))
        return mean;
    const double step = sqrt(3) * sd;
    return (ams_transform_invert(transform, mean - step) +
            4 * ams_transform_invert(transform, mean) +
            ams_transform_invert(transform, mean + step)) /
           6;
}
