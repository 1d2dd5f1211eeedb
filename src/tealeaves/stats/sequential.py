"""Tests that hold however often a run is looked at.

Against the logarithm of the number of questions, a z score wanders as a stationary process. The
chance that it ever crosses a fixed line then depends only on how long the run is (Miller and
Siegmund, 1982). So every look before the end uses one stricter level, and needs no memory of the
others. The last look has a level of its own.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from tealeaves.arrays import Bools, Floats, Ints

FEWEST = 10
"""Nothing is claimed from fewer questions before the end."""
HOPELESS = 0.02
"""A run may stop once its chance of an answer by the end is below this."""
HOPELESS_GATE = 0.002
"""Lower, since a bad start alone can make a requirement look hopeless, but not a verdict."""
# Shares of alpha. They add up to over 1, since many false crossings are false at the end too.
_EARLY, _LAST = 0.4, 0.75
# A race is run to save calls, so it spends more on the way.
_EARLY_IN_RACE, _LAST_IN_RACE = 0.85, 0.25


@dataclass(frozen=True)
class Look:
    """How much stricter a test must be, for being one of many looks at a run."""

    share: float = 1
    """Of alpha. With none, nothing can be claimed."""
    span: float = 0
    """The logarithm of how many times the run grows while it is watched; 0 for a single look."""

    @classmethod
    def early(cls, planned: float, *, racing: bool = False) -> "Look":
        span = max(float(np.log(planned / FEWEST)), 0.1)
        return cls(_EARLY_IN_RACE if racing else _EARLY, span)

    @classmethod
    def last(cls, *, racing: bool = False) -> "Look":
        return cls(_LAST_IN_RACE if racing else _LAST)

    def level(self, alpha: float) -> float:
        """The level of an ordinary test that holds at `alpha` here."""
        if not self.span:
            return self.share * alpha
        once, ever = _crossings(self.span)
        return float(np.exp(np.interp(np.log(self.share * alpha), ever, once)))

    def valid(self, p: Floats) -> Floats:
        """From an ordinary p to one that is below alpha just where that is below `level`."""
        if not self.share:
            return 1 + 0 * p
        if self.span:
            p = np.exp(np.interp(np.log(np.maximum(p, 1e-300)), *_crossings(self.span), right=0))
        valid: Floats = np.minimum(p / self.share, 1)
        return valid

    def critical(self, alpha: float) -> float:
        """The z score that a two-sided test must reach."""
        return float(-special.ndtri(self.level(alpha) / 2))


ONCE, BLIND = Look(), Look(0)


@cache
def _crossings(span: float) -> tuple[Floats, Floats]:
    """For falling lines, the log chances that |z| is beyond each at one look, and at any."""
    z = np.linspace(37, 1.5, 2000)
    ever = -(z**2 + np.log(2 * np.pi)) / 2 + np.log((z - 1 / z) * span + 4 / z)
    return np.log(2) + special.log_ndtr(-z), ever


def chance_by_the_end(z: Floats | float, done: Floats | float, alpha: float) -> Floats:
    """That a lead of `z` standard errors, with this share of the run `done`, is shown at its end.

    The true lead is taken to be as uncertain as the run so far leaves it.
    """
    needed = Look.last().critical(alpha) * np.sqrt(done)
    chance: Floats = special.ndtr((z - needed) / np.sqrt(np.maximum(1 - done, 1e-12)))
    return chance


def chance_of_a_verdict(z: Floats | float, done: Floats | float, alpha: float) -> Floats:
    """The same, for either model."""
    return chance_by_the_end(z, done, alpha) + chance_by_the_end(-z, done, alpha)


def is_look(questions: int) -> bool:
    """Where a run that drives itself looks: at every question, and later every 2 to 3%."""
    return questions >= FEWEST and questions % (1 << max(questions.bit_length() - 6, 0)) == 0


def beaten_by(models: int, winners: Ints, losers: Ints, p: Floats, alpha: float) -> Ints:
    """For each model, the one that beats it most clearly, or -1. `p` is each pair's, two-sided.

    The best is lost only if one of its rivals seems to beat it. So the test is one-sided, and
    allows for the rivals that are left, as in Holm's method, and not for all pairs. Between the
    last two it is two-sided, as either may be named the best.
    """
    least, by = np.ones(models), np.full(models, -1)
    order = np.argsort(-np.nan_to_num(p, nan=1))
    # Of several values for one place, the last is kept.
    least[losers[order]], by[losers[order]] = np.nan_to_num(p[order], nan=1), winners[order]
    left: Bools = np.ones(models, bool)
    for model in np.argsort(least)[:-1]:
        if least[model] >= 2 * alpha / max(left.sum() - 1, 2):
            break
        left[model] = False
    return np.where(left, -1, by)
