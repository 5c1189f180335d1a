"""The export of each table."""

from report_support import QUICK, run_script
from support import DEMO, Case, demo_rows, leaderboard, main, make_set_options, parse_csv


class Export(Case):
    def test_every_table_and_its_numbers(self):
        results = self.run_study(DEMO, *QUICK, *make_set_options("models=[calibrated, dnn+upd]"))
        names = [line.split()[0] for line in run_script("export", results).stdout.splitlines()]
        tables = {name: parse_csv(run_script("export", results, name).stdout) for name in names}
        self.assertTrue(all(tables.values()) and len(tables) > 10)
        self.assertEqual(
            [r["porosity"] for r in tables["data"]], [r["porosity"] for r in demo_rows()]
        )
        errors = [
            (row["predicted"] - row["measured"]) ** 2
            for row in tables["predictions"]
            if (row["model"], row["split"]) == ("calibrated", 0)
        ]
        first, second = [row for row in tables["scores"] if row["train_size"] == 4][:2]
        self.assertAlmostEqual(first["rmse"], (sum(errors) / len(errors)) ** 0.5)
        mean = (first["rmse"] + second["rmse"]) / 2
        self.assertAlmostEqual(leaderboard(results)["calibrated", 4]["rmse"], mean, places=6)


if __name__ == "__main__":
    main()
