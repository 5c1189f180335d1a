"""The measurements and the design."""

from typing import Any

import numpy as np

from ..results import TEST_ROLE, Results
from .style import (
    BLUE,
    GREY,
    ORANGE,
    RED,
    Plot,
    add_side_legend,
    create_panels,
    fit_value_scale,
    format_label,
    get_marker_style,
    use_log_scale,
    wrap_label,
)

MAX_POINTS = 20000


def plot_design(results: Results) -> Plot | None:
    varied = results.get_varied_inputs()
    if len(varied) < 2 or not results.target_row_count:
        return None
    horizontal, vertical = varied[:2]
    target_x = results.target_x
    roles = results.roles[:, : len(target_x)]
    always_tested = (roles == TEST_ROLE).all(0) & (len(roles) > 0)
    if not always_tested.any() and len(results.x) == len(target_x) and "design" not in results.file:
        return None  # the process map shows the same points
    origin = "simulated prints" if results.simulated else "prints"
    figure, (ax,) = create_panels(1, height=3.8)
    for x, marker, colour, name in (
        (results.read_design()[0][:MAX_POINTS], ".", "#c4c4c4", "physics solves"),
        (results.x[results.target_row_count :], "+", ORANGE, "related rows"),
        (target_x[~always_tested], "o", BLUE, origin),
        (target_x[always_tested], "+", RED, f"{origin}, only tested"),
    ):
        if len(x):
            style: dict[str, Any] = {**get_marker_style(len(x)), "color": colour, "label": name}
            style = {**style, "markersize": 11} if colour == RED else style  # larger than a print
            ax.plot(x[:, horizontal.index], x[:, vertical.index], marker, **style)
    ax.set(xlabel=format_label(horizontal), ylabel=format_label(vertical))
    add_side_legend(ax)
    return Plot("Design of experiments", "Where the rows lie, in two of the inputs.", figure)


def plot_energy_density(results: Results) -> Plot | None:
    output = results.outputs[0]
    indices = results.find_inputs("laser_power_w", "scan_speed_mm_s", "hatch_um", "layer_um")
    if output.name != "density_pct" or not indices or not results.target_row_count:
        return None
    power, speed, hatch, layer = results.x[:, indices].T
    rate = speed * hatch * layer * 1e-6  # mm³/s
    if not (rate > 0).any():
        return None
    energy = power / np.where(rate > 0, rate, np.nan)
    figure, (ax,) = create_panels(1)
    for rows, marker, colour, name in (
        (slice(results.target_row_count, None), "+", ORANGE, "related rows"),
        (
            slice(results.target_row_count),
            "o",
            BLUE,
            "simulated prints" if results.simulated else "prints",
        ),
    ):
        if len(energy[rows]):
            style = {**get_marker_style(len(energy)), "color": colour, "label": name}
            ax.plot(energy[rows], results.y[rows, 0], marker, alpha=0.7, **style)
    ax.set(xlabel="Volume energy density (J/mm³)", ylabel=format_label(output))
    use_log_scale(ax.xaxis)
    fit_value_scale(ax.yaxis, output, results.y[:, 0])
    add_side_legend(ax)
    caption = "Power over speed, hatch and layer. The scatter is what this one number leaves out."
    return Plot("Density against energy density", caption, figure)


def plot_sweep(results: Results) -> Plot | None:
    settings, responses = results.read_design()
    varied = results.get_varied_inputs()[:4]
    outputs = [c for c in results.outputs if c.name in responses]
    if results.target_row_count or not varied or not outputs:
        return None
    figure, axes = create_panels(len(outputs) * len(varied), height=2.2, column_count=len(varied))
    x = settings[:MAX_POINTS]
    for index, ax in enumerate(axes):
        output, column = outputs[index // len(varied)], varied[index % len(varied)]
        y = responses[output.name][:MAX_POINTS]
        ax.plot(
            x[:, column.index],
            y,
            ".",
            color=GREY,
            markersize=2 if len(x) > 200 else 6,
            rasterized=True,
        )
        ax.set_xlabel(format_label(column))
        if column is varied[0]:
            ax.set_ylabel(wrap_label(format_label(output)))
        else:
            ax.tick_params(labelleft=False)
    return Plot("The sweep", "Each point is one simulated setting.", figure)
