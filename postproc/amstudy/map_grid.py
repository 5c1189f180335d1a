"""The settings at which the process map is predicted.

The page cannot run a model, so it holds blocks of predictions. A block is a tensor grid: a list of
nodes for each variable. For the reader's axes and sliders, the page draws the finest block that has
the sliders' values among its nodes.
"""

import math
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from .decision import Decision, DomainInput
from .program import BadInputError, Cell, Table, parse_text, run_program
from .results import Array, Column, Results, format_settings, parse_numbers

NODE_COUNTS = 3, 4, 5, 7, 9, 13, 17, 25, 49  # each is an even subset of the domain's 49 values
FULL_BLOCK_BUDGET = 12000  # settings, in the block that varies all inputs together
PLANE_BUDGET = 5000  # settings, in each family of finer blocks
MAX_VARIABLE_COUNT = 12
MAX_ANCHOR_CANDIDATES = 100
REGIME_AXES = "scan_speed_mm_s", "laser_power_w"
REGIME_LIMITS = {  # by column of `simulate`: the threshold, and the name of its contour
    "lack_of_fusion": (1, "lack-of-fusion limit"),
    "keyhole_number": (6, "keyhole limit"),
}

Block = list[Array]  # the nodes of each variable


@dataclass(frozen=True)
class Variable:
    """A free input. The coordinate of a label is its index in `domain.values`."""

    domain: DomainInput
    anchor: float  # its coordinate when the page opens
    importance: float

    @property
    def column(self) -> Column:
        return self.domain.column

    @property
    def is_label(self) -> bool:
        return self.domain.scale == "label"

    def select_nodes(self, count: int) -> Array:
        """Returns the anchor for a `count` of 1. Otherwise returns every label, or at most `count`
        numbers that include both ends and the anchor."""
        values = list_coordinates(self.domain)
        if count == 1:
            return np.array([self.anchor])
        if self.is_label or len(values) <= count:
            return np.union1d(values, [self.anchor])
        nodes = values[np.linspace(0, len(values) - 1, count).round().astype(int)]
        if self.anchor not in nodes:
            nodes[1 + np.argmin(abs(nodes[1:-1] - self.anchor))] = self.anchor
        return np.unique(nodes)


def list_coordinates(domain: DomainInput) -> Array:
    if domain.scale == "label":
        return np.arange(len(domain.values), dtype=float)
    return parse_numbers(domain.values)


def locate_cells(domain: DomainInput, cells: list[Cell]) -> Array:
    """Returns the coordinate of each of `cells`; NaN for a label outside `domain`."""
    if domain.scale != "label":
        return np.array(cells, dtype=float)
    indices: dict[Cell, int] = {label: index for index, label in enumerate(domain.values)}
    return np.array([indices.get(cell, np.nan) for cell in cells], dtype=float)


def locate_settings(results: Results, domain: DomainInput, settings: Array) -> Array:
    values = settings[:, domain.column.index]
    return locate_cells(domain, [results.get_cell(domain.column, value) for value in values])


def locate_rows(domain: DomainInput, rows: Table) -> Array:
    return locate_cells(domain, [row.get(domain.column.name, math.nan) for row in rows])


def format_coordinates(domain: DomainInput, coordinates: Array) -> list[str]:
    nodes, indices = np.unique(coordinates, return_inverse=True)
    texts = [domain.values[int(n)] if domain.scale == "label" else f"{n:.12g}" for n in nodes]
    return list(np.array(texts, dtype=object)[indices])


def complete_settings(decision: Decision, coordinates: dict[str, Array]) -> dict[str, Array]:
    """Returns the text of each input, and `feasible`, for the settings whose free inputs have these
    `coordinates`."""
    row_count = len(next(iter(coordinates.values())))
    cells = {}
    for item in decision.domain:
        if item.role == "free":
            cells[item.column] = format_coordinates(item, coordinates[item.column.name])
        else:  # the program replaces the value of an input that it solves for
            value = item.values[0] or str(decision.results.ranges[0, item.column.index])
            cells[item.column] = [value] * row_count
    completed = decision.run_domain("-", stdin=format_settings(cells)).split_columns()
    return {name: np.array(column, dtype=object) for name, column in completed.items()}


def find_anchor(decision: Decision, free: list[DomainInput]) -> dict[str, float]:
    """Returns the coordinates of the optimum, the middle of the Pareto front, or else the most
    typical feasible row."""
    if rows := decision.best_rows[len(decision.best_rows) // 2 :]:
        return {item.column.name: locate_rows(item, rows)[0] for item in free}
    results = decision.results
    typical = results.sort_by_typicality()[:MAX_ANCHOR_CANDIDATES]
    candidates = {}
    for item in free:
        values, exact = list_coordinates(item), locate_settings(results, item, typical)
        exact[np.isnan(exact)] = values[len(values) // 2]
        nearest = values[np.argmin(abs(values - exact[:, None]), axis=1)]
        candidates[item.column.name] = np.append(exact[: results.target_row_count], nearest)
    is_feasible = complete_settings(decision, candidates)["feasible"] == "1"
    index = int(np.argmax(is_feasible)) if is_feasible.any() else -1
    return {name: values[index] for name, values in candidates.items()}


def list_variables(decision: Decision) -> list[Variable]:
    """Returns the free inputs, with the two default axes first and the rest by importance."""
    free = [item for item in decision.domain if item.role == "free" and len(item.values) > 1]
    if not free:
        return []
    anchor = find_anchor(decision, [item for item in decision.domain if item.role == "free"])
    shares = {item.column.name: 0.0 for item in free}
    for row in decision.results.sensitivity if len(free) > 2 else []:
        if row["input"] in shares:
            shares[str(row["input"])] += max(0, np.nan_to_num(row["total"]))
    variables = [
        Variable(item, anchor[item.column.name], 0.1 + math.sqrt(shares[item.column.name]))
        for item in free
    ]
    variables.sort(key=lambda variable: -variable.importance)
    axes = [v for name in REGIME_AXES for v in variables if v.column.name == name]
    if len(axes) < 2:  # by convention those two; otherwise the most important continuous inputs
        axes = sorted(variables, key=lambda v: (v.is_label, len(v.domain.values) < 4))[:2]
        axes.sort(key=lambda variable: (variable.is_label, variable.column.index))
    return axes + [variable for variable in variables if variable not in axes]


def make_block(variables: list[Variable], counts: dict[int, int]) -> Block:
    """`counts` has the node count by variable index. Other variables stay at their anchors."""
    return [variable.select_nodes(counts.get(i, 1)) for i, variable in enumerate(variables)]


def count_settings(*blocks: Block) -> int:
    return sum(math.prod(map(len, block)) for block in blocks)


def allocate_nodes(variables: list[Variable]) -> dict[int, int]:
    """Shares FULL_BLOCK_BUDGET, refining first where the importance per node is highest."""
    counts: dict[int, int] = {}
    open_indices = list(range(min(len(variables), MAX_VARIABLE_COUNT)))
    while open_indices:
        index = max(
            open_indices,
            key=lambda i: variables[i].importance / counts[i] if i in counts else math.inf,
        )
        finer = [count for count in NODE_COUNTS if count > counts.get(index, 1)]
        proposal = counts | {index: min(finer, default=1)}
        if finer and count_settings(make_block(variables, proposal)) <= FULL_BLOCK_BUDGET:
            counts = proposal
        else:
            open_indices.remove(index)
    return counts


def plan_blocks(variables: list[Variable]) -> list[Block]:
    """Returns the full block, whose nodes are the sliders' stops, and then finer planes: the
    default pair of axes at the anchor, each other pair there, and the default pair at each stop
    of one slider."""
    counts = allocate_nodes(variables)
    blocks = [make_block(variables, counts)]
    pairs = combinations(range(min(len(variables), MAX_VARIABLE_COUNT)), 2)
    families: list[list[tuple[tuple[int, int], dict[int, int]]]] = [
        [((0, 1), {})],
        [(pair, {}) for pair in pairs if pair != (0, 1)],
        [((0, 1), {index: count}) for index, count in counts.items() if index > 1],
    ]
    for family in families:
        for resolution in reversed(NODE_COUNTS):
            planes = [
                plane
                for pair, others in family
                for plane in [make_block(variables, others | dict.fromkeys(pair, resolution))]
                if any(len(plane[i]) > len(blocks[0][i]) for i in pair)
            ]
            if count_settings(*planes) <= PLANE_BUDGET:
                break
        blocks += planes
    return blocks


def predict_blocks(
    decision: Decision, variables: list[Variable], blocks: list[Block]
) -> dict[str, Array]:
    """Returns each numeric column of `predict`, the inputs that are solved for, and the columns of
    `simulate` that locate the melting regimes. Each is [setting_count], with the blocks in order
    and each in row-major order, and is NaN outside the search domain."""
    points = [np.array(mesh_nodes(block)) for block in blocks]
    coordinates = dict(zip((v.column.name for v in variables), np.hstack(points), strict=True))
    for item in decision.domain:
        if item.role == "free" and item.column.name not in coordinates:  # it has one value
            coordinates[item.column.name] = list_coordinates(item).repeat(count_settings(*blocks))
    cells = complete_settings(decision, coordinates)
    is_feasible = cells["feasible"] == "1"
    settings = {item.column: cells[item.column.name][is_feasible] for item in decision.domain}
    columns = {i.column.name: settings[i.column] for i in decision.domain if i.role == "solved"}
    text = format_settings(
        {c: map(parse_text, v) if c.kind == "label" else v for c, v in settings.items()}
    )
    if decision.results.find_inputs(*REGIME_AXES):
        with suppress(BadInputError):  # the process has no physics
            simulated = run_program("simulate", decision.results.path, "-", stdin=text)
            regimes = simulated.split_columns()
            columns |= {name: regimes[name] for name in REGIME_LIMITS if name in regimes}
    columns |= list(decision.run_predict(text).split_columns().items())[len(settings) :]
    fields = {name: np.full(len(is_feasible), np.nan) for name in columns}
    for name, column in columns.items():
        fields[name][is_feasible] = parse_numbers(column)
    return fields


def mesh_nodes(block: Block) -> list[Array]:
    """Returns each variable's coordinate at each setting of `block`, in row-major order."""
    sizes = [len(nodes) for nodes in block]
    return [
        np.tile(nodes.repeat(math.prod(sizes[i + 1 :])), math.prod(sizes[:i]))
        for i, nodes in enumerate(block)
    ]
