#include "process/emulator/emulator.h"

#include <math.h>
#include <string.h>

#include "process/emulator/subdomain.h"

/* Of what solving a request's rows would cost. This bounds the loss when emulation fails. */
static const double AFFORDABLE_SHARE = 0.5;

/* A smaller request never builds or changes a piece, so small calls may come in any order. */
enum { MIN_ROWS = 100 };

enum { SAMPLE_ROWS = 4096, MAX_SPLITS = 8, MAX_SUBDOMAINS = 64 };

typedef struct {
    ams_arena arena;
    ams_subdomain *subdomain;
    ams_hash context, row_class;
} kept_subdomain;

struct ams_emulator {
    const ams_process *process;
    ams_solver *solver;
    kept_subdomain kept[MAX_SUBDOMAINS]; /* the oldest gives way */
    size_t subdomains_made;

    ams_hash context;
    ams_hash row_class, next_class; /* classes are served in ascending order; 0 is no next one */
    ams_arena request_arena;
    ams_region request;
    size_t requested_row_count;
    double unserved_cost; /* of earlier requests in this context, less what was spent on them */
};

static void release(void *resource) {
    ams_emulator *emulator = resource;
    ams_arena_clear(&emulator->request_arena);
    for (size_t i = 0; i < MAX_SUBDOMAINS; i++)
        ams_arena_clear(&emulator->kept[i].arena);
}

ams_emulator *ams_emulator_create(ams_arena *arena, const ams_process *process,
                                  ams_solver *solver) {
    ams_emulator *emulator = ams_new(arena, ams_emulator, 1);
    emulator->process = process;
    emulator->solver = solver;
    ams_arena_defer(arena, release, emulator);
    return emulator;
}

static ams_hash classify_row(const ams_emulator *emulator, const double *setting,
                             const double *values) {
    const ams_emulation *emulation = emulator->process->emulation;
    return emulation->classify ? emulation->classify(setting, values) : 0;
}

static ams_subdomain *find_subdomain(const ams_emulator *emulator, ams_hash row_class,
                                     const double *at) {
    for (size_t i = 0; i < AMS_MIN(emulator->subdomains_made, MAX_SUBDOMAINS); i++) {
        const kept_subdomain *kept = &emulator->kept[i];
        if (kept->context == emulator->context && kept->row_class == row_class &&
            ams_subdomain_covers(kept->subdomain, at))
            return kept->subdomain;
    }
    return nullptr;
}

bool ams_emulator_state(ams_emulator *emulator, const double *setting, const double *values,
                        double *state) {
    double at[AMS_MAX_COORDINATES];
    const double scale = emulator->process->emulation->locate(setting, values, at);
    ams_subdomain *subdomain =
        find_subdomain(emulator, classify_row(emulator, setting, values), at);
    if (subdomain)
        ams_subdomain_compute_state(subdomain, at, scale, state);
    return subdomain;
}

void ams_emulator_begin(ams_emulator *emulator, ams_hash context) {
    ams_arena_clear(&emulator->request_arena);
    if (context != emulator->context)
        emulator->unserved_cost = 0;
    emulator->context = context;
    emulator->request = (ams_region){0};
    emulator->requested_row_count = 0;
    emulator->row_class = emulator->next_class = 0;
}

bool ams_emulator_begin_next_class(ams_emulator *emulator) {
    const ams_hash next = emulator->next_class;
    ams_emulator_begin(emulator, emulator->context);
    emulator->row_class = next;
    return next != 0;
}

/* Keeps a uniform sample in random order: a shuffle from the inside out, cut to its first rows.
 * Returns the probe for the new row to fill, or null. */
static ams_validation_point *draw_probe(ams_emulator *emulator) {
    const ams_process *process = emulator->process;
    ams_arena *arena = &emulator->request_arena;
    ams_region *request = &emulator->request;
    ams_random random = {0, emulator->requested_row_count};
    const size_t place = ams_random_below(&random, ++emulator->requested_row_count);
    if (request->count == SAMPLE_ROWS)
        return place < SAMPLE_ROWS ? request->probes[place] : nullptr;
    ams_validation_point *probe = ams_new(arena, ams_validation_point, 1);
    probe->setting = ams_new(arena, double,
                             process->input_count + process->parameter_count + process->state_size);
    probe->values = probe->setting + process->input_count;
    probe->state = probe->values + process->parameter_count;
    AMS_APPEND(arena, request->probes, request->count, probe);
    request->probes[request->count - 1] = request->probes[place];
    return request->probes[place] = probe;
}

void ams_emulator_add_point(ams_emulator *emulator, const double *setting, const double *values) {
    const ams_process *process = emulator->process;
    double at[AMS_MAX_COORDINATES] = {0};
    const double scale = process->emulation->locate(setting, values, at);
    const ams_hash row_class = classify_row(emulator, setting, values);
    if (row_class < emulator->row_class || find_subdomain(emulator, row_class, at))
        return;
    if (row_class > emulator->row_class) {
        if (!emulator->next_class || row_class < emulator->next_class)
            emulator->next_class = row_class;
        return;
    }
    ams_region *request = &emulator->request;
    for (size_t i = 0; i < process->emulation->coordinate_count; i++) {
        ams_range *range = &request->box.along[i];
        range->lo = request->count ? AMS_MIN(range->lo, at[i]) : at[i];
        range->hi = request->count ? AMS_MAX(range->hi, at[i]) : at[i];
    }
    request->cost += ams_emulation_cost(process->emulation, at);
    ams_validation_point *probe = draw_probe(emulator);
    if (!probe)
        return;
    probe->scale = scale;
    memcpy(probe->at, at, sizeof at);
    memcpy(probe->setting, setting, process->input_count * sizeof *setting);
    memcpy(probe->values, values, process->parameter_count * sizeof *values);
}

static ams_region half_of(ams_emulator *emulator, const ams_region *whole, size_t coordinate,
                          ams_range range) {
    ams_region half = {.box = whole->box,
                       .probes =
                           ams_new(&emulator->request_arena, ams_validation_point *, whole->count)};
    const bool is_count = emulator->process->emulation->is_count[coordinate];
    half.box.along[coordinate] = is_count ? (ams_range){ceil(range.lo), floor(range.hi)} : range;
    for (size_t i = 0; i < whole->count; i++)
        if (ams_within(whole->probes[i]->at[coordinate], range))
            half.probes[half.count++] = whole->probes[i];
    half.cost = whole->cost * (double)half.count / (double)whole->count;
    return half;
}

static ams_status cover(ams_emulator *emulator, ams_budget *budget, const ams_region *region,
                        int splits, ams_error *err) {
    AMS_SCRATCH(scratch);
    ams_subdomain_outcome outcome;
    AMS_TRY(ams_subdomain_fit(scratch, budget, region, &outcome, err));
    if (outcome.subdomain) {
        kept_subdomain *kept = &emulator->kept[emulator->subdomains_made++ % MAX_SUBDOMAINS];
        const ams_arena oldest = kept->arena;
        *kept =
            (kept_subdomain){*scratch, outcome.subdomain, emulator->context, emulator->row_class};
        *scratch = oldest;
    }
    if (!outcome.try_halves || splits == MAX_SPLITS)
        return AMS_OK;
    const ams_range range = region->box.along[outcome.coordinate];
    const ams_range halves[] = {{range.lo, outcome.middle}, {outcome.middle, range.hi}};
    for (size_t i = 0; i < AMS_COUNT_OF(halves); i++) {
        const ams_region half = half_of(emulator, region, outcome.coordinate, halves[i]);
        AMS_TRY(cover(emulator, budget, &half, splits + 1, err));
    }
    return AMS_OK;
}

ams_status ams_emulator_build(ams_emulator *emulator, ams_error *err) {
    if (emulator->requested_row_count < MIN_ROWS)
        return AMS_OK;
    const size_t subdomains_before = emulator->subdomains_made;
    const double cost = emulator->request.cost += emulator->unserved_cost;
    ams_budget budget = {emulator->process, emulator->solver, .allowance = AFFORDABLE_SHARE * cost};
    const ams_status status = cover(emulator, &budget, &emulator->request, 0, err);
    emulator->unserved_cost =
        emulator->subdomains_made > subdomains_before ? 0 : fmax(0, cost - budget.spent);
    return status;
}
