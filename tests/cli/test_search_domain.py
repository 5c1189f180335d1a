"""Levels, steps, scales, constraints and what the rows imply, through the commands that search."""

import itertools
import math
from fractions import Fraction

from support import Case, amstudy, csv_text, main, parse_csv

SHARES = ["pla", "petg", "tpu"]
MIXTURE = [
    dict(pla=a, petg=b, tpu=100 - a - b, toughness=(a + 2 * b + 3 * (100 - a - b)) / 10)
    for a in range(0, 101, 25)
    for b in range(0, 101 - a, 25)
]


class SearchCase(Case):
    def write_plan(self, keys, process="table"):
        outputs = "outputs: [y]\n" if process == "table" else ""
        return self.write(
            "study.yaml", f"process: {process}\ndata: {{file: prints.csv}}\n{outputs}{keys}"
        )

    def run_design(self, study, count):
        return parse_csv(amstudy("design", study, "-n", count).stdout)

    def fit_table(self, rows, keys):
        return self.run_study(self.write_study(rows, f"models: [linear]\n{keys}", "table"))

    def run_optimize(self, results, *arguments):
        return parse_csv(amstudy("optimize", results, *arguments).stdout)[0]

    def predict_flags(self, results, rows):
        answer = amstudy("predict", results, "-", stdin=csv_text(rows))
        return [row["extrapolated"] for row in parse_csv(answer.stdout)]


class Design(SearchCase):
    def test_printed_digits_satisfy_a_mixture_exactly(self):
        study = self.write_plan(
            "inputs: {pla: [12.5, 83.3], petg: {range: [0, 60], step: 2.5}, tpu: [0, 33]}\n"
            'constraints: ["pla + petg + tpu == 100", "tpu < 0.4 * pla"]'
        )
        lines = amstudy("design", study, "-n", 60).stdout.split()[1:]
        self.assertEqual(len(set(lines)), 60)
        for pla, petg, tpu in ([Fraction(cell) for cell in line.split(",")] for line in lines):
            self.assertEqual(pla + petg + tpu, 100)
            self.assertEqual(petg % Fraction("2.5"), 0)
            self.assertLess(tpu, Fraction("0.4") * pla)

    def test_derived_columns_steps_and_batches(self):
        study = self.write_plan(
            "inputs:\n  laser_power_w: {range: [100, 400], step: 5}\n"
            "  scan_speed_mm_s: [400, 1600]\n  hatch_um: [80, 120]\n"
            "  layer_um: {levels: [30, 60], per_batch: true}\n"
            "derived:\n  energy: 1e6 * laser_power_w / (scan_speed_mm_s * hatch_um * layer_um)\n"
            'constraints: ["50 <= energy <= 70"]',
            "lpbf",
        )
        rows = self.run_design(study, 12)
        (layer,) = {row["layer_um"] for row in rows}
        for row in rows:
            energy = 1e6 * row["laser_power_w"] / (row["scan_speed_mm_s"] * row["hatch_um"] * layer)
            self.assertTrue(50 <= energy <= 70 and row["laser_power_w"] % 5 == 0)
            self.assertAlmostEqual(row["energy"], energy, 4)
        self.write("prints.csv", csv_text(rows))
        self.assertEqual({row["layer_um"] for row in self.run_design(study, 6)}, {90 - layer})

    def test_a_log_scale_covers_each_decade(self):
        study = self.write_plan("inputs: {additive: {range: [0.001, 10], scale: log}}")
        decades = [math.floor(math.log10(row["additive"])) for row in self.run_design(study, 8)]
        self.assertEqual(sorted(decades), [-3, -3, -2, -2, -1, -1, 0, 0])

    def test_no_row_repeats_while_distinct_ones_remain(self):
        study = self.write_plan(
            "inputs:\n  pattern: [grid, lines, gyroid]\n"
            "  walls: {range: [1, 3], kind: count}\n  brand: [a, b, c]"
        )
        combinations = set(itertools.product(["grid", "lines", "gyroid"], [1, 2, 3], "abc"))
        rows = self.run_design(study, 27)
        self.assertEqual({tuple(row.values()) for row in rows}, combinations)
        outcomes = itertools.cycle([2.5, "failed", "", 3.5])
        self.write("prints.csv", csv_text([{**row, "y": next(outcomes)} for row in rows[:20]]))
        done = amstudy("design", study, "-n", 30)
        planned = [tuple(row.values()) for row in parse_csv(done.stdout)]
        self.assertEqual(set(planned[:7]), {tuple(row.values()) for row in rows[20:]})
        self.assertEqual(set(planned[:27]), combinations)
        self.assertIn("only 7 distinct settings remain", done.stderr)

    def test_it_fills_the_gap_that_the_rows_leave(self):
        grid = itertools.product([0, 2.5, 5, 7.5, 10], repeat=2)
        rows = [dict(a=a, b=b, y=a + 2 if b else "") for a, b in grid if min(a, b) < 6]
        study = self.write_study(rows, "inputs: {a: [0, 10], b: [0, 10]}\noutputs: [y]", "table")
        self.assertTrue(all(min(row["a"], row["b"]) > 6 for row in self.run_design(study, 3)))

    def test_bad_declarations_name_their_position(self):
        ranges = "inputs: {a: [0, 10], b: [0, 10], c: [x, y]}\n"
        for keys, *words in [
            ('constraints: ["a + bb <= 3"]', "study.yaml:5", "position 5", "'bb'"),
            ('constraints: ["a <= 3 * (b"]', "position", "parenthesis"),
            ('constraints: ["a <= 2 +* b"]', "position 9"),
            ('constraints: ["a + b"]', "position 6", "comparison"),
            ('constraints: ["a <= 1,5"]', "position 7", "decimal point"),
            ('constraints: ["c == 1"]', "position 1", "not a numeric input"),
            ('constraints: ["a <="]', "position 5", "missing"),
            ("derived: {d: d + a}", "study.yaml:5", "position 1"),
            ("derived: {d: a = 2}", "position 3"),
            ("derived: {a: b}", "is an input"),
            ("constraints:\n- a + b >= 15\n- a * b <= 40\n- a > 1", "study.yaml:7", "a * b <= 40"),
        ]:
            with self.subTest(keys):
                self.assert_refused(["design", self.write_plan(ranges + keys), "-n", 2], *words)
        for entry, word in [
            ("{range: [0, 1], scale: log}", "positive"),
            ("{range: [0, 1], step: 2}", "exceeds"),
            ("{range: [0, 1], levels: [0, 1]}", "keep one"),
        ]:
            with self.subTest(entry):
                study = self.write_plan(f"inputs: {{a: {entry}}}")
                self.assert_refused(["design", study, "-n", 2], "study.yaml:4", word)


class InferredDomain(SearchCase):
    def test_a_sum_in_every_row_is_kept(self):
        results = self.fit_table(MIXTURE, "outputs: [toughness]")
        best = self.run_optimize(results, "--maximize", "toughness", "--fix", "tpu=30")
        self.assertEqual([best[name] for name in SHARES], [0, 70, 30])
        queries = [
            dict(zip(SHARES, shares, strict=True)) for shares in [(30, 30, 40), (60, 60, 59)]
        ]
        self.assertEqual(self.predict_flags(results, queries), [0, 1])
        self.assert_refused(
            ["optimize", results, "--maximize", "toughness", "--fix", "tpu=120"],
            "pla + petg + tpu = 100",
        )

    def test_suggestions_satisfy_constraints_and_fill_derived_columns(self):
        rows = [
            {"a": a, "Area (mm2)": a * b, "b": b, "y": a + b} for a in (1, 3, 9) for b in (1, 4)
        ]
        results = self.fit_table(
            rows, 'outputs: [y]\nderived: {area: a * b}\nconstraints: ["area <= 12"]'
        )
        for row in parse_csv(amstudy("suggest", results, "-n", 4, "--maximize", "y").stdout):
            self.assertLessEqual(row["a"] * row["b"], 12)
            self.assertAlmostEqual(row["Area (mm2)"], row["a"] * row["b"])

    def test_sensitivity_moves_along_the_simplex(self):
        rows = [{**row, "toughness": row["pla"]} for row in MIXTURE]
        done = amstudy("sensitivity", self.fit_table(rows, "outputs: [toughness]"))
        self.assertIn("cannot vary independently", done.stderr)
        # With pla = (100 - petg) U, and equal variances of the shares.
        for row, first, total in zip(
            parse_csv(done.stdout), [1, 1 / 4, 1 / 4], [1, 1 / 3, 1 / 3], strict=True
        ):
            self.assertAlmostEqual(row["first"], first, delta=0.02)
            self.assertAlmostEqual(row["total"], total, delta=0.02)

    def test_sensitivity_conditions_on_a_nonlinear_constraint(self):
        rows = [dict(a=a, b=b, y=a) for a, b in itertools.product([0, 0.5, 1], repeat=2)]
        results = self.fit_table(rows, 'outputs: [y]\nconstraints: ["(a + b)^2 <= 1"]')
        indices = parse_csv(amstudy("sensitivity", results).stdout)
        # On the triangle, E[a | b] = (1 - b) / 2.
        for row, first, total in zip(indices, [1, 1 / 4], [3 / 4, 0], strict=True):
            self.assertAlmostEqual(row["first"], first, delta=0.04)
            self.assertAlmostEqual(row["total"], total, delta=0.04)

    def test_confounded_inputs_are_named(self):
        rows = [
            dict(nozzle=200 + 5 * i, bed=60 + 2.5 * i, speed=20 + 5 * (5 * i % 13), y=30 + i)
            for i in range(13)
        ]
        for inputs in ["", "inputs: {nozzle: [200, 260], bed: [60, 90], speed: }\n"]:
            results = self.fit_table(rows, inputs + "outputs: [y]")
            done = amstudy("sensitivity", results)
            for text in done.stderr, amstudy("check", self.folder / "study.yaml").stderr:
                self.assertIn("nozzle and bed are confounded: bed = 0.5 * nozzle - 40", text)
            for row in parse_csv(done.stdout)[:2]:
                self.assertEqual((row["first_lo"], row["total_lo"]), (0, 0))
                self.assertGreater(row["total_hi"], 0.95)
            results.unlink()

    def test_each_label_keeps_its_own_range(self):
        rows = [
            dict(polymer=polymer, temp=low + rise, y=offset - (low + rise) / 10)
            for polymer, low, offset in [("PLA", 190, 50), ("ABS", 230, 70)]
            for rise in [0, 10, 20, 30]
        ]
        results = self.fit_table(rows, "outputs: [y]")
        best = self.run_optimize(results, "--maximize", "y")
        self.assertEqual((best["polymer"], best["temp"]), ("ABS", 230))
        best = self.run_optimize(results, "--maximize", "y", "--fix", "temp=200")
        self.assertEqual(best["polymer"], "PLA")
        queries = [dict(polymer="ABS", temp=temp) for temp in (200, 245)]
        self.assertEqual(self.predict_flags(results, queries), [1, 0])

    def test_a_label_that_follows_another_is_not_recombined(self):
        pairs = [("acme", "PLA"), ("best", "PLA"), ("core", "ABS")]
        rows = [
            dict(brand=b, polymer=p, fan=fan, y=fan + 2) for b, p in pairs for fan in (0, 50, 99)
        ]
        study = self.write_study(rows, "outputs: [y]", "table")
        planned = {(row["brand"], row["polymer"]) for row in self.run_design(study, 12)}
        self.assertEqual(planned, set(pairs))
        self.assertIn("each brand has a single polymer", amstudy("check", study).stderr)

    def test_values_over_decades_are_on_a_log_scale(self):
        rows = [dict(additive=10 ** (k / 4), y=50 - (k / 4 + 2.4) ** 2) for k in range(-12, 5)]
        study = self.write_study(rows, "outputs: [y]\nmodels: [gp]", "table")
        best = self.run_optimize(self.run_study(study), "--maximize", "y")
        self.assertAlmostEqual(math.log10(best["additive"]), -2.4, delta=0.1)


if __name__ == "__main__":
    main()
