"""Scales for axes and colours, which Matplotlib's figures and the page's scripts share."""

import math
import re
from dataclasses import dataclass

import matplotlib
import numpy as np
from matplotlib.colors import to_hex
from matplotlib.ticker import MaxNLocator

from .results import Array, Column

# Percentages of the full scale, finer towards it: a density of 99.0% is far from one of 99.9%.
DENSITY_LEVELS = 0, 50, 80, 90, 95, 97, 98, 99, 99.3, 99.5, 99.7, 99.8, 99.9, 100
PROBABILITY_LEVELS = 0, 0.05, 0.2, 0.5, 0.8, 0.9, 0.95, 0.99, 1
MIN_LOG_RATIO = 12  # of the largest value to the least, for a logarithmic scale
MAX_LOG_RATIO = 1e8  # smaller values share the first colour
MAX_BAND_COUNT = 12


@dataclass(frozen=True)
class ColourScale:
    """The end bands also hold the values beyond them."""

    levels: list[float]  # ascending, [band_count + 1]
    colours: list[str]  # [band_count]

    @property
    def labels(self) -> list[str]:
        return format_ticks(self.levels)

    def describe(self) -> dict[str, object]:
        return {"levels": self.levels, "colours": self.colours, "labels": self.labels}


def format_ticks(values: list[float]) -> list[str]:
    """Uses the fewest digits, from six, that keep `values` distinct."""
    candidates = ([f"{value + 0.0:.{digits}g}" for value in values] for digits in range(6, 18))
    return next(labels for labels in candidates if len(set(labels)) == len(set(values)))


def find_full_scale(column: Column, values: Array) -> float | None:
    """Returns 100 or 1 if `values` crowd under that limit, as relative densities do."""
    finite = values[np.isfinite(values)]
    name = column.name.lower()
    for limit, applies in (
        (100, column.unit == "%" or re.search("density|pct|%", name)),
        (1, column.unit in ("", "1") and "density" in name),
    ):
        if applies and len(finite) and 0.98 <= finite.max() / limit <= 1.02:
            return limit if np.median(finite) >= 0.8 * limit else None
    return None


def make_linear_ticks(low: float, high: float, max_count: int) -> list[float]:
    ticks = MaxNLocator(max_count - 1, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high)
    return [float(f"{tick:.14g}") for tick in ticks]


def make_log_ticks(low: float, high: float, max_count: int) -> list[float]:
    """Returns round numbers from at most `low` to at least `high`, which must be positive."""
    if high < 3 * low:
        return [tick for tick in make_linear_ticks(low, high, max_count) if tick > 0]
    first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
    for mantissas in (1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,):
        ticks = [float(f"{m}e{power}") for power in range(first - 1, last + 2) for m in mantissas]
        ticks = enclose_range(ticks, low, high)
        if len(ticks) <= max_count:
            return ticks
    stride = math.ceil((last - first) / (max_count - 1))
    return [float(f"1e{power}") for power in range(first, last + stride, stride)]


def enclose_range(ticks: list[float], low: float, high: float) -> list[float]:
    """Returns the shortest run of two or more ascending `ticks` that covers `low` to `high`."""
    start = int(np.clip(np.searchsorted(ticks, low, "right") - 1, 0, len(ticks) - 2))
    return ticks[start : max(int(np.searchsorted(ticks, high)), start + 1) + 1]


def make_density_ticks(full_scale: float, low: float) -> list[float]:
    ticks = [round(level * full_scale / 100, 6) for level in DENSITY_LEVELS]
    return enclose_range(ticks, min(low, 0.99 * full_scale), full_scale)


def make_levels(values: Array, column: Column | None = None) -> list[float]:
    """Returns the limits of the colour bands for `values`, which may have NaN."""
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0, 1)
    if column and (full_scale := find_full_scale(column, finite)):
        return make_density_ticks(full_scale, low)
    if low > 0 and high > MIN_LOG_RATIO * low and np.median(finite) < high / 3:
        return make_log_ticks(max(low, high / MAX_LOG_RATIO), high, MAX_BAND_COUNT + 1)
    margin = 0 if high - low > 1e-6 * abs(high) else 0.05 * abs(high) or 1
    return make_linear_ticks(low - margin, high + margin, MAX_BAND_COUNT + 1)


def make_colour_scale(levels: list[float], colour_map: str = "viridis") -> ColourScale:
    colours = matplotlib.colormaps[colour_map](np.linspace(0.05, 0.97, len(levels) - 1))
    return ColourScale(levels, [to_hex(colour) for colour in colours])
