#include "io/csv/column_names.h"

#include <string.h>

#include "base/text.h"
#include "base/unicode.h"
#include "io/csv/cell.h"

/* A unit may follow a name this long without a gap: "HatchMm", but not "hum" for h in µm. */
enum { DISTINCT_NAME = 5 };

/* Where the brackets that end `text` open, or null. */
static const char *last_brackets(const char *text) {
    const size_t length = strlen(text);
    int depth = 0;
    for (size_t i = length; i-- > 1;) {
        depth += (strchr(")]}", text[i]) != nullptr) - (strchr("([{", text[i]) != nullptr);
        if (depth <= 0)
            return depth == 0 && i + 1 < length ? text + i : nullptr;
    }
    return nullptr;
}

ams_header ams_header_parse(ams_arena *arena, const ams_csv_table *csv, size_t field) {
    const char *text = ams_text_narrow(arena, csv->headers[field]), *open = last_brackets(text);
    ams_header header = {.text = csv->headers[field], .title = text};
    if (open) {
        const char *inside = ams_trimmed(arena, open + 1, strlen(open) - 2);
        header.title = ams_trimmed(arena, text, (size_t)(open - text));
        if (strncmp(inside, "in ", 3) == 0)
            inside += 3;
        header.bracket = ams_cell_is_missing(inside) ? nullptr : inside;
    }
    header.words = ams_text_normalize_words(arena, text, strlen(text));
    header.title_words = ams_text_normalize_words(arena, header.title, strlen(header.title));
    if (!*header.title_words)
        header.words = header.title_words = ams_format(arena, "column_%zu", field + 1);
    return header;
}

/* A unit among words. A bare 1 there numbers a column, as in porosity_1. */
static const ams_unit *unit_of_words(const char *words, const ams_unit *like) {
    const ams_unit *unit = ams_is_digit(*words) ? nullptr : ams_unit_find(words);
    if (ams_unit_fits(unit, like))
        return unit;
    return strncmp(words, "in_", 3) == 0 ? unit_of_words(words + 3, like) : nullptr;
}

/* The gap before the longest ending that is a unit fitting `like`, or null. */
static const char *unit_ending(const char *words, const ams_unit *like) {
    const char *gap = strchr(words, '_');
    while (gap && !unit_of_words(gap + 1, like))
        gap = strchr(gap + 1, '_');
    return gap;
}

const ams_unit *ams_header_unit(const ams_header *header, const ams_unit *like) {
    if (header->bracket) {
        const ams_unit *unit = ams_unit_find(header->bracket);
        return ams_unit_fits(unit, like) ? unit : nullptr;
    }
    const char *gap = unit_ending(header->title_words, like);
    return gap ? unit_of_words(gap + 1, like) : nullptr;
}

static void add_name(ams_arena *arena, ams_names *names, const char *text, size_t length) {
    AMS_APPEND(arena, names->words, names->count, ams_text_normalize_words(arena, text, length));
}

ams_names ams_names_create(ams_arena *arena, const ams_column *column) {
    ams_names names = {.name = column->name, .unit = ams_unit_find(column->unit)};
    add_name(arena, &names, column->name, strlen(column->name));
    const char *name = names.words[0], *gap = unit_ending(name, names.unit);
    if (gap && unit_of_words(gap + 1, names.unit) == names.unit)
        add_name(arena, &names, name, (size_t)(gap - name));
    if (column->title)
        add_name(arena, &names, column->title, strlen(column->title));
    for (const char *alias = column->aliases; alias && *alias; alias += *alias == '|') {
        const size_t length = strcspn(alias, "|");
        add_name(arena, &names, alias, length);
        alias += length;
    }
    return names;
}

/* What follows `name` at the start of `words`, whatever the gaps in either; or null. */
static const char *after(const char *words, const char *name) {
    if (!*name)
        return nullptr;
    for (; *name; name++, words++) {
        name += *name == '_';
        words += *words == '_';
        if (*name != *words)
            return nullptr;
    }
    return words;
}

static bool spells(const char *words, const char *name) {
    const char *rest = after(words, name);
    return rest && !*rest;
}

static ams_match match_name(const ams_header *header, const char *name, const ams_unit *like) {
    const char *words = header->title_words, *rest = after(words, name);
    const ams_unit *unit = nullptr;
    if (rest && *rest && (*rest == '_' || strlen(name) >= DISTINCT_NAME))
        unit = unit_of_words(rest + (*rest == '_'), like);
    else if (strncmp(words, "pct_", 4) == 0 && spells(words + 4, name)) /* "% porosity" */
        unit = unit_of_words("pct", like);
    if (!unit && (!rest || *rest))
        return (ams_match){AMS_UNRELATED, nullptr};
    if (!header->bracket || !like)
        return (ams_match){AMS_RELATED, unit};
    const ams_unit *stated = ams_header_unit(header, like);
    return stated && (!unit || unit == stated) ? (ams_match){AMS_RELATED, stated}
                                               : (ams_match){AMS_WRONG_UNIT, nullptr};
}

ams_match ams_header_match(const ams_header *header, const ams_names *names) {
    if (strcmp(header->text, names->name) == 0)
        return (ams_match){AMS_EXACT, nullptr};
    if (spells(header->words, names->words[0]))
        return (ams_match){header->bracket ? AMS_RELATED : AMS_RESPELT, nullptr};
    ams_match best = {AMS_UNRELATED, nullptr};
    for (size_t i = 0; i < names->count; i++) {
        const ams_match match = match_name(header, names->words[i], names->unit);
        if (match.match_quality > best.match_quality)
            best = match;
    }
    return best;
}

static bool shares_title(const ams_csv_table *csv, size_t field, const ams_header *header) {
    AMS_SCRATCH(scratch);
    for (size_t other = 0; other < csv->cols; other++)
        if (other != field && csv->headers[other][0] &&
            spells(ams_header_parse(scratch, csv, other).title_words, header->title_words))
            return true;
    return false;
}

ams_column ams_column_guess(ams_arena *arena, const ams_csv_table *csv, size_t field) {
    const ams_header header = ams_header_parse(arena, csv, field);
    const ams_unit *unit = ams_unit_find(header.bracket);
    size_t numbers = 0, texts = 0;
    bool bare = false; /* a number other than 0 has no unit after it */
    for (size_t row = 0; row < csv->rows; row++) {
        const ams_cell cell = ams_cell_at(csv, row, field);
        numbers += cell.kind != AMS_CELL_TEXT;
        texts +=
            cell.kind == AMS_CELL_TEXT && !ams_cell_is_missing(ams_csv_get_cell(csv, row, field));
        unit = unit || header.bracket ? unit : cell.unit;
        bare = bare || (cell.kind != AMS_CELL_TEXT && !cell.unit &&
                        ams_numeral_to_double(cell.number) != 0);
    }
    /* One cell's unit says nothing of the others': in layer_um, "0.1 mm" may stand beside 30. */
    if (unit && !header.bracket)
        unit = ams_header_unit(&header, unit) ? ams_header_unit(&header, unit)
               : bare                         ? nullptr
                                              : unit;
    /* "Temp (top)" and "Temp (bed)" are temp_top and temp_bed. */
    const bool shared = header.bracket && shares_title(csv, field, &header);
    const bool label = texts > numbers;
    return (ams_column){
        .name = shared ? header.words : header.title_words,
        .title = shared          ? header.text
                 : *header.title ? header.title
                                 : header.words,
        .unit = label                       ? ""
                : unit                      ? unit->name
                : header.bracket && !shared ? header.bracket
                                            : "",
        .kind = label ? AMS_LABEL : AMS_REAL,
    };
}
