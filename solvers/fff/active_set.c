#include "solvers/fff/active_set.h"

/* The error allowed in a settled road, for each unit of the relative tolerance: when a hot road
 * will bond with it, and when one will only touch it. */
static const double BONDED_ERROR_K = 2.5, TOUCHED_ERROR_K = 25;

/* A cooling road that settles is put where it would come to rest, which leaves about this share of
 * the error of holding it where it is. */
static const double RESTING_ERROR_SHARE = 0.2;

/* Far less is left where that place is about as cold as a road can get, and the next heat comes
 * only after so many of the part's cooling times. */
static const double COLDEST_ERROR_SHARE = 0.02, NEAR_ENOUGH = 1.1, RESTING_COOLING_TIMES = 4;

/* Between arrivals, errors have time to spread from settled roads to the one that waits for a bond.
 * So less is allowed, by this factor for each of the part's cooling times, up to a limit. */
static const double STRICTNESS_PER_COOLING_TIME = 8, MAX_STRICTNESS = 20;

static double strictness(const ams_active_set *active_set, size_t arrivals, double duration_s) {
    if (arrivals == 0)
        return MAX_STRICTNESS;
    const double cooling_times = duration_s / (double)arrivals * active_set->setting.cooling;
    return fmin(fmax(STRICTNESS_PER_COOLING_TIME * cooling_times, 1), MAX_STRICTNESS);
}

/* The share of a disturbance that passes from one road of a chain to the next within a time. */
static double passing_share(const ams_active_set *active_set, double duration_s) {
    const double half = (active_set->setting.cooling + 1 / duration_s) /
                        active_set->setting.equations->conduction / 2;
    return 1 / (1 + half + sqrt(half * (half + 2)));
}

/* How many contacts away the nearest hot or future road is. */
static size_t depth_of(const ams_active_set *active_set, uint32_t index) {
    const uint32_t *latest = active_set->setting.adjacency[index].latest_within;
    size_t depth = 0;
    while (depth < AMS_LINK_DEPTHS && latest[depth] < active_set->oldest_hot)
        depth++;
    return depth;
}

/* Whether that road would feel such a change. */
static bool matters(const ams_active_set *active_set, uint32_t index, double change_k) {
    return change_k * active_set->strictness > active_set->inactive_k[depth_of(active_set, index)];
}

static void admit(ams_active_set *active_set, uint32_t index, double warming_k) {
    ams_road_state *road = &active_set->roads[index];
    if (road->slot != AMS_OUTSIDE)
        return;
    road->slot = (uint32_t)active_set->count;
    road->warming_k = warming_k;
    active_set->members[active_set->count++] = index;
}

static void admit_neighbours(ams_active_set *active_set, uint32_t index, size_t end,
                             double change_k, bool warms) {
    const ams_road_adjacency *adjacency = &active_set->setting.adjacency[index];
    for (size_t n = 0; n < adjacency->degree && adjacency->neighbours[n] < end; n++) {
        const uint32_t other = adjacency->neighbours[n];
        if (active_set->roads[other].slot == AMS_OUTSIDE && matters(active_set, other, change_k))
            admit(active_set, other, warms ? change_k : 0);
    }
}

/* How far a road has yet to go, if it nears its rest at the part's pace. */
static double change_to_rest_k(const ams_active_set *active_set, const double *y, size_t slot) {
    return ams_road_rate(active_set->setting.equations, y, slot) / active_set->setting.cooling;
}

/* The error of letting a road settle now, with `change_k` yet to go. */
static double settling_error_k(const ams_active_set *active_set, uint32_t index, double change_k) {
    const ams_active_set_config *setting = &active_set->setting;
    if (change_k > 0)
        return change_k;
    if (active_set->roads[index].temperature_k + change_k * NEAR_ENOUGH > setting->coldest_k)
        return -change_k * RESTING_ERROR_SHARE;
    const size_t depth = AMS_MIN(depth_of(active_set, index), AMS_LINK_DEPTHS - 1);
    const uint32_t visitor = setting->adjacency[index].latest_within[depth];
    const bool in_time = setting->arrivals[visitor].arrival_s > active_set->distant_s;
    return -change_k * (in_time ? COLDEST_ERROR_SHARE : RESTING_ERROR_SHARE);
}

static void settle(const ams_active_set *active_set, ams_road_state *road, double change_k) {
    const double coldest_k = active_set->setting.coldest_k;
    if (change_k < 0 && road->temperature_k > coldest_k)
        road->temperature_k = AMS_MAX(road->temperature_k + change_k, coldest_k);
}

/* Hot and new roads come first, and then whatever their heat can reach, nearest first. */
static void admit_heated(ams_active_set *active_set, const double *y, size_t laid, size_t end,
                         double share) {
    const ams_equations *former = active_set->setting.equations;
    active_set->oldest_hot = laid;
    for (size_t i = 0; i < former->road_count; i++) {
        const uint32_t index = active_set->former_members[i];
        active_set->roads[index].slot = AMS_OUTSIDE;
        if (y[i] > former->dose_rate.cutoff_k) {
            admit(active_set, index, active_set->setting.span_k);
            active_set->oldest_hot = AMS_MIN(active_set->oldest_hot, index);
        }
    }
    for (size_t i = laid; i < end; i++)
        admit(active_set, (uint32_t)i, active_set->setting.span_k);
    for (size_t i = 0; i < active_set->count; i++) {
        const uint32_t index = active_set->members[i];
        admit_neighbours(active_set, index, end, active_set->roads[index].warming_k * share, true);
    }
}

/* Former members stay while they are on their way to rest, and settle otherwise. */
static void keep_or_settle(ams_active_set *active_set, const double *y, size_t end, double share) {
    const uint32_t *former = active_set->former_members;
    const size_t former_count = active_set->setting.equations->road_count;
    for (size_t i = 0; i < former_count; i++) {
        const double error_k =
            settling_error_k(active_set, former[i], change_to_rest_k(active_set, y, i));
        if (matters(active_set, former[i], error_k)) {
            admit(active_set, former[i], 0);
            admit_neighbours(active_set, former[i], end, error_k * share, false);
        }
    }
    for (size_t i = 0; i < former_count; i++)
        if (active_set->roads[former[i]].slot == AMS_OUTSIDE)
            settle(active_set, &active_set->roads[former[i]], change_to_rest_k(active_set, y, i));
}

void ams_active_set_select(ams_active_set *active_set, const double *y, size_t laid, size_t end,
                           double duration_s) {
    uint32_t *former = active_set->members;
    active_set->members = active_set->former_members;
    active_set->former_members = former;
    active_set->count = 0;
    active_set->strictness = strictness(active_set, end - laid, duration_s);
    active_set->distant_s = active_set->setting.arrivals[laid ? laid - 1 : 0].arrival_s +
                            RESTING_COOLING_TIMES / active_set->setting.cooling;
    const double share = passing_share(active_set, duration_s);
    admit_heated(active_set, y, laid, end, share);
    keep_or_settle(active_set, y, end, share);
}

ams_active_set ams_active_set_create(ams_arena *arena, size_t roads,
                                     ams_active_set_config setting) {
    ams_active_set active_set = {
        .setting = setting,
        .roads = ams_new(arena, ams_road_state, roads),
        .members = ams_new(arena, uint32_t, roads),
        .former_members = ams_new(arena, uint32_t, roads),
        .inactive_k = {BONDED_ERROR_K * setting.tolerance, TOUCHED_ERROR_K * setting.tolerance}};
    for (size_t i = 0; i < roads; i++)
        active_set.roads[i] = (ams_road_state){setting.nozzle_k, 0, AMS_OUTSIDE};
    for (size_t depth = 2; depth <= AMS_LINK_DEPTHS; depth++)
        active_set.inactive_k[depth] =
            active_set.inactive_k[depth - 1] / passing_share(&active_set, INFINITY);
    return active_set;
}
