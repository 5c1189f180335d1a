/* Random forests and extremely randomised trees. A row's interval follows the spread among the
 * trees, scaled so that it holds 90% of the out-of-bag errors. */
#include "learners/forest.h"

#include <gsl/gsl_statistics_double.h>
#include <string.h>

#include "model/per_output.h"
#include "numerics/forest.h"

/* Then come the range of each feature that the rows cover, [features][2], and the forest. */
enum { IS_LOGARITHMIC, SPREAD_FLOOR, SPREAD_FACTOR, WIDENING, HEADER };

/* With fewer errors than this, their 90% quantile is just the largest. */
enum { ENOUGH_ERRORS = 19 };

/* A forest is flat beyond its rows, where the output may go on changing by so many of its standard
 * deviations over a feature's range. */
constexpr double UNSEEN_SLOPE = 2;

/* Of the mean squared spread: the floor under every row's, which stands for the noise. */
constexpr double NOISE_SHARE = 0.4;

/* Small enough for the average of the models to hold it on any table. */
constexpr size_t EXTRA_TREES_NODES = 1 << 18;

extern const ams_learner ams_extra_trees_learner;

#define AMS_OPTIONS ams_forest_shape
static const ams_study_key KEYS[] = {
    {"forest.trees", "100", "Trees in a forest", AMS_OPTION_WITHIN(COUNT, trees, 1, 10000)},
    {"forest.min_leaf", "1", "Fewest rows in a leaf", AMS_OPTION_WITHIN(COUNT, min_leaf, 1, 1e6)},
    {"forest.features", "1", "Share of the inputs tried at each split",
     AMS_OPTION_WITHIN(NUMBER, features, 1e-3, 1)},
    {},
};
const ams_option_table ams_forest_option_table = {sizeof(AMS_OPTIONS), KEYS};

static ams_forest_shape get_shape(const ams_model_config *config) {
    ams_forest_shape shape =
        *(ams_forest_shape *)ams_model_config_get_options(config, &ams_forest_option_table);
    shape.random_cuts = config->learner == &ams_extra_trees_learner;
    shape.max_nodes = shape.random_cuts ? EXTRA_TREES_NODES : 0;
    return shape;
}

static size_t size(const ams_model_config *config, size_t row_count, size_t feature_count) {
    return HEADER + 2 * feature_count + ams_forest_size(get_shape(config), row_count);
}

/* Sets the interval's numbers in `header` from `out_of_bag`, [rows][2], on the user's own rows if
 * there are enough. Returns the log density of those rows, up to a constant. */
static double calibrate_spread(const ams_output_training_set *training, const double *out_of_bag,
                               bool is_logarithmic, double *header) {
    AMS_SCRATCH(scratch);
    const size_t row_count =
        training->target_row_count >= ENOUGH_ERRORS ? training->target_row_count : training->x.rows;
    double *errors = ams_new(scratch, double, row_count),
           *spreads = ams_new(scratch, double, row_count);
    double floor = 0, log_density = 0, squares = 0;
    size_t count = 0;
    for (size_t i = 0; i < row_count; i++) {
        const double mean = out_of_bag[2 * i], y = training->y[i];
        if (isnan(mean))
            continue;
        errors[count] = fabs(is_logarithmic ? log(y / mean) : y - mean);
        spreads[count] = out_of_bag[2 * i + 1] / (is_logarithmic ? mean : 1);
        floor += pow(spreads[count++], 2);
        log_density -= is_logarithmic ? log(y) : 0;
    }
    floor = floor > 0 ? NOISE_SHARE * floor / (double)count : 1;
    for (size_t i = 0; i < count; i++) {
        const double variance = floor + spreads[i] * spreads[i];
        errors[i] /= sqrt(variance);
        squares += errors[i] * errors[i] / (double)count;
        log_density -= log(variance) / 2;
    }
    header[IS_LOGARITHMIC] = is_logarithmic;
    header[SPREAD_FLOOR] = floor;
    header[SPREAD_FACTOR] =
        count < ENOUGH_ERRORS
            ? squares * ams_student_compute_variance_factor((double)count)
            : pow(gsl_stats_select(errors, 1, count, (9 * (count + 1) + 5) / 10 - 1) / AMS_Z90, 2);
    return log_density - (double)count * log(squares) / 2;
}

static void calibrate_intervals(const ams_output_training_set *training, const double *out_of_bag,
                                double *learned) {
    const ams_column_stats y = ams_output_training_set_compute_stats(training);
    double logarithmic[HEADER];
    const double linear_density = calibrate_spread(training, out_of_bag, false, learned);
    if (y.range.lo > 0 &&
        calibrate_spread(training, out_of_bag, true, logarithmic) > linear_density)
        memcpy(learned, logarithmic, WIDENING * sizeof *learned);
    if (!(learned[SPREAD_FACTOR] > 0)) { /* there is no error to go by */
        learned[IS_LOGARITHMIC] = false;
        learned[SPREAD_FLOOR] = y.sd * y.sd;
        learned[SPREAD_FACTOR] = ams_student_compute_variance_factor((double)y.count - 1);
    }
    learned[WIDENING] = UNSEEN_SLOPE * (learned[IS_LOGARITHMIC] != 0 ? log1p(y.sd / y.mean) : y.sd);
}

static ams_status fit(const ams_output_training_set *training, double *learned, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_matrix x = ams_features_apply(scratch, &training->context.features, training->x);
    const ams_matrix extent = {learned + HEADER, x.cols, 2};
    const ams_grouping settings = ams_grouping_create_by_value(scratch, x);
    const bool has_replicates = settings.count > 1 && settings.count < x.rows;
    const ams_forest_shape shape = get_shape(training->context.config);
    double *out_of_bag = ams_new(scratch, double, 2 * x.rows), *forest = ams_row(extent, x.cols);
    /* Replicates would predict each other out of bag, so the errors then come from a first forest
     * that draws whole settings. */
    if (has_replicates)
        AMS_TRY(ams_forest_grow(shape,
                                (ams_forest_data){x, training->y, settings.of_row, settings.count},
                                training->seed, forest, out_of_bag, err));
    AMS_TRY(ams_forest_grow(shape, (ams_forest_data){x, .y = training->y}, training->seed, forest,
                            has_replicates ? nullptr : out_of_bag, err));
    for (size_t f = 0; f < x.cols; f++) {
        const ams_range seen = ams_matrix_stats(x, f).range;
        /* The outermost rows' own errors already speak for a gap or two beyond them. */
        const double margin = 2 * (seen.hi - seen.lo) / (double)x.rows;
        ams_row(extent, f)[0] = seen.lo - margin;
        ams_row(extent, f)[1] = seen.hi + margin;
    }
    calibrate_intervals(training, out_of_bag, learned);
    return AMS_OK;
}

static void predict(const ams_output_fit *fitted, ams_matrix settings, ams_predictive *out) {
    const ams_matrix x = ams_features_apply(out->arena, &fitted->context.features, settings);
    const double *learned = fitted->learned, *extent = learned + HEADER;
    const size_t output = fitted->context.output;
    const bool is_logarithmic = learned[IS_LOGARITHMIC] != 0;
    ams_component *component = ams_predictive_add_component(
        out, output, (ams_transform){.support = {is_logarithmic ? 0 : -INFINITY, INFINITY}});
    double *spread = out->detail > AMS_VALUES ? component->latent_variance : nullptr;
    component->covariance = ams_covariance_create_stationary(out->arena, x, fitted->context.isa);
    ams_forest_predict(extent + 2 * x.cols, x, component->mean, spread);
    for (size_t i = 0; i < x.rows; i++) {
        const double value = ams_row(out->value, i)[output] = component->mean[i];
        if (!spread)
            continue;
        /* Leaves are rounded to single precision, which may take a tiny value to 0. */
        const double unit = is_logarithmic ? fmax(value, 1e-300) : 1;
        component->mean[i] = is_logarithmic ? log(unit) : value;
        component->noise_variance[i] = learned[SPREAD_FACTOR] * learned[SPREAD_FLOOR];
        component->latent_variance[i] =
            learned[SPREAD_FACTOR] *
            pow(is_logarithmic ? fmin(spread[i] / unit, 10) : spread[i], 2);
        for (size_t f = 0; f < x.cols; f++) {
            const double nearest =
                ams_clamp(ams_row(x, i)[f], (ams_range){extent[2 * f], extent[2 * f + 1]});
            component->latent_variance[i] +=
                pow(learned[WIDENING] * (ams_row(x, i)[f] - nearest), 2);
        }
    }
}

static ams_fit_schedule get_schedule(const ams_model_config *, ams_isa) {
    return (ams_fit_schedule){.cost = 1};
}

static const ams_single_output_learner single = {.size = size, .fit = fit, .predict = predict};

AMS_PER_OUTPUT_LEARNER(ams_forest_learner, single, .name = "forest",
                       .help = "a random forest of regression trees",
                       .option_tables = {&ams_forest_option_table}, .get_schedule = get_schedule);

AMS_PER_OUTPUT_LEARNER(ams_extra_trees_learner, single, .name = "extra_trees",
                       .help = "regression trees with random cuts, which are smoother on few rows",
                       .option_tables = {&ams_forest_option_table}, .get_schedule = get_schedule);
