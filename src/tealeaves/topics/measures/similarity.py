"""Coherence from any measure of how alike two words are, with no corpus."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Protocol

import numpy as np

from tealeaves.arrays import Bools, Floats, Ints
from tealeaves.topics.evidence import Evidence
from tealeaves.topics.measures.base import AGGREGATES, Fields, Scorer, Scores, over_groups
from tealeaves.topics.terms import NO_TERM, Terms

WordSimilarity = Callable[[str, str], float | None]
MeasureChoice = str | WordSimilarity
# Takes positions in a list of words, and gives each pair's similarity, or NaN.
Comparer = Callable[[Ints, Ints], Floats]


class WordSpace(Protocol):
    @property
    def name(self) -> str: ...

    def prepare(self, words: Sequence[str]) -> tuple[Bools | None, Comparer]:
        """Which of the words it knows, if it can tell, and how to compare them."""


@dataclass(frozen=True)
class FunctionSpace:
    """The user's function. None, NaN or a KeyError means that it does not know the pair."""

    name: str
    function: WordSimilarity

    def prepare(self, words: Sequence[str]) -> tuple[Bools | None, Comparer]:
        def compare(a: int, b: int) -> float:
            try:
                value = self.function(words[a], words[b])
            except KeyError:
                return math.nan
            return float(value) if value is not None and math.isfinite(value) else math.nan

        return None, pairwise(compare)


def pairwise(compare: Callable[[int, int], float]) -> Comparer:
    """A comparer from a function of one pair, which is asked about each pair once."""
    compare = cache(compare)

    def compare_all(a: Ints, b: Ints) -> Floats:
        return np.reshape(list(map(compare, a.ravel().tolist(), b.ravel().tolist())), a.shape)

    return compare_all


@dataclass(frozen=True)
class Similarity(Scorer):
    space: WordSpace
    aggregate: str

    @property
    def fields(self) -> Fields:
        return {"space": self.space.name, "aggregate": self.aggregate}

    def score(self, terms: Terms, evidence: Evidence | None) -> Scores:
        position: dict[str, int] = {}
        numbers = np.zeros_like(terms.ids)
        for row, words in zip(numbers, terms.top_words(), strict=True):
            row[: len(words)] = [position.setdefault(word, len(position)) for word in words]
        knows, compare = self.space.prepare(list(position))
        known = np.zeros(numbers.shape, bool) if knows is None else knows[numbers]

        def values_of(topics: Ints, ids: Ints) -> Floats:
            if ids[0, 0] == NO_TERM:
                return np.zeros((1, len(topics)))
            above, below = np.triu_indices(ids.shape[1], 1)
            pairs = compare(numbers[topics][:, above], numbers[topics][:, below])
            topic, pair = np.nonzero(~np.isnan(pairs))
            known[topics[topic], above[pair]] = known[topics[topic], below[pair]] = True
            return AGGREGATES[self.aggregate](np.nan_to_num(pairs), axis=-1)[None]

        values = over_groups(terms, values_of)
        return Scores(values, known & (terms.ids != NO_TERM))
