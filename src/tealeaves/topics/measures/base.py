"""What a measure is, how most are composed, and the simplest of the rest."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from tealeaves.arrays import Bools, Floats, Ints
from tealeaves.errors import InputError
from tealeaves.messages import option
from tealeaves.topics.evidence import Counts, Evidence, Needs, Span
from tealeaves.topics.terms import NO_TERM, Terms

AGGREGATES: dict[str, Callable[..., Floats]] = {"mean": np.mean, "median": np.median, "sum": np.sum}

Association = Callable[[Counts], Floats]
# From each topic's word-by-word matrix to the values that its score sums up.
Pairing = Callable[[Floats], Floats]
# Part of a `Signature`.
Fields = Mapping[str, object]


@dataclass(frozen=True)
class Scores:
    values: Floats
    """Replicates by topics; a single row where the corpus plays no part."""
    known: Bools
    """Topics by words: which the measure has any knowledge of."""
    scored: Bools | None = None
    """Which topics' values mean anything, if not those with two known words."""
    requirement: str = "two known words"
    """What a topic needs for a score."""
    unseen: Floats | None = None
    """Each topic's share of pairs that never meet."""
    by_rule: float = 0
    """What a topic of absent words gets."""
    weakest: Floats | None = None
    """What each topic would get if all its pairs were like its weakest."""


class Scorer(Protocol):
    @property
    def fields(self) -> Fields:
        """Every setting of its own that moves the number."""
        return {}

    def ask(self, terms: Terms, needs: Needs) -> None:
        """Add what it needs from the corpus; by default, nothing."""
        return

    def score(self, terms: Terms, evidence: Evidence | None) -> Scores: ...


@dataclass(frozen=True)
class Measure:
    """Higher is better for all."""

    name: str
    description: str
    source: str
    range: str
    scorer: Scorer
    of_one_topic: bool = True
    """Whether a topic's score is independent of the other topics."""


def over_groups(terms: Terms, values_of: Callable[[Ints, Ints], Floats]) -> Floats:
    """Gather `values_of(positions, ids)`, whose last axis is topics, back into topic order."""
    positions, values = zip(*((at, values_of(at, ids)) for at, ids in terms.groups()), strict=True)
    return np.concatenate(values, axis=-1)[..., np.argsort(np.concatenate(positions))]


def ranked_pairs(matrix: Floats) -> Floats:
    """Each pair once, with word a ranked above word b. It may be a matrix's first rows."""
    above, below = np.triu_indices(matrix.shape[-2], 1, matrix.shape[-1])
    return matrix[..., above, below]


@dataclass(frozen=True)
class Composed(Scorer):
    """Count in `span`, associate each two words, pair, and aggregate.

    Any pairing but `ranked_pairs` needs an association that is the same either way round.
    """

    span: Span
    association: Association
    pairing: Pairing
    aggregate: str
    constants: Fields = field(default_factory=dict)
    most_triples: float = math.inf
    """For a pairing that compares each two words over all the rest."""

    @property
    def fields(self) -> Fields:
        return {"window": self.span, **self.constants, "aggregate": self.aggregate}

    def ask(self, terms: Terms, needs: Needs) -> None:
        if (triples := int((terms.sizes**3).sum())) > self.most_triples:
            cause = (
                f"a measure that compares each two words over all the rest would have {triples:,} "
                f"triples of words, which is over the limit of {self.most_triples:,}"
            )
            raise InputError("topics", cause, f"Give a lower {option('top')}, or another measure")
        needs.spans.add(self.span)

    def score(self, terms: Terms, evidence: Evidence | None) -> Scores:
        assert evidence
        unseen, weakest = np.empty((2, len(terms.ids)))

        def values_of(positions: Ints, ids: Ints) -> Floats:
            parts, unseen[positions] = self._parts(evidence, ids)
            least = parts[0].min(-1, keepdims=True)
            weakest[positions] = self._total(np.broadcast_to(least, parts[0].shape))
            return self._total(parts)

        values = over_groups(terms, values_of)
        # Not by occurrences: a phrase that is longer than the window is never in one.
        alone = evidence.counts(self.span, terms.ids.reshape(-1, 1), whole_only=True)
        known = alone.a.reshape(terms.ids.shape) > 0
        unseen[terms.sizes < 2] = np.nan
        nothing, _ = self._parts(evidence, terms.ids[:1] * NO_TERM, whole_only=True)
        by_rule = self._total(nothing).item()
        return Scores(values, known, unseen=unseen, by_rule=by_rule, weakest=weakest)

    def _parts(
        self, evidence: Evidence, ids: Ints, *, whole_only: bool = False
    ) -> tuple[Floats, Floats]:
        """What each topic's score sums up, and the share of its pairs that never meet."""
        unseen = []

        def associate(counts: Counts) -> Floats:
            unseen.append(ranked_pairs(counts.both[0] == 0).sum(-1))
            return self.association(counts)

        if self.pairing is ranked_pairs:
            strips = evidence.strips(self.span, ids, whole_only=whole_only)
            parts = np.concatenate([ranked_pairs(associate(counts)) for _, counts in strips], -1)
        else:
            matrix = evidence.symmetric(self.span, ids, associate, whole_only=whole_only)
            parts = self.pairing(matrix)
        return parts, np.sum(unseen, 0) / math.comb(ids.shape[1], 2)

    def _total(self, parts: Floats) -> Floats:
        return AGGREGATES[self.aggregate](parts, axis=-1)


class Diversity(Scorer):
    """Coherence alone rewards repeating one good topic.

    A word that k topics hold earns each 1 / k, so a model gets its share of unique words.
    """

    def score(self, terms: Terms, evidence: Evidence | None) -> Scores:
        real = terms.ids != NO_TERM
        fit_and_term = terms.fits[:, None] * len(terms.spellings) + terms.ids
        _, which, holders = np.unique(fit_and_term, return_inverse=True, return_counts=True)
        values = (real / holders[which]).sum(1) / np.maximum(terms.sizes, 1)
        return Scores(values[None], real, terms.sizes > 0, "a word")
