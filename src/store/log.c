/* /run/stages: who ran each stage, and what it cost. */
#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "store/file.h"

/* When all rows are used, the oldest makes way. */
enum { LOG_ROWS = 64, NAME_SIZE = 64 };

typedef struct {
    char stage[NAME_SIZE], host[NAME_SIZE], build[NAME_SIZE];
    uint64_t ranks;
    double ended, seconds, open_seconds, verify_seconds;
    ams_scheduler_statistics statistics;
} log_row;

static hid_t row_type(ams_arena *arena) {
    const hid_t type = ams_hdf_own(arena, H5Tcreate(H5T_COMPOUND, sizeof(log_row)));
    const hid_t text = ams_hdf_text_type(arena, NAME_SIZE);
    const hid_t whole = H5T_NATIVE_UINT64, real = H5T_NATIVE_DOUBLE;
    H5Tinsert(type, "stage", offsetof(log_row, stage), text);
    H5Tinsert(type, "host", offsetof(log_row, host), text);
    H5Tinsert(type, "build", offsetof(log_row, build), text);
    H5Tinsert(type, "ranks", offsetof(log_row, ranks), whole);
    H5Tinsert(type, "ended", offsetof(log_row, ended), real);
    H5Tinsert(type, "seconds", offsetof(log_row, seconds), real);
    H5Tinsert(type, "open_seconds", offsetof(log_row, open_seconds), real);
    H5Tinsert(type, "verify_seconds", offsetof(log_row, verify_seconds), real);
    H5Tinsert(type, "tasks", offsetof(log_row, statistics.tasks), whole);
    H5Tinsert(type, "grains", offsetof(log_row, statistics.batches), whole);
    H5Tinsert(type, "chunks", offsetof(log_row, statistics.chunks), whole);
    H5Tinsert(type, "messages", offsetof(log_row, statistics.messages), whole);
    H5Tinsert(type, "message_seconds", offsetof(log_row, statistics.message_seconds), real);
    H5Tinsert(type, "task_seconds", offsetof(log_row, statistics.task_seconds), real);
    H5Tinsert(type, "longest_grain_seconds", offsetof(log_row, statistics.longest_batch_seconds),
              real);
    return type;
}

/* The zeros are written out, so that a stage can be logged even on a full disk. */
bool ams_log_lay_out(hid_t run) {
    AMS_SCRATCH(scratch);
    const hid_t type = row_type(scratch);
    return H5Dwrite(ams_hdf_create(scratch, run, "stages", type, 1, &(hsize_t){LOG_ROWS}, nullptr),
                    type, H5S_ALL, H5S_ALL, H5P_DEFAULT, ams_new(scratch, log_row, LOG_ROWS)) >= 0;
}

static log_row describe(const ams_stage_entry *entry) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    log_row row = {.ranks = (uint64_t)entry->ranks,
                   .ended = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec,
                   .seconds = entry->seconds,
                   .open_seconds = entry->open_seconds,
                   .verify_seconds = entry->verify_seconds,
                   .statistics = entry->statistics};
    snprintf(row.stage, sizeof row.stage, "%s", entry->name);
    snprintf(row.build, sizeof row.build, "amstudy %s, compiler %.30s", AMS_VERSION, __VERSION__);
    gethostname(row.host, sizeof row.host);
    return row;
}

ams_status ams_store_log(const char *path, const ams_stage_entry *entry, ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_store *store;
    AMS_TRY(ams_store_open_writable(scratch, path, MPI_COMM_NULL, &store, err));
    ams_rows log;
    log_row *rows = ams_new(scratch, log_row, LOG_ROWS);
    if (!ams_rows_open(scratch, store->file, "/run/stages", row_type(scratch), &log) ||
        log.rank != 1 || !ams_rows_read(&log, 0, LOG_ROWS, rows))
        return ams_store_damaged(store, "/run/stages", err);
    size_t oldest = 0;
    for (size_t r = 1; r < LOG_ROWS; r++)
        if (rows[r].ended < rows[oldest].ended)
            oldest = r;
    rows[oldest] = describe(entry);
    errno = 0;
    return ams_rows_write(&log, oldest, 1, &rows[oldest]) ? AMS_OK
                                                          : ams_store_unwritable(path, err);
}
