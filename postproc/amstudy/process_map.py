"""The contents of the process map, which process_map.js and figures/maps.py both draw."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .decision import Decision
from .encoding import encode_array, list_numbers
from .map_grid import (
    MAX_VARIABLE_COUNT,
    REGIME_LIMITS,
    Variable,
    list_coordinates,
    list_variables,
    locate_rows,
    locate_settings,
    plan_blocks,
    predict_blocks,
)
from .results import SUCCESS_OUTPUT, Array, Column, get_numbers
from .scales import (
    PROBABILITY_LEVELS,
    ColourScale,
    make_colour_scale,
    make_levels,
    make_linear_ticks,
    make_log_ticks,
)

MAX_PRINT_COUNT = 2000
MAX_TICK_COUNT = 9
MIN_TAIL_PROBABILITY = 1e-6
MARKER_NAMES = {  # by kind, in drawing order
    "print": "print",
    "suspect": "suspect measurement",
    "failed": "failed print",
    "pending": "pending print",
    "next": "next print",
    "optimum": "recommended",
}


@dataclass(frozen=True)
class Layer:
    """A quantity that colours the map."""

    name: str
    title: str
    values: Array  # [setting_count]
    scale: ColourScale
    output: Column | None = None  # whose measurements colour the prints


@dataclass(frozen=True)
class Boundary:
    kind: str  # window, extrapolated, or a key of REGIME_LIMITS
    title: str
    margins: Array  # [setting_count]: positive inside, and nearly linear across the boundary


@dataclass(frozen=True)
class Markers:
    kind: str  # a key of MARKER_NAMES
    coordinates: Array  # [marker_count][variable_count]
    numbers: NDArray[np.int_]  # the line in the data file, or the row in the page's table; or 0
    measurements: Array | None = None  # [marker_count][output_count]


def compute_logit(probability: Array | float) -> Array:
    clipped = np.clip(probability, MIN_TAIL_PROBABILITY, 1 - MIN_TAIL_PROBABILITY)
    return np.log(clipped / (1 - clipped))


def list_layers(decision: Decision, fields: dict[str, Array]) -> list[Layer]:
    """Returns the predictions, the probability of the requirements, and the uncertainties."""
    results = decision.results
    layers, uncertainties = [], []
    probability_scale = make_colour_scale(list(PROBABILITY_LEVELS), "cividis")
    for output in results.outputs:
        values = fields[output.name]
        if np.isnan(values).all():
            continue
        if results.is_binary(output):
            layers.append(Layer(output.name, output.title, values, probability_scale, output))
            continue
        scale = make_colour_scale(make_levels(values, output))
        layers.append(Layer(output.name, output.label, values, scale, output))
        half_widths = (fields[f"{output.name}_hi"] - fields[f"{output.name}_lo"]) / 2
        if (half_widths > 0).any():
            scale = make_colour_scale(make_levels(half_widths), "Blues")
            title = f"Uncertainty: {output.label}"
            uncertainties.append(Layer(f"{output.name}_half_width", title, half_widths, scale))
    if decision.problem.require and decision.has_probabilities:
        title = "Probability that the requirements hold"
        layers.append(Layer("probability", title, fields["probability"], probability_scale))
    return layers + uncertainties


def list_boundaries(decision: Decision, fields: dict[str, Array]) -> list[Boundary]:
    boundaries = []
    if (fields["extrapolated"] > 0).any():
        boundaries.append(Boundary("extrapolated", "extrapolated", fields["extrapolated"] - 0.5))
    for name, (threshold, title) in REGIME_LIMITS.items():
        if name in fields and (fields[name] > threshold).any() and (fields[name] < threshold).any():
            margins = np.log(np.maximum(fields[name], 1e-9) / threshold)
            boundaries.append(Boundary(name, title, margins))
    if decision.problem.require:
        required = decision.problem.probability
        margins = compute_logit(fields["probability"]) - compute_logit(required)
        title = f"requirements hold {decision.describe_confidence()}"
        boundaries.append(Boundary("window", title, margins))
    return boundaries


def list_markers(decision: Decision, variables: list[Variable]) -> list[Markers]:
    results = decision.results

    def locate(settings: Array) -> Array:
        return np.column_stack([locate_settings(results, v.domain, settings) for v in variables])

    lines = results.lines[: results.target_row_count].astype(int)
    is_suspect = np.isin(lines, get_numbers(results.outliers, "line")) & (lines > 0)
    markers = []
    for kind, mask in (
        ("print", ~results.failed_rows & ~is_suspect),
        ("suspect", is_suspect),
        ("failed", results.failed_rows),
    ):
        rows = np.flatnonzero(mask)
        rows = rows[:: len(rows) // MAX_PRINT_COUNT + 1]
        markers.append(Markers(kind, locate(results.x[rows]), lines[rows], results.y[rows]))
    pending = results.pending_x[:MAX_PRINT_COUNT]
    markers.append(Markers("pending", locate(pending), np.zeros(len(pending), int)))
    for kind, table in ("next", decision.suggested_rows), ("optimum", decision.best_rows):
        coordinates = np.column_stack([locate_rows(v.domain, table) for v in variables])
        markers.append(Markers(kind, coordinates, np.arange(1, len(table) + 1)))
    return [group for group in markers if len(group.numbers)]


def make_axis_ticks(variable: Variable) -> list[float]:
    values = list_coordinates(variable.domain)
    if variable.is_label or len(values) <= MAX_TICK_COUNT:
        return values.tolist()
    make_ticks = make_log_ticks if variable.domain.scale == "log" else make_linear_ticks
    ticks = make_ticks(values[0], values[-1], MAX_TICK_COUNT)
    return [tick for tick in ticks if values[0] <= tick <= values[-1]]


def describe_variable(variable: Variable) -> dict[str, object]:
    return {
        "name": variable.column.name,
        "title": variable.column.label,
        "scale": variable.domain.scale,
        "labels": variable.domain.values if variable.is_label else None,
        "anchor": variable.anchor,
        "ticks": make_axis_ticks(variable),
    }


def describe_held_inputs(decision: Decision, variables: list[Variable]) -> str:
    """Names the value of each of `variables`, and of each input that `--fix` holds although it
    varies in the study."""
    cells = {
        v.column: v.domain.values[int(v.anchor)] if v.is_label else f"{v.anchor:g}"
        for v in variables
    }
    varied = decision.results.get_varied_inputs(["real", "count", "label"])
    cells |= {
        i.column: i.values[0] for i in decision.domain if i.role == "held" and i.column in varied
    }
    held = ", ".join(f"{column.name} {column.append_unit(cell)}" for column, cell in cells.items())
    return f" Held at: {held}." if held else ""


def select_initial_layer(decision: Decision, layers: list[Layer]) -> int:
    """Returns the index of the first output that an objective, or else a requirement, names."""
    problem = decision.problem
    for text in [value for _, value in problem.objectives] + list(problem.require):
        for index, layer in enumerate(layers):
            if layer.output and layer.name != SUCCESS_OUTPUT and text.startswith(layer.name):
                return index
    return 0


def describe_markers(markers: Markers) -> dict[str, object]:
    measurements = markers.measurements
    return {
        "kind": markers.kind,
        "title": MARKER_NAMES[markers.kind],
        "coordinates": list(map(list_numbers, markers.coordinates)),
        "numbers": markers.numbers.tolist(),
        "measurements": None if measurements is None else list(map(list_numbers, measurements)),
    }


def describe_readouts(decision: Decision, fields: dict[str, Array]) -> list[dict[str, object]]:
    """Returns what the page lists for the setting under the pointer."""
    titles = {i.column.name: i.column.label for i in decision.domain if i.role == "solved"}
    titles |= {output.name: output.label for output in decision.results.outputs}
    if "probability" in fields and decision.has_probabilities:
        titles["probability"] = "Probability"
    binary = {c.name for c in decision.results.outputs if decision.results.is_binary(c)}
    return [
        {"name": name, "title": title, "values": encode_array(fields[name])}
        | {
            end: encode_array(fields[f"{name}_{end}"])
            for end in ("lo", "hi")
            if f"{name}_{end}" in fields and name not in binary
        }
        for name, title in titles.items()
        if not np.isnan(fields[name]).all()
    ]


def describe_process_map(decision: Decision) -> dict[str, object] | None:
    """Returns the data of process_map.js, or None unless two inputs are free."""
    variables = list_variables(decision)
    if len(variables) < 2:
        return None
    blocks = plan_blocks(variables)
    fields = predict_blocks(decision, variables, blocks)
    layers = list_layers(decision, fields)
    readouts = describe_readouts(decision, fields)
    shared = {readout["name"] for readout in readouts}
    shown = variables[:MAX_VARIABLE_COUNT]
    return {
        "variables": list(map(describe_variable, shown)),
        "blocks": [[nodes.tolist() for nodes in block[: len(shown)]] for block in blocks],
        "readouts": readouts,
        "layers": [
            {
                "name": layer.name,
                "title": layer.title,
                "scale": layer.scale.describe(),
                "output": layer.output.index if layer.output else None,
                # A layer that is also a readout shares its values.
                "values": None if layer.name in shared else encode_array(layer.values),
            }
            for layer in layers
        ],
        "initialLayer": select_initial_layer(decision, layers),
        "boundaries": [
            {
                "kind": boundary.kind,
                "title": boundary.title,
                "margins": encode_array(boundary.margins),
            }
            for boundary in list_boundaries(decision, fields)
        ],
        "markers": list(map(describe_markers, list_markers(decision, shown))),
        "held": describe_held_inputs(decision, variables[len(shown) :]),
    }
