#include <stdlib.h>

#include "check.h"
#include "parallel/task_queue.h"

/* Takes and finishes a chunk whose tasks each last `task_seconds`. */
static ams_chunk work(ams_task_queue *queue, double task_seconds) {
    const ams_chunk chunk = ams_task_queue_take(queue, 0.02, 0);
    if (chunk.count)
        ams_task_queue_finish(queue, chunk, task_seconds * (double)chunk.count,
                              &(ams_scheduler_statistics){0});
    return chunk;
}

static void deal_each_once(size_t batch_size, bool divisible, int ranks) {
    AMS_SCRATCH(arena);
    enum { COUNT = 1000 };
    uint8_t pending_mask[COUNT / 8];
    int dealt[COUNT] = {0};
    for (size_t i = 0; i < sizeof pending_mask; i++)
        pending_mask[i] = i % 9 == 4 || i % 62 == 0 ? (uint8_t)(37 * i) : 0xff;
    const ams_task_list lists[] = {{.count = 0},
                                   {COUNT, pending_mask, batch_size, .divisible = divisible}};
    ams_task_queue *queue = ams_task_queue_create(arena, lists, 2, ranks);
    for (ams_chunk chunk; (chunk = work(queue, 1e-6)).count;) {
        for (size_t i = 0; i < chunk.count; i++)
            dealt[chunk.first + i]++;
    }
    for (size_t i = 0; i < COUNT; i++)
        assert_int_equal(dealt[i], pending_mask[i / 8] >> i % 8 & 1);
    assert_close(ams_task_queue_get_progress(queue).fraction, 1, 1e-12);
}

TEST(each_wanted_task_is_dealt_once) {
    const size_t batches[] = {1, 7, 8, 1500};
    for (size_t i = 0; i < 2 * AMS_COUNT_OF(batches); i++)
        for (int ranks = 1; ranks < 1000; ranks *= 3)
            deal_each_once(batches[i / 2], i % 2, ranks);
}

TEST(chunks_start_at_whole_grains) {
    AMS_SCRATCH(arena);
    const ams_task_list list = {.count = 300, .batch_size = 8};
    ams_task_queue *queue = ams_task_queue_create(arena, &list, 1, 2);
    for (ams_chunk chunk; (chunk = work(queue, 1e-3)).count;)
        assert_int_equal(chunk.first % 8, 0);
}

TEST(the_last_divisible_grains_go_singly_with_their_costliest_tasks_first) {
    AMS_SCRATCH(arena);
    const ams_task_list list = {.count = 100, .batch_size = 5, .divisible = true};
    ams_task_queue *queue = ams_task_queue_create(arena, &list, 1, 2);
    assert_int_equal(work(queue, 1).count, 5);
    size_t place = 4, singles = 0;
    for (ams_chunk chunk; (chunk = work(queue, 1)).count;)
        if (chunk.count == 1) {
            assert_in_range(chunk.first % 5, 0, place);
            place = chunk.first % 5;
            singles++;
        }
    assert_in_range(singles, 10, 50);
}

TEST(costly_lists_go_first) {
    AMS_SCRATCH(arena);
    const ams_task_list lists[] = {{1, .cost = 1}, {1, .cost = 9}, {1, .cost = 3}};
    ams_task_queue *queue = ams_task_queue_create(arena, lists, 3, 2);
    assert_int_equal(work(queue, 1).list, 1);
    assert_int_equal(work(queue, 1).list, 2);
    assert_int_equal(work(queue, 1).list, 0);
}

TEST(measured_times_overrule_a_wrong_guess) {
    AMS_SCRATCH(arena);
    const ams_task_list lists[] = {{3, .cost = 9}, {3, .cost = 1}};
    ams_task_queue *queue = ams_task_queue_create(arena, lists, 2, 2);
    assert_int_equal(work(queue, 1).list, 0);
    assert_int_equal(work(queue, 4).list, 1);
    assert_close(ams_task_queue_get_progress(queue).fraction, 1.0 / 3, 1e-12);
    assert_int_equal(work(queue, 4).list, 1);
    assert_int_equal(work(queue, 4).list, 1);
    assert_int_equal(work(queue, 1).list, 0);
}

static size_t largest_chunk(double task_seconds) {
    AMS_SCRATCH(arena);
    const ams_task_list list = {.count = 100000, .largest_chunk = 5000};
    ams_task_queue *queue = ams_task_queue_create(arena, &list, 1, 2);
    size_t largest = 0;
    for (ams_chunk chunk; (chunk = work(queue, task_seconds)).count;)
        largest = AMS_MAX(largest, chunk.count);
    return largest;
}

TEST(chunks_follow_measured_time_within_the_memory_bound) {
    assert_int_equal(largest_chunk(1), 1);
    assert_in_range(largest_chunk(1e-4), 199, 200);
    assert_int_equal(largest_chunk(0), 5000);
}

TEST(the_environment_can_force_a_size) {
    setenv("AMSTUDY_CHUNK", "7", 1);
    const size_t largest = largest_chunk(1);
    unsetenv("AMSTUDY_CHUNK");
    assert_int_equal(largest, 7);
}

TEST(the_last_tasks_wait_for_an_idle_rank) {
    AMS_SCRATCH(arena);
    ams_task_queue *queue = ams_task_queue_create(arena, &(ams_task_list){.count = 4}, 1, 4);
    assert_int_equal(ams_task_queue_take(queue, 1, 0).count, 1);
    assert_int_equal(ams_task_queue_take(queue, 1, 1).count, 0);
    assert_int_equal(ams_task_queue_take(queue, 1, 0).count, 1);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_wanted_task_is_dealt_once),
        cmocka_unit_test(chunks_start_at_whole_grains),
        cmocka_unit_test(the_last_divisible_grains_go_singly_with_their_costliest_tasks_first),
        cmocka_unit_test(costly_lists_go_first),
        cmocka_unit_test(measured_times_overrule_a_wrong_guess),
        cmocka_unit_test(chunks_follow_measured_time_within_the_memory_bound),
        cmocka_unit_test(the_environment_can_force_a_size),
        cmocka_unit_test(the_last_tasks_wait_for_an_idle_rank),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
