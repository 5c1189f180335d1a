#include <string.h>

#include "base/text.h"
#include "cli/output/tables.h"

static const char *const TABLE_NAMES[] = {"leaderboard", "trust",   "findings", "outliers",
                                          "progress",    "effects", "contrasts"};
static ams_table_builder *const TABLE_BUILDERS[] = {
    ams_list_leaderboard, ams_list_trust,   ams_list_diagnostics, ams_list_outliers,
    ams_list_progress,    ams_list_effects, ams_list_contrasts};

static ams_status write_table(ams_arena *arena, ams_results *results, const char *name,
                              ams_error *err) {
    ams_text_table text_table = {.arena = arena};
    for (size_t i = 0; i < AMS_COUNT_OF(TABLE_NAMES); i++)
        if (strcmp(name, TABLE_NAMES[i]) == 0) {
            AMS_TRY(TABLE_BUILDERS[i](results, &text_table, err));
            ams_note_simulated(results->study);
            return ams_text_table_write_csv(&text_table, err);
        }
    return ams_fail(err, AMS_BAD_INPUT, "unknown table '%s'; %s", name,
                    ams_suggest_name(arena, name, TABLE_NAMES, AMS_COUNT_OF(TABLE_NAMES)));
}

static void print_section(const char *title, const ams_text_table *text_table) {
    if (text_table->count == text_table->cols)
        return;
    printf("\n%s\n", title);
    ams_text_table_print(text_table);
}

static ams_status print_table(ams_results *results, const char *title, ams_table_builder *build,
                              ams_error *err) {
    ams_text_table text_table = {.arena = results->arena};
    AMS_TRY(build(results, &text_table, err));
    print_section(title, &text_table);
    return AMS_OK;
}

static void print_leaderboard(ams_results *results, const size_t *ranking) {
    const ams_study *study = results->study;
    const ams_axis axis = ams_score_axis(results->arena, study);
    const size_t size = study->splits.size_count - 1;
    const size_t shown = study->schema.output_count > 1 ? axis.count : AMS_BY_OUTPUT;
    ams_text_table text_table = {.arena = results->arena};
    ams_text_table_add_text(&text_table, "model");
    for (size_t score = AMS_RMSE; score < shown; score++)
        ams_text_table_add_text(&text_table, axis.names[score]);
    ams_text_table_end_header(&text_table);
    for (size_t i = 0; i < study->model_count; i++) {
        ams_text_table_add_text(&text_table, study->models[ranking[i]].name);
        for (size_t score = AMS_RMSE; score < shown; score++)
            ams_text_table_add_number(
                &text_table,
                ams_score_stats(study, &results->scores[ranking[i]], size, score).mean);
    }
    print_section(
        ams_format(results->arena, "Leaderboard, at training size %zu:", study->splits.sizes[size]),
        &text_table);
}

static void print_by_size(ams_results *results, const size_t *ranking, size_t score,
                          const char *title) {
    ams_arena *arena = results->arena;
    const ams_study *study = results->study;
    ams_text_table text_table = {.arena = arena};
    ams_text_table_add_text(&text_table, "model");
    for (size_t size = 0; size < study->splits.size_count; size++)
        ams_text_table_add_text(&text_table, ams_format(arena, "%zu", study->splits.sizes[size]));
    ams_text_table_end_header(&text_table);
    for (size_t i = 0; i < study->model_count; i++) {
        ams_text_table_add_text(&text_table, study->models[ranking[i]].name);
        for (size_t size = 0; size < study->splits.size_count; size++) {
            const ams_column_stats s =
                ams_score_stats(study, &results->scores[ranking[i]], size, score);
            const int decimals = s.mean >= 10 ? 1 : s.mean >= 1 ? 3 : 4;
            ams_text_table_add_text(&text_table, s.count == 0
                                                     ? "-"
                                                     : ams_format(arena, "%.*f ± %.*f", decimals,
                                                                  s.mean, decimals, s.sd));
        }
    }
    print_section(title, &text_table);
}

static ams_status print_scores(ams_results *results, ams_error *err) {
    const size_t *ranking;
    AMS_TRY(ams_rank_models(results, &ranking, err));
    print_leaderboard(results, ranking);
    if (results->study->splits.size_count > 1) {
        print_by_size(results, ranking, AMS_PART_RMSE,
                      "Part RMSE by training size (mean ± standard deviation over repeats):");
        print_by_size(results, ranking, AMS_INCONSISTENCY,
                      "Physical inconsistency by training size:");
    }
    return AMS_OK;
}

static ams_status list_sweep(ams_results *results, ams_text_table *text_table, ams_error *err) {
    const ams_schema *schema = &results->study->schema;
    const ams_planned_table *table = results->plan.tables;
    ams_matrix responses;
    AMS_TRY(ams_plan_read(text_table->arena, results->store, table->path, table->count, &responses,
                          nullptr, err));
    ams_text_table_add_names(text_table, "output,unit,lowest,mean,highest");
    ams_text_table_end_header(text_table);
    for (const ams_output *out = schema->outputs; out < schema->outputs + schema->output_count;
         out++) {
        if (out->response == AMS_NONE || (size_t)out->response >= responses.cols)
            continue;
        const ams_column_stats stats = ams_matrix_stats(responses, (size_t)out->response);
        ams_text_table_add_text(text_table, out->column.name);
        ams_text_table_add_text(text_table, out->column.unit);
        ams_text_table_add_number(text_table, stats.range.lo);
        ams_text_table_add_number(text_table, stats.mean);
        ams_text_table_add_number(text_table, stats.range.hi);
    }
    return AMS_OK;
}

/* Models that share a calibration would each list it, so only the first does. */
static ams_status list_distinct_diagnostics(ams_results *results, ams_text_table *text_table,
                                            ams_error *err) {
    enum { NAME = 1, VALUE = 3 };
    AMS_TRY(ams_list_diagnostics(results, text_table, err));
    struct ams_cell *const cells = text_table->cells;
    const size_t cols = text_table->cols;
    size_t kept = cols;
    for (size_t row = cols; row < text_table->count; row += cols) {
        bool repeats = false;
        for (size_t earlier = cols; earlier < kept; earlier += cols)
            repeats |= cells[earlier + VALUE].number == cells[row + VALUE].number &&
                       strcmp(cells[earlier + NAME].text, cells[row + NAME].text) == 0;
        memmove(cells + kept, cells + row, cols * sizeof *cells);
        kept += repeats ? 0 : cols;
    }
    text_table->count = kept;
    return AMS_OK;
}

static ams_status tally_all(ams_results *results, ams_task_counts *total, ams_error *err) {
    const ams_task_counts *task_counts;
    AMS_TRY(ams_results_count_tasks(results, &task_counts, err));
    *total = (ams_task_counts){0};
    for (size_t i = 0; i < results->plan.count; i++) {
        total->done += task_counts[i].done;
        total->failed += task_counts[i].failed;
        total->pending += task_counts[i].pending;
    }
    return AMS_OK;
}

static ams_status print_summary(ams_results *results, const ams_task_counts *total,
                                ams_error *err) {
    const ams_study *study = results->study;
    ams_print_outline(study);
    if (total->pending > 0)
        printf("Unfinished: %zu of %zu tasks are pending. Unless it is running now, repeat its "
               "`amstudy run`.\n",
               total->pending, total->done + total->failed + total->pending);
    if (total->failed > 0)
        printf("%zu tasks failed.\n", total->failed);
    if (total->pending > 0 || total->failed > 0)
        AMS_TRY(print_table(results, "Progress:", ams_list_progress, err));
    if (ams_study_is_sweep(study))
        return print_table(results, "Over the sweep:", list_sweep, err);
    if (study->splits.count > 0)
        AMS_TRY(print_scores(results, err));
    if (total->pending > 0)
        return AMS_OK;
    AMS_TRY(print_table(
        results, "What the final fits found (lo to hi is 90%):", list_distinct_diagnostics, err));
    if (print_table(results, "Discounted as probably mistyped; check these lines of the data:",
                    ams_list_outliers, err) != AMS_OK ||
        print_table(results, "The model to trust:", ams_list_trust, err) != AMS_OK)
        printf("\n%s\n", err->message);
    return AMS_OK;
}

ams_status ams_command_summary(ams_arena *arena, ams_communicator *communicator,
                               const ams_arguments *arguments, ams_error *err) {
    (void)communicator;
    ams_results *results;
    ams_task_counts total;
    AMS_TRY(ams_results_open(arena, arguments->operands.items[0], &results, err));
    AMS_TRY(tally_all(results, &total, err));
    if (!arguments->csv && !arguments->table)
        return print_summary(results, &total, err);
    if (total.pending > 0)
        ams_note("%s is unfinished: %zu tasks are pending", results->path, total.pending);
    return write_table(arena, results, arguments->table ? arguments->table : TABLE_NAMES[0], err);
}
