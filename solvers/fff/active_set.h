/* Which roads are unknowns. The others have settled: they hold their temperature until heat comes
 * near them again. */
#pragma once

#include "solvers/fff/adjacency.h"
#include "solvers/fff/equations.h"

#define AMS_OUTSIDE UINT32_MAX

typedef struct {
    double temperature_k;
    double warming_k; /* an estimate of what hot roads may add to it during this plan */
    uint32_t slot;    /* among the members, or AMS_OUTSIDE */
} ams_road_state;

/* What stays the same throughout a print. */
typedef struct {
    const ams_road *arrivals;            /* [roads] */
    const ams_road_adjacency *adjacency; /* [roads] */
    const ams_equations *equations;      /* of the members */
    double cooling;                      /* 1/s, of the whole part */
    double nozzle_k, coldest_k;          /* the latter of the air and the bed */
    double span_k;                       /* the most that a road can warm */
    double tolerance;                    /* relative */
} ams_active_set_config;

typedef struct {
    ams_active_set_config setting;
    ams_road_state *roads;
    uint32_t *members; /* [count]: the road in each slot */
    size_t count;

    uint32_t *former_members;
    size_t oldest_hot; /* of the roads that are hot or yet to come */
    double strictness;
    double distant_s; /* a road that arrives later finds the members at rest */
    double inactive_k[AMS_LINK_DEPTHS + 1]; /* the error allowed in a road, by its depth */
} ams_active_set;

/* With no members, and every road as hot as the nozzle. */
ams_active_set ams_active_set_create(ams_arena *arena, size_t roads, ams_active_set_config setting);

/* Chooses the members for the next `duration_s`, in which the roads from `laid` to before `end`
 * arrive. `y` and the equations are still those of the former members. */
void ams_active_set_select(ams_active_set *active_set, const double *y, size_t laid, size_t end,
                           double duration_s);
