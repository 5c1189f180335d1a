/* How well settings meet a problem: the probability of its requirements, and its objectives. */
#pragma once

#include "decision/evaluator.h"
#include "decision/problem.h"

typedef struct ams_assessor ams_assessor;

/* Both arguments must outlive the result. */
const ams_assessor *ams_assessor_create(ams_arena *arena, const ams_evaluator *evaluator,
                                        const ams_optimization_problem *problem);

/* A view of one row of an assessment. */
typedef struct {
    /* That a new print succeeds and meets every uncertain requirement, at the worst drift. NaN if
     * the setting, or a drifted one, cannot be predicted. */
    double *probability;
    double *gains;         /* [objectives]: their values, oriented so that more is better */
    double *gain_sd;       /* of a new print, for the first objective */
    double *deficits;      /* [requirements]: how far the value lies outside; negative inside */
    double *probabilities; /* [requirements]: of each alone */
} ams_assessment;

size_t ams_assessment_size(const ams_optimization_problem *problem);
ams_assessment ams_assessment_view(const ams_optimization_problem *problem, double *cells);

/* Collective. Makes `assessments`, [rows of x][ams_assessment_size]. */
ams_status ams_assessor_assess(ams_arena *arena, const ams_assessor *assessor, ams_matrix x,
                               ams_matrix *assessments, ams_error *err);

/* The factor, at most 1, by which discounted measurements near `setting` lower its probability. */
double ams_assessor_compute_outlier_factor(const ams_assessor *assessor, const double *setting);
