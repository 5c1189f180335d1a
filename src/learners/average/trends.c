#include "learners/average/trends.h"

#include <string.h>

/* Each trend has a row of the learned array: its nodes along the driver and, if that is an output,
 * the values at them. */
constexpr size_t MAX_NODES = 21;
constexpr size_t TREND_SIZE = 2 * MAX_NODES;
constexpr size_t MAX_GRID_INPUTS = 8; /* further trends of one output are not enforced */
constexpr size_t BLOCK_ROWS =
    64; /* too few to build an emulator from, which could differ by rank */
constexpr size_t MAX_FITTED_ROWS = 2048;
constexpr double MIN_LOG_RATIO = 30; /* of a driver's ends, for nodes that are spaced by factors */

/* An output that scatters more about a curve of its driver, in its standard deviations, has other
 * causes, which the curve would erase. */
constexpr double MAX_CURVE_SCATTER = 0.2;

/* The nodes along each input, by the number of inputs. */
static const size_t NODE_COUNTS[MAX_GRID_INPUTS + 1] = {0, MAX_NODES, 9, 5, 3, 3, 2, 2, 2};

/* The trends of one output along inputs. */
typedef struct {
    const ams_trend *trends[MAX_GRID_INPUTS];
    size_t input_count, node_count, point_count;
} grid;

static grid create_grid(const ams_schema *schema, size_t output) {
    grid g = {.point_count = 1};
    for (const ams_trend *trend = schema->trends; trend != schema->trends + schema->trend_count;
         trend++)
        if (trend->output == output && trend->driver_is_input && g.input_count < MAX_GRID_INPUTS)
            g.trends[g.input_count++] = trend;
    g.node_count = NODE_COUNTS[g.input_count];
    for (size_t i = 0; i < g.input_count; i++)
        g.point_count *= g.node_count;
    return g;
}

size_t ams_trends_size(const ams_schema *schema) {
    return schema->trend_count * TREND_SIZE;
}

static double *get_nodes(const ams_schema *schema, const double *learned, const ams_trend *trend) {
    return (double *)learned + (size_t)(trend - schema->trends) * TREND_SIZE;
}

/* Replaces `values` by the mean of their least monotone majorant and greatest monotone minorant.
 * `signs`, [axis_count], gives each axis's direction; the first axis varies fastest. NaN is
 * skipped. */
static void make_monotone(double *values, size_t point_count, size_t node_count, const int *signs,
                          size_t axis_count) {
    AMS_SCRATCH(scratch);
    double *upper = ams_duplicate(scratch, values, point_count, sizeof *values), *lower = values;
    for (size_t axis = 0, stride = 1; axis < axis_count; axis++, stride *= node_count)
        for (size_t forward = 0, backward = point_count - 1; forward < point_count;
             forward++, backward--) {
            if (forward / stride % node_count == 0)
                continue;
            const size_t rising = signs[axis] > 0 ? forward : backward,
                         falling = point_count - 1 - rising;
            upper[rising] =
                fmax(upper[rising], upper[signs[axis] > 0 ? rising - stride : rising + stride]);
            lower[falling] =
                fmin(lower[falling], lower[signs[axis] > 0 ? falling + stride : falling - stride]);
        }
    for (size_t i = 0; i < point_count; i++)
        values[i] = (fmax(upper[i], lower[i]) + fmin(lower[i], upper[i])) / 2;
}

/* The index of the node before `value`, plus the fraction of the way to the next. */
static double locate(const double *nodes, size_t node_count, double value) {
    size_t index = 0;
    while (index + 2 < node_count && value > nodes[index + 1])
        index++;
    const double width = nodes[index + 1] - nodes[index];
    return (double)index +
           (width > 0 ? ams_clamp((value - nodes[index]) / width, (ams_range){0, 1 - 1e-12}) : 0);
}

/* Multilinear interpolation, which keeps a grid's monotonicity. */
static double interpolate(const double *values, size_t node_count, const double *positions,
                          size_t axis_count) {
    if (axis_count == 0)
        return *values;
    const size_t stride = (size_t)pow((double)node_count, (double)axis_count - 1);
    const double position = positions[axis_count - 1], fraction = position - floor(position);
    values += (size_t)position * stride;
    return (1 - fraction) * interpolate(values, node_count, positions, axis_count - 1) +
           fraction * interpolate(values + stride, node_count, positions, axis_count - 1);
}

/* The grid through `setting`, [2][point_count]: its monotone values, and then the model's own. */
static ams_status evaluate_grid(const ams_unconstrained_model *model, const double *learned,
                                const grid *g, const double *setting, double *values,
                                ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_schema *schema = model->schema;
    const size_t output = g->trends[0]->output;
    const ams_matrix points = ams_matrix_zeros(scratch, g->point_count, schema->input_count);
    int signs[MAX_GRID_INPUTS];
    for (size_t point = 0; point < points.rows; point++) {
        double *row = ams_row(points, point);
        for (size_t i = 0; i < points.cols; i++)
            row[i] = schema->inputs[i].simulates == AMS_NONE ? setting[i] : NAN;
        for (size_t axis = 0, rest = point; axis < g->input_count; axis++, rest /= g->node_count) {
            row[g->trends[axis]->driver] =
                get_nodes(schema, learned, g->trends[axis])[rest % g->node_count];
            signs[axis] = g->trends[axis]->sign;
        }
    }
    const ams_hash hash =
        ams_hash_add_numbers(ams_hash_add(model->hash, output), points.at, points.cols);
    if (ams_cache_get(model->cache, hash, values, 2 * points.rows))
        return AMS_OK;
    for (size_t first = 0; first < points.rows; first += BLOCK_ROWS) {
        const ams_matrix block =
            ams_matrix_slice(points, first, AMS_MIN(BLOCK_ROWS, points.rows - first));
        auto predictive = ams_predictive_create(scratch, schema, block.rows, AMS_VALUES);
        if (model->predict(model->context, block, &predictive, err) == AMS_STOPPED)
            return AMS_STOPPED;
        for (size_t i = 0; i < block.rows; i++)
            values[first + i] = values[points.rows + first + i] =
                ams_row(predictive.value, i)[output];
    }
    make_monotone(values, points.rows, g->node_count, signs, g->input_count);
    ams_cache_put(model->cache, hash, values, 2 * points.rows);
    return AMS_OK;
}

/* The data and the trend disagree by the shift, so it adds to the uncertainty. */
static void move_value(ams_predictive *out, size_t row, size_t output, double value) {
    const double previous = ams_row(out->value, row)[output];
    const ams_mixture *mixture = &out->mixtures[output];
    if (isnan(previous + value))
        return;
    ams_predictive_shift(out, row, output, value);
    for (size_t k = 0; k < mixture->component_count; k++) {
        const ams_transform *transform = &mixture->components[k].transform;
        const double shift =
            ams_transform_apply(transform, value) - ams_transform_apply(transform, previous);
        mixture->components[k].latent_variance[row] += isfinite(shift) ? shift * shift / 2 : 0;
    }
}

/* Within the finest grid, its monotone interpolant. A coarser grid would lose the model's detail,
 * so there `value` only takes the grid's correction, and stays between the corners of its cell. */
static double constrain_value(const ams_schema *schema, const double *learned, const grid *g,
                              const double *values, const double *setting, double value) {
    double positions[MAX_GRID_INPUTS], corners[2][MAX_GRID_INPUTS];
    bool is_beyond[2] = {}; /* the lowest corner, and the highest */
    for (size_t axis = 0; axis < g->input_count; axis++) {
        const double *nodes = get_nodes(schema, learned, g->trends[axis]);
        const double driver = setting[g->trends[axis]->driver];
        const bool rises = g->trends[axis]->sign > 0,
                   is_before = driver<nodes[0], is_after = driver> nodes[g->node_count - 1];
        positions[axis] = locate(nodes, g->node_count, driver);
        corners[!rises][axis] = is_after ? positions[axis] : floor(positions[axis]);
        corners[rises][axis] = is_before ? 0 : floor(positions[axis]) + (1 - 1e-12);
        is_beyond[!rises] |= is_before;
        is_beyond[rises] |= is_after;
    }
    const double monotone = interpolate(values, g->node_count, positions, g->input_count);
    if (g->node_count == MAX_NODES && !is_beyond[0] && !is_beyond[1])
        return monotone;
    value +=
        monotone - interpolate(values + g->point_count, g->node_count, positions, g->input_count);
    const ams_range cell = {
        is_beyond[0] ? -INFINITY : interpolate(values, g->node_count, corners[0], g->input_count),
        is_beyond[1] ? INFINITY : interpolate(values, g->node_count, corners[1], g->input_count)};
    return isnan(value) ? NAN : ams_clamp(value, cell);
}

static ams_status apply_input_trends(const ams_unconstrained_model *model, const double *learned,
                                     ams_matrix x, ams_predictive *out, ams_error *err) {
    for (size_t output = 0; output < out->output_count; output++) {
        AMS_SCRATCH(scratch);
        const grid g = create_grid(model->schema, output);
        double *values = ams_new(scratch, double, 2 * g.point_count);
        for (size_t row = 0; g.input_count > 0 && row < x.rows; row++) {
            double sum = 0;
            for (size_t axis = 0; axis < g.input_count; axis++)
                sum += ams_row(x, row)[g.trends[axis]->driver];
            if (isnan(sum))
                continue;
            AMS_TRY(evaluate_grid(model, learned, &g, ams_row(x, row), values, err));
            move_value(out, row, output,
                       constrain_value(model->schema, learned, &g, values, ams_row(x, row),
                                       ams_row(out->value, row)[output]));
        }
    }
    return AMS_OK;
}

static bool follows_output(const ams_schema *schema, const ams_trend *trend) {
    return !trend->driver_is_input && create_grid(schema, trend->output).input_count == 0;
}

ams_status ams_trends_apply(const ams_unconstrained_model *model, const double *learned,
                            ams_matrix x, ams_predictive *out, ams_error *err) {
    const ams_schema *schema = model->schema;
    AMS_TRY(apply_input_trends(model, learned, x, out, err));
    for (const ams_trend *trend = schema->trends; trend != schema->trends + schema->trend_count;
         trend++) {
        const double *nodes = get_nodes(schema, learned, trend);
        for (size_t row = 0; follows_output(schema, trend) && row < x.rows; row++) {
            const double driver = ams_clamp(ams_row(out->value, row)[trend->driver],
                                            schema->outputs[trend->driver].bounds);
            if (!isnan(driver))
                move_value(out, row, trend->output,
                           interpolate(nodes + MAX_NODES, MAX_NODES,
                                       &(double){locate(nodes, MAX_NODES, driver)}, 1));
        }
    }
    return AMS_OK;
}

static void place_input_nodes(const ams_schema *schema, const ams_trend *trend, ams_matrix x,
                              double *nodes) {
    const size_t node_count = create_grid(schema, trend->output).node_count;
    const ams_range seen = ams_matrix_stats(x, trend->driver).range,
                    declared = schema->inputs[trend->driver].declared;
    const ams_range range = {fmin(seen.lo, declared.lo), fmax(seen.hi, declared.hi)};
    const bool by_factors = range.lo > 0 && range.hi > MIN_LOG_RATIO * range.lo;
    /* The finest grid has nodes to spare for a quarter of the range beyond each end. */
    const double margin = node_count == MAX_NODES ? 0.25 : 0;
    for (size_t i = 0; i < node_count; i++) {
        const double fraction = i == 0                ? -margin
                                : i + 1 == node_count ? 1 + margin
                                : margin > 0          ? (double)(i - 1) / (double)(node_count - 3)
                                                      : (double)i / (double)(node_count - 1);
        nodes[i] = by_factors ? range.lo * pow(range.hi / range.lo, fraction)
                              : range.lo + fraction * (range.hi - range.lo);
    }
}

/* `nodes` holds a curve's nodes and then its values. */
static double compute_curve_scatter(const ams_trend *trend, ams_matrix values,
                                    const double *nodes) {
    double squares = 0, count = 0;
    for (size_t row = 0; row < values.rows; row++) {
        const double driver = ams_row(values, row)[trend->driver],
                     y = ams_row(values, row)[trend->output];
        if (isnan(driver + y))
            continue;
        squares += pow(y - interpolate(nodes + MAX_NODES, MAX_NODES,
                                       &(double){locate(nodes, MAX_NODES, driver)}, 1),
                       2);
        count++;
    }
    return sqrt(squares / count) / ams_matrix_stats(values, trend->output).sd;
}

/* A local linear regression of the output's predictions on the driver's, made monotone; or NaN if
 * the driver does not determine the output. */
static void fit_output_curve(const ams_trend *trend, ams_matrix values, double *nodes) {
    const ams_range range = ams_matrix_stats(values, trend->driver).range;
    const double width = range.hi - range.lo,
                 bandwidth = width * pow((double)values.rows, -0.2) / 3;
    for (size_t i = 0; i < MAX_NODES; i++) {
        double weights = 0, offsets = 0, squares = 0, sum = 0, products = 0;
        nodes[i] = range.lo + width * (1.25 * (double)i / (MAX_NODES - 1) - 0.125);
        for (size_t row = 0; row < values.rows; row++) {
            const double offset = (ams_row(values, row)[trend->driver] - nodes[i]) / bandwidth;
            const double y = ams_row(values, row)[trend->output],
                         weight = 1 / pow(1 + offset * offset, 2);
            if (isnan(offset + y))
                continue;
            weights += weight;
            offsets += weight * offset;
            squares += weight * offset * offset;
            sum += weight * y;
            products += weight * offset * y;
        }
        nodes[MAX_NODES + i] =
            (squares * sum - offsets * products) / (weights * squares - offsets * offsets);
    }
    const bool is_determined = compute_curve_scatter(trend, values, nodes) <= MAX_CURVE_SCATTER;
    make_monotone(nodes + MAX_NODES, MAX_NODES, MAX_NODES, &trend->sign, 1);
    for (size_t i = 0; !is_determined && i < MAX_NODES; i++)
        nodes[MAX_NODES + i] = NAN;
}

ams_status ams_trends_fit(const ams_unconstrained_model *model, ams_matrix x, double *learned,
                          ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_schema *schema = model->schema;
    const ams_trend *end = schema->trends + schema->trend_count;
    bool has_curve = false;
    for (const ams_trend *trend = schema->trends; trend != end; trend++) {
        has_curve |= follows_output(schema, trend);
        if (trend->driver_is_input)
            place_input_nodes(schema, trend, x, get_nodes(schema, learned, trend));
    }
    if (!has_curve)
        return AMS_OK;
    const size_t count = AMS_MIN(x.rows, MAX_FITTED_ROWS);
    size_t *rows = ams_new(scratch, size_t, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = i * x.rows / count;
    x = ams_matrix_take(scratch, x, rows, count);
    auto predictive = ams_predictive_create(scratch, schema, count, AMS_VALUES);
    AMS_TRY(model->predict(model->context, x, &predictive, err));
    AMS_TRY(apply_input_trends(model, learned, x, &predictive, err));
    for (const ams_trend *trend = schema->trends; trend != end; trend++)
        if (follows_output(schema, trend))
            fit_output_curve(trend, predictive.value, get_nodes(schema, learned, trend));
    return AMS_OK;
}
