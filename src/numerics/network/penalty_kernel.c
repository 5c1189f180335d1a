#include <string.h>

#include "numerics/network/penalty.h"

enum { BLOCK = 4 }; /* vectors at a time */

/* Two or more points that one ORDER term ranks together. */
typedef struct ams_family {
    const ams_penalty *term;
    size_t first;
    ams_ranking by_a, by_b;
} family;

/* Nothing exceeds a limit of NaN, which pads the last patch. */
static void set_limits(const ams_penalties *p, size_t t, size_t padded) {
    const float side = p->terms[t].kind == AMS_PENALTY_UPPER ? 1 : -1;
    float *limits = ams_line(p->limits, t), tightest = side * INFINITY;
    for (size_t i = 0; i < padded; i++) {
        limits[i] = i < p->points ? (float)p->terms[t].limits[i] : NAN;
        tightest = side * limits[i] < side * tightest ? limits[i] : tightest;
    }
    p->tightest[t] = tightest;
}

static void add_families(ams_arena *arena, ams_penalties *p, const ams_penalty *term) {
    for (size_t f = 0, first = 0; f < AMS_MAX(term->families, 1); f++) {
        const size_t size = term->families ? term->family_sizes[f] : p->points;
        if (size > 1)
            AMS_APPEND(arena, p->families, p->family_count,
                       (family){term, first, ams_ranking_create(arena, size),
                                ams_ranking_create(arena, size)});
        first += size;
    }
}

ams_penalties ams_penalties_create(ams_arena *arena, const ams_penalty *terms, size_t count,
                                   size_t points, size_t outputs) {
    const size_t padded = round_up(points, AMS_PATCH_POINTS);
    ams_penalties p = {.terms = terms,
                       .count = count,
                       .points = points,
                       .outputs = outputs,
                       .y = ams_lines_create(arena, outputs, padded),
                       .gradient = ams_lines_create(arena, outputs, padded),
                       .limits = ams_lines_create(arena, count, padded),
                       .tightest = ams_new(arena, float, count),
                       .partner_by_a = ams_new(arena, float, points + LANES),
                       .partner_by_b = ams_new(arena, float, points + LANES)};
    for (size_t t = 0; t < count; t++) {
        if (terms[t].kind == AMS_PENALTY_LOWER || terms[t].kind == AMS_PENALTY_UPPER)
            set_limits(&p, t, padded);
        if (terms[t].kind == AMS_PENALTY_ORDER)
            add_families(arena, &p, &terms[t]);
    }
    return p;
}

/* Each of these returns its sum of ReLUs, and adds `slope` times that sum's gradient. */

INLINE double bound_sum(const ams_penalties *p, size_t t, bool upper, float slope) {
    const float *a = ams_line(p->y, p->terms[t].output), *limits = ams_line(p->limits, t);
    const float *low = upper ? a : limits, *high = upper ? limits : a, tightest = p->tightest[t];
    const vec pull = vec_all(upper ? slope : -slope);
    float *gradient = ams_line(p->gradient, p->terms[t].output);
    vec sum = {0};
    for (size_t first = 0, points = p->points; first < points; first += BLOCK * LANES) {
        ivec past = {0};
        foreach (v, 0, BLOCK) {
            const vec value = vec_load(a + first + v * LANES);
            past |= upper ? value > tightest : value < tightest;
        }
        if (!ivec_bits(past))
            continue;
        vec total = {0};
        foreach (v, 0, BLOCK) {
            const size_t i = first + v * LANES;
            const vec excess = vec_max(vec_load(low + i) - vec_load(high + i), (vec){0});
            total += excess;
            vec_store(gradient + i, vec_load(gradient + i) + vec_where(excess > 0, pull));
        }
        sum += total;
    }
    return vec_sum(sum);
}

/* Each rank is held by two points, one in each ranking. Each notes the other's value. */
static void meet_partners(const ams_penalties *p, const family *f, const float *a) {
    const ams_ranking by_a = f->by_a, by_b = f->by_b;
    const size_t count = by_a.keys.count, rows = by_a.keys.rows;
    float *partner_by_a = p->partner_by_a, *partner_by_b = p->partner_by_b;
    for (size_t lane = 0; lane * rows < count; lane++) {
        const size_t held = AMS_MIN(rows, count - lane * rows);
        _Pragma("GCC unroll 4") for (size_t row = 0; row < held; row++) {
            const size_t i = ams_ranking_item(&by_a, row, lane);
            const size_t j = ams_ranking_item(&by_b, row, lane);
            memcpy(&partner_by_a[i], &a[j], sizeof *a);
            memcpy(&partner_by_b[j], &a[i], sizeof *a);
        }
    }
}

static double family_sum(const ams_penalties *p, family *f, float slope) {
    const float *a = ams_line(p->y, f->term->output) + f->first;
    ams_ranking_update(&f->by_a, a, 1);
    ams_ranking_update(&f->by_b, ams_line(p->y, f->term->by) + f->first, (float)f->term->sign);
    meet_partners(p, f, a);
    float *gradient = ams_line(p->gradient, f->term->output) + f->first;
    const float *partner_by_a = p->partner_by_a, *partner_by_b = p->partner_by_b;
    vec sum = {0};
    for (size_t i = 0, count = f->by_a.keys.count; i < count; i += LANES) {
        const vec own = vec_select(lanes_below(i, count), vec_load(a + i), vec_all(NAN));
        const vec excess = own - vec_load(partner_by_a + i);
        const ivec high = excess > 0, low = vec_load(partner_by_b + i) > own;
        sum += vec_where(high, excess);
        const vec change = vec_where(high, vec_all(slope)) - vec_where(low, vec_all(slope));
        vec_store(gradient + i, vec_load(gradient + i) + change);
    }
    return vec_sum(sum);
}

static double order_sum(const ams_penalties *p, const ams_penalty *term, float slope) {
    double sum = 0;
    for (size_t f = 0; f < p->family_count; f++)
        if (p->families[f].term == term)
            sum += family_sum(p, &p->families[f], slope);
    return sum;
}

static double pairs_sum(const ams_penalties *p, const ams_penalty *term, float slope) {
    const float *a = ams_line(p->y, term->output), sign = (float)term->sign;
    float *gradient = ams_line(p->gradient, term->output);
    double sum = 0;
    for (size_t i = 0; i < term->pair_count; i++) {
        const ams_pair pair = term->pairs[i];
        const float excess = sign * (a[pair.first] - a[pair.second]);
        if (excess > 0) {
            sum += excess;
            gradient[pair.first] += sign * slope;
            gradient[pair.second] -= sign * slope;
        }
    }
    return sum;
}

double ams_penalties_evaluate(ams_penalties *p) {
    memset(p->gradient.at, 0, p->outputs * p->gradient.stride * sizeof(float));
    double total = 0;
    for (size_t t = 0; t < p->count; t++) {
        const ams_penalty *term = &p->terms[t];
        const size_t summands = term->kind == AMS_PENALTY_PAIRS ? term->pair_count : p->points;
        if (summands == 0 || term->weight == 0)
            continue;
        const double slope = term->weight / (double)summands;
        total += slope * (term->kind == AMS_PENALTY_LOWER   ? bound_sum(p, t, false, (float)slope)
                          : term->kind == AMS_PENALTY_UPPER ? bound_sum(p, t, true, (float)slope)
                          : term->kind == AMS_PENALTY_ORDER ? order_sum(p, term, (float)slope)
                                                            : pairs_sum(p, term, (float)slope));
    }
    return total;
}

double ams_penalties_value(const ams_penalty *penalty, ams_matrix y) {
    AMS_SCRATCH(scratch);
    ams_penalty unweighted = *penalty;
    unweighted.weight = 1;
    ams_penalties p = ams_penalties_create(scratch, &unweighted, 1, y.rows, y.cols);
    for (size_t row = 0; row < y.rows; row++)
        ams_lines_set_column(p.y, row, y, row);
    return ams_penalties_evaluate(&p);
}
