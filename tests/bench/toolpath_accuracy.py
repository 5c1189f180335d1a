"""Compares `amstudy analyze` with a resolved solution of solid blocks, whose layers are parallel or
cross at right angles. Prints the errors at the middle of the block."""

import functools
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from gcode_parts import REFERENCE_PHYSICS, format_gcode, make_roads
from support import AMSTUDY, amstudy, make_set_options, parse_csv

# Width, height, roads in a layer, interval, h_air, and the nozzle's, air's and bed's temperatures.
CASES = [
    (0.45, 0.2, 21, 0.15, 40, 240, 30, 90),
    (0.45, 0.2, 21, 0.4, 20, 240, 30, 90),
    (0.42, 0.2, 15, 1.2, 80, 250, 30, 60),
    (0.45, 0.2, 11, 3, 30, 240, 50, 100),
    (0.45, 0.2, 9, 8, 30, 260, 30, 100),
    (0.65, 0.3, 15, 0.6, 50, 240, 25, 80),
    (1.2, 0.5, 11, 3, 30, 230, 40, 90),
]


@functools.cache
def solve_resolved(case):
    program = AMSTUDY.parent / "tests" / "bench_toolpath_resolved"
    done = subprocess.run([program, *map(str, case)], capture_output=True, text=True, check=True)
    return [float(cell) for cell in done.stdout.split(",")]


def solve_toolpath(case, crosses):
    width, height, count, interval, h_air, nozzle, air, bed = case
    side = count * width
    layers = [make_roads(count, side, width, across=crosses and i % 2 == 1) for i in range(7)]
    gcode = format_gcode(layers, width, height, 300, nozzle, bed, interval=interval)
    physics = {**REFERENCE_PHYSICS, "h_air": h_air, "air_temp_c": air}
    options = make_set_options(*(f"physics.{key}={value}" for key, value in physics.items()))
    rows = parse_csv(amstudy("analyze", "-", "--table", "elements", *options, stdin=gcode).stdout)
    layer = [row for row in rows if row["layer"] == 6]
    return layer[len(layer) // 2]


def main():
    print("width_mm,height_mm,interval_s,layers,substrate_error_k,weld_time_ratio")
    for case in CASES:
        substrate_c, weld_time_s = solve_resolved(case)
        for crosses in (False, True):
            row = solve_toolpath(case, crosses)
            ratio = row["weld_time_s"] / weld_time_s
            print(
                f"{case[0]},{case[1]},{case[3]},{'crossed' if crosses else 'parallel'},"
                f"{row['substrate_temp_c'] - substrate_c:.1f},{ratio:.2f}"
            )


if __name__ == "__main__":
    main()
