/* Takes measurements to the views' working scales, and their predictions back into one mixture. */
#include <math.h>
#include <string.h>

#include "base/cancellation.h"
#include "learners/lpbf_pooled/model.h"
#include "process/lpbf/lpbf.h"

/* A view's weight is its prior times this power of its evidence: no view is the true model. */
constexpr double EVIDENCE_POWER = 0.4;
constexpr double TARGET_SCOPE_PRIOR = 1.25; /* relative to that of all rows */
constexpr double MIN_WEIGHT = 2e-3;
constexpr double MAX_SD =
    0.4; /* on a working scale; beyond it, the far tail would decide the mean */

/* The probability that a discounted measurement is real, and the share of the distance to the
 * nearest other row over which it then holds. */
constexpr double REAL_OUTLIER_PROBABILITY = 0.5;
constexpr double OUTLIER_RANGE_SHARE = 1.0 / 3;

constexpr size_t MAX_VIEWS = AMS_POOLED_SCOPES * AMS_POOLED_MAX_SCALES; /* of one output */

/* The views of one output, and their weights, [rows][view_count]. */
typedef struct {
    const ams_pooled_view *views;
    size_t view_count;
    ams_matrix weights;
} view_group;

ams_status ams_pooled_simulate(ams_arena *arena, const ams_pooled_frame *frame,
                               ams_pooled_scope_rows *scope, ams_error *err) {
    const ams_schema *schema = frame->config->schema;
    for (size_t o = 0; o < schema->output_count; o++)
        if (schema->outputs[o].response > AMS_LPBF_DENSITY) {
            scope->responses =
                ams_matrix_zeros(arena, scope->rows.settings.rows, AMS_LPBF_RESPONSES);
            return ams_simulate(frame->simulator, &frame->config->physics, scope->rows.settings,
                                scope->responses, err);
        }
    return AMS_OK;
}

double ams_pooled_view_get_origin(const ams_pooled_view *view, const ams_schema *schema,
                                  const ams_pooled_scope_rows *scope, size_t row) {
    if (view->scale.kind != AMS_POOLED_MELT_POOL)
        return view->scale.origin;
    const ams_transform transform = ams_pooled_scale_get_transform(&view->scale);
    return ams_transform_apply(
        &transform, ams_row(scope->responses, row)[schema->outputs[view->output].response]);
}

ams_pooled_data ams_pooled_view_collect_data(ams_arena *arena, const ams_pooled_view *view,
                                             const ams_schema *schema,
                                             const ams_pooled_scope_rows *scope, ams_matrix y) {
    const ams_transform transform = ams_pooled_scale_get_transform(&view->scale);
    const size_t row_count = scope->rows.points.rows;
    ams_pooled_data data = {.rows = ams_new(arena, size_t, row_count),
                            .z = ams_new(arena, double, row_count),
                            .log_slopes = ams_new(arena, double, row_count)};
    size_t count = 0;
    for (size_t i = 0; i < row_count; i++) {
        const size_t row = data.rows[count] = scope->rows.order[i];
        const double transformed = ams_transform_apply(&transform, ams_row(y, row)[view->output]);
        data.z[count] =
            (transformed - ams_pooled_view_get_origin(view, schema, scope, row)) / view->scale.unit;
        data.log_slopes[count] =
            log(view->scale.unit * ams_transform_compute_inverse_slope(&transform, transformed));
        count += isfinite(data.z[count]) != 0;
    }
    data.points = ams_matrix_take(arena, scope->rows.points, data.rows, count);
    return data;
}

/* Fills `weights`, [view_count], for one row. `log_densities`, which may be null, are taken out of
 * the evidence. The user's rows alone count only if they are all that the row's group has. */
static void weigh_views(const view_group *group, const ams_pooled_scope_rows *scopes, size_t row,
                        const double *log_densities, double *weights) {
    double largest = -INFINITY, sum = 0, row_count = 0;
    for (size_t v = 0; v < group->view_count; v++) {
        const ams_pooled_view *view = &group->views[v];
        const ams_pooled_group_summary summary = ams_pooled_output_summarise_group(
            view->model, ams_row(scopes[view->scope].rows.points, row));
        weights[v] =
            EVIDENCE_POWER * (summary.log_evidence - (log_densities ? log_densities[v] : 0));
        if (view->scope == AMS_POOLED_ALL_ROWS)
            row_count = summary.row_count;
        else
            weights[v] += row_count > 0 && summary.row_count == row_count ? log(TARGET_SCOPE_PRIOR)
                                                                          : -INFINITY;
        largest = fmax(largest, weights[v]);
    }
    for (size_t v = 0; v < group->view_count; v++) {
        weights[v] = exp(weights[v] - largest);
        sum += weights[v] = weights[v] < MIN_WEIGHT ? 0 : weights[v];
    }
    for (size_t v = 0; v < group->view_count; v++)
        weights[v] /= sum;
}

/* A smooth minimum of `value` and `limit`, which keeps the order of values. */
static double limit_smoothly(double value, double limit, double width) {
    const double excess = (value - limit) / width;
    return limit - width * (fmax(0, -excess) + log1p(exp(-fabs(excess))));
}

/* Takes one row of `component` from the view's working scale to its transformed one. */
static void convert_row(const ams_pooled_view *view, const ams_schema *schema,
                        const ams_pooled_scope_rows *scope, size_t row, ams_component *component) {
    const ams_pooled_group_summary summary =
        ams_pooled_output_summarise_group(view->model, ams_row(scope->rows.points, row));
    const double unit = view->scale.unit;
    component->mean[row] =
        ams_pooled_view_get_origin(view, schema, scope, row) + unit * component->mean[row];
    component->latent_variance[row] *= unit * unit;
    component->noise_variance[row] = unit * unit * summary.noise_variance;
    if (ams_pooled_scale_is_density(&view->scale)) /* its links map 100% to 0 */
        component->mean[row] =
            limit_smoothly(component->mean[row], 0, sqrt(component->noise_variance[row]) / 2);
}

/* Adds the weighted mean of one row of `component` to the value in `out`. */
static void add_to_value(const ams_pooled_view *view, const ams_pooled_scope_rows *scope,
                         size_t row, const ams_component *component, ams_predictive *out) {
    const double sd =
        ams_pooled_output_summarise_group(view->model, ams_row(scope->rows.points, row)).typical_sd;
    double *value = &ams_row(out->value, row)[view->output];
    if (component->weight[row] > 0)
        *value = (isnan(*value) ? 0 : *value) +
                 component->weight[row] *
                     ams_transform_compute_mean(&component->transform, component->mean[row],
                                                view->scale.unit * fmin(sd, MAX_SD));
}

static void predict_output(const ams_schema *schema, const view_group *group,
                           const ams_pooled_scope_rows *scopes, ams_predictive *out) {
    for (size_t row = 0; row < out->row_count; row++)
        weigh_views(group, scopes, row, nullptr, ams_row(group->weights, row));
    for (size_t v = 0; v < group->view_count; v++) {
        const ams_pooled_view *view = &group->views[v];
        const ams_pooled_scope_rows *scope = &scopes[view->scope];
        if (ams_matrix_stats(group->weights, v).range.hi == 0)
            continue;
        ams_component *component = ams_predictive_add_component(
            out, view->output, ams_pooled_scale_get_transform(&view->scale));
        ams_pooled_output_predict(view->model, scope->rows.points, out, component);
        for (size_t row = 0; row < out->row_count; row++) {
            component->weight[row] = ams_row(group->weights, row)[v];
            convert_row(view, schema, scope, row, component);
            add_to_value(view, scope, row, component, out);
        }
    }
}

/* The views of the output of view number `first`. */
static view_group get_view_group(ams_arena *arena, const ams_pooled_model *model, size_t first,
                                 size_t row_count) {
    size_t count = 1;
    while (first + count < model->view_count &&
           model->views[first + count].output == model->views[first].output)
        count++;
    return (view_group){model->views + first, count, ams_matrix_zeros(arena, row_count, count)};
}

/* A discounted measurement may be a cliff in the process. Near its point, a component at the
 * measured value takes up to REAL_OUTLIER_PROBABILITY of the weight. Values stay as they are. */
static void add_discounted_component(const ams_pooled_model *model, ams_matrix points,
                                     size_t output, ams_predictive *out) {
    const ams_mixture *mixture = &out->mixtures[output];
    ams_component *added = nullptr;
    for (size_t d = 0; d < model->discounted_count; d++) {
        const ams_pooled_discounted *discounted = &model->discounted[d];
        const double *centre = ams_row(model->discounted_points, d);
        const double range = OUTLIER_RANGE_SHARE * discounted->distance;
        for (size_t row = 0; discounted->outlier.output == output && row < points.rows; row++) {
            const double *point = ams_row(points, row);
            const double distance = ams_pooled_compute_distance(centre, point, points.cols) / range;
            const double weight = REAL_OUTLIER_PROBABILITY * exp(-distance * distance / 2);
            if (point[AMS_POOLED_GROUP] != centre[AMS_POOLED_GROUP] || !(weight > MIN_WEIGHT))
                continue;
            if (!added) {
                added = ams_predictive_add_component(out, output, mixture->components[0].transform);
                memset(added->weight, 0, points.rows * sizeof *added->weight);
            }
            if (weight > added->weight[row]) {
                added->weight[row] = weight;
                added->mean[row] = ams_transform_apply(
                    &added->transform,
                    ams_row(model->training->y, discounted->outlier.row)[output]);
                added->noise_variance[row] = mixture->components[0].noise_variance[row];
            }
        }
    }
    for (ams_component *component = mixture->components; added && component < added; component++)
        for (size_t row = 0; row < points.rows; row++)
            component->weight[row] *= 1 - added->weight[row];
}

ams_status ams_pooled_predict(ams_predictor *predictor, ams_matrix x, ams_predictive *out,
                              ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_pooled_model *model = (ams_pooled_model *)predictor;
    ams_pooled_scope_rows scopes[AMS_POOLED_SCOPES] = {};
    ams_status status = AMS_OK;
    for (size_t s = 0; s < model->scope_count; s++) {
        const ams_pooled_frame *frame = &model->frames[s];
        scopes[s].rows.settings = ams_pooled_fill_defaults(scratch, frame, x);
        scopes[s].rows.points =
            ams_pooled_compute_points(out->arena, frame, scopes[s].rows.settings);
        const ams_status solved = ams_pooled_simulate(scratch, frame, &scopes[s], err);
        status = solved == AMS_OK ? status : solved;
    }
    for (size_t first = 0; first < model->view_count && x.rows > 0;) {
        AMS_TRY(ams_stop_check(err));
        const view_group group = get_view_group(scratch, model, first, x.rows);
        predict_output(model->frames->config->schema, &group, scopes, out);
        if (out->detail > AMS_VALUES)
            add_discounted_component(model, scopes->rows.points, group.views->output, out);
        first += group.view_count;
    }
    return status;
}

static ams_status predict_left_out_output(const ams_schema *schema, const view_group *group,
                                          const ams_pooled_scope_rows *scopes, ams_matrix y,
                                          ams_predictive *out, ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t output = group->views->output;
    for (const ams_pooled_view *view = group->views; view < group->views + group->view_count;
         view++) {
        const ams_pooled_data data =
            ams_pooled_view_collect_data(scratch, view, schema, &scopes[view->scope], y);
        AMS_TRY(ams_pooled_output_predict_left_out(
            view->model, &data, out->row_count,
            ams_predictive_add_component(out, output, ams_pooled_scale_get_transform(&view->scale)),
            err));
    }
    ams_component *components = out->mixtures[output].components;
    for (size_t row = 0; row < out->row_count; row++) {
        const double measured = ams_row(y, row)[output];
        if (isnan(measured))
            continue;
        double log_densities[MAX_VIEWS], weights[MAX_VIEWS];
        for (size_t v = 0; v < group->view_count; v++) {
            convert_row(&group->views[v], schema, &scopes[group->views[v].scope], row,
                        &components[v]);
            const ams_mixture alone = {&components[v], 1, out->mixtures[output].bounds};
            log_densities[v] = log(fmax(ams_marginal_compute_density(
                                            &(ams_marginal){&alone, row, measured, 1, 1}, measured),
                                        1e-30));
        }
        weigh_views(group, scopes, row, log_densities, weights);
        for (size_t v = 0; v < group->view_count; v++) {
            components[v].weight[row] = weights[v];
            add_to_value(&group->views[v], &scopes[group->views[v].scope], row, &components[v],
                         out);
        }
    }
    return AMS_OK;
}

ams_status ams_pooled_predict_left_out(ams_predictor *predictor, const ams_training_set *training,
                                       ams_predictive *out, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_pooled_model *model = (ams_pooled_model *)predictor;
    ams_pooled_scope_rows scopes[AMS_POOLED_SCOPES] = {};
    for (size_t s = 0; s < model->scope_count; s++) {
        const ams_pooled_frame *frame = &model->frames[s];
        ams_pooled_frame_create(scratch, frame->config, frame->simulator, training,
                                &scopes[s].rows);
        AMS_TRY(ams_pooled_simulate(scratch, frame, &scopes[s], err));
    }
    ams_matrix y = training->y;
    y.at = ams_duplicate(scratch, y.at, y.rows * y.cols, sizeof *y.at);
    for (size_t d = 0; d < model->discounted_count; d++)
        ams_row(y, model->discounted[d].outlier.row)[model->discounted[d].outlier.output] = NAN;
    for (size_t first = 0; first < model->view_count;) {
        const view_group group = get_view_group(scratch, model, first, 0);
        AMS_TRY(
            predict_left_out_output(model->frames->config->schema, &group, scopes, y, out, err));
        first += group.view_count;
    }
    return AMS_OK;
}
