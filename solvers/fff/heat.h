/* The cooling of printed roads, and the sintering dose that each bond between two of them gets.
 *
 * A dose is the integral of max(0, r(T) - r(T_cut)) dt, where r is surface tension over viscosity.
 * Doses here are for a reference viscosity of 1 Pa s: divide by the real one to get metres. */
#pragma once

#include <stdint.h>

#include "amstudy/error.h"
#include "base/matrix.h"
#include "base/random.h"

/* SI, with temperatures in degrees Celsius. */
typedef struct {
    double capacity_j_m2_k; /* rho c A / P: a road's heat capacity per area of its surface */
    double h_air, h_road, h_bed, contact_fraction;
    double nozzle_c, air_c, bed_c;
    double surface_tension, surface_tension_slope, viscosity_slope, reference_c, cutoff_c;
} ams_thermal;

typedef struct {
    double arrival_s;
    bool on_bed;
} ams_road;

/* Two roads touch from the moment that the later one arrives. */
typedef struct {
    uint32_t earlier, later;
    bool bond;                /* they lie side by side, and sinter */
    uint32_t layer, position; /* from 0; a bond at position p joins roads p and p + 1 of a layer */
} ams_contact;

/* Roads are in order of arrival, and contacts in order of their later road. A road has at most
 * AMS_ROAD_CONTACTS of them, and its contacts, with the bed, cover at most its whole surface. */
enum { AMS_ROAD_CONTACTS = 4 };
typedef struct {
    ams_road *roads;
    ams_contact *contacts;
    size_t road_count, contact_count;
} ams_toolpath;

/* A rectangular part. */
typedef struct {
    size_t layers, roads_per_layer;
    double interval_s; /* between two roads */
    bool snake;        /* each layer starts above the last road, and not at the same side */
} ams_block;

ams_toolpath ams_block_toolpath(ams_arena *arena, const ams_block *block);

/* A part's doses as a quadrature rule: the mean over its bonds of a smooth f(dose) is the sum of
 * weight[i] f(dose[i]). The nodes in use come first, and the others have weight 0. */
enum { AMS_DOSE_NODES = 6 };
typedef struct {
    double dose[AMS_DOSE_NODES], weight[AMS_DOSE_NODES];
} ams_dose_rule;

/* `doses` is [count], with count at least 1. */
ams_status ams_dose_rule_compute(const double *doses, size_t count, ams_dose_rule *rule,
                                 ams_error *err);

/** Fails with AMS_BAD_INPUT unless the solver can use these PETSc options: "-ts_type bdf". */
ams_status ams_heat_check_options(const char *options, ams_error *err);

/** A reusable solver. Cheap to make: PETSc, and with it MPI, starts at the first solve.
 *  @param options  PETSc options for this solver alone, or null. Must outlive it. */
typedef struct ams_heat ams_heat;
ams_heat *ams_heat_create(ams_arena *arena, const char *options);

/* One bond's course, from its making to the end of the solve. */
enum { AMS_HISTORY_TIME_S, AMS_HISTORY_TEMPERATURE_C, AMS_HISTORY_DOSE, AMS_HISTORY_COLUMNS };
typedef struct {
    ams_arena *arena; /* in: owns the rows */
    size_t contact;   /* in: the bond to follow */
    ams_matrix rows;  /* out: [samples][AMS_HISTORY_COLUMNS], with time from the bond's making */
} ams_bond_history;

/* Fills `doses`, [contacts], with 0 where a contact is no bond. `history` may be null. The air and
 * the bed must be colder than the cutoff. */
ams_status ams_heat_solve(ams_heat *heat, const ams_toolpath *path, const ams_thermal *thermal,
                          double *doses, ams_bond_history *history, ams_error *err);

/* Lays out, solves and summarises a block of at least two roads per layer. */
ams_status ams_heat_solve_block(ams_heat *heat, const ams_block *block, const ams_thermal *thermal,
                                ams_dose_rule *rule, ams_error *err);

/* The work of the latest solve. */
typedef struct {
    size_t steps;
    size_t most_unknowns; /* at any one time */
} ams_heat_work;

ams_heat_work ams_heat_last_work(const ams_heat *heat);
