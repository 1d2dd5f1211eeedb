"""What every way of fitting gives. This module stays light: a child process imports it."""

from dataclasses import dataclass

import numpy as np

from tealeaves.arrays import Floats

# LDA and the urn share these, so that they differ in related words alone.
FIRST_ALPHA = 0.1
BETA = 0.01
SWEEPS_PER_PRIOR = 10


def burn_in(iterations: int) -> int:
    """Sweeps before the prior is learned. Learned from the start, it more often merges topics."""
    return iterations // 5


@dataclass(frozen=True)
class Weights:
    """As in a saved model."""

    topic_words: Floats
    document_topics: Floats
    prior: Floats


def shares(rows: Floats) -> Floats:
    return np.ascontiguousarray(rows / rows.sum(1, keepdims=True, dtype=float), np.float32)
