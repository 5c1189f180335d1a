"""The report on tables with the user's own column names."""

from report_support import MARKUP, ReportCase, run_script
from support import leaderboard, main, parse_csv


class Tables(ReportCase):
    def test_users_text_stays_text_and_figures_come_as_files(self):
        rows = [{"a": i, "kind": ["=2+2", MARKUP][i % 2], MARKUP: i * i + i % 2} for i in range(12)]
        keys = f"inputs: [a, kind]\noutputs: ['{MARKUP}']\n"
        keys += "models: [gp, {name: '=cmd|$', model: mean}]"
        results = self.run_study(self.write_study(rows, keys, "table"))
        page = self.write_report(results, "--figures", "png", "--figures", "pdf")
        self.assertEqual(len(page.scripts), 2)  # the map's data and its code
        self.assertIn(MARKUP, page.text)
        self.assertEqual((self.folder / "out_figures/parity.png").read_bytes()[1:4], b"PNG")
        self.assertEqual((self.folder / "out_figures/parity.pdf").read_bytes()[:4], b"%PDF")
        self.assertEqual(
            parse_csv(run_script("export", results, "data").stdout)[0]["kind"], "'=2+2"
        )
        self.assertEqual(
            parse_csv(run_script("export", results, "scores").stdout)[1]["model"], "'=cmd|$"
        )

    def test_an_output_may_be_named_like_a_column_of_the_summary(self):
        rows = [{"input": i, "output": i * i} for i in range(6)]
        keys = "inputs: [input]\noutputs: [output]\nmodels: [linear]"
        page = self.write_report(self.run_study(self.write_study(rows, keys, "table")))
        self.assertIn("Prediction over the range", page.figures)

    def test_a_table_may_use_the_column_names_of_a_process_with_physics(self):
        rows = [
            {"laser_power_w": 100 + i, "scan_speed_mm_s": 500 + i % 3, "density_pct": 90 + i}
            for i in range(9)
        ]
        keys = "inputs: [laser_power_w, scan_speed_mm_s]\noutputs: [density_pct]\nmodels: [linear]"
        page = self.write_report(self.run_study(self.write_study(rows, keys, "table")))
        self.assertIn("Interpolated between", page.text)

    def test_models_appear_in_the_order_of_their_rank(self):
        rows = [{"a": i, "y": 2 * i + i % 2} for i in range(12)]
        keys = "inputs: [a]\noutputs: [y]\nmodels: [mean, linear]"
        results = self.run_study(self.write_study(rows, keys, "table"))
        ranks = {model: row["rank"] for (model, _), row in leaderboard(results).items()}
        self.assertEqual(ranks, {"linear": 1, "mean": 2})
        text = self.write_report(results).text.partition("At training size")[2]
        self.assertLess(text.index("linear"), text.index("mean"))


if __name__ == "__main__":
    main()
