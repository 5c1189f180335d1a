/* A model and the settings in play: all that the searches know of a study.
 *
 * Every rank holds the same evaluator and makes the same calls. The results are then the same, to
 * the bit, at any number of ranks. */
#pragma once

#include "model/learner.h"
#include "parallel/communicator.h"
#include "process/domain.h"

typedef struct {
    /* As ams_model_predict. */
    ams_status (*predict)(void *context, ams_matrix x, ams_predictive *out, ams_error *err);
    void *context;
    ams_simulator *simulator;       /* the one behind `predict`, if it may emulate; or null */
    ams_communicator *communicator; /* null for one rank alone */
    ams_domain domain;
    ams_matrix measured, measurements; /* the user's own prints: [rows][inputs], [rows][outputs] */
    ams_matrix pending;                /* [rows][inputs]: those without a measurement yet */
    ams_outliers outliers;             /* the measurements that the model discounted */
    ams_hash seed;
} ams_evaluator;

/* Has the simulator build its emulator over the settings `x`, on every rank alike. Later calls use
 * that emulator, and never add to it. */
ams_status ams_evaluator_build_emulator(const ams_evaluator *evaluator, ams_matrix x,
                                        ams_predictive_detail detail, ams_error *err);

/* Ends emulation for good, since ranks then cache different solves. */
void ams_evaluator_stop_emulating(const ams_evaluator *evaluator);

/* Not collective. The distribution at `x`, in `arena`. A setting that cannot be printed or solved
 * gets the value NaN, and is no error. */
ams_status ams_evaluator_predict_distribution(ams_arena *arena, const ams_evaluator *evaluator,
                                              ams_matrix x, ams_predictive_detail detail,
                                              ams_predictive *out, ams_error *err);

/* Reduces the distribution at `x` to `cells`, [rows of x][any]. */
typedef void ams_row_reduction(const void *context, ams_matrix x, const ams_predictive *predictive,
                               ams_matrix cells);

/* Collective. Fills `cells`, [rows of x][any], in blocks that the ranks share. */
ams_status ams_evaluator_reduce(const ams_evaluator *evaluator, ams_matrix x,
                                ams_predictive_detail detail, ams_row_reduction *reduce,
                                const void *context, ams_matrix cells, ams_error *err);

/* Collective. Makes `values`, [rows of x][outputs], within the outputs' bounds. */
ams_status ams_evaluator_predict_values(ams_arena *arena, const ams_evaluator *evaluator,
                                        ams_matrix x, ams_matrix *values, ams_error *err);

/** Returns the error message that explains why the prediction at `setting` is NaN. Not collective.
 *  @param arena    Owns the returned string.
 *  @param setting  Input values, [input_count]. */
const char *ams_evaluator_describe_failure(ams_arena *arena, const ams_evaluator *evaluator,
                                           double *setting);

/* Whether a row of predicted values has a number for any output. */
bool ams_is_answered(ams_matrix values, size_t row);

/* Points that fill the unit cube, [count][dimensions], with some on its faces and corners. */
ams_matrix ams_evaluator_sample_points(ams_arena *arena, const ams_evaluator *evaluator,
                                       size_t count);

/* The settings at such points, as they will be printed. Unless null, `is_feasible`, [rows], gets
 * whether each satisfies the constraints and can be printed. */
ams_matrix ams_evaluator_map_points(ams_arena *arena, const ams_evaluator *evaluator,
                                    ams_matrix points, bool *is_feasible);
