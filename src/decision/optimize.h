/* The best setting, or the Pareto front: settings that can be typed into a machine and printed, and
 * that meet the requirements. */
#pragma once

#include "decision/assessment.h"

typedef struct {
    ams_matrix x;           /* by the first objective, best first; one row for one objective */
    ams_matrix assessments; /* of those rows, from the solver itself */
    bool qualifies;         /* otherwise `x` is the one setting that came closest */
    bool has_signal;        /* the model knows some setting to be better than another */
} ams_optimum;

/* Collective. Searches `candidates`, or the evaluator's domain if they have no storage, by the
 * objectives' predicted values. Among equals it takes the safest. A front has at most `front_size`
 * rows. It fails if no setting can be printed and predicted. */
ams_status ams_optimize(ams_arena *arena, const ams_evaluator *evaluator,
                        const ams_optimization_problem *problem, ams_matrix candidates,
                        size_t front_size, ams_optimum *optimum, ams_error *err);
