"""How firmly a topic's words hold together, in the terms that ratings follow."""

from collections.abc import Callable

import numpy as np

from tealeaves.arrays import Bools, Floats
from tealeaves.topics.filler import is_boilerplate, is_generic
from tealeaves.topics.terms import Terms

# Past this, a stronger association adds little, so one phrase cannot carry a topic.
_SATURATION = 0.15


def of_words(terms: Terms, value_of: Callable[[str], float]) -> Floats:
    """Topics by their top words; 0 past the end of a short topic."""
    words = [word for topic in terms.top_words() for word in topic]
    known = {word: value_of(word) for word in set(words)}
    values = np.zeros(terms.ids.shape)
    values[np.arange(terms.ids.shape[1]) < terms.sizes[:, None]] = [known[word] for word in words]
    return values


def filler_words(terms: Terms) -> tuple[Bools, Bools]:
    """Topics by words: which are boilerplate, and which are generic. None is both."""
    generic = of_words(terms, is_generic) > 0
    return (of_words(terms, is_boilerplate) > 0) & ~generic, generic


def bonds(strengths: Floats, filler: Bools) -> Floats:
    """From smoothed NPMI, word by word. Filler goes with much, and binds nothing for a reader."""
    bound: Floats = np.tanh(strengths / _SATURATION) * ~(filler[:, :, None] | filler[:, None, :])
    return bound


def to_others(matrix: Floats) -> Floats:
    """Each word's row, without the word itself."""
    size = matrix.shape[-1]
    return matrix[..., ~np.eye(size, dtype=bool)].reshape(*matrix.shape[:-1], size - 1)


def strongest(values: Floats) -> Floats:
    """The mean of the highest three in ten, along the last axis."""
    count = -(-3 * values.shape[-1] // 10)
    means: Floats = np.sort(values)[..., -count:].mean(-1)
    return means


def core(matrix: Floats) -> Floats:
    """How well the most central words go with all the rest. Raters forgive a stray or two."""
    return strongest(to_others(matrix).mean(-1))
