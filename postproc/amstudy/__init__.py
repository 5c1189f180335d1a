"""Predicts print quality from a few measured prints plus physics.

fit = amstudy.fit(frame, process="lpbf")
fit.optimize(maximize="build_rate", require="density_pct>=99.5")
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .exceptions import AmstudyError, InputError, NoSolutionError, StudyWarning

if TYPE_CHECKING:
    from .api import Fit, analyze, fit, load

__all__ = [
    "AmstudyError",
    "Fit",
    "InputError",
    "NoSolutionError",
    "StudyWarning",
    "analyze",
    "fit",
    "load",
]


def __getattr__(name: str) -> object:
    """Imports the API on first use, since the scripts need neither pandas nor the C library."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".api", __name__), name)


def __dir__() -> list[str]:
    return __all__
