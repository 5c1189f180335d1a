#include "parallel/task_queue.h"

#include <math.h>
#include <stdlib.h>

/* A chunk is at most this many times the one that it was timed from. */
enum { GROWTH = 8 };

typedef struct {
    ams_task_list tasks;
    size_t next;       /* the task to hand out, if it is requested */
    bool divided;      /* then tasks go singly: the last of each batch, the last but one, ... */
    size_t divided_at; /* the first task that was left by then */
    size_t pending_count, left, done; /* the others are with the ranks */
    double seconds;                   /* that the done ones took */
    size_t timed_batches;             /* the size of the latest finished chunk, or 0 */
    double batch_seconds;
} list_state;

struct ams_task_queue {
    list_state *queues;
    size_t count, forced_size;
    int ranks;
    double cost_done, seconds_done; /* which turn the cost of an untimed list into seconds */
};

/* Moves `next` past so many tasks, and on to a requested one if any is left. */
static void advance(list_state *q, size_t count) {
    const ams_task_list *list = &q->tasks;
    const size_t stride = q->divided ? list->batch_size : 1;
    q->next += count * stride;
    while (q->left > 0 && !(q->next < list->count && ams_task_is_pending(list, q->next)))
        if (q->next < list->count)
            q->next += stride;
        else
            q->next = q->divided_at + (q->next - q->divided_at) % stride - 1;
}

ams_task_queue *ams_task_queue_create(ams_arena *arena, const ams_task_list *lists, size_t count,
                                      int ranks) {
    const char *forced = getenv("AMSTUDY_CHUNK");
    ams_task_queue *queue = ams_new(arena, ams_task_queue, 1);
    *queue = (ams_task_queue){.queues = ams_new(arena, list_state, count),
                              .count = count,
                              .forced_size = forced ? strtoul(forced, nullptr, 10) : 0,
                              .ranks = ranks};
    for (size_t i = 0; i < count; i++) {
        ams_task_list list = lists[i];
        list.batch_size = AMS_MAX(list.batch_size, 1);
        list.largest_chunk = list.largest_chunk ? list.largest_chunk : list.count;
        list.cost = list.cost > 0 ? list.cost : 1;
        size_t pending_count = 0;
        for (size_t task = 0; task < list.count; task++)
            pending_count += ams_task_is_pending(&list, task);
        queue->queues[i] =
            (list_state){list, .left = pending_count, .pending_count = pending_count};
        advance(&queue->queues[i], 0);
    }
    return queue;
}

/* As measured, or else as its list's cost suggests. */
static double task_seconds(const ams_task_queue *queue, const list_state *q) {
    if (q->seconds > 0)
        return q->seconds / (double)q->done;
    return q->tasks.cost * (queue->seconds_done > 0 ? queue->seconds_done / queue->cost_done : 1);
}

static double expected_batch_seconds(const ams_task_queue *queue, const list_state *q) {
    return task_seconds(queue, q) * (double)AMS_MIN(q->tasks.batch_size, q->pending_count);
}

static double seconds_left(const ams_task_queue *queue) {
    double seconds = 0;
    for (const list_state *q = queue->queues; q < queue->queues + queue->count; q++)
        seconds += task_seconds(queue, q) * (double)q->left;
    return seconds;
}

/* Every list gets a first chunk, which times it. Then the longest batches go first, so that the
 * ranks finish together on short ones. */
static bool is_more_urgent(const ams_task_queue *queue, const list_state *q,
                           const list_state *other) {
    if ((q->left == q->pending_count) != (other->left == other->pending_count))
        return q->left == q->pending_count;
    return expected_batch_seconds(queue, q) > expected_batch_seconds(queue, other);
}

static list_state *most_urgent(const ams_task_queue *queue) {
    list_state *best = nullptr;
    for (list_state *q = queue->queues; q < queue->queues + queue->count; q++)
        if (q->left > 0 && (!best || is_more_urgent(queue, q, best)))
            best = q;
    return best;
}

static void divide(list_state *q) {
    q->divided = true;
    q->divided_at = q->next;
    q->next += q->tasks.batch_size - 1;
    advance(q, 0);
}

/* No chunk should be so large a share of what is left that the ranks finish far apart. */
static double fair_tasks(const ams_task_queue *queue, const list_state *q) {
    if (queue->ranks == 1)
        return INFINITY;
    return seconds_left(queue) / (4.0 * queue->ranks) / task_seconds(queue, q);
}

static size_t choose_size(const ams_task_queue *queue, const list_state *q, double seconds) {
    const ams_task_list *list = &q->tasks;
    const double timely = fmin((double)(GROWTH * q->timed_batches), seconds / q->batch_seconds);
    const double most =
        fmin(fair_tasks(queue, q), (double)list->largest_chunk) / (double)list->batch_size;
    return (size_t)fmax(1, fmin(timely, most)) * list->batch_size - q->next % list->batch_size;
}

static size_t choose_count(const ams_task_queue *queue, const list_state *q, double seconds) {
    const ams_task_list *list = &q->tasks;
    if (q->divided)
        return 1;
    size_t most = queue->forced_size ? queue->forced_size : choose_size(queue, q, seconds);
    most = AMS_MIN(most, list->count - q->next);
    size_t count = 1;
    while (count < most && ams_task_is_pending(list, q->next + count))
        count++;
    return count;
}

/* Whether the other ranks have enough to do until one has worked off `held` chunks and a new one.
 * Those in its hand may be of any list that is under way. */
static bool others_stay_busy(const ams_task_queue *queue, double new_seconds, int held) {
    double longest = new_seconds;
    for (const list_state *q = queue->queues; q < queue->queues + queue->count; q++)
        if (q->left + q->done < q->pending_count)
            longest = fmax(longest, expected_batch_seconds(queue, q));
    return seconds_left(queue) - new_seconds >= (queue->ranks - 1) * (held * longest + new_seconds);
}

ams_chunk ams_task_queue_take(ams_task_queue *queue, double seconds, int held) {
    list_state *q = most_urgent(queue);
    if (!q)
        return (ams_chunk){0};
    if (q->tasks.divisible && !q->divided && fair_tasks(queue, q) < (double)q->tasks.batch_size)
        divide(q);
    const ams_chunk chunk = {(size_t)(q - queue->queues), q->next, choose_count(queue, q, seconds)};
    if (held > 0 && !others_stay_busy(queue, task_seconds(queue, q) * (double)chunk.count, held))
        return (ams_chunk){0};
    q->left -= chunk.count;
    advance(q, chunk.count);
    return chunk;
}

void ams_task_queue_finish(ams_task_queue *queue, ams_chunk chunk, double seconds,
                           ams_scheduler_statistics *statistics) {
    list_state *q = &queue->queues[chunk.list];
    q->timed_batches = (chunk.count + q->tasks.batch_size - 1) / q->tasks.batch_size;
    q->batch_seconds = seconds / (double)q->timed_batches;
    q->done += chunk.count;
    q->seconds += seconds;
    queue->seconds_done += seconds;
    queue->cost_done += q->tasks.cost * (double)chunk.count;
    statistics->tasks += chunk.count;
    statistics->batches += q->timed_batches;
    statistics->chunks++;
    statistics->task_seconds += seconds;
    statistics->longest_batch_seconds = fmax(statistics->longest_batch_seconds, q->batch_seconds);
}

ams_progress_counts ams_task_queue_get_progress(const ams_task_queue *queue) {
    ams_progress_counts progress_counts = {0};
    double done = 0, all = 0;
    for (const list_state *q = queue->queues; q < queue->queues + queue->count; q++) {
        progress_counts.done += q->done;
        progress_counts.tasks += q->pending_count;
        done += task_seconds(queue, q) * (double)q->done;
        all += task_seconds(queue, q) * (double)q->pending_count;
    }
    progress_counts.fraction = all > 0 ? done / all : 1;
    return progress_counts;
}
