/* From a training set to a network's rows, domains, features, groups and layout. */
#include <math.h>
#include <string.h>

#include "learners/dnn/dnn.h"

/* Stands for the user's machine when its rows name no one source. No label's code is negative. */
static const double UNNAMED_SOURCE = -1;

ams_counts ams_rows_with_value(ams_arena *arena, ams_matrix m) {
    ams_counts rows = {ams_new(arena, size_t, m.rows), 0};
    for (size_t i = 0; i < m.rows; i++) {
        size_t j = 0;
        while (j < m.cols && isnan(ams_row(m, i)[j]))
            j++;
        if (j < m.cols)
            rows.items[rows.count++] = i;
    }
    return rows;
}

static bool scales_per_domain(const ams_dnn *dnn) {
    return ams_dnn_get_options(dnn->config)->upd &&
           ams_dnn_get_options(dnn->config)->scale_per_domain;
}

/* Related rows reach a network once: through a prior that learned from them, or else directly. */
static void choose_rows(ams_arena *arena, ams_dnn *dnn) {
    const ams_training_set *training = dnn->training;
    const bool pools = dnn->config->use_related || training->target_row_count == 0;
    dnn->seen =
        ams_matrix_slice(training->x, 0, pools ? training->x.rows : training->target_row_count);

    const ams_prior_kind pretraining_prior = ams_prior_get_pretraining_kind(dnn->config);
    const bool own_only = pretraining_prior == AMS_BY_FOREST ||
                          pretraining_prior == AMS_BY_CALIBRATION || scales_per_domain(dnn);
    const size_t offered = own_only ? training->target_row_count : dnn->seen.rows;
    const ams_counts rows = ams_rows_with_value(arena, ams_matrix_slice(training->y, 0, offered));
    dnn->x = ams_matrix_take(arena, training->x, rows.items, rows.count);
    dnn->y = ams_matrix_take(arena, training->y, rows.items, rows.count);
    while (dnn->own < rows.count && rows.items[dnn->own] < training->target_row_count)
        dnn->own++;
}

/* ---- Domains and features ---- */

static void choose_domains(ams_arena *arena, ams_dnn *dnn) {
    const ams_model_config *config = dnn->config;
    const ams_matrix x = dnn->seen;
    const size_t own = dnn->training->target_row_count;
    const bool apart = scales_per_domain(dnn), by_related = apart && own < x.rows;

    ams_schema *of_prior = ams_duplicate(arena, config->schema, 1, sizeof *of_prior);
    of_prior->inputs = ams_duplicate(arena, of_prior->inputs, x.cols, sizeof(ams_input));
    for (size_t i = 0; i < x.cols; i++) {
        const ams_numbers ranges = ams_dnn_get_options(config)->prior_ranges;
        const ams_range given = ranges.count
                                    ? (ams_range){ranges.items[2 * i], ranges.items[2 * i + 1]}
                                    : (ams_range){NAN, NAN};
        if (by_related || !isnan(given.lo)) {
            of_prior->inputs[i].declared = given;
            of_prior->inputs[i].levels = nullptr;
        }
    }
    dnn->prior_domain =
        ams_domain_create(arena, of_prior, by_related ? ams_matrix_slice(x, own, x.rows - own) : x);
    dnn->domain = ams_domain_create(arena, config->schema,
                                    apart && own > 0 ? ams_matrix_slice(x, 0, own) : x);
}

/* Adds rows that hold the extremes and the levels which a design of this domain takes. */
static ams_matrix with_corners(ams_arena *arena, ams_matrix x, const ams_domain *domain) {
    const ams_matrix more = ams_matrix_missing(arena, x.rows + domain->levels.cols, x.cols);
    memcpy(more.at, x.at, x.rows * x.cols * sizeof *x.at);
    for (size_t i = 0; i < x.cols; i++) {
        const bool is_label = domain->schema->inputs[i].column.kind == AMS_LABEL;
        const double ends[] = {domain->ranges[i].lo, domain->ranges[i].hi};
        const double *values = is_label ? ams_row(domain->levels, i) : ends;
        const size_t count = is_label ? domain->levels.cols : AMS_COUNT_OF(ends);
        for (size_t k = 0; ams_domain_varies(domain, i) && k < count; k++)
            ams_row(more, x.rows + k)[i] = values[k];
    }
    return more;
}

/* An input that a domain holds has no range there, so it borrows the other's. */
static ams_feature rescaled(ams_feature feature, const ams_domain *domain,
                            const ams_domain *other) {
    if (!isnan(feature.level))
        return feature;
    const ams_range range =
        (ams_domain_varies(domain, feature.input) ? domain : other)->ranges[feature.input];
    return (ams_feature){feature.input, NAN, range.lo, range.hi - range.lo, .typical = 0.5};
}

static void choose_features(ams_arena *arena, ams_dnn *dnn) {
    const ams_model_config *config = dnn->config;
    ams_matrix seen = dnn->seen;
    if (ams_dnn_get_options(config)->upd)
        seen = with_corners(arena, seen, &dnn->prior_domain);
    if (ams_dnn_get_options(config)->upd || ams_dnn_get_options(config)->loss)
        seen = with_corners(arena, seen, &dnn->domain);
    const ams_features shared = ams_features_create(arena, config->schema, seen, false);
    if (!scales_per_domain(dnn)) {
        dnn->features = dnn->prior_features = shared;
        return;
    }
    /* What only tells the two domains apart, such as the wavelength, is left to the fine-tuning. */
    const ams_domain *prior = &dnn->prior_domain, *own = dnn->x.rows ? &dnn->domain : prior;
    for (size_t i = 0; i < shared.count; i++) {
        const ams_feature feature = shared.items[i];
        if (!ams_domain_varies(own, feature.input) && !ams_domain_varies(prior, feature.input))
            continue;
        AMS_APPEND(arena, dnn->features.items, dnn->features.count, rescaled(feature, own, prior));
        AMS_APPEND(arena, dnn->prior_features.items, dnn->prior_features.count,
                   rescaled(feature, prior, own));
    }
}

/* ---- Behaviour vectors ---- */

static size_t find(ams_numbers sources, double code) {
    for (size_t i = 0; i < sources.count; i++)
        if (sources.items[i] == code)
            return i;
    return AMS_NO_GROUP;
}

static double source_of(const ams_dnn *dnn, const double *setting, bool related) {
    const double code = setting[dnn->config->schema->source];
    return isnan(code) && !related ? dnn->own_source : code;
}

size_t ams_dnn_group(const ams_dnn *dnn, const double *setting, bool related) {
    return find(dnn->sources, source_of(dnn, setting, related));
}

static void choose_sources(ams_arena *arena, ams_dnn *dnn) {
    const size_t input = (size_t)dnn->config->schema->source;
    const ams_range named = ams_matrix_stats(ams_matrix_slice(dnn->x, 0, dnn->own), input).range;
    dnn->own_source = named.lo == named.hi ? named.lo : UNNAMED_SOURCE;
    for (size_t i = 0; ams_dnn_get_options(dnn->config)->behaviour > 0 && i < dnn->x.rows; i++) {
        const double code = source_of(dnn, ams_row(dnn->x, i), i >= dnn->own);
        if (!isnan(code) && find(dnn->sources, code) == AMS_NO_GROUP)
            AMS_APPEND(arena, dnn->sources.items, dnn->sources.count, code);
    }
}

/* ---- Layout ---- */

ams_network_shape ams_dnn_shape(const ams_model_config *config, size_t inputs, size_t groups) {
    const ams_network_options *options = ams_dnn_get_options(config);
    return (ams_network_shape){.inputs = AMS_MAX(inputs, 1),
                               .outputs = config->schema->output_count,
                               .hidden = options->hidden.items,
                               .depth = options->hidden.count,
                               .activation = (ams_activation)options->activation,
                               .output_activation = options->output ? AMS_SIGMOID : AMS_LINEAR,
                               .behaviour = options->behaviour,
                               .groups = groups};
}

ams_prior_kind ams_dnn_summarised(const ams_model_config *config) {
    return ams_dnn_get_options(config)->upd ? ams_prior_get_pretraining_kind(config)
                                            : ams_prior_get_feature_kind(config);
}

bool ams_dnn_keeps_first_layer(const ams_dnn *dnn) {
    const ams_network_options *options = ams_dnn_get_options(dnn->config);
    return ams_dnn_get_options(dnn->config)->upd &&
           (options->transfer_first || !options->epochs || !dnn->x.rows);
}

static size_t hybrid_count(const ams_model_config *config) {
    return ams_prior_hybrid_count(ams_prior_get_feature_kind(config), config->schema);
}

ams_network_shape ams_dnn_largest_shape(const ams_model_config *config,
                                        const ams_training_set *training) {
    AMS_SCRATCH(scratch);
    ams_dnn every_row = {.config = config, .x = training->x};
    choose_sources(scratch, &every_row);
    const ams_domain domain = ams_domain_create(scratch, config->schema, training->x);
    const ams_features features = ams_features_create(
        scratch, config->schema, with_corners(scratch, training->x, &domain), false);
    /* The prior's ranges may add any input, and the user's machine may have no name. */
    return ams_dnn_shape(config, features.count + training->x.cols + hybrid_count(config),
                         every_row.sources.count + 1);
}

size_t ams_dnn_size(const ams_model_config *config, const ams_training_set *training) {
    const ams_network_shape shape = ams_dnn_largest_shape(config, training);
    return ams_prior_summary_size(ams_dnn_summarised(config), config) +
           (shape.outputs + hybrid_count(config)) * AMS_SCALE_SIZE +
           ams_dnn_get_options(config)->ensemble * ams_network_size(&shape) +
           ams_prior_size(ams_prior_get_feature_kind(config), config, training);
}

static ams_matrix carve(double **rest, size_t rows, size_t cols) {
    const ams_matrix block = {*rest, rows, cols};
    *rest += rows * cols;
    return block;
}

ams_dnn ams_dnn_plan(ams_arena *arena, const ams_model_config *config, ams_workspace *workspace,
                     const ams_training_set *training, double *learned) {
    ams_dnn dnn = {.config = config,
                   .workspace = workspace,
                   .training = training,
                   .feature_prior = {.kind = ams_prior_get_feature_kind(config),
                                     .config = config,
                                     .workspace = workspace}};
    choose_rows(arena, &dnn);
    choose_domains(arena, &dnn);
    choose_features(arena, &dnn);
    choose_sources(arena, &dnn);
    const size_t hybrids = hybrid_count(config);
    dnn.shape = ams_dnn_shape(config, dnn.features.count + hybrids, dnn.sources.count);

    dnn.summary = carve(&learned, 1, ams_prior_summary_size(ams_dnn_summarised(config), config)).at;
    dnn.output_scales = carve(&learned, dnn.shape.outputs, AMS_SCALE_SIZE);
    dnn.hybrid_scales = carve(&learned, hybrids, AMS_SCALE_SIZE);
    dnn.weights =
        carve(&learned, ams_dnn_get_options(config)->ensemble, ams_network_size(&dnn.shape));
    dnn.feature_prior_learned = learned;
    return dnn;
}
