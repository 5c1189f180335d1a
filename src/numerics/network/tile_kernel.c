/* The three matrix products of a dense layer, blocked to fit sixteen registers. */
#include <cblas.h>

#include "numerics/network/arithmetic.h"
#include "numerics/network/tile.h"

/* Units on both sides of a layer, from which it goes to BLAS. On an AVX-512 processor newer than
 * itself, OpenBLAS falls back to AVX2, so there a layer stays here until it outgrows the cache. */
enum { WIDE = LANES == 16 ? 768 : 192 };

enum {
    NARROW_COLUMNS = 128, /* in a tile, or WIDE_COLUMNS if any layer is wide */
    WIDE_COLUMNS = 256,
    STRIDE = WIDE_COLUMNS + 16, /* of every tile, so that addresses are constants */
    UNIT_BLOCK = 6,             /* times two vectors of columns */
    INPUT_BLOCK = 3,            /* times OUTPUT_BLOCK, of a weight gradient */
    OUTPUT_BLOCK = 4,
    SHORT_COLUMNS = 8 * LANES, /* up to which a dot product is mostly the sum across its lanes */
};

static bool is_wide(const ams_layer *layer) {
    return layer->fan_in >= WIDE && layer->fan_out >= WIDE;
}

ams_tile ams_tile_create(ams_arena *arena, const ams_network_plan *plan, const double *weights,
                         size_t columns) {
    size_t capacity = NARROW_COLUMNS;
    for (size_t l = 0; l < plan->layer_count; l++)
        if (is_wide(&plan->layers[l]))
            capacity = WIDE_COLUMNS;
    const ams_tile tile = {.plan = plan,
                           .weights = ams_new(arena, float, plan->size + 2 * LANES),
                           .capacity = AMS_MIN(capacity, round_up(columns, COLUMN_BLOCK)),
                           .values = ams_new(arena, ams_lines, plan->layer_count + 1),
                           .deltas = ams_new(arena, ams_lines, plan->layer_count + 1)};
    for (size_t i = 0; i < plan->size; i++)
        tile.weights[i] = (float)weights[i];
    for (size_t l = 0; l <= plan->layer_count; l++) {
        const size_t width = l ? plan->layers[l - 1].fan_out : plan->layers[0].fan_in;
        tile.values[l] = (ams_lines){ams_new(arena, float, (width + 1) * STRIDE), STRIDE};
        tile.deltas[l] = (ams_lines){ams_new(arena, float, width *STRIDE), STRIDE};
        for (size_t c = 0; c < tile.capacity; c++)
            ams_line(tile.values[l], width)[c] = 1;
    }
    return tile;
}

/* Going forward, line u of `out` is the activation of the sum over k of w[k][u] times line k of
 * `in`, plus the bias w[terms][u]. Going back, it is the sum of w[u][k] times line k, carried
 * through the activation that gave `values`. */
typedef struct {
    bool forward;
    ams_activation activation;
    size_t units, terms, columns;
    const float *w, *in, *values;
    float *out;
} product;

INLINE vec finish(product p, ams_activation activation, size_t at, vec sum) {
    return p.forward ? activate(activation, sum)
                     : through(activation, vec_load(p.values + at), sum);
}

/* Sums are finished while in registers, unless the activation needs those registers. */
INLINE bool finishes_in_registers(product p, ams_activation activation) {
    return !p.forward || activation == AMS_RELU;
}

INLINE void multiply_block(product p, size_t first, size_t units, size_t column, size_t vectors) {
    const size_t unit_step = p.forward ? 1 : p.terms, k_step = p.forward ? p.units : 1;
    const float *w = p.w + first * unit_step, *in = p.in + column;
    vec sum[UNIT_BLOCK][4];
    foreach (u, 0, units)
        foreach (v, 0, vectors)
            sum[u][v] = vec_all(p.forward ? w[p.terms * k_step + u] : 0);
    for (const float *end = in + p.terms * STRIDE; in < end; w += k_step, in += STRIDE)
        foreach (u, 0, units)
            foreach (v, 0, vectors)
                sum[u][v] = vec_fma(vec_all(w[u * unit_step]), vec_load(in + v * LANES), sum[u][v]);
    const size_t at = first * STRIDE + column;
    foreach (kind, 0, AMS_LINEAR)
        if (p.activation == kind && finishes_in_registers(p, kind))
            foreach (u, 0, units)
                foreach (v, 0, vectors)
                    sum[u][v] = finish(p, kind, at + u * STRIDE + v * LANES, sum[u][v]);
    foreach (u, 0, units)
        foreach (v, 0, vectors)
            vec_store(p.out + at + u * STRIDE + v * LANES, sum[u][v]);
}

/* It takes eight sums at once to keep the multipliers busy, so few units take more columns. */
INLINE void multiply_units(product p, size_t first, size_t units) {
    size_t c = 0;
    for (; units <= 2 && c + 4 * LANES <= p.columns; c += 4 * LANES)
        multiply_block(p, first, units, c, 4);
    for (; c < p.columns; c += 2 * LANES)
        multiply_block(p, first, units, c, 2);
}

/* The last two blocks share evenly. */
INLINE size_t next_block(size_t units_left) {
    return units_left <= UNIT_BLOCK ? units_left : AMS_MIN(UNIT_BLOCK, (units_left + 1) / 2);
}

INLINE void multiply_in_blocks(product p) {
    for (size_t first = 0, units; first < p.units; first += units) {
        units = next_block(p.units - first);
        foreach (constant, 1, UNIT_BLOCK + 1)
            if (units == constant)
                multiply_units(p, first, constant);
    }
}

INLINE void finish_all(product p, ams_activation activation) {
    for (size_t c = 0; c < p.columns; c += COLUMN_BLOCK)
        for (size_t at = c; at < p.units * STRIDE; at += STRIDE) {
            vec done[2];
            foreach (v, 0, 2)
                done[v] = finish(p, activation, at + v * LANES, vec_load(p.out + at + v * LANES));
            foreach (v, 0, 2)
                vec_store(p.out + at + v * LANES, done[v]);
        }
}

INLINE void multiply(product p, bool blas) {
    const int units = (int)p.units, terms = (int)p.terms;
    if (!blas)
        multiply_in_blocks(p);
    else if (p.forward) /* the biases meet the line of ones */
        cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, units, (int)p.columns, terms + 1, 1,
                    p.w, units, p.in, STRIDE, 0, p.out, STRIDE);
    else
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, units, (int)p.columns, terms, 1, p.w,
                    terms, p.in, STRIDE, 0, p.out, STRIDE);
    foreach (kind, 0, AMS_LINEAR)
        if (p.activation == kind && (blas || !finishes_in_registers(p, kind)))
            finish_all(p, kind);
}

static bool uses_blas(const ams_tile *tile, const ams_layer *layer) {
    return tile->blas && is_wide(layer);
}

void ams_tile_forward(const ams_tile *tile, size_t columns) {
    for (size_t l = 0; l < tile->plan->layer_count; l++) {
        const ams_layer *layer = &tile->plan->layers[l];
        multiply((product){.forward = true,
                           .activation = layer->activation,
                           .units = layer->fan_out,
                           .terms = layer->fan_in,
                           .columns = round_up(columns, COLUMN_BLOCK),
                           .w = tile->weights + layer->offset,
                           .in = tile->values[l].at,
                           .out = tile->values[l + 1].at},
                 uses_blas(tile, layer));
    }
}

/* Fills the deltas of layer l's inputs, from number `first` on. */
static void carry_back(const ams_tile *tile, size_t l, size_t first, size_t columns) {
    const ams_layer *layer = &tile->plan->layers[l];
    multiply((product){.activation = l ? layer[-1].activation : AMS_LINEAR,
                       .units = layer->fan_in - first,
                       .terms = layer->fan_out,
                       .columns = round_up(columns, COLUMN_BLOCK),
                       .w = tile->weights + layer->offset + first * layer->fan_out,
                       .in = tile->deltas[l + 1].at,
                       .values = ams_line(tile->values[l], first),
                       .out = ams_line(tile->deltas[l], first)},
             uses_blas(tile, layer));
}

/* gradient[i][j] gains the dot product of line i of `values` and line j of `deltas`. */
typedef struct {
    const float *values, *deltas;
    float *gradient;
    size_t fan_out, columns;
} dots;

INLINE void add_dots_block(dots d, size_t inputs, size_t first_output, size_t outputs) {
    const float *deltas = d.deltas + first_output * STRIDE;
    vec sum[INPUT_BLOCK][OUTPUT_BLOCK];
    foreach (j, 0, OUTPUT_BLOCK)
        foreach (i, 0, inputs)
            sum[i][j] = j < outputs
                            ? vec_load(d.values + i * STRIDE) * vec_load(deltas + j * STRIDE)
                            : (vec){0};
    for (size_t c = LANES; c < d.columns; c += LANES)
        foreach (j, 0, outputs)
            foreach (i, 0, inputs)
                sum[i][j] = vec_fma(vec_load(d.values + i * STRIDE + c),
                                    vec_load(deltas + j * STRIDE + c), sum[i][j]);
    foreach (i, 0, inputs) {
        const quad sums = vec_sums(sum[i][0], sum[i][1], sum[i][2], sum[i][3]);
        float *gradient = d.gradient + i * d.fan_out + first_output;
        if (outputs == OUTPUT_BLOCK)
            *(loose_quad *)gradient += sums;
        else
            foreach (j, 0, outputs)
                gradient[j] += sums[j];
    }
}

INLINE void add_dots(dots d, size_t first_input, size_t inputs) {
    d.values += first_input * STRIDE;
    d.gradient += first_input * d.fan_out;
    size_t j = 0;
    for (; j + OUTPUT_BLOCK <= d.fan_out; j += OUTPUT_BLOCK)
        add_dots_block(d, inputs, j, OUTPUT_BLOCK);
    foreach (rest, 1, OUTPUT_BLOCK)
        if (d.fan_out - j == rest)
            add_dots_block(d, inputs, j, rest);
}

/* The deltas of two vectors of outputs, in one column. */
typedef struct {
    vec half[2];
} column_deltas;

INLINE void add_outer_block(dots d, const column_deltas *deltas, size_t first_input,
                            size_t inputs) {
    const float *values = d.values + first_input * STRIDE;
    float *gradient = d.gradient + first_input * d.fan_out;
    vec sum[UNIT_BLOCK][2];
    foreach (i, 0, inputs)
        foreach (v, 0, 2)
            sum[i][v] = vec_load(gradient + i * d.fan_out + v * LANES);
    for (size_t c = 0; c < d.columns; c++)
        foreach (i, 0, inputs)
            foreach (v, 0, 2)
                sum[i][v] = vec_fma(vec_all(values[i * STRIDE + c]), deltas[c].half[v], sum[i][v]);
    foreach (i, 0, inputs)
        foreach (v, 0, 2)
            vec_store(gradient + i * d.fan_out + v * LANES, sum[i][v]);
}

/* The same sums for two vectors of outputs, turned to lie along the lanes. */
static void add_outer_products(dots d, size_t fan_in, size_t first_output) {
    d.gradient += first_output;
    float *biases = d.gradient + fan_in * d.fan_out;
    column_deltas deltas[SHORT_COLUMNS];
    for (size_t c = 0; c < d.columns; c += LANES)
        foreach (v, 0, 2) {
            vec square[LANES];
            foreach (j, 0, LANES)
                square[j] = vec_load(d.deltas + (first_output + v * LANES + j) * STRIDE + c);
            vec_transpose(square);
            vec sum = square[0];
            foreach (j, 1, LANES)
                sum += square[j];
            vec_store(biases + v * LANES, vec_load(biases + v * LANES) + sum);
            foreach (j, 0, LANES)
                deltas[c + j].half[v] = square[j];
        }
    for (size_t first = 0, inputs; first < fan_in; first += inputs) {
        inputs = next_block(fan_in - first);
        foreach (constant, 1, UNIT_BLOCK + 1)
            if (inputs == constant)
                add_outer_block(d, deltas, first, constant);
    }
}

static void add_gradient(const ams_tile *tile, size_t l, size_t columns, float *gradient) {
    const ams_layer *layer = &tile->plan->layers[l];
    const dots d = {tile->values[l].at, tile->deltas[l + 1].at, gradient + layer->offset,
                    layer->fan_out, columns};
    const size_t inputs = layer->fan_in + 1;
    if (uses_blas(tile, layer)) {
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)inputs, (int)d.fan_out,
                    (int)columns, 1, d.values, STRIDE, d.deltas, STRIDE, 1, d.gradient,
                    (int)d.fan_out);
        return;
    }
    if (columns <= SHORT_COLUMNS && d.fan_out % (2 * LANES) == 0) {
        for (size_t first = 0; first < d.fan_out; first += 2 * LANES)
            add_outer_products(d, layer->fan_in, first);
        return;
    }
    if (d.fan_out == 1) { /* as one input to many outputs, whose lanes are summed four at once */
        add_dots((dots){d.deltas, d.values, d.gradient, inputs, columns}, 0, 1);
        return;
    }
    size_t i = 0;
    for (; i + INPUT_BLOCK <= inputs; i += INPUT_BLOCK)
        add_dots(d, i, INPUT_BLOCK);
    foreach (rest, 1, INPUT_BLOCK)
        if (inputs - i == rest)
            add_dots(d, i, rest);
}

void ams_tile_backward(const ams_tile *tile, size_t columns, float *gradient) {
    const ams_network_shape *shape = tile->plan->shape;
    const size_t last = tile->plan->layer_count;
    for (size_t o = 0; o < shape->outputs; o++)
        for (size_t c = 0; c < round_up(columns, COLUMN_BLOCK); c += LANES) {
            float *delta = ams_line(tile->deltas[last], o) + c;
            const vec value = vec_load(ams_line(tile->values[last], o) + c);
            vec_store(delta, vec_where(lanes_below(c, columns),
                                       through(shape->output_activation, value, vec_load(delta))));
        }
    for (size_t l = last; l-- > 0;) {
        add_gradient(tile, l, columns, gradient);
        if (l > 0 || shape->behaviour > 0)
            carry_back(tile, l, l ? 0 : shape->inputs, columns);
    }
}
