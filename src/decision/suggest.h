/* The next settings to print: to improve on the objectives, or without one to learn most. */
#pragma once

#include "decision/assessment.h"

constexpr size_t AMS_MAX_SUGGESTIONS = 1000;

typedef struct {
    size_t count;
    ams_matrix candidates; /* to pick from; without storage, the evaluator's domain */
    /* [inputs], or null. For an input that may vary but has not in any print, its value there;
     * otherwise NaN. No model knows such an input's effect, so a batch spreads over it. */
    const double *unexplored_values;
} ams_suggestion_request;

typedef struct {
    ams_matrix x;                 /* the most promising first */
    size_t low_feasibility_count; /* so many of them will probably fail, or break a requirement */
    /* By objective, in its unit: the expected value of the best print so far, pending ones
     * included, and what the batch is expected to add. NaN if no print is within the domain. */
    double expected_bests[AMS_MAX_OBJECTIVES], expected_gains[AMS_MAX_OBJECTIVES];
} ams_suggestions;

/* Collective. No pick repeats another or a measured or pending print, cannot be printed, or is sure
 * to break a requirement, so there may be fewer than `request->count`. */
ams_status ams_suggest(ams_arena *arena, const ams_evaluator *evaluator,
                       const ams_optimization_problem *problem,
                       const ams_suggestion_request *request, ams_suggestions *suggestions,
                       ams_error *err);
