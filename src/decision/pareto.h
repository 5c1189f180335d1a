/* Pareto fronts of `gains`, [rows][objectives], where more is better. */
#pragma once

#include "decision/problem.h"

/* The rows that no other dominates; of equal rows, the first. Rows with a NaN are left out. */
ams_counts ams_pareto_find_front(ams_arena *arena, ams_matrix gains);

/* Up to `count` rows of `front` that spread over it, each objective's best first. */
ams_counts ams_pareto_thin_front(ams_arena *arena, ams_matrix gains, ams_counts front,
                                 size_t count);

/* The region above a reference point that no point dominates, as disjoint boxes. */
typedef struct {
    struct ams_box {
        double lo[AMS_MAX_OBJECTIVES], hi[AMS_MAX_OBJECTIVES];
    } *boxes;
    size_t box_count, objective_count;
} ams_undominated_region;

/* Removes what `point`, [objective_count], dominates. `arena` owns the new boxes. */
void ams_undominated_region_add_point(ams_arena *arena, ams_undominated_region *region,
                                      const double *point);
