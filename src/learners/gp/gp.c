/* The `gp` learner: a mixture of Gaussian processes, one for each sampled hypothesis.
 *
 * A print that is far better than its neighbours may be a mistake, noise, or a narrow process
 * window. The samples favour the first two, and only prints near it can tell. So prints are planned
 * on one more component, which trusts every row. */
#include <string.h>

#include "learners/gp/hypothesis.h"

/* On more rows the posterior of the scales is narrow, and its mode serves. */
constexpr size_t MAX_SAMPLED_ROWS = 128;
constexpr size_t FEW_ROWS = 24; /* up to which the posterior is wide, and its samples are cheap */
constexpr size_t MAX_REPORTED_OUTLIERS = 64;

/* A transform's inverse may magnify an overshoot without limit, so the mean goes at most so many
 * standard deviations beyond the measurements. */
constexpr double MAX_OVERSHOOT = 0.5;

/* The learned array: this header, each outlier's row and prediction, then for each component its
 * own header, its noise slopes and its stored process. The planning component is last, and absent
 * if its variance factor is 0. */
enum { COMPONENT_COUNT, VARIANCE_FACTOR, PLANNING_VARIANCE_FACTOR, OUTLIER_COUNT, HEADER };
enum { SUPPORT_LO, SUPPORT_HI, HAS_LINK, CENTRE, SPREAD, LOWEST, HIGHEST, COMPONENT_HEADER };

typedef struct {
    size_t samples;
} gp_options;

#define AMS_OPTIONS gp_options
static const ams_study_key KEYS[] = {
    {"gp.samples", "16",
     "Hypotheses that are averaged, and three times as many on up to 24 rows; 0 for a plain "
     "process that trusts every row",
     AMS_OPTION_WITHIN(COUNT, samples, 0, 256)},
    {},
};
static const ams_option_table OPTION_TABLE = {sizeof(AMS_OPTIONS), KEYS};

typedef struct {
    const double *header, *noise_slopes;
    ams_transform transform;
    ams_gp *gp;
} stored_component;

typedef struct ams_single_output_state {
    ams_gp_layout layout;
    stored_component *components;
    size_t component_count; /* without the planning component */
} gp_state;

/* A config without the options, such as an interval GP's, asks for the plain process. */
static size_t get_sample_option(const ams_model_config *config) {
    const gp_options *options = ams_model_config_get_options(config, &OPTION_TABLE);
    return options ? options->samples : 0;
}

static size_t count_components(const ams_model_config *config, size_t row_count) {
    const size_t count = get_sample_option(config) * (row_count <= FEW_ROWS ? 3 : 1);
    return row_count > MAX_SAMPLED_ROWS ? 1 : AMS_MAX(count, 1);
}

static size_t size(const ams_model_config *config, size_t row_count, size_t) {
    AMS_SCRATCH(scratch);
    const size_t input_count = config->schema->input_count;
    size_t label_count = 0;
    for (size_t i = 0; i < input_count; i++)
        label_count += config->schema->inputs[i].column.kind == AMS_LABEL;
    const ams_gp_kernel largest = ams_gp_create_kernel(
        scratch, row_count, input_count - label_count, label_count, true, AMS_ISA_BASELINE);
    /* A subset of the rows may have more components. */
    const size_t row_counts[] = {row_count, AMS_MIN(row_count, MAX_SAMPLED_ROWS),
                                 AMS_MIN(row_count, FEW_ROWS)};
    size_t total = 0;
    for (size_t i = 0; i < AMS_COUNT_OF(row_counts); i++)
        total = AMS_MAX(
            total, (count_components(config, row_counts[i]) + (row_counts[i] <= MAX_SAMPLED_ROWS)) *
                       (COMPONENT_HEADER + input_count +
                        ams_gp_stored_size(&largest, row_counts[i], input_count)));
    return HEADER + 2 * MAX_REPORTED_OUTLIERS + total;
}

/* Conditions a process on `data`, writes it at `*next`, and moves past it. */
static ams_status store_component(const ams_gp_layout *layout, const ams_gp_hypothesis *hypothesis,
                                  ams_gp_data data, double **next, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_gp_scaling *scaling = &hypothesis->scaling;
    const ams_range support = scaling->transform.support;
    const bool has_link = scaling->transform.link != nullptr;
    const double overshoot = MAX_OVERSHOOT * scaling->spread;
    const double header[COMPONENT_HEADER] = {
        support.lo,
        support.hi,
        has_link,
        scaling->centre,
        scaling->spread,
        has_link || (isinf(support.lo) && isfinite(support.hi)) ? scaling->measured.lo - overshoot
                                                                : -INFINITY,
        has_link || (isfinite(support.lo) && isinf(support.hi)) ? scaling->measured.hi + overshoot
                                                                : INFINITY};
    ams_gp *gp;
    AMS_TRY(ams_gp_condition(scratch, &layout->kernel, data, hypothesis->scales, &gp, err));
    *next = mempcpy(*next, header, sizeof header);
    *next = ams_gp_store(
        gp, mempcpy(*next, hypothesis->noise_slopes, layout->numbers.count * sizeof(double)));
    return AMS_OK;
}

static ams_status fit_classifier(ams_gp_rows rows, ams_hash seed, size_t count, double *next,
                                 ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_gp_layout *layout = rows.layout;
    ams_gp_hypothesis start = {
        {ams_transform_from_link(&ams_probit_link), 0, 1, .measured = {-INFINITY, INFINITY}},
        ams_new(scratch, double, ams_gp_scale_count(&layout->kernel)),
        ams_new(scratch, double, layout->numbers.count)};
    ams_gp_hypothesis *samples = ams_new(scratch, ams_gp_hypothesis, count);
    ams_gp_data sites;
    ams_gp_medians(&layout->kernel, start.scales);
    AMS_TRY(ams_gp_approximate_labels(scratch, rows, start.scales, true, &sites, err));
    if (count == 1)
        return store_component(layout, &start, sites, &next, err);
    start.scaling.standardised = (double *)sites.y;
    const ams_gp_sampler sampler = {rows, .fixed_noise = sites.noise, .seed = seed};
    AMS_TRY(ams_gp_sample_hypotheses(scratch, &sampler, &start, samples, count, err));
    for (size_t i = 0; i < count; i++) {
        AMS_TRY(ams_gp_approximate_labels(scratch, rows, samples[i].scales, false, &sites, err));
        AMS_TRY(store_component(layout, &samples[i], sites, &next, err));
    }
    return AMS_OK;
}

/* Records the outliers in `learned`, and returns the other rows in their order. */
static ams_gp_rows drop_outliers(ams_arena *arena, const ams_output_training_set *training,
                                 ams_gp_rows rows, ams_outliers outliers, double *learned) {
    bool *is_outlier = ams_new(arena, bool, rows.x.rows);
    size_t *kept = ams_new(arena, size_t, rows.x.rows), kept_count = 0;
    const size_t count = AMS_MIN(outliers.count, MAX_REPORTED_OUTLIERS);
    learned[OUTLIER_COUNT] = (double)count;
    for (size_t i = 0; i < count; i++) {
        is_outlier[outliers.items[i].row] = true;
        learned[HEADER + 2 * i] = (double)training->rows[outliers.items[i].row];
        learned[HEADER + 2 * i + 1] = outliers.items[i].predicted;
    }
    for (size_t i = 0; i < rows.x.rows; i++)
        if (!is_outlier[i])
            kept[kept_count++] = i;
    return ams_gp_rows_take(arena, rows, kept, kept_count);
}

/* Fills `hypotheses`, [count], and reduces `*rows` to those that they were fitted to. */
static ams_status fit_robustly(ams_arena *arena, const ams_output_training_set *training,
                               ams_gp_rows *rows, ams_gp_hypothesis *hypotheses, size_t count,
                               double *learned, ams_error *err) {
    ams_gp_screening screening;
    ams_gp_hypothesis *pilot = &screening.hypothesis;
    AMS_TRY(ams_gp_screen(arena, *rows, training->seed, &screening, err));
    const ams_gp_rows all = *rows;
    *rows = drop_outliers(arena, training, all, screening.outliers, learned);
    if (all.x.rows > MAX_SAMPLED_ROWS) {
        const ams_gp_sampler sampler = {screening.pilot, .seed = training->seed};
        AMS_TRY(ams_gp_fit_noise_slopes(arena, &sampler, pilot, err));
        return ams_gp_hypothesis_fit(arena, *rows, pilot->scaling.transform, pilot->noise_slopes,
                                     hypotheses, err);
    }
    const ams_gp_sampler sampler = {*rows, screening.transforms, screening.transform_count,
                                    .seed = training->seed};
    pilot->scaling = ams_gp_scaling_create(arena, *rows, pilot->scaling.transform);
    return ams_gp_sample_hypotheses(arena, &sampler, pilot, hypotheses, count, err);
}

/* Whether `measured` is `predicted` with a slipped decimal point, among `range` of one sign. */
static bool is_decimal_slip(double measured, double predicted, ams_range range) {
    const double decades = log10(measured / predicted);
    return range.lo * range.hi > 0 && fabs(decades) > 0.5 && fabs(decades - round(decades)) < 0.15;
}

/* The measurements to plan on. An outlier that is a decimal slip takes its prediction, and any
 * other counts as at most three ranges of the `kept` rows beyond them, so that it cannot flatten
 * the rest. */
static double *limit_outliers(ams_arena *arena, const ams_output_training_set *training,
                              ams_gp_rows kept, const double *learned) {
    const ams_range range =
        ams_matrix_stats((ams_matrix){(double *)kept.y, kept.x.rows, 1}, 0).range;
    const double margin = 3 * (range.hi - range.lo);
    double *y = ams_new(arena, double, training->x.rows);
    for (size_t i = 0; i < training->x.rows; i++) {
        y[i] = ams_clamp(training->y[i], (ams_range){range.lo - margin, range.hi + margin});
        for (const double *entry = learned + HEADER;
             entry < learned + HEADER + 2 * (size_t)learned[OUTLIER_COUNT]; entry += 2)
            if ((size_t)entry[0] == training->rows[i] &&
                is_decimal_slip(training->y[i], entry[1], range))
                y[i] = entry[1];
    }
    return y;
}

/* Stores the most probable surface through `all` rows at `next`. */
static ams_status fit_planning_component(ams_gp_rows all, double *next, ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_gp_layout layout = *all.layout;
    ams_gp_term *terms =
        ams_duplicate(scratch, layout.kernel.terms, layout.kernel.term_count, sizeof *terms);
    terms[AMS_GP_TREND_TERM].amplitude = (ams_gp_prior){1e-10, 1};
    layout.kernel.terms = terms;
    all.layout = &layout;
    const ams_transform transform = all.output->scale == AMS_SCALE_LOG
                                        ? (ams_transform){.support = {0, INFINITY}}
                                        : ams_transform_from_link(all.output->link);
    ams_gp_hypothesis hypothesis;
    AMS_TRY(ams_gp_hypothesis_fit(scratch, all, transform, nullptr, &hypothesis, err));
    return store_component(&layout, &hypothesis,
                           ams_gp_hypothesis_get_data(scratch, &hypothesis, all), &next, err);
}

static ams_status fit(const ams_output_training_set *training, double *learned, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_output *output = ams_output_context_get_output(&training->context);
    const size_t row_count = training->x.rows,
                 count = count_components(training->context.config, row_count);
    const bool is_plain = get_sample_option(training->context.config) == 0;
    ams_gp_layout layout = ams_gp_layout_create(scratch, &training->context, row_count, !is_plain);
    ams_gp_rows rows = {&layout, output, ams_gp_layout_apply(scratch, &layout, training->x),
                        training->y};
    ams_gp_hypothesis *hypotheses = ams_new(scratch, ams_gp_hypothesis, count);
    ams_gp_kernel_fix_limits(&layout.kernel, row_count);
    learned[COMPONENT_COUNT] = (double)count;
    if (output->is_binary) {
        ams_gp_layout_use_for_classification(scratch, &layout);
        learned[VARIANCE_FACTOR] = 1;
        return fit_classifier(rows, training->seed, count, learned + HEADER, err);
    }
    const ams_matrix all_x = rows.x;
    AMS_TRY(is_plain ? ams_gp_hypothesis_fit(scratch, rows, ams_transform_from_link(output->link),
                                             nullptr, hypotheses, err)
                     : fit_robustly(scratch, training, &rows, hypotheses, count, learned, err));
    /* Student's t allows for the unknown overall scale, and a second factor for the other scales,
     * which were fitted to the same rows. Sampling covers all but about half of the first. */
    const double student_factor = ams_student_compute_variance_factor((double)row_count - 1);
    const double fitted_count = (double)ams_gp_scale_count(&layout.kernel) - 2;
    const double mode_factor =
        student_factor * (1 + fitted_count / ((double)row_count + fitted_count));
    learned[VARIANCE_FACTOR] = count > 1 ? sqrt(student_factor) : mode_factor;
    learned[PLANNING_VARIANCE_FACTOR] = count > 1 ? mode_factor : 0;
    double *next = learned + HEADER + 2 * (size_t)learned[OUTLIER_COUNT];
    for (size_t i = 0; i < count; i++)
        AMS_TRY(store_component(&layout, &hypotheses[i],
                                ams_gp_hypothesis_get_data(scratch, &hypotheses[i], rows), &next,
                                err));
    return count > 1 ? fit_planning_component(
                           (ams_gp_rows){&layout, output, all_x,
                                         limit_outliers(scratch, training, rows, learned)},
                           next, err)
                     : AMS_OK;
}

static void open_gp(ams_arena *arena, ams_output_fit *fitted) {
    const ams_output *output = ams_output_context_get_output(&fitted->context);
    const size_t count = (size_t)fitted->learned[COMPONENT_COUNT];
    const size_t stored_count = count + (fitted->learned[PLANNING_VARIANCE_FACTOR] > 0);
    const double *next = fitted->learned + HEADER + 2 * (size_t)fitted->learned[OUTLIER_COUNT];
    gp_state *state = fitted->state = ams_new(arena, gp_state, 1);
    *state = (gp_state){ams_gp_layout_create(arena, &fitted->context, 0,
                                             get_sample_option(fitted->context.config) > 0),
                        ams_new(arena, stored_component, stored_count), count};
    for (size_t i = 0; i < stored_count; i++) {
        const ams_link *link = next[HAS_LINK] == 0 ? nullptr
                               : output->is_binary ? &ams_probit_link
                                                   : output->link;
        state->components[i] =
            (stored_component){next, next + COMPONENT_HEADER,
                               .transform = {{next[SUPPORT_LO], next[SUPPORT_HI]}, link}};
        next += COMPONENT_HEADER + state->layout.numbers.count;
        state->components[i].gp = ams_gp_restore(arena, &state->layout.kernel, &next);
    }
}

static double compute_noise_variance(const gp_state *state, const stored_component *stored,
                                     const double *point) {
    const double noise =
        ams_gp_get_scales(stored->gp)[ams_gp_scale_count(&state->layout.kernel) - 1];
    return pow(noise * ams_gp_compute_noise_multiplier(&state->layout, stored->noise_slopes, point),
               2);
}

/* Takes a component's means and latent variances from the standardised scale, and adds its noise
 * and its share of the values. A classifier's noise is its link, so its value is a probability. */
static void finish_component(const ams_output_fit *fitted, const stored_component *stored,
                             ams_matrix points, ams_component *component, ams_predictive *out) {
    const gp_state *state = fitted->state;
    const double *header = stored->header;
    const bool is_planning = stored == state->components + state->component_count;
    const double factor =
        fitted->learned[is_planning ? PLANNING_VARIANCE_FACTOR : VARIANCE_FACTOR] * header[SPREAD] *
        header[SPREAD];
    const bool is_binary = ams_output_context_get_output(&fitted->context)->is_binary;
    const bool is_plain = get_sample_option(fitted->context.config) == 0;
    const double weight = is_planning ? 1 : 1 / (double)state->component_count;
    for (size_t i = 0; i < points.rows; i++) {
        const double noise_variance =
            factor * compute_noise_variance(state, stored, ams_row(points, i));
        const double mean = component->mean[i] =
            ams_clamp(header[CENTRE] + header[SPREAD] * component->mean[i],
                      (ams_range){header[LOWEST], header[HIGHEST]});
        double *value = &ams_row(out->value, i)[fitted->context.output];
        component->weight[i] = weight;
        component->latent_variance[i] *= factor;
        component->noise_variance[i] = is_binary ? 0 : noise_variance;
        *value =
            (is_planning || stored == state->components ? 0 : *value) +
            component->weight[i] *
                (is_binary
                     ? ams_normal_cdf(mean / sqrt(1 + component->latent_variance[i]))
                     : ams_transform_compute_mean(&component->transform, mean,
                                                  is_plain ? 0 : fmin(sqrt(noise_variance), 1)));
    }
}

static void predict(const ams_output_fit *fitted, ams_matrix x, ams_predictive *out) {
    const gp_state *state = fitted->state;
    const ams_matrix points = ams_gp_layout_apply(out->arena, &state->layout, x);
    ams_predictive request = *out;
    if (ams_output_context_get_output(&fitted->context)->is_binary)
        request.detail = AMS_MAX(request.detail, AMS_MARGINALS);
    const bool is_planning =
        out->detail == AMS_PLANNING && fitted->learned[PLANNING_VARIANCE_FACTOR] > 0;
    for (size_t i = is_planning ? state->component_count : 0;
         i < state->component_count + is_planning; i++) {
        const stored_component *stored = &state->components[i];
        ams_component *component =
            ams_predictive_add_component(out, fitted->context.output, stored->transform);
        ams_component_predict_gp(component, &request, &state->layout.kernel, stored->gp, points);
        finish_component(fitted, stored, points, component, out);
    }
}

/* Every component keeps its hypothesis, which all rows chose. Weighing it by the inverse of its
 * density at the left-out row removes that row's influence, as importance sampling. */
static void reweight_by_inverse_density(const ams_mixture *mixture, size_t row, double measured) {
    double total = 0;
    for (size_t k = 0; k < mixture->component_count; k++) {
        const ams_marginal marginal = {&(ams_mixture){&mixture->components[k], 1, mixture->bounds},
                                       row, 0, 1, 1};
        total += mixture->components[k].weight[row] =
            1 / fmax(ams_marginal_compute_density(&marginal, measured), 1e-100);
    }
    for (size_t k = 0; k < mixture->component_count; k++)
        mixture->components[k].weight[row] /= total;
}

static void list_outliers(ams_arena *arena, const ams_output_fit *fitted, ams_outliers *outliers) {
    for (size_t i = 0; i < (size_t)fitted->learned[OUTLIER_COUNT]; i++) {
        const double *entry = fitted->learned + HEADER + 2 * i;
        AMS_APPEND(arena, outliers->items, outliers->count,
                   (ams_outlier){(size_t)entry[0], fitted->context.output, entry[1]});
    }
}

static void predict_left_out(const ams_output_fit *fitted, const ams_output_training_set *training,
                             ams_matrix x, ams_predictive *out) {
    AMS_SCRATCH(scratch);
    const gp_state *state = fitted->state;
    const size_t output = fitted->context.output;
    const ams_matrix points = ams_gp_layout_apply(scratch, &state->layout, x);
    bool *is_outlier = ams_new(scratch, bool, training->rows[training->x.rows - 1] + 1);
    size_t *basis = ams_new(scratch, size_t, training->x.rows), count = 0; /* into `training` */
    for (size_t i = 0; i < (size_t)fitted->learned[OUTLIER_COUNT]; i++)
        is_outlier[(size_t)fitted->learned[HEADER + 2 * i]] = true;
    for (size_t i = 0; i < training->x.rows; i++)
        if (!is_outlier[training->rows[i]])
            basis[count++] = i;
    const ams_grouping settings =
        ams_grouping_create_by_value(scratch, ams_matrix_take(scratch, training->x, basis, count));
    double *residuals = ams_new(scratch, double, count),
           *variances = ams_new(scratch, double, count);
    for (const stored_component *stored = state->components;
         stored < state->components + state->component_count; stored++) {
        ams_component *component = ams_predictive_add_component(out, output, stored->transform);
        if (ams_gp_is_sparse(
                stored->gp)) /* one setting among thousands hardly moves its prediction */
            ams_gp_predict(stored->gp, points, component->mean, component->latent_variance);
        else
            ams_gp_leave_groups_out(stored->gp, settings.of_row, settings.count, residuals,
                                    variances);
        for (size_t i = 0;
             !ams_gp_is_sparse(stored->gp) && i < count && training->rows[basis[i]] < x.rows; i++) {
            const size_t row = training->rows[basis[i]];
            const double measured = ams_transform_apply(&stored->transform, training->y[basis[i]]);
            component->mean[row] =
                (measured - stored->header[CENTRE]) / stored->header[SPREAD] - residuals[i];
            component->latent_variance[row] =
                fmax(variances[i] - compute_noise_variance(state, stored, ams_row(points, row)), 0);
        }
        finish_component(fitted, stored, points, component, out);
    }
    for (size_t i = 0; i < training->target_row_count; i++)
        reweight_by_inverse_density(&out->mixtures[output], training->rows[i], training->y[i]);
}

static const ams_single_output_learner single = {.size = size,
                                                 .fit = fit,
                                                 .open = open_gp,
                                                 .predict = predict,
                                                 .predict_left_out = predict_left_out,
                                                 .list_outliers = list_outliers};

AMS_PER_OUTPUT_LEARNER(
    ams_gp_learner, single, .name = "gp",
    .help = "Gaussian processes, averaged over their scales and over which inputs matter",
    .option_tables = {&OPTION_TABLE}, .is_classifier = true,
    .predict_left_out = ams_per_output_predict_left_out,
    .list_outliers = ams_per_output_list_outliers);
