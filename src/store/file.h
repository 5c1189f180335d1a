/* What the store's own files share. docs/results-format.md describes the layout. */
#pragma once

#include "store/hdf.h"

struct ams_store {
    ams_arena *arena;
    const char *path;
    hid_t file;
    int version;
    ams_isa isa;
    bool rejects_corrupt_records;
    ams_stored_table **tables; /* those opened so far */
    size_t table_count;
};

ams_status ams_store_damaged(const ams_store *store, const char *part, ams_error *err);

/* Explains a failed write by errno. */
ams_status ams_store_unwritable(const char *path, ams_error *err);

bool ams_table_lay_out(hid_t file, const ams_table_layout *layout);
bool ams_log_lay_out(hid_t run);

/* Gives a dataset's last axis its names and units. */
bool ams_axis_attach(hid_t parent, const char *name, hid_t dataset, int axis, ams_axis columns);

/* Copies each finished record of `previous_store` that has the key and size of a task in `store`.
 */
ams_status ams_store_inherit(ams_store *store, ams_store *previous_store, ams_error *err);
