"""What each input does to each output."""

import math
from dataclasses import replace
from itertools import zip_longest

import numpy as np
from matplotlib.axes import Axes

from ..decision import Decision, DomainInput
from ..program import Cell, Table
from ..results import get_numbers
from .style import (
    BLUE,
    GREY,
    ORANGE,
    Plot,
    add_bottom_legend,
    create_panels,
    escape_mathtext,
    format_label,
    set_input_axis,
    wrap_label,
)

MAX_EFFECT_PANELS = 36
MAX_PANELS_PER_ROW = 4
MAX_CONTRAST_COUNT = 20  # for each output


def draw_effect(ax: Axes, domain: DomainInput, rows: Table) -> None:
    effect, lo, hi = (get_numbers(rows, f"effect{end}") for end in ("", "_lo", "_hi"))
    ax.axhline(0, color=GREY, linewidth=0.8)
    if domain.scale == "label":
        domain = replace(domain, values=[str(row["label"]) for row in rows])
        ax.errorbar(range(len(rows)), effect, [effect - lo, hi - effect], fmt="o", color=BLUE)
        ax.set_xlim(-0.5, len(rows) - 0.5)
    else:
        values = get_numbers(rows, "value")
        ax.fill_between(values, lo, hi, color=BLUE, alpha=0.25, linewidth=0)
        ax.plot(values, effect, color=BLUE)
        ax.locator_params("x", nbins=4)
    set_input_axis(ax.xaxis, domain, max_tick_count=5)


def plot_effects(decision: Decision) -> Plot | None:
    results = decision.results
    groups: dict[tuple[Cell, Cell], Table] = {}
    varying = {  # the outputs whose effects exceed rounding error
        row["output"]
        for row in results.effects
        if abs(float(row["effect"])) > 1e-9 * abs(float(row["average"]))
    }
    for row in (row for row in results.effects if row["output"] in varying):
        groups.setdefault((row["output"], row["input"]), []).append(row)
    outputs = [c for c in results.outputs if any(key[0] == c.name for key in groups)]
    inputs = [i for i in decision.domain if any(key[1] == i.column.name for key in groups)]
    if len(inputs) < 2:  # the process map shows the effect of a single input
        return None
    shown = outputs[: max(1, MAX_EFFECT_PANELS // len(inputs))]
    line_count = math.ceil(len(inputs) / MAX_PANELS_PER_ROW)  # for each output
    column_count = math.ceil(len(inputs) / line_count)
    panel_count = line_count * column_count
    figure, axes = create_panels(len(shown) * panel_count, 2.2, column_count)
    for index, output in enumerate(shown):
        own = axes[index * panel_count : (index + 1) * panel_count]
        for position, (ax, domain) in enumerate(zip_longest(own, inputs)):
            if not domain or (output.name, domain.column.name) not in groups:
                ax.set_axis_off()
                continue
            if position > 0:
                ax.sharey(own[0])
            draw_effect(ax, domain, groups[output.name, domain.column.name])
            if position % column_count == 0:
                ax.set_ylabel(wrap_label(format_label(output, "Change in")))
            else:
                ax.tick_params(labelleft=False)
    caption = (
        "How the prediction departs from its mean as one input moves, averaged over the other "
        "inputs' ranges."
    )
    if not np.isnan(get_numbers(results.effects, "effect_lo")).all():
        caption += " Bands are 90% intervals: the data shows no effect where a flat line fits in."
    if shown != outputs:
        caption += " `amstudy summary --table effects` has the other outputs."
    return Plot("Effect of each input", caption, figure)


def plot_contrasts(decision: Decision) -> Plot | None:
    results = decision.results
    groups = {c: [r for r in results.contrasts if r["output"] == c.name] for c in results.outputs}
    groups = {output: rows for output, rows in groups.items() if rows}
    if not groups:
        return None
    counts = [min(len(rows), MAX_CONTRAST_COUNT) for rows in groups.values()]
    figure, axes = create_panels(len(groups), 0.75 + 0.27 * max(counts), column_count=1)
    for ax, (output, rows) in zip(axes, groups.items(), strict=True):
        rows = rows[:MAX_CONTRAST_COUNT]
        value, lo, hi = (get_numbers(rows, f"difference{end}") for end in ("", "_lo", "_hi"))
        positions = np.arange(len(rows))
        colours = np.where((lo <= 0) & (hi >= 0), GREY, BLUE)
        ax.axvline(0, color=GREY, linewidth=0.8)
        ax.hlines(positions, lo, hi, list(colours), linewidth=2)
        ax.scatter(value, positions, c=colours, zorder=3)
        names = [escape_mathtext(f"{r['input']}: {r['label']} − {r['reference']}") for r in rows]
        ax.set_yticks(positions, names)
        ax.set(xlabel=format_label(output, "Difference in"), ylim=(len(rows) - 0.5, -0.5))
        ax.grid(False, axis="y")
        texts = [
            f"{v:+.3g}" + (f" ({a:+.3g} to {b:+.3g})" if a <= b else "")
            for v, a, b in zip(value, lo, hi, strict=True)
        ]
        right = ax.secondary_yaxis("right")
        right.set_ticks(positions, texts)
        right.tick_params(length=0)
        right.spines[:].set_visible(False)
    caption = (
        "Averaged over the other inputs' ranges, with 90% intervals. Grey marks a difference that "
        "may be zero."
    )
    if any(len(rows) > MAX_CONTRAST_COUNT for rows in groups.values()):
        caption += " `amstudy summary --table contrasts` has every pair."
    return Plot("Differences between labels", caption, figure)


def plot_sensitivity(decision: Decision) -> Plot | None:
    results = decision.results
    known = [row for row in results.sensitivity if not np.isnan(row["total"])]
    outputs = [c for c in results.outputs if any(row["output"] == c.name for row in known)]
    if len({row["input"] for row in known}) < 2:
        return None
    titles = {column.name: column.title for column in results.inputs}
    count = len(known) // len(outputs)
    figure, axes = create_panels(len(outputs), height=1.3 + 0.38 * count)
    for index, (ax, output) in enumerate(zip(axes, outputs, strict=True)):
        rows = [row for row in known if row["output"] == output.name]
        for shift, name, colour in ((-0.18, "first", BLUE), (0.18, "total", ORANGE)):
            y = np.arange(len(rows)) + shift
            text = "alone" if name == "first" else "with interactions"
            ax.barh(y, get_numbers(rows, name), 0.36, color=colour, label=text)
            ax.hlines(
                y, get_numbers(rows, f"{name}_lo"), get_numbers(rows, f"{name}_hi"), color="black"
            )
        names = [escape_mathtext(titles.get(str(row["input"]), row["input"])) for row in rows]
        ax.set_yticks(range(len(rows)), names if index % 3 == 0 else [])
        ax.set(
            title=escape_mathtext(output.title),
            xlabel="Share of variance (fraction)",
            xlim=(0, 1.05),
        )
        ax.invert_yaxis()
        ax.grid(False, axis="y")
    add_bottom_legend(figure, axes[0].get_legend_handles_labels()[0])
    caption = "First-order and total Sobol indices over the study's ranges, with 90% intervals."
    notes = decision.select_own_notes(results.sensitivity_output)  # on failures and confounding
    return Plot("Sensitivity", caption + "".join(f" Note: {note}." for note in notes), figure)
