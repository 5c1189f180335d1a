/* Suggestions are written as the data file is, so that they can be filled in and appended to it. */
#include "decision/suggest.h"

#include <math.h>
#include <string.h>

#include "cli/decision_context.h"

/* One column of the table. */
typedef struct {
    const char *header;
    const char *constant; /* what `where` asks of it, or "" */
    int input;            /* or AMS_NONE */
    ams_binding binding;
    const ams_derived *derived; /* or null */
} field;

typedef struct {
    field *items;
    size_t count;
} fields;

static ams_range measured_range(const ams_decision_context *decision, size_t input) {
    return ams_matrix_stats(decision->evaluator.measured, input).range;
}

/* Whether every suggestion has the one value that every measured print has. */
static bool is_unchanged(const ams_decision_context *decision, ams_matrix x, size_t input) {
    const ams_range seen = measured_range(decision, input),
                    asked = ams_matrix_stats(x, input).range;
    return isnan(asked.lo) || (seen.lo == seen.hi && asked.lo == seen.lo && asked.hi == seen.lo);
}

static void add_field(ams_arena *arena, fields *table, const char *header, int input) {
    AMS_APPEND(arena, table->items, table->count,
               (field){header, "", input, .binding = {.scale = 1}});
}

/* The data file's columns, and then the inputs that it lacks and the suggestions change. */
static fields fields_of(ams_arena *arena, const ams_decision_context *decision, ams_matrix x) {
    const ams_schema *schema = decision->problem.schema;
    const ams_csv_layout *csv_layout = &decision->results->study->data.csv_layout;
    fields table = {0};
    for (size_t f = 0; f < csv_layout->header_count; f++) {
        field own = {csv_layout->headers[f], csv_layout->constants[f], .input = AMS_NONE};
        for (size_t d = 0; d < schema->derived_count; d++)
            own.derived =
                csv_layout->derived_fields[d] == (int)f ? &schema->derived[d] : own.derived;
        AMS_APPEND(arena, table.items, table.count, own);
    }
    for (size_t i = 0; i < schema->input_count; i++) {
        const char *name = schema->inputs[i].column.name;
        const int place = csv_layout->header_count ? csv_layout->bindings[i].field : AMS_NONE;
        const bool unchanged = is_unchanged(decision, x, i);
        if (place >= 0 && !(unchanged && *table.items[place].constant)) {
            table.items[place].input = (int)i;
            table.items[place].binding = csv_layout->bindings[i];
            if (*table.items[place].constant)
                ams_note("%s varies; `data.where` must let the new rows' values through", name);
        } else if (place < 0 && !unchanged) {
            add_field(arena, &table, name, (int)i);
            if (csv_layout->header_count)
                ams_note("the data file has no column for %s; add it there, at the right, before "
                         "you append these rows",
                         name);
        }
    }
    for (size_t o = 0; csv_layout->header_count == 0 && o < schema->output_count; o++) {
        const int response = schema->outputs[o].response;
        if (response == AMS_NONE || schema->process->responses[response].measurable)
            add_field(arena, &table, schema->outputs[o].column.name, AMS_NONE);
    }
    return table;
}

static void put_field(ams_csv_writer *writer, const ams_study *study, const field *column,
                      const double *setting) {
    if (column->derived) {
        const double value = ams_expression_evaluate(column->derived->expression, setting);
        ams_csv_put_number(writer, isfinite(value) ? value : NAN, AMS_RESULT_DIGITS);
        return;
    }
    if (column->input == AMS_NONE) {
        ams_csv_put_text(writer, column->constant);
        return;
    }
    const double value = setting[column->input];
    const bool is_label = study->schema.inputs[column->input].column.kind == AMS_LABEL;
    ams_put_setting(writer, study, (size_t)column->input,
                    is_label ? value : (value - column->binding.offset) / column->binding.scale);
}

static ams_status write_rows(ams_arena *arena, const ams_decision_context *decision, ams_matrix x,
                             ams_error *err) {
    const ams_study *study = decision->results->study;
    const fields table = fields_of(arena, decision, x);
    ams_csv_writer *writer = ams_output_create_writer(arena, study->data.csv_layout.header_count
                                                                 ? study->data.csv_layout.dialect
                                                                 : AMS_PLAIN_CSV);
    for (size_t f = 0; f < table.count; f++)
        ams_csv_put_text(writer, table.items[f].header);
    ams_csv_end_row(writer);
    for (size_t row = 0; row < x.rows; row++) {
        for (size_t f = 0; f < table.count; f++)
            put_field(writer, study, &table.items[f], ams_row(x, row));
        ams_csv_end_row(writer);
    }
    return ams_csv_finish(writer, err);
}

/* Says what the batch is expected to gain, so that the user can decide whether to go on. */
static void note_expected_gains(const ams_optimization_problem *problem,
                                const ams_suggestions *found) {
    for (size_t j = 0; j < problem->objective_count && !isnan(found->expected_bests[j]); j++) {
        const ams_objective *objective = &problem->objectives[j];
        const ams_column *column = objective->quantity.column;
        const char *unit = column->unit && strcmp(column->unit, "1") != 0 ? column->unit : "";
        ams_note_info("expected gain from this batch: %.3g%s%s in %s, from the best print's %s%.5g",
                      found->expected_gains[j], *unit ? " " : "", unit, column->name,
                      objective->sign ? "" : "distance to the target of ",
                      (objective->sign ? objective->sign : -1) * found->expected_bests[j]);
    }
}

ams_status ams_command_suggest(ams_arena *arena, ams_communicator *communicator,
                               const ams_arguments *arguments, ams_error *err) {
    static const char others[] = "repeat a print, cannot be printed, or break a rule or --fix";
    ams_decision_context decision;
    ams_suggestions found;
    if (arguments->count == 0 || arguments->count > AMS_MAX_SUGGESTIONS)
        return ams_fail(err, AMS_BAD_INPUT, "suggest needs -n N: how many settings, from 1 to %zu",
                        AMS_MAX_SUGGESTIONS);
    AMS_TRY(ams_decision_context_open(arena, communicator, arguments, true, &decision, err));
    const ams_suggestion_request request = {arguments->count, decision.candidates,
                                            decision.unexplored_values};
    AMS_TRY(ams_suggest(arena, &decision.evaluator, &decision.problem, &request, &found, err));
    const char *pool = arguments->candidates ? "candidates" : "settings that were tried";
    if (found.x.rows == 0)
        return ams_fail(err, AMS_FAILED, "there is nothing to suggest: all %s %s", pool, others);
    if (!decision.leads)
        return AMS_OK;
    if (found.x.rows < arguments->count)
        ams_note("there are only %zu of the %zu that you asked for; the other %s %s", found.x.rows,
                 arguments->count, pool, others);
    if (found.low_feasibility_count > 0)
        ams_note(
            "%zu of these will probably fail or break a rule, and are worth a print all the same",
            found.low_feasibility_count);
    note_expected_gains(&decision.problem, &found);
    return write_rows(arena, &decision, found.x, err);
}
