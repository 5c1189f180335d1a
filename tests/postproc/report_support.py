"""Runs the scripts of postproc/, and parses the report's page."""

import base64
import random
import re
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

from support import ROOT, Case, make_set_options

POSTPROC = ROOT / "postproc"
QUICK = make_set_options("evaluate.repeats=2", "network.epochs=10", "design.samples=60")
MARKUP = "<script>alert(1)</script>$_{x"
PLANE_KEYS = """inputs: {a: [0, 10], b: [0, 4], c: [0, 1], kind: }
outputs: [y]
models: [gp]
evaluate: {repeats: 1}
"""


def make_plane_rows(labels=("pla", "abs")):
    """40 rows of y = a + b + 2c, plus 3 for the second label, with noise of 0.1."""
    generator = random.Random(1)
    rows = []
    for index in range(40):
        a, b, c = (round(generator.uniform(0, high), 2) for high in (10, 4, 1))
        y = a + b + 2 * c + 3 * (index % 2) + generator.gauss(0, 0.1)
        rows.append({"a": a, "b": b, "c": c, "kind": labels[index % 2], "y": round(y, 3)})
    return rows


def run_script(name, *arguments, status=0, stdout=subprocess.PIPE, **options):
    command = [sys.executable, POSTPROC / f"{name}.py", *arguments]
    done = subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True, **options)
    assert done.returncode == status, done.stderr
    return done


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.figures, self.text, self.scripts, self.tag = {}, "", [], None
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tag = tag
        attributes = dict(attributes)
        assert "href" not in attributes
        if "src" in attributes:
            kind, data = attributes["src"].split(",")
            assert kind == "data:image/svg+xml;base64"
            self.figures[attributes["alt"]] = ElementTree.fromstring(base64.b64decode(data))

    def handle_endtag(self, tag):
        self.tag = None
        self.text += " " * (tag in ("dt", "dd", "b", "td", "th"))

    def handle_data(self, data):
        if self.tag == "script":
            self.scripts.append(data)
        elif self.tag != "style":
            self.text += data

    def get_section(self, title, next_title):
        """Returns the text between two headings, with single spaces."""
        return " ".join(self.text[self.text.index(title) : self.text.index(next_title)].split())


class ReportCase(Case):
    def run_table_study(self, rows, keys):
        return self.run_study(self.write_study(rows, keys, "table"))

    def write_report(self, results, *arguments):
        path = results.with_suffix(".html")
        done = run_script("report", results, *arguments)
        self.assertEqual(done.stdout.strip(), str(path))
        self.assertNotIn("Warning", done.stderr)
        page = Page(path)
        self.assertEqual(re.findall('"notice failure">(.*)</p>', path.read_text()), [])
        return page
