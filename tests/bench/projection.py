"""Projects the parallel efficiency of a toolpath sweep of 10,000 settings on 1,024 ranks.

This is a model. It takes the solves, each rank's set-up, rank 0's serial work and its cost of
serving a task from runs on this machine, and a cluster's own costs from the assumptions below.
"""

import csv
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import h5py
from peer_farm import measure_service_seconds
from timing import ROOT, STUDIES, duration, measure_cpu_seconds

sys.path.insert(0, str(ROOT / "tests"))
from gcode_parts import format_gcode, make_tubes

SETTING_COUNT, RANK_COUNT = 10_000, 1024
SAMPLE_COUNT = 5  # settings that are really solved
STUDY = """process: toolpath
inputs:
  gcode: {gcode}
  nozzle_temp_c: [190, 230]
  speed_factor: [0.5, 2]
  fan_pct: [0, 100]
  air_temp_c: [20, 45]
"""

# Assumed costs of a cluster, in seconds.
LAUNCH = 2.0  # the launcher, MPI_Init and MPI_Finalize
LIBRARY_READ = 1.0  # each node reads the shared libraries and the G-code from a file server
COLLECTIVE_STEP = 100e-6  # one of log2(ranks) steps, between ranks that sleep while they wait
FILE_OPEN = 20e-6  # a metadata server's time for one rank's open
FILE_SYNC = 0.05
LOCK_TRANSFER = 0.25e-3  # of a stripe's lock between writers; transfers do not overlap

COLLECTIVE_COUNT = 40  # in the whole run, with HDF5's
# By AMSTUDY_WRITERS: each rank's opens of the results file, and lock transfers for each record.
OPEN_COUNTS = {"one": 2, "all": 4}
LOCK_TRANSFER_COUNTS = {"one": 0, "all": 2}


class Workload(NamedTuple):
    """Measured seconds."""

    mean_solve: float
    longest_solve: float
    setup: float  # on every rank: loading PETSc, parsing the G-code and meshing it
    serial: float  # outside the solves: reading the study, and creating and loading the file


def measure_setup_seconds(build, directory, gcode):
    """Parsing and meshing `gcode`, plus a whole command that starts PETSc for a trivial solve."""
    output = subprocess.check_output([build / "tests" / "bench_toolpath", gcode], text=True)
    (phases,) = csv.DictReader(output.splitlines())
    settings = directory / "settings.csv"
    settings.write_text("nozzle_temp_c,speed_mm_s\n240,30\n")
    simulate = [build / "amstudy", "simulate", STUDIES / "fff_sweep.yaml", settings]
    return float(phases["read_s"]) + float(phases["mesh_s"]) + measure_cpu_seconds(simulate)


def measure_serial_seconds(program, study, results):
    """Starts the whole sweep, stops it, and returns the time outside its solve stage."""
    options = ["--set", f"design.samples={SETTING_COUNT}", "--max-time", "3s"]
    start = time.perf_counter()
    done = subprocess.run([program, "run", study, "-o", results, *options], capture_output=True)
    seconds = time.perf_counter() - start
    assert done.returncode == 75, done.stderr
    with h5py.File(results) as file:
        return seconds - file["run/stages"][0]["seconds"]


def measure_workload(build, directory, gcode):
    program, study, results = build / "amstudy", directory / "sweep.yaml", directory / "sweep.h5"
    study.write_text(STUDY.format(gcode=gcode))
    setup = measure_setup_seconds(build, directory, gcode)
    results.unlink(missing_ok=True)
    run = [program, "run", study, "-o", results, "--set", f"design.samples={SAMPLE_COUNT}"]
    mean = (measure_cpu_seconds(run) - setup) / SAMPLE_COUNT
    with h5py.File(results) as file:
        stage = file["run/stages"][0]
    results.unlink()
    longest = mean * stage["longest_grain_seconds"] / (stage["task_seconds"] / SAMPLE_COUNT)
    serial = measure_serial_seconds(program, study, results)
    return Workload(mean, longest, setup, serial)


def project_seconds(workload, writers, service_seconds):
    # When the queue empties, the workers are on average half-way through their last solves, and
    # one of them is starting a longest one.
    solving = workload.mean_solve * (SETTING_COUNT / (RANK_COUNT - 1) - 0.5)
    recording = SETTING_COUNT * max(service_seconds, LOCK_TRANSFER_COUNTS[writers] * LOCK_TRANSFER)
    collectives = COLLECTIVE_COUNT * (RANK_COUNT.bit_length() - 1) * COLLECTIVE_STEP
    file_system = LIBRARY_READ + OPEN_COUNTS[writers] * RANK_COUNT * FILE_OPEN + 2 * FILE_SYNC
    fixed = LAUNCH + collectives + file_system + workload.serial + workload.setup
    return fixed + max(solving, recording) + workload.longest_solve


def report(build):
    service = {writers: measure_service_seconds(build, writers) for writers in OPEN_COUNTS}
    print("| Part | A solve | Set-up of a rank | One rank | Rank 0 writes | All ranks write |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        directory = Path(scratch)
        (directory / "plate.gcode").write_text(format_gcode(make_tubes(40, 250, 16), fan=50))
        parts = {
            "3DBenchy": STUDIES / "data/public/gcode/prusa26_benchy.gcode",
            "A plate of 16 tubes of 250 layers": directory / "plate.gcode",
        }
        for title, gcode in parts.items():
            workload = measure_workload(build, directory, gcode)
            one_rank = workload.serial + workload.setup + SETTING_COUNT * workload.mean_solve
            cells = [title, duration(workload.mean_solve), duration(workload.setup)]
            cells.append(f"{one_rank / 3600:.2g} h")
            for writers, service_seconds in service.items():
                seconds = project_seconds(workload, writers, service_seconds)
                cells.append(f"{duration(seconds)}, {one_rank / RANK_COUNT / seconds:.0%}")
            print("|", " | ".join(cells), "|", flush=True)
