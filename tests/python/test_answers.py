"""The Python API returns the command line's tables, notes and errors."""

import gc
import re
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import support
from gcode_parts import format_gcode, make_roads
from python_support import ApiCase, read_example_data

import amstudy  # isort: skip

DATA = read_example_data("table_example_simulated.csv").drop(columns="cure_sim")
KEYS = {
    "process": "table",
    "inputs": {"exposure_s": [1, 10], "layer_um": [25, 150], "resin": ["clear", "grey", "black"]},
    "outputs": {"cure": {"bounds": [0, 1]}, "shrinkage_pct": {"bounds": [0, 100]}},
    "models": ["linear", "gp"],
    "evaluate": {"split": "random", "test_size": 10, "repeats": 2},
}
STUDY = """process: table
data: {file: prints.csv}
inputs: {exposure_s: [1, 10], layer_um: [25, 150], resin: [clear, grey, black]}
outputs: {cure: {bounds: [0, 1]}, shrinkage_pct: {bounds: [0, 100]}}
models: [linear, gp]
evaluate: {split: random, test_size: 10, repeats: 2}
"""
SETTINGS = pd.DataFrame(
    {"layer_um": [50, 100, 300], "resin": ["grey", "Black", "clear"], "exposure_s": [2.5, 4, 8]},
    index=["a", "b", "c"],
)


class ResinCase(ApiCase):
    """`fit` comes from Python, and `results` from the program."""

    @classmethod
    def setUpClass(cls):
        cls.directory = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.study, cls.results = cls.directory / "study.yaml", cls.directory / "out.h5"
        DATA.to_csv(cls.directory / "prints.csv", index=False)
        cls.study.write_text(STUDY)
        support.amstudy("run", cls.study, "-o", cls.results)
        cls.fit = amstudy.fit(DATA, **KEYS)

    def assert_predicts_as_program(self, fit, results, settings, *arguments, **options):
        original = settings.copy()
        table = fit.predict(settings, **options)
        self.assertEqual(list(table.index), list(settings.index))
        pd.testing.assert_frame_equal(settings, original)
        text = settings.to_csv(index=False)
        self.assert_equals_program(table, "predict", results, "-", *arguments, stdin=text)
        return table


class Answers(ResinCase):
    def test_predict_passes_input_columns_as_arrays(self):
        with mock.patch("amstudy.api.Command", side_effect=AssertionError):
            self.assert_predicts_as_program(self.fit, self.results, SETTINGS)
            self.assert_predicts_as_program(
                self.fit, self.results, SETTINGS, "--model", "linear", model="linear"
            )
            self.assertEqual(self.fit.predict(SETTINGS.iloc[:0]).shape, (0, 10))

    def test_predict_parses_other_frames(self):
        with self.assertWarnsRegex(amstudy.StudyWarning, "only copied"):
            table = self.assert_predicts_as_program(self.fit, self.results, DATA.iloc[5:9])
            self.assertIn("given_cure", table)
            named = SETTINGS.assign(sample=["007", "=1+1", "# 3"])
            self.assertEqual(list(self.fit.predict(named)["sample"]), ["007", "=1+1", "# 3"])
        self.assert_predicts_as_program(
            self.fit, self.results, SETTINGS, "--require", "cure>0.5", require="cure>0.5"
        )

    def test_predict_converts_units(self):
        data = read_example_data("fff_demo.csv")
        fit = amstudy.fit(data, process="fff", models=["linear"], evaluate={"split": "none"})
        results = fit.save(self.folder / "fff.h5")
        plain = pd.DataFrame({"nozzle_temp_c": [240], "speed_mm_s": [30]})
        converted = pd.DataFrame({"nozzle_temp_c": [240], "Speed (mm/min)": [1800]})
        tables = [self.assert_predicts_as_program(fit, results, f) for f in (plain, converted)]
        self.assertEqual(tables[0].porosity[0], tables[1].porosity[0])

    def test_optimize(self):
        table = self.fit.optimize(
            minimize="exposure_s", require=["cure>=0.6"], fix={"resin": "grey"}
        )
        options = ["--minimize=exposure_s", "--require=cure>=0.6", "--fix=resin=grey"]
        self.assert_equals_program(table, "optimize", self.results, *options)

    def test_optimize_among_candidates(self):
        table = self.fit.optimize(2, maximize="cure", minimize="shrinkage_pct", candidates=SETTINGS)
        options = ["-n2", "--maximize=cure", "--minimize=shrinkage_pct", "--candidates=-"]
        text = SETTINGS.to_csv(index=False)
        self.assert_equals_program(table, "optimize", self.results, *options, stdin=text)

    def test_suggest(self):
        table = self.fit.suggest(2, maximize="cure")
        self.assert_equals_program(table, "suggest", self.results, "-n2", "--maximize=cure")

    def test_sensitivity(self):
        self.assert_equals_program(self.fit.sensitivity(256), "sensitivity", self.results, "-n256")

    def test_summary(self):
        self.assert_equals_program(self.fit.summary(), "summary", self.results, "--csv")
        self.assert_equals_program(
            self.fit.summary("trust"), "summary", self.results, "--table=trust"
        )
        self.assertEqual(
            list(self.fit.summary("outliers")), ["line", "output", "measured", "predicted"]
        )

    def test_analyze(self):
        part = self.write("wall.gcode", format_gcode([make_roads(1, 20)] * 6))
        self.assert_equals_program(amstudy.analyze(part), "analyze", part)
        table = amstudy.analyze(part, table="layers", physics={"h_air": 80})
        self.assert_equals_program(
            table, "analyze", part, "--table=layers", "--set=physics.h_air=80"
        )

    def test_every_source_gives_the_same_fit(self):
        expected = self.fit.predict(SETTINGS, model="linear")
        for fit in (
            amstudy.fit(self.directory / "prints.csv", **{**KEYS, "models": ("linear",)}),
            amstudy.fit(self.study, models=["linear"], evaluate={"repeats": np.int64(1)}),
            amstudy.load(self.fit.save(self.folder / "saved.h5")),
            amstudy.load(self.results),
        ):
            pd.testing.assert_frame_equal(fit.predict(SETTINGS, model="linear"), expected)

    def test_notes_are_warnings_or_log_records(self):
        with self.assertWarnsRegex(amstudy.StudyWarning, "simulated") as caught:
            amstudy.fit(DATA, **{**KEYS, "models": ["mean"]}, data={"simulated": True})
        self.assertEqual(caught.filename, __file__)
        with self.assertLogs("amstudy", "INFO") as logs, warnings.catch_warnings(action="error"):
            self.fit.predict(SETTINGS, model="gp")
        self.assertIn("cure comes from gp", logs.output[0])


class Errors(ResinCase):
    def assert_raises_as_program(self, error_type, function, *arguments, status=2):
        message = support.amstudy(*arguments, status=status).stderr.split("amstudy: ")[-1].strip()
        with self.assertRaises(error_type) as caught:
            function()
        self.assertEqual(str(caught.exception), message)

    def test_bad_input_has_the_message_of_the_program(self):
        missing = self.folder / "missing"
        for function, *arguments in (
            (lambda: amstudy.load(missing), "summary", missing),
            (lambda: amstudy.analyze(missing), "analyze", missing),
            (lambda: self.fit.optimize(maximize="cur"), "optimize", self.results, "--maximize=cur"),
            (lambda: self.fit.suggest(0), "suggest", self.results, "-n0"),
            (lambda: self.fit.summary("x"), "summary", self.results, "--table=x"),
        ):
            self.assert_raises_as_program(amstudy.InputError, function, *arguments)

    def test_no_qualifying_setting_has_its_own_exception(self):
        self.assert_raises_as_program(
            amstudy.NoSolutionError,
            lambda: self.fit.optimize(maximize="cure", require="shrinkage_pct>90"),
            *("optimize", self.results, "--maximize=cure", "--require=shrinkage_pct>90"),
            status=1,
        )

    def test_bad_cells_name_their_line(self):
        for value in ("fast", np.nan, np.inf):
            with self.assertRaisesRegex(amstudy.InputError, "<settings>:3: exposure_s"):
                self.fit.predict(SETTINGS.assign(exposure_s=[1, value, 2]))
        for frame in (SETTINGS.drop(columns="layer_um"), pd.DataFrame()):
            self.assertRaises(amstudy.InputError, self.fit.predict, frame)
        with self.assertRaisesRegex(amstudy.InputError, "null character"):
            self.fit.predict(SETTINGS.assign(resin="grey\0"))

    def test_bad_study_keys(self):
        with self.assertRaisesRegex(amstudy.InputError, "did you mean 'models'"):
            amstudy.fit(DATA, **KEYS, model=["gp"])
        with self.assertRaisesRegex(amstudy.InputError, "first argument"):
            amstudy.fit(DATA, **KEYS, data={"file": "other.csv"})

    def test_save_replaces_only_a_results_file(self):
        other = self.write("prints.csv", "a,b\n")
        with self.assertRaisesRegex(amstudy.InputError, re.escape(str(other))):
            self.fit.save(other)
        self.assertEqual(other.read_text(), "a,b\n")
        loaded = amstudy.load(self.fit.save(self.folder / "fit.h5"))
        self.fit.save(self.folder / "fit.h5")
        self.assertRaisesRegex(amstudy.InputError, "load it again", loaded.summary)

    def test_temporary_files_are_removed(self):
        with mock.patch("tempfile.tempdir", str(self.folder)):
            self.assertRaises(amstudy.InputError, amstudy.fit, DATA, process="unknown")
            amstudy.fit(DATA, **{**KEYS, "models": ["mean"]})
        gc.collect()
        self.assertEqual(list(self.folder.iterdir()), [])


if __name__ == "__main__":
    support.main()
