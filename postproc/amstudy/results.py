"""The one reader of a results file, of format 1 or 2."""

import csv
import io
import os
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from .errors import DamagedFileError
from .program import (
    BadInputError,
    Cell,
    NoModelError,
    Output,
    Table,
    decode_text,
    run_command,
    run_program,
)

Array = NDArray[np.float64]

TEST_ROLE = 2  # in /splits/roles
TASK_DONE = 1  # in the last two bits of a seal
SOBOL_SAMPLE_COUNT = 1024  # enough for a bar chart, which shows the sampling error
SUCCESS_OUTPUT = "success_probability"


@dataclass(frozen=True)
class Column:
    index: int
    name: str
    title: str
    unit: str
    kind: str

    @property
    def display_unit(self) -> str:
        return "fraction" if self.unit == "1" else self.unit

    @property
    def label(self) -> str:
        return f"{self.title} ({self.display_unit})" if self.unit else self.title

    def append_unit(self, text: str) -> str:
        return text if self.unit in ("", "1") else f"{text} {self.unit}"

    @property
    def header(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit not in ("", "1") else self.name


@dataclass(frozen=True)
class Trial:
    """One model's predictions on one split; arrays are [test_row_count][output_count]."""

    split: int
    size: int
    repeat: int
    rows: NDArray[np.intp]
    value: Array
    lo: Array
    hi: Array


def get_numbers(table: Table, name: str) -> Array:
    return np.array([row[name] for row in table], dtype=float)


def parse_numbers(cells: Sequence[str]) -> Array:
    return np.array([float(cell or "nan") for cell in cells])


def format_settings(cells: Mapping[Column, Iterable[Cell]]) -> str:
    """Returns the CSV text of the settings whose `cells` are given by input."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(column.header for column in cells)
    writer.writerows(zip(*cells.values(), strict=True))
    return text.getvalue()


def compute_concurrently(*properties: tuple[object, str]) -> None:
    """Fills each cached property, an (owner, name) pair. A failure recurs where it is read."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0)) + 1) as pool:
        for owner, name in properties:
            pool.submit(getattr, owner, name)


class DatasetReader:
    """Reads the datasets of an HDF5 file, and reports an unreadable one as damage."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()

    @cached_property
    def file(self) -> h5py.File:
        return h5py.File(self.path, "r", locking=False)

    def close_file(self) -> None:
        """Closes the file until it is next read, as before a fork."""
        self.file.close()
        del self.file

    @contextmanager
    def open_dataset(self, name: str) -> Iterator[h5py.Dataset]:
        try:
            yield self.file[name]
        except (KeyError, OSError, RuntimeError, TypeError, ValueError) as error:
            message = f"{self.path} is damaged: cannot read /{name}: {error}"
            raise DamagedFileError(message) from error

    def read_dataset(self, name: str) -> Any:
        with self.open_dataset(name) as dataset:
            return dataset[()]

    def read_texts(self, name: str) -> list[str]:
        return [decode_text(raw) for raw in self.read_dataset(name).ravel()]

    def read_parameter(self, dataset: str, name: str) -> float:
        """Returns the physics parameter `name` from the YAML text in `dataset`, or NaN."""
        match = re.search(rf"(?m)^ *{name}:\s+value: ([-+.e\d]+)$", self.read_texts(dataset)[0])
        return float(match[1]) if match else np.nan


class Results(DatasetReader):
    """The first `target_row_count` rows of `x` and `y` are the user's; the rest are related."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.progress = self.summarize("progress")  # the program verifies the file first
        self.finished = not get_numbers(self.progress, "pending").any()
        self.process = self.read_texts("study/process")[0]
        self.simulated = self.read_texts("study/origin")[0] == "simulated"
        self.models = self.read_texts("study/models")
        self.x: Array = self.read_dataset("data/settings")
        self.y: Array = self.read_dataset("data/measurements")
        self.target_row_count = len(self.read_dataset("data/groups"))
        self.target_x, self.target_y = (a[: self.target_row_count] for a in (self.x, self.y))
        self.ranges: Array = self.read_dataset("study/ranges")
        self.inputs = self.read_columns("data/settings", 0)
        self.outputs = self.read_columns("data/measurements", len(self.inputs))
        codes = self.read_dataset("data/labels/codes").ravel()
        self.lines = self.read_optional("data/lines", np.zeros(len(self.x))).ravel()
        self.pending_x: Array = self.read_optional("data/pending", self.x[:0])
        self.labels = dict(zip(codes, self.read_texts("data/labels/texts"), strict=True))

    def read_columns(self, name: str, offset: int) -> list[Column]:
        """`offset` is the index of the dataset's first column in /study/titles."""
        titles, kinds = self.read_texts("study/titles"), self.read_texts("study/kinds")
        with self.open_dataset(name) as dataset:
            units = [decode_text(raw) for raw in dataset.attrs["units"]]
        return [
            Column(i, column_name, titles[offset + i], units[i], kinds[offset + i])
            for i, column_name in enumerate(self.read_texts(f"{name}_columns"))
        ]

    def read_field(self, table: str, name: str) -> Array:
        """Returns the field `name` of each task in `table`, with NaN unless the task is done."""
        done = self.read_dataset(f"{table}/seal") & 3 == TASK_DONE  # first: a run may be writing
        values: Array = self.read_dataset(f"{table}/{name}")
        values[~done] = np.nan
        return values

    def read_trials(self, model: str) -> list[Trial]:
        if model not in self.models or not len(self.roles):
            return []
        table = f"trials/{self.models.index(model)}"
        fields = [self.read_field(table, name) for name in ("value", "lo", "hi")]
        trials = []
        for split, (size, repeat, _) in enumerate(self.read_dataset("splits/index")):
            rows = np.flatnonzero(self.roles[split] == TEST_ROLE)
            value, lo, hi = (field[split, : len(rows)] for field in fields)
            if not np.isnan(value).all():
                trials.append(Trial(split, int(size), int(repeat), rows, value, lo, hi))
        return trials

    def read_held_out(self, model: str) -> Array:
        """Returns [value, lo, hi][target row][output], from each row's first full-size test."""
        fields = np.full((3, *self.target_y.shape), np.nan)
        for trial in reversed(self.read_trials(model)):
            if trial.size == self.train_sizes[-1]:
                fields[:, trial.rows] = trial.value, trial.lo, trial.hi
        return fields

    def read_losses(self) -> dict[str, Array]:
        """Returns the final fit's training loss by epoch, for each model that has one."""
        curves = (self.read_field(f"models/{i}", "loss")[0] for i in range(len(self.models)))
        pairs = zip(self.models, (curve[~np.isnan(curve)] for curve in curves), strict=True)
        return {model: curve for model, curve in pairs if len(curve)}

    def read_design(self) -> tuple[Array, dict[str, Array]]:
        """Returns the design's settings and simulated responses; both are empty without one."""
        if "design" not in self.file:
            return self.x[:0], {}
        names = self.read_texts("design/labels/responses_columns")
        responses = self.read_field("design/labels", "responses").T
        return self.read_dataset("design/settings"), dict(zip(names, responses, strict=True))

    def summarize(self, table: str) -> Table:
        return run_command("summary", self.path, "--table", table)

    def simulate(self, setting: Array, *options: str) -> Table:
        """Returns no rows if the process has no physics, or does not offer `options`."""
        known = (c for c in self.inputs if not np.isnan(setting[c.index]))
        text = format_settings({c: [self.get_cell(c, setting[c.index])] for c in known})
        try:
            return run_command("simulate", self.path, "-", *options, stdin=text, texts=())
        except BadInputError:
            return []

    def sort_by_typicality(self) -> Array:
        """Returns the user's rows, or else design points, nearest to their median first."""
        rows = self.target_x if self.target_row_count else self.read_design()[0][:2000]
        known = np.nan_to_num(rows)
        distance = np.abs(known - np.median(known, 0)) / np.maximum(np.ptp(known, axis=0), 1e-300)
        rows = rows[np.argsort(distance.sum(1), kind="stable")]
        rows[:, np.isnan(self.ranges[0]) & [c.kind != "label" for c in self.inputs]] = np.nan
        return rows

    def read_optional(self, name: str, default: Array) -> Any:
        """Returns `default` if the file lacks the dataset, as one of format 1 may."""
        return self.read_dataset(name) if name in self.file else default

    def is_binary(self, output: Column) -> bool:
        values = self.target_y[:, output.index]
        return {0, 1} >= set(values[~np.isnan(values)]) != set()

    def get_cell(self, column: Column, value: float) -> Cell:
        return self.labels.get(value, "") if column.kind == "label" else float(value)

    def get_varied_inputs(self, kinds: Container[str] = ("real", "count")) -> list[Column]:
        low, high = self.ranges
        return [c for c in self.inputs if c.kind in kinds and low[c.index] < high[c.index]]

    def find_inputs(self, *names: str) -> list[int]:
        """Returns the index of each of `names`, or an empty list unless all are inputs."""
        indices = {column.name: column.index for column in self.inputs}
        return [indices[name] for name in names] if indices.keys() >= set(names) else []

    def describe_column(self, name: str) -> Column:
        """Returns the input or output `name`, or a description of another column of the program."""
        title, unit = ("Build rate", "mm³/s") if name == "build_rate_mm3_s" else (name, "")
        matches = (column for column in self.inputs + self.outputs if column.name == name)
        return next(matches, Column(-1, name, title, unit, "real"))

    def get_scores(self, model: Cell) -> Table:
        """Returns the leaderboard rows of `model`, by ascending training size."""
        return [row for row in self.leaderboard if row["model"] == model]

    def get_trusted_model(self, output: Column) -> str:
        """Returns the model to trust, or the best so far while the study runs; "" if none."""
        return str(self.trust[output.index]["model"]) if self.trust else [*self.ranking, ""][0]

    @cached_property
    def roles(self) -> Any:
        return self.read_dataset("splits/roles")

    @cached_property
    def leaderboard(self) -> Table:
        return self.summarize("leaderboard")

    @cached_property
    def findings(self) -> Table:
        return self.summarize("findings")

    @cached_property
    def trust(self) -> Table:
        """A row per output; empty until the study is finished."""
        return self.summarize("trust") if self.finished and self.target_row_count else []

    @cached_property
    def outliers(self) -> Table:
        return self.summarize("outliers") if self.finished and self.target_row_count else []

    @cached_property
    def failed_rows(self) -> NDArray[np.bool_]:
        """Marks the user's rows whose print failed."""
        indices = [c.index for c in self.outputs if c.name == SUCCESS_OUTPUT]
        return (self.target_y[:, indices] == 0).any(1)

    @cached_property
    def effects(self) -> Table:
        return self.summarize("effects") if self.finished else []

    @cached_property
    def contrasts(self) -> Table:
        return self.summarize("contrasts") if self.finished else []

    @cached_property
    def sensitivity_output(self) -> Output:
        return run_program("sensitivity", self.path, f"--count={SOBOL_SAMPLE_COUNT}")

    @cached_property
    def sensitivity(self) -> Table:
        applies = self.finished and len(self.get_varied_inputs(["real", "count", "label"])) > 1
        try:
            return self.sensitivity_output.parse_rows() if applies else []
        except NoModelError:
            return []

    @cached_property
    def train_sizes(self) -> list[int]:
        return sorted({int(size) for size in get_numbers(self.leaderboard, "train_size")})

    @cached_property
    def ranking(self) -> list[str]:
        """The models that the program has ranked, in its order."""
        by_rank = {row["rank"]: row["model"] for row in self.leaderboard}
        return [str(by_rank[rank]) for rank in range(1, len(by_rank) + 1) if rank in by_rank]
