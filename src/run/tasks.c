#include "run/tasks.h"

#include <math.h>
#include <string.h>

#include "base/cancellation.h"
#include "model/constraints.h"
#include "model/model.h"
#include "results/scores.h"

/* Records a task's own failure, and passes on only a request to stop. */
static ams_status settle(ams_status status, struct ams_failures *failures, size_t task,
                         const ams_error *err) {
    if (status != AMS_OK && status != AMS_STOPPED)
        ams_task_fail(failures, task, err->message);
    return status == AMS_STOPPED ? status : AMS_OK;
}

ams_status ams_tasks_solve(void *context, size_t first, size_t count, double *records,
                           struct ams_failures *failures, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_task_context *c = context;
    const ams_physics *physics = &c->study->physics;
    const ams_process *process = physics->process;
    ams_simulator *simulator = c->workspace->simulator;
    double *state = ams_new(scratch, double, process->state_size), values[AMS_MAX_PARAMETERS];
    for (size_t i = 0; i < count; i++) {
        const double *setting = ams_row(c->given, first + i);
        double *record = records + i * c->record_size;
        const ams_status status = ams_simulator_solve(simulator, physics, setting, state, err);
        if (status == AMS_OK) {
            ams_simulator_values(simulator, physics, setting, values);
            process->respond(setting, values, state, record);
            for (size_t j = 0; j < process->response_count && !physics->calibrated; j++)
                record[j] = process->responses[j].needs_calibration ? NAN : record[j];
            memcpy(record + process->response_count, state,
                   (c->record_size - process->response_count) * sizeof *state);
        }
        AMS_TRY(settle(status, failures, first + i, err));
    }
    return AMS_OK;
}

/* One fit, and the rows that it is tested on. */
typedef struct {
    const ams_model_config *config;
    const ams_role *roles;
    size_t repeat;
    ams_fit fit;
    ams_error outcome;
} attempt;

/* Fits neighbours that share a config together. If that fails, each tries alone, so that none
 * shares another's fate. */
static ams_status fit_together(ams_arena *arena, const ams_task_context *c, attempt *attempts,
                               size_t count, ams_error *err) {
    const ams_model_config *config = attempts->config;
    ams_fit *fits = ams_new(arena, ams_fit, count);
    AMS_TRY(ams_stop_check(err));
    for (size_t i = 0; i < count; i++)
        attempts[i].fit = fits[i] = ams_fit_create(
            arena, config,
            ams_study_create_training_set(arena, c->study, attempts[i].roles, attempts[i].repeat));
    const ams_status status = ams_model_fit(config, c->workspace, fits, count, err);
    if (status == AMS_OK || status == AMS_STOPPED)
        return status;
    if (count == 1)
        attempts->outcome = *err;
    for (size_t i = 0; count > 1 && i < count; i++)
        AMS_TRY(fit_together(arena, c, &attempts[i], 1, err));
    return AMS_OK;
}

/* Takes each fitted attempt in turn. What it learned is freed afterwards. */
typedef ams_status attempt_user(const ams_task_context *c, const attempt *fitted, double *record,
                                ams_error *err);

static ams_status run_attempts(const ams_task_context *c, attempt *attempts, size_t count,
                               attempt_user *use, ams_matrix records, ams_error *err) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        AMS_SCRATCH(scratch);
        const ams_model_config *config = attempts[first].config;
        const size_t last =
            AMS_MIN(count, first + ams_model_get_schedule(config, c->workspace->isa).lane_count);
        while (end < last && attempts[end].config == config)
            end++;
        AMS_TRY(fit_together(scratch, c, attempts + first, end - first, err));
        for (size_t i = first; i < end; i++) {
            if (attempts[i].outcome.status != AMS_OK)
                continue;
            const ams_status status = use(c, &attempts[i], ams_row(records, i), err);
            if (status == AMS_STOPPED)
                return status;
            if (status != AMS_OK)
                attempts[i].outcome = *err;
        }
    }
    return AMS_OK;
}

static ams_status open_model(ams_arena *arena, const ams_task_context *c, const attempt *fitted,
                             ams_model **model, ams_error *err) {
    return ams_model_open(arena, fitted->config, c->workspace, &fitted->fit.training,
                          fitted->fit.learned, model, err);
}

static void record_training(const ams_task_context *c, const attempt *fitted, double *config,
                            double *curve) {
    *config = (double)(fitted->config - c->entry->configs);
    memcpy(curve, fitted->fit.curve,
           ams_model_get_schedule(fitted->config, c->workspace->isa).curve_length * sizeof *curve);
}

static ams_status record_trial(const ams_task_context *c, const attempt *fitted, double *record,
                               ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_schema *schema = fitted->config->schema;
    const ams_matrix x = ams_study_tested(scratch, c->study->data.x, fitted->roles);
    const ams_matrix probes = ams_constraints_probes(scratch, schema, x, fitted->fit.training.x);
    const ams_trial trial = ams_trial_at(c->study, record, x.rows);
    auto predictive = ams_predictive_create(scratch, schema, x.rows, AMS_MARGINALS);
    ams_model *model;
    AMS_TRY(open_model(scratch, c, fitted, &model, err));
    AMS_TRY(ams_model_predict(model, x, &predictive, err));
    ams_predictive_summarise(&predictive, trial.prediction, 0);
    if (probes.rows > x.rows) {
        /* A probe that the physics cannot solve leaves this one score unknown. */
        predictive = ams_predictive_create(scratch, schema, probes.rows, AMS_VALUES);
        if (ams_model_predict(model, probes, &predictive, err) == AMS_STOPPED)
            return AMS_STOPPED;
    }
    *trial.inconsistency =
        ams_inconsistency(fitted->config, c->workspace, probes, predictive.value);
    record_training(c, fitted, trial.config, trial.curve);
    return AMS_OK;
}

static ams_status record_final(const ams_task_context *c, const attempt *fitted, double *record,
                               ams_error *err) {
    (void)err;
    record_training(c, fitted, record, record + 1);
    memcpy(record + 1 + ams_model_grid_get_curve_length(c->entry), fitted->fit.learned,
           ams_model_size(fitted->config, &fitted->fit.training) * sizeof *record);
    return AMS_OK;
}

static ams_status fit_splits(const ams_task_context *c, size_t first_split, size_t first_task,
                             ams_matrix records, attempt_user *use, struct ams_failures *failures,
                             ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_splits *splits = &c->study->splits;
    attempt *attempts = ams_new(scratch, attempt, records.rows);
    for (size_t i = 0, split = first_split; i < records.rows; i++, split++)
        attempts[i] =
            (attempt){&c->entry->configs[c->chosen[split]], ams_split_roles(splits, split),
                      .repeat = ams_split_repeat(splits, split)};
    AMS_TRY(run_attempts(c, attempts, records.rows, use, records, err));
    for (size_t i = 0; i < records.rows; i++)
        if (attempts[i].outcome.status != AMS_OK)
            ams_task_fail(failures, first_task + i, attempts[i].outcome.message);
    return AMS_OK;
}

ams_status ams_tasks_trial(void *context, size_t first, size_t count, double *records,
                           struct ams_failures *failures, ams_error *err) {
    const ams_task_context *c = context;
    return fit_splits(c, first, first, (ams_matrix){records, count, c->record_size}, record_trial,
                      failures, err);
}

ams_status ams_tasks_final(void *context, size_t first, size_t count, double *records,
                           struct ams_failures *failures, ams_error *err) {
    const ams_task_context *c = context;
    return fit_splits(c, c->study->splits.count, first,
                      (ams_matrix){records, count, c->record_size}, record_final, failures, err);
}

/* Per output, the sum of squared errors on an inner fold. */
static ams_status record_fold(const ams_task_context *c, const attempt *fitted, double *squares,
                              ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_matrix x = ams_study_tested(scratch, c->study->data.x, fitted->roles);
    const ams_matrix y = ams_study_tested(scratch, c->study->data.y, fitted->roles);
    auto predicted = ams_predictive_create(scratch, fitted->config->schema, y.rows, AMS_VALUES);
    ams_model *model;
    AMS_TRY(open_model(scratch, c, fitted, &model, err));
    AMS_TRY(ams_model_predict(model, x, &predicted, err));
    for (size_t i = 0; i < y.rows * y.cols; i++) {
        const double error =
            ams_clamp(predicted.value.at[i], predicted.mixtures[i % y.cols].bounds) - y.at[i];
        squares[i % y.cols] += isnan(error) ? 0 : error * error;
    }
    return AMS_OK;
}

/* The mean over outputs of the squared error as a share of the training rows' variance, so that no
 * output counts for more by its unit. */
static double unexplained_share(const ams_training_set *training, ams_matrix squares) {
    double sum = 0;
    for (size_t j = 0; j < squares.cols; j++) {
        const ams_column_stats y =
            ams_matrix_stats(ams_matrix_slice(training->y, 0, training->target_row_count), j);
        for (size_t fold = 0; y.sd > 0 && fold < squares.rows; fold++)
            sum += ams_row(squares, fold)[j] / ((double)y.count * y.sd * y.sd);
    }
    return sum / (double)squares.cols;
}

static ams_status score_config(const ams_task_context *c, const ams_model_config *config,
                               size_t split, double *error, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_study *study = c->study;
    const size_t rows = study->splits.rows, repeat = ams_split_repeat(&study->splits, split);
    const ams_role *roles = ams_split_roles(&study->splits, split);
    const ams_training_set training = ams_study_create_training_set(scratch, study, roles, repeat);
    ams_role *inner = ams_alloc(scratch, c->entry->tune_folds, rows);
    const size_t folds = ams_split_inner(roles, study->data.groups, rows, c->entry->tune_folds,
                                         training.seed, inner);
    attempt *attempts = ams_new(scratch, attempt, folds);
    const ams_matrix squares = ams_matrix_zeros(scratch, folds, training.y.cols);
    for (size_t fold = 0; fold < folds; fold++)
        attempts[fold] = (attempt){config, inner + fold * rows, .repeat = repeat};
    AMS_TRY(run_attempts(c, attempts, folds, record_fold, squares, err));
    for (size_t fold = 0; fold < folds; fold++)
        if (attempts[fold].outcome.status != AMS_OK)
            return ams_fail(err, AMS_FAILED, "%s", attempts[fold].outcome.message);
    *error = folds > 0 ? unexplained_share(&training, squares) : NAN;
    return AMS_OK;
}

ams_status ams_tasks_tune(void *context, size_t first, size_t count, double *records,
                          struct ams_failures *failures, ams_error *err) {
    const ams_task_context *c = context;
    const size_t splits = c->study->splits.count + 1;
    for (size_t task = first; task < first + count; task++) {
        const ams_status status = score_config(c, &c->entry->configs[task / splits], task % splits,
                                               &records[task - first], err);
        AMS_TRY(settle(status, failures, task, err));
    }
    return AMS_OK;
}

ams_status ams_tasks_score(void *context, size_t first, size_t count, double *records,
                           struct ams_failures *failures, ams_error *err) {
    (void)failures;
    const ams_task_context *c = context;
    ams_store *store;
    AMS_TRY(ams_session_store(c->session, &store, err));
    return ams_scores_compute_repeats(c->study, store, (size_t)(c->entry - c->study->models), first,
                                      (ams_matrix){records, count, c->record_size}, err);
}
