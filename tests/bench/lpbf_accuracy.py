"""Prints the accuracy tables of docs/lpbf.md, with scikit-learn's peers on the very same splits.

Usage: lpbf_accuracy.py [BUILD_FOLDER]. It needs the files that postproc/fetch_data.py writes, and
several minutes, nearly all for scikit-learn.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from lpbf_results import ALLOYS, RELATED, ROOT, TEST, TRAIN, new_machine, run
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler


def with_energies(x):
    power, speed, hatch, _, layer, _ = x.T
    line = power / speed
    return np.log(np.column_stack([x, line, line / hatch / layer]))


def gaussian_process(columns):
    kernel = ConstantKernel() * Matern(np.ones(columns), nu=2.5) + WhiteKernel(0.1)
    return GaussianProcessRegressor(kernel, normalize_y=True)


PEERS = {
    "sklearn ridge, log energies": make_pipeline(
        FunctionTransformer(with_energies), StandardScaler(), RidgeCV()
    ),
    "sklearn forest": RandomForestRegressor(random_state=0),
    "sklearn boosting": GradientBoostingRegressor(random_state=0),
    "sklearn GP": make_pipeline(StandardScaler(), gaussian_process(6)),
    "sklearn GP, log energies": make_pipeline(
        FunctionTransformer(with_energies), StandardScaler(), gaussian_process(8)
    ),
}
TEN_SEED_PEERS = ["sklearn ridge, log energies", "sklearn forest", "sklearn GP, log energies"]


def peer_predictions(name, results):
    warnings.simplefilter("ignore", ConvergenceWarning)
    predictions = []
    for roles in results.roles:
        train = np.isin(roles, (TRAIN, RELATED))
        fitted = PEERS[name].fit(results.x[train], results.y[train, 0])
        predictions.append(fitted.predict(results.x[roles == TEST]).clip(0, 100)[:, None])
    return predictions


def density_column(results):
    predictions = {name: trial["value"] for name, trial in results.trials.items()}
    predictions |= {name: peer_predictions(name, results) for name in PEERS}
    column = {name: f"{results.rmse(p):.2f}" for name, p in predictions.items()}
    return column | {"pooled's coverage": f"{results.coverage('pooled'):.0%}"}


def score_ten_seeds(program):
    """The mean RMSE on CuCrZr's random splits, over seeds 1 to 10."""
    rows = []
    for seed in range(1, 11):
        results = run(program, "lpbf_best.yaml", "models=[pooled]", f"seed={seed}")
        predictions = {"pooled": results.trials["pooled"]["value"]}
        predictions |= {name: peer_predictions(name, results) for name in TEN_SEED_PEERS}
        rows.append({name: results.rmse(p) for name, p in predictions.items()})
    return {name: f"{np.mean([row[name] for row in rows]):.3f}" for name in rows[0]}


def print_table(title, columns):
    print(f"\n| {title} | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for row in next(iter(columns.values())):
        print(f"| {row} | {' | '.join(column[row] for column in columns.values())} |", flush=True)


def main():
    program = Path(sys.argv[1] if len(sys.argv) > 1 else ROOT / "build") / "amstudy"

    def densities(*assignments):
        return density_column(run(program, "lpbf_best.yaml", *assignments))

    tracks = run(program, "lpbf_tracks.yaml")
    errors = {
        output: {model: f"{tracks.median_errors(model)[i]:.1%}" for model in tracks.trials}
        for i, output in enumerate(["Width", "Depth"])
    }
    print_table("Median error", errors)
    shots = {f"{k} prints": densities(new_machine([k], 20 if k else 1)) for k in (0, 4, 8)}
    print_table("CuCrZr", {"Random splits": densities(), **shots})
    print_table("CuCrZr", {"Ten seeds": score_ten_seeds(program)})
    papers = "evaluate={split: leave_out, group_by: source, shots: [0]}"
    alloys = {alloy: densities(papers, f"data.where.material={alloy}") for alloy in ALLOYS}
    print_table("Each paper left out", alloys)


if __name__ == "__main__":
    main()
