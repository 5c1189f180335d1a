#include "study/column_roles.h"

#include <stdio.h>
#include <string.h>

#include "base/capacity.h"
#include "base/hash_map.h"
#include "base/text.h"
#include "base/unicode.h"
#include "io/csv/cell.h"
#include "io/csv/column_names.h"
#include "io/number.h"

static const char IDENTIFIER_NAMES[] =
    "no|nr|number|sample|run|index|row|specimen|trial|test|print|part|experiment|exp|name|order|"
    "run_order|std_order|run_number|sample_number|specimen_number|test_number|sample_name|"
    "replicate|rep|unnamed_0|source";
static const char IDENTIFIER_SUFFIXES[] = "id|uuid|no|nr";
static const char DATE_WORDS[] = "date|timestamp|datetime";
static const char NOTE_WORDS[] =
    "note|notes|comment|comments|remark|remarks|description|observation|observations";
static const char MEASUREMENT_WORDS[] =
    "strength|uts|elongation|modulus|stiffness|toughness|hardness|roughness|ra|rz|porosity|warp|"
    "warpage|warping|shrinkage|yield|deviation|error|defects|cracks|cracked|score|loss|measured|"
    "result|response|sd|std|stdev|extrapolated";
constexpr size_t MIN_IDENTIFIER_ROWS = 4;

typedef struct {
    size_t present_count, distinct_count, date_count;
    bool counts_rows; /* each cell is one more than the one above */
} field_summary;

bool ams_field_has_name(const ams_csv_table *csv, size_t field, const char *name) {
    AMS_SCRATCH(scratch);
    const ams_header header = ams_header_parse(scratch, csv, field);
    const char *words = ams_text_normalize_words(scratch, name, strlen(name));
    return strcmp(words, header.words) == 0 || strcmp(words, header.title_words) == 0;
}

bool ams_field_is_empty(const ams_csv_table *csv, size_t field) {
    for (size_t row = 0; row < csv->rows; row++)
        if (*ams_csv_get_cell(csv, row, field))
            return false;
    return true;
}

static bool is_date(const char *text) {
    char first[2], second[2], digit[2];
    return sscanf(text, "%*4[0-9]%1[-/.]%*2[0-9]%1[-/.]%1[0-9]", first, second, digit) == 3 &&
           *first == *second && !ams_cell_is_numeric(text);
}

static field_summary summarize_field(const ams_csv_table *csv, size_t field) {
    AMS_SCRATCH(scratch);
    field_summary summary = {.counts_rows = csv->rows >= MIN_IDENTIFIER_ROWS};
    ams_hash_map distinct = {};
    double previous = 0;
    for (size_t row = 0; row < csv->rows; row++) {
        const char *text = ams_csv_get_cell(csv, row, field);
        if (summary.counts_rows) {
            const ams_cell cell = ams_cell_at(csv, row, field);
            const double value =
                cell.kind == AMS_CELL_NUMBER ? ams_numeral_to_double(cell.number) : NAN;
            summary.counts_rows = row == 0 ? value == 0 || value == 1 : value == previous + 1;
            previous = value;
        }
        if (ams_cell_is_missing(text))
            continue;
        summary.present_count++;
        summary.date_count += summary.date_count + 1 == summary.present_count && is_date(text);
        ams_hash_map_insert(scratch, &distinct, ams_hash_add_text(0, text), row);
    }
    summary.distinct_count = distinct.count;
    return summary;
}

/* Whether any of the words of `name`, which are joined by '_', is one of `words`. */
static bool contains_word(const char *name, const char *words) {
    AMS_SCRATCH(scratch);
    for (char *rest = ams_format(scratch, "%s", name); rest;)
        if (ams_is_one_of(strsep(&rest, "_"), words))
            return true;
    return false;
}

/* Returns why the column describes no setting and no measurement, or null. */
static const char *find_exclusion(const ams_csv_table *csv, size_t field, const ams_column *column,
                                  field_summary summary) {
    const char *separator = strrchr(column->name, '_');
    const bool is_label = column->kind == AMS_LABEL;
    const bool is_unique = summary.distinct_count == summary.present_count &&
                           summary.present_count >= MIN_IDENTIFIER_ROWS;
    if (summary.present_count == 0)
        return "empty";
    if (contains_word(column->name, DATE_WORDS) || summary.date_count == summary.present_count)
        return "a date";
    if (contains_word(column->name, NOTE_WORDS))
        return "notes";
    /* The bore of a nozzle is a `nozzle_id` too, but it repeats. */
    if (!*column->name || ams_is_one_of(column->name, IDENTIFIER_NAMES) ||
        (ams_is_one_of(separator ? separator + 1 : column->name, IDENTIFIER_SUFFIXES) &&
         (!separator || 4 * summary.distinct_count > summary.present_count)) ||
        (is_label && (is_unique || summary.distinct_count > AMS_MAX_LEVELS)) ||
        (summary.counts_rows && field == 0 && csv->cols > 2))
        return "an identifier";
    return is_label && 2 * summary.present_count < csv->rows ? "notes" : nullptr;
}

/* Whether some rows have no measurement in `is_output`, and the column is empty in all of them. */
static bool is_missing_with_outputs(const ams_csv_table *csv, size_t field, const bool *is_output) {
    size_t unmeasured_count = 0;
    for (size_t row = 0; is_output && row < csv->rows; row++) {
        bool is_measured = false;
        for (size_t other = 0; other < csv->cols; other++) {
            const char *text = ams_csv_get_cell(csv, row, other);
            is_measured |=
                is_output[other] && !ams_cell_is_missing(text) && !ams_is_one_of(text, "failed");
        }
        if (!is_measured && !ams_cell_is_missing(ams_csv_get_cell(csv, row, field)))
            return false;
        unmeasured_count += !is_measured;
    }
    return unmeasured_count > 0;
}

/* Returns why the column is probably measured and not set, or null. */
static const char *find_measurement_evidence(const ams_csv_table *csv, size_t field,
                                             const ams_column *column, field_summary summary,
                                             const bool *is_output) {
    const bool is_number = column->kind != AMS_LABEL || ams_field_is_binary(csv, field);
    if (ams_field_has_word(csv, field, "failed"))
        return "a measurement, since a cell says `failed`";
    if (is_number && (contains_word(column->name, MEASUREMENT_WORDS) ||
                      strstr(column->name, "relative_density")))
        return "a measurement, by its name";
    if (is_number && summary.present_count < csv->rows &&
        (!is_output || 2 * summary.present_count < csv->rows ||
         is_missing_with_outputs(csv, field, is_output)))
        return "a measurement, by its empty cells";
    return nullptr;
}

/* Without known outputs: results stand to the right of settings. They begin at the first column
 * that is evidently one; or at the last number, or earlier, where a designed table's repeating
 * levels give way to values that are all different. */
static void guess_measurements(const ams_csv_table *csv, const field_summary *summaries,
                               ams_column_decision *decisions) {
    size_t first = csv->cols, level_column_count = 0;
    bool has_only_levels = true;
    for (size_t field = 0; field < csv->cols; field++) {
        const ams_column_decision *decision = &decisions[field];
        const field_summary summary = summaries[field];
        if (decision->role == AMS_NOT_USABLE || decision->column.kind == AMS_LABEL)
            continue;
        const bool follows_settings = first < csv->cols;
        first = field;
        if ((decision->role == AMS_LIKELY_MEASUREMENT && follows_settings) ||
            (has_only_levels && level_column_count >= 2 &&
             10 * summary.distinct_count >= 8 * summary.present_count))
            break;
        has_only_levels &= 2 * summary.distinct_count <= summary.present_count;
        level_column_count += summary.distinct_count > 1;
    }
    bool has_evident = false; /* a table may also begin with its named results */
    for (size_t field = 0; field < first; field++)
        has_evident |=
            decisions[field].role == AMS_LIKELY_MEASUREMENT && !decisions[field].has_gaps;
    for (size_t field = first; !has_evident && field < csv->cols; field++) {
        ams_column_decision *decision = &decisions[field];
        if (decision->role == AMS_USABLE_INPUT &&
            (decision->column.kind != AMS_LABEL || ams_field_is_binary(csv, field))) {
            decision->role = AMS_LIKELY_MEASUREMENT;
            decision->reason = "a measurement, by its position";
        }
    }
}

ams_column_decision *ams_columns_classify(ams_arena *arena, const ams_csv_table *csv,
                                          const bool *is_output) {
    AMS_SCRATCH(scratch);
    ams_column_decision *decisions = ams_new(arena, ams_column_decision, csv->cols);
    field_summary *summaries = ams_new(scratch, field_summary, csv->cols);
    for (size_t field = 0; field < csv->cols; field++) {
        ams_column_decision *decision = &decisions[field];
        const field_summary summary = summaries[field] = summarize_field(csv, field);
        decision->column = ams_column_guess(arena, csv, field);
        decision->has_gaps = summary.present_count < csv->rows;
        decision->level_count = summary.distinct_count;
        decision->role = AMS_NOT_USABLE;
        decision->reason = find_exclusion(csv, field, &decision->column, summary);
        if (decision->reason)
            continue;
        decision->reason =
            find_measurement_evidence(csv, field, &decision->column, summary, is_output);
        decision->role = decision->reason ? AMS_LIKELY_MEASUREMENT : AMS_USABLE_INPUT;
    }
    if (!is_output)
        guess_measurements(csv, summaries, decisions);
    return decisions;
}
