#include "solvers/fff/adjacency.h"

#include <math.h>

static ams_status check_arrivals(const ams_toolpath *path, ams_error *err) {
    for (size_t i = 0; i < path->road_count; i++) {
        const double arrival_s = path->roads[i].arrival_s;
        if (!isfinite(arrival_s) || (i > 0 && arrival_s < path->roads[i - 1].arrival_s))
            return ams_fail(err, AMS_BAD_INPUT, "road %zu cannot arrive at %g s", i, arrival_s);
    }
    return AMS_OK;
}

static ams_status join(const ams_toolpath *path, ams_road_adjacency *adjacency, ams_error *err) {
    for (uint32_t c = 0; c < path->contact_count; c++) {
        const uint32_t ends[] = {path->contacts[c].earlier, path->contacts[c].later};
        if (ends[0] >= ends[1] || ends[1] >= path->road_count ||
            (c > 0 && ends[1] < path->contacts[c - 1].later))
            return ams_fail(err, AMS_BAD_INPUT, "contact %u is out of order", c);
        for (size_t side = 0; side < 2; side++) {
            ams_road_adjacency *road = &adjacency[ends[side]];
            if (road->degree == AMS_ROAD_CONTACTS)
                return ams_fail(err, AMS_BAD_INPUT, "road %u touches more than %d others",
                                ends[side], AMS_ROAD_CONTACTS);
            road->neighbours[road->degree] = ends[1 - side];
            road->contacts[road->degree++] = c;
        }
    }
    return AMS_OK;
}

static void measure_depths(const ams_toolpath *path, ams_road_adjacency *adjacency) {
    for (uint32_t i = 0; i < path->road_count; i++)
        adjacency[i].latest_within[0] = adjacency[i].latest_within[1] = i;
    for (size_t c = 0; c < path->contact_count; c++) {
        const ams_contact *contact = &path->contacts[c];
        adjacency[contact->earlier].latest_within[1] = contact->later;
        if (contact->bond)
            adjacency[contact->earlier].latest_within[0] = contact->later;
    }
    for (size_t depth = 2; depth < AMS_LINK_DEPTHS; depth++)
        for (ams_road_adjacency *road = adjacency; road < adjacency + path->road_count; road++) {
            uint32_t latest = road->latest_within[depth - 1];
            for (size_t n = 0; n < road->degree; n++)
                latest = AMS_MAX(latest, adjacency[road->neighbours[n]].latest_within[depth - 1]);
            road->latest_within[depth] = latest;
        }
}

ams_status ams_road_adjacency_create(ams_arena *arena, const ams_toolpath *path,
                                     const ams_road_adjacency **adjacency, ams_error *err) {
    ams_road_adjacency *made = ams_new(arena, ams_road_adjacency, path->road_count);
    *adjacency = made;
    AMS_TRY(check_arrivals(path, err));
    AMS_TRY(join(path, made, err));
    measure_depths(path, made);
    return AMS_OK;
}
