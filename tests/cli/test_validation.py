"""Splits and scores, worked out again here from the results file; and no leak from test rows."""

import h5py
import numpy as np
from support import Case, amstudy, demo_rows, leaderboard, main, parse_csv

TRAIN, TEST, RELATED = 1, 2, 3


def read(results, *paths):
    with h5py.File(results) as file:
        return [file[path][()] for path in paths]


def process_rows(count=60, machines=3):
    rng = np.random.default_rng(0)
    rows = []
    for i in range(count):
        power, speed = rng.uniform(150, 400), rng.uniform(400, 1400)
        density = 100 - 12 * np.exp(-8 * power / speed) - 0.2 * (i % machines) - rng.random() / 5
        rows.append(
            {
                "laser_power_w": power,
                "scan_speed_mm_s": speed,
                "hatch_um": 100,
                "layer_um": 30,
                "source": f"lab {i % machines}",
                "density_pct": density,
            }
        )
    return rows


class Splits(Case):
    def roles(self, evaluate, rows=None, process="fff"):
        study = self.write_study(rows or demo_rows(), f"models: [mean]\n{evaluate}", process)
        self.results = self.run_study(study, "--update")
        return read(self.results, "splits/roles")[0]

    def test_ordered_trains_on_the_first_and_tests_the_last(self):
        roles = self.roles("evaluate: {split: ordered, test_size: 5, train_sizes: [3]}")
        self.assertEqual(roles.tolist(), [[TRAIN] * 3 + [0] * 10 + [TEST] * 5])

    def test_shuffling_draws_other_training_rows_for_the_same_test(self):
        roles = self.roles(
            "evaluate: {split: ordered, test_size: 5, train_sizes: 3, shuffle: true}"
        )
        self.assertEqual(len(roles), 30)
        self.assertTrue((roles[:, -5:] == TEST).all() and ((roles == TRAIN).sum(1) == 3).all())
        self.assertGreater(len(np.unique(roles, axis=0)), 20)

    def test_repeated_prints_stay_on_one_side(self):
        for evaluate in ("evaluate: {split: random, test_size: 5}", ""):
            tested = self.roles(evaluate) == TEST
            np.testing.assert_array_equal(tested[:, :4], tested[:, 14:])
        np.testing.assert_array_equal(tested.sum(0), 1)
        self.assertEqual(len(tested), 14)

    def test_shots_are_the_new_machine_and_the_rest_is_related(self):
        evaluate = "evaluate: {split: leave_out, group_by: source, shots: [0, 4]}"
        roles = self.roles(evaluate, process_rows(), "lpbf")
        for split, row in enumerate(roles):
            left_out = np.arange(60) % 3 == split // 2
            self.assertTrue((row[~left_out] == RELATED).all())
            self.assertEqual((row[left_out] == TRAIN).sum(), 4 * (split % 2))
            self.assertEqual((row[left_out] == TEST).sum(), 20 - 4 * (split % 2))

    def test_scores_pool_the_folds(self):
        roles = self.roles("")
        y, lo, hi = read(self.results, "data/measurements", "trials/0/lo", "trials/0/hi")
        errors, covered = [], []
        for split, row in enumerate(roles):
            tested = y[row == TEST]
            errors.extend(tested - y[row == TRAIN].mean(0))
            count = len(tested)
            covered.extend((lo[split, :count] <= tested) & (tested <= hi[split, :count]))
        squares = np.square(errors)
        (scores,) = leaderboard(self.results).values()
        for name, expected in {
            "rmse": np.sqrt(squares.mean()),
            "part_rmse": np.sqrt(squares.mean(1)).mean(),
            "rmse_porosity": np.sqrt(squares[:, 1].mean()),
            "coverage90": np.mean(covered),
        }.items():
            self.assertAlmostEqual(scores[name], expected, places=6, msg=name)


class Tables(Case):
    def test_a_broken_trend_counts_though_no_two_rows_are_twins(self):
        rng = np.random.default_rng(0)
        rows = [{"a": a, "t": t, "y": a + 2 * t} for a, t in rng.random((60, 2))]
        scores = {}
        for trend in "rises_with", "falls_with":
            keys = f"inputs: [a, t]\noutputs: {{y: {{{trend}: [t]}}}}\nmodels: [linear]"
            results = self.run_study(self.write_study(rows, keys, "table"), "--update")
            (scores[trend],) = (row["inconsistency"] for row in leaderboard(results).values())
        self.assertAlmostEqual(scores["rises_with"], 0)
        # The slope, times the mean distance between two uniform draws.
        self.assertAlmostEqual(scores["falls_with"], 2 / 3, delta=0.15)

    def test_rounding_does_not_unseat_the_default(self):
        keys = "inputs: [a]\noutputs: [y]\nmodels: [mean, gp]\nevaluate: {group_by: none}"
        for seed in range(12):
            rows = [{"a": 1, "y": y} for y in np.random.default_rng(seed).normal(0.6, 0.02, 12)]
            results = self.run_study(self.write_study(rows, keys, "table"), "--update")
            self.assertNotIn("beat the default", amstudy("summary", results).stdout)


class NoLeak(Case):
    def assert_blind(self, rows, output, process, models):
        keys = f"""models: {models}
design: {{samples: 50}}
network: {{epochs: 5, pretrain_epochs: 2}}
evaluate: {{split: ordered, test_size: 4}}"""
        first = self.run_study(self.write_study(rows, keys, process), name="first.h5")
        for row in rows[-4:]:
            row[output] *= 0.9
        second = self.run_study(self.write_study(rows, keys, process), name="second.h5")
        before, after = leaderboard(first), leaderboard(second)
        for index, model in enumerate(before):
            paths = [f"trials/{index}/{field}" for field in ("value", "lo", "hi")]
            self.assertTrue(np.isfinite(read(first, *paths)).all(), model)
            np.testing.assert_array_equal(read(first, *paths), read(second, *paths), str(model))
            self.assertNotEqual(before[model]["rmse"], after[model]["rmse"])

    def test_fff_predictions_ignore_the_test_measurements(self):
        networks = ", ".join(
            f"{{name: {prior}_net, model: dnn+upd+hyb+loss, prior: {{source: {prior}}}}}"
            for prior in ("physics", "calibrated", "forest")
        )
        tuned = "{name: tuned, model: dnn, tune: {grid: {network.hidden: [[3], [8, 8]]}}}"
        models = "mean, linear, forest, gp, physics, calibrated, calibrated+gp, dnn"
        self.assert_blind(demo_rows(), "neck_ratio", "fff", f"[{models}, {networks}, {tuned}]")

    def test_lpbf_predictions_ignore_the_test_measurements(self):
        self.assert_blind(process_rows(), "density_pct", "lpbf", "[pooled, dnn+upd+hyb+loss]")


class GridSearch(Case):
    def test_it_rejects_a_network_that_hardly_trains(self):
        keys = "models: [dnn, mean]\ntune: {grid: {network.epochs: [1, 200], network.l1: [0, 50]}}"
        results = self.run_study(self.write_study(demo_rows(), keys + "\nevaluate: {folds: 2}"))
        (finding,) = parse_csv(amstudy("summary", results, "--table", "findings").stdout)
        self.assertEqual(finding["remark"], "network.epochs=200, network.l1=0")


if __name__ == "__main__":
    main()
