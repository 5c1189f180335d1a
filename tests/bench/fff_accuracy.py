"""Prints the tables of docs/fff.md on tensile strength, flow, mistakes and coverage, with
scikit-learn's peers on the same splits.

Usage: fff_accuracy.py [BUILD_DIRECTORY]. It needs the files that postproc/fetch_data.py writes.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from fff_experiments import (
    MODELS,
    TENSILE_COLUMNS,
    TEST,
    TRAIN,
    Trials,
    compute_typo_ratios,
    make_random_splits,
    read_table,
)
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def create_peers(feature_count):
    def create_gp(lengths):
        kernel = ConstantKernel() * Matern(lengths, nu=2.5) + WhiteKernel(0.1)
        return make_pipeline(StandardScaler(), GaussianProcessRegressor(kernel, normalize_y=True))

    return {
        "sklearn ridge": make_pipeline(StandardScaler(), RidgeCV(np.logspace(-3, 3, 13))),
        "sklearn forest": RandomForestRegressor(random_state=0),
        "sklearn GP, one length": create_gp(1.0),
        "sklearn GP, a length for each input": create_gp(np.ones(feature_count)),
    }


def compare(title, program, table, input_count, evaluate, **keys):
    """The first `input_count` columns of `table` are the peers' inputs."""
    trials = Trials(program, table, evaluate, models=["mean", "gp", *MODELS], **keys)
    x = pd.get_dummies(table.iloc[:, :input_count], drop_first=True).to_numpy(float)
    y = trials.y[:, 0]
    print(f"\n{title}: RMSE, coverage, and the least coverage of a fifth")
    for name, peer in create_peers(x.shape[1]).items():
        errors = [
            peer.fit(x[roles == TRAIN], y[roles == TRAIN]).predict(x[roles == TEST])
            - y[roles == TEST]
            for roles in trials.roles
        ]
        print(f"  {name:36} {np.sqrt(np.mean(np.concatenate(errors) ** 2)):.3g}")
    for name in trials.models:
        overall, least = trials.compute_coverage(name)
        print(f"  {name:36} {trials.compute_rmse(name)[0]:<6.3g} {overall:.2f} {least:.2f}")


def main():
    warnings.simplefilter("ignore", ConvergenceWarning)
    program = Path(sys.argv[1] if len(sys.argv) > 1 else "build") / "amstudy"
    tensile, parts = read_table("tensile"), read_table("abs")
    keys = {"columns": TENSILE_COLUMNS, "seed": 11}
    compare(
        "Tensile, each left out",
        program,
        tensile,
        9,
        {"split": "leave_out"},
        columns=TENSILE_COLUMNS,
    )
    compare("Tensile, 8 prints", program, tensile, 9, make_random_splits([8], 100, 20), **keys)
    by_temperature = {"split": "leave_out", "group_by": "nozzle_temp_c"}
    compare("Flow test", program, read_table("flow_test"), 2, by_temperature)

    print("\nOne mistyped porosity: RMSE over that without the mistake")
    ratios = compute_typo_ratios(program, parts, "porosity", [10, 0.1], [6, 9, 12, 29], 30, seed=11)
    for (factor, model, size), ratio in ratios.items():
        print(f"  × {factor:<4} {model:14} {size:2} rows {ratio:.2f}")
    print("\nThe 39 parts: coverage, and the least coverage of a fifth")
    trials = Trials(program, parts, make_random_splits([6, 12, 24], 200, 12), seed=11)
    for model in MODELS:
        for size in [6, 12, 24]:
            overall, least = trials.compute_coverage(model, size)
            print(f"  {model:14} {size:2} rows {overall:.2f} {least:.2f}")


if __name__ == "__main__":
    main()
