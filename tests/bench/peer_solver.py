"""The FFF heat solve beside SciPy's solve_ivp and a vmapped JAX integrator, and its growth.

Each peer runs at the loosest setting that is as accurate as ours is allowed to be: 1e-4 of the mean
cube root of dose, to which the neck is proportional.
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from scipy.integrate import solve_ivp

LAYERS, ACROSS, LENGTH_MM = 6, 15, 35
ROADS = LAYERS * ACROSS
HEIGHT, WIDTH = 0.7e-3, 0.8e-3
AREA = WIDTH * HEIGHT - (1 - np.pi / 4) * HEIGHT**2
CAPACITY = 1050 * 2019.7 * AREA / (np.pi * HEIGHT + 2 * (WIDTH - HEIGHT))
H_AIR, H_ROAD, H_BED, CONTACT, AMBIENT, CUTOFF = 86, 200, 86, 0.15, 80, 130
TAIL_S = 8.0  # every bond of these parts is cold by then
ACCURACY = 1e-4
ROUNDS = 9

INDEX = np.arange(ROADS).reshape(LAYERS, ACROSS)
LEFT, RIGHT = INDEX[:, :-1].ravel(), INDEX[:, 1:].ravel()


def excess_rate(xp, celsius):
    def rate(t):
        return (0.029 - 3.45e-4 * (t - 240)) * xp.exp(0.056 * (t - 240))

    return xp.maximum(0, rate(celsius) - rate(float(CUTOFF)))


def heat_matrices():
    """For each number of roads down: d(T - ambient)/dt = matrix @ (T - ambient)."""
    touching = np.zeros((ROADS, ROADS))
    touching[LEFT, RIGHT] = touching[INDEX[:-1].ravel(), INDEX[1:].ravel()] = 1
    touching += touching.T
    for count in range(1, ROADS + 1):
        contacts, on_bed = touching[:count, :count], np.arange(count) < ACROSS
        degree = contacts.sum(1)
        loss = H_AIR * (1 - CONTACT * (degree + on_bed)) + CONTACT * H_BED * on_bed
        yield (CONTACT * H_ROAD * (contacts - np.diag(degree)) - np.diag(loss)) / CAPACITY


def scipy_part(matrices, nozzle, speed, rtol):
    above, doses = np.empty(0), np.empty(0)
    for count, matrix in enumerate(matrices, 1):
        left, right = LEFT[count > RIGHT], RIGHT[count > RIGHT]

        def rates(_, y, matrix=matrix, left=left, right=right, count=count):
            bond = AMBIENT + (y[left] + y[right]) / 2
            return np.concatenate([matrix @ y[:count], excess_rate(np, bond)])

        start = np.concatenate([above, [nozzle - AMBIENT], doses, np.zeros(len(left) - len(doses))])
        span = LENGTH_MM / speed if count < ROADS else TAIL_S
        atol = rtol * np.where(np.arange(len(start)) < count, 100, 1e-3)
        first = min(span, 1.2)
        end = solve_ivp(rates, (0, span), start, rtol=rtol, atol=atol, first_step=first).y[:, -1]
        above, doses = end[:count], end[count:]
    return np.cbrt(doses).mean()


def jax_sweep(steps):
    """Classical Runge-Kutta on the part's grid, in single precision, with `steps` per road."""

    def neighbours(grid):
        padded = jnp.pad(grid, 1)
        return padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]

    def part(nozzle, speed):
        def interval(state, road):
            down = (road >= INDEX).astype(jnp.float32)
            degree, on_bed = neighbours(down), INDEX < ACROSS
            loss = H_AIR * (1 - CONTACT * (degree + on_bed)) + CONTACT * H_BED * on_bed
            own, shared = loss + CONTACT * H_ROAD * degree, CONTACT * H_ROAD

            def rates(above):
                bond = AMBIENT + (above[:, :-1] + above[:, 1:]) / 2
                cooling = down * (shared * neighbours(above) - own * above) / CAPACITY
                return cooling, down[:, 1:] * excess_rate(jnp, bond)

            def step(_, now):
                k1 = rates(now[0])
                k2 = rates(now[0] + h / 2 * k1[0])
                k3 = rates(now[0] + h / 2 * k2[0])
                k4 = rates(now[0] + h * k3[0])
                parts = zip(now, k1, k2, k3, k4, strict=True)
                return tuple(y + h / 6 * (a + 2 * b + 2 * c + d) for y, a, b, c, d in parts)

            above = jnp.where(road == INDEX, nozzle - AMBIENT, state[0])
            return jax.lax.fori_loop(0, steps, step, (above, state[1])), None

        h = LENGTH_MM / speed / steps
        start = jnp.zeros((LAYERS, ACROSS)), jnp.zeros((LAYERS, ACROSS - 1))
        (_, doses), _ = jax.lax.scan(interval, start, jnp.arange(ROADS + 10))
        return jnp.cbrt(doses).mean()

    return jax.jit(jax.vmap(part))


def ours(build, settings, repeats, layers=LAYERS, across=ACROSS):
    """Median seconds, growth of peak memory in kB, and each part's answer."""
    command = [build / "tests" / "bench_solver", str(layers), str(across), str(repeats)]
    text = "".join(f"{nozzle} {speed}\n" for nozzle, speed in settings)
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
    seconds, kb, *answers = map(float, done.stdout.split())
    return seconds, kb, np.array(answers)


def median_seconds(work, repeats):
    """CPU time, so that a peer's extra threads count."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return statistics.median(times)


def agrees(answers, truth, within=ACCURACY):
    return np.max(np.abs(np.asarray(answers) / truth - 1)) <= within


def row(work, peer, ours_s, peer_s, required, goal):
    return dict(work=work, peer=peer, ours_s=ours_s, peer_s=peer_s, required=required, goal=goal)


def median_round(ours_s, peer_s):
    """Times the two sides in turn, as a host's speed drifts. Gives the round of median ratio."""
    rounds = [(ours_s(), peer_s()) for _ in range(ROUNDS)]
    return sorted(rounds, key=lambda times: times[1] / times[0])[ROUNDS // 2]


def one_part(build, matrices):
    truth = scipy_part(matrices, 240, 30, 1e-9)
    _, _, answers = ours(build, [(240, 30)], 1)
    if not agrees(answers, truth):
        raise AssertionError(f"one part gives {answers}, and SciPy {truth}")
    rtols = (1e-2, 3e-3, 1e-3, 3e-4, 1e-4, 1e-5)
    rtol = next(r for r in rtols if agrees(scipy_part(matrices, 240, 30, r), truth))
    times = median_round(
        lambda: ours(build, [(240, 30)], 1001)[0],
        lambda: median_seconds(lambda: scipy_part(matrices, 240, 30, rtol), 5),
    )
    return row("One 90-road part", f"SciPy solve_ivp, rtol {rtol:g}", *times, 50, 150)


def sweep(build, matrices):
    settings = np.random.default_rng(1).uniform([210, 15], [260, 46], (10_000, 2))
    checked = settings[:24]
    truth = np.array([scipy_part(matrices, *setting, 1e-8) for setting in checked])
    seconds, _, answers = ours(build, settings, 1)
    if not agrees(answers[: len(truth)], truth):
        raise AssertionError("the sweep disagrees with SciPy")
    steps = next(n for n in range(1, 20) if agrees(jax_sweep(n)(*checked.T), truth))
    compiled, blocks = jax_sweep(steps), np.split(settings, 100)  # blocks that stay in cache
    compiled(*blocks[0].T).block_until_ready()
    results = []
    peer_s = median_seconds(lambda: results.extend(np.array(compiled(*b.T)) for b in blocks), 1)
    if not agrees(np.concatenate(results), answers, 5 * ACCURACY):
        raise AssertionError("the sweep disagrees with JAX")
    peer = f"JAX, vmapped RK4, {steps} steps a road"
    return row("A sweep of 10,000 such parts", peer, seconds, peer_s, 1, 2)


def growth(build, small, large):
    """Ten times the roads may cost 15 times the time, and 10 times the memory."""
    small_kb, large_kb = (ours(build, [(240, 30)], 1, *part)[1] for part in (small, large))
    if large_kb > 10 * max(small_kb, 1024):  # less than a megabyte hides in the allocator
        raise AssertionError(f"memory grew from {small_kb} to {large_kb} kB")
    times = median_round(
        lambda: ours(build, [(240, 30)], 5, *large)[0],
        lambda: 15 * ours(build, [(240, 30)], 51, *small)[0],
    )
    peer = f"15 parts of {small[0]} x {small[1]}"
    return row(f"A part of {large[0]} x {large[1]} roads", peer, *times, 1, 1.5)


def compare(build: Path) -> list[dict]:
    matrices = list(heat_matrices())
    return [
        one_part(build, matrices),
        sweep(build, matrices),
        growth(build, (60, 15), (600, 15)),
        growth(build, (30, 30), (95, 95)),
    ]


if __name__ == "__main__":
    for result in compare(Path(sys.argv[1])):
        print(f"{result['peer_s'] / result['ours_s']:7.1f}x", result)
