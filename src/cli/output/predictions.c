#include "base/text.h"
#include "cli/cli.h"

ams_words ams_list_prediction_headers(ams_arena *arena, const ams_schema *schema) {
    ams_words headers = {};
    for (size_t output = 0; output < schema->output_count; output++) {
        const char *name = schema->outputs[output].column.name;
        AMS_APPEND(arena, headers.items, headers.count, name);
        AMS_APPEND(arena, headers.items, headers.count, ams_format(arena, "%s_lo", name));
        AMS_APPEND(arena, headers.items, headers.count, ams_format(arena, "%s_hi", name));
    }
    AMS_APPEND(arena, headers.items, headers.count, "extrapolated");
    return headers;
}

ams_status ams_tabulate_predictions(ams_arena *arena, ams_results *results,
                                    const ams_choice *choice, ams_matrix x, ams_matrix *table,
                                    ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t output_count = results->study->schema.output_count;
    const ams_prediction predicted = ams_prediction_create(scratch, x.rows, output_count, true);
    const bool *extrapolated = ams_study_find_extrapolated(scratch, results->study, x);
    const ams_status status = ams_results_predict_summary(results, choice, x, predicted, err);
    *table = ams_matrix_zeros(arena, x.rows, 3 * output_count + 1);
    for (size_t row = 0; row < x.rows; row++) {
        double *cell = ams_row(*table, row);
        for (size_t output = 0; output < output_count; output++) {
            *cell++ = ams_row(predicted.value, row)[output];
            *cell++ = ams_row(predicted.lo, row)[output];
            *cell++ = ams_row(predicted.hi, row)[output];
        }
        *cell = extrapolated[row];
    }
    return status;
}
