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

    raters = np.count_nonzero(np.bincount(ratings.rater))
    leanings = _leanings(ratings, model, items, a, b) if crossed else np.zeros(len(a))
    variance, size, samples = added(spread) + leanings, harmonic(items), harmonic(answers)
    df = intervals.blended_df(
        (spread[a], items[a] - 1),
        (np.append(spread, 0)[b], np.append(items - 1, 1)[b]),
        (leanings, np.full(len(a), raters - 1.0)),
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
    of_answer, columns = model[ratings.item], len(items) + 1
    cells = (ratings.rater.max() + 1) * columns
    by_rater = np.bincount(ratings.rater * columns + of_answer, shares, cells).reshape(-1, columns)
    products = by_rater.T @ by_rater - np.diag(np.bincount(of_answer, shares**2, columns))
    excess: Floats = np.maximum(products[a, a] + products[b, b] - 2 * products[a, b], 0)
    return excess
