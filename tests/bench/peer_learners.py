"""The forest and the Gaussian process against scikit-learn's, on Friedman's first problem.

Each side fits the same rows on one core, and ours must predict held-out rows as well.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import sklearn
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from threadpoolctl import threadpool_limits
from timing import write_table

COLUMNS = 6
HELD_OUT = 5000
WARM_START_ROWS = 400  # the peer's large GP starts from a fit to so many
RMSE_MARGIN = 1.03
TREE_ROWS = 100_000  # small forests vary with the seed, so accuracy is compared on this much


def run_ours(build, learner, trees, x, y, x_test):
    """Returns the seconds of the fit and of the prediction, and the predictions."""
    settings = np.pad(np.vstack([x, x_test]), ((0, 0), (0, 1)))
    sizes = [str(size) for size in (len(x), len(x_test), COLUMNS, trees)]
    output = subprocess.run(
        [build / "tests" / "bench_learners", learner, *sizes],
        input=settings.tobytes() + y.tobytes(),
        stdout=subprocess.PIPE,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        check=True,
    ).stdout
    results = np.frombuffer(output)
    return results[:2], results[2:]


def run_peer(model, x, y, x_test):
    start = time.process_time()
    if isinstance(model, GaussianProcessRegressor) and len(x) > WARM_START_ROWS:
        model.kernel = model.fit(x[:WARM_START_ROWS], y[:WARM_START_ROWS]).kernel_
    model.fit(x, y)
    fitted = time.process_time()
    model.predict(x_test)
    return fitted - start, time.process_time() - fitted


def peer_model(learner, trees, columns=COLUMNS):
    if learner == "forest":
        return RandomForestRegressor(trees, random_state=0)
    kernel = ConstantKernel() * Matern(np.ones(columns), nu=2.5) + WhiteKernel(0.05)
    return GaussianProcessRegressor(kernel, normalize_y=True)


def race(build, learner, rows, trees, peer_repeats):
    """Returns each side's median seconds to fit the rows, and to predict as many new ones."""
    x, y = make_friedman1(rows, COLUMNS, noise=1, random_state=0)
    x_new, _ = make_friedman1(rows, COLUMNS, random_state=1)
    x_test, y_test = make_friedman1(HELD_OUT, COLUMNS, noise=1, random_state=2)
    model = peer_model(learner, trees)
    peer = [run_peer(model, x, y, x_new) for _ in range(peer_repeats)]
    ours = [run_ours(build, learner, trees, x, y, x_new)[0] for _ in range(5)]
    if learner == "forest" and trees * rows < TREE_ROWS:
        trees = TREE_ROWS // rows
        model = peer_model(learner, trees).fit(x, y)
    predictions = run_ours(build, learner, trees, x, y, x_test)[1], model.predict(x_test)
    our_rmse, peer_rmse = (np.sqrt(np.mean((p - y_test) ** 2)) for p in predictions)
    report = f"{learner}, {rows:,} rows: hold-out RMSE {our_rmse:.3f}, peer's {peer_rmse:.3f}"
    print(report, file=sys.stderr)
    if not our_rmse <= RMSE_MARGIN * peer_rmse:
        raise AssertionError(report)
    return np.median(ours, axis=0), np.median(peer, axis=0)


def race_one_row(build, rows):
    """Returns each side's seconds to predict one row, and its uncertainty, from a fitted GP."""
    with tempfile.TemporaryDirectory() as directory:
        data, results = Path(directory, "data.csv"), Path(directory, "fit.h5")
        run = [build / "amstudy", "run", write_table(data, rows), "-o", results]
        subprocess.run([*run, "--set", "models=[gp]"], capture_output=True, check=True)
        ours = float(subprocess.check_output([build / "tests" / "bench_api", results, "gp"]))
        table = np.loadtxt(data, delimiter=",", skiprows=1)
    x, y = table[:, :-1], table[:, -1]
    model = peer_model("gp", 0, x.shape[1]).fit(x, y)
    queries = np.random.default_rng(1).random((1000, 1, x.shape[1]))
    start = time.process_time()
    for query in queries:
        model.predict(query, return_std=True)
    return ours, (time.process_time() - start) / len(queries)


def row(work, ours_s, peer_s, required=3):
    peer = f"scikit-learn {sklearn.__version__}"
    times = {"ours_s": float(ours_s), "peer_s": float(peer_s)}
    return {"work": work, "peer": peer, **times, "required": required, "goal": 10}


def compare(build: Path) -> list[dict]:
    rows = []
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        for size, trees in (138, 100), (200, 100), (2000, 100), (100_000, 5):
            ours, peer = race(build, "forest", size, trees, peer_repeats=3)
            for step, *seconds in zip(("fit", "prediction"), ours, peer, strict=True):
                required = 5 if step == "prediction" and size == 100_000 else 3
                rows.append(row(f"Forest {step}, {size:,} rows, {trees} trees", *seconds, required))
        for size, repeats, note in (200, 3, ""), (2000, 1, " (ours tunes on 1,024 of them)"):
            ours, peer = race(build, "gp", size, 0, repeats)
            rows.append(row(f"GP fit, {size:,} rows{note}", ours[0], peer[0]))
        for size in 40, 200:
            work = f"`ams_fitted_predict` of one row, GP of {size} rows"
            rows.append(row(work, *race_one_row(build, size), required=2))
    return rows
