/* Which of a study's columns its physics knows. */
#pragma once

#include "process/schema.h"

static inline bool ams_is_simulated(const ams_schema *schema, size_t output) {
    const int response = schema->outputs[output].response;
    return response != AMS_NONE && schema->process->responses[response].simulated;
}

static inline bool ams_is_physical(const ams_schema *schema, size_t input) {
    return input < schema->process->input_count || schema->inputs[input].parameter != AMS_NONE ||
           (int)input == schema->material;
}
