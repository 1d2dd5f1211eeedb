"""A quantile's noise is that of the share of scores above it, read back off the sorted scores.

This is Woodruff's method. It needs no density, and so holds with ties.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from tealeaves.arrays import Floats
from tealeaves.stats.intervals import t_quantile

_SLACK = 1e-9


@dataclass(frozen=True)
class Quantile:
    """Of weighted scores, at a `level` such as 0.95."""

    level: float
    scores: Floats
    """Sorted."""
    weights: Floats

    @classmethod
    def of(cls, level: float, scores: Floats, weights: Floats) -> Self:
        order = np.lexsort((weights, scores))
        return cls(level, scores[order], weights[order] / weights.sum())

    @property
    def value(self) -> float:
        """With equal weights, NumPy's default: linear between neighbours."""
        middles = self.weights.cumsum() - self.weights / 2
        place = middles[0] + self.level * (middles[-1] - middles[0])
        if np.abs(middles - place).min() < _SLACK * self.weights.min() * len(middles):
            return float(self.scores[np.abs(middles - place).argmin()])
        return float(np.interp(place, middles, self.scores))

    def sides(self, scores: Floats) -> Floats:
        """Which side of the value each is on, with mean 0 and the variance of a share's count."""
        value = self.value
        own = np.sign(self.scores - value)
        mean = self.weights @ own
        if not np.ptp(own):
            return np.zeros(len(scores))
        stretch = np.sqrt(self.level * (1 - self.level) / (self.weights @ (own - mean) ** 2))
        sides: Floats = (np.sign(scores - value) - mean) * stretch
        return sides

    def worth(self, se: float, df: float, questions: int, alpha: float) -> int:
        """How many independent scores would place it as well, given the error of `sides`."""
        if not se > 0:
            return round(float(np.nan_to_num(df))) + 1
        # Korn and Graubard's allowance for an error that rests on few degrees of freedom.
        usual, own = t_quantile(np.array([questions - 1, df], float), 1 - alpha / 2)
        size = (self.level * (1 - self.level) / se**2 + 1) * (usual / own) ** 2
        return max(round(min(size, len(self.scores))), 1)

    def window(self, size: int, alpha: float) -> Floats:
        """The scores that the exact interval spans. An end that it lacks is infinite."""
        below, above = (_rank(size, level, alpha) for level in (self.level, 1 - self.level))
        first = np.searchsorted(self.weights.cumsum(), below / size - _SLACK)
        last = np.searchsorted(self.weights[::-1].cumsum(), above / size - _SLACK)
        inside = np.append(self.scores[first : len(self.scores) - last], self.value)
        ends = [end for end, rank in ((-np.inf, below), (np.inf, above)) if not rank]
        return np.sort(np.append(inside, ends))

    def step(self, size: int, alpha: float) -> float:
        """The way to the next score, if the interval reaches it. With ties that is a long one."""
        window = self.window(size, alpha)
        moves = window[np.isfinite(window)] - self.value
        ways = (moves[moves > 0], -moves[moves < 0])
        return float(max((way.min() for way in ways if len(way)), default=0))


def fewest_scores(level: float, alpha: float) -> int:
    """With fewer, all may lie on one side of the true quantile."""
    return int(np.ceil(np.log(alpha / 2) / np.log(max(level, 1 - level))))


def _rank(size: int, level: float, alpha: float) -> int:
    """The highest, from 1, whose score is above the true quantile at most alpha / 2 of the time."""
    return int(np.searchsorted(special.bdtr(np.arange(size), size, level), alpha / 2, "right"))
