"""Calibration recovers known weld parameters from simulated specimens, with honest intervals."""

import math
import random
import unittest

from gcode_parts import format_gcode, make_tubes
from support import Case, amstudy, csv_text, parse_csv

STUDY_COUNT, TRAINING_COUNT, SPECIMEN_COUNT = 30, 12, 24
# The centre and the factor of each prior on the ABS card, from which the true values are drawn.
PRIORS = {
    "strength_floor_mpa": (10, 2.5),
    "strength_bulk_mpa": (35, 1.4),
    "healing_time_s": (0.2, 10),
}
KEYS = "models: [calibrated]\nevaluate: {split: none}\n"


def compute_strength(law, weld_time_s):
    floor, bulk, healing_s = law.values()
    return floor + (bulk - floor) * min(1, weld_time_s / healing_s) ** 0.25


class Coverage(Case):
    def simulate_specimens(self, generator):
        """Writes each specimen's G-code, and returns its name and weld time."""
        names = [f"bar{index}.gcode" for index in range(SPECIMEN_COUNT)]
        for name in names:
            layers = make_tubes(generator.choice([4, 6, 10]), 8, generator.randint(1, 3))
            nozzle, fan = generator.randint(225, 285), generator.choice([0, 30, 100])
            self.write(name, format_gcode(layers, nozzle=nozzle, fan=fan))
        study = self.write("sweep.yaml", "process: toolpath\nphysics: {material: abs}\n")
        settings = self.write("all.csv", "\n".join(["gcode", *names]))
        rows = parse_csv(amstudy("simulate", study, settings).stdout)
        return [(row["gcode"], row["weld_time_s"]) for row in rows]

    def test_intervals_cover_new_specimens_and_the_true_parameters(self):
        generator = random.Random(0)
        specimens, covered, recovered = self.simulate_specimens(generator), [], []
        for index in range(STUDY_COUNT):
            law = {
                name: centre * math.exp(generator.gauss(0, math.log(factor)))
                for name, (centre, factor) in PRIORS.items()
            }
            rows = [
                {
                    "gcode": name,
                    "strength_mpa": compute_strength(law, time) * generator.gauss(1, 0.04),
                }
                for name, time in generator.sample(specimens, SPECIMEN_COUNT)
            ]
            results = self.folder / f"fit{index}.h5"
            amstudy("run", self.write_study(rows[:TRAINING_COUNT], KEYS, "toolpath"), "-o", results)
            held_out = rows[TRAINING_COUNT:]
            settings = self.write(
                "new.csv", csv_text([{"gcode": row["gcode"]} for row in held_out])
            )
            predictions = parse_csv(amstudy("predict", results, settings).stdout)
            covered += [
                row["strength_mpa_lo"] <= truth["strength_mpa"] <= row["strength_mpa_hi"]
                for row, truth in zip(predictions, held_out, strict=True)
            ]
            findings = parse_csv(amstudy("summary", results, "--table", "findings").stdout)
            recovered += [
                row["lo"] <= law[row["name"]] <= row["hi"] for row in findings if row["name"] in law
            ]
        self.assertEqual(len(recovered), STUDY_COUNT * len(PRIORS))
        for name, hits in (("specimens", covered), ("parameters", recovered)):
            print(f"{name}: {sum(hits)} of {len(hits)}")
            with self.subTest(name):
                self.assertAlmostEqual(sum(hits) / len(hits), 0.9, delta=0.05)


if __name__ == "__main__":
    unittest.main()
