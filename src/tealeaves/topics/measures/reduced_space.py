"""Aletras and Stevenson's Reduced Semantic Space: a word is its strongest context words."""

from dataclasses import dataclass, field
from functools import partial
from itertools import combinations_with_replacement

import numpy as np

from tealeaves.arrays import Floats, Ints
from tealeaves.corpus.contexts import PLACES
from tealeaves.jit import kernel, u64
from tealeaves.parallel import map_on_threads
from tealeaves.topics.evidence import Evidence, Needs, replicates
from tealeaves.topics.measures.base import AGGREGATES, Fields, Scorer, Scores, over_groups
from tealeaves.topics.measures.vectors import SIMILARITIES
from tealeaves.topics.terms import Terms

# Weights this close to the last one kept are tied with it, and are kept too.
_TIE = 1e-9

# A term's features, in a fixed order, and their weights by replicate.
_Vector = tuple[Ints, Floats]


@dataclass
class ReducedSpace:
    """The vectors of one weighting, built once and shared by the four similarities."""

    normalised: bool
    gamma: float
    delta: float
    _built: tuple[Evidence, list[_Vector]] | None = field(default=None, repr=False)

    def vectors(self, evidence: Evidence) -> list[_Vector]:
        if self._built is None or self._built[0] is not evidence:
            self._built = evidence, self._build(evidence)
        return self._built[1]

    def _build(self, evidence: Evidence) -> list[_Vector]:
        assert evidence.near
        assert evidence.vocabulary
        contexts, by_block = evidence.contexts, evidence.vocabulary.counts
        log_frequency = replicates(by_block).T.copy()
        with np.errstate(divide="ignore"):
            np.log(log_frequency, out=log_frequency)
        own = np.maximum(replicates(evidence.near.occurrences), 1).T.copy()
        log_tokens = np.log(np.maximum(replicates(evidence.near.tokens), 1))
        words = np.maximum(np.isfinite(log_frequency).sum(0), 1)
        beta = np.maximum(np.ceil(np.log(own) ** 2 * np.log2(words) / self.delta), 1).astype(int)
        # Words' numbers depend on the workers, and the order of a sum shows in its last digit.
        place = evidence.vocabulary.lexicon.hashes.argsort().argsort()
        log_share = np.log(np.arange(1, 4097) / PLACES)

        def build(terms: Ints) -> list[_Vector]:
            scratch = np.zeros(len(log_frequency), np.int32)
            vectors = []
            for term in terms:
                rows = slice(*contexts.starts[term : term + 2])
                near, blocks = contexts.words[rows], contexts.blocks[rows]
                features, counts = _tally(near, blocks, len(by_block), scratch)
                weights = np.empty((len(features), len(log_tokens)))
                _weigh(
                    features, counts, log_share, log_frequency, np.log(own[term]), log_tokens,
                    self.normalised, weights,
                )  # fmt: skip
                vectors.append(_strongest(place[features], weights, beta[term], self.gamma))
            return vectors

        shares = np.array_split(np.arange(len(own)), len(own) // 16 + 1)
        return [vector for share in map_on_threads(build, shares) for vector in share]


@dataclass(frozen=True)
class ReducedSpaceScorer(Scorer):
    space: ReducedSpace
    similarity: str
    aggregate: str

    @property
    def fields(self) -> Fields:
        constants = {"gamma": self.space.gamma, "delta": self.space.delta}
        return {"window": "context", **constants, "aggregate": self.aggregate}

    def ask(self, terms: Terms, needs: Needs) -> None:
        needs.spans.add("context")
        needs.contexts = True

    def score(self, terms: Terms, evidence: Evidence | None) -> Scores:
        assert evidence
        values = over_groups(terms, partial(self._values, self.space.vectors(evidence)))
        return Scores(values, evidence.occurrences[terms.ids] > 0)

    def _values(self, vectors: list[_Vector], _: Ints, ids: Ints) -> Floats:
        kind, pairing = SIMILARITIES[self.similarity]
        topics, size = ids.shape
        overlaps = np.zeros((topics, size, size, vectors[0][1].shape[1]))
        for matrix, topic in zip(overlaps, ids.tolist(), strict=True):
            for a, b in combinations_with_replacement(range(size), 2):
                _overlap(vectors[topic[a]], vectors[topic[b]], kind == "minima", matrix[a, b])
                matrix[b, a] = matrix[a, b]
        return AGGREGATES[self.aggregate](pairing(np.moveaxis(overlaps, -1, 0)), axis=-1)


def _strongest(features: Ints, weights: Floats, beta: Ints, gamma: float) -> _Vector:
    floors = np.full(len(beta), _TIE)
    if len(weights) > 2 * beta[0]:
        # Any replicate's cut-off among the whole corpus's strongest is a floor for its true one.
        likely = weights[np.argpartition(-weights[:, 0], 2 * beta[0])[: 2 * beta[0]]]
        floors = _cut_offs(likely, beta)
    near = _reaching(weights, floors)
    features, weights = features[near], weights[near]
    floors = _cut_offs(weights, beta)
    kept = _reaching(weights, floors)
    kept = kept[np.argsort(features[kept])]
    weights = weights[kept]
    return features[kept], np.where(weights >= floors, weights, 0) ** gamma


def _cut_offs(weights: Floats, beta: Ints) -> Floats:
    """Just under each replicate's beta-th largest weight, and above zero."""
    descending = -np.sort(-np.vstack([weights, np.zeros(len(beta))]).T)
    last = descending[np.arange(len(beta)), np.minimum(beta - 1, len(weights))]
    floors: Floats = np.maximum(last - _TIE, _TIE)
    return floors


def _reaching(weights: Floats, floors: Floats) -> Ints:
    return np.flatnonzero((weights >= floors).any(1))


@kernel
def _tally(words: Ints, blocks: Ints, block_count: int, row_of: Ints) -> tuple[Ints, Ints]:
    """The distinct words, and their counts by block. `row_of` is zeros before and after."""
    features = np.empty(min(words.size, len(row_of)), np.int32)
    found = 0
    for word in words.flat:
        if word >= 0 and row_of[u64(word)] == 0:
            features[found] = word
            found += 1
            row_of[u64(word)] = found
    counts = np.zeros((found, block_count), np.int32)
    for hit in range(len(words)):
        for word in words[hit]:
            if word >= 0:
                counts[u64(row_of[u64(word)] - 1), blocks[hit]] += 1
    for feature in range(found):
        row_of[features[feature]] = 0
    return features[:found], counts


@kernel
def _weigh(
    features: Ints, counts: Ints, log_share: Floats, log_frequency: Floats, log_own: Floats,
    log_tokens: Floats, normalised: bool, weights: Floats,
) -> None:  # fmt: skip
    """`seen_pmi` or `seen_npmi`, with the logarithms of small counts looked up."""
    for row in range(len(features)):
        whole = 0
        for block in range(counts.shape[1]):
            whole += counts[row, block]
        for replicate in range(weights.shape[1]):
            count = whole - counts[row, u64(replicate - 1)] if replicate else whole
            weight = 0.0
            if count:
                small = count <= len(log_share)
                log_both = log_share[u64(count - 1)] if small else np.log(count / PLACES)
                surprise = log_tokens[replicate] - log_both
                weight = log_both + log_tokens[replicate] - log_own[replicate]
                weight -= log_frequency[u64(features[row]), replicate]
                if normalised:
                    weight /= surprise
            weights[row, replicate] = weight


@kernel
def _overlap(first: _Vector, second: _Vector, minima: bool, sums: Floats) -> None:
    (a_features, a_weights), (b_features, b_weights) = first, second
    a = b = 0
    while a < len(a_features) and b < len(b_features):
        step = a_features[u64(a)] - b_features[u64(b)]
        if step == 0:
            for replicate in range(len(sums)):
                x, y = a_weights[u64(a), replicate], b_weights[u64(b), replicate]
                sums[replicate] += min(x, y) if minima else x * y
        a += step <= 0
        b += step >= 0
