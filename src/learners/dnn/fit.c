/* Trains many training sets' networks together: first those that need pre-training, and then all.
 */
#include <math.h>
#include <string.h>

#include "base/cancellation.h"
#include "learners/dnn/dnn.h"

/* Re-expresses the last layer, so that it predicts the same values on the measurements' scale. */
static void rescale_last_layer(const ams_dnn_training_state *t, double *weights) {
    const ams_matrix layer = ams_network_layer(&t->dnn.shape, weights, t->dnn.shape.depth);
    for (size_t j = 0; j < layer.cols; j++) {
        const double *from = ams_row(t->prior_scales, j), *to = ams_row(t->dnn.output_scales, j);
        if (isnan(from[AMS_ORIGIN]) || isnan(to[AMS_ORIGIN]))
            continue;
        for (size_t i = 0; i < layer.rows; i++)
            ams_row(layer, i)[j] *= from[AMS_WIDTH] / to[AMS_WIDTH];
        ams_row(layer, layer.rows - 1)[j] += (from[AMS_ORIGIN] - to[AMS_ORIGIN]) / to[AMS_WIDTH];
    }
}

/* The behaviour inputs keep their random weights: at zero, neither they nor the vectors
 * would move. */
static void transfer(const ams_dnn_training_state *t, size_t member) {
    const ams_network_shape *shape = &t->dnn.shape;
    double *weights = ams_row(t->dnn.weights, member);
    for (size_t layer = !ams_dnn_keeps_first_layer(&t->dnn); layer <= shape->depth; layer++) {
        const ams_matrix from =
            ams_network_layer(&t->prior_shape, ams_row(t->pretrained, member), layer);
        const ams_matrix to = ams_network_layer(shape, weights, layer);
        const size_t row_bytes = to.cols * sizeof *to.at;
        memcpy(to.at, from.at, (from.rows - 1) * row_bytes);
        memcpy(ams_row(to, to.rows - 1), ams_row(from, from.rows - 1), row_bytes);
        if (layer == 0) {
            const size_t features = t->dnn.features.count;
            memset(ams_row(to, features), 0, (shape->inputs - features) * row_bytes);
        }
    }
    rescale_last_layer(t, weights);
}

typedef struct {
    ams_network_shape *shapes;
    ams_network_job *jobs;
    size_t count;
} queue;

/* Returns the member's own job, with fresh weights. */
static ams_network_job *enqueue(queue *q, const ams_network_shape *shape, ams_network_job job,
                                ams_matrix weights, size_t member) {
    job.seed = ams_hash_add(job.seed, member);
    job.weights = ams_row(weights, member);
    ams_network_initialise(shape, ams_hash_add_text(job.seed, "weights"), job.weights);
    q->shapes[q->count] = *shape;
    q->jobs[q->count] = job;
    return &q->jobs[q->count++];
}

/* Lessons may differ in their inputs and groups, and only networks of one shape train together. */
static ams_status train(queue *q, const ams_network_training *training, ams_isa isa,
                        ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_network_job *alike = ams_new(scratch, ams_network_job, q->count);
    while (q->count > 0) {
        const ams_network_shape shape = q->shapes[0];
        size_t taken = 0, left = 0;
        for (size_t i = 0; i < q->count; i++)
            if (q->shapes[i].inputs == shape.inputs && q->shapes[i].groups == shape.groups) {
                alike[taken++] = q->jobs[i];
            } else {
                q->shapes[left] = q->shapes[i];
                q->jobs[left++] = q->jobs[i];
            }
        q->count = left;
        AMS_TRY(ams_network_train(&shape, training, alike, taken, isa, err));
    }
    return AMS_OK;
}

static ams_status pretrain(queue *q, ams_dnn_training_state *training_states, size_t count,
                           ams_error *err) {
    for (ams_dnn_training_state *t = training_states; t < training_states + count; t++) {
        for (const ams_dnn_training_state *earlier = training_states; earlier < t && !t->remembered;
             earlier++)
            if (earlier->prior_hash == t->prior_hash) {
                t->pretrained = earlier->pretrained;
                t->remembered = true;
            }
        for (size_t member = 0; !t->remembered && member < t->pretrained.rows; member++)
            enqueue(q, &t->prior_shape, t->prior_job, t->pretrained, member);
    }
    const ams_workspace *workspace = training_states->dnn.workspace;
    const ams_network_options *o = ams_dnn_get_options(training_states->dnn.config);
    const ams_network_training training = {(ams_loss)o->loss_function,
                                           o->pretrain_epochs,
                                           o->pretrain_batch,
                                           o->pretrain_learning_rate,
                                           o->l1,
                                           o->l2,
                                           0};
    AMS_TRY(train(q, &training, workspace->isa, err));
    for (const ams_dnn_training_state *t = training_states; t < training_states + count; t++)
        if (!t->remembered)
            ams_cache_put(workspace->cache, t->prior_hash, t->pretrained.at,
                          t->pretrained.rows * t->pretrained.cols);
    return AMS_OK;
}

static ams_status fine_tune(queue *q, const ams_dnn_training_state *training_states, size_t count,
                            ams_error *err) {
    const ams_model_config *config = training_states->dnn.config;
    const ams_network_options *o = ams_dnn_get_options(config);
    for (const ams_dnn_training_state *t = training_states; t < training_states + count; t++)
        for (size_t member = 0; member < o->ensemble; member++) {
            enqueue(q, &t->dnn.shape, t->job, t->dnn.weights, member)->curve =
                ams_row(t->curves, member);
            if (ams_dnn_get_options(config)->upd)
                transfer(t, member);
        }
    const ams_network_training training = {(ams_loss)o->loss_function, o->epochs, o->batch,
                                           o->learning_rate,           o->l1,     o->l2,
                                           o->behaviour_shrinkage};
    return train(q, &training, training_states->dnn.workspace->isa, err);
}

static ams_status finish(const ams_dnn_training_state *t, double *curve, ams_error *err) {
    const ams_matrix weights = t->dnn.weights;
    for (size_t i = 0; i < weights.rows * weights.cols; i++)
        if (!isfinite(weights.at[i]))
            return ams_fail(err, AMS_FAILED, "the training diverged: lower the learning rate");
    for (size_t epoch = 0; curve && epoch < t->curves.cols; epoch++)
        curve[epoch] = ams_matrix_stats(t->curves, epoch).mean;
    return AMS_OK;
}

ams_status ams_dnn_fit(const ams_model_config *config, ams_workspace *workspace, ams_fit *fits,
                       size_t count, ams_error *err) {
    if (count == 0)
        return AMS_OK;
    AMS_SCRATCH(scratch);
    ams_dnn_training_state *training_states = ams_new(scratch, ams_dnn_training_state, count);
    for (size_t i = 0; i < count; i++) {
        AMS_TRY(ams_stop_check(err));
        training_states[i].dnn =
            ams_dnn_plan(scratch, config, workspace, &fits[i].training, fits[i].learned);
        AMS_TRY(ams_dnn_prepare(scratch, &training_states[i], err));
    }
    const size_t networks = count * ams_dnn_get_options(config)->ensemble;
    queue q = {ams_new(scratch, ams_network_shape, networks),
               ams_new(scratch, ams_network_job, networks), 0};
    if (ams_dnn_get_options(config)->upd)
        AMS_TRY(pretrain(&q, training_states, count, err));
    AMS_TRY(fine_tune(&q, training_states, count, err));
    for (size_t i = 0; i < count; i++)
        AMS_TRY(finish(&training_states[i], fits[i].curve, err));
    return AMS_OK;
}
