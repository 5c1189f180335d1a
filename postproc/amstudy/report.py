"""Write the report of a results or analysis file as one HTML page that opens offline, and print its
path. With the objectives and requirements of `amstudy optimize`, it leads with the decision."""

import argparse
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from .analysis import Analysis, describe_part, is_analysis_file
from .decision import DEFAULT_PROBABILITY, DEFAULT_SUGGESTION_COUNT, Decision, Problem
from .errors import PostprocessError, exit_on_error
from .figures import DECISION_SECTIONS, SECTIONS, maps, profiles
from .files import write_atomically
from .html import GENERATOR_TAG, render_analysis_page, render_study_page
from .process_map import describe_process_map
from .rendering import FigurePool, RenderedFigure, Sections, describe_failure
from .results import Results, compute_concurrently

REPEATABLE_OPTIONS = {
    "maximize": ("COLUMN", "an output, an input or build_rate"),
    "minimize": ("COLUMN", "the same"),
    "target": ("COLUMN=VALUE", "come as close as possible to the value"),
    "require": ("RULE", "as in 'porosity<=2%%'"),
    "fix": ("INPUT=VALUE", "hold an input at a value"),
    "tolerance": ("INPUT=DRIFT", "the requirements hold throughout this drift"),
}
SHARED_TABLES = "effects", "contrasts", "findings", "trust", "outliers", "leaderboard"


def render_study(path: Path, problem: Problem, formats: Sequence[str]) -> tuple[bytes, Sections]:
    results = Results(path)
    decision = Decision(results, problem) if results.finished else None
    answers = ("suggestions", "optimum", "domain") if decision else ()
    compute_concurrently(
        *((decision, name) for name in answers),
        *((results, name) for name in ("sensitivity", *SHARED_TABLES)),
    )
    jobs = {title: [partial(f, results) for f in group] for title, group in SECTIONS.items()}
    if decision:
        decision.check_problem()
        for title, group in DECISION_SECTIONS.items():
            jobs[title] = [partial(f, decision) for f in group] + jobs.get(title, [])
        jobs["Process map"] += [partial(maps.plot_process_map, decision)] * bool(formats)
    results.close_file()
    process_map, failures = None, []
    with FigurePool(jobs, formats, results.simulated) as pool:
        try:
            process_map = describe_process_map(decision) if decision else None
        except Exception as error:
            failures.append(describe_failure("process_map", error))
        sections = pool.collect_sections()
    sections["Process map"] += failures
    return render_study_page(results, decision, sections, process_map), sections


def render_analysis(path: Path, problem: Problem, formats: Sequence[str]) -> tuple[bytes, Sections]:
    if problem != Problem():
        raise PostprocessError(
            f"{path} is an analysis of one part, which has no settings to choose"
        )
    analysis = Analysis(path)
    analysis.close_file()
    with FigurePool(
        {"Profiles": [partial(profiles.plot_profiles, analysis)]}, formats, True
    ) as pool:
        part = describe_part(analysis)
        sections = pool.collect_sections()
    return render_analysis_page(analysis, sections, part), sections


def check_replaceable(path: Path) -> None:
    if path.is_file() and path.stat().st_size > 0:
        with path.open("rb") as file:
            if GENERATOR_TAG not in file.read(200):
                raise PostprocessError(f"{path} exists and is not a report; choose another with -o")


def list_values(values: str | Sequence[str] | None) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(values or ())


def write_report(
    results_path: str | os.PathLike[str],
    output_path: str | os.PathLike[str],
    *,
    maximize: str | Sequence[str] | None = None,
    minimize: str | Sequence[str] | None = None,
    target: str | Sequence[str] | None = None,
    require: str | Sequence[str] | None = None,
    fix: str | Sequence[str] | None = None,
    tolerance: str | Sequence[str] | None = None,
    probability: float = DEFAULT_PROBABILITY,
    count: int = DEFAULT_SUGGESTION_COUNT,
    figures: str | Sequence[str] | None = None,
) -> list[str]:
    """Writes the page once all of it is rendered. The keywords are the command's options.

    Returns a message for each figure that failed unexpectedly and is a notice in the page. Raises
    PostprocessError on bad input, a damaged file or a failed write.
    """
    source, destination = Path(results_path), Path(output_path)
    problem = Problem(
        maximize=list_values(maximize),
        minimize=list_values(minimize),
        target=list_values(target),
        require=list_values(require),
        fix=list_values(fix),
        tolerance=list_values(tolerance),
        probability=probability,
        count=count,
    )
    check_replaceable(destination)
    render = render_analysis if is_analysis_file(source) else render_study
    page, sections = render(source, problem, list_values(figures))
    rendered: list[RenderedFigure] = [figure for section in sections.values() for figure in section]
    figure_directory = destination.with_name(f"{destination.stem}_figures")
    for figure in rendered:
        for name, content in figure.files.items():
            figure_directory.mkdir(exist_ok=True)
            write_atomically(figure_directory / name, content)
    write_atomically(destination, page)
    return [figure.error for figure in rendered if figure.is_fault]


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="report", description=__doc__)
    parser.add_argument("results", type=Path, metavar="OUT.h5")
    parser.add_argument("-o", "--output", type=Path, help="the page; by default OUT.html")
    for name, (metavar, text) in REPEATABLE_OPTIONS.items():
        parser.add_argument(
            f"--{name}", action="append", metavar=metavar, help=f"{text}; repeatable"
        )
    parser.add_argument(
        "--probability",
        type=float,
        metavar="P",
        default=DEFAULT_PROBABILITY,
        help="of all requirements together; %(default)s by default",
    )
    parser.add_argument(
        "-n",
        "--count",
        type=int,
        default=DEFAULT_SUGGESTION_COUNT,
        metavar="N",
        help="how many next prints; %(default)s by default",
    )
    parser.add_argument(
        "--figures",
        action="append",
        choices=["svg", "pdf", "png"],
        help="also write each figure in this format, into OUT_figures/; repeatable",
    )
    options = vars(parser.parse_args(arguments))
    with exit_on_error(parser):
        results_path = options.pop("results")
        output_path = options.pop("output") or results_path.with_suffix(".html")
        faults = write_report(results_path, output_path, **options)
        os.write(1, bytes(output_path) + b"\n")  # unbuffered, so that a failure is caught here
    if faults:
        parser.exit(1, "".join(f"report: {fault}\n" for fault in faults))
    return 0
