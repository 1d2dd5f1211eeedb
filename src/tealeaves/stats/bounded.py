"""Intervals and tests for means of scores on a known scale.

The t interval fails on small evals in two ways. A skewed sample understates the spread on the side
of its tail, and a rare kind of question may be missing altogether. So each value is tested with the
variance that would hold if it were the truth, as in Wilson's interval, and no value is ruled out
that a few unseen questions at the far end of the scale would explain.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from tealeaves.arrays import Floats
from tealeaves.stats.intervals import t_quantile
from tealeaves.stats.sequential import ONCE, Look
from tealeaves.stats.split import ratio

# These were set by simulation, so that no true value is missed on one side over 4% of the time.
_PADDING = 0.8
"""The variance includes that of this many questions at the far end of the scale."""
_UNSEEN = 1.71
"""Questions there that may have gone unseen, for each normal deviate: 3.35 for a 95% interval."""
_NARROWING = 0.68
"""In standard errors, how far skew is followed towards a smaller variance."""


@dataclass(frozen=True)
class Gaps:
    """Mean differences between scores that each lie on a scale of this `width`."""

    mean: Floats
    se: Floats
    df: Floats
    units: Floats
    """How many independent questions there were, each a chance to see a rare kind."""
    width: Floats | float
    drift: Floats | float = 0
    """What `se**2` gains for each unit that the truth lies above the mean."""
    trust: Floats | float = 0
    """From 0 to 1, how much of the noise is of the kind whose skew `drift` measures."""
    look: Look = ONCE
    slack: tuple[Floats | float, Floats | float] = 0, 0
    """How much lower the mean could be, and how much higher, for results that are missing."""

    def interval(self, alpha: float) -> tuple[Floats, Floats]:
        if not (alpha := self.look.level(alpha)):
            return 0 * self.se - self.width, 0 * self.se + self.width
        low = self.mean - self._reach(self.width + self.mean, -1, alpha) - self.slack[0]
        high = self.mean + self._reach(self.width - self.mean, 1, alpha) + self.slack[1]
        return np.maximum(low, -self.width), np.minimum(high, self.width)

    def p(self, value: float = 0) -> Floats:
        """Two-sided. It is below alpha just where the interval leaves `value` out."""
        tested = np.clip(self.mean, value - self.slack[1], value + self.slack[0])
        gap, below = np.abs(self.mean - tested), value < self.mean
        room = np.maximum(self.width + np.where(below, tested, -tested), 1e-300)
        variance, growth = self._towards(np.where(below, -1, 1))
        variance = variance + growth * gap + padding(room, self.units)
        df = np.where(self.df > 0, self.df, np.nan)
        seen = special.stdtr(df, -gap / np.sqrt(np.maximum(variance, 1e-300)))
        unseen = special.ndtr(-self.units * np.log1p(gap / room) / _UNSEEN)
        p: Floats = np.where(np.greater(self.width, 0), 2 * np.maximum(seen, unseen), 1 + 0 * seen)
        return self.look.valid(p)

    def _towards(self, side: ArrayLike) -> tuple[Floats, Floats]:
        """The variance on one side of the mean, and how it grows from there.

        Skew widens the side of its tail in full. It narrows the other only in part and by a fixed
        amount, since a lucky sample looks skewed too, and the luckier the more.
        """
        drift = np.multiply(side, self.drift)
        relief = self.trust * np.minimum(drift, 0) * _NARROWING * self.se
        return np.maximum(self.se**2 + relief, 0), np.maximum(drift, 0)

    def _reach(self, room: Floats, side: int, alpha: float) -> Floats:
        """How far one end lies from the mean. `room` is the way to that end of the scale."""
        squared = t_quantile(self.df, 1 - alpha / 2) ** 2
        pull, (variance, growth) = squared * padding(1, self.units), self._towards(side)
        seen = _root(
            1 - pull, 2 * pull * room - squared * growth, squared * variance + pull * room**2
        )
        reach = np.maximum(seen, room * _unseen_share(self.units, alpha))
        return np.where(np.greater(self.width, 0), reach, np.nan)


def padding(room: ArrayLike, units: Floats) -> Floats:
    return _PADDING * ratio(np.asarray(room, float), units) ** 2


def least_significant(se: Floats, df: Floats, units: Floats, width: float, alpha: float) -> Floats:
    """The smallest gap that `Gaps` tells from zero, where the differences have no skew."""
    seen = t_quantile(df, 1 - alpha / 2) * np.sqrt(se**2 + padding(width, units))
    share = _unseen_share(units, alpha)
    gap: Floats = np.maximum(seen, width * ratio(share, 1 - share))
    return gap


def mean_interval(
    mean: Floats,
    se: Floats,
    df: Floats,
    drift: Floats,
    units: Floats,
    ends: ArrayLike,
    alpha: float,
) -> tuple[Floats, Floats]:
    """For single models, on scales with these `ends`. For pass/fail scores it is Wilson's."""
    bottom, top = np.asarray(ends, float)
    if not alpha:
        return bottom + 0 * se, top + 0 * se
    width = np.where(top > bottom, top - bottom, np.nan)
    rate = np.clip((mean - bottom) / width, 0, 1)
    low = _lowest_rate(rate, se / width, df, -drift / width, units, alpha)
    high = 1 - _lowest_rate(1 - rate, se / width, df, drift / width, units, alpha)
    return np.minimum(bottom + width * low, mean), np.maximum(bottom + width * high, mean)


def _lowest_rate(
    rate: Floats, se: Floats, df: Floats, drift: Floats, units: Floats, alpha: float
) -> Floats:
    spread = rate * (1 - rate)
    # A graded or averaged question is worth more than one trial, as far as unseen ones allow.
    trials = np.fmax(ratio(spread, se**2 + padding(rate, units)), units)
    # Clusters and runs make it worth less.
    measured = ratio(spread * ratio(units, units - 1), se**2)
    trials = np.where(measured > 0, np.minimum(trials, measured), trials) + 0 * se
    excess = np.maximum(drift - (2 * rate - 1) / trials, 0)
    squared = t_quantile(df, 1 - alpha / 2) ** 2
    slope = squared * ((2 * rate - 1) / trials + excess)
    wilson = rate - _root(1 + squared / trials, -slope, squared * spread / trials)
    # After only a few passes Wilson's bound is too high, and the exact one takes its place.
    exact = special.betaincinv(np.maximum(rate * trials, 1e-9), (1 - rate) * trials + 1, alpha)
    unseen = rate * (1 - _unseen_share(units, alpha))
    lowest: Floats = np.min([wilson, unseen, exact], axis=0).clip(0)
    return lowest


def _unseen_share(units: Floats, alpha: float) -> Floats:
    """The share of all questions that could be of a kind that this many do not show."""
    deviates = special.ndtri(1 - alpha / 2) * np.ones_like(units)
    return -np.expm1(-ratio(_UNSEEN * deviates, units))


def _root(a: Floats, b: Floats, c: Floats) -> Floats:
    """The least x from 0 up with a x^2 + b x = c; infinite if there is none."""
    discriminant = b**2 + 4 * a * c
    with np.errstate(divide="ignore", invalid="ignore"):
        root = np.where(
            b > 0, 2 * c / (b + np.sqrt(discriminant)), (np.sqrt(discriminant) - b) / (2 * a)
        )
    return np.where((discriminant < 0) | (root < 0), np.inf, root)
