"""Opens a report in headless Chromium."""

import importlib.util
import os
import re
import shutil
import unittest

from report_support import ReportCase

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
DRIVER = shutil.which("chromedriver")
BROWSER_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1100,1000"
)
TIMEOUT_SECONDS = 60


def start_browser():
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    options.binary_location = BROWSER
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in BROWSER_FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    return webdriver.Chrome(service=Service(DRIVER), options=options)


@unittest.skipUnless(
    BROWSER and DRIVER and importlib.util.find_spec("selenium"),
    "needs chromium, chromedriver and selenium",
)
class BrowserCase(ReportCase):
    """Fails a test whose page logs an error, which includes any attempt to load a resource."""

    @classmethod
    def setUpClass(cls):
        cls.browser = start_browser()
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        self.assertEqual([e for e in self.browser.get_log("browser") if e["level"] == "SEVERE"], [])

    def open_report(self, results, *arguments):
        page = self.write_report(results, *arguments)
        self.browser.get(results.with_suffix(".html").as_uri())
        self.wait_until_drawn()
        return page

    def wait_until_drawn(self):
        from selenium.webdriver.support.wait import WebDriverWait

        WebDriverWait(self.browser, TIMEOUT_SECONDS, 0.05).until(
            lambda _: self.find_all("figure[data-ready]")
        )

    def find_all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def select_option(self, name, text):
        (option,) = (o for o in self.find_all(f"[name='{name}'] option") if o.text == text)
        option.click()
        self.wait_until_drawn()

    def press_key(self, name, key_name):
        from selenium.webdriver.common.keys import Keys

        self.find(f"[name='{name}']").send_keys(getattr(Keys, key_name))
        self.wait_until_drawn()

    def read_colours(self, selector, left=0, top=0, width=1, height=1):
        """Returns the opaque pixels' counts by "#rrggbb", in that share of a canvas."""
        return self.browser.execute_script(
            """const [canvas, left, top, width, height] = arguments, counts = {};
            const {data} = canvas.getContext("2d").getImageData(left * canvas.width,
              top * canvas.height, width * canvas.width, height * canvas.height);
            for (const pixel of new Uint32Array(data.buffer))
              if (pixel >>> 24 === 255) counts[pixel] = (counts[pixel] ?? 0) + 1;
            const format = (pixel) => "#" + [0, 8, 16].map((shift) =>
              ((pixel >>> shift) & 255).toString(16).padStart(2, "0")).join("");
            return Object.fromEntries(Object.entries(counts).map(([p, n]) => [format(p), n]));""",
            self.find(selector),
            left,
            top,
            width,
            height,
        )

    def read_colour_bar(self):
        """Returns each band's (low, high) by "#rrggbb"."""
        levels = [float(e.get_attribute("textContent")) for e in self.find_all(".levels span")]
        colours = [
            e.value_of_css_property("background-color") for e in self.find_all(".bands span")
        ]
        return {
            format_hex_colour(style): (levels[index], levels[index + 1])
            for index, style in enumerate(colours)
        }


def format_hex_colour(style):
    """Converts the rgb(...) in `style` to "#rrggbb"."""
    return "#" + "".join(f"{int(channel):02x}" for channel in re.findall(r"\d+", style)[:3])
