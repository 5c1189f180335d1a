#include "model/extrapolation.h"

#include "model/simulated.h"

/* Each input has SLOT_COUNT numbers: its range, or its first distinct label codes and then 0. */
constexpr size_t SLOT_COUNT = 32;
constexpr double MIN_LOGARITHMIC_RATIO = 20; /* of the ends of an input's plausible range */
constexpr double NEW_LABEL_DISTANCE = 4;
constexpr double UNREPORTED_DISTANCE = 1; /* between a value and one that the process assumed */

size_t ams_training_domain_size(const ams_schema *schema) {
    return schema->input_count * SLOT_COUNT;
}

static double encode_label(double code) {
    return isnan(code) ? -1 : code + 1;
}

/* The slot that holds `code`, or else the first free one, or else the last. */
static size_t find_slot(const double *slots, double code) {
    size_t slot = 0;
    while (slot + 1 < SLOT_COUNT && slots[slot] != 0 && slots[slot] != encode_label(code))
        slot++;
    return slot;
}

void ams_training_domain_compute(const ams_schema *schema, ams_matrix x, double *domain) {
    for (size_t input = 0; input < schema->input_count; input++, domain += SLOT_COUNT) {
        const bool is_label = schema->inputs[input].column.kind == AMS_LABEL;
        for (size_t i = 0; i < x.rows && is_label; i++)
            domain[find_slot(domain, ams_row(x, i)[input])] = encode_label(ams_row(x, i)[input]);
        if (!is_label)
            *(ams_range *)domain = ams_matrix_stats(x, input).range;
    }
}

static double compute_distance(const ams_schema *schema, size_t input, const double *slots,
                               double value) {
    const ams_input *described = &schema->inputs[input];
    if (described->column.kind == AMS_LABEL) {
        const size_t slot = find_slot(slots, value);
        if (slots[0] == 0 || slots[slot] == encode_label(value))
            return 0;
        /* The physics reads a new file itself, and has been fitted to `slot` others. */
        return described->column.is_file ? 1 / (double)slot : NEW_LABEL_DISTANCE;
    }
    if (isnan(slots[0]) != isnan(value) && ams_input_may_be_absent(schema, input))
        return UNREPORTED_DISTANCE;
    const double nearest = ams_clamp(value, (ams_range){slots[0], slots[1]});
    if (nearest == value || isnan(value))
        return 0;
    const ams_range plausible = described->parameter == AMS_NONE
                                    ? described->column.plausible
                                    : schema->process->parameters[described->parameter].allowed;
    if (plausible.lo >= 0 && plausible.hi > MIN_LOGARITHMIC_RATIO * plausible.lo && value > 0 &&
        nearest > 0)
        return log(value / nearest);
    return plausible.hi > plausible.lo ? 8 * (value - nearest) / (plausible.hi - plausible.lo) : 0;
}

double ams_training_domain_compute_squared_distance(const ams_schema *schema, const double *domain,
                                                    const double *setting) {
    double sum = 0;
    for (size_t i = 0; i < schema->input_count; i++)
        if (ams_is_physical(schema, i))
            sum += pow(compute_distance(schema, i, domain + i * SLOT_COUNT, setting[i]), 2);
    return sum;
}
