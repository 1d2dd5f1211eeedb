"""Coverage of the intervals for scores that are not means, over draws from known populations."""

import os
from dataclasses import replace

import numpy as np
import polars as pl

from benchmarks.jobs.calibration import header, row
from benchmarks.jobs.translation import WMT
from benchmarks.timing import DATA
from tealeaves import InputError, noise
from tealeaves.evals.criteria import Criteria
from tealeaves.evals.details import Details
from tealeaves.evals.statistic import as_array, as_column, named
from tealeaves.evals.tabulating import with_values
from tealeaves.stats.quantiles import Quantile
from tealeaves.stats.split import Scale

TRIALS = int(os.environ.get("TRIALS", 2000))
POPULATION = 100_000


def classified(random, shares, rates):
    """Two models that tend to fail on the same questions, and then guess by the classes' sizes."""
    truth = random.choice(len(shares), POPULATION, p=shares)
    hard = random.random(POPULATION)
    parts = []
    for rate in rates:
        luck = np.where(random.random(POPULATION) < 0.6, hard, random.random(POPULATION))
        guess = np.where(luck < rate, truth, random.choice(len(shares), POPULATION, p=shares))
        parts.append(np.column_stack([guess, truth]))
    return np.array(parts, float)


def paired(random, correlation):
    shared, *own = random.normal(size=(3, POPULATION, 1))
    return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * np.array(own)


def translated(name):
    systems = [WMT / "systems" / f"{system}.txt" for system in ("NT5", "Online-B")]
    result = noise(*systems, reference=WMT / "reference.txt", statistic=name)
    parts = result.details["eval"].scores.parts.sort("cell")["parts"]
    return as_array(parts).reshape(2, len(parts) // 2, -1)


def preferences():
    rows = pl.read_parquet(DATA / "evals" / "alpaca-eval.parquet")
    scores = noise(rows).details.popitem()[1].scores.cells.mean
    scores = scores[~np.isnan(scores).any(1)]
    return scores[np.argsort(scores.mean(1))[[-3, -5]], :, None]


def cases(random):
    """A statistic, what the population is, its parts, and the numbers of questions."""
    kinds = {
        "even classes": ((0.5, 0.5), (0.6, 0.7)),
        "even classes, nearly perfect": ((0.5, 0.5), (0.93, 0.98)),
        "5% positive": ((0.95, 0.05), (0.5, 0.7)),
        "5% positive, seldom found": ((0.95, 0.05), (0.1, 0.3)),
        "five classes, the rarest 2%": ((0.5, 0.3, 0.12, 0.06, 0.02), (0.6, 0.75)),
        "20 even classes": ((0.05,) * 20, (0.6, 0.75)),
    }
    for kind, (shares, rates) in kinds.items():
        parts = classified(random, shares, rates)
        for name in ("f1", "macro-f1", "mcc")[len(shares) > 2 :]:
            yield name, kind, parts, (30, 100, 500)
    for name in ("bleu", "chrf"):
        yield name, "WMT22, resampled", translated(name), (20, 100, 1000)
    words = np.exp(6 + paired(random, 1))
    losses = -words * (2.5 + 0.3 * paired(random, 0.95))
    yield "word-perplexity", "uneven documents", np.dstack([losses, words]), (20, 62, 500)
    times = np.exp(paired(random, 0.5) + np.reshape([0, 0.2], (2, 1, 1)))
    scores = {
        "log-normal": times,
        "log-normal, nearly the same models": np.exp(paired(random, 0.99)),
        "whole numbers": np.round(3.49 + 0.9 * paired(random, 0.9)),
        "two modes": paired(random, 0.8) + 9 * (paired(random, 0.8) > 0.05),
        "AlpacaEval, resampled": preferences(),
    }
    for kind, parts in scores.items():
        yield "median", kind, parts, (15, 50, 500)
        yield "p95", kind, parts, (75, 150, 1000)


def true_value(statistic, parts):
    weight = np.ones(len(parts))
    if statistic.formula is None:
        return Quantile.of(statistic.level, parts[:, 0], weight).value
    return statistic.formula.of(parts, weight)


def coverage(random, name, parts, questions):
    """Of the worse covered model and of the difference, among draws that are not refused."""
    statistic, criteria = named(name), Criteria(0.05)
    truth = np.array([true_value(statistic, own) for own in parts])
    blank = noise(np.eye(2, questions)).details["eval"].scores
    cell, scale = np.arange(2 * questions), statistic.scale or Scale(parts.min(), parts.max())
    blank = with_values(replace(blank, scale=scale), cell, np.zeros(len(cell)))
    covered = []
    for _ in range(TRIALS):
        drawn = parts[:, random.integers(parts.shape[1], size=questions)].reshape(len(cell), -1)
        rows = pl.DataFrame({"cell": cell, "share": np.ones(len(cell)), "parts": as_column(drawn)})
        try:
            found = Details.of(replace(blank, statistic=statistic, parts=rows), criteria).comparison
        except InputError:
            continue
        low, high = (
            np.append(getattr(found.models, end), getattr(found.pairs, end))
            for end in ("low", "high")
        )
        true = np.append(truth, truth[0] - truth[1])
        covered.append((low - 1e-9 <= true) & (true <= high + 1e-9))
    *models, pair = np.mean(covered, 0)
    return f"{questions:,}: {min(models):.1%} / {pair:.1%}"


def run():
    random = np.random.default_rng(0)
    header("Statistic", "Population", "Questions: one model / a difference", "", "")
    for name, kind, parts, sizes in cases(random):
        row(f"`{name}`", kind, *(coverage(random, name, parts, size) for size in sizes))
