"""The Python API. Keywords are the options of the command of the same name."""

import os
import shutil
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from .commands import Command, PathLike, TableSource, format_options
from .errors import PostprocessError
from .exceptions import AmstudyError, InputError, NoSolutionError
from .files import write_atomically
from .library import PACKAGE_DIRECTORY, Status, find_native_directory, warn_caller
from .predictor import Predictor

Names = str | Sequence[str] | None
Assignments = Mapping[str, float | str] | Names

STUDY_SUFFIXES = (".yaml", ".yml")
# With these, a child of an MPI rank would try to join the rank's job.
LAUNCHER_VARIABLE_PREFIXES = ("OMPI_", "PMIX_", "PMI_", "SLURM_STEP_")
REPORT_SCRIPT = (
    "import sys; sys.path.insert(0, sys.argv.pop(1)); "
    "from amstudy.report import main; sys.exit(main())"
)


def run_command(
    command: Command, *arguments: str, failure_type: type[AmstudyError] = AmstudyError
) -> pd.DataFrame:
    """Returns the command's table, which is empty if it prints none."""
    table, outcome = command.execute(*arguments)
    outcome.check_status(failure_type)
    return pd.DataFrame() if table is None else table


def restore_given_columns(table: pd.DataFrame, settings: pd.DataFrame) -> pd.DataFrame:
    """Gives `table` the index and the cells of `settings`, which lose their types in CSV."""
    if len(table) != len(settings):  # the reader skips blank rows
        return table
    table.index = settings.index
    for name, column in settings.items():
        target = (
            f"given_{name}"
            if f"given_{name}" in table.columns.difference(settings.columns)
            else name
        )
        if list(table.columns).count(target) == 1 and column.notna().any():
            table[target] = column.array.copy()
    return table


def get_file_version(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def remove_directory(directory: Path, owner_pid: int) -> None:
    if os.getpid() == owner_pid:  # a forked child inherits the finalizer
        shutil.rmtree(directory, ignore_errors=True)


class Fit:
    """A fitted study, from `amstudy.fit` or `amstudy.load`."""

    def __init__(self, path: PathLike) -> None:
        self._path = Path(path).absolute()
        self._predictor = Predictor(str(self._path))
        self._version = get_file_version(self._path)

    def __repr__(self) -> str:
        return f"<amstudy.Fit of {', '.join(self.outputs)}>"

    @property
    def inputs(self) -> tuple[str, ...]:
        return self._predictor.inputs

    @property
    def outputs(self) -> tuple[str, ...]:
        return self._predictor.outputs

    def _get_path(self) -> str:
        """Commands open the file again, so it must be the one that `predict` has open."""
        if not self._path.exists() or get_file_version(self._path) != self._version:
            raise InputError(f"{self._path} has changed since it was loaded; load it again")
        return str(self._path)

    def _search(self, name: str, candidates: TableSource | None, **options: object) -> pd.DataFrame:
        command = Command(name)
        path = None if candidates is None else command.add_table("candidates", candidates)
        arguments = format_options(candidates=path, **options)
        return run_command(command, self._get_path(), *arguments, failure_type=NoSolutionError)

    def predict(
        self,
        settings: TableSource,
        *,
        require: Names = None,
        tolerance: Assignments = None,
        model: str | None = None,
    ) -> pd.DataFrame:
        """Returns `settings` with each output, its 90% interval and `extrapolated`.

        With `require`, the column `probability` is that of meeting all requirements.
        """
        if isinstance(settings, pd.DataFrame) and require is None and tolerance is None:
            table = self._predictor.predict(settings, model)
            if table is not None:
                return table
        command = Command("predict")
        options = format_options(require=require, tolerance=tolerance, model=model)
        path = command.add_table("settings", settings)
        table, outcome = command.execute(self._get_path(), path, *options)
        if table is not None and table[list(self.outputs)].notna().any(axis=None):
            outcome.emit_notes()
            if outcome.status != Status.OK:  # the other rows are valid
                warn_caller(outcome.message)
        else:
            outcome.check_status()
        assert table is not None
        if isinstance(settings, pd.DataFrame):
            return restore_given_columns(table, settings)
        return table

    def optimize(
        self,
        count: int | None = None,
        *,
        maximize: Names = None,
        minimize: Names = None,
        target: Assignments = None,
        require: Names = None,
        probability: float | None = None,
        tolerance: Assignments = None,
        fix: Assignments = None,
        candidates: TableSource | None = None,
        model: str | None = None,
    ) -> pd.DataFrame:
        """Returns the best setting that meets `require`, or `count` rows of the Pareto front.

        Raises NoSolutionError if no setting qualifies, or the data shows no signal.
        """
        return self._search(
            "optimize",
            candidates,
            count=count,
            maximize=maximize,
            minimize=minimize,
            target=target,
            require=require,
            probability=probability,
            tolerance=tolerance,
            fix=fix,
            model=model,
        )

    def suggest(
        self,
        count: int,
        *,
        maximize: Names = None,
        minimize: Names = None,
        target: Assignments = None,
        require: Names = None,
        fix: Assignments = None,
        candidates: TableSource | None = None,
        model: str | None = None,
    ) -> pd.DataFrame:
        """Returns the next `count` settings to print, with the columns and units of the data."""
        return self._search(
            "suggest",
            candidates,
            count=count,
            maximize=maximize,
            minimize=minimize,
            target=target,
            require=require,
            fix=fix,
            model=model,
        )

    def sensitivity(
        self, count: int | None = None, *, fix: Assignments = None, model: str | None = None
    ) -> pd.DataFrame:
        """Returns the Sobol indices of each output and input, from `count` samples."""
        options = format_options(count=count, fix=fix, model=model)
        return run_command(Command("sensitivity"), self._get_path(), *options)

    def summary(self, table: str = "leaderboard") -> pd.DataFrame:
        """Returns a table of `amstudy summary`, such as "trust", "findings" or "outliers"."""
        return run_command(Command("summary"), self._get_path(), f"--table={table}")

    def report(self, path: PathLike, **options: Assignments | float) -> Path:
        """Writes the HTML report to `path`, and returns it. `options` are those of report.py.

        It runs in a child process, since it forks workers and configures Matplotlib.
        """
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(LAUNCHER_VARIABLE_PREFIXES)
        }
        process = subprocess.run(
            [
                sys.executable,
                "-P",
                "-c",
                REPORT_SCRIPT,
                str(PACKAGE_DIRECTORY.parent),
                self._get_path(),
            ]
            + format_options(output=os.fspath(path), **options),
            env={**environment, "AMSTUDY": str(find_native_directory() / "amstudy")},
            capture_output=True,
        )
        message = process.stderr.decode(errors="replace").split("report: ", 1)[-1].strip()
        if process.returncode == Status.BAD_INPUT:
            raise InputError(message)
        if not process.stdout:  # it prints the path once the page is written
            raise AmstudyError(message or f"the report ended with status {process.returncode}")
        if process.returncode != Status.OK:
            warn_caller(message)
        return Path(path)

    def save(self, path: PathLike) -> Path:
        """Writes the results file to `path`, and returns it. It replaces only a results file."""
        source, destination = Path(self._get_path()), Path(path)
        if destination.exists() and destination.samefile(source):
            return destination
        if destination.is_file() and destination.stat().st_size > 0:
            try:
                Predictor(str(destination))
            except AmstudyError as error:
                raise InputError(f"cannot replace {destination}: {error}") from None
        try:
            write_atomically(destination, source.read_bytes())
        except PostprocessError as error:
            raise AmstudyError(str(error)) from error
        return destination


def fit(source: TableSource, /, **keys: object) -> Fit:
    """Fits and scores a study, as `amstudy run` does. `Fit.save` keeps the result.

    `source` is the measurements, as a DataFrame or a CSV file's path; or a YAML study file's path.
    `keys` are study keys, as in process="lpbf" and inputs={"laser_power_w": [100, 400]}. A
    DataFrame may stand for any CSV file in them. Relative paths start at the current directory.
    """
    command = Command("run")
    if isinstance(source, pd.DataFrame) or not os.fspath(source).lower().endswith(STUDY_SUFFIXES):
        data_keys = keys.get("data", {})
        if not isinstance(data_keys, Mapping) or "file" in data_keys:
            raise InputError("`data` must be a mapping without `file`, which is the first argument")
        study: dict[str, object] = {
            **keys,
            "data": {"file": command.add_table("data", source), **data_keys},
        }
        arguments = [command.add_file("study", command.format_yaml(study))]
    else:
        arguments = [command.add_table("study", source), *command.format_assignments(keys)]
    directory = Path(tempfile.mkdtemp(prefix="amstudy-"))
    try:
        run_command(command, *arguments, f"--output={directory / 'fit.h5'}")
        result = Fit(directory / "fit.h5")
    except BaseException:
        shutil.rmtree(directory)
        raise
    weakref.finalize(result, remove_directory, directory, os.getpid())
    return result


def load(path: PathLike) -> Fit:
    """Opens a results file, from `Fit.save` or `amstudy run`."""
    return Fit(path)


def analyze(
    path: PathLike, table: str = "summary", *, output: PathLike | None = None, **keys: object
) -> pd.DataFrame:
    """Simulates the welds of the G-code file `path`, and returns one table of `amstudy analyze`.

    `keys` are those of `--set`, as in physics={"material": "petg"}. `output` names an HDF5 file.
    """
    command = Command("analyze")
    options = format_options(table=table, output=None if output is None else os.fspath(output))
    part_path = command.add_table("part", path)
    return run_command(command, part_path, *options, *command.format_assignments(keys))
