"""The tables of effects and contrasts, and the `domain` command."""

import random

from support import DEMO, Case, amstudy, main, make_set_options, parse_csv

KEYS = """inputs: {a: [0, 10], idle: [0, 1], kind: [pla, abs]}
outputs: [y]
models: [gp]
evaluate: {repeats: 1}
"""


def make_rows(seed):
    """30 rows of y = a, plus 3 for abs, with noise of 1."""
    generator = random.Random(seed)
    rows = []
    for index in range(30):
        a, kind = generator.uniform(0, 10), ["pla", "abs"][index % 2]
        y = a + 3 * (kind == "abs") + generator.gauss(0, 1)
        rows.append({"a": a, "idle": generator.random(), "kind": kind, "y": y})
    return rows


def read_table(results, name):
    return parse_csv(amstudy("summary", results, "--table", name).stdout)


class Effects(Case):
    def test_intervals_cover_the_true_effects_without_the_noise_of_a_print(self):
        contrasts, effects = [], []
        for seed in range(12):
            study = self.write_study(make_rows(seed), KEYS, "table")
            results = self.run_study(study, name=f"{seed}.h5")
            contrasts += read_table(results, "contrasts")
            effects += [row for row in read_table(results, "effects") if row["input"] != "kind"]
        self.assertEqual(
            [(row["label"], row["reference"]) for row in contrasts], [("abs", "pla")] * 12
        )
        self.assertGreaterEqual(
            sum(r["difference_lo"] < 3 < r["difference_hi"] for r in contrasts), 9
        )
        # Least squares gives a width of 1.2, and the interval of one print has 3.3.
        widths = [row["difference_hi"] - row["difference_lo"] for row in contrasts]
        self.assertTrue(0.9 < sum(widths) / len(widths) < 1.7, widths)
        covered = [
            row["effect_lo"] <= (row["value"] - 5) * (row["input"] == "a") <= row["effect_hi"]
            for row in effects
        ]
        self.assertEqual(len(covered), 12 * 2 * 9)
        self.assertGreater(sum(covered) / len(covered), 0.8)


class Domain(Case):
    def test_it_lists_each_inputs_values_and_completes_a_mixture(self):
        shares = [(a, b) for a in range(0, 101, 25) for b in range(0, 101 - a, 25)]
        rows = [
            {"a": a, "b": b, "c": 100 - a - b, "dose": 10 ** (i % 3), "size": 2 + i % 2, "y": a}
            for i, (a, b) in enumerate(shares)
        ]
        keys = "inputs: {a: , b: , c: , dose: {range: [1, 100], scale: log}, "
        keys += "size: {levels: [2, 3, 7]}}"
        results = self.run_study(
            self.write_study(rows, keys + "\noutputs: [y]\nmodels: [linear]", "table")
        )
        listed = parse_csv(amstudy("domain", results, "-n", "3", "--fix", "size=7").stdout)
        values = {name: [r["value"] for r in listed if r["input"] == name] for name in rows[0]}
        self.assertEqual((values["dose"], values["size"]), ([1, 10, 100], [7]))
        (solved,) = (row["input"] for row in listed if row["role"] == "solved")
        header = ",".join([*sorted(set("abc") - {solved}), solved, "dose", "size"])
        settings = f"{header}\n10,30,0,5,3\n70,40,0,5,3\n10,30,0,500,3\n10,30,0,5,4\n"
        tested = parse_csv(amstudy("domain", results, "-", stdin=settings).stdout)
        self.assertEqual([row["feasible"] for row in tested], [1, 0, 0, 0])
        self.assertEqual(tested[0][solved], 60)

    def test_an_unprintable_setting_is_no_error(self):
        options = "models=[physics]", "evaluate.repeats=1", "inputs.road_width_mm=[0.5, 1]"
        results = self.run_study(DEMO, *make_set_options(*options))
        settings = "nozzle_temp_c,speed_mm_s,road_width_mm\n220,20,0.6\n220,20,0.9\n"  # 0.7 mm high
        tested = parse_csv(amstudy("domain", results, "-", stdin=settings).stdout)
        self.assertEqual([row["feasible"] for row in tested], [0, 1])


if __name__ == "__main__":
    main()
