"""Runs the amstudy program, which does all the computing, and parses its tables."""

import csv
import io
import os
import re
import shutil
import subprocess
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path

from .errors import PostprocessError

Cell = float | str
Table = list[dict[str, Cell]]

TEXT_COLUMNS = {"model", "output", "input", "name", "unit", "remark", "reason", "first_failure"}
TEXT_COLUMNS |= {"label", "reference"}
BAD_INPUT_STATUS = 2


class BadInputError(PostprocessError):
    """The program rejected its arguments or its input."""


class NoModelError(BadInputError):
    """No model can predict the settings, as when they change an input that has never varied."""


def decode_text(raw: bytes) -> str:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace")


def find_program() -> str:
    built = Path(__file__).resolve().parents[2] / "build" / "amstudy"
    program = os.environ.get("AMSTUDY") or shutil.which(str(built)) or shutil.which("amstudy")
    if not program:
        raise PostprocessError("cannot find amstudy; put it on the PATH, or name it in $AMSTUDY")
    return program


def parse_text(cell: str) -> str:
    """Removes the apostrophe that keeps a spreadsheet from evaluating `cell`."""
    return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell


def parse_cell(cell: str) -> Cell:
    try:
        return float(cell or "nan")
    except ValueError:
        return parse_text(cell)


@dataclass(frozen=True)
class Output:
    """What one command printed."""

    status: int
    text: str
    notes: list[str]  # the messages on standard error

    @property
    def message(self) -> str:
        """The last note, which is the error of a command that failed."""
        return self.notes[-1] if self.notes else f"amstudy exited with status {self.status}"

    def read_records(self) -> list[list[str]]:
        if not self.text:
            raise PostprocessError(self.message)
        return list(csv.reader(io.StringIO(self.text)))

    def parse_rows(self, texts: Container[str] = TEXT_COLUMNS) -> Table:
        """The columns in `texts` are not parsed as numbers."""
        header, *records = self.read_records()
        names = list(map(parse_text, header))
        return [
            {
                name: parse_text(cell) if name in texts else parse_cell(cell)
                for name, cell in zip(names, record, strict=True)
            }
            for record in records
        ]

    def split_columns(self) -> dict[str, Sequence[str]]:
        """Returns the unparsed cells by column, which is faster than parse_rows on large tables."""
        return {parse_text(cells[0]): cells[1:] for cells in zip(*self.read_records(), strict=True)}


def run_program(command: str, *arguments: str | Path, stdin: str = "") -> Output:
    """Raises BadInputError on status 2. Any other exit status is the caller's to check."""
    process = subprocess.run(
        [find_program(), command, *arguments],
        input=stdin.encode(),
        capture_output=True,
        env={"OPENBLAS_NUM_THREADS": "1", **os.environ},  # idle BLAS threads would spin
    )
    if process.returncode < 0:
        raise PostprocessError(f"amstudy {command} was ended by signal {-process.returncode}")
    notes = re.split(r"(?m)^amstudy: ", decode_text(process.stderr))
    output = Output(
        process.returncode,
        "".join(map(decode_text, process.stdout.splitlines(keepends=True))),
        [note.strip() for note in notes if note.strip()],
    )
    if output.status == BAD_INPUT_STATUS:
        has_no_model = output.message.startswith("no model can predict")
        raise (NoModelError if has_no_model else BadInputError)(output.message)
    return output


def run_command(
    command: str, *arguments: str | Path, stdin: str = "", texts: Container[str] = TEXT_COLUMNS
) -> Table:
    """Returns the table that `command` prints. The columns in `texts` are not parsed as numbers."""
    return run_program(command, *arguments, stdin=stdin).parse_rows(texts)
