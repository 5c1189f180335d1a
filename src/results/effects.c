#include "results/effects.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <string.h>

#include "model/joint.h"
#include "process/search/axis_grid.h"
#include "results/model_selection.h"

constexpr size_t NUMERIC_NODE_COUNT = 9;
/* Joint sampling is cubic in the rows, so many labels get fewer background settings each. */
constexpr size_t ROW_BUDGET = 160;
constexpr size_t MIN_BACKGROUND_COUNT = 2;
constexpr size_t MAX_BACKGROUND_COUNT = 16;
constexpr size_t SAMPLE_COUNT = 400;

/* The same background settings at each node of one input, without the infeasible ones. */
typedef struct {
    size_t input, node_count;
    ams_matrix settings;
    size_t *first_rows; /* [node_count + 1]: where the rows of each node begin */
} node_design;

static node_design create_design(ams_arena *arena, const ams_domain *domain, size_t input,
                                 ams_hash seed) {
    const ams_process *process = domain->schema->process;
    const size_t level_count = domain->grids[input].level_count;
    const size_t node_count = level_count > 0 ? level_count : NUMERIC_NODE_COUNT;
    const size_t background_count =
        AMS_MAX(MIN_BACKGROUND_COUNT, AMS_MIN(MAX_BACKGROUND_COUNT, ROW_BUDGET / node_count));
    const ams_matrix points =
        ams_matrix_zeros(arena, background_count, ams_domain_dimensions(domain));
    ams_sample(AMS_LHS, ams_hash_add_text(seed, "effects"), points);
    node_design design = {
        input, node_count,
        ams_matrix_zeros(arena, node_count * background_count, domain->schema->input_count),
        ams_new(arena, size_t, node_count + 1)};
    size_t row_count = 0;
    for (size_t node = 0; node < node_count; node++) {
        for (size_t i = 0; i < background_count; i++) {
            double *setting = ams_row(design.settings, row_count);
            ams_error unprintable;
            ams_row(points, i)[ams_domain_get_coordinate(domain, input)] =
                level_count > 0 ? ((double)node + 0.5) / (double)node_count
                                : (double)node / (double)(node_count - 1);
            row_count += ams_domain_map_unrounded_point(domain, ams_row(points, i), setting) &&
                         (!process->check_setting ||
                          process->check_setting(setting, &unprintable) == AMS_OK);
        }
        design.first_rows[node + 1] = row_count;
    }
    design.settings.rows = row_count;
    return design;
}

/* Returns joint samples of the expected measurement, [sample_count][row_count], with NaN in a row
 * that has no prediction. */
static ams_matrix sample_rows(ams_arena *arena, const ams_predictive *predictive, size_t output,
                              ams_hash seed) {
    const ams_mixture *mixture = &predictive->mixtures[output];
    const ams_matrix values = ams_matrix_missing(
        arena, mixture->component_count > 0 ? SAMPLE_COUNT : 0, predictive->row_count);
    if (values.rows == 0)
        return values;
    auto samples = ams_latent_samples_create(arena, predictive, output, SAMPLE_COUNT, seed);
    for (size_t row = 0; row < values.cols; row++) {
        if (isnan(ams_row(predictive->value, row)[output]))
            continue;
        ams_latent_samples_draw(&samples, row);
        for (size_t s = 0; s < SAMPLE_COUNT; s++) {
            const ams_component *component = samples.components[s];
            ams_row(values, s)[row] = ams_clamp(
                ams_transform_compute_mean(&component->transform, ams_row(samples.mean, s)[row],
                                           sqrt(component->noise_variance[row])),
                mixture->bounds);
        }
    }
    return values;
}

/* The mean of the finite `values`, [count]; NaN if there is none. */
static double compute_mean(double *values, size_t count) {
    return ams_matrix_stats((ams_matrix){values, count, 1}, 0).mean;
}

static ams_effect average_nodes(ams_arena *arena, const node_design *design,
                                const ams_predictive *predictive, size_t output, ams_hash seed) {
    AMS_SCRATCH(scratch);
    const ams_matrix samples = sample_rows(scratch, predictive, output, seed);
    ams_effect effect = {design->input, output,
                         .values = ams_new(arena, double, design->node_count),
                         .averages = ams_new(arena, double, design->node_count),
                         .samples = ams_matrix_zeros(arena, samples.rows, design->node_count)};
    for (size_t node = 0; node < design->node_count; node++) {
        const size_t first = design->first_rows[node], count = design->first_rows[node + 1] - first;
        const ams_column_stats predicted =
            ams_matrix_stats(ams_matrix_slice(predictive->value, first, count), output);
        const ams_column_stats input =
            ams_matrix_stats(ams_matrix_slice(design->settings, first, count), design->input);
        const double value = input.range.lo == input.range.hi ? input.range.lo : input.mean;
        const size_t index = effect.value_count;
        if (predicted.count == 0 || (index > 0 && value == effect.values[index - 1]))
            continue;
        effect.values[index] = value;
        effect.averages[index] = predicted.mean;
        for (size_t s = 0; s < samples.rows; s++)
            ams_row(effect.samples, s)[index] = compute_mean(ams_row(samples, s) + first, count);
        effect.value_count++;
    }
    return effect;
}

/* A setting that no model answers or no solver solves gets NaN, and is no error. */
static ams_status predict_settings(ams_results *results, ams_matrix settings,
                                   ams_predictive *predictive, ams_error *err) {
    ams_choice choice;
    if (settings.rows == 0 ||
        ams_results_choose(predictive->arena, results, nullptr, settings, &choice, err) != AMS_OK)
        return AMS_OK;
    return ams_results_predict(results, &choice, settings, predictive, err) == AMS_STOPPED
               ? AMS_STOPPED
               : AMS_OK;
}

/* One request for all `designs` lets the simulator build one emulator that serves each of them. */
static ams_status build_emulator(ams_results *results, const node_design *designs, size_t count,
                                 ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_schema *schema = &results->study->schema;
    size_t row_count = 0;
    for (size_t i = 0; i < count; i++)
        row_count += designs[i].settings.rows;
    const ams_matrix settings = ams_matrix_zeros(scratch, row_count, schema->input_count);
    double *next = settings.at;
    for (size_t i = 0; i < count; i++) {
        const size_t size = designs[i].settings.rows * settings.cols;
        memcpy(next, designs[i].settings.at, size * sizeof *next);
        next += size;
    }
    auto predictive = ams_predictive_create(scratch, schema, row_count, AMS_VALUES);
    return predict_settings(results, settings, &predictive, err);
}

static ams_status add_effects(ams_arena *arena, ams_results *results, const node_design *design,
                              ams_effects *effects, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_study *study = results->study;
    auto predictive =
        ams_predictive_create(scratch, &study->schema, design->settings.rows, AMS_JOINT);
    AMS_TRY(predict_settings(results, design->settings, &predictive, err));
    for (size_t output = 0; output < study->schema.output_count; output++) {
        const ams_effect effect = average_nodes(arena, design, &predictive, output, study->seed);
        if (effect.value_count > 1)
            AMS_APPEND(arena, effects->items, effects->count, effect);
    }
    return AMS_OK;
}

ams_status ams_effects_compute(ams_arena *arena, ams_results *results, bool labels_only,
                               ams_effects *effects, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_domain domain = ams_study_domain(scratch, results->study);
    ams_choice choice;
    *effects = (ams_effects){};
    /* Fails if the study has no usable model, as when it is unfinished. */
    AMS_TRY(ams_results_choose(scratch, results, nullptr, (ams_matrix){}, &choice, err));
    node_design *designs = ams_new(scratch, node_design, domain.schema->input_count);
    size_t count = 0;
    for (size_t input = 0; input < domain.schema->input_count; input++) {
        if (!ams_domain_varies(&domain, input) || (labels_only && !domain.grids[input].is_label))
            continue;
        const ams_domain prioritized = ams_domain_is_coupled(&domain, input)
                                           ? ams_domain_prioritize_input(scratch, &domain, input)
                                           : domain;
        if (ams_domain_get_coordinate(&prioritized, input) != AMS_NONE)
            designs[count++] = create_design(scratch, &prioritized, input, results->study->seed);
    }
    if (domain.schema->process->emulation)
        AMS_TRY(build_emulator(results, designs, count, err));
    for (size_t i = 0; i < count; i++)
        AMS_TRY(add_effects(arena, results, &designs[i], effects, err));
    return AMS_OK;
}

static double subtract_reference(double *averages, size_t count, size_t index, int reference) {
    return averages[index] -
           (reference == AMS_NONE ? compute_mean(averages, count) : averages[reference]);
}

double ams_effect_compute_difference(const ams_effect *effect, size_t index, int reference,
                                     ams_range *interval) {
    const size_t count = effect->samples.rows;
    const double difference =
        subtract_reference(effect->averages, effect->value_count, index, reference);
    *interval = (ams_range){NAN, NAN};
    if (count == 0)
        return difference;
    double sorted[SAMPLE_COUNT];
    for (size_t s = 0; s < count; s++)
        sorted[s] =
            subtract_reference(ams_row(effect->samples, s), effect->value_count, index, reference);
    gsl_sort(sorted, 1, count);
    *interval =
        (ams_range){fmin(difference, gsl_stats_quantile_from_sorted_data(sorted, 1, count, 0.05)),
                    fmax(difference, gsl_stats_quantile_from_sorted_data(sorted, 1, count, 0.95))};
    return difference;
}
