"""Bradley-Terry strengths from pairwise votes, in log-odds, with a term for sitting first.

Parameters are each model's strength, which sum to zero, and then the first position's advantage.
In a square table of sums over votes, the row is the model that sat first.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from tealeaves.arrays import Bools, Floats, Ints

_MOST_STEPS, _LONGEST_STEP = 200, 2.0


@dataclass(frozen=True)
class Votes:
    models: int
    first: Ints
    second: Ints
    score: Floats
    """The first model's: 1, 0, or a half for a tie."""

    @cached_property
    def cell(self) -> Ints:
        return self.first * self.models + self.second

    @cached_property
    def counts(self) -> Floats:
        return self.sums(None)

    @cached_property
    def points(self) -> Floats:
        return self.sums(self.score)

    def sums(self, values: Floats | None) -> Floats:
        flat = np.bincount(self.cell, values, self.models**2)
        return flat.reshape(self.models, self.models).astype(float)

    def among(self, kept: Bools) -> tuple["Votes", Bools | slice]:
        """The votes between some of the models, numbered afresh, and which votes those are."""
        if kept.all():
            return self, slice(None)
        rows, number = kept[self.first] & kept[self.second], kept.cumsum() - 1
        first, second = number[self.first[rows]], number[self.second[rows]]
        return Votes(int(kept.sum()), first, second, self.score[rows]), rows


@dataclass(frozen=True)
class Fit:
    parameters: Floats
    chance: Floats
    """That the row, sitting first, beats the column."""
    inverse: Floats
    """Of the information. It is zero for the position, where that was not fitted."""

    @property
    def weight(self) -> Floats:
        return self.chance * (1 - self.chance)


def reachable(edges: Bools) -> Bools:
    """Whether a path leads from the row to the column."""
    paths = edges | np.eye(len(edges), dtype=bool)
    while ((longer := paths.astype(np.float32) @ paths.astype(np.float32) > 0) != paths).any():
        paths = longer
    return paths


def took_points(votes: Votes) -> Bools:
    """Whether the row ever beat or tied the column."""
    took: Bools = (votes.points > 0) | (votes.points < votes.counts).T
    return took


def rateable(votes: Votes) -> Bools:
    """The largest set in which a chain of wins or ties leads from every model to every other.

    Only within such a set are the strengths finite (Ford 1957).
    """
    paths = reachable(took_points(votes))
    together = paths & paths.T
    played = together @ (votes.counts.sum(0) + votes.counts.sum(1))
    largest: Bools = together[np.lexsort((-played, -together.sum(1)))[0]]
    return largest if largest.sum() > 1 else np.zeros_like(largest)


def position_is_finite(votes: Votes) -> bool:
    """Whether the votes bound the first position's advantage, on both sides.

    That takes a cycle of wins in which most winners sat second, and one in which most sat first.
    """
    as_first, as_second = votes.points > 0, (votes.points < votes.counts).T
    return _outnumber(as_second, as_first) and _outnumber(as_first, as_second)


def _outnumber(these: Bools, those: Bools) -> bool:
    """Whether some cycle has more of these edges than of those, by Bellman and Ford's method."""
    if (these & these.T).any():
        return True
    start, end = np.nonzero(these | those)
    length, distance = np.where(these[start, end], -1, 1), np.zeros(len(these), int)
    for _ in range(len(these)):
        before = distance.copy()
        np.minimum.at(distance, end, before[start] + length)
        if (distance == before).all():
            return False
    return True


def outer_sum(weights: Floats) -> Floats:
    """The weighted sum of x x', with x as in `signed_sum`."""
    both = weights + weights.T
    total = np.zeros((len(weights) + 1,) * 2)
    total[:-1, :-1] = np.diag(both.sum(1)) - both
    total[-1] = total[:, -1] = signed_sum(weights)
    return total


def signed_sum(weights: Floats) -> Floats:
    """The weighted sum of x, which is 1 for the first model and position, -1 for the second."""
    return np.append(weights.sum(1) - weights.sum(0), weights.sum())


def fit(votes: Votes, *, position: bool, start: Fit | None = None) -> Fit:
    """Maximum likelihood by Newton's method. Every model must be rateable."""
    count, size = votes.models, votes.models + position
    parameters = np.zeros(count + 1) if start is None else start.parameters.copy()
    # Votes say nothing of the strengths' mean. Adding this pins it, and lets the matrix invert.
    centring = np.zeros((size, size))
    centring[:count, :count] = 1 / count
    for _ in range(_MOST_STEPS):
        chance = special.expit(parameters[:-1, None] - parameters[:-1] + parameters[-1])
        information = outer_sum(votes.counts * chance * (1 - chance))[:size, :size] + centring
        slope = signed_sum(votes.points - votes.counts * chance)[:size]
        step = np.linalg.solve(information, slope)
        if (length := np.abs(step).max()) < 1e-9:
            break
        parameters[:size] += step * min(1, _LONGEST_STEP / length)
    inverse = np.zeros((count + 1, count + 1))
    inverse[:size, :size] = np.linalg.inv(information) - centring
    return Fit(parameters, chance, inverse)


def pull_of_position(votes: Votes, plain: Fit) -> Floats:
    """How far a unit of advantage for the first position moves parameters fitted without it."""
    return plain.inverse @ signed_sum(votes.counts * plain.weight)
