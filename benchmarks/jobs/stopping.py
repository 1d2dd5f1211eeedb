"""What stopping early saves and costs, by replaying real leaderboards."""

from statistics import geometric_mean

import numpy as np

from benchmarks import replay, simulate
from benchmarks.jobs.calibration import header, row

PAIRS, RACES, BATCHES = 2000, 20, 8


def run():
    boards = list(replay.leaderboards())
    pairs(boards)
    races(boards)
    equal_models()


def _overall(savings):
    return f"{geometric_mean(savings[name] for name in replay.TUNED):.2f}x"


def pairs(boards):
    ways = ("Fewer calls", "Without futility", "Ordered by the baseline")
    header("A random pair", *ways, "Resolved", "Resolved by the full run")
    savings = {way: {} for way in ways}
    for name, means, pass_fail in boards:
        plain, ordered = (
            replay.random_pairs(np.random.default_rng(1), means, pass_fail, PAIRS, by_baseline=by)
            for by in (False, True)
        )
        replay.confirm(plain[0][:10], plain[1][:10])
        runs = (
            replay.watched(*plain),
            replay.watched(*plain, futility=False),
            replay.watched(*ordered),
        )
        for way, (stops, _, _) in zip(ways, runs, strict=True):
            savings[way][name] = means.shape[1] / stops.mean()
        row(name, *(f"{savings[way][name]:.2f}x" for way in ways), *np.mean(runs[0][1:], 1))
    row("Geometric mean of the first three", *map(_overall, savings.values()), "", "")


def races(boards):
    header("Finding the best", "Models", "Fewer calls", "Best dropped")
    savings = {}
    for name, means, pass_fail in boards:
        random = np.random.default_rng(1)
        share, lost = np.sum([replay.raced(random, means, pass_fail) for _ in range(RACES)], 0)
        savings[name] = RACES / share
        row(name, str(len(means)), f"{savings[name]:.1f}x", f"{lost:.0f} of {RACES}")
    row("Geometric mean of the first three", "", _overall(savings), "")


def equal_models():
    header("Equal models, 500 questions, a look after each", "Any verdict")
    random, shape = np.random.default_rng(1), (20_000, 500)
    for name, draw in {
        "Pass/fail": lambda: 1.0 * (random.random(shape) < 0.5),
        "Graded": lambda: random.random(shape),
        "Graded and skewed": lambda: random.beta(0.3, 3, shape),
    }.items():
        parts = zip(*(np.split(draw(), 10) for _ in range(2)), strict=True)
        row(name, np.mean([replay.watched(*part, futility=False)[1] for part in parts]))
    for name, sizes in {
        "25 clusters": (20,) * 25,
        "SWE-bench's clusters": simulate.SWE_BENCH,
    }.items():
        rates = []
        for _ in range(BATCHES):
            clusters = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
            chances = random.beta(4, 4, (30, len(sizes)))[:, clusters]
            rates.append(replay.false_verdicts(replay.drawn(random, chances, True), clusters))
        row(name, np.mean(rates))

    header("Ten models, all but equal", "Best dropped")
    means = np.full((10, 200), 0.5)
    means[0] += 1e-6
    row("200 questions", np.mean([replay.raced(random, means, True)[1] for _ in range(200)]))
