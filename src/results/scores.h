/* Scores, worked out from the stored predictions. Only here do they meet the test measurements. */
#pragma once

#include "results/serialization.h"

/* The columns of a round's scores. Each output's RMSE follows them. */
enum { AMS_FAILED_TRIALS, AMS_RMSE, AMS_PART_RMSE, AMS_INCONSISTENCY, AMS_COVERAGE, AMS_BY_OUTPUT };

typedef struct {
    ams_matrix rounds; /* [repeats * sizes][columns]; NaN while a round has a pending trial */
} ams_scores;

ams_axis ams_score_axis(ams_arena *arena, const ams_study *study);

ams_status ams_scores_compute(ams_arena *arena, const ams_study *study, ams_store *store,
                              size_t model, ams_scores *scores, ams_error *err);

/* Scores so many repeats, from `first` on. A row of `repeats` is [sizes][columns]. */
ams_status ams_scores_compute_repeats(const ams_study *study, ams_store *store, size_t model,
                                      size_t first, ams_matrix repeats, ams_error *err);

/* One score at the training size with the index `size`, over the repeats. */
ams_column_stats ams_score_stats(const ams_study *study, const ams_scores *scores, size_t size,
                                 size_t score);
