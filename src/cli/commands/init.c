/* A study file to start from: what the data needs, then every other key as a comment. */
#include <string.h>

#include "base/text.h"
#include "cli/cli.h"
#include "study/column_roles.h"
#include "study/keys.h"

/* One `key: value`, quoted as YAML needs, with `prefix` before each line. */
static void print_entry(ams_arena *arena, const char *prefix, const char *key, ams_node *value) {
    ams_node *map = ams_node_create(arena, AMS_MAP);
    ams_node_put(arena, map, key, value);
    for (char *rest = ams_format(arena, "%s", ams_yaml_emit(arena, map)); rest && *rest;)
        printf("%s%s\n", prefix, strsep(&rest, "\n"));
}

static ams_status print_table_columns(ams_arena *arena, const ams_csv_table *csv, ams_error *err) {
    ams_node *inputs = ams_node_create(arena, AMS_LIST),
             *outputs = ams_node_create(arena, AMS_LIST);
    const ams_column_decision *decisions = ams_columns_classify(arena, csv, nullptr);
    for (const ams_column_decision *decision = decisions; decision < decisions + csv->cols;
         decision++) {
        const size_t field = (size_t)(decision - decisions);
        ams_node *name = ams_node_create_text(arena, decision->column.name);
        if (decision->role == AMS_LIKELY_MEASUREMENT &&
            (decision->column.kind != AMS_LABEL || ams_field_is_binary(csv, field)))
            ams_node_append(arena, outputs, name);
        else if (decision->role == AMS_USABLE_INPUT && !decision->has_gaps)
            ams_node_append(arena, inputs, name);
    }
    if (inputs->count == 0 || outputs->count == 0)
        return ams_fail(err, AMS_BAD_INPUT, "%s:%d: a table needs an input and a numeric output",
                        csv->path, csv->header_line);
    puts("\n# A guess, from the columns' names, order and gaps. Check that no result is an input.");
    print_entry(arena, "", "inputs", inputs);
    print_entry(arena, "", "outputs", outputs);
    return AMS_OK;
}

static ams_status print_missing_columns(ams_arena *arena, const ams_process *process,
                                        const ams_csv_table *csv, ams_error *err) {
    ams_binding *bindings = ams_new(arena, ams_binding, process->input_count);
    AMS_TRY(ams_bind(arena, csv, process->inputs, nullptr, process->input_count, bindings, err));
    const char *heading =
        "\n# The file has no column for these. Give the value that you used.\ninputs:\n";
    for (size_t i = 0; i < process->input_count; i++) {
        const ams_column *column = &process->inputs[i];
        if (bindings[i].field >= 0)
            continue;
        printf("%s  %s:  # %s%s%s%s\n", heading, column->name, column->title,
               *column->unit ? ", " : "", column->unit,
               column->optional || process->assumes_absent_inputs ? "; may stay unknown" : "");
        heading = "";
    }
    return AMS_OK;
}

static void print_other_keys(ams_arena *arena, const ams_node *defaults) {
    const char *section = "";
    puts("\n# Everything else has a default. `amstudy keys` also lists the physics parameters.");
    for (const ams_study_key *key = ams_keys_list(arena); key->path; key++) {
        const ams_node *value = ams_node_find(defaults, key->path);
        const char *dot = strchr(key->path, '.');
        if (!value)
            continue;
        const char *parent = ams_format(arena, "%.*s", dot ? (int)(dot - key->path) : 0, key->path);
        if (dot && strcmp(parent, section) != 0)
            printf("# %s:\n", parent);
        section = parent;
        printf("# %-44s # %s\n",
               ams_format(arena, "%s%s: %s", dot ? "  " : "", dot ? dot + 1 : key->path,
                          ams_node_brief(arena, value)),
               key->help);
    }
}

ams_status ams_command_init(ams_arena *arena, ams_communicator *communicator,
                            const ams_arguments *arguments, ams_error *err) {
    (void)communicator;
    const char *path = arguments->operands.count > 1 ? arguments->operands.items[1] : nullptr;
    const ams_process *process;
    ams_node *defaults, *choice = ams_node_create(arena, AMS_MAP);
    ams_csv_table csv;
    ams_node_put(arena, choice, "process",
                 ams_node_create_text(arena, arguments->operands.items[0]));
    ams_node_get(choice, "process")->origin = "init";
    AMS_TRY(ams_process_read(choice, &process, err));
    AMS_TRY(ams_keys_defaults(arena, process, &defaults, err));
    if (path)
        AMS_TRY(ams_csv_read(arena, path, &csv, err));
    printf("# %s\nprocess: %s\ndata:  # its path counts from this file's folder\n", process->help,
           process->name);
    print_entry(arena, "  ", "file", ams_node_create_text(arena, path ? path : "prints.csv"));
    if (path)
        AMS_TRY(process->input_count > 0 ? print_missing_columns(arena, process, &csv, err)
                                         : print_table_columns(arena, &csv, err));
    else if (process->starter)
        printf("\n# A range varies, and a number is held. `amstudy design` spreads prints over "
               "them.\n%s",
               process->starter);
    if (process->default_card)
        printf("\n# physics: {material: %s}  # a card of your material narrows the priors\n",
               process->default_card);
    print_other_keys(arena, defaults);
    return AMS_OK;
}
