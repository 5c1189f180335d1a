#include "check.h"

#include <unistd.h>

#include "base/capacity.h"
#include "base/unicode.h"
#include "io/csv/csv.h"
#include "io_fixture.h"

static ams_csv_table parse(ams_arena *arena, const char *text) {
    ams_error err;
    ams_csv_table csv;
    if (ams_csv_parse(arena, text, "t.csv", &csv, &err) != AMS_OK)
        fail_msg("%s\n%s", err.message, text);
    return csv;
}

/* The table as a plain CSV file. */
static const char *rewrite(ams_arena *arena, const ams_csv_table *csv, ams_dialect dialect) {
    ams_error err;
    FILE *file = temporary_file(arena);
    ams_csv_writer *writer = ams_csv_writer_create(arena, file, dialect);
    for (size_t col = 0; col < csv->cols; col++)
        ams_csv_put_text(writer, csv->headers[col]);
    ams_csv_end_row(writer);
    for (size_t row = 0; row < csv->rows; row++) {
        for (size_t col = 0; col < csv->cols; col++)
            ams_csv_put_cell(writer, csv, row, col);
        ams_csv_end_row(writer);
    }
    assert_ok(ams_csv_finish(writer, &err));
    return contents_of(arena, file);
}

static void assert_reads_as(const char *text, const char *plain) {
    AMS_SCRATCH(arena);
    const ams_csv_table csv = parse(arena, text);
    const char *actual = rewrite(arena, &csv, AMS_PLAIN_CSV);
    if (strcmp(actual, plain) != 0)
        fail_msg("this:\n%s\nwas read as:\n%s", text, actual);
}

TEST(one_table_however_saved) {
    static const char *const files[] = {
        "x,y,z\n1.5,2,30\n4,0.25,60",
        "x;y;z\r\n1,5;2;30\r\n4;0,25;60\r\n",
        "x\ty\tz\r1.5\t2\t30\r4\t0.25\t60\r",
        "x|y|z\n1.5|2|30\n4|0.25|60\n",
        "\xEF\xBB\xBF\"x\",\"y\",\"z\"\n\"1,5\",\"2\",\"30\"\n\"4\",\"0,25\",\"60\"\n",
        "sep=;\nx;y;z\n1.5;2;30\n4;0.25;60\n",
        " x , y\u00A0, z\n\n1.5 ,2\xA0, 30\n,,\n4, 0.25, 60\n\n",
        "# it's 5\" wide, \"roughly\nx,y,z\n# a,\"b\n1.5,2,30\n# 7,8,9\n#note\n4,0.25,60\n",
        "Trial 7, May\n\nx,y,z\n1.5,2,30\n4,0.25,60\n\nMeasured by the lab\n",
        "Trial;;\nOperator:;Kim;\nBuild;3;\n;;\nx;y;z\n1,5;2;30\n4;0,25;60\n",
        "Inputs,,Outputs\nx,y,z\n1.5,2,30\n4,0.25,60\n",
        "x,y,z,,\n1.5,2,30,,\n4,0.25,60,,\n",
        "x,y,z\n1.5,2,30,\n4,0.25,60\n",
        "# made by a script\n# x,y,z\n1.5,2,30\n4,0.25,60\n",
        "# all, of, it\nx,y,z\n1.5,2,30\nx,y,z\n4,0.25,=\"60\"\n",
    };
    for (size_t i = 0; i < AMS_COUNT_OF(files); i++)
        assert_reads_as(files[i], "x,y,z\n1.5,2,30\n4,0.25,60\n");
}

TEST(rows_that_only_look_special) {
    static const char *const cases[][2] = {
        {"id,x\n#1,5\nB2,6\n#C3,7\n", "id,x\n\"#1\",5\nB2,6\n\"#C3\",7\n"},
        {"id,x\n#1 top,5\n#2 was lost, sadly\n", "id,x\n\"#1 top\",5\n"},
        {"#,x\n# 1,5\n# 2,6\n", "\"#\",x\n\"# 1\",5\n\"# 2\",6\n"},
        {"id,P,v\n,W,[mm/s]\nA,1,2\n", "id,P (W),v [mm/s]\nA,1,2\n"},
        {"P, W;v, mm/s\n1,5;2,5\n", "\"P, W\",\"v, mm/s\"\n1.5,2.5\n"},
        {"id,x,y\nA,failed,failed\nB,1,2\n", "id,x,y\nA,failed,failed\nB,1,2\n"},
        {",x,y\n0,1,2\n", ",x,y\n0,1,2\n"},
        {",x,,y,\n,1,,2,\n", ",x,,y\n,1,,2\n"},
        {"x,2024,y\n1,2,3\n", "x,2024,y\n1,2,3\n"},
        {"x,y,note\n1,2\n3,4,warped\n", "x,y,note\n1,2,\n3,4,warped\n"},
        {"x,y,z\n210,30,0.1\n220,35\n", "x,y,z\n210,30,0.1\n220,35,\n"},
        {"mode,x\nmax,1\nmin,2\nmax,3\n", "mode,x\nmax,1\nmin,2\nmax,3\n"},
        {"x,note\n1,5\" bed\n2,\"a,\nb\"\n", "x,note\n1,\"5\"\" bed\"\n2,\"a,\nb\"\n"},
        {"x,y\n", "x,y\n"},
        {"x\n1\n2\n", "x\n1\n2\n"},
    };
    for (size_t i = 0; i < AMS_COUNT_OF(cases); i++)
        assert_reads_as(cases[i][0], cases[i][1]);
}

TEST(lines_and_dialect_are_kept) {
    AMS_SCRATCH(arena);
    const ams_csv_table csv =
        parse(arena, "\xEF\xBB\xBFT\r\n\r\nx;y\r\n1,5;\"a\r\nb\"\r\n\r\n2;c\r\n");
    assert_int_equal(csv.header_line, 3);
    assert_int_equal(csv.lines[0], 4);
    assert_int_equal(csv.lines[1], 7);
    assert_string_equal(rewrite(arena, &csv, csv.dialect),
                        "\xEF\xBB\xBFx;y\r\n1,5;\"a\nb\"\r\n2;c\r\n");
}

TEST(what_would_be_misread_is_refused) {
    static const char *const cases[][2] = {
        {"x,y\n1,2\n1,5,2\n", "t.csv:3: the row that ends with '2' has 3 cells"},
        {"x,y,z\n1,2,\n1,5,2,\n", "t.csv:3: the row that ends with '2' has 4 cells"},
        {"x,y\n1,5,2,5\n2,5,3,5\n", "decimal comma"},
        {"x,y,z\n210,30,0.1\n220,0.12\n", "t.csv:3: the row that ends with '0.12' has 2 of"},
        {"id,x\nA,1\nB,3\nMean,2\n", "t.csv:4: the row 'Mean' looks like a summary"},
        {"id,x\nA,1\nTotal:,1\nB,3\n", "t.csv:3: the row 'Total:'"},
        {"id,x\nA,1\nB,3\nAverage of all,2\n", "the row 'Average of all'"},
        {"id,x\nA,1\nB,3\nMax,3\n", "the row 'Max'"},
        {"x,y\n1,\"a\n2,b\n", "t.csv:2: a cell opens with a quote"},
        {"x,y,note\n1,2,\"\n3,4,\"\n", "t.csv:2: a quote"},
        {"1,2\n3,4\n", "has no header"},
        {"1,2\nx,y\n3,4\n", "t.csv:1: this row has numbers"},
        {"x y\n1 2\n", "only spaces"},
        {"\n\n", "is empty"},
        {"PK\3\4", "workbook"},
        {"\xD0\xCF\x11\xE0", "workbook"},
        {"\xFF\xFEx", "UTF-16"},
    };
    AMS_SCRATCH(arena);
    ams_error err;
    ams_csv_table csv;
    for (size_t i = 0; i < AMS_COUNT_OF(cases); i++)
        assert_fails(ams_csv_parse(arena, cases[i][0], "t.csv", &csv, &err), AMS_BAD_INPUT,
                     cases[i][1]);
    assert_fails(ams_csv_read(arena, save_bytes(arena, "x\0,\0", 4), &csv, &err), AMS_BAD_INPUT,
                 "UTF-16");
    assert_fails(ams_csv_read(arena, "absent.csv", &csv, &err), AMS_BAD_INPUT, "cannot open");
    assert_fails(ams_csv_read(arena, ".", &csv, &err), AMS_BAD_INPUT, "cannot read");
}

TEST(limits) {
    AMS_SCRATCH(arena);
    ams_error err;
    ams_csv_table csv;
    const char *header = "x";
    for (int i = 1; i < AMS_MAX_COLUMNS; i++)
        header = ams_format(arena, "%s,x", header);
    assert_int_equal(parse(arena, header).cols, AMS_MAX_COLUMNS);
    assert_fails(ams_csv_parse(arena, ams_format(arena, "%s,x", header), "t", &csv, &err),
                 AMS_BAD_INPUT, "limit of 1000");
    FILE *sparse = temporary_file(arena);
    assert_int_equal(ftruncate(fileno(sparse), AMS_MAX_FILE_BYTES + 1), 0);
    assert_fails(ams_csv_read(arena, path_of(arena, sparse), &csv, &err), AMS_BAD_INPUT,
                 "limit of 1024 MiB");
}

/* The fault on its second line is never reached. */
TEST(far_too_many_rows_are_refused_before_any_is_split) {
    AMS_SCRATCH(arena);
    ams_error err;
    ams_csv_table csv;
    const size_t size = 2 * (size_t)(AMS_MAX_ROWS + AMS_MAX_ROWS / 100);
    char *text = ams_new(arena, char, size + 1);
    for (size_t i = 0; i < size; i++)
        text[i] = i % 2 ? '\n' : '1';
    memset(text + 2, ',', 2 * AMS_MAX_COLUMNS);
    assert_fails(ams_csv_parse(arena, text, "t", &csv, &err), AMS_BAD_INPUT,
                 "more rows than the limit of 10000000");
}

static const char *written(ams_arena *arena, ams_dialect dialect, double value, int digits) {
    ams_error err;
    char *text = ams_new(arena, char, 64);
    FILE *file = fmemopen(text, 64, "w");
    ams_arena_defer(arena, close_file, file);
    ams_csv_writer *writer = ams_csv_writer_create(arena, file, dialect);
    ams_csv_put_number(writer, value, digits);
    assert_ok(ams_csv_finish(writer, &err));
    return text;
}

TEST(numbers_are_written_as_people_expect) {
    AMS_SCRATCH(arena);
    assert_string_equal(written(arena, AMS_PLAIN_CSV, NAN, 6), "");
    assert_string_equal(written(arena, AMS_PLAIN_CSV, -0.0, 6), "0");
    assert_string_equal(written(arena, AMS_PLAIN_CSV, 0.99999996, 6), "1");
    assert_string_equal(written(arena, AMS_PLAIN_CSV, 12345678, 3), "12300000");
    assert_string_equal(written(arena, AMS_PLAIN_CSV, -0.00125, 6), "-0.00125");
    assert_string_equal(written(arena, AMS_PLAIN_CSV, 1.5e-7, 6), "1.5e-07");
    assert_string_equal(written(arena, (ams_dialect){';', ',', false, false}, 1.234, 6), "1,2340");
    assert_string_equal(written(arena, (ams_dialect){',', ',', false, false}, 0.5, 6), "\"0,5\"");
}

TEST(numbers_round_as_printf_does) {
    ams_random random = {2, 0};
    for (int i = 0; i < 100000; i++) {
        AMS_SCRATCH(arena);
        const int digits = 1 + i % 17;
        const double scale = pow(10, (double)ams_random_below(&random, 60) - 30);
        const double value = scale * (i % 3 ? ams_random_normal(&random) : 5.0 * (i % 2001));
        const char *ours = written(arena, AMS_PLAIN_CSV, value, digits);
        if (strtod(ours, nullptr) != strtod(ams_format(arena, "%.*g", digits, value), nullptr))
            fail_msg("%.17g to %d digits is not %s", value, digits, ours);
    }
}

TEST(formulas_stay_text) {
    assert_reads_as("a,b,c,d\n=1+1,@x,-2+3,-2\n", "a,b,c,d\n'=1+1,'@x,'-2+3,-2\n");
}

TEST(a_full_disk_is_reported) {
    AMS_SCRATCH(arena);
    ams_error err;
    FILE *full = fopen("/dev/full", "w");
    assert_non_null(full);
    ams_arena_defer(arena, close_file, full);
    ams_csv_writer *writer = ams_csv_writer_create(arena, full, AMS_PLAIN_CSV);
    ams_csv_put_text(writer, "x");
    ams_csv_end_row(writer);
    assert_fails(ams_csv_finish(writer, &err), AMS_FAILED, "No space");
}

TEST(any_text_reads_back) {
    enum { ROWS = 4 };
    for (ams_hash seed = 0; seed < 3000; seed++) {
        AMS_SCRATCH(arena);
        ams_random random = {seed, 0};
        const char *cells[3 * (ROWS + 1)] = {"id", "x", "note"};
        for (size_t i = 3; i < AMS_COUNT_OF(cells); i++) {
            const char *text = i % 3 == 1 ? "25" : random_text(arena, &random);
            cells[i] = ams_trimmed(arena, text, strlen(text));
        }
        FILE *file = temporary_file(arena);
        const ams_dialect dialect = {",;\t"[seed % 3], '.', seed % 2, seed % 5 == 0};
        ams_csv_writer *writer = ams_csv_writer_create(arena, file, dialect);
        for (size_t i = 0; i < AMS_COUNT_OF(cells); i++) {
            ams_csv_put_text(writer, cells[i]);
            if (i % 3 == 2)
                ams_csv_end_row(writer);
        }
        const char *text = contents_of(arena, file);
        const ams_csv_table csv = parse(arena, text);
        if (csv.rows != ROWS || csv.cols != 3)
            fail_msg("%zu rows of %zu in:\n%s", csv.rows, csv.cols, text);
        for (size_t i = 3; i < AMS_COUNT_OF(cells); i++)
            assert_string_equal(csv.cells[i - 3], cells[i]);
    }
}

/* The separator is chosen from the first 64 KiB, which may end anywhere in a line. */
TEST(an_appended_file_may_begin_where_the_sample_ends) {
    enum { SAMPLE = 1 << 16, ROWS = SAMPLE / 4 - 4 };
    for (int shift = 0; shift < 16; shift++) {
        AMS_SCRATCH(arena);
        char *text = ams_new(arena, char, SAMPLE + 100), *end = text;
        end += sprintf(end, "a,b%*s\n", shift, "");
        for (int row = 0; row < ROWS; row++)
            end = stpcpy(end, "1,2\n");
        stpcpy(end, "\xEF\xBB\xBF"
                    "3,4.000000000000000000000000000000000000000000000000000\n");
        assert_int_equal(parse(arena, text).rows, ROWS + 1);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_appended_file_may_begin_where_the_sample_ends),
        cmocka_unit_test(one_table_however_saved),
        cmocka_unit_test(rows_that_only_look_special),
        cmocka_unit_test(lines_and_dialect_are_kept),
        cmocka_unit_test(what_would_be_misread_is_refused),
        cmocka_unit_test(limits),
        cmocka_unit_test(far_too_many_rows_are_refused_before_any_is_split),
        cmocka_unit_test(numbers_are_written_as_people_expect),
        cmocka_unit_test(numbers_round_as_printf_does),
        cmocka_unit_test(formulas_stay_text),
        cmocka_unit_test(a_full_disk_is_reported),
        cmocka_unit_test(any_text_reads_back),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
