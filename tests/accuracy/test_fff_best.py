"""The default FFF model on the 39 measured parts, by part RMSE."""

import math

import yaml
from support import (
    STUDIES,
    Case,
    amstudy,
    leaderboard,
    main,
    make_set_options,
    needs_public,
    parse_csv,
)

BEST = STUDIES / "fff_best.yaml"
DEFAULT = "calibrated+gp"
PEERS = ["mean", "linear", "forest", "gp"]
PAPERS_SPLIT = "evaluate={split: ordered, test_size: 19, train_sizes: [20]}"
PAPERS_PHYSICS = "{material: abs, law: stadium, surface_tension_slope: -3.45e-3, viscosity: 3400}"


def random_parts(sizes):
    split = f"split: ordered, test_size: 19, train_sizes: {sizes}"
    return f"evaluate={{{split}, shuffle: true, repeats: 30}}"


@needs_public("fff_abs.csv")
class Accuracy(Case):
    def assert_scores(self, max_rmse, *assignments, max_peer_ratio=math.inf):
        """With the abs card, and with the generic one that a two-line study gets."""
        for card in ["abs", "generic"]:
            models = f"models=[{', '.join([*PEERS, DEFAULT])}]"
            changes = make_set_options(models, f"physics.material={card}", *assignments)
            board = leaderboard(self.run_study(BEST, *changes, name=f"{card}.h5"))
            scores = {model: row for (model, _), row in board.items()}
            self.assertLessEqual(scores[DEFAULT]["part_rmse"], max_rmse, card)
            self.assertGreaterEqual(scores[DEFAULT]["coverage90"], 0.8, card)
            self.assertEqual(scores[DEFAULT]["failed"], 0)
            best_peer_rmse = min(scores[peer]["part_rmse"] for peer in PEERS)
            self.assertLess(scores[DEFAULT]["part_rmse"] / best_peer_rmse, max_peer_ratio, card)

    def test_the_papers_split(self):
        self.assert_scores(0.015, PAPERS_SPLIT)

    def test_each_setting_left_out(self):
        self.assert_scores(0.019, max_peer_ratio=0.6)

    def test_four_random_parts(self):
        self.assert_scores(0.032, random_parts([4]), max_peer_ratio=0.6)

    def test_networks_gain_from_the_calibrated_prior(self):
        common = make_set_options("models=[dnn+upd, dnn+upd+hyb]", random_parts([4, 6, 8, 10]))
        papers = make_set_options("prior.source=physics", f"physics={PAPERS_PHYSICS}")
        calibrated = leaderboard(self.run_study(BEST, *common, name="calibrated.h5"))
        uncalibrated = leaderboard(self.run_study(BEST, *common, *papers, name="papers.h5"))
        self.assertEqual(len(calibrated), 8)
        for trial, row in calibrated.items():
            self.assertLess(row["part_rmse"], uncalibrated[trial]["part_rmse"], trial)

    def test_the_calibrated_card_is_the_fit_that_it_claims(self):
        results = self.run_study(BEST, *make_set_options("models=[calibrated]", PAPERS_SPLIT))
        findings = parse_csv(amstudy("summary", results, "--csv", "--table", "findings").stdout)
        fitted = {row["name"]: row["value"] for row in findings if not row["remark"]}
        card = yaml.safe_load((STUDIES / "materials" / "abs_calibrated.yaml").read_text())
        stated = {name: entry["value"] for name, entry in card.items() if isinstance(entry, dict)}
        self.assertEqual(stated.keys(), fitted.keys())
        for name, value in stated.items():
            self.assertAlmostEqual(fitted[name] / value, 1, delta=0.02, msg=name)


if __name__ == "__main__":
    main()
