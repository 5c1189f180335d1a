"""The report on studies with physics."""

from report_support import QUICK, ReportCase
from support import DEMO, STUDIES, main, make_set_options


class Report(ReportCase):
    def test_fff_leads_with_the_answer_and_draws_everything(self):
        page = self.write_report(self.run_study(DEMO, *QUICK))
        self.assertLess(page.text.index("Which model to trust"), page.text.index("Leaderboard"))
        self.assertIn("simulated, not measured", page.text)
        expected = (
            "Error of each model|Learning curves|Error against physical inconsistency|"
            "Predicted against measured|Porosity against neck|Effect of each input|Sensitivity|"
            "Calibrated parameters|A part's cross-section|One bond over time|"
            "Design of experiments|Loss curves"
        )
        self.assertEqual(set(page.figures), set(expected.split("|")))

    def test_lpbf_with_related_rows(self):
        only = make_set_options("models=[mean, pooled]", "evaluate.repeats=1")
        page = self.write_report(self.run_study(STUDIES / "lpbf_green.yaml", *only))
        for title in ("Density against energy density", "Error on each test row"):
            self.assertIn(title, page.figures)
        self.assertIn("keyhole limit", page.scripts[0])

    def test_a_sweep_claims_no_probability(self):
        results = self.run_study(STUDIES / "fff_sweep.yaml", *make_set_options("design.samples=50"))
        page = self.write_report(results, "--maximize=build_rate", "--require=porosity<2%")
        self.assertIn("The sweep", page.figures)
        self.assertNotIn("Leaderboard", page.text)
        lead = page.get_section("Recommended setting", "Process map")
        self.assertIn("porosity<2% in the simulation", lead)
        self.assertNotIn("probability", lead.lower())


if __name__ == "__main__":
    main()
