/* A process for testing the registry: gloss = gain * dwell_s. */
#include "process/process.h"

static const ams_column INPUTS[] = {{.name = "dwell_s", .title = "Dwell time", .unit = "s"}};
static const ams_response RESPONSES[] = {
    {{.name = "gloss", .title = "Gloss", .unit = ""},
     {0, 100},
     .measurable = true,
     .simulated = true},
};
static const ams_parameter PARAMETERS[] = {{"gain", "1/s", "gloss per second", .allowed = {0, 10}}};

static ams_status solve(ams_solver *, const double *setting, const double *, double *state,
                        ams_error *) {
    *state = *setting;
    return AMS_OK;
}

static void respond(const double *, const double *values, const double *state, double *responses) {
    *responses = *values * *state;
}

static ams_status list_halves(ams_arena *arena, ams_solver *, const double *setting, const double *,
                              ams_matrix *rows, ams_error *) {
    *rows = ams_matrix_zeros(arena, 2, 1);
    rows->at[0] = *setting / 2;
    rows->at[1] = *setting;
    return AMS_OK;
}

static const ams_detail DETAILS[] = {
    {"halves", "Print the end of each half", (const char *const[]){"end_s", nullptr}, list_halves},
};

const ams_process ams_toy_process = {
    .name = "toy",
    .help = "polishing at a constant rate",
    .defaults = "models: [physics, linear]\nphysics: {gain: 2}\n",
    .default_model = "physics",
    .starter = "inputs:\n  dwell_s: [1, 9]\n",
    .inputs = INPUTS,
    .input_count = AMS_COUNT_OF(INPUTS),
    .responses = RESPONSES,
    .response_count = AMS_COUNT_OF(RESPONSES),
    .parameters = PARAMETERS,
    .parameter_count = AMS_COUNT_OF(PARAMETERS),
    .details = DETAILS,
    .detail_count = AMS_COUNT_OF(DETAILS),
    .state_size = 1,
    .solve = solve,
    .respond = respond,
};
