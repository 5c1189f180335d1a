"""The LPBF models' required accuracy on the public measurements.

scikit-learn's side takes minutes, so it is left to tests/bench/lpbf_accuracy.py.
"""

import unittest

from bench import lpbf_pool_scores
from bench.lpbf_results import new_machine, run
from support import AMSTUDY, SANITIZED, main, needs_public

MODELS = "models=[mean, forest, gp, pooled]"


@unittest.skipIf(SANITIZED, "the figures are the same, and slow, under the sanitizers")
@needs_public("lpbf_density.csv")
class Density(unittest.TestCase):
    def test_random_splits(self):
        results = run(AMSTUDY, "lpbf_best.yaml", MODELS)
        rmse = {name: results.rmse(trial["value"]) for name, trial in results.trials.items()}
        self.assertLess(rmse["pooled"], min(rmse["mean"], rmse["forest"]), rmse)
        self.assertLessEqual(rmse["pooled"], 1.1 * rmse["gp"], rmse)
        self.assertLessEqual(rmse["pooled"], 1.1)
        self.assertAlmostEqual(results.coverage("pooled"), 0.9, delta=0.05)

    def test_a_new_machine_from_four_prints(self):
        results = run(AMSTUDY, "lpbf_best.yaml", "models=[mean, pooled]", new_machine([4], 20))
        mean_of_four = results.rmse(results.trials["mean"]["value"])
        pooled = results.rmse(results.trials["pooled"]["value"])
        self.assertLessEqual(pooled, 0.85 * mean_of_four)
        self.assertAlmostEqual(results.coverage("pooled"), 0.9, delta=0.05)


@needs_public("lpbf_tracks.csv")
class Tracks(unittest.TestCase):
    def test_median_errors_on_the_other_half(self):
        results = run(AMSTUDY, "lpbf_tracks.yaml")
        for model, most_depth in [("balance", 0.30), ("calibrated", 0.30), ("pooled", 0.15)]:
            with self.subTest(model):
                width, depth = results.median_errors(model)
                self.assertLessEqual(width, 0.10)
                self.assertLessEqual(depth, most_depth)


@needs_public("lpbf_melt_pools.csv")
class MeltPoolsWithoutPrints(unittest.TestCase):
    """The shipped cards. tests/bench/lpbf_melt_pools.py also leaves each alloy out of their fit."""

    def test_errors_and_coverage_over_seven_alloys(self):
        pools = lpbf_pool_scores.read_pools()
        predicted = lpbf_pool_scores.simulate(AMSTUDY, pools, {})
        errors = lpbf_pool_scores.compute_median_errors(predicted, pools).mean()
        for size, max_error in [("width_um", 0.22), ("depth_um", 0.45)]:
            with self.subTest(size):
                self.assertLessEqual(errors[size], max_error)
                coverage = lpbf_pool_scores.compute_coverage(predicted, pools, size).mean()
                self.assertTrue(0.8 <= coverage <= 0.95, coverage)


if __name__ == "__main__":
    main()
