"""Probabilistic latent semantic indexing (Hofmann 1999), by EM."""

import numpy as np

from tealeaves.arrays import Floats, Ints
from tealeaves.jit import kernel, u64
from tealeaves.models.documents import Documents
from tealeaves.models.simd import add_row, dot, padded
from tealeaves.models.weights import FLOOR, Weights, shares
from tealeaves.progress import Tick


def fit_plsi(documents: Documents, topics: int, iterations: int, seed: int, tick: Tick) -> Weights:
    random = np.random.default_rng(seed)
    bags = documents.bags()
    word_topics = padded(shares(random.random((topics, len(documents.vocabulary))) + 0.01).T)
    mixtures = padded(shares(random.random((len(documents), topics)) + 0.01))
    for _ in range(iterations):
        gains = np.zeros_like(word_topics)
        _step(*bags, word_topics, mixtures, gains, topics)
        word_topics *= gains
        word_topics /= np.maximum(word_topics.sum(0, dtype=float), FLOOR).astype(np.float32)
        np.maximum(word_topics, FLOOR, out=word_topics)
        tick()
    # Topic intrusion takes the log of these weights, so they get what held-out documents get.
    counts = mixtures[:, :topics] * documents.lengths[:, None] + 1 / topics
    return Weights(shares(word_topics[:, :topics].T), shares(counts), np.empty((0, topics)))


@kernel
def _step(
    words: Ints, counts: Ints, starts: Ints,
    word_topics: Floats, mixtures: Floats, word_gains: Floats, topics: int,
) -> None:  # fmt: skip
    """Update the mixtures, and add up what each word's weights are to be multiplied by."""
    gains = np.empty((1, mixtures.shape[1]), np.float32)
    for document in range(len(mixtures)):
        mixture = mixtures[document]
        gains[:] = 0
        length = 0
        for entry in range(starts[document], starts[document + 1]):
            word, count = words[u64(entry)], counts[u64(entry)]
            scale = np.float32(count) / dot(word_topics, word, mixture)
            add_row(gains, 0, word_topics, word, scale)
            add_row(word_gains, word, mixtures, document, scale)
            length += count
        for topic in range(topics):
            mixture[topic] = max(mixture[topic] * gains[0, topic] / np.float32(length), FLOOR)
