#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "check.h"
#include "store/hdf.h"

enum { SIZE = 5 };
static const ams_field FIELDS[] = {
    {.name = "one", .width = 1}, {.name = "none"}, {.name = "grid", .rows = 2, .width = 2}};

static void remove_file(void *path) {
    unlink(path);
}

static const char *temporary_path(ams_arena *arena) {
    char *path = ams_format(arena, "%s/amstudy-store-XXXXXX", P_tmpdir);
    close(mkstemp(path));
    ams_arena_defer(arena, remove_file, path);
    return path;
}

/* Makes a file with one table, and opens that for writing. */
static ams_stored_table *create_table(ams_arena *arena, const char *path, const ams_hash *hashes,
                                      size_t count) {
    ams_error err;
    ams_store *store;
    ams_stored_table *table;
    const ams_table_layout layout = {"/a/b", count, hashes, FIELDS, AMS_COUNT_OF(FIELDS)};
    assert_int_equal(ams_record_size(&layout), SIZE);
    assert_ok(
        ams_store_create(path, &(ams_layout){.tables = &layout, .table_count = 1}, nullptr, &err));
    assert_ok(ams_store_open_writable(arena, path, MPI_COMM_NULL, &store, &err));
    assert_ok(ams_store_table(store, "/a/b", &table, &err));
    return table;
}

TEST(constants_come_back_as_they_were) {
    AMS_SCRATCH(arena);
    const char *path = temporary_path(arena);
    double values[] = {1, NAN, -0.0, 4, 5, 6};
    const char *texts[] = {"Porosität", "", "not UTF-8: \xb0"};
    const ams_constant constants[] = {{"/data/x", AMS_FLOAT64, values, 2, 3, {texts, texts, 3}},
                                      {"/data/empty", AMS_FLOAT64, .cols = 3},
                                      {"/texts", AMS_STRING, texts, .rows = 3},
                                      {"/no_texts", AMS_STRING, .values = texts}};
    const ams_layout layout = {constants, .constant_count = 4, .isa = AMS_ISA_AVX2};
    ams_error err;
    ams_store *store;
    ams_matrix numbers;
    const char **read;
    size_t count;
    assert_ok(ams_store_create(path, &layout, nullptr, &err));
    assert_ok(ams_store_open(arena, path, &store, &err));
    assert_int_equal(ams_store_isa(store), AMS_ISA_AVX2);
    assert_ok(ams_store_numbers(arena, store, "/data/x", &numbers, &err));
    assert_memory_equal(numbers.at, values, sizeof values);
    assert_ok(ams_store_numbers(arena, store, "/data/empty", &numbers, &err));
    assert_true(numbers.rows == 0 && numbers.cols == 3);
    assert_ok(ams_store_texts(arena, store, "/texts", &read, &count, &err));
    for (size_t i = 0; i < 3; i++)
        assert_string_equal(read[i], texts[i]);
    assert_ok(ams_store_texts(arena, store, "/no_texts", &read, &count, &err));
    assert_int_equal(count, 0);
    assert_fails(ams_store_numbers(arena, store, "/texts", &numbers, &err), AMS_BAD_INPUT,
                 "/texts");
}

TEST(every_task_has_a_state) {
    AMS_SCRATCH(arena);
    ams_stored_table *table = create_table(arena, temporary_path(arena), (ams_hash[]){7, 8, 9}, 3);
    const double written[2 * SIZE] = {1, 2, 3, 4, 5};
    double records[3][SIZE];
    ams_task_state states[3];
    const char *reason;
    ams_error err;
    assert_ok(ams_table_write(table, 1, 2, written, (const char *[]){nullptr, "diverged"}, &err));
    assert_ok(ams_table_read(table, 0, 3, *records, states, &err));
    assert_true(states[0] == AMS_PENDING && states[1] == AMS_DONE && states[2] == AMS_TASK_FAILED);
    assert_memory_equal(records[1], written, sizeof records[1]);
    assert_true(isnan(records[0][0]) && isnan(records[2][SIZE - 1]));
    assert_ok(ams_table_reason(arena, table, 2, &reason, &err));
    assert_string_equal(reason, "diverged");
}

TEST(a_long_table_keeps_the_reason_of_every_failed_task) {
    AMS_SCRATCH(arena);
    enum { COUNT = 40000 };
    ams_stored_table *table =
        create_table(arena, temporary_path(arena), ams_new(arena, ams_hash, COUNT), COUNT);
    const char *const reasons[] = {"too hot", "too cold", "too fast"};
    ams_error err;
    for (size_t task = 0; task < COUNT; task += 1000)
        assert_ok(ams_table_write(table, task, 1, (double[SIZE]){0}, &reasons[task % 3], &err));
    for (size_t task = 0; task < COUNT; task += 1000) {
        const char *reason;
        assert_ok(ams_table_reason(arena, table, task, &reason, &err));
        assert_string_equal(reason, reasons[task % 3]);
    }
}

TEST(a_corrupt_reason_is_rejected) {
    AMS_SCRATCH(arena);
    const char *path = temporary_path(arena), *reason;
    ams_error err;
    ams_store *store;
    ams_stored_table *table = create_table(arena, path, (ams_hash[]){7}, 1);
    assert_ok(ams_table_write(table, 0, 1, (double[SIZE]){}, (const char *[]){"diverged"}, &err));
    const hid_t file = H5Fopen(path, H5F_ACC_RDONLY, ams_hdf_access(arena));
    const hid_t dataset = H5Dopen2(file, "/a/b/reason", H5P_DEFAULT);
    FILE *stream = fopen(path, "r+");
    fseek(stream, (long)(H5Dget_offset(dataset) + sizeof(uint32_t)), SEEK_SET);
    fputc('d' ^ 1, stream);
    fclose(stream);
    H5Dclose(dataset);
    H5Fclose(file);
    assert_ok(ams_store_open(arena, path, &store, &err));
    ams_store_reject_corrupt_records(store);
    assert_ok(ams_store_table(store, "/a/b", &table, &err));
    assert_fails(ams_table_reason(arena, table, 0, &reason, &err), AMS_BAD_INPUT, "/a/b/reason");
}

static void write_donor(const char *path) {
    AMS_SCRATCH(arena);
    ams_stored_table *table = create_table(arena, path, (ams_hash[]){10, 11, 12, 13, 10}, 5);
    const double records[4][SIZE] = {{10}, {11}, {12}, {13}};
    ams_error err;
    assert_ok(ams_table_write(table, 0, 4, *records, (const char *[4]){[3] = "failed"}, &err));
}

TEST(a_new_file_inherits_finished_records_by_key_and_size) {
    AMS_SCRATCH(arena);
    const char *path = temporary_path(arena);
    write_donor(path);
    chmod(path, 0640);
    const ams_hash hashes[] = {12, 99, 10, 11, 13, 10};
    const ams_table_layout tables[] = {{"/moved", 6, hashes, FIELDS, 3},
                                       {"/narrower", 6, hashes, FIELDS, 1},
                                       {"/empty", 0, nullptr, nullptr, 0}};
    ams_error err;
    ams_store *previous_store, *store;
    ams_stored_table *table;
    double records[6][SIZE];
    ams_task_state states[6];
    assert_ok(ams_store_open(arena, path, &previous_store, &err));
    assert_ok(ams_store_create(path, &(ams_layout){.tables = tables, .table_count = 3},
                               previous_store, &err));
    assert_ok(ams_store_open(arena, path, &store, &err));
    assert_ok(ams_store_table(store, "/moved", &table, &err));
    assert_ok(ams_table_read(table, 0, 6, *records, states, &err));
    for (size_t i = 0; i < 6; i++) {
        assert_int_equal(states[i], hashes[i] <= 12 ? AMS_DONE : AMS_PENDING);
        assert_true(states[i] != AMS_DONE || records[i][0] == (double)hashes[i]);
    }
    assert_ok(ams_store_table(store, "/narrower", &table, &err));
    assert_ok(ams_table_read(table, 0, 1, nullptr, states, &err));
    assert_int_equal(states[0], AMS_PENDING);
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0640);
}

static void set_version(const char *path, int version) {
    const hid_t file = H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT);
    const hid_t attribute = H5Aopen(file, "format_version", H5P_DEFAULT);
    H5Awrite(attribute, H5T_NATIVE_INT, &version);
    H5Aclose(attribute);
    H5Fclose(file);
}

TEST(other_files_get_a_plain_message) {
    AMS_SCRATCH(arena);
    const char *path = temporary_path(arena);
    ams_error err;
    ams_store *store;
    assert_fails(ams_store_open(arena, "/no/such.h5", &store, &err), AMS_BAD_INPUT, "No such file");
    assert_fails(ams_store_open(arena, path, &store, &err), AMS_BAD_INPUT, "is not an amstudy");
    write_donor(path);
    assert_true(ams_store_recognises(path));
    assert_int_equal(truncate(path, 3000), 0);
    assert_fails(ams_store_open(arena, path, &store, &err), AMS_BAD_INPUT, "truncated");
    write_donor(path);
    set_version(path, AMS_FORMAT_VERSION + 1);
    assert_fails(ams_store_open(arena, path, &store, &err), AMS_BAD_INPUT, "newer");
    path = temporary_path(arena);
    H5Fclose(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    assert_fails(ams_store_open(arena, path, &store, &err), AMS_BAD_INPUT, "HDF5, but not");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_come_back_as_they_were),
        cmocka_unit_test(every_task_has_a_state),
        cmocka_unit_test(a_long_table_keeps_the_reason_of_every_failed_task),
        cmocka_unit_test(a_corrupt_reason_is_rejected),
        cmocka_unit_test(a_new_file_inherits_finished_records_by_key_and_size),
        cmocka_unit_test(other_files_get_a_plain_message),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
