#include "solvers/toolpath/blocks.h"

#include <string.h>

enum { MAX_OPEN_BLOCKS = 4 };
constexpr size_t MAX_BLOCK_SPAN = 64; /* elements from the first of a block to its last */

typedef struct {
    uint32_t block, lane_count;
    size_t first_element;
} open_block;

static bool touches_block(const ams_mesh *mesh, const uint32_t *nodes, size_t element,
                          uint32_t block) {
    const ams_element *e = &mesh->elements[element];
    for (size_t i = e->first_contact; i < e[1].first_contact; i++)
        if (nodes[mesh->contacts[i].earlier] / AMS_BLOCK_LANES == block)
            return true;
    return false;
}

static void close_block(open_block *open, size_t *open_count, size_t index) {
    memmove(open + index, open + index + 1, (--*open_count - index) * sizeof *open);
}

/* Puts each element into the oldest open block that it does not touch. */
static void assign_nodes(const ams_mesh *mesh, ams_block_layout *layout) {
    open_block open[MAX_OPEN_BLOCKS];
    size_t open_count = 0;
    for (size_t i = 0; i < mesh->element_count; i++) {
        if (i > 0 && mesh->elements[i].layer != mesh->elements[i - 1].layer)
            open_count = 0;
        if (open_count > 0 && i - open[0].first_element > MAX_BLOCK_SPAN)
            close_block(open, &open_count, 0);
        size_t chosen = 0;
        while (chosen < open_count && touches_block(mesh, layout->nodes, i, open[chosen].block))
            chosen++;
        if (chosen == MAX_OPEN_BLOCKS) {
            close_block(open, &open_count, 0);
            chosen--;
        }
        if (chosen == open_count)
            open[open_count++] = (open_block){(uint32_t)layout->block_count++, 0, i};
        layout->nodes[i] = open[chosen].block * AMS_BLOCK_LANES + open[chosen].lane_count++;
        if (open[chosen].lane_count == AMS_BLOCK_LANES)
            close_block(open, &open_count, chosen);
    }
}

/* Sets `first_column`, and returns the block behind each contact, [columns][lanes], plus 1. */
static uint32_t *list_touched_blocks(ams_arena *scratch, const ams_mesh *mesh,
                                     ams_block_layout *layout) {
    const size_t node_count = layout->block_count * AMS_BLOCK_LANES;
    uint32_t *degrees = ams_new(scratch, uint32_t, node_count);
    for (size_t i = 0; i < mesh->element_count; i++)
        for (size_t c = mesh->elements[i].first_contact; c < mesh->elements[i + 1].first_contact;
             c++) {
            degrees[layout->nodes[i]]++;
            degrees[layout->nodes[mesh->contacts[c].earlier]]++;
        }
    for (size_t block = 0; block < layout->block_count; block++) {
        uint32_t degree = 0;
        for (size_t lane = 0; lane < AMS_BLOCK_LANES; lane++)
            degree = AMS_MAX(degree, degrees[block * AMS_BLOCK_LANES + lane]);
        layout->first_column[block + 1] = layout->first_column[block] + degree;
    }
    uint32_t *touched =
        ams_new(scratch, uint32_t, layout->first_column[layout->block_count] * AMS_BLOCK_LANES);
    for (size_t i = 0; i < mesh->element_count; i++)
        for (size_t c = mesh->elements[i].first_contact; c < mesh->elements[i + 1].first_contact;
             c++) {
            const uint32_t ends[2] = {layout->nodes[i], layout->nodes[mesh->contacts[c].earlier]};
            for (int end = 0; end < 2; end++) {
                const uint32_t node = ends[end];
                const size_t column =
                    layout->first_column[node / AMS_BLOCK_LANES] + --degrees[node];
                touched[column * AMS_BLOCK_LANES + node % AMS_BLOCK_LANES] =
                    ends[1 - end] / AMS_BLOCK_LANES + 1;
            }
        }
    return touched;
}

ams_block_layout *ams_block_layout_create(ams_arena *arena, const ams_mesh *mesh) {
    AMS_SCRATCH(scratch);
    ams_block_layout *layout = ams_new(arena, ams_block_layout, 1);
    layout->nodes = ams_new(arena, uint32_t, mesh->element_count);
    assign_nodes(mesh, layout);
    layout->first_column = ams_new(arena, size_t, layout->block_count + 1);
    layout->first_neighbour = ams_new(arena, size_t, layout->block_count + 1);
    uint32_t *touched = list_touched_blocks(scratch, mesh, layout);
    size_t *last_seen_by = ams_new(scratch, size_t, layout->block_count + 1), count = 0;
    for (size_t block = 0; block < layout->block_count; block++) {
        last_seen_by[0] = block + 1;
        for (size_t i = layout->first_column[block] * AMS_BLOCK_LANES;
             i < layout->first_column[block + 1] * AMS_BLOCK_LANES; i++)
            if (last_seen_by[touched[i]] != block + 1) {
                last_seen_by[touched[i]] = block + 1;
                touched[count++] = touched[i] - 1;
            }
        layout->first_neighbour[block + 1] = count;
    }
    layout->neighbours = ams_duplicate(arena, touched, count, sizeof *touched);
    return layout;
}
