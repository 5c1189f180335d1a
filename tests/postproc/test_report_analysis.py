"""The report of `amstudy analyze`, and its part view in headless Chromium."""

import h5py
from report_browser import BrowserCase
from report_support import MARKUP, ReportCase, run_script
from support import amstudy, main, parse_csv

NO_WELD_COLOUR = "#a8a8a8"


def make_gcode():
    """A square tube of 20 mm and 10 layers, under one of 4 mm in its corner that has 10 more."""
    lines = ["; filament_type = PLA", "M104 S210", "M140 S60", "G90", "M83", "G1 F1800"]
    for layer in range(1, 21):
        side = 20 if layer <= 10 else 4
        lines += [f"G0 Z{0.2 * layer:.1f}", "G0 X0 Y0"]
        corners = (side, 0), (side, side), (0, side), (0, 0)
        lines += [f"G1 X{x} Y{y} E{0.033 * side:.4f}" for x, y in corners]
    return "\n".join(lines) + "\n"


def analyze_tube(case):
    """Returns the analysis file, and the table of its layers."""
    path = case.folder / "part.h5"
    gcode = case.write(MARKUP.replace("/", "") + ".gcode", make_gcode())
    return path, parse_csv(amstudy("analyze", gcode, "--table", "layers", "-o", path).stdout)


class AnalysisPage(ReportCase):
    def test_it_leads_with_the_weakest_layer(self):
        path, layers = analyze_tube(self)
        weakest = min(layers[1:], key=lambda row: row["weld_time_s"])
        page = self.write_report(path)
        self.assertIn(
            f"Layer {weakest['layer']:.0f} of 20", page.get_section("The weakest", "The part")
        )
        self.assertIn("not validated against measurements", page.text)
        self.assertIn("Profiles over height", page.figures)
        self.assertEqual(len(page.scripts), 2)

    def test_objectives_and_a_damaged_file_are_refused(self):
        path, _ = analyze_tube(self)
        self.assertIn("no settings", run_script("report", path, "--maximize=a", status=2).stderr)
        with h5py.File(path, "r+") as file:
            file["analysis/layers"][3, 5] = 1
        self.assertIn("damaged", run_script("report", path, status=2).stderr)
        self.assertFalse(path.with_suffix(".html").exists())


class PartView(BrowserCase):
    def test_the_slider_shows_each_layer_in_the_colours_of_its_weld_time(self):
        path, layers = analyze_tube(self)
        self.open_report(path)
        whole_area = sum(self.read_colours(".part").values())
        self.assertEqual(self.find("output").text, "20")
        self.assertEqual(self.read_colours(".layer", 0.5, 0, 0.5, 0.9), {})  # the small tube
        self.assert_colours_enclose(layers[19]["weld_time_s"])

        self.press_key("layer", "HOME")
        counts = self.read_colours(".layer", 0.5, 0, 0.5, 0.9)
        self.assertEqual(max(counts, key=counts.get), NO_WELD_COLOUR)
        self.assertLess(sum(self.read_colours(".part").values()), whole_area / 2)

        self.find("[name=weakest]").click()
        self.wait_until_drawn()
        weakest = min(layers[1:], key=lambda row: row["weld_time_s"])
        self.assertEqual(self.find("output").text, f"{weakest['layer']:.0f}, the weakest")
        self.assertIn(f"Height {weakest['z_mm']:g} mm", self.find(".readout").text)
        self.select_option("quantity", "Substrate temperature (°C)")
        self.assert_colours_enclose(weakest["substrate_temp_c"])

        before = self.read_colours(".part")
        self.press_key("azimuth", "HOME")
        self.assertNotEqual(self.read_colours(".part"), before)

    def assert_colours_enclose(self, expected):
        bands, counts = self.read_colour_bar(), self.read_colours(".layer")
        drawn = [bands[colour] for colour in bands if counts.get(colour, 0) > 50]
        self.assertLess(len(drawn), len(bands))
        self.assertTrue(min(drawn)[0] <= expected <= max(drawn)[1], f"{expected} not in {drawn}")


if __name__ == "__main__":
    main()
