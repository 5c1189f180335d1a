/* Whether a model knows anything about the objectives, or only fits noise. */
#pragma once

#include "decision/assessment.h"

/* Sets `*has_signal` if, for some objective, the setting of `x` with the best prediction is very
 * probably better than the one with the worst. `assessments` are those of `x`. */
ams_status ams_test_for_signal(const ams_evaluator *evaluator,
                               const ams_optimization_problem *problem, ams_matrix x,
                               ams_matrix assessments, bool *has_signal, ams_error *err);

/* Fills `has_signal`, [outputs], by the same test on a survey of the evaluator's domain. */
ams_status ams_test_outputs_for_signal(const ams_evaluator *evaluator, bool *has_signal,
                                       ams_error *err);
