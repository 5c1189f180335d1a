"""The FFF paper's whole study on two ranks, against one of its 1,200 networks in Keras.

The work differs, so the answers cannot be compared. Each side must instead show that it learned.
"""

import csv
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

STUDY = Path(__file__).resolve().parents[2] / "studies" / "fff_paper.yaml"
PAPER_PART_RMSE = 0.025  # of `dnn` with 20 parts


def time_keras():
    """The plain network on 20 synthetic rows. Importing Keras is not counted."""
    import keras

    keras.utils.set_random_seed(1)
    x = np.random.default_rng(1).random((20, 2), dtype=np.float32)
    bond = np.sin(2 * x[:, 0] - 3 * x[:, 1] ** 2)
    y = np.column_stack([0.6 + 0.25 * bond, 0.08 - 0.04 * bond])

    def rmse(measured, predicted):
        return keras.ops.sqrt(keras.ops.mean((measured - predicted) ** 2))

    start = time.perf_counter()
    regulariser = keras.regularizers.L1L2(1e-3, 1e-3)
    model = keras.Sequential(
        [
            keras.Input((2,)),
            keras.layers.Dense(10, activation="relu"),
            keras.layers.Dense(10, activation="relu", kernel_regularizer=regulariser),
            keras.layers.Dense(2),
        ]
    )
    model.compile(keras.optimizers.Adam(1e-3), rmse)
    losses = model.fit(x, y, batch_size=2, epochs=200, verbose=0).history["loss"]
    seconds = time.perf_counter() - start
    if not losses[-1] < losses[0] / 2:
        raise AssertionError(f"Keras's loss went only from {losses[0]} to {losses[-1]}")
    return seconds


def time_study(program):
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder) / "paper.h5"
        start = time.perf_counter()
        command = ["mpirun", "-n", "2", program, "run", STUDY, "-o", results]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
        summary = subprocess.check_output([program, "summary", results, "--csv"], text=True)
    rows = {(row["model"], row["train_size"]): row for row in csv.DictReader(summary.splitlines())}
    error = float(rows["dnn", "20"]["part_rmse"])
    if not error <= PAPER_PART_RMSE:
        raise AssertionError(f"dnn's part RMSE is {error}, above the paper's {PAPER_PART_RMSE}")
    return seconds


def time_keras_on(backend):
    environment = {**os.environ, "KERAS_BACKEND": backend.lower(), "TF_CPP_MIN_LOG_LEVEL": "3"}
    return float(subprocess.check_output([sys.executable, __file__], env=environment))


def compare(build: Path) -> list[dict]:
    """The paper ran Keras on TensorFlow. On JAX it is faster. All take turns, as speeds drift."""
    backends = ("TensorFlow", "JAX")
    rounds = [(time_study(build / "amstudy"), *map(time_keras_on, backends)) for _ in range(3)]
    ours, *peers = map(statistics.median, zip(*rounds, strict=True))
    return [
        {
            "work": "The FFF paper's whole study, two cores",
            "peer": f"One of its 1,200 networks, in Keras on {backend}",
            "ours_s": ours,
            "peer_s": peer,
            "required": 0.5,
            "goal": 2,
        }
        for backend, peer in zip(backends, peers, strict=True)
    ]


if __name__ == "__main__":
    print(time_keras())
