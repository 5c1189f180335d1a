"""amstudy analyze on files from real slicers. The expected figures are the slicers' own, or counts
of the files' lines."""

import unittest

from support import PUBLIC, Case, amstudy, needs_public, parse_csv

# File: the time if the file states its machine's limits, filament, layers, objects, and the card.
EXPECTED = {
    "prusa26_benchy.gcode": (2323, 4282.1, 160, 1, "pla"),
    "slic3r_benchy_arcs.gcode": (None, 4913.4, 240, 1, None),
    "prusa27_screw_arcs.gcode": (1863, 1706.2, 139, 1, "pla"),
    "prusa27_vase.gcode": (4000, 2996.1, 334, 1, "pla"),
    "prusa25_mmu.gcode": (632, 707.5, 31, 1, "pla"),
    "prusa28_cube_ref.gcode": (221, 252.2, 31, 1, "pla"),
    "superslicer_arcs.gcode": (439, 264.6, 25, 4, "abs"),
    "orca15_klipper.gcode": (220, 236.5, 25, 4, "abs"),
    "bambu24_cube.gcode.3mf": (434, 241.0, 50, 1, "pla"),
    "bambu24_multicolor.gcode.3mf": (752, 241.0, 50, 1, "pla"),
    "cura410_klipper.gcode": (None, 273.9, 25, 4, None),
    "ideamaker.gcode": (None, 479.4, 54, 4, None),
    "kirimoto.gcode": (None, 225.03, 25, 4, None),
    "prusa25_volumetric.gcode": (279, 143.09, 49, 1, "petg"),
    "prusa25_sequential.gcode": (579, 286.3, 98, 2, "abs"),
}


@needs_public("gcode/prusa26_benchy.gcode")
class SlicerFiles(Case):
    def test_time_filament_layers_objects_and_material(self):
        for name, (time_s, filament_mm, layer_count, object_count, card) in EXPECTED.items():
            path = PUBLIC / "gcode" / name
            with self.subTest(name):
                if not path.exists():
                    self.skipTest("it has no public source")
                done = amstudy(
                    "analyze", path, *([] if card else ["--set", "physics.material=pla"])
                )
                (summary,) = parse_csv(done.stdout)
                self.assertIn(f"the card is {card or 'pla'},", done.stderr)
                self.assertAlmostEqual(summary["filament_mm"] / filament_mm, 1, delta=0.01)
                self.assertEqual(summary["layer_count"], layer_count)
                self.assertEqual(summary["object_count"], object_count)
                self.assertGreater(summary["weld_time_s"], 0)
                if time_s:
                    self.assertAlmostEqual(summary["print_time_s"] / time_s, 1, delta=0.1)

    def test_every_turn_of_a_spiral_vase_welds_to_the_last(self):
        done = amstudy("analyze", PUBLIC / "gcode/prusa27_vase.gcode", "--table", "layers")
        areas = [row["contact_area_mm2"] for row in parse_csv(done.stdout)[10:-2]]
        self.assertLess(max(abs(a / b - 1) for a, b in zip(areas[1:], areas, strict=False)), 0.15)
        self.assertGreater(min(areas), 40)

    def test_binary_file_is_refused(self):
        self.assert_refused(["analyze", PUBLIC / "gcode/prusa28_cube.bgcode"], "Convert binary")


if __name__ == "__main__":
    unittest.main()
