"""Every model and every pair of models, with intervals, tests and ranks."""

from dataclasses import dataclass, replace

import numpy as np

from tealeaves.arrays import Bools, Floats, Ints
from tealeaves.stats import bounded, intervals, multiple
from tealeaves.stats.clusters import clustered
from tealeaves.stats.judges import Leanings
from tealeaves.stats.runs import RunNoise
from tealeaves.stats.sequential import ONCE, Look
from tealeaves.stats.split import Cells, Differences, Scale, Split, ratio, sides, split


@dataclass(frozen=True)
class Measured:
    """The noise over questions. Each array has the models, then the pairs, as in `sides`."""

    split: Split
    df: Floats
    units: Floats
    """How many independent questions these are worth."""
    drift: Floats
    """The mean's third cumulant over its variance: how fast that variance grows with the truth."""
    pass_fail: Bools
    """For the models only, as are `ends`."""
    ends: Floats
    scale: Scale | None
    draws: Floats | None = None
    """How many observations the values rest on, if that is not the number of questions."""

    @property
    def top(self) -> float:
        """The score of a pass."""
        return 1 if self.scale is None else self.scale.high

    @property
    def widths(self) -> Floats:
        """For each pair, the width of the scale that both models' scores lie on."""
        (low, high), (a, b) = self.ends, np.triu_indices(len(self.pass_fail), 1)
        widths: Floats = np.maximum(high[a], high[b]) - np.minimum(low[a], low[b])
        return widths

    @property
    def width(self) -> float:
        """That of a typical pair, or of the only model."""
        return float(np.median(self.widths if len(self.pass_fail) > 1 else np.ptp(self.ends, 0)))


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
    p: Floats
    p_adjusted: Floats
    measured: Measured
    runs: RunNoise | None
    leanings: Leanings | None
    gaps: bounded.Gaps | None
    """Tests of the pairs against any value, where the scores have a scale."""
    p_scored: Floats | None = None
    """Where `p` allows for missing results, what it would be on the scored ones alone."""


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


def measure(cells: Cells, clusters: Ints | None = None) -> Measured:
    differences = Differences(cells.mean, *sides(len(cells.mean)))
    parts = split(cells, differences)
    df, units, draws, most_df = parts.questions - 1, parts.questions, None, np.inf
    if cells.support is not None:
        draws, most_df = cells.support.of_sides(differences.a, differences.b)
        units = draws = np.minimum(draws, units)
    drift = _drift(cells, differences, units)
    if clusters is not None:
        variance, df = clustered(differences, clusters)
        observed = variance * (parts.questions - 1)
        inflation = ratio(observed, parts.observed)
        units = units / design_effect(inflation, len(cells.mean), np.fmax(ratio(units, df + 1), 1))
        drift = drift * np.nan_to_num(inflation)
        # Clusters are drawn with the questions, so what they add is data noise.
        parts = replace(parts, observed=observed, total=parts.total - parts.observed + observed)
    df = np.minimum(df, most_df)
    return Measured(parts, df, units, drift, cells.pass_fail, cells.ends, cells.scale, draws)


def design_effect(inflation: Floats, models: int, most: Floats | float) -> Floats:
    """How many questions move as one, from what grouping them does to each variance.

    A pair that differs nowhere shows nothing, but each model's own scores do. Where nothing varies,
    the whole group is taken to move as one.
    """
    a, b = sides(models)
    alone = np.append(inflation[:models], np.nan)
    seen = np.fmax(inflation, np.fmax(alone[a], alone[b]))
    effect: Floats = np.fmin(np.maximum(seen, 1), most)
    return effect


def _drift(cells: Cells, differences: Differences, units: Floats) -> Floats:
    mean, variance = differences.mean, differences.variance
    if cells.scale is None:
        return np.zeros_like(mean)
    width = cells.scale.width
    if (
        cells.variance is None
        and ((cells.mean == 0) | (cells.mean == width) | (cells.count == 0)).all()
    ):
        # Differences are then -1, 0 or 1 widths, which are their own cubes.
        third = width**2 * mean - 3 * mean * variance - mean**3
    else:
        third = differences.third_moment(roughly=not cells.open_ended)
    most = ratio(np.array(2 * width), units)
    return np.clip(ratio(np.nan_to_num(ratio(third, variance)), differences.questions), -most, most)


def infer(
    measured: Measured,
    *,
    alpha: float,
    adjust: str = "holm",
    lower_is_better: bool = False,
    runs: RunNoise | None = None,
    leanings: Leanings | None = None,
    look: Look = ONCE,
) -> Comparison:
    count, level = len(measured.pass_fail), look.level(alpha)
    a, b = sides(count)
    split, se, df = measured.split, measured.split.se, measured.df
    if leanings is not None:
        se, df = leanings.add_to(se, df)
    if runs is not None:
        se, df = runs.add_to(se, df, a, b)
    alone, paired, gaps = slice(count), slice(count, None), None
    if measured.scale is None:
        test = intervals.t_inference(split.mean, se, df, level or np.nan)
        own, between = ((test.low[rows], test.high[rows]) for rows in (alone, paired))
        p = look.valid(test.p[paired])
    else:
        drift, units = measured.drift[alone], measured.units[alone]
        own = bounded.mean_interval(
            split.mean[alone], se[alone], df[alone], drift, units, measured.ends, level
        )
        gaps = replace(_gaps(measured, se, df, paired), look=look)
        between, p = gaps.interval(alpha), gaps.p()
    models = Estimates(split[alone], se[alone], df[alone], *own)
    pairs = Estimates(split[paired], se[paired], df[paired], *between)

    low, high, adjusted = _tests(count, pairs.split.mean, p, alpha, adjust, lower_is_better)
    a, b = a[paired], b[paired]
    return Comparison(models, low, high, a, b, pairs, p, adjusted, measured, runs, leanings, gaps)


def allowing_for(
    comparison: Comparison, lost_leads: Floats, alpha: float, adjust: str, lower_is_better: bool
) -> Comparison:
    """With intervals, tests and ranks that hold if each row's lead over each column is so less."""
    pairs, gaps, a, b = comparison.pairs, comparison.gaps, comparison.a, comparison.b
    assert gaps is not None
    down, up = lost_leads[a, b], lost_leads[b, a]
    gaps = replace(gaps, slack=(up, down) if lower_is_better else (down, up))
    low = np.maximum(pairs.low - gaps.slack[0], -gaps.width)
    high = np.minimum(pairs.high + gaps.slack[1], gaps.width)
    p = gaps.p()
    first, last, adjusted = _tests(len(lost_leads), gaps.mean, p, alpha, adjust, lower_is_better)
    tested = replace(comparison, rank_low=first, rank_high=last, p=p, p_adjusted=adjusted)
    return replace(
        tested, pairs=replace(pairs, low=low, high=high), gaps=gaps, p_scored=comparison.p
    )


def _tests(
    models: int, gaps: Floats, p: Floats, alpha: float, adjust: str, lower_is_better: bool
) -> tuple[Ints, Ints, Floats]:
    """Each model's best and worst possible rank, and each pair's adjusted p."""
    holm, (a, b) = multiple.adjust(p), np.triu_indices(models, 1)
    ranks = multiple.rank_intervals(models, a, b, (gaps > 0) != lower_is_better, holm < alpha)
    return *ranks, holm if adjust == "holm" else multiple.adjust(p, adjust)


def _gaps(measured: Measured, se: Floats, df: Floats, pairs: slice) -> bounded.Gaps:
    split, units, drift = measured.split[pairs], measured.units[pairs], measured.drift[pairs]
    # Clusters and runs bring noise whose skew is unknown.
    draws = split.questions if measured.draws is None else measured.draws[pairs]
    independent = ratio(np.fmin(df[pairs] + 1, units), draws)
    trust = np.nan_to_num(independent * ratio(split.se**2, se[pairs] ** 2))
    return bounded.Gaps(split.mean, se[pairs], df[pairs], units, measured.widths, drift, trust)
