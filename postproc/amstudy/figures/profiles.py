"""The layers of an analysed part over its height."""

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..analysis import Analysis
from .style import BLUE, GREY, RED, Plot, add_bottom_legend, create_panels, use_log_scale

HOT_COLOUR = "#fbe3b8"
PROFILES = {  # by column of the table `layers`
    "weld_time_s": "Weld time (s)",
    "substrate_temp_c": "Substrate temperature (°C)",
    "layer_time_s": "Layer time (s)",
    "contact_area_mm2": "Contact area (mm²)",
}


def plot_profiles(analysis: Analysis) -> Plot:
    layers, hot = analysis.read_table("layers"), analysis.read_table("hot")
    weakest_heights = np.unique(analysis.read_table("objects")["weakest_z_mm"])
    restarts = np.flatnonzero(np.diff(layers["z_mm"]) < 0) + 1  # in sequential printing
    heights = np.insert(layers["z_mm"], restarts, np.nan)
    figure, axes = create_panels(len(PROFILES), height=4.6, column_count=len(PROFILES))
    weakest_style = {"color": RED, "linewidth": 1, "label": "weakest layer of an object"}
    for ax, (name, label) in zip(axes, PROFILES.items(), strict=True):
        values = np.insert(layers[name], restarts, np.nan)
        ax.plot(values, heights, ".-", color=BLUE, linewidth=1.2, markersize=2)
        for height in weakest_heights[~np.isnan(weakest_heights)]:
            ax.axhline(height, **weakest_style)
        ax.set(xlabel=label, ylim=(0, 1.02 * layers["z_mm"].max()))
        ax.tick_params(labelleft=ax is axes[0])
        if name == "weld_time_s" and (values > 0).any():
            use_log_scale(ax.xaxis, max_tick_count=3)
        elif name != "substrate_temp_c":
            ax.set_xlim(left=0)
    axes[0].set_ylabel("Height (mm)")
    handles = [Line2D([], [], **weakest_style)]
    if not np.isnan(glass_temp_c := analysis.read_parameter("analysis/physics", "glass_temp_c")):
        handles.append(axes[1].axvline(glass_temp_c, color=GREY, ls="--", label="glass transition"))
    thickness = np.median(abs(np.diff(layers["z_mm"], prepend=0)))
    for low, high in set(zip(hot["z_min_mm"], hot["z_max_mm"], strict=True)):
        axes[1].axhspan(low - thickness, high, color=HOT_COLOUR, linewidth=0, zorder=0)
    if len(hot["z_min_mm"]):
        handles.append(Patch(color=HOT_COLOUR, label="has a region too hot to build on"))
    add_bottom_legend(figure, handles)
    caption = "A layer's weld is the one under it. A longer weld time gives a stronger weld."
    return Plot("Profiles over height", caption, figure)
