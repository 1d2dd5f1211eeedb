"""How strongly two words go together, from their counts. Word a is ranked above word b.

Each gives a finite value for every pair. A pair with an absent word scores chance in the PMI
family, and the measure's floor in the conditional ones.
"""

import numpy as np

from tealeaves.arrays import Floats
from tealeaves.topics.evidence import Counts

EPSILON = 1e-12
# Formulas run on every cell, and then replace the cells where they do not apply.
_quietly = np.errstate(divide="ignore", invalid="ignore")


def _normalised(joint: Floats, by_chance: Floats) -> Floats:
    # Words that are in every window go together perfectly, though the formula gives 0 / 0.
    return np.where(joint >= 1, 1.0, np.log(joint / by_chance) / -np.log(joint))


def _by_chance(c: Counts) -> Floats:
    return (c.a / c.total) * (c.b / c.total)


@_quietly
def pmi(c: Counts) -> Floats:
    return np.where(c.present, np.log((c.both / c.total + EPSILON) / _by_chance(c)), 0)


@_quietly
def npmi(c: Counts) -> Floats:
    return np.where(c.present, _normalised(c.both / c.total + EPSILON, _by_chance(c)), 0)


@_quietly
def smooth_npmi(c: Counts) -> Floats:
    """NPMI after adding about one meeting of the two words to both sides of the ratio."""
    # In a short text a meeting is a single count, and a whole one still favours frequent words.
    k = (c.meeting - 0.5) / c.total
    joint, by_chance = (c.both / c.total + k) / (1 + k), (_by_chance(c) + k) / (1 + k)
    return np.where(c.present, _normalised(joint, by_chance), 0)


@_quietly
def log_conditional(c: Counts) -> Floats:
    conditional = (c.both / c.total + EPSILON) / (c.a / c.total)
    return np.log(np.where(c.present, conditional, EPSILON))


@_quietly
def add_one_log_conditional(c: Counts) -> Floats:
    return np.log(np.where(c.present, (c.both + 1) / c.a, 1 / np.maximum(c.total, 1)))


@_quietly
def fitelson(c: Counts) -> Floats:
    given_a, without_a = c.both / c.a, (c.b - c.both) / (c.total - c.a)
    # A word that is in every window confirms nothing.
    confirmation = np.where(c.a == c.total, 0, (given_a - without_a) / (given_a + without_a))
    return np.where(c.present, confirmation, -1)


@_quietly
def seen_pmi(c: Counts) -> Floats:
    """Unsmoothed, and 0 for a pair that never meets."""
    return np.where(c.both > 0, np.log(c.both / c.total / _by_chance(c)), 0)


@_quietly
def seen_npmi(c: Counts) -> Floats:
    return np.where(c.both > 0, _normalised(c.both / c.total, _by_chance(c)), 0)


def lau_pmi(c: Counts) -> Floats:
    in_base_ten: Floats = seen_pmi(c) / np.log(10)
    return in_base_ten


@_quietly
def lau_log_conditional(c: Counts) -> Floats:
    conditional = np.where(c.both > 0, c.both / c.a, c.b / c.total)
    return np.log10(np.where(c.present, conditional, 1 / np.maximum(c.total, 1)))
