"""One source file and one registry line add a process or a learner to every command.

tests/CMakeLists.txt links `amstudy_toy` from this directory's C files and amstudy's own objects.
"""

import os
import subprocess
import sys
from unittest import mock

import support
from support import ROOT, Case, amstudy, leaderboard, main, make_set_options, parse_csv

TOY_PROGRAM = support.AMSTUDY.parent / "tests" / "amstudy_toy"
PRINTS = "dwell_s,gloss\n1,2.1\n2,3.9\n3,6.1\n5,9.9\n7,14.1\n9,17.9\n"


class Registry(Case):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.object(support, "AMSTUDY", TOY_PROGRAM))
        self.enterContext(mock.patch.dict(os.environ, AMSTUDY=str(TOY_PROGRAM)))
        self.settings = self.write("settings.csv", "dwell_s\n4\n")

    def assert_mentions(self, text, *expected_parts):
        for part in expected_parts:
            self.assertIn(part, text)

    def write_report(self, results):
        subprocess.run([sys.executable, ROOT / "postproc" / "report.py", results], check=True)
        return results.with_suffix(".html").read_text()

    def test_a_process_is_documented(self):
        self.assert_mentions(amstudy("--help").stdout, "toy", "polishing at a constant rate")
        self.assert_mentions(amstudy("init", "--help").stdout, "polishing at a constant rate")
        self.assert_mentions(amstudy("simulate", "--help").stdout, "--halves")
        self.assert_mentions(
            amstudy("keys").stdout, "Process `toy`", "`dwell_s`", "`gloss`", "`gain`"
        )
        self.assert_mentions(amstudy("init", "toy").stdout, "process: toy", "dwell_s: [1, 9]")

    def test_a_process_runs_from_init_to_the_report(self):
        study = self.write(
            "study.yaml", amstudy("init", "toy", self.write("prints.csv", PRINTS)).stdout
        )
        self.assertIn("Process toy, with 6 measured rows", amstudy("check", study).stdout)
        halves = parse_csv(amstudy("simulate", study, self.settings, "--halves").stdout)
        self.assertEqual([row["end_s"] for row in halves], [2, 4])
        results = self.run_study(study)
        # Every print is 0.1 away from 2 * dwell_s.
        self.assertAlmostEqual(leaderboard(results)["physics", 5]["rmse"], 0.1)
        (row,) = parse_csv(amstudy("predict", results, self.settings, "--model", "physics").stdout)
        self.assertEqual(row["gloss"], 8)
        self.assert_mentions(self.write_report(results), "toy", "Gloss")

    def test_a_learner_and_its_option_are_documented(self):
        self.assert_mentions(
            amstudy("--help").stdout, "constant", "a level that the study file sets"
        )
        self.assert_mentions(amstudy("keys").stdout, "| `constant` |", "| `constant.level` | 7 |")
        self.assertRegex(
            amstudy("init", "toy").stdout, r"# constant:\n#   level: 7 +# The value of"
        )

    def test_a_learner_runs_with_its_option(self):
        models = "[constant, {name: raised, model: constant, constant: {level: 12}}]"
        study = self.write_study(PRINTS, f"models: {models}\n", "toy")

        def predict_gloss(results):
            runs = [
                amstudy("predict", results, self.settings, "--model", m)
                for m in ("constant", "raised")
            ]
            return [parse_csv(run.stdout)[0]["gloss"] for run in runs]

        results = self.run_study(study)
        self.assertEqual(predict_gloss(results), [7, 12])
        self.assert_mentions(self.write_report(results), ">raised<", ">constant<")
        # The option enters the task hashes, so --update refits.
        self.run_study(study, "--update", *make_set_options("constant.level=3"))
        self.assertEqual(predict_gloss(results), [3, 12])
        out_of_range = ["check", study, *make_set_options("constant.level=51")]
        self.assert_refused(out_of_range, "constant.level", "50")


if __name__ == "__main__":
    main()
