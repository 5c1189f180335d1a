/* The state of one heat solve, shared by its scheduler, its deposition and its TS type. */
#pragma once

#include "solvers/toolpath/field.h"
#include "solvers/toolpath/weld.h"

/* The blocks of one level and one layer parity, in no particular order. */
typedef struct {
    uint32_t *blocks; /* [block_count] */
    size_t count;
} ams_block_list;

typedef struct {
    uint32_t position; /* in its list */
    float drift_k;     /* the change since it last woke its neighbours */
    uint8_t level, parity;
    int8_t level_change; /* to make at its next step */
} ams_block_slot;

/* The part of an element's top that is still uncovered, which the node's mean no longer describes
 * once another part is covered. */
typedef struct {
    float temp_c, rate;
    uint32_t reference;  /* the element that it was sampled from */
    uint32_t last_cover; /* the latest element laid on it, plus 1 */
} ams_surface;

/* What arrives next to an element, or on it, while its weld column runs. */
typedef struct {
    float side_area, side_delay_sum; /* the latter is weighted by area */
    float cover_delay_s;
} ams_later_contacts;

typedef struct {
    const ams_mesh *mesh;
    const ams_print_schedule *schedule;
    const ams_toolpath_physics *physics;
    const ams_heat_observer *observer;
    ams_weld_results results;

    ams_field field;
    ams_block_stepper *step_blocks;
    double tick_s, tolerance_k;
    uint64_t tick;         /* the next one to process */
    ams_block_slot *slots; /* [blocks] */
    ams_block_list lists[AMS_LEVEL_COUNT][2];
    ams_block_step *due; /* [blocks] */
    size_t update_count, next_fan_change;
    double fan;

    size_t deposited_count;
    uint32_t *contact_counts;  /* [nodes] */
    ams_surface *surfaces;     /* [elements] */
    ams_later_contacts *later; /* [elements] */
    ams_weld_columns *columns; /* that wait until every lane is filled */
    ams_column_solver *solve_columns;
    uint32_t column_elements[AMS_BLOCK_LANES];
    size_t column_count;
} ams_toolpath_solve;

/* schedule.c */

/** Processes ticks until about `max_updates` blocks have stepped, or the solve's end. */
void ams_schedule_advance(ams_toolpath_solve *solve, size_t max_updates);

/** Moves the block `index` to `level`, unless it is at that level or a finer one. */
void ams_schedule_wake(ams_toolpath_solve *solve, uint32_t index, int level);

/** Steps every block to the solve's end. */
void ams_schedule_finish(ams_toolpath_solve *solve);

/* observers.c */

/** Reports `step`, which has been taken, to the observer. */
void ams_observe_step(const ams_toolpath_solve *solve, const ams_block_step *step);

/* deposition.c */

/** Fills `solve->later`. */
void ams_deposition_prepare(ams_toolpath_solve *solve);

/** Adds the next element to the field, and queues its weld column. */
void ams_deposition_add_next(ams_toolpath_solve *solve);

/** Solves the queued columns. */
void ams_deposition_flush(ams_toolpath_solve *solve);
