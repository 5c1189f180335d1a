/* Opens a results file, and reads its constants. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "store/file.h"

ams_status ams_store_damaged(const ams_store *store, const char *part, ams_error *err) {
    return ams_fail(err, AMS_BAD_INPUT,
                    "%s is damaged: %s is unreadable or fails its checksum; copy the file again, "
                    "or remove it and rerun the study",
                    store->path, part);
}

ams_status ams_store_unwritable(const char *path, ams_error *err) {
    if (errno == ENOSPC || errno == EDQUOT)
        return ams_fail(err, AMS_FAILED,
                        "cannot write %s: the disk is full (%s). Finished tasks are kept: free "
                        "some space and run the same command again",
                        path, strerror(errno));
    return ams_fail(err, AMS_FAILED, "cannot write %s: %s", path,
                    errno ? strerror(errno) : "HDF5 gave no reason");
}

const char *ams_store_companion(ams_arena *arena, const char *path, const char *suffix) {
    char *target = realpath(path, nullptr);
    ams_arena_defer(arena, free, target);
    return ams_format(arena, "%s%s", target ? target : path, suffix);
}

bool ams_store_recognises(const char *path) {
    static const char signature[] = "\211HDF\r\n\032\n";
    char start[sizeof signature] = "";
    struct stat status; /* looking into a pipe would use up its start */
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : nullptr;
    if (!file)
        return false;
    const bool complete = fread(start, sizeof start - 1, 1, file) == 1;
    fclose(file);
    return complete && strcmp(start, signature) == 0;
}

static ams_status explain_unopened(const char *path, ams_error *err) {
    if (access(path, R_OK) != 0)
        return ams_fail(err, AMS_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    if (!ams_store_recognises(path))
        return ams_fail(err, AMS_BAD_INPUT, "%s is not an amstudy results file", path);
    return ams_fail(err, AMS_BAD_INPUT,
                    "%s is truncated or damaged: copy it again, or remove it and rerun the study",
                    path);
}

static ams_status adopt(ams_arena *arena, const char *path, hid_t file, ams_store **store,
                        ams_error *err) {
    ams_store *self = ams_new(arena, ams_store, 1);
    *self = (ams_store){.arena = arena, .path = ams_format(arena, "%s", path), .file = file};
    int version, isa;
    if (!ams_hdf_get_int(file, "format_version", &version) || version < 1 ||
        (version <= AMS_FORMAT_VERSION && H5Lexists(file, "tables", H5P_DEFAULT) <= 0))
        return ams_fail(err, AMS_BAD_INPUT, "%s is HDF5, but not an amstudy results file", path);
    if (version > AMS_FORMAT_VERSION)
        return ams_fail(err, AMS_BAD_INPUT,
                        "%s has results format %d, and this amstudy reads up to %d: use a newer "
                        "amstudy",
                        path, version, AMS_FORMAT_VERSION);
    const hid_t run = ams_hdf_own(arena, H5Gopen2(file, "run", H5P_DEFAULT));
    if (!ams_hdf_get_int(run, "isa", &isa) || isa < 0 || isa > AMS_ISA_AVX512)
        return ams_store_damaged(self, "/run", err);
    self->version = version;
    self->isa = (ams_isa)isa;
    *store = self;
    return AMS_OK;
}

ams_status ams_store_open(ams_arena *arena, const char *path, ams_store **store, ams_error *err) {
    const hid_t file = ams_hdf_own(arena, H5Fopen(path, H5F_ACC_RDONLY, ams_hdf_access(arena)));
    return file < 0 ? explain_unopened(path, err) : adopt(arena, path, file, store, err);
}

static void close_stream(void *stream) {
    fclose(stream);
}

/* ROMIO would take whatever comes before a colon for the name of a file system. */
static const char *colon_free_name(ams_arena *arena, const char *path) {
    FILE *stream = strchr(path, ':') ? fopen(path, "re") : nullptr;
    if (!stream)
        return path;
    ams_arena_defer(arena, close_stream, stream);
    return ams_format(arena, "/proc/self/fd/%d", fileno(stream));
}

ams_status ams_store_open_writable(ams_arena *arena, const char *path, MPI_Comm writers,
                                   ams_store **store, ams_error *err) {
    const hid_t access = ams_hdf_access(arena);
    const bool together = writers != MPI_COMM_NULL;
    if (together)
        H5Pset_fapl_mpio(access, writers, MPI_INFO_NULL);
    const char *name = together ? colon_free_name(arena, path) : path;
    errno = 0;
    const hid_t file = ams_hdf_own(arena, H5Fopen(name, H5F_ACC_RDWR, access));
    return file < 0 ? ams_store_unwritable(path, err) : adopt(arena, path, file, store, err);
}

ams_isa ams_store_isa(const ams_store *store) {
    return store->isa;
}

int ams_store_get_version(const ams_store *store) {
    return store->version;
}

bool ams_store_has_path(const ams_store *store, const char *path) {
    return H5Lexists(store->file, path, H5P_DEFAULT) > 0;
}

void ams_store_reject_corrupt_records(ams_store *store) {
    store->rejects_corrupt_records = true;
}

/* An H5Lvisit callback. On failure it copies `name` to `failed_name`, [PATH_MAX]. */
static herr_t verify_link(hid_t file, const char *name, const H5L_info_t *, void *failed_name) {
    AMS_SCRATCH(scratch);
    size_t count;
    const hid_t object = ams_hdf_own(scratch, H5Oopen(file, name, H5P_DEFAULT));
    if (H5Aexists(object, "checksum") == 0 ||
        ams_hdf_read(scratch, object, ams_hdf_own(scratch, H5Dget_type(object)), &count))
        return 0;
    snprintf(failed_name, PATH_MAX, "/%s", name);
    return -1;
}

ams_status ams_store_verify_constants(ams_store *store, ams_error *err) {
    char failed_name[PATH_MAX] = "its metadata";
    return H5Lvisit(store->file, H5_INDEX_NAME, H5_ITER_NATIVE, verify_link, failed_name) < 0
               ? ams_store_damaged(store, failed_name, err)
               : AMS_OK;
}

ams_status ams_store_read_constant(ams_arena *arena, ams_store *store, ams_constant *constant,
                                   ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_rows rows;
    size_t count;
    if (!ams_rows_open(scratch, store->file, constant->path, H5I_INVALID_HID, &rows))
        return ams_store_damaged(store, constant->path, err);
    constant->rows = rows.shape[0];
    constant->cols = rows.width;
    constant->values =
        constant->type == AMS_STRING
            ? ams_hdf_texts(arena, rows.dataset, &count)
            : ams_hdf_read(arena, rows.dataset, ams_hdf_get_type(constant->type), &count);
    return constant->values ? AMS_OK : ams_store_damaged(store, constant->path, err);
}

ams_status ams_store_numbers(ams_arena *arena, ams_store *store, const char *path,
                             ams_matrix *numbers, ams_error *err) {
    ams_constant constant = {.path = path, .type = AMS_FLOAT64};
    AMS_TRY(ams_store_read_constant(arena, store, &constant, err));
    *numbers = (ams_matrix){constant.values, constant.rows, constant.cols};
    return AMS_OK;
}

ams_status ams_store_texts(ams_arena *arena, ams_store *store, const char *path,
                           const char ***texts, size_t *count, ams_error *err) {
    ams_constant constant = {.path = path, .type = AMS_STRING};
    AMS_TRY(ams_store_read_constant(arena, store, &constant, err));
    *texts = constant.values;
    *count = constant.rows;
    return AMS_OK;
}
