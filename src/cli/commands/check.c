#include <math.h>

#include "base/text.h"
#include "cli/output/tables.h"

static const char *describe_origin(ams_arena *arena, const ams_csv_layout *csv_layout, size_t index,
                                   const ams_column *column, bool has_values) {
    const ams_binding *binding = csv_layout->bindings ? &csv_layout->bindings[index] : nullptr;
    if (!binding || binding->field < 0)
        return has_values ? "the study file" : "unknown";
    const char *header = csv_layout->headers[binding->field];
    if (binding->scale == 1 && binding->offset == 0)
        return ams_format(arena, "\"%s\"", header);
    if (binding->scale < 0)
        return ams_format(arena, "100%% minus \"%s\"", header);
    return ams_format(arena, "\"%s\", converted from %s to %s", header, binding->unit,
                      column->unit[0] == '1' ? "a fraction" : column->unit);
}

/* `index` counts the inputs, then the outputs. */
static const char *describe_role(const ams_schema *schema, size_t index) {
    if (index < schema->input_count)
        return "input";
    return schema->outputs[index - schema->input_count].is_binary ? "binary output" : "output";
}

static const char *describe_values(ams_arena *arena, const ams_study *study,
                                   const ams_column *column, ams_range range) {
    if (isnan(range.lo))
        return "";
    if (column->kind == AMS_LABEL)
        return range.lo < range.hi ? "several labels"
                                   : ams_labels_text(study->data.labels, range.lo);
    return range.lo < range.hi ? ams_format(arena, "%g to %g", range.lo, range.hi)
                               : ams_format(arena, "%g", range.lo);
}

/* How the rows from `first` on, which came from one file, were read. */
static void print_columns(ams_arena *arena, const ams_study *study,
                          const ams_csv_layout *csv_layout, size_t first, size_t rows) {
    const ams_column *columns = ams_study_columns(arena, &study->schema);
    const ams_matrix x = ams_matrix_slice(study->data.x, first, rows);
    const ams_matrix y = ams_matrix_slice(study->data.y, first, rows);
    const ams_domain domain = ams_study_create_box(arena, study);
    ams_text_table text_table = {.arena = arena};
    ams_text_table_add_names(&text_table, "column,role,unit,rows,values,read from");
    ams_text_table_end_header(&text_table);
    for (size_t i = 0; i < x.cols + (rows > 0 ? y.cols : 0); i++) {
        const ams_column_stats stats =
            i < x.cols ? ams_matrix_stats(x, i) : ams_matrix_stats(y, i - x.cols);
        const ams_range range = rows > 0 ? stats.range : domain.ranges[i];
        const bool bound = csv_layout->bindings && csv_layout->bindings[i].field >= 0;
        if (columns[i].kind == AMS_LABEL && !bound &&
            ((int)i == study->schema.source || isnan(range.lo)))
            continue;
        ams_text_table_add_text(&text_table, columns[i].name);
        ams_text_table_add_text(&text_table, describe_role(&study->schema, i));
        ams_text_table_add_text(&text_table, columns[i].unit);
        ams_text_table_add_number(&text_table, (double)stats.count);
        ams_text_table_add_text(&text_table, describe_values(arena, study, &columns[i], range));
        ams_text_table_add_text(
            &text_table,
            i >= x.cols && (int)(i - x.cols) == study->schema.success
                ? "the cells that say `failed`"
                : describe_origin(arena, csv_layout, i, &columns[i], !isnan(range.lo)));
    }
    ams_text_table_print(&text_table);
}

static void print_exclusions(const ams_data *data) {
    const char *heading = "\nNot inputs (to use one, list the inputs under `inputs`):\n";
    for (size_t i = 0; data->exclusion_reasons && i < data->csv_layout.header_count; i++)
        if (data->exclusion_reasons[i]) {
            printf("%s  \"%s\": %s\n", heading, data->csv_layout.headers[i],
                   data->exclusion_reasons[i]);
            heading = "";
        }
}

/* Returns the search's levels, step, scale and batching of the numeric `input`, or "". */
static const char *describe_axis(ams_arena *arena, const ams_input *input) {
    ams_words levels = {}, facts = {};
    for (const double *level = input->levels; level && !isnan(*level); level++)
        AMS_APPEND(arena, levels.items, levels.count, ams_format(arena, "%g", *level));
    if (levels.count > 0 && input->column.kind != AMS_LABEL)
        AMS_APPEND(arena, facts.items, facts.count,
                   ams_format(arena, "levels [%s]", ams_join(arena, levels.items, levels.count)));
    if (input->step > 0)
        AMS_APPEND(arena, facts.items, facts.count, ams_format(arena, "steps of %g", input->step));
    if (input->log_scale)
        AMS_APPEND(arena, facts.items, facts.count, "log scale");
    if (input->per_batch)
        AMS_APPEND(arena, facts.items, facts.count, "one value in each batch");
    return ams_join(arena, facts.items, facts.count);
}

/* Prints what limits the search, besides the ranges. */
static void print_search_domain(ams_arena *arena, const ams_study *study,
                                const ams_domain *domain) {
    const ams_schema *schema = &study->schema;
    const char *text = "";
    for (size_t i = 0; i < schema->input_count; i++) {
        const char *name = schema->inputs[i].column.name;
        const char *axis = describe_axis(arena, &schema->inputs[i]);
        if (*axis)
            text = ams_format(arena, "%s  %s: %s\n", text, name, axis);
    }
    for (size_t i = 0; i < schema->constraint_count; i++)
        if (i == 0 || schema->constraints[i].text != schema->constraints[i - 1].text)
            text = ams_format(arena, "%s  %s\n", text, schema->constraints[i].text);
    for (size_t i = 0; i < domain->structure.ties.count; i++)
        if (ams_domain_keeps_tie(domain, &domain->structure.ties.items[i]))
            text = ams_format(arena, "%s  %s, as in every row\n", text,
                              ams_tie_describe(arena, schema, &domain->structure.ties.items[i]));
    for (size_t i = 0; i < domain->structure.group_count; i++)
        text =
            ams_format(arena, "%s  each %s stays within its own rows, where no range is declared\n",
                       text, schema->inputs[domain->structure.groups[i].input].column.name);
    size_t count;
    const ams_isolated_setting *isolated = ams_study_find_isolated_settings(arena, study, &count);
    for (const ams_isolated_setting *value = isolated; value < isolated + count; value++)
        text = ams_format(arena, "%s  %s: line %d has %g, far outside the other rows' %g to %g\n",
                          text, schema->inputs[value->input].column.name,
                          study->data.lines[value->row],
                          ams_row(study->data.x, value->row)[value->input], value->other_values.lo,
                          value->other_values.hi);
    if (*text)
        printf("\nSearch domain:\n%s", text);
}

static void print_tasks(ams_arena *arena, const ams_study *study, const ams_plan *plan) {
    size_t tasks[AMS_STAGE_COUNT] = {0};
    ams_words names = {0};
    for (size_t i = 0; i < study->model_count; i++)
        AMS_APPEND(arena, names.items, names.count, study->models[i].name);
    for (size_t i = 0; i < plan->count; i++)
        tasks[plan->tables[i].stage] += plan->tables[i].count;
    printf("\nModels: %s.\nSplits: %zu.\nTasks:", ams_join(arena, names.items, names.count),
           study->splits.count);
    for (size_t stage = 0; stage < AMS_STAGE_COUNT; stage++)
        printf("%s %zu to %s", stage ? "," : "", tasks[stage], ams_stage_names[stage]);
    puts(".");
}

ams_status ams_command_check(ams_arena *arena, ams_communicator *communicator,
                             const ams_arguments *arguments, ams_error *err) {
    (void)communicator;
    const ams_overrides overrides = ams_arguments_overrides(arguments);
    const ams_study *study;
    ams_plan plan;
    AMS_TRY(ams_study_load(arena, arguments->operands.items[0], overrides, &study, err));
    AMS_TRY(ams_plan_make(arena, study, &plan, err));
    const ams_data *data = &study->data;
    ams_note_unused(study);
    ams_print_outline(study);
    puts("\nColumns:");
    print_columns(arena, study, &data->csv_layout, 0, data->own);
    print_exclusions(data);
    if (data->related_csv_layout.bindings) {
        puts("\nRelated columns:");
        print_columns(arena, study, &data->related_csv_layout, data->own, data->x.rows - data->own);
    }
    const ams_domain domain = ams_study_domain(arena, study);
    print_search_domain(arena, study, &domain);
    ams_note_confounding(&domain);
    print_tasks(arena, study, &plan);
    return AMS_OK;
}
