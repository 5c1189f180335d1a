#include <math.h>
#include <string.h>

#include "base/text.h"
#include "cli/cli.h"
#include "model/prior_predictive.h"

typedef struct {
    const ams_study *study;
    const ams_physics *physics;
    ams_simulator *simulator;
    ams_request request;
    /* Its outputs are the responses that get an interval. A result row holds every response, and
     * then the ends of each interval. */
    ams_schema interval_schema;
} simulation;

/* A results file brings its calibrated parameters. */
static ams_status load_physics(ams_arena *arena, const ams_arguments *arguments, bool leads,
                               simulation *s, ams_error *err) {
    const char *path = arguments->operands.items[0];
    ams_overrides overrides = ams_arguments_overrides(arguments);
    overrides.before_data = overrides.inputs_open = true;
    if (!ams_store_recognises(path)) {
        AMS_TRY(ams_study_load(arena, path, overrides, &s->study, err));
        s->physics = &s->study->physics;
        return AMS_OK;
    }
    if (overrides.assignment_count > 0 || overrides.solver_options)
        return ams_fail(err, AMS_BAD_INPUT,
                        "a results file's physics cannot be changed; write a study with "
                        "`physics: {from: %s}`",
                        path);
    ams_results *results;
    AMS_TRY(ams_results_open(arena, path, &results, err));
    results->quiet = !leads;
    s->study = results->study;
    return ams_results_physics(results, &s->physics, err);
}

/* The measurable responses of uncalibrated physics, where all of its priors can be propagated. */
static ams_schema create_interval_schema(ams_arena *arena, const simulation *s) {
    const ams_process *process = s->physics->process;
    ams_schema schema = s->study->schema;
    schema.outputs = nullptr;
    schema.output_count = 0;
    for (size_t i = 0; i < process->response_count; i++) {
        const ams_response *response = &process->responses[i];
        if (response->simulated && response->measurable && !s->physics->calibrated &&
            ams_process_has_cheap_solve(process))
            AMS_APPEND(arena, schema.outputs, schema.output_count,
                       (ams_output){response->column, response->bounds, .response = (int)i});
    }
    return schema;
}

static ams_status load(ams_arena *arena, const ams_arguments *arguments, bool leads, simulation *s,
                       ams_error *err) {
    AMS_TRY(load_physics(arena, arguments, leads, s, err));
    if (!s->physics->process->solve)
        return ams_fail(err, AMS_BAD_INPUT, "the process %s has no physics; use `amstudy predict`",
                        s->physics->process->name);
    s->simulator = ams_simulator_create(arena, &s->study->schema);
    s->interval_schema = create_interval_schema(arena, s);
    return leads ? ams_request_read(arena, s->study, arguments->operands.items[1], &s->request, err)
                 : AMS_OK;
}

/* Only rank 0 reads the settings, since a launcher gives standard input to no other. */
static void share_settings(ams_arena *arena, ams_communicator *communicator, simulation *s) {
    ams_matrix *x = &s->request.x;
    ams_communicator_broadcast(communicator, &x->rows, sizeof x->rows);
    if (ams_communicator_get_rank(communicator) > 0)
        *x = ams_matrix_zeros(arena, x->rows, s->study->schema.input_count);
    ams_communicator_broadcast(communicator, x->at, x->rows * x->cols * sizeof *x->at);
}

static ams_status write_detail(ams_arena *arena, const simulation *s, const char *name,
                               ams_error *err) {
    const ams_process *process = s->physics->process;
    const ams_csv_table *csv = &s->request.csv;
    size_t index = 0;
    while (index < process->detail_count && strcmp(process->details[index].name, name) != 0)
        index++;
    if (index == process->detail_count)
        return ams_fail(err, AMS_BAD_INPUT, "--%s does not apply to %s", name, process->name);
    const ams_detail *detail = &process->details[index];
    ams_words added = {0};
    for (const char *const *column = detail->columns; *column; column++)
        AMS_APPEND(arena, added.items, added.count, *column);
    const ams_echo echo = ams_echo_begin(arena, csv, added);
    for (size_t i = 0; i < csv->rows; i++) {
        AMS_SCRATCH(scratch);
        ams_matrix rows;
        if (ams_simulate_detail(scratch, s->simulator, s->physics, detail, ams_row(s->request.x, i),
                                &rows, err) != AMS_OK)
            return ams_error_locate(err, "%s:%d", csv->path, csv->lines[i]);
        for (size_t j = 0; j < rows.rows; j++)
            ams_echo_row(&echo, i, ams_row(rows, j), rows.cols);
    }
    return ams_csv_finish(echo.writer, err);
}

static size_t count_result_columns(const simulation *s) {
    return s->physics->process->response_count + 2 * s->interval_schema.output_count;
}

/* Fills `results` from `responses` at `x`, with their intervals. */
static ams_status add_intervals(const simulation *s, ams_matrix x, ams_matrix responses,
                                ams_matrix results, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_schema *schema = &s->interval_schema;
    ams_predictive predictive = ams_predictive_create(scratch, schema, x.rows, AMS_MARGINALS);
    for (size_t i = 0; i < x.rows; i++)
        for (size_t o = 0; o < schema->output_count; o++)
            ams_row(predictive.value, i)[o] = ams_row(responses, i)[schema->outputs[o].response];
    AMS_TRY(ams_predictive_add_priors(&predictive, schema, s->simulator, s->physics, x, err));
    const ams_prediction summary =
        ams_prediction_create(scratch, x.rows, schema->output_count, true);
    ams_predictive_summarise(&predictive, summary, 0);
    for (size_t i = 0; i < x.rows; i++) {
        double *next =
            mempcpy(ams_row(results, i), ams_row(responses, i), responses.cols * sizeof *next);
        for (size_t o = 0; o < schema->output_count; o++) {
            *next++ = ams_row(summary.lo, i)[o];
            *next++ = ams_row(summary.hi, i)[o];
        }
    }
    return AMS_OK;
}

/* A row that fails stays NaN, and is reported afterwards. */
static ams_status solve_rows(void *context, size_t first, size_t count, double *rows,
                             ams_error *err) {
    AMS_SCRATCH(scratch);
    const simulation *s = context;
    const ams_matrix x = ams_matrix_slice(s->request.x, first, count);
    const ams_matrix results = {rows, count, count_result_columns(s)};
    const bool has_intervals = s->interval_schema.output_count > 0;
    const ams_matrix responses =
        has_intervals ? ams_matrix_zeros(scratch, count, s->physics->process->response_count)
                      : results;
    if (ams_simulate(s->simulator, s->physics, x, responses, err) == AMS_STOPPED)
        return AMS_STOPPED;
    return has_intervals ? add_intervals(s, x, responses, results, err) : AMS_OK;
}

static ams_status report_failures(const simulation *s, ams_matrix responses, size_t col,
                                  ams_error *err) {
    const size_t failed = responses.rows - ams_matrix_stats(responses, col).count;
    size_t first = 0;
    if (failed == 0)
        return AMS_OK;
    while (!isnan(ams_row(responses, first)[col]))
        first++;
    if (ams_simulate(s->simulator, s->physics, ams_matrix_slice(s->request.x, first, 1),
                     ams_matrix_slice(responses, first, 1), err) == AMS_OK)
        ams_error_set(err, AMS_FAILED, "the physics gave no number");
    const ams_status status =
        ams_error_locate(err, "%zu of %zu rows failed, and are left empty; the first is %s:%d",
                         failed, responses.rows, s->request.csv.path, s->request.csv.lines[first]);
    if (failed == responses.rows || status == AMS_STOPPED)
        return status;
    ams_note("%s", err->message);
    return AMS_OK;
}

static ams_status write_responses(ams_arena *arena, const simulation *s, ams_matrix responses,
                                  ams_error *err) {
    const ams_process *process = s->physics->process;
    size_t *shown = ams_new(arena, size_t, responses.cols);
    double *values = ams_new(arena, double, responses.cols);
    ams_words added = {0};
    for (size_t i = 0; i < process->response_count; i++)
        if (process->responses[i].simulated &&
            (s->physics->calibrated || !process->responses[i].needs_calibration)) {
            shown[added.count] = i;
            AMS_APPEND(arena, added.items, added.count, process->responses[i].column.name);
        }
    for (size_t i = 0; i < 2 * s->interval_schema.output_count; i++) {
        shown[added.count] = process->response_count + i;
        AMS_APPEND(arena, added.items, added.count,
                   ams_format(arena, "%s_%s", s->interval_schema.outputs[i / 2].column.name,
                              i % 2 ? "hi" : "lo"));
    }
    const ams_echo echo = ams_echo_begin(arena, &s->request.csv, added);
    for (size_t row = 0; row < responses.rows; row++) {
        for (size_t i = 0; i < added.count; i++)
            values[i] = ams_row(responses, row)[shown[i]];
        ams_echo_row(&echo, row, values, added.count);
    }
    AMS_TRY(ams_csv_finish(echo.writer, err));
    return report_failures(s, responses, shown[0], err);
}

ams_status ams_command_simulate(ams_arena *arena, ams_communicator *communicator,
                                const ams_arguments *arguments, ams_error *err) {
    simulation s = {0};
    const bool leads = ams_communicator_get_rank(communicator) == 0;
    const ams_status loaded = load(arena, arguments, leads, &s, err);
    AMS_TRY(ams_communicator_reduce_status(communicator, loaded, err));
    AMS_TRY(loaded);
    if (leads) {
        ams_note_uncalibrated(s.physics);
        ams_note_ignored(s.study, &s.request);
    }
    if (arguments->detail)
        return leads ? write_detail(arena, &s, arguments->detail, err) : AMS_OK;
    share_settings(arena, communicator, &s);
    const ams_matrix responses =
        ams_matrix_zeros(arena, s.request.x.rows, count_result_columns(&s));
    AMS_TRY(ams_communicator_map_rows(communicator, "simulate", responses.rows, responses.cols,
                                      solve_rows, &s, responses.at, err));
    return leads ? write_responses(arena, &s, responses, err) : AMS_OK;
}
