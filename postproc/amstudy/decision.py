"""The answers of `domain`, `optimize` and `suggest` to the objectives and requirements."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from .errors import PostprocessError
from .program import NoModelError, Output, Table, run_program
from .results import Column, Results, format_settings

DEFAULT_PROBABILITY = 0.9  # as in `optimize`
DEFAULT_SUGGESTION_COUNT = 4
DOMAIN_VALUE_COUNT = 49
NOTES_SHOWN_ELSEWHERE = re.compile(r" comes from |is simulated, not|where the other rows predict")


@dataclass(frozen=True)
class Problem:
    """Each field holds the values of the `optimize` option of that name."""

    maximize: Sequence[str] = ()
    minimize: Sequence[str] = ()
    target: Sequence[str] = ()
    require: Sequence[str] = ()
    fix: Sequence[str] = ()
    tolerance: Sequence[str] = ()
    probability: float = DEFAULT_PROBABILITY
    count: int = DEFAULT_SUGGESTION_COUNT  # of next prints

    @property
    def objectives(self) -> list[tuple[str, str]]:
        """(option, value) pairs."""
        options = "maximize", "minimize", "target"
        return [(option, value) for option in options for value in getattr(self, option)]

    def format_options(self, *names: str) -> list[str]:
        return [f"--{name}={value}" for name in names for value in getattr(self, name)]


@dataclass(frozen=True)
class DomainInput:
    column: Column
    role: str  # free, held or solved
    scale: str  # linear, log or label
    values: list[str]  # as the program prints them; numbers ascend


@dataclass(frozen=True)
class Answer:
    rows: Table
    notes: list[str]  # those that are specific to the command
    failure: str = ""  # why there are no rows
    text: str = ""  # as the command printed it


class Decision:
    """Runs each command when its answer is first read. The study must be finished."""

    def __init__(self, results: Results, problem: Problem) -> None:
        self.results, self.problem = results, problem
        self.label_names = {column.name for column in results.inputs if column.kind == "label"}

    @property
    def has_probabilities(self) -> bool:
        """False for a sweep, whose `probability` only says whether the physics meets the rules."""
        return self.results.target_row_count > 0

    def describe_confidence(self) -> str:
        if not self.has_probabilities:
            return "in the simulation"
        return f"with at least {100 * self.problem.probability:g}% probability"

    def run_domain(self, *arguments: str, stdin: str = "") -> Output:
        options = self.problem.format_options("fix")
        return run_program("domain", self.results.path, *arguments, *options, stdin=stdin)

    def run_predict(self, settings: str) -> Output:
        options = (
            self.problem.format_options("require", "tolerance") if self.problem.require else []
        )
        return run_program("predict", self.results.path, "-", *options, stdin=settings)

    def run_search(self, command: str, *arguments: str) -> tuple[Output, list[str]]:
        options = self.problem.format_options("maximize", "minimize", "target", "require", "fix")
        output = run_program(command, self.results.path, *options, *arguments)
        return output, self.select_own_notes(output)

    def select_own_notes(self, output: Output) -> list[str]:
        """Leaves out the notes that every command prints."""
        return [note for note in output.notes if note not in self.domain_output.notes]

    @cached_property
    def domain_output(self) -> Output:
        return self.run_domain(f"--count={DOMAIN_VALUE_COUNT}")

    @cached_property
    def domain(self) -> list[DomainInput]:
        """The inputs whose values are known."""
        rows = self.domain_output.parse_rows({"input", "role", "scale", "value"})
        groups = ((c, [row for row in rows if row["input"] == c.name]) for c in self.results.inputs)
        return [
            DomainInput(
                column, str(own[0]["role"]), str(own[0]["scale"]), [str(r["value"]) for r in own]
            )
            for column, own in groups
            if own
        ]

    @property
    def study_notes(self) -> list[str]:
        """The program's notes on the study, such as materials without a card."""
        try:
            notes = self.domain_output.notes
        except PostprocessError:
            return []
        return [note for note in notes if not NOTES_SHOWN_ELSEWHERE.search(note)]

    @cached_property
    def optimum(self) -> Answer | None:
        """One row, or the Pareto front; None without an objective."""
        if not self.problem.objectives:
            return None
        options = self.problem.format_options("tolerance")
        if self.problem.probability != DEFAULT_PROBABILITY:
            options.append(f"--probability={self.problem.probability}")
        try:
            output, notes = self.run_search("optimize", *options)
        except NoModelError as error:
            return Answer([], [], str(error))
        if output.status:
            return Answer([], notes[:-1], output.message)
        return Answer(output.parse_rows(self.label_names), notes)

    @cached_property
    def suggestions(self) -> Answer | None:
        """The next prints with their predictions; None without objectives and requirements."""
        if not self.problem.objectives and not self.problem.require:
            return None
        output, notes = self.run_search("suggest", f"--count={self.problem.count}")
        if output.status:
            return Answer([], notes[:-1], output.message)
        names = {item.column.name for item in self.domain}
        converted = self.run_domain("-", stdin=output.text)  # to the study's units
        rows = [
            {name: cell for name, cell in row.items() if name in names}
            for row in converted.parse_rows(self.label_names)
        ]
        settings = {item.column: [row[item.column.name] for row in rows] for item in self.domain}
        with suppress(NoModelError):  # the prints explore an input that has not varied yet
            predicted = self.run_predict(format_settings(settings)).parse_rows()
            for row, prediction in zip(rows, predicted, strict=True):
                row.update(list(prediction.items())[len(settings) :])
        return Answer(rows, notes, text=output.text)

    def check_problem(self) -> None:
        """Raises BadInputError if the program rejects an option."""
        _ = self.optimum, self.suggestions, self.problem.fix and self.domain

    @property
    def best_rows(self) -> Table:
        return self.optimum.rows if self.optimum else []

    @property
    def suggested_rows(self) -> Table:
        return self.suggestions.rows if self.suggestions else []
