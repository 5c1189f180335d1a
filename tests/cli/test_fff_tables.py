"""Tensile tables and flow tests in two-line FFF studies. Every table here is simulated."""

import itertools
import math

from support import Case, amstudy, main, parse_csv

L9 = [(a, b, (a + b) % 3, (a + 2 * b) % 3) for a, b in itertools.product(range(3), repeat=2)]
QUICK = ["--set", "evaluate.split=none", "--set", "models=[calibrated+gp]"]


def make_table(factors, output="Tensile strength (MPa)"):
    """An L9 design over `factors`, {header: three levels}. Strength rises with the first."""
    lines = [",".join(["Run", *factors, output, "Elongation (%)"])]
    for run, row in enumerate(L9, start=1):
        cells = [levels[level] for levels, level in zip(factors.values(), row, strict=False)]
        lines.append(",".join(map(str, [run, *cells, 20 + 8 * row[0] + run % 2, 2 + run / 10])))
    return "\n".join(lines) + "\n"


class Tables(Case):
    def predict(self, results, settings, status=0):
        return amstudy("predict", results, self.write("settings.csv", settings), status=status)

    def list_inputs(self, table):
        """The inputs that `check` reads from a header."""
        lines = amstudy("check", self.write_study(table)).stdout.splitlines()
        return {line.split()[0] for line in lines if " input " in line and '"' in line}

    def test_usual_headers(self):
        cases = {
            ("infill_pct", "layer_height_mm", "raster_angle_deg", "orientation"): {
                "Infill density (%)": [20, 50, 80],
                "Layer thickness (mm)": [0.1, 0.2, 0.3],
                "Raster angle (deg)": [0, 45, 90],
                "Build orientation": ["Flat", "On-edge", "Upright"],
            },
            ("infill_pct", "wall_count", "build_angle_deg", "nozzle_diameter_mm"): {
                "Infill": ["20%", "50%", "80%"],
                "No. of shells": [1, 2, 3],
                "Orientation": ["0°", "45°", "90°"],
                "Nozzle diameter (mm)": [0.2, 0.4, 0.6],
            },
            ("infill_pct", "infill", "flow_rate", "raster_angle"): {
                "Fill density": [20, 50, 80],
                "Infill": ["grid", "gyroid", "lines"],
                "Flow rate": [90, 100, 110],
                "Raster angle": ["0/90", "45/-45", "30/60"],
            },
            ("nozzle_temp_c", "bed_temp_c", "air_temp_c", "air_gap"): {
                "Extrusion temperature (°C)": [380, 400, 420],
                "Platform temperature (°C)": [120, 140, 160],
                "Chamber temperature (°C)": [60, 90, 150],
                "Air gap (mm)": [-0.05, 0, 0.05],
            },
        }
        for names, factors in cases.items():
            with self.subTest(names):
                self.assertEqual(self.list_inputs(make_table(factors)), set(names))
                results = self.run_study(self.folder / "study.yaml", *QUICK, name=f"{names[1]}.h5")
                rows = parse_csv(amstudy("predict", results, self.folder / "prints.csv").stdout)
                for row in rows:
                    self.assertAlmostEqual(
                        row["strength_mpa"], row["Tensile strength (MPa)"], delta=4
                    )

    def test_infill_as_a_fraction_equals_infill_in_percent(self):
        predictions = []
        for levels in [0.2, 0.5, 0.8], [20, 50, 80]:
            study = self.write_study(make_table({"Infill": levels, "Speed": [30, 50, 70]}))
            results = self.run_study(study, *QUICK, name=f"{levels[0]}.h5")
            rows = parse_csv(self.predict(results, "infill_pct,speed_mm_s\n35,40\n").stdout)
            predictions.append(rows[0]["strength_mpa"])
        self.assertEqual(*predictions)

    def test_a_reported_setting_is_needed_and_an_unreported_one_widens_the_interval(self):
        study = self.write_study(make_table({"Infill": [20, 50, 80], "Speed": [30, 50, 70]}))
        results = self.run_study(study, *QUICK)
        self.assertIn("infill_pct is missing", self.predict(results, "Speed\n40\n", None).stderr)
        self.assertIn("speed_mm_s is missing", self.predict(results, "Infill\n40\n", None).stderr)
        rows = parse_csv(
            self.predict(results, "Infill,Speed,Layer height\n50,50,\n50,50,0.2\n").stdout
        )
        widths = [row["strength_mpa_hi"] - row["strength_mpa_lo"] for row in rows]
        self.assertGreater(widths[1], 1.2 * widths[0])

    def test_one_message_names_all_that_is_missing(self):
        study = self.write_study(make_table({"Infill": [20, 50, 80]}))
        done = amstudy("check", study, "--set", "inputs=[humidity, colour]", status=2)
        self.assertIn("no column for humidity, colour", done.stderr)
        done = amstudy("check", self.write_study("UTS\n30\n31\n32\n"), *QUICK, status=2)
        self.assertIn("has no setting", done.stderr)

    def test_build_rate_rises_as_infill_falls(self):
        factors = {
            "Infill": [20, 60, 100],
            "Speed": [30, 40, 50],
            "Layer height": [0.2] * 3,
            "Line width": [0.5] * 3,
        }
        results = self.run_study(self.write_study(make_table(factors)), *QUICK)
        rates = [
            parse_csv(
                amstudy(
                    "optimize", results, "--maximize", "build_rate", "--fix", f"infill_pct={infill}"
                ).stdout
            )[0]["build_rate_mm3_s"]
            for infill in (100, 20)
        ]
        self.assertAlmostEqual(rates[0], 50 * 0.2 * 0.5, places=5)
        core = (1 - math.tanh(2 * 2 * 0.5 / 13)) * (1 - 0.35)
        self.assertAlmostEqual(rates[1], 5 / (1 - 0.8 * core), places=4)


class Physics(Case):
    def simulate(self, column, values, physics=""):
        """Uncalibrated PLA at 210 °C and 50 mm/s, but for `values` of `column`."""
        setting = {
            "nozzle_temp_c": 210,
            "speed_mm_s": 50,
            "layer_height_mm": 0.2,
            column: values[0],
        }
        inputs = ", ".join(f"{name}: {value}" for name, value in setting.items())
        text = f"process: fff\nphysics: {{material: pla, {physics}}}\ninputs: {{{inputs}}}\n"
        settings = self.write("settings.csv", "\n".join(map(str, [column, *values, ""])))
        return parse_csv(amstudy("simulate", self.write("study.yaml", text), settings).stdout)

    def assert_strength_falls(self, column, values, physics=""):
        strengths = [row["strength_mpa"] for row in self.simulate(column, values, physics)]
        for stronger, weaker in itertools.pairwise(strengths):
            self.assertLess(weaker, 0.99 * stronger, (column, strengths))

    def test_strength_follows_the_section_and_the_bonds(self):
        self.assert_strength_falls("infill_pct", [100, 50, 10, 0])
        self.assert_strength_falls("wall_count", [6, 3, 1], "infill_pct: 20")
        self.assert_strength_falls("nozzle_diameter_mm", [0.6, 0.4, 0.25], "infill_pct: 20")
        self.assert_strength_falls("raster_angle_deg", [0, 45, 90])
        self.assert_strength_falls("orientation", ["XZ", "flat", "Vertical"], "infill_pct: 50")
        self.assert_strength_falls("build_angle_deg", [0, 45, 90])
        self.assert_strength_falls("fan_pct", [0, 100])
        self.assert_strength_falls("bed_temp_c", [60, 20], "healing_time_s: 0.01")
        self.assert_strength_falls("air_temp_c", [50, 20], "orientation: upright")

    def test_solid_roads_along_the_load_have_the_papers_strength(self):
        row = self.simulate("layers", [6], "law: stadium, raster_angle_deg: 0")[0]
        solid = 1 - row["porosity"]
        expected = 6 * (math.exp(solid ** (21 * 6)) - row["porosity"]) + 45 * solid
        self.assertAlmostEqual(row["strength_mpa"], expected, places=3)

    def test_impossible_prints(self):
        good, cold = self.simulate("nozzle_temp_c", [210, 120])
        self.assertEqual((cold["strength_mpa"], cold["underextrusion"]), (0, 1))
        starved = self.simulate("speed_mm_s", [600])[0]
        self.assertLess(starved["neck_ratio"], 0.05)
        self.assertLess(starved["strength_mpa"], 0.4 * good["strength_mpa"])

    def test_a_sweep_refuses_an_unknown_orientation(self):
        study = self.write("study.yaml", "process: fff\ninputs: {orientation: [flat, uprigth]}\n")
        self.assertIn("no orientation 'uprigth'", amstudy("check", study, status=2).stderr)

    def test_a_flow_test_recovers_the_melt_capacity(self):
        lines = ["Temperature,Flow (mm³/s),Under-extrusion (%)"]
        for temperature, flow in itertools.product([220, 240, 260], range(4, 44, 4)):
            load = (flow / (24 * math.exp(0.015 * (temperature - 240)))) ** 5
            lines.append(f"{temperature},{flow},{50 * load / (1 + load):.1f}")
        results = self.run_study(self.write_study("\n".join(lines) + "\n"), *QUICK)
        findings = parse_csv(amstudy("summary", results, "--csv", "--table", "findings").stdout)
        fitted = {row["name"]: row["value"] for row in findings}
        self.assertEqual(len(fitted), 4)
        self.assertAlmostEqual(fitted["melt_capacity"], 24, delta=0.5)


if __name__ == "__main__":
    main()
