"""Write a table of a results file as CSV. Without a table's name, list the tables."""

import argparse
import csv
import math
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import repeat
from pathlib import Path

import numpy as np

from .errors import exit_on_error
from .program import Cell, Table
from .results import Array, Column, Results

Field = Cell | Array | Sequence[Cell]  # one cell for every row, or a cell for each
Blocks = Iterator[Sequence[Field]]  # a table comes in blocks of rows, each a list of its columns
ROLES = ["unused", "train", "test", "related"]


def list_table(table: Table) -> Blocks:
    if table:
        yield list(table[0])
    for row in table:
        yield list(row.values())


def get_setting_fields(results: Results, x: Array) -> list[Field]:
    def get_field(c: Column) -> Field:
        values = x[:, c.index]
        return [results.get_cell(c, value) for value in values] if c.kind == "label" else values

    return [get_field(c) for c in results.inputs]


def number_rows(count: int) -> Array:
    return np.arange(1, 1 + count, dtype=float)


def list_data(results: Results) -> Blocks:
    yield ["row", "role", *(c.name for c in results.inputs + results.outputs)]
    roles = ["data"] * results.target_row_count + ["related"] * (
        len(results.x) - results.target_row_count
    )
    yield [number_rows(len(roles)), roles, *get_setting_fields(results, results.x), *results.y.T]


def list_design(results: Results) -> Blocks:
    x, responses = results.read_design()
    yield [*(c.name for c in results.inputs), *responses]
    yield [*get_setting_fields(results, x), *responses.values()]


def list_splits(results: Results) -> Blocks:
    yield ["split", "train_size", "repeat", "fold", "row", "role"]
    for split, index in enumerate(results.read_dataset("splits/index")):
        roles = [ROLES[role] for role in results.roles[split].astype(int)]
        yield [split, *index, number_rows(len(roles)), roles]


def list_predictions(results: Results) -> Blocks:
    trial_columns = ["model", "split", "train_size", "repeat"]
    yield [*trial_columns, "row", "output", "measured", "predicted", "lo", "hi"]
    names = [c.name for c in results.outputs]
    for model in results.models:
        for trial in results.read_trials(model):
            trial_fields: list[Field] = [model, trial.split, trial.size, trial.repeat]
            values = (f.ravel() for f in (results.y[trial.rows], trial.value, trial.lo, trial.hi))
            yield [
                *trial_fields,
                np.repeat(trial.rows + 1, len(names)),
                names * len(trial.rows),
                *values,
            ]


def list_scores(results: Results) -> Blocks:
    if "scores" not in results.file:
        return
    yield ["model", "train_size", "repeat", *results.read_texts("scores/0/value_columns")]
    for index, model in enumerate(results.models):
        for repeat_index, by_size in enumerate(results.read_field(f"scores/{index}", "value")):
            yield [model, results.train_sizes, repeat_index, *by_size.T]


def list_losses(results: Results) -> Blocks:
    yield ["model", "epoch", "loss"]
    for model, curve in results.read_losses().items():
        yield [model, number_rows(len(curve)), curve]


TABLES: dict[str, tuple[str, Callable[[Results], Blocks]]] = {
    "leaderboard": ("mean scores by model and training size", lambda r: list_table(r.leaderboard)),
    "scores": ("the scores of each repeat", list_scores),
    "predictions": ("every prediction of a tested row", list_predictions),
    "trust": ("the model to trust for each output", lambda r: list_table(r.trust)),
    "findings": ("calibrated parameters and other findings", lambda r: list_table(r.findings)),
    "sensitivity": ("Sobol indices", lambda r: list_table(r.sensitivity)),
    "data": ("the rows, in the study's units", list_data),
    "design": ("the design's settings, and the physics on them", list_design),
    "splits": ("each row's role in each split", list_splits),
    "losses": ("the final networks' training loss", list_losses),
    "progress": ("tasks done, failed and pending", lambda r: list_table(r.progress)),
}


def format_number(number: float) -> str:
    return "" if math.isnan(number) else repr(number).removesuffix(".0")


def format_cell(cell: Cell) -> str:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(cell, str):
        return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
    return format_number(float(cell))


def format_field(field: Field, count: int) -> Iterator[str]:
    if isinstance(field, (str, int, float)):
        return repeat(format_cell(field), count)
    if isinstance(field, np.ndarray):  # its buffer yields Python's own floats, which are faster
        return map(format_number, field.astype(float).data)
    return map(cache(format_cell), field)


def format_block(block: Sequence[Field]) -> Iterator[tuple[str, ...]]:
    count = max((len(f) for f in block if not isinstance(f, (str, int, float))), default=1)
    return zip(*(format_field(field, count) for field in block), strict=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="export", description=__doc__)
    parser.add_argument("results", type=Path, metavar="OUT.h5")
    parser.add_argument("table", nargs="?", choices=TABLES, metavar="TABLE")
    arguments = parser.parse_args()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # Closing the stream flushes it, so that exit_on_error also sees a failure of the last write.
    with exit_on_error(parser), open(1, "w", encoding="utf-8", closefd=False) as output:
        results = Results(arguments.results)
        if not arguments.table:
            output.writelines(f"{name:12} {summary}\n" for name, (summary, _) in TABLES.items())
            return 0
        writer = csv.writer(output, lineterminator="\n")
        for block in TABLES[arguments.table][1](results):
            writer.writerows(format_block(block))
    if results.simulated:
        print("export: this study's data is simulated, not measured", file=sys.stderr)
    return 0
