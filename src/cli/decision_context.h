/* What the commands that predict share: from a command line to an evaluator and a problem. */
#pragma once

#include "cli/cli.h"
#include "decision/evaluator.h"
#include "decision/problem.h"

typedef struct {
    ams_results *results;
    ams_choice choice;
    ams_evaluator evaluator;
    ams_optimization_problem problem;
    ams_matrix candidates;     /* those of --candidates that agree with --fix; or no storage */
    double *unexplored_values; /* as in ams_suggestion_request */
    bool leads;                /* this rank prints */
} ams_decision_context;

/* Collective. It notes which models answer. The evaluator points to the context, so do not move it.
 * With `explores`, the domain may vary an input whose effect no model knows. */
ams_status ams_decision_context_open(ams_arena *arena, ams_communicator *communicator,
                                     const ams_arguments *arguments, bool explores,
                                     ams_decision_context *decision, ams_error *err);

/* For settings that are given: `decision` has its `results`, `choice` and `candidates`, and gets
 * the problem and an evaluator. */
ams_status ams_decision_context_read_problem(ams_arena *arena, const ams_arguments *arguments,
                                             ams_decision_context *decision, ams_error *err);
