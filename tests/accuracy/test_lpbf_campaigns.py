"""`pooled` on single campaigns of the public density table, from a few of their prints.

tests/bench/lpbf_campaigns.py has the full version, with every alloy and more draws.
"""

import sys
import unittest

from support import AMSTUDY, ROOT, SANITIZED, main, needs_public

sys.path.append(str(ROOT / "tests" / "bench"))
import lpbf_campaigns


@unittest.skipIf(SANITIZED, "the figures are the same, and slow, under the sanitizers")
@needs_public("lpbf_density.csv")
class Campaigns(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        alloys = ["CuCrZr", "Ti6Al4V", "IN718"]
        cls.predictions = lpbf_campaigns.predict_campaigns(AMSTUDY, alloys, draw_count=2)
        cls.scores = lpbf_campaigns.score_campaigns(cls.predictions)

    def test_related_rows_help_on_average_and_hurt_no_campaign_much(self):
        self.assertLess(self.scores.ratio.mean(), 1)
        self.assertLessEqual(self.scores.ratio.quantile(0.9), 1.05)
        self.assertLessEqual(self.scores.ratio.max(), 1.25)  # two draws are noisy

    def test_intervals_cover_nine_prints_in_ten(self):
        for prints, coverage in self.scores.covered.groupby("prints").mean().items():
            with self.subTest(prints=prints):
                self.assertAlmostEqual(coverage, 0.9, delta=0.05)

    def test_intervals_cover_in_every_fifth_and_have_a_width(self):
        self.assertGreaterEqual(
            lpbf_campaigns.compute_coverage_by_fifth(self.predictions).min(), 0.8
        )
        self.assertGreater(self.predictions.width.min(), 0.01)

    def test_one_typing_error_costs_at_most_a_fifth(self):
        ratios = lpbf_campaigns.score_typing_errors(AMSTUDY, ["IN718"], draw_count=1)
        self.assertLessEqual(ratios.to_numpy().mean(), 1.2)


if __name__ == "__main__":
    main()
