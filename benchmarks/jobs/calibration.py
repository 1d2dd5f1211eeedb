"""Coverage, family-wise error and power, by seeded simulation."""

from itertools import product

import numpy as np

from benchmarks import graded, simulate
from benchmarks.timing import DATA
from tealeaves.stats.split import Scale

TRIALS = 4000


def row(*cells):
    print(
        "|", " | ".join(f"{c:.1%}" if isinstance(c, float) else c for c in cells), "|", flush=True
    )


def header(*names):
    print()
    row(*names)
    print("|---" * len(names) + "|")


def ranges(case, coverages):
    row(
        case,
        *(f"{min(column):.1%} to {max(column):.1%}" for column in zip(*coverages, strict=True)),
    )


def run():
    populations = simulate.populations()
    header("Coverage of 95% intervals", "One model", "Difference")
    designs = list(product((15, 30, 164, 500), (1, 2, 10, 1000)))
    for name, rates in populations.items():
        ranges(name, [simulate.question_coverage(rates, *design, TRIALS) for design in designs])
    for name, sizes, robust in [
        ("SWE-bench Verified's 12 clusters", simulate.SWE_BENCH, True),
        ("the same, with clusters ignored", simulate.SWE_BENCH, False),
        ("20 clusters of 25", (25,) * 20, True),
        ("4 clusters of 50", (50,) * 4, True),
    ]:
        spreads = (0, 0.05, 0.1, 0.25)
        ranges(name, [simulate.cluster_coverage(sizes, s, TRIALS, robust=robust) for s in spreads])
    spreads = [(0, 0), (1, 1), (3, 3), (3, 0), (10, 3), (100, 100), (100, 20)]
    for runs in [(2, 2), (3, 3), (5, 5), (3, 10)]:
        cases = product((20, 200), spreads)
        coverages = [simulate.run_coverage(runs, *case, TRIALS) for case in cases]
        ranges(f"{runs[0]} runs against {runs[1]}", coverages)

    header("100 equal models", "Any pair resolved")
    for questions, samples in [(30, 1), (500, 1), (500, 10)]:
        row(f"N = {questions}, K = {samples}", simulate.family_error(100, questions, samples, 2000))

    close = populations["close models"]
    header("Power on pass/fail scores", "Ours", "Paired t-test", "t with a padded error")
    for questions, samples in product((30, 164, 500), (1, 4, 64)):
        row(f"N = {questions}, K = {samples}", *simulate.power(close, questions, samples, TRIALS))

    header("An 80% plan", "Power reached")
    wider = np.array([close[0] + 0.05 * (1 - close[0]), close[1]])
    for samples in (1, 4, 16, 64):
        row(f"K = {samples}", simulate.planned_power(wider, samples, pilots=40, trials=100))
    graded_scores()


def graded_scores():
    header("With rare collapses, at worst", "One model", "Difference", "Gate fooled")
    shapes = [{"level": 0.8, "wobble": 0.1}, {"level": 1.1, "wobble": 0.03}]
    for kind in graded.SCALES:
        cases = product((20, 50, 200), (0, 0.01, 0.02, 0.03, 0.05, 0.08, 0.15), shapes)
        found = np.array(
            [
                graded.errors(*graded.population(kind, share, **shape), n, TRIALS)
                for n, share, shape in cases
            ]
        )
        row(kind, *found[:, :2].min(0), found[:, 2].max())

    header("Equal models", "False verdicts")
    for design in graded.DESIGNS:
        row(design, graded.false_verdicts(design, 2000))

    pairs = graded.pairs_apart(graded.alpaca_eval(DATA), 0.03, 0.15)
    header("Power on AlpacaEval, pairs 3-15 points apart", "Ours", "Paired t-test")
    for questions in (50, 200):
        row(f"N = {questions}", *graded.power(pairs, Scale(0, 1), questions, 200))

    header("80% plans from 30 graded questions", "Mean power", "Under 50%")
    scores, scale = graded.population("1-5", 0.05, wobble=0.05)
    for name, pilots in {
        "AlpacaEval": (pairs, Scale(0, 1)),
        "1-5, 5% collapse": ([scores[::-1]], scale),
    }.items():
        reached = graded.planned_powers(*pilots, 400, 100)
        row(name, reached.mean(), np.mean(reached < 0.5))
