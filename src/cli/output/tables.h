/* The tables of `summary`, and the lines that it shares with `check`. */
#pragma once

#include "cli/cli.h"
#include "cli/output/text_table.h"

typedef ams_status ams_table_builder(ams_results *results, ams_text_table *text_table,
                                     ams_error *err);

ams_table_builder ams_list_leaderboard, ams_list_trust, ams_list_diagnostics, ams_list_outliers,
    ams_list_progress;
/* effect_tables.c */
ams_table_builder ams_list_effects, ams_list_contrasts;

/** Orders the models by their RMSE at the largest training size, as a share of each output's
 * standard deviation. The study must have splits.
 *  @param ranking  Receives the model indices, [model_count], best first and unscored last.
 *                  The arena of `results` owns them. */
ams_status ams_rank_models(ams_results *results, const size_t **ranking, ams_error *err);

/* What the study is, and how it is validated. */
void ams_print_outline(const ams_study *study);
