/* Turns one training set into the trainer's jobs: the design and its labels, the rows, the
 * penalties. */
#include <math.h>
#include <string.h>

#include "learners/dnn/dnn.h"
#include "model/constraints.h"

/* ---- The design ---- */

static ams_status design_of(ams_arena *arena, const ams_dnn *dnn, const ams_domain *domain,
                            ams_matrix *design, ams_error *err) {
    const ams_design_options *options =
        ams_model_config_get_options(dnn->config, &ams_design_option_table);
    const size_t inputs = domain->schema->input_count, count = options->samples * inputs;
    ams_hash hash = ams_hash_add(ams_hash_add_text(dnn->config->design_seed, "design"),
                                 (ams_hash)options->method);
    for (size_t i = 0; i < inputs; i++)
        hash =
            ams_hash_add_numbers(hash, (double[]){domain->ranges[i].lo, domain->ranges[i].hi}, 2);
    hash = ams_hash_add_numbers(hash, domain->levels.at, inputs * domain->levels.cols);

    *design = ams_matrix_zeros(arena, options->samples, inputs);
    if (ams_cache_get(dnn->workspace->cache, hash, design->at, count))
        return AMS_OK;
    AMS_TRY(ams_domain_design(arena, domain, (ams_sampling)options->method, options->samples,
                              dnn->config->design_seed, design, err));
    ams_cache_put(dnn->workspace->cache, hash, design->at, count);
    return AMS_OK;
}

/* Labels the points, and drops those that the prior cannot. */
static ams_status label_points(ams_arena *arena, const ams_prior *prior, ams_label_kind what,
                               ams_matrix *points, ams_matrix *labels, ams_error *err) {
    AMS_TRY(ams_prior_label_design(arena, prior, what, *points, labels, err));
    const ams_counts kept = ams_rows_with_value(arena, *labels);
    if (labels->cols > 0 && kept.count < points->rows) {
        *points = ams_matrix_take(arena, *points, kept.items, kept.count);
        *labels = ams_matrix_take(arena, *labels, kept.items, kept.count);
    }
    return AMS_OK;
}

/* ---- Pre-training ---- */

static ams_hash pretraining_key(const ams_dnn_training_state *t) {
    const ams_network_options *o = ams_dnn_get_options(t->dnn.config);
    const ams_matrix x = t->prior_job.x, y = t->prior_job.y;
    const double settings[] = {x.cols,
                               o->activation,
                               o->output,
                               o->loss_function,
                               o->l1,
                               o->l2,
                               o->ensemble,
                               o->hidden.count,
                               x.rows,
                               o->pretrain_epochs,
                               o->pretrain_batch,
                               o->pretrain_learning_rate};
    ams_hash hash = ams_hash_add_numbers(t->prior_job.seed, settings, AMS_COUNT_OF(settings));
    for (size_t i = 0; i < o->hidden.count; i++)
        hash = ams_hash_add(hash, o->hidden.items[i]);
    hash = ams_hash_add_array(hash, x.at, x.rows * x.cols);
    return ams_hash_add_array(hash, y.at, y.rows * y.cols);
}

static ams_status prepare_pretraining(ams_arena *arena, ams_dnn_training_state *t,
                                      const ams_prior *pretraining_prior, ams_error *err) {
    AMS_SCRATCH(scratch);
    const ams_dnn *dnn = &t->dnn;
    const ams_model_config *config = dnn->config;
    ams_matrix design, labels;
    AMS_TRY(design_of(scratch, dnn, &dnn->prior_domain, &design, err));
    AMS_TRY(label_points(scratch, pretraining_prior, AMS_LABEL_OUTPUTS, &design, &labels, err));
    if (design.rows == 0)
        return ams_fail(err, AMS_FAILED, "the training rows give +upd's prior nothing to learn");

    /* A sigmoid cannot be rescaled afterwards, so its one scale must hold the measurements too. */
    t->prior_scales = ams_matrix_zeros(arena, labels.cols, AMS_SCALE_SIZE);
    ams_dnn_scale_outputs(config, labels,
                          ams_dnn_get_options(config)->output ? dnn->y : (ams_matrix){0},
                          t->prior_scales);
    t->prior_job = (ams_network_job){
        .seed = ams_hash_add_text(dnn->training->seed, "pre-training"),
        .x = ams_dnn_inputs(arena, dnn, &dnn->prior_features, design, (ams_matrix){0}),
        .y = ams_dnn_targets(arena, config, t->prior_scales, labels)};
    t->prior_shape = ams_dnn_shape(config, t->prior_job.x.cols, 0);
    t->prior_shape.behaviour = 0;
    t->prior_hash = pretraining_key(t);
    t->pretrained = ams_matrix_zeros(arena, dnn->weights.rows, ams_network_size(&t->prior_shape));
    t->remembered = ams_cache_get(dnn->workspace->cache, t->prior_hash, t->pretrained.at,
                                  t->pretrained.rows * t->pretrained.cols);
    return AMS_OK;
}

/* ---- Training on the measurements ---- */

static void choose_output_scales(const ams_dnn_training_state *t) {
    const ams_dnn *dnn = &t->dnn;
    ams_dnn_scale_outputs(dnn->config, dnn->y, (ams_matrix){0}, dnn->output_scales);
    for (size_t i = 0; ams_dnn_get_options(dnn->config)->upd && i < dnn->shape.outputs; i++) {
        /* An output that no row measures is known only while the whole pre-trained network is. */
        const ams_column_stats seen = ams_matrix_stats(dnn->y, i);
        const bool known = seen.count > 0 || ams_dnn_keeps_first_layer(dnn);
        const double *of_prior = ams_row(t->prior_scales, i);
        if (known && !isnan(of_prior[AMS_ORIGIN]) &&
            (ams_dnn_get_options(dnn->config)->output || !(seen.sd > 0)))
            memcpy(ams_row(dnn->output_scales, i), of_prior, AMS_SCALE_SIZE * sizeof *of_prior);
    }
}

static bool is_known(const ams_dnn *dnn, size_t output) {
    return !isnan(ams_row(dnn->output_scales, output)[AMS_ORIGIN]);
}

/* Brings a penalty into the network's units. False if it can never act. */
static bool encode_penalty(ams_arena *arena, const ams_dnn *dnn, size_t points,
                           ams_penalty *penalty) {
    if (penalty->weight == 0 || !is_known(dnn, penalty->output) ||
        (penalty->kind == AMS_PENALTY_ORDER && !is_known(dnn, penalty->by)))
        return false;
    if (!penalty->limits)
        return true;
    double *limits = ams_new(arena, double, points);
    bool in_reach = dnn->shape.output_activation != AMS_SIGMOID;
    for (size_t i = 0; i < points; i++) {
        limits[i] =
            ams_dnn_encode(&dnn->config->schema->outputs[penalty->output],
                           ams_row(dnn->output_scales, penalty->output), penalty->limits[i]);
        in_reach |= penalty->kind == AMS_PENALTY_LOWER ? limits[i] > 0 : limits[i] < 1;
    }
    penalty->limits = limits;
    return in_reach;
}

static ams_status add_penalties(ams_arena *arena, const ams_dnn *dnn, ams_network_job *job,
                                ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_matrix points, hybrids;
    AMS_TRY(design_of(scratch, dnn, &dnn->domain, &points, err));
    points = ams_constraints_points(scratch, dnn->config->schema, points);
    AMS_TRY(label_points(scratch, &dnn->feature_prior, AMS_LABEL_HYBRIDS, &points, &hybrids, err));
    ams_matrix inputs = ams_dnn_inputs(scratch, dnn, &dnn->features, points, hybrids);
    const size_t *near = ams_network_arrange(scratch, inputs);
    points = ams_matrix_take(scratch, points, near, points.rows);
    inputs = ams_matrix_take(scratch, inputs, near, points.rows);
    const ams_constraints all = ams_constraints_at(
        arena, dnn->config, dnn->workspace, ams_dnn_get_options(dnn->config)->penalties, points);
    for (size_t i = 0; i < all.count; i++)
        if (encode_penalty(arena, dnn, points.rows, &all.penalties[i]))
            all.penalties[job->penalty_count++] = all.penalties[i];
    if (job->penalty_count == 0)
        return AMS_OK;
    job->penalties = all.penalties;
    job->points = ams_matrix_take(arena, inputs, all.order, points.rows);
    const size_t group = ams_dnn_group(dnn, points.at, false);
    job->points_group =
        group == AMS_NO_GROUP ? nullptr : ams_duplicate(arena, &group, 1, sizeof group);
    return AMS_OK;
}

static ams_status prepare_training(ams_arena *arena, ams_dnn_training_state *t, ams_error *err) {
    const ams_dnn *dnn = &t->dnn;
    ams_matrix hybrids;
    AMS_TRY(ams_prior_label(arena, &dnn->feature_prior, AMS_LABEL_HYBRIDS, dnn->x, &hybrids, err));
    ams_dnn_scale_hybrids(dnn, hybrids);
    choose_output_scales(t);
    size_t *group = ams_new(arena, size_t, dnn->x.rows);
    for (size_t i = 0; i < dnn->x.rows; i++)
        group[i] = ams_dnn_group(dnn, ams_row(dnn->x, i), i >= dnn->own);
    t->job = (ams_network_job){.seed = ams_hash_add_text(dnn->training->seed, "training"),
                               .x = ams_dnn_inputs(arena, dnn, &dnn->features, dnn->x, hybrids),
                               .y = ams_dnn_targets(arena, dnn->config, dnn->output_scales, dnn->y),
                               .group = dnn->sources.count > 0 ? group : nullptr};
    t->curves =
        ams_matrix_zeros(arena, dnn->weights.rows, ams_dnn_get_options(dnn->config)->epochs);
    return ams_dnn_get_options(dnn->config)->loss && dnn->x.rows > 0
               ? add_penalties(arena, dnn, &t->job, err)
               : AMS_OK;
}

ams_status ams_dnn_prepare(ams_arena *arena, ams_dnn_training_state *t, ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_dnn *dnn = &t->dnn;
    const ams_model_config *config = dnn->config;
    AMS_TRY(ams_prior_fit(scratch, &dnn->feature_prior, dnn->training, dnn->feature_prior_learned,
                          err));
    ams_prior pretraining_prior = dnn->feature_prior;
    if (ams_dnn_get_options(config)->upd &&
        ams_prior_get_pretraining_kind(config) != pretraining_prior.kind) {
        pretraining_prior.kind = ams_prior_get_pretraining_kind(config);
        double *learned =
            ams_new(scratch, double, ams_prior_size(pretraining_prior.kind, config, dnn->training));
        AMS_TRY(ams_prior_fit(scratch, &pretraining_prior, dnn->training, learned, err));
    }
    AMS_TRY(ams_prior_summarise(&pretraining_prior, dnn->training, dnn->summary, err));
    if (ams_dnn_get_options(config)->upd)
        AMS_TRY(prepare_pretraining(arena, t, &pretraining_prior, err));
    return prepare_training(arena, t, err);
}
