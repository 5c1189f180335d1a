"""Runs a command in this process: Python values to its arguments, and its table to a DataFrame."""

import csv
import json
import os
from collections.abc import Iterable, Mapping
from ctypes import POINTER, byref, c_char_p, c_size_t, cast
from typing import TypeAlias

import numpy as np
import pandas as pd

from .library import (
    Answer,
    MemoryFile,
    Outcome,
    call_function,
    decode_text,
    encode_text,
    load_library,
)

PathLike: TypeAlias = str | os.PathLike[str]
TableSource: TypeAlias = pd.DataFrame | PathLike


def format_csv(frame: pd.DataFrame) -> str:
    """Quotes all text, so that no cell reads as a comment and no separator is ambiguous."""
    return frame.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC)


def format_options(**options: object) -> list[str]:
    """Returns `--name=value` for each value. A list repeats the option, a mapping repeats it with
    `key=value`, and None omits it."""
    arguments = []
    for name, given in options.items():
        if isinstance(given, Mapping):
            values: Iterable[object] = [f"{key}={value}" for key, value in given.items()]
        elif isinstance(given, Iterable) and not isinstance(given, str):
            values = given
        else:
            values = [] if given is None else [given]
        arguments += [f"--{name}={value}" for value in values]
    return arguments


def read_answer(answer: Answer) -> pd.DataFrame:
    """A column with any text has the dtype of strings, and every other one is float64."""
    shape = row_count, column_count = answer.row_count, answer.column_count
    names = [decode_text(name) for name in answer.column_names[:column_count]]
    frame = pd.DataFrame(np.ctypeslib.as_array(answer.numbers, shape), copy=True)
    has_text = np.ctypeslib.as_array(cast(answer.texts, POINTER(c_size_t)), shape).any(axis=0)
    for column in np.flatnonzero(has_text).tolist():
        texts = answer.texts[column : row_count * column_count : column_count]
        frame[column] = [
            decode_text(text) if text else number
            for text, number in zip(texts, frame[column], strict=True)
        ]
    frame.columns = pd.Index(names)
    return frame


class Command:
    """One run of the command `name`, with the files that it reads from memory."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.files: dict[str, str] = {}

    def add_file(self, stem: str, text: str) -> str:
        """Returns the path under which the command finds `text`, and which its messages show."""
        path = f"<{stem}>" if f"<{stem}>" not in self.files else f"<{stem} {len(self.files) + 1}>"
        self.files[path] = text
        return path

    def add_table(self, stem: str, source: TableSource) -> str:
        if isinstance(source, pd.DataFrame):
            return self.add_file(stem, format_csv(source))
        path = os.fspath(source)
        return os.path.join(os.curdir, path) if path.startswith("-") else path  # not an option

    def format_yaml(self, value: object) -> str:
        """Returns `value` as JSON, which is YAML. A DataFrame in it becomes a path."""

        def convert_value(item: object) -> object:
            if isinstance(item, pd.DataFrame | os.PathLike):
                return self.add_table("data", item)
            if isinstance(item, Mapping):
                return dict(item)
            if isinstance(item, np.generic):
                return item.item()
            if isinstance(item, Iterable):
                return list(item)
            raise TypeError(f"a study key cannot have a value of type {type(item).__name__}")

        return json.dumps(value, default=convert_value, ensure_ascii=False)

    def format_assignments(self, keys: Mapping[str, object], prefix: str = "") -> list[str]:
        """Returns a `--set` for each leaf of `keys`, so that a study file keeps its other keys."""
        arguments = []
        for key, value in keys.items():
            if isinstance(value, Mapping) and value:
                arguments += self.format_assignments(value, f"{prefix}{key}.")
            else:
                arguments.append(f"--set={prefix}{key}={self.format_yaml(value)}")
        return arguments

    def execute(self, *arguments: str) -> tuple[pd.DataFrame | None, Outcome]:
        library, answer = load_library(), POINTER(Answer)()
        words = [encode_text(word) for word in (self.name, *arguments)]
        files = [MemoryFile(*map(encode_text, item)) for item in self.files.items()]
        try:
            outcome = call_function(
                library.ams_command_execute,
                (c_char_p * (len(words) + 1))(*words),
                (MemoryFile * len(files))(*files),
                len(files),
                byref(answer),
            )
            return read_answer(answer.contents) if answer else None, outcome
        finally:
            library.ams_answer_free(answer)
