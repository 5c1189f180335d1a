/* Rank 0 dispatches chunks, and workers report on each.
 *
 * A run always ends the same way, whether it is finished, stopped or failed: rank 0 sends each
 * worker an empty chunk, and the worker answers LEAVING. So no message outlives the run. */
#include <assert.h>
#include <math.h>

#include "base/cancellation.h"
#include "parallel/channel.h"
#include "parallel/progress.h"
#include "parallel/task_queue.h"

/* Beyond this many ranks, prompt service is worth more than rank 0's share of the work. */
enum { MAX_RANKS_WITH_WORKING_SCHEDULER = 16 };

/* Chunks that a worker may hold. A scheduler that computes responds late, so it sends more. */
enum { PREFETCHED_CHUNK_COUNT = 2, MAX_PREFETCHED_CHUNKS = 4 };
static_assert(MAX_PREFETCHED_CHUNKS < AMS_CHANNEL_CAPACITY, "rank 0 must never wait in a send");

/* Chunks start short, for balance, and lengthen as the run does, to spare the file system. */
static const double SHORT_CHUNK_SECONDS = 0.02, LONG_CHUNK_SECONDS = 1, CHUNK_SHARE_OF_RUN = 0.02;

typedef struct {
    enum { FINISHED, RESULT, HALTING, LEAVING } kind;
    ams_chunk chunk;
    double seconds;
} report;

static ams_status compute(ams_workload load, ams_chunk chunk, double *seconds, ams_error *err) {
    AMS_TRY(ams_stop_check(err));
    const double start = ams_seconds();
    AMS_TRY(load.work(load.context, chunk.list, chunk.first, chunk.count, err));
    *seconds = ams_seconds() - start;
    return AMS_OK;
}

/* ---- Workers ---- */

typedef struct {
    ams_communicator *communicator;
    ams_chunk prefetched_chunks[MAX_PREFETCHED_CHUNKS]; /* a ring */
    size_t received, started;
    bool dismissed;
} worker;

static void send_report(const worker *self, report message) {
    ams_channel_send(self->communicator, 0, &message, sizeof message, nullptr, 0);
}

void ams_communicator_send_result(ams_communicator *communicator, const void *bytes, size_t size) {
    assert(communicator->rank != 0);
    ams_channel_send(communicator, 0, &(report){.kind = RESULT}, sizeof(report), bytes, size);
}

/* Returns whether the run is over. */
static bool receive_chunks(void *context) {
    AMS_SCRATCH(scratch);
    worker *self = context;
    for (const ams_chunk *chunk;
         !self->dismissed &&
         (chunk = ams_channel_receive(scratch, self->communicator, &(int){0}));) {
        self->prefetched_chunks[self->received++ % MAX_PREFETCHED_CHUNKS] = *chunk;
        self->dismissed = chunk->count == 0;
    }
    return self->dismissed;
}

static ams_status run_worker_loop(worker *self, ams_workload load, ams_error *err) {
    AMS_SCRATCH(scope);
    ams_stop_request_attach(scope, (ams_stop_request){.poll = receive_chunks, .context = self});
    double idle_since = ams_seconds();
    while (!receive_chunks(self)) {
        if (self->started == self->received) {
            AMS_TRY(ams_stop_check(err));
            ams_sleep_with_backoff(idle_since);
            continue;
        }
        report done = {FINISHED, self->prefetched_chunks[self->started++ % MAX_PREFETCHED_CHUNKS],
                       0};
        AMS_TRY(compute(load, done.chunk, &done.seconds, err));
        send_report(self, done);
        idle_since = ams_seconds();
    }
    return AMS_OK;
}

static ams_status run_worker(ams_communicator *communicator, ams_workload load, ams_error *err) {
    worker self = {.communicator = communicator};
    ams_status status = run_worker_loop(&self, load, err);
    if (self.dismissed && status == AMS_STOPPED)
        status = AMS_OK; /* the rank that ended the run knows why */
    if (!self.dismissed)
        send_report(&self, (report){.kind = HALTING});
    for (const double since = ams_seconds(); !receive_chunks(&self);)
        ams_sleep_with_backoff(since);
    send_report(&self, (report){.kind = LEAVING});
    ams_channel_flush(communicator);
    return status;
}

/* ---- Rank 0 ---- */

typedef struct {
    ams_communicator *communicator;
    ams_workload load;
    ams_error result_error; /* the first failure of load.receive_result */
    ams_task_queue *queue;
    ams_progress progress;
    ams_scheduler_statistics *statistics;
    int size, departed;
    int *held; /* [size] chunks with each worker */
    bool computes, halting;
    double last_heard;
} scheduler;

static void send_order(scheduler *self, int rank, ams_chunk chunk) {
    ams_channel_send(self->communicator, rank, &chunk, sizeof chunk, nullptr, 0);
    self->statistics->messages++;
}

static double chunk_seconds(const scheduler *self) {
    const double elapsed = ams_seconds() - self->progress.start;
    return fmin(fmax(CHUNK_SHARE_OF_RUN * elapsed, SHORT_CHUNK_SECONDS), LONG_CHUNK_SECONDS);
}

static void send_chunks(scheduler *self, int rank, int prefetched_chunks) {
    while (!self->halting && self->held[rank] < prefetched_chunks) {
        const ams_chunk chunk =
            ams_task_queue_take(self->queue, chunk_seconds(self), self->held[rank]);
        if (chunk.count == 0)
            return;
        send_order(self, rank, chunk);
        self->held[rank]++;
    }
}

/* A round at a time, so that nobody gets a second chunk while another has none. */
static void dispatch_round(scheduler *self, int prefetched_chunks) {
    const double start = ams_seconds();
    for (int rank = 1; rank < self->size; rank++)
        send_chunks(self, rank, prefetched_chunks);
    self->statistics->message_seconds += ams_seconds() - start;
}

static void deliver_result(scheduler *self, const void *bytes) {
    ams_error err;
    if (self->result_error.status == AMS_OK &&
        self->load.receive_result(self->load.context, bytes, &err) != AMS_OK) {
        self->result_error = err;
        self->halting = true;
    }
}

/* Answers the reports that have come. Returns whether the run is halting. */
static bool serve(void *context) {
    scheduler *self = context;
    for (int answered = 0; answered < 2 * MAX_PREFETCHED_CHUNKS * (self->size - 1); answered++) {
        const double start = ams_seconds();
        AMS_SCRATCH(scratch);
        int rank;
        const report *message = ams_channel_receive(scratch, self->communicator, &rank);
        if (!message)
            break;
        self->statistics->messages++;
        if (message->kind == RESULT)
            deliver_result(self, message + 1);
        self->halting |= message->kind == HALTING;
        self->departed += message->kind == LEAVING;
        if (message->kind == FINISHED) {
            ams_task_queue_finish(self->queue, message->chunk, message->seconds, self->statistics);
            self->held[rank]--;
            send_chunks(self, rank, PREFETCHED_CHUNK_COUNT);
        }
        self->last_heard = ams_seconds();
        self->statistics->message_seconds += self->last_heard - start;
    }
    ams_progress_show(&self->progress, ams_task_queue_get_progress(self->queue));
    return self->halting;
}

static bool is_finished(const scheduler *self) {
    const ams_progress_counts progress_counts = ams_task_queue_get_progress(self->queue);
    return progress_counts.done == progress_counts.tasks;
}

static ams_status compute_own_chunk(scheduler *self, ams_chunk chunk, ams_error *err) {
    for (int prefetched_chunks = PREFETCHED_CHUNK_COUNT; prefetched_chunks <= MAX_PREFETCHED_CHUNKS;
         prefetched_chunks++)
        dispatch_round(self, prefetched_chunks);
    double seconds;
    AMS_TRY(compute(self->load, chunk, &seconds, err));
    ams_task_queue_finish(self->queue, chunk, seconds, self->statistics);
    self->last_heard = ams_seconds();
    return AMS_OK;
}

static ams_status dispatch_chunks(scheduler *self, ams_error *err) {
    AMS_SCRATCH(scope);
    ams_stop_request_attach(scope, (ams_stop_request){.poll = serve, .context = self});
    dispatch_round(self, 1);
    if (!self->computes)
        dispatch_round(self, PREFETCHED_CHUNK_COUNT);
    while (!serve(self) && !is_finished(self)) {
        const double seconds = chunk_seconds(self) / (self->size > 1 ? 2 : 1);
        const ams_chunk own =
            self->computes ? ams_task_queue_take(self->queue, seconds, 0) : (ams_chunk){0};
        if (own.count) {
            AMS_TRY(compute_own_chunk(self, own, err));
        } else {
            AMS_TRY(ams_stop_check(err));
            ams_sleep_with_backoff(self->last_heard);
        }
    }
    return AMS_OK;
}

static ams_status run_scheduler(scheduler *self, ams_error *err) {
    ams_status status = dispatch_chunks(self, err);
    if (self->halting && status == AMS_STOPPED)
        status = AMS_OK; /* the worker that halted knows why */
    self->halting = true;
    for (int rank = 1; rank < self->size; rank++)
        send_order(self, rank, (ams_chunk){0});
    for (self->last_heard = ams_seconds(); self->departed < self->size - 1; serve(self))
        ams_sleep_with_backoff(self->last_heard);
    ams_channel_flush(self->communicator);
    ams_progress_end(&self->progress, ams_task_queue_get_progress(self->queue));
    if (self->result_error.status == AMS_OK)
        return status;
    *err = self->result_error;
    return err->status;
}

ams_status ams_communicator_run_tasks(ams_communicator *communicator, const char *label,
                                      const ams_task_list *lists, size_t count,
                                      ams_workload workload, ams_scheduler_statistics *statistics,
                                      ams_error *err) {
    if (ams_communicator_get_rank(communicator) != 0)
        return ams_communicator_reduce_status(communicator, run_worker(communicator, workload, err),
                                              err);
    AMS_SCRATCH(scratch);
    const int size = ams_communicator_get_size(communicator);
    const bool computes = size <= MAX_RANKS_WITH_WORKING_SCHEDULER;
    scheduler self = {.communicator = communicator,
                      .load = workload,
                      .queue = ams_task_queue_create(scratch, lists, count, size - !computes),
                      .progress = ams_progress_start(label),
                      .statistics = statistics,
                      .size = size,
                      .held = ams_new(scratch, int, (size_t)size),
                      .computes = computes,
                      .last_heard = ams_seconds()};
    return ams_communicator_reduce_status(communicator, run_scheduler(&self, err), err);
}
