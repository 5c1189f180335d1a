#include "decision/optimize.h"

#include <math.h>

#include "base/text.h"
#include "cli/decision_context.h"

constexpr size_t DEFAULT_FRONT_SIZE = 10;
constexpr size_t MAX_FRONT_SIZE = 1000;

/* A column of the user's own may have taken its name. */
static bool has_build_rate(const ams_schema *schema) {
    ams_quantity quantity;
    ams_error absent;
    return ams_quantity_parse(schema, ams_build_rate_column.name, &quantity, &absent) == AMS_OK &&
           quantity.kind == AMS_BUILD_RATE;
}

/* Every input that is known, except the source when it is the user's only machine. */
static bool is_shown(const ams_decision_context *decision, size_t input) {
    const double value = decision->evaluator.domain.ranges[input].lo;
    const ams_range seen = ams_matrix_stats(decision->evaluator.measured, input).range;
    return !isnan(value) && !((int)input == decision->problem.schema->source && seen.lo == value &&
                              seen.hi == value);
}

static void write_header(ams_arena *arena, ams_csv_writer *writer,
                         const ams_decision_context *decision) {
    const ams_schema *schema = decision->problem.schema;
    const ams_words outputs = ams_list_prediction_headers(arena, schema);
    for (size_t i = 0; i < schema->input_count; i++)
        if (is_shown(decision, i))
            ams_csv_put_text(writer, schema->inputs[i].column.name);
    for (size_t i = 0; i < outputs.count; i++)
        ams_csv_put_text(writer, outputs.items[i]);
    if (has_build_rate(schema))
        ams_csv_put_text(writer, ams_build_rate_column.name);
    for (size_t d = 0; d < schema->derived_count; d++)
        ams_csv_put_text(writer, schema->derived[d].column.name);
    if (ams_problem_is_uncertain(&decision->problem))
        ams_csv_put_text(writer, "probability");
    ams_csv_end_row(writer);
}

static ams_status write_optimum(ams_arena *arena, const ams_decision_context *decision,
                                const ams_optimum *optimum, ams_error *err) {
    const ams_study *study = decision->results->study;
    const ams_schema *schema = &study->schema;
    ams_matrix predictions;
    AMS_TRY(ams_tabulate_predictions(arena, decision->results, &decision->choice, optimum->x,
                                     &predictions, err));
    ams_csv_writer *writer = ams_output_create_writer(arena, AMS_PLAIN_CSV);
    write_header(arena, writer, decision);
    for (size_t row = 0; row < optimum->x.rows; row++) {
        const double *setting = ams_row(optimum->x, row);
        for (size_t i = 0; i < schema->input_count; i++)
            if (is_shown(decision, i))
                ams_put_setting(writer, study, i, setting[i]);
        for (size_t i = 0; i < predictions.cols; i++)
            ams_csv_put_number(writer, ams_row(predictions, row)[i], AMS_RESULT_DIGITS);
        if (has_build_rate(schema))
            ams_csv_put_number(writer, ams_schema_compute_build_rate(schema, setting),
                               AMS_RESULT_DIGITS);
        for (size_t d = 0; d < schema->derived_count; d++)
            ams_csv_put_number(writer, ams_schema_evaluate_derived(schema, d, setting),
                               AMS_RESULT_DIGITS);
        if (ams_problem_is_uncertain(&decision->problem))
            ams_csv_put_number(
                writer,
                *ams_assessment_view(&decision->problem, ams_row(optimum->assessments, row))
                     .probability,
                AMS_RESULT_DIGITS);
        ams_csv_end_row(writer);
    }
    return ams_csv_finish(writer, err);
}

static const char *describe_setting(ams_arena *arena, const ams_decision_context *decision,
                                    const double *setting) {
    const ams_study *study = decision->results->study;
    ams_words parts = {0};
    for (size_t i = 0; i < study->schema.input_count; i++) {
        const ams_column *column = &study->schema.inputs[i].column;
        if (ams_domain_varies(&decision->evaluator.domain, i))
            AMS_APPEND(arena, parts.items, parts.count,
                       column->kind == AMS_LABEL
                           ? ams_format(arena, "%s=%s", column->name,
                                        ams_labels_text(study->data.labels, setting[i]))
                           : ams_format(arena, "%s=%g", column->name, setting[i]));
    }
    return parts.count ? ams_join(arena, parts.items, parts.count) : "the only one";
}

static ams_status fail_with_closest(ams_arena *arena, const ams_decision_context *decision,
                                    const ams_optimum *closest, ams_error *err) {
    const ams_optimization_problem *problem = &decision->problem;
    const ams_assessment assessment = ams_assessment_view(problem, closest->assessments.at);
    const ams_prediction predicted =
        ams_prediction_create(arena, 1, problem->schema->output_count, false);
    AMS_TRY(ams_results_predict_summary(decision->results, &decision->choice, closest->x, predicted,
                                        err));
    ams_words misses = {};
    for (size_t r = 0; r < problem->requirement_count; r++) {
        const ams_requirement *requirement = &problem->requirements[r];
        const double probability = assessment.probabilities[r];
        if (probability < pow(problem->probability, 1 / (double)problem->requirement_count))
            AMS_APPEND(arena, misses.items, misses.count,
                       ams_format(arena, "%s (%s is %.5g%s)", requirement->text,
                                  requirement->quantity.column->name,
                                  ams_quantity_get_value(problem->schema, &requirement->quantity,
                                                         closest->x.at, predicted.value.at),
                                  probability > 0
                                      ? ams_format(arena, ", and meets it with probability %.2g",
                                                   probability)
                                      : ""));
    }
    if (misses.count == 0)
        AMS_APPEND(
            arena, misses.items, misses.count,
            ams_format(
                arena,
                "the probability %g (it has %.2g, given the failed or discounted prints near it)",
                problem->probability, *assessment.probability));
    return ams_fail(err, AMS_FAILED, "no setting %s qualifies; the closest misses %s. It is %s%s",
                    decision->candidates.at ? "among the candidates" : "within the ranges",
                    ams_join(arena, misses.items, misses.count),
                    describe_setting(arena, decision, closest->x.at),
                    *assessment.probability > 0.01 ? ". A lower --probability accepts more risk"
                                                   : "");
}

ams_status ams_command_optimize(ams_arena *arena, ams_communicator *communicator,
                                const ams_arguments *arguments, ams_error *err) {
    const size_t objective_count =
        arguments->maximized.count + arguments->minimized.count + arguments->targets.count;
    ams_decision_context decision;
    ams_optimum optimum;
    if (objective_count == 0)
        return ams_fail(
            err, AMS_BAD_INPUT,
            "optimize needs --maximize COLUMN, --minimize COLUMN or --target COLUMN=VALUE");
    if (arguments->count > (objective_count > 1 ? MAX_FRONT_SIZE : 1))
        return ams_fail(
            err, AMS_BAD_INPUT,
            "-n is %zu; one objective has one optimum, and a Pareto front has at most %zu rows",
            arguments->count, MAX_FRONT_SIZE);
    AMS_TRY(ams_decision_context_open(arena, communicator, arguments, false, &decision, err));
    AMS_TRY(ams_optimize(arena, &decision.evaluator, &decision.problem, decision.candidates,
                         arguments->count ? arguments->count : DEFAULT_FRONT_SIZE, &optimum, err));
    if (!optimum.qualifies)
        return fail_with_closest(arena, &decision, &optimum, err);
    if (!optimum.has_signal)
        return ams_fail(err, AMS_FAILED,
                        "no setting is known to be better than another: the prints show no effect "
                        "on %s beyond their noise. "
                        "`amstudy suggest` chooses prints that would find one",
                        decision.problem.objectives->quantity.column->name);
    return decision.leads ? write_optimum(arena, &decision, &optimum, err) : AMS_OK;
}
