/* A toolpath's contacts, as each road sees them. */
#pragma once

#include "solvers/fff/heat.h"

enum { AMS_LINK_DEPTHS = 5 };

typedef struct {
    /* Earlier roads come first, and then later ones in order of arrival. */
    uint32_t degree, neighbours[AMS_ROAD_CONTACTS], contacts[AMS_ROAD_CONTACTS];
    /* The last road to arrive among those that bond with this one (at depth 0), and among those
     * within 1, 2, ... contacts of it. The road itself counts. */
    uint32_t latest_within[AMS_LINK_DEPTHS];
} ams_road_adjacency;

/* Checks the toolpath, and makes `adjacency`, [roads]. */
ams_status ams_road_adjacency_create(ams_arena *arena, const ams_toolpath *path,
                                     const ams_road_adjacency **adjacency, ams_error *err);
