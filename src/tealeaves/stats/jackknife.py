"""The delete-a-block jackknife."""

from collections.abc import Callable

import numpy as np

from tealeaves.arrays import Floats


def pseudo_values(replicates: Floats) -> Floats:
    """From row 0, on all the data, and then one row without each block.

    They are centred on row 0: the jackknife is here to give an error, not to move the estimate.
    """
    whole, without = replicates[0], replicates[1:]
    shift = without - whole
    pseudo: Floats = whole - (len(without) - 1) * (shift - shift.mean(0))
    return pseudo


def standard_error(replicates: Floats) -> Floats:
    pseudo = pseudo_values(replicates) - replicates[0]
    se: Floats = pseudo.std(0, ddof=1) / np.sqrt(len(pseudo))
    return se


def widened(replicates: Floats, factor: float) -> Floats:
    """Replicates of the same estimate, whose error is so many times as large."""
    spread: Floats = replicates[0] + factor * (replicates - replicates[0])
    return spread


def of_step_function(step: Callable[[Floats], Floats], replicates: Floats) -> Floats:
    """Replicates of `step`, a function with jumps, such as a count of wins.

    The jackknife scales up the small changes that leaving out a block makes, which overstates the
    effect of a jump. So the inputs are moved further, and the outputs scaled back; a linear
    function would not notice. Moving them as far as a new sample would understates it instead, so
    the distance was set by resampling real corpora.
    """
    scale = max(0.6 * np.sqrt(max(len(replicates) - 2, 0)), 1)
    return widened(step(widened(replicates, scale)), 1 / scale)
