"""The prediction and planning problems that peer_campaigns.py and peer_botorch.py both solve.

A problem maps a method and a seed to a few metrics, which are cached as
$AMSTUDY_BENCH_CACHE/PROBLEM/METHOD/SEED.json. For one seed, every method gets the same training
rows, input ranges, starting points and measurement noise.

Seeds below 30 are reported; use seeds from 100 to choose between methods. The tables
come from postproc/fetch_data.py. Only NumPy is needed.
"""

import csv
import fnmatch
import io
import json
import math
import os
import resource
import subprocess
import tempfile
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
AMSTUDY = Path(os.environ.get("AMSTUDY", ROOT / "build" / "amstudy")).resolve()
PUBLIC = ROOT / "studies" / "data" / "public"
CACHE = Path(os.environ.get("AMSTUDY_BENCH_CACHE", ROOT / "build" / "bench-cache"))

REPORTED_SEEDS = range(30)
FIRST_TUNING_SEED = 100
PREDICTION_DRAW_COUNT = 20
TRAIN_SIZES = (10, 20, 50)
START_COUNT = 5
BATCH_SIZE = 4
MAX_POOL_EXPERIMENTS = 45
TIMING_ROW_COUNT = 29
TIMING_SEED_COUNT = 5
CAMPAIGN_SIGNS = {"agnp": -1, "p3ht": 1, "perovskite": -1}
LPBF_POOL_COUNT = 6
LPBF_INPUTS = [
    "laser_power_w",
    "scan_speed_mm_s",
    "hatch_um",
    "spot_um",
    "layer_um",
    "powder_d50_um",
]
FFF_GEOMETRY = {
    "layer_height_mm": 0.2,
    "road_width_mm": 0.45,
    "layers": 4,
    "roads_per_layer": 4,
    "length_mm": 20,
}


@dataclass(frozen=True)
class Space:
    """What a method knows about a problem, apart from the measurements."""

    inputs: dict  # name: (low, high)
    objectives: dict  # name: +1 to maximise, or -1 to minimise
    process: str = "table"
    constants: dict = field(default_factory=dict)  # columns that have one value in every row
    reference: tuple = ()  # the hypervolume's reference point, in the objectives' units

    @property
    def bounds(self):
        """The lower and upper bounds, [2][input_count]."""
        return np.array(list(self.inputs.values()), dtype=float).T

    @property
    def signs(self):
        return np.array(list(self.objectives.values()), dtype=float)


class RandomMethod:
    """The baseline, and the interface of a method.

    `x` is [row_count][input_count], and `y` is [row_count][objective_count] in measured units.
    """

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def predict(self, space, x, y, new_x):
        """Returns the first objective's predictions, and their 90% intervals [2][n] or None.

        The baseline knows only the measured rows, and returns their measurements.
        """
        assert new_x is x
        return y[:, 0], None

    def select_candidates(self, space, x, y, candidates, count):
        """Returns `count` indices into `candidates`, the most promising first."""
        return self.random.choice(len(candidates), count, replace=False)

    def suggest_batch(self, space, x, y, count):
        """Returns `count` settings within the bounds of `space`."""
        return sample_uniform(space, count, self.random)


def create_random(purpose, seed):
    return np.random.default_rng([zlib.crc32(purpose.encode()), seed])


def sample_uniform(space, count, random):
    return random.uniform(*space.bounds, (count, len(space.inputs)))


def get_cpu_seconds():
    """Returns the user and system time of this process and its finished children."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def format_csv(header, rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()


def load_cached(path, compute):
    """Returns the JSON value in `path`, which `compute()` provides if the file is absent."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary = path.with_suffix(f".{os.getpid()}.tmp")
        temporary.write_text(json.dumps(compute()))
        temporary.replace(path)
    return json.loads(path.read_text())


# Pools of real measurements


def create_pool(names, x, y, objectives, process="table", labels=None):
    """Returns (space, x, y), with the columns of `x` that never vary moved to the constants."""
    varies = np.ptp(x, axis=0) > 0
    ranges = {name: (c.min().item(), c.max().item()) for name, c in zip(names, x.T, strict=True)}
    inputs = {name: ranges[name] for name, keep in zip(names, varies, strict=True) if keep}
    constants = {name: low for name, (low, _) in ranges.items() if name not in inputs}
    return Space(inputs, objectives, process, constants | (labels or {})), x[:, varies], y


@cache
def load_campaign(name):
    data = np.loadtxt(PUBLIC / f"campaign_{name}.csv", delimiter=",", skiprows=1)
    names = [f"x{index}" for index in range(1, data.shape[1])]
    return create_pool(names, data[:, :-1], data[:, -1:], {"y": CAMPAIGN_SIGNS[name]})


@cache
def load_lpbf_pool(rank):
    """Returns the publication with the `rank`-th most distinct settings, counted from 1."""
    sources = defaultdict(lambda: defaultdict(list))
    with open(PUBLIC / "lpbf_density.csv", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            setting = tuple(float(row[name]) for name in LPBF_INPUTS)
            sources[row["source"], row["material"]][setting].append(float(row["density_pct"]))
    (_, material), pool = sorted(sources.items(), key=lambda item: -len(item[1]))[rank - 1]
    x, y = np.array(list(pool)), np.array([[np.mean(values)] for values in pool.values()])
    return create_pool(LPBF_INPUTS, x, y, {"density_pct": 1}, "lpbf", {"material": material})


def run_prediction(name, train_size, method, seed):
    """Scores the pool's other rows: RMSE over the pool's standard deviation, and coverage."""
    space, x, y = load_campaign(name)
    train, test = np.split(create_random(f"split {name}", seed).permutation(len(x)), [train_size])
    value, interval = method.predict(space, x[train], y[train], x[test])
    measured = y[test, 0]
    metrics = {"rmse": np.sqrt(np.mean((value - measured) ** 2)) / y.std()}
    if interval is not None:
        metrics["coverage"] = np.mean((interval[0] <= measured) & (measured <= interval[1]))
    return metrics


def run_pool(load_pool, name, batch_size, method, seed):
    """Counts the experiments up to the first of the best 2%, or 5% of a pool under 100 rows.

    The starts count, a batch counts in the order suggested, and ties with the best are best too.
    """
    space, x, y = load_pool()
    merit = y[:, 0] * space.signs[0]
    best_count = math.ceil(len(x) * (0.05 if len(x) < 100 else 0.02))
    is_best = merit >= np.sort(merit)[-best_count]
    order = create_random(f"start {name}", seed).permutation(len(x))[:START_COUNT]
    while len(order) < MAX_POOL_EXPERIMENTS and not is_best[order].any():
        remaining = np.setdiff1d(np.arange(len(x)), order)
        count = min(batch_size, len(remaining))
        selected = method.select_candidates(space, x[order], y[order], x[remaining], count)
        assert 0 < len(selected) == len(set(selected)) <= count, f"selected {selected}"
        order = np.append(order, remaining[selected])
    hits = np.flatnonzero(is_best[order[:MAX_POOL_EXPERIMENTS]])
    return {"experiments": int(hits[0]) + 1 if len(hits) else MAX_POOL_EXPERIMENTS + 1}


# Noisy functions of continuous inputs


@dataclass(frozen=True)
class Function:
    space: Space
    evaluate: object  # [n][input_count] to the true objectives, [n][objective_count]
    noise: tuple  # each objective's standard deviation
    evaluation_count: int
    optimum: float | None = None  # the minimum of one objective, or the maximum hypervolume of two


def evaluate_branin(x):
    a, b = 15 * x[:, :1] - 5, 15 * x[:, 1:]
    valley = b - 5.1 / (4 * np.pi**2) * a**2 + 5 / np.pi * a - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10


def evaluate_branin_currin(x):
    a, b = x[:, 0], np.maximum(x[:, 1], 1e-12)
    ratio = np.polyval([2300, 1900, 2092, 60], a) / np.polyval([100, 500, 4, 20], a)
    return np.column_stack([evaluate_branin(x), (1 - np.exp(-0.5 / b)) * ratio])


def evaluate_hartmann(x):
    precisions = [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
    centres = [
        [0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886],
        [0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991],
        [0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650],
        [0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381],
    ]
    exponents = (precisions * (x[:, None] - centres) ** 2).sum(axis=2)
    return -np.exp(-exponents) @ np.array([[1], [1.2], [3], [3.2]])


FFF_TEMPERATURES = np.linspace(190, 240, 11)
FFF_SPEEDS = np.linspace(20, 200, 37)


def simulate_fff_strength():
    """Returns PLA's simulated strength, [temperature][speed]."""
    rows = [[t, v, *FFF_GEOMETRY.values()] for t in FFF_TEMPERATURES for v in FFF_SPEEDS]
    settings = format_csv(["nozzle_temp_c", "speed_mm_s", *FFF_GEOMETRY], rows)
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as study:
        print("process: fff\nphysics: {material: pla}", file=study, flush=True)
        command = [AMSTUDY, "simulate", study.name, "-"]
        output = subprocess.check_output(command, input=settings, text=True)
    strength = [float(row["strength_mpa"]) for row in csv.DictReader(io.StringIO(output))]
    return np.reshape(strength, (len(FFF_TEMPERATURES), -1)).tolist()


def evaluate_fff(x):
    """Interpolates the cached simulation, which fixes the truth until the cache is deleted."""
    grid = load_cached(CACHE / "fff_strength.json", simulate_fff_strength)
    by_temperature = np.array([np.interp(x[:, 1], FFF_SPEEDS, row) for row in grid]).T
    strength = [
        np.interp(t, FFF_TEMPERATURES, row) for t, row in zip(x[:, 0], by_temperature, strict=True)
    ]
    build_rate = x[:, 1] * FFF_GEOMETRY["layer_height_mm"] * FFF_GEOMETRY["road_width_mm"]
    return np.column_stack([strength, build_rate])


def create_unit_space(input_count, outputs=("y",), reference=()):
    inputs = {f"x{index + 1}": (0, 1) for index in range(input_count)}
    return Space(inputs, dict.fromkeys(outputs, -1), reference=reference)


FUNCTIONS = {
    "branin": Function(create_unit_space(2), evaluate_branin, (1,), 25, 0.397887),
    "hartmann": Function(create_unit_space(6), evaluate_hartmann, (0.1,), 57, -3.32237),
    "branin_currin": Function(
        create_unit_space(2, ("y1", "y2"), (18, 6)), evaluate_branin_currin, (1, 0.1), 25, 59.36012
    ),
    "fff": Function(
        Space(
            {"nozzle_temp_c": (190, 240), "speed_mm_s": (20, 200)},
            {"strength_mpa": 1, "build_rate": 1},
            "fff",
            FFF_GEOMETRY,
            reference=(45, 0),
        ),
        evaluate_fff,
        (0.5, 0),
        25,
    ),
}


def compute_hypervolume(space, y):
    """Returns the area that the two objectives in `y` dominate, up to the reference point."""
    gain = np.maximum((y - space.reference) * space.signs, 0)
    gain = gain[np.argsort(-gain[:, 0])]
    return gain[:, 0] @ np.diff(np.maximum.accumulate(gain[:, 1]), prepend=0)


@cache
def compute_max_hypervolume(name):
    """Returns the known maximum, or else the hypervolume of a 401 × 401 grid of settings."""
    function = FUNCTIONS[name]
    if function.optimum is not None:
        return function.optimum
    axes = np.linspace(*function.space.bounds, 401).T
    grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    return compute_hypervolume(function.space, function.evaluate(grid))


def run_function(name, method, seed):
    """Returns the regret or the hypervolume gap, both of the noise-free function.

    Regret is taken at the measured setting with the best predicted value. The gap is the fraction
    of the maximum hypervolume that the measured settings do not dominate.
    """
    function = FUNCTIONS[name]
    space, random = function.space, create_random(name, seed)
    x = sample_uniform(space, START_COUNT, random)
    noise = random.normal(0, function.noise, (function.evaluation_count, len(function.noise)))
    while len(x) < function.evaluation_count:
        count = min(BATCH_SIZE, function.evaluation_count - len(x))
        batch = method.suggest_batch(space, x, function.evaluate(x) + noise[: len(x)], count)
        assert 0 < len(batch) <= count, f"{len(batch)} settings for a batch of {count}"
        x = np.vstack([x, batch])
    truth = function.evaluate(x)
    if space.reference:
        return {"gap": 1 - compute_hypervolume(space, truth) / compute_max_hypervolume(name)}
    value, _ = method.predict(space, x, truth + noise, x)
    return {"regret": truth[np.argmin(value), 0] - function.optimum}


def run_timing(name, method, seed):
    """Measures the CPU time of one fit and one batch, after an unmeasured warm-up call."""
    function, random = FUNCTIONS[name], create_random(f"timing {name}", seed)
    x = sample_uniform(function.space, TIMING_ROW_COUNT, random)
    y = random.normal(function.evaluate(x), function.noise)
    method.suggest_batch(function.space, x[:START_COUNT], y[:START_COUNT], 1)
    start = get_cpu_seconds()
    method.suggest_batch(function.space, x, y, BATCH_SIZE)
    return {"cpu_seconds": get_cpu_seconds() - start}


POOLS = {name: partial(load_campaign, name) for name in CAMPAIGN_SIGNS} | {
    f"lpbf{rank}": partial(load_lpbf_pool, rank) for rank in range(1, LPBF_POOL_COUNT + 1)
}

# "GROUP/NAME": a function of (method, seed) that returns {metric: value}, the main metric first.
PROBLEMS = {
    **{
        f"predict{size}/{name}": partial(run_prediction, name, size)
        for size in TRAIN_SIZES
        for name in CAMPAIGN_SIGNS
    },
    **{
        f"batch{size}/{name}": partial(run_pool, load_pool, name, size)
        for size in (BATCH_SIZE, 1)
        for name, load_pool in POOLS.items()
    },
    **{
        f"{'hypervolume' if function.space.reference else 'regret'}/{name}": partial(
            run_function, name
        )
        for name, function in FUNCTIONS.items()
    },
    **{f"timing/{name}": partial(run_timing, name) for name in ("branin", "hartmann")},
}


def select_problems(patterns):
    """Returns the problems whose name starts with one of the shell `patterns`, or all."""
    patterns = patterns or [""]
    return [name for name in PROBLEMS if any(fnmatch.fnmatch(name, f"{p}*") for p in patterns)]


def select_seeds(problem, seeds):
    """Drops the reported seeds beyond the number that `problem` uses."""
    limits = {"predict": PREDICTION_DRAW_COUNT, "timing": TIMING_SEED_COUNT}
    limit = next((count for group, count in limits.items() if problem.startswith(group)), math.inf)
    return [seed for seed in seeds if seed < limit or seed >= FIRST_TUNING_SEED]


def parse_seeds(text):
    """Parses "7", or the inclusive range "100-119"."""
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def get_result_path(problem, method_name, seed):
    return CACHE / problem / method_name / f"{seed}.json"


def solve_problem(problem, method_name, create_method, seed):
    """Returns the metrics of `create_method(seed)` on `problem`, from the cache if it has them."""
    path = get_result_path(problem, method_name, seed)
    return load_cached(path, lambda: PROBLEMS[problem](create_method(seed), seed))
