"""Two ranks against one, on each shipped study that takes one rank over two seconds."""

import subprocess
import tempfile
from pathlib import Path

from timing import STUDIES, measure_run

MIN_SECONDS, PAIRS = 2, 3


def race(build, study, results):
    """Back-to-back pairs, since a shared machine's speed drifts, in order of their ratio.

    Returns none for a study that takes one rank less than MIN_SECONDS.
    """
    pairs, answers = [], set()
    for turn in range(PAIRS):
        costs = {}
        for ranks in (2, 1) if turn % 2 else (1, 2):
            costs[ranks] = measure_run(build, study, results, ranks=ranks, repeats=1)
            if (turn, ranks) == (0, 1) and costs[1].seconds < MIN_SECONDS:
                return []
            answers.add(subprocess.check_output([build / "amstudy", "summary", results]))
        pairs.append((costs[1], costs[2]))
    assert len(answers) == 1, f"{study} depends on the ranks"
    return sorted(pairs, key=ratio)


def ratio(pair):
    return pair[0].seconds / pair[1].seconds


def compare(build: Path) -> list[dict]:
    rows = []
    with tempfile.TemporaryDirectory() as directory:
        for study in sorted(STUDIES.glob("*.yaml")):
            if pairs := race(build, study, Path(directory) / "out.h5"):
                one, two = pairs[PAIRS // 2]
                work = f"`{study.stem}` on two ranks of {two.megabytes:.0f} MB"
                peer = f"One rank; pairs from {ratio(pairs[0]):.2f}× to {ratio(pairs[-1]):.2f}×"
                times = {"ours_s": two.seconds, "peer_s": one.seconds}
                rows.append({"work": work, "peer": peer, **times, "required": 1.8, "goal": 1.95})
    return rows
