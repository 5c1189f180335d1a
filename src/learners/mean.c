/* The baseline that ignores the settings. */
#include "model/per_output.h"

enum { MEAN, LATENT_VARIANCE, NOISE_VARIANCE, SIZE };

static ams_fit_schedule get_schedule(const ams_model_config *, ams_isa) {
    return (ams_fit_schedule){.cost = 0.1};
}

static size_t size(const ams_model_config *, size_t, size_t) {
    return SIZE;
}

static ams_status fit(const ams_output_training_set *training, double *learned, ams_error *) {
    const ams_column_stats y = ams_output_training_set_compute_stats(training);
    learned[MEAN] = y.mean;
    learned[NOISE_VARIANCE] =
        ams_student_compute_variance_factor((double)y.count - 1) * y.sd * y.sd;
    learned[LATENT_VARIANCE] = learned[NOISE_VARIANCE] / (double)y.count;
    return AMS_OK;
}

static void predict(const ams_output_fit *fitted, ams_matrix x, ams_predictive *out) {
    const size_t output = fitted->context.output;
    ams_component *component =
        ams_predictive_add_component(out, output, ams_transform_from_link(nullptr));
    const ams_matrix ones = ams_matrix_zeros(out->arena, x.rows, 1);
    component->covariance = (ams_covariance){.left = ones, .right = ones};
    for (size_t row = 0; row < x.rows; row++) {
        ones.at[row] = 1;
        ams_row(out->value, row)[output] = component->mean[row] = fitted->learned[MEAN];
        component->latent_variance[row] = fitted->learned[LATENT_VARIANCE];
        component->noise_variance[row] = fitted->learned[NOISE_VARIANCE];
    }
}

static const ams_single_output_learner single = {
    .ignores_related_rows = true, .size = size, .fit = fit, .predict = predict};

AMS_PER_OUTPUT_LEARNER(ams_mean_learner, single, .name = "mean",
                       .help = "the mean of the measurements, whatever the setting",
                       .ignores_related_rows = true, .get_schedule = get_schedule);
