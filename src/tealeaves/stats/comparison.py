"""Every model and every pair of models, with intervals, tests and ranks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tealeaves.arrays import Bools, Floats, Ints
from tealeaves.stats import intervals, multiple
from tealeaves.stats.clusters import clustered
from tealeaves.stats.runs import RunNoise
from tealeaves.stats.split import Cells, Differences, Split, ratio, split


@dataclass(frozen=True)
class Measured:
    """The noise over questions. Each array has the models, then the pairs, as in `sides`."""

    split: Split
    df: Floats
    independent: Floats
    """How many independent questions these are worth."""
    padding: Floats
    pass_fail: Bools
    """For the models only."""
    top: float = 1
    """The score of a pass. `padding` is for rates, as if this were 1."""


@dataclass(frozen=True)
class Estimates:
    split: Split
    se: Floats
    df: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Comparison:
    """Pair i is model `a[i]` less model `b[i]`."""

    models: Estimates
    rank_low: Ints
    rank_high: Ints
    a: Ints
    b: Ints
    pairs: Estimates
    tested_se: Floats
    """The error behind a pair's interval and p: `pairs.se`, padded for pass/fail scores."""
    p: Floats
    p_adjusted: Floats
    measured: Measured
    runs: RunNoise | None


def compare_all(
    cells: Cells,
    *,
    alpha: float,
    adjust: str = "holm",
    lower_is_better: bool = False,
    runs: RunNoise | None = None,
    clusters: Ints | None = None,
) -> Comparison:
    """`clusters` numbers each question's group."""
    measured = measure(cells, clusters)
    return infer(measured, alpha=alpha, adjust=adjust, lower_is_better=lower_is_better, runs=runs)


def sides(models: int) -> tuple[Ints, Ints]:
    """Models come first, each as its difference from a row of zeros, so one pass serves both."""
    a, b = np.triu_indices(models, 1)
    return np.concatenate([np.arange(models), a]), np.concatenate([np.full(models, models), b])


def measure(cells: Cells, clusters: Ints | None = None) -> Measured:
    differences = Differences(cells.mean, *sides(len(cells.mean)))
    parts = split(cells, differences)
    df, independent = parts.questions - 1, parts.questions
    if clusters is not None:
        variance, df = clustered(differences, clusters)
        observed = variance * (parts.questions - 1)
        independent = independent * np.fmin(ratio(parts.observed, observed), 1)
        # Clusters are drawn with the questions, so what they add is data noise.
        parts = replace(parts, observed=observed, total=parts.total - parts.observed + observed)
    padding = intervals.padding(independent, parts.samples)
    return Measured(parts, df, independent, padding, cells.pass_fail, cells.top)


def infer(
    measured: Measured,
    *,
    alpha: float,
    adjust: str = "holm",
    lower_is_better: bool = False,
    runs: RunNoise | None = None,
) -> Comparison:
    count = len(measured.pass_fail)
    a, b = sides(count)
    se, df = measured.split.se, measured.df
    if runs is not None:
        se, df = runs.add_to(se, df, a, b)
    models = _models(measured, se[:count], df[:count], alpha)

    a, b, parts, se, df = a[count:], b[count:], measured.split[count:], se[count:], df[count:]
    pass_fail = measured.pass_fail[a] & measured.pass_fail[b]
    tested_se = np.sqrt(se**2 + pass_fail * measured.top**2 * measured.padding[count:])
    test = intervals.t_inference(parts.mean, tested_se, df, alpha)
    limit = np.where(pass_fail, measured.top, np.inf)
    pairs = Estimates(parts, se, df, np.maximum(test.low, -limit), np.minimum(test.high, limit))

    holm = multiple.adjust(test.p)
    adjusted = holm if adjust == "holm" else multiple.adjust(test.p, adjust)
    ranks = multiple.rank_intervals(count, a, b, (parts.mean > 0) != lower_is_better, holm < alpha)
    return Comparison(models, *ranks, a, b, pairs, tested_se, test.p, adjusted, measured, runs)


def allowing_for_unseen(
    comparison: Comparison, grids: Sequence[Floats], alpha: float
) -> Comparison:
    """Replace the intervals of no width, which say nothing of the questions not asked.

    As many questions as go unseen with chance alpha / 2 could move a pair by the whole range of the
    scores in `grids`. One model's constant scores show no range, so its interval is unknown.
    """
    models, pairs = comparison.models, comparison.pairs
    unknown = np.where(models.low == models.high, np.nan, 0)
    models = replace(models, low=models.low + unknown, high=models.high + unknown)
    if (flat := comparison.tested_se == 0).any():
        spread = max(np.nanmax(grid) - np.nanmin(grid) for grid in grids) or np.nan
        unseen = np.where(flat, spread * (1 - (alpha / 2) ** (1 / np.fmax(pairs.df + 1, 1))), 0)
        low, high = pairs.low - unseen, pairs.high + unseen
        # Where the sign test has settled the direction, the interval does not reopen it.
        sign = np.sign(pairs.split.mean) * (flat & (comparison.p < alpha))
        low = np.where(sign > 0, np.maximum(low, 0), low)
        pairs = replace(pairs, low=low, high=np.where(sign < 0, np.minimum(high, 0), high))
    return replace(comparison, models=models, pairs=pairs)


def _models(measured: Measured, se: Floats, df: Floats, alpha: float) -> Estimates:
    alone = slice(len(se))
    parts = measured.split[alone]
    plain = intervals.t_inference(parts.mean, se, df, alpha)
    rate = np.where(measured.pass_fail, parts.mean / measured.top, np.nan)
    size = intervals.effective_trials(
        rate, se / measured.top, measured.independent[alone], measured.padding[alone]
    )
    wilson = np.multiply(intervals.wilson(rate, size, df, alpha), measured.top)
    low, high = np.where(measured.pass_fail, wilson, (plain.low, plain.high))
    return Estimates(parts, se, df, low, high)
