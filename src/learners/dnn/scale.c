/* Brings a network's targets and hybrid inputs to sizes near 1. */
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

#include "learners/dnn/dnn.h"

/* A sigmoid reaches neither 0 nor 1, so a range goes to [margin, 1 - margin]. */
static const double SIGMOID_MARGIN = 0.1;

static bool is_fraction(const ams_column *column) {
    return strcmp(column->unit, "1") == 0;
}

static void set_scale(double *scale, double origin, double width) {
    scale[AMS_ORIGIN] = origin;
    scale[AMS_WIDTH] = isnan(origin) ? NAN : width;
}

/* Values that do not vary still need a width: a tenth of their size. */
static double usable_width(double spread, double centre) {
    return spread > 0 ? spread : centre != 0 ? 0.1 * fabs(centre) : 1;
}

void ams_dnn_scale_outputs(const ams_model_config *config, ams_matrix y, ams_matrix more,
                           ams_matrix scales) {
    AMS_SCRATCH(scratch);
    const ams_matrix both = ams_matrix_zeros(scratch, y.rows + more.rows, y.cols);
    for (size_t i = 0; i < both.rows; i++)
        memcpy(ams_row(both, i), i < y.rows ? ams_row(y, i) : ams_row(more, i - y.rows),
               y.cols * sizeof *y.at);
    for (size_t i = 0; i < scales.rows; i++) {
        const ams_output *output = &config->schema->outputs[i];
        const ams_column_stats seen = ams_matrix_stats(both, i);
        if (output->link || is_fraction(&output->column)) {
            set_scale(ams_row(scales, i), seen.count > 0 ? 0 : NAN, 1);
        } else if (ams_dnn_get_options(config)->output) {
            const double width =
                usable_width(seen.range.hi - seen.range.lo, seen.mean) / (1 - 2 * SIGMOID_MARGIN);
            set_scale(ams_row(scales, i), (seen.range.lo + seen.range.hi - width) / 2, width);
        } else {
            set_scale(ams_row(scales, i), seen.mean, usable_width(seen.sd, seen.mean));
        }
    }
}

double ams_dnn_encode(const ams_output *output, const double *scale, double value) {
    if (output->link && isfinite(value))
        value = output->link->forward(value);
    return (value - scale[AMS_ORIGIN]) / scale[AMS_WIDTH];
}

double ams_dnn_decode(const ams_output *output, const double *scale, double value) {
    value = scale[AMS_ORIGIN] + scale[AMS_WIDTH] * value;
    return output->link && isfinite(value) ? output->link->inverse(value) : value;
}

ams_matrix ams_dnn_targets(ams_arena *arena, const ams_model_config *config, ams_matrix scales,
                           ams_matrix y) {
    const ams_range reach =
        ams_dnn_get_options(config)->output ? (ams_range){0, 1} : (ams_range){-INFINITY, INFINITY};
    const ams_matrix targets = ams_matrix_zeros(arena, y.rows, y.cols);
    for (size_t i = 0; i < y.rows; i++)
        for (size_t j = 0; j < y.cols; j++)
            ams_row(targets, i)[j] = ams_clamp(
                ams_dnn_encode(&config->schema->outputs[j], ams_row(scales, j), ams_row(y, i)[j]),
                reach);
    return targets;
}

static bool hybrid_is_fraction(const ams_dnn *dnn, size_t hybrid) {
    return is_fraction(ams_prior_hybrid(dnn->feature_prior.kind, dnn->config->schema, hybrid));
}

/* By median and quartiles, since a quantity such as the lack-of-fusion index has a long tail. */
void ams_dnn_scale_hybrids(const ams_dnn *dnn, ams_matrix hybrids) {
    AMS_SCRATCH(scratch);
    double *values = ams_new(scratch, double, hybrids.rows);
    for (size_t j = 0; j < hybrids.cols; j++) {
        double *scale = ams_row(dnn->hybrid_scales, j);
        size_t count = 0;
        for (size_t i = 0; i < hybrids.rows; i++)
            if (!isnan(ams_row(hybrids, i)[j]))
                values[count++] = ams_row(hybrids, i)[j];
        if (count == 0 || hybrid_is_fraction(dnn, j)) {
            set_scale(scale, count > 0 ? 0 : NAN, 1);
            continue;
        }
        const double median = gsl_stats_median(values, 1, count);
        const double spread = gsl_stats_select(values, 1, count, count - 1 - count / 4) -
                              gsl_stats_select(values, 1, count, count / 4);
        set_scale(scale, median, usable_width(spread, median));
    }
}

ams_matrix ams_dnn_inputs(ams_arena *arena, const ams_dnn *dnn, const ams_features *features,
                          ams_matrix x, ams_matrix hybrids) {
    const ams_matrix applied = ams_features_apply(arena, features, x);
    if (applied.cols > 0 && hybrids.cols == 0)
        return applied;
    const ams_matrix inputs =
        ams_matrix_zeros(arena, x.rows, AMS_MAX(applied.cols + hybrids.cols, 1));
    for (size_t i = 0; i < x.rows; i++)
        memcpy(ams_row(inputs, i), ams_row(applied, i), applied.cols * sizeof *applied.at);
    for (size_t j = 0; j < hybrids.cols; j++) {
        const double *scale = ams_row(dnn->hybrid_scales, j);
        const bool as_it_is = hybrid_is_fraction(dnn, j);
        for (size_t i = 0; !isnan(scale[AMS_ORIGIN]) && i < x.rows; i++) {
            const double scaled = (ams_row(hybrids, i)[j] - scale[AMS_ORIGIN]) / scale[AMS_WIDTH];
            ams_row(inputs, i)[applied.cols + j] = as_it_is ? scaled : asinh(scaled) / 2;
        }
    }
    return inputs;
}
