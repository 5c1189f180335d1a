#include "solvers/fff/heat.h"

ams_toolpath ams_block_toolpath(ams_arena *arena, const ams_block *block) {
    const uint32_t across = (uint32_t)block->roads_per_layer;
    const size_t count = block->layers * across;
    ams_toolpath path = {ams_new(arena, ams_road, count), ams_new(arena, ams_contact, 2 * count),
                         count, 0};
    for (uint32_t road = 0; road < count; road++) {
        const uint32_t layer = road / across, turn = road % across;
        const bool backward = block->snake && layer % 2 == 1;
        const uint32_t position = backward ? across - 1 - turn : turn;
        path.roads[road] = (ams_road){road * block->interval_s, layer == 0};
        if (turn > 0)
            path.contacts[path.contact_count++] =
                (ams_contact){road - 1, road, true, layer, backward ? position : position - 1};
        if (layer > 0) {
            const uint32_t below = block->snake ? road - 2 * turn - 1 : road - across;
            path.contacts[path.contact_count++] =
                (ams_contact){below, road, false, layer, position};
        }
    }
    return path;
}
