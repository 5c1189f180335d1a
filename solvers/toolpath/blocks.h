/* Groups elements into blocks, which the heat solve steps as units, one element in each SIMD lane.
 * The elements of a block belong to one layer, arrive at about the same time and do not touch. */
#pragma once

#include "solvers/toolpath/mesh.h"

enum { AMS_BLOCK_LANES = 8 };

typedef struct ams_block_layout {
    size_t block_count;
    uint32_t *nodes;         /* [elements]: block * AMS_BLOCK_LANES + lane */
    size_t *first_column;    /* [blocks + 1]; a column has room for one contact of each lane */
    size_t *first_neighbour; /* [blocks + 1], into `neighbours` */
    uint32_t *neighbours;    /* the distinct blocks that each block touches */
} ams_block_layout;

/** @param arena  Owns the result. */
ams_block_layout *ams_block_layout_create(ams_arena *arena, const ams_mesh *mesh);
