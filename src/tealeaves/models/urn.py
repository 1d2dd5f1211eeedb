"""Collapsed Gibbs sampling for the generalised Pólya urn (Mimno et al. 2011).

Drawing word w adds A[v, w] of each word v to a topic, so a topic's weight for v is row v of A (the
paper's schema) times its plain counts. Tokens are visited word by word, and while one word is
resampled no other word's counts change. So what related words add is summed once for each word,
where the paper's sampler spreads it at every token.
"""

import numpy as np
from scipy import sparse, special

from tealeaves.arrays import Floats, Ints
from tealeaves.jit import kernel, u64
from tealeaves.models.documents import Documents
from tealeaves.models.simd import add_row, draw, padded
from tealeaves.models.weights import BETA, FIRST_ALPHA, SWEEPS_PER_PRIOR, Weights, burn_in, shares
from tealeaves.progress import Tick

_PRIOR_STEPS = 10
_LEAST_ALPHA = 1e-5
_RARE_IDF = 3


def related_words(documents: Documents, related: int) -> sparse.csr_array:
    """A[v, w] is in proportion to idf(v) times the documents that hold both; columns sum to 1.

    A column keeps its diagonal and its `related` largest other entries. A common word keeps only
    its diagonal, in both its row and its column.
    """
    size = len(documents.vocabulary)
    if not related:
        return sparse.eye_array(size, dtype=np.float32, format="csr")
    bags = documents.bags()
    holders = np.bincount(bags.words, minlength=size)
    idf = np.log(len(documents) / holders)
    is_rare = idf >= _RARE_IDF
    held = sparse.csr_array((is_rare[bags.words], bags.words, bags.starts), (len(documents), size))
    held.eliminate_zeros()
    by_word = held.tocsc()
    rows, values = _largest(
        held.indices, held.indptr, by_word.indices, by_word.indptr, idf, min(related, size)
    )
    own = np.where(is_rare, idf * holders, 1)
    totals = own + values.sum(1)
    columns, places = np.nonzero(values)
    entries = values[columns, places] / totals[columns], (rows[columns, places], columns)
    matrix = sparse.coo_array(entries, (size, size)) + sparse.diags_array(own / totals)
    return sparse.csr_array(matrix, dtype=np.float32)


class Urn:
    def __init__(
        self, documents: Documents, matrix: sparse.csr_array, topics: int, seed: int
    ) -> None:
        self._random = np.random.default_rng(seed)
        self._matrix, self._lengths = matrix, documents.lengths
        self._own = matrix.diagonal()
        self._others = matrix - sparse.diags_array(self._own)
        self.alpha = np.full(topics, FIRST_ALPHA)
        frequency = np.bincount(documents.words, minlength=len(documents.vocabulary))
        self._word_starts = np.concatenate([[0], frequency.cumsum()])
        self._holders = _by_word(documents.words, documents.starts, self._word_starts)
        self.assigned = self._random.integers(topics, size=len(documents.words), dtype=np.uint16)
        self._word_topics = padded(np.zeros((len(frequency), topics), np.float32))
        self._document_topics = np.zeros((len(documents), topics), np.int32)
        self._sizes = np.bincount(self.assigned, minlength=topics)
        _count(
            self._holders, self._word_starts, self.assigned,
            self._word_topics, self._document_topics,
        )  # fmt: skip
        self._with_prior = padded(self._document_topics + self.alpha)

    def sweep(self) -> None:
        _sweep(
            self._holders, self._word_starts, self.assigned,
            self._word_topics, self._document_topics, self._with_prior, self._sizes, self.alpha,
            self._own, self._others.indptr, self._others.indices, self._others.data,
            self._random.integers(2**64, dtype=np.uint64),
        )  # fmt: skip

    def learn_prior(self) -> None:
        """Minka's fixed point, over how often each count occurs."""
        topics = len(self.alpha)
        cells = self._document_topics * np.int64(topics) + np.arange(topics)
        distinct, times = np.unique(cells[cells >= topics], return_counts=True)
        count, topic = np.divmod(distinct, topics)
        length, length_times = np.unique(self._lengths, return_counts=True)
        for _ in range(_PRIOR_STEPS):
            alpha, total = self.alpha[topic], self.alpha.sum()
            gains = times * (special.digamma(count + alpha) - special.digamma(alpha))
            by_length = special.digamma(length + total) - special.digamma(total)
            updated = (
                self.alpha * np.bincount(topic, gains, topics) / (length_times * by_length).sum()
            )
            self.alpha = np.maximum(updated, _LEAST_ALPHA)
        self._with_prior = padded(self._document_topics + self.alpha)

    def weights(self) -> Weights:
        counts = self._matrix @ self._word_topics[:, : len(self.alpha)]
        mixtures = shares(self._document_topics + self.alpha)
        return Weights(shares(counts.T + BETA), mixtures, self.alpha[None])


def fit_urn(urn: Urn, iterations: int, tick: Tick) -> Weights:
    for sweep in range(1, iterations + 1):
        urn.sweep()
        if sweep % SWEEPS_PER_PRIOR == 0 and sweep > burn_in(iterations):
            urn.learn_prior()
        tick()
    return urn.weights()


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
    holders: Ints, word_starts: Ints, assigned: Ints, word_topics: Floats, document_topics: Ints
) -> None:
    for word in range(len(word_topics)):
        for token in range(word_starts[word], word_starts[word + 1]):
            word_topics[word, assigned[token]] += 1
            document_topics[holders[token], assigned[token]] += 1


@kernel
def _sweep(
    holders: Ints, word_starts: Ints, assigned: Ints,
    word_topics: Floats, document_topics: Ints, with_prior: Floats, sizes: Ints, alpha: Floats,
    own: Floats, other_starts: Ints, others: Ints, other_shares: Floats, state: np.uint64,
) -> None:  # fmt: skip
    topics, width = len(sizes), word_topics.shape[1]
    smoothing = np.float32(BETA * len(word_topics))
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
            document, topic = holders[u64(token)], u64(assigned[u64(token)])
            for change in (-1, 1):
                if change > 0:
                    # Knuth's linear congruential generator, of which only the top bits are used.
                    state = state * u64(6364136223846793005) + u64(1442695040888963407)
                    uniform = np.float32(state >> u64(40)) * np.float32(2.0**-24)
                    drawn = draw(with_prior, document, chances, uniform, scratch)
                    topic = u64(min(drawn, topics - 1))
                sizes[topic] += change
                counts[topic] += np.float32(change)
                document_topics[document, topic] += change
                with_prior[document, topic] = document_topics[document, topic] + alpha[topic]
                weight = related[0, topic] + share * counts[topic]
                chances[topic] = weight / (np.float32(sizes[topic]) + smoothing)
            assigned[u64(token)] = topic


@kernel
def _largest(
    words: Ints, document_starts: Ints, holders: Ints, word_starts: Ints, idf: Floats, kept: int
) -> tuple[Ints, Floats]:
    """For each word, the others of most weight, in falling order. Ties go to the first met."""
    rows, values = np.zeros((len(idf), kept), np.int32), np.zeros((len(idf), kept))
    together, met = np.zeros(len(idf), np.int32), np.empty(len(idf) + 1, np.int32)
    for word in range(len(idf)):
        distinct = 0
        for document in holders[word_starts[word] : word_starts[word + 1]]:
            for entry in range(document_starts[document], document_starts[document + 1]):
                met[u64(distinct)] = other = words[u64(entry)]
                distinct += together[u64(other)] == 0
                together[u64(other)] += 1
        together[word] = 0
        for other in met[:distinct]:
            value = idf[u64(other)] * together[u64(other)]
            together[u64(other)] = 0
            place = kept - 1
            if value > values[word, place]:
                while place and value > values[word, place - 1]:
                    rows[word, place] = rows[word, place - 1]
                    values[word, place] = values[word, place - 1]
                    place -= 1
                rows[word, place], values[word, place] = other, value
    return rows, values
