"""The process map and its controls, in headless Chromium."""

from report_browser import BrowserCase, format_hex_colour
from report_support import MARKUP, PLANE_KEYS, make_plane_rows
from support import amstudy, csv_text, main, parse_csv

WINDOW_COLOUR, OUTSIDE_COLOUR = "#141414", "#e4e4e4"


class ProcessMap(BrowserCase):
    def point_at(self, x, y):
        """Moves the pointer to these fractions of the axes, and returns the readout by name."""
        from selenium.webdriver import ActionChains

        canvas = self.find("canvas")
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", canvas)
        offset = (x - 0.5) * canvas.size["width"], (0.5 - y) * canvas.size["height"]
        ActionChains(self.browser, 0).move_to_element_with_offset(canvas, *offset).perform()
        return {
            row.get_attribute("data-name"): row.find_element("tag name", "b").text
            for row in self.find_all(".readout div")
        }

    def read_band(self, x, y):
        """Returns the (low, high) of the commonest colour at these fractions of the axes."""
        bands = self.read_colour_bar()
        counts = self.read_colours("canvas", x - 0.005, 0.995 - y, 0.01, 0.01)
        return bands[max(counts.keys() & bands.keys(), key=counts.get)]

    def assert_shows(self, expected, x, y):
        low, high = self.read_band(x, y)
        self.assertTrue(low - 0.3 < expected < high + 0.3, f"{expected} drawn as {low} to {high}")

    def has_window(self, x, y):
        return WINDOW_COLOUR in self.read_colours("canvas", x - 0.02, 0.98 - y, 0.04, 0.04)

    def test_the_controls_move_through_the_predictions(self):
        rows = make_plane_rows(labels=("pla", MARKUP))
        results = self.run_table_study(rows, PLANE_KEYS)
        self.open_report(results, "--maximize=a", "--require=y<=8")
        self.assertEqual([title.text for title in self.find_all(".axis .title")], ["a", "b"])
        self.assertEqual(len(self.find_all(".marker.optimum.near")), 1)
        self.assertEqual(len(self.find_all(".plot .marker.next")), 4)

        self.select_option("kind", "pla")
        self.press_key("c", "HOME")
        self.assert_shows(2 + 3, 0.2, 0.75)
        self.assertEqual([self.has_window(x, 0.5) for x in (0.1, 0.5, 0.7)], [True, True, False])
        self.press_key("c", "END")
        self.select_option("kind", MARKUP)
        self.assert_shows(2 + 3 + 2 + 3, 0.2, 0.75)
        self.assertEqual([self.has_window(x, 0.1) for x in (0.1, 0.5)], [True, False])
        self.assertEqual(self.find_all(".marker.optimum.near"), [])

        readout = self.point_at(0.3, 0.2)
        self.assertAlmostEqual(float(readout["a"]), 3, delta=0.3)
        self.assertAlmostEqual(float(readout["b"]), 0.8, delta=0.15)
        setting = csv_text([{"a": readout["a"], "b": readout["b"], "c": 1, "kind": MARKUP}])
        done = amstudy("predict", results, "-", "--require=y<=8", stdin=setting)
        for name in ("y", "probability"):
            self.assertAlmostEqual(
                float(readout[name]), parse_csv(done.stdout)[0][name], delta=6e-3
            )

        self.select_option("y", "c")
        self.press_key("b", "END")
        self.assert_shows(7 + 4 + 0.2 + 3, 0.7, 0.1)
        self.select_option("x", "c")  # exchanges the axes
        self.assertEqual([title.text for title in self.find_all(".axis .title")], ["c", "a"])
        self.select_option("x", "kind")
        self.assert_shows(5 + 4 + 2, 0.25, 0.5)
        self.assert_shows(5 + 4 + 2 + 3, 0.75, 0.5)
        self.select_option("layer", "Probability that the requirements hold")
        self.assertEqual(self.read_band(0.75, 0.9)[0], 0)
        self.find("[name=reset]").click()
        self.assertEqual(len(self.find_all(".marker.optimum.near")), 1)

    def test_prints_are_marked_and_density_has_fine_colours(self):
        rows = [
            {"a": a, "b": b, "density_pct": round(99.95 - 0.05 * a * a + 0.01 * ((a + b) % 2), 3)}
            for a in range(7)
            for b in range(5)
        ]
        rows[7]["density_pct"] = 90  # on line 9
        rows += [{"a": 6, "b": 5, "density_pct": "failed"}, {"a": 3, "b": 2.5, "density_pct": ""}]
        keys = "inputs: [a, b]\noutputs: [density_pct]\nmodels: [gp]\nevaluate: {repeats: 1}"
        self.open_report(self.run_table_study(rows, keys))
        counts = {
            kind: len(self.find_all(f".plot .marker.{kind}"))
            for kind in ("print", "suspect", "failed", "pending")
        }
        self.assertEqual(counts, {"print": 34, "suspect": 1, "failed": 1, "pending": 1})
        self.assertIn("line 9", self.find(".plot .suspect title").get_attribute("textContent"))
        bands = self.read_colour_bar()
        self.assertGreaterEqual(sum(low >= 99 and high <= 99.9 for low, high in bands.values()), 4)
        paths = self.find_all(".plot .print .face")
        for path, row in (paths[0], rows[0]), (paths[-1], rows[34]):
            low, high = bands[format_hex_colour(path.value_of_css_property("fill"))]
            self.assertTrue(low <= row["density_pct"] <= high)

    def test_a_mixture_is_drawn_where_it_adds_up(self):
        shares = [(a, b) for a in range(0, 101, 20) for b in range(0, 101 - a, 20)]
        rows = [{"a": a, "b": b, "c": 100 - a - b, "y": a + 2 * b + a % 3} for a, b in shares]
        keys = "inputs: [a, b, c]\noutputs: [y]\nmodels: [gp]\nevaluate: {repeats: 1}"
        self.open_report(self.run_table_study(rows, keys))
        self.assertEqual(set(self.read_colours("canvas", 0.6, 0, 0.4, 0.4)), {OUTSIDE_COLOUR})
        self.assertNotIn(OUTSIDE_COLOUR, self.read_colours("canvas", 0, 0.6, 0.4, 0.4))
        readout = self.point_at(0.25, 0.5)
        self.assertAlmostEqual(sum(float(readout[name]) for name in "abc"), 100, delta=0.01)


if __name__ == "__main__":
    main()
