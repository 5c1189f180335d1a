#include "decision/evaluator.h"

#include "base/text.h"

/* Too few rows for the simulator to build an emulator from, so no block changes another's answer.
 */
constexpr size_t BLOCK_ROWS = 64;

constexpr double OVERHANG = 0.06; /* of a survey, past each face of the cube */

ams_status ams_evaluator_predict_distribution(ams_arena *arena, const ams_evaluator *evaluator,
                                              ams_matrix x, ams_predictive_detail detail,
                                              ams_predictive *out, ams_error *err) {
    const ams_schema *schema = evaluator->domain.schema;
    *out = ams_predictive_create(arena, schema, x.rows, detail);
    if (evaluator->predict(evaluator->context, x, out, err) == AMS_STOPPED)
        return AMS_STOPPED;
    for (size_t row = 0; schema->process->check_setting && row < x.rows; row++)
        if (schema->process->check_setting(ams_row(x, row), err) != AMS_OK)
            for (size_t output = 0; output < out->output_count; output++)
                ams_row(out->value, row)[output] = NAN;
    return AMS_OK;
}

ams_status ams_evaluator_build_emulator(const ams_evaluator *evaluator, ams_matrix x,
                                        ams_predictive_detail detail, ams_error *err) {
    AMS_SCRATCH(scratch);
    if (!evaluator->simulator || !evaluator->domain.schema->process->emulation)
        return AMS_OK;
    return ams_evaluator_predict_distribution(scratch, evaluator, x, detail, &(ams_predictive){},
                                              err);
}

void ams_evaluator_stop_emulating(const ams_evaluator *evaluator) {
    if (evaluator->simulator)
        ams_simulator_allow_emulation(evaluator->simulator, false);
}

typedef struct {
    const ams_evaluator *evaluator;
    ams_matrix x;
    ams_predictive_detail detail;
    ams_row_reduction *reduce;
    const void *context;
    size_t width;
} reduction;

/* `cells` is [count][BLOCK_ROWS][width]. */
static ams_status reduce_blocks(void *context, size_t first, size_t count, double *cells,
                                ams_error *err) {
    const reduction *r = context;
    for (size_t block = 0; block < count; block++) {
        AMS_SCRATCH(scratch);
        const size_t start = (first + block) * BLOCK_ROWS;
        const ams_matrix x = ams_matrix_slice(r->x, start, AMS_MIN(BLOCK_ROWS, r->x.rows - start));
        ams_predictive predictive;
        AMS_TRY(ams_evaluator_predict_distribution(scratch, r->evaluator, x, r->detail, &predictive,
                                                   err));
        r->reduce(r->context, x, &predictive,
                  (ams_matrix){cells + block * BLOCK_ROWS * r->width, x.rows, r->width});
    }
    return AMS_OK;
}

ams_status ams_evaluator_reduce(const ams_evaluator *evaluator, ams_matrix x,
                                ams_predictive_detail detail, ams_row_reduction *reduce,
                                const void *context, ams_matrix cells, ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t block_count = (x.rows + BLOCK_ROWS - 1) / BLOCK_ROWS;
    const ams_matrix padded = ams_matrix_zeros(scratch, block_count * BLOCK_ROWS, cells.cols);
    reduction r = {evaluator, x, detail, reduce, context, cells.cols};
    AMS_TRY(evaluator->communicator
                ? ams_communicator_map_rows(evaluator->communicator, "predict", block_count,
                                            BLOCK_ROWS * cells.cols, reduce_blocks, &r, padded.at,
                                            err)
                : reduce_blocks(&r, 0, block_count, padded.at, err));
    for (size_t cell = 0; cell < cells.rows * cells.cols; cell++)
        cells.at[cell] = padded.at[cell];
    return AMS_OK;
}

static void copy_values(const void *, ams_matrix, const ams_predictive *predictive,
                        ams_matrix cells) {
    ams_predictive_summarise(predictive, (ams_prediction){.value = cells}, 0);
}

ams_status ams_evaluator_predict_values(ams_arena *arena, const ams_evaluator *evaluator,
                                        ams_matrix x, ams_matrix *values, ams_error *err) {
    *values = ams_matrix_zeros(arena, x.rows, evaluator->domain.schema->output_count);
    return ams_evaluator_reduce(evaluator, x, AMS_VALUES, copy_values, nullptr, *values, err);
}

const char *ams_evaluator_describe_failure(ams_arena *arena, const ams_evaluator *evaluator,
                                           double *setting) {
    const ams_schema *schema = evaluator->domain.schema;
    auto predictive = ams_predictive_create(arena, schema, 1, AMS_VALUES);
    ams_error failure;
    ams_status status =
        schema->process->check_setting ? schema->process->check_setting(setting, &failure) : AMS_OK;
    if (status == AMS_OK)
        status =
            evaluator->predict(evaluator->context, (ams_matrix){setting, 1, schema->input_count},
                               &predictive, &failure);
    return status == AMS_OK ? "the model gave no number" : ams_format(arena, "%s", failure.message);
}

bool ams_is_answered(ams_matrix values, size_t row) {
    for (size_t o = 0; o < values.cols; o++)
        if (isfinite(ams_row(values, row)[o]))
            return true;
    return false;
}

ams_matrix ams_evaluator_sample_points(ams_arena *arena, const ams_evaluator *evaluator,
                                       size_t count) {
    const ams_matrix points =
        ams_matrix_zeros(arena, count, ams_domain_dimensions(&evaluator->domain));
    ams_sample(AMS_SOBOL, ams_hash_add_text(evaluator->seed, "survey"), points);
    for (size_t i = 0; i < points.rows * points.cols; i++)
        points.at[i] = ams_clamp(points.at[i] * (1 + 2 * OVERHANG) - OVERHANG, (ams_range){0, 1});
    return points;
}

ams_matrix ams_evaluator_map_points(ams_arena *arena, const ams_evaluator *evaluator,
                                    ams_matrix points, bool *is_feasible) {
    const ams_matrix x =
        ams_matrix_zeros(arena, points.rows, evaluator->domain.schema->input_count);
    for (size_t i = 0; i < x.rows; i++) {
        const bool feasible =
            ams_domain_map_unit_point(&evaluator->domain, ams_row(points, i), ams_row(x, i));
        if (is_feasible)
            is_feasible[i] = feasible;
    }
    return x;
}
