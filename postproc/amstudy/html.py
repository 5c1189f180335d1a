"""The report's pages, rendered from templates/ with autoescaping."""

import base64
import math
from pathlib import Path

import jinja2

from .analysis import Analysis
from .decision import Decision
from .program import Cell, Table
from .recommendations import make_recommendations
from .rendering import Sections
from .results import Results

GENERATOR_TAG = b'<meta name="generator" content="amstudy">'  # in templates/base.html
MAX_TABLE_ROWS = 50

Item = tuple[str, str, str]  # title, value and remark


def format_cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    if math.isnan(cell):
        return "–"
    is_whole = 100 <= abs(cell) < 1e15 or (abs(cell) < 100 and cell == round(cell))
    return f"{cell:.0f}" if is_whole else f"{cell:#.3g}"


def tabulate_by_size(results: Results, score: str) -> Table:
    """Returns `score` for each model and size, with its standard deviation where there is one."""

    def format_score(row: dict[str, Cell]) -> Cell:
        if (deviation := row.get(f"{score}_sd")) is None:
            return row[score]
        mean = format_cell(row[score])
        return f"{mean} ± {deviation:.{len(mean.partition('.')[2])}f}"

    return [
        {"model": model}
        | {f"{row['train_size']:.0f} rows": format_score(row) for row in results.get_scores(model)}
        for model in results.ranking
    ]


def tabulate_leaderboard(results: Results) -> Table:
    """Returns each model's scores at the largest training size, in the program's order."""
    hidden = {"train_size", "repeats", "rmse_sd", "part_rmse_sd", "rank"}
    hidden |= {f"rmse_{results.outputs[0].name}"} if len(results.outputs) == 1 else set()
    rows = (results.get_scores(model)[-1] for model in results.ranking)
    return [{key: row[key] for key in row if key not in hidden} for row in rows]


def format_sentence(message: str) -> str:
    """Adds a full stop to `message`, and a capital unless it begins with an identifier."""
    is_word = message.partition(" ")[0].isalpha()
    return (message[:1].upper() + message[1:] if is_word else message) + "." * (message[-1:] != ".")


def format_prediction(row: dict[str, Cell], name: str) -> tuple[str, str]:
    """Returns the output `name` and its interval, with the digits that the interval resolves."""
    value, lo, hi = (float(row[name + end]) for end in ("", "_lo", "_hi"))
    if not lo < hi or not math.isfinite(hi - lo):
        return "–" if math.isnan(value) else f"{value:.4g}", ""
    decimals = 1 - math.floor(math.log10(hi - lo))
    style = f".{max(decimals, 0)}f" if abs(decimals) < 7 else ".4g"
    texts = [format(number, style) for number in (value, lo, hi)]
    return texts[0], f"{texts[1]} to {texts[2]}"


def format_probability(probability: Cell) -> str:
    """Rounds down, so that the page never claims more than the program."""
    percentage = 100 * float(probability)
    if math.isnan(percentage):
        return "–"
    return "over 99%" if percentage > 99.5 else f"{math.floor(percentage + 1e-9)}%"


def describe_problem(decision: Decision) -> str:
    problem = decision.problem
    parts = [f"{option} {value}" for option, value in problem.objectives]
    if problem.require:
        parts.append(f"require {' and '.join(problem.require)} {decision.describe_confidence()}")
    parts += [f"fix {text}" for text in problem.fix]
    return " · ".join(parts + [f"tolerance {text}" for text in problem.tolerance])


def describe_inputs(decision: Decision, row: dict[str, Cell]) -> list[Item]:
    """Returns the inputs of `row` that the search chose, or that `--fix` holds."""
    fixed = {text.partition("=")[0].strip() for text in decision.problem.fix}
    return [
        (column.label, cell if isinstance(cell, str) else f"{cell:.12g}", "")
        for column, role in ((item.column, item.role) for item in decision.domain)
        if (role != "held" or column.name in fixed) and (cell := row.get(column.name, "")) != ""
    ]


def describe_outcome(decision: Decision, row: dict[str, Cell]) -> list[Item]:
    """Returns the columns of `row` that are no inputs, each with its interval if it has one."""
    results = decision.results
    items = []
    for output in (output for output in results.outputs if output.name in row):
        if results.is_binary(output):
            items.append((output.title, format_probability(row[output.name]), ""))
        else:
            items.append((output.label, *format_prediction(row, output.name)))
    listed = {c.name + end for c in results.outputs for end in ("", "_lo", "_hi")}
    listed |= {c.name for c in results.inputs} | {"extrapolated", "probability"}
    for name in (name for name in row if name not in listed):
        items.append((results.describe_column(name).label, format_cell(row[name]), ""))
    if "probability" in row and decision.has_probabilities:
        items.insert(0, ("Probability", format_probability(row["probability"]), ""))
    return items


def describe_optimum(decision: Decision, row: dict[str, Cell]) -> list[list[Item]]:
    outcome = [
        (title, value, f"90% interval: {interval}" if interval else "")
        for title, value, interval in describe_outcome(decision, row)
    ]
    if "probability" in row and decision.has_probabilities:
        event = "meets the requirements" if decision.problem.require else "succeeds"
        outcome[0] = (*outcome[0][:2], f"that a new print {event}")
    return [describe_inputs(decision, row), outcome]


def tabulate_settings(decision: Decision, rows: Table) -> Table:
    table: Table = []
    for number, row in enumerate(rows, 1):
        items = describe_inputs(decision, row) + describe_outcome(decision, row)
        cells = {title: f"{value} ({ends})" if ends else value for title, value, ends in items}
        table.append({"#": str(number), **cells})
        if any(other.get("extrapolated") for other in rows):
            table[-1]["Extrapolated"] = "yes" if row["extrapolated"] else "no"
    return table


def tabulate_suspects(results: Results) -> Table:
    return [
        row | {key: f"{row[key]:.{digits}g}" for key, digits in (("measured", 7), ("predicted", 4))}
        for row in results.outliers
    ]


def describe_analysis(analysis: Analysis) -> list[list[Item]]:
    cells = {name: format_cell(cell) for name, cell in analysis.summary.items()}
    minutes, seconds = divmod(round(float(analysis.summary["print_time_s"])), 60)
    weakest = [
        ("Layer", cells["weakest_layer"], f"of {cells['layer_count']}"),
        ("Height (mm)", cells["weakest_z_mm"], ""),
        ("Weld time (s)", cells["weld_time_s"], ""),
    ]
    if cells["object_count"] != "1":
        weakest.append(("Object", cells["weakest_object"], f"of {cells['object_count']}"))
    return [
        weakest,
        [
            ("Print time", f"{minutes // 60}:{minutes % 60:02}:{seconds:02}", ""),
            ("Filament (mm)", cells["filament_mm"], ""),
            ("Hottest substrate (°C)", cells["max_substrate_temp_c"], ""),
            ("Regions too hot to build on", cells["hot_region_count"], ""),
        ],
    ]


def render_template(name: str, **context: object) -> bytes:
    """Returns the page as UTF-8."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters.update(
        cell=format_cell,
        sentence=format_sentence,
        base64=lambda raw: base64.b64encode(raw).decode(),
    )
    return environment.get_template(name).render(context).encode(errors="replace")


def render_study_page(
    results: Results,
    decision: Decision | None,
    sections: Sections,
    process_map: dict[str, object] | None,
) -> bytes:
    return render_template(
        "report.html",
        title=results.path.stem,
        results=results,
        decision=decision,
        sections=sections,
        process_map=process_map,
        recommendations=make_recommendations(results),
        leaderboard=tabulate_leaderboard(results),
        suspects=tabulate_suspects(results),
        describe_optimum=describe_optimum,
        describe_problem=describe_problem,
        tabulate_by_size=tabulate_by_size,
        tabulate_settings=tabulate_settings,
    )


def render_analysis_page(analysis: Analysis, sections: Sections, part: dict[str, object]) -> bytes:
    return render_template(
        "analysis.html",
        title=analysis.path.stem,
        analysis=analysis,
        sections=sections,
        part=part,
        summary=describe_analysis(analysis),
        objects=analysis.read_objects(),
        hot_regions=analysis.read_rows("hot"),
        max_row_count=MAX_TABLE_ROWS,
    )
