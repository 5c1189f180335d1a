"""Experiments on the public FFF tables, for fff_accuracy.py and the accuracy tests."""

import subprocess
import tempfile
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import yaml

PUBLIC = Path(__file__).resolve().parents[2] / "studies/data/public"
TRAIN, TEST = 1, 2
MODELS = ["calibrated", "calibrated+gp"]
TENSILE_COLUMNS = {"strength_mpa": "tension_strenght"}


class Trials:
    """The splits and test predictions of one run of a study of `table`."""

    def __init__(self, program, table, evaluate, related=None, columns=None, **keys):
        study = {"process": "fff", "data": {"file": "own.csv"}, "models": MODELS, **keys}
        study["evaluate"] = evaluate
        with tempfile.TemporaryDirectory() as name:
            directory = Path(name)
            table.to_csv(directory / "own.csv", index=False)
            if related is not None:
                related.to_csv(directory / "related.csv", index=False)
                study["related"] = {"file": "related.csv"}
            for key in {"data", "related"} & study.keys() if columns else ():
                study[key]["columns"] = dict(columns)
            (directory / "study.yaml").write_text(yaml.safe_dump(study))
            command = [Path(program).resolve(), "run", "study.yaml", "-o", "results.h5"]
            done = subprocess.run(command, cwd=directory, capture_output=True, text=True)
            if done.returncode:
                raise RuntimeError(done.stderr)
            self._read(directory / "results.h5")

    def _read(self, path):
        with h5py.File(path, "r", locking=False) as file:
            self.y = file["data/measurements"][()]
            self.sizes, self.repeats, _ = file["splits/index"][()].T
            self.roles = file["splits/roles"][()]
            self.models = {
                name.decode(): {key: file[f"trials/{i}/{key}"][()] for key in ("value", "lo", "hi")}
                for i, name in enumerate(file["study/models"])
            }

    def list_splits(self, size):
        return np.flatnonzero(self.sizes == (self.sizes[0] if size is None else size))

    def get_measured(self, size=None):
        return np.vstack([self.y[self.roles[i] == TEST] for i in self.list_splits(size)])

    def get_predicted(self, model, size=None, key="value"):
        padded = self.models[model][key]
        return np.vstack([padded[i, : sum(self.roles[i] == TEST)] for i in self.list_splits(size)])

    def compute_rmse(self, model, size=None):
        """For each output, pooled over the splits."""
        errors = self.get_predicted(model, size) - self.get_measured(size)
        return np.sqrt(np.mean(errors**2, axis=0))

    def compute_coverage(self, model, size=None):
        """Overall, and the least of any output in any fifth of its predicted values."""
        value, lo, hi = (self.get_predicted(model, size, key) for key in ("value", "lo", "hi"))
        measured = self.get_measured(size)
        covered = (lo <= measured) & (measured <= hi)
        ordered = np.take_along_axis(covered, np.argsort(value, axis=0), axis=0)
        return covered.mean(), min(part.mean(axis=0).min() for part in np.array_split(ordered, 5))


def read_table(name):
    return pd.read_csv(PUBLIC / f"fff_{name}.csv")


def make_random_splits(sizes, repeats, test_size):
    return {"split": "random", "test_size": test_size, "train_sizes": sizes, "repeats": repeats}


def compute_typo_ratios(program, table, column, factors, sizes, draw_count, seed, **keys):
    """{(factor, model, size): RMSE on clean test rows, over that without the mistake}, for the
    output that suffers most. Each draw shuffles `table`, and scales its first `column`."""
    evaluate = {"split": "ordered", "test_size": len(table) - max(sizes), "train_sizes": sizes}
    random, squares = np.random.default_rng(seed), {}
    for _ in range(draw_count):
        shuffled = table.iloc[random.permutation(len(table))].reset_index(drop=True)
        for factor in [1, *factors]:
            mistyped = shuffled.astype({column: float})
            mistyped.loc[0, column] *= factor
            trials = Trials(program, mistyped, evaluate, **keys)
            for key in ((factor, model, size) for model in MODELS for size in sizes):
                squares[key] = squares.get(key, 0) + trials.compute_rmse(*key[1:]) ** 2
    return {
        key: np.sqrt(total / squares[(1, *key[1:])]).max()
        for key, total in squares.items()
        if key[0] != 1
    }
