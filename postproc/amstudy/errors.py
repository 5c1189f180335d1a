"""The package's exceptions, and their conversion to a message and an exit status."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager


class PostprocessError(Exception):
    """A failure whose message tells the user the cause."""


class DamagedFileError(PostprocessError):
    """A dataset of a results file is missing or unreadable."""


def describe_error(error: Exception) -> str:
    """Returns `error` as one line, with its type unless the message was written for users."""
    prefix = "" if isinstance(error, PostprocessError | OSError) else f"{type(error).__name__}: "
    return prefix + " ".join(str(error).split())


@contextmanager
def exit_on_error(parser: argparse.ArgumentParser, status: int = 2) -> Iterator[None]:
    """Ends the command with `status` and a one-line message if the body raises an exception."""
    try:
        yield
    except Exception as error:
        parser.exit(status, f"{parser.prog}: {describe_error(error)}\n")
    except KeyboardInterrupt:
        parser.exit(130)
