"""`optimize`, `suggest` and `sensitivity`, as a user meets them."""

import math
import subprocess
from itertools import combinations, product

import numpy as np
from support import (
    DEMO,
    STUDIES,
    Case,
    amstudy,
    command,
    csv_text,
    demo_rows,
    main,
    make_set_options,
    parse_csv,
)

SWEEP = STUDIES / "fff_sweep.yaml"
QUICK = make_set_options("evaluate={split: random, test_size: 4, repeats: 2}")
SMALL_PART = make_set_options("inputs.layers=2", "inputs.roads_per_layer=3", "design.samples=20")
FASTEST = ["--maximize", "build_rate", "--require", "porosity<2.5%"]


def optimize(results, *arguments):
    (best,) = parse_csv(amstudy("optimize", results, *arguments).stdout)
    return best


class Decisions(Case):
    def demo(self, models="calibrated+gp"):
        return self.run_study(DEMO, *QUICK, *make_set_options(f"models=[{models}]"))

    def recipes(self):
        """A table with a count and a label. The best recipe is 0.3, 4 passes, and glue."""
        rng = np.random.default_rng(1)
        rows = []
        for i in range(90):
            flow, passes, bed = rng.uniform(), 1 + i % 5, ["tape", "glue", "bare"][i % 3]
            grip = 3 * (bed == "glue") - 8 * (flow - 0.3) ** 2 - (passes - 4) ** 2 / 2
            rows.append({"flow": flow, "passes": passes, "bed": bed, "grip": grip, "flat": 2})
        keys = "inputs: {flow: [0, 1], passes: {kind: count}, bed: {kind: label}}\n"
        study = self.write_study(rows, keys + "outputs: [grip, flat]\nmodels: [gp]", "table")
        return self.run_study(study, *QUICK)


class Optimize(Decisions):
    def test_the_row_is_what_predict_gives_and_keeps_the_rule(self):
        results = self.demo()
        best = optimize(results, *FASTEST)
        setting = {name: best[name] for name in list(best)[:7]}
        (again,) = parse_csv(amstudy("predict", results, "-", stdin=csv_text([setting])).stdout)
        self.assertEqual(list(best), [*again, "build_rate_mm3_s", "probability"])
        np.testing.assert_allclose(list(best.values())[:-2], list(again.values()), rtol=1e-6)
        self.assertAlmostEqual(best["build_rate_mm3_s"], best["speed_mm_s"] * 0.7 * 0.8)
        self.assertLess(best["porosity"], 0.025)
        self.assertTrue(0.9 <= best["probability"] < 0.92, best)
        rule = ["--require", "porosity<2.5%"]
        (judged,) = parse_csv(
            amstudy("predict", results, "-", *rule, stdin=csv_text([setting])).stdout
        )
        self.assertAlmostEqual(judged["probability"], best["probability"], places=5)

    def test_it_says_how_close_it_came(self):
        done = amstudy("optimize", self.demo(), *FASTEST, "--require", "neck_ratio>0.999", status=1)
        self.assertEqual(done.stdout, "")
        self.assertRegex(done.stderr, r"qualifies.*'neck_ratio>0.999' \(neck_ratio is 0\.\d+")

    def test_a_fix_outside_the_data_needs_a_model_that_responds(self):
        results = self.demo("gp, calibrated")
        thinner = ["--minimize", "porosity", "--fix", "layer_height_mm=400um"]
        best = optimize(results, *thinner)
        self.assertEqual((best["layer_height_mm"], best["extrapolated"]), (0.4, 1))
        self.assert_refused(["optimize", results, *thinner, "--model", "gp"], "layer_height_mm")

    def test_counts_and_labels(self):
        results = self.recipes()
        best = optimize(results, "--maximize", "grip")
        self.assertEqual((best["passes"], best["bed"]), (4, "glue"))
        self.assertAlmostEqual(best["flow"], 0.3, delta=0.03)
        best = optimize(
            results, "--minimize", "passes", "--require", "grip>-1", "--fix", "bed=Tape"
        )
        self.assertEqual((best["passes"], best["bed"]), (3, "tape"))
        held = ["--fix", "flow=0.5", "--fix", "passes=2", "--fix", "bed=bare"]
        self.assertAlmostEqual(optimize(results, "--maximize", "grip", *held)["grip"], -2.32, 1)
        self.assert_refused(
            ["optimize", results, "--maximize", "grip", "--fix", "bed=glu"], "'glue'"
        )

    def test_unprintable_settings_are_never_returned(self):
        ranges = make_set_options(
            "inputs.layer_height_mm=[0.2, 0.9]", "inputs.road_width_mm=[0.3, 0.6]"
        )
        results = self.run_study(SWEEP, *SMALL_PART, *ranges)
        best = optimize(results, "--maximize", "build_rate", "--require", "build_rate<=100mm3/s")
        self.assertEqual((best["layer_height_mm"], best["road_width_mm"]), (0.6, 0.6))
        for row in parse_csv(amstudy("suggest", results, "-n", 30).stdout):
            self.assertLessEqual(row["layer_height_mm"], row["road_width_mm"])
        done = amstudy("sensitivity", results, "-n", 512)
        self.assertRegex(done.stderr, r"\d+ of 3072 settings cannot be printed.*road_width_mm")
        self.assertTrue(all(0 < row["failed"] < 512 for row in parse_csv(done.stdout)))

    def test_bad_usage(self):
        results = self.demo("gp")
        for arguments, words in [
            ([], "--maximize COLUMN"),
            (["--maximize", "porosty"], "did you mean 'porosity'"),
            (["--maximize", "porosity", "--minimize", "porosity"], "one aim"),
            ([*FASTEST, "--probability", "90"], "between 0 and 1"),
            ([*FASTEST, "--tolerance", "porosity=1%"], "no continuous input"),
            ([*FASTEST, "-n", "3"], "one optimum"),
            ([*FASTEST, "--require", "porosity"], "quotes"),
            ([*FASTEST, "--require", "porosity<4"], "%"),
            ([*FASTEST, "--fix", "speed_mm_s"], "INPUT=VALUE"),
            ([*FASTEST, "--fix", "porosity=0.1"], "no input 'porosity'"),
            ([*FASTEST, "--fix", "layers=2.5"], "2.5"),
            ([*FASTEST, "--fix", "layer_height_mm=0.9"], "road_width_mm"),
            ([*FASTEST, "--fix", "speed_mm_s=20", "--fix", "speed_mm_s=30"], "fixed already"),
        ]:
            with self.subTest(arguments):
                self.assert_refused(["optimize", results, *arguments], words)
        self.assert_refused(["suggest", results], "-n N")
        self.assert_refused(["sensitivity", results, "-n", 5], "at least 64")


class Suggest(Decisions):
    def spreadsheet(self, header):
        """LPBF prints as a German spreadsheet saves them, with another alloy among them."""
        rng = np.random.default_rng(2)
        lines = [header, "x;Ti64;M2;200;0,1;0,9;0,04;99,1;"]
        for i in range(12):
            power, speed = rng.integers(150, 350), rng.integers(50, 140) / 100
            density = 99.8 - 3 * (power / speed / 300 - 1) ** 2
            cells = f"{power};{rng.integers(7, 13) / 100};{speed};0,04;{density:.2f}"
            lines.append(f"{i};316L;M2;{cells};gut".replace(".", ","))
        data = self.write("prints.csv", "\ufeff" + "\r\n".join(lines) + "\r\n")
        keys = "process: lpbf\ndata: {file: prints.csv, where: {material: 316L}}\nmodels: [pooled]"
        return data, self.write("study.yaml", keys)

    def test_the_round_trip_through_a_spreadsheet(self):
        joined = "Nr;Material;Source;Power (W);Hatch (mm);Speed (m/s);Layer (mm);Density (%);Notiz"
        split = "Nr;Material;Source;Power;Hatch;Speed;Layer;Density;Notiz\r\n;;;W;mm;m/s;mm;%;"
        for index, header in enumerate([joined, split]):
            data, study = self.spreadsheet(header)
            results = self.run_study(study, *QUICK, name=f"{index}.h5")
            with open(self.folder / "next.csv", "wb") as out:
                subprocess.run(
                    command("suggest", results, "-n", 3, "--maximize", "density_pct"),
                    stdout=out,
                    stderr=subprocess.DEVNULL,
                    check=True,
                )
            lines = (self.folder / "next.csv").read_bytes().decode().split("\r\n")
            self.assertEqual((lines[0], len(lines)), ("\ufeff" + joined, 5))
            for line in lines[1:4]:
                self.assertRegex(line, r"^;316L;M2;[\d,]+;0,(0[7-9]|1)\d*;[01][\d,]*;0,04;;$")
            filled = [lines[0], *(line[:-1] + "99,5;" for line in lines[1:3]), ""]
            data.write_bytes(data.read_bytes() + "\r\n".join(filled).encode())
            self.run_study(study, *QUICK, "--update", name=results.name)
            # The two that were filled in now count as measured, so the third alone is left.
            done = amstudy("suggest", results, "-n", 3, "--candidates", self.folder / "next.csv")
            self.assertEqual(done.stdout.splitlines()[1:], [lines[3]])
            self.assertIn("only 1 of the 3", done.stderr)

    def test_blank_columns_keep_their_places(self):
        cells = [line.split(",") for line in csv_text(demo_rows()).splitlines()]
        text = "".join(",".join(["", *row[:2], "", *row[2:]]) + "\n" for row in cells)
        results = self.run_study(self.write_study(text, "models: [linear]"))
        suggested = amstudy("suggest", results, "-n", 1).stdout
        self.assertEqual(suggested.splitlines()[0], text.splitlines()[0])
        self.assertRegex(amstudy("predict", results, "-", stdin=text).stdout, "^nozzle_temp_c,")
        study = self.write_study(text + suggested.replace(",,\n", ",0.8,0.02\n"))
        self.assertIn("19 measured rows", amstudy("check", study).stdout)

    def test_picks_are_new_distinct_and_spread(self):
        results = self.demo()
        measured = {(row["nozzle_temp_c"], row["speed_mm_s"]) for row in demo_rows()}
        for aim in ([], ["--minimize", "porosity"], FASTEST):
            rows = parse_csv(amstudy("suggest", results, "-n", 6, *aim).stdout)
            self.assertEqual(list(rows[0]), list(demo_rows()[0]))
            self.assertEqual({row["porosity"] for row in rows}, {""})
            picks = [(row["nozzle_temp_c"], row["speed_mm_s"]) for row in rows]
            self.assertEqual(len(set(picks) - measured), 6)
            gaps = [math.dist(a, b) for a, b in combinations(np.array(picks) / [50, 31], 2)]
            if not aim:  # an objective may refine one region
                self.assertGreater(min(gaps), 0.02)

    def test_candidates_and_fixes(self):
        results = self.demo()
        listed = "nozzle_temp_c,speed_mm_s\n250,20\n250,45\n215,20\n"
        aim = ["suggest", results, "-n", 1, "--candidates", "-", "--minimize", "porosity"]
        (row,) = parse_csv(amstudy(*aim, "--fix", "speed_mm_s=45", stdin=listed).stdout)
        self.assertEqual((row["nozzle_temp_c"], row["speed_mm_s"], row["layers"]), (250, 45, 6))
        (row,) = parse_csv(
            amstudy(*aim, "--fix", "speed_mm_s=40", stdin="nozzle_temp_c\n215\n255").stdout
        )
        self.assertEqual((row["nozzle_temp_c"], row["speed_mm_s"]), (255, 40))
        self.assert_refused([*aim, "--fix", "speed_mm_s=33"], "agrees with --fix", stdin=listed)
        done = amstudy(*aim, stdin=csv_text(demo_rows()), status=1)
        self.assertIn("nothing to suggest", done.stderr)

    def test_a_changed_input_that_the_file_lacks_gets_a_column(self):
        rows = [{k: v for k, v in row.items() if k != "layer_height_mm"} for row in demo_rows()]
        keys = "inputs: {layer_height_mm: 0.7}\nmodels: [calibrated]"
        results = self.run_study(self.write_study(rows, keys), *QUICK)
        self.assertEqual(
            list(parse_csv(amstudy("suggest", results, "-n", 1).stdout)[0]), list(rows[0])
        )
        done = amstudy("suggest", results, "-n", 1, "--fix", "layer_height_mm=0.5")
        self.assertEqual(parse_csv(done.stdout)[0]["layer_height_mm"], 0.5)
        self.assertIn("no column for layer_height_mm", done.stderr)


class Sensitivity(Decisions):
    def test_a_trained_model(self):
        done = amstudy("sensitivity", self.recipes())
        rows = {(row["output"], row["input"]): row for row in parse_csv(done.stdout)}
        variances = {
            "flow": np.var(8 * (np.linspace(0, 1, 10001) - 0.3) ** 2),
            "passes": np.var((np.arange(1, 6) - 4) ** 2 / 2),
            "bed": np.var([0, 3, 0]),
        }
        for name, variance in variances.items():
            for kind in ("first", "total"):
                share = variance / sum(variances.values())
                self.assertAlmostEqual(rows["grip", name][kind], share, delta=0.02)
                self.assertEqual(rows["flat", name][kind], "")
        self.assertIn("flat is the same at every setting", done.stderr)

    def test_a_sweep_with_a_material_parameter_matches_quadrature(self):
        ranges = [*SMALL_PART, *make_set_options("inputs.viscosity=[1000, 200000]")]
        results = self.run_study(SWEEP, *ranges)
        rows = parse_csv(amstudy("sensitivity", results, "--fix", "speed_mm_s=20").stdout)
        middles = (np.arange(50) + 0.5) / 50
        grid = [
            {"nozzle_temp_c": 210 + 50 * a, "viscosity": 1000 + 199000 * b, "speed_mm_s": 20}
            for a, b in product(middles, middles)
        ]
        parts = parse_csv(amstudy("simulate", SWEEP, "-", *ranges, stdin=csv_text(grid)).stdout)
        self.assertEqual(len(rows), 8)
        for row in rows:
            y = np.reshape([part[row["output"]] for part in parts], (50, 50))
            own = ["nozzle_temp_c", "viscosity"].index(row["input"])
            self.assertAlmostEqual(row["first"], y.mean(1 - own).var() / y.var(), delta=0.01)
            self.assertAlmostEqual(row["total"], y.var(own).mean() / y.var(), delta=0.01)


class Ranks(Decisions):
    def test_the_answers_are_the_same_on_three(self):
        results = self.demo()
        for words in (["optimize", *FASTEST], ["suggest", "-n", 4, *FASTEST], ["sensitivity"]):
            alone, shared = (amstudy(*words, results, ranks=ranks) for ranks in (None, 3))
            self.assertEqual(alone.stdout, shared.stdout)
            self.assertEqual(shared.stderr.count("porosity comes from"), 1)


if __name__ == "__main__":
    main()
