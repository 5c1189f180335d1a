#include <string.h>

#include "parallel/communicator.h"

typedef struct {
    ams_row_work *work;
    void *context;
    double *rows;
    size_t width;
} mapping;

static ams_status fill_rows(void *context, size_t list, size_t first, size_t count,
                            ams_error *err) {
    (void)list;
    const mapping *map = context;
    return map->work(map->context, first, count, map->rows + first * map->width, err);
}

/* Each row is zero on all ranks but one, so merging copies it bit for bit. */
ams_status ams_communicator_map_rows(ams_communicator *communicator, const char *label,
                                     size_t count, size_t width, ams_row_work *work, void *context,
                                     double *rows, ams_error *err) {
    const size_t size = count * width * sizeof *rows;
    if (size)
        memset(rows, 0, size);
    mapping map = {work, context, rows, width};
    ams_scheduler_statistics statistics = {0};
    AMS_TRY(ams_communicator_run_tasks(
        communicator, label, &(ams_task_list){.count = count, .cost = 1}, 1,
        (ams_workload){fill_rows, .context = &map}, &statistics, err));
    ams_communicator_reduce_or(communicator, rows, size);
    return AMS_OK;
}
