#include "numerics/sparse_grid.h"

#include <math.h>
#include <string.h>

enum { MAX_LEVELS = 20, CANDIDATES = 129, MAX_TERMS = 3000 };

/* A term may be small by chance and hide large ones, so every so often the oldest is refined. */
enum { OLDEST_EVERY = 8 };

/* A typical part is a better anchor than the smallest. */
static const double FIRST_COUNT = 4;

/* One coordinate's Leja points. Polynomial k is 0 at the points before k, and at most 1 in size. */
typedef struct {
    size_t coordinate, levels;
    bool is_count;
    double points[MAX_LEVELS], mapped[MAX_LEVELS];
    double gain[MAX_LEVELS]; /* polynomial k+1 = polynomial k * (x - mapped[k]) * gain[k] */
} axis;

/* What evaluation needs of a term, whose polynomial is its parent's times one factor. */
typedef struct {
    double coefficients[AMS_MAX_FEATURES];
    uint16_t parent, factor;
} term;

/* Its place in the grid. A link of 0 upward is missing. */
typedef struct {
    uint8_t levels[AMS_MAX_COORDINATES];
    uint16_t down[AMS_MAX_COORDINATES], up[AMS_MAX_COORDINATES];
    double size, promise; /* its largest coefficient; the same, discounted by its cost */
    bool refined;
} place;

struct ams_interpolant {
    ams_interpoland target;
    axis axes[AMS_MAX_COORDINATES]; /* of the coordinates that vary */
    size_t axis_count, term_count, refinements;
    term terms[MAX_TERMS];
    place places[MAX_TERMS];
    double basis[MAX_TERMS]; /* at the latest point */
};

/* Effects of a part's edges fall off as 1 / count, or faster. */
static double map(const axis *a, double value) {
    return a->is_count ? 1 / sqrt(value) : value;
}

static double candidate(const axis *a, ams_range range, size_t i) {
    const double share = (double)i / (CANDIDATES - 1);
    const double value = a->is_count ? round(range.lo * pow(range.hi / range.lo, share))
                                     : range.lo + share * (range.hi - range.lo);
    return ams_clamp(value, range);
}

/* Each point is where the polynomial through the earlier ones is largest, for what it costs. */
static axis make_axis(size_t coordinate, ams_range range, bool is_count) {
    axis a = {.coordinate = coordinate, .is_count = is_count};
    double candidates[CANDIDATES], polynomial[CANDIDATES];
    for (size_t i = 0; i < CANDIDATES; i++) {
        candidates[i] = candidate(&a, range, i);
        polynomial[i] = 1;
    }
    double next = is_count ? ams_clamp(FIRST_COUNT, range) : candidates[CANDIDATES / 2];
    for (;;) {
        const size_t k = a.levels++;
        a.points[k] = next;
        a.mapped[k] = map(&a, next);
        double largest = 0, best = 0;
        for (size_t i = 0; i < CANDIDATES; i++) {
            polynomial[i] *= (map(&a, candidates[i]) - a.mapped[k]) * (k ? a.gain[k - 1] : 1);
            const double log_acquisition =
                fabs(polynomial[i]) * (is_count ? map(&a, candidates[i]) : 1);
            largest = fmax(largest, fabs(polynomial[i]));
            next = log_acquisition > best ? candidates[i] : next;
            best = fmax(best, log_acquisition);
        }
        if (a.levels == MAX_LEVELS || largest == 0)
            return a;
        a.gain[k] = 1 / largest;
    }
}

ams_interpolant *ams_interpolant_create(ams_arena *arena, const ams_interpoland *target) {
    ams_interpolant *p = ams_new(arena, ams_interpolant, 1);
    p->target = *target;
    for (size_t i = 0; i < target->dimensions; i++)
        if (target->box[i].lo < target->box[i].hi)
            p->axes[p->axis_count++] = make_axis(i, target->box[i], target->is_count[i]);
    return p;
}

size_t ams_interpolant_terms(const ams_interpolant *p) {
    return p->term_count;
}

void ams_interpolant_evaluate(ams_interpolant *p, const double *at, double *outputs) {
    double factors[AMS_MAX_COORDINATES * MAX_LEVELS], sums[AMS_MAX_FEATURES];
    for (size_t d = 0; d < p->axis_count; d++) {
        const axis *a = &p->axes[d];
        const double x = map(a, at[a->coordinate]);
        for (size_t k = 0; k < MAX_LEVELS; k++)
            factors[d * MAX_LEVELS + k] = (x - a->mapped[k]) * a->gain[k];
    }
    p->basis[0] = 1;
    memcpy(sums, p->terms[0].coefficients, sizeof sums);
    for (size_t i = 1; i < p->term_count; i++) {
        const term *t = &p->terms[i];
        const double basis = p->basis[i] = p->basis[t->parent] * factors[t->factor];
        for (size_t j = 0; j < AMS_MAX_FEATURES; j++)
            sums[j] += basis * t->coefficients[j];
    }
    memcpy(outputs, sums, p->target.outputs * sizeof *outputs);
}

/* Fits the newest term, whose polynomial is 0 at every earlier point, to the function at
 * its own. */
static ams_status fit_newest(ams_interpolant *p, ams_error *err) {
    const size_t index = p->term_count++;
    place *here = &p->places[index];
    double at[AMS_MAX_COORDINATES], exact[AMS_MAX_FEATURES], so_far[AMS_MAX_FEATURES], cost = 1;
    for (size_t i = 0; i < p->target.dimensions; i++)
        at[i] = p->target.box[i].lo;
    for (size_t d = 0; d < p->axis_count; d++) {
        const axis *a = &p->axes[d];
        at[a->coordinate] = a->points[here->levels[d]];
        cost *= a->is_count ? at[a->coordinate] : 1;
    }
    AMS_TRY(p->target.function(p->target.context, at, exact, err));
    ams_interpolant_evaluate(p, at, so_far);
    for (size_t j = 0; j < p->target.outputs; j++) {
        p->terms[index].coefficients[j] = (exact[j] - so_far[j]) / p->basis[index];
        here->size = fmax(here->size, fabs(p->terms[index].coefficients[j]));
    }
    here->promise = here->size / sqrt(cost);
    return AMS_OK;
}

/* A term may join only when all those one level below it are there. */
static bool link_above(ams_interpolant *p, size_t parent, size_t along) {
    const place *below = &p->places[parent];
    if (below->up[along] || below->levels[along] + 1U == p->axes[along].levels)
        return false;
    place above = {0};
    for (size_t d = 0; d < p->axis_count; d++) {
        above.levels[d] = below->levels[d] + (d == along);
        above.down[d] = d == along ? parent : p->places[below->down[d]].up[along];
        if (d != along && above.levels[d] > 0 && above.down[d] == 0)
            return false;
    }
    for (size_t d = 0; d < p->axis_count; d++)
        if (above.levels[d] > 0)
            p->places[above.down[d]].up[d] = (uint16_t)p->term_count;
    p->places[p->term_count] = above;
    p->terms[p->term_count] =
        (term){.parent = (uint16_t)parent,
               .factor = (uint16_t)(along * MAX_LEVELS + below->levels[along])};
    return true;
}

/* The term to refine next, or term_count if there is none. */
static size_t most_promising(const ams_interpolant *p, bool oldest) {
    size_t best = p->term_count;
    for (size_t i = 0; i < p->term_count; i++)
        if (!p->places[i].refined &&
            (best == p->term_count || (!oldest && p->places[i].promise > p->places[best].promise)))
            best = i;
    return best;
}

ams_status ams_interpolant_grow(ams_interpolant *p, bool *grew, ams_error *err) {
    const size_t before = p->term_count;
    if (before == 0)
        AMS_TRY(fit_newest(p, err));
    while (p->term_count == before && before + p->axis_count <= MAX_TERMS) {
        const size_t parent = most_promising(p, ++p->refinements % OLDEST_EVERY == 0);
        if (parent == p->term_count)
            break;
        p->places[parent].refined = true;
        for (size_t d = 0; d < p->axis_count; d++)
            if (link_above(p, parent, d))
                AMS_TRY(fit_newest(p, err));
    }
    *grew = p->term_count > before;
    return AMS_OK;
}

size_t ams_interpolant_roughest(const ams_interpolant *p, double *middle) {
    double roughness[AMS_MAX_COORDINATES] = {0};
    size_t roughest = 0;
    for (size_t i = p->term_count / 2; i < p->term_count; i++)
        for (size_t d = 0; d < p->axis_count; d++) {
            const double level = p->places[i].levels[d];
            roughness[d] += p->places[i].size * level * level;
            roughest = roughness[d] > roughness[roughest] ? d : roughest;
        }
    const axis *a = &p->axes[roughest];
    const ams_range range = p->target.box[a->coordinate];
    *middle = a->is_count ? sqrt(range.lo * range.hi) : (range.lo + range.hi) / 2;
    return a->coordinate;
}
