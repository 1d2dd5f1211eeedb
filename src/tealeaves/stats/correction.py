"""What people would have scored, from a judge's scores on all answers and their labels on a few.

The labels are regressed on the judge's scores. The estimate is the mean prediction over all answers
plus the mean error on the labelled ones, as in PPI++ (Angelopoulos et al. 2023). Each answer gets a
value whose mean is that estimate and whose spread gives its error, so pairing and clusters work as
they do for scores.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from tealeaves.arrays import Bools, Floats, Ints
from tealeaves.stats.split import ratio

FEWEST_LABELS = 10
_SELECTED = 0.004
"""The p-value below which labels are not taken for a random sample."""
_MOST_LEVELS = 11
_MOST_LEVERAGE = 0.35
"""Beyond this, a few labels would set the slope, and the labels are better alone."""


@dataclass(frozen=True)
class Correction:
    """One model's answers."""

    predicted: Floats
    values: Floats
    plain: Floats
    """The values with no help from the judge, unless the labels need it to be weighted."""
    design: Floats
    """The weight of each label, which undoes the way that they were chosen."""
    units: float
    """How many labelled questions there are, going by those that weigh most."""
    df: float
    stratified: bool
    """Whether the labels follow the judge's scores, and so were weighted."""
    chance: float
    """The p-value for their being a random sample."""
    unlabelled: Bools
    """The answers of a kind that no label represents."""


def corrected(
    score: Floats,
    human: Floats,
    weight: Floats,
    question: Ints,
    cluster: Ints | None,
    lead: Floats,
    run: Ints,
) -> Correction:
    """`human` is NaN where there is no label, and `weight` each answer's share of the mean.

    `lead` is how far the judge put this model ahead of the others on the answer's question.
    """
    labelled = ~np.isnan(human)
    stratum, chance = _strata(
        score, [_levels(lead, 5, 5), np.unique(run, return_inverse=True)[1]], labelled
    )
    mass, seen = (np.bincount(stratum, weight * part) for part in (1, labelled))
    unlabelled = (seen == 0)[stratum]
    design = (weight * np.nan_to_num(ratio(mass, seen))[stratum])[labelled]
    design /= design.sum()

    stratified, constant = len(mass) > 1, np.zeros((len(score), 0))
    columns = score[:, None] / (np.ptp(score) or 1)
    if stratified:
        columns = np.hstack([columns, stratum[:, None] == np.flatnonzero(seen)])
    fit = _Fit(columns, human, weight, design)
    if fit.leverage.max() > _MOST_LEVERAGE and not stratified:
        fit = _Fit(constant, human, weight, design)
    plain = fit if stratified else _Fit(constant, human, weight, design)

    units = 1 / np.bincount(question[labelled], design).max()
    if unlabelled.any():  # The interval then allows those answers any score.
        units = min(units, 2 / weight[unlabelled].sum())
    draws = np.bincount((question if cluster is None else cluster)[labelled], fit.weights)
    df = max(1 / (draws**2).sum() - 1, 1)
    return Correction(
        fit.predicted, fit.values, plain.values, design, units, df, stratified, chance, unlabelled
    )


class _Fit:
    """Weighted least squares on the labelled answers."""

    def __init__(self, columns: Floats, human: Floats, weight: Floats, design: Floats) -> None:
        labelled = ~np.isnan(human)
        centred = columns - design @ columns[labelled]
        known, labels = centred[labelled], human[labelled]
        spreads, axes = np.linalg.eigh((known.T * design) @ known)
        whitened = centred @ (axes[:, spreads > 1e-12] / np.sqrt(spreads[spreads > 1e-12]))
        known = whitened[labelled]
        self.predicted: Floats = design @ labels + whitened @ (known.T @ (design * labels))
        self.leverage: Floats = design * (1 + (known**2).sum(1))
        self.weights: Floats = design * (1 + known @ (weight @ whitened))
        # A fit is closer to its own labels than to the answers that they stand for.
        unseen = 1 - np.minimum(weight[labelled] / design, 1)
        stretch = 1 / np.sqrt(1 - np.minimum(self.leverage, 0.75) * unseen)
        values = self.predicted.copy()
        errors = labels - self.predicted[labelled]
        values[labelled] += self.weights / weight[labelled] * stretch * errors
        self.values: Floats = values + weight @ (self.predicted - values)


def _strata(score: Floats, kinds: list[Ints], labelled: Bools) -> tuple[Ints, float]:
    """Groups within which the labels pass for a random sample, and the p for a single group.

    People label what the judge failed, where it says that models differ, or one run of several.
    """
    stratum: Ints = np.zeros(len(score), np.int64)
    levels = _levels(score, int(np.clip(labelled.sum() // 15, 3, 10)), _MOST_LEVELS)
    chance = min(_p_of_counts(levels, stratum, labelled), _p_of_trend(score, labelled))
    if chance < _SELECTED:
        stratum = levels
    for kind in kinds:
        if (by_kind := _p_of_counts(kind, stratum, labelled)) < _SELECTED / 4:
            stratum = np.unique(levels * (kind.max() + 1) + kind, return_inverse=True)[1]
            levels = stratum
        chance = min(chance, by_kind)
    return stratum, chance


def _levels(values: Floats, bins: int, most: int) -> Ints:
    """Each distinct value if there are few, and otherwise bins of about equal size."""
    distinct = np.unique(values := values.round(9))
    if len(distinct) > most:
        distinct = np.unique(np.quantile(values, np.arange(1, bins + 1) / bins, method="lower"))
    return np.searchsorted(distinct, values)


def _p_of_counts(levels: Ints, stratum: Ints, labelled: Bools) -> float:
    """The G-test that each level has the labels that its answers' strata would give it."""
    rate = (np.bincount(stratum, labelled) / np.bincount(stratum))[stratum]
    found, expected = np.bincount(levels, labelled), np.bincount(levels, rate)
    rest = np.bincount(levels) - np.array([found, expected])
    statistic = 2 * (special.rel_entr(found, expected) + special.rel_entr(*rest.clip(1e-9))).sum()
    return float(special.chdtrc(max(len(found) - 1, 1), max(statistic, 0)))


def _p_of_trend(score: Floats, labelled: Bools) -> float:
    error = score.std() * np.sqrt(1 / labelled.sum() - 1 / len(score))
    shift = abs(score[labelled].mean() - score.mean())
    return float(2 * special.ndtr(-shift / error)) if error > 1e-12 else 1


def helpful_share(plain: Floats, values: Floats) -> float:
    """How much of the judge's help to take, so that it does not blur the gaps between models.

    Both are models by questions. Where labels are paired, a judge can help each model and still add
    noise to their gap. Up to twice the best share does no harm.
    """
    if len(plain) < 2:
        return 1
    shared = (~np.isnan(plain)).sum(0) > 1

    def centred(grid: Floats) -> Floats:
        grid = (grid - np.nanmean(grid, 1, keepdims=True))[:, shared]
        return np.asarray(np.nan_to_num(grid - np.nanmean(grid, 0)))

    without, change = centred(plain), centred(values - plain)
    size = (change**2).sum()
    return float(np.clip(-2 * (without * change).sum() / size, 0, 1)) if size > 0 else 1
