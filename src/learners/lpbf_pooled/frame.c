#include "learners/lpbf_pooled/frame.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "process/lpbf/lpbf.h"

/* The codes of a missing source. No label has a negative code. */
constexpr double TARGET_SOURCE = -1;
constexpr double RELATED_SOURCE = -2;

/* Density changes over shorter distances in energy than in the other coordinates. */
constexpr double ENERGY_SCALE = 1.5;

/* The value of `input` on which all rows that have one agree, or NaN. */
static double find_shared_value(ams_matrix x, size_t input) {
    double shared = NAN;
    for (size_t i = 0; i < x.rows; i++) {
        if (islessgreater(ams_row(x, i)[input], shared))
            return NAN;
        shared = isnan(shared) ? ams_row(x, i)[input] : shared;
    }
    return shared;
}

static bool has_default_card(const ams_model_config *config) {
    return strcmp(config->physics.material, config->schema->process->default_card) == 0;
}

static ams_matrix get_used_rows(const ams_model_config *config, const ams_training_set *training) {
    return ams_matrix_slice(training->x, 0,
                            config->use_related ? training->x.rows : training->target_row_count);
}

static double find_default(const ams_model_config *config, const ams_training_set *training,
                           int input) {
    const ams_matrix target = ams_matrix_slice(training->x, 0, training->target_row_count);
    const double shared = find_shared_value(target, input);
    if (input == config->schema->source)
        return isnan(shared) || ams_matrix_stats(target, input).count < target.rows ? TARGET_SOURCE
                                                                                    : shared;
    /* If the user names no alloy and the related rows have only one, that is the user's alloy. */
    if (input == config->schema->material && isnan(shared) && has_default_card(config))
        return find_shared_value(get_used_rows(config, training), input);
    return shared;
}

ams_matrix ams_pooled_fill_defaults(ams_arena *arena, const ams_pooled_frame *frame,
                                    ams_matrix settings) {
    const ams_matrix filled = ams_matrix_zeros(arena, settings.rows, settings.cols);
    for (size_t i = 0; i < settings.rows; i++)
        for (size_t j = 0; j < settings.cols; j++) {
            const double value = ams_row(settings, i)[j];
            ams_row(filled, i)[j] = isnan(value) ? frame->defaults[j] : value;
        }
    return filled;
}

static double compute_group_code(double alloy, double source) {
    return (double)(ams_hash_add_numbers((ams_hash)alloy, &source, 1) >> 16);
}

/* Replaces the material and source codes in the first two columns with those of alloy and group. */
static void resolve_labels(const ams_model_config *config, ams_matrix points) {
    /* All spellings of a card have the code of its name. A row without a material, or with the name
     * of the user's card file, is of the built-in card that the study's physics rests on. */
    const ams_physics *physics = &config->physics;
    const double stated = ams_label_code(physics->material);
    const double built_in = physics->card ? ams_label_code(physics->card) : stated;
    for (size_t i = 0; i < points.rows; i++) {
        double *point = ams_row(points, i);
        if (isnan(point[AMS_POOLED_ALLOY]) || point[AMS_POOLED_ALLOY] == stated)
            point[AMS_POOLED_ALLOY] = built_in;
        point[AMS_POOLED_GROUP] =
            compute_group_code(point[AMS_POOLED_ALLOY], point[AMS_POOLED_GROUP]);
    }
}

static double get_label(const double *setting, int input, double fallback) {
    return input == AMS_NONE || isnan(setting[input]) ? fallback : setting[input];
}

ams_matrix ams_pooled_label_rows(ams_arena *arena, const ams_model_config *config,
                                 const ams_training_set *training) {
    const ams_schema *schema = config->schema;
    const ams_matrix x = get_used_rows(config, training);
    const ams_matrix labels = ams_matrix_zeros(arena, x.rows, 2);
    const double source = find_default(config, training, schema->source);
    const double material =
        schema->material == AMS_NONE ? NAN : find_default(config, training, schema->material);
    for (size_t i = 0; i < x.rows; i++) {
        ams_row(labels, i)[AMS_POOLED_ALLOY] = get_label(ams_row(x, i), schema->material, material);
        ams_row(labels, i)[AMS_POOLED_GROUP] =
            config->use_source ? get_label(ams_row(x, i), schema->source,
                                           i < training->target_row_count ? source : RELATED_SOURCE)
                               : 0;
    }
    resolve_labels(config, labels);
    return labels;
}

static double log_if_positive(double value) {
    return value > 0 ? log(value) : NAN;
}

/* NaN where unknown, and without the energy. */
static ams_matrix compute_uncentred_points(ams_arena *arena, const ams_pooled_frame *frame,
                                           ams_matrix x) {
    AMS_SCRATCH(scratch);
    const ams_schema *schema = frame->config->schema;
    const ams_matrix extras = ams_features_apply(scratch, &frame->extras, x);
    const ams_matrix points = ams_matrix_zeros(arena, x.rows, AMS_POOLED_EXTRAS + extras.cols + 2);
    double values[AMS_MAX_PARAMETERS];
    for (size_t i = 0; i < x.rows; i++) {
        const double *setting = ams_row(x, i);
        ams_simulator_values(frame->simulator, &frame->config->physics, setting, values);
        const ams_lpbf_melting melting = ams_lpbf_compute_melting(setting, values);
        double *point = ams_row(points, i);
        point[AMS_POOLED_ALLOY] = get_label(setting, schema->material, NAN);
        point[AMS_POOLED_GROUP] = setting[schema->source];
        point[AMS_POOLED_KEYHOLE] = log_if_positive(melting.keyhole_number);
        point[AMS_POOLED_RADIUS] = log_if_positive(melting.radius_um);
        point[AMS_POOLED_POWER] = log_if_positive(melting.rate_mm3_s);
        point[AMS_POOLED_SPEED] = log_if_positive(setting[AMS_LPBF_SPEED]);
        point[AMS_POOLED_HATCH] = log_if_positive(setting[AMS_LPBF_HATCH]);
        /* A bare plate counts as a layer of 10 µm. */
        point[AMS_POOLED_LAYER] = log_if_positive(AMS_MAX(10, setting[AMS_LPBF_LAYER]));
        memcpy(point + AMS_POOLED_EXTRAS, ams_row(extras, i), extras.cols * sizeof *point);
        point[points.cols - 2] = log_if_positive(setting[AMS_LPBF_SPOT]);
        point[points.cols - 1] = log_if_positive(setting[AMS_LPBF_POWDER]);
    }
    resolve_labels(frame->config, points);
    return points;
}

static int compare_codes(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

size_t ams_pooled_find_alloy(const ams_pooled_frame *frame, const double *point) {
    const ams_matrix centres = frame->centres;
    const double *centre = bsearch(point + AMS_POOLED_ALLOY, centres.at, centres.rows - 1,
                                   centres.cols * sizeof *centre, compare_codes);
    return centre ? (size_t)(centre - centres.at) / centres.cols : centres.rows - 1;
}

static ams_matrix centre_points(const ams_pooled_frame *frame, ams_matrix points) {
    for (size_t i = 0; i < points.rows; i++) {
        double *row = ams_row(points, i);
        const double *centre = ams_row(frame->centres, ams_pooled_find_alloy(frame, row));
        for (size_t j = AMS_POOLED_KEYHOLE; j < points.cols; j++)
            row[j] = isnan(row[j] - centre[j]) ? 0 : row[j] - centre[j];
        row[AMS_POOLED_ENERGY] = ENERGY_SCALE * (row[AMS_POOLED_POWER] - row[AMS_POOLED_SPEED] -
                                                 row[AMS_POOLED_HATCH] - row[AMS_POOLED_LAYER]);
    }
    return points;
}

ams_matrix ams_pooled_compute_points(ams_arena *arena, const ams_pooled_frame *frame,
                                     ams_matrix settings) {
    return centre_points(frame, compute_uncentred_points(arena, frame, settings));
}

bool ams_pooled_is_default_group(const ams_pooled_frame *frame, const double *point) {
    return point[AMS_POOLED_GROUP] ==
           compute_group_code(point[AMS_POOLED_ALLOY],
                              frame->defaults[frame->config->schema->source]);
}

double ams_pooled_compute_distance(const double *point, const double *other, size_t column_count) {
    double sum = 0;
    for (size_t j = AMS_POOLED_POWER; j < column_count; j++)
        sum += (point[j] - other[j]) * (point[j] - other[j]);
    return sqrt(sum);
}

size_t ams_pooled_count_run(ams_matrix points, size_t first, size_t column) {
    size_t end = first;
    while (end < points.rows && ams_row(points, end)[column] == ams_row(points, first)[column])
        end++;
    return end - first;
}

static int compare_rows(const void *left, const void *right, void *points) {
    const size_t i = *(const size_t *)left, j = *(const size_t *)right;
    const double *a = ams_row(*(ams_matrix *)points, i), *b = ams_row(*(ams_matrix *)points, j);
    for (size_t label = AMS_POOLED_ALLOY; label <= AMS_POOLED_GROUP; label++)
        if (a[label] != b[label])
            return a[label] < b[label] ? -1 : 1;
    return (i > j) - (i < j);
}

size_t *ams_pooled_sort_points(ams_arena *arena, ams_matrix points) {
    size_t *order = ams_new(arena, size_t, points.rows);
    for (size_t i = 0; i < points.rows; i++)
        order[i] = i;
    qsort_r(order, points.rows, sizeof *order, compare_rows, &points);
    return order;
}

static void compute_column_means(ams_matrix rows, double *means) {
    for (size_t j = 0; j < rows.cols; j++)
        means[j] = ams_matrix_stats(rows, j).mean;
}

/* Campaigns lie near their process window, so each group of `sorted` has the same weight. */
static void compute_centre(ams_matrix sorted, double *centre) {
    AMS_SCRATCH(scratch);
    ams_matrix means = ams_matrix_zeros(scratch, sorted.rows, sorted.cols);
    means.rows = 0;
    for (size_t first = 0, count = 0; first < sorted.rows; first += count) {
        count = ams_pooled_count_run(sorted, first, AMS_POOLED_GROUP);
        compute_column_means(ams_matrix_slice(sorted, first, count), ams_row(means, means.rows++));
    }
    compute_column_means(means, centre);
    centre[AMS_POOLED_GROUP] = (double)means.rows;
}

static ams_matrix compute_centres(ams_arena *arena, const ams_pooled_rows *rows) {
    AMS_SCRATCH(scratch);
    const ams_matrix sorted =
        ams_matrix_take(scratch, rows->points, rows->order, rows->points.rows);
    ams_matrix centres = ams_matrix_zeros(arena, sorted.rows + 1, sorted.cols);
    centres.rows = 0;
    for (size_t first = 0, count = 0; first < sorted.rows; first += count) {
        count = ams_pooled_count_run(sorted, first, AMS_POOLED_ALLOY);
        compute_centre(ams_matrix_slice(sorted, first, count), ams_row(centres, centres.rows++));
    }
    compute_centre(sorted, ams_row(centres, centres.rows));
    ams_row(centres, centres.rows++)[AMS_POOLED_GROUP] = 0;
    return centres;
}

static ams_features create_extra_features(ams_arena *arena, const ams_schema *schema,
                                          ams_matrix x) {
    if (schema->input_count == AMS_LPBF_INPUTS + 1U + (schema->material != AMS_NONE))
        return (ams_features){};
    ams_features features = ams_features_create(arena, schema, x, false);
    size_t kept = 0;
    for (size_t i = 0; i < features.count; i++) {
        const size_t input = features.items[i].input;
        if (input >= AMS_LPBF_INPUTS && (int)input != schema->material)
            features.items[kept++] = features.items[i];
    }
    features.count = kept;
    return features;
}

size_t ams_pooled_count_columns(const ams_schema *schema, ams_matrix settings) {
    AMS_SCRATCH(scratch);
    return AMS_POOLED_EXTRAS + create_extra_features(scratch, schema, settings).count + 2;
}

ams_pooled_frame ams_pooled_frame_create(ams_arena *arena, const ams_model_config *config,
                                         ams_simulator *simulator, const ams_training_set *training,
                                         ams_pooled_rows *rows) {
    const ams_schema *schema = config->schema;
    const ams_matrix x = get_used_rows(config, training);
    ams_pooled_frame frame = {arena, config, simulator, create_extra_features(arena, schema, x),
                              .defaults = ams_new(arena, double, x.cols)};
    for (int j = 0; j < (int)x.cols; j++)
        frame.defaults[j] = find_default(config, training, j);
    rows->settings = ams_pooled_fill_defaults(arena, &frame, x);
    /* Related rows take no default from the user's machine, except the alloy. */
    for (size_t i = training->target_row_count; i < x.rows; i++)
        for (int j = 0; j < (int)x.cols; j++)
            if (j != schema->material && isnan(ams_row(x, i)[j]))
                ams_row(rows->settings, i)[j] = j == schema->source ? RELATED_SOURCE : NAN;
    rows->points = compute_uncentred_points(arena, &frame, rows->settings);
    rows->order = ams_pooled_sort_points(arena, rows->points);
    frame.centres = compute_centres(arena, rows);
    frame.windows = ams_new(arena, const struct ams_windows *, frame.centres.rows);
    centre_points(&frame, rows->points);
    return frame;
}

/* A stored frame is the shape of `centres`, then `centres`, `defaults` and `extras`. */
size_t ams_pooled_frame_stored_size(const ams_schema *schema, size_t alloy_count,
                                    size_t column_count) {
    return 2 + (alloy_count + 1) * column_count + schema->input_count +
           (column_count - AMS_POOLED_EXTRAS - 2) * sizeof(ams_feature) / sizeof(double);
}

double *ams_pooled_frame_store(const ams_pooled_frame *frame, double *stored) {
    const ams_matrix centres = frame->centres;
    *stored++ = (double)centres.rows;
    *stored++ = (double)centres.cols;
    stored = mempcpy(stored, centres.at, centres.rows * centres.cols * sizeof *stored);
    stored = mempcpy(stored, frame->defaults, frame->config->schema->input_count * sizeof *stored);
    return frame->extras.count
               ? mempcpy(stored, frame->extras.items, frame->extras.count * sizeof(ams_feature))
               : stored;
}

ams_pooled_frame ams_pooled_frame_restore(ams_arena *arena, const ams_model_config *config,
                                          ams_simulator *simulator, const double **stored) {
    double *header = (double *)*stored;
    const ams_matrix centres = {header + 2, (size_t)header[0], (size_t)header[1]};
    double *defaults = ams_row(centres, centres.rows);
    const ams_features extras = {(ams_feature *)(defaults + config->schema->input_count),
                                 centres.cols - AMS_POOLED_EXTRAS - 2};
    *stored += ams_pooled_frame_stored_size(config->schema, centres.rows - 1, centres.cols);
    return (ams_pooled_frame){arena,
                              config,
                              simulator,
                              extras,
                              defaults,
                              centres,
                              ams_new(arena, const struct ams_windows *, centres.rows)};
}
