#include "io/csv/header_row.h"

#include <string.h>

#include "base/text.h"
#include "base/unicode.h"
#include "io/csv/cell.h"

/* How much of a file is looked at. */
enum { SAMPLE_RECORDS = 1000, SAMPLE_BYTES = 1 << 16 };

static bool is_unit(const char *text) {
    return ams_unit_find(text) || *text == '(' || *text == '[' || ams_is_one_of(text, "unit|units");
}

static bool is_units_row(const ams_records *records, const ams_record *record) {
    int units = 0, others = 0;
    for (int col = 0; col < record->extent; col++) {
        const char *text = ams_record_cell(records, record, col);
        if (ams_cell_is_numeric(text))
            return false;
        if (!ams_cell_is_missing(text))
            ++*(is_unit(text) ? &units : &others);
    }
    return units > 0 && units >= others;
}

static bool holds_data(const ams_records *records, const ams_record *record) {
    return !ams_record_is_comment(records, record) && ams_record_numbers(records, record) > 0;
}

/* How far most rows of numbers reach; 0 if there are none. */
static int usual_extent(const ams_records *sample) {
    AMS_SCRATCH(scratch);
    int widest = 0, usual = 0;
    for (size_t i = 0; i < sample->count; i++)
        widest = AMS_MAX(widest, sample->items[i].extent);
    int *votes = ams_new(scratch, int, (size_t)widest + 1);
    for (size_t i = 0; i < sample->count; i++) {
        const int extent = sample->items[i].extent;
        if (holds_data(sample, &sample->items[i]) && ++votes[extent] >= votes[usual])
            usual = extent;
    }
    return usual;
}

/* Of two rows of text above the numbers, whether the later is the header. */
static bool displaces(const ams_records *sample, const ams_record *later,
                      const ams_record *earlier) {
    if (ams_record_is_comment(sample, later))
        return ams_record_is_comment(sample, earlier);
    if (is_units_row(sample, later) && !later->after_gap && 2 * earlier->filled > later->filled)
        return false;
    if (later->filled != earlier->filled)
        return later->filled > earlier->filled;
    const char *first = ams_record_cell(sample, earlier, 0);
    return ams_record_is_comment(sample, earlier) || (*first && first[strlen(first) - 1] == ':') ||
           (later->after_gap && !is_units_row(sample, later));
}

/* The fullest row of text that spans `extent` cells and comes before numbers. It may be a comment,
 * as NumPy writes it. */
static const ams_record *text_above_numbers(const ams_records *sample, int extent) {
    const ams_record *best = nullptr;
    for (size_t i = 0; i < sample->count; i++) {
        const ams_record *record = &sample->items[i];
        if (best && holds_data(sample, record) &&
            (record->extent >= extent || !ams_record_is_comment(sample, best)))
            return best;
        if (record->extent < extent || ams_record_numbers(sample, record) > 0)
            continue;
        const bool outranks = best && ams_record_is_comment(sample, best) &&
                              !ams_record_is_comment(sample, record) &&
                              !is_units_row(sample, record) && record->filled >= extent;
        if (!best || outranks || displaces(sample, record, best))
            best = record;
    }
    return nullptr;
}

/* For a table with no numbers, or with some in its header: the first of the fullest rows. */
static const ams_record *fullest_row(const ams_records *sample) {
    const ams_record *best = nullptr;
    for (size_t i = 0; i < sample->count; i++) {
        const ams_record *record = &sample->items[i];
        if (!ams_record_is_comment(sample, record) && (!best || record->filled > best->filled + 1 ||
                                                       (best->filled == 1 && record->filled > 1)))
            best = record;
    }
    return best && 2 * ams_record_numbers(sample, best) < best->filled ? best : nullptr;
}

ams_heading ams_heading_find(const ams_records *records) {
    ams_records sample = *records;
    sample.count = AMS_MIN(records->count, SAMPLE_RECORDS);
    const int extent = usual_extent(&sample);
    const ams_record *header = text_above_numbers(&sample, extent);
    if (!header) /* the rows outgrow their header, which the caller will point out */
        header = text_above_numbers(&sample, AMS_MIN(extent, 2));
    if (!header)
        header = fullest_row(&sample);
    if (!header)
        return (ams_heading){0};
    ams_heading heading = {header, nullptr, (size_t)(header - records->items) + 1};
    if (extent > 0 && heading.body < records->count && is_units_row(records, header + 1)) {
        heading.units = header + 1;
        heading.body++;
    }
    return heading;
}

/* Counts what speaks for a separator: rows as wide as the header, and numbers in them. */
static int score_separator(const ams_file *start, char separator) {
    AMS_SCRATCH(scratch);
    ams_records records;
    ams_error err;
    /* The sample may end inside a quoted cell. The records before an error are enough. */
    (void)ams_records_split(scratch, scratch, start, separator, &records, &err);
    const ams_heading heading = ams_heading_find(&records);
    const bool headed = heading.header && heading.header->filled > 1;
    int score = headed;
    for (size_t i = headed ? heading.body : 0; i < AMS_MIN(records.count, SAMPLE_RECORDS); i++) {
        const ams_record *record = &records.items[i];
        if (record->width < 2 || ams_record_is_comment(&records, record))
            continue;
        const int numbers = ams_record_numbers(&records, record);
        const bool fits = headed && record->extent <= heading.header->width;
        score += fits ? 4 * (numbers + (record->width >= heading.header->extent)) : numbers;
    }
    return score;
}

char ams_separator_find(const ams_file *file) {
    AMS_SCRATCH(scratch);
    const ams_file start = ams_file_create_from_text(
        scratch, ams_format(scratch, "%.*s", SAMPLE_BYTES, file->bytes), file->name);
    char best = ',';
    int best_score = 0;
    /* A comma loses ties, since it may be a decimal mark. */
    for (const char *separator = "\t;|,"; *separator; separator++) {
        const bool present = memchr(start.bytes, *separator, start.size);
        const int score = present ? score_separator(&start, *separator) : 0;
        if (score > best_score) {
            best = *separator;
            best_score = score;
        }
    }
    return best;
}

const char *ams_heading_header(ams_arena *arena, const ams_records *records, ams_heading heading,
                               int col) {
    const char *name = ams_record_cell(records, heading.header, col);
    const char *unit = heading.units ? ams_record_cell(records, heading.units, col) : "";
    if (col == 0 && heading.header->hashed && strlen(name) > 1 && strncmp(name, "# of ", 5) != 0)
        name += strspn(name, "# ");
    if (ams_cell_is_missing(unit) || ams_is_one_of(unit, "#|unit|units"))
        return name;
    return ams_format(arena, *unit == '(' || *unit == '[' ? "%s %s" : "%s (%s)", name, unit);
}
