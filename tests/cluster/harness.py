"""What the cluster tests share: studies of known shape, and runs that go on in the background."""

import contextlib
import os
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

import h5py
from support import AMSTUDY, DEMO, MPIRUN, STUDIES, Case, make_set_options

DRIVER = AMSTUDY.parent / "tests" / "farm_driver"
PENDING, DONE, FAILED = 0, 1, 2

# Has every stage, and takes a fraction of a second.
SMALL = [
    DEMO,
    *make_set_options(
        "design.samples=20",
        "prior.source=physics",
        "network.epochs=5",
        "models=[linear, dnn+upd, {name: t, model: dnn, tune: {grid: {network.l2: [0, 0.01]}}}]",
        "evaluate.train_sizes=[8]",
        "evaluate.repeats=4",
    ),
]


def sweep(samples):
    """A study that takes roughly a second for each 6,000 samples."""
    return [STUDIES / "fff_sweep.yaml", *make_set_options(f"design.samples={samples}")]


def driver(results, ranks=None, **options):
    launcher = [*MPIRUN, "-n", str(ranks)] if ranks else []
    return [*launcher, DRIVER, results, *(f"{name}={value}" for name, value in options.items())]


def run(command, env=None, **options):
    environment = {**os.environ, **(env or {})}
    return subprocess.run(
        command, capture_output=True, text=True, env=environment, timeout=300, **options
    )


def needs(*programs, rights=()):
    """Skips a test without these programs, or if the command `rights` is refused."""
    missing = [program for program in programs if not shutil.which(program)]
    if missing:
        return unittest.skip(f"needs {', '.join(missing)}")
    refused = rights and run(rights).returncode != 0
    return unittest.skipIf(refused, f"lacks the rights for `{' '.join(rights)}`")


needs_strace = needs("strace", rights=("strace", "true"))


def wait_until(condition, seconds=120):
    end = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > end:
            raise AssertionError(f"waited {seconds} s in vain")
        time.sleep(0.02)


def states(results):
    """The state of every task, table after table."""
    with h5py.File(results, "r", locking=False) as file:
        return [int(seal) & 3 for table in file["tables"] for seal in file[table]["seal"][:]]


def has_progress(results):
    return results.exists() and DONE in states(results)


def stage_log(results):
    with h5py.File(results, "r", locking=False) as file:
        return [row for row in file["run/stages"][:] if row["stage"]]


def ranks_of(launcher):
    """The ids of the processes that our own mpirun started."""
    return [
        int(pid)
        for pid in Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split()
    ]


def end(process):
    if process.poll() is None:
        process.terminate()
        process.send_signal(signal.SIGCONT)
    with contextlib.suppress(ValueError):  # its output was already read
        process.communicate()


class ClusterCase(Case):
    def setUp(self):
        super().setUp()
        self.out = self.folder / "out.h5"

    def start(self, command, **options):
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options
        )
        self.addCleanup(end, process)
        return process

    def succeed(self, command, **options):
        done = run(command, **options)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done

    def assert_no_litter(self):
        self.assertEqual([path.name for path in self.folder.glob("out.h5?*")], [])
