"""Scores of a whole set of answers that are smooth functions of what each answer adds to some sums.

An answer is a row of `parts`, whose meaning each formula gives.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tealeaves.arrays import Bools, Floats, Ints
from tealeaves.stats.jackknife import pseudo_values
from tealeaves.stats.split import ratio

NO_CLASS = -1
"""The prediction of an answer that names none."""
# Answers are counted a block at a time, as each may take a column for every class.
_BLOCK = 2_000
_UNSEEN = 3.35
"""How many questions of some kind a 95% interval allows to have gone unseen."""


class Estimate(NamedTuple):
    score: float
    bias: float
    """The jackknife's estimate, which matters only with a few questions in a class."""
    units: float
    df: float


class Formula(ABC):
    @abstractmethod
    def of_sums(self, sums: Floats) -> Floats:
        """The score of each row of sums."""

    @abstractmethod
    def at_worst(self, parts: Floats) -> Floats:
        """Wholly wrong answers to the same questions."""

    def counts(self, parts: Floats, rows: slice) -> Floats:
        """What each of these rows adds to the sums."""
        return parts[rows]

    def of_each(self, parts: Floats) -> Floats:
        """A score for each answer alone, which only shows where models differ."""
        return self.of_sums(parts)

    def units(self, sums: Floats, questions: int) -> float:
        """How many questions the score rests on: one more could move it by 1 / this."""
        return questions

    def df(self, parts: Floats, weight: Floats) -> float:
        """The degrees of freedom of its error, if fewer than the questions give."""
        return np.inf

    def fault(self, parts: Floats) -> str | None:
        """Why these answers have no such score."""
        return None

    def abstains(self, parts: Floats) -> Bools:
        """Which answers were left blank, where that costs less than a wrong one."""
        return np.zeros(len(parts), bool)

    def of(self, parts: Floats, weight: Floats | None = None) -> float:
        weight = np.ones(len(parts)) if weight is None else weight
        return float(self.of_sums(self._sums(parts, weight)[None])[0])

    def jackknifed(self, parts: Floats, question: Ints) -> tuple[Floats, Estimate]:
        """A value for each answer. Answers come in the order of their questions.

        A question's values average to its pseudo-value, and those to the score. They differ by
        what the score would be with each as the question's only answer.
        """
        _, starts, own, sizes = np.unique(question, True, True, True)
        sums = self._sums(parts, 1 / sizes[own])
        whole = self.of_sums(sums[None])
        without, alone = [whole], []
        for rows, block in _blocks(starts, len(parts)):
            counts, firsts = self.counts(parts, rows), starts[block] - rows.start
            rest = sums - np.add.reduceat(counts, firsts) / sizes[block, None]
            without.append(self.of_sums(rest))
            if sizes.max() > 1:
                alone.append(self.of_sums(rest[own[rows] - block.start] + counts))
        replicates = np.nan_to_num(np.concatenate(without), nan=whole[0])
        values, bias = (
            pseudo_values(replicates)[own],
            (len(starts) - 1) * np.mean(replicates[1:] - whole),
        )
        if alone:
            moves = len(starts) * np.nan_to_num(np.concatenate(alone) - whole)
            moves -= moves[starts][own]  # So that equal answers differ by exactly nothing.
            values = values + moves - (np.add.reduceat(moves, starts) / sizes)[own]
        units, df = max(self.units(sums, len(starts)), 1), self.df(parts, 1 / sizes[own])
        return values, Estimate(whole[0], bias, units, df)

    def _sums(self, parts: Floats, weight: Floats) -> Floats:
        blocks = _blocks(np.arange(len(parts)), len(parts))
        sums: Floats = np.sum([weight[rows] @ self.counts(parts, rows) for rows, _ in blocks], 0)
        return sums


def _blocks(starts: Ints, rows: int) -> Iterator[tuple[slice, slice]]:
    """Rows, and the whole questions that they answer."""
    step, edges = max(_BLOCK * len(starts) // rows, 1), np.append(starts, rows)
    for first in range(0, len(starts), step):
        last = min(first + step, len(starts))
        yield slice(edges[first], edges[last]), slice(first, last)


class _OfClasses(Formula):
    """An answer is the numbers of the class predicted and of the reference's."""

    def counts(self, parts: Floats, rows: slice) -> Floats:
        predicted, actual = parts[rows].astype(np.int64).T
        # The last column is that of no class.
        counts, row = np.zeros((len(actual), 3, int(parts.max()) + 2)), np.arange(len(actual))
        counts[row, 0, actual] = predicted == actual
        counts[row, 1, predicted] = counts[row, 2, actual] = 1
        return counts.reshape(len(actual), -1)

    def of_each(self, parts: Floats) -> Floats:
        return np.where(parts[:, 0] == parts[:, 1], 1.0, 0.0)

    def at_worst(self, parts: Floats) -> Floats:
        """The wrong guess is the rarest other class, which has the most to lose."""
        classes, sizes = np.unique(parts[:, 1], return_counts=True)
        rarest, second = np.append(classes[np.argsort(sizes)], classes[0] == 0)[:2]
        return np.column_stack([np.where(parts[:, 1] == rarest, second, rarest), parts[:, 1]])

    def abstains(self, parts: Floats) -> Bools:
        blank: Bools = parts[:, 0] == NO_CLASS
        return blank

    def fault(self, parts: Floats) -> str | None:
        return None if np.ptp(parts[:, 1]) else "every reference is of one class"

    @staticmethod
    def _by_class(sums: Floats) -> Floats:
        """Hits, predictions and references. Rounding clears what is left of an absent class."""
        return np.moveaxis(sums.reshape(*sums.shape[:-1], 3, -1), -2, 0).round(9)

    def _f1(self, sums: Floats) -> Floats:
        """Of each class; NaN for one that is neither predicted nor a reference."""
        hits, predicted, actual = self._by_class(sums)[..., :-1]
        return ratio(2 * hits, predicted + actual)


class F1(_OfClasses):
    """Of class 1."""

    def of_sums(self, sums: Floats) -> Floats:
        return np.nan_to_num(self._f1(sums)[:, 1])

    def units(self, sums: Floats, questions: int) -> float:
        return float(self._by_class(sums)[1:, 1].mean())

    def fault(self, parts: Floats) -> str | None:
        return None if parts[:, 1].any() else "no reference is of the positive class"


class MacroF1(_OfClasses):
    def of_sums(self, sums: Floats) -> Floats:
        each = self._f1(sums)
        return ratio(np.nansum(each, 1), (~np.isnan(each)).sum(1))

    def units(self, sums: Floats, questions: int) -> float:
        _, predicted, actual = self._by_class(sums)
        sizes = (predicted + actual)[actual > 0] / 2
        # Unseen questions could move the rarest class by this much, and the score by its share.
        unseen = -np.expm1(-_UNSEEN / sizes.min())
        # A class that is hardly seen may also be all the room that the score has.
        move = min(unseen * (1 + unseen) / len(sizes), 0.99)
        return float(min(len(sizes) ** 2 / (1 / sizes).sum(), -_UNSEEN / np.log1p(-move)))


class WeightedF1(_OfClasses):
    def of_sums(self, sums: Floats) -> Floats:
        actual = self._by_class(sums)[2, :, :-1]
        return ratio(np.nansum(self._f1(sums) * actual, 1), actual.sum(1))


class Matthews(_OfClasses):
    def of_sums(self, sums: Floats) -> Floats:
        hits, predicted, actual = self._by_class(sums)
        size = actual.sum(1)
        spreads = [(side * (size[:, None] - side)).sum(1).round(6) for side in (predicted, actual)]
        covariance = hits.sum(1) * size - (predicted * actual).sum(1)
        return np.nan_to_num(ratio(covariance, np.sqrt(np.abs(spreads[0] * spreads[1]))))

    def units(self, sums: Floats, questions: int) -> float:
        sides = self._by_class(sums)[1:]
        fewer, more = np.sort(sides.sum(1) - sides.max(1))
        # Only answers outside the commonest class tell. The weights were set by simulation.
        return float(1.5 * fewer + 0.5 * more)


class Bleu(Formula):
    """An answer is its length, the reference's, and for 1 to 4 words its matches and its totals."""

    def of_sums(self, sums: Floats) -> Floats:
        return self._score(sums, np.ones_like(sums[:, 6:], bool))

    def of_each(self, parts: Floats) -> Floats:
        return self._score(parts, parts[:, 6:] > 0)

    def at_worst(self, parts: Floats) -> Floats:
        length = parts[:, 1:2]
        return np.hstack([length, length, 0 * parts[:, 2:6], np.maximum(length - np.arange(4), 0)])

    @staticmethod
    def _score(sums: Floats, orders: Bools) -> Floats:
        sums = sums.round(9)
        matches, totals = sums[:, 2:6], sums[:, 6:]
        # As NIST's script smooths: the kth order with no match gets 1 / 2^k of one.
        smoothed = np.where(matches > 0, matches, 0.5 ** (matches <= 0).cumsum(1))
        precision = ratio(np.log(ratio(smoothed, totals)).sum(1, where=orders), orders.sum(1))
        brevity = np.minimum(1 - ratio(sums[:, 1], sums[:, 0]), 0)
        return np.where(matches[:, 0] > 0, 100 * np.nan_to_num(np.exp(brevity + precision)), 0)


class Chrf(Formula):
    """An answer is, for 1 to 6 characters, its totals, then the reference's, then its matches."""

    def of_sums(self, sums: Floats) -> Floats:
        predicted, actual, matches = np.split(sums.round(9), 3, axis=1)
        orders = (predicted > 0) & (actual > 0)
        precision, recall = (
            ratio(ratio(matches, side).sum(1, where=orders), orders.sum(1))
            for side in (predicted, actual)
        )
        return 100 * np.nan_to_num(ratio(5 * precision * recall, 4 * precision + recall))

    def at_worst(self, parts: Floats) -> Floats:
        actual = np.split(parts, 3, axis=1)[1]
        return np.hstack([actual, actual, 0 * actual])


@dataclass(frozen=True)
class Ratio(Formula):
    """An answer is an amount and a size, such as a log-likelihood and a number of words."""

    then: Callable[[Floats], Floats]
    worst: float
    """The amount of a wholly wrong answer."""

    def of_sums(self, sums: Floats) -> Floats:
        return self.then(ratio(sums[:, 0], sums[:, 1].round(9)))

    def of_each(self, parts: Floats) -> Floats:
        return self.then(parts[:, 0] / np.maximum(parts[:, 1], 1))

    def at_worst(self, parts: Floats) -> Floats:
        return np.column_stack([np.full(len(parts), self.worst), parts[:, 1]])

    def df(self, parts: Floats, weight: Floats) -> float:
        """Questions of unequal size count as fewer."""
        return max(float((weight @ parts[:, 1]) ** 2 / (weight @ parts[:, 1] ** 2)) - 1, 1)

    def fault(self, parts: Floats) -> str | None:
        return None if parts[:, 1].any() else "its questions hold nothing to count"
