/* Carries finished records from an old results file into a new one. */
#include "base/cancellation.h"
#include "base/hash_map.h"
#include "store/file.h"

typedef struct {
    ams_stored_table **items;
    size_t count;
} table_list;

/* A record's location holds its table's index above its task's. */
constexpr int TABLE_SHIFT = 32;

typedef struct {
    table_list tables;
    ams_hash_map locations; /* of the finished records, by hash and record size */
} catalogue;

static ams_status open_tables(ams_arena *arena, ams_store *store, table_list *tables,
                              ams_error *err) {
    const char **paths;
    AMS_TRY(ams_store_texts(arena, store, "/tables", &paths, &tables->count, err));
    tables->items = ams_new(arena, ams_stored_table *, tables->count);
    for (size_t t = 0; t < tables->count; t++)
        AMS_TRY(ams_store_table(store, paths[t], &tables->items[t], err));
    return AMS_OK;
}

static ams_status list_records(ams_arena *arena, catalogue *previous_store, size_t t,
                               ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_stored_table *table = previous_store->tables.items[t];
    const size_t block = ams_table_block(table), size = ams_table_record_size(table);
    ams_hash *hashes = ams_new(scratch, ams_hash, block);
    ams_task_state *states = ams_new(scratch, ams_task_state, block);
    for (size_t first = 0; first < ams_table_count(table); first += block) {
        const size_t count = AMS_MIN(block, ams_table_count(table) - first);
        AMS_TRY(ams_stop_check(err));
        AMS_TRY(ams_table_read_hashes(table, first, count, hashes, err));
        AMS_TRY(ams_table_read(table, first, count, nullptr, states, err));
        for (size_t i = 0; i < count; i++)
            if (states[i] == AMS_DONE)
                ams_hash_map_insert(arena, &previous_store->locations,
                                    ams_hash_add(hashes[i], size), t << TABLE_SHIFT | (first + i));
    }
    return AMS_OK;
}

static ams_status copy_block(const catalogue *previous_store, ams_stored_table *table, size_t first,
                             size_t count, ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t size = ams_table_record_size(table);
    ams_hash *hashes = ams_new(scratch, ams_hash, count);
    size_t *locations = ams_new(scratch, size_t, count);
    double *records = ams_new(scratch, double, count *size);
    ams_task_state *states = ams_new(scratch, ams_task_state, count);
    AMS_TRY(ams_table_read_hashes(table, first, count, hashes, err));
    for (size_t i = 0; i < count; i++)
        locations[i] = ams_hash_map_find(&previous_store->locations, ams_hash_add(hashes[i], size));
    for (size_t i = 0, length = 1; i < count; i += length, length = 1) {
        if (locations[i] == AMS_KEY_ABSENT)
            continue;
        while (i + length < count && locations[i + length] == locations[i] + length)
            length++; /* consecutive records take one read */
        AMS_TRY(ams_table_read(previous_store->tables.items[locations[i] >> TABLE_SHIFT],
                               (uint32_t)locations[i], length, records + i * size, states + i,
                               err));
    }
    for (size_t i = 0, end; i < count; i = end + 1) {
        for (end = i; end < count && states[end] == AMS_DONE;)
            end++;
        if (end > i)
            AMS_TRY(ams_table_write(table, first + i, end - i, records + i * size, nullptr, err));
    }
    return AMS_OK;
}

ams_status ams_store_inherit(ams_store *store, ams_store *previous_store, ams_error *err) {
    AMS_SCRATCH(scratch);
    catalogue old = {};
    size_t record_count = 0;
    AMS_TRY(open_tables(scratch, previous_store, &old.tables, err));
    for (size_t t = 0; t < old.tables.count; t++)
        record_count += ams_table_count(old.tables.items[t]);
    ams_hash_map_reserve(scratch, &old.locations, record_count);
    for (size_t t = 0; t < old.tables.count; t++)
        AMS_TRY(list_records(scratch, &old, t, err));

    table_list tables;
    AMS_TRY(open_tables(scratch, store, &tables, err));
    for (size_t t = 0; t < tables.count; t++) {
        ams_stored_table *table = tables.items[t];
        const size_t count = ams_table_count(table), block = ams_table_block(table);
        for (size_t first = 0; first < count; first += block) {
            AMS_TRY(ams_stop_check(err));
            AMS_TRY(copy_block(&old, table, first, AMS_MIN(block, count - first), err));
        }
    }
    return AMS_OK;
}
