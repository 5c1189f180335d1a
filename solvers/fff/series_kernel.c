/* The arithmetic of one step. Time is counted from 0 to 1 over the step. */
#include <string.h>

#include "solvers/fff/lanes.h"
#include "solvers/fff/series.h"

/* The error allowed in a temperature, for each unit of the relative tolerance. */
static const double TRUNCATION_K = 10;

/* After such a change a kink is off by about its square, and a dose by the square of that. */
static const double LAST_NEWTON_CHANGE = 5e-3;
enum { MAX_NEWTON_ROUNDS = 20 };

/* Kronrod's seven points. Every second one belongs to Gauss's three, which tell the error. */
enum { NODES = 7 };
static const struct {
    double time, kronrod, gauss;
} RULE[NODES] = {{0.01975436564598986, 0.05232811301323363, 0},
                 {0.11270166537925831, 0.13424404493416672, 5. / 18},
                 {0.28287812532659872, 0.20069870738798111, 0},
                 {0.5, 0.22545826932923707, 8. / 18},
                 {0.71712187467340128, 0.20069870738798111, 0},
                 {0.88729833462074169, 0.13424404493416672, 5. / 18},
                 {0.98024563435401014, 0.05232811301323363, 0}};

/* Each road's temperature as a polynomial in time. */
typedef struct {
    const double *terms; /* [degree + 1][slots] */
    size_t slots, degree;
    double bend_k; /* no road strays further from the chord between its ends */
} expansion;

static inline lanes sum_around(const double *values, const uint32_t *neighbours) {
    lanes around[AMS_ROAD_CONTACTS];
    for (size_t n = 0; n < AMS_ROAD_CONTACTS; n++)
        around[n] = lanes_gather(values, neighbours + n, AMS_ROAD_CONTACTS);
    return (around[0] + around[1]) + (around[2] + around[3]);
}

/* Sets the first `count` of `next` to `scale` times the rates of `term`, and adds them to `sum`.
 * The sources are constant, and so enter the first derivative alone. */
static inline void next_term(const ams_equations *equations, const double *term, size_t count,
                             double scale, bool first, double *next, double *sum) {
    const ams_road_equations roads = equations->roads;
    const double shared = scale * equations->conduction;
    for (size_t i = 0; i < count; i += LANES) {
        lanes own = (scale * *(lanes *)(roads.loss + i) + AMS_ROAD_CONTACTS * shared) *
                    *(const lanes *)(term + i);
        if (first)
            own -= scale * *(lanes *)(roads.source + i);
        const lanes change =
            shared * sum_around(term, roads.neighbours + i * AMS_ROAD_CONTACTS) - own;
        *(lanes *)(next + i) = change;
        *(lanes *)(sum + i) += change;
    }
}

static inline double largest_size(const double *values, size_t count) {
    lanes largest = {0};
    for (size_t i = 0; i < count; i += LANES)
        largest = lanes_max(lanes_abs(*(const lanes *)(values + i)), largest);
    return lanes_largest(largest);
}

/* How many slots it takes to hold each value above `small`, and its neighbours. */
static inline size_t slots_in_play(const ams_equations *equations, const double *term, size_t count,
                                   double small) {
    while (count > 0 && largest_size(term + count - AMS_ROAD_GROUP, AMS_ROAD_GROUP) <= small)
        count -= AMS_ROAD_GROUP;
    if (count == 0)
        return 0;
    uint32_t last = (uint32_t)count - 1;
    for (size_t i = 0; i < count * AMS_ROAD_CONTACTS; i++)
        last = AMS_MAX(last, equations->roads.neighbours[i]);
    return ams_whole_groups(last + 1);
}

/* Exchange only evens temperatures out, so an error never grows. Leaving out a term thus costs at
 * most its size, which the term before bounds. Hot roads have the first slots, and need
 * most terms. */
static expansion expand(ams_series *series, const double *y, double step) {
    const ams_equations *equations = series->equations;
    const size_t slots = ams_whole_groups(equations->road_count);
    const double allowed_k = TRUNCATION_K * series->relative;
    const double small_k = allowed_k / (step * equations->exchange);
    double *term = series->terms;
    memset(term + slots - AMS_ROAD_GROUP, 0, AMS_ROAD_GROUP * sizeof *term);
    memcpy(term, y, equations->road_count * sizeof *y);
    next_term(equations, term, slots, step, true, term + slots, series->next);
    term += slots;
    next_term(equations, term, slots, step / 2, false, term + slots, series->next);
    term += slots;
    expansion e = {series->terms, slots, 2, largest_size(term, slots) / 4};
    for (size_t k = 3, count = slots; k < AMS_SERIES_TERMS; k++, term += slots) {
        count = slots_in_play(equations, term, count, small_k * (double)k);
        if (count == 0)
            break;
        next_term(equations, term, count, step / (double)k, false, term + slots, series->next);
        memset(term + slots + count, 0, (slots - count) * sizeof *term);
        e.degree = k;
    }
    return e;
}

/* When a bond that goes from `start_k` to `end_k` passes `level_k`: Newton's method, in
 * a bracket. */
static double crossing(const expansion *e, const ams_bond_equation *bond, double start_k,
                       double end_k, double level_k) {
    double before = 0, after = 1, time = (level_k - start_k) / (end_k - start_k);
    for (int round = 0; round < MAX_NEWTON_ROUNDS; round++) {
        double value = 0, slope = 0;
        for (size_t k = e->degree + 1; k-- > 0;) {
            slope = slope * time + value;
            value = value * time + ams_bond_temperature(bond, e->terms + k * e->slots);
        }
        *((value > level_k) == (start_k > level_k) ? &before : &after) = time;
        const double change = (level_k - value) / slope;
        time += change;
        if (!(time >= before && time <= after))
            time = (before + after) / 2;
        else if (fabs(change) < LAST_NEWTON_CHANGE)
            break;
    }
    return time;
}

/* As ams_dose_rate_at. */
static inline lanes dose_rates(const ams_dose_rate *rate, lanes temperature_k) {
    const lanes above = temperature_k - rate->reference_k;
    const lanes excess =
        (rate->tension + rate->tension_slope * above) * lanes_exp(rate->viscosity_slope * above) -
        rate->cutoff_rate;
    return lanes_where(temperature_k > rate->cutoff_k, lanes_where(excess > 0, excess));
}

/* Pieces of the step, each for one bond, that wait to be integrated side by side. */
typedef struct {
    ams_series *series;
    const expansion *expansion;
    double step;
    size_t count;
    uint32_t earlier[LANES], later[LANES];
    double *dose[LANES];
    lanes from, length;
} subdomains;

static inline void temperatures_at_nodes(const subdomains *p, lanes temperature_k[NODES]) {
    const expansion *e = p->expansion;
    lanes time[NODES], doubled[NODES];
    for (size_t j = 0; j < NODES; j++) {
        time[j] = p->from + p->length * RULE[j].time;
        doubled[j] = (lanes){0};
    }
    for (size_t k = e->degree + 1; k-- > 0;) {
        const double *term = e->terms + k * e->slots;
        const lanes both = lanes_gather(term, p->earlier, 1) + lanes_gather(term, p->later, 1);
        for (size_t j = 0; j < NODES; j++)
            doubled[j] = doubled[j] * time[j] + both;
    }
    for (size_t j = 0; j < NODES; j++)
        temperature_k[j] = doubled[j] / 2;
}

static void integrate(subdomains *p) {
    ams_series *series = p->series;
    lanes temperature_k[NODES], mean = {0}, difference = {0};
    temperatures_at_nodes(p, temperature_k);
    for (size_t j = 0; j < NODES; j++) {
        const lanes rate = dose_rates(&series->equations->dose_rate, temperature_k[j]);
        mean += RULE[j].kronrod * rate;
        difference += (RULE[j].kronrod - RULE[j].gauss) * rate;
    }
    const lanes duration = p->step * p->length;
    const lanes gain = duration * mean, error = duration * lanes_abs(difference);
    for (size_t i = 0; i < p->count; i++) {
        *p->dose[i] += gain[i];
        const double share = error[i] / (series->absolute + series->relative * *p->dose[i]);
        series->error = AMS_MAX(series->error, share);
    }
    p->count = 0;
}

static inline void add_subdomain(subdomains *p, size_t bond, double from, double to) {
    const ams_equations *equations = p->series->equations;
    p->earlier[p->count] = equations->bonds[bond].earlier;
    p->later[p->count] = equations->bonds[bond].later;
    p->dose[p->count] = p->series->next + equations->road_count + bond;
    p->from[p->count] = from;
    p->length[p->count] = to - from;
    if (++p->count == LANES)
        integrate(p);
}

/* Cuts the step where a bond passes a kink of its rate, unless it stays cold. */
static inline void add_bond(subdomains *p, size_t index) {
    const ams_dose_rate *rate = &p->series->equations->dose_rate;
    const ams_bond_equation *bond = &p->series->equations->bonds[index];
    const double start_k = ams_bond_temperature(bond, p->expansion->terms);
    const double end_k = ams_bond_temperature(bond, p->series->next);
    if (AMS_MAX(start_k, end_k) + p->expansion->bend_k <= rate->cutoff_k)
        return;
    double from = 0;
    for (size_t i = 0; i < rate->kink_count; i++) {
        const size_t in_turn = end_k > start_k ? i : rate->kink_count - 1 - i;
        const double level_k = rate->kinks[in_turn].temperature_k;
        if ((start_k > level_k) == (end_k > level_k))
            continue;
        const double to = crossing(p->expansion, bond, start_k, end_k, level_k);
        add_subdomain(p, index, from, to);
        from = to;
    }
    add_subdomain(p, index, from, 1);
}

void AMS_KERNEL(ams_series_try)(ams_series *series, const double *y, double step) {
    memcpy(series->next, y, ams_equations_size(series->equations) * sizeof *y);
    series->error = 0;
    const expansion e = expand(series, y, step);
    subdomains p = {.series = series, .expansion = &e, .step = step};
    for (size_t i = 0; i < series->equations->bonds_made; i++)
        add_bond(&p, i);
    if (p.count > 0)
        integrate(&p);
}
