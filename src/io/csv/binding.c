/* Gives each column at most one header, and each header at most one column. */
#include "io/csv/binding.h"

#include <string.h>

#include "base/text.h"
#include "base/unicode.h"
#include "io/csv/column_names.h"

typedef struct {
    const ams_csv_table *csv;
    const ams_column *columns;
    size_t count;
    ams_header *headers; /* [CSV table's columns] */
    ams_match *matches;  /* [count][CSV table's columns] */
    bool *complemented;  /* [count]: the matches are for the column's complement */
} matcher;

#define header_fail(csv, err, ...)                                                                 \
    (ams_error_set((err), AMS_BAD_INPUT, __VA_ARGS__),                                             \
     (void)ams_error_locate((err), "%s:%d", (csv)->path, (csv)->header_line), AMS_BAD_INPUT)

static ams_match *matches_of(const matcher *m, size_t column) {
    return m->matches + column * m->csv->cols;
}

/* Marks the headers that `from` names best. */
static ams_status match_mapping(const matcher *m, size_t column, const char *from, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_csv_table *csv = m->csv;
    const ams_names names = ams_names_create(scratch, &(ams_column){.name = from});
    const ams_unit *like = ams_unit_find(m->columns[column].unit);
    ams_match *matches = matches_of(m, column);
    ams_match_quality best = AMS_UNRELATED;
    for (size_t field = 0; field < csv->cols; field++) {
        matches[field] = ams_header_match(&m->headers[field], &names);
        best = AMS_MAX(best, matches[field].match_quality);
    }
    if (best == AMS_UNRELATED)
        return header_fail(csv, err, "data.columns takes %s from '%.80s', which is no header; %s",
                           m->columns[column].name, from,
                           ams_suggest_name(scratch, from, csv->headers, csv->cols));
    for (size_t field = 0; field < csv->cols; field++)
        matches[field] = matches[field].match_quality == best
                             ? (ams_match){AMS_MAPPED, ams_header_unit(&m->headers[field], like)}
                             : (ams_match){AMS_UNRELATED, nullptr};
    return AMS_OK;
}

static void match_names(const matcher *m, size_t column) {
    AMS_SCRATCH(scratch);
    const ams_names names = ams_names_create(scratch, &m->columns[column]);
    for (size_t field = 0; field < m->csv->cols; field++)
        matches_of(m, column)[field] = ams_header_match(&m->headers[field], &names);
}

/* A header belongs only to the columns that it names best. */
static void drop_weaker_claims(const matcher *m, size_t field) {
    ams_match_quality best = AMS_UNRELATED;
    for (size_t column = 0; column < m->count; column++)
        best = AMS_MAX(best, matches_of(m, column)[field].match_quality);
    for (size_t column = 0; column < m->count; column++)
        if (matches_of(m, column)[field].match_quality < best)
            matches_of(m, column)[field].match_quality = AMS_UNRELATED;
}

static bool is_claimed(const matcher *m, size_t field) {
    for (size_t column = 0; column < m->count; column++)
        if (matches_of(m, column)[field].match_quality != AMS_UNRELATED)
            return true;
    return false;
}

/* A column that no header names takes an unclaimed header that names its complement. A mapped
 * header that names the complement is converted too, in the unit that it states. */
static void match_complement(const matcher *m, size_t column, ams_mapping *mapping) {
    AMS_SCRATCH(scratch);
    const char *aliases = m->columns[column].complement;
    const ams_names names =
        ams_names_create(scratch, &(ams_column){"", .unit = "%", .aliases = aliases});
    ams_match *matches = matches_of(m, column);
    m->complemented[column] = mapping->complement && mapping->from;
    for (size_t field = 0; field < m->csv->cols; field++)
        if (!mapping->from && matches[field].match_quality >= AMS_RELATED)
            return;
    for (size_t field = 0; field < m->csv->cols; field++) {
        const ams_match match = ams_header_match(&m->headers[field], &names);
        if (matches[field].match_quality == AMS_MAPPED && match.match_quality != AMS_UNRELATED) {
            matches[field].unit = match.unit;
            mapping->unit = match.unit && !mapping->complement ? nullptr : mapping->unit;
            m->complemented[column] = true;
        } else if (!mapping->from && match.match_quality == AMS_RELATED && !is_claimed(m, field)) {
            matches[field] = match;
            m->complemented[column] = true;
        }
    }
}

static ams_status choose_field(const matcher *m, size_t column, int *field, ams_error *err) {
    const ams_match *matches = matches_of(m, column);
    const char *name = m->columns[column].name, **headers = m->csv->headers;
    ams_match_quality best = AMS_UNRELATED;
    int rival = *field = -1;
    for (int i = 0; i < (int)m->csv->cols; i++) {
        if (matches[i].match_quality > best) {
            best = matches[i].match_quality;
            *field = i;
            rival = -1;
        } else if (matches[i].match_quality == best && best != AMS_UNRELATED) {
            rival = i;
        }
    }
    if (rival >= 0 && strcmp(headers[*field], headers[rival]) == 0)
        return header_fail(m->csv, err, "two columns are headed '%.80s'; rename or remove one",
                           headers[rival]);
    if (rival >= 0)
        return header_fail(m->csv, err,
                           "both '%.80s' and '%.80s' could be %s; rename one, or choose with "
                           "`data.columns: {%s: {from: \"%.80s\"}}`",
                           headers[*field], headers[rival], name, name, headers[*field]);
    return AMS_OK;
}

static ams_status check_shared(const matcher *m, const ams_binding *bindings, size_t column,
                               ams_error *err) {
    const int field = bindings[column].field;
    const char *name = m->columns[column].name;
    for (size_t other = 0; other < column; other++)
        if (bindings[other].field == field &&
            matches_of(m, column)[field].match_quality < AMS_EXACT &&
            strcmp(m->columns[other].name, name) != 0)
            return header_fail(m->csv, err,
                               "'%.80s' could be %s or %s; rename it, or choose with "
                               "`data.columns: {%s: {from: \"%.80s\"}}`",
                               m->csv->headers[field], m->columns[other].name, name, name,
                               m->csv->headers[field]);
    return AMS_OK;
}

static const char *list_units(ams_arena *arena, const ams_unit *like) {
    const char **names = nullptr;
    size_t count = 0;
    for (const ams_unit *unit = nullptr; (unit = ams_unit_next(like, unit));)
        AMS_APPEND(arena, names, count, unit->name);
    return ams_join(arena, names, count);
}

static ams_status choose_unit(ams_arena *arena, const matcher *m, size_t index, const char *mapped,
                              ams_binding *binding, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_column *column = &m->columns[index];
    const ams_header *header = &m->headers[binding->field];
    const ams_match match = matches_of(m, index)[binding->field];
    const ams_unit *to = ams_unit_find(column->unit);
    const char *stated = mapped ? mapped : header->bracket;
    if (!to) { /* the user's own column: its numbers are taken as they are */
        binding->unit = stated ? ams_format(arena, "%s", stated) : binding->unit;
        binding->unit_assumed = !stated;
        return AMS_OK;
    }
    const bool unread = match.match_quality == AMS_WRONG_UNIT ||
                        (match.match_quality == AMS_MAPPED && stated && !match.unit);
    const ams_unit *assumed = m->complemented[index] ? ams_unit_find("%") : to;
    const ams_unit *from = mapped ? ams_unit_find(mapped) : match.unit ? match.unit : assumed;
    if (!ams_unit_fits(from, to) || (unread && !mapped))
        return header_fail(m->csv, err,
                           "'%.80s' cannot be read as %s in the unit '%.80s' (known: %s); head "
                           "the column '%.80s (%s)', or give `data.columns: {%s: {unit: \"%s\"}}`, "
                           "or rename it if it is something else",
                           header->text, column->name, stated, list_units(scratch, to),
                           header->title, to->name, column->name, to->name);
    binding->unit = from->name;
    binding->unit_assumed = !mapped && !match.unit;
    ams_unit_line(m->complemented[index] ? ams_unit_get_complement(from) : from, to,
                  &binding->scale, &binding->offset);
    return AMS_OK;
}

ams_status ams_bind(ams_arena *arena, const ams_csv_table *csv, const ams_column *columns,
                    const ams_mapping *mappings, size_t count, ams_binding *bindings,
                    ams_error *err) {
    AMS_SCRATCH(scratch);
    const matcher m = {csv,
                       columns,
                       count,
                       ams_new(scratch, ams_header, csv->cols),
                       ams_new(scratch, ams_match, count * csv->cols),
                       ams_new(scratch, bool, count)};
    for (size_t field = 0; field < csv->cols; field++)
        m.headers[field] = ams_header_parse(scratch, csv, field);
    for (size_t i = 0; i < count; i++) {
        if (mappings && mappings[i].from)
            AMS_TRY(match_mapping(&m, i, mappings[i].from, err));
        else
            match_names(&m, i);
    }
    for (size_t field = 0; field < csv->cols; field++)
        drop_weaker_claims(&m, field);
    for (size_t i = 0; i < count; i++) {
        ams_mapping mapping = mappings ? mappings[i] : (ams_mapping){};
        if (columns[i].complement)
            match_complement(&m, i, &mapping);
        bindings[i] = (ams_binding){-1, columns[i].unit ? columns[i].unit : "", .scale = 1};
        AMS_TRY(choose_field(&m, i, &bindings[i].field, err));
        if (bindings[i].field < 0)
            continue;
        AMS_TRY(check_shared(&m, bindings, i, err));
        AMS_TRY(choose_unit(arena, &m, i, mapping.unit, &bindings[i], err));
    }
    return AMS_OK;
}

/* Whether the brackets' text is the end of the column's name, as in "Temp (top)" for temp_top. */
static bool ends_name(const char *bracket, const char *name) {
    AMS_SCRATCH(scratch);
    const char *ending =
        ams_format(scratch, "_%s", ams_text_normalize_words(scratch, bracket, strlen(bracket)));
    return strlen(name) > strlen(ending) &&
           ams_same_text(name + strlen(name) - strlen(ending), ending);
}

ams_status ams_bindings_check_units(const ams_csv_table *csv, const ams_column *columns,
                                    const ams_binding *bindings, const ams_binding *reference,
                                    size_t count, ams_error *err) {
    for (size_t i = 0; i < count; i++) {
        const char *stated = bindings[i].unit, *expected = columns[i].unit;
        if (bindings[i].field < 0 || bindings[i].unit_assumed || columns[i].kind != AMS_REAL ||
            ams_unit_find(expected) || ams_unit_spellings_match(stated, expected) ||
            ends_name(stated, columns[i].name))
            continue;
        const char *header = csv->headers[bindings[i].field];
        /* In the data file, only a header can contradict a unit that the study file declares. */
        if (reference ? ams_unit_spellings_match(stated, reference[i].unit)
                      : !*expected || !strstr(header, stated))
            continue;
        return header_fail(
            csv, err,
            "'%.80s' is in %.80s, but the study's %s %s%.80s, and there is no conversion between "
            "them; give the values and the header as the study has them",
            header, stated, columns[i].name, *expected ? "is in " : "has no unit", expected);
    }
    return AMS_OK;
}
