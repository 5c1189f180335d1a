#include "cli/decision_context.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/unicode.h"

constexpr double DEFAULT_PROBABILITY = 0.9;
constexpr size_t SAMPLE_ROWS = 256; /* of the settings in play, to choose the models by */

static ams_status find_input(const ams_schema *schema, const char *name, size_t *input,
                             ams_error *err) {
    AMS_SCRATCH(scratch);
    const char **names = ams_new(scratch, const char *, schema->input_count);
    for (*input = 0; *input < schema->input_count; ++*input) {
        names[*input] = schema->inputs[*input].column.name;
        if (strcmp(names[*input], name) == 0)
            return AMS_OK;
    }
    return ams_fail(err, AMS_BAD_INPUT, "the study has no input '%s'; %s", name,
                    ams_suggest_name(scratch, name, names, schema->input_count));
}

/* A label must be one that the study knows, or a material with a card, or a new machine's name. */
static ams_status read_label(ams_arena *arena, const ams_decision_context *decision, size_t input,
                             const char *text, double *code, ams_error *err) {
    const ams_study *study = decision->results->study;
    const ams_schema *schema = &study->schema;
    const ams_domain all = ams_domain_create(arena, schema, study->data.x);
    const size_t known = study->data.labels->count;
    AMS_TRY(ams_study_read_label(arena, schema, study->data.labels, input, text, "", code, err));
    if (schema->inputs[input].column.is_file) {
        const ams_matrix setting = ams_matrix_missing(arena, 1, schema->input_count);
        setting.at[input] = *code;
        return ams_study_check_file_materials(study, setting, err);
    }
    if ((int)input == schema->source && study->data.labels->count > known && decision->leads)
        ams_note("no row has the source '%s', so it counts as a new machine", text);
    if ((int)input == schema->source || *code == all.ranges[input].lo ||
        ((int)input == schema->material && ams_physics_card_for(schema->process, text)))
        return AMS_OK;
    const double *levels = ams_row(all.levels, input);
    ams_words names = {0};
    for (size_t l = 0; l < all.levels.cols && !isnan(levels[l]); l++) {
        if (levels[l] == *code)
            return AMS_OK;
        AMS_APPEND(arena, names.items, names.count, ams_labels_text(study->data.labels, levels[l]));
    }
    return ams_fail(err, AMS_BAD_INPUT, "the study knows no %s '%s'; %s",
                    schema->inputs[input].column.name, text,
                    names.count ? ams_suggest_name(arena, text, names.items, names.count)
                                : "measure prints with it first");
}

static ams_status read_number(const ams_study *study, size_t input, const char *text, double *value,
                              ams_error *err) {
    const ams_schema *schema = &study->schema;
    const ams_input *described = &schema->inputs[input];
    AMS_TRY(ams_study_parse_value(study, input, false, text, value, err));
    if (described->column.kind == AMS_COUNT && *value != floor(*value))
        return ams_fail(err, AMS_BAD_INPUT, "%s is a count; write a whole number",
                        described->column.name);
    return described->parameter == AMS_NONE
               ? AMS_OK
               : ams_parameter_check(&schema->process->parameters[described->parameter], *value,
                                     err);
}

/* `held` is [inputs], and NaN where nothing is fixed. */
static ams_status read_fix(ams_arena *arena, ams_decision_context *decision, const char *text,
                           double *held, ams_error *err) {
    const ams_schema *schema = &decision->results->study->schema;
    const char *equals = strchr(text, '=');
    const char *typed = equals ? ams_trimmed(arena, equals + 1, strlen(equals + 1)) : "";
    size_t input;
    if (!*typed)
        return ams_fail(err, AMS_BAD_INPUT, "give an input and its value, as INPUT=VALUE");
    AMS_TRY(find_input(schema, ams_trimmed(arena, text, (size_t)(equals - text)), &input, err));
    if (!isnan(held[input]))
        return ams_fail(err, AMS_BAD_INPUT, "that input is fixed already; give it one value");
    AMS_TRY(schema->inputs[input].column.kind == AMS_LABEL
                ? read_label(arena, decision, input, typed, &held[input], err)
                : read_number(decision->results->study, input, typed, &held[input], err));
    decision->evaluator.domain =
        ams_domain_fix(arena, &decision->evaluator.domain, input, held[input]);
    return AMS_OK;
}

static ams_status read_problem(ams_arena *arena, const ams_study *study,
                               const ams_arguments *arguments, ams_optimization_problem *problem,
                               ams_error *err) {
    const struct {
        const char *option;
        ams_words texts;
        int sign;
    } aims[] = {{"maximize", arguments->maximized, 1},
                {"minimize", arguments->minimized, -1},
                {"target", arguments->targets, 0}};
    *problem = (ams_optimization_problem){
        &study->schema,
        .probability = arguments->probability > 0 ? arguments->probability : DEFAULT_PROBABILITY};
    for (size_t a = 0; a < AMS_COUNT_OF(aims); a++)
        for (size_t i = 0; i < aims[a].texts.count; i++)
            if (ams_problem_add_objective(arena, study, aims[a].texts.items[i], aims[a].sign,
                                          problem, err) != AMS_OK)
                return ams_error_locate(err, "--%s '%s'", aims[a].option, aims[a].texts.items[i]);
    for (size_t i = 0; i < arguments->requirements.count; i++)
        if (ams_problem_add_inequality(arena, study, arguments->requirements.items[i], problem,
                                       err) != AMS_OK)
            return ams_error_locate(err, "--require '%s'", arguments->requirements.items[i]);
    for (size_t i = 0; i < arguments->tolerances.count; i++)
        if (ams_problem_add_tolerance(arena, study, arguments->tolerances.items[i], problem, err) !=
            AMS_OK)
            return ams_error_locate(err, "--tolerance '%s'", arguments->tolerances.items[i]);
    if ((problem->tolerance_count > 0 || arguments->probability > 0) &&
        problem->requirement_count == 0 && !ams_problem_is_uncertain(problem))
        return ams_fail(err, AMS_BAD_INPUT,
                        "--tolerance and --probability apply to the rules; add a --require");
    return AMS_OK;
}

static bool agrees(const double *setting, const double *held, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (fabs(setting[i] - held[i]) > 1e-14 * fabs(held[i])) /* a unit's conversion rounds */
            return false;
    return true;
}

/* The file is read for a study that holds the fixed inputs, so it may leave them out. */
static ams_status read_candidates(ams_arena *arena, ams_decision_context *decision,
                                  const char *path, const double *held, ams_error *err) {
    const ams_study *study = decision->results->study;
    ams_study holding = *study;
    const size_t inputs = study->schema.input_count;
    ams_request request;
    holding.schema.inputs = ams_duplicate(arena, study->schema.inputs, inputs, sizeof(ams_input));
    for (size_t i = 0; i < inputs; i++)
        if (!isnan(held[i]))
            holding.schema.inputs[i].declared = (ams_range){held[i], held[i]};
    AMS_TRY(ams_request_read(arena, &holding, path, &request, err));
    size_t *kept = ams_new(arena, size_t, request.x.rows), count = 0;
    for (size_t i = 0; i < request.x.rows; i++)
        if (agrees(ams_row(request.x, i), held, inputs) &&
            ams_domain_admits_candidate(&decision->evaluator.domain, ams_row(request.x, i)))
            kept[count++] = i;
    if (count == 0)
        return ams_fail(err, AMS_BAD_INPUT, "%s has no setting%s", request.csv.path,
                        request.x.rows ? " that agrees with --fix and the constraints" : "");
    if (decision->leads && count < request.x.rows)
        ams_note("%s: rows that disagree with --fix or the constraints, and were left out: %zu",
                 request.csv.path, request.x.rows - count);
    decision->candidates = ams_matrix_take(arena, request.x, kept, count);
    return AMS_OK;
}

static ams_status sample_domain(ams_arena *arena, const ams_evaluator *evaluator,
                                ams_matrix *sample, ams_error *err) {
    AMS_TRY(ams_domain_check_feasible(&evaluator->domain, err));
    AMS_TRY(ams_domain_design(arena, &evaluator->domain, AMS_LHS, SAMPLE_ROWS, evaluator->seed,
                              sample, err));
    return ams_setting_complete(&evaluator->domain, sample->at, err);
}

static ams_status check_quantity(const ams_decision_context *decision, ams_quantity quantity,
                                 ams_matrix sample, ams_error *err) {
    if (quantity.kind == AMS_AN_OUTPUT)
        return decision->choice.outputs[quantity.index].models.count > 0 &&
                       (decision->candidates.at ||
                        !decision->choice.outputs[quantity.index].refusal)
                   ? AMS_OK
                   : ams_fail(err, AMS_BAD_INPUT, "%s",
                              decision->choice.outputs[quantity.index].refusal);
    for (size_t i = 0; i < sample.rows; i++)
        if (!isnan(ams_quantity_get_value(decision->problem.schema, &quantity, ams_row(sample, i),
                                          nullptr)))
            return AMS_OK;
    return ams_fail(err, AMS_BAD_INPUT, "%s is unknown in this study; give %s with --fix",
                    quantity.column->name,
                    quantity.kind == AMS_AN_INPUT ? "it" : "the inputs that it depends on");
}

static ams_status predict(void *context, ams_matrix x, ams_predictive *out, ams_error *err) {
    const ams_decision_context *decision = context;
    return ams_results_predict(decision->results, &decision->choice, x, out, err);
}

static void create_evaluator(ams_arena *arena, ams_communicator *communicator,
                             ams_decision_context *decision) {
    const ams_study *study = decision->results->study;
    decision->evaluator =
        (ams_evaluator){.predict = predict,
                        .context = decision,
                        .simulator = decision->results->workspace->simulator,
                        .communicator = communicator,
                        .domain = ams_study_domain(arena, study),
                        .measured = ams_matrix_slice(study->data.x, 0, study->data.own),
                        .measurements = ams_matrix_slice(study->data.y, 0, study->data.own),
                        .pending = study->data.pending,
                        .seed = study->seed};
}

static ams_status check_problem(ams_arena *arena, ams_decision_context *decision, ams_matrix sample,
                                ams_error *err) {
    const ams_optimization_problem *problem = &decision->problem;
    decision->evaluator.outliers =
        ams_results_list_outliers(arena, decision->results, &decision->choice);
    for (size_t i = 0; i < problem->requirement_count; i++)
        AMS_TRY(check_quantity(decision, problem->requirements[i].quantity, sample, err));
    for (size_t i = 0; i < problem->objective_count; i++)
        AMS_TRY(check_quantity(decision, problem->objectives[i].quantity, sample, err));
    return AMS_OK;
}

ams_status ams_decision_context_read_problem(ams_arena *arena, const ams_arguments *arguments,
                                             ams_decision_context *decision, ams_error *err) {
    create_evaluator(arena, nullptr, decision);
    AMS_TRY(read_problem(arena, decision->results->study, arguments, &decision->problem, err));
    return check_problem(arena, decision, decision->candidates, err);
}

/* Finds the inputs that vary in `*sample` and that the preferred model holds, and resets them. */
static ams_status find_unexplored_inputs(ams_arena *arena, const char *model_name,
                                         ams_decision_context *decision, ams_matrix *sample,
                                         ams_error *err) {
    ams_results *results = decision->results;
    double *values = ams_matrix_missing(arena, 1, sample->cols).at;
    sample->at = ams_duplicate(arena, sample->at, sample->rows * sample->cols, sizeof(double));
    AMS_TRY(ams_results_choose(arena, results, model_name, (ams_matrix){}, &decision->choice, err));
    for (size_t output = 0; output < results->study->schema.output_count; output++) {
        const ams_counts models = decision->choice.outputs[output].models;
        const ams_held_inputs held =
            models.count ? ams_model_get_held_inputs(results->models[models.items[0]], output)
                         : (ams_held_inputs){};
        for (const struct ams_held_input *own = held.items; own != held.items + held.count; own++) {
            const ams_range asked = ams_matrix_stats(*sample, own->input).range;
            if (isnan(own->value) || isnan(asked.lo) ||
                (asked.lo == own->value && asked.hi == own->value))
                continue;
            decision->unexplored_values = values;
            values[own->input] = own->value;
            for (size_t row = 0; row < sample->rows; row++)
                ams_row(*sample, row)[own->input] = own->value;
        }
    }
    return AMS_OK;
}

static ams_status load(ams_arena *arena, ams_communicator *communicator,
                       const ams_arguments *arguments, bool explores,
                       ams_decision_context *decision, ams_error *err) {
    AMS_TRY(ams_results_open(arena, arguments->operands.items[0], &decision->results, err));
    decision->results->quiet = !decision->leads;
    const ams_study *study = decision->results->study;
    ams_workspace *workspace = decision->results->workspace;
    workspace->isa = AMS_MIN(workspace->isa, ams_communicator_get_isa(communicator));
    create_evaluator(arena, communicator, decision);
    double *held = ams_matrix_missing(arena, 1, study->schema.input_count).at;
    for (size_t i = 0; i < arguments->fixes.count; i++)
        if (read_fix(arena, decision, arguments->fixes.items[i], held, err) != AMS_OK)
            return ams_error_locate(err, "--fix '%s'", arguments->fixes.items[i]);
    AMS_TRY(read_problem(arena, study, arguments, &decision->problem, err));
    if (arguments->candidates)
        AMS_TRY(read_candidates(arena, decision, arguments->candidates, held, err));
    ams_matrix sample = decision->candidates;
    if (!arguments->candidates)
        AMS_TRY(sample_domain(arena, &decision->evaluator, &sample, err));
    if (explores)
        AMS_TRY(find_unexplored_inputs(arena, arguments->model, decision, &sample, err));
    AMS_TRY(ams_results_choose(arena, decision->results, arguments->model, sample,
                               &decision->choice, err));
    return check_problem(arena, decision, sample, err);
}

ams_status ams_decision_context_open(ams_arena *arena, ams_communicator *communicator,
                                     const ams_arguments *arguments, bool explores,
                                     ams_decision_context *decision, ams_error *err) {
    *decision = (ams_decision_context){.leads = ams_communicator_get_rank(communicator) == 0};
    if (ams_communicator_get_size(communicator) > 1 && arguments->candidates &&
        !strcmp(arguments->candidates, "-"))
        return ams_fail(err, AMS_BAD_INPUT, "only one rank can read standard input; name a file");
    const ams_status loaded = load(arena, communicator, arguments, explores, decision, err);
    AMS_TRY(ams_communicator_reduce_status(communicator, loaded, err));
    AMS_TRY(loaded);
    const int source = decision->problem.schema->source;
    if (!decision->leads)
        return AMS_OK;
    ams_note_choice(decision->results, &decision->choice);
    ams_note_outliers(decision->results->study, decision->evaluator.outliers);
    ams_note_materials(decision->results->study, decision->candidates);
    if (decision->evaluator.measured.rows > 0 && !arguments->candidates &&
        isnan(decision->evaluator.domain.ranges[source].lo))
        ams_note("the rows have several sources, so this is for a new machine; --fix source=NAME "
                 "picks one");
    return AMS_OK;
}
