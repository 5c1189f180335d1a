/* One box of an emulator: an interpolant that was grown until it passed its checks. */
#pragma once

#include "process/emulator/emulator.h"

typedef struct {
    ams_range along[AMS_MAX_COORDINATES];
} ams_box;

/* A row of a request. */
typedef struct {
    double at[AMS_MAX_COORDINATES], scale;
    double *setting, *values;
    double *state; /* the solver's, once `solved` */
    bool solved;
} ams_validation_point;

/* Rows to cover, known by a sample in random order. */
typedef struct {
    ams_box box;
    ams_validation_point **probes;
    size_t count;
    double cost; /* of solving all the rows */
} ams_region;

/* What a request may use and has used. Costs are in the unit of ams_emulation_cost. */
typedef struct {
    const ams_process *process;
    ams_solver *solver;
    double allowance, spent;
} ams_budget;

double ams_emulation_cost(const ams_emulation *emulation, const double *at);

typedef struct ams_subdomain ams_subdomain;

typedef struct {
    ams_subdomain *subdomain; /* null if the checks were not passed */
    bool try_halves;          /* then: splitting the box here may help */
    size_t coordinate;
    double middle;
} ams_subdomain_outcome;

/* Fails only with AMS_STOPPED. */
ams_status ams_subdomain_fit(ams_arena *arena, ams_budget *budget, const ams_region *region,
                             ams_subdomain_outcome *outcome, ams_error *err);

bool ams_subdomain_covers(const ams_subdomain *subdomain, const double *at);
void ams_subdomain_compute_state(ams_subdomain *subdomain, const double *at, double scale,
                                 double *state);
