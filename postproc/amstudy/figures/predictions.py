"""Predictions of held-out rows beside their measurements."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from ..results import Array, Column, Results
from .style import (
    BLACK,
    BLUE,
    GREY,
    MAX_VECTOR_POINTS,
    RED,
    Plot,
    add_bottom_legend,
    add_side_legend,
    create_panels,
    escape_mathtext,
    fit_value_scale,
    format_label,
    get_line_style,
    get_marker_style,
)

MAX_ROWS, MAX_MODELS = 60, 10


def draw_intervals(ax: Axes, x: Array, lo: Array, hi: Array) -> None:
    """Joins the intervals into at most MAX_VECTOR_POINTS lines, separated by NaN, for speed."""
    points = np.column_stack([x, lo, x, hi, x, np.full_like(x, np.nan)])[~np.isnan(x + lo + hi)]
    lines = np.array_split(points, np.clip(len(points), 1, MAX_VECTOR_POINTS))
    style = {"color": BLUE, "alpha": 0.3, "rasterized": get_marker_style(len(x))["rasterized"]}
    ax.add_collection(LineCollection([line.reshape(-1, 2) for line in lines], **style))


def select_tested_model(results: Results, output: Column) -> str:
    """Returns the model to trust or, if the file has no trials of it, the best that it has."""
    candidates = results.get_trusted_model(output), *results.ranking
    return next(filter(results.read_trials, candidates), "")


def plot_parity(results: Results) -> Plot | None:
    measured = [c for c in results.outputs if not np.isnan(results.target_y[:, c.index]).all()]
    measured = [c for c in measured if not results.is_binary(c)]
    outputs = [c for c in measured if select_tested_model(results, c)]
    if not outputs:
        return None
    figure, axes = create_panels(len(outputs), height=3.8)
    for ax, output in zip(axes, outputs, strict=True):
        model, y = select_tested_model(results, output), results.target_y[:, output.index]
        value, lo, hi = results.read_held_out(model)[..., output.index]
        style = get_marker_style(len(y))
        outside = (y < lo) | (y > hi)
        draw_intervals(ax, y, lo, hi)
        ax.plot(y[~outside], value[~outside], "o", color=BLUE, label="interval holds it", **style)
        ax.plot(y[outside], value[outside], "X", color=RED, label="interval misses it", **style)
        diagonal = np.nanmin([y, value]), np.nanmax([y, value])
        ax.plot(diagonal, diagonal, color=GREY, linewidth=1, zorder=1)
        for axis in ax.xaxis, ax.yaxis:
            fit_value_scale(axis, output, y)
        ax.set(xlabel=format_label(output, "Measured"), ylabel=format_label(output, "Predicted"))
        r2 = float(results.get_scores(model)[-1][f"r2_{output.name}"])
        ax.set_title(escape_mathtext(model) + f", R² = {r2:.3f}" * (not np.isnan(r2)))
    add_bottom_legend(figure, axes[0].get_legend_handles_labels()[0])
    caption = "Each row as predicted without it, with its 90% interval. One in ten should miss."
    return Plot("Predicted against measured", caption, figure)


def plot_neck_porosity(results: Results) -> Plot | None:
    if [c.name for c in results.outputs[:2]] != ["neck_ratio", "porosity"] or not results.ranking:
        return None
    tested, losses = list(filter(results.read_trials, results.ranking)), results.read_losses()
    networks = [model for model in tested if model in losses]
    models = (networks if len(networks) > 3 else tested)[:8]
    figure, axes = create_panels(len(models), height=2.3, column_count=4, shared=True)
    for ax, model in zip(axes, models, strict=True):
        value = results.read_held_out(model)[0]
        y = results.target_y[~np.isnan(value[:, 0])]
        style = get_marker_style(len(y))
        ax.plot(y[:, 0], y[:, 1], "o", color=BLACK, fillstyle="none", label="measured", **style)
        ax.plot(value[:, 0], value[:, 1], "^", color=BLUE, alpha=0.8, label="predicted", **style)
        ax.set_title(escape_mathtext(model))
    add_side_legend(axes[:4][-1])
    figure.supxlabel(format_label(results.outputs[0]), fontsize="medium")
    figure.supylabel(format_label(results.outputs[1]), fontsize="medium")
    caption = "On the test rows. A physically consistent model has porosity fall as the neck grows."
    return Plot("Porosity against neck", caption, figure)


def plot_row_errors(results: Results) -> Plot | None:
    if len(results.outputs) > 1 or len(results.ranking) < 2:
        return None
    output = results.outputs[0]
    trials = {
        model: [
            t
            for t in results.read_trials(model)
            if (t.size, t.repeat) == (results.train_sizes[-1], 0)
        ]
        for model in filter(results.read_trials, results.ranking[:MAX_MODELS])
    }
    figure, (ax,) = create_panels(1)
    for index, (model, folds) in enumerate(trials.items()):
        errors = [e for t in folds for e in abs(t.value - results.y[t.rows])[:, 0]][:MAX_ROWS]
        style = {**get_line_style(index), "label": escape_mathtext(model)}
        ax.plot(np.arange(1, len(errors) + 1), errors, linewidth=0.8, markersize=3.5, **style)
    ax.set(xlabel="Test row", ylabel=format_label(output, "Absolute error of"))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    add_side_legend(ax)
    return Plot("Error on each test row", f"The first repeat, up to {MAX_ROWS} rows.", figure)
