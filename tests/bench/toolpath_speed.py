"""The CPU time and memory of `amstudy analyze` and of a toolpath sweep. Needs Debian's prusa-slicer
and the public G-code files. Name some to run only those: bunny growth memory sweep."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from gcode_parts import format_gcode, make_tubes
from support import PUBLIC, command, parse_csv

SLICE_BUNNY = (
    "prusa-slicer --export-gcode --layer-height 0.2 --first-layer-height 0.2 --center 100,100 "
    "-o bunny.gcode /usr/share/PrusaSlicer/shapes/bunny.stl"
)


class Usage(NamedTuple):
    cpu_s: float
    wall_s: float
    megabytes: float
    output: str


def measure(arguments):
    start = time.perf_counter()
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    cpu_s = usage.ru_utime + usage.ru_stime
    return Usage(cpu_s, time.perf_counter() - start, usage.ru_maxrss / 1024, output)


def measure_analysis(layers):
    Path("part.gcode").write_text(format_gcode(layers, fan=50))
    usage = measure(command("analyze", "part.gcode"))
    return int(parse_csv(usage.output)[0]["element_count"]), usage


def compare_bunny():
    pairs = [
        (measure(SLICE_BUNNY.split()).cpu_s, measure(command("analyze", "bunny.gcode")).cpu_s)
        for _ in range(2)
    ]
    slicing_s, analysis_s = map(min, zip(*pairs, strict=True))
    print(f"bunny: sliced in {slicing_s:.2f} s, analysed in {analysis_s:.2f} s")


def compare_growth():
    count, base = measure_analysis(make_tubes(40, 200, 2))
    for name, layers in (("taller", make_tubes(40, 2000, 2)), ("wider", make_tubes(40, 200, 20))):
        larger_count, larger = measure_analysis(layers)
        ratio = larger.cpu_s / base.cpu_s
        print(f"{name}: {count} to {larger_count} elements, {ratio:.1f} times the time")


def measure_memory():
    count, usage = measure_analysis(make_tubes(40, 500, 50))
    print(f"{count} elements: {usage.megabytes:.0f} MB, {usage.cpu_s:.1f} s")


def compare_ranks():
    Path("sweep.yaml").write_text(
        f"process: toolpath\ninputs:\n  gcode: {PUBLIC / 'gcode/prusa26_benchy.gcode'}\n"
        "  nozzle_temp_c: [190, 230]\n  speed_factor: [0.5, 2]\n  fan_pct: [0, 100]\n"
        "  air_temp_c: [20, 45]\n"
    )
    for ranks in (1, 2):
        usage = measure(command("run", "sweep.yaml", "-o", f"{ranks}.h5", ranks=ranks))
        print(f"64 Benchies on {ranks} ranks: {usage.wall_s:.1f} s, {usage.cpu_s:.1f} CPU s")


def main():
    benchmarks = {
        "bunny": compare_bunny,
        "growth": compare_growth,
        "memory": measure_memory,
        "sweep": compare_ranks,
    }
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        for name in sys.argv[1:] or benchmarks:
            benchmarks[name]()


if __name__ == "__main__":
    main()
