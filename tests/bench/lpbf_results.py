"""Runs a shipped LPBF study, and scores any predictions on its splits."""

import subprocess
import tempfile
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
TRAIN, TEST, RELATED = 1, 2, 3
ALLOYS = ["316L", "AlSi10Mg", "18Ni300", "IN718", "Ti6Al4V", "CuCrZr"]


def new_machine(shots, repeats):
    keys = f"split: leave_out, group_by: source, min_group: 16, shots: {shots}, repeats: {repeats}"
    return f"evaluate={{{keys}}}"


class Results:
    """The rows, splits and test predictions of one run. Predictions are a list, by split."""

    def __init__(self, path):
        with h5py.File(path, "r", locking=False) as file:
            self.x = file["data/settings"][:, :6]
            self.y = file["data/measurements"][()]
            self.sizes, self.repeats, self.folds = file["splits/index"][()].T
            self.roles = file["splits/roles"][()]
            self.trials = {
                name.decode(): {
                    key: self._tested(file[f"trials/{index}/{key}"][()])
                    for key in ("value", "lo", "hi")
                }
                for index, name in enumerate(file["study/models"])
            }
        self.measured = [self.y[roles == TEST] for roles in self.roles]

    def _tested(self, padded):
        return [rows[: (r == TEST).sum()] for rows, r in zip(padded, self.roles, strict=True)]

    def _mean_over_repeats(self, cells, size, statistic):
        chosen = self.sizes == (self.sizes[0] if size is None else size)
        rounds = [np.flatnonzero(chosen & (self.repeats == r)) for r in np.unique(self.repeats)]
        return np.mean([statistic(np.vstack([cells[i] for i in r])) for r in rounds], axis=0)

    def rmse(self, predictions, size=None):
        """Pooled over the folds of a repeat, as in `amstudy summary`."""
        misses = [p - y for p, y in zip(predictions, self.measured, strict=True)]
        return self._mean_over_repeats(misses, size, lambda e: np.sqrt(np.mean(e**2)))

    def coverage(self, model, size=None):
        bounds = zip(self.trials[model]["lo"], self.measured, self.trials[model]["hi"], strict=True)
        return self._mean_over_repeats([(a <= y) & (y <= b) for a, y, b in bounds], size, np.mean)

    def median_errors(self, model):
        """Relative, for each output."""
        pairs = zip(self.trials[model]["value"], self.measured, strict=True)
        errors = [abs(p / y - 1) for p, y in pairs]
        return self._mean_over_repeats(errors, None, lambda e: np.median(e, axis=0))


def run(program, study, *assignments):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "results.h5"
        options = [word for assignment in assignments for word in ("--set", assignment)]
        command = [program, "run", ROOT / "studies" / study, "-o", path, *options]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return Results(path)
