#include "io/csv/records.h"

#include <string.h>

#include "base/cancellation.h"
#include "base/capacity.h"
#include "base/unicode.h"
#include "io/csv/cell.h"

enum {
    LINES_PER_STOP_CHECK = 1 << 16,
    MAX_RECORDS = AMS_MAX_ROWS + 1000 /* some are titles and comments */
};

typedef struct {
    const char *input; /* the next byte to read */
    char *output;      /* where the next cell's text goes */
    int line;
    char delimiters[4]; /* the separator, CR and LF */
} splitter;

/* Removes the escape that keeps a spreadsheet from interpreting a cell: '=text, or ="007". */
static char *unescape_formula(char *text) {
    if (text[0] == '\'')
        return text + ams_cell_is_formula(text);
    const size_t length = text[0] == '=' && text[1] == '"' ? strlen(text) : 0;
    return length > 2 && text[length - 1] == '"' ? ams_trim(text + 2, length - 3) : text;
}

/* Advances past LF, CRLF or CR, and returns whether there was one. */
static bool skip_line_break(splitter *state) {
    if (*state->input != '\n' && *state->input != '\r')
        return false;
    state->input += 1 + (state->input[0] == '\r' && state->input[1] == '\n');
    state->line++;
    return true;
}

/* Copies a quoted cell to the output. A quote closes the cell only before a delimiter. In a
 * `comment`, the end of the line closes it too. Returns the length, or -1 if it is never closed. */
static ptrdiff_t copy_quoted_cell(splitter *state, bool comment) {
    const char *const padding = *state->delimiters == '\t' ? " " : " \t";
    char *output = state->output;
    for (state->input++; *state->input && !(comment && strchr("\r\n", *state->input));) {
        const char byte = skip_line_break(state) ? '\n' : *state->input++;
        const size_t padding_length = byte == '"' ? strspn(state->input, padding) : 0;
        if (byte == '"' && strchr(state->delimiters, state->input[padding_length])) {
            state->input += padding_length;
            return output - state->output;
        }
        state->input += byte == '"' && *state->input == '"';
        *output++ = byte;
    }
    return comment ? output - state->output : -1;
}

/* Returns the next cell's trimmed text, or null if its opening quote is never closed. */
static const char *read_cell(splitter *state, bool comment) {
    while ((*state->input == ' ' || *state->input == '\t') && *state->input != *state->delimiters)
        state->input++;
    ptrdiff_t length = 0;
    if (*state->input == '"') {
        length = copy_quoted_cell(state, comment);
    } else {
        length = (ptrdiff_t)strcspn(state->input, state->delimiters);
        memcpy(state->output, state->input, (size_t)length);
        state->input += length;
    }
    char *const text = state->output;
    state->output += length + 1;
    return length < 0 ? nullptr : unescape_formula(ams_trim(text, (size_t)length));
}

static ams_status read_record(splitter *state, ams_records *records, ams_record *record,
                              ams_error *err) {
    if (strncmp(state->input, "\xEF\xBB\xBF", 3) == 0)
        state->input += 3; /* the byte-order mark of a file that was appended */
    const char *const start = state->input + strspn(state->input, " ");
    *record = (ams_record){records->cell_count, state->line, .hashed = *start == '#'};
    for (;; state->input++) {
        const char *text = read_cell(state, record->hashed && start[1] == ' ');
        if (!text)
            return ams_fail(err, AMS_BAD_INPUT,
                            "%s:%d: a cell opens with a quote (\") and does not end with one; add "
                            "the closing quote, or remove the first",
                            records->path, record->line);
        record->width++;
        record->filled += *text != '\0';
        if (*text && record->width > AMS_MAX_COLUMNS)
            return ams_fail(err, AMS_BAD_INPUT,
                            "%s:%d: there are more columns than the limit of %d; remove those that "
                            "the study does not use",
                            records->path, record->line, AMS_MAX_COLUMNS);
        for (; *text && record->extent < record->width; record->extent++)
            records->cells[records->cell_count++] = record->extent + 1 == record->width ? text : "";
        if (*state->input != records->separator)
            break;
    }
    record->multiline = state->line > record->line;
    skip_line_break(state);
    return AMS_OK;
}

static ams_status refuse_length(const ams_records *records, ams_error *err) {
    return ams_fail(err, AMS_BAD_INPUT, "%s has more rows than the limit of %d; split it",
                    records->path, AMS_MAX_ROWS);
}

/* Upper bounds for the allocations, from one pass over the file. */
typedef struct {
    size_t max_records, max_cells;
    size_t numbered_lines; /* those with a digit outside quotes, which cannot be blank */
} record_counts;

static record_counts count_records(const ams_file *file, char separator) {
    record_counts found = {0};
    bool quoted = false;
    for (const char *at = file->bytes, *end = at + file->size; at < end; at++) {
        size_t width = 1, extent = 0;
        bool numbered = false;
        for (; at < end && *at != '\n' && *at != '\r'; at++) {
            width += *at == separator;
            extent = *at == separator ? extent : width;
            quoted ^= *at == '"';
            numbered |= !quoted & ams_is_digit(*at);
        }
        found.max_records += extent > 0;
        found.max_cells += AMS_MIN(extent, AMS_MAX_COLUMNS + 1);
        found.numbered_lines += numbered;
    }
    return found;
}

ams_status ams_records_split(ams_arena *arena, ams_arena *scratch, const ams_file *file,
                             char separator, ams_records *records, ams_error *err) {
    *records = (ams_records){.path = file->name, .separator = separator};
    const record_counts found = count_records(file, separator);
    if (found.numbered_lines > MAX_RECORDS)
        return refuse_length(records, err);
    records->items = ams_new(scratch, ams_record, AMS_MIN(found.max_records, MAX_RECORDS + 1));
    records->cells = ams_new(scratch, const char *, found.max_cells);
    splitter state = {
        file->bytes, ams_new(arena, char, file->size + 1), 1, {separator, '\r', '\n'}};
    for (ams_record record = {.filled = 1}; *state.input;) {
        const bool after_gap = record.filled == 0;
        AMS_TRY(read_record(&state, records, &record, err));
        record.after_gap = after_gap;
        if (record.filled > 0)
            records->items[records->count++] = record;
        if (records->count > MAX_RECORDS)
            return refuse_length(records, err);
        if (state.line % LINES_PER_STOP_CHECK == 0)
            AMS_TRY(ams_stop_check(err));
    }
    return AMS_OK;
}

int ams_record_numbers(const ams_records *records, const ams_record *record) {
    int count = 0;
    for (int col = 0; col < record->extent; col++)
        count += ams_cell_is_numeric(ams_record_cell(records, record, col));
    return count;
}

bool ams_record_is_comment(const ams_records *records, const ams_record *record) {
    const char *first = ams_record_cell(records, record, 0);
    if (*first != '#')
        return false;
    if (record->filled == 1) /* a spreadsheet may have put it in quotes */
        return record->hashed || record->width > 1;
    if (!record->hashed)
        return false;
    if (!first[1]) /* without numbers, it heads a column of ids */
        return ams_record_numbers(records, record) > 0;
    if (first[1] == ' ' || first[1] == '#')
        return true;
    const bool plain_id = ams_is_digit(first[1]) && !strchr(first, ' ');
    return !plain_id && !ams_record_numbers(records, record);
}
