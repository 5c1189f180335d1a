/* Stands in for a process's `solve` when a request has too many rows to solve each.
 *
 * The process reduces a row to a few coordinates, and its state to a few features. The emulator
 * interpolates the features over the box that the request spans, and compares the responses with
 * those of rows that it has solved exactly. It refines or splits the box until they agree, and
 * leaves to the solver whatever it cannot cover for less than solving would cost. */
#pragma once

#include "numerics/sparse_grid.h"
#include "process/process.h"

/* What a solve costs if no coordinate is a count. */
constexpr double AMS_MIN_SOLVE_COST = 6;

/* An error is the largest change in a response, relative to it where it exceeds 1. With
 * `on_features` it is the largest relative change in a feature, and those may differ in unit. */
typedef struct {
    bool on_features;
    /* The relaxed one applies once the cost of a request's solves exceeds `strict_budget`, or once
     * refinement of a subdomain stops converging. */
    double strict_tolerance, relaxed_tolerance, strict_budget;
} ams_emulation_accuracy;

struct ams_emulation {
    size_t coordinate_count, feature_count;
    /* Which coordinates are whole numbers from 1 up. A solve costs in proportion to their product,
     * and the features level off as each grows. */
    bool is_count[AMS_MAX_COORDINATES];
    /* Fills `coordinates`, and returns the scale by which this row's features exceed theirs. */
    double (*locate)(const double *setting, const double *values, double *coordinates);
    /* Optional: a hash of what the coordinates omit. Each class of rows is emulated apart. */
    ams_hash (*classify)(const double *setting, const double *values);
    /* One of these two: moves a row's `values` to `coordinates`, or solves there directly. */
    void (*relocate)(const double *coordinates, double *values);
    ams_status (*solve)(ams_solver *solver, const double *coordinates, double *state,
                        ams_error *err);
    /* Features are at least 0, share one unit, and vary smoothly with the coordinates. */
    void (*reduce)(const double *state, double *features);
    void (*restore)(const double *features, double *state);
    ams_emulation_accuracy accuracy;
};

typedef struct ams_emulator ams_emulator;

/* For a process that has an emulation. */
ams_emulator *ams_emulator_create(ams_arena *arena, const ams_process *process, ams_solver *solver);

/* Starts a request. What was built for the same `context`, a hash of the physics, still serves. */
void ams_emulator_begin(ams_emulator *emulator, ams_hash context);

/* Restarts the request for the next class of rows that ams_emulator_add_point passed over, and
 * returns whether there is one. */
bool ams_emulator_begin_next_class(ams_emulator *emulator);

/* Adds a distinct, valid and unsolved row to the request, unless it is served already or is
 * of another class. */
void ams_emulator_add_point(ams_emulator *emulator, const double *setting, const double *values);

/* Covers as much of the request as pays. Fails only with AMS_STOPPED. */
ams_status ams_emulator_build(ams_emulator *emulator, ams_error *err);

/* Fills `state` if the row is covered. */
bool ams_emulator_state(ams_emulator *emulator, const double *setting, const double *values,
                        double *state);
