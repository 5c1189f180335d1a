#include "io/csv/cell.h"

#include <math.h>
#include <string.h>

#include "base/unicode.h"

/* In `marks`: the column's magnitudes contradict the mark that the file suggests. */
constexpr char DISPUTED_MARK = '?';
/* How many times nearer to the column's other numbers the other reading must be, for that. */
constexpr double DISPUTE_FACTOR = 10;

/* Whether 1.2 might still turn out to be 1.200, with a thousands separator. */
static bool may_be_grouped(const char *text, const char *end) {
    return end - text >= 5 && end[-4] == '.' && (*text != '0' || end - text > 5);
}

/* Reads with both marks, and keeps the reading that gets further. */
static const char *scan_either(const char *text, char mark, ams_cell *cell) {
    cell->number = ams_numeral_scan(text, '.', true);
    const char *end = cell->number.end, *comma_end = nullptr;
    if (!end || *end || may_be_grouped(text, end) || strchr(text, ','))
        comma_end = ams_numeral_scan(text, ',', true).end;
    else if (!strchr(text, '.'))
        return end;
    if (end != comma_end) {
        mark = !end || (comma_end && comma_end > end) ? ',' : '.';
        cell->shown = true;
    } else if (!end || strcspn(text, ".,") >= (size_t)(end - text)) {
        return end;
    }
    cell->mark = mark;
    cell->kind = mark ? AMS_CELL_NUMBER : AMS_CELL_AMBIGUOUS;
    if (mark != ',')
        return end;
    cell->number = (ams_numeral){text, comma_end, ','};
    return comma_end;
}

ams_cell ams_cell_parse(const char *text, char mark) {
    ams_cell cell = {.kind = AMS_CELL_NUMBER};
    const char *end = scan_either(text, mark, &cell);
    if (end && *end) {
        end += strspn(end, " ");
        cell.unit = strchr(end, '.') ? nullptr : ams_unit_find(end);
        if (!cell.unit || strcmp(cell.unit->name, "1") == 0)
            end = nullptr;
    }
    return end ? cell : (ams_cell){.kind = AMS_CELL_TEXT};
}

ams_cell ams_cell_at(const ams_csv_table *csv, size_t row, size_t col) {
    const char *text = ams_csv_get_cell(csv, row, col);
    char mark = csv->marks ? csv->marks[col] : csv->dialect.decimal;
    /* Between commas, 1.200 is as plain as a number gets; "1,200" is not. */
    if (!mark && csv->dialect.separator == ',' && csv->dialect.decimal == '.' && !strchr(text, ','))
        mark = '.';
    return ams_cell_parse(text, mark == DISPUTED_MARK ? 0 : mark);
}

bool ams_cell_is_missing(const char *text) {
    return ams_is_one_of(text, "|na|n/a|#n/a|#na|#nv|<na>|n.a.|n.a|nan|-nan|null|\\n|nd|n.d.|n/d|"
                               "k.a.|missing|not measured|?|.|-|--|---|\u2013|\u2014|\x96|\x97");
}

bool ams_cell_is_formula(const char *text) {
    while (*text == '\'')
        text++;
    return (*text == '=' || *text == '+' || *text == '-' || *text == '@') && text[1];
}

typedef struct {
    size_t points, commas;
    bool ambiguous; /* a cell could be read with either mark */
} evidence;

static char sole_mark(evidence seen) {
    return !seen.points == !seen.commas ? 0 : seen.points ? '.' : ',';
}

double ams_range_compute_excess_factor(ams_range range, double value) {
    return ams_within(value, range) ? 1
                                    : fabs(value < range.lo ? range.lo / value : value / range.hi);
}

/* Returns the factor by which the magnitude of `number` lies outside `range`, or 1. */
static double compute_excess_factor(ams_numeral number, ams_range range) {
    return ams_range_compute_excess_factor(range, fabs(ams_numeral_to_double(number)));
}

/* Whether a cell such as 1.200, among 800 and 950, fits its column far better with the other mark.
 */
static bool is_mark_disputed(const ams_csv_table *csv, size_t col) {
    ams_range range = {NAN, NAN};
    for (size_t row = 0; row < csv->rows; row++) {
        const ams_cell cell = ams_cell_parse(ams_csv_get_cell(csv, row, col), 0);
        const double size =
            cell.kind == AMS_CELL_NUMBER ? fabs(ams_numeral_to_double(cell.number)) : 0;
        if (size > 0)
            range = (ams_range){fmin(range.lo, size), fmax(range.hi, size)};
    }
    for (size_t row = 0; row < csv->rows; row++) {
        const ams_cell cell = ams_cell_at(csv, row, col);
        if (cell.kind != AMS_CELL_NUMBER || !cell.mark || cell.shown)
            continue;
        const ams_cell other = ams_cell_parse(cell.number.start, cell.mark == '.' ? ',' : '.');
        if (compute_excess_factor(cell.number, range) >
            DISPUTE_FACTOR * compute_excess_factor(other.number, range))
            return true;
    }
    return false;
}

void ams_csv_find_decimal_marks(ams_arena *arena, ams_csv_table *csv) {
    AMS_SCRATCH(scratch);
    evidence file = {0}, *columns = ams_new(scratch, evidence, csv->cols);
    for (size_t row = 0; row < csv->rows; row++)
        for (size_t col = 0; col < csv->cols; col++) {
            const char *text = ams_csv_get_cell(csv, row, col);
            const bool news = (!columns[col].points && strchr(text, '.')) ||
                              (!columns[col].commas && strchr(text, ','));
            const ams_cell cell = news ? ams_cell_parse(text, 0) : (ams_cell){0};
            columns[col].ambiguous |= cell.kind == AMS_CELL_AMBIGUOUS;
            if (cell.shown && cell.mark == '.')
                file.points += !columns[col].points++;
            else if (cell.shown)
                file.commas += !columns[col].commas++;
        }
    char *marks = ams_new(arena, char, csv->cols);
    for (size_t col = 0; col < csv->cols; col++)
        marks[col] = sole_mark(columns[col].points || columns[col].commas ? columns[col] : file);
    csv->marks = marks;
    const bool comma =
        file.commas == file.points ? csv->dialect.separator == ';' : file.commas > file.points;
    csv->dialect.decimal = comma ? ',' : '.';
    for (size_t col = 0; col < csv->cols; col++)
        if (columns[col].ambiguous && !columns[col].points && !columns[col].commas &&
            is_mark_disputed(csv, col))
            marks[col] = DISPUTED_MARK;
}
