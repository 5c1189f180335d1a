#!/usr/bin/env python3
"""Make the two SIMULATED tables of studies/lpbf_green.yaml. Nothing in them was measured.

    studies/data/simulate_lpbf.py build/amstudy

amstudy draws the settings and solves their melt pools in pure copper. The melt pool says nothing of
density, so `density_pct` below makes one up from it.
"""

import argparse
import csv
import io
import json
import math
import random
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

NOISE = 0.2  # the standard deviation of the logarithm of a cube's porosity

# Cold copper, with Gan's plain law for the keyhole. The models start from the card's other values.
SIMULATED_COPPER = {
    "heat_capacity": 385,
    "conductivity": 399,
    "keyhole_slope": 0.4,
    "keyhole_drag": 0,
    "boiling_k": 2416,
}


@dataclass(frozen=True)
class Campaign:
    file: str
    rows: int
    seed: int
    inputs: dict[str, float | list[float]]


# The ranges are those of the paper's released code. Its green prints vary three inputs alone.
CAMPAIGNS = [
    Campaign(
        "lpbf_infrared_simulated.csv",
        rows=160,
        seed=1,
        inputs={
            "laser_power_w": [100, 1200],
            "scan_speed_mm_s": [50, 1200],
            "hatch_um": [10, 120],
            "spot_um": [20, 100],
            "layer_um": [10, 55],
            "powder_d50_um": [15, 50],
            "wavelength_nm": 1070,
        },
    ),
    Campaign(
        "lpbf_green_simulated.csv",
        rows=52,
        seed=2,
        inputs={
            "laser_power_w": [100, 200],
            "scan_speed_mm_s": [50, 1200],
            "hatch_um": [30, 70],
            "spot_um": 60,
            "layer_um": 30,
            "powder_d50_um": 25,
            "wavelength_nm": 532,
        },
    ),
]


def density_pct(lack_of_fusion: float, keyhole_number: float, noise: random.Random) -> float:
    """Pores from tracks that do not overlap, pores from deep keyholes, and a floor of gas pores."""
    unfused = 22 * lack_of_fusion**2 / (9 + lack_of_fusion**2)
    keyholed = 4 * keyhole_number**2 / (900 + keyhole_number**2)
    return 100 - (0.2 + unfused + keyholed) * math.exp(noise.gauss(0, NOISE))


def melt_pools(amstudy: str, campaign: Campaign) -> list[dict[str, str]]:
    sweep = {
        "process": "lpbf",
        "seed": campaign.seed,
        "inputs": campaign.inputs,
        "physics": {"material": "cu"} | SIMULATED_COPPER,
    }
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as study:
        json.dump(sweep, study)
        study.flush()
        design = subprocess.check_output([amstudy, "design", study.name, "-n", str(campaign.rows)])
        pools = subprocess.check_output([amstudy, "simulate", study.name, "-"], input=design)
    return list(csv.DictReader(io.StringIO(pools.decode())))


def write_table(amstudy: str, campaign: Campaign, folder: Path) -> None:
    noise = random.Random(campaign.seed)
    lines = [
        "# SIMULATED by simulate_lpbf.py: no row was measured.",
        ",".join([*campaign.inputs, "density_pct"]),
    ]
    for pool in melt_pools(amstudy, campaign):
        density = density_pct(float(pool["lack_of_fusion"]), float(pool["keyhole_number"]), noise)
        lines.append(",".join([*(pool[name] for name in campaign.inputs), f"{density:.2f}"]))
    (folder / campaign.file).write_text("\n".join(lines) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("amstudy", help="the path of the program")
    parser.add_argument("--dest", type=Path, default=Path(__file__).parent, metavar="DIR")
    options = parser.parse_args()
    for campaign in CAMPAIGNS:
        write_table(options.amstudy, campaign, options.dest)


if __name__ == "__main__":
    main()
