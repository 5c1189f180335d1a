"""What the tests of the Python API share. Importing it puts the package on sys.path."""

import io
import json
import os
import subprocess
import sys
import unittest
import warnings

import pandas as pd
import support

PACKAGE_PARENT = support.ROOT / "postproc"
sys.path.insert(0, str(PACKAGE_PARENT))


def read_program_table(*arguments, **options):
    return pd.read_csv(io.StringIO(support.amstudy(*arguments, **options).stdout))


def read_example_data(name):
    return pd.read_csv(support.STUDIES / "data" / name, comment="#")


def read_notebook_code():
    cells = json.loads((support.ROOT / "docs" / "example.ipynb").read_text())["cells"]
    return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")


@unittest.skipIf(support.SANITIZED, "the interpreter cannot load a library built with ASan")
class ApiCase(support.Case):
    def setUp(self):
        super().setUp()
        self.enterContext(warnings.catch_warnings())
        warnings.filterwarnings("ignore", ".*simulated")

    def assert_equals_program(self, actual, *arguments, **options):
        """The program prints 7 significant digits."""
        expected = read_program_table(*arguments, **options)
        self.assertGreater(len(expected), 0)
        pd.testing.assert_frame_equal(
            actual.reset_index(drop=True), expected, check_dtype=False, rtol=6e-7, atol=0
        )

    def run_script(self, script, *arguments, launcher=()):
        """Runs `script` in a new interpreter outside the checkout, and returns its output."""
        process = subprocess.run(
            [*launcher, sys.executable, self.write("script.py", script), *arguments],
            cwd=self.folder,
            env={**os.environ, "PYTHONPATH": str(PACKAGE_PARENT)},
            capture_output=True,
            text=True,
            timeout=500,
        )
        self.assertEqual(process.returncode, 0, process.stdout + process.stderr)
        return process.stdout
