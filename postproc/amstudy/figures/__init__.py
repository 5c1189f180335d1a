"""The report's figures. A builder returns None unless its figure says something about the study."""

from collections.abc import Callable

from ..decision import Decision
from ..results import Results
from . import data, effects, maps, pareto, physics, predictions, scores
from .style import Plot

# By the title of a section of templates/report.html.
SECTIONS: dict[str, list[Callable[[Results], Plot | None]]] = {
    "Effects of the inputs": [data.plot_sweep, data.plot_energy_density],
    "Predictions": [
        predictions.plot_parity,
        predictions.plot_neck_porosity,
        predictions.plot_row_errors,
    ],
    "Leaderboard": [scores.plot_leaderboard, scores.plot_learning, scores.plot_consistency],
    "The physics": [physics.plot_parameters, physics.plot_cross_section, physics.plot_bond_history],
    "Data and training": [data.plot_design, scores.plot_loss],
}

# These need a finished study, and come first in their sections.
DECISION_SECTIONS: dict[str, list[Callable[[Decision], Plot | None]]] = {
    "Pareto front": [pareto.plot_pareto_front],
    "Process map": [maps.plot_process_curve],
    "Effects of the inputs": [
        effects.plot_effects,
        effects.plot_contrasts,
        effects.plot_sensitivity,
    ],
}
