"""Trivial tasks into HDF5, against Dakota's built-in Rosenbrock function on the same grid.

Each time is that of the whole process. Dakota runs on one core, in its fastest form: no forks,
no evaluation cache, no restart file and no console output.
"""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np

SIDE = 200
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
DAKOTA_INPUT = f"""
environment results_output hdf5 results_output_file 'dakota'
method multidim_parameter_study partitions {SIDE - 1} {SIDE - 1} output silent
variables continuous_design 2 lower_bounds -2 -2 upper_bounds 2 2 descriptors 'x1' 'x2'
interface direct analysis_drivers 'rosenbrock' deactivate evaluation_cache restart_file
responses response_functions 1 no_gradients no_hessians
"""


def median_seconds(command, folder, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def measure_service_seconds(build: Path, writers: str) -> float:
    """Rank 0's time to serve one task in a chunk of its own, with AMSTUDY_WRITERS=`writers`."""
    environment = os.environ | {"AMSTUDY_CHUNK": "1", "AMSTUDY_WRITERS": writers}
    with tempfile.TemporaryDirectory() as folder:
        command = [*MPIRUN, build.resolve() / "tests/bench_farm", "ours.h5", "100"]
        subprocess.run(command, cwd=folder, check=True, env=environment)
        with h5py.File(Path(folder, "ours.h5")) as file:
            stage = file["run/stages"][0]
    messages_per_task = 3 if writers == "one" else 2  # the order, the record and the report
    return float(messages_per_task * stage["message_seconds"] / stage["messages"])


def compare(build: Path) -> list[dict]:
    ours = [build.resolve() / "tests/bench_farm", "ours.h5", str(SIDE)]
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "grid.in").write_text(DAKOTA_INPUT)
        peer_s = median_seconds(["dakota", "-i", "grid.in"], folder, 3)
        with h5py.File(Path(folder, "dakota.h5")) as file:
            expected = file["models/simulation/NO_MODEL_ID/responses/functions"][:]
        for ranks, launcher in (("one rank", []), ("two ranks", MPIRUN)):
            ours_s = median_seconds([*launcher, *ours], folder, 7)
            with h5py.File(Path(folder, "ours.h5")) as file:
                np.testing.assert_allclose(file["grid/value"][:], expected, rtol=1e-9, atol=1e-9)
            rows.append(
                {
                    "work": f"{SIDE * SIDE:,} trivial tasks into HDF5, {ranks}",
                    "peer": "Dakota with HDF5",
                    "ours_s": ours_s,
                    "peer_s": peer_s,
                    "required": 20,
                    "goal": 100,
                }
            )
    return rows
