#include "run/stage.h"

#include <math.h>
#include <string.h>

#include "base/cancellation.h"
#include "base/text.h"
#include "run/session.h"

struct ams_failures {
    ams_arena *arena;
    size_t first, count;
    const char **reasons; /* [count] */
};

typedef struct {
    ams_session *session;
    const ams_job *jobs;
    size_t job_count;
    ams_task_list *lists; /* [job_count], each wanting its job's pending tasks */
    size_t pending;
    ams_stage_entry entry;
} stage_run;

void ams_task_fail(struct ams_failures *failures, size_t task, const char *reason) {
    if (task - failures->first < failures->count)
        failures->reasons[task - failures->first] = ams_format(failures->arena, "%s", reason);
}

/* ---- Finding the pending tasks ---- */

static size_t bitmap_size(size_t tasks) {
    return (tasks + 7) / 8;
}

static ams_status find_table(const stage_run *run, size_t job, ams_stored_table **table,
                             ams_error *err) {
    ams_store *store;
    AMS_TRY(ams_session_store(run->session, &store, err));
    return ams_store_table(store, run->jobs[job].table, table, err);
}

static ams_status list_tasks(stage_run *run, ams_error *err) {
    const double start = ams_seconds();
    for (size_t j = 0; j < run->job_count; j++) {
        ams_stored_table *table;
        AMS_TRY(find_table(run, j, &table, err));
        run->lists[j] = (ams_task_list){.count = ams_table_count(table),
                                        .batch_size = run->jobs[j].batch_size,
                                        .divisible = run->jobs[j].divisible,
                                        .largest_chunk = ams_table_block(table),
                                        .cost = run->jobs[j].cost};
    }
    run->entry.open_seconds += ams_seconds() - start;
    return AMS_OK;
}

static ams_status mark_block(stage_run *run, size_t job, size_t first, uint8_t *bitmap,
                             ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t count = AMS_MIN(run->lists[job].largest_chunk, run->lists[job].count - first);
    ams_task_state *states = ams_new(scratch, ams_task_state, count);
    ams_stored_table *table;
    AMS_TRY(ams_stop_check(err));
    const double start = ams_seconds();
    AMS_TRY(find_table(run, job, &table, err));
    const double opened = ams_seconds();
    AMS_TRY(ams_table_read(table, first, count, nullptr, states, err));
    for (size_t task = first; task < first + count; task++)
        bitmap[task / 8] |= (uint8_t)((states[task - first] == AMS_PENDING) << task % 8);
    run->entry.open_seconds += opened - start;
    run->entry.verify_seconds += ams_seconds() - opened;
    return AMS_OK;
}

/* The ranks take the blocks in turn. */
static ams_status mark_share(stage_run *run, uint8_t *bitmap, ams_error *err) {
    const ams_communicator *communicator = run->session->communicator;
    if (run->session->lease)
        AMS_TRY(ams_lease_check(run->session->lease, err));
    int turn = 0;
    for (size_t j = 0; j < run->job_count; j++) {
        ams_task_list *list = &run->lists[j];
        for (size_t first = 0; first < list->count; first += list->largest_chunk)
            if (turn++ % ams_communicator_get_size(communicator) ==
                ams_communicator_get_rank(communicator))
                AMS_TRY(mark_block(run, j, first, bitmap, err));
        list->pending_mask = bitmap;
        bitmap += bitmap_size(list->count);
    }
    return AMS_OK;
}

/* Collective. The file was closed after the last write, so this sees what a shared file system
 * really holds. */
static ams_status find_pending_tasks(ams_arena *arena, stage_run *run, ams_error *err) {
    ams_communicator *communicator = run->session->communicator;
    size_t size = 0;
    for (size_t j = 0; j < run->job_count; j++)
        size += bitmap_size(run->lists[j].count);
    uint8_t *bitmap = ams_new(arena, uint8_t, size);
    AMS_TRY(ams_communicator_reduce_status(communicator, mark_share(run, bitmap, err), err));
    ams_communicator_reduce_or(communicator, bitmap, size);
    run->pending = 0;
    for (size_t i = 0; i < size; i++)
        run->pending += (size_t)__builtin_popcount(bitmap[i]);
    return AMS_OK;
}

/* ---- Running them ---- */

static void fill_with_nan(double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
}

/* Records on their way to the single writer. The values, [count][record size], are followed by a
 * string for each task: "" if it succeeded, and otherwise '!' and the reason. */
typedef struct {
    size_t job, first, count;
    double values[];
} record_message;

static void send_records(const stage_run *run, record_message header, const double *records,
                         size_t record_size, const char *const *reasons) {
    AMS_SCRATCH(scratch);
    const size_t value_count = header.count * record_size;
    size_t size = sizeof header + value_count * sizeof *records + header.count;
    for (size_t i = 0; i < header.count; i++)
        size += reasons[i] ? 1 + strlen(reasons[i]) : 0;
    record_message *message = ams_alloc(scratch, size, 1);
    *message = header;
    char *text = mempcpy(message->values, records, value_count * sizeof *records);
    for (size_t i = 0; i < header.count; i++, text++)
        if (reasons[i])
            text = stpcpy(stpcpy(text, "!"), reasons[i]);
    ams_communicator_send_result(run->session->communicator, message, size);
}

static ams_status receive_records(void *context, const void *bytes, ams_error *err) {
    AMS_SCRATCH(scratch);
    const stage_run *run = context;
    const record_message *message = bytes;
    ams_stored_table *table;
    AMS_TRY(find_table(run, message->job, &table, err));
    const char **reasons = ams_new(scratch, const char *, message->count);
    const char *text =
        (const char *)(message->values + message->count * ams_table_record_size(table));
    for (size_t i = 0; i < message->count; i++, text += strlen(text) + 1)
        reasons[i] = *text ? text + 1 : nullptr;
    ams_session_schedule_sync(run->session);
    return ams_table_write(table, message->first, message->count, message->values, reasons, err);
}

static ams_status run_tasks(const stage_run *run, size_t j, size_t first, size_t count,
                            ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_job *job = &run->jobs[j];
    ams_stored_table *table;
    AMS_TRY(find_table(run, j, &table, err));
    const size_t size = ams_table_record_size(table);
    double *records = ams_new(scratch, double, count *size);
    fill_with_nan(records, count * size);
    struct ams_failures failures = {scratch, first, count, ams_new(scratch, const char *, count)};
    AMS_TRY(job->compute(job->context, first, count, records, &failures, err));
    for (size_t i = 0; i < count; i++)
        if (failures.reasons[i])
            fill_with_nan(records + i * size, size);
    if (!ams_session_is_writer(run->session)) {
        send_records(run, (record_message){j, first, count}, records, size, failures.reasons);
        return AMS_OK;
    }
    ams_session_schedule_sync(run->session);
    return ams_table_write(table, first, count, records, failures.reasons, err);
}

/* Runs those of the tasks that job `j` has and lacks. */
static ams_status run_pending_in_range(const stage_run *run, size_t j, size_t first, size_t count,
                                       ams_error *err) {
    const ams_task_list *list = &run->lists[j];
    for (const size_t last = AMS_MIN(first + count, list->count); first < last; first++) {
        size_t end = first;
        while (end < last && ams_task_is_pending(list, end))
            end++;
        if (end > first)
            AMS_TRY(run_tasks(run, j, first, end - first, err));
        first = end;
    }
    return AMS_OK;
}

static ams_status run_chunk(void *context, size_t list, size_t first, size_t count,
                            ams_error *err) {
    const stage_run *run = context;
    if (list < run->job_count)
        return run_tasks(run, list, first, count, err);
    for (size_t j = 0; j < run->job_count; j++)
        if (run->jobs[j].shares_work)
            AMS_TRY(run_pending_in_range(run, j, first, count, err));
    return AMS_OK;
}

/* The tasks that any of the jobs that share work still lacks. */
static ams_task_list joint_list(ams_arena *arena, const stage_run *run) {
    ams_task_list joint = {.batch_size = 1, .largest_chunk = SIZE_MAX};
    for (size_t j = 0; j < run->job_count; j++)
        joint.count = AMS_MAX(joint.count, run->jobs[j].shares_work ? run->lists[j].count : 0);
    uint8_t *pending_mask = ams_new(arena, uint8_t, bitmap_size(joint.count));
    for (size_t j = 0; j < run->job_count; j++) {
        const ams_task_list *list = &run->lists[j];
        if (!run->jobs[j].shares_work)
            continue;
        for (size_t i = 0; i < bitmap_size(list->count); i++)
            pending_mask[i] |= list->pending_mask[i];
        joint.batch_size = AMS_MAX(joint.batch_size, list->batch_size);
        joint.largest_chunk = AMS_MIN(joint.largest_chunk, list->largest_chunk);
        joint.cost += list->cost * (double)list->count / (double)joint.count;
    }
    joint.pending_mask = pending_mask;
    return joint;
}

/* What the scheduler dispatches: a list for each job, and then the joint one. */
static const ams_task_list *build_task_lists(ams_arena *arena, const stage_run *run) {
    const ams_task_list joint = joint_list(arena, run);
    const bool joins = joint.count >= joint.batch_size * (size_t)ams_communicator_get_size(
                                                             run->session->communicator);
    ams_task_list *lists = ams_new(arena, ams_task_list, run->job_count + 1);
    for (size_t j = 0; j < run->job_count; j++)
        if (!(joins && run->jobs[j].shares_work))
            lists[j] = run->lists[j];
    if (joins)
        lists[run->job_count] = joint;
    return lists;
}

/* Parallel HDF5 requires all ranks to open the datasets that any will write, in the same order. */
static ams_status open_tables(const stage_run *run, ams_error *err) {
    ams_stored_table *table;
    for (size_t j = 0; run->session->parallel_writes && j < run->job_count; j++)
        AMS_TRY(find_table(run, j, &table, err));
    return AMS_OK;
}

/* Collective. */
static ams_status run_pending(stage_run *run, ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_communicator *communicator = run->session->communicator;
    const double start = ams_seconds();
    AMS_TRY(ams_session_begin_writes(run->session, err));
    AMS_TRY(ams_communicator_reduce_status(communicator, open_tables(run, err), err));
    run->entry.open_seconds += ams_seconds() - start;
    return ams_communicator_run_tasks(
        communicator, run->entry.name, build_task_lists(scratch, run), run->job_count + 1,
        (ams_workload){run_chunk, receive_records, run}, &run->entry.statistics, err);
}

/* Collective. Records that were lost are redone for as long as their number falls. */
static ams_status run_until_verified(ams_arena *arena, stage_run *run, ams_error *err) {
    enum { MAX_STALLED_ROUNDS = 2 };
    for (int stalled_rounds = 0; run->pending > 0;) {
        if (stalled_rounds == MAX_STALLED_ROUNDS)
            return ams_fail(err, AMS_FAILED,
                            "%s: %zu records failed checksum verification after %d write attempts "
                            "without progress; check the free disk space, and that all nodes mount "
                            "the same file system",
                            run->session->path, run->pending, MAX_STALLED_ROUNDS);
        const size_t before = run->pending;
        AMS_TRY(ams_session_end_writes(run->session, run_pending(run, err), err));
        AMS_TRY(find_pending_tasks(arena, run, err));
        stalled_rounds += run->pending >= before;
    }
    return AMS_OK;
}

ams_status ams_session_run(ams_session *session, const char *stage, const ams_job *jobs,
                           size_t count, ams_error *err) {
    if (count == 0)
        return AMS_OK;
    AMS_SCRATCH(scratch);
    const double start = ams_seconds();
    stage_run run = {
        .session = session,
        .jobs = jobs,
        .job_count = count,
        .lists = ams_new(scratch, ams_task_list, count),
        .entry = {.name = stage, .ranks = ams_communicator_get_size(session->communicator)}};
    AMS_TRY(ams_communicator_reduce_status(session->communicator, list_tasks(&run, err), err));
    AMS_TRY(find_pending_tasks(scratch, &run, err));
    if (run.pending == 0)
        return AMS_OK;
    ams_status status = run_until_verified(scratch, &run, err);
    run.entry.seconds = ams_seconds() - start;
    if (session->lease && (status == AMS_OK || status == AMS_STOPPED)) {
        ams_session_close(session);
        if (ams_store_log(session->path, &run.entry, err) != AMS_OK)
            status = err->status;
    }
    return ams_communicator_reduce_status(session->communicator, status, err);
}
