/* Trivial tasks through the farm into HDF5: Rosenbrock's function on a square grid over [-2, 2].
 *
 *     bench_farm OUT.h5 POINTS_PER_SIDE
 */
#include <stdio.h>
#include <stdlib.h>

#include "run/stage.h"

enum { X, Y, VALUE, RECORD_SIZE };

static ams_status compute(void *context, size_t first, size_t count, double *records,
                          struct ams_failures *failures, ams_error *err) {
    (void)failures, (void)err;
    const size_t side = *(const size_t *)context;
    const double step = 4 / (double)(side - 1);
    for (size_t task = first; task < first + count; task++, records += RECORD_SIZE) {
        const size_t row = task / side, column = task % side;
        const double x = -2 + step * (double)column, y = -2 + step * (double)row;
        records[X] = x;
        records[Y] = y;
        records[VALUE] = 100 * (y - x * x) * (y - x * x) + (1 - x) * (1 - x);
    }
    return AMS_OK;
}

static ams_status lay_out(const char *path, size_t count, ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_hash *hashes = ams_new(scratch, ams_hash, count);
    for (size_t task = 0; task < count; task++)
        hashes[task] = ams_hash_add(0, task);
    const ams_field fields[] = {{.name = "point", .width = 2}, {.name = "value", .width = 1}};
    const ams_table_layout table = {"/grid", count, hashes, fields, AMS_COUNT_OF(fields)};
    return ams_store_create(path, &(ams_layout){.tables = &table, .table_count = 1}, nullptr, err);
}

static ams_status run(const char *path, size_t side, ams_error *err) {
    AMS_SCRATCH(arena);
    ams_communicator *communicator;
    ams_session *session;
    AMS_TRY(ams_communicator_create(arena, &communicator, err));
    AMS_TRY(ams_session_begin(arena, communicator, path, &session, err));
    AMS_TRY(ams_communicator_reduce_status(
        communicator,
        ams_communicator_get_rank(communicator) == 0 ? lay_out(path, side * side, err) : AMS_OK,
        err));
    const ams_job job = {.table = "/grid", .compute = compute, .context = &side};
    return ams_session_run(session, "grid", &job, 1, err);
}

int main(int argc, char **argv) {
    ams_error err;
    const ams_status status =
        argc == 3 ? run(argv[1], strtoul(argv[2], nullptr, 10), &err)
                  : ams_fail(&err, AMS_BAD_INPUT, "usage: bench_farm OUT.h5 POINTS_PER_SIDE");
    if (status != AMS_OK)
        fprintf(stderr, "%s\n", err.message);
    return (int)status;
}
