"""The process map as an image: a curve over one free input, or the page's first view of several."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke

from ..decision import Decision
from ..map_grid import NODE_COUNTS, Variable, list_variables, make_block, predict_blocks
from ..process_map import (
    MARKER_NAMES,
    Boundary,
    Layer,
    Markers,
    describe_held_inputs,
    list_boundaries,
    list_layers,
    list_markers,
)
from ..results import Array
from .style import (
    BLACK,
    BLUE,
    GREEN,
    RED,
    Plot,
    add_bottom_legend,
    create_panels,
    escape_mathtext,
    fit_value_scale,
    format_label,
    set_input_axis,
)

MAX_PANEL_COUNT = 8
MARKER_STYLES = {  # marker, area in square points, face colour, edge colour, edge width
    "print": ("o", 36, "white", BLACK, 0.8),
    "suspect": ("o", 50, "white", "#e6194b", 2.2),
    "failed": ("X", 70, "#e6194b", "white", 0.6),
    "pending": ("s", 36, "#bbbbbb", BLACK, 0.8),
    "next": ("D", 42, "white", BLACK, 0.8),
    "optimum": ("*", 230, "#ff8c1a", BLACK, 0.8),
}


def draw_markers(ax: Axes, markers: Markers, x: Array, y: Array, colours: Array | None) -> Artist:
    """`colours` is RGBA by marker, and transparent for the default. Returns the legend's entry."""
    marker, area, face, edge, width = MARKER_STYLES[markers.kind]
    area = area if len(x) < 200 else area // 3
    style = {"marker": marker, "edgecolors": edge, "linewidths": width, "zorder": 4}
    halo = [withStroke(linewidth=width + 1.6, foreground="white")]
    ax.scatter(x, y, area, face, clip_on=False, path_effects=halo, **style).set_in_layout(False)
    if colours is not None:
        ax.scatter(x, y, area, colours, clip_on=False, **style).set_in_layout(False)
    label = MARKER_NAMES[markers.kind]
    return Line2D([], [], ls="", marker=marker, ms=area**0.5, mfc=face, mec=edge, label=label)


def draw_boundary(ax: Axes, nodes: list[Array], boundary: Boundary) -> Artist:
    """Returns the legend's entry."""
    margins = boundary.margins.reshape(len(nodes[0]), -1).T
    colour = BLACK if boundary.kind == "window" else RED
    dashes = "dashed" if boundary.kind == "lack_of_fusion" else "solid"
    if (margins < 0).any() and (margins > 0).any():
        ax.contour(*nodes, margins, [0], colors=colour, linestyles=dashes)
    if boundary.kind != "window":
        return Line2D([], [], color=colour, linestyle=dashes, label=boundary.title)
    if (margins > 0).any():
        ax.contourf(*nodes, margins, [0, np.inf], colors="none", hatches=["//"])
    return Patch(facecolor="none", edgecolor=BLACK, hatch="///", label=boundary.title)


def draw_surface(
    ax: Axes, axes: list[Variable], nodes: list[Array], layer: Layer, markers: list[Markers]
) -> list[Artist]:
    levels = layer.scale.levels
    colour_map = ListedColormap(layer.scale.colours)
    norm = BoundaryNorm(levels, colour_map.N, clip=True)
    inset = 1e-9 * (levels[1] - levels[0])
    values = np.clip(layer.values.reshape(len(nodes[0]), -1).T, levels[0] + inset, levels[-1])
    if any(variable.is_label for variable in axes):
        surface = ax.pcolormesh(*nodes, values, cmap=colour_map, norm=norm, shading="nearest")
    else:
        surface = ax.contourf(*nodes, values, levels, colors=layer.scale.colours)
    ax.figure.colorbar(surface, ax=ax).set_ticks(levels, labels=layer.scale.labels)
    ax.set(title=escape_mathtext(layer.title), facecolor="#e4e4e4")
    ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
    ax.grid(False)
    handles = []
    for group in markers:
        x, y = group.coordinates[:, :2].T
        inside = (x == x.clip(*nodes[0][[0, -1]])) & (y == y.clip(*nodes[1][[0, -1]]))
        colours = None
        if layer.output and group.measurements is not None and group.kind != "failed":
            measured = group.measurements[inside, layer.output.index]
            colours = colour_map(norm(np.ma.masked_invalid(measured)))
        handles.append(draw_markers(ax, group, x[inside], y[inside], colours))
    for axis, variable in zip((ax.xaxis, ax.yaxis), axes, strict=True):
        set_input_axis(axis, variable.domain)
    return handles


def plot_process_map(decision: Decision) -> Plot | None:
    """Only for a file, since the page has the interactive map."""
    variables = list_variables(decision)
    if len(variables) < 2:
        return None
    block = make_block(variables, dict.fromkeys((0, 1), NODE_COUNTS[-1]))
    fields = predict_blocks(decision, variables, [block])
    layers = [layer for layer in list_layers(decision, fields) if not np.isnan(layer.values).all()]
    boundaries = [b for b in list_boundaries(decision, fields) if b.kind != "extrapolated"]
    markers = list_markers(decision, variables)
    figure, plots = create_panels(len(layers[:MAX_PANEL_COUNT]), column_count=2)
    for ax, layer in zip(plots, layers, strict=False):
        handles = draw_surface(ax, variables[:2], block[:2], layer, markers)
        handles += [draw_boundary(ax, block[:2], boundary) for boundary in boundaries]
    held = describe_held_inputs(decision, variables[2:]).strip()
    add_bottom_legend(figure, handles, escape_mathtext(held))
    return Plot("Process map", held, figure, is_on_page=False)


def draw_window(ax: Axes, variable: Variable, nodes: Array, window: Boundary) -> Artist:
    """Shades each run of `nodes` inside `window`. Returns the legend's entry."""
    style = {"color": GREEN, "alpha": 0.15, "linewidth": 0}
    padding = 0.5 * variable.is_label
    edges = np.flatnonzero(np.diff(window.margins >= 0, prepend=False, append=False))
    for start, end in edges.reshape(-1, 2):
        ax.axvspan(nodes[start] - padding, nodes[end - 1] + padding, **style)
    return Patch(label=window.title, **style)


def plot_process_curve(decision: Decision) -> Plot | None:
    """The map of a study with one free input."""
    if sum(item.role == "free" for item in decision.domain) != 1:
        return None
    if not (variables := list_variables(decision)):
        return None
    (nodes,) = block = make_block(variables, {0: NODE_COUNTS[-1]})
    fields = predict_blocks(decision, variables, [block])
    windows = [b for b in list_boundaries(decision, fields) if b.kind == "window"]
    markers = list_markers(decision, variables)
    outputs = [c for c in decision.results.outputs if not np.isnan(fields[c.name]).all()]
    figure, plots = create_panels(len(outputs))
    for ax, output in zip(plots, outputs, strict=True):
        value, lo, hi = (fields[output.name + end] for end in ("", "_lo", "_hi"))
        if variables[0].is_label:
            ax.errorbar(nodes, value, abs(np.array([lo, hi]) - value), fmt="_", ms=25, color=BLUE)
        else:
            ax.fill_between(nodes, lo, hi, color=BLUE, alpha=0.2, linewidth=0)
            ax.plot(nodes, value, color=BLUE)
        handles = [draw_window(ax, variables[0], nodes, window) for window in windows]
        for group in markers:
            x = group.coordinates[:, 0]
            y = np.interp(x, nodes, value)
            if group.measurements is not None and group.kind != "failed":
                y = group.measurements[:, output.index]
            handles.append(draw_markers(ax, group, x, y, None))
        set_input_axis(ax.xaxis, variables[0].domain)
        ax.set_ylabel(format_label(output))
        fit_value_scale(ax.yaxis, output, value)
    add_bottom_legend(figure, handles)
    caption = "The prediction, with the 90% interval of a new print."
    caption = caption if decision.results.target_row_count else "The physics alone."
    return Plot("Prediction over the range", caption + describe_held_inputs(decision, []), figure)
