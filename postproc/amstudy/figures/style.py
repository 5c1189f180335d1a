"""The style and layout that the figures share."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedFormatter, FixedLocator, NullLocator

from ..decision import DomainInput
from ..program import Cell
from ..results import Array, Column
from ..scales import find_full_scale, format_ticks, make_linear_ticks, make_log_ticks

# Okabe and Ito's palette, which stays distinct with every common colour blindness.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
)
GREY, BLACK = "#999999", "#222222"
COLOURS = [BLUE, RED, GREEN, ORANGE, PURPLE, SKY, BLACK]
MARKERS = "os^DvP<X>*"
WIDTH = 9.0  # inches
MAX_VECTOR_POINTS = 1500
CHARACTERS_PER_INCH = 12
DENSITY_TICKS = 50, 80, 90, 95, 98, 99, 99.5, 99.8, 100

RC_PARAMETERS = {
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # fixed, since measuring the axes to place each title is slow
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.color": "#ececec",
    "legend.frameon": False,
    "savefig.dpi": 150,
    "axes.formatter.useoffset": False,
    "hatch.linewidth": 0.5,
    "svg.hashsalt": "amstudy",
}


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    figure: Figure
    is_on_page: bool = True


def apply_style() -> None:
    """Replaces the settings of this process, including those of a user's matplotlibrc."""
    matplotlib.rcdefaults()
    matplotlib.rcParams.update(RC_PARAMETERS)


def escape_mathtext(text: Cell) -> str:
    """Keeps Matplotlib from parsing `text` as mathematics."""
    return str(text).replace("$", r"\$")


def format_label(column: Column, prefix: str = "") -> str:
    label = column.label
    is_capitalized = column.title != column.name  # the user's own names stay as they are
    label = label[0].lower() + label[1:] if prefix and is_capitalized else label
    return escape_mathtext(f"{prefix} {label}".lstrip())


def wrap_label(text: str) -> str:
    """Fits `text` beside a small panel."""
    return textwrap.fill(text, 24)


def get_line_style(index: int) -> dict[str, str]:
    """Varies the marker and the dashes too, so that lines stay distinct when colours repeat."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[index % len(MARKERS)],
        "linestyle": ["-", "--", ":"][index // len(COLOURS) % 3],
    }


def create_panels(
    count: int, height: float = 3.4, column_count: int = 3, shared: bool = False
) -> tuple[Figure, list[Axes]]:
    columns = min(count, column_count)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(WIDTH if columns > 1 else 7, height * rows), constrained_layout=True)
    axes = list(figure.subplots(rows, columns, squeeze=False, sharex=shared, sharey=shared).flat)
    for unused in axes[count:]:
        unused.remove()
    return figure, axes[:count]


def add_side_legend(axes: Axes) -> None:
    axes.legend(loc="upper left", bbox_to_anchor=(1.02, 1), borderaxespad=0)


def add_bottom_legend(figure: Figure, handles: Sequence[Artist], title: str = "") -> None:
    """Grows `figure` by a strip under its panels, which holds the legend."""
    if not handles and not title:
        return
    character_count = sum(len(str(handle.get_label())) + 8 for handle in handles)
    line_count = math.ceil(character_count / (CHARACTERS_PER_INCH * figure.get_figwidth())) or 1
    title = textwrap.fill(title, int(CHARACTERS_PER_INCH * figure.get_figwidth()))
    strip = 0.15 + 0.22 * (line_count + len(title.splitlines()))  # inches
    figure.set_figheight(figure.get_figheight() + strip)
    share = strip / figure.get_figheight()
    figure.get_layout_engine().set(rect=(0, share, 1, 1 - share))
    column_count = math.ceil(len(handles) / line_count) or 1
    figure.legend(handles=handles, title=title, loc="lower center", ncol=column_count)


def get_limits(axis: Axis) -> tuple[float, float]:
    low, high = axis.axes.get_xlim() if axis.axis_name == "x" else axis.axes.get_ylim()
    return low, high


def set_ticks(axis: Axis, ticks: list[float]) -> None:
    axis.set_major_locator(FixedLocator(ticks))
    axis.set_major_formatter(FixedFormatter(format_ticks(ticks)))
    axis.set_minor_locator(NullLocator())


def use_log_scale(axis: Axis, max_tick_count: int = 9) -> None:
    """Labels the axis with plain round numbers. Call it after drawing."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    low, high = get_limits(axis)
    ticks = make_log_ticks(low, high, max_tick_count + 2)
    inside = [tick for tick in ticks if low <= tick <= high]
    set_ticks(axis, inside if len(inside) > 1 else make_linear_ticks(low, high, max_tick_count))


def fit_value_scale(axis: Axis, column: Column, values: Array) -> None:
    """Expands the top of an axis of relative densities, if `values` span enough to need it."""
    full_scale = find_full_scale(column, values)
    if not full_scale or np.nanmin(values) > 0.97 * full_scale:
        return
    width = 0.002 * full_scale  # of the nearly linear part
    functions = (
        lambda value: np.arcsinh((value - full_scale) / width),
        lambda position: full_scale + width * np.sinh(position),
    )
    getattr(axis.axes, f"set_{axis.axis_name}scale")("function", functions=functions)
    axis.axes.autoscale(axis=axis.axis_name)
    set_ticks(axis, [round(level * full_scale / 100, 6) for level in DENSITY_TICKS])


def set_input_axis(axis: Axis, domain: DomainInput, max_tick_count: int = 7) -> None:
    """A label's position is its index in `domain.values`."""
    axis.set_label_text(format_label(domain.column))
    if domain.scale == "log":
        use_log_scale(axis, max_tick_count)
    elif domain.scale == "label":
        is_crowded = axis.axis_name == "x" and sum(len(text) + 2 for text in domain.values) > 24
        style = {"rotation": 40, "ha": "right"} if is_crowded else {}
        axis.set_ticks(
            range(len(domain.values)), list(map(escape_mathtext, domain.values)), **style
        )


def get_marker_style(point_count: int) -> dict[str, Any]:
    """Shrinks the markers as `point_count` grows, and rasterises them above MAX_VECTOR_POINTS."""
    is_dense = point_count > MAX_VECTOR_POINTS
    size = 1.5 if is_dense else 3.5 if point_count > 200 else 5
    return {"markersize": size, "rasterized": is_dense}
