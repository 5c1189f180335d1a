"""LPBF studies through the command line. All data here is simulated."""

import random

from support import Case, amstudy, csv_text, main, parse_csv

HEADER = "laser_power_w,scan_speed_mm_s,hatch_um,layer_um"

RANGES = (
    "inputs: {laser_power_w: [100, 400], scan_speed_mm_s: [300, 1600], hatch_um: [60, 140],"
    " layer_um: 40}\n"
)


def simulate_cubes(count, seed, **labels):
    """Porosity has its minimum at an energy density of about 70 J/mm³."""
    generator, rows = random.Random(seed), []
    for _ in range(count):
        setting = [
            generator.randint(*ends) for ends in [(100, 400), (300, 1600), (60, 140), (40, 40)]
        ]
        energy = compute_energy(*setting)
        porosity = (
            0.2 + 25 / (1 + (energy / 25) ** 5) + (energy / 140) ** 3
        ) * generator.lognormvariate(0, 0.1)
        row = dict(zip(HEADER.split(","), setting, strict=True))
        rows.append(row | {"density_pct": round(100 - porosity, 3)} | labels)
    return rows


def compute_energy(power, speed, hatch, layer):
    return 1e6 * power / (speed * hatch * layer)


class LpbfCase(Case):
    def fit(self, keys):
        self.study = self.write("study.yaml", f"process: lpbf\n{keys}")
        results = self.folder / "fit.h5"
        results.unlink(missing_ok=True)
        amstudy("run", self.study, "-o", results)
        return results

    def simulate(self, rows):
        return parse_csv(amstudy("simulate", self.study, "-", stdin=csv_text(rows)).stdout)


class FirstPlate(LpbfCase):
    def setUp(self):
        super().setUp()
        papers = [
            simulate_cubes(15, seed, source=f"paper {seed}", material="316L") for seed in range(3)
        ]
        self.write("papers.csv", csv_text([row for paper in papers for row in paper]))

    def assert_plans_dense_prints(self, results):
        objective = ["--maximize", "density_pct"]
        best = parse_csv(amstudy("optimize", results, *objective).stdout)[0]
        self.assertTrue(45 < compute_energy(*list(best.values())[:4]) < 120, best)
        self.assertLess(best["density_pct_lo"], best["density_pct"] - 0.1)
        plate = parse_csv(amstudy("suggest", results, "-n", 4, *objective).stdout)
        self.assertEqual(len({tuple(row.values()) for row in plate}), 4)
        return plate

    def test_related_rows_alone_plan_a_plate(self):
        results = self.fit(f"related: {{file: papers.csv}}\n{RANGES}")
        self.assertIn("material card 316l", amstudy("summary", results).stdout)
        self.assert_plans_dense_prints(results)
        settings = f"{HEADER}\n250,900,100,40\n100,1600,140,40\n"
        dense, porous = parse_csv(amstudy("predict", results, "-", stdin=settings).stdout)
        self.assertGreater(dense["density_pct"], 98)
        self.assertLess(porous["density_pct"], 90)

    def test_the_first_plate_may_be_pending(self):
        keys = f"related: {{file: papers.csv}}\n{RANGES}"
        first = self.assert_plans_dense_prints(self.fit(keys))
        self.write("mine.csv", csv_text(first))
        second = self.assert_plans_dense_prints(self.fit(f"data: {{file: mine.csv}}\n{keys}"))
        self.assertFalse([row for row in second if row in first])

    def test_an_input_without_a_range_is_refused(self):
        study = self.write("study.yaml", "process: lpbf\nrelated: {file: papers.csv}\n")
        self.assertIn("add it to inputs", amstudy("check", study, status=2).stderr)


class Indices(LpbfCase):
    def setUp(self):
        super().setUp()
        self.write("cubes.csv", csv_text(simulate_cubes(20, 1, material="316L")))
        self.keys = "data: {file: cubes.csv}\nmodels: [pooled]\nevaluate: {split: none}\n"

    def simulate_answer(self, *arguments):
        rows = parse_csv(amstudy(*arguments).stdout)
        return self.simulate([{name: row[name] for name in HEADER.split(",")} for row in rows])

    def test_constraints_bind_design_and_optimize(self):
        constraints = '["lack_of_fusion <= 0.8", "balling_index <= 0.9", "keyhole_number <= 10"]'
        results = self.fit(f"{self.keys}constraints: {constraints}\n")
        rows = self.simulate_answer("design", self.study, "-n", 10)
        rows += self.simulate_answer("optimize", results, "--maximize", "build_rate")
        for name, limit in [
            ("lack_of_fusion", 0.8),
            ("balling_index", 0.9),
            ("keyhole_number", 10),
        ]:
            self.assertLessEqual(max(row[name] for row in rows), limit)
        self.assertGreater(rows[-1]["lack_of_fusion"], 0.7)

    def test_a_requirement_on_an_index_holds_beside_one_on_density(self):
        question = ["optimize", self.fit(self.keys), "--maximize", "build_rate"]
        question += ["--require", "density_pct>=95"]
        (free,) = self.simulate_answer(*question)
        for name in ("lack_of_fusion", "balling_index", "keyhole_number"):
            limit = round(0.8 * free[name], 2)
            (bound,) = self.simulate_answer(*question, "--require", f"{name}<={limit}")
            self.assertTrue(0.9 * limit < bound[name] <= limit, (name, limit, bound))


class Porosity(LpbfCase):
    def test_it_gives_the_answers_of_the_density(self):
        rows = simulate_cubes(20, 1)
        keys = "data: {file: cubes.csv}\nmodels: [pooled]\nevaluate: {split: none}\n"
        answers = []
        for best, limit in [
            ("--maximize=density_pct", "density_pct>=98"),
            ("--minimize=porosity", "porosity<=2%"),
        ]:
            self.write("cubes.csv", csv_text(rows))
            results = self.fit(keys)
            questions = [[best], ["--maximize=build_rate", f"--require={limit}"]]
            answers.append(
                [parse_csv(amstudy("optimize", results, *words).stdout)[0] for words in questions]
            )
            for row in rows:
                row["Porosity (%)"] = round(100 - row.pop("density_pct", 0), 3)
        for by_density, by_porosity in zip(*answers, strict=True):
            for name in HEADER.split(","):
                self.assertAlmostEqual(by_porosity[name] / by_density[name], 1, delta=0.05)


class Preheat(LpbfCase):
    def test_it_acts_as_the_initial_temperature(self):
        setting = {"laser_power_w": 200, "scan_speed_mm_s": 800, "layer_um": 30}
        self.study = self.write("study.yaml", "process: lpbf\nphysics: {initial_temp_k: 773.15}\n")
        expected = self.simulate([setting])[0]["width_um"]
        self.study = self.write("study.yaml", "process: lpbf\ninputs: {preheat_c: [20, 500]}\n")
        cold, hot = self.simulate([setting | {"preheat_c": value} for value in (20, 500)])
        self.assertAlmostEqual(hot["width_um"], expected, places=3)
        self.assertLess(cold["width_um"], 0.9 * expected)

    def test_a_data_column_is_used_without_a_declaration(self):
        rows = [
            row | {"Preheat temperature (K)": 300 + 100 * (i % 3)}
            for i, row in enumerate(simulate_cubes(9, 1))
        ]
        self.write("cubes.csv", csv_text(rows))
        study = self.write("study.yaml", "process: lpbf\ndata: {file: cubes.csv}\n")
        self.assertRegex(
            amstudy("check", study).stdout, r"preheat_c +input +°C +9 +26.85 to 226.85"
        )


class UncalibratedIntervals(LpbfCase):
    def test_a_sweep_and_simulate_follow_the_priors(self):
        """With one uncertain factor on the width, its interval is that factor's."""
        exact = [
            "density",
            "heat_capacity",
            "conductivity",
            "liquidus_k",
            "flat_infrared",
            "trapping",
        ]
        physics = ", ".join(f"{name}: {{sd: 0}}" for name in exact)
        keys = f"{RANGES}design: {{samples: 10}}\n"
        results = self.fit(f"{keys}physics: {{{physics}, spreading: {{factor: 1.5}}}}\n")
        settings = [{"laser_power_w": 300, "scan_speed_mm_s": 700, "spot_um": 80, "layer_um": 40}]
        predicted = parse_csv(amstudy("predict", results, "-", stdin=csv_text(settings)).stdout)
        for row in predicted + self.simulate(settings):
            self.assertAlmostEqual(row["width_um_hi"] / row["width_um"], 1.5**1.645, delta=0.03)
            self.assertAlmostEqual(row["width_um"] / row["width_um_lo"], 1.5**1.645, delta=0.05)

    def test_an_unknown_alloy_gets_wider_intervals_than_one_with_a_card(self):
        self.study = self.write("study.yaml", "process: lpbf\nphysics: {material: 316l}\n")
        setting = {"laser_power_w": 300, "scan_speed_mm_s": 700, "spot_um": 80, "layer_um": 40}
        rows = self.simulate([setting | {"material": name} for name in ("316L", "Unobtainium")])
        known, unknown = (row["depth_um_hi"] / row["depth_um_lo"] for row in rows)
        self.assertGreater(unknown, 1.5 * known)


class DensityAbove100(Case):
    def test_the_interval_has_a_width_and_the_run_says_how_the_rows_are_treated(self):
        rows = ["200,800,100,30,100.4", "250,1200,100,30,100.2", "220,1000,110,30,100.6"]
        rows += ["300,900,90,30,100.3"]
        self.write("data.csv", "\n".join([f"{HEADER},density_pct", *rows, ""]))
        study = self.write("study.yaml", "process: lpbf\ndata: {file: data.csv}\n")
        results = self.folder / "fit.h5"
        self.assertIn(
            "density_pct outside [0, 100]: 4", amstudy("run", study, "-o", results).stderr
        )
        for row in parse_csv(amstudy("predict", results, self.folder / "data.csv").stdout):
            self.assertLess(row["density_pct_lo"], 99.95)
            self.assertEqual(row["density_pct_hi"], 100)


if __name__ == "__main__":
    main()
