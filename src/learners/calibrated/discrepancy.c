#include "learners/calibrated/discrepancy.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "numerics/cholesky.h"

enum { FEATURE_COUNT, INDUCING_POINT_COUNT, ROW_COUNT, HEADER_SIZE };
constexpr size_t FEATURE_SIZE = sizeof(ams_feature) / sizeof(double);
constexpr size_t SCALAR_COUNT = sizeof(struct ams_correction_scalars) / sizeof(double);

/* On scores, and on features that span 0 to 1. LENGTH is a share of their cube's diagonal. */
static const ams_gp_prior AMPLITUDE = {0.05, 3}, LENGTH = {0.5, 2}, NOISE = {0.1, 3};

/* A linear trend in each feature, and an offset for each material: all cards share their shifts. */
static const ams_gp_prior TREND_AMPLITUDE = {0.05, 2}, MATERIAL_AMPLITUDE = {0.15, 2};

/* What repeats of a setting share says little of other settings. A term of its own keeps it from
 * bending the smooth one. */
static const ams_gp_prior LOCAL_LENGTH = {0.1, 1};

/* Settings closer than SAME_SETTING, in features, share one inducing point. */
constexpr double SAME_SETTING = 1e-3;
constexpr double JITTER = 1e-6;

/* Before cross-validation, the variance factor is 1 with the weight of so many settings. */
constexpr double PRIOR_SETTING_COUNT = 4;

size_t ams_discrepancy_size(const ams_calibration_problem *problem,
                            const ams_training_set *training, size_t max_inducing_points) {
    const size_t point_count = AMS_MIN(training->x.rows, max_inducing_points);
    const size_t order = problem->parameter_count + point_count;
    return HEADER_SIZE + problem->parameter_count +
           AMS_MIN(training->target_row_count, AMS_CALIBRATION_MAX_ROWS) *
               (1 + 2 * problem->output_count) +
           ams_features_count(problem->config->schema, training->x) * (FEATURE_SIZE + point_count) +
           problem->output_count * (SCALAR_COUNT + point_count + order * order);
}

/* Each point is the row farthest from those before it. */
static ams_matrix select_inducing_points(ams_arena *arena, ams_matrix points, size_t max_count) {
    double *nearest = ams_new(arena, double, points.rows);
    size_t *chosen = ams_new(arena, size_t, max_count), count = 0, next = 0;
    for (bool apart = points.rows && points.cols; apart && count < max_count; count++) {
        const double *inducing_point = ams_row(points, chosen[count] = next);
        for (size_t i = 0; i < points.rows; i++) {
            double squared = 0;
            for (size_t j = 0; j < points.cols; j++)
                squared += pow(ams_row(points, i)[j] - inducing_point[j], 2);
            nearest[i] = count ? fmin(nearest[i], squared) : squared;
            next = i == 0 || nearest[i] > nearest[next] ? i : next;
        }
        apart = nearest[next] > SAME_SETTING * SAME_SETTING;
    }
    return ams_matrix_take(arena, points, chosen, count);
}

static ams_matrix take_matrix(double **cursor, size_t row_count, size_t column_count) {
    *cursor += row_count * column_count;
    return (ams_matrix){*cursor - row_count * column_count, row_count, column_count};
}

/* One more term follows the kernel's own: the linearised physics, for fit_scales. */
static ams_gp_kernel create_kernel(ams_arena *arena, const ams_calibration_problem *problem,
                                   const ams_features *features, ams_isa isa) {
    const size_t columns = features->count;
    ams_gp_term *terms = ams_new(arena, ams_gp_term, 5), *next = terms;
    *next++ =
        (ams_gp_term){AMS_GP_MATERN12, 0, columns, .amplitude = AMPLITUDE, .length = LOCAL_LENGTH};
    *next++ = (ams_gp_term){AMS_GP_MATERN52,
                            0,
                            columns,
                            columns <= AMS_DISCREPANCY_MAX_LENGTHS,
                            .amplitude = AMPLITUDE,
                            .length = {LENGTH.median * sqrt((double)columns), LENGTH.factor}};
    *next++ = (ams_gp_term){AMS_GP_LINEAR, 0, columns, .amplitude = TREND_AMPLITUDE};
    *next = (ams_gp_term){AMS_GP_LINEAR, .amplitude = MATERIAL_AMPLITUDE};
    for (size_t j = columns; j-- > 0;)
        if ((int)features->items[j].input == problem->config->schema->material) {
            next->first = j;
            next->columns++;
        }
    next += next->columns > 0;
    *next = (ams_gp_term){AMS_GP_LINEAR, columns, problem->parameter_count, .amplitude = {1, 1}};
    return (ams_gp_kernel){terms, (size_t)(next - terms), NOISE, .isa = isa};
}

ams_discrepancy ams_discrepancy_view(ams_arena *arena, const ams_calibration_problem *problem,
                                     ams_isa isa, const double *stored) {
    const size_t columns = (size_t)stored[FEATURE_COUNT];
    const size_t point_count = (size_t)stored[INDUCING_POINT_COUNT];
    const size_t order = problem->parameter_count + point_count;
    ams_discrepancy d = {
        .features = {ams_duplicate(arena, stored + HEADER_SIZE, columns, sizeof(ams_feature)),
                     columns},
        .corrections = ams_new(arena, ams_correction, problem->output_count),
        .output_count = problem->output_count,
        .end = (double *)stored + HEADER_SIZE + columns * FEATURE_SIZE};
    d.kernel = create_kernel(arena, problem, &d.features, isa);
    d.inducing_points = take_matrix(&d.end, point_count, columns);
    d.shifts = take_matrix(&d.end, 1, problem->parameter_count).at;
    for (ams_correction *c = d.corrections; c < d.corrections + d.output_count; c++) {
        c->scalars = (struct ams_correction_scalars *)take_matrix(&d.end, 1, SCALAR_COUNT).at;
        c->weights = take_matrix(&d.end, 1, point_count).at;
        c->quadratic_form = take_matrix(&d.end, order, order);
    }
    d.left_out = take_matrix(&d.end, (size_t)stored[ROW_COUNT], 1 + 2 * d.output_count);
    return d;
}

/* Stores the features and the inducing points of `data`. */
static ams_discrepancy create_discrepancy(ams_arena *arena, const ams_calibration_data *data,
                                          ams_isa isa, size_t max_inducing_points, double *stored) {
    const ams_features features =
        ams_features_create(arena, data->problem->config->schema, data->x, true);
    const ams_matrix points = select_inducing_points(
        arena, ams_features_apply(arena, &features, data->x), max_inducing_points);
    stored[ROW_COUNT] = (double)data->x.rows;
    if (points.rows) {
        stored[FEATURE_COUNT] = (double)features.count;
        stored[INDUCING_POINT_COUNT] = (double)points.rows;
        memcpy(mempcpy(stored + HEADER_SIZE, features.items, features.count * sizeof(ams_feature)),
               points.at, points.rows * points.cols * sizeof(double));
    }
    return ams_discrepancy_view(arena, data->problem, isa, stored);
}

ams_matrix ams_discrepancy_compute_kernels(ams_arena *arena, const ams_discrepancy *discrepancy,
                                           ams_matrix points) {
    const ams_matrix kernels = ams_matrix_zeros(arena, discrepancy->output_count * points.rows,
                                                discrepancy->inducing_points.rows);
    for (size_t o = 0; o < discrepancy->output_count && kernels.cols; o++)
        ams_gp_covariance(&discrepancy->kernel, discrepancy->corrections[o].scalars->scales, points,
                          discrepancy->inducing_points,
                          ams_matrix_slice(kernels, o * points.rows, points.rows));
    return kernels;
}

/* Multiplies a block by L⁻¹ or L⁻ᵀ on one side. `length` is the block's other dimension. */
static void divide(ams_matrix factor, enum CBLAS_SIDE side, enum CBLAS_TRANSPOSE transpose,
                   double *block, size_t length, size_t stride) {
    cblas_dtrsm(CblasRowMajor, side, CblasLower, transpose, CblasNonUnit,
                side == CblasLeft ? factor.rows : length, side == CblasLeft ? length : factor.rows,
                1, factor.at, factor.cols, block, stride);
}

/* The kernel's scales, by the evidence of one output. The physics enters linearised, so that the
 * discrepancy is not credited with what other shifts would explain. */
static ams_status fit_scales(const ams_discrepancy *d, const ams_calibration_data *measurements,
                             const ams_forward_solution *solution, size_t o, double *scales,
                             ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t shifts = measurements->problem->parameter_count, columns = d->features.count;
    const ams_matrix points = ams_features_apply(scratch, &d->features, measurements->x);
    const ams_matrix slopes = ams_matrix_zeros(scratch, measurements->scores.cols, shifts);
    double *y = ams_new(scratch, double, points.rows), scores[AMS_MAX_OUTPUTS];
    ams_gp_data data = {ams_matrix_zeros(scratch, points.rows, columns + shifts), y, nullptr};
    data.x.rows = 0;
    for (size_t i = 0; i < points.rows; i++) {
        const double measured = ams_row(measurements->scores, i)[o];
        if (isnan(measured))
            continue;
        ams_forward_solution_evaluate(solution, i, scores, slopes);
        y[data.x.rows] =
            measured - scores[o] + cblas_ddot(shifts, ams_row(slopes, o), 1, solution->shifts, 1);
        double *row = ams_row(data.x, data.x.rows++);
        memcpy(row, ams_row(points, i), columns * sizeof *row);
        memcpy(row + columns, ams_row(slopes, o), shifts * sizeof *row);
    }
    ams_gp_kernel kernel = d->kernel;
    kernel.term_count += shifts > 0;
    ams_gp_medians(&kernel, scales);
    return ams_gp_fit(&kernel, data, scales, err);
}

/* Fits the kernel's scales, and sets `data->basis` to L⁻¹k, whose weights have a standard normal
 * prior. Each output's block of `factors` gets L, the factor of its inducing points' covariance. */
static ams_status fit_basis(ams_arena *arena, const ams_discrepancy *d, const double *shifts,
                            ams_matrix factors, ams_calibration_data *data, ams_error *err) {
    const size_t row_count = data->x.rows, point_count = factors.cols;
    ams_forward_solution solution;
    AMS_TRY(ams_forward_solution_create(arena, data->problem, data->simulator, data->x, shifts,
                                        true, &solution, err));
    for (size_t o = 0; o < d->output_count; o++)
        AMS_TRY(fit_scales(d, data, &solution, o, d->corrections[o].scalars->scales, err));
    const ams_matrix points = ams_features_apply(arena, &d->features, data->x);
    data->basis = ams_discrepancy_compute_kernels(arena, d, points);
    for (size_t o = 0; o < d->output_count; o++) {
        struct ams_correction_scalars *scalars = d->corrections[o].scalars;
        const ams_matrix factor = ams_matrix_slice(factors, o * point_count, point_count);
        double *basis = ams_row(data->basis, o * row_count);
        ams_gp_covariance(&d->kernel, scalars->scales, d->inducing_points, d->inducing_points,
                          factor);
        cblas_dscal(point_count, 1 + JITTER, factor.at, point_count + 1);
        AMS_TRY(ams_cholesky_check(ams_cholesky_factorise(factor), err));
        divide(factor, CblasRight, CblasTrans, basis, row_count, point_count);
        const ams_matrix variances = ams_matrix_zeros(arena, row_count, 1);
        ams_gp_compute_prior_variances(&d->kernel, scalars->scales, points, variances.at);
        scalars->missed_variance =
            ams_matrix_stats(variances, 0).mean -
            cblas_ddot(row_count * point_count, basis, 1, basis, 1) / (double)row_count;
    }
    return AMS_OK;
}

/* Stores output `o`'s share of `posterior`, in the basis k. The quadratic form subtracts |L⁻¹k|²,
 * the part of the prior variance that the weights represent. */
static void store_correction(const ams_discrepancy *d, ams_posterior posterior, ams_matrix factor,
                             size_t o) {
    const ams_correction *c = &d->corrections[o];
    const size_t order = c->quadratic_form.rows, shift_count = order - factor.rows,
                 skip = o * factor.rows;
    memcpy(c->weights, posterior.unknowns.mean + shift_count + skip, factor.rows * sizeof(double));
    for (size_t i = 0; i < order; i++) {
        const double *row = ams_row(posterior.unknowns.covariance, i < shift_count ? i : i + skip);
        for (size_t j = 0; j < order; j++)
            ams_row(c->quadratic_form, i)[j] = j < shift_count ? row[j] : row[j + skip] - (i == j);
    }
    c->scalars->noise_variance =
        ams_row(posterior.noise, o)[o] * ams_student_compute_variance_factor(posterior.freedom[o]);
    if (factor.rows == 0)
        return;
    divide(factor, CblasLeft, CblasTrans, c->weights, 1, 1);
    divide(factor, CblasLeft, CblasTrans, ams_row(c->quadratic_form, shift_count), order, order);
    divide(factor, CblasRight, CblasNoTrans, c->quadratic_form.at + shift_count, order, order);
}

/* Repeats of a setting share the model's error, so the fit overstates what it knows of other
 * settings. The factor is the mean squared standardised left-out residual, with one vote for each
 * setting, widened by its own uncertainty. */
static double compute_variance_factor(const ams_discrepancy *d, const ams_calibration_data *data,
                                      size_t o) {
    AMS_SCRATCH(scratch);
    struct {
        double squares, row_count;
    } *settings = ams_alloc(scratch, data->x.rows, sizeof *settings);
    for (size_t i = 0; i < data->x.rows; i++) {
        const double *left_out = ams_row(d->left_out, i) + 1 + 2 * o;
        if (isnan(left_out[0]))
            continue;
        settings[data->first_rows[i]].squares +=
            pow(ams_row(data->scores, i)[o] - left_out[0], 2) /
            (left_out[1] + d->corrections[o].scalars->noise_variance);
        settings[data->first_rows[i]].row_count++;
    }
    double squares = PRIOR_SETTING_COUNT, count = PRIOR_SETTING_COUNT;
    for (size_t i = 0; i < data->x.rows; i++)
        if (settings[i].row_count > 0) {
            squares += settings[i].squares / settings[i].row_count;
            count++;
        }
    return fmax(1, squares / count * ams_student_compute_variance_factor(count));
}

static ams_status store_left_out(const ams_discrepancy *d, const ams_calibration_data *data,
                                 const ams_regression *regression, ams_posterior posterior,
                                 ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_left_out rows;
    AMS_TRY(ams_regression_leave_out_rows(scratch, regression, posterior, data->first_rows, &rows,
                                          err));
    for (size_t i = 0; i < data->x.rows; i++) {
        double *stored = ams_row(d->left_out, i);
        stored[0] = (double)data->training_rows[i];
        for (size_t o = 0; o < d->output_count; o++) {
            stored[1 + 2 * o] = isnan(ams_row(data->scores, i)[o]) ? NAN : ams_row(rows.mean, i)[o];
            stored[2 + 2 * o] = fmax(0, ams_row(rows.covariance, i * d->output_count + o)[o]);
        }
    }
    for (size_t o = 0; o < d->output_count; o++)
        d->corrections[o].scalars->variance_factor = compute_variance_factor(d, data, o);
    return AMS_OK;
}

ams_status ams_discrepancy_fit(const ams_calibration_problem *problem, ams_workspace *workspace,
                               const ams_training_set *training, ams_calibration calibration,
                               size_t max_inducing_points, double *stored, ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_calibration_data data = ams_calibration_select_inliers(
        scratch, problem, workspace->simulator, training, calibration);
    const ams_discrepancy d =
        create_discrepancy(scratch, &data, workspace->isa, max_inducing_points, stored);
    const size_t point_count = d.inducing_points.rows,
                 count = problem->parameter_count + d.output_count * point_count;
    const ams_matrix factors = ams_matrix_zeros(scratch, d.output_count * point_count, point_count);
    const ams_regression regression =
        ams_calibration_create_regression(&data, ams_gaussian_standard(scratch, count));
    ams_gaussian_copy(calibration.prior, regression.prior);
    ams_posterior posterior = calibration.posterior;
    if (point_count) {
        const ams_matrix start = ams_matrix_zeros(scratch, 1, count);
        memcpy(start.at, posterior.unknowns.mean, problem->parameter_count * sizeof(double));
        AMS_TRY(fit_basis(scratch, &d, start.at, factors, &data, err));
        posterior = ams_posterior_create(scratch, count, d.output_count);
        AMS_TRY(ams_regression_fit(&regression, start, 0, posterior, err));
    }
    memcpy(d.shifts, posterior.unknowns.mean, problem->parameter_count * sizeof(double));
    for (size_t o = 0; o < d.output_count; o++)
        store_correction(&d, posterior, ams_matrix_slice(factors, o * point_count, point_count), o);
    return store_left_out(&d, &data, &regression, posterior, err);
}
