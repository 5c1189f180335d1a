#include <string.h>

#include "cli/decision_context.h"
#include "decision/assessment.h"

/* Makes `assessments` of the request's rows against --require, on this rank alone. */
static ams_status assess_request(ams_arena *arena, const ams_arguments *arguments,
                                 ams_decision_context *decision, ams_matrix *assessments,
                                 ams_error *err) {
    AMS_TRY(ams_decision_context_read_problem(arena, arguments, decision, err));
    return ams_assessor_assess(arena,
                               ams_assessor_create(arena, &decision->evaluator, &decision->problem),
                               decision->candidates, assessments, err);
}

static double compute_joint_probability(const ams_optimization_problem *problem, double *cells) {
    const ams_assessment assessment = ams_assessment_view(problem, cells);
    for (size_t r = 0; r < problem->requirement_count; r++)
        if (assessment.probabilities[r] == 0)
            return 0;
    return *assessment.probability;
}

static ams_status write_rows(ams_arena *arena, const ams_decision_context *decision,
                             const ams_request *request, ams_matrix predictions,
                             ams_matrix assessments, ams_error *err) {
    ams_words added = ams_list_prediction_headers(arena, &decision->results->study->schema);
    if (assessments.at)
        AMS_APPEND(arena, added.items, added.count, "probability");
    const ams_echo echo = ams_echo_begin(arena, &request->csv, added);
    double *cells = ams_new(arena, double, added.count);
    for (size_t row = 0; row < predictions.rows; row++) {
        memcpy(cells, ams_row(predictions, row), predictions.cols * sizeof *cells);
        if (assessments.at)
            cells[predictions.cols] =
                compute_joint_probability(&decision->problem, ams_row(assessments, row));
        ams_echo_row(&echo, row, cells, added.count);
    }
    return ams_csv_finish(echo.writer, err);
}

ams_status ams_command_predict(ams_arena *arena, ams_communicator *, const ams_arguments *arguments,
                               ams_error *err) {
    ams_decision_context decision = {};
    ams_request request;
    ams_matrix predictions, assessments = {};
    ams_error failure;
    AMS_TRY(ams_results_open(arena, arguments->operands.items[0], &decision.results, err));
    const ams_study *study = decision.results->study;
    AMS_TRY(ams_request_read(arena, study, arguments->operands.items[1], &request, err));
    AMS_TRY(ams_results_choose(arena, decision.results, arguments->model, request.x,
                               &decision.choice, err));
    ams_note_choice(decision.results, &decision.choice);
    ams_note_ignored(study, &request);
    decision.candidates = request.x;
    const ams_status status = ams_tabulate_predictions(arena, decision.results, &decision.choice,
                                                       request.x, &predictions, &failure);
    if (request.x.rows > 0 && arguments->requirements.count + arguments->tolerances.count > 0)
        AMS_TRY(assess_request(arena, arguments, &decision, &assessments, err));
    AMS_TRY(write_rows(arena, &decision, &request, predictions, assessments, err));
    return status == AMS_OK ? AMS_OK
                            : ams_fail(err, AMS_FAILED, "some rows are left empty; the first: %s",
                                       failure.message);
}
