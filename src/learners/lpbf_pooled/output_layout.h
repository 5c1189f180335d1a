/* What the files that fit, screen and predict one output share. */
#pragma once

#include "base/hash_map.h"
#include "learners/lpbf_pooled/candidates.h"
#include "learners/lpbf_pooled/output.h"
#include "learners/lpbf_pooled/window.h"

enum { AMS_POOLED_ALLOY_SHAPE = AMS_POOLED_GROUP_TERMS, AMS_POOLED_ALLOY_OFFSET, AMS_POOLED_TERMS };

/* Candidate c is a window, c / AMS_POOLED_GAIN_COUNT, at a gain, c % AMS_POOLED_GAIN_COUNT. The
 * lower gain is for a machine that responds far less than most. */
constexpr size_t AMS_POOLED_GAIN_COUNT = 2;
constexpr double AMS_POOLED_GAINS[AMS_POOLED_GAIN_COUNT] = {1, 0.3};

constexpr size_t AMS_POOLED_MAX_WEIGHED_ROWS = 64; /* of a group, that weigh its candidates */
constexpr size_t AMS_POOLED_DRAW_COUNT = 32;       /* candidates that give the variance among all */
constexpr double AMS_POOLED_GRID_STEP = 2;         /* of scales, around their prior medians */

/* A stored output is its size, the number of groups, their records, and the arrays that those
 * locate. Offsets count from the start of the output. */
typedef struct {
    double code;
    ams_pooled_group_summary summary;
    double offset;              /* of the arrays of an ams_pooled_group, and then of its effect */
    double alloy_effect_offset; /* 0 for none */
} ams_pooled_group_record;

/* A group's posterior. */
typedef struct {
    double *coefficients; /* [windows]: each one's probability times its mean gain */
    double *draws;        /* [AMS_POOLED_DRAW_COUNT]: candidates, drawn by their probability */
    ams_matrix points;    /* the rows that weighed the candidates */
    ams_matrix solutions; /* [draws][those rows]: as from ams_candidates_solve */
    const ams_gp *effect, *alloy_effect;
} ams_pooled_group;

typedef struct {
    ams_gp_term terms[AMS_POOLED_TERMS];
    ams_gp_kernel kernel;
} ams_pooled_covariance;

struct ams_pooled_output {
    ams_arena *arena;
    const ams_pooled_frame *frame;
    ams_pooled_scale scale;
    size_t window_count;                 /* 1, for a constant 0, unless the output is density */
    ams_pooled_covariance joint, single; /* of an alloy's rows, and of one group's */
    double *stored;
    /* First an unseen group, without rows, for each of `frame->centres`; then the others. */
    ams_pooled_group_record *records;
    ams_pooled_group *groups; /* as `records`; restored on first use */
    ams_hash_map indices;     /* from a group's code to its record */
};

/* Points the arrays of `group` at `stored`, and returns their end. */
double *ams_pooled_group_map_arrays(const ams_pooled_output *output, size_t row_count,
                                    double *stored, ams_pooled_group *group);

/* Adds the candidates' posterior mean to `mean`. Unless `deviations`, [points][draws], has no
 * storage, it receives the draws' predictions, centred and scaled as factors of their covariance.
 */
void ams_pooled_output_predict_candidates(ams_pooled_output *output, const ams_pooled_group *group,
                                          ams_matrix points, double *mean, ams_matrix deviations);

/* The candidates for the measurements `z` at `points` of one group. `alloy_effect` may be null. */
ams_candidates ams_pooled_output_create_candidates(ams_arena *arena, ams_pooled_output *output,
                                                   ams_matrix points, const double *z,
                                                   const ams_gp *alloy_effect);

/* The size of the next block, where `row_count` rows make equal blocks of at most `max_count`. */
static inline size_t ams_pooled_count_block_rows(size_t row_count, size_t max_count) {
    return row_count / ((row_count + max_count - 1) / max_count);
}
