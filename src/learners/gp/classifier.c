/* Probit classification by parallel expectation propagation (Rasmussen and Williams, section 3.6).
 * A label's cavity distribution is the leave-one-out prediction of the regression on the sites. */
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sf_erf.h>

#include "learners/gp/hypothesis.h"

constexpr size_t ITERATION_COUNT = 12;
constexpr size_t ITERATIONS_PER_SCALE_FIT = 4;
constexpr double DAMPING = 0.6;
constexpr double MIN_SITE_PRECISION = 1e-6;

/* A print that fails at one setting mostly fails there again, so the latent function is large
 * beside the probit's unit noise. */
constexpr double AMPLITUDE_FACTOR = 4;

const ams_link ams_probit_link = {gsl_cdf_ugaussian_Pinv, gsl_cdf_ugaussian_P};

void ams_gp_layout_use_for_classification(ams_arena *arena, ams_gp_layout *layout) {
    ams_gp_term *terms =
        ams_duplicate(arena, layout->kernel.terms, layout->kernel.term_count, sizeof *terms);
    for (size_t t = 0; t < layout->kernel.term_count; t++)
        terms[t].amplitude.median *= AMPLITUDE_FACTOR * (t == AMS_GP_TREND_TERM ? 2 : 1);
    layout->kernel.terms = terms;
    layout->kernel.noise = (ams_gp_prior){1, 1};
}

/* Moves one site toward matching the moments of its cavity times the probit likelihood. */
static void update_site(double sign, double cavity_mean, double cavity_variance, double *y,
                        double *sd) {
    const double scale = sqrt(1 + cavity_variance), z = sign * cavity_mean / scale;
    const double hazard = gsl_sf_hazard(-z), shrinkage = hazard * (z + hazard) / (scale * scale);
    const double precision =
        fmax(shrinkage / (1 - cavity_variance * shrinkage), MIN_SITE_PRECISION);
    const double mean = cavity_mean + sign * scale / (z + hazard);
    const double old_share = (1 - DAMPING) / (*sd * *sd), new_share = DAMPING * precision;
    *y = (old_share * *y + new_share * mean) / (old_share + new_share);
    *sd = 1 / sqrt(old_share + new_share);
}

ams_status ams_gp_approximate_labels(ams_arena *arena, ams_gp_rows rows, double *scales,
                                     bool fits_scales, ams_gp_data *sites, ams_error *err) {
    const size_t row_count = rows.x.rows;
    double *y = ams_new(arena, double, row_count), *sd = ams_new(arena, double, row_count);
    *sites = (ams_gp_data){rows.x, y, sd};
    for (size_t i = 0; i < row_count; i++) {
        y[i] = rows.y[i] > 0.5 ? AMPLITUDE_FACTOR : -AMPLITUDE_FACTOR;
        sd[i] = AMPLITUDE_FACTOR;
    }
    for (size_t iteration = 1; iteration <= ITERATION_COUNT; iteration++) {
        AMS_SCRATCH(scratch);
        double *residuals = ams_new(scratch, double, row_count),
               *variances = ams_new(scratch, double, row_count);
        ams_gp *gp;
        AMS_TRY(ams_gp_condition(scratch, &rows.layout->kernel, *sites, scales, &gp, err));
        ams_gp_leave_one_out(gp, residuals, variances);
        for (size_t i = 0; i < row_count; i++)
            update_site(rows.y[i] > 0.5 ? 1 : -1, y[i] - residuals[i],
                        fmax(variances[i] - sd[i] * sd[i], 0), &y[i], &sd[i]);
        if (fits_scales && iteration % ITERATIONS_PER_SCALE_FIT == 0 && iteration < ITERATION_COUNT)
            AMS_TRY(ams_gp_fit(&rows.layout->kernel, *sites, scales, err));
    }
    return AMS_OK;
}
