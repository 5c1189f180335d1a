/* Some roads and bonds as an autonomous system of ODEs. Its unknowns are the roads' temperatures,
 * and then the bonds' doses. The temperatures obey a linear system, and the doses follow them. */
#pragma once

#include "solvers/fff/dose_rate.h"

/* dT/dt = source - loss T + conduction (sum of the neighbours' T - 4 T), by slot. A missing
 * neighbour is the road itself, and so adds nothing. Idle roads fill the arrays to a
 * whole group. */
enum { AMS_ROAD_GROUP = 4 };
typedef struct {
    double *source, *loss;
    uint32_t *neighbours; /* [slots][AMS_ROAD_CONTACTS] */
} ams_road_equations;

static inline size_t ams_whole_groups(size_t roads) {
    return (roads + AMS_ROAD_GROUP - 1) / AMS_ROAD_GROUP * AMS_ROAD_GROUP;
}

typedef struct {
    uint32_t earlier, later; /* slots */
    uint32_t contact;
} ams_bond_equation;

typedef struct {
    ams_road_equations roads;
    ams_bond_equation *bonds; /* [bond_count]: those made so far come first */
    size_t road_count, bond_count, bonds_made;
    double conduction; /* 1/s, through one contact */
    double exchange;   /* 1/s: bounds the linear system's matrix, in the maximum norm */
    ams_dose_rate dose_rate;
} ams_equations;

static inline size_t ams_equations_size(const ams_equations *equations) {
    return equations->road_count + equations->bond_count;
}

static inline double ams_bond_temperature(const ams_bond_equation *bond, const double *y) {
    return (y[bond->earlier] + y[bond->later]) / 2;
}

static inline double ams_road_rate(const ams_equations *equations, const double *y, size_t slot) {
    const ams_road_equations *roads = &equations->roads;
    const uint32_t *next = roads->neighbours + slot * AMS_ROAD_CONTACTS;
    const double around = (y[next[0]] + y[next[1]]) + (y[next[2]] + y[next[3]]);
    return roads->source[slot] - roads->loss[slot] * y[slot] +
           equations->conduction * (around - 4 * y[slot]);
}

/* With room for so many, and no roads yet. */
ams_equations ams_equations_create(ams_arena *arena, size_t roads, size_t bonds);

/* Leaves no bonds, and so many roads, whose equations are yet to be written. */
void ams_equations_reset(ams_equations *equations, size_t roads);

/* Makes the road in `slot` keep its temperature. */
static inline void ams_equations_idle(ams_equations *equations, uint32_t slot) {
    equations->roads.source[slot] = equations->roads.loss[slot] = 0;
    for (size_t n = 0; n < AMS_ROAD_CONTACTS; n++)
        equations->roads.neighbours[slot * AMS_ROAD_CONTACTS + n] = slot;
}

void ams_equations_rates(const ams_equations *equations, const double *restrict y,
                         double *restrict rates);

/* A row of the Jacobian. Entries in the same column add up. */
enum { AMS_JACOBIAN_ROW_ENTRIES = 1 + AMS_ROAD_CONTACTS };
typedef struct {
    size_t count;
    size_t columns[AMS_JACOBIAN_ROW_ENTRIES];
    double values[AMS_JACOBIAN_ROW_ENTRIES];
} ams_jacobian_row;

ams_jacobian_row ams_equations_jacobian_row(const ams_equations *equations, const double *y,
                                            size_t index);

/* Error estimates overlook kinks. So this shortens `step` until it ends before a bond reaches one,
 * or can cross it within the relative `tolerance`. */
double ams_equations_limit_step(const ams_equations *equations, const double *y, double step,
                                double tolerance);
