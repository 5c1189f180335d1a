"""The ctypes binding of amstudy.h: declarations, callbacks and status codes."""

import logging
import os
import sys
import threading
import warnings
from collections.abc import Callable, Generator
from ctypes import (
    CDLL,
    CFUNCTYPE,
    POINTER,
    Structure,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_size_t,
    c_void_p,
)
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple

from .exceptions import AmstudyError, InputError, StudyWarning

PACKAGE_DIRECTORY = Path(__file__).resolve().parent
LIBRARY_NAME = "libamstudy.so"

logger = logging.getLogger("amstudy")
lock = threading.RLock()  # the library takes one thread at a time; finalizers re-enter
active_functions: list[object] = []  # guarded by `lock`; at most one


class Status(IntEnum):
    OK = 0
    FAILED = 1
    BAD_INPUT = 2
    STOPPED = 75


class FieldKind(IntEnum):
    OTHER = 0
    NUMBER = 1
    LABEL = 2


# The context is the argument of generator.send. dict.__setitem__ takes a note without the context.
StopCallback = CFUNCTYPE(c_int, c_void_p)
NoteCallback = CFUNCTYPE(None, c_char_p, c_int)


class Callbacks(Structure):
    _fields_ = [
        ("is_stop_requested", StopCallback),
        ("receive_note", NoteCallback),
        ("context", c_void_p),
    ]


class Error(Structure):
    _fields_ = [("status", c_int), ("message", c_char * 1020)]


class MemoryFile(Structure):
    _fields_ = [("name", c_char_p), ("text", c_char_p)]


class FieldMatch(Structure):
    _fields_ = [("kind", c_int), ("input", c_size_t)]


class Answer(Structure):
    _fields_ = [
        ("row_count", c_size_t),
        ("column_count", c_size_t),
        ("column_names", POINTER(c_char_p)),
        ("numbers", POINTER(c_double)),
        ("texts", POINTER(c_char_p)),
    ]


# The result type, then the argument types.
SIGNATURES = {
    "ams_set_callbacks": (None, POINTER(Callbacks)),
    "ams_command_execute": (c_int, c_void_p, c_void_p, c_size_t, c_void_p, POINTER(Error)),
    "ams_answer_free": (None, POINTER(Answer)),
    "ams_fitted_open": (c_int, c_char_p, c_void_p, POINTER(Error)),
    "ams_fitted_close": (None, c_void_p),
    "ams_fitted_input_name": (c_char_p, c_void_p, c_size_t),
    "ams_fitted_output_name": (c_char_p, c_void_p, c_size_t),
    "ams_fitted_label": (c_double, c_void_p, c_size_t, c_char_p),
    "ams_fitted_match_headers": (c_int, c_void_p, c_char_p, c_size_t, c_void_p, POINTER(Error)),
    "ams_fitted_predict": (c_int, c_void_p, c_char_p, c_size_t, *[c_void_p] * 5, POINTER(Error)),
}


def find_native_directory() -> Path:
    """Returns the directory of the library and the program: an installation's, or a build's."""
    directories = [PACKAGE_DIRECTORY / "native", PACKAGE_DIRECTORY.parents[1] / "build"]
    if program := os.environ.get("AMSTUDY"):
        directories.insert(1, Path(program).resolve().parent)
    for directory in directories:
        if (directory / LIBRARY_NAME).exists():
            return directory
    raise AmstudyError(f"cannot find {LIBRARY_NAME}; install amstudy, or build it in build/")


@cache
def load_library() -> CDLL:
    library = CDLL(str(find_native_directory() / LIBRARY_NAME))
    for name, (result_type, *argument_types) in SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result_type, argument_types
    return library


def encode_text(text: str) -> bytes:
    if "\0" in text:  # C would read only what precedes it
        raise InputError(f"{text[: text.index(chr(0)) + 1][-80:]!r} contains a null character")
    return text.encode(errors="surrogateescape")


def decode_text(raw: bytes) -> str:
    return raw.decode(errors="replace")


def poll_signals(caught: list[BaseException]) -> Generator[bool, object, None]:
    """Yields whether a signal handler has raised an exception, which it appends to `caught`.

    Handlers run when the generator resumes, inside `try`. In a plain callback they would run before
    its first statement, and ctypes would discard the exception.
    """
    try:
        yield False
        while True:
            yield False
    except GeneratorExit:
        raise
    except BaseException as exception:
        caught.append(exception)
    while True:
        yield True


def warn_caller(message: str) -> None:
    """Attributes a StudyWarning to the first frame outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, StudyWarning, stacklevel=level)


class Outcome(NamedTuple):
    status: int
    message: str
    notes: dict[bytes, int]  # whether each is a warning

    def emit_notes(self) -> None:
        for text, is_warning in self.notes.items():
            if is_warning:
                warn_caller(decode_text(text))
            else:
                logger.info(decode_text(text))

    def check_status(self, failure_type: type[AmstudyError] = AmstudyError) -> None:
        """Emits the notes, and then raises unless the call succeeded."""
        self.emit_notes()
        if self.status == Status.BAD_INPUT:
            raise InputError(self.message)
        if self.status != Status.OK:
            raise failure_type(self.message)


def call_function(function: Callable[..., int], *arguments: object) -> Outcome:
    """Calls a C function whose last parameter is its ams_error, without the GIL.

    An exception from a signal handler, such as KeyboardInterrupt, stops it and is raised here.
    """
    library, error = load_library(), Error()
    caught: list[BaseException] = []
    notes: dict[bytes, int] = {}
    poller = poll_signals(caught)
    next(poller)
    callbacks = Callbacks(StopCallback(poller.send), NoteCallback(notes.__setitem__))
    with lock:
        if active_functions:
            raise AmstudyError("a signal handler cannot call amstudy while another call is running")
        try:
            active_functions.append(function)
            library.ams_set_callbacks(callbacks)
            status = function(*arguments, error)
        finally:
            active_functions.clear()
            library.ams_set_callbacks(None)
    if caught:
        raise caught[0]
    return Outcome(status, decode_text(error.message) if status else "", notes)
