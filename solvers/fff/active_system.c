#include "solvers/fff/active_system.h"

#include "solvers/fff/active_set.h"

struct ams_active_system {
    const ams_toolpath *path;
    const ams_road_adjacency *adjacency;
    ams_characteristic_rates pace;
    double to_air, to_bed; /* 1/s: over the whole surface, and through one contact */
    double contact_fraction, air_k, bed_k;

    size_t laid; /* roads so far */
    ams_active_set active_set;
    ams_equations equations;
    double *y;
    double *doses; /* [path's contacts], in the dose rate's unit */
};

/* A road's exchange with what is no unknown: dT/dt = source - loss T. */
typedef struct {
    double source, loss;
} outflow;

/* With the air and the bed, when the road touches `touching` others. */
static outflow surroundings(const ams_active_system *system, size_t index, size_t touching) {
    const bool on_bed = system->path->roads[index].on_bed;
    const double exposed = 1 - system->contact_fraction * (double)(touching + on_bed);
    const double to_air = system->to_air * exposed, to_bed = on_bed ? system->to_bed : 0;
    return (outflow){to_air * system->air_k + to_bed * system->bed_k, to_air + to_bed};
}

/* A road that has not arrived stays as it is. A settled neighbour acts as the bed does. */
static void write_equation(ams_active_system *system, uint32_t index) {
    ams_equations *equations = &system->equations;
    const ams_road_adjacency *adjacency = &system->adjacency[index];
    const uint32_t slot = system->active_set.roads[index].slot;
    ams_equations_idle(equations, slot);
    if (index >= system->laid)
        return;
    size_t n = 0, inactive = 0;
    double inactive_k = 0;
    for (; n < adjacency->degree && adjacency->neighbours[n] < system->laid; n++) {
        const ams_road_state *other = &system->active_set.roads[adjacency->neighbours[n]];
        if (other->slot != AMS_OUTSIDE) {
            equations->roads.neighbours[slot * AMS_ROAD_CONTACTS + n] = other->slot;
        } else {
            inactive++;
            inactive_k += other->temperature_k;
        }
    }
    const outflow outward = surroundings(system, index, n);
    equations->roads.source[slot] = outward.source + equations->conduction * inactive_k;
    equations->roads.loss[slot] = outward.loss + equations->conduction * (double)inactive;
}

/* Adds the bonds of a road with earlier ones, unless they will stay cold. */
static void choose_bonds(ams_active_system *system, uint32_t index) {
    const ams_road_adjacency *adjacency = &system->adjacency[index];
    const ams_road_state *road = &system->active_set.roads[index];
    for (size_t n = 0; n < adjacency->degree && adjacency->neighbours[n] < index; n++) {
        const ams_road_state *other = &system->active_set.roads[adjacency->neighbours[n]];
        const double hottest_k =
            (road->temperature_k + road->warming_k + other->temperature_k + other->warming_k) / 2;
        if (hottest_k > system->equations.dose_rate.cutoff_k && other->slot != AMS_OUTSIDE &&
            system->path->contacts[adjacency->contacts[n]].bond)
            system->equations.bonds[system->equations.bond_count++] =
                (ams_bond_equation){other->slot, road->slot, adjacency->contacts[n]};
    }
}

void ams_active_system_store(ams_active_system *system) {
    const ams_equations *equations = &system->equations;
    for (size_t i = 0; i < equations->road_count; i++)
        system->active_set.roads[system->active_set.members[i]].temperature_k = system->y[i];
    for (size_t i = 0; i < equations->bond_count; i++)
        system->doses[equations->bonds[i].contact] = system->y[equations->road_count + i];
}

void ams_active_system_plan(ams_active_system *system, size_t end, double duration_s) {
    ams_equations *equations = &system->equations;
    ams_active_system_store(system);
    ams_active_set_select(&system->active_set, system->y, system->laid, end, duration_s);
    ams_equations_reset(equations, system->active_set.count);
    for (size_t i = 0; i < equations->road_count; i++) {
        const uint32_t index = system->active_set.members[i];
        system->y[i] = system->active_set.roads[index].temperature_k;
        write_equation(system, index);
        if (index < system->laid)
            choose_bonds(system, index);
    }
    equations->bonds_made = equations->bond_count;
    for (size_t i = system->laid; i < end; i++)
        choose_bonds(system, (uint32_t)i);
    for (size_t i = 0; i < equations->bond_count; i++)
        system->y[equations->road_count + i] = system->doses[equations->bonds[i].contact];
}

void ams_active_system_deposit(ams_active_system *system) {
    const uint32_t index = (uint32_t)system->laid++;
    const ams_road_adjacency *adjacency = &system->adjacency[index];
    write_equation(system, index);
    for (size_t n = 0; n < adjacency->degree && adjacency->neighbours[n] < index; n++)
        if (system->active_set.roads[adjacency->neighbours[n]].slot != AMS_OUTSIDE)
            write_equation(system, adjacency->neighbours[n]);
    ams_equations *equations = &system->equations;
    while (equations->bonds_made < equations->bond_count &&
           equations->bonds[equations->bonds_made].later == system->active_set.roads[index].slot)
        equations->bonds_made++;
}

const ams_equations *ams_active_system_get_equations(const ams_active_system *system) {
    return &system->equations;
}

double *ams_active_system_count_unknowns(ams_active_system *system) {
    return system->y;
}

bool ams_active_system_is_sintering(const ams_active_system *system) {
    const ams_equations *equations = &system->equations;
    for (size_t i = 0; i < equations->bonds_made; i++)
        if (ams_bond_temperature(&equations->bonds[i], system->y) > equations->dose_rate.cutoff_k)
            return true;
    return false;
}

double ams_active_system_get_temperature_c(const ams_active_system *system, size_t road) {
    return system->active_set.roads[road].temperature_k - AMS_ZERO_CELSIUS_K;
}

double ams_active_system_get_dose(const ams_active_system *system, size_t contact) {
    return system->doses[contact] < 0 ? 0
                                      : system->doses[contact] * system->equations.dose_rate.unit;
}

ams_characteristic_rates ams_characteristic_rates_compute(const ams_active_system *system) {
    return system->pace;
}

/* The most that a road can warm or cool. */
static double span_k(const ams_thermal *t) {
    return fmax(t->nozzle_c, t->cutoff_c) - fmin(fmin(t->air_c, t->bed_c), t->nozzle_c);
}

static ams_status set_pace(ams_active_system *system, const ams_thermal *t, ams_error *err) {
    ams_equations *equations = &system->equations;
    const size_t count = system->path->road_count;
    double total_loss = 0;
    for (size_t i = 0; i < count; i++)
        total_loss += surroundings(system, i, system->adjacency[i].degree).loss;
    const double most_loss = system->to_air + system->to_bed;
    equations->conduction = t->contact_fraction * t->h_road / t->capacity_j_m2_k;
    equations->exchange = most_loss + 2 * AMS_ROAD_CONTACTS * equations->conduction;
    system->pace = (ams_characteristic_rates){.cooling = total_loss / (double)count,
                                              .sintering = (most_loss + equations->conduction) *
                                                           (1 + t->viscosity_slope * span_k(t))};
    if (!(system->pace.cooling > 0 && isfinite(equations->exchange)))
        return ams_fail(err, AMS_BAD_INPUT,
                        "the part cannot cool; check h_air and the roads' size");
    return AMS_OK;
}

ams_status ams_active_system_create(ams_arena *arena, const ams_toolpath *path,
                                    const ams_thermal *t, double tolerance,
                                    ams_active_system **result, ams_error *err) {
    if (!(t->air_c < t->cutoff_c && t->bed_c < t->cutoff_c))
        return ams_fail(
            err, AMS_BAD_INPUT,
            "the air (%g °C) and the bed (%g °C) must be colder than the cutoff (%g °C)", t->air_c,
            t->bed_c, t->cutoff_c);
    const size_t roads = path->road_count, contacts = path->contact_count;
    ams_active_system *system = *result = ams_new(arena, ams_active_system, 1);
    *system = (ams_active_system){.path = path,
                                  .to_air = t->h_air / t->capacity_j_m2_k,
                                  .to_bed = t->contact_fraction * t->h_bed / t->capacity_j_m2_k,
                                  .contact_fraction = t->contact_fraction,
                                  .air_k = t->air_c + AMS_ZERO_CELSIUS_K,
                                  .bed_k = t->bed_c + AMS_ZERO_CELSIUS_K,
                                  .equations = ams_equations_create(arena, roads, contacts),
                                  .y = ams_new(arena, double, roads + contacts),
                                  .doses = ams_new(arena, double, contacts)};
    AMS_TRY(ams_road_adjacency_create(arena, path, &system->adjacency, err));
    AMS_TRY(set_pace(system, t, err));
    const ams_active_set_config setting = {.arrivals = path->roads,
                                           .adjacency = system->adjacency,
                                           .equations = &system->equations,
                                           .cooling = system->pace.cooling,
                                           .nozzle_k = t->nozzle_c + AMS_ZERO_CELSIUS_K,
                                           .coldest_k = fmin(system->air_k, system->bed_k),
                                           .span_k = span_k(t),
                                           .tolerance = tolerance};
    system->active_set = ams_active_set_create(arena, roads, setting);
    return ams_dose_rate_compute(t, 1 / system->pace.sintering, &system->equations.dose_rate, err);
}
