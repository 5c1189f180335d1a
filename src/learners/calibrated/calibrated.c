/* Calibrated physics, alone or with a learned discrepancy.
 *
 * The learned array holds the margins of the scores, the calibration, the training domain, the
 * discrepancy, and the fallback learner's fit to the outputs that the physics does not simulate. */
#include <cblas.h>
#include <math.h>
#include <string.h>

#include "learners/calibrated/discrepancy.h"
#include "learners/registry.h"
#include "model/calibration/calibration.h"
#include "model/extrapolation.h"
#include "model/simulated.h"

/* The error in score that the physics may gather per unit of distance from the training rows. No
 * data can tell it, since it starts where they end. */
static const double DRIFT = 0.15;

typedef struct {
    size_t max_inducing_points;
    const ams_learner *fallback_learner;
} variant;

static const variant calibrated = {0, &ams_mean_learner}, calibrated_gp = {64, &ams_gp_learner};

typedef struct {
    const ams_learner *fallback_learner; /* or null */
    ams_training_set rest;               /* its training set */
    ams_predictor *fallback_predictor;
    ams_calibration_problem problem;
    ams_workspace *workspace;
    const ams_training_set *training;
    const double *calibration, *training_domain;
    ams_physics physics;
    ams_discrepancy discrepancy;
} predictor;

/* Offsets into the learned array. */
typedef struct {
    size_t calibration, training_domain, discrepancy;
} layout;

static layout get_layout(const ams_calibration_problem *problem) {
    const size_t training_domain = problem->output_count + ams_calibration_size(problem->config);
    return (layout){problem->output_count, training_domain,
                    training_domain + ams_training_domain_size(problem->config->schema)};
}

static bool needs_fallback(const ams_calibration_problem *problem) {
    return problem->output_count < problem->config->schema->output_count;
}

static ams_training_set without_simulated(ams_arena *arena, const ams_calibration_problem *problem,
                                          const ams_training_set *training) {
    ams_matrix y = training->y;
    y.at = ams_duplicate(arena, y.at, y.rows * y.cols, sizeof *y.at);
    for (size_t i = 0; i < y.rows; i++)
        for (size_t o = 0; o < problem->output_count; o++)
            ams_row(y, i)[problem->outputs[o]] = NAN;
    return ams_training_set_create(training->x, y, training->target_row_count, training->seed);
}

static size_t compute_size(variant v, const ams_model_config *config,
                           const ams_training_set *training) {
    const ams_calibration_problem problem = ams_calibration_problem_create(config, (ams_matrix){});
    return get_layout(&problem).discrepancy +
           ams_discrepancy_size(&problem, training, v.max_inducing_points) +
           (needs_fallback(&problem) ? v.fallback_learner->size(config, training) : 0);
}

static ams_status fit_variant(variant v, const ams_model_config *config, ams_workspace *workspace,
                              const ams_training_set *training, double *learned, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_calibration_problem problem = ams_calibration_create_problem(config, training);
    const layout l = get_layout(&problem);
    const size_t row_count =
        training->target_row_count ? training->target_row_count : training->x.rows;
    memcpy(learned, problem.margins, problem.output_count * sizeof *learned);
    ams_training_domain_compute(config->schema, ams_matrix_slice(training->x, 0, row_count),
                                learned + l.training_domain);
    AMS_TRY(ams_calibration_fit(config, workspace, training, learned + l.calibration, err));
    AMS_TRY(ams_discrepancy_fit(&problem, workspace, training,
                                ams_calibration_view(&problem, learned + l.calibration),
                                v.max_inducing_points, learned + l.discrepancy, err));
    if (!needs_fallback(&problem))
        return AMS_OK;
    const ams_training_set rest = without_simulated(scratch, &problem, training);
    return v.fallback_learner->fit(
        config, workspace, &rest,
        ams_discrepancy_view(scratch, &problem, workspace->isa, learned + l.discrepancy).end, err);
}

static ams_status open_variant(variant v, ams_arena *arena, const ams_model_config *config,
                               ams_workspace *workspace, const ams_training_set *training,
                               const double *learned, ams_predictor **opened, ams_error *err) {
    const ams_calibration_problem problem = ams_calibration_problem_create(config, (ams_matrix){});
    const layout l = get_layout(&problem);
    predictor *p = ams_new(arena, predictor, 1);
    *opened = (ams_predictor *)p;
    *p = (predictor){.problem = problem,
                     .workspace = workspace,
                     .training = training,
                     .calibration = learned + l.calibration,
                     .training_domain = learned + l.training_domain,
                     .physics = ams_calibration_physics(config, learned + l.calibration),
                     .discrepancy = ams_discrepancy_view(arena, &problem, workspace->isa,
                                                         learned + l.discrepancy)};
    memcpy(p->problem.margins, learned, problem.output_count * sizeof *learned);
    if (!needs_fallback(&problem))
        return AMS_OK;
    p->fallback_learner = v.fallback_learner;
    p->rest = without_simulated(arena, &problem, training);
    return v.fallback_learner->open(arena, config, workspace, &p->rest, p->discrepancy.end,
                                    &p->fallback_predictor, err);
}

/* The excess that cross-validation found is the model's error, and so counts as latent. */
static void set_variances(ams_component *component, size_t row, const ams_correction *correction,
                          double latent_variance) {
    const double noise = component->noise_variance[row] = correction->scalars->noise_variance;
    component->latent_variance[row] =
        correction->scalars->variance_factor * (fmax(0, latent_variance) + noise) - noise;
}

/* Adds one output's component. `scores`, `slopes` and `kernels` cover every simulated output. */
static void add_component(const predictor *p, size_t o, ams_matrix x, ams_matrix points,
                          ams_matrix scores, ams_matrix slopes, ams_matrix kernels,
                          ams_predictive *out) {
    const ams_calibration_problem *problem = &p->problem;
    const ams_correction *correction = &p->discrepancy.corrections[o];
    const size_t output = problem->outputs[o], shifts = problem->parameter_count;
    ams_component *component =
        ams_predictive_add_component(out, output, ams_calibration_get_transform(problem, o));
    for (size_t i = 0; i < x.rows; i++) {
        component->mean[i] =
            ams_row(scores, i)[o] +
            cblas_ddot(kernels.cols, ams_row(kernels, o * x.rows + i), 1, correction->weights, 1);
        ams_row(out->value, i)[output] =
            ams_transform_invert(&component->transform, component->mean[i]);
    }
    if (out->detail == AMS_VALUES)
        return;
    if (kernels.cols)
        ams_gp_compute_prior_variances(&p->discrepancy.kernel, correction->scalars->scales, points,
                                       component->latent_variance);
    const ams_matrix form = correction->quadratic_form;
    const ams_matrix h = ams_matrix_zeros(out->arena, x.rows, form.cols);
    const ams_matrix weighted = ams_matrix_zeros(out->arena, x.rows, form.cols);
    for (size_t i = 0; i < x.rows; i++) {
        memcpy(
            mempcpy(ams_row(h, i), ams_row(slopes, i * scores.cols + o), shifts * sizeof(double)),
            ams_row(kernels, o * x.rows + i), kernels.cols * sizeof(double));
        if (form.rows)
            cblas_dgemv(CblasRowMajor, CblasNoTrans, form.rows, form.cols, 1, form.at, form.cols,
                        ams_row(h, i), 1, 0, ams_row(weighted, i), 1);
        set_variances(component, i, correction,
                      component->latent_variance[i] - correction->scalars->missed_variance +
                          cblas_ddot(h.cols, ams_row(h, i), 1, ams_row(weighted, i), 1));
        component->latent_variance[i] +=
            DRIFT * DRIFT *
            ams_training_domain_compute_squared_distance(problem->config->schema,
                                                         p->training_domain, ams_row(x, i));
    }
    component->covariance = (ams_covariance){.left = h, .right = weighted};
    if (kernels.cols && out->detail >= AMS_JOINT)
        component->covariance = (ams_covariance){&p->discrepancy.kernel,
                                                 correction->scalars->scales, points, h, weighted};
}

static ams_status predict(ams_predictor *opened, ams_matrix x, ams_predictive *out,
                          ams_error *err) {
    AMS_SCRATCH(scratch);
    const predictor *p = (const predictor *)opened;
    const size_t output_count = p->problem.output_count;
    const bool with_slopes = out->detail > AMS_VALUES;
    if (p->fallback_learner)
        AMS_TRY(p->fallback_learner->predict(p->fallback_predictor, x, out, err));
    if (output_count == 0)
        return AMS_OK;
    ams_forward_solution solution;
    const ams_status status =
        ams_forward_solution_create(scratch, &p->problem, p->workspace->simulator, x,
                                    p->discrepancy.shifts, with_slopes, &solution, err);
    if (status == AMS_STOPPED)
        return status;
    const ams_matrix scores = ams_matrix_zeros(scratch, x.rows, output_count);
    const ams_matrix slopes =
        ams_matrix_zeros(scratch, x.rows * output_count, p->problem.parameter_count);
    for (size_t i = 0; i < x.rows; i++)
        ams_forward_solution_evaluate(&solution, i, ams_row(scores, i),
                                      with_slopes
                                          ? ams_matrix_slice(slopes, i * output_count, output_count)
                                          : (ams_matrix){});
    const ams_matrix points = ams_features_apply(out->arena, &p->discrepancy.features, x);
    const ams_matrix kernels = ams_discrepancy_compute_kernels(scratch, &p->discrepancy, points);
    for (size_t o = 0; o < output_count; o++)
        add_component(p, o, x, points, scores, slopes, kernels, out);
    return status;
}

static ams_status predict_left_out(ams_predictor *opened, const ams_training_set *,
                                   ams_predictive *out, ams_error *err) {
    const predictor *p = (const predictor *)opened;
    const ams_matrix left_out = p->discrepancy.left_out;
    if (p->fallback_learner && p->fallback_learner->predict_left_out)
        AMS_TRY(p->fallback_learner->predict_left_out(p->fallback_predictor, &p->rest, out, err));
    for (size_t o = 0; o < p->problem.output_count; o++) {
        const size_t output = p->problem.outputs[o];
        ams_component *component = ams_predictive_add_component(
            out, output, ams_calibration_get_transform(&p->problem, o));
        for (size_t i = 0; i < left_out.rows; i++) {
            const double *stored = ams_row(left_out, i);
            const size_t row = (size_t)stored[0];
            component->mean[row] = stored[1 + 2 * o];
            set_variances(component, row, &p->discrepancy.corrections[o], stored[2 + 2 * o]);
            ams_row(out->value, row)[output] =
                ams_transform_invert(&component->transform, component->mean[row]);
        }
    }
    return AMS_OK;
}

static void list_outliers(ams_arena *arena, const ams_predictor *opened, ams_outliers *outliers) {
    const predictor *p = (const predictor *)opened;
    const ams_discounted_cells *discounted =
        ams_calibration_view(&p->problem, p->calibration).outliers;
    for (size_t k = 0; k < (size_t)discounted->count; k++) {
        const ams_discounted_cell cell = discounted->cells[k];
        const ams_transform transform =
            ams_calibration_get_transform(&p->problem, (size_t)cell.output);
        AMS_APPEND(arena, outliers->items, outliers->count,
                   (ams_outlier){(size_t)cell.row, p->problem.outputs[(size_t)cell.output],
                                 ams_transform_invert(&transform, cell.predicted_score)});
    }
    if (p->fallback_learner && p->fallback_learner->list_outliers)
        p->fallback_learner->list_outliers(arena, p->fallback_predictor, outliers);
}

static bool knows_effect(const ams_predictor *opened, size_t input, size_t output) {
    const ams_schema *schema = ((const predictor *)opened)->problem.config->schema;
    return ams_is_physical(schema, input) && ams_is_simulated(schema, output);
}

static void report(ams_arena *arena, const ams_predictor *opened,
                   ams_fit_diagnostics *diagnostics) {
    const predictor *p = (const predictor *)opened;
    if (p->problem.output_count)
        ams_calibration_report_sampled(arena, &p->problem, p->workspace, p->training,
                                       p->calibration, diagnostics);
}

static const ams_physics *physics(const ams_predictor *opened) {
    const predictor *p = (const predictor *)opened;
    return p->problem.output_count ? &p->physics : nullptr;
}

/* Defines ams_VARIANT_learner. */
#define DEFINE_LEARNER(VARIANT, ...)                                                               \
    static size_t size_##VARIANT(const ams_model_config *config,                                   \
                                 const ams_training_set *training) {                               \
        return compute_size(VARIANT, config, training);                                            \
    }                                                                                              \
    static ams_status fit_##VARIANT(const ams_model_config *config, ams_workspace *workspace,      \
                                    const ams_training_set *training, double *learned,             \
                                    ams_error *err) {                                              \
        return fit_variant(VARIANT, config, workspace, training, learned, err);                    \
    }                                                                                              \
    static ams_status open_##VARIANT(ams_arena *arena, const ams_model_config *config,             \
                                     ams_workspace *workspace, const ams_training_set *training,   \
                                     const double *learned, ams_predictor **opened,                \
                                     ams_error *err) {                                             \
        return open_variant(VARIANT, arena, config, workspace, training, learned, opened, err);    \
    }                                                                                              \
    const ams_learner ams_##VARIANT##_learner = {__VA_ARGS__,                                      \
                                                 .uses_physics = true,                             \
                                                 .requires_physics = true,                         \
                                                 .size = size_##VARIANT,                           \
                                                 .fit = fit_##VARIANT,                             \
                                                 .open = open_##VARIANT,                           \
                                                 .predict = predict,                               \
                                                 .predict_left_out = predict_left_out,             \
                                                 .list_outliers = list_outliers,                   \
                                                 .knows_effect = knows_effect,                     \
                                                 .report = report,                                 \
                                                 .physics = physics}

DEFINE_LEARNER(calibrated, "calibrated",
               "the physics, with its uncertain parameters fitted to the data");
DEFINE_LEARNER(calibrated_gp, "calibrated+gp",
               "calibrated physics, plus a Gaussian process for what it misses");
