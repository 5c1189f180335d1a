/* Trains or evaluates one network, a tile of rows at a time. */
#include "base/cancellation.h"
#include "numerics/network/arithmetic.h"
#include "numerics/network/patch.h"
#include "numerics/network/penalty.h"

enum { STEPS_PER_STOP_CHECK = 8 };

_Static_assert(LANES <= AMS_MAX_LANES, "a shuffle has room for the spare lanes");

typedef struct {
    const ams_network_training *training;
    const ams_network_job *job;
    ams_tile tile;
    float *gradient; /* [size], padded to whole pairs of vectors */
    adam_moments *moments;
    float *data;       /* [rows][inputs + outputs], and a spare vector */
    ams_lines targets; /* [outputs][capacity], and lines for what lies past a row of the data */
    float **lines;     /* where each column of the data goes */

    ams_penalties penalties;
    ams_patches *patches; /* or else the points go through the tile: */
    ams_lines points;     /* [inputs][points] */
    size_t points_group;
} trainer;

static size_t behaviour_offset(const ams_network_plan *plan, size_t group) {
    return plan->behaviours_offset + group * plan->shape->behaviour;
}

static void set_behaviour(const ams_tile *tile, size_t group, size_t first, size_t columns) {
    const ams_network_shape *shape = tile->plan->shape;
    for (size_t b = 0; b < shape->behaviour; b++) {
        const float value =
            group == AMS_NO_GROUP ? 0 : tile->weights[behaviour_offset(tile->plan, group) + b];
        for (size_t c = first; c < first + columns; c++)
            ams_line(tile->values[0], shape->inputs + b)[c] = value;
    }
}

static void add_behaviour_gradient(const trainer *t, size_t group, size_t first, size_t columns) {
    const ams_network_plan *plan = t->tile.plan;
    for (size_t b = 0; group != AMS_NO_GROUP && b < plan->shape->behaviour; b++)
        for (size_t c = first; c < first + columns; c++)
            t->gradient[behaviour_offset(plan, group) + b] +=
                ams_line(t->tile.deltas[0], plan->shape->inputs + b)[c];
}

static size_t group_of(const ams_network_job *job, size_t row) {
    return job->group ? job->group[row] : AMS_NO_GROUP;
}

/* Spare lanes take the rows that follow, and get no targets. */
static void load_rows(const trainer *t, const size_t *rows, size_t count) {
    const size_t width = t->job->x.cols + t->job->y.cols;
    for (size_t first = 0; first < width; first += LANES) {
        const float *data = t->data + first;
        float *const *lines = t->lines + first;
        for (size_t c = 0; c < count; c += LANES) {
            vec v[LANES];
            foreach (lane, 0, LANES)
                v[lane] = vec_load(data + rows[c + lane] * width);
            vec_transpose(v);
            foreach (lane, 0, LANES)
                vec_store(lines[lane] + c, v[lane]);
        }
    }
    for (size_t c = 0; t->tile.plan->shape->behaviour && c < count; c++)
        set_behaviour(&t->tile, group_of(t->job, rows[c]), c, 1);
}

/* Adds the gradient of half the squared residuals of one tile of rows. */
static void add_rows(const trainer *t, const size_t *rows, size_t count, vec *squares,
                     vec *present) {
    const ams_tile *tile = &t->tile;
    const size_t last = tile->plan->layer_count;
    load_rows(t, rows, count);
    ams_tile_forward(tile, count);
    for (size_t o = 0; o < t->job->y.cols; o++)
        for (size_t c = 0; c < count; c += LANES) {
            const vec target = vec_select(lanes_below(c, count),
                                          vec_load(ams_line(t->targets, o) + c), vec_all(NAN));
            const vec miss =
                residual(vec_load(ams_line(tile->values[last], o) + c), target, present);
            *squares = vec_fma(miss, miss, *squares);
            vec_store(ams_line(tile->deltas[last], o) + c, miss);
        }
    ams_tile_backward(tile, count, t->gradient);
    for (size_t c = 0; tile->plan->shape->behaviour && c < count; c++)
        add_behaviour_gradient(t, group_of(t->job, rows[c]), c, 1);
}

/* Leaves a gradient that is yet to be multiplied by the slope, which takes the whole batch. */
static data_loss data_term(const trainer *t, const size_t *rows, size_t count) {
    vec squares = {0}, present = {0};
    for (size_t first = 0; first < count; first += t->tile.capacity)
        add_rows(t, rows + first, AMS_MIN(t->tile.capacity, count - first), &squares, &present);
    return data_loss_of(t->training->loss, vec_all(vec_sum(squares)), vec_all(vec_sum(present)));
}

/* Each of the other terms adds its gradient and returns its loss. */

static double shrink(const trainer *t, size_t first, size_t count, double l1, double l2) {
    const float *weights = t->tile.weights + first;
    float *gradient = t->gradient + first;
    vec loss = {0};
    for (size_t i = 0; (l1 != 0 || l2 != 0) && i < count; i += LANES) {
        const vec w = vec_where(lanes_below(i, count), vec_load(weights + i));
        vec_store(gradient + i,
                  vec_load(gradient + i) + regularise(w, (float)l1, (float)l2, &loss));
    }
    return vec_sum(loss);
}

static double regularisation_term(const trainer *t) {
    const ams_network_plan *plan = t->tile.plan;
    double loss = shrink(t, plan->behaviours_offset, plan->size - plan->behaviours_offset, 0,
                         t->training->shrinkage);
    if (plan->layer_count > AMS_REGULARISED_LAYER) {
        const ams_layer *layer = &plan->layers[AMS_REGULARISED_LAYER];
        loss += shrink(t, layer->offset, layer->fan_in * layer->fan_out, t->training->l1,
                       t->training->l2);
    }
    return loss;
}

static void predict_points(const trainer *t) {
    const ams_tile *tile = &t->tile;
    const ams_network_plan *plan = tile->plan;
    set_behaviour(tile, t->points_group, 0, tile->capacity);
    for (size_t first = 0; first < t->penalties.points; first += tile->capacity) {
        const size_t count = AMS_MIN(tile->capacity, t->penalties.points - first);
        ams_lines_copy(tile->values[0], ams_lines_from(t->points, first), plan->shape->inputs,
                       count);
        ams_tile_forward(tile, count);
        ams_lines_copy(ams_lines_from(t->penalties.y, first), tile->values[plan->layer_count],
                       plan->shape->outputs, count);
    }
}

/* Fills the tile with those points from `*next` on that a penalty pulls, and returns how many. */
static size_t load_pulled_points(const trainer *t, size_t *next) {
    const ams_tile *tile = &t->tile;
    const ams_network_shape *shape = tile->plan->shape;
    size_t count = 0;
    for (; *next < t->penalties.points && count < tile->capacity; ++*next) {
        const ams_lines pulls = ams_lines_from(t->penalties.gradient, *next);
        bool pulled = false;
        for (size_t o = 0; o < shape->outputs; o++)
            pulled |= *ams_line(pulls, o) != 0;
        if (!pulled)
            continue;
        for (size_t o = 0; o < shape->outputs; o++)
            ams_line(tile->deltas[shape->depth + 1], o)[count] = *ams_line(pulls, o);
        for (size_t i = 0; i < shape->inputs; i++)
            ams_line(tile->values[0], i)[count] = ams_line(t->points, i)[*next];
        count++;
    }
    return count;
}

static double penalty_term(trainer *t) {
    if (t->patches) {
        ams_patches_forward(t->patches, t->tile.weights, t->penalties.y);
        const double loss = ams_penalties_evaluate(&t->penalties);
        ams_patches_backward(t->patches, t->penalties.gradient, t->gradient);
        return loss;
    }
    predict_points(t);
    const double loss = ams_penalties_evaluate(&t->penalties);
    for (size_t next = 0, count; (count = load_pulled_points(t, &next)) > 0;) {
        ams_tile_forward(&t->tile, count);
        ams_tile_backward(&t->tile, count, t->gradient);
        add_behaviour_gradient(t, t->points_group, 0, count);
    }
    return loss;
}

/* Uses up `scale` times the gradient, and leaves it 0. The divider sets the pace, so two vectors
 * share a division. */
static void update(const trainer *t, vec scale, float rate) {
    vec *restrict weights = (vec *)t->tile.weights, *restrict gradient = (vec *)t->gradient;
    adam_moments *restrict moments = t->moments;
    for (size_t i = 0, size = t->tile.plan->size; i * LANES < size; i += 2) {
        vec spread[2];
        foreach (v, 0, 2)
            spread[v] = adam_spread(&moments[i + v], gradient[i + v] * scale);
        const vec shared = -rate / (spread[0] * spread[1]);
        foreach (v, 0, 2) {
            weights[i + v] = vec_fma(moments[i + v].mean * spread[1 - v], shared, weights[i + v]);
            gradient[i + v] = (vec){0};
        }
    }
}

/* Returns the batch's loss before the step. */
static double take_step(trainer *t, const size_t *rows, size_t count, float rate) {
    const ams_network_plan *plan = t->tile.plan;
    const data_loss data = data_term(t, rows, count);
    double loss = data.value[0];
    if (t->training->l1 == 0 && t->training->l2 == 0 && !plan->shape->behaviour &&
        !t->penalties.points) {
        update(t, data.slope, rate);
        return loss;
    }
    float *gradient = t->gradient;
    for (size_t i = 0, size = plan->size; i < size; i += LANES)
        vec_store(gradient + i, vec_load(gradient + i) * data.slope);
    loss += regularisation_term(t);
    if (t->penalties.points)
        loss += penalty_term(t);
    update(t, vec_all(1), rate);
    return loss;
}

static float *join_rows(ams_arena *arena, ams_matrix x, ams_matrix y) {
    float *data = ams_new(arena, float, x.rows *(x.cols + y.cols) + LANES), *next = data;
    for (size_t row = 0; row < x.rows; row++) {
        for (size_t i = 0; i < x.cols; i++)
            *next++ = (float)ams_row(x, row)[i];
        for (size_t i = 0; i < y.cols; i++)
            *next++ = (float)ams_row(y, row)[i];
    }
    return data;
}

static trainer make_trainer(ams_arena *arena, const ams_network_plan *plan,
                            const ams_network_training *training, const ams_network_job *job) {
    const size_t points = job->penalty_count ? job->points.rows : 0, outputs = plan->shape->outputs;
    const size_t batch = AMS_MIN(training->batch, job->x.rows);
    trainer t = {.training = training,
                 .job = job,
                 .tile = ams_tile_create(arena, plan, job->weights, AMS_MAX(batch, points)),
                 .gradient = ams_new(arena, float, plan->size + 2 * LANES),
                 .moments = ams_new(arena, adam_moments, plan->size / LANES + 2)};
    t.tile.blas = true;
    t.data = join_rows(arena, job->x, job->y);
    t.targets = ams_lines_create(arena, outputs + LANES, t.tile.capacity);
    t.lines = ams_new(arena, float *, job->x.cols + outputs + LANES);
    for (size_t i = 0, inputs = job->x.cols; i < inputs + outputs + LANES; i++)
        t.lines[i] = i < inputs ? ams_line(t.tile.values[0], i) : ams_line(t.targets, i - inputs);
    if (points) {
        t.penalties =
            ams_penalties_create(arena, job->penalties, job->penalty_count, points, outputs);
        t.points_group = job->points_group ? *job->points_group : AMS_NO_GROUP;
        t.patches = ams_patches_create(arena, plan, job->points);
        t.points = ams_lines_create(arena, job->points.cols, points);
        for (size_t i = 0; !t.patches && i < points; i++)
            ams_lines_set_column(t.points, i, job->points, i);
    }
    return t;
}

static ams_status train(const ams_network_plan *plan, const ams_network_training *training,
                        const ams_network_job *job, ams_error *err) {
    AMS_SCRATCH(scratch);
    trainer t = make_trainer(scratch, plan, training, job);
    ams_batches batches = ams_batches_start(scratch, job, training);
    adam_clock clock = ADAM_START;
    while (ams_batches_left(&batches)) {
        if (batches.steps % STEPS_PER_STOP_CHECK == 0)
            AMS_TRY(ams_stop_check(err));
        const size_t *rows, count = ams_batches_next(&batches, &rows);
        const float rate = adam_tick(&clock, training->learning_rate);
        ams_batches_record(&batches, take_step(&t, rows, count, rate));
    }
    for (size_t i = 0; i < plan->size; i++)
        job->weights[i] = t.tile.weights[i];
    return AMS_OK;
}

static void predict(const ams_network_plan *plan, const double *weights, size_t group, ams_matrix x,
                    ams_matrix y) {
    AMS_SCRATCH(scratch);
    const ams_tile tile = ams_tile_create(scratch, plan, weights, x.rows);
    set_behaviour(&tile, group, 0, tile.capacity);
    for (size_t first = 0; first < x.rows; first += tile.capacity) {
        const size_t count = AMS_MIN(tile.capacity, x.rows - first);
        for (size_t c = 0; c < count; c++)
            ams_lines_set_column(tile.values[0], c, x, first + c);
        ams_tile_forward(&tile, count);
        for (size_t c = 0; c < count; c++)
            for (size_t o = 0; o < y.cols; o++)
                ams_row(y, first + c)[o] = ams_line(tile.values[plan->layer_count], o)[c];
    }
}

const ams_rows_kernel AMS_KERNEL(ams_network_by_rows) = {train, predict, ams_penalties_value};
