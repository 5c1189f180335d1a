"""The two-line study, and what `predict` answers and refuses."""

import numpy as np
from support import (
    STUDIES,
    Case,
    amstudy,
    csv_text,
    demo_rows,
    leaderboard,
    main,
    make_set_options,
    parse_csv,
)

SWEEP = STUDIES / "fff_sweep.yaml"
THINNER = "nozzle_temp_c,speed_mm_s,layer_height_mm\n240,30,0.4\n"


def predict(results, settings, *arguments):
    return parse_csv(amstudy("predict", results, "-", *arguments, stdin=settings).stdout)


class TwoLines(Case):
    def test_four_rows_of_any_one_output(self):
        parts = parse_csv(amstudy("simulate", SWEEP, "-", stdin=csv_text(demo_rows()[:4])).stdout)
        inputs = list(parts[0])[:7]
        for output in ("neck_ratio", "porosity", "strength_mpa"):
            with self.subTest(output):
                rows = [{name: part[name] for name in [*inputs, output]} for part in parts]
                results = self.run_study(self.write_study(rows), name=f"{output}.h5")
                self.assertFalse(any(row["failed"] for row in leaderboard(results).values()))
                for row in predict(results, csv_text(rows)):
                    self.assertLess(row[f"{output}_lo"], row[f"given_{output}"])
                    self.assertLess(row[f"given_{output}"], row[f"{output}_hi"])

    def test_a_large_table_keeps_its_rare_rows_for_extrapolated(self):
        values = np.random.default_rng(0).random((6000, 2))
        rows = [{"a": a, "b": b, "resin": "usual", "y": a + b} for a, b in values]
        rows[4321] |= {"a": 1.2, "resin": "rare"}
        study = self.write_study(rows, "outputs: [y]\nmodels: [mean]\n", process="table")
        queries = [rows[4321], rows[1], rows[1] | {"a": 1.3}, rows[1] | {"resin": "new"}]
        predicted = predict(self.run_study(study), csv_text(queries))
        self.assertEqual([row["extrapolated"] for row in predicted], [0, 0, 1, 1])

    def test_mixed_geometries_of_another_material(self):
        ranges = make_set_options(
            "inputs.layer_height_mm=[0.15, 0.35]",
            "inputs.road_width_mm=[0.4, 0.6]",
            "inputs.speed_mm_s=[30, 150]",
            "inputs.nozzle_temp_c=[190, 230]",
            "inputs.layers=[2, 6]",
            "inputs.roads_per_layer=[3, 8]",
            "physics={material: pla, melt_capacity: 11}",
        )
        design = amstudy("design", SWEEP, "-n", 60, *ranges).stdout
        parts = parse_csv(amstudy("simulate", SWEEP, "-", *ranges, stdin=design).stdout)
        rng = np.random.default_rng(1)
        rows = [{**p, "neck_ratio": abs(p["neck_ratio"] + rng.normal(0, 0.01))} for p in parts[:20]]
        rows = [{k: v for k, v in r.items() if k not in ("porosity", "strength_mpa")} for r in rows]
        results = self.run_study(self.write_study(rows, "evaluate: {folds: 4}"))
        unseen = predict(results, csv_text(parts[20:]))
        errors = [row["neck_ratio"] - row["given_neck_ratio"] for row in unseen]
        spread = np.std([row["given_neck_ratio"] for row in unseen])
        self.assertLess(np.sqrt(np.mean(np.square(errors))), spread / 3)

    def test_extra_columns_are_named_when_unused_and_learned_when_listed(self):
        rows = [{**row, "Fan (%)": 25 * (i % 5)} for i, row in enumerate(demo_rows())]
        rows = [{**row, "warp": 1 + row["Fan (%)"] / 100} for row in rows]
        self.assertIn("unused: warp", amstudy("check", self.write_study(rows)).stderr)
        keys = "inputs: [fan]\noutputs: [warp]\nevaluate: {folds: 3}"
        results = self.run_study(self.write_study(rows, keys))
        (row,) = predict(results, "nozzle_temp_c,speed_mm_s,Fan (%)\n240,30,60\n")
        self.assertAlmostEqual(row["warp"], 1.6, delta=0.02)
        self.assertIn("neck_ratio", row)

    def test_init_writes_a_study_that_runs(self):
        for process in ("fff", "lpbf", "table"):
            study = self.write("new.yaml", amstudy("init", process).stdout)
            self.assertEqual(len(parse_csv(amstudy("design", study, "-n", 5).stdout)), 5)
        self.write("a: b.csv", csv_text(demo_rows()))
        for process in ("fff", "table"):
            text = amstudy("init", process, "a: b.csv", cwd=self.folder).stdout
            self.assertIn("18 measured rows", amstudy("check", self.write("s.yaml", text)).stdout)


class Choosing(Case):
    def fit(self, models, rows=None):
        keys = f"models: {models}\nphysics: {{material: abs}}\nevaluate: {{folds: 5}}"
        return self.run_study(self.write_study(rows or demo_rows(), keys))

    def test_black_boxes_refuse_an_input_that_never_varied(self):
        results = self.fit("[linear, gp]")
        self.assert_refused(["predict", results, "-"], "layer_height_mm", "0.7", stdin=THINNER)
        self.assert_refused(["predict", results, "-"], "speed_mm_s", stdin="nozzle_temp_c\n240\n")
        self.assert_refused(["predict", results, "-", "--model", "gb"], "'gp'", stdin=THINNER)

    def test_a_clear_winner_replaces_the_default_until_physics_is_needed(self):
        rows = [
            {**row, "neck_ratio": 0.2 + 0.01 * row["speed_mm_s"], "porosity": ""}
            for row in demo_rows()
        ]
        results = self.fit("[calibrated+gp, linear]", rows)
        done = amstudy("predict", results, "-", stdin="nozzle_temp_c,speed_mm_s\n240,30\n240,200\n")
        self.assertIn("comes from average (linear 100%)", done.stderr)
        inside, outside = parse_csv(done.stdout)
        self.assertAlmostEqual(inside["neck_ratio"], 0.5, places=5)
        self.assertEqual((inside["extrapolated"], outside["extrapolated"]), (0, 1))
        self.assertEqual((outside["neck_ratio"], outside["neck_ratio_hi"]), (1, 1))
        done = amstudy("predict", results, "-", stdin=THINNER)
        physics = amstudy("predict", results, "-", "--model", "calibrated+gp", stdin=THINNER)
        self.assertEqual(done.stdout, physics.stdout)
        self.assertEqual(parse_csv(done.stdout)[0]["extrapolated"], 1)

        # A row's answer does not depend on the other rows of its file.
        header = "nozzle_temp_c,speed_mm_s,layer_height_mm\n"
        self.assertEqual(
            predict(results, f"{header}240,30,0.7\n240,30,0.5\n"),
            predict(results, f"{header}240,30,0.7\n") + predict(results, f"{header}240,30,0.5\n"),
        )

    def test_bulk_predictions_agree_with_single_ones(self):
        results = self.fit("[calibrated+gp]")
        design = amstudy(
            "design", SWEEP, "-n", 2000, *make_set_options("inputs.length_mm=[20, 60]")
        ).stdout
        bulk = predict(results, design)
        few = predict(results, "\n".join(design.splitlines()[:6]))
        for name in ("neck_ratio", "neck_ratio_lo", "porosity_hi"):
            np.testing.assert_allclose(
                [r[name] for r in bulk[:5]], [r[name] for r in few], atol=5e-4
            )

    def test_users_text_stays_text(self):
        settings = 'note,nozzle_temp_c,speed_mm_s\n"=1+1, ""x""",240,30\n'
        (row,) = predict(self.fit("[mean]"), settings)
        self.assertEqual(row["note"], '\'=1+1, "x"')

    def test_a_sweep_takes_calibrated_parameters(self):
        results = self.fit("[calibrated]")
        settings = csv_text(demo_rows())
        taken = amstudy(
            "simulate",
            SWEEP,
            "-",
            *make_set_options(f"physics={{from: {results}}}"),
            stdin=settings,
        )
        self.assertNotIn("uncalibrated", taken.stderr)
        self.assertEqual(taken.stdout, amstudy("simulate", results, "-", stdin=settings).stdout)
        errors = [row["neck_ratio"] - row["given_neck_ratio"] for row in parse_csv(taken.stdout)]
        self.assertLess(np.sqrt(np.mean(np.square(errors))), 0.03)
        plain = amstudy(
            "simulate", SWEEP, "-", *make_set_options("physics={material: abs}"), stdin=settings
        )
        self.assertIn("uncalibrated", plain.stderr)


if __name__ == "__main__":
    main()
