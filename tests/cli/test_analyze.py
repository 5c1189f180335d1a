"""amstudy analyze on parts that the tests generate."""

import statistics
import unittest
import zipfile

import h5py
from gcode_parts import (
    REFERENCE_PHYSICS,
    format_gcode,
    make_loops,
    make_plate,
    make_roads,
    make_tubes,
)
from support import ROOT, Case, amstudy, make_set_options, parse_csv

WALL = format_gcode([make_roads(1, 20)] * 10)


def analyze(gcode, table="summary", **physics):
    options = make_set_options(*(f"physics.{key}={value}" for key, value in physics.items()))
    return parse_csv(amstudy("analyze", "-", "--table", table, *options, stdin=gcode).stdout)


def list_weld_times(gcode, **physics):
    return [row["weld_time_s"] for row in analyze(gcode, "layers", **physics)[1:]]


class Reference(Case):
    def test_substrate_and_weld_time_match_the_resolved_solution(self):
        for case in parse_csv((ROOT / "tests/reference/toolpath_heat.csv").read_text()):
            width, count = case["road_width_mm"], int(case["roads_per_layer"])
            gcode = format_gcode(
                [make_roads(count, 20, width)] * 14,
                width,
                case["layer_height_mm"],
                speed=100,
                nozzle=case["nozzle_temp_c"],
                bed=case["bed_temp_c"],
                interval=case["interval_s"],
                material=None,
            )
            conditions = {name: case[name] for name in ("h_air", "air_temp_c")}
            elements = analyze(gcode, "elements", **REFERENCE_PHYSICS, **conditions)
            layer = [row for row in elements if row["layer"] == 10]
            probe = layer[len(layer) // 2]
            with self.subTest(width=width, roads=count, interval=case["interval_s"]):
                self.assertAlmostEqual(probe["substrate_temp_c"], case["substrate_temp_c"], delta=5)
                ratio = probe["weld_time_s"] / case["weld_time_s"]
                self.assertLess(max(ratio, 1 / ratio), 1.1 if count == 1 else 1.2)


class Convergence(Case):
    PARTS = {"plate": make_plate(40, 8), "tube": make_tubes(14, 20, loop_count=3)}

    def assert_close(self, actual, expected, tolerance):
        self.assertLess(
            max(abs(a / b - 1) for a, b in zip(actual, expected, strict=True)), tolerance
        )

    def test_element_length_tolerance_and_rotation_hardly_matter(self):
        for name, layers in self.PARTS.items():
            gcode = format_gcode(layers, fan=30)
            expected = list_weld_times(gcode)
            with self.subTest(part=name):
                self.assert_close(list_weld_times(gcode, element_length_mm=4), expected, 0.05)
                self.assert_close(list_weld_times(gcode, tolerance_k=0.5), expected, 0.05)
                self.assert_close(
                    list_weld_times(format_gcode(layers, fan=30, angle=30)), expected, 0.1
                )


class Physics(Case):
    def test_pin_is_weakest_where_it_starts_on_a_cold_plate(self):
        pin = make_loops(3, 2, origin=(30, 30))
        gcode = format_gcode(make_plate(80, 6) + [pin] * 20, fan=50)
        (summary,) = analyze(gcode)
        self.assertEqual((summary["weakest_layer"], summary["weakest_z_mm"]), (7, 1.4))

    def test_two_copies_weld_worse_than_one(self):
        one, two = (list_weld_times(format_gcode(make_tubes(10, 30, count))) for count in (1, 2))
        self.assertLess(two[-5], 0.7 * one[-5])

    def test_warmer_chamber_welds_better_and_fan_worse(self):
        gcode = format_gcode(make_tubes(25, 30))
        room, warm, fanned = (
            analyze(gcode, **physics)[0]["weld_time_s"]
            for physics in ({}, {"air_temp_c": 70}, {"fan_pct": 100})
        )
        self.assertGreater(warm, room)
        self.assertLess(fanned, room / 1.5)

    def test_overrides_equal_the_same_values_in_the_file(self):
        layers = make_tubes(12, 10)
        edited = format_gcode(layers, nozzle=260, fan=40, bed=70).replace(
            "G90", "M220 S50\nM141 S45"
        )
        overrides = {"nozzle_temp_c": 260, "fan_pct": 40, "bed_temp_c": 70, "air_temp_c": 45}
        self.assertEqual(
            analyze(format_gcode(layers), speed_factor=0.5, **overrides), analyze(edited)
        )

    def test_pause_makes_the_weakest_layer_and_no_print_time(self):
        gcode = format_gcode(make_tubes(10, 30))
        layers = gcode.split(";LAYER_CHANGE\n")
        layers[20] += "M600\n"
        (plain,), (paused,) = analyze(gcode), analyze(";LAYER_CHANGE\n".join(layers))
        self.assertEqual(paused["weakest_layer"], 21)
        self.assertAlmostEqual(paused["print_time_s"], plain["print_time_s"], delta=0.01)

    def test_hot_region_is_the_tip_that_never_cools(self):
        tip = make_loops(3, 2)
        gcode = format_gcode(make_tubes(40, 10) + [tip] * 20, fan=0)
        (region,) = analyze(gcode, "hot")
        self.assertGreater(region["first_layer"], 10)
        self.assertEqual(region["last_layer"], 30)
        self.assertLessEqual(region["x_max_mm"], 103)
        self.assertEqual(analyze(format_gcode(make_tubes(40, 10)), "hot"), [])


class Geometry(Case):
    def test_contact_area_is_the_overlap(self):
        for shift, expected in ((0, 1), (0.15, 2 / 3), (0.3, 1 / 3)):
            layers = [make_roads(1, 60, origin=(0, i * shift)) for i in range(6)]
            areas = [row["contact_area_mm2"] for row in analyze(format_gcode(layers), "layers")]
            self.assertEqual(areas[0], 0)
            self.assertAlmostEqual(statistics.mean(areas[1:]) / (60 * 0.45), expected, delta=0.03)

    def test_bridge_welds_only_at_its_piers_and_is_not_weakest(self):
        piers = [road for x in (0, 38) for road in make_roads(4, 2, origin=(x, 0))]
        gcode = format_gcode([piers] * 5 + [make_roads(4, 40)] * 3)
        layers = analyze(gcode, "layers")
        self.assertAlmostEqual(layers[5]["contact_area_mm2"], 2 * 2 * 4 * 0.45, delta=0.4)
        self.assertAlmostEqual(layers[6]["contact_area_mm2"], 40 * 4 * 0.45, delta=1)
        self.assertNotEqual(analyze(gcode)[0]["weakest_layer"], 6)

    def test_sliver_is_not_the_weakest_layer(self):
        gcode = format_gcode(make_tubes(10, 10)) + "G4 S60\n;LAYER_CHANGE\nG0 X101 Y100.225 Z2.2\n"
        gcode += "G1 X102 E0.0374 F1200\n"
        layers = analyze(gcode, "layers")
        self.assertEqual(min(layers[1:], key=lambda row: row["weld_time_s"])["layer"], 11)
        self.assertLess(analyze(gcode)[0]["weakest_layer"], 11)

    def test_support_carries_heat_but_has_no_weld(self):
        gcode = format_gcode([make_roads(1, 20) + make_roads(1, 20, origin=(0, 10))] * 10)
        gcode = gcode.replace("G0 X100.0000 Y110", ";TYPE:Support material\nG0 X100.0000 Y110")
        gcode = gcode.replace("G0 X100.0000 Y100", ";TYPE:Perimeter\nG0 X100.0000 Y100")
        support = [row for row in analyze(gcode, "elements") if row["y_mm"] > 105]
        self.assertEqual({(row["object"], row["weld_time_s"]) for row in support}, {("", "")})
        self.assertGreater(support[-1]["substrate_temp_c"], 100)
        self.assertEqual(len(analyze(gcode, "objects")), 1)

    def test_each_object_has_its_own_weakest_layer(self):
        first, second = make_loops(10, 2), make_loops(10, 2, origin=(20, 0))
        layers = format_gcode([first + second] * 6 + [second] * 10).split(";LAYER_CHANGE\n")
        layers[11] += "G4 S100\n"
        gcode = ";LAYER_CHANGE\n".join(layers)
        objects = analyze(gcode, "objects")
        self.assertEqual([round(row["x_mm"]) for row in objects], [105, 125])
        self.assertLessEqual(objects[0]["weakest_layer"], 6)
        self.assertEqual(objects[1]["weakest_layer"], 12)
        self.assertEqual(analyze(gcode)[0]["weakest_object"], 2)

    def test_layers_need_no_tags(self):
        layers = make_tubes(10, 8)
        self.assertEqual(analyze(format_gcode(layers, tags=False)), analyze(format_gcode(layers)))

    def test_one_layer_has_no_weakest_layer(self):
        (summary,) = analyze(format_gcode(make_tubes(10, 1)))
        self.assertEqual((summary["layer_count"], summary["weakest_layer"]), (1, ""))


class Files(Case):
    def write_archive(self, members):
        path = self.folder / "part.gcode.3mf"
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in members.items():
                archive.writestr(name, text)
        return path

    def test_archive_and_other_line_endings_give_the_same_table(self):
        expected = amstudy("analyze", self.write("a.gcode", WALL)).stdout
        for path in (
            self.write_archive({"Metadata/plate_2.gcode": WALL}),
            self.write("b.gcode", "\ufeff" + WALL.replace("\n", "\r\n")),
            self.write("c.gcode", WALL.replace("\n", "\r").lower()),
        ):
            self.assertEqual(amstudy("analyze", path).stdout, expected)

    def test_unreadable_files_say_what_to_do(self):
        for content, words in (
            (b"GCDE\1\0\0\0", "binary G-code"),
            (b"solid cube\nfacet normal 0 0 1\n", "slice the model"),
            (b"", "no extruding move"),
            (WALL.encode("utf-16"), "ASCII or UTF-8"),
            (b"PK\3\4 and no more", "damaged zip"),
            (WALL.replace("X120.0000", "X120,5", 1).encode(), "part.gcode:11: the move"),
            (WALL.replace("X120.0000", "X99999", 1).encode(), "limit of 10000 mm"),
        ):
            self.assert_refused(["analyze", self.write("part.gcode", content)], words)
        self.assert_refused(["analyze", self.write_archive({"3D/model": "x"})], "no G-code")
        plates = {f"Metadata/plate_{i}.gcode": WALL for i in (1, 2)}
        self.assert_refused(["analyze", self.write_archive(plates)], "2 sliced plates")

    def test_archive_that_unzips_beyond_the_limit_is_refused(self):
        data = bytearray(self.write_archive({"Metadata/plate_1.gcode": WALL}).read_bytes())
        entry = data.rindex(b"PK\1\2")
        data[entry + 24 : entry + 28] = (2000 << 20).to_bytes(4, "little")
        self.assert_refused(["analyze", self.write("big.3mf", bytes(data))], "limit of 1024 MiB")

    def test_missing_values_are_requested_by_key(self):
        for old, new, key, value in (
            ("; filament_type = ABS", "", "physics.material", "abs"),
            ("ABS", "PEEK", "physics.material", "generic"),
            ("M109 S240", "", "physics.nozzle_temp_c", 240),
            ("M140 S90", "PRINT_START", "physics.bed_temp_c", 90),
        ):
            path = self.write("part.gcode", WALL.replace(old, new))
            self.assert_refused(["analyze", path], key)
            amstudy("analyze", path, "--set", f"{key}={value}")

    def test_misspelt_options_are_refused(self):
        path = self.write("part.gcode", WALL)
        self.assert_refused(["analyze", path, "--table", "layer"], "'layers'")
        self.assert_refused(["analyze", path, "--set", "physics.h_fam=3"], "h_fan")
        self.assert_refused(["analyze", path, "--set", "physics.fan_pct=255"], "0 to 100")

    def test_output_file_holds_the_tables_and_replaces_only_an_analysis(self):
        path, output = self.write("part.gcode", WALL), self.folder / "part.h5"
        for _ in range(2):
            layers = parse_csv(amstudy("analyze", path, "--table", "layers", "-o", output).stdout)
        with h5py.File(output) as file:
            columns = list(file["analysis/layers_columns"].asstr())
            self.assertEqual(columns, list(layers[0]))
            for stored, printed in zip(
                file["analysis/layers"][-1], layers[-1].values(), strict=True
            ):
                self.assertAlmostEqual(stored / printed, 1, delta=1e-6)
            self.assertEqual(file["analysis/elements"].shape[0], 50)
        self.assert_refused(["analyze", path, "-o", path], "not an analysis file")
        self.assertEqual(path.read_text(), WALL)

    def test_every_instruction_set_gives_the_same_table(self):
        arguments = (
            "analyze",
            self.write("part.gcode", format_gcode(make_plate(20, 6))),
            "--table",
            "elements",
        )
        baseline = amstudy(*arguments, env={"AMSTUDY_ISA": "baseline"}).stdout
        self.assertEqual(amstudy(*arguments).stdout, baseline)


if __name__ == "__main__":
    unittest.main()
