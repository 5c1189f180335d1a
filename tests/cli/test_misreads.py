"""Input that could be misread gives the right result, or a message that names the ambiguity."""

import unicodedata

from support import Case, amstudy, csv_text, demo_rows, main, parse_csv

LPBF_HEADER = "laser_power_w,scan_speed_mm_s,hatch_um,layer_um"
LPBF_SETTINGS = [(150 + 25 * i, 800 + 100 * (i * 3 % 8), 90 + 10 * (i % 3), 30) for i in range(8)]
POROSITIES = [0.88, 0.71, 0.64, 0.52, 0.45, 0.33, 0.29, 0.12]
FFF_SETTING = {
    "nozzle_temp_c": 240,
    "speed_mm_s": 30,
    "layer_height_mm": 0.3,
    "road_width_mm": 0.5,
    "layers": 4,
    "roads_per_layer": 4,
    "length_mm": 30,
}
TABLE_KEYS = "inputs: [{}]\noutputs: [y]\nmodels: [linear]\n"


def make_lpbf_csv(headers, *columns):
    rows = [(*setting, *cells) for setting, *cells in zip(LPBF_SETTINGS, *columns, strict=True)]
    return f"{LPBF_HEADER},{headers}\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


class MisreadCase(Case):
    def write_table_study(self, text, name, keys=""):
        return self.write_study(text, TABLE_KEYS.format(name) + keys, "table")

    def predict(self, results, text, column="y"):
        done = amstudy("predict", results, self.write("settings.csv", text))
        return [row[column] for row in parse_csv(done.stdout)]


class Units(MisreadCase):
    DOSES = "Dose (mJ/cm2),y\n10,20\n20,40\n15,30\n12,24\n18,36\n"

    def test_an_unknown_unit_must_be_the_same_in_every_file(self):
        results = self.run_study(self.write_table_study(self.DOSES, "Dose"))
        for header in ["Dose (mJ/cm²)", "Dose [mJ / cm^2]", "Dose"]:
            self.assertAlmostEqual(self.predict(results, f"{header}\n16\n")[0], 32, delta=0.5)
        for unit in ["J/cm2", "MJ/cm2", "mJ/mm2", "W"]:
            request = self.write("settings.csv", f"Dose ({unit})\n0.02\n")
            self.assert_refused(["predict", results, request], "settings.csv:1", unit, "mJ/cm2")
        self.write("other.csv", "Dose (J/cm2),y\n0.02,40\n")
        study = self.write_table_study(self.DOSES, "Dose", "related: {file: other.csv}")
        self.assert_refused(["check", study], "other.csv:1", "J/cm2", "mJ/cm2")

    def test_a_declared_unit_must_agree_with_the_header(self):
        study = self.write_study(self.DOSES, "inputs: {Dose: {unit: J/cm2}}\noutputs: [y]", "table")
        self.assert_refused(["check", study], "prints.csv:1", "mJ/cm2")

    def test_a_cell_is_converted_to_the_unit_in_its_column_name(self):
        for last in ["100", "0.1 mm"]:
            text = f"layer_um,y\n20,2\n40,4\n60,6\n80,8\n{last},10\n"
            study = self.write_table_study(text, "layer_um")
            self.assertIn("20 to 100", amstudy("check", study).stdout)
            results = self.run_study(study, name=f"{len(last)}.h5")
            converted, plain = self.predict(results, "layer_um\n0.1 mm\n100\n")
            self.assertEqual(converted, plain)

    def test_a_unit_is_refused_where_the_data_has_none(self):
        study = self.write_table_study("gap,y\n20,2\n40,4\n0.1 mm,10\n", "gap")
        self.assert_refused(["check", study], "prints.csv:4", "0.1 mm")
        results = self.run_study(self.write_table_study("gap,y\n20,2\n40,4\n60,6\n80,8\n", "gap"))
        for text in ["gap\n0.1 mm\n", "gap (mm)\n0.1\n"]:
            self.assert_refused(["predict", results, self.write("s.csv", text)], "s.csv:", "mm")


class Numbers(MisreadCase):
    def test_a_thousands_separator_among_hundreds(self):
        for text in [
            "rpm,y\n800,10\n900,11\n1.200,14\n1.500,17\n950,12\n",
            "rpm;y\n800;10,5\n900;11\n1,200;14\n950;12\n",
        ]:
            study = self.write_table_study(text, "rpm")
            self.assert_refused(["check", study], "prints.csv:4", "1.2 or 1200")
        study = self.write_table_study("rpm,y\n1,10\n2,11\n1.125,14\n30,17\n", "rpm")
        self.assertIn("1 to 30", amstudy("check", study).stdout)

    def test_magnitudes_that_cannot_be_measurements(self):
        for exponent, words in [(160, "too large"), (-160, "too small")]:
            text = "a,y\n" + "".join(f"{i},{9 - i}e{exponent}\n" for i in range(5))
            self.assert_refused(["check", self.write_table_study(text, "a")], "csv:2", words)

    def test_the_extreme_magnitudes_that_are_accepted_give_the_same_fit(self):
        for exponent in [29, -29]:
            text = "a,y\n" + "".join(f"{i},{1 + i + i % 2 / 10}e{exponent}\n" for i in range(8))
            study = self.write_study(text, "inputs: [a]\noutputs: [y]\n", "table")
            results = self.run_study(study, name=f"{exponent}.h5")
            for column in ["y", "y_lo", "y_hi"]:
                value = self.predict(results, "a\n3.5\n", column)[0]
                self.assertAlmostEqual(value / 10.0**exponent, 4.55, delta=0.5)

    def test_an_id_that_looks_like_a_comment(self):
        text = "id,a,y\n#1,1,2\n{},2,4\n#3,3,6\n#4,4,8\n# Mean,2.5,5\n"
        study = self.write_table_study(text.format("# 2"), "a")
        self.assert_refused(["check", study], "prints.csv:3", "'#2'", "'## 2'")
        for cell, count in [("#2", 4), ("## 2", 3)]:
            study = self.write_table_study(text.format(cell), "a")
            self.assertIn(f"{count} measured rows", amstudy("check", study).stdout)


class Porosity(MisreadCase):
    def write_fff_study(self, header, scale):
        rows = demo_rows()
        for row in rows:
            row[header] = round(row.pop("porosity") * scale, 6)
        return self.write_study(rows, "outputs: [porosity]\nmodels: [linear]\n")

    def test_a_bare_limit_has_one_meaning(self):
        for header, scale, refused, accepted in [
            ("Porosity (%)", 100, ["1", "0.05"], ["20%"]),
            ("porosity", 1, ["1", "0.9"], ["20%", "0.2"]),
        ]:
            results = self.run_study(self.write_fff_study(header, scale), name=f"{scale}.h5")
            command = ["optimize", results, "--maximize", "speed_mm_s", "--require"]
            for limit in refused:
                self.assert_refused([*command, f"porosity<{limit}"], f"{limit} %", "unit")
            for limit in accepted:
                amstudy(*command, f"porosity<{limit}")

    def test_a_bare_setting_in_the_data_files_unit(self):
        text = make_lpbf_csv("density_pct", [100 - p for p in POROSITIES])
        text = text.replace("layer_um", "Layer (mm)").replace(",30,", ",0.03,")
        results = self.run_study(self.write_study(text, "models: [linear]", "lpbf"))
        command = ["optimize", results, "--maximize", "build_rate", "--fix"]
        self.assert_refused([*command, "layer_um=0.03"], "0.03 mm or 0.03 µm")
        self.assertEqual(
            amstudy(*command, "layer_um=30").stdout, amstudy(*command, "layer_um=0.03mm").stdout
        )

    def test_a_column_without_a_unit(self):
        rows = [{**row, "porosity": 0.3 + i % 7 / 10} for i, row in enumerate(demo_rows())]
        self.assert_refused(["check", self.write_study(rows)], "prints.csv:2", "(fraction)")
        text = csv_text(rows).replace("porosity", "porosity (fraction)")
        self.assertIn("0.3 to 0.9", amstudy("check", self.write_study(text)).stdout)
        study = self.write_study(make_lpbf_csv("porosity", POROSITIES), process="lpbf")
        self.assert_refused(["check", study], "prints.csv:2", "'porosity (%)'")

    def test_porosity_gives_the_density(self):
        for header, scale, columns in [
            ("Porosity (%)", 1, "{}"),
            ("porosity (fraction)", 0.01, "{}"),
            ("Porosity (%)", 1, "{density_pct: {from: Porosity (%), unit: fraction}}"),
            ("Poren", 1, "{porosity: {from: Poren, unit: '%'}}"),
        ]:
            text = make_lpbf_csv(header, [p * scale for p in POROSITIES])
            study = self.write_study(text, process="lpbf")
            done = amstudy("check", study, "--set", f"data.columns={columns}")
            self.assertIn("99.12 to 99.88", done.stdout)

    def test_no_hint_turns_a_porosity_into_a_density(self):
        study = self.write_study(make_lpbf_csv("Poren (%)", POROSITIES), process="lpbf")
        arguments = ["check", study, "--set", "data.columns={density_pct: Poren}"]
        self.assertNotIn("fraction", self.assert_refused(arguments, "{porosity: {from:"))

    def test_relative_density_gives_the_porosity(self):
        rows = demo_rows()
        for i, row in enumerate(rows):
            del row["porosity"]
            row["Relative density (%)"] = 95 + i % 4
        self.assertIn("0.02 to 0.05", amstudy("check", self.write_study(rows)).stdout)

    def test_porosity_in_decisions(self):
        text = make_lpbf_csv("Porosity (%)", POROSITIES)
        results = self.run_study(self.write_study(text, "models: [linear]", "lpbf"))
        fastest = ["--maximize", "build_rate", "--require"]
        for porosity, density in [
            (["--minimize", "porosity"], ["--maximize", "density_pct"]),
            ([*fastest, "porosity<=0.5%"], [*fastest, "density_pct>=99.5"]),
        ]:
            self.assertEqual(
                amstudy("optimize", results, *porosity).stdout,
                amstudy("optimize", results, *density).stdout,
            )
        self.assert_refused(["optimize", results, *fastest, "porosity<0.5"], "%")
        done = amstudy("suggest", results, "-n", 1, "--minimize", "porosity")
        self.assertEqual(done.stdout.splitlines()[0], text.splitlines()[0])


class Materials(MisreadCase):
    def test_where_matches_every_spelling(self):
        names = ["IN718", "Inconel 718", "in718", "IN 718", "718 Inconel", "316L", "IN625", "IN718"]
        text = make_lpbf_csv("density_pct,material", [99] * 8, names)
        study = self.write_study(text, process="lpbf")
        done = amstudy("check", study, "--set", "data.where={material: IN718}")
        self.assertIn("6 measured rows; material card in718.", done.stdout)

    def test_each_material_without_a_card_is_named(self):
        names = ["banana", "Unobtainium", "316L Stainless Steel", "316L"] * 2
        text = make_lpbf_csv("density_pct,material", [100 - p for p in POROSITIES], names)
        study = self.write_study(text, "models: [linear]", "lpbf")
        results = self.run_study(study)
        request = self.write("s.csv", f"{LPBF_HEADER},material\n200,900,100,30,cheese\n")
        for arguments, expected in [
            (["check", study], "banana, Unobtainium"),
            (["design", study, "-n", 2], "banana, Unobtainium"),
            (["suggest", results, "-n", 1], "banana, Unobtainium"),
            (["simulate", study, request], "banana, Unobtainium, cheese"),
        ]:
            self.assertRegex(amstudy(*arguments).stderr, f"without a card.*: {expected}\n")

    def simulate_necks(self, card, *materials):
        study = self.write("sweep.yaml", f"process: fff\nphysics: {{material: {card}}}\n")
        rows = [{**FFF_SETTING, "material": material} for material in materials]
        done = amstudy("simulate", study, self.write("s.csv", csv_text(rows)))
        return [row["neck_ratio"] for row in parse_csv(done.stdout)]

    def test_a_material_without_a_card_takes_no_other_materials(self):
        (generic,) = self.simulate_necks("generic", "")
        own, named, unknown, filled = self.simulate_necks("pla", "", "PLA", "Xylon", "PLA-XF")
        self.assertEqual([named, unknown, filled], [own, generic, generic])
        self.assertNotEqual(own, generic)
        self.write("xylon.yaml", "base: pla\n")
        self.assertEqual(self.simulate_necks("xylon.yaml", "Xylon", "banana"), [own, generic])

    def test_a_card_file_describes_the_users_own_rows(self):
        self.write("mine.yaml", "base: pla\n")
        rows = [{**row, "material": "Xylon 450"} for row in demo_rows()]
        done = amstudy("check", self.write_study(rows, "physics: {material: mine.yaml}"))
        self.assertIn("material card mine.yaml.", done.stdout)
        self.assertNotIn("without a card", done.stderr)

    def test_labels_that_differ_in_normalisation_are_one(self):
        names = [unicodedata.normalize(form, "Grün") for form in ["NFC", "NFD"] * 2]
        text = "kind,a,y\n" + "".join(f"{name},{i},{i}\n" for i, name in enumerate(names))
        self.assertIn(names[0], amstudy("check", self.write_table_study(text, "kind, a")).stdout)


class SimulatedOutputs(MisreadCase):
    def test_a_simulated_output_is_added_by_naming_it(self):
        text = make_lpbf_csv("density_pct", [100 - p for p in POROSITIES])
        keys = "outputs: [keyhole_number]\nphysics: {material: 316l}\n"
        results = self.run_study(self.write_study(text, keys, "lpbf"))
        request = f"{LPBF_HEADER}\n200,900,100,30\n"
        sweep = self.write("sweep.yaml", "process: lpbf\nphysics: {material: 316l}\n")
        (simulated,) = parse_csv(amstudy("simulate", sweep, "-", stdin=request).stdout)
        self.assertEqual(
            self.predict(results, request, "keyhole_number"), [simulated["keyhole_number"]]
        )
        self.assertGreater(self.predict(results, request, "density_pct")[0], 99)
        limit = simulated["keyhole_number"]
        done = amstudy(
            "optimize",
            results,
            "--maximize",
            "laser_power_w",
            "--require",
            f"keyhole_number<{limit}",
        )
        self.assertLessEqual(parse_csv(done.stdout)[0]["keyhole_number"], limit * (1 + 1e-6))


if __name__ == "__main__":
    main()
