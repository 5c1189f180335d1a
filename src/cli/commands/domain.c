/* The search domain as a table, and the test of listed settings against it. */
#include <math.h>

#include "cli/decision_context.h"
#include "process/search/axis_grid.h"
#include "process/search/slicing.h"

constexpr size_t DEFAULT_VALUE_COUNT = 11;

static const char *get_scale_name(const ams_axis_grid *grid) {
    return grid->is_label ? "label" : grid->is_logarithmic ? "log" : "linear";
}

static void write_value(ams_csv_writer *writer, const ams_study *study, const ams_domain *domain,
                        size_t input, double value) {
    ams_csv_put_text(writer, study->schema.inputs[input].column.name);
    ams_csv_put_text(writer, isnan(value)                       ? "solved"
                             : ams_domain_varies(domain, input) ? "free"
                                                                : "held");
    ams_csv_put_text(writer, get_scale_name(&domain->grids[input]));
    ams_put_setting(writer, study, input, value);
    ams_csv_end_row(writer);
}

static ams_status write_domain(ams_arena *arena, const ams_study *study, const ams_domain *domain,
                               size_t max_count, ams_error *err) {
    static const char *const headers[] = {"input", "role", "scale", "value"};
    ams_csv_writer *writer = ams_output_create_writer(arena, AMS_PLAIN_CSV);
    double *values = ams_new(arena, double, max_count + AMS_MAX_LEVELS);
    for (size_t i = 0; i < AMS_COUNT_OF(headers); i++)
        ams_csv_put_text(writer, headers[i]);
    ams_csv_end_row(writer);
    for (size_t input = 0; input < study->schema.input_count; input++) {
        const size_t count = ams_domain_list_values(domain, input, max_count, values);
        if (count == 0 && ams_domain_varies(domain, input))
            write_value(writer, study, domain, input, NAN);
        for (size_t i = 0; i < count; i++)
            write_value(writer, study, domain, input, values[i]);
    }
    return ams_csv_finish(writer, err);
}

/* As ams_request_read, except that an unprintable setting is no error. */
static ams_status read_settings(ams_arena *arena, const ams_study *study, const char *path,
                                ams_matrix *settings, ams_error *err) {
    ams_study unchecked = *study;
    ams_process process = *study->schema.process;
    ams_request request;
    process.check_setting = nullptr;
    unchecked.schema.process = &process;
    AMS_TRY(ams_request_read(arena, &unchecked, path, &request, err));
    *settings = request.x;
    return AMS_OK;
}

static ams_status write_settings(ams_arena *arena, const ams_study *study, const ams_domain *domain,
                                 ams_matrix settings, ams_error *err) {
    ams_csv_writer *writer = ams_output_create_writer(arena, AMS_PLAIN_CSV);
    for (size_t input = 0; input < settings.cols; input++)
        if (!isnan(domain->ranges[input].lo))
            ams_csv_put_text(writer, study->schema.inputs[input].column.name);
    ams_csv_put_text(writer, "feasible");
    ams_csv_end_row(writer);
    for (size_t row = 0; row < settings.rows; row++) {
        double *setting = ams_row(settings, row);
        const bool is_feasible = ams_domain_complete_setting(domain, setting);
        for (size_t input = 0; input < settings.cols; input++)
            if (!isnan(domain->ranges[input].lo))
                ams_put_setting(writer, study, input, setting[input]);
        ams_csv_put_number(writer, is_feasible, 1);
        ams_csv_end_row(writer);
    }
    return ams_csv_finish(writer, err);
}

ams_status ams_command_domain(ams_arena *arena, ams_communicator *communicator,
                              const ams_arguments *arguments, ams_error *err) {
    ams_decision_context decision;
    AMS_TRY(ams_decision_context_open(arena, communicator, arguments, true, &decision, err));
    if (!decision.leads)
        return AMS_OK;
    const ams_study *study = decision.results->study;
    const ams_domain *domain = &decision.evaluator.domain;
    if (arguments->operands.count == 1)
        return write_domain(arena, study, domain,
                            arguments->count ? AMS_MAX(arguments->count, 2) : DEFAULT_VALUE_COUNT,
                            err);
    ams_matrix settings;
    AMS_TRY(read_settings(arena, study, arguments->operands.items[1], &settings, err));
    return write_settings(arena, study, domain, settings, err);
}
