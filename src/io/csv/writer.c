#include "io/csv/csv.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "io/csv/cell.h"

enum { MAX_NUMBER_LENGTH = 64 };

struct ams_csv_writer {
    FILE *stream;
    ams_dialect dialect;
    bool in_row;
    ams_csv_recording *recording; /* replaces `stream` if it is not null */
    int write_error;              /* errno of the last write that failed */
};

ams_csv_writer *ams_csv_writer_create(ams_arena *arena, FILE *stream, ams_dialect dialect) {
    if (dialect.byte_order_mark)
        fputs("\xEF\xBB\xBF", stream);
    return ams_duplicate(arena, &(ams_csv_writer){stream, dialect, .in_row = false}, 1,
                         sizeof(ams_csv_writer));
}

ams_csv_writer *ams_csv_writer_create_recorder(ams_csv_recording *recording) {
    ams_csv_writer *writer = ams_new(recording->arena, ams_csv_writer, 1);
    writer->recording = recording;
    return writer;
}

/* `text` is null for a number. */
static void record_cell(ams_csv_recording *recording, const char *text, double number) {
    ams_arena *arena = recording->arena;
    const size_t index = recording->cell_count++;
    recording->texts = ams_grow(arena, recording->texts, index, sizeof *recording->texts);
    recording->numbers = ams_grow(arena, recording->numbers, index, sizeof *recording->numbers);
    recording->texts[index] =
        text && (*text || recording->column_count == 0) ? ams_format(arena, "%s", text) : nullptr;
    recording->numbers[index] = number;
}

static void put_bytes(ams_csv_writer *writer, const char *text, size_t length, bool quoted) {
    if (writer->in_row)
        putc_unlocked(writer->dialect.separator, writer->stream);
    writer->in_row = true;
    if (!quoted) {
        fwrite_unlocked(text, 1, length, writer->stream);
        return;
    }
    putc_unlocked('"', writer->stream);
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"')
            putc_unlocked('"', writer->stream);
        putc_unlocked(text[i], writer->stream);
    }
    putc_unlocked('"', writer->stream);
}

void ams_csv_put_text(ams_csv_writer *writer, const char *text) {
    if (writer->recording) {
        record_cell(writer->recording, text, NAN);
        return;
    }
    AMS_SCRATCH(scratch);
    text += strspn(text, " \t\r\n"); /* a spreadsheet would look past them for a formula */
    if (ams_cell_is_formula(text))
        text = ams_format(scratch, "'%s", text);
    const bool quoted =
        *text == '#' || strpbrk(text, ",;|\t\"\r\n") || strchr(text, writer->dialect.separator);
    put_bytes(writer, text, strlen(text), quoted);
}

static bool is_plain(ams_dialect dialect) {
    return dialect.separator == ',' && dialect.decimal == '.';
}

/* `text` has capacity for one more digit. */
static void put_formatted(ams_csv_writer *writer, char *text, size_t length) {
    const ams_dialect dialect = writer->dialect;
    const bool plain = is_plain(dialect);
    /* 1,234 alone could be read as a thousand and more; 1,2340 cannot. */
    if (!plain && length > 4 && text[length - 4] == dialect.decimal &&
        ams_cell_parse(text, 0).kind == AMS_CELL_AMBIGUOUS)
        text[length++] = '0';
    put_bytes(writer, text, length, !plain && memchr(text, dialect.separator, length));
}

void ams_csv_put_number(ams_csv_writer *writer, double value, int digits) {
    char text[AMS_NUMBER_BYTES];
    if (writer->recording)
        record_cell(writer->recording, nullptr, value);
    else if (isinf(value))
        put_bytes(writer, value > 0 ? "inf" : "-inf", 3 + (value < 0), false);
    else
        put_formatted(
            writer, text,
            isnan(value) ? 0 : ams_number_format(text, value, digits, writer->dialect.decimal));
}

void ams_csv_put_cell(ams_csv_writer *writer, const ams_csv_table *csv, size_t row, size_t col) {
    const char *text = ams_csv_get_cell(csv, row, col);
    if (is_plain(writer->dialect) && csv->marks && csv->marks[col] == '.') {
        const char *end = ams_numeral_scan(text, '.', false).end;
        if (end && !*end && end - text < MAX_NUMBER_LENGTH) { /* it needs no conversion */
            put_bytes(writer, text, (size_t)(end - text), false);
            return;
        }
    }
    const ams_cell cell = ams_cell_at(csv, row, col);
    if (cell.kind != AMS_CELL_NUMBER || strlen(text) >= MAX_NUMBER_LENGTH) {
        ams_csv_put_text(writer, text);
        return;
    }
    if (writer->recording) {
        record_cell(writer->recording, cell.unit ? text : nullptr,
                    cell.unit ? NAN : ams_numeral_to_double(cell.number));
        return;
    }
    char number[MAX_NUMBER_LENGTH + 1];
    size_t length = 0;
    for (; *text; text++)
        if (*text == cell.mark)
            number[length++] = writer->dialect.decimal;
        else if (*text != '.' && *text != ',')
            number[length++] = *text;
    number[length] = '\0';
    put_formatted(writer, number, length);
}

void ams_csv_end_row(ams_csv_writer *writer) {
    if (writer->recording && writer->recording->column_count == 0)
        writer->recording->column_count = writer->recording->cell_count;
    if (!writer->recording && fputs(writer->dialect.crlf ? "\r\n" : "\n", writer->stream) == EOF)
        writer->write_error = errno;
    writer->in_row = false;
}

ams_status ams_csv_finish(ams_csv_writer *writer, ams_error *err) {
    if (writer->recording)
        return AMS_OK;
    if (fflush(writer->stream) == EOF)
        writer->write_error = errno;
    else if (ferror(writer->stream) && !writer->write_error)
        writer->write_error = EIO;
    if (writer->write_error)
        return ams_fail(err, AMS_FAILED, "cannot write the table: %s",
                        strerror(writer->write_error));
    return AMS_OK;
}
