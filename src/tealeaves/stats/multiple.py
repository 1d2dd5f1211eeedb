"""Allow for testing many pairs at once."""

from collections.abc import Callable

import numpy as np
from scipy import special

from tealeaves.arrays import Bools, Floats, Ints
from tealeaves.stats.split import ratio


def _holm(ascending: Floats) -> Floats:
    return np.maximum.accumulate(ascending * np.arange(len(ascending), 0, -1))


def _benjamini_hochberg(ascending: Floats) -> Floats:
    scaled = ascending * len(ascending) / np.arange(1, len(ascending) + 1)
    return np.minimum.accumulate(scaled[::-1])[::-1]


ADJUSTMENTS: dict[str, Callable[[Floats], Floats]] = {"holm": _holm, "bh": _benjamini_hochberg}


def adjust(p: Floats, method: str = "holm") -> Floats:
    """Adjusted p-values. A pair that could not be tested is not counted as a test."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full_like(p, np.nan)
    adjusted[order] = np.minimum(ADJUSTMENTS[method](p[order]), 1)
    return adjusted


def rank_intervals(
    models: int, a: Ints, b: Ints, a_is_better: Bools, resolved: Bools
) -> tuple[Ints, Ints]:
    """Each model's best and worst possible rank, from the models resolved above and below it."""
    winners = np.where(a_is_better, a, b)[resolved]
    losers = np.where(a_is_better, b, a)[resolved]
    above, below = (np.bincount(side, minlength=models) for side in (losers, winners))
    return 1 + above, models - below


def within_margin(
    models: int, a: Ints, b: Ints, difference: Floats, se: Floats, df: Floats, margin: float
) -> Floats:
    """For each model, the adjusted p against "some other is better by the margin or more".

    Pair i is `a[i]` less `b[i]`. The best is not known, so a model must pass a one-sided test
    against every rival: its p is the largest of those. Holm's rule then covers all the models.
    """
    p = np.zeros((models, models))
    for model, rival, lead in ((a, b, difference), (b, a, -difference)):
        tested = special.stdtr(df, -ratio(lead + margin, se))
        p[model, rival] = np.where(se == 0, lead + margin <= 0, tested)
    return adjust(p.max(1))
