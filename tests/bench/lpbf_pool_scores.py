"""Simulates the published melt pools, and scores any predictions of them by alloy."""

import subprocess
import tempfile
from io import StringIO
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).resolve().parents[2]
SCORED = ["SS316L", "IN718", "IN625", "Ti-6Al-4V", "SS17-4PH", "Hastelloy X", "AlSi10Mg"]
UNSCORED = ["IN738LC", "SS304L", "Invar36", "MS1-", "Tungsten"]  # they only train
SIZES = ["width_um", "depth_um"]
SETTINGS = ["laser_power_w", "scan_speed_mm_s", "spot_um"]


def read_pools() -> pd.DataFrame:
    pools = pd.read_csv(ROOT / "studies" / "data" / "public" / "lpbf_melt_pools.csv")
    return pools[pools.material.isin(SCORED + UNSCORED)]


def simulate(program: Path, pools: pd.DataFrame, physics: dict[str, object]) -> pd.DataFrame:
    """Every response of `pools`, with the `physics` keys set for each of them."""
    with tempfile.TemporaryDirectory() as directory:
        study = Path(directory, "study.yaml")
        study.write_text("process: lpbf\ninputs: {layer_um: 0, material: 316l}\n")
        options = [f"--set=physics.{key}={value}" for key, value in physics.items()]
        settings = pools[[*SETTINGS, "material"]].to_csv(index=False)
        command = [program, "simulate", study, "-", *options]
        done = subprocess.run(command, input=settings, capture_output=True, text=True, check=True)
    return pd.read_csv(StringIO(done.stdout)).set_index(pools.index)


def compute_median_errors(predicted: pd.DataFrame, pools: pd.DataFrame) -> pd.DataFrame:
    """[scored alloys][sizes], relative."""
    errors = (predicted[SIZES] / pools[SIZES] - 1).abs()
    return errors.groupby(pools.material).median().loc[SCORED]


def compute_coverage(predicted: pd.DataFrame, pools: pd.DataFrame, size: str) -> pd.Series:
    """[scored alloys that have this size measured]"""
    measured = pools[size][pools.material.isin(SCORED)].dropna()
    ends = predicted.loc[measured.index]
    return measured.between(ends[f"{size}_lo"], ends[f"{size}_hi"]).groupby(pools.material).mean()
