"""The CPU time of predicting one row, from a small results file and from a large one."""

import statistics
import tempfile
from pathlib import Path

import numpy as np
from timing import duration, measure_cpu_seconds, measure_run, write_table

ROW_COUNTS = (39, 100000)
REPEAT_COUNT = 9
MAX_RATIO = 2


def write_study(path, process, columns):
    """Writes `columns`, a dict of arrays and constants, to `path`; returns its study."""
    table = np.column_stack(np.broadcast_arrays(*columns.values()))
    np.savetxt(path, table, "%.5g", ",", header=",".join(columns), comments="")
    study = path.with_suffix(".yaml")
    study.write_text(f"process: {process}\ndata: {{file: {path.name}}}\n")
    return study


def write_fff_table(path, rows):
    """Synthetic necks of a six-road part."""
    random = np.random.default_rng(0)
    nozzle, speed = random.uniform(210, 260, rows), random.uniform(15, 46, rows)
    neck = random.normal(0.45 + 0.004 * (nozzle - 235) - 0.002 * (speed - 30), 0.01)
    part = {"layer_height_mm": 0.7, "road_width_mm": 0.8, "layers": 2, "roads_per_layer": 3}
    columns = {"nozzle_temp_c": nozzle, "speed_mm_s": speed, **part, "length_mm": 35}
    return write_study(path, "fff", columns | {"neck_ratio": neck})


def write_lpbf_table(path, rows):
    """Synthetic densities, which rise with the energy density."""
    random = np.random.default_rng(0)
    power, speed, hatch = random.uniform([150, 500, 70], [350, 1400, 120], (rows, 3)).T
    energy = 1e6 * power / (speed * hatch * 40)
    density = 99.9 - np.exp(random.normal(np.minimum(3, (60 - energy) / 15), 0.2))
    columns = {"power_w": power, "speed_mm_s": speed, "hatch_um": hatch, "layer_um": 40}
    return write_study(path, "lpbf", columns | {"spot_um": 80, "density_pct": density})


# Each process's table, and the models that are timed.
CASES = {
    "table": (write_table, ("average", "linear", "forest", "gp")),
    "fff": (write_fff_table, ("average",)),
    "lpbf": (write_lpbf_table, ("average",)),
}


def create_commands(build, directory, write):
    """Fits a table of each size, and returns for each a `predict` of one new setting."""
    commands, settings = [], directory / "settings.csv"
    for count in ROW_COUNTS:
        results = directory / f"{count}.h5"
        study = write(results.with_suffix(".csv"), count)
        measure_run(build, study, results, "evaluate.split=none", ranks=2, repeats=1)
        commands.append([build / "amstudy", "predict", results, settings])
    header, *lines = (directory / f"{ROW_COUNTS[0]}.csv").read_text().splitlines()
    centre = np.loadtxt(lines, delimiter=",").mean(axis=0, keepdims=True)
    np.savetxt(settings, centre, "%.5g", ",", header=header, comments="")
    return commands


def report(build):
    print("| Process | Model | 39 rows | 100,000 rows | Ratio | Meets |\n" + "|---" * 6 + "|")
    for process, (write, models) in CASES.items():
        with tempfile.TemporaryDirectory() as directory:
            commands = create_commands(build, Path(directory), write)
            for model in models:
                # The two files alternate, so that a change in the machine's load affects both.
                pairs = [
                    [measure_cpu_seconds([*command, "--model", model]) for command in commands]
                    for _ in range(REPEAT_COUNT)
                ]
                small, large = map(statistics.median, zip(*pairs, strict=True))
                cells = [f"`{process}`", f"`{model}`", duration(small), duration(large)]
                cells += [f"{large / small:.1f}×", "Yes" if large <= MAX_RATIO * small else "No"]
                print("|", " | ".join(cells), "|")
