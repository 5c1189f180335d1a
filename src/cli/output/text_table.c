#include "cli/output/text_table.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "cli/cli.h"

void ams_text_table_add_text(ams_text_table *text_table, const char *text) {
    AMS_APPEND(text_table->arena, text_table->cells, text_table->count,
               (struct ams_cell){text, NAN});
}

void ams_text_table_add_number(ams_text_table *text_table, double number) {
    AMS_APPEND(text_table->arena, text_table->cells, text_table->count,
               (struct ams_cell){nullptr, number});
}

void ams_text_table_add_names(ams_text_table *text_table, const char *names) {
    for (char *rest = ams_format(text_table->arena, "%s", names); rest;)
        ams_text_table_add_text(text_table, strsep(&rest, ","));
}

void ams_text_table_end_header(ams_text_table *text_table) {
    text_table->cols = text_table->count;
}

static bool is_whole(double number) {
    return number == floor(number) && fabs(number) < 1e12;
}

ams_status ams_text_table_write_csv(const ams_text_table *text_table, ams_error *err) {
    ams_csv_writer *writer = ams_output_create_writer(text_table->arena, AMS_PLAIN_CSV);
    for (size_t i = 0; i < text_table->count; i++) {
        const struct ams_cell *cell = &text_table->cells[i];
        if (cell->text)
            ams_csv_put_text(writer, cell->text);
        else
            ams_csv_put_number(writer, cell->number,
                               is_whole(cell->number) ? AMS_SETTING_DIGITS : AMS_RESULT_DIGITS);
        if ((i + 1) % text_table->cols == 0)
            ams_csv_end_row(writer);
    }
    return ams_csv_finish(writer, err);
}

static const char *spell(ams_arena *arena, const struct ams_cell *cell) {
    if (cell->text || isnan(cell->number))
        return cell->text ? cell->text : "-";
    const bool plain =
        is_whole(cell->number) || (fabs(cell->number) >= 100 && fabs(cell->number) < 1e7);
    return ams_format(arena, plain ? "%.0f" : "%#.3g", cell->number);
}

/* In characters of UTF-8. */
static size_t width_of(const char *text) {
    size_t width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

void ams_text_table_print(const ams_text_table *text_table) {
    AMS_SCRATCH(scratch);
    const size_t cols = text_table->cols;
    size_t *widths = ams_new(scratch, size_t, cols);
    bool *numeric = ams_new(scratch, bool, cols);
    for (size_t i = 0; i < text_table->count; i++) {
        const size_t width = width_of(spell(scratch, &text_table->cells[i]));
        widths[i % cols] = AMS_MAX(widths[i % cols], width);
        numeric[i % cols] |= !text_table->cells[i].text;
    }
    int owed = 0; /* spaces are written only before text, so that no line ends in them */
    for (size_t i = 0; i < text_table->count; i++) {
        const char *text = spell(scratch, &text_table->cells[i]);
        const int padding = (int)(widths[i % cols] - width_of(text));
        owed += 2 + (numeric[i % cols] ? padding : 0);
        if (*text) {
            printf("%*s%s", owed, "", text);
            owed = 0;
        }
        owed += numeric[i % cols] ? 0 : padding;
        if ((i + 1) % cols == 0) {
            putchar('\n');
            owed = 0;
        }
    }
}
