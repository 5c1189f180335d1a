"""The shipped `process: table` study."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support import STUDIES, amstudy, leaderboard, make_set_options


class TableExample(unittest.TestCase):
    def test_the_data_is_what_its_script_prints(self):
        printed = subprocess.check_output([sys.executable, STUDIES / "data" / "simulate_table.py"])
        self.assertEqual(printed, (STUDIES / "data" / "table_example_simulated.csv").read_bytes())

    def test_every_model_beats_the_mean_and_the_gp_beats_the_plane(self):
        smaller = make_set_options("evaluate.train_sizes=[30]", "design.samples=100")
        with tempfile.TemporaryDirectory() as folder:
            results = Path(folder) / "table.h5"
            amstudy("run", STUDIES / "table_example.yaml", "-o", results, *smaller)
            scores = leaderboard(results)
        rmse = {model: row["rmse"] for (model, size), row in scores.items() if size == 30}
        for model in "linear", "forest", "gp", "dnn+upd+hyb+loss":
            self.assertLess(rmse[model], 0.7 * rmse["mean"], model)
        self.assertLess(rmse["gp"], rmse["linear"])


if __name__ == "__main__":
    unittest.main()
