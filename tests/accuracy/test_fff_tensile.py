"""The default FFF model on a published tensile table and a flow test.

scikit-learn's side is left to tests/bench/fff_accuracy.py.
"""

from bench.fff_experiments import TENSILE_COLUMNS, Trials, make_random_splits, read_table
from support import AMSTUDY, Case, main, needs_public

DEFAULT = "calibrated+gp"


@needs_public("fff_tensile.csv")
class Tensile(Case):
    def run_trials(self, evaluate, models):
        return Trials(
            AMSTUDY, read_table("tensile"), evaluate, columns=TENSILE_COLUMNS, models=models
        )

    def test_cross_validation(self):
        trials = self.run_trials({"split": "leave_out"}, [DEFAULT])
        self.assertLessEqual(trials.compute_rmse(DEFAULT)[0], 4.9)
        self.assertAlmostEqual(trials.compute_coverage(DEFAULT)[0], 0.9, delta=0.07)

    def test_eight_prints(self):
        peers = ["mean", "forest", "gp"]
        trials = self.run_trials(make_random_splits([8], 30, 20), [*peers, DEFAULT])
        best_peer_rmse = min(trials.compute_rmse(peer)[0] for peer in peers)
        self.assertLess(trials.compute_rmse(DEFAULT)[0], 0.9 * best_peer_rmse)


@needs_public("fff_flow_test.csv")
class Flow(Case):
    def test_each_temperature_left_out(self):
        evaluate = {"split": "leave_out", "group_by": "nozzle_temp_c"}
        trials = Trials(AMSTUDY, read_table("flow_test"), evaluate)
        self.assertLessEqual(trials.compute_rmse(DEFAULT)[0], 0.054)


if __name__ == "__main__":
    main()
