#include "solvers/fff/equations.h"

/* A step h over a kink where a rate's slope jumps by s is wrong by about KINK_ERROR s h^2. */
static const double KINK_ERROR = 0.04;

ams_equations ams_equations_create(ams_arena *arena, size_t roads, size_t bonds) {
    const size_t slots = ams_whole_groups(roads);
    return (ams_equations){.roads = {ams_new(arena, double, slots), ams_new(arena, double, slots),
                                     ams_new(arena, uint32_t, (slots * AMS_ROAD_CONTACTS))},
                           .bonds = ams_new(arena, ams_bond_equation, bonds)};
}

void ams_equations_reset(ams_equations *equations, size_t roads) {
    equations->road_count = roads;
    equations->bond_count = equations->bonds_made = 0;
    for (size_t spare = roads; spare < ams_whole_groups(roads); spare++)
        ams_equations_idle(equations, (uint32_t)spare);
}

void ams_equations_rates(const ams_equations *equations, const double *restrict y,
                         double *restrict rates) {
    for (size_t i = 0; i < equations->road_count; i++)
        rates[i] = ams_road_rate(equations, y, i);
    double *dose_rates = rates + equations->road_count;
    for (size_t i = 0; i < equations->bonds_made; i++)
        dose_rates[i] =
            ams_dose_rate_at(&equations->dose_rate, ams_bond_temperature(&equations->bonds[i], y));
    for (size_t i = equations->bonds_made; i < equations->bond_count; i++)
        dose_rates[i] = 0;
}

ams_jacobian_row ams_equations_jacobian_row(const ams_equations *equations, const double *y,
                                            size_t index) {
    if (index < equations->road_count) {
        const uint32_t *next = equations->roads.neighbours + index * AMS_ROAD_CONTACTS;
        const double g = equations->conduction;
        return (ams_jacobian_row){AMS_JACOBIAN_ROW_ENTRIES,
                                  {index, next[0], next[1], next[2], next[3]},
                                  {-equations->roads.loss[index] - 4 * g, g, g, g, g}};
    }
    if (index >= equations->road_count + equations->bonds_made)
        return (ams_jacobian_row){0};
    const ams_bond_equation *bond = &equations->bonds[index - equations->road_count];
    const double slope = ams_dose_rate_slope(&equations->dose_rate, ams_bond_temperature(bond, y));
    return (ams_jacobian_row){2, {bond->earlier, bond->later}, {slope / 2, slope / 2}};
}

double ams_equations_limit_step(const ams_equations *equations, const double *y, double step,
                                double tolerance) {
    for (size_t i = 0; i < equations->bonds_made; i++) {
        const ams_bond_equation *bond = &equations->bonds[i];
        const double warming = (ams_road_rate(equations, y, bond->earlier) +
                                ams_road_rate(equations, y, bond->later)) /
                               2;
        for (size_t k = 0; k < equations->dose_rate.kink_count; k++) {
            const ams_kink *kink = &equations->dose_rate.kinks[k];
            const double away_k = kink->temperature_k - ams_bond_temperature(bond, y);
            if (fabs(away_k) >= fabs(warming) * step || away_k * warming < 0)
                continue;
            const double allowed = tolerance * (1 + fabs(y[equations->road_count + i]));
            const double crossing = sqrt(allowed / (KINK_ERROR * kink->slope * fabs(warming)));
            step = fmin(step, fmax(away_k / warming, crossing));
        }
    }
    return step;
}
