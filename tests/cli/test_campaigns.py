"""Several aims, targets, tolerances, and prints that are pending, failed or suspect.

Each table is simulated from the function that its test states.
"""

from itertools import pairwise

import numpy as np
from support import Case, amstudy, csv_text, main, parse_csv


class Campaign(Case):
    def fit_table(self, measure, row_count=20, outputs="[y]", keys=""):
        """`measure(a, b, noise)` gives a row's outputs; a and b span 0 to 1."""
        random = np.random.default_rng(3)
        grid = np.linspace(0, 1, row_count).round(3)
        self.rows = [
            {"a": a, "b": b, **measure(a, b, random.normal())}
            for a, b in zip(grid, random.permutation(grid), strict=True)
        ]
        self.keys = f"inputs: {{a: [0, 1], b: [0, 1]}}\noutputs: {outputs}\n{keys}"
        return self.fit_rows()

    def fit_rows(self):
        study = self.write_study(self.rows, self.keys + "evaluate: {split: none}", "table")
        return self.run_study(study, "--update")

    def run_command(self, *arguments, settings=None):
        return parse_csv(amstudy(*arguments, stdin=csv_text(settings) if settings else "").stdout)

    def fit_line(self):
        return self.fit_table(lambda a, b, noise: {"y": 1 + 4 * a + 0.1 * noise})

    def test_a_target_is_met(self):
        (best,) = self.run_command("optimize", self.fit_line(), "--target", "y=2")
        self.assertAlmostEqual(best["a"], 0.25, delta=0.03)

    def test_a_higher_probability_and_a_tolerance_each_keep_their_distance(self):
        command = ["optimize", self.fit_line(), "--maximize", "a", "--require", "y<=3"]
        (even,) = self.run_command(*command, "--probability", "0.5")
        (usual,) = self.run_command(*command)
        (drifting,) = self.run_command(*command, "--tolerance", "a=0.1")
        self.assertAlmostEqual(even["a"], 0.5, delta=0.02)
        self.assertAlmostEqual(usual["a"], 0.5 - 1.28 * 0.1 / 4, delta=0.03)
        self.assertLess(usual["a"], even["a"])
        self.assertAlmostEqual(drifting["a"], usual["a"] - 0.1, delta=0.02)

    def test_two_rules_on_one_output_are_one_interval(self):
        rules = ["--require", "y>=2.99", "--require", "y<=3.01"]
        settings = [{"a": 0.5, "b": 0.5}]
        (row,) = self.run_command("predict", self.fit_line(), "-", *rules, settings=settings)
        self.assertAlmostEqual(row["probability"], 0.02 / (0.1 * np.sqrt(2 * np.pi)), delta=0.04)

    def test_candidates_bound_the_choice(self):
        settings = [{"a": a, "b": 0.5} for a in (0.1, 0.4, 0.6)]
        options = ["--maximize", "y", "--require", "y<=3", "--candidates", "-"]
        (best,) = self.run_command("optimize", self.fit_line(), *options, settings=settings)
        self.assertEqual(best["a"], 0.4)

    def test_two_aims_give_the_front(self):
        results = self.fit_table(
            lambda a, b, noise: {"y": a + 0.01 * noise, "z": 1 - a - (b - 0.5) ** 2},
            outputs="[y, z]",
        )
        front = self.run_command("optimize", results, "--maximize", "y", "--maximize", "z", "-n", 6)
        self.assertEqual(len(front), 6)
        for first, second in pairwise(front):
            self.assertTrue(first["y"] > second["y"] and first["z"] < second["z"])
        self.assertGreater(front[0]["a"] - front[-1]["a"], 0.8)
        self.assertAlmostEqual(np.median([row["b"] for row in front]), 0.5, delta=0.1)

    def test_pending_rows_are_not_suggested_again(self):
        results = self.fit_table(lambda a, b, noise: {"y": 0.02 * noise - (a - 0.6) ** 2 - b * b})
        first = self.run_command("suggest", results, "-n", 4, "--maximize", "y")
        self.rows += first
        done = amstudy("suggest", self.fit_rows(), "-n", 4, "--maximize", "y")
        self.assertEqual([row for row in parse_csv(done.stdout) if row in first], [])
        self.assertIn("expected gain", done.stderr)

    def test_a_narrow_window_that_looks_like_a_mistake_is_followed_up(self):
        def measure(a, b, noise):
            return {"y": 10 + 3 * np.exp(-50 * ((a - 0.3) ** 2 + (b - 0.7) ** 2)) + 0.02 * noise}

        self.fit_table(measure, row_count=12)
        self.rows.append({"a": 0.3, "b": 0.7, "y": 13})
        results = self.fit_rows()
        suspects = self.run_command("summary", results, "--table", "outliers")
        self.assertIn(14, [row["line"] for row in suspects])
        batch = self.run_command("suggest", results, "-n", 4, "--maximize", "y")
        self.assertLess(min(np.hypot(row["a"] - 0.3, row["b"] - 0.7) for row in batch), 0.2)

    def test_a_slipped_decimal_point_is_not_followed_up(self):
        self.fit_table(lambda a, b, noise: {"y": 40 + 9 * a + 0.2 * noise})
        self.rows[3]["y"] *= 10
        batch = self.run_command("suggest", self.fit_rows(), "-n", 2, "--maximize", "y")
        self.assertGreater(min(row["a"] for row in batch), 0.8)

    def test_noise_alone_gets_no_optimum_and_no_ranking(self):
        results = self.fit_table(lambda a, b, noise: {"y": 10 + noise})
        self.assertIn("suggest", amstudy("optimize", results, "--maximize", "y", status=1).stderr)
        for row in self.run_command("sensitivity", results):
            self.assertEqual((row["total_lo"], row["total_hi"]), (0, 1))

    def test_a_discounted_print_still_counts_against_a_rule(self):
        self.fit_table(lambda a, b, noise: {"y": 10 + a + 0.05 * noise})
        self.rows.append({"a": 0.9, "b": 0.5, "y": 4})
        settings = [{"a": 0.9, "b": 0.5}, {"a": 0.1, "b": 0.5}]
        near, far = self.run_command(
            "predict", self.fit_rows(), "-", "--require", "y>=9", settings=settings
        )
        self.assertLess(near["probability"], 0.6)
        self.assertGreater(far["probability"], 0.9)

    def test_failed_prints_bound_the_optimum(self):
        results = self.fit_table(lambda a, b, noise: {"y": "failed" if a > 0.7 else a + noise / 50})
        (best,) = self.run_command("optimize", results, "--maximize", "y")
        self.assertTrue(0.4 < best["a"] < 0.7, best)
        self.assertGreaterEqual(best["success_probability"], 0.9)

    def test_a_binary_output_is_a_probability(self):
        results = self.fit_table(lambda a, b, noise: {"y": "yes" if b > 0.5 else "no"})
        settings = [{"a": 0.5, "b": b} for b in (0.1, 0.5, 0.9)]
        rows = self.run_command("predict", results, "-", settings=settings)
        np.testing.assert_allclose([row["y"] for row in rows], [0, 0.5, 1], atol=0.25)

    def test_the_answer_obeys_a_declared_trend(self):
        results = self.fit_table(
            lambda a, b, noise: {"y": a + 0.3 * np.sin(12 * a) + 0.02 * noise},
            outputs="{y: {rises_with: [a]}}",
        )
        settings = [{"a": a, "b": 0.37} for a in np.linspace(0, 1, 101)]
        values = [row["y"] for row in self.run_command("predict", results, "-", settings=settings)]
        self.assertGreaterEqual(np.diff(values).min(), 0)
        self.assertGreater(values[-1] - values[0], 0.5)

    def predict_y(self, results, *settings, column="y"):
        settings = [{"a": a, "b": b} for a, b in settings]
        return [row[column] for row in self.run_command("predict", results, "-", settings=settings)]

    def test_trends_keep_what_already_obeys_them(self):
        results = self.fit_table(
            lambda a, b, noise: {"y": 4 * a + np.tanh(8 * b) + 0.01 * noise},
            row_count=40,
            outputs="{y: {rises_with: [a, b]}}",
        )
        values = self.predict_y(results, (0.5, 0.06), (1.2, 0.5))
        np.testing.assert_allclose(values, [2 + np.tanh(0.48), 5.8], atol=0.2)

    def test_a_trend_on_another_output_keeps_the_other_causes(self):
        results = self.fit_table(
            lambda a, b, noise: {"y": 10 * b - 3 * a + 0.1 * noise, "z": a},
            outputs="{y: {falls_with: [z]}, z: {}}",
        )
        values = self.predict_y(results, (0.5, 0.1), (0.5, 0.9))
        np.testing.assert_allclose(values, [-0.5, 7.5], atol=0.3)

    def test_a_mistyped_setting_moves_neither_a_trend_nor_the_best_print(self):
        self.fit_table(
            lambda a, b, noise: {"y": 1 + a * a + 0.01 * noise}, outputs="{y: {rises_with: [a]}}"
        )
        self.keys = self.keys.replace("inputs: {a: [0, 1], b: [0, 1]}", "inputs: [a, b]")
        self.rows.append({"a": 50, "b": 50, "y": 1.25})
        results = self.fit_rows()
        self.assertAlmostEqual(self.predict_y(results, (0.5, 0.5))[0], 1.25, delta=0.03)
        self.assertEqual(len(self.run_command("summary", results, "--table", "outliers")), 1)
        done = amstudy("suggest", results, "-n", 1, "--maximize", "y")
        self.assertAlmostEqual(float(done.stderr.split("print's ")[1].split()[0]), 2, delta=0.1)

    def test_a_far_print_that_failed_counts(self):
        self.fit_line()
        self.keys = self.keys.replace("inputs: {a: [0, 1], b: [0, 1]}", "inputs: [a, b]")
        self.rows.append({"a": 8, "b": 0.5, "y": "failed"})
        (success,) = self.predict_y(self.fit_rows(), (8, 0.5), column="success_probability")
        self.assertLess(success, 0.5)

    def test_a_target_that_a_logarithm_never_reaches_is_a_direction(self):
        results = self.fit_table(
            lambda a, b, noise: {"y": np.exp(4 * a + 0.1 * noise)}, outputs="{y: {scale: log}}"
        )
        batch = self.run_command("suggest", results, "-n", 4, "--target", "y=0")
        self.assertLess(max(row["a"] for row in batch), 0.2)

    def test_a_classifier_answers_for_success_in_every_process(self):
        rows = [
            {"laser_power_w": power, "scan_speed_mm_s": speed, "hatch_um": 100, "layer_um": 30}
            | {"density_pct": "failed" if power > 320 else 99.5 - speed / 5000}
            for power in (150, 200, 250, 300, 350)
            for speed in (600, 900, 1200)
        ]
        results = self.run_study(self.write_study(rows, "evaluate: {split: none}", "lpbf"))
        settings = [{"laser_power_w": power, "scan_speed_mm_s": 750} for power in (200, 325, 350)]
        rows = self.run_command("predict", results, "-", settings=settings)
        np.testing.assert_allclose(
            [row["success_probability"] for row in rows], [1, 0.5, 0], atol=0.3
        )


if __name__ == "__main__":
    main()
