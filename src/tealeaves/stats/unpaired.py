"""Compare models that each have items of their own, scored by raters that they share."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tealeaves.arrays import Floats, Ints
from tealeaves.stats import intervals
from tealeaves.stats.comparison import Measured
from tealeaves.stats.power import Planner
from tealeaves.stats.raters import Ratings, group_means
from tealeaves.stats.split import Scale, Split, ratio, sides

# A variance this small is left over from averaging equal scores.
_ROUNDING = 1e-24


@dataclass(frozen=True)
class Unpaired:
    """Each array has the models, then the pairs, as in `sides`. Variances are squared errors."""

    measured: Measured
    scale: Scale
    from_items: Floats
    from_answers: Floats
    """Raters' disagreement on single items."""
    from_leanings: Floats
    """What raters add by being harsh or kind throughout, or to one model."""

    def to_settle(self, alpha: float) -> tuple[Floats, Floats]:
        """For each pair, the items a model, or else answers an item, that give 80% power."""
        pairs = slice(len(self.measured.pass_fail), None)
        split = self.measured.split[pairs]
        items, answers = split.questions, split.samples
        # Each rater's load stays as it is, so more of either brings more raters.
        from_raters = (self.from_answers + self.from_leanings)[pairs]
        unknown = np.isnan(from_raters)
        # The planner's arithmetic broadcasts, so one search serves every pair.
        noise: dict[str, Any] = {
            "data": np.where(unknown, split.se**2, self.from_items[pairs]) * items,
            "prediction": from_raters * items * answers,
        }
        gap: Any = np.where(split.se > 0, np.abs(split.mean), np.nan)
        planner = Planner(**noise, width=self.scale.width, alpha=alpha)
        more_answers = np.where(unknown, np.nan, planner.samples_for(gap, items))
        return planner.questions_for(gap, answers), more_answers


def measure_unpaired(ratings: Ratings, model: Ints, scale: Scale, *, crossed: bool) -> Unpaired:
    """Every item has an answer, and `model` numbers its model.

    `crossed` says that a rater is one person throughout, rather than one draw among many.
    """
    items = np.bincount(model) * 1.0
    mean = group_means(ratings.mean, model)
    spread = ratio(np.bincount(model, (ratings.mean - mean[model]) ** 2), items - 1) / items
    spread = np.where(spread < _ROUNDING, 0, spread)
    answers = 1 / group_means(1 / ratings.count, model)
    within = ratings.variance
    within = np.where(np.isnan(within), group_means(within, model)[model], within)
    noise = np.minimum(group_means(within / ratings.count, model) / items, spread)

    a, b = sides(len(items))

    def added(values: Floats) -> Floats:
        both: Floats = values[a] + np.append(values, 0)[b]
        return both

    def harmonic(values: Floats) -> Floats:
        return added(np.ones_like(values)) / added(1 / values)

    leanings: Floats = np.zeros(len(a))
    raters_df: Floats = np.ones(len(a))
    if crossed:
        raters_df = _raters_df(ratings, model, a, b)
        exposure = _exposure(ratings, model, items, a, b)
        unseen = np.where(exposure > 1e-12, _harshness(ratings, model) * exposure, 0)
        # A sole rater's score stands as theirs, but a gap between two sole raters cannot be judged.
        unseen[: len(items)] = np.nan_to_num(unseen[: len(items)])
        leanings = _leanings(ratings, model, items, a, b) + unseen
    variance, size, samples = added(spread) + leanings, harmonic(items), harmonic(answers)
    df = intervals.blended_df(
        (spread[a], items[a] - 1),
        (np.append(spread, 0)[b], np.append(items - 1, 1)[b]),
        (leanings, raters_df),
    )
    observed, prediction = variance * (size - 1), added(noise) * (size - 1) * samples
    split = Split(
        questions=size,
        mean=mean[a] - np.append(mean, 0)[b],
        observed=observed,
        total=observed + prediction * (1 - 1 / samples),
        prediction=prediction,
        samples=samples,
    )
    measured = Measured(
        split,
        np.where(variance > 0, df, size - 1),
        size,
        np.zeros(len(a)),
        np.zeros(len(items), bool),
        np.tile(np.array(scale, float)[:, None], len(items)),
        scale,
    )
    return Unpaired(measured, scale, added(spread - noise), added(noise), leanings)


def _leanings(ratings: Ratings, model: Ints, items: Floats, a: Ints, b: Ints) -> Floats:
    """Two-way clustering: the variance by rater, less what independent answers would give."""
    count = ratings.count
    weight = 1 / (np.sqrt(count * np.maximum(count - 1, 1)) * items[model])
    shares = ratings.residual * weight[ratings.item]
    return np.maximum(_shared(ratings, model, shares, a, b), 0)


def _exposure(ratings: Ratings, model: Ints, items: Floats, a: Ints, b: Ints) -> Floats:
    """How much of the variance in raters' harshness enters through items with one answer.

    Those have no residual, so `_leanings` misses it. It is near 0 for models that share raters.
    """
    weight = (1 / (ratings.count * items[model]))[ratings.item]
    seen = np.where(ratings.count[ratings.item] > 1, weight, 0)
    return _shared(ratings, model, weight, a, b) - _shared(ratings, model, seen, a, b)


def _raters_df(ratings: Ratings, model: Ints, a: Ints, b: Ints) -> Floats:
    """Raters who never saw a model say nothing of it, and a pair goes by the one with fewer."""
    raters = np.count_nonzero(_by_rater(ratings, model, np.ones(len(ratings.score))), axis=0) * 1.0
    raters[-1] = np.inf
    df: Floats = np.maximum(np.minimum(raters[a], raters[b]) - 1, 1)
    return df


def _harshness(ratings: Ratings, model: Ints) -> float:
    """The variance between raters of one model, by one-way ANOVA."""
    counts = _by_rater(ratings, model, np.ones(len(ratings.score)))[:, :-1]
    sums, answers = _by_rater(ratings, model, ratings.score)[:, :-1], counts.sum(0)
    fitted = np.nansum(ratio(sums**2, counts))
    between = fitted - np.nansum(ratio(sums.sum(0) ** 2, answers))
    cells = np.count_nonzero(counts)
    within = (np.sum(ratings.score**2) - fitted) / max(answers.sum() - cells, 1)
    df = cells - np.count_nonzero(answers)
    size = np.nansum(answers - ratio((counts**2).sum(0), answers))
    excess = between - df * within
    return float(np.nan if not df else excess / size if excess > 1e-12 * fitted else 0)


def _shared(ratings: Ratings, model: Ints, values: Floats, a: Ints, b: Ints) -> Floats:
    """For a less b, the sum of the products of each two answers that one rater gave."""
    by_rater = _by_rater(ratings, model, values)
    alone = np.bincount(model[ratings.item], values**2, by_rater.shape[1])
    products = by_rater.T @ by_rater - np.diag(alone)
    shared: Floats = products[a, a] + products[b, b] - 2 * products[a, b]
    return shared


def _by_rater(ratings: Ratings, model: Ints, values: Floats) -> Floats:
    """Totals for raters by models, and then a column of zeros, as in `sides`."""
    columns = model.max() + 2
    cell, cells = ratings.rater * columns + model[ratings.item], (ratings.rater.max() + 1) * columns
    return np.bincount(cell, values, cells).astype(float).reshape(-1, columns)
