"""The CPU time of `Fit.predict`, beside the C call under it and beside scikit-learn."""

import os
import statistics
import sys
import tempfile
import time
import warnings
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from timing import ROOT, duration, write_table

sys.path.insert(0, str(ROOT / "postproc"))

import amstudy
from amstudy.library import Error

INPUTS = list("abcde")
TRAINING_ROW_COUNT = 50
ROUND_COUNT = 9


def measure_cpu_seconds(functions, call_count):
    """Returns each function's median. They alternate, so that the machine's load affects all."""

    def measure_round(function):
        start = time.process_time()
        for _ in range(call_count):
            function()
        return (time.process_time() - start) / call_count

    rounds = [[measure_round(function) for function in functions] for _ in range(ROUND_COUNT)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def create_c_call(fit, settings):
    predictor = fit._predictor
    x = np.full((len(settings), len(fit.inputs)), np.nan)
    x[:, [fit.inputs.index(name) for name in settings]] = settings
    arrays = [x, *np.empty((3, len(x))), np.empty(len(x), np.intc)]
    arguments = predictor.handle, None, len(x), *(array.ctypes.data for array in arrays), Error()

    def call(keep_alive=arrays):
        assert predictor.library.ams_fitted_predict(*arguments) == 0

    return call


def report():
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "table.csv"
        study, data = write_table(path, TRAINING_ROW_COUNT), pd.read_csv(path)
        fits = {name: amstudy.fit(study, models=[name]) for name in ("linear", "forest", "gp")}
        fits["default"] = amstudy.fit(study)
    frame = pd.DataFrame(np.random.default_rng(1).random((100000, 5)), columns=INPUTS)
    print("| 100,000 rows | Python | C | Ratio |\n|---|---|---|---|")
    for name, fit in fits.items():
        calls = lambda fit=fit: fit.predict(frame), create_c_call(fit, frame)
        python, c = measure_cpu_seconds(calls, 1)
        print(f"| {name} | {duration(python)} | {duration(c)} | {python / c:.2f} |", flush=True)
    kernel = ConstantKernel() * Matern(np.ones(5), nu=2.5) + WhiteKernel()
    peer = GaussianProcessRegressor(kernel, normalize_y=True).fit(data[INPUTS], data.y)
    array_peer = GaussianProcessRegressor(peer.kernel_, normalize_y=True, optimizer=None)
    array_peer.fit(data[INPUTS].to_numpy(), data.y)
    row = frame.iloc[:1].copy()
    array = row.to_numpy()
    calls = {
        "`Fit.predict`": lambda: fits["gp"].predict(row),
        "`ams_fitted_predict`": create_c_call(fits["gp"], row),
        "scikit-learn, DataFrame": lambda: peer.predict(row, return_std=True),
        "scikit-learn, array": lambda: array_peer.predict(array, return_std=True),
    }
    print("\n| One row, GP | Time |\n|---|---|")
    for name, seconds in zip(calls, measure_cpu_seconds(calls.values(), 100), strict=True):
        print(f"| {name} | {duration(seconds)} |")


if __name__ == "__main__":
    report()
