"""Renders the figures in forked processes, which leaves the caller's Matplotlib settings alone."""

import gc
import io
import multiprocessing
import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from .errors import DamagedFileError, PostprocessError, describe_error
from .figures.style import Plot, apply_style

MAX_WORKERS = 4


@dataclass
class RenderedFigure:
    title: str = ""
    caption: str = ""
    svg: bytes = b""  # empty for a figure that is only a file
    files: dict[str, bytes] = field(default_factory=dict)  # contents by file name
    error: str = ""  # shown in place of the figure
    is_fault: bool = False  # the error was unexpected


Jobs = dict[str, list[partial[Plot | None]]]  # by section title
Sections = defaultdict[str, list[RenderedFigure]]

worker_jobs: Jobs  # set in each worker process


def initialize_worker(jobs: Jobs) -> None:
    global worker_jobs
    worker_jobs = jobs
    apply_style()
    gc.disable()


def describe_failure(name: str, error: Exception) -> RenderedFigure:
    """Returns the notice that replaces the figure `name`. Raises `error` if the file is damaged."""
    if isinstance(error, DamagedFileError):
        raise error
    message = f"No {name.replace('_', ' ')}: {describe_error(error)}"
    return RenderedFigure(error=message, is_fault=not isinstance(error, PostprocessError))


def render_figure(
    section: str, index: int, formats: Sequence[str], is_simulated: bool
) -> RenderedFigure | None:
    """Returns None if the figure does not apply."""
    job = worker_jobs[section][index]
    name = job.func.__name__.removeprefix("plot_")
    try:
        if not (plot := job()):
            return None
        rendered = RenderedFigure(plot.title, plot.caption)
        if plot.is_on_page:
            plot.figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
            rendered.svg = svg.getvalue()
        if is_simulated:  # a separate file lacks the page's notice
            plot.figure.suptitle("Simulated data", x=0.99, ha="right", fontsize="small")
        for suffix in formats:
            plot.figure.savefig(image := io.BytesIO(), format=suffix)
            rendered.files[f"{name}.{suffix}"] = image.getvalue()
        return rendered
    except Exception as error:
        return describe_failure(name, error)


class FigurePool(ProcessPoolExecutor):
    """Starts `jobs` at once. No HDF5 file may be open, since the workers would share it."""

    def __init__(self, jobs: Jobs, formats: Sequence[str], is_simulated: bool) -> None:
        worker_count = min(MAX_WORKERS, len(os.sched_getaffinity(0)), sum(map(len, jobs.values())))
        context = multiprocessing.get_context("fork")
        super().__init__(worker_count, context, initialize_worker, (jobs,))
        self.futures = [
            (title, self.submit(render_figure, title, index, formats, is_simulated))
            for title, group in jobs.items()
            for index in range(len(group))
        ]

    def collect_sections(self) -> Sections:
        sections: Sections = defaultdict(list)
        for title, future in self.futures:
            if figure := future.result():
                sections[title].append(figure)
        return sections
