/* The roads and bonds that a stretch of the print can change, as one system of ODEs. */
#pragma once

#include "solvers/fff/equations.h"

typedef struct ams_active_system ams_active_system;

/* An empty window on a part with no road down. Roads settle within the relative `tolerance`. */
ams_status ams_active_system_create(ams_arena *arena, const ams_toolpath *path,
                                    const ams_thermal *t, double tolerance,
                                    ams_active_system **result, ams_error *err);

/* How fast things change, each in 1/s. */
typedef struct {
    double cooling;   /* the whole part's temperature */
    double sintering; /* the rate of a new bond */
} ams_characteristic_rates;

ams_characteristic_rates ams_characteristic_rates_compute(const ams_active_system *system);

/* Chooses the unknowns for the next `duration_s`, in which the roads before `end` arrive. */
void ams_active_system_plan(ams_active_system *system, size_t end, double duration_s);

/* Lays the next road, which the plan must include. */
void ams_active_system_deposit(ams_active_system *system);

/* The system and its unknowns, which hold until the next plan. */
const ams_equations *ams_active_system_get_equations(const ams_active_system *system);
double *ams_active_system_count_unknowns(ams_active_system *system);

/* Whether any bond is hotter than the cutoff. */
bool ams_active_system_is_sintering(const ams_active_system *system);

/* These two are as of the latest plan. */
double ams_active_system_get_temperature_c(const ams_active_system *system, size_t road);
double ams_active_system_get_dose(const ams_active_system *system, size_t contact);

/* Brings them up to date. */
void ams_active_system_store(ams_active_system *system);
