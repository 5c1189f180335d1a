"""The report on unfinished studies and old files, and with a faulty figure."""

import lzma
import subprocess
import sys

import h5py
from report_support import POSTPROC, QUICK, Page, ReportCase, run_script
from support import DEMO, ROOT, STUDIES, main, make_set_options, parse_csv


class States(ReportCase):
    def test_an_unfinished_study_shows_what_is_done(self):
        results = self.run_study(DEMO, *QUICK, *make_set_options("models=[mean, linear, gp]"))
        with h5py.File(results, "r+") as file:
            file["trials/2/seal"][:] = 0
        page = self.write_report(results)
        self.assertIn("Unfinished: 6 tasks", page.text)
        self.assertIn("Learning curves", page.figures)
        self.assertNotIn("Which model to trust", page.text)

    def test_a_file_of_format_1(self):
        sample = ROOT / "tests/format/v1/table_example.h5.xz"
        results = self.write("old.h5", lzma.decompress(sample.read_bytes()))
        page = self.write_report(results)
        self.assertLessEqual(
            {"Predicted against measured", "Effect of each input"}, set(page.figures)
        )
        expected = parse_csv((STUDIES / "data/table_example_simulated.csv").read_text())
        exported = parse_csv(run_script("export", results, "data").stdout)
        self.assertEqual([row["cure"] for row in exported], [row["cure"] for row in expected])

    def test_a_figure_that_fails_leaves_the_rest_of_the_page(self):
        rows = [{"a": i, "b": i % 3, "y": i * i} for i in range(9)]
        keys = "inputs: [a, b]\noutputs: [y]\nmodels: [mean, linear]"
        results = self.run_study(self.write_study(rows, keys, "table"))
        program = (
            "from amstudy import figures, report\n"
            "def plot_faulty(results): return 1 / 0\n"
            "figures.SECTIONS['Predictions'].append(plot_faulty)\n"
            "report.main()"
        )
        command = [sys.executable, "-c", program, results]
        done = subprocess.run(command, cwd=POSTPROC, capture_output=True, text=True)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, r"\Areport: No faulty: ZeroDivisionError: .*\n\Z")
        page = Page(results.with_suffix(".html"))
        self.assertIn("No faulty: ZeroDivisionError", page.text)
        self.assertIn("Which model to trust", page.text)
        self.assertLessEqual({"Error of each model", "Effect of each input"}, set(page.figures))

    def test_an_input_that_never_varied_leads_to_the_next_prints(self):
        rows = [{"a": i, "b": 2, "y": i + i % 2 / 5} for i in range(8)]
        keys = "inputs: {a: [0, 10], b: [0, 5]}\noutputs: [y]\nmodels: [gp]"
        page = self.write_report(self.run_table_study(rows, keys), "--maximize=y")
        self.assertIn("changes b", page.get_section("No setting is recommended", "Next prints"))
        self.assertIn("# a b", page.get_section("Next prints", "Process map"))

    def test_other_files_are_neither_read_nor_replaced(self):
        notes = self.write("notes.html", "mine")
        self.assertIn(
            "notes.html", run_script("report", notes, "-o", self.folder / "r", status=2).stderr
        )
        self.assertIn(
            "not a report", run_script("report", self.folder / "notes.h5", status=2).stderr
        )
        self.assertEqual(notes.read_text(), "mine")


if __name__ == "__main__":
    main()
