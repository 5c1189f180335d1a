/* Reads cells and typed quantities as values of a column. */
#include "io/csv/binding.h"

#include <math.h>
#include <string.h>

#include "base/cancellation.h"
#include "base/text.h"
#include "base/unicode.h"
#include "io/csv/cell.h"
#include "io/csv/column_names.h"

enum { ROWS_PER_STOP_CHECK = 1 << 16 };

typedef struct {
    const ams_column *column;
    const ams_unit *to;   /* null for the user's own column, which is never converted */
    const ams_unit *from; /* of a number that has none written after it */
    const char *title;    /* for a header to suggest; null for a typed quantity */
    bool complement;      /* the numbers are 100% minus the column */
    bool unit_assumed;    /* nothing states `from` */
} value_reader;

static const char *shown(ams_arena *arena, double value, const char *unit) {
    char text[AMS_NUMBER_BYTES] = "infinity";
    if (isfinite(value))
        ams_number_format(text, value, 6, '.');
    const bool bare = !unit || !*unit || strcmp(unit, "1") == 0;
    return ams_format(arena, "%s%s%s", text, bare ? "" : " ", bare ? "" : unit);
}

static bool is_plausible(const ams_column *column, double value) {
    const ams_range range = column->plausible;
    return (range.lo == 0 && range.hi == 0) || ams_within(value, range);
}

static double convert_from(const value_reader *reader, ams_numeral number, const ams_unit *unit) {
    return ams_unit_convert(number, reader->complement ? ams_unit_get_complement(unit) : unit,
                            reader->to);
}

static const char *get_unit_word(const ams_unit *unit) {
    return strcmp(unit->name, "1") == 0 ? "fraction" : unit->name;
}

/* The next unit, after `previous`, in which the number would be plausible. */
static const ams_unit *likelier_unit(const value_reader *reader, ams_numeral number,
                                     const ams_unit *previous) {
    const ams_unit *unit = ams_unit_next(reader->to, previous);
    while (unit && !is_plausible(reader->column, convert_from(reader, number, unit)))
        unit = ams_unit_next(reader->to, unit);
    return unit;
}

static const char *unit_fix(ams_arena *arena, const value_reader *reader, ams_cell cell) {
    const char *complement = reader->column->complement;
    const int length = complement ? (int)strcspn(complement, "|") : 0;
    /* Under a stated %, a density of 0.88 is more likely a porosity than a fraction. */
    if (complement && reader->title && !reader->complement && !reader->unit_assumed)
        return ams_format(arena,
                          "correct it or its unit; if the column is the %.*s, give `data.columns: "
                          "{%.*s: {from: HEADER}}`",
                          length, complement, length, complement);
    const ams_unit *unit =
        cell.unit || reader->complement ? nullptr : likelier_unit(reader, cell.number, nullptr);
    if (!unit)
        return "correct it";
    const ams_unit *second = likelier_unit(reader, cell.number, unit);
    const char *name = get_unit_word(unit);
    const char *sense =
        ams_format(arena, "it would make sense %s %s%s%s", name == unit->name ? "in" : "as a", name,
                   second ? " or " : "", second ? second->name : "");
    if (!reader->title)
        return ams_format(arena, "%s, so write the unit after the number", sense);
    return ams_format(arena,
                      "%s: if so, head the column '%.80s (%s)', or give `data.columns: {%s: {unit: "
                      "\"%s\"}}`",
                      sense, reader->title, name, reader->column->name, name);
}

static ams_status refuse_implausible(const value_reader *reader, const char *text, ams_cell cell,
                                     double value, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_column *column = reader->column;
    return ams_fail(err, AMS_BAD_INPUT, "%s is '%.80s', read as %s, which is outside %s to %s; %s",
                    column->name, text, shown(scratch, value, column->unit),
                    shown(scratch, column->plausible.lo, nullptr),
                    shown(scratch, column->plausible.hi, column->unit),
                    unit_fix(scratch, reader, cell));
}

static ams_status refuse_text(const value_reader *reader, const char *text, ams_error *err) {
    const char *fix = !reader->title ? "write one such as 0.02, 2% or 0.1mm"
                      : text[0] == '#' && ams_is_digit(text[1])
                          ? "to leave the row out, put a space after the #"
                      : reader->column->optional ? "write one number, or leave the cell empty"
                                                 : "write one number";
    return ams_fail(err, AMS_BAD_INPUT, "%s is '%.80s', which is not a number; %s",
                    reader->column->name, text, fix);
}

static ams_status refuse_ambiguous(const value_reader *reader, const char *text, ams_error *err) {
    AMS_SCRATCH(scratch);
    const double a = ams_numeral_to_double(ams_cell_parse(text, '.').number);
    const double b = ams_numeral_to_double(ams_cell_parse(text, ',').number);
    const double small = fabs(a) < fabs(b) ? a : b, large = fabs(a) < fabs(b) ? b : a;
    return ams_fail(err, AMS_BAD_INPUT,
                    "%s is '%.80s', which could be %s or %s; write it without a thousands "
                    "separator, or with a fourth decimal",
                    reader->column->name, text, shown(scratch, small, nullptr),
                    shown(scratch, large, nullptr));
}

static ams_status convert(const value_reader *reader, const char *text, ams_cell cell,
                          double *value, ams_error *err) {
    const ams_column *column = reader->column;
    if (cell.kind == AMS_CELL_TEXT)
        return refuse_text(reader, text, err);
    if (cell.kind == AMS_CELL_AMBIGUOUS)
        return refuse_ambiguous(reader, text, err);
    const ams_unit *from = cell.unit ? cell.unit : reader->from, *to = reader->to;
    if (!to && cell.unit && cell.unit != reader->from) { /* layer_um has its unit in its name */
        to = ams_header_unit(&(ams_header){.title_words = column->name}, from);
        if (!to)
            return ams_fail(
                err, AMS_BAD_INPUT,
                "%s is '%.80s', but the column has no unit that this can be converted to; write a "
                "plain number, or state the unit in the data's header, as in '%s (%s)'",
                column->name, text, column->title, from->name);
    }
    if (to && !ams_unit_fits(from, to))
        return ams_fail(err, AMS_BAD_INPUT,
                        "%s is '%.80s', which cannot be converted to %s; correct its unit",
                        column->name, text, to->name);
    *value = reader->to ? convert_from(reader, cell.number, from)
                        : ams_unit_convert(cell.number, from, to ? to : from);
    if (fabs(*value) > AMS_MAX_MAGNITUDE)
        return ams_fail(err, AMS_BAD_INPUT,
                        "%s is '%.80s', which is too large (the limit is %g); check its exponent, "
                        "or use a larger unit",
                        column->name, text, AMS_MAX_MAGNITUDE);
    if (column->kind == AMS_COUNT && *value != floor(*value))
        return ams_fail(err, AMS_BAD_INPUT, "%s is '%.80s', but it counts; write a whole number",
                        column->name, text);
    return AMS_OK;
}

static ams_status read_missing(const value_reader *reader, const char *text, double *value,
                               ams_error *err) {
    *value = NAN;
    if (reader->column->optional)
        return AMS_OK;
    return ams_fail(err, AMS_BAD_INPUT, "%s is %s%.80s%s; fill it in, or remove the row",
                    reader->column->name, *text ? "'" : "empty", text, *text ? "'" : "");
}

static ams_status read_number(const value_reader *reader, const char *text, ams_cell cell,
                              double *value, ams_error *err) {
    if (cell.kind == AMS_CELL_TEXT && (ams_cell_is_missing(text) || ams_same_text(text, "none")))
        return read_missing(reader, text, value, err);
    AMS_TRY(convert(reader, text, cell, value, err));
    if (!is_plausible(reader->column, *value))
        return refuse_implausible(reader, text, cell, *value, err);
    return AMS_OK;
}

/* The cells of one column that are read. */
typedef struct {
    const ams_csv_table *csv;
    size_t field;
    const size_t *rows; /* [count], or null for the first `count` */
    size_t count;
} cell_selection;

static size_t get_row(cell_selection cells, size_t index) {
    return cells.rows ? cells.rows[index] : index;
}

/* Fails if a ratio states no unit, and most of its numbers make sense both in % and as fractions.
 */
static ams_status check_ratio_unit(const value_reader *reader, cell_selection cells,
                                   ams_error *err) {
    const double usual_max = reader->complement ? 0 : reader->column->usual_max;
    if (!reader->unit_assumed || (usual_max == 0 && !reader->complement))
        return AMS_OK;
    size_t number_count = 0, ambiguous_count = 0, row = 0;
    for (size_t i = 0; i < cells.count; i++) {
        const ams_cell cell = ams_cell_at(cells.csv, get_row(cells, i), cells.field);
        const double number =
            cell.kind == AMS_CELL_NUMBER && !cell.unit ? ams_numeral_to_double(cell.number) : 0;
        if (number > 1)
            return AMS_OK;
        number_count += number != 0;
        if (number > usual_max && ambiguous_count++ == 0)
            row = get_row(cells, i);
    }
    if (2 * ambiguous_count <= number_count)
        return AMS_OK;
    const char *header = cells.csv->headers[cells.field];
    return ams_fail(err, AMS_BAD_INPUT,
                    "%s:%d: '%.80s' states no unit, and its values, such as '%.80s', could be in "
                    "%% or fractions; head the column '%.80s (%%)' or '%.80s (fraction)'",
                    cells.csv->path, cells.csv->lines[row], header,
                    ams_csv_get_cell(cells.csv, row, cells.field), header, header);
}

/* One tiny value among others is as good as 0, but a column of them has no usable variance. */
static ams_status check_not_tiny(const ams_column *column, cell_selection cells,
                                 const double *values, size_t stride, ams_error *err) {
    size_t row = 0;
    double largest = 0;
    for (size_t i = 0; i < cells.count; i++)
        if (fabs(values[i * stride]) > largest) {
            largest = fabs(values[i * stride]);
            row = get_row(cells, i);
        }
    if (largest == 0 || largest * AMS_MAX_MAGNITUDE >= 1)
        return AMS_OK;
    return ams_fail(err, AMS_BAD_INPUT,
                    "%s:%d: the largest %s is '%.80s', which is too small (the limit is %g); check "
                    "its exponent, or use a smaller unit",
                    cells.csv->path, cells.csv->lines[row], column->name,
                    ams_csv_get_cell(cells.csv, row, cells.field), 1 / AMS_MAX_MAGNITUDE);
}

ams_status ams_bound_read(ams_arena *arena, const ams_csv_table *csv, const ams_column *column,
                          const ams_binding *binding, const size_t *rows, size_t count,
                          ams_labels *labels, double *values, size_t stride, ams_error *err) {
    if (binding->field < 0)
        return ams_fail(err, AMS_BAD_INPUT, "%s:%d: there is no column for %s; add one", csv->path,
                        csv->header_line, column->name);
    const size_t field = (size_t)binding->field;
    const cell_selection cells = {csv, field, rows, count};
    const value_reader reader = {column,
                                 ams_unit_find(column->unit),
                                 ams_unit_find(binding->unit),
                                 column->title ? column->title : column->name,
                                 binding->scale < 0,
                                 binding->unit_assumed};
    AMS_TRY(check_ratio_unit(&reader, cells, err));
    for (size_t i = 0; i < count; i++) {
        const size_t row = get_row(cells, i);
        const char *text = ams_csv_get_cell(csv, row, field);
        double *value = &values[i * stride];
        ams_status status = AMS_OK;
        if (i > 0 && strcmp(text, ams_csv_get_cell(csv, get_row(cells, i - 1), field)) == 0)
            *value = values[(i - 1) * stride];
        else if (column->kind != AMS_LABEL)
            status = read_number(&reader, text, ams_cell_at(csv, row, field), value, err);
        else if (ams_cell_is_missing(text))
            status = read_missing(&reader, text, value, err);
        else
            *value = labels ? ams_labels_add(arena, labels, text) : ams_label_code(text);
        if (status != AMS_OK)
            return ams_error_locate(err, "%s:%d", csv->path, csv->lines[row]);
        if ((i + 1) % ROWS_PER_STOP_CHECK == 0)
            AMS_TRY(ams_stop_check(err));
    }
    return check_not_tiny(column, cells, values, stride, err);
}

/* What is typed has a decimal point, unless it plainly has a comma. */
static ams_cell parse_typed(const char *text) {
    return ams_cell_parse(text, strchr(text, ',') ? 0 : '.');
}

bool ams_cell_equals(const ams_csv_table *csv, size_t row, size_t field, const char *typed) {
    AMS_SCRATCH(scratch);
    const char *text = ams_trimmed(scratch, typed, strlen(typed));
    const ams_cell cell = ams_cell_at(csv, row, field), expected = parse_typed(text);
    const bool comparable = !cell.unit || !expected.unit || ams_unit_fits(cell.unit, expected.unit);
    if (cell.kind != AMS_CELL_NUMBER || expected.kind != AMS_CELL_NUMBER || !comparable)
        return ams_same_text(ams_csv_get_cell(csv, row, field), text);
    const ams_unit *unit = cell.unit ? cell.unit : expected.unit;
    return ams_numeral_to_double(cell.number) ==
           ams_unit_convert(expected.number, expected.unit ? expected.unit : unit, unit);
}

/* Returns another unit than the column's in which a bare number may be meant, or null. The data
 * file's unit qualifies unless the column's name states its own. That unit, and % for a fraction,
 * also qualify if they put the number nearer to the measurements. */
static const ams_unit *find_rival_unit(const value_reader *reader, ams_typed_context context,
                                       ams_numeral number, double value) {
    const ams_column *column = reader->column;
    const ams_unit *file_unit = ams_unit_find(context.file_unit);
    const bool differs = ams_unit_fits(file_unit, reader->to) && file_unit != reader->to;
    const bool fraction = strcmp(reader->to->name, "1") == 0;
    const ams_unit *rival = differs ? file_unit : fraction ? ams_unit_find("%") : nullptr;
    const double other = rival ? convert_from(reader, number, rival) : value;
    if (other == value || !is_plausible(column, other))
        return nullptr;
    const bool named = ams_header_unit(&(ams_header){.title_words = column->name}, reader->to);
    const bool nearer = ams_range_compute_excess_factor(context.measured, other) <
                        ams_range_compute_excess_factor(context.measured, value);
    const bool unusual = column->usual_max > 0 && value > column->usual_max &&
                         !(context.measured.hi > column->usual_max);
    return (differs && !named) || nearer || unusual ? rival : nullptr;
}

ams_status ams_column_parse_value(const char *text, const ams_column *column,
                                  ams_typed_context context, double *value, ams_error *err) {
    AMS_SCRATCH(scratch);
    const char *typed = ams_trimmed(scratch, text, strlen(text));
    const ams_unit *unit = ams_unit_find(column->unit);
    const value_reader reader = {column, unit, unit, .complement = context.complement};
    const ams_cell cell = parse_typed(typed);
    AMS_TRY(convert(&reader, typed, cell, value, err));
    if (cell.unit || !unit)
        return AMS_OK;
    if (context.complement)
        return ams_fail(err, AMS_BAD_INPUT,
                        "'%.80s' could be in %% or a fraction; write it in %%, with the sign",
                        typed);
    /* A limit may lie beyond what is plausible, unless it looks like a slip of the unit. */
    if (*value != 0 && !is_plausible(column, *value) &&
        likelier_unit(&reader, cell.number, nullptr))
        return refuse_implausible(&reader, typed, cell, *value, err);
    const ams_unit *rival = find_rival_unit(&reader, context, cell.number, *value);
    if (!rival)
        return AMS_OK;
    /* A fraction is named in %, which can be typed. */
    const ams_unit *own = strcmp(unit->name, "1") == 0 ? ams_unit_find("%") : unit;
    return ams_fail(err, AMS_BAD_INPUT,
                    "%s is '%.80s', which could be %s or %s; write the unit after the number",
                    column->name, typed,
                    shown(scratch, ams_numeral_to_double(cell.number), get_unit_word(rival)),
                    shown(scratch, ams_unit_convert(cell.number, unit, own), own->name));
}
