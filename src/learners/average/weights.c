#include "learners/average/weights.h"

/* A cheap learner gets more folds, so that each fit has nearly all the rows. Beyond
 * MAX_FOLDED_ROWS, one fold is enough to score. */
constexpr size_t CHEAP_FOLD_COUNT = 8;
constexpr size_t COSTLY_FOLD_COUNT = 3;
constexpr double MAX_CHEAP_COST = 2;
constexpr size_t MAX_FOLDED_ROWS = 500;

/* One setting moves the log evidence by at most this, so that no single print decides. */
constexpr double MAX_LOG_RATIO = 4;

/* Left-out densities share their training rows, and few rows favour some model by luck. So their
 * sum counts only in part, and less than in proportion once there are many. */
constexpr double TEMPERING = 0.25;
constexpr double SATURATION_SETTINGS = 20;

/* `rows` maps the rows of `predictive` to those of `y` and `log_densities`; null is the identity.
 */
static void record_densities(const ams_predictive *predictive, ams_matrix y, const size_t *rows,
                             ams_matrix log_densities) {
    for (size_t i = 0; i < predictive->row_count; i++)
        for (size_t output = 0; output < y.cols; output++) {
            const size_t row = rows ? rows[i] : i;
            const ams_marginal marginal = ams_predictive_get_marginal(predictive, i, output);
            const double measured = ams_row(y, row)[output];
            if (!isnan(measured + marginal.value))
                ams_row(log_densities, row)[output] =
                    log(fmax(ams_marginal_compute_density(&marginal, measured), 1e-300));
        }
}

/* Lists the user's rows in `fold`, and returns a training set of all other rows. */
static ams_training_set split_fold(ams_arena *arena, const ams_training_set *training,
                                   const size_t *folds, size_t fold, ams_counts *tested) {
    size_t *trained = ams_new(arena, size_t, training->x.rows), count = 0;
    *tested = (ams_counts){ams_new(arena, size_t, training->target_row_count), 0};
    for (size_t row = 0; row < training->x.rows; row++)
        if (row < training->target_row_count && folds[row] == fold)
            tested->items[tested->count++] = row;
        else
            trained[count++] = row;
    return ams_training_set_create(ams_matrix_take(arena, training->x, trained, count),
                                   ams_matrix_take(arena, training->y, trained, count),
                                   training->target_row_count - tested->count, training->seed);
}

static ams_status cross_validate_by_folds(const ams_model_config *member, ams_workspace *workspace,
                                          const ams_training_set *training,
                                          ams_matrix log_densities, ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t row_count = training->target_row_count;
    ams_model_config config = *member;
    config.is_shared = false; /* no other task has these rows */
    const ams_grouping settings =
        ams_grouping_create_by_value(scratch, ams_matrix_slice(training->x, 0, row_count));
    const bool is_cheap = ams_model_get_schedule(&config, workspace->isa).cost < MAX_CHEAP_COST;
    const size_t fold_count =
        AMS_MIN(settings.count, is_cheap ? CHEAP_FOLD_COUNT : COSTLY_FOLD_COUNT);
    const size_t fit_count = fold_count < 2 ? 0 : row_count > MAX_FOLDED_ROWS ? 1 : fold_count;
    size_t *order = ams_new(scratch, size_t, settings.count),
           *folds = ams_new(scratch, size_t, row_count);
    ams_random_permutation(&(ams_random){ams_hash_add_text(training->seed, "average"), 0}, order,
                           settings.count);
    for (size_t row = 0; row < row_count; row++)
        folds[row] = order[settings.of_row[row]] % fold_count;
    ams_fit fits[CHEAP_FOLD_COUNT];
    ams_counts tested[CHEAP_FOLD_COUNT];
    for (size_t fold = 0; fold < fit_count; fold++)
        fits[fold] = ams_fit_create(scratch, &config,
                                    split_fold(scratch, training, folds, fold, &tested[fold]));
    AMS_TRY(ams_model_fit(&config, workspace, fits, fit_count, err));
    for (size_t fold = 0; fold < fit_count; fold++) {
        auto predictive =
            ams_predictive_create(scratch, config.schema, tested[fold].count, AMS_MARGINALS);
        ams_model *model;
        AMS_TRY(ams_model_open(scratch, &config, workspace, &fits[fold].training,
                               fits[fold].learned, &model, err));
        AMS_TRY(ams_model_predict(
            model, ams_matrix_take(scratch, training->x, tested[fold].items, tested[fold].count),
            &predictive, err));
        record_densities(&predictive, training->y, tested[fold].items, log_densities);
    }
    return AMS_OK;
}

ams_status ams_average_cross_validate(ams_model *model, ams_workspace *workspace,
                                      const ams_training_set *training, ams_matrix log_densities,
                                      ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_model_config *config = ams_model_get_config(model);
    if (!config->learner->predict_left_out)
        return cross_validate_by_folds(config, workspace, training, log_densities, err);
    auto predictive =
        ams_predictive_create(scratch, config->schema, training->target_row_count, AMS_MARGINALS);
    AMS_TRY(ams_model_predict_left_out(model, &predictive, err));
    record_densities(&predictive, training->y, nullptr, log_densities);
    return AMS_OK;
}

double ams_average_compute_log_evidence(ams_matrix log_densities, ams_matrix default_log_densities,
                                        const ams_grouping *settings, size_t output) {
    double sum = 0, setting_count = 0;
    for (size_t row = 0; row < log_densities.rows; row++) {
        const double log_ratio =
            ams_row(log_densities, row)[output] - ams_row(default_log_densities, row)[output];
        const double share = 1 / (double)settings->sizes[settings->of_row[row]];
        if (isnan(log_ratio))
            continue;
        sum += share * ams_clamp(log_ratio, (ams_range){-MAX_LOG_RATIO, MAX_LOG_RATIO});
        setting_count += share;
    }
    return TEMPERING * sum / sqrt(1 + setting_count / SATURATION_SETTINGS);
}
