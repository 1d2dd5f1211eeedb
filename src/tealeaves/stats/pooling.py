"""The weighted mean of several evals, and its error by the same weights."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tealeaves.arrays import Floats, Ints
from tealeaves.stats.clusters import degrees_of_freedom
from tealeaves.stats.comparison import Measured, design_effect
from tealeaves.stats.split import Differences, Scale, Split, ratio, sides


@dataclass(frozen=True)
class Part:
    """One eval of a suite. All parts have the same models, in the same order."""

    measured: Measured
    scores: Floats
    weight: float
    questions: Ints
    """Equal numbers in two parts may be one question, and so count as one draw."""
    clusters: Ints | None
    """The same for each question's cluster; negative for none."""


def restricted(measured: Measured, models: Ints) -> Measured:
    """Only these models, in this order."""
    count = len(measured.pass_fail)
    a, b = (models[side] for side in np.triu_indices(len(models), 1))
    low, high = np.minimum(a, b), np.maximum(a, b)
    kept = np.concatenate([models, count + low * (2 * count - low - 3) // 2 + high - 1])
    sign = np.concatenate([np.ones(len(models)), np.where(a < b, 1, -1)])
    split = measured.split[kept]
    return replace(
        measured,
        split=replace(split, mean=sign * split.mean),
        df=measured.df[kept],
        units=measured.units[kept],
        drift=sign * measured.drift[kept],
        pass_fail=measured.pass_fail[models],
        ends=measured.ends[:, models],
        draws=None if measured.draws is None else measured.draws[kept],
    )


def pooled(parts: Sequence[Part], scale: Scale) -> Measured:
    """The weights sum to 1, and every part is on `scale`."""
    evals = [part.measured for part in parts]
    splits = [each.split for each in evals]

    def add(values: Iterable[Floats], power: int = 2) -> Floats:
        return np.asarray(sum(p.weight**power * one for p, one in zip(parts, values, strict=True)))

    questions = add((split.questions for split in splits), 0)
    apart = add(split.se**2 for split in splits)
    doubt = add((ratio(each.split.se**4, each.df) for each in evals), 4)
    df = np.where(doubt > 0, ratio(apart**2, doubt), add((each.df for each in evals), 0))
    # A rare kind of question does most harm in the eval whose questions weigh most.
    units = np.min([part.measured.units / part.weight for part in parts], axis=0)
    inflation, repeats, most_df = _overlap(parts)
    variance = apart * inflation
    third = add((each.drift * each.split.se**2 for each in evals), 3)
    alone = add(ratio(split.total, split.questions) for split in splits)
    split = Split(
        questions=questions,
        mean=add((split.mean for split in splits), 1),
        observed=variance * (questions - 1),
        total=np.maximum(alone + variance - apart, 0) * questions,
        prediction=add(ratio(split.prediction, split.questions) for split in splits) * questions,
        samples=1 / add((1 / split.samples for split in splits), 1),
    )
    if any(one.judge is not None for one in splits):
        # An eval that was judged once, or by rule, has its judge's noise in with the rest.
        known = [one.judge if one.judge is not None else 0 * one.total for one in splits]
        noise = [ratio(judge, one.questions) for judge, one in zip(known, splits, strict=True)]
        counts = [one.judgements for one in splits if one.judgements is not None]
        split = replace(split, judge=add(noise) * questions, judgements=np.mean(counts, 0))
    ends = np.array([each.ends for each in evals])
    return Measured(
        split,
        df=np.maximum(np.minimum(df, most_df), 1),
        units=units / repeats,
        drift=np.nan_to_num(ratio(third, apart)) * inflation,
        pass_fail=np.logical_and.reduce([each.pass_fail for each in evals]),
        ends=np.array([ends[:, 0].min(0), ends[:, 1].max(0)]),
        scale=scale,
    )


def _overlap(parts: Sequence[Part]) -> tuple[Floats | float, Floats | float, float]:
    """What shared questions and clusters do: to the variance, to `units`, and at most to df.

    Residuals are summed over equal identifiers. That is valid also where those repeat by chance.
    """
    sizes = [len(part.questions) for part in parts]
    eval_of = np.arange(len(parts)).repeat(sizes)
    question = np.concatenate([part.questions for part in parts])
    named = np.concatenate(
        [
            np.full(size, -1) if p.clusters is None else p.clusters
            for p, size in zip(parts, sizes, strict=True)
        ]
    )
    cluster = np.where(named < 0, -1 - np.arange(len(named)), named)
    own = _groups(eval_of, cluster)
    by_question, by_cluster = _groups(question), _groups(cluster)
    if by_question.max() + 1 == len(question) and by_cluster.max() == own.max():
        return 1, 1, np.inf

    a, b = sides(len(parts[0].scores))
    weight = np.repeat([part.weight / size for part, size in zip(parts, sizes, strict=True)], sizes)
    share = np.bincount(own)[own] / np.repeat(sizes, sizes)
    residuals = np.hstack([Differences(part.scores, a, b).centred for part in parts])
    residuals *= weight * np.sqrt(np.nan_to_num(ratio(np.ones(len(share)), 1 - share)))

    def variance(group: Ints) -> Floats:
        totals = residuals
        if group.max() + 1 < len(group):
            totals = np.array([np.bincount(group, row) for row in residuals])
        products = totals @ totals.T
        squares = products[a, a] + products[b, b]
        difference = squares - 2 * products[a, b]
        return np.where(difference > 1e-12 * squares, difference, 0)

    together = variance(by_question)
    if (named >= 0).any():
        clustered = variance(by_cluster)
        two_way = together + clustered - variance(_groups(question, cluster))
        together = np.max([two_way, together, clustered], axis=0)
    inflation = ratio(together, variance(own))
    shares = [np.bincount(group, weight).astype(float) for group in (by_question, by_cluster)]
    most = max(each.max() for each in shares) / np.bincount(own, weight).max()
    repeats = design_effect(inflation, len(parts[0].scores), most)
    df = min(float(degrees_of_freedom(each)) for each in shares)
    return np.nan_to_num(inflation, nan=1), repeats, df


def _groups(*keys: Ints) -> Ints:
    """A number for each distinct combination, from 0."""
    combined = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        dense = np.unique(key, return_inverse=True)[1]
        combined = combined * (dense.max() + 1) + dense
    return np.unique(combined, return_inverse=True)[1]
