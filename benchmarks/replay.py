"""Replay runs question by question, for the early-stopping job and the tests."""

import numpy as np
import polars as pl

import tealeaves
from benchmarks.timing import DATA
from tealeaves.stats.bounded import Gaps, padding
from tealeaves.stats.comparison import infer, measure
from tealeaves.stats.sequential import FEWEST, HOPELESS, Look, chance_of_a_verdict
from tealeaves.stats.split import Cells, Scale

ALPHA = 0.05
TUNED = ("SWE-bench Verified", "MATH500", "CRUXEval-output-T0.8")
"""The constants of `stats.sequential` were chosen on these, and on no others."""


def leaderboards():
    """By eval: each model's mean score on each question, and whether that is a pass rate."""
    evals = DATA / "evals"
    crux = pl.read_parquet(evals / "cruxeval.parquet")

    def counted(name):
        rows = pl.read_csv(evals / name)
        return rows.select("model", question="example_id", score="pass1")

    tables = {
        "SWE-bench Verified": pl.read_parquet(evals / "swebench-verified.parquet"),
        "MATH500": counted("math500.csv"),
        "CRUXEval-output-T0.8": crux.filter(eval="CRUXEval-output-T0.8"),
        "CRUXEval-input-T0.2": crux.filter(eval="CRUXEval-input-T0.2"),
        "HumanEval+": counted("humaneval-plus.csv"),
        "AlpacaEval": pl.read_parquet(evals / "alpaca-eval.parquet"),
    }
    for name, rows in tables.items():
        grid = rows.pivot("model", index="question", values="score", aggregate_function="mean")
        yield name, grid.drop("question").drop_nulls().to_numpy().T, name != "AlpacaEval"


def drawn(random, means, pass_fail):
    """One sample of each question."""
    return (random.random(means.shape) < means).astype(float) if pass_fail else means


def random_pairs(random, means, pass_fail, trials, *, by_baseline=False):
    """Candidates and baselines, trials by questions, each trial in an order of its own."""
    models, questions = means.shape
    first = random.integers(models, size=(trials, 1))
    second = (first + random.integers(1, models, size=(trials, 1))) % models
    order = random.permuted(np.tile(np.arange(questions), (trials, 1)), axis=1)
    pair = [drawn(random, means[model, order], pass_fail) for model in (first, second)]
    if not by_baseline:
        return pair
    # Every stretch of the run gets its share of each of the baseline's scores.
    ranks = pair[1].argsort(1, kind="stable").argsort(1)
    order = ((ranks * (5**0.5 - 1) / 2 + random.random((trials, 1))) % 1).argsort(1)
    return [np.take_along_axis(scores, order, 1) for scores in pair]


def watched(candidate, baseline, *, futility=True):
    """For each trial: where it stops, whether with a verdict, and whether a full run has one.

    Running sums give the library's tests every look at once. `confirm` holds that to `compare`.
    """
    gaps, planned = candidate - baseline, candidate.shape[1]
    n = np.arange(1.0, planned + 1) + 0 * gaps
    mean, square, cube = ((gaps**power).cumsum(1) / n for power in (1, 2, 3))
    variance = np.maximum(square - mean**2, 0)
    skew = (cube - 3 * mean * variance - mean**3) / np.where(variance > 1e-12, variance, np.inf)
    se = np.sqrt(variance / np.maximum(n - 1, 1))
    p = Gaps(mean, se, n - 1, n, 1.0, skew.clip(-2, 2) / n, 1.0 * (se > 0)).p()
    clear = Look.early(planned).valid(p) < ALPHA
    clear[:, -1] = Look.last().valid(p[:, -1]) < ALPHA
    chance = chance_of_a_verdict(mean / np.sqrt(se**2 + padding(1, n)), n / planned, ALPHA)
    stops = (clear | (futility & (chance < HOPELESS))) & (n >= FEWEST) | (n == planned)
    at = stops.argmax(1)
    return at + 1, clear[np.arange(len(at)), at], p[:, -1] < ALPHA


def confirm(candidate, baseline):
    """`compare` itself stops at the same question, and not one sooner, with the same answer."""
    for new, old, at, clear, _ in zip(
        candidate, baseline, *watched(candidate, baseline), strict=True
    ):
        before, then = (
            tealeaves.compare(
                {"old": dict(enumerate(old)), "new": dict(enumerate(new[:count]))},
                planned=len(old),
                shuffled=True,
                scale=(0, 1),
            )
            for count in (at - 1, at)
        )
        assert (before.stop, then.stop, then.verdict != "not resolved") == (False, True, clear)


def false_verdicts(scores, clusters=None):
    """Of all pairs of equal models, the share ever resolved when looked at after every question."""
    planned, ever = scores.shape[1], False
    for count in range(FEWEST, planned + 1):
        groups = None if clusters is None else np.unique(clusters[:count], return_inverse=True)[1]
        measured = measure(Cells.single(scores[:, :count], Scale(0, 1)), groups)
        look = Look.last() if count == planned else Look.early(planned)
        ever |= infer(measured, alpha=ALPHA, look=look).p < ALPHA
    return ever.mean()


def raced(random, means, pass_fail):
    """The share of a full run's calls that `race` makes, and whether it drops the best model."""
    scores = drawn(random, means, pass_fail)
    models = tealeaves.race(
        score=lambda model, question: scores[model, question],
        models=range(len(means)),
        questions=range(means.shape[1]),
        seed=int(random.integers(2**31)),
    ).models
    best = models.filter(model=str(means.mean(1).argmax()))
    return models["questions"].sum() / means.size, not best["could_be_first"].item()
