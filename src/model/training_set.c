/* What every fit starts from: its training set and its rank's workspace. */
#include "base/hash_map.h"
#include "model/learner.h"

static const size_t CACHE_BYTES = 32 << 20;

ams_training_set ams_training_set_create(ams_matrix x, ams_matrix y, size_t target_row_count,
                                         ams_hash seed) {
    ams_hash hash = ams_hash_add_array(target_row_count, x.at, x.rows * x.cols);
    hash = ams_hash_add_array(hash, y.at, y.rows * y.cols);
    return (ams_training_set){x, y, target_row_count, seed, hash};
}

ams_workspace *ams_workspace_create(ams_arena *arena, const ams_schema *schema, ams_isa isa) {
    ams_workspace *workspace = ams_new(arena, ams_workspace, 1);
    *workspace = (ams_workspace){ams_simulator_create(arena, schema),
                                 ams_cache_create(arena, CACHE_BYTES), isa};
    return workspace;
}

ams_grouping ams_grouping_create_by_value(ams_arena *arena, ams_matrix rows) {
    AMS_SCRATCH(scratch);
    ams_hash_map indices = {};
    ams_hash_map_reserve(scratch, &indices, rows.rows);
    ams_grouping grouping = {ams_new(arena, size_t, rows.rows), ams_new(arena, size_t, rows.rows),
                             0};
    for (size_t row = 0; row < rows.rows; row++) {
        const ams_hash hash = ams_hash_add_numbers(0, ams_row(rows, row), rows.cols);
        grouping.of_row[row] = ams_hash_map_insert(scratch, &indices, hash, indices.count);
        grouping.sizes[grouping.of_row[row]]++;
    }
    grouping.count = indices.count;
    return grouping;
}
