"""`optimize` against a dense grid through `predict`, on every shipped study."""

import itertools
import unittest

import h5py
import numpy as np
import yaml
from support import SANITIZED, STUDIES, Case, amstudy, csv_text, main, make_set_options, parse_csv

GRID_POINTS = 20_000
TOLERANCE = 0.005  # of the objective's span: a printed setting is rounded, and the grid is not
DEFAULTS = {"fff": "calibrated+gp", "lpbf": "pooled", "table": "gp"}


def grid_of(results):
    """Every input that varies, evenly over its range; every level of a label or count."""
    with h5py.File(results, locking=False) as file:
        names = [name.decode() for name in file["study/ranges_columns"]]
        ranges, kinds = file["study/ranges"][()].T, file["study/kinds"][()]
        labels = dict(
            zip(file["data/labels/codes"][()].flat, file["data/labels/texts"], strict=True)
        )
        settings = file["data/settings"][()]
    varied = [i for i, (lo, hi) in enumerate(ranges) if lo < hi]
    axes = {}
    for i in varied:
        if kinds[i] == b"label":
            axes[names[i]] = [labels[code].decode() for code in np.unique(settings[:, i])]
        elif kinds[i] == b"count":
            axes[names[i]] = np.arange(ranges[i][0], ranges[i][1] + 1)
    reals = [i for i in varied if names[i] not in axes]
    side = round((GRID_POINTS / np.prod([len(a) for a in axes.values()])) ** (1 / len(reals)))
    axes |= {names[i]: np.linspace(*ranges[i], side) for i in reals}
    return [dict(zip(axes, point, strict=True)) for point in itertools.product(*axes.values())]


@unittest.skipIf(SANITIZED, "the figures are the same, and slow, under the sanitizers")
class Shipped(Case):
    def assert_as_good(self, found, rows, column, sign, span):
        best = max(sign * row[column] for row in rows)
        self.assertGreaterEqual(sign * found[column], best - TOLERANCE * span)

    def compare(self, results, *model):
        settings = grid_of(results)
        grid = parse_csv(amstudy("predict", results, "-", *model, stdin=csv_text(settings)).stdout)
        output = next(name for name in grid[0] if f"{name}_lo" in grid[0])
        lever = list(settings[0])[1]
        span = {name: np.ptp([row[name] for row in grid]) for name in (output, lever)}
        for option, sign in (("--maximize", 1), ("--minimize", -1)):
            (found,) = parse_csv(amstudy("optimize", results, option, output, *model).stdout)
            self.assert_as_good(found, grid, output, sign, span[output])
        lower_ends = [row[f"{output}_lo"] or row[output] for row in grid]
        rule = ["--require", f"{output}>={np.quantile(lower_ends, 0.7) - 1e-5}", *model]
        (found,) = parse_csv(amstudy("optimize", results, "--maximize", lever, *rule).stdout)
        self.assertGreaterEqual(found["probability"], 0.9)
        grid = parse_csv(amstudy("predict", results, "-", *rule, stdin=csv_text(settings)).stdout)
        allowed = [row for row in grid if row["probability"] >= 0.9]
        self.assert_as_good(found, allowed, lever, 1, span[lever])

    def test_each_study_with_its_default_model_and_a_forest(self):
        for path in sorted(STUDIES.glob("*.yaml")):
            study = yaml.safe_load(path.read_text())
            with self.subTest(path.name):
                if "data" not in study:
                    self.compare(self.run_study(path, name=f"{path.stem}.h5"))
                    continue
                if not (STUDIES / study["data"]["file"]).exists():
                    self.skipTest("its data is absent; postproc/fetch_data.py downloads it")
                default = DEFAULTS[study["process"]]
                quick = make_set_options(
                    f"models=[{default}, forest]",
                    "evaluate={split: random, test_size: 4, train_sizes: [4], repeats: 1}",
                )
                results = self.run_study(path, *quick, name=f"{path.stem}.h5")
                self.compare(results, "--model", default)
                self.compare(results, "--model", "forest")


if __name__ == "__main__":
    main()
