"""The report with objectives and requirements."""

import math
import subprocess
import sys

from report_support import PLANE_KEYS, POSTPROC, Page, ReportCase, make_plane_rows, run_script
from support import amstudy, main, parse_csv


class Decision(ReportCase):
    def setUp(self):
        super().setUp()
        self.results = self.run_table_study(make_plane_rows(), PLANE_KEYS)

    def test_it_leads_with_the_answers_of_optimize_and_suggest(self):
        options = "--maximize=a", "--require=y<=8", "--fix=c=0.5"
        (best,) = parse_csv(amstudy("optimize", self.results, *options, "--probability=0.8").stdout)
        page = self.write_report(self.results, *options, "--probability=0.8", "-n", "3")
        lead = page.get_section("Recommended setting", "Next prints")
        self.assertIn(f"a {best['a']:g} b {best['b']:g} c 0.5 kind pla", lead)
        self.assertIn(f"Probability {math.floor(100 * best['probability'])}%", lead)
        self.assertIn(amstudy("suggest", self.results, *options, "-n", "3").stdout, page.text)
        self.assertLess(page.text.index("Process map"), page.text.index("Which model to trust"))

    def test_two_objectives_give_the_front_through_the_python_interface(self):
        front = parse_csv(amstudy("optimize", self.results, "--maximize=a", "--minimize=y").stdout)
        program = (
            "import sys, matplotlib, amstudy.report\n"
            "assert not amstudy.report.write_report(*sys.argv[1:], maximize='a', minimize=['y'])\n"
            "assert not matplotlib.rcParams['axes.grid']"
        )
        path = self.folder / "front.html"
        subprocess.run(
            [sys.executable, "-c", program, self.results, path], cwd=POSTPROC, check=True
        )
        page = Page(path)
        self.assertIn("Pareto front", page.figures)
        self.assertIn("Expected gain", page.get_section("Next prints", "Process map"))
        self.assertGreater(len(front), 3)
        table = page.get_section("Recommended settings", "Next prints")
        for number, row in enumerate(front, 1):
            self.assertIn(f"{number} {row['a']:g} {row['b']:g} {row['c']:g} {row['kind']}", table)

    def test_without_an_answer_it_leads_with_the_reason_and_the_next_prints(self):
        page = self.write_report(self.results, "--maximize=a", "--require=y<=-5")
        self.assertIn("qualifies", page.get_section("No setting is recommended", "Next prints"))
        self.assertIn("As rows to append", page.get_section("Next prints", "Process map"))

    def test_a_bad_option_writes_nothing(self):
        for option in "--maximize=z", "--require=z<1", "--fix=z=1":
            self.assertIn("'z'", run_script("report", self.results, option, status=2).stderr)
        self.assertFalse(self.results.with_suffix(".html").exists())


if __name__ == "__main__":
    main()
