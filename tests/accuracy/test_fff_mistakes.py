"""The calibrated models on the 39 measured parts, with a mistyped cell and with few rows."""

from bench.fff_experiments import (
    MODELS,
    Trials,
    compute_typo_ratios,
    make_random_splits,
    read_table,
)
from support import AMSTUDY, Case, main, needs_public


@needs_public("fff_abs.csv")
class Mistakes(Case):
    def test_one_mistyped_porosity(self):
        ratios = compute_typo_ratios(
            AMSTUDY, read_table("abs"), "porosity", [10, 0.1], [6, 12, 29], 8, seed=1
        )
        self.assertEqual(len(ratios), 12)
        for key, ratio in ratios.items():
            self.assertLess(ratio, 1.2, key)

    def test_coverage_with_few_rows(self):
        splits = make_random_splits([6, 12, 24], 60, 12)
        trials = Trials(AMSTUDY, read_table("abs"), splits, seed=2, models=MODELS[1:])
        for size in [6, 12, 24]:
            overall, _ = trials.compute_coverage(MODELS[1], size)
            self.assertAlmostEqual(overall, 0.9, delta=0.05, msg=size)


if __name__ == "__main__":
    main()
