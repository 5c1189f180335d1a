/* Noisy expected hypervolume improvement under constraints, which for one objective is noisy
 * expected improvement (Letham et al., 2019; Daulton et al., 2021).
 *
 * It holds joint samples of the latent functions at the rows that are printed, pending or picked.
 * Given a sample, any other row is Gaussian, and its expected improvement has a closed form. */
#pragma once

#include "decision/problem.h"
#include "model/joint.h"

typedef struct ams_acquisition ams_acquisition;

/* `predictive` is the joint distribution at the settings `x`. It is changed, and all arguments must
 * outlive the result. Only rows that are `is_eligible`, [rows], set the reference point. */
ams_acquisition *ams_acquisition_create(ams_arena *arena, const ams_optimization_problem *problem,
                                        ams_matrix x, ams_predictive *predictive,
                                        const bool *is_eligible, size_t sample_count,
                                        ams_hash seed);

/* Counts `row` among the prints. A print that `is_measured` is known to have succeeded. */
void ams_acquisition_add_print(ams_acquisition *acquisition, size_t row, bool is_measured);

/* The expected gain from a print at `row`, in arbitrary units. */
double ams_acquisition_compute_improvement(const ams_acquisition *acquisition, size_t row);

/* What a print at `row` would teach about the outputs, in nats, times its probability of meeting
 * the requirements. */
double ams_acquisition_compute_information(const ams_acquisition *acquisition, size_t row);

/* The mean over samples of the best feasible print's gain in `objective`; see
 * ams_objective_compute_gain. */
double ams_acquisition_compute_expected_best(const ams_acquisition *acquisition, size_t objective);
