"""The correlated topic model (Blei and Lafferty 2007), by mean-field variational EM.

A document's mixture is the softmax of logits that are drawn from a normal. Each logit's posterior
is approximated by a normal of its own, whose mean and variance are kept from pass to pass, so that
a few steps a pass are enough. No sum goes through BLAS, whose results can depend on its threads.
"""

import numpy as np

from tealeaves.arrays import Floats, Ints
from tealeaves.jit import kernel, u64
from tealeaves.models.documents import Documents
from tealeaves.models.gibbs import fit_gibbs
from tealeaves.models.simd import add_row, dot, padded
from tealeaves.models.weights import BETA, FLOOR, Weights, shares
from tealeaves.progress import Tick

_STEPS = 2
_DOCUMENTS_AT_ONCE = 256


def fit_ctm(documents: Documents, topics: int, iterations: int, seed: int, tick: Tick) -> Weights:
    """EM stays near where it starts, so most of the passes are LDA's, to find a good start."""
    passes = -(-iterations // 5)
    model = Correlated(documents, fit_gibbs(documents, topics, iterations - passes, seed, tick))
    for _ in range(passes):
        model.step()
        tick()
    return model.weights()


class Correlated:
    def __init__(self, documents: Documents, start: Weights) -> None:
        self._bags = documents.bags()
        self._word_topics = padded(start.topic_words.T)
        self.logits = np.log(start.document_topics)
        self.variances = np.ones_like(self.logits)
        self._learn_prior()

    def step(self) -> None:
        gains = np.zeros_like(self._word_topics)
        _expect(
            *self._bags, self._word_topics, self._mean, padded(_inverse(self._covariance)),
            self.logits, self.variances, gains,
        )  # fmt: skip
        counts = gains * self._word_topics + np.float32(BETA)
        self._word_topics = counts / counts.sum(0, dtype=float).astype(np.float32)
        self._learn_prior()

    def weights(self) -> Weights:
        topic_words = self._word_topics[:, : len(self._mean)].T
        odds = np.maximum(np.exp(self.logits - self.logits.max(1, keepdims=True)), FLOOR)
        return Weights(shares(topic_words), shares(odds), np.vstack([self._mean, self._covariance]))

    def _learn_prior(self) -> None:
        """The covariance counts one more document for each topic, with independent unit logits.

        Without them it drifts toward a singular matrix, which suits only the training documents.
        """
        documents, topics = self.logits.shape
        self._mean = self.logits.mean(0, dtype=float)
        sums = np.diag(self.variances.sum(0, dtype=float) + topics)
        # In parts, because a long sum in single precision drifts.
        for first in range(0, documents, _DOCUMENTS_AT_ONCE):
            gaps = padded(self.logits[first : first + _DOCUMENTS_AT_ONCE] - self._mean)
            sums += _scatter(gaps, topics)
        self._covariance = sums / (documents + topics)


@kernel
def _expect(
    words: Ints, counts: Ints, starts: Ints, word_topics: Floats, mean: Floats, precision: Floats,
    logits: Floats, variances: Floats, word_gains: Floats,
) -> None:  # fmt: skip
    """Improve each posterior, and add up what each word's weights are to be multiplied by."""
    topics, width = len(mean), word_topics.shape[1]
    odds, gains = np.zeros((1, width), np.float32), np.empty((1, width), np.float32)
    gaps, means = np.zeros(width, np.float32), np.empty(topics, np.float32)
    weights = odds[0]
    for document in range(len(logits)):
        own = logits[document]
        for step in range(_STEPS + 1):
            top = own.max()
            for topic in range(topics):
                weights[topic] = max(np.exp(own[topic] - top), FLOOR)
            gains[:] = 0
            for entry in range(starts[document], starts[document + 1]):
                word = words[u64(entry)]
                scale = np.float32(counts[u64(entry)]) / dot(word_topics, word, weights)
                if step < _STEPS:
                    add_row(gains, 0, word_topics, word, scale)
                else:
                    add_row(word_gains, word, odds, 0, scale)
            if step < _STEPS:
                _raise_bound(
                    gains[0], weights, mean, precision, own, variances[document], gaps, means
                )


@kernel
def _raise_bound(
    gains: Floats, odds: Floats, mean: Floats, precision: Floats,
    logits: Floats, variances: Floats, gaps: Floats, means: Floats,
) -> None:  # fmt: skip
    """A Newton step for each logit's mean and variance. `odds * gains` are the topics' counts."""
    half, one = np.float32(0.5), np.float32(1)
    length = total = np.float32(0)
    for topic in range(len(mean)):
        gaps[topic] = logits[topic] - mean[topic]
        means[topic] = odds[topic] * np.exp(half * variances[topic])
        length += odds[topic] * gains[topic]
        total += means[topic]
    for topic in range(len(mean)):
        expected = length * means[topic] / total
        slope = odds[topic] * gains[topic] - expected - dot(precision, topic, gaps)
        curve = expected + precision[topic, topic]
        step = min(max(slope / curve, -one), one)
        gaps[topic] += step
        logits[topic] += step
        variances[topic] += (one / curve - variances[topic]) / (one + half * expected / curve**2)


@kernel
def _scatter(gaps: Floats, topics: int) -> Floats:
    """`gaps.T @ gaps`."""
    sums = np.zeros((topics, gaps.shape[1]), np.float32)
    for topic in range(topics):
        for row in range(len(gaps)):
            add_row(sums, topic, gaps, row, gaps[row, topic])
    return sums[:, :topics]


@kernel
def _inverse(covariance: Floats) -> Floats:
    """Gauss-Jordan elimination, which a positive definite matrix allows in any order."""
    matrix = covariance.copy()
    for pivot in range(len(matrix)):
        scale, matrix[pivot, pivot] = matrix[pivot, pivot], 1
        matrix[pivot] /= scale
        scaled = matrix[pivot].copy()
        for row in range(len(matrix)):
            if row != pivot:
                factor, matrix[row, pivot] = matrix[row, pivot], 0
                for column in range(len(matrix)):
                    matrix[row, column] -= factor * scaled[column]
    return matrix
