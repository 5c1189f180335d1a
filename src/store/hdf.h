/* HDF5 with arenas for handles, and the few shapes of data that the results file uses. A call on a
 * failed handle fails in turn, so a sequence needs one check, at its end. */
#pragma once

#include <hdf5.h>

#include "store/store.h"

/* Has the arena close `handle`, and returns it. */
hid_t ams_hdf_own(ams_arena *arena, hid_t handle);

/* File access without locks, buffering of records, or printed error stacks. */
hid_t ams_hdf_access(ams_arena *arena);

/* Fixed-length UTF-8, padded with zeros. */
hid_t ams_hdf_text_type(ams_arena *arena, size_t width);

/* A contiguous dataset whose place in the file is fixed now. `values` may be null; otherwise the
 * dataset is constant, and gets their XXH3 hash as its attribute `checksum`. */
hid_t ams_hdf_create(ams_arena *arena, hid_t parent, const char *name, hid_t type, int rank,
                     const hsize_t *shape, const void *values);
hid_t ams_hdf_create_texts(ams_arena *arena, hid_t parent, const char *name,
                           const char *const *texts, size_t count);
hid_t ams_hdf_create_group(ams_arena *arena, hid_t parent, const char *name);

bool ams_hdf_set(hid_t object, const char *attribute, hid_t type, const void *value);
bool ams_hdf_set_text(hid_t object, const char *attribute, const char *text);
bool ams_hdf_set_texts(hid_t object, const char *attribute, const char *const *texts, size_t count);
bool ams_hdf_get_int(hid_t object, const char *attribute, int *value);

/* The memory type of a numeric element. */
hid_t ams_hdf_get_type(ams_element_type type);

/* Returns all elements of an open dataset or attribute as `type`, owned by `arena`, and sets
 * `count`. Returns null if they are unreadable or do not match the dataset's checksum. */
void *ams_hdf_read(ams_arena *arena, hid_t source, hid_t type, size_t *count);

/* The same for fixed-length strings. */
const char **ams_hdf_texts(ams_arena *arena, hid_t source, size_t *count);

/* A dataset, seen as rows along its first axis. */
typedef struct {
    hid_t dataset, space, type;
    int rank;
    hsize_t shape[3];
    size_t width; /* elements in a row */
} ams_rows;

/* `type` is that of an element in memory. */
bool ams_rows_open(ams_arena *arena, hid_t parent, const char *name, hid_t type, ams_rows *rows);
bool ams_rows_read(const ams_rows *rows, size_t first, size_t count, void *values);
bool ams_rows_write(const ams_rows *rows, size_t first, size_t count, const void *values);
