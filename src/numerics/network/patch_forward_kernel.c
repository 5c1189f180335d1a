/* Folds the network over each patch, and then works out what is left at its points. */
#include "numerics/network/arithmetic.h"
#include "numerics/network/patch_layout.h"

static void pad_weights(const ams_patches *self, const float *weights) {
    for (size_t l = 0; l < self->plan->layer_count; l++) {
        const ams_layer layer = self->plan->layers[l];
        const padded_layer padded = self->layers[l];
        for (size_t i = 0; i <= layer.fan_in; i++)
            for (size_t u = 0; u < layer.fan_out; u++, weights++) {
                padded.weights[i].of[u] = *weights;
                if (l > 0 && i < layer.fan_in)
                    padded.transposed[u].of[i] = *weights;
            }
    }
}

/* Units that are on pass their forms through the weights, and each that bends adds a term. */
INLINE void make_forms(fold *f, const row *weights, size_t fan_in, bool first, size_t vectors) {
    if (first) {
        f->terms = 1 + fan_in;
        for (size_t t = 0; t <= fan_in; t++)
            foreach (v, 0, vectors)
                f->forms[t].at[v] = weights[t ? t - 1 : fan_in].at[v];
        return;
    }
    const fold *before = f - 1;
    multiply(f->forms, before->forms, before->terms, before->on, weights, vectors);
    foreach (v, 0, vectors)
        f->forms[0].at[v] += weights[fan_in].at[v];
    size_t terms = before->terms;
    foreach_bit (u, before->bent) {
        foreach (v, 0, vectors)
            f->forms[terms].at[v] = weights[u].at[v];
        terms++;
    }
    f->terms = terms;
}

/* Bounds each unit over the patch, and makes a term of each that may bend. */
INLINE void classify(const patch *p, fold *f, size_t vectors) {
    row middle, reach, most;
    foreach (v, 0, vectors) {
        middle.at[v] = f->forms[0].at[v];
        reach.at[v] = (vec){0};
    }
    for (size_t t = 1; t < f->terms; t++)
        foreach (v, 0, vectors) {
            const vec coefficient = f->forms[t].at[v];
            middle.at[v] = vec_fma(coefficient, vec_all(p->middle[t]), middle.at[v]);
            reach.at[v] = vec_fma(vec_abs(coefficient), vec_all(p->reach[t]), reach.at[v]);
        }
    uint32_t on = 0, alive = 0;
    foreach (v, 0, vectors) {
        most.at[v] = middle.at[v] + reach.at[v];
        on |= ivec_bits(middle.at[v] > reach.at[v]) << v * LANES;
        alive |= ivec_bits(most.at[v] > 0) << v * LANES;
    }
    f->on = on;
    f->bent = alive & ~on;
    size_t term = f->terms;
    foreach_bit (u, f->bent) {
        p->middle[term] = p->reach[term] = most.of[u] / 2;
        term++;
    }
}

INLINE void evaluate(const patch *p, const fold *f, size_t unit, ams_activation activation,
                     float *out) {
    for (size_t first = 0; first < AMS_PATCH_POINTS / LANES; first += BLOCK) {
        vec sum[BLOCK];
        foreach (v, 0, BLOCK)
            sum[v] = vec_all(f->forms[0].of[unit]);
        for (size_t t = 1; t < f->terms; t++)
            foreach (v, 0, BLOCK)
                sum[v] = vec_fma(vec_all(f->forms[t].of[unit]), p->values[t].at[first + v], sum[v]);
        foreach (v, 0, BLOCK)
            vec_store(out + (first + v) * LANES, activate(activation, sum[v]));
    }
}

INLINE void forward(const ams_patches *self, ams_lines y, size_t vectors) {
    const ams_layer *layers = self->plan->layers;
    const size_t last = self->plan->layer_count - 1;
    for (size_t l = 0; l <= last; l++)
        for (size_t i = 0; i < self->count; i++) {
            const patch *p = &self->patches[i];
            fold *f = &p->folds[l];
            make_forms(f, self->layers[l].weights, layers[l].fan_in, l == 0, vectors);
            if (l < last)
                classify(p, f, vectors);
        }
    for (size_t i = 0; i < self->count; i++) {
        const patch *p = &self->patches[i];
        for (const fold *f = p->folds; f < p->folds + last; f++) {
            line *out = &p->values[f->terms];
            foreach_bit (u, f->bent)
                evaluate(p, f, u, AMS_RELU, (float *)out++);
        }
        for (size_t o = 0; o < layers[last].fan_out; o++)
            evaluate(p, &p->folds[last], o, AMS_LINEAR, ams_line(y, o) + i * AMS_PATCH_POINTS);
    }
}

void ams_patches_forward(ams_patches *self, const float *weights, ams_lines y) {
    pad_weights(self, weights);
    if (self->narrow)
        forward(self, y, NARROW_ROW);
    else
        forward(self, y, WIDE_ROW);
}
