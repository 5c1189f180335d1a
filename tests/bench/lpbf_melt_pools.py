"""Prints the table of docs/lpbf.md on melt pools that are predicted without any print.

Usage: lpbf_melt_pools.py [BUILD_DIRECTORY]. It needs the files that postproc/fetch_data.py writes,
and a few minutes. Its fit to every alloy gives the values in studies/materials/generic_metal.yaml.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from lpbf_pool_scores import (
    ROOT,
    SCORED,
    SETTINGS,
    SIZES,
    compute_coverage,
    compute_median_errors,
    read_pools,
    simulate,
)
from scipy.optimize import minimize
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

OWN_TRAPPING = "AlSi10Mg"  # its card does not inherit `trapping`
FITTED = {"trapping": 0.5, "keyhole_slope": 0.4, "keyhole_drag": 0.25}  # where the fit starts

PEERS = {
    "scikit-learn ridge": make_pipeline(StandardScaler(), RidgeCV()),
    "scikit-learn forest": RandomForestRegressor(random_state=0),
    "scikit-learn GP": make_pipeline(
        StandardScaler(),
        GaussianProcessRegressor(
            ConstantKernel() * Matern(nu=2.5) + WhiteKernel(0.1), normalize_y=True
        ),
    ),
}


def simulate_fitted(program: Path, pools: pd.DataFrame, physics: dict[str, object]) -> pd.DataFrame:
    inherited = {key: value for key, value in physics.items() if key != "trapping"}
    parts = pools.groupby(pools.material == OWN_TRAPPING)
    return pd.concat(simulate(program, rows, inherited if own else physics) for own, rows in parts)


def fit_parameters(program: Path, pools: pd.DataFrame) -> dict[str, float]:
    """Least absolute log errors. A width counts twice, and an alloy by the root of its rows."""
    weights = pools.groupby("material").material.transform("size") ** -0.5

    def compute_loss(values: np.ndarray) -> float:
        physics = dict(zip(FITTED, values, strict=True)) | {"calibrated": "true"}  # no intervals
        errors = np.log((simulate_fitted(program, pools, physics)[SIZES] + 5) / (pools[SIZES] + 5))
        return (errors.abs() * [2, 1]).mul(weights, axis=0).sum().sum()

    options = {"xatol": 0.005, "fatol": 0.01}
    start, bounds = list(FITTED.values()), [(0.01, 1)] * len(FITTED)
    fit = minimize(compute_loss, start, method="Nelder-Mead", bounds=bounds, options=options)
    return dict(zip(FITTED, fit.x.round(3), strict=True))


def predict_with_peer(name: str, features: pd.DataFrame, pools: pd.DataFrame) -> pd.DataFrame:
    """Learns ln(size / spot), with each scored alloy left out in turn."""
    warnings.simplefilter("ignore", ConvergenceWarning)
    predicted = pd.DataFrame(np.nan, pools.index, SIZES)
    for alloy in SCORED:
        test = pools.material == alloy
        for size in SIZES:
            train = ~test & pools[size].notna()
            PEERS[name].fit(features[train], np.log(pools[size] / pools.spot_um)[train])
            predicted.loc[test, size] = np.exp(PEERS[name].predict(features[test]))
    return predicted.mul(pools.spot_um, axis=0)


def main() -> None:
    program = Path(sys.argv[1] if len(sys.argv) > 1 else ROOT / "build") / "amstudy"
    pools = read_pools()
    print("Fitted to every alloy:", fit_parameters(program, pools))
    left_out = []
    for alloy in SCORED:
        physics = fit_parameters(program, pools[pools.material != alloy])
        left_out.append(simulate_fitted(program, pools[pools.material == alloy], physics))
    predictions = {"alloy left out": pd.concat(left_out), "cards": simulate(program, pools, {})}
    for name, predicted in predictions.items():
        for size in [*SIZES, "length_um"]:
            coverage = compute_coverage(predicted, pools, size)
            print(f"Coverage, {name}, {size}: {coverage.mean():.0%}", coverage.round(2).to_dict())
    length_errors = (predictions["cards"].length_um / pools.length_um - 1).abs()
    print(f"Median error of {length_errors.count()} lengths: {length_errors.median():.0%}")
    # The peers get the settings, and the cards' properties through two simulated quantities.
    plain = simulate(program, pools, {"trapping": 1})
    features = np.log1p(plain[[*SETTINGS, "keyhole_number", "conduction_depth_um"]])
    predictions |= {name: predict_with_peer(name, features, pools) for name in PEERS}
    print(f"\n| | {' | '.join(SCORED)} | Mean |\n{'|---' * (len(SCORED) + 2)}|")
    for name, predicted in predictions.items():
        errors = compute_median_errors(predicted, pools)
        rows = [*errors.to_numpy(), errors.mean()]
        print(f"| {name} | {' | '.join(f'{100 * w:.0f}, {100 * d:.0f}' for w, d in rows)} |")


if __name__ == "__main__":
    main()
