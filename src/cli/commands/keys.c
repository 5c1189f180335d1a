/* The reference of study keys, columns, parameters and models, in Markdown: docs/keys.md. */
#include "study/keys.h"

#include <string.h>

#include "base/text.h"
#include "cli/cli.h"
#include "learners/registry.h"

static const char *choices_of(ams_arena *arena, const char *const *choices) {
    size_t count = 0;
    while (choices && choices[count])
        count++;
    return count ? ams_format(arena, " (%s)", ams_join(arena, choices, count)) : "";
}

static ams_status print_key(ams_arena *arena, const ams_study_key *key, ams_error *err) {
    const char *general = key->fallback ? key->fallback : "";
    printf("| `%s` | %s", key->path, general);
    for (const ams_process *const *process = ams_processes; *process; process++) {
        ams_node *defaults;
        AMS_TRY(ams_keys_defaults(arena, *process, &defaults, err));
        const ams_node *value = ams_node_find(defaults, key->path);
        if (value &&
            strcmp(ams_node_brief(arena, value), key->fallback ? key->fallback : "") != 0) {
            printf("%s%s: %s", *general ? "; " : "", (*process)->name,
                   ams_node_brief(arena, value));
            general = "some";
        }
    }
    printf(" | %s%s |\n", key->help, choices_of(arena, key->choices));
    return AMS_OK;
}

static void print_process(ams_arena *arena, const ams_process *process) {
    printf("\n## Process `%s`\n\nFor %s.\n", process->name, process->help);
    if (process->input_count + process->response_count > 0)
        puts("\n| Column | Unit | Role | Meaning |\n|---|---|---|---|");
    for (const ams_column *c = process->inputs; c < process->inputs + process->input_count; c++)
        printf("| `%s` | %s | %sinput | %s |\n", c->name, c->unit,
               c->optional || process->assumes_absent_inputs ? "optional " : "", c->title);
    for (const ams_parameter *p = process->parameters;
         p < process->parameters + process->parameter_count; p++)
        if (p->setting.title)
            printf("| `%s` | %s | optional input | %s |\n", p->name, p->unit, p->setting.title);
    for (size_t i = 0; i < process->response_count; i++) {
        const ams_response *r = &process->responses[i];
        printf("| `%s` | %s | %s | %s |\n", r->column.name, r->column.unit,
               !r->simulated   ? "measured"
               : r->measurable ? "measured or simulated"
                               : "simulated",
               r->column.title);
    }
    if (process->parameter_count > 0)
        puts("\n| Key under `physics` | Unit | Meaning |\n|---|---|---|");
    for (size_t i = 0; i < process->parameter_count; i++) {
        const ams_parameter *p = &process->parameters[i];
        printf("| `%s` | %s | %s%s |\n", p->name, p->unit ? p->unit : "", p->help,
               choices_of(arena, p->choices));
    }
}

ams_status ams_command_keys(ams_arena *arena, ams_communicator *communicator,
                            const ams_arguments *arguments, ams_error *err) {
    (void)communicator, (void)arguments;
    puts("# Study keys\n\nThis page is the output of `amstudy keys`.\n\n"
         "| Key | Default | Meaning |\n|---|---|---|");
    for (const ams_study_key *key = ams_keys_list(arena); key->path; key++)
        AMS_TRY(print_key(arena, key, err));
    puts("\n## Models\n\n| Model | What it is |\n|---|---|");
    for (const ams_learner *const *learner = ams_learners; *learner; learner++)
        printf("| `%s` | %s |\n", (*learner)->name, (*learner)->help);
    for (const ams_process *const *process = ams_processes; *process; process++)
        print_process(arena, *process);
    return AMS_OK;
}
