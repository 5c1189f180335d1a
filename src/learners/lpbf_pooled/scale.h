/* The working scales of the pooled model, on which an output varies by some tenths around 0. */
#pragma once

#include "model/transform.h"

/* Results files store it as it lies in memory. */
typedef struct {
    double kind;         /* an ams_pooled_scale_kind */
    double origin, unit; /* the working value is (transformed − origin) / unit */
} ams_pooled_scale;

/* Density is −ln(c + porosity in %), for three offsets c. The smaller c is, the faster the scatter
 * grows with the porosity. A melt pool's origin is each row's physics. */
typedef enum : unsigned char {
    AMS_POOLED_SMALL_OFFSET,
    AMS_POOLED_UNIT_OFFSET,
    AMS_POOLED_LARGE_OFFSET,
    AMS_POOLED_MELT_POOL,
    AMS_POOLED_LINEAR,
    AMS_POOLED_LOGARITHMIC,
} ams_pooled_scale_kind;

/* The last two kinds are standardised by the measurements in the column `output` of `y`. */
ams_pooled_scale ams_pooled_scale_create(ams_pooled_scale_kind kind, ams_matrix y, size_t output);

ams_transform ams_pooled_scale_get_transform(const ams_pooled_scale *scale);

static inline bool ams_pooled_scale_is_density(const ams_pooled_scale *scale) {
    return scale->kind <= AMS_POOLED_LARGE_OFFSET;
}
