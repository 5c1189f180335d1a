/* The tables `effects` and `contrasts` of `summary`. */
#include <math.h>

#include "cli/output/tables.h"
#include "results/effects.h"

static void list_names(ams_text_table *table, const ams_schema *schema, const ams_effect *effect) {
    ams_text_table_add_text(table, schema->outputs[effect->output].column.name);
    ams_text_table_add_text(table, schema->inputs[effect->input].column.name);
}

static void list_difference(ams_text_table *table, const ams_effect *effect, size_t index,
                            int reference) {
    ams_range interval;
    ams_text_table_add_number(table,
                              ams_effect_compute_difference(effect, index, reference, &interval));
    ams_text_table_add_number(table, interval.lo);
    ams_text_table_add_number(table, interval.hi);
}

ams_status ams_list_effects(ams_results *results, ams_text_table *table, ams_error *err) {
    const ams_study *study = results->study;
    ams_effects effects;
    AMS_TRY(ams_effects_compute(table->arena, results, false, &effects, err));
    ams_text_table_add_names(table, "output,input,value,label,average,effect,effect_lo,effect_hi");
    ams_text_table_end_header(table);
    for (size_t e = 0; e < effects.count; e++) {
        const ams_effect *effect = &effects.items[e];
        const bool is_label = study->schema.inputs[effect->input].column.kind == AMS_LABEL;
        for (size_t i = 0; i < effect->value_count; i++) {
            list_names(table, &study->schema, effect);
            ams_text_table_add_number(table, is_label ? NAN : effect->values[i]);
            ams_text_table_add_text(
                table, is_label ? ams_labels_text(study->data.labels, effect->values[i]) : "");
            ams_text_table_add_number(table, effect->averages[i]);
            list_difference(table, effect, i, AMS_NONE);
        }
    }
    return AMS_OK;
}

ams_status ams_list_contrasts(ams_results *results, ams_text_table *table, ams_error *err) {
    const ams_labels *labels = results->study->data.labels;
    ams_effects effects;
    AMS_TRY(ams_effects_compute(table->arena, results, true, &effects, err));
    ams_text_table_add_names(table,
                             "output,input,label,reference,difference,difference_lo,difference_hi");
    ams_text_table_end_header(table);
    for (size_t e = 0; e < effects.count; e++) {
        const ams_effect *effect = &effects.items[e];
        for (size_t reference = 0; reference < effect->value_count; reference++)
            for (size_t i = reference + 1; i < effect->value_count; i++) {
                list_names(table, &results->study->schema, effect);
                ams_text_table_add_text(table, ams_labels_text(labels, effect->values[i]));
                ams_text_table_add_text(table, ams_labels_text(labels, effect->values[reference]));
                list_difference(table, effect, i, (int)reference);
            }
    }
    return AMS_OK;
}
