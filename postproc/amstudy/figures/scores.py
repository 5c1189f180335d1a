"""How the models compare."""

import numpy as np
from matplotlib.ticker import MaxNLocator

from ..results import Results, get_numbers
from .style import (
    BLUE,
    GREY,
    Plot,
    add_side_legend,
    create_panels,
    escape_mathtext,
    format_label,
    get_line_style,
    use_log_scale,
)


def format_error_unit(results: Results) -> str:
    units = {column.display_unit for column in results.outputs}
    return "mixed units" if len(units) > 1 else escape_mathtext(units.pop()) or "the output's unit"


def plot_leaderboard(results: Results) -> Plot | None:
    models = results.ranking
    if len(models) < 2:
        return None
    figure, axes = create_panels(len(results.outputs), height=0.9 + 0.24 * len(models))
    for ax, output in zip(axes, results.outputs, strict=True):
        errors = [results.get_scores(model)[-1][f"rmse_{output.name}"] for model in models]
        colours = [BLUE if model == results.get_trusted_model(output) else GREY for model in models]
        ax.bar_label(ax.barh(range(len(models)), errors, color=colours), fmt="%.3g", padding=3)
        ax.set_yticks(
            range(len(models)), map(escape_mathtext, models) if output.index % 3 == 0 else []
        )
        ax.set(xlabel=format_label(output, "RMSE of"), ylim=(len(models) - 0.5, -0.5))
        ax.margins(x=0.2)
        ax.locator_params("x", nbins=5)
        ax.grid(False, axis="y")
    caption = "Error on rows that each model never saw. Blue is the model to trust."
    return Plot("Error of each model", caption, figure)


def plot_learning(results: Results) -> Plot | None:
    if len(results.train_sizes) < 2 or not results.ranking:
        return None
    figure, (ax,) = create_panels(1, height=3.8)
    for index, model in enumerate(results.ranking):
        errors = get_numbers(results.get_scores(model), "part_rmse")
        ax.plot(
            results.train_sizes,
            errors,
            label=escape_mathtext(model),
            markersize=4,
            **get_line_style(index),
        )
    ax.set(xlabel="Training rows", ylabel=f"Part RMSE ({format_error_unit(results)})")
    if min(line.get_ydata()[-1] for line in ax.lines) > 0:
        use_log_scale(ax.yaxis)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    add_side_legend(ax)
    return Plot("Learning curves", "A curve that still falls would gain from more prints.", figure)


def plot_consistency(results: Results) -> Plot | None:
    last = [results.get_scores(model)[-1] for model in results.ranking]
    if len(last) < 2 or not (get_numbers(last, "inconsistency") > 0).any():
        return None
    figure, (ax,) = create_panels(1, height=3.8)
    for index, row in enumerate(last):
        style = {
            **get_line_style(index),
            "linestyle": "none",
            "label": escape_mathtext(row["model"]),
        }
        ax.errorbar(row["inconsistency"], row["rmse"], row["rmse_sd"], capsize=2, **style)
    ax.set(
        xlabel="Physical inconsistency (sum of penalties)",
        ylabel=f"RMSE ({format_error_unit(results)})",
    )
    if 0 < 5 * np.min(get_numbers(last, "rmse")) < np.max(get_numbers(last, "rmse")):
        use_log_scale(ax.yaxis)
    add_side_legend(ax)
    caption = (
        "The best models sit at the lower left. Bars show one standard deviation over repeats."
    )
    return Plot("Error against physical inconsistency", caption, figure)


def plot_loss(results: Results) -> Plot | None:
    curves = {model: curve for model, curve in results.read_losses().items() if len(curve) > 1}
    if not curves:
        return None
    figure, (ax,) = create_panels(1)
    for index, (model, curve) in enumerate(curves.items()):
        style = {**get_line_style(index), "marker": "", "label": escape_mathtext(model)}
        ax.plot(np.arange(1, len(curve) + 1), curve, linewidth=1, **style)
    use_log_scale(ax.yaxis)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Epoch", ylabel="Training loss (scaled outputs)")
    add_side_legend(ax)
    return Plot("Loss curves", "The networks' final fits, on every row.", figure)
