#include "process/schema.h"

#include <math.h>
#include <string.h>

#include "numerics/sampling.h"

constexpr double MIN_LOG_SCALE_RATIO = 99.9;   /* two decades, within rounding */
constexpr double MAX_LOG_GAP_FRACTION = 0.501; /* of the range, between adjacent values */
constexpr size_t MAX_SPACING_ROWS = 1024;
constexpr double MIN_SAMPLE_RATIO = 10; /* a sample of the rows may miss the extremes */

int ams_schema_input(const ams_schema *schema, const char *name) {
    for (size_t i = 0; i < schema->input_count; i++)
        if (strcmp(schema->inputs[i].column.name, name) == 0)
            return (int)i;
    return AMS_NONE;
}

int ams_schema_output(const ams_schema *schema, const char *name) {
    for (size_t i = 0; i < schema->output_count; i++)
        if (strcmp(schema->outputs[i].column.name, name) == 0)
            return (int)i;
    return AMS_NONE;
}

double ams_schema_evaluate_derived(const ams_schema *schema, size_t index, const double *setting) {
    return ams_expression_evaluate(schema->derived[index].expression, setting);
}

/* Whether the distinct values of a column, in a sample of its rows, are positive and closer to
 * equal spacing in the logarithm than in the value, with no dominant gap. */
static bool is_log_spaced(ams_matrix settings, size_t input) {
    AMS_SCRATCH(scratch);
    const size_t row_count = AMS_MIN(settings.rows, MAX_SPACING_ROWS);
    double *values = ams_new(scratch, double, row_count);
    double *distinct = ams_new(scratch, double, row_count);
    for (size_t i = 0; i < row_count; i++)
        values[i] = ams_row(settings, ams_sample_index(i, row_count, settings.rows))[input];
    const ams_range range = ams_matrix_stats((ams_matrix){values, row_count, 1}, 0).range;
    if (!(range.lo > 0 && range.hi >= MIN_SAMPLE_RATIO * range.lo))
        return false;
    const size_t *order = ams_argsort(scratch, values, row_count);
    size_t count = 0;
    for (size_t i = 0; i < row_count && !isnan(values[order[i]]); i++)
        if (count == 0 || values[order[i]] > distinct[count - 1])
            distinct[count++] = values[order[i]];
    const double log_width = log(range.hi / range.lo);
    double linear_error = 0, log_error = 0;
    for (size_t i = 1; i < count; i++) {
        if (log(distinct[i] / distinct[i - 1]) > MAX_LOG_GAP_FRACTION * log_width)
            return false;
        const double expected = (double)i / (double)(count - 1);
        linear_error += fabs((distinct[i] - range.lo) / (range.hi - range.lo) - expected);
        log_error += fabs(log(distinct[i] / range.lo) / log_width - expected);
    }
    return log_error < linear_error;
}

bool ams_schema_infer_log_scale(const ams_schema *schema, size_t input, ams_matrix settings) {
    const ams_input *declaration = &schema->inputs[input];
    if (declaration->scale != AMS_SCALE_AUTO || declaration->column.kind == AMS_LABEL)
        return declaration->scale == AMS_SCALE_LOG;
    if (declaration->declared.lo <= 0 || !is_log_spaced(settings, input))
        return false;
    const ams_range range = ams_matrix_stats(settings, input).range;
    return range.lo > 0 && range.hi >= MIN_LOG_SCALE_RATIO * range.lo;
}

double ams_parameter_find_choice(const ams_parameter *parameter, double code) {
    for (size_t choice = 0; parameter->choices[choice]; choice++)
        for (const char *next = parameter->setting.spellings[choice]; *next; next += *next == '|') {
            char spelling[32] = {};
            const size_t length = strcspn(next, "|");
            memcpy(spelling, next, AMS_MIN(length, sizeof spelling - 1));
            if (ams_label_code(spelling) == code)
                return (double)choice;
            next += length;
        }
    return NAN;
}

void ams_schema_apply_parameter_columns(const ams_schema *schema, const double *setting,
                                        double *values) {
    for (size_t i = 0; i < schema->input_count; i++) {
        const int index = schema->inputs[i].parameter;
        if (index == AMS_NONE)
            continue;
        const ams_parameter *parameter = &schema->process->parameters[index];
        const double value =
            parameter->choices ? ams_parameter_find_choice(parameter, setting[i]) : setting[i];
        values[index] = isnan(value) ? values[index] : value;
    }
}

double ams_schema_compute_build_rate(const ams_schema *schema, const double *setting) {
    double values[AMS_MAX_PARAMETERS] = {};
    if (schema->parameter_values)
        memcpy(values, schema->parameter_values, schema->process->parameter_count * sizeof *values);
    ams_schema_apply_parameter_columns(schema, setting, values);
    return schema->process->build_rate_mm3_s(setting, values);
}
