/* An evaluator that answers from a formula, for the tests of src/decision. */
#pragma once

#include "check.h"
#include "decision/evaluator.h"
#include "decision/problem.h"
#include "table_fixture.h"

/* Inputs a, b, c, ... and the outputs y and z, which are normal about `compute`'s values. */
typedef struct {
    void (*compute)(const double *x, double *y);
    double sd;
    bool is_latent; /* `sd` is lack of knowledge, correlated between near settings; otherwise noise
                     */
} formula;

static inline ams_status predict_formula(void *context, ams_matrix x, ams_predictive *out,
                                         ams_error *err) {
    const formula *f = context;
    const ams_matrix points = ams_matrix_zeros(out->arena, x.rows, x.cols - 1);
    ams_status status = AMS_OK;
    for (size_t i = 0; i < x.rows; i++) {
        memcpy(ams_row(points, i), ams_row(x, i), points.cols * sizeof(double));
        f->compute(ams_row(x, i), ams_row(out->value, i));
        if (isnan(ams_row(out->value, i)[0]))
            status = ams_fail(err, AMS_FAILED, "the formula has no value here");
    }
    for (size_t output = 0; f->sd > 0 && output < out->output_count; output++) {
        ams_component *component =
            ams_predictive_add_component(out, output, ams_transform_from_link(nullptr));
        component->covariance =
            ams_covariance_create_stationary(out->arena, points, AMS_ISA_BASELINE);
        for (size_t i = 0; i < x.rows; i++) {
            component->mean[i] = ams_row(out->value, i)[output];
            component->latent_variance[i] = f->is_latent ? f->sd * f->sd : 0;
            component->noise_variance[i] = f->is_latent ? 0 : f->sd * f->sd;
        }
    }
    return status;
}

/* At most eight inputs, each over `range`. */
static inline ams_evaluator make_evaluator(ams_arena *arena, formula f, size_t inputs,
                                           ams_range range) {
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    ams_schema *schema = (ams_schema *)table_config(arena, nullptr, inputs, 2).schema;
    for (size_t i = 0; i < inputs; i++) {
        schema->inputs[i].column = (ams_column){names[i], .unit = ""};
        schema->inputs[i].declared = range;
    }
    schema->inputs[inputs].column.name = "source";
    schema->outputs[0].column = (ams_column){"y", .unit = ""};
    schema->outputs[1].column = (ams_column){"z", .unit = "1"};
    ams_evaluator evaluator = {predict_formula, ams_duplicate(arena, &f, 1, sizeof f),
                               .measured = ams_matrix_zeros(arena, 0, inputs + 1), .seed = 1};
    ams_error err;
    evaluator.domain = ams_domain_create(arena, schema, evaluator.measured);
    assert_ok(ams_communicator_create(arena, &evaluator.communicator, &err));
    return evaluator;
}

static inline ams_status add_inequality(ams_arena *arena, const char *text,
                                        ams_optimization_problem *problem, ams_error *err) {
    return ams_problem_add_inequality(arena, &(ams_study){.schema = *problem->schema}, text,
                                      problem, err);
}

static inline void add_objective(ams_arena *arena, int sign, const char *text,
                                 ams_optimization_problem *problem) {
    ams_error err;
    assert_ok(ams_problem_add_objective(arena, &(ams_study){.schema = *problem->schema}, text, sign,
                                        problem, &err));
}

/* `objective` and `inequality` may be null. */
static inline ams_optimization_problem make_problem(ams_arena *arena,
                                                    const ams_evaluator *evaluator, int sign,
                                                    const char *objective, const char *inequality) {
    ams_optimization_problem problem = {evaluator->domain.schema, .probability = 0.9};
    ams_error err;
    if (objective)
        add_objective(arena, sign, objective, &problem);
    if (inequality)
        assert_ok(add_inequality(arena, inequality, &problem, &err));
    return problem;
}
