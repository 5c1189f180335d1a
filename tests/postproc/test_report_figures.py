"""What the figures and notices show, and what they leave out."""

import sys

from report_support import PLANE_KEYS, POSTPROC, ReportCase, make_plane_rows
from support import demo_rows, main

sys.path.insert(0, str(POSTPROC))
from amstudy import figures
from amstudy.decision import Decision, Problem
from amstudy.figures.style import apply_style
from amstudy.results import Results

FFF_KEYS = "models: [mean, calibrated+gp]\nevaluate: {repeats: 1}\n"


class Figures(ReportCase):
    def test_no_legend_covers_a_panel_and_a_log_axis_has_plain_ticks(self):
        rows = [row | {"c": 10 ** (3 * row["c"] - 3)} for row in make_plane_rows()]
        keys = PLANE_KEYS.replace("c: [0, 1]", "c: {range: [0.001, 1], scale: log}")
        results = Results(self.run_table_study(rows, keys.replace("[gp]", "[mean, gp]")))
        decision = Decision(results, Problem(maximize=["a"], require=["y<=8"]))
        apply_style()
        plots = [build(results) for group in figures.SECTIONS.values() for build in group]
        plots.append(figures.effects.plot_sensitivity(decision))
        plots += [figures.maps.plot_process_map(decision), figures.effects.plot_effects(decision)]
        legend_count = 0
        for plot in filter(None, plots):
            plot.figure.draw_without_rendering()
            panels = plot.figure.axes
            for legend in filter(None, plot.figure.legends + [ax.get_legend() for ax in panels]):
                legend_count += 1
                box = legend.get_window_extent()
                self.assertEqual(box.count_overlaps([ax.bbox for ax in panels]), 0, plot.title)
        self.assertGreaterEqual(legend_count, 4)
        ticks = [label.get_text() for label in plots[-1].figure.axes[2].get_xticklabels()]
        self.assertLessEqual({"0.001", "0.01", "0.1", "1"}, set(ticks))

    def test_a_mistyped_line_is_named_beside_r2_and_the_labels_difference(self):
        rows = make_plane_rows()
        rows[10]["y"] *= 10
        page = self.write_report(self.run_table_study(rows, PLANE_KEYS))
        suspects = page.get_section("Suspect measurements", "Process map")
        self.assertIn(f"predicted 12 y {rows[10]['y']:g}", suspects)
        self.assertRegex(page.text, r"R² is -?\d\.\d\d")
        self.assertIn("Differences between labels", page.figures)

    def test_sparse_infill_gets_no_solid_cross_section_and_a_missing_card_is_named(self):
        rows = [
            row | {"infill_pct": 10 + 10 * (index % 3), "material": "banana"}
            for index, row in enumerate(demo_rows())
        ]
        keys = FFF_KEYS + "inputs: [nozzle_temp_c, speed_mm_s, infill_pct]"
        page = self.write_report(self.run_study(self.write_study(rows, keys)))
        self.assertFalse({"A part's cross-section", "One bond over time"} & set(page.figures))
        self.assertRegex(page.text, "without a card.*banana")

    def test_priors_that_no_data_moved_are_left_out(self):
        rows = [{k: v for k, v in row.items() if k != "porosity"} for row in demo_rows()]
        results = Results(self.run_study(self.write_study(rows, FFF_KEYS)))
        (ax,) = figures.physics.plot_parameters(results).figure.axes
        drawn = {label.get_text().split()[0] for label in ax.get_yticklabels()}
        untouched = {
            row["name"]
            for row in results.findings
            if (row["lo"], row["hi"]) == (row["prior_lo"], row["prior_hi"])
        }
        self.assertTrue(drawn and untouched)
        self.assertFalse(drawn & untouched)


if __name__ == "__main__":
    main()
