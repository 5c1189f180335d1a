"""process: toolpath, from a sweep to a calibration and the decisions on it. The specimens'
strengths are simulated."""

import random
import shutil
import unittest

import h5py
from gcode_parts import format_gcode, make_tubes
from support import Case, amstudy, csv_text, make_set_options, parse_csv, read_datasets

BRACKET = format_gcode(make_tubes(30, 12), fan=30)
INPUTS = "inputs:\n  gcode: bracket.gcode\n  nozzle_temp_c: [230, 270]\n  speed_factor: [0.5, 2]\n"
TRUE_LAW = {"strength_floor_mpa": 8, "strength_bulk_mpa": 38, "healing_time_s": 0.05}


def compute_strength(weld_time_s):
    floor, bulk, healing_s = TRUE_LAW.values()
    return floor + (bulk - floor) * min(1, weld_time_s / healing_s) ** 0.25


def analyze(path, **physics):
    options = make_set_options(*(f"physics.{key}={value}" for key, value in physics.items()))
    return parse_csv(amstudy("analyze", path, *options).stdout)[0]


class Sweep(Case):
    def setUp(self):
        super().setUp()
        self.part = self.write("bracket.gcode", BRACKET)
        self.study = self.write(
            "sweep.yaml", f"process: toolpath\ndesign: {{samples: 6}}\n{INPUTS}"
        )
        self.results = self.folder / "sweep.h5"

    def test_sweep_is_the_same_on_two_ranks_and_needs_no_other_file(self):
        expected = analyze(self.part, nozzle_temp_c=250, speed_factor=1.5)
        amstudy("run", self.study, "-o", self.results)
        amstudy("run", self.study, "-o", self.folder / "two.h5", ranks=2)
        self.assertEqual(read_datasets(self.results), read_datasets(self.folder / "two.h5"))
        self.part.unlink()
        settings = "nozzle_temp_c,speed_factor\n250,1.5\n"
        (row,) = parse_csv(amstudy("predict", self.results, "-", stdin=settings).stdout)
        for name in ("print_time_s", "weld_time_s", "max_substrate_temp_c"):
            self.assertEqual(row[name], expected[name])

    def test_no_strength_without_a_calibration(self):
        amstudy("run", self.study, "-o", self.results)
        for command, source in (("simulate", self.study), ("predict", self.results)):
            done = amstudy(command, source, "-", stdin="nozzle_temp_c,speed_factor\n250,1\n")
            self.assertNotIn("mpa", done.stdout)
        with h5py.File(self.results) as file:
            self.assertTrue(all(row[0] != row[0] for row in file["design/labels/responses"]))
        self.assert_refused(["check", self.study, "--set", "outputs=[strength_mpa]"], "calibration")

    def test_file_enters_by_content(self):
        amstudy("run", self.study, "-o", self.results)
        before = read_datasets(self.results)["design/labels/key"]
        shutil.copy(self.part, self.folder / "renamed.gcode")
        renamed = ["--update", "--set", "inputs.gcode=renamed.gcode"]
        amstudy("run", self.study, "-o", self.results, *renamed)
        self.assertEqual(read_datasets(self.results)["design/labels/key"], before)
        self.write("renamed.gcode", format_gcode(make_tubes(30, 12), fan=60))
        self.assert_refused(
            ["run", self.study, "-o", self.results, *renamed[1:]], "content of renamed.gcode"
        )

    def test_missing_file_and_other_material_are_refused(self):
        self.assert_refused(
            ["check", self.study, "--set", "inputs.gcode=absent.gcode"], "absent.gcode"
        )
        self.write("pla.gcode", BRACKET.replace("ABS", "PLA"))
        settings = self.write("settings.csv", "gcode\npla.gcode\n")
        self.assert_refused(["simulate", self.study, settings], "pla.gcode is in pla")
        self.write("bracket.gcode", BRACKET.replace("; filament_type = ABS", ""))
        self.assert_refused(["check", self.study], "physics.material")

    def test_emulated_predictions_match_the_solver(self):
        amstudy("run", self.study, "-o", self.results)
        generator = random.Random(1)
        rows = [
            {
                "nozzle_temp_c": generator.uniform(230, 270),
                "speed_factor": generator.uniform(0.5, 2),
            }
            for _ in range(1000)
        ]
        emulated = parse_csv(amstudy("predict", self.results, "-", stdin=csv_text(rows)).stdout)
        exact = parse_csv(amstudy("simulate", self.study, "-", stdin=csv_text(rows[:20])).stdout)
        ratios = [
            a["weld_time_s"] / b["weld_time_s"] for a, b in zip(emulated, exact, strict=False)
        ]
        self.assertLess(max(abs(ratio**0.25 - 1) for ratio in ratios), 0.04)  # its tolerance
        self.assertNotEqual(set(ratios), {1})


class Calibration(Case):
    def test_shortest_print_that_holds_a_strength(self):
        generator, rows = random.Random(2), []
        for index in range(12):
            gcode = format_gcode(
                make_tubes(10, 12, 1 + index % 4), nozzle=230 + 4 * index, fan=40 * (index % 3)
            )
            weld_time_s = analyze(self.write(f"bar{index}.gcode", gcode))["weld_time_s"]
            strength = compute_strength(weld_time_s) * generator.gauss(1, 0.02)
            rows.append({"gcode": f"bar{index}.gcode", "strength_mpa": strength})
        part, results = self.write("bracket.gcode", BRACKET), self.folder / "fit.h5"
        amstudy("run", self.write_study(rows, INPUTS, "toolpath"), "-o", results)
        for index in range(12):
            (self.folder / f"bar{index}.gcode").unlink()

        goal = ["--minimize", "print_time_s", "--require", "strength_mpa>=20"]
        (best,) = parse_csv(amstudy("optimize", results, *goal).stdout)
        self.assertEqual(best["gcode"], "bracket.gcode")
        truth = analyze(part, **{name: best[name] for name in ("nozzle_temp_c", "speed_factor")})
        self.assertEqual(best["print_time_s"], truth["print_time_s"])
        self.assertGreater(compute_strength(truth["weld_time_s"]), 20)
        self.assertEqual(best["speed_factor"], 2)  # a faster print also welds better

        suggested = parse_csv(amstudy("suggest", results, "-n", 2, *goal).stdout)
        self.assertEqual([row["gcode"] for row in suggested], ["bracket.gcode"] * 2)

        sweep = self.write("sweep.yaml", f"process: toolpath\nphysics: {{from: fit.h5}}\n{INPUTS}")
        done = amstudy("simulate", sweep, "-", stdin="nozzle_temp_c,speed_factor\n250,1\n")
        (row,) = parse_csv(done.stdout)
        self.assertAlmostEqual(row["strength_mpa"], compute_strength(row["weld_time_s"]), delta=1)


if __name__ == "__main__":
    unittest.main()
