"""File output that survives a full disk or an interruption."""

import os
import shutil
from pathlib import Path

from .errors import PostprocessError


def write_atomically(path: Path, content: bytes) -> None:
    """Gives `path` the new `content`, or raises PostprocessError and leaves it as it was."""
    target = path.resolve()
    temporary = target.with_name(f".amstudy-{os.urandom(8).hex()}.tmp")
    try:
        if path.exists() and not path.is_file():  # a rename would replace the device or pipe
            path.write_bytes(content)
            return
        try:
            with temporary.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise PostprocessError(f"cannot write {path}: {error.strerror}") from error
