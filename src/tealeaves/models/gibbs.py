"""Collapsed Gibbs sampling, for LDA and for the generalised Pólya urn (Mimno et al. 2011).

In the urn, drawing word w adds A[v, w] of each word v to a topic, so a topic's weight for v is
row v of A (the paper's schema) times its plain counts. LDA is the urn with A = I. Tokens are
visited word by word, and while one word is resampled no other word's counts change. So what
related words add is summed once for each word, where the paper's sampler spreads it at every token.
"""

import numpy as np
from scipy import sparse

from tealeaves.arrays import Floats, Ints
from tealeaves.jit import kernel, u64
from tealeaves.models.documents import Documents
from tealeaves.models.related import related_words
from tealeaves.models.simd import add_row, draw, padded, prefetch
from tealeaves.models.weights import BETA, Weights, shares
from tealeaves.progress import Tick

_FIRST_ALPHA = 0.1
_LEAST_ALPHA = 1e-5
_SWEEPS_PER_PRIOR = 10
_PRIOR_STEPS = 10
_SWEEPS_PER_SAMPLE = 5
_TOKENS_AHEAD = 4


def fit_gibbs(
    documents: Documents, topics: int, iterations: int, seed: int, tick: Tick, related: int = 0
) -> Weights:
    """The weights are means over the last fifth of the sweeps: one sweep's counts are noisy."""
    urn = Urn(documents, related_words(documents, related), topics, seed)
    fifth = iterations // 5
    sampled = range(iterations, iterations - fifth - 1, -_SWEEPS_PER_SAMPLE)
    word_topics, document_topics = (np.zeros(counts.shape, np.float32) for counts in urn.counts)
    for sweep in range(1, iterations + 1):
        urn.sweep()
        # Learned from the start, the prior more often merges topics.
        if sweep % _SWEEPS_PER_PRIOR == 0 and sweep > fifth:
            urn.learn_prior()
        if sweep in sampled:
            word_topics += urn.counts[0]
            document_topics += urn.counts[1]
        tick()
    topic_words = (urn.matrix @ word_topics).T / len(sampled) + BETA
    mixtures = document_topics / len(sampled) + urn.alpha
    return Weights(shares(topic_words), shares(mixtures), urn.alpha[None])


class Urn:
    def __init__(
        self, documents: Documents, matrix: sparse.csr_array, topics: int, seed: int
    ) -> None:
        self._random = np.random.default_rng(seed)
        self.matrix, self._lengths = matrix, documents.lengths
        self._own = matrix.diagonal()
        self._others = matrix - sparse.diags_array(self._own)
        self.alpha = np.full(topics, _FIRST_ALPHA, np.float32)
        frequency = np.bincount(documents.words, minlength=len(documents.vocabulary))
        self._word_starts = np.concatenate([[0], frequency.cumsum()])
        self._holders = _by_word(documents.words, documents.starts, self._word_starts)
        self.assigned = self._random.integers(topics, size=len(documents.words), dtype=np.uint16)
        self._word_topics = padded(np.zeros((len(frequency), topics), np.float32))
        self._document_topics = padded(np.zeros((len(documents), topics), np.float32))
        self._sizes = np.bincount(self.assigned, minlength=topics)
        _count(
            self._holders, self._word_starts, self.assigned,
            self._word_topics, self._document_topics,
        )  # fmt: skip

    @property
    def counts(self) -> tuple[Floats, Floats]:
        """Words by topics, and documents by topics."""
        topics = len(self.alpha)
        return self._word_topics[:, :topics], self._document_topics[:, :topics]

    def sweep(self) -> None:
        _sweep(
            self._holders, self._word_starts, self.assigned,
            self._word_topics, self._document_topics, self._sizes, padded(self.alpha),
            self._own, self._others.indptr, self._others.indices, self._others.data,
            self._random.integers(2**64, dtype=np.uint64),
        )  # fmt: skip

    def learn_prior(self) -> None:
        """Minka's fixed point, with each difference of digammas written as a sum."""
        counts = _exceeding(self.counts[1])
        lengths = _exceeding(self._lengths[:, None].astype(np.float32))
        for _ in range(_PRIOR_STEPS):
            gains = (counts / (np.arange(len(counts))[:, None] + self.alpha)).sum(0)
            total = (lengths[:, 0] / (np.arange(len(lengths)) + self.alpha.sum())).sum()
            self.alpha[:] = np.maximum(self.alpha * gains / total, _LEAST_ALPHA)


def _exceeding(counts: Floats) -> Ints:
    """Row n says how many of each column's counts are over n."""
    return _histograms(counts, int(counts.max()))[:0:-1].cumsum(0)[::-1]


@kernel
def _histograms(counts: Floats, most: int) -> Ints:
    times = np.zeros((most + 1, counts.shape[1]), np.int32)
    for row in range(len(counts)):
        for column in range(counts.shape[1]):
            times[u64(np.int32(counts[row, column])), column] += 1
    return times


@kernel
def _by_word(words: Ints, starts: Ints, word_starts: Ints) -> Ints:
    """Each token's document, with the tokens in order of word."""
    holders, free = np.empty(len(words), np.uint32), word_starts.copy()
    for document in range(len(starts) - 1):
        for word in words[starts[document] : starts[document + 1]]:
            holders[free[word]] = document
            free[word] += 1
    return holders


@kernel
def _count(
    holders: Ints, word_starts: Ints, assigned: Ints, word_topics: Floats, document_topics: Floats
) -> None:
    for word in range(len(word_topics)):
        for token in range(word_starts[word], word_starts[word + 1]):
            word_topics[word, assigned[token]] += 1
            document_topics[holders[token], assigned[token]] += 1


@kernel
def _sweep(
    holders: Ints, word_starts: Ints, assigned: Ints,
    word_topics: Floats, document_topics: Floats, sizes: Ints, alpha: Floats,
    own: Floats, other_starts: Ints, others: Ints, other_shares: Floats, state: np.uint64,
) -> None:  # fmt: skip
    topics, width = len(sizes), word_topics.shape[1]
    smoothing, one = np.float32(BETA * len(word_topics)), np.float32(1)
    related = np.empty((1, width), np.float32)
    chances, scratch = np.zeros(width, np.float32), np.empty(width, np.float32)
    for word in range(len(word_topics)):
        related[:] = BETA
        for entry in range(other_starts[word], other_starts[word + 1]):
            add_row(related, 0, word_topics, others[u64(entry)], other_shares[u64(entry)])
        counts, share = word_topics[word], own[word]
        for each in range(topics):
            weight = related[0, each] + share * counts[each]
            chances[each] = weight / (np.float32(sizes[each]) + smoothing)

        for token in range(word_starts[word], word_starts[word + 1]):
            prefetch(document_topics, holders[u64(min(token + _TOKENS_AHEAD, len(holders) - 1))])
            document, old = holders[u64(token)], u64(assigned[u64(token)])
            # Knuth's linear congruential generator, of which only the top bits are used.
            state = state * u64(6364136223846793005) + u64(1442695040888963407)
            uniform = np.float32(state >> u64(40)) * np.float32(2.0**-24)
            weight = related[0, old] + share * (counts[old] - one)
            without = weight / (np.float32(sizes[old] - 1) + smoothing)
            stay = (document_topics[document, old] - one + alpha[old]) * without
            new = draw(document_topics, document, alpha, chances, old, stay, uniform, scratch)
            if new < 0:
                continue
            assigned[u64(token)] = topic = u64(min(new, topics - 1))
            sizes[old] -= 1
            counts[old] -= one
            document_topics[document, old] -= one
            chances[old] = without
            sizes[topic] += 1
            counts[topic] += one
            document_topics[document, topic] += one
            weight = related[0, topic] + share * counts[topic]
            chances[topic] = weight / (np.float32(sizes[topic]) + smoothing)
