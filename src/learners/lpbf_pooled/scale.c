#include "learners/lpbf_pooled/scale.h"

constexpr double POOL_FLOOR_UM = 20;          /* bounds the logarithm where little melts */
constexpr double SDS_PER_UNIT = 2;            /* on a standardised scale */
constexpr double TYPICAL_POROSITY_PCT = 1.8;  /* the origin of density */
constexpr double POROSITY_PCT_PER_UNIT = 2.8; /* at that origin */

/* Past 100% the map follows its tangent. */
static double apply_offset_link(double density_pct, double offset) {
    const double ratio = (100 - density_pct) / offset;
    return ratio > 0 ? -log(1 + ratio) : -ratio;
}

static double invert_offset_link(double linked, double offset) {
    return 100 - offset * (linked < 0 ? exp(-linked) - 1 : -linked);
}

constexpr double OFFSETS_PCT[] = {0.4, 1, 20};

#define DEFINE_OFFSET_LINK(index)                                                                  \
    static double apply_link_##index(double value) {                                               \
        return apply_offset_link(value, OFFSETS_PCT[index]);                                       \
    }                                                                                              \
    static double invert_link_##index(double linked) {                                             \
        return invert_offset_link(linked, OFFSETS_PCT[index]);                                     \
    }
DEFINE_OFFSET_LINK(0)
DEFINE_OFFSET_LINK(1)
DEFINE_OFFSET_LINK(2)

static const ams_link OFFSET_LINKS[] = {
    {apply_link_0, invert_link_0}, {apply_link_1, invert_link_1}, {apply_link_2, invert_link_2}};

ams_transform ams_pooled_scale_get_transform(const ams_pooled_scale *scale) {
    if (ams_pooled_scale_is_density(scale))
        return ams_transform_from_link(&OFFSET_LINKS[(size_t)scale->kind]);
    if (scale->kind == AMS_POOLED_LINEAR)
        return ams_transform_from_link(nullptr);
    return (ams_transform){
        .support = {scale->kind == AMS_POOLED_MELT_POOL ? -POOL_FLOOR_UM : 0, INFINITY}};
}

ams_pooled_scale ams_pooled_scale_create(ams_pooled_scale_kind kind, ams_matrix y, size_t output) {
    const ams_pooled_scale scale = {kind, 0, 1};
    if (kind == AMS_POOLED_MELT_POOL)
        return scale;
    if (ams_pooled_scale_is_density(&scale))
        return (ams_pooled_scale){
            kind, apply_offset_link(100 - TYPICAL_POROSITY_PCT, OFFSETS_PCT[kind]),
            POROSITY_PCT_PER_UNIT / (OFFSETS_PCT[kind] + TYPICAL_POROSITY_PCT)};
    AMS_SCRATCH(scratch);
    const ams_transform transform = ams_pooled_scale_get_transform(&scale);
    const ams_matrix transformed = ams_matrix_zeros(scratch, y.rows, 1);
    for (size_t i = 0; i < y.rows; i++)
        transformed.at[i] = ams_transform_apply(&transform, ams_row(y, i)[output]);
    const ams_column_stats stats = ams_matrix_stats(transformed, 0);
    const double size = kind == AMS_POOLED_LINEAR ? fmax(fabs(stats.mean), 1) : 1;
    return (ams_pooled_scale){kind, stats.mean,
                              SDS_PER_UNIT * (stats.sd > 0 ? stats.sd : size / 100)};
}
