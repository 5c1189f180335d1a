/* From a file's bytes to its table: records, then the header, then the rows. */
#include "io/csv/csv.h"

#include <string.h>

#include "base/capacity.h"
#include "base/text.h"
#include "base/unicode.h"
#include "io/csv/cell.h"
#include "io/csv/data_rows.h"

static const char *foreign_format(const ams_file *file) {
    static const struct {
        const char *start, *name;
    } formats[] = {
        {"PK\3\4", "a workbook (.xlsx or .ods) or a ZIP archive"},
        {"\xD0\xCF\x11\xE0", "an Excel workbook (.xls)"},
        {"\xFF\xFE", "UTF-16 text"},
        {"\xFE\xFF", "UTF-16 text"},
        {"\x1F\x8B", "compressed"},
        {"\x89HDF", "an HDF5 file"},
        {"%PDF", "a PDF document"},
        {"<?xml", "an XML document"},
        {"<!DOCTYPE", "a web page"},
        {"<html", "a web page"},
    };
    for (size_t i = 0; i < AMS_COUNT_OF(formats); i++)
        if (strncmp(file->bytes, formats[i].start, strlen(formats[i].start)) == 0)
            return formats[i].name;
    return nullptr;
}

static ams_status check_text(const ams_file *file, ams_error *err) {
    const char *format = foreign_format(file), *fix = "save the table as \"CSV UTF-8\"";
    if (format)
        return ams_fail(err, AMS_BAD_INPUT, "%s is %s; %s", file->name, format, fix);
    if (strlen(file->bytes) < file->size)
        return ams_fail(err, AMS_BAD_INPUT,
                        "%s:%d: there is a null byte, as in UTF-16 or a damaged file; %s",
                        file->name, ams_file_line(file, strlen(file->bytes)), fix);
    return AMS_OK;
}

/* Obeys Excel's first line, "sep=;", and blanks it. Returns 0 if there is none. */
static char take_declared_separator(const ams_file *file) {
    char *at = file->bytes + (file->bytes[0] == '"');
    if ((strncmp(at, "sep=", 4) != 0 && strncmp(at, "SEP=", 4) != 0) || strchr("\r\n\"", at[4]))
        return 0;
    const char separator = at[4];
    memset(file->bytes, ' ', strcspn(file->bytes, "\r\n"));
    return separator;
}

/* Up to the last that has a name or any content. Blank ones before it stay, so that rows which are
 * written for this file line up with it. */
static size_t count_columns(const ams_record *header, ams_body body) {
    int extent = header->extent;
    for (size_t row = 0; row < body.count; row++)
        extent = AMS_MAX(extent, body.rows[row]->extent);
    return (size_t)extent;
}

static void fill_table(ams_arena *arena, const ams_records *records, ams_heading heading,
                       ams_body body, ams_csv_table *csv) {
    csv->cols = count_columns(heading.header, body);
    csv->rows = body.count;
    csv->header_line = heading.header->line;
    csv->headers = ams_new(arena, const char *, csv->cols);
    csv->cells = ams_new(arena, const char *, csv->rows * csv->cols);
    csv->lines = ams_new(arena, int, csv->rows);
    for (size_t col = 0; col < csv->cols; col++)
        csv->headers[col] = ams_heading_header(arena, records, heading, (int)col);
    for (size_t row = 0; row < csv->rows; row++) {
        csv->lines[row] = body.rows[row]->line;
        for (size_t col = 0; col < csv->cols; col++)
            csv->cells[row * csv->cols + col] = ams_record_cell(records, body.rows[row], (int)col);
    }
    ams_csv_find_decimal_marks(arena, csv);
}

/* A table set out with spaces reads as one column, whose cells hold several numbers each. */
static ams_status check_spacing(const ams_csv_table *csv, ams_error *err) {
    const char *cell = csv->cols == 1 && csv->rows ? csv->cells[0] : "";
    const char *space = strrchr(cell, ' ');
    if (space && strchr(csv->headers[0], ' ') && ams_cell_is_numeric(space + 1) &&
        ams_is_digit(space[-1] == ' ' ? '0' : space[-1]) && !ams_cell_is_numeric(cell))
        return ams_fail(err, AMS_BAD_INPUT,
                        "%s:%d: '%.80s' has only spaces between its values; separate them with "
                        "commas, semicolons or tabs",
                        csv->path, csv->lines[0], cell);
    return AMS_OK;
}

static ams_status read_table(ams_arena *arena, const ams_file *file, ams_csv_table *csv,
                             ams_error *err) {
    AMS_SCRATCH(scratch);
    AMS_TRY(check_text(file, err));
    const bool crlf = strncmp(file->bytes + strcspn(file->bytes, "\r\n"), "\r\n", 2) == 0;
    const char declared = take_declared_separator(file);
    const char separator = declared ? declared : ams_separator_find(file);
    *csv = (ams_csv_table){.path = ams_format(arena, "%s", file->name),
                           .dialect = {separator, '.', file->byte_order_mark, crlf}};
    ams_records records;
    AMS_TRY(ams_records_split(arena, scratch, file, separator, &records, err));
    const ams_heading heading = ams_heading_find(&records);
    if (!heading.header)
        return ams_fail(err, AMS_BAD_INPUT,
                        "%s %s; it needs a row that names each column, above the numbers",
                        file->name, records.count ? "has no header" : "is empty");
    ams_body body;
    AMS_TRY(ams_body_find(scratch, &records, heading, &body, err));
    fill_table(arena, &records, heading, body, csv);
    return check_spacing(csv, err);
}

ams_status ams_csv_read(ams_arena *arena, const char *path, ams_csv_table *csv, ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_file file;
    AMS_TRY(ams_file_read(scratch, path, &file, err));
    return read_table(arena, &file, csv, err);
}

ams_status ams_csv_parse(ams_arena *arena, const char *text, const char *origin, ams_csv_table *csv,
                         ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_file file = ams_file_create_from_text(scratch, text, origin);
    return read_table(arena, &file, csv, err);
}
