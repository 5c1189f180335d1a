#include "base/cache.h"
#include "base/column.h"
#include "base/text.h"
#include "check.h"
#include "numerics/sampling.h"

static void mark_released(void *released) {
    *(bool *)released = true;
}

TEST(arenas_align_zero_grow_and_release) {
    bool released = false;
    {
        AMS_SCRATCH(arena);
        size_t *items = nullptr, count = 0;
        for (size_t i = 0; i < 1000; i++)
            AMS_APPEND(arena, items, count, i * i);
        for (size_t i = 0; i < 1000; i++)
            assert_int_equal(items[i], i * i);
        const double *block = ams_new(arena, double, 3);
        assert_int_equal((uintptr_t)block % 64, 0);
        assert_true(block[2] == 0);
        ams_arena_defer(arena, mark_released, &released);
        assert_false(released);
    }
    assert_true(released);
}

TEST(statistics_and_sorting_pass_over_missing_values) {
    AMS_SCRATCH(arena);
    double values[] = {4, NAN, 2, 9, 2, 3};
    const ams_column_stats stats = ams_matrix_stats((ams_matrix){values, 6, 1}, 0);
    assert_int_equal(stats.count, 5);
    assert_close(stats.mean, 4, 1e-15);
    assert_close(stats.sd, sqrt(34.0 / 4), 1e-15);
    assert_true(stats.range.lo == 2 && stats.range.hi == 9);
    const size_t order[] = {2, 4, 5, 0, 3, 1};
    assert_memory_equal(ams_argsort(arena, values, 6), order, sizeof order);
}

TEST(keys_tell_values_and_their_places_apart) {
    ams_hash (*const hashes[])(ams_hash, const double *, size_t) = {ams_hash_add_numbers,
                                                                    ams_hash_add_array};
    const double plain[] = {0, NAN, 1, 2}, alike[] = {-0.0, -NAN, 1, 2}, swapped[] = {0, NAN, 2, 1};
    for (size_t i = 0; i < AMS_COUNT_OF(hashes); i++) {
        const ams_hash hash = hashes[i](7, plain, 4);
        assert_true(hash == hashes[i](7, alike, 4));
        assert_true(hash != hashes[i](7, swapped, 4));
        assert_true(hash != hashes[i](7, plain, 3));
        assert_true(hash != hashes[i](8, plain, 4));
    }
}

TEST(normal_draws_have_the_normal_moments) {
    enum { DRAWS = 100000 };
    ams_random random = {7, 0};
    double sum = 0, squares = 0, fourths = 0;
    for (size_t i = 0; i < DRAWS; i++) {
        const double z = ams_random_normal(&random);
        sum += z;
        squares += z * z;
        fourths += z * z * z * z;
    }
    assert_close(sum / DRAWS, 0, 0.01);
    assert_close(squares / DRAWS, 1, 0.02);
    assert_close(fourths / DRAWS, 3, 0.1);
}

TEST(designs_fill_every_stratum_and_maximin_spreads) {
    AMS_SCRATCH(arena);
    enum { POINTS = 16 };
    const ams_matrix points = ams_matrix_zeros(arena, POINTS, 2);
    for (ams_sampling method = AMS_LHS; method <= AMS_SOBOL; method++) {
        ams_sample(method, 3, points);
        for (size_t j = 0; j < points.cols; j++) {
            unsigned strata = 0;
            for (size_t i = 0; i < POINTS; i++)
                strata |= 1U << (unsigned)(ams_row(points, i)[j] * POINTS);
            assert_int_equal(strata, 0xffff);
        }
    }
    ams_sample(AMS_MAXIMIN, 3, points);
    assert_true(closest_pair(points) >= sqrt(10) / POINTS - 1e-12);
}

TEST(a_full_memo_forgets_but_never_lies) {
    AMS_SCRATCH(arena);
    ams_cache *cache = ams_cache_create(arena, 4096);
    size_t hits = 0;
    for (ams_hash hash = 0; hash < 1000; hash++)
        ams_cache_put(cache, hash, &(double){(double)hash}, 1);
    for (ams_hash hash = 0; hash < 1000; hash++) {
        double value = (double)hash;
        hits += ams_cache_get(cache, hash, &value, 1);
        assert_true(value == (double)hash);
    }
    assert_in_range(hits, 1, 32);
}

TEST(labels_and_names_forgive_spelling) {
    AMS_SCRATCH(arena);
    const char *const names[] = {"network", "design"};
    assert_true(ams_label_code(" Gr\xc3\xbcn ") == ams_label_code("GR\xdcN"));
    assert_true(ams_label_code("a") != ams_label_code("b"));
    assert_string_equal(ams_suggest_name(arena, "netwrok", names, 2), "did you mean 'network'?");
    assert_string_equal(ams_suggest_name(arena, "x", names, 2), "use one of: network, design");
}

TEST(hash_map_keeps_the_first_value_of_each_key) {
    AMS_SCRATCH(arena);
    ams_hash_map map = {};
    assert_true(ams_hash_map_find(&map, 0) == AMS_KEY_ABSENT);
    for (size_t i = 0; i < 2000; i++)
        assert_int_equal(ams_hash_map_insert(arena, &map, i % 1000 << 32, i), i % 1000);
    assert_int_equal(map.count, 1000);
    for (size_t i = 0; i < 1000; i++) {
        assert_int_equal(ams_hash_map_find(&map, i << 32), i);
        assert_true(ams_hash_map_find(&map, (i << 32) + 1) == AMS_KEY_ABSENT);
    }
}

TEST(label_codes_ignore_case_and_normalisation_in_any_script) {
    assert_true(ams_label_code("Gr\u00FCn") == ams_label_code("GRU\u0308N"));
    assert_true(ams_label_code("Сталь") == ams_label_code("СТАЛЬ"));
    assert_true(ams_label_code("\u212B") == ams_label_code("a\u030A"));
    assert_true(ams_label_code("Gr\u00FCn") != ams_label_code("Grun"));
}

/* The codes are those in a results file of 0.2.0. */
TEST(stored_label_codes_stay_valid) {
    AMS_SCRATCH(arena);
    assert_true(ams_label_code("PLA") == 237905685127230.0);
    assert_true(ams_label_code("Grün") == 221320978271450.0);
    ams_labels labels = {};
    ams_labels_put(arena, &labels, 175039358946423.0, "Сталь");
    ams_labels_pin(arena, &labels);
    assert_true(ams_labels_add(arena, &labels, "сталь") == 175039358946423.0);
    assert_int_equal(labels.count, 1);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arenas_align_zero_grow_and_release),
        cmocka_unit_test(statistics_and_sorting_pass_over_missing_values),
        cmocka_unit_test(keys_tell_values_and_their_places_apart),
        cmocka_unit_test(normal_draws_have_the_normal_moments),
        cmocka_unit_test(designs_fill_every_stratum_and_maximin_spreads),
        cmocka_unit_test(a_full_memo_forgets_but_never_lies),
        cmocka_unit_test(labels_and_names_forgive_spelling),
        cmocka_unit_test(hash_map_keeps_the_first_value_of_each_key),
        cmocka_unit_test(label_codes_ignore_case_and_normalisation_in_any_script),
        cmocka_unit_test(stored_label_codes_stay_valid),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
