"""Split the variance of every model, and of every pair's difference, by matrix products."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from tealeaves.arrays import Bools, Floats, Ints

# Below this share of the terms that cancelled, a sum is rounding error.
_ROUNDING = 1e-12
# Below this share, too few digits of it are left.
_BLURRED = 1e-8
# Scores that agree to this share of their size are equal.
_RESOLUTION = 1e-14
# Above this many multiplications, a third moment is worth taking in half the precision.
_LARGE_PRODUCT = 2e9
_BLOCK_CELLS = 50_000


class Scale(NamedTuple):
    """The lowest and the highest score that a sample can get."""

    low: float
    high: float

    @property
    def width(self) -> float:
        return self.high - self.low

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"


class Support(NamedTuple):
    """For each model, where its values rest on fewer observations than it has questions."""

    units: Floats
    df: Floats

    def of_sides(self, a: Ints, b: Ints) -> Floats:
        """A pair has the lesser of each."""
        padded = np.pad(self, ((0, 0), (0, 1)), constant_values=np.inf)
        return np.asarray(np.minimum(padded[:, a], padded[:, b]))


@dataclass(frozen=True)
class Cells:
    """Models by questions. Each cell sums up that model's samples of that question."""

    count: Ints
    mean: Floats
    """NaN where the count is 0."""
    variance: Floats | None
    """Unbiased; NaN where the count is under 2, and None if it is so everywhere."""
    pass_fail: Bools
    """For each model, whether every sample scores 0 or the top of a scale that starts there."""
    scale: Scale | None
    """None for values with no bounds, which get plain t intervals."""
    open_ended: bool = False
    """Whether `scale` is only the range seen. One model's range then says nothing of another's."""
    support: Support | None = None

    @classmethod
    def single(cls, scores: Floats, scale: Scale | None = None) -> Self:
        """One graded sample per cell."""
        count = (~np.isnan(scores)).astype(np.int32)
        return cls(count, scores, None, np.zeros(len(scores), bool), scale)

    @property
    def top(self) -> float:
        """The score of a pass."""
        return 1 if self.scale is None else self.scale.high

    @property
    def ends(self) -> Floats:
        """The lowest score that each model could get, and the highest."""
        if self.open_ended or self.scale is None:
            return np.array([np.fmin.reduce(self.mean, 1), np.fmax.reduce(self.mean, 1)])
        return np.tile(np.array(self.scale, float)[:, None], len(self.mean))

    def of_questions(self, kept: Bools | Ints) -> "Cells":
        variance = None if self.variance is None else self.variance[:, kept]
        return replace(self, count=self.count[:, kept], mean=self.mean[:, kept], variance=variance)

    def of_rows(self, kept: Ints) -> "Cells":
        variance = None if self.variance is None else self.variance[kept]
        counted = replace(self, count=self.count[kept], pass_fail=self.pass_fail[kept])
        return replace(counted, mean=self.mean[kept], variance=variance)

    def as_shares(self, scale: Scale) -> "Cells":
        """The same scores, put on the scale from 0 to 1."""
        width = scale.width or 1
        variance = None if self.variance is None else self.variance / width**2
        mean = (self.mean - scale.low) / width
        return replace(self, mean=mean, variance=variance, scale=Scale(0, 1))


@dataclass(frozen=True)
class Split:
    """One entry per model or per pair, over the questions that it has."""

    questions: Floats
    mean: Floats
    observed: Floats
    """The variance over questions of the run that was made, dividing by N."""
    total: Floats
    """The same for a run with one sample per question."""
    prediction: Floats
    samples: Floats
    """The harmonic mean of the sample counts."""
    judge: Floats | None = None
    """That of one judgement of an answer. `total` is then also for one judgement each."""
    judgements: Floats | None = None
    """The harmonic mean of their number."""

    def __getitem__(self, entries: slice | Ints | Bools) -> "Split":
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        return Split(**{name: part[entries] for name, part in parts.items() if part is not None})

    @property
    def data(self) -> Floats:
        """May be negative by sampling error, and must stay so for averaging."""
        judge = 0 if self.judge is None else np.nan_to_num(self.judge)
        return self.total - self.prediction - judge

    @property
    def se(self) -> Floats:
        return np.sqrt(ratio(self.observed, self.questions - 1))

    def error_of(self, variance: Floats) -> Floats:
        return np.sqrt(ratio(np.maximum(variance, 0), self.questions))


def ratio(top: Floats | Ints, bottom: Floats | Ints) -> Floats:
    """NaN where `bottom` is not positive."""
    quotient: Floats = top / np.where(bottom > 0, bottom, np.nan)
    return quotient


def sides(models: int) -> tuple[Ints, Ints]:
    """Models come first, each as its difference from a row of zeros, so one pass serves both."""
    a, b = np.triu_indices(models, 1)
    return np.concatenate([np.arange(models), a]), np.concatenate([np.full(models, models), b])


class Differences:
    """Sums over the questions shared by rows `a[i]` and `b[i]`, for all i at once.

    One more row, of zeros, follows the models: a model alone is its difference from that row.
    """

    def __init__(self, mean: Floats, a: Ints, b: Ints) -> None:
        self._scores, self.a, self.b = mean, a, b
        self.present = np.vstack([~np.isnan(mean), np.ones(mean.shape[1], bool)])
        self.complete = bool(self.present.all())
        values = np.vstack([mean, np.zeros(mean.shape[1])])
        models, questions = values.shape
        if not self.complete:
            values[~self.present] = 0
            models, questions = self.present.sum(0), self.present.sum(1)
        # Centring keeps the products small, so that near-identical models lose no precision.
        values -= values.sum(0) / np.maximum(models - 1, 1)
        self._clear_missing(values)
        self._levels = values.sum(1) / np.maximum(questions, 1)
        values -= self._levels[:, None]
        self._clear_missing(values)
        self.centred = values

    def _clear_missing(self, values: Floats) -> None:
        if not self.complete:
            values *= self.present

    @cached_property
    def _mask(self) -> Floats:
        return self.present.astype(float)

    def sums(self, values: Floats) -> tuple[Floats, Floats]:
        """Row a's and row b's totals of `values`, which are 0 in missing cells."""
        if self.complete:
            totals = values.sum(1, dtype=float)
            return totals[self.a], totals[self.b]
        totals = values @ self._mask.T
        return totals[self.a, self.b], totals[self.b, self.a]

    def totals(self, values: Floats) -> Floats:
        """Each row summed over every model's questions; once, if they all have the same."""
        return values.sum(1, keepdims=True) if self.complete else values @ self._mask.T

    def mean_of_both(self, totals: Floats) -> Floats:
        """From every model's `totals`, row a's mean plus row b's. The row of zeros adds nothing."""
        size = len(self.present)
        totals = np.broadcast_to(np.pad(totals, ((0, 1), (0, 0))), (size, size))
        return ratio(totals[self.a, self.b] + totals[self.b, self.a], self.questions)

    @cached_property
    def questions(self) -> Floats:
        return self.sums(self.present)[0]

    @cached_property
    def centred_mean(self) -> Floats:
        of_a, of_b = self.sums(self.centred)
        return ratio(of_a - of_b, self.questions)

    @property
    def mean(self) -> Floats:
        return self._moments[0]

    @property
    def variance(self) -> Floats:
        return self._moments[1]

    def third_moment(self, *, roughly: bool = False) -> Floats:
        """About the mean. Scores on one scale need only a few digits of it, which is quicker."""
        third = self._cubes(roughly and self.centred.size * len(self.centred) > _LARGE_PRODUCT)
        for entries, again in self._regrouped:
            third[entries] = again._cubes(False)
        return third

    def _cubes(self, large: bool) -> Floats:
        values = self.centred.astype(np.float32) if large else self.centred
        powers = values * values
        mixed = powers @ values.T
        powers *= values
        of_a, of_b = self.sums(powers)
        cubes = of_a - of_b - 3 * (mixed[self.a, self.b] - mixed[self.b, self.a])
        shift = self.centred_mean
        return ratio(cubes, self.questions) - 3 * shift * self._from_products[1] - shift**3

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        mean, variance = (values.copy() for values in self._from_products[:2])
        for entries, again in self._regrouped:
            mean[entries], variance[entries], _ = again._from_products
        return mean, variance

    @cached_property
    def _regrouped(self) -> list[tuple[Ints, "Differences"]]:
        """Rows that nearly cancel are taken again in groups, centred on each other alone."""
        entries, zeros = np.flatnonzero(self._from_products[2]), len(self._scores)
        a, b = self.a[entries], self.b[entries]
        group, found = np.arange(zeros + 1), []
        np.minimum.at(group, b, a)
        for first in np.unique(group[a]):
            within = group[a] == first
            rows = np.setdiff1d([a[within], b[within]], zeros)
            if len(rows) < zeros:
                sides = (np.searchsorted(rows, side[within]) for side in (a, b))
                found.append((entries[within], Differences(self._scores[rows], *sides)))
        return found

    @cached_property
    def _from_products(self) -> tuple[Floats, Floats, Bools]:
        products = self.centred @ self.centred.T
        if self.complete:
            of_a, of_b = products.diagonal()[self.a], products.diagonal()[self.b]
        else:
            of_a, of_b = self.sums(self.centred**2)
        cancelled = ratio(of_a + of_b, self.questions)
        variance = cancelled - ratio(2 * products[self.a, self.b], self.questions)
        variance -= self.centred_mean**2
        size = np.abs(self._levels).max() + np.sqrt(products.max() / self.centred.shape[1])
        least = _RESOLUTION * size
        scale = cancelled + least**2 / _ROUNDING
        blurred = (variance < _BLURRED * scale) & (self.questions > 1)
        mean = self.centred_mean + self._levels[self.a] - self._levels[self.b]
        mean[np.abs(mean) <= least] = 0
        kept = without_rounding(np.maximum(variance, 0), scale)
        return mean, np.where(self.questions > 1, kept, np.nan), blurred


def without_rounding(values: Floats, scale: Floats) -> Floats:
    return np.where(np.abs(values) <= _ROUNDING * scale, 0.0, values)


def split(cells: Cells, differences: Differences) -> Split:
    """The law of total variance, corrected for the noise left in a mean of K samples."""
    observed = differences.variance
    if cells.variance is None:
        unknown, one = np.full_like(observed, np.nan), np.ones_like(observed)
        return Split(differences.questions, differences.mean, observed, observed, unknown, one)

    # A few rows at a time, since new memory for whole grids would be most of the cost.
    step = max(_BLOCK_CELLS // cells.count.shape[1], 1 if differences.complete else 128)
    blocks = [
        _sample_totals(cells.count[at : at + step], cells.variance[at : at + step], differences)
        for at in range(0, len(cells.count), step)
    ]
    averaged_out, within, inverse, typical = map(np.concatenate, zip(*blocks, strict=True))
    total = observed + differences.mean_of_both(averaged_out)
    known = np.append(~np.isnan(typical), True)
    splits = known[differences.a] & known[differences.b] & ~np.isnan(observed)
    prediction = np.where(splits, differences.mean_of_both(within), np.nan)

    models = 1 + (differences.b < len(cells.mean))
    samples = ratio(models, differences.mean_of_both(inverse))
    return Split(differences.questions, differences.mean, observed, total, prediction, samples)


def _sample_totals(count: Ints, variance: Floats, differences: Differences) -> list[Floats]:
    """Totals of the variance that averaging removed, of all of it, and of 1 / K; and its mean."""
    present, repeated = count > 0, count > 1
    within = np.where(repeated, variance, 0.0)
    inverse = present / np.maximum(count, 1)
    averaged_out = within * (1 - inverse)
    # A question with one sample borrows the variance of the model's other questions.
    typical = ratio(within.sum(1), repeated.sum(1))
    if not repeated.all():
        within += (present & ~repeated) * np.nan_to_num(typical)[:, None]
    return [*map(differences.totals, (averaged_out, within, inverse)), typical]
