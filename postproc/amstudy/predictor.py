"""Predictions from an open results file, for frames whose columns need no parsing."""

import weakref
from ctypes import byref, c_void_p
from itertools import count, takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .commands import format_csv
from .library import (
    FieldKind,
    FieldMatch,
    Status,
    call_function,
    decode_text,
    encode_text,
    load_library,
    lock,
)

MAX_CACHED_LAYOUTS = 64


class Layout(NamedTuple):
    """How the columns of a frame map to the study's inputs."""

    inputs: NDArray[np.intp]  # the input of each column
    label_columns: list[int]
    result_columns: pd.Index


def close_handle(handle: c_void_p) -> None:
    with lock:
        load_library().ams_fitted_close(handle)


class Predictor:
    """Owns an ams_fitted."""

    def __init__(self, path: str) -> None:
        self.library, self.handle = load_library(), c_void_p()
        weakref.finalize(self, close_handle, self.handle)
        outcome = call_function(self.library.ams_fitted_open, encode_text(path), byref(self.handle))
        outcome.check_status()
        self.inputs = self.list_names("ams_fitted_input_name")
        self.outputs = self.list_names("ams_fitted_output_name")
        self.added_columns = [name + end for name in self.outputs for end in ("", "_lo", "_hi")]
        self.added_columns.append("extrapolated")
        self.layouts: dict[tuple[object, ...], Layout | None] = {}

    def list_names(self, function_name: str) -> tuple[str, ...]:
        names = (getattr(self.library, function_name)(self.handle, index) for index in count())
        return tuple(map(decode_text, takewhile(bool, names)))

    def create_layout(self, frame: pd.DataFrame) -> Layout | None:
        """Returns None unless every column is an input in the study's unit."""
        fields = (FieldMatch * frame.shape[1])()
        header_row = encode_text(format_csv(frame.iloc[:0]))
        outcome = call_function(
            self.library.ams_fitted_match_headers, self.handle, header_row, len(fields), fields
        )
        if outcome.status != Status.OK or any(field.kind == FieldKind.OTHER for field in fields):
            return None
        return Layout(
            np.array([field.input for field in fields], np.intp),
            [column for column, field in enumerate(fields) if field.kind == FieldKind.LABEL],
            pd.Index([*frame.columns, *self.added_columns]),
        )

    def find_layout(self, frame: pd.DataFrame) -> Layout | None:
        key = tuple(frame.columns.tolist())
        if key not in self.layouts:
            if len(self.layouts) >= MAX_CACHED_LAYOUTS:
                self.layouts.clear()
            self.layouts[key] = self.create_layout(frame)
        return self.layouts[key]

    def encode_labels(self, labels: pd.Series, input_index: int) -> NDArray[np.float64]:
        """Returns the code of each label, and NaN for one that is missing or is not a string."""
        indices, texts = pd.factorize(labels)
        with lock:
            codes = [
                self.library.ams_fitted_label(self.handle, input_index, encode_text(text))
                if isinstance(text, str)
                else np.nan
                for text in texts
            ]
        return np.array([*codes, np.nan])[indices]

    def read_values(self, frame: pd.DataFrame, layout: Layout) -> NDArray[np.float64] | None:
        """Returns [rows][columns], or None if a cell is missing or a numeric input holds text."""
        if layout.label_columns:
            frame = frame.copy(deep=False)
            for column in layout.label_columns:
                name = frame.columns[column]
                frame[name] = self.encode_labels(frame[name], int(layout.inputs[column]))
        values = frame.to_numpy()
        return values if values.dtype.kind in "fiu" and np.isfinite(values).all() else None

    def predict(self, frame: pd.DataFrame, model: str | None) -> pd.DataFrame | None:
        """Returns None if `frame` needs the predict command, which also words every failure."""
        layout = self.find_layout(frame)
        values = self.read_values(frame, layout) if layout else None
        if layout is None or values is None:
            return None
        row_count, column_count = values.shape
        settings = np.full((row_count, len(self.inputs)), np.nan)
        settings[:, layout.inputs] = values
        predicted = np.empty((3, row_count, len(self.outputs)))  # value, lo and hi
        extrapolated = np.empty(row_count, np.intc)
        address, stride = predicted.ctypes.data, predicted.strides[0]
        outcome = call_function(
            self.library.ams_fitted_predict,
            self.handle,
            None if model is None else encode_text(model),
            row_count,
            settings.ctypes.data,
            *(address, address + stride, address + 2 * stride),
            extrapolated.ctypes.data,
        )
        if outcome.status != Status.OK:
            return None
        outcome.emit_notes()
        table = np.empty((len(layout.result_columns), row_count))
        table[:column_count], table[-1] = values.T, extrapolated
        table[column_count:-1] = predicted.transpose(2, 0, 1).reshape(3 * len(self.outputs), -1)
        result = pd.DataFrame(table.T, frame.index, layout.result_columns.view(), copy=False)
        for name in (frame.columns[column] for column in layout.label_columns):
            result[name] = frame[name].array.copy()
        return result
