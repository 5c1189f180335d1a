#include "cli/output/tables.h"

#include <math.h>

#include "base/text.h"

/* The squared RMSE as a share of the measurements' variance, or NaN if they have none. */
static double compute_unexplained_share(const ams_study *study, const ams_scores *scores,
                                        size_t size, size_t output) {
    const double sd =
        ams_matrix_stats(ams_matrix_slice(study->data.y, 0, study->data.own), output).sd;
    return sd > 0 ? pow(ams_score_stats(study, scores, size, AMS_BY_OUTPUT + output).mean / sd, 2)
                  : NAN;
}

ams_status ams_rank_models(ams_results *results, const size_t **ranking, ams_error *err) {
    const ams_study *study = results->study;
    double *errors = ams_new(results->arena, double, study->model_count);
    const ams_matrix shares = ams_matrix_zeros(results->arena, study->schema.output_count, 1);
    for (size_t i = 0; i < study->model_count; i++) {
        const ams_scores *scores;
        AMS_TRY(ams_results_scores(results, i, &scores, err));
        for (size_t output = 0; output < shares.rows; output++)
            shares.at[output] = sqrt(
                compute_unexplained_share(study, scores, study->splits.size_count - 1, output));
        errors[i] = ams_matrix_stats(shares, 0).mean;
    }
    *ranking = ams_argsort(results->arena, errors, study->model_count);
    return AMS_OK;
}

/* Returns the position of `model` in `ranking`, from 1, or NaN if `scores` has none to rank by. */
static double get_rank(const ams_study *study, const ams_scores *scores, const size_t *ranking,
                       size_t model) {
    if (isnan(ams_score_stats(study, scores, study->splits.size_count - 1, AMS_PART_RMSE).mean))
        return NAN;
    size_t index = 0;
    while (ranking[index] != model)
        index++;
    return (double)index + 1;
}

static void list_scores(const ams_study *study, const ams_scores *scores, size_t size,
                        ams_text_table *text_table) {
    const ams_column_stats failed = ams_score_stats(study, scores, size, AMS_FAILED_TRIALS);
    ams_text_table_add_number(text_table, (double)study->splits.sizes[size]);
    ams_text_table_add_number(text_table, (double)failed.count);
    ams_text_table_add_number(text_table,
                              failed.count ? round(failed.mean * (double)failed.count) : 0);
    for (size_t score = AMS_RMSE; score < scores->rounds.cols; score++) {
        const ams_column_stats stats = ams_score_stats(study, scores, size, score);
        ams_text_table_add_number(text_table, stats.mean);
        if (score == AMS_RMSE || score == AMS_PART_RMSE)
            ams_text_table_add_number(text_table, stats.sd);
    }
}

ams_status ams_list_leaderboard(ams_results *results, ams_text_table *text_table, ams_error *err) {
    const ams_study *study = results->study;
    const ams_axis axis = ams_score_axis(text_table->arena, study);
    ams_text_table_add_names(text_table,
                             "model,train_size,repeats,failed,rmse,rmse_sd,part_rmse,part_rmse_sd");
    for (size_t score = AMS_INCONSISTENCY; score < axis.count; score++)
        ams_text_table_add_text(text_table, axis.names[score]);
    ams_text_table_add_text(text_table, "rank");
    for (size_t output = 0; output < study->schema.output_count; output++)
        ams_text_table_add_text(text_table, ams_format(text_table->arena, "r2_%s",
                                                       study->schema.outputs[output].column.name));
    ams_text_table_end_header(text_table);
    if (study->splits.size_count == 0)
        return AMS_OK;
    const size_t *ranking;
    AMS_TRY(ams_rank_models(results, &ranking, err));
    for (size_t i = 0; i < study->model_count; i++) {
        const ams_scores *scores;
        AMS_TRY(ams_results_scores(results, i, &scores, err));
        for (size_t size = 0; size < study->splits.size_count; size++) {
            ams_text_table_add_text(text_table, study->models[i].name);
            list_scores(study, scores, size, text_table);
            ams_text_table_add_number(text_table, get_rank(study, scores, ranking, i));
            for (size_t output = 0; output < study->schema.output_count; output++)
                ams_text_table_add_number(
                    text_table, 1 - compute_unexplained_share(study, scores, size, output));
        }
    }
    return AMS_OK;
}

ams_status ams_list_trust(ams_results *results, ams_text_table *text_table, ams_error *err) {
    const ams_study *study = results->study;
    const size_t sizes = study->splits.size_count;
    ams_choice choice;
    AMS_TRY(ams_results_choose(text_table->arena, results, nullptr, (ams_matrix){0}, &choice, err));
    ams_text_table_add_names(text_table, "output,model,rmse,reason");
    ams_text_table_end_header(text_table);
    for (size_t j = 0; j < study->schema.output_count; j++) {
        const ams_output_choice own = choice.outputs[j];
        const int model = own.models.count ? (int)own.models.items[0] : AMS_NONE;
        const ams_scores *scores = nullptr;
        if (model != AMS_NONE && sizes > 0)
            AMS_TRY(ams_results_scores(results, (size_t)model, &scores, err));
        ams_text_table_add_text(text_table, study->schema.outputs[j].column.name);
        ams_text_table_add_text(text_table, model == AMS_NONE ? "" : study->models[model].name);
        ams_text_table_add_number(
            text_table,
            scores ? ams_score_stats(study, scores, sizes - 1, AMS_BY_OUTPUT + j).mean : NAN);
        ams_text_table_add_text(text_table, model == AMS_NONE ? own.refusal : own.reason);
    }
    return AMS_OK;
}

ams_status ams_list_outliers(ams_results *results, ams_text_table *text_table, ams_error *err) {
    const ams_study *study = results->study;
    ams_choice choice;
    AMS_TRY(ams_results_choose(text_table->arena, results, nullptr, (ams_matrix){}, &choice, err));
    const ams_outliers outliers = ams_results_list_outliers(text_table->arena, results, &choice);
    ams_text_table_add_names(text_table, "line,output,measured,predicted");
    ams_text_table_end_header(text_table);
    for (const ams_outlier *own = outliers.items; own != outliers.items + outliers.count; own++) {
        ams_text_table_add_number(text_table, study->data.lines[own->row]);
        ams_text_table_add_text(text_table, study->schema.outputs[own->output].column.name);
        ams_text_table_add_number(text_table, ams_row(study->data.y, own->row)[own->output]);
        ams_text_table_add_number(text_table, own->predicted);
    }
    return AMS_OK;
}

static void list_diagnostic(ams_text_table *text_table, const char *model,
                            const ams_fit_diagnostic *diagnostic) {
    const double numbers[] = {diagnostic->value, diagnostic->lo, diagnostic->hi,
                              diagnostic->prior_lo, diagnostic->prior_hi};
    ams_text_table_add_text(text_table, model);
    ams_text_table_add_text(text_table, diagnostic->name);
    ams_text_table_add_text(text_table, diagnostic->unit ? diagnostic->unit : "");
    for (size_t i = 0; i < AMS_COUNT_OF(numbers); i++)
        ams_text_table_add_number(text_table, numbers[i]);
    ams_text_table_add_text(text_table, diagnostic->remark ? diagnostic->remark : "");
}

ams_status ams_list_diagnostics(ams_results *results, ams_text_table *text_table, ams_error *err) {
    ams_text_table_add_names(text_table, "model,name,unit,value,lo,hi,prior_lo,prior_hi,remark");
    ams_text_table_end_header(text_table);
    for (size_t i = 0; i < results->study->model_count; i++) {
        const ams_model_grid *entry = &results->study->models[i];
        ams_model *model;
        if ((!entry->configs->learner->report && entry->config_count == 1) ||
            ams_results_model(results, i, &model, err) != AMS_OK)
            continue; /* the progress table tells of a fit that is missing */
        const ams_fit_diagnostics diagnostics =
            ams_model_list_diagnostics(text_table->arena, model);
        for (size_t j = 0; j < diagnostics.count; j++)
            list_diagnostic(text_table, entry->name, &diagnostics.items[j]);
        if (entry->config_count > 1)
            list_diagnostic(text_table, entry->name,
                            &(ams_fit_diagnostic){
                                "grid search", "", NAN, NAN, NAN, NAN, NAN,
                                entry->choices[ams_model_get_config(model) - entry->configs]});
    }
    return AMS_OK;
}

ams_status ams_list_progress(ams_results *results, ams_text_table *text_table, ams_error *err) {
    const ams_task_counts *task_counts;
    AMS_TRY(ams_results_count_tasks(results, &task_counts, err));
    ams_text_table_add_names(text_table, "stage,work,tasks,done,failed,pending,first_failure");
    ams_text_table_end_header(text_table);
    for (size_t i = 0; i < results->plan.count; i++) {
        const ams_planned_table *table = &results->plan.tables[i];
        const ams_task_counts counts = task_counts[i];
        ams_text_table_add_text(text_table, ams_stage_names[table->stage]);
        ams_text_table_add_text(text_table,
                                ams_plan_title(text_table->arena, results->study, table));
        ams_text_table_add_number(text_table, (double)table->count);
        ams_text_table_add_number(text_table, (double)counts.done);
        ams_text_table_add_number(text_table, (double)counts.failed);
        ams_text_table_add_number(text_table, (double)counts.pending);
        ams_text_table_add_text(text_table, counts.reason);
    }
    return AMS_OK;
}

static void print_validation(const ams_study *study) {
    const ams_splits *splits = &study->splits;
    const char *split = ams_node_find(study->tree, "evaluate.split")->text;
    if (splits->count == 0) {
        puts("Validation: none.");
        return;
    }
    const char *plural = splits->max_tested == 1 ? "" : "s";
    printf("Validation: %s", split);
    if (splits->folds > 1)
        printf(" by %s, in %zu folds of up to %zu row%s",
               ams_node_find(study->tree, "evaluate.group_by")->text, splits->folds,
               splits->max_tested, plural);
    else
        printf(", testing %zu row%s", splits->max_tested, plural);
    printf("; %s", ams_node_find(study->tree, "evaluate.shots") ? "shots" : "training rows");
    for (size_t i = 0; i < splits->size_count; i++)
        printf("%s %zu", i ? "," : "", splits->sizes[i]);
    printf("; %zu repeat%s.\n", splits->repeats, splits->repeats == 1 ? "" : "s");
}

/* Prints the cards of the user's own rows. */
static void print_cards(const ams_study *study) {
    AMS_SCRATCH(scratch);
    const ams_labels materials =
        ams_study_list_materials(scratch, study, study->data.own, (ams_matrix){});
    ams_words cards = {};
    if (materials.count == 0 ||
        ams_matrix_stats(ams_matrix_slice(study->data.x, 0, study->data.own),
                         (size_t)study->schema.material)
                .count < study->data.own)
        AMS_APPEND(scratch, cards.items, cards.count, study->physics.material);
    for (size_t i = 0; i < materials.count; i++) {
        const char *card = ams_study_find_card(study, materials.items[i].code);
        AMS_APPEND(scratch, cards.items, cards.count,
                   card ? card
                        : ams_format(scratch, "%s (for %s, which has none)",
                                     study->schema.process->default_card, materials.items[i].text));
    }
    printf("; material card%s %s", cards.count > 1 ? "s" : "",
           ams_join(scratch, cards.items, cards.count));
}

void ams_print_outline(const ams_study *study) {
    const ams_data *data = &study->data;
    const ams_process *process = study->schema.process;
    if (ams_study_is_sweep(study)) {
        printf("A sweep of %zu %s settings, simulated with %s physics and the card %s.\n",
               study->design.samples, process->name,
               study->physics.calibrated ? "calibrated" : "uncalibrated", study->physics.material);
        return;
    }
    printf("Process %s, with %zu %s rows", process->name, data->own,
           study->simulated ? "SIMULATED" : "measured");
    if (data->x.rows > data->own)
        printf(" and %zu related ones", data->x.rows - data->own);
    if (process->solve)
        print_cards(study);
    puts(".");
    print_validation(study);
}
