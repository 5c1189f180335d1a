/* The pooled model's coordinates of LPBF settings. A point has an alloy, a group and physical
 * coordinates. A group is one source's prints in one alloy. */
#pragma once

#include "model/features.h"
#include "model/learner.h"

/* The columns of a point. Coordinates are logarithms, less the centre of the row's alloy, and 0
 * where unknown. The study's extra inputs follow, and last the spot and the powder size. */
enum {
    AMS_POOLED_ALLOY,
    AMS_POOLED_GROUP,
    AMS_POOLED_KEYHOLE, /* Gan's number */
    AMS_POOLED_RADIUS,  /* of the melt */
    AMS_POOLED_POWER,   /* absorbed, over the heat that melts a unit volume */
    AMS_POOLED_SPEED,
    AMS_POOLED_HATCH,
    AMS_POOLED_LAYER,
    AMS_POOLED_ENERGY,
    AMS_POOLED_EXTRAS,
};

typedef struct {
    ams_arena *arena;
    const ams_model_config *config;
    ams_simulator *simulator;
    ams_features extras;
    double *defaults; /* [inputs]: the value that all the user's rows share, or NaN */
    /* [alloys][columns]: each alloy's mean point over its groups, with the number of groups in the
     * column AMS_POOLED_GROUP. Sorted by code, except that the last row is for any other alloy. */
    ams_matrix centres;
    const struct ams_windows **windows; /* as `centres`; each is created on first use */
} ams_pooled_frame;

/* The training rows that `config` uses. */
typedef struct {
    ams_matrix settings, points; /* with defaults filled in, and in the frame's coordinates */
    size_t *order;               /* [rows]: the indices that sort `points` by alloy and group */
} ams_pooled_rows;

ams_pooled_frame ams_pooled_frame_create(ams_arena *arena, const ams_model_config *config,
                                         ams_simulator *simulator, const ams_training_set *training,
                                         ams_pooled_rows *rows);

/* Only the columns AMS_POOLED_ALLOY and AMS_POOLED_GROUP of those points, which is far faster. */
ams_matrix ams_pooled_label_rows(ams_arena *arena, const ams_model_config *config,
                                 const ams_training_set *training);

/* An upper bound on the number of columns of a point. */
size_t ams_pooled_count_columns(const ams_schema *schema, ams_matrix settings);

size_t ams_pooled_frame_stored_size(const ams_schema *schema, size_t alloy_count,
                                    size_t column_count);
/* Returns the end of what it wrote. */
double *ams_pooled_frame_store(const ams_pooled_frame *frame, double *stored);
/* Moves `*stored` past the frame. The numbers must outlive the result. */
ams_pooled_frame ams_pooled_frame_restore(ams_arena *arena, const ams_model_config *config,
                                          ams_simulator *simulator, const double **stored);

/* A copy of `settings` in which each missing value is the frame's default. */
ams_matrix ams_pooled_fill_defaults(ams_arena *arena, const ams_pooled_frame *frame,
                                    ams_matrix settings);

/* [rows][columns], from `settings` whose defaults are filled in. */
ams_matrix ams_pooled_compute_points(ams_arena *arena, const ams_pooled_frame *frame,
                                     ams_matrix settings);

/* The row of `centres` for the alloy of `point`. */
size_t ams_pooled_find_alloy(const ams_pooled_frame *frame, const double *point);

/* Whether `point` is from the source that a row without one is given: the user's machine. */
bool ams_pooled_is_default_group(const ams_pooled_frame *frame, const double *point);

/* The Euclidean distance between two points, over the columns from AMS_POOLED_POWER on. */
double ams_pooled_compute_distance(const double *point, const double *other, size_t column_count);

/* The indices that sort `points` by alloy, and then by group. */
size_t *ams_pooled_sort_points(ams_arena *arena, ams_matrix points);

/* How many consecutive rows, from `first` on, share its value in `column`. */
size_t ams_pooled_count_run(ams_matrix points, size_t first, size_t column);
