"""Calibrated parameters, and the simulated bonds of a part."""

import numpy as np
from matplotlib.collections import PatchCollection
from matplotlib.patches import FancyBboxPatch, Rectangle

from ..program import Cell, Table
from ..results import Array, Results, get_numbers
from .style import BLUE, GREY, ORANGE, RED, Plot, create_panels, escape_mathtext

MAX_ROADS = 3000
NECK_MARGIN = 0.005
MIN_PRIOR_SHIFT = 0.02  # of the prior interval's width, at either end
SECTION_INPUTS = "layer_height_mm", "road_width_mm", "layers", "roads_per_layer"


def is_moved_by_data(row: dict[str, Cell]) -> bool:
    lo, hi, prior_lo, prior_hi = (float(row[key]) for key in ("lo", "hi", "prior_lo", "prior_hi"))
    shift = max(abs(lo - prior_lo), abs(hi - prior_hi))
    return prior_lo < prior_hi and shift > MIN_PRIOR_SHIFT * (prior_hi - prior_lo)


def describes_solid_bonds(results: Results) -> bool:
    """Returns whether the study is about the necks or voids of a solid block, as the physics is."""
    has_bonds = any(column.name in ("neck_ratio", "porosity") for column in results.outputs)
    infills = results.ranges[0, results.find_inputs("infill_pct")]
    is_sparse = (infills < 100).any() or results.read_parameter(
        "study/resolved", "infill_pct"
    ) < 100
    section = results.ranges[0, results.find_inputs(*SECTION_INPUTS)]
    has_geometry = len(section) > 0 and not np.isnan(section).any()
    return results.finished and has_bonds and has_geometry and not is_sparse


def plot_parameters(results: Results) -> Plot | None:
    fitted = [row for row in results.findings if is_moved_by_data(row)]
    rows: Table = [row for row in fitted if row["model"] == fitted[0]["model"]]
    if not rows:
        return None
    value, lo, hi, start, end = (
        get_numbers(rows, name) for name in ("value", "lo", "hi", "prior_lo", "prior_hi")
    )
    figure, (ax,) = create_panels(1, height=0.9 + 0.27 * len(rows))
    for i, row in enumerate(rows):
        points = np.array([start[i], lo[i], value[i], hi[i], end[i]])
        points = np.log(points) if (points > 0).all() and end[i] > 3 * start[i] else points
        low, centre, high = ((points - points[0]) / (points[-1] - points[0]))[1:4]
        colour = ORANGE if row["remark"] else BLUE
        ax.plot([0, 1], [i, i], color="#dddddd", linewidth=9, solid_capstyle="butt")
        ax.plot(
            [low, centre, high],
            [i] * 3,
            "-s" if row["remark"] else "-o",
            markevery=[1],
            color=colour,
        )
    units = [f" {row['unit']}" if row["unit"] else "" for row in rows]
    names = [
        escape_mathtext(f"{r['name']} = {r['value']:.4g}{u}")
        for r, u in zip(rows, units, strict=True)
    ]
    ax.set_yticks(range(len(rows)), names)
    ax.set_xticks([0, 0.5, 1], ["5%", "centre", "95%"])
    ax.set(xlabel="Position within the prior", ylim=(len(rows) - 0.5, -0.5))
    ax.grid(False, axis="y")
    caption = (
        "Lines are 90% intervals after the data, and grey bands before it. Orange squares mark "
        "parameters that the data cannot pin down. Those that it did not move are left out."
    )
    return Plot("Calibrated parameters", caption, figure)


def compute_neck_limits(necks: Array) -> tuple[float, float]:
    """Adds NECK_MARGIN, so that a change too small to measure does not fill the axis."""
    return necks.min() - NECK_MARGIN, necks.max() + NECK_MARGIN


def plot_cross_section(results: Results) -> Plot | None:
    indices = results.find_inputs(*SECTION_INPUTS, "nozzle_temp_c", "speed_mm_s")
    if not indices or not describes_solid_bonds(results):
        return None
    setting = results.sort_by_typicality()[0]
    height, width, layers, roads, temperature, speed = setting[indices]
    bonds = results.simulate(setting, "--bonds") if layers * roads <= MAX_ROADS else []
    if not bonds:
        return None
    figure, (ax,) = create_panels(
        1, height=float(np.clip(1.2 + 6 * layers * height / roads / width, 2, 6))
    )
    outline = f"round,pad=0,rounding_size={height / 2}"
    beads = [
        FancyBboxPatch((road * width, layer * height), width, height, outline)
        for layer in range(int(layers))
        for road in range(int(roads))
    ]
    ax.add_collection(PatchCollection(beads, facecolor="#e6e6e6", edgecolor=GREY, linewidth=0.5))
    necks = get_numbers(bonds, "neck_ratio")
    x_positions = get_numbers(bonds, "position") * width - width / 4
    y_positions = (get_numbers(bonds, "layer") - 0.5 - necks / 2) * height
    bridges = [
        Rectangle((x, y), width / 2, n * height)
        for x, y, n in zip(x_positions, y_positions, necks, strict=True)
    ]
    coloured = ax.add_collection(PatchCollection(bridges, array=necks, cmap="viridis"))
    coloured.set_clim(*compute_neck_limits(necks))
    figure.colorbar(coloured, label="Neck ratio (fraction)", shrink=0.8)
    ax.set(xlim=(0, roads * width), ylim=(0, layers * height), aspect="equal")
    ax.set(xlabel="Across the part (mm)", ylabel="Height (mm)")
    ax.grid(False)
    caption = (
        f"Simulated at {temperature:g} °C and {speed:g} mm/s. Each bond is as tall as its neck."
    )
    return Plot("A part's cross-section", caption, figure)


def plot_bond_history(results: Results) -> Plot | None:
    if not describes_solid_bonds(results):
        return None
    if not (history := results.simulate(results.sort_by_typicality()[0], "--history")):
        return None
    figure, axes = create_panels(2, height=2.7)
    for ax, name, text, colour in (
        (axes[0], "temperature_c", "Bond temperature (°C)", RED),
        (axes[1], "neck_ratio", "Neck ratio (fraction)", BLUE),
    ):
        ax.plot(get_numbers(history, "time_s"), get_numbers(history, name), color=colour)
        ax.set(xlabel="Time since the roads met (s)", ylabel=text)
    axes[1].set_ylim(*compute_neck_limits(get_numbers(history, "neck_ratio")))
    caption = "Simulated, in the middle of that part. The neck grows only while the bond is hot."
    return Plot("One bond over time", caption, figure)
