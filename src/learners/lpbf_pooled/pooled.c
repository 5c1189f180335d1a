/* The `pooled` learner, for LPBF prints from many machines and alloys. It screens each output for
 * outliers, and then fits it in several views; output.h has the model of one view. */
#include <math.h>
#include <string.h>

#include "base/hash_map.h"
#include "learners/lpbf_pooled/model.h"
#include "learners/lpbf_pooled/outliers.h"
#include "process/lpbf/lpbf.h"

/* The learned array is this header, the discounted measurements, the frames, and the views, each
 * followed by its model. */
enum { VIEW_COUNT, DISCOUNTED_COUNT, KNOWS_HATCH, HEADER };
constexpr size_t VIEW_SIZE = offsetof(ams_pooled_view, model) / sizeof(double);
constexpr size_t DISCOUNTED_SIZE = sizeof(ams_pooled_discounted) / sizeof(double);

/* The working scales of one output. */
typedef struct {
    ams_pooled_scale_kind screening, kinds[AMS_POOLED_MAX_SCALES];
    size_t count;
} scale_list;

static scale_list list_scales(const ams_schema *schema, ams_matrix y, size_t output) {
    const int response = schema->outputs[output].response;
    const ams_column_stats stats = ams_matrix_stats(y, output);
    if (response > AMS_LPBF_DENSITY)
        return (scale_list){AMS_POOLED_MELT_POOL, {AMS_POOLED_MELT_POOL}, 1};
    if (stats.count == 0)
        return (scale_list){};
    if (response == AMS_LPBF_DENSITY)
        return (scale_list){
            AMS_POOLED_UNIT_OFFSET, {AMS_POOLED_SMALL_OFFSET, AMS_POOLED_LARGE_OFFSET}, 2};
    const ams_scale declared = schema->outputs[output].scale;
    if (stats.range.lo <= 0 || declared == AMS_SCALE_LINEAR || schema->outputs[output].is_binary)
        return (scale_list){AMS_POOLED_LINEAR, {AMS_POOLED_LINEAR}, 1};
    return (scale_list){AMS_POOLED_LOGARITHMIC,
                        {AMS_POOLED_LOGARITHMIC, AMS_POOLED_LINEAR},
                        declared == AMS_SCALE_LOG ? 1 : 2};
}

/* Sets the number of scopes, and the config of each one's frame. */
static void init_model(ams_pooled_model *model, const ams_model_config *config,
                       const ams_training_set *training) {
    const bool has_both_scopes = config->use_related && config->use_source &&
                                 training->target_row_count > 0 &&
                                 training->target_row_count < training->x.rows;
    *model = (ams_pooled_model){training, *config, .scope_count = 1 + has_both_scopes};
    model->target_config.use_related = false;
    model->frames[AMS_POOLED_ALL_ROWS].config = config;
    model->frames[AMS_POOLED_TARGET_ROWS].config = &model->target_config;
}

static ams_status check(const ams_model_config *config, const ams_training_set *all,
                        ams_error *err) {
    (void)all;
    if (config->schema->process != &ams_lpbf_process)
        return ams_fail(err, AMS_BAD_INPUT, "`pooled` serves process lpbf only; for %s, use `gp`",
                        config->schema->process->name);
    return AMS_OK;
}

/* What one view of `output` stores for each distinct label in `column`; `*count` counts those. */
static size_t sum_stored_sizes(ams_matrix labels, size_t column, ams_matrix y, size_t output,
                               size_t column_count, size_t *count) {
    AMS_SCRATCH(scratch);
    ams_hash_map indices = {};
    size_t *row_counts = ams_new(scratch, size_t, labels.rows), sum = 0;
    *count = 0;
    for (size_t i = 0; i < labels.rows; i++) {
        const size_t index =
            ams_hash_map_insert(scratch, &indices, (ams_hash)ams_row(labels, i)[column], *count);
        *count += index == *count;
        row_counts[index] += !isnan(ams_row(y, i)[output]);
    }
    for (size_t i = 0; i < *count; i++)
        sum +=
            ams_pooled_output_stored_size(row_counts[i], column_count, column == AMS_POOLED_ALLOY);
    return sum;
}

static size_t compute_scope_size(const ams_model_config *config, const ams_training_set *training) {
    AMS_SCRATCH(scratch);
    const ams_schema *schema = config->schema;
    const ams_matrix labels = ams_pooled_label_rows(scratch, config, training), y = training->y;
    const size_t columns =
        ams_pooled_count_columns(schema, ams_matrix_slice(training->x, 0, labels.rows));
    size_t total = 0, alloy_count = 0, group_count = 0;
    for (size_t o = 0; o < y.cols; o++)
        total += (schema->outputs[o].response > AMS_LPBF_DENSITY ? 1 : AMS_POOLED_MAX_SCALES) *
                 (VIEW_SIZE + ams_pooled_output_stored_size(0, columns, true) +
                  sum_stored_sizes(labels, AMS_POOLED_ALLOY, y, o, columns, &alloy_count) +
                  sum_stored_sizes(labels, AMS_POOLED_GROUP, y, o, columns, &group_count));
    return total + ams_pooled_frame_stored_size(schema, alloy_count, columns);
}

/* The user's rows may share a group with related rows, so a few of them may all be discounted. */
static size_t count_max_discounted(const ams_training_set *training) {
    return AMS_MIN(training->target_row_count, training->x.rows / 4) * training->y.cols;
}

static size_t size(const ams_model_config *config, const ams_training_set *training) {
    ams_pooled_model model;
    init_model(&model, config, training);
    size_t total = HEADER + count_max_discounted(training) * DISCOUNTED_SIZE;
    for (size_t s = 0; s < model.scope_count; s++)
        total += compute_scope_size(model.frames[s].config, training);
    return total;
}

static ams_pooled_view create_view(ams_arena *arena, const ams_pooled_model *model, size_t scope,
                                   ams_pooled_scale scale, size_t output, ams_isa isa) {
    return (ams_pooled_view){output, scope, scale,
                             ams_pooled_output_create(arena, &model->frames[scope], scale, isa)};
}

/* Replaces the outliers of `output` in `y` with NaN, and lists those of the user in `model`. */
static ams_status discount_outliers(ams_arena *arena, ams_pooled_model *model,
                                    const ams_pooled_scope_rows *scope, ams_matrix y, size_t output,
                                    ams_isa isa, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_schema *schema = model->target_config.schema;
    const ams_pooled_scale scale =
        ams_pooled_scale_create(list_scales(schema, y, output).screening, y, output);
    const ams_pooled_view view =
        create_view(scratch, model, AMS_POOLED_ALL_ROWS, scale, output, isa);
    const ams_pooled_data data = ams_pooled_view_collect_data(scratch, &view, schema, scope, y);
    const ams_transform transform = ams_pooled_scale_get_transform(&scale);
    ams_pooled_outliers outliers = {};
    AMS_TRY(ams_pooled_find_outliers(scratch, view.model, &data, &outliers, err));
    for (size_t i = 0; i < outliers.count; i++) {
        const ams_pooled_outlier *outlier = &outliers.items[i];
        const size_t row = data.rows[outlier->index];
        double *measured = &ams_row(y, row)[output];
        const double predicted =
            ams_transform_invert(&transform, ams_transform_apply(&transform, *measured) -
                                                 scale.unit * outlier->residual);
        if (row < model->training->target_row_count)
            AMS_APPEND(arena, model->discounted, model->discounted_count,
                       (ams_pooled_discounted){
                           {row, output, ams_clamp(predicted, schema->outputs[output].bounds)},
                           outlier->distance});
        *measured = NAN;
    }
    return AMS_OK;
}

/* Fits and stores the views of `output`, and counts them in `model`. */
static ams_status fit_views(ams_pooled_model *model, const ams_pooled_scope_rows *scopes,
                            ams_matrix y, size_t output, ams_isa isa, double **stored,
                            ams_error *err) {
    const ams_schema *schema = model->target_config.schema;
    for (size_t s = 0; s < model->scope_count; s++) {
        const ams_matrix scope_y = ams_matrix_slice(y, 0, scopes[s].rows.points.rows);
        const scale_list scales = list_scales(schema, scope_y, output);
        for (size_t k = 0; k < scales.count; k++, model->view_count++) {
            AMS_SCRATCH(scratch);
            const ams_pooled_view view =
                create_view(scratch, model, s,
                            ams_pooled_scale_create(scales.kinds[k], scope_y, output), output, isa);
            const ams_pooled_data data =
                ams_pooled_view_collect_data(scratch, &view, schema, &scopes[s], y);
            *stored = mempcpy(*stored, &view, VIEW_SIZE * sizeof **stored);
            AMS_TRY(ams_pooled_output_fit(view.model, &data, stored, err));
        }
    }
    return AMS_OK;
}

static ams_status fit(const ams_model_config *config, ams_workspace *workspace,
                      const ams_training_set *training, double *learned, ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_pooled_model model;
    init_model(&model, config, training);
    ams_pooled_scope_rows scopes[AMS_POOLED_SCOPES] = {};
    for (size_t s = 0; s < model.scope_count; s++) {
        model.frames[s] = ams_pooled_frame_create(
            scratch, s == AMS_POOLED_ALL_ROWS ? config : &model.target_config, workspace->simulator,
            training, &scopes[s].rows);
        AMS_TRY(ams_pooled_simulate(scratch, &model.frames[s], &scopes[s], err));
    }
    ams_matrix y = ams_matrix_slice(training->y, 0, scopes->rows.points.rows);
    y.at = ams_duplicate(scratch, y.at, y.rows * y.cols, sizeof *y.at);
    for (size_t o = 0; o < y.cols; o++)
        if (!config->schema->outputs[o].is_binary)
            AMS_TRY(discount_outliers(scratch, &model, scopes, y, o, workspace->isa, err));
    double *stored = learned + HEADER;
    for (size_t d = 0; d < model.discounted_count; d++)
        stored = mempcpy(stored, &model.discounted[d], sizeof *model.discounted);
    for (size_t s = 0; s < model.scope_count; s++)
        stored = ams_pooled_frame_store(&model.frames[s], stored);
    for (size_t o = 0; o < y.cols; o++)
        AMS_TRY(fit_views(&model, scopes, y, o, workspace->isa, &stored, err));
    learned[VIEW_COUNT] = (double)model.view_count;
    learned[DISCOUNTED_COUNT] = (double)model.discounted_count;
    learned[KNOWS_HATCH] = ams_matrix_stats(scopes->rows.settings, AMS_LPBF_HATCH).count > 0;
    return AMS_OK;
}

static ams_matrix compute_discounted_points(ams_arena *arena, const ams_pooled_model *model) {
    AMS_SCRATCH(scratch);
    size_t *rows = ams_new(scratch, size_t, model->discounted_count);
    for (size_t d = 0; d < model->discounted_count; d++)
        rows[d] = model->discounted[d].outlier.row;
    const ams_matrix x =
        ams_matrix_take(scratch, model->training->x, rows, model->discounted_count);
    return ams_pooled_compute_points(arena, model->frames,
                                     ams_pooled_fill_defaults(scratch, model->frames, x));
}

static ams_status open_pooled(ams_arena *arena, const ams_model_config *config,
                              ams_workspace *workspace, const ams_training_set *training,
                              const double *learned, ams_predictor **predictor, ams_error *) {
    ams_pooled_model *model = ams_new(arena, ams_pooled_model, 1);
    init_model(model, config, training);
    model->knows_hatch = learned[KNOWS_HATCH] != 0;
    model->discounted_count = (size_t)learned[DISCOUNTED_COUNT];
    model->discounted =
        ams_duplicate(arena, learned + HEADER, model->discounted_count, sizeof *model->discounted);
    const double *stored = learned + HEADER + model->discounted_count * DISCOUNTED_SIZE;
    for (size_t s = 0; s < model->scope_count; s++)
        model->frames[s] =
            ams_pooled_frame_restore(arena, model->frames[s].config, workspace->simulator, &stored);
    while (model->view_count < (size_t)learned[VIEW_COUNT]) {
        ams_pooled_view view;
        memcpy(&view, stored, VIEW_SIZE * sizeof *stored);
        stored += VIEW_SIZE;
        view = create_view(arena, model, view.scope, view.scale, view.output, workspace->isa);
        ams_pooled_output_restore(view.model, &stored);
        AMS_APPEND(arena, model->views, model->view_count, view);
    }
    model->discounted_points = compute_discounted_points(arena, model);
    *predictor = (ams_predictor *)model;
    return AMS_OK;
}

static void list_outliers(ams_arena *arena, const ams_predictor *predictor,
                          ams_outliers *outliers) {
    const ams_pooled_model *model = (const ams_pooled_model *)predictor;
    for (size_t d = 0; d < model->discounted_count; d++)
        AMS_APPEND(arena, outliers->items, outliers->count, model->discounted[d].outlier);
}

static bool knows_effect(const ams_predictor *predictor, size_t input, size_t output) {
    const ams_pooled_model *model = (const ams_pooled_model *)predictor;
    const ams_schema *schema = model->target_config.schema;
    const int response = schema->outputs[output].response;
    if (response > AMS_LPBF_DENSITY)
        return (input < AMS_LPBF_INPUTS && input != AMS_LPBF_POWDER) ||
               (int)input == schema->material;
    bool has_view = false;
    for (size_t v = 0; v < model->view_count; v++)
        has_view |= model->views[v].output == output;
    if (response != AMS_LPBF_DENSITY || !has_view)
        return false;
    if (input == AMS_LPBF_HATCH) /* only as a change from a hatch that is known */
        return model->knows_hatch;
    return input == AMS_LPBF_POWER || input == AMS_LPBF_SPEED || input == AMS_LPBF_LAYER ||
           input == AMS_LPBF_WAVELENGTH;
}

const ams_learner ams_pooled_learner = {
    .name = "pooled",
    .help = "LPBF: a process window for each machine, plus what other machines teach",
    .uses_physics = true,

    .check = check,
    .size = size,
    .fit = fit,
    .open = open_pooled,
    .predict = ams_pooled_predict,
    .predict_left_out = ams_pooled_predict_left_out,
    .list_outliers = list_outliers,
    .knows_effect = knows_effect,
};
