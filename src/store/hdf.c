#include "store/hdf.h"

#include <string.h>
#include <xxhash.h>

static void release(void *handle) {
    H5Idec_ref(*(hid_t *)handle);
}

hid_t ams_hdf_own(ams_arena *arena, hid_t handle) {
    if (handle >= 0)
        ams_arena_defer(arena, release, ams_duplicate(arena, &handle, 1, sizeof handle));
    return handle;
}

hid_t ams_hdf_access(ams_arena *arena) {
    H5dont_atexit(); /* its clean-up crashes on a file that a full disk kept from closing */
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    const hid_t access = ams_hdf_own(arena, H5Pcreate(H5P_FILE_ACCESS));
    H5Pset_file_locking(access, false, true);
    H5Pset_sieve_buf_size(access, 0);
    /* The 1.8 format checksums its metadata, and does not refuse a file whose writer was killed. */
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    return access;
}

hid_t ams_hdf_text_type(ams_arena *arena, size_t width) {
    const hid_t type = ams_hdf_own(arena, H5Tcopy(H5T_C_S1));
    H5Tset_size(type, width);
    H5Tset_cset(type, H5T_CSET_UTF8);
    H5Tset_strpad(type, H5T_STR_NULLPAD);
    return type;
}

static const char *pack_texts(ams_arena *arena, const char *const *texts, size_t count,
                              hid_t *type) {
    size_t width = 1;
    for (size_t i = 0; i < count; i++)
        width = AMS_MAX(width, texts[i] ? strlen(texts[i]) : 0);
    char *packed = ams_new(arena, char, count *width);
    for (size_t i = 0; i < count; i++)
        strncpy(packed + i * width, texts[i] ? texts[i] : "", width);
    *type = ams_hdf_text_type(arena, width);
    return packed;
}

static hid_t path_creation(ams_arena *arena) {
    const hid_t adjacency = ams_hdf_own(arena, H5Pcreate(H5P_LINK_CREATE));
    H5Pset_create_intermediate_group(adjacency, true);
    return adjacency;
}

hid_t ams_hdf_create(ams_arena *arena, hid_t parent, const char *name, hid_t type, int rank,
                     const hsize_t *shape, const void *values) {
    AMS_SCRATCH(scratch);
    const hid_t space = ams_hdf_own(scratch, H5Screate_simple(rank, shape, nullptr));
    const hid_t creation = ams_hdf_own(scratch, H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER); /* a new file reads as zeros anyway */
    H5Pset_obj_track_times(creation, false);
    const hid_t dataset =
        ams_hdf_own(arena, H5Dcreate2(parent, name, type, space, path_creation(scratch), creation,
                                      H5P_DEFAULT));
    if (!values)
        return dataset;
    const uint64_t checksum =
        XXH3_64bits(values, (size_t)H5Sget_simple_extent_npoints(space) * H5Tget_size(type));
    const bool written = H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0 &&
                         ams_hdf_set(dataset, "checksum", H5T_NATIVE_UINT64, &checksum);
    return written ? dataset : H5I_INVALID_HID;
}

hid_t ams_hdf_create_texts(ams_arena *arena, hid_t parent, const char *name,
                           const char *const *texts, size_t count) {
    AMS_SCRATCH(scratch);
    hid_t type;
    const char *packed = pack_texts(scratch, texts, count, &type);
    return ams_hdf_create(arena, parent, name, type, 1, &(hsize_t){count}, packed);
}

hid_t ams_hdf_create_group(ams_arena *arena, hid_t parent, const char *name) {
    return ams_hdf_own(arena,
                       H5Gcreate2(parent, name, path_creation(arena), H5P_DEFAULT, H5P_DEFAULT));
}

static bool set_attribute(hid_t object, const char *name, hid_t type, int rank, hsize_t count,
                          const void *values) {
    AMS_SCRATCH(scratch);
    const hid_t space = ams_hdf_own(scratch, H5Screate_simple(rank, &count, nullptr));
    const hid_t attribute =
        ams_hdf_own(scratch, H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    return H5Awrite(attribute, type, values) >= 0;
}

bool ams_hdf_set(hid_t object, const char *attribute, hid_t type, const void *value) {
    return set_attribute(object, attribute, type, 0, 1, value);
}

bool ams_hdf_set_text(hid_t object, const char *attribute, const char *text) {
    AMS_SCRATCH(scratch);
    return ams_hdf_set(object, attribute, ams_hdf_text_type(scratch, AMS_MAX(strlen(text), 1)),
                       text);
}

bool ams_hdf_set_texts(hid_t object, const char *attribute, const char *const *texts,
                       size_t count) {
    AMS_SCRATCH(scratch);
    hid_t type;
    const char *packed = pack_texts(scratch, texts, count, &type);
    return set_attribute(object, attribute, type, 1, count, packed);
}

bool ams_hdf_get_int(hid_t object, const char *attribute, int *value) {
    AMS_SCRATCH(scratch);
    const hid_t source = ams_hdf_own(scratch, H5Aopen(object, attribute, H5P_DEFAULT));
    return H5Sget_simple_extent_npoints(ams_hdf_own(scratch, H5Aget_space(source))) == 1 &&
           H5Aread(source, H5T_NATIVE_INT, value) >= 0;
}

hid_t ams_hdf_get_type(ams_element_type type) {
    return (hid_t[]){H5T_NATIVE_DOUBLE, H5T_NATIVE_INT32, H5T_NATIVE_UINT8}[type];
}

void *ams_hdf_read(ams_arena *arena, hid_t source, hid_t type, size_t *count) {
    AMS_SCRATCH(scratch);
    const bool attribute = H5Iget_type(source) == H5I_ATTR;
    const hid_t space = ams_hdf_own(scratch, (attribute ? H5Aget_space : H5Dget_space)(source));
    if (space < 0)
        return nullptr;
    *count = (size_t)H5Sget_simple_extent_npoints(space);
    void *values = ams_alloc(arena, *count, H5Tget_size(type));
    if (attribute)
        return *count == 0 || H5Aread(source, type, values) >= 0 ? values : nullptr;
    if (H5Dread(source, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0)
        return nullptr;
    if (H5Aexists(source, "checksum") == 0) /* format 1; HDF5's own checksums cover attributes */
        return values;
    uint64_t checksum;
    const hid_t stored = ams_hdf_own(scratch, H5Aopen(source, "checksum", H5P_DEFAULT));
    const bool valid = H5Aread(stored, H5T_NATIVE_UINT64, &checksum) >= 0 &&
                       checksum == XXH3_64bits(values, *count * H5Tget_size(type));
    return valid ? values : nullptr;
}

const char **ams_hdf_texts(ams_arena *arena, hid_t source, size_t *count) {
    AMS_SCRATCH(scratch);
    const bool attribute = H5Iget_type(source) == H5I_ATTR;
    const hid_t type = ams_hdf_own(scratch, (attribute ? H5Aget_type : H5Dget_type)(source));
    if (H5Tget_class(type) != H5T_STRING || H5Tis_variable_str(type) != 0)
        return nullptr;
    const char *packed = ams_hdf_read(scratch, source, type, count);
    if (!packed)
        return nullptr;
    const size_t width = H5Tget_size(type);
    char *terminated = ams_alloc(arena, *count, width + 1);
    const char **texts = ams_new(arena, const char *, *count);
    for (size_t i = 0; i < *count; i++)
        texts[i] = memcpy(terminated + i * (width + 1), packed + i * width, width);
    return texts;
}

bool ams_rows_open(ams_arena *arena, hid_t parent, const char *name, hid_t type, ams_rows *rows) {
    *rows = (ams_rows){.type = type, .shape = {0, 1, 1}};
    rows->dataset = ams_hdf_own(arena, H5Dopen2(parent, name, H5P_DEFAULT));
    rows->space = ams_hdf_own(arena, H5Dget_space(rows->dataset));
    rows->rank = H5Sget_simple_extent_ndims(rows->space);
    if (rows->rank < 1 || rows->rank > 3)
        return false;
    H5Sget_simple_extent_dims(rows->space, rows->shape, nullptr);
    rows->width = rows->shape[1] * rows->shape[2];
    return true;
}

/* Selects rows in the file, and returns the space that they take in memory. */
static hid_t select_rows(ams_arena *arena, const ams_rows *rows, size_t first, size_t count) {
    const hsize_t start[] = {first, 0, 0}, shape[] = {count, rows->shape[1], rows->shape[2]};
    if (H5Sselect_hyperslab(rows->space, H5S_SELECT_SET, start, nullptr, shape, nullptr) < 0)
        return H5I_INVALID_HID;
    return ams_hdf_own(arena, H5Screate_simple(rows->rank, shape, nullptr));
}

bool ams_rows_read(const ams_rows *rows, size_t first, size_t count, void *values) {
    AMS_SCRATCH(scratch);
    return count * rows->width == 0 ||
           H5Dread(rows->dataset, rows->type, select_rows(scratch, rows, first, count), rows->space,
                   H5P_DEFAULT, values) >= 0;
}

bool ams_rows_write(const ams_rows *rows, size_t first, size_t count, const void *values) {
    AMS_SCRATCH(scratch);
    return count * rows->width == 0 ||
           H5Dwrite(rows->dataset, rows->type, select_rows(scratch, rows, first, count),
                    rows->space, H5P_DEFAULT, values) >= 0;
}
