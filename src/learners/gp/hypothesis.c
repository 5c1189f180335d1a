#include "learners/gp/hypothesis.h"

/* A few rows need firm priors. Many can show that an input hardly matters, which takes a length far
 * out in the tail, so the surface's priors loosen as rows are added. */
ams_gp_kernel ams_gp_create_kernel(ams_arena *arena, size_t row_count, size_t number_count,
                                   size_t label_count, bool with_trend, ams_isa isa) {
    const double looseness = fmin(sqrt(1 + (double)row_count / 10), 5);
    const ams_gp_term absent = {AMS_GP_CONSTANT, .amplitude = {1e-10, 1}};
    ams_gp_term surface = {AMS_GP_MATERN52, .columns = number_count, .per_column = true,
                           .amplitude = {1.5, pow(2, sqrt(looseness))},
                           .length = {0.6 * sqrt((double)number_count), pow(2, looseness)}};
    ams_gp_term *terms = ams_new(arena, ams_gp_term, AMS_GP_LABEL_TERMS + 2 * label_count);
    terms[AMS_GP_LEVEL_TERM] = (ams_gp_term){AMS_GP_CONSTANT, .amplitude = {1, 1}};
    terms[AMS_GP_SURFACE_TERM] = number_count ? surface : absent;
    terms[AMS_GP_TREND_TERM] =
        with_trend && number_count
            ? (ams_gp_term){AMS_GP_LINEAR, 0, number_count, true, .amplitude = {1.5, 2.5}}
            : absent;
    size_t count = AMS_GP_LABEL_TERMS;
    for (size_t label = number_count; label < number_count + label_count; label++) {
        terms[count++] =
            (ams_gp_term){AMS_GP_CONSTANT, .grouped = true, .label = label, .amplitude = {0.5, 3}};
        surface.grouped = true;
        surface.label = label;
        surface.amplitude = (ams_gp_prior){0.3, 3};
        if (number_count > 0)
            terms[count++] = surface;
    }
    return (ams_gp_kernel){terms, count, .noise = {0.2, 3}, .isa = isa};
}

ams_gp_layout ams_gp_layout_create(ams_arena *arena, const ams_output_context *context,
                                   size_t row_count, bool with_trend) {
    ams_gp_layout layout = {};
    bool *listed = ams_new(arena, bool, context->config->schema->input_count);
    for (size_t f = 0; f < context->features.count; f++) {
        const ams_feature feature = context->features.items[f];
        if (isnan(feature.level))
            AMS_APPEND(arena, layout.numbers.items, layout.numbers.count, feature);
        else if (!listed[feature.input])
            AMS_APPEND(arena, layout.labels.items, layout.labels.count, feature.input);
        listed[feature.input] = true;
    }
    layout.kernel = ams_gp_create_kernel(arena, row_count, layout.numbers.count,
                                         layout.labels.count, with_trend, context->isa);
    return layout;
}

ams_matrix ams_gp_layout_apply(ams_arena *arena, const ams_gp_layout *layout, ams_matrix x) {
    AMS_SCRATCH(scratch);
    const ams_matrix numbers = ams_features_apply(scratch, &layout->numbers, x);
    const ams_matrix columns = ams_matrix_zeros(arena, x.rows, numbers.cols + layout->labels.count);
    for (size_t i = 0; i < x.rows; i++)
        for (size_t c = 0; c < columns.cols; c++)
            ams_row(columns, i)[c] = c < numbers.cols
                                         ? ams_row(numbers, i)[c] - 0.5
                                         : ams_row(x, i)[layout->labels.items[c - numbers.cols]];
    return columns;
}

ams_gp_rows ams_gp_rows_take(ams_arena *arena, ams_gp_rows rows, const size_t *indices,
                             size_t count) {
    rows.y = ams_matrix_take(arena, (ams_matrix){rows.y, rows.x.rows, 1}, indices, count).at;
    rows.x = ams_matrix_take(arena, rows.x, indices, count);
    return rows;
}

ams_gp_scaling ams_gp_scaling_create(ams_arena *arena, ams_gp_rows rows, ams_transform transform) {
    const size_t row_count = rows.x.rows;
    double *y = ams_new(arena, double, row_count), log_jacobian = 0;
    for (size_t i = 0; i < row_count; i++)
        y[i] = ams_transform_apply(&transform, rows.y[i]);
    const ams_range bounds = {ams_transform_apply(&transform, rows.output->bounds.lo),
                              ams_transform_apply(&transform, rows.output->bounds.hi)};
    const ams_column_stats stats = ams_measurement_stats(y, row_count, bounds);
    for (size_t i = 0; i < row_count; i++) {
        log_jacobian -= log(stats.sd * ams_transform_compute_inverse_slope(&transform, y[i]));
        y[i] = (y[i] - stats.mean) / stats.sd;
    }
    return (ams_gp_scaling){transform, stats.mean, stats.sd, stats.range, log_jacobian, y};
}

/* The trend stops a little outside the inputs' ranges, where nothing supports it. */
double ams_gp_compute_noise_multiplier(const ams_gp_layout *layout, const double *noise_slopes,
                                       const double *point) {
    double exponent = 0;
    for (size_t c = 0; c < layout->numbers.count; c++)
        exponent += noise_slopes[c] * ams_clamp(point[c], (ams_range){-0.6, 0.6});
    return exponent == 0 ? 1 : exp(exponent);
}

ams_gp_data ams_gp_hypothesis_get_data(ams_arena *arena, const ams_gp_hypothesis *hypothesis,
                                       ams_gp_rows rows) {
    double *noise = ams_new(arena, double, rows.x.rows);
    for (size_t i = 0; i < rows.x.rows; i++)
        noise[i] = ams_gp_compute_noise_multiplier(rows.layout, hypothesis->noise_slopes,
                                                   ams_row(rows.x, i));
    return (ams_gp_data){rows.x, hypothesis->scaling.standardised, noise};
}

ams_status ams_gp_hypothesis_fit(ams_arena *arena, ams_gp_rows rows, ams_transform transform,
                                 const double *noise_slopes, ams_gp_hypothesis *hypothesis,
                                 ams_error *err) {
    const ams_gp_kernel *kernel = &rows.layout->kernel;
    const size_t number_count = rows.layout->numbers.count;
    *hypothesis = (ams_gp_hypothesis){
        ams_gp_scaling_create(arena, rows, transform),
        ams_new(arena, double, ams_gp_scale_count(kernel)),
        noise_slopes ? ams_duplicate(arena, noise_slopes, number_count, sizeof(double))
                     : ams_new(arena, double, number_count)};
    ams_gp_medians(kernel, hypothesis->scales);
    return ams_gp_fit(kernel, ams_gp_hypothesis_get_data(arena, hypothesis, rows),
                      hypothesis->scales, err);
}
