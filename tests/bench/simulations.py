"""Seeded simulations of the default answer on small tables whose truth is known.

    simulations.py [--seeds 200-399] [requirements|coverage|typos|signal|failures]...

It prints the tables of docs/validation.md. Seeds below 200 and from 1000 chose the methods.
tests/accuracy/test_simulations.py runs the same functions on a few seeds.
"""

import argparse
import csv
import io
import json
import math
import shutil
import subprocess
import tempfile
import weakref
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from campaigns import AMSTUDY, create_random, format_csv, parse_seeds

INPUTS = ("a", "b", "c")


@dataclass(frozen=True)
class Truth:
    """y = mean(x) + sd(x) * N(0, 1), or its exponential, on the unit cube."""

    mean: object
    sd: object
    row_count: int
    limit: float = math.nan  # of the requirement y <= limit
    is_logarithmic: bool = False

    def measure(self, x, random):
        y = self.mean(*x.T) + self.sd(*x.T) * random.standard_normal(len(x))
        return np.exp(y) if self.is_logarithmic else y

    def compute_probability(self, setting):
        limit = math.log(self.limit) if self.is_logarithmic else self.limit
        z = (limit - self.mean(*setting)) / self.sd(*setting)
        return math.erfc(-z / math.sqrt(2)) / 2


TRUTHS = {
    "linear, idle inputs": Truth(lambda a, b, c: 1 + 4 * a, lambda a, b, c: 0.5, 12, 3),
    "curved": Truth(
        lambda a, b, c: 1 + 4 * a * a + 3 * (b - 0.6) ** 2, lambda a, b, c: 0.25, 16, 3
    ),
    "log-normal": Truth(lambda a, b, c: 4 * a + b, lambda a, b, c: 0.4, 16, 15, True),
    "uneven noise": Truth(lambda a, b, c: 1 + 4 * a, lambda a, b, c: 0.1 + 1.2 * a * a, 24, 4),
}


def sample_latin_hypercube(row_count, random):
    strata = np.argsort(random.random((row_count, len(INPUTS))), axis=0)
    return np.round((strata + random.random(strata.shape)) / row_count, 4)


class Study:
    """A table study in a temporary directory, with every input declared from 0 to 1."""

    def __init__(self):
        self.path = Path(tempfile.mkdtemp())
        weakref.finalize(self, shutil.rmtree, self.path)

    def fit(self, x, y):
        study = {
            "process": "table",
            "data": {"file": "data.csv", "simulated": True},
            "inputs": {name: [0, 1] for name in INPUTS},
            "outputs": ["y"],
            "evaluate": {"split": "none"},
        }
        rows = ([*setting, value] for setting, value in zip(x.tolist(), y, strict=True))
        (self.path / "data.csv").write_text(format_csv([*INPUTS, "y"], rows))
        (self.path / "study.yaml").write_text(json.dumps(study))
        (self.path / "fit.h5").unlink(missing_ok=True)
        command = [AMSTUDY, "run", self.path / "study.yaml", "-o", self.path / "fit.h5"]
        subprocess.run(command, check=True, capture_output=True)
        return self

    def run(self, name, *options, stdin=""):
        """Returns the printed rows, or None if the command exits with status 1."""
        command = [AMSTUDY, name, self.path / "fit.h5", *options]
        process = subprocess.run(command, input=stdin, capture_output=True, text=True)
        assert process.returncode in (0, 1), process.stderr
        return None if process.returncode else list(csv.DictReader(io.StringIO(process.stdout)))

    def predict(self, x, *options):
        """Returns the values and the ends of their intervals, [3][row_count]."""
        rows = self.run("predict", "-", *options, stdin=format_csv(INPUTS, x.tolist()))
        return np.array([[float(row[name]) for row in rows] for name in ("y", "y_lo", "y_hi")])


def get_settings(rows):
    return np.array([[float(row[name]) for name in INPUTS] for row in rows])


def simulate_requirement(name, seeds):
    """`optimize --maximize a --require y<=LIMIT`, judged by the truth at its answer."""
    truth, study, answers = TRUTHS[name], Study(), []
    for seed in seeds:
        random = create_random(f"requirement {name}", seed)
        x = sample_latin_hypercube(truth.row_count, random)
        study.fit(x, truth.measure(x, random))
        if rows := study.run("optimize", "--maximize", "a", "--require", f"y<={truth.limit}"):
            answers.append(get_settings(rows)[0])
    probabilities = np.array([truth.compute_probability(answer) for answer in answers])
    return {
        "answered": len(answers) / len(seeds),
        "true probability": probabilities.mean(),
        "share under 0.5": np.mean(probabilities < 0.5),
        "mean a": np.mean([answer[0] for answer in answers]),
    }


def simulate_coverage(name, row_count, seeds, replicates=1, options=()):
    """Coverage overall and in the worst fifth of the predictions, and the error against `gp`."""
    truth, study, hits, errors, lowest = TRUTHS[name], Study(), [], [], math.inf
    for seed in seeds:
        random = create_random(f"coverage {name}", seed)
        x = np.repeat(sample_latin_hypercube(row_count, random), replicates, axis=0)
        new_x = random.random((200, len(INPUTS)))
        measured = truth.measure(new_x, random)
        value, lo, hi = study.fit(x, truth.measure(x, random)).predict(new_x, *options)
        default_value = study.predict(new_x, "--model", "gp")[0]
        hits.append(((lo <= measured) & (measured <= hi))[np.argsort(value)].reshape(5, -1))
        errors.append([np.sqrt(np.mean((v - measured) ** 2)) for v in (value, default_value)])
        lowest = min(lowest, lo.min())
    error, default_error = np.mean(errors, axis=0)
    return {
        "coverage": np.mean(hits),
        "worst fifth": np.mean(hits, axis=(0, 2)).min(),
        "RMSE over gp's": error / default_error,
        "lowest end": lowest,
    }


def simulate_typo(row_count, factor, seeds):
    """One measurement times `factor`: the rise in error elsewhere, and how often it is named."""
    truth = Truth(lambda a, b, c: 30 + 20 * a - 30 * (b - 0.5) ** 2, lambda a, b, c: 1, row_count)
    study, errors, named, false_alarms = Study(), [], 0, 0
    for seed in seeds:
        random = create_random("typo", seed)
        x, new_x = sample_latin_hypercube(row_count, random), random.random((200, len(INPUTS)))
        y, measured = truth.measure(x, random), truth.measure(new_x, random)
        clean = study.fit(x, y).predict(new_x)[0]
        false_alarms += bool(study.run("summary", "--table", "outliers"))
        y[0] *= factor
        spoilt = study.fit(x, y).predict(new_x)[0]
        named += "2" in [row["line"] for row in study.run("summary", "--table", "outliers")]
        errors.append([np.sqrt(np.mean((value - measured) ** 2)) for value in (clean, spoilt)])
    clean_error, spoilt_error = np.mean(errors, axis=0)
    return {
        "RMSE over the clean table's": spoilt_error / clean_error,
        "line named": named / len(seeds),
        "clean tables with an alarm": false_alarms / len(seeds),
    }


def simulate_signal(row_count, slope, seeds):
    """How often `optimize --maximize y` answers, for y = 10 + slope * a + N(0, 1)."""
    truth = Truth(lambda a, b, c: 10 + slope * a, lambda a, b, c: 1, row_count)
    study, answered = Study(), 0
    for seed in seeds:
        random = create_random("signal", seed)
        x = sample_latin_hypercube(row_count, random)
        answered += bool(study.fit(x, truth.measure(x, random)).run("optimize", "--maximize", "y"))
    return {"answered": answered / len(seeds)}


def simulate_failures(seeds, batch_count=6):
    """A campaign on a printer that fails wherever a > 2/3, while y still rises with a."""
    truth = Truth(lambda a, b, c: 20 + 15 * a - 20 * (b - 0.4) ** 2, lambda a, b, c: 0.5, 8)
    study, late_failures, finals = Study(), [], []
    for seed in seeds:
        random = create_random("failures", seed)
        x, y = np.empty((0, len(INPUTS))), []
        batch = sample_latin_hypercube(truth.row_count, random)
        for index in range(batch_count + 1):
            fails = batch[:, 0] > 2 / 3
            if index > 3:
                late_failures.extend(fails)
            measured = truth.measure(batch, random)
            y += ["failed" if f else value for f, value in zip(fails, measured, strict=True)]
            x = np.vstack([x, batch])
            study.fit(x, y)
            if index < batch_count:
                batch = get_settings(study.run("suggest", "-n", "4", "--maximize", "y"))
        rows = study.run("optimize", "--maximize", "y")
        finals.append(get_settings(rows)[0, 0] if rows else math.nan)
    return {
        "failures after the third batch": np.mean(late_failures),
        "final answer prints": np.mean(np.array(finals) <= 2 / 3),
        "its mean a": np.nanmean(finals),
    }


def list_cases(seeds):
    """Returns {table: {row title: function that computes the row}}."""
    forest = ("--model", "forest")
    return {
        "requirements": {n: lambda n=n: simulate_requirement(n, seeds) for n in TRUTHS},
        "coverage": {
            f"{name}, {count} rows": lambda n=name, c=count: simulate_coverage(n, c, seeds)
            for name in TRUTHS
            for count in (6, 12, 24)
        }
        | {
            "forest, 12 settings x 3": lambda: simulate_coverage("curved", 12, seeds, 3, forest),
            "default, 12 settings x 3": lambda: simulate_coverage("curved", 12, seeds, 3),
        },
        "typos": {
            f"{count} rows, x {factor}": lambda c=count, f=factor: simulate_typo(c, f, seeds)
            for count in (10, 20)
            for factor in (10, 0.1)
        },
        "signal": {
            f"{count} rows, slope {slope}": lambda c=count, s=slope: simulate_signal(c, s, seeds)
            for count in (12, 24)
            for slope in (0, 4)
        },
        "failures": {"a third of the range": lambda: simulate_failures(seeds)},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*")
    parser.add_argument("--seeds", type=parse_seeds, default=range(200, 400))
    parser.add_argument("--rows", default="", help="only the rows whose title contains this")
    arguments = parser.parse_args()
    for table, cases in list_cases(arguments.seeds).items():
        titles = [title for title in cases if arguments.rows in title]
        if arguments.tables and table not in arguments.tables:
            continue
        for index, title in enumerate(titles):
            figures = cases[title]()
            if index == 0:
                print(f"\n| {table} | {' | '.join(figures)} |\n|---|{'---|' * len(figures)}")
            print(f"| {title} | {' | '.join(f'{v:.3g}' for v in figures.values())} |", flush=True)


if __name__ == "__main__":
    main()
