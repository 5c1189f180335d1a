/* Back-propagates through each folded network, and then through the folding. */
#include <string.h>

#include "numerics/network/arithmetic.h"
#include "numerics/network/patch_layout.h"

/* Copies the pulls on the outputs that have any, and marks only those as bent. */
static void load_pulls(const ams_patches *self, fold *last, ams_lines pulls) {
    line *deltas = &self->deltas[last->terms];
    last->bent = 0;
    for (size_t o = 0; o < self->plan->shape->outputs; o++) {
        ivec any = {0};
        foreach (v, 0, AMS_PATCH_POINTS / LANES) {
            deltas->at[v] = vec_load(ams_line(pulls, o) + v * LANES);
            any |= (ivec)deltas->at[v];
        }
        const bool pulled = ivec_bits(any != 0);
        last->bent |= (uint32_t)pulled << o;
        deltas += pulled;
    }
}

/* The deltas of a term of fold `f`, from those of all later folds, up to `end`. */
INLINE void carry_back(const patch *p, const fold *f, const fold *end, size_t term, line *deltas) {
    for (size_t first = 0; first < AMS_PATCH_POINTS / LANES; first += BLOCK) {
        vec sum[BLOCK];
        foreach (v, 0, BLOCK)
            sum[v] = (vec){0};
        const line *from = &deltas[f[1].terms];
        for (const fold *later = f + 1; later < end; later++)
            foreach_bit (u, later->bent) {
                foreach (v, 0, BLOCK)
                    sum[v] =
                        vec_fma(vec_all(later->forms[term].of[u]), from->at[first + v], sum[v]);
                from++;
            }
        foreach (v, 0, BLOCK)
            deltas[term].at[first + v] = through(AMS_RELU, p->values[term].at[first + v], sum[v]);
    }
}

/* The dot products of a line of deltas with up to four terms, of which the first may be the 1. */
INLINE void sum_some_slopes(const line *values, size_t count, bool constant, const line *deltas,
                            size_t unit, row *slopes) {
    vec sum[4][2] = {0};
    foreach (v, 0, AMS_PATCH_POINTS / LANES)
        foreach (t, 0, count)
            sum[t][v % 2] = constant && t == 0
                                ? deltas->at[v] + sum[t][v % 2]
                                : vec_fma(deltas->at[v], values[t].at[v], sum[t][v % 2]);
    const quad sums = vec_sums(sum[0][0] + sum[0][1], sum[1][0] + sum[1][1], sum[2][0] + sum[2][1],
                               sum[3][0] + sum[3][1]);
    foreach (t, 0, count)
        slopes[t].of[unit] = sums[t];
}

/* A bent unit's slopes are the dot products of its deltas with the terms. */
INLINE void sum_slopes(const patch *p, size_t terms, const line *deltas, size_t unit, row *slopes) {
    foreach (count, 1, 5)
        if (AMS_MIN(terms, 4) == count)
            sum_some_slopes(p->values, count, true, deltas, unit, slopes);
    for (size_t first = 4; first < terms; first += 4)
        foreach (count, 1, 5)
            if (AMS_MIN(terms - first, 4) == count)
                sum_some_slopes(p->values + first, count, false, deltas, unit, slopes + first);
}

INLINE void add_row(row *to, const row *from, size_t vectors) {
    foreach (v, 0, vectors)
        to->at[v] += from->at[v];
}

/* Undoes make_forms: from a layer's slopes to its weights' gradient, and to the slopes of the units
 * before it that are always on. */
INLINE void unfold(const fold *f, const padded_layer *padded, const ams_layer *layer, bool first,
                   size_t vectors) {
    const row *slopes = padded->slopes;
    add_row(&padded->gradient[layer->fan_in], &slopes[0], vectors);
    if (first) {
        for (size_t i = 0; i < layer->fan_in; i++)
            add_row(&padded->gradient[i], &slopes[1 + i], vectors);
        return;
    }
    const fold *before = f - 1;
    const row *own = &slopes[before->terms];
    foreach_bit (u, before->bent)
        add_row(&padded->gradient[u], own++, vectors);
    foreach_bit (u, before->on) {
        row sum;
        foreach (v, 0, vectors)
            sum.at[v] = padded->gradient[u].at[v];
        for (size_t t = 0; t < before->terms; t++)
            foreach (v, 0, vectors)
                sum.at[v] = vec_fma(vec_all(before->forms[t].of[u]), slopes[t].at[v], sum.at[v]);
        foreach (v, 0, vectors)
            padded->gradient[u].at[v] = sum.at[v];
    }
    row *earlier = padded[-1].slopes;
    multiply(earlier, slopes, before->terms, f->on | f->bent, padded->transposed, vectors);
    foreach (v, 0, vectors) {
        const ivec on = ((int32_t)(before->on >> v * LANES) & (1 << LANE_NUMBERS)) != 0;
        for (size_t t = 0; t < before->terms; t++)
            earlier[t].at[v] = vec_where(on, earlier[t].at[v]);
    }
}

INLINE void backward(const ams_patches *self, const patch *p, size_t vectors) {
    const size_t count = self->plan->layer_count;
    row *slopes = self->layers[count - 1].slopes;
    for (size_t t = 0; t < p->folds[count - 1].terms; t++)
        foreach (v, 0, vectors)
            slopes[t].at[v] = (vec){0};
    for (size_t l = count; l-- > 0;) {
        const fold *f = &p->folds[l];
        size_t term = f->terms;
        foreach_bit (u, f->bent) {
            if (l + 1 < count)
                carry_back(p, f, p->folds + count, term, self->deltas);
            sum_slopes(p, f->terms, &self->deltas[term++], u, self->layers[l].slopes);
        }
        unfold(f, &self->layers[l], &self->plan->layers[l], l == 0, vectors);
    }
}

static void hand_over(const ams_patches *self, float *gradient) {
    for (size_t l = 0; l < self->plan->layer_count; l++) {
        const ams_layer layer = self->plan->layers[l];
        row *rows = self->layers[l].gradient;
        for (size_t i = 0; i <= layer.fan_in; i++)
            for (size_t u = 0; u < layer.fan_out; u++)
                *gradient++ += rows[i].of[u];
        memset(rows, 0, (layer.fan_in + 1) * sizeof *rows);
    }
}

void ams_patches_backward(ams_patches *self, ams_lines pulls, float *gradient) {
    for (size_t i = 0; i < self->count; i++) {
        const patch *p = &self->patches[i];
        fold *last = &p->folds[self->plan->layer_count - 1];
        load_pulls(self, last, ams_lines_from(pulls, i * AMS_PATCH_POINTS));
        if (last->bent && self->narrow)
            backward(self, p, NARROW_ROW);
        else if (last->bent)
            backward(self, p, WIDE_ROW);
    }
    hand_over(self, gradient);
}
