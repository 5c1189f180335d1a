"""Solves the problems of campaigns.py through amstudy's command line, and prints Markdown tables.

Each peer's column is paired with ours by seed, over the seeds that peer_botorch.py has cached. It
gives the peer's mean, then ours minus the peer's with the standard error of that difference. Our
results are cached under a hash of the program and the --set options.
"""

import argparse
import csv
import hashlib
import io
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import campaigns
import numpy as np

PEERS = ("botorch", "botorch_full", "extra_trees", "random")
COMPUTED_OBJECTIVES = {"build_rate"}  # amstudy derives these from the inputs


class CommandError(Exception):
    pass


def run_amstudy(*arguments, stdin=""):
    """Returns the rows of the CSV that the command prints."""
    command = [campaigns.AMSTUDY, *map(str, arguments)]
    process = subprocess.run(command, input=stdin, capture_output=True, text=True)
    if process.returncode != 0:
        raise CommandError(f"{arguments[0]} exited {process.returncode}: {process.stderr.strip()}")
    return list(csv.DictReader(io.StringIO(process.stdout)))


def extract_columns(rows, names):
    return np.array([[float(row[name]) for name in names] for row in rows])


def format_rows(space, x, **outputs):
    rows = np.column_stack([x, *outputs.values()]).tolist()
    header = [*space.inputs, *outputs, *space.constants]
    return campaigns.format_csv(header, ([*row, *space.constants.values()] for row in rows))


class AmstudyMethod:
    def __init__(self, directory, assignments, seed):
        self.directory, self.seed = directory, seed
        self.options = [word for assignment in assignments for word in ("--set", assignment)]

    def fit_study(self, space, x, y):
        """Returns the path of a results file with the process's default models."""
        columns = zip(space.objectives, y.T, strict=True)
        outputs = {name: column for name, column in columns if name not in COMPUTED_OBJECTIVES}
        study = {
            "process": space.process,
            "seed": self.seed,
            "data": {"file": "data.csv"},
            "inputs": space.inputs,
            "outputs": list(outputs),
            "evaluate": {"split": "none"},
        }
        (self.directory / "data.csv").write_text(format_rows(space, x, **outputs))
        (self.directory / "study.yaml").write_text(json.dumps(study))
        results = self.directory / "fit.h5"
        results.unlink(missing_ok=True)
        run_amstudy("run", self.directory / "study.yaml", "-o", results, *self.options)
        return results

    def predict(self, space, x, y, new_x):
        results, name = self.fit_study(space, x, y), next(iter(space.objectives))
        rows = run_amstudy("predict", results, "-", stdin=format_rows(space, new_x))
        value, *interval = extract_columns(rows, [name, f"{name}_lo", f"{name}_hi"]).T
        return value, interval

    def suggest_batch(self, space, x, y, count, options=()):
        for name, sign in space.objectives.items():
            options = [*options, "--maximize" if sign > 0 else "--minimize", name]
        rows = run_amstudy("suggest", self.fit_study(space, x, y), "-n", count, *options)
        return extract_columns(rows, space.inputs)

    def select_candidates(self, space, x, y, candidates, count):
        path = self.directory / "candidates.csv"
        path.write_text(format_rows(space, candidates))
        batch = self.suggest_batch(space, x, y, count, ["--candidates", path])
        offsets = (batch[:, None] - candidates) / np.ptp(space.bounds, axis=0)
        return np.abs(offsets).sum(axis=2).argmin(axis=1)


def compute_standard_error(values):
    return np.std(values, ddof=1) / np.sqrt(len(values)) if len(values) > 1 else np.nan


def average_by_seed(problems, method_name, seeds, metric):
    """Returns {seed: mean of `metric` over `problems`}, for the seeds that all have cached."""
    means = {}
    for seed in seeds:
        paths = [campaigns.get_result_path(problem, method_name, seed) for problem in problems]
        if all(path.exists() for path in paths):
            values = [json.loads(path.read_text()).get(metric) for path in paths]
            if None not in values:
                means[seed] = np.mean(values)
    return means


def format_comparison(ours, peer):
    seeds = [seed for seed in ours if seed in peer]
    if not seeds:
        return ""
    own_values, peer_values = np.array([[ours[seed], peer[seed]] for seed in seeds]).T
    difference = own_values - peer_values
    text = (
        f"{peer_values.mean():.3g} ({difference.mean():+.3g} ± "
        f"{compute_standard_error(difference):.2g}; {own_values.sum() / peer_values.sum():.2f}×)"
    )
    return text if len(seeds) == len(ours) else f"{text}, {len(seeds)} seeds"


def print_table(group, problems, method_name, seeds, metric):
    """Prints a row for each problem, and their mean where `metric` has one scale in all."""
    selections = {problem.partition("/")[2]: [problem] for problem in problems}
    if len(problems) > 1 and group.startswith(("predict", "batch")):
        selections["mean"] = problems
    rows = [[f"{group}: {metric}", "Seeds", "amstudy", *PEERS]]
    for title, selection in selections.items():
        if ours := average_by_seed(selection, method_name, seeds, metric):
            values = list(ours.values())
            mean = f"{np.mean(values):.3g} ± {compute_standard_error(values):.2g}"
            peers = (average_by_seed(selection, peer, seeds, metric) for peer in PEERS)
            rows.append([title, str(len(ours)), mean, *(format_comparison(ours, p) for p in peers)])
    columns = [[head, "---", *cells] for head, *cells in zip(*rows, strict=True) if any(cells)]
    print()
    for row in zip(*columns, strict=True):
        print("|", " | ".join(row), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", help="name prefixes, such as batch4; default: all")
    parser.add_argument("--seeds", type=campaigns.parse_seeds, default=campaigns.REPORTED_SEEDS)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    groups = defaultdict(list)
    for problem in campaigns.select_problems(options.problems):
        groups[problem.partition("/")[0]].append(problem)
    if not groups:
        parser.error(f"no problem matches; there are: {', '.join(campaigns.PROBLEMS)}")
    digest = hashlib.sha256(campaigns.AMSTUDY.read_bytes() + repr(options.set).encode())
    method_name = f"amstudy-{digest.hexdigest()[:12]}"
    failure_count = 0
    with tempfile.TemporaryDirectory() as directory:
        create_method = partial(AmstudyMethod, Path(directory), options.set)
        for group, problems in groups.items():
            metrics = {}
            for problem in problems:
                for seed in campaigns.select_seeds(problem, options.seeds):
                    try:
                        metrics = campaigns.solve_problem(problem, method_name, create_method, seed)
                    except CommandError as error:
                        failure_count += 1
                        print(f"{problem}, seed {seed}: {error}", file=sys.stderr)
            for metric in metrics:
                print_table(group, problems, method_name, options.seeds, metric)
    if failure_count:
        sys.exit(f"{failure_count} runs failed, and are missing from the tables")


if __name__ == "__main__":
    main()
