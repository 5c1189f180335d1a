#include "results/model_selection.h"

#include <string.h>

#include "base/text.h"

/* Enough for the simulator to build an emulator from. */
constexpr size_t BLOCK_ROWS = 8192;

/* The search for one output's models. */
typedef struct {
    ams_arena *arena;
    ams_results *results;
    size_t output;
    ams_matrix x;
    bool *answered; /* [rows of x] */
    ams_output_choice *choice;
} model_selection;

static const char *describe_held_input(const model_selection *selection,
                                       const struct ams_held_input *held) {
    const ams_study *study = selection->results->study;
    const ams_column *column = &study->schema.inputs[held->input].column;
    const char *value = isnan(held->value) ? "unknown"
                        : column->kind == AMS_LABEL
                            ? ams_labels_text(study->data.labels, held->value)
                            : ams_format(selection->arena, "%g", held->value);
    return ams_format(selection->arena,
                      "the request changes %s, which is %s in every row that measures it; keep it "
                      "so, measure prints that vary it, or use a model whose physics knows it",
                      column->name, value);
}

/* Adds the model if it answers a row that is still open. `refusal` becomes null once none is. */
static ams_status try_model(model_selection *selection, size_t index, const char *reason,
                            ams_error *err) {
    ams_output_choice *choice = selection->choice;
    ams_model *model;
    const ams_status status = ams_results_model(selection->results, index, &model, err);
    if (status == AMS_FAILED) {
        choice->refusal = ams_format(selection->arena, "%s", err->message);
        return AMS_OK;
    }
    AMS_TRY(status);
    const ams_held_inputs held = ams_model_get_held_inputs(model, selection->output);
    const struct ams_held_input *obstacle = nullptr;
    bool needed = selection->x.rows == 0;
    for (size_t row = 0; row < selection->x.rows; row++) {
        if (selection->answered[row])
            continue;
        auto changed = ams_held_inputs_find_changed(held, ams_row(selection->x, row));
        needed |= selection->answered[row] = !changed;
        obstacle = obstacle ? obstacle : changed;
    }
    choice->refusal = obstacle ? describe_held_input(selection, obstacle) : nullptr;
    if (needed && choice->models.count == 0) {
        const char *description =
            ams_model_describe_answer(selection->arena, model, selection->output);
        choice->reason = description ? description : reason;
    }
    if (needed)
        AMS_APPEND(selection->arena, choice->models.items, choice->models.count, index);
    return AMS_OK;
}

/* NaN for a model that failed a trial, since it was spared the hardest rows. */
static ams_status compute_error(ams_results *results, size_t index, size_t output, double *error,
                                ams_error *err) {
    const ams_scores *scores;
    AMS_TRY(ams_results_scores(results, index, &scores, err));
    const ams_column_stats failed = ams_matrix_stats(scores->rounds, AMS_FAILED_TRIALS);
    if (failed.count < scores->rounds.rows)
        return ams_fail(err, AMS_BAD_INPUT,
                        "%s is unfinished, so its models cannot be compared yet; repeat its "
                        "`amstudy run`",
                        results->path);
    const size_t size_count = results->study->splits.size_count;
    *error =
        failed.mean > 0 || scores->rounds.rows == 0
            ? NAN
            : ams_score_stats(results->study, scores, size_count - 1, AMS_BY_OUTPUT + output).mean;
    return AMS_OK;
}

static int find_model(const ams_study *study, const char *name) {
    for (size_t i = 0; i < study->model_count; i++)
        if (strcmp(study->models[i].name, name) == 0)
            return (int)i;
    return AMS_NONE;
}

static ams_status select_models(model_selection *selection, ams_error *err) {
    const ams_study *study = selection->results->study;
    for (size_t i = 0; selection->choice->refusal && i < study->model_count; i++)
        if (study->models[i].configs->learner->combines_models)
            AMS_TRY(try_model(selection, i, "the default", err));
    const int default_model = find_model(study, study->schema.process->default_model);
    if (selection->choice->refusal && default_model != AMS_NONE)
        AMS_TRY(try_model(selection, (size_t)default_model, "the default", err));
    if (!selection->choice->refusal)
        return AMS_OK;
    double *errors = ams_new(selection->arena, double, study->model_count);
    for (size_t i = 0; i < study->model_count; i++)
        AMS_TRY(compute_error(selection->results, i, selection->output, &errors[i], err));
    const size_t *ranking = ams_argsort(selection->arena, errors, study->model_count);
    for (size_t rank = 0; selection->choice->refusal && rank < study->model_count; rank++)
        AMS_TRY(try_model(selection, ranking[rank],
                          isnan(errors[ranking[rank]])
                              ? "untested; the first that can answer"
                              : "the lowest error of those that can answer",
                          err));
    return AMS_OK;
}

static ams_status fail_unknown_model(ams_arena *arena, const ams_results *results, const char *name,
                                     ams_error *err) {
    const ams_study *study = results->study;
    const char **names = ams_new(arena, const char *, study->model_count);
    for (size_t i = 0; i < study->model_count; i++)
        names[i] = study->models[i].name;
    return ams_fail(err, AMS_BAD_INPUT, "%s has no model '%s'; %s", results->path, name,
                    ams_suggest_name(arena, name, names, study->model_count));
}

ams_status ams_results_choose(ams_arena *arena, ams_results *results, const char *name,
                              ams_matrix x, ams_choice *choice, ams_error *err) {
    const ams_schema *schema = &results->study->schema;
    const int named = name ? find_model(results->study, name) : AMS_NONE;
    bool any_answered = false;
    if (name && named == AMS_NONE)
        return fail_unknown_model(arena, results, name, err);
    for (size_t output = 0; output < schema->output_count; output++) {
        ams_output_choice *own = &choice->outputs[output];
        model_selection selection = {arena, results, output, x, ams_new(arena, bool, x.rows), own};
        *own = (ams_output_choice){.refusal = ""};
        AMS_TRY(name ? try_model(&selection, (size_t)named, "as asked", err)
                     : select_models(&selection, err));
        any_answered |= own->models.count > 0;
        if (own->refusal)
            own->refusal = ams_format(arena, "%s predict %s%s: %s",
                                      name ? ams_format(arena, "%s cannot", name) : "no model can",
                                      schema->outputs[output].column.name,
                                      own->models.count ? " for some rows" : "", own->refusal);
    }
    return any_answered ? AMS_OK : ams_fail(err, AMS_BAD_INPUT, "%s", choice->outputs[0].refusal);
}

ams_status ams_results_predict(ams_results *results, const ams_choice *choice, ams_matrix x,
                               ams_predictive *out, ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_predictive *by_model = ams_new(scratch, ams_predictive, results->study->model_count);
    double *weights = ams_new(scratch, double, x.rows);
    ams_status status = AMS_OK;
    for (size_t output = 0; output < out->output_count; output++) {
        const ams_counts models = choice->outputs[output].models;
        bool *answered = ams_new(scratch, bool, x.rows);
        for (size_t i = 0; i < models.count; i++) {
            ams_model *model = results->models[models.items[i]];
            ams_predictive *own = &by_model[models.items[i]];
            ams_error failure;
            if (!own->arena) {
                *own =
                    ams_predictive_create(out->arena, &results->study->schema, x.rows, out->detail);
                if (ams_model_predict(model, x, own, &failure) != AMS_OK && status != AMS_STOPPED)
                    status = (*err = failure).status;
            }
            const ams_held_inputs held = ams_model_get_held_inputs(model, output);
            for (size_t row = 0; row < x.rows; row++) {
                weights[row] =
                    !answered[row] && !ams_held_inputs_find_changed(held, ams_row(x, row));
                answered[row] |= weights[row] > 0;
            }
            ams_predictive_add_weighted(out, own, output, weights);
        }
    }
    return status;
}

ams_status ams_results_predict_summary(ams_results *results, const ams_choice *choice, ams_matrix x,
                                       ams_prediction out, ams_error *err) {
    ams_status status = AMS_OK;
    for (size_t first = 0; first < x.rows && status != AMS_STOPPED; first += BLOCK_ROWS) {
        AMS_SCRATCH(scratch);
        const ams_matrix block = ams_matrix_slice(x, first, AMS_MIN(BLOCK_ROWS, x.rows - first));
        auto predictive = ams_predictive_create(scratch, &results->study->schema, block.rows,
                                                out.lo.at ? AMS_MARGINALS : AMS_VALUES);
        ams_error failure;
        const ams_status own = ams_results_predict(results, choice, block, &predictive, &failure);
        if (own == AMS_STOPPED || (own != AMS_OK && status == AMS_OK))
            status = (*err = failure).status;
        ams_predictive_summarise(&predictive, out, first);
    }
    return status;
}

ams_outliers ams_results_list_outliers(ams_arena *arena, const ams_results *results,
                                       const ams_choice *choice) {
    ams_outliers outliers = {};
    for (size_t output = 0; output < results->study->schema.output_count; output++) {
        const ams_counts models = choice->outputs[output].models;
        const ams_outliers own =
            models.count ? ams_model_list_outliers(arena, results->models[models.items[0]])
                         : (ams_outliers){};
        for (size_t i = 0; i < own.count; i++)
            if (own.items[i].output == output)
                AMS_APPEND(arena, outliers.items, outliers.count, own.items[i]);
    }
    return outliers;
}
