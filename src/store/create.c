/* Lays out a new results file. */
#include <errno.h>
#include <fcntl.h>
#include <hdf5_hl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cancellation.h"
#include "base/text.h"
#include "store/file.h"

static const char DRAFT_SUFFIX[] = ".amstudy-draft";

size_t ams_record_size(const ams_table_layout *table) {
    size_t size = 0;
    for (size_t f = 0; f < table->field_count; f++)
        size += AMS_MAX(table->fields[f].rows, 1) * table->fields[f].width;
    return size;
}

bool ams_axis_attach(hid_t parent, const char *name, hid_t dataset, int axis, ams_axis columns) {
    if (columns.count == 0)
        return dataset >= 0;
    AMS_SCRATCH(scratch);
    const hid_t scale = ams_hdf_create_texts(
        scratch, parent, ams_format(scratch, "%s_columns", name), columns.names, columns.count);
    return H5DSset_scale(scale, "column") >= 0 &&
           H5DSattach_scale(dataset, scale, (unsigned)axis) >= 0 &&
           (!columns.units || ams_hdf_set_texts(dataset, "units", columns.units, columns.count));
}

static bool write_constant(hid_t file, const ams_constant *constant) {
    AMS_SCRATCH(scratch);
    if (constant->type == AMS_STRING)
        return ams_hdf_create_texts(scratch, file, constant->path, constant->values,
                                    constant->rows) >= 0;
    const hid_t dataset =
        ams_hdf_create(scratch, file, constant->path, ams_hdf_get_type(constant->type), 2,
                       (hsize_t[]){constant->rows, constant->cols}, constant->values);
    return ams_axis_attach(file, constant->path, dataset, 1, constant->columns);
}

static bool write_contents(hid_t file, const ams_layout *layout) {
    AMS_SCRATCH(scratch);
    for (size_t c = 0; c < layout->constant_count; c++)
        if (!write_constant(file, &layout->constants[c]))
            return false;
    const char **paths = ams_new(scratch, const char *, layout->table_count);
    for (size_t t = 0; t < layout->table_count; t++) {
        paths[t] = layout->tables[t].path;
        if (!ams_table_lay_out(file, &layout->tables[t]))
            return false;
    }
    return ams_hdf_create_texts(scratch, file, "tables", paths, layout->table_count) >= 0 &&
           ams_hdf_set(file, "format_version", H5T_NATIVE_INT, &(int){AMS_FORMAT_VERSION});
}

static bool write_run(hid_t file, ams_isa isa, double layout_seconds) {
    AMS_SCRATCH(scratch);
    const hid_t run = ams_hdf_create_group(scratch, file, "run");
    return ams_hdf_set(run, "isa", H5T_NATIVE_INT, &(int){(int)isa}) &&
           ams_hdf_set_text(run, "isa_name", ams_isa_name(isa)) &&
           ams_hdf_set(run, "layout_seconds", H5T_NATIVE_DOUBLE, &layout_seconds) &&
           ams_log_lay_out(run);
}

static ams_status fill(ams_store *store, const ams_layout *layout, ams_store *previous_store,
                       ams_error *err) {
    const double start = ams_seconds();
    if (!write_contents(store->file, layout))
        return ams_store_unwritable(store->path, err);
    if (previous_store)
        AMS_TRY(ams_store_inherit(store, previous_store, err));
    if (!write_run(store->file, layout->isa, ams_seconds() - start) ||
        H5Fflush(store->file, H5F_SCOPE_LOCAL) < 0)
        return ams_store_unwritable(store->path, err);
    return AMS_OK;
}

/* HDF5 crashes later if a file fails to close, as on a full disk. This sends its last writes to
 * memory instead. */
static void abandon(hid_t file) {
    int *descriptor;
    const int memory = memfd_create("draft", MFD_CLOEXEC);
    if (H5Fget_vfd_handle(file, H5P_DEFAULT, (void **)&descriptor) >= 0)
        dup2(memory, *descriptor);
    close(memory);
}

static ams_status write_draft(const char *draft, const char *path, const ams_layout *layout,
                              ams_store *previous_store, ams_error *err) {
    AMS_SCRATCH(scratch);
    const hid_t access = ams_hdf_access(scratch);
    errno = 0;
    ams_store store = {.arena = scratch, .path = path, .version = AMS_FORMAT_VERSION};
    store.file = ams_hdf_own(scratch, H5Fcreate(draft, H5F_ACC_EXCL, H5P_DEFAULT, access));
    if (store.file < 0)
        return ams_store_unwritable(path, err);
    const ams_status status = fill(&store, layout, previous_store, err);
    if (status != AMS_OK)
        abandon(store.file);
    return status;
}

/* The draft must be on the disk before it takes the place of a file that is. */
static bool put_in_place(const char *draft, const char *target) {
    const int file = open(draft, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    struct stat old;
    if (stat(target, &old) == 0)
        fchmod(file, old.st_mode);
    const bool synced = fsync(file) == 0;
    return close(file) == 0 && synced && rename(draft, target) == 0;
}

void ams_store_remove_temporary_file(const char *path) {
    AMS_SCRATCH(scratch);
    unlink(ams_store_companion(scratch, path, DRAFT_SUFFIX));
}

ams_status ams_store_create(const char *path, const ams_layout *layout, ams_store *previous_store,
                            ams_error *err) {
    AMS_SCRATCH(scratch);
    const char *draft = ams_store_companion(scratch, path, DRAFT_SUFFIX);
    unlink(draft);
    ams_status status = write_draft(draft, path, layout, previous_store, err);
    if (status == AMS_OK && !put_in_place(draft, ams_store_companion(scratch, path, "")))
        status = ams_store_unwritable(path, err);
    unlink(draft);
    return status;
}

ams_status ams_store_create_in_memory(ams_arena *arena, const char *path, const ams_layout *layout,
                                      ams_store **store, ams_error *err) {
    const hid_t access = ams_hdf_access(arena);
    H5Pset_fapl_core(access, 1 << 16, false);
    *store = ams_new(arena, ams_store, 1);
    const char *unique_name = ams_format(arena, "amstudy-memory-%p", (void *)*store);
    const hid_t file =
        ams_hdf_own(arena, H5Fcreate(unique_name, H5F_ACC_EXCL, H5P_DEFAULT, access));
    **store = (ams_store){.arena = arena,
                          .path = ams_format(arena, "%s", path),
                          .file = file,
                          .version = AMS_FORMAT_VERSION,
                          .isa = layout->isa};
    return fill(*store, layout, nullptr, err);
}
