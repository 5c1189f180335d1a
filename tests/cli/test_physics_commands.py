"""`design`, `simulate` and sweeps."""

import h5py
import numpy as np
from support import ROOT, STUDIES, Case, amstudy, csv_text, main, make_set_options, parse_csv

SWEEP = STUDIES / "fff_sweep.yaml"
PAPER = make_set_options("physics={material: abs, law: stadium}")


class PhysicsCommands(Case):
    def test_design_is_a_printable_latin_hypercube(self):
        rows = parse_csv(amstudy("design", SWEEP, "-n", 10).stdout)
        self.assertEqual(sorted((row["nozzle_temp_c"] - 210) // 5 for row in rows), list(range(10)))
        ranges = make_set_options("inputs.layer_height_mm=[0.2, 1.2]", "inputs.layers=[2, 5]")
        rows = parse_csv(amstudy("design", SWEEP, "-n", 40, *ranges).stdout)
        self.assertTrue(all(row["layer_height_mm"] <= row["road_width_mm"] for row in rows))
        self.assertEqual({row["layers"] for row in rows}, {2, 3, 4, 5})

    def test_simulate_matches_the_reference_with_any_integrator(self):
        reference = parse_csv((ROOT / "tests/reference/fff_solver.csv").read_text())
        settings = csv_text([row for row in reference if row["physics"] == "law=stadium"][:2])
        outputs = set()
        for options in ([], ["--", "-ts_type", "bdf"]):
            done = amstudy("simulate", SWEEP, "-", *PAPER, *options, stdin=settings)
            outputs.add(done.stdout)
            for row in parse_csv(done.stdout):
                self.assertAlmostEqual(row["neck_ratio"], row["given_neck_ratio"], delta=1e-3)
        self.assertEqual(len(outputs), 2)

    def test_only_columns_that_hold_something_are_said_to_be_copied(self):
        settings = "nozzle_temp_c,speed_mm_s,porosity,remark\n240,30,,warped\n"
        self.assertIn(
            "only copied: remark\n", amstudy("simulate", SWEEP, "-", stdin=settings).stderr
        )

    def test_bonds_average_to_the_part(self):
        settings = "nozzle_temp_c,speed_mm_s\n240,30\n"
        (part,) = parse_csv(amstudy("simulate", SWEEP, "-", stdin=settings).stdout)
        bonds = parse_csv(amstudy("simulate", SWEEP, "-", "--bonds", stdin=settings).stdout)
        self.assertEqual(len(bonds), 6 * 14)
        self.assertAlmostEqual(np.mean([b["neck_ratio"] for b in bonds]), part["neck_ratio"], 5)

    def test_a_sweep_varies_the_bed_temperature_past_the_cutoff(self):
        ranges = make_set_options(
            "design.samples=40", "inputs.bed_temp_c=[60, 160]", "inputs.layers=2"
        )
        results = self.folder / "sweep.h5"
        amstudy("run", SWEEP, "-o", results, *PAPER, *ranges, ranks=2)
        with h5py.File(results) as file:
            self.assertTrue(np.isfinite(file["design/labels/responses"][()]).all())
        self.assertIn("uncalibrated", amstudy("summary", results).stdout)


if __name__ == "__main__":
    main()
