#include "io/csv/data_rows.h"

#include <math.h>
#include <string.h>

#include "base/capacity.h"
#include "base/matrix.h"
#include "base/unicode.h"
#include "io/csv/cell.h"

#define SUMMARY_WORDS                                                                              \
    "mean|means|average|averages|avg|median|total|totals|subtotal|grand_total|sum|summary|"        \
    "overall|stdev|stddev|std_dev|st_dev|standard_deviation|variance|mittelwert|summe|gesamt|"     \
    "durchschnitt|moyenne|promedio"
/* These could be labels too, so they count only in the last row, and if new to their column. */
#define POSSIBLE_SUMMARY_WORDS "min|max|minimum|maximum|sd|std|count|ø"

typedef struct {
    const ams_records *records;
    const ams_record *header;
    ams_body body;
    ams_range *ranges; /* [header's extent]: of the numbers in complete rows, once needed */
} table;

static bool same_cells(const ams_records *records, const ams_record *a, const ams_record *b) {
    if (!b || a->extent != b->extent)
        return false;
    for (int col = 0; col < a->extent; col++)
        if (strcmp(ams_record_cell(records, a, col), ams_record_cell(records, b, col)) != 0)
            return false;
    return true;
}

/* Files that were joined repeat their header: as it stands, or as `suggest` writes it. */
static bool repeats_header(const ams_records *records, ams_heading heading, const ams_record *row) {
    if (same_cells(records, row, heading.header) || same_cells(records, row, heading.units))
        return true;
    if (row->extent != heading.header->extent || !(heading.units || heading.header->hashed) ||
        ams_cell_is_numeric(ams_record_cell(records, row, row->extent - 1)))
        return false;
    AMS_SCRATCH(scratch);
    int col = 0;
    while (col < row->extent && !strcmp(ams_record_cell(records, row, col),
                                        ams_heading_header(scratch, records, heading, col)))
        col++;
    return col == row->extent;
}

/* A row of numbers above the header would be dropped as a title. */
static ams_status check_titles(const table *t, ams_error *err) {
    for (const ams_record *title = t->records->items; title < t->header; title++) {
        if (title->extent < t->header->extent || ams_record_is_comment(t->records, title))
            continue;
        const int numbers = ams_record_numbers(t->records, title);
        if (numbers > 1 || (numbers == 1 && title->filled > 2))
            return ams_fail(err, AMS_BAD_INPUT,
                            "%s:%d: this row has numbers, but the header seems to be line %d; "
                            "name every column above the data, or start this line with '# '",
                            t->records->path, title->line, t->header->line);
    }
    return AMS_OK;
}

static bool is_new_label(const table *t, int col, const char *text) {
    for (size_t i = 0; i + 1 < t->body.count; i++)
        if (ams_same_text(text, ams_record_cell(t->records, t->body.rows[i], col)))
            return false;
    return true;
}

static bool is_summary(const table *t, int col, const char *label, bool last) {
    AMS_SCRATCH(scratch);
    const size_t length = strcspn(label, "(0123456789"); /* "Mean (n = 5)", but not "Sum 2" */
    if (ams_is_digit(label[length]))
        return false;
    char *words = ams_text_normalize_words(scratch, label, length);
    if (ams_is_one_of(words, SUMMARY_WORDS))
        return true;
    if (!last || !is_new_label(t, col, label))
        return false;
    if (ams_is_one_of(words, POSSIBLE_SUMMARY_WORDS))
        return true;
    words[strcspn(words, "_")] = '\0'; /* "Average of all" */
    return ams_is_one_of(words, SUMMARY_WORDS);
}

static ams_status check_summary(const table *t, size_t index, ams_error *err) {
    const ams_record *row = t->body.rows[index];
    int col = 0;
    while (col < row->extent && !*ams_record_cell(t->records, row, col))
        col++;
    const char *label = ams_record_cell(t->records, row, col);
    if (is_summary(t, col, label, index > 1 && index + 1 == t->body.count))
        return ams_fail(err, AMS_BAD_INPUT,
                        "%s:%d: the row '%.80s' looks like a summary of other rows; delete it or "
                        "start its line with '# ', or rename it if it is data",
                        t->records->path, row->line, label);
    return AMS_OK;
}

/* Two stray quotes, such as ditto marks, make one cell of all the rows between them. */
static ams_status check_quotes(const table *t, const ams_record *row, ams_error *err) {
    for (int col = 0; row->multiline && col < row->extent; col++) {
        const char *text = ams_record_cell(t->records, row, col);
        int separators = 0, before_digits = 0;
        for (const char *at = text; (at = strchr(at, t->records->separator)); at++) {
            separators++;
            before_digits += ams_is_digit(at[1 + strspn(at + 1, " -")]);
        }
        if (separators + 1 >= t->header->extent && 2 * (before_digits + 1) > separators &&
            before_digits > 0)
            return ams_fail(err, AMS_BAD_INPUT,
                            "%s:%d: a quote (\") opens a cell that runs on over the next row; "
                            "remove it, or close it on the same line",
                            t->records->path, row->line);
    }
    return AMS_OK;
}

static double number_at(const table *t, const ams_record *row, int col) {
    const ams_cell cell = ams_cell_parse(ams_record_cell(t->records, row, col), '.');
    return cell.kind == AMS_CELL_TEXT ? NAN : ams_numeral_to_double(cell.number);
}

/* Each column's range, widened on both sides by its own span; NaN where it has no numbers. */
static ams_range *measure_ranges(ams_arena *arena, const table *t) {
    ams_range *ranges = ams_new(arena, ams_range, (size_t)t->header->extent);
    for (int col = 0; col < t->header->extent; col++) {
        double lo = NAN, hi = NAN;
        for (size_t i = 0; i < t->body.count; i++)
            if (t->body.rows[i]->width >= t->header->extent || col + 1 < t->body.rows[i]->width) {
                lo = fmin(lo, number_at(t, t->body.rows[i], col));
                hi = fmax(hi, number_at(t, t->body.rows[i], col));
            }
        const double margin = fmax(hi - lo, 0.5 * fabs(lo));
        ranges[col] = (ams_range){lo - margin, hi + margin};
    }
    return ranges;
}

/* A short row has either lost its empty last cells, or skipped one in the middle. It has skipped
 * none if its last value can only belong where it stands. */
static bool lines_up(const table *t, const ams_record *row) {
    const int last = row->width - 1;
    const double value = number_at(t, row, last);
    bool numbers_follow = false;
    for (int col = last + 1; col < t->header->extent; col++) {
        if (ams_within(value, t->ranges[col]))
            return false;
        numbers_follow |= !isnan(t->ranges[col].lo);
    }
    const bool text = isnan(value) && !ams_cell_is_missing(ams_record_cell(t->records, row, last));
    if (isnan(t->ranges[last].lo))
        return !numbers_follow || text;
    return isnan(value) ? !numbers_follow && !text
                        : !numbers_follow || ams_within(value, t->ranges[last]);
}

/* An unquoted decimal comma pushes a number into a last column that its neighbour leaves empty. */
static bool is_pushed(const table *t, const ams_record *row, const ams_record *neighbour) {
    return t->records->separator == ',' && row->width > neighbour->width &&
           row->width > t->header->width && row->extent > neighbour->extent &&
           row->extent - neighbour->extent == row->width - neighbour->width &&
           !isnan(number_at(t, row, row->extent - 1));
}

static ams_status check_width(ams_arena *scratch, table *t, size_t index, ams_error *err) {
    const ams_record *row = t->body.rows[index];
    const ams_record *neighbour = t->body.rows[index ? index - 1 : t->body.count - 1];
    const char *last = ams_record_cell(t->records, row, row->extent - 1);
    if (row->extent > t->header->width || is_pushed(t, row, neighbour))
        return ams_fail(err, AMS_BAD_INPUT,
                        "%s:%d: the row that ends with '%.80s' has %d cells, but the header on "
                        "line %d has %d; name every column, and put quotes around any cell that "
                        "holds a separator%s",
                        t->records->path, row->line, last, row->width, t->header->line,
                        t->header->width,
                        t->records->separator == ',' ? " or a decimal comma" : "");
    if (row->width >= t->header->extent)
        return AMS_OK;
    if (!t->ranges)
        t->ranges = measure_ranges(scratch, t);
    if (lines_up(t, row))
        return AMS_OK;
    return ams_fail(err, AMS_BAD_INPUT,
                    "%s:%d: the row that ends with '%.80s' has %d of the header's %d cells; keep "
                    "a separator for each empty cell, or start the line with '# ' if it is a note",
                    t->records->path, row->line, last, row->width, t->header->extent);
}

/* Leaves out lone cells of text under the last numbers, such as "Measured on 3 May". */
static void drop_footnotes(table *t) {
    size_t end = t->body.count;
    while (end > 0 && t->body.rows[end - 1]->filled == 1 &&
           !ams_record_numbers(t->records, t->body.rows[end - 1]))
        end--;
    if (end > 0 && ams_record_numbers(t->records, t->body.rows[end - 1]) && t->header->filled > 1)
        t->body.count = end;
}

/* When every row starts with "# ", those are ids, as in "# 1". */
static bool only_comments(const ams_records *records, size_t first) {
    for (size_t i = first; i < records->count; i++)
        if (!ams_record_is_comment(records, &records->items[i]))
            return false;
    return true;
}

/* Among ids such as "#1", a full row that starts with "# 2" may be a comment or a mistyped id. */
static ams_status check_commented_ids(const table *t, size_t first, ams_error *err) {
    bool hashed_ids = false;
    for (size_t i = 0; i < t->body.count; i++)
        hashed_ids |= *ams_record_cell(t->records, t->body.rows[i], 0) == '#';
    for (size_t i = first; hashed_ids && i < t->records->count; i++) {
        const ams_record *row = &t->records->items[i];
        const char *cell = ams_record_cell(t->records, row, 0);
        const char *id = strncmp(cell, "# ", 2) == 0 ? cell + 1 + strspn(cell + 1, " ") : "";
        if (row->hashed && row->width >= t->header->extent && strpbrk(id, "0123456789") &&
            !strpbrk(id, "# ") && ams_record_numbers(t->records, row) > 0)
            return ams_fail(err, AMS_BAD_INPUT,
                            "%s:%d: '%.80s' could be an id or the start of a comment; write "
                            "'#%.80s' to use the row, or '## %.80s' to leave it out",
                            t->records->path, row->line, cell, id, id);
    }
    return AMS_OK;
}

ams_status ams_body_find(ams_arena *arena, const ams_records *records, ams_heading heading,
                         ams_body *body, ams_error *err) {
    table t = {records, heading.header, {ams_new(arena, const ams_record *, records->count), 0}, 0};
    AMS_TRY(check_titles(&t, err));
    const bool ids = only_comments(records, heading.body);
    for (size_t i = heading.body; i < records->count; i++) {
        const ams_record *row = &records->items[i];
        const bool comment = ids ? row->filled == 1 || !ams_record_numbers(records, row)
                                 : ams_record_is_comment(records, row);
        if (!comment && !repeats_header(records, heading, row))
            t.body.rows[t.body.count++] = row;
    }
    if (!ids)
        AMS_TRY(check_commented_ids(&t, heading.body, err));
    drop_footnotes(&t);
    if (t.body.count > AMS_MAX_ROWS || t.body.count * (size_t)t.header->extent > AMS_MAX_FILE_BYTES)
        return ams_fail(err, AMS_BAD_INPUT, "%s has more rows than the limit of %d; split it",
                        records->path,
                        AMS_MIN(AMS_MAX_ROWS, AMS_MAX_FILE_BYTES / t.header->extent));
    for (size_t i = 0; i < t.body.count; i++) {
        AMS_TRY(check_quotes(&t, t.body.rows[i], err));
        AMS_TRY(check_summary(&t, i, err));
        AMS_TRY(check_width(arena, &t, i, err));
    }
    *body = t.body;
    return AMS_OK;
}
