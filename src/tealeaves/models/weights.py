"""What every way of fitting gives."""

from dataclasses import dataclass

import numpy as np

from tealeaves.arrays import Floats

BETA = 0.01
"""What LDA, the urn and the CTM add to each word's count in each topic."""
FLOOR = np.float32(1e-14)
"""EM drives weights toward 0, and arithmetic on subnormal numbers is a hundred times slower."""


@dataclass(frozen=True)
class Weights:
    """As in a saved model."""

    topic_words: Floats
    document_topics: Floats
    prior: Floats


def shares(rows: Floats) -> Floats:
    return np.ascontiguousarray(rows / rows.sum(1, keepdims=True, dtype=float), np.float32)
