"""The trade-off between two objectives."""

from itertools import combinations

import numpy as np

from ..decision import Decision
from ..results import get_numbers
from .style import BLUE, GREY, Plot, create_panels, escape_mathtext, fit_value_scale

COMPLEMENTED_OUTPUTS = "density_pct", "porosity"  # an objective may name 100% minus one of them


def find_objective_column(decision: Decision, objective: str) -> str:
    """Returns the column of `optimize` that holds `objective`, or holds its complement."""
    row = decision.best_rows[0]
    name = objective if objective in row else objective.rpartition("=")[0].strip() or objective
    complements = (c.name for c in decision.results.outputs if c.name in COMPLEMENTED_OUTPUTS)
    return next(key for key in (name, f"{name}_mm3_s", *complements) if key in row)


def plot_pareto_front(decision: Decision) -> Plot | None:
    rows, objectives = decision.best_rows, decision.problem.objectives
    if len(rows) < 2:
        return None
    names = [find_objective_column(decision, objective) for _, objective in objectives]
    pairs = list(combinations(names, 2))
    figure, plots = create_panels(len(pairs), height=3.8)
    for ax, pair in zip(plots, pairs, strict=True):
        x, y = (get_numbers(rows, name) for name in pair)
        for name, draw, positions in (pair[0], ax.hlines, y), (pair[1], ax.vlines, x):
            if f"{name}_lo" in rows[0]:
                ends = (get_numbers(rows, f"{name}_{end}") for end in ("lo", "hi"))
                draw(positions, *ends, color=GREY, linewidth=1)
        order = np.argsort(x)
        ax.plot(x[order], y[order], "o-" if len(names) == 2 else "o", color=BLUE)
        for number, point in enumerate(zip(x, y, strict=True), 1):
            ax.annotate(str(number), point, (5, 5), textcoords="offset points")
        for axis, name, values in (ax.xaxis, pair[0], x), (ax.yaxis, pair[1], y):
            column = decision.results.describe_column(name)
            axis.set_label_text(escape_mathtext(column.label))
            fit_value_scale(axis, column, values)
    caption = (
        "No other setting that qualifies is predicted to be better in every objective. Numbers are "
        "the table's rows, and lines are the 90% intervals of a new print."
    )
    return Plot("Pareto front", caption, figure)
