"""Timing whole commands, as users run them."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
STUDIES = ROOT / "studies"


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the largest process's peak


def duration(seconds):
    scale, unit = next(pair for pair in ((1, "s"), (1e-3, "ms"), (0, "µs")) if seconds >= pair[0])
    return f"{seconds / (scale or 1e-6):.3g} {unit}"


def measure_once(command, output):
    with tempfile.TemporaryFile() as errors, tempfile.NamedTemporaryFile("r") as peak:
        # GNU time, since a child of this process would inherit its peak memory.
        timed = ["/usr/bin/time", "-f", "%M", "-o", peak.name, *map(str, command)]
        start = time.perf_counter()
        with open(output, "w") as out:
            status = subprocess.call(timed, stdout=out, stderr=errors)
        seconds = time.perf_counter() - start
        errors.seek(0)
        assert status == 0, f"{command}: {errors.read().decode()}"
        return Cost(seconds, int(peak.read()) / 1024)


def measure(*command, repeats=3, fresh=None, output=os.devnull):
    """The medians. The file `fresh` is removed before each run."""
    costs = []
    for _ in range(repeats):
        if fresh:
            fresh.unlink(missing_ok=True)
        costs.append(measure_once(command, output))
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def measure_cpu_seconds(command):
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return usage.ru_utime + usage.ru_stime


def measure_run(build, study, results, *assignments, ranks=1, repeats=3):
    options = [word for assignment in assignments for word in ("--set", assignment)]
    command = ["mpirun", "-n", ranks, build / "amstudy", "run", study, "-o", results, *options]
    return measure(*command, repeats=repeats, fresh=results)


def write_table(path, rows, seed=0):
    """Friedman's first function of five inputs, with noise; returns its study."""
    random = np.random.default_rng(seed)
    a, b, c, d, e = x = random.random((5, rows))
    y = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e + random.normal(size=rows)
    np.savetxt(path, np.vstack([x, y]).T, "%.6g", ",", header="a,b,c,d,e,y", comments="")
    study = path.with_suffix(".yaml")
    study.write_text(
        f"process: table\ndata: {{file: {path.name}}}\ninputs: [a, b, c, d, e]\noutputs: [y]\n"
    )
    return study
