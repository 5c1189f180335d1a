"""The default answer on simulated tables whose truth is known, on a few seeds.

The limits allow for the sampling error of so few. tests/bench/simulations.py gives the figures.
"""

import sys
import unittest

from support import ROOT, main

sys.path.insert(0, str(ROOT / "tests" / "bench"))
import simulations


class Simulations(unittest.TestCase):
    def test_a_requirement_holds_with_its_stated_probability(self):
        for name in simulations.TRUTHS:
            with self.subTest(name):
                figures = simulations.simulate_requirement(name, range(10))
                self.assertGreaterEqual(figures["answered"], 0.8)
                self.assertGreater(figures["true probability"], 0.8)
                self.assertGreater(figures["mean a"], 0.22)

    def test_intervals_cover_an_output_that_spans_decades(self):
        figures = simulations.simulate_coverage("log-normal", 24, range(8))
        self.assertGreater(figures["worst fifth"], 0.78)

    def test_a_mistyped_cell_is_named_and_does_no_harm(self):
        figures = simulations.simulate_typo(20, 10, range(5))
        self.assertEqual(figures["line named"], 1)
        self.assertLess(figures["RMSE over the clean table's"], 1.2)

    def test_noise_alone_seldom_gets_an_answer(self):
        self.assertLessEqual(simulations.simulate_signal(12, 0, range(8))["answered"], 0.25)
        self.assertGreaterEqual(simulations.simulate_signal(24, 4, range(4))["answered"], 0.75)

    def test_a_campaign_learns_where_prints_fail(self):
        figures = simulations.simulate_failures(range(3))
        self.assertLessEqual(figures["failures after the third batch"], 1 / 3)
        self.assertGreaterEqual(figures["final answer prints"], 2 / 3)


if __name__ == "__main__":
    main()
