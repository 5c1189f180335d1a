/* Trains a network in each lane: every weight is a vector, and no operation crosses lanes. */
#include "base/cancellation.h"
#include "numerics/network/arithmetic.h"
#include "numerics/network/plan.h"

enum { UNIT_BLOCK = 5, STEPS_PER_STOP_CHECK = 64 };

/* One unit's values for two rows of the batch. */
typedef struct {
    vec row[2];
} duo;

typedef struct {
    const ams_network_plan *plan;
    const ams_network_training *training;
    ams_batches batches[LANES];
    size_t duos; /* in a batch; rows that a lane lacks have no targets */
    vec *weights;
    adam_moments *moments;
    duo **values; /* [layers + 1] of [duos][width + 1]: the inputs of each layer, and a 1 */
    duo **deltas; /* the same: the loss's gradient before each activation */
    duo *targets; /* [duos][outputs] */
} team;

/* out[u] = start[u] + the sum over k of in[k] w[k * k_step + u * unit_step] */
typedef struct {
    const vec *w, *start;
    size_t terms, k_step, unit_step;
    const duo *in;
    duo *out;
} product;

INLINE void multiply_block(product p, size_t first, size_t units) {
    duo sum[UNIT_BLOCK];
    foreach (u, 0, units)
        sum[u].row[0] = sum[u].row[1] = p.start ? p.start[first + u] : (vec){0};
    const vec *w = p.w + first * p.unit_step;
    for (size_t k = 0; k < p.terms; k++, w += p.k_step)
        foreach (u, 0, units)
            foreach (r, 0, 2)
                sum[u].row[r] = vec_fma(p.in[k].row[r], w[u * p.unit_step], sum[u].row[r]);
    foreach (u, 0, units)
        foreach (r, 0, 2)
            p.out[first + u].row[r] = sum[u].row[r];
}

INLINE void multiply(product p, size_t units) {
    size_t u = 0;
    for (; u + UNIT_BLOCK <= units; u += UNIT_BLOCK)
        multiply_block(p, u, UNIT_BLOCK);
    for (; u + 2 <= units; u += 2)
        multiply_block(p, u, 2);
    if (u < units)
        multiply_block(p, u, 1);
}

static void forward(const team *t, size_t l) {
    const ams_layer layer = t->plan->layers[l];
    const vec *w = t->weights + layer.offset;
    for (size_t d = 0; d < t->duos; d++) {
        duo *out = t->values[l + 1] + d * (layer.fan_out + 1);
        multiply((product){w, w + layer.fan_in * layer.fan_out, layer.fan_in, layer.fan_out, 1,
                           t->values[l] + d * (layer.fan_in + 1), out},
                 layer.fan_out);
        for (size_t u = 0; u < layer.fan_out; u++)
            foreach (r, 0, 2)
                out[u].row[r] = activate(layer.activation, out[u].row[r]);
    }
}

/* Carries the deltas from a layer's outputs to its inputs. */
static void backward(const team *t, size_t l) {
    const ams_layer layer = t->plan->layers[l];
    const ams_activation activation = t->plan->layers[l - 1].activation;
    for (size_t d = 0; d < t->duos; d++) {
        const duo *values = t->values[l] + d * (layer.fan_in + 1);
        duo *out = t->deltas[l] + d * (layer.fan_in + 1);
        multiply((product){t->weights + layer.offset, nullptr, layer.fan_out, 1, layer.fan_out,
                           t->deltas[l + 1] + d * (layer.fan_out + 1), out},
                 layer.fan_in);
        for (size_t u = 0; u < layer.fan_in; u++)
            foreach (r, 0, 2)
                out[u].row[r] = through(activation, values[u].row[r], out[u].row[r]);
    }
}

/* Sets the outputs' deltas, and returns the loss. */
static vec compare(const team *t) {
    const size_t last = t->plan->layer_count, outputs = t->plan->shape->outputs;
    const duo *values = t->values[last];
    duo *deltas = t->deltas[last];
    vec squares = {0}, present = {0};
    for (size_t d = 0; d < t->duos; d++)
        for (size_t o = 0, at = d * (outputs + 1); o < outputs; o++, at++)
            foreach (r, 0, 2) {
                const vec miss =
                    residual(values[at].row[r], t->targets[d * outputs + o].row[r], &present);
                squares = vec_fma(miss, miss, squares);
                deltas[at].row[r] =
                    through(t->plan->shape->output_activation, values[at].row[r], miss);
            }
    const data_loss loss = data_loss_of(t->training->loss, squares, present);
    for (size_t at = 0; at < t->duos * (outputs + 1); at++)
        foreach (r, 0, 2)
            deltas[at].row[r] *= loss.slope;
    return loss.value;
}

/* Each gradient goes straight into Adam, whose divisions then hide the cost of the next one.
 * Returns the layer's regularisation loss. */
INLINE vec update(const team *t, size_t l, size_t duos, float rate) {
    const ams_layer layer = t->plan->layers[l];
    const float l1 = (float)t->training->l1, l2 = (float)t->training->l2;
    const duo *values = t->values[l], *deltas = t->deltas[l + 1];
    vec *restrict w = t->weights + layer.offset, loss = {0};
    adam_moments *restrict moments = t->moments + layer.offset;
    for (size_t i = 0; i <= layer.fan_in; i++) {
        const bool regularised = l == AMS_REGULARISED_LAYER && i < layer.fan_in;
        for (size_t j = 0; j < layer.fan_out; j++, w++, moments++) {
            vec gradient = regularised ? regularise(*w, l1, l2, &loss) : (vec){0};
            for (size_t d = 0; d < duos; d++)
                foreach (r, 0, 2)
                    gradient = vec_fma(values[d * (layer.fan_in + 1) + i].row[r],
                                       deltas[d * (layer.fan_out + 1) + j].row[r], gradient);
            const vec spread = adam_spread(moments, gradient);
            *w = vec_fma(vec_all(-rate), moments->mean / spread, *w);
        }
    }
    return loss;
}

static vec step(const team *t, float rate) {
    for (size_t l = 0; l < t->plan->layer_count; l++)
        forward(t, l);
    vec loss = compare(t);
    for (size_t l = t->plan->layer_count; l-- > 0;) {
        if (l > 0)
            backward(t, l);
        loss += t->duos == 1 ? update(t, l, 1, rate) : update(t, l, t->duos, rate);
    }
    return loss;
}

static void load_batch(team *t, size_t lane) {
    const ams_matrix x = t->batches[lane].job->x, y = t->batches[lane].job->y;
    const size_t *rows, count = ams_batches_next(&t->batches[lane], &rows);
    for (size_t r = 0; r < 2 * t->duos; r++) {
        const size_t row = rows[r < count ? r : 0];
        duo *inputs = t->values[0] + r / 2 * (x.cols + 1), *targets = t->targets + r / 2 * y.cols;
        for (size_t i = 0; i < x.cols; i++)
            inputs[i].row[r % 2][lane] = (float)ams_row(x, row)[i];
        for (size_t o = 0; o < y.cols; o++)
            targets[o].row[r % 2][lane] = r < count ? (float)ams_row(y, row)[o] : NAN;
    }
}

static void allocate(ams_arena *arena, team *t) {
    const ams_network_plan *plan = t->plan;
    t->weights = ams_new(arena, vec, plan->size);
    t->moments = ams_new(arena, adam_moments, plan->size);
    t->values = ams_new(arena, duo *, plan->layer_count + 1);
    t->deltas = ams_new(arena, duo *, plan->layer_count + 1);
    t->targets = ams_new(arena, duo, t->duos * plan->shape->outputs);
    for (size_t l = 0; l <= plan->layer_count; l++) {
        const size_t width = l ? plan->layers[l - 1].fan_out : plan->shape->inputs;
        t->values[l] = ams_new(arena, duo, t->duos * (width + 1));
        t->deltas[l] = ams_new(arena, duo, t->duos * (width + 1));
        for (size_t d = 0; d < t->duos; d++)
            t->values[l][d * (width + 1) + width] = (duo){{vec_all(1), vec_all(1)}};
    }
}

/* Returns whether the lane has more steps to take. If not, its result goes to its job, and it idles
 * along with the rest. */
static bool end_step(team *t, size_t lane, float loss) {
    ams_batches *batches = &t->batches[lane];
    if (!ams_batches_left(batches))
        return false;
    ams_batches_record(batches, loss);
    if (ams_batches_left(batches))
        return true;
    for (size_t i = 0; i < t->plan->size; i++)
        batches->job->weights[i] = t->weights[i][lane];
    return false;
}

static ams_status train(const ams_network_plan *plan, const ams_network_training *training,
                        const ams_network_job *const *jobs, size_t count, ams_error *err) {
    AMS_SCRATCH(scratch);
    team t = {.plan = plan, .training = training, .duos = (training->batch + 1) / 2};
    allocate(scratch, &t);
    for (size_t lane = 0; lane < count; lane++) {
        t.batches[lane] = ams_batches_start(scratch, jobs[lane], training);
        for (size_t i = 0; i < plan->size; i++)
            t.weights[i][lane] = (float)jobs[lane]->weights[i];
    }
    adam_clock clock = ADAM_START;
    for (size_t steps = 0, busy = count; busy > 0; steps++) {
        if (steps % STEPS_PER_STOP_CHECK == 0)
            AMS_TRY(ams_stop_check(err));
        for (size_t lane = 0; lane < count; lane++)
            if (ams_batches_left(&t.batches[lane]))
                load_batch(&t, lane);
        const vec loss = step(&t, adam_tick(&clock, training->learning_rate));
        busy = 0;
        for (size_t lane = 0; lane < count; lane++)
            busy += end_step(&t, lane, loss[lane]);
    }
    return AMS_OK;
}

const ams_lanes_kernel AMS_KERNEL(ams_network_by_lanes) = {LANES, train};
