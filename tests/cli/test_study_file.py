"""Study files and requests as people write them: what they mean, and what is refused."""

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
COLUMNS = "inputs: [a]\noutputs: [y]\n"
LINE = [{"a": i, "y": 2 * i + 1, "lab": "ABC"[i % 3]} for i in range(30)]
CUBES = [
    {"power": 200 + 25 * i, "speed": 600 + 90 * i, "layer": 30, "density": 92 + i} for i in range(8)
]


def predict(results, settings):
    return parse_csv(amstudy("predict", results, "-", stdin=settings).stdout)


class Data(Case):
    def test_own_rows_inside_the_related_table_are_not_trained_on(self):
        rng = np.random.default_rng(1)
        noise = [{**row, "y": rng.normal()} for row in LINE]
        keys = COLUMNS + "models: [forest]\nrelated: {file: prints.csv}\n"
        study = self.write_study(noise, keys, "table")
        own = make_set_options("data.where={lab: A}")
        self.assertIn("repeating your own: 10", amstudy("check", study, *own).stderr)
        whole = self.run_study(study, *own)
        rest = self.run_study(
            study, *own, *make_set_options("related.where={lab: [B, C]}"), name="rest.h5"
        )
        self.assertEqual(leaderboard(whole), leaderboard(rest))

    def test_bounds_in_another_unit_are_refused(self):
        study = self.write_study(LINE, "inputs: [a]\noutputs: {y: [0, 1]}", "table")
        self.assert_refused(["check", study], "study.yaml:4", "from 1 to 59")
        amstudy("check", study, *make_set_options("outputs.y=[0, 58]"))

    def test_measuring_a_simulated_output_adds_it(self):
        rows = [{**row, "keyhole_number": row["power"] / 50} for row in CUBES]
        keys = "outputs: [keyhole_number]\nmodels: [linear]"
        for density in (True, False):
            rows = rows if density else [{**row, "density": ""} for row in rows]
            results = self.run_study(self.write_study(rows, keys, "lpbf"), name=f"{density}.h5")
            (row,) = predict(results, "power,speed\n250,780\n")
            self.assertAlmostEqual(row["keyhole_number"], 5, places=3)
            self.assertEqual("density_pct" in row, density)

    def test_a_mapping_may_name_an_output_that_is_not_used(self):
        keys = "outputs: [neck_ratio]\n"
        mapping = make_set_options("data.columns.porosity={from: porosity}")
        amstudy("check", self.write_study(demo_rows(), keys), *mapping)

    def test_data_may_come_from_standard_input(self):
        study = self.write_study(LINE, COLUMNS + "models: [mean]", "table")
        results = self.run_study(study, *make_set_options("data.file=-"), stdin=csv_text(LINE[:9]))
        self.assertIn(("mean", 8), leaderboard(results))

    def test_labels_may_start_with_a_digit(self):
        rows = [{**row, "steel": ("316L", "maraging")[row["a"] % 2]} for row in LINE]
        study = self.write_study(
            rows, "inputs: {a: , steel: [316L, maraging]}\noutputs: y", "table"
        )
        design = parse_csv(amstudy("design", study, "-n", 4).stdout)
        self.assertEqual({row["steel"] for row in design}, {"316L", "maraging"})

    def test_a_source_that_names_every_row_is_no_feature(self):
        rows = [{"source": f"run {i}", "a": i, "y": 2 * i} for i in range(20000)]
        keys = COLUMNS + "models: [linear]\nevaluate: {split: none}"
        results = self.run_study(self.write_study(rows, keys, "table"))
        known, new = predict(results, "source,a\nrun 19999,5\nrun 20000,5\n")
        self.assertAlmostEqual(known["y"], 10, places=3)
        self.assertEqual((known["extrapolated"], new["extrapolated"]), (0, 1))


class Keys(Case):
    def check(self, *assignments):
        study = self.write_study(LINE, COLUMNS, "table")
        return amstudy("check", study, *make_set_options(*assignments))

    def test_a_test_size_alone_asks_for_random_splits(self):
        self.assertIn("random, testing 7 rows", self.check("evaluate.test_size=7").stdout)

    def test_the_default_test_size_holds_a_whole_group(self):
        done = self.check("evaluate={split: random, group_by: lab}")
        self.assertIn("testing 10 rows", done.stdout)
        self.assertNotIn("unused", done.stderr)

    def test_a_grid_can_be_set_by_its_path(self):
        done = self.check("models=forest", "evaluate.folds=3", "tune.grid.forest.trees=[5, 9]")
        self.assertIn("8 to tune", done.stdout)

    def test_keys_that_could_not_act_are_refused(self):
        study = self.write_study(LINE, COLUMNS, "table")
        for model in ("physics", "calibrated+gp"):
            self.assert_refused(
                ["check", study, *make_set_options(f"models={model}")], "a table has none"
            )
        grid = make_set_options("tune.grid.physics.material=[abs, pla]")
        self.assert_refused(["check", self.write_study(demo_rows()), *grid], "a model for each")
        self.assert_refused(
            ["check", SWEEP, *make_set_options("outputs=[warp]")], "does not give warp"
        )

    def test_design_takes_the_values_that_data_sets(self):
        text = "process: lpbf\ndata: {file: later.csv, set: {layer_um: 30}}\n"
        ranges = make_set_options("inputs={laser_power_w: [100, 300], scan_speed_mm_s: 800}")
        design = parse_csv(amstudy("design", self.write("s.yaml", text), "-n", 2, *ranges).stdout)
        self.assertEqual([row["layer_um"] for row in design], [30, 30])

    def test_init_takes_a_column_with_gaps_for_a_measurement(self):
        rows = [{"z": row["a"] or "NA", "blank": "", **row} for row in LINE]
        text = amstudy("init", "table", self.write("t.csv", csv_text(rows))).stdout
        self.assertIn("inputs: [a, lab]\noutputs: [z, y]", text.replace("'", "").replace('"', ""))
        amstudy("check", self.write("s.yaml", text))

    def test_a_refusal_to_overwrite_names_the_new_key(self):
        study = self.write_study(LINE, COLUMNS + "models: [mean]", "table")
        again = [
            "run",
            study,
            "-o",
            self.run_study(study),
            *make_set_options("prior.inputs.a=[0, 9]"),
        ]
        self.assert_refused(again, "prior.inputs.a was not set, and is now [0, 9]")
        self.assert_refused(["run", study, "-o", "-"], "name a file", cwd=self.folder)

    def test_a_fault_in_the_defaults_names_the_study_file(self):
        study = self.write_study([{"a": 1, "y": y} for y in range(4)], COLUMNS, "table")
        self.assert_refused(["check", study], "study.yaml:1", "one group")

    def test_a_fit_replaces_the_card(self):
        keys = "models: [calibrated]\nphysics: {material: abs}\nevaluate: {split: none}"
        study = self.write_study(demo_rows()[:5], keys)
        fit, settings = self.run_study(study), csv_text(demo_rows()[:2])
        taken = amstudy(
            "simulate", SWEEP, "-", *make_set_options(f"physics.from={fit}"), stdin=settings
        )
        self.assertEqual(taken.stdout, amstudy("simulate", fit, "-", stdin=settings).stdout)
        study = self.write_study(demo_rows(), f"physics: {{material: ABS, from: {fit}}}")
        self.assertIn("calibrated beforehand", amstudy("check", study).stderr)
        self.assert_refused(
            ["check", study, *make_set_options("physics.material=pla")], "the card abs"
        )


class Requests(Case):
    def test_naming_the_studys_own_material_changes_nothing(self):
        keys = "models: [linear]\nphysics: {material: abs}"
        results = self.run_study(self.write_study(demo_rows(), keys))
        (plain,) = predict(results, "nozzle_temp_c,speed_mm_s\n240,30\n")
        (named,) = predict(results, "nozzle_temp_c,speed_mm_s,material\n240,30,ABS\n")
        self.assertEqual(named, {**plain, "material": "ABS"})

    def test_an_unknown_or_new_material_is_not_taken_for_a_measured_one(self):
        rows = [
            {**row, "material": ("PLA", "PETG")[i % 2], "porosity": ""}
            | {"neck_ratio": 0.2 + 0.01 * row["speed_mm_s"] + 0.1 * (i % 2)}
            for i, row in enumerate(demo_rows())
        ]
        keys = "models: [calibrated+gp, linear]\nevaluate: {folds: 3}"
        results = self.run_study(self.write_study(rows, keys))
        header = "nozzle_temp_c,speed_mm_s,material\n"
        for material, model in (("PLA", "linear"), ("ABS", "calibrated+gp")):
            request = f"{header}240,30,{material}\n"
            (default,) = parse_csv(amstudy("predict", results, "-", stdin=request).stdout)
            done = amstudy("predict", results, "-", "--model", model, stdin=request)
            self.assertEqual(default["neck_ratio"], parse_csv(done.stdout)[0]["neck_ratio"])
        both = f"{header}240,30,PLA\n240,30,\n"
        done = amstudy("predict", results, "-", "--model", "calibrated+gp", stdin=both)
        known, unknown = parse_csv(done.stdout)
        self.assertEqual((known["extrapolated"], unknown["extrapolated"]), (0, 1))
        widths = [row["neck_ratio_hi"] - row["neck_ratio_lo"] for row in (known, unknown)]
        self.assertGreater(widths[1], 2 * widths[0])

    def test_a_declared_value_fills_a_missing_column(self):
        rows = [{**row, "b": row["a"] % 4, "y": row["a"] + 10 * (row["a"] % 4)} for row in LINE]
        keys = "inputs: {a: , b: 2}\noutputs: [y]\nmodels: [linear]"
        (row,) = predict(self.run_study(self.write_study(rows, keys, "table")), "a\n5\n")
        self.assertAlmostEqual(row["y"], 25, places=3)

    def test_a_mapped_header_is_found_in_another_unit(self):
        rows = [{"Druck (bar)": row["a"], "y": row["y"]} for row in LINE]
        study = self.write_study(rows, COLUMNS + "models: [linear]", "table")
        results = self.run_study(study, *make_set_options("data.columns.a.from=Druck"))
        (row,) = predict(results, "Druck (kPa)\n500\n")
        self.assertAlmostEqual(row["y"], 11, places=3)

    def test_simulate_reads_standard_input_on_two_ranks(self):
        study, settings = self.write("s.yaml", "process: lpbf"), csv_text(CUBES)
        alone = amstudy("simulate", study, "-", stdin=settings)
        self.assertEqual(
            amstudy("simulate", study, "-", stdin=settings, ranks=2).stdout, alone.stdout
        )


if __name__ == "__main__":
    main()
