"""What the scripted tests share: running the program, and reading what it writes."""

import csv
import io
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import h5py

ROOT = Path(__file__).resolve().parent.parent
STUDIES = ROOT / "studies"
PUBLIC = STUDIES / "data" / "public"
DEMO = STUDIES / "fff_demo.yaml"
AMSTUDY = Path(os.environ.get("AMSTUDY", ROOT / "build" / "amstudy")).resolve()
SANITIZED = bool(os.environ.get("AMSTUDY_SANITIZED"))
MPIRUN = ["mpirun", "--oversubscribe", "--bind-to", "none"]


def command(*arguments, ranks=None):
    launcher = [*MPIRUN, "-n", str(ranks)] if ranks else []
    return [*launcher, str(AMSTUDY), *map(str, arguments)]


def amstudy(*arguments, ranks=None, status=0, stdin="", env=None, cwd=None):
    """Runs the program, and fails the test unless it exits with `status` (None allows any)."""
    done = subprocess.run(
        command(*arguments, ranks=ranks),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        env={**os.environ, **(env or {})},
        cwd=cwd,
        timeout=500,
    )
    if status is not None and done.returncode != status:
        raise AssertionError(f"{done.args} exited {done.returncode}, not {status}:\n{done.stderr}")
    return done


def make_set_options(*assignments):
    return [word for assignment in assignments for word in ("--set", assignment)]


def number_or_text(cell):
    try:
        return float(cell)
    except ValueError:
        return cell


def parse_csv(text):
    """The rows of plain CSV, with numbers as floats."""
    rows = csv.DictReader(line for line in io.StringIO(text) if not line.startswith("#"))
    return [{name: number_or_text(cell) for name, cell in row.items()} for row in rows]


def csv_text(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0].keys(), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def leaderboard(results):
    """The rows of `summary --csv`, by model and training size."""
    rows = parse_csv(amstudy("summary", results, "--csv").stdout)
    return {(row["model"], int(row["train_size"])): row for row in rows}


def read_datasets(results):
    """The bytes of every dataset that must not differ between runs."""
    found = {}

    def keep(name, item):
        if isinstance(item, h5py.Dataset) and not name.startswith("run/"):
            found[name] = item[()].tobytes()

    with h5py.File(results, "r", locking=False) as file:
        file.visititems(keep)
    return found


def demo_rows():
    return parse_csv((STUDIES / "data" / "fff_demo.csv").read_text())


def needs_public(name):
    return unittest.skipUnless(
        (PUBLIC / name).exists(), f"{name} is absent; postproc/fetch_data.py downloads it"
    )


class Case(unittest.TestCase):
    """Gives each test a scratch folder."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="amstudy-test-")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name, text):
        path = self.folder / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def write_study(self, rows, keys="", process="fff"):
        """A study of these rows, or of this CSV text."""
        self.write("prints.csv", rows if isinstance(rows, str | bytes) else csv_text(rows))
        return self.write("study.yaml", f"process: {process}\ndata: {{file: prints.csv}}\n{keys}")

    def assert_refused(self, arguments, *words, **options):
        """Exit status 2, no table, and one message that has all the words."""
        done = amstudy(*arguments, status=2, **options)
        self.assertEqual(done.stdout, "")
        for word in words:
            self.assertIn(word, done.stderr)
        return done.stderr

    def run_study(self, study, *arguments, name="out.h5", **options):
        amstudy("run", study, "-o", self.folder / name, *arguments, **options)
        return self.folder / name

    def assert_same_results(self, first, second):
        a, b = read_datasets(first), read_datasets(second)
        self.assertEqual([name for name in {*a, *b} if a.get(name) != b.get(name)], [])


def main():
    """Exits 77, which CTest shows as skipped, when no test could run."""
    result = unittest.main(exit=False, verbosity=2).result
    if not result.wasSuccessful():
        raise SystemExit(1)
    raise SystemExit(77 if result.skipped and len(result.skipped) >= result.testsRun else 0)
