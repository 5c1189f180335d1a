#include "results/scores.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "results/plan.h"

typedef struct {
    double sum, count;
} average;

static void add(average *a, double value, double weight) {
    a->sum += value * weight;
    a->count += weight;
}

static double mean(average a) {
    return a.count > 0 ? a.sum / a.count : NAN;
}

ams_axis ams_score_axis(ams_arena *arena, const ams_study *study) {
    static const char *const names[] = {"failed", "rmse", "part_rmse", "inconsistency",
                                        "coverage90"};
    const size_t count = AMS_BY_OUTPUT + study->schema.output_count;
    ams_column *columns = ams_new(arena, ams_column, count);
    for (size_t i = 0; i < AMS_BY_OUTPUT; i++)
        columns[i] = (ams_column){.name = names[i], .unit = ""};
    for (size_t i = AMS_BY_OUTPUT; i < count; i++) {
        columns[i] = study->schema.outputs[i - AMS_BY_OUTPUT].column;
        columns[i].name = ams_format(arena, "rmse_%s", columns[i].name);
    }
    return ams_axis_create(arena, columns, count);
}

/* `totals` has a score's columns. */
static void add_trial(const ams_study *study, const ams_role *roles, double *record,
                      average *totals) {
    const ams_matrix y = study->data.y;
    const ams_trial trial = ams_trial_at(study, record, study->splits.max_tested);
    const ams_prediction *p = &trial.prediction;
    size_t tested = 0;
    for (size_t row = 0; row < study->data.own; row++) {
        if (roles[row] != AMS_TEST)
            continue;
        average part = {0};
        for (size_t j = 0, at = tested++ * y.cols; j < y.cols; j++, at++) {
            const double measured = ams_row(y, row)[j], error = p->value.at[at] - measured;
            if (isnan(error))
                continue;
            add(&part, error * error, 1);
            add(&totals[AMS_RMSE], error * error, 1);
            add(&totals[AMS_BY_OUTPUT + j], error * error, 1);
            add(&totals[AMS_COVERAGE], measured >= p->lo.at[at] && measured <= p->hi.at[at], 1);
        }
        if (part.count > 0)
            add(&totals[AMS_PART_RMSE], sqrt(mean(part)), 1);
    }
    add(&totals[AMS_INCONSISTENCY], *trial.inconsistency, (double)tested);
}

/* `records` and `states` are those of one repeat, and `size` is an index. */
static void score_round(const ams_study *study, size_t repeat, size_t size, ams_matrix records,
                        const ams_task_state *states, double *score) {
    const ams_splits *splits = &study->splits;
    average totals[AMS_BY_OUTPUT + AMS_MAX_OUTPUTS] = {0};
    size_t failed = 0;
    for (size_t i = size; i < records.rows; i += splits->size_count)
        if (states[i] == AMS_PENDING)
            return;
    for (size_t i = size; i < records.rows; i += splits->size_count) {
        if (states[i] == AMS_DONE)
            add_trial(study, ams_split_roles(splits, repeat * records.rows + i),
                      ams_row(records, i), totals);
        else
            failed++;
    }
    for (size_t i = 0; i < AMS_BY_OUTPUT + study->schema.output_count; i++)
        score[i] = i == AMS_RMSE || i >= AMS_BY_OUTPUT ? sqrt(mean(totals[i])) : mean(totals[i]);
    score[AMS_FAILED_TRIALS] = (double)failed;
}

/* Reads a block of trials at a time. */
ams_status ams_scores_compute_repeats(const ams_study *study, ams_store *store, size_t model,
                                      size_t first, ams_matrix repeats, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_splits *splits = &study->splits;
    const size_t trials = ams_splits_per_repeat(splits), sizes = splits->size_count;
    const size_t outputs = study->schema.output_count;
    const char *path = ams_plan_path(scratch, AMS_TRIALS, model);
    ams_stored_table *table;
    AMS_TRY(ams_plan_find(store, path, splits->count, &table, err));
    const size_t block = AMS_MIN(repeats.rows, 1 + ams_table_block(table) / trials);
    const ams_matrix records =
        ams_matrix_zeros(scratch, block * trials, ams_table_record_size(table));
    ams_task_state *states = ams_new(scratch, ams_task_state, records.rows);
    if (records.cols < 3 * splits->max_tested * outputs + 2)
        return ams_study_damaged(path, err);
    for (size_t i = 0; i < repeats.rows; i++) {
        const size_t at = i % block * trials;
        if (at == 0)
            AMS_TRY(ams_table_read(table, (first + i) * trials,
                                   AMS_MIN(block, repeats.rows - i) * trials, records.at, states,
                                   err));
        for (size_t size = 0; size < sizes; size++)
            score_round(study, first + i, size, ams_matrix_slice(records, at, trials), states + at,
                        ams_row(repeats, i) + size * (AMS_BY_OUTPUT + outputs));
    }
    return AMS_OK;
}

ams_status ams_scores_compute(ams_arena *arena, const ams_study *study, ams_store *store,
                              size_t model, ams_scores *scores, ams_error *err) {
    const size_t rounds = study->splits.count / study->splits.folds;
    scores->rounds = ams_matrix_missing(arena, rounds, AMS_BY_OUTPUT + study->schema.output_count);
    const ams_matrix repeats = {scores->rounds.at, study->splits.repeats,
                                study->splits.size_count * scores->rounds.cols};
    return rounds > 0 ? ams_scores_compute_repeats(study, store, model, 0, repeats, err) : AMS_OK;
}

ams_column_stats ams_score_stats(const ams_study *study, const ams_scores *scores, size_t size,
                                 size_t score) {
    const size_t cols = scores->rounds.cols;
    const ams_matrix by_repeat = {scores->rounds.at, study->splits.repeats,
                                  study->splits.size_count * cols};
    return ams_matrix_stats(by_repeat, size * cols + score);
}
