#include <math.h>
#include <string.h>

#include "cli/cli.h"

/* Writes the inputs that are known, then the derived columns that the data file has; or all that
 * the study defines, before there is one. */
static ams_status write_design(ams_arena *arena, const ams_study *study, const ams_domain *domain,
                               ams_matrix settings, ams_error *err) {
    const ams_schema *schema = &study->schema;
    const ams_csv_layout *layout = &study->data.csv_layout;
    ams_csv_writer *writer = ams_output_create_writer(arena, AMS_PLAIN_CSV);
    size_t *inputs = nullptr, *derived = nullptr, input_count = 0, derived_count = 0;
    for (size_t i = 0; i < schema->input_count; i++)
        if (!isnan(domain->ranges[i].lo) && (int)i != schema->source) {
            AMS_APPEND(arena, inputs, input_count, i);
            ams_csv_put_text(writer, schema->inputs[i].column.name);
        }
    for (size_t i = 0; i < schema->derived_count; i++)
        if (layout->header_count == 0 ? !schema->derived[i].is_built_in
                                      : layout->derived_fields[i] != AMS_NONE) {
            AMS_APPEND(arena, derived, derived_count, i);
            ams_csv_put_text(writer, schema->derived[i].column.name);
        }
    ams_csv_end_row(writer);
    for (size_t row = 0; row < settings.rows; row++) {
        const double *setting = ams_row(settings, row);
        for (size_t i = 0; i < input_count; i++)
            ams_put_setting(writer, study, inputs[i], setting[inputs[i]]);
        for (size_t i = 0; i < derived_count; i++) {
            const double value = ams_schema_evaluate_derived(schema, derived[i], setting);
            ams_csv_put_number(writer, isfinite(value) ? value : NAN, AMS_RESULT_DIGITS);
        }
        ams_csv_end_row(writer);
    }
    return ams_csv_finish(writer, err);
}

/* Returns the user's measured and failed settings, then the pending ones. */
static ams_matrix collect_existing(ams_arena *arena, const ams_data *data) {
    const ams_matrix existing =
        ams_matrix_zeros(arena, data->own + data->pending.rows, data->x.cols);
    memcpy(existing.at, data->x.at, data->own * existing.cols * sizeof(double));
    memcpy(ams_row(existing, data->own), data->pending.at,
           data->pending.rows * existing.cols * sizeof(double));
    return existing;
}

ams_status ams_command_design(ams_arena *arena, ams_communicator *communicator,
                              const ams_arguments *arguments, ams_error *err) {
    (void)communicator;
    ams_overrides overrides = ams_arguments_overrides(arguments);
    overrides.before_data = true;
    const ams_study *study;
    if (arguments->count == 0)
        return ams_fail(err, AMS_BAD_INPUT, "design needs -n N: how many settings to print");
    AMS_TRY(ams_study_load(arena, arguments->operands.items[0], overrides, &study, err));
    ams_note_materials(study, (ams_matrix){});
    const ams_domain domain = ams_study_domain(arena, study);
    if (ams_domain_dimensions(&domain) == 0)
        return ams_fail(err, AMS_BAD_INPUT,
                        "%s: no input varies; give at least one a range, as [lowest, highest]",
                        arguments->operands.items[0]);
    ams_batch_design design;
    AMS_TRY(ams_domain_design_batch(arena, &domain, collect_existing(arena, &study->data),
                                    arguments->count, study->design_seed, &design, err));
    if (design.repeat_count > 0)
        ams_note("only %zu distinct settings remain, so the last %zu rows are replicates",
                 arguments->count - design.repeat_count, design.repeat_count);
    return write_design(arena, study, &domain, design.settings, err);
}
