/* A simulator for tests, from the text of a `physics` map. */
#pragma once

#include "check.h"
#include "process/simulator.h"

static inline ams_status physics_from(ams_arena *arena, const ams_process *process,
                                      const char *yaml, ams_physics *physics, ams_error *err) {
    ams_node *node;
    AMS_TRY(ams_yaml_parse(arena, yaml, "study.yaml", &node, err));
    return ams_physics_read(arena, process, node, ".", physics, err);
}

static inline ams_physics physics_of(ams_arena *arena, const ams_process *process,
                                     const char *yaml) {
    ams_physics physics = {.process = process};
    ams_error err;
    assert_ok(physics_from(arena, process, yaml, &physics, &err));
    return physics;
}

/* The process's inputs, then `extras`, which end with null: parameters, or "material". */
static inline ams_simulator *simulator_of(ams_arena *arena, const ams_process *process,
                                          const char *const *extras) {
    ams_schema *schema = ams_new(arena, ams_schema, 1);
    *schema = (ams_schema){
        .process = process, .material = AMS_NONE, .success = AMS_NONE, .source = AMS_NONE};
    for (size_t i = 0; i < process->input_count; i++)
        AMS_APPEND(arena, schema->inputs, schema->input_count,
                   (ams_input){process->inputs[i], .parameter = AMS_NONE, .simulates = AMS_NONE});
    for (; extras && *extras; extras++) {
        if (strcmp(*extras, "material") == 0)
            schema->material = (int)schema->input_count;
        AMS_APPEND(arena, schema->inputs, schema->input_count,
                   (ams_input){{.name = *extras},
                               .parameter = ams_physics_parameter(process, *extras),
                               .simulates = AMS_NONE});
    }
    return ams_simulator_create(arena, schema);
}
