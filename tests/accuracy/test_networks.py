"""The figures of docs/networks.md: both papers' studies, against their claims."""

import functools
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import support
from support import STUDIES, amstudy, leaderboard, make_set_options, needs_public, parse_csv

UNCONSTRAINED = ["dnn", "dnn+hyb", "dnn+upd", "dnn+upd+hyb"]
EIGHT = UNCONSTRAINED + [f"{model}+loss" for model in UNCONSTRAINED]
PRETRAINED = [model for model in EIGHT if "+upd" in model]
SIZES = [4, 6, 8, 10, 20]

slow = unittest.skipIf(support.SANITIZED, "too slow under the sanitizers")


def models(names):
    return f"models=[{', '.join(names)}]"


@functools.cache
def scores(study, *assignments):
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "out.h5")
        amstudy("run", STUDIES / study, "-o", results, *make_set_options(*assignments), ranks=2)
        board = leaderboard(results)
    failed = [key for key, row in board.items() if row["failed"]]
    assert not failed, f"trials failed in {failed}"
    return board


@slow
@needs_public("fff_abs.csv")
class FffPaper(unittest.TestCase):
    def score(self, model, size, name="part_rmse"):
        return scores("fff_paper.yaml")[model, size][name]

    def test_every_network_reaches_the_papers_error_with_20_parts(self):
        for model in EIGHT:
            self.assertLessEqual(self.score(model, 20), 0.025, model)

    def test_the_pretrained_network_is_as_wrong_as_the_papers(self):
        self.assertAlmostEqual(self.score("pretrained", 20), 0.362, delta=0.01)
        self.assertAlmostEqual(self.score("physics", 20), 0.362, delta=0.01)
        self.assertGreater(self.score("gurrala", 20), self.score("physics", 20))

    def test_pretraining_helps_with_few_parts(self):
        for model in PRETRAINED:
            for size in (4, 6):
                plain = self.score(model.replace("+upd", ""), size)
                self.assertLess(self.score(model, size), plain, (model, size))

    def test_penalties_lower_the_inconsistency(self):
        for model in UNCONSTRAINED:
            plain, penalised = (
                sum(self.score(name, size, "inconsistency") for size in SIZES)
                for name in (model, f"{model}+loss")
            )
            self.assertLess(penalised, plain, model)

    def test_a_heavier_order_weight_more_than_halves_it(self):
        heavy = scores(
            "fff_paper.yaml",
            models(["dnn+loss"]),
            "evaluate.train_sizes=[20]",
            "network.penalties=[0.3, 0.3, 0.15, 0.15, 1]",
        )["dnn+loss", 20]
        self.assertLess(heavy["inconsistency"], self.score("dnn", 20, "inconsistency") / 2)

    def test_the_calibrated_prior_beats_the_papers_physics(self):
        calibrated = scores(
            "fff_paper.yaml",
            models(PRETRAINED),
            "evaluate.train_sizes=[4, 6, 8, 10]",
            "physics={material: abs}",
            "prior.source=calibrated",
        )
        self.assertEqual(len(calibrated), 16)
        for (model, size), row in calibrated.items():
            self.assertLess(row["part_rmse"], self.score(model, size), (model, size))


@slow
@needs_public("lpbf_density.csv")
class LpbfPaper(unittest.TestCase):
    def test_the_method_beats_the_papers_baselines_and_its_figure(self):
        board = scores("lpbf_paper.yaml")
        rmse = {model: row["rmse"] for (model, _), row in board.items()}
        self.assertEqual(board["paper", 118]["repeats"], 30)
        self.assertLess(rmse["paper"], min(2.14, rmse["dnn"], rmse["linear"]))

    def test_a_few_prints_adapt_the_network_to_a_new_machine(self):
        board = scores("lpbf_transfer.yaml", "evaluate.repeats=1")
        for model in ("paper", "shared_scale"):
            for shots in (4, 8):
                self.assertLess(board[model, shots]["rmse"], board[model, 0]["rmse"] / 2)

    def test_all_eight_networks_learn_densities(self):
        quick = ["evaluate.repeats=3", "network={ensemble: 1, epochs: 300}"]
        board = scores("lpbf_paper.yaml", models([*EIGHT, "mean"]), *quick)
        for model in EIGHT:
            self.assertLess(board[model, 118]["rmse"], board["mean", 118]["rmse"], model)


class LpbfGreen(support.Case):
    @slow
    def test_the_method_beats_its_baselines_on_simulated_rows(self):
        rmse = {model: row["rmse"] for (model, _), row in scores("lpbf_green.yaml").items()}
        self.assertLess(rmse["paper"], min(rmse["dnn"], rmse["linear"]))

    def test_the_simulated_tables_come_from_their_script(self):
        script = STUDIES / "data" / "simulate_lpbf.py"
        subprocess.run([sys.executable, script, support.AMSTUDY, "--dest", self.folder], check=True)
        for light, rows in (("infrared", 160), ("green", 52)):
            name = f"lpbf_{light}_simulated.csv"
            shipped = parse_csv((script.parent / name).read_text())
            self.assertEqual(len(shipped), rows)
            self.assertEqual(parse_csv((self.folder / name).read_text()), shipped)


if __name__ == "__main__":
    support.main()
