"""Document completion: infer a mixture from a document's even tokens, and score the odd ones."""

from dataclasses import dataclass

import numpy as np

from tealeaves.arrays import Floats, Ints
from tealeaves.jit import kernel, u64
from tealeaves.models.documents import Documents
from tealeaves.models.simd import add_row, dot, padded
from tealeaves.parallel import map_on_threads

# This share of every topic is spread over all words, since pLSI's weights can be 0.
SMOOTHING = 1e-3
FEWEST_DOCUMENTS = 10

_MAX_STEPS = 500
# A leap can overshoot, so plain EM, which always converges, takes over after this many steps.
_LEAPING_STEPS = 60
# EM stops when a step moves less than this share of the mixture.
_TOLERANCE = 1e-3
_DOCUMENTS_AT_ONCE = 128


@dataclass
class Scored:
    """The documents that can be completed, with how many tokens of each are scored."""

    tokens: Ints
    hashes: Ints
    families: Ints

    @property
    def has_error_bars(self) -> bool:
        return len(np.unique(self.families)) >= FEWEST_DOCUMENTS


class Completion(Scored):
    def __init__(self, documents: Documents) -> None:
        documents = documents.only(documents.lengths > 1)
        self._seen, self._scored = documents.bags(2, 0), documents.bags(2, 1)
        super().__init__(documents.lengths // 2, documents.hashes, documents.families)

    def losses(self, topic_words: Floats, prior: Floats | None = None) -> Floats:
        """Each document's negative log likelihood. `prior` is laid out as in a saved model."""
        word_topics, centre, precision = _for_inference(topic_words, prior)
        losses = np.empty(len(self.tokens))

        def score(first: int) -> None:
            seen, scored, last = self._seen, self._scored, first + _DOCUMENTS_AT_ONCE
            _complete(
                seen.words, seen.counts, seen.starts[first : last + 1],
                scored.words, scored.counts, scored.starts[first : last + 1],
                word_topics, centre, precision, losses[first:last],
            )  # fmt: skip

        map_on_threads(score, range(0, len(losses), _DOCUMENTS_AT_ONCE))
        return losses


def infer_mixtures(documents: Documents, topic_words: Floats, prior: Floats) -> Floats:
    """Documents by topics, from all of their tokens."""
    word_topics, centre, precision = _for_inference(topic_words, prior)
    bags, mixtures = documents.bags(), np.empty((len(documents), len(centre)), np.float32)

    def infer(first: int) -> None:
        last = first + _DOCUMENTS_AT_ONCE
        starts, own = bags.starts[first : last + 1], mixtures[first:last]
        _infer_each(bags.words, bags.counts, starts, word_topics, centre, precision, own)

    map_on_threads(infer, range(0, len(mixtures), _DOCUMENTS_AT_ONCE))
    return mixtures


def _for_inference(topic_words: Floats, prior: Floats | None) -> tuple[Floats, Floats, Floats]:
    topics, words = topic_words.shape
    word_topics = padded((topic_words * (1 - SMOOTHING) + SMOOTHING / words).T)
    if prior is None or not len(prior):
        prior = np.full((1, topics), 1 / topics)
    precision = np.linalg.pinv(prior[1:]) if len(prior) > 1 else np.empty((0, topics))
    return word_topics, np.array(prior[0], float), np.ascontiguousarray(precision, float)


@kernel
def _infer_each(
    words: Ints, counts: Ints, starts: Ints,
    word_topics: Floats, centre: Floats, precision: Floats, mixtures: Floats,
) -> None:  # fmt: skip
    for document in range(len(mixtures)):
        start, end = starts[document], starts[document + 1]
        mixture = _infer(word_topics, words[start:end], counts[start:end], centre, precision)
        for topic in range(len(centre)):
            mixtures[document, topic] = mixture[topic]


@kernel
def _complete(
    seen: Ints, seen_counts: Ints, seen_starts: Ints,
    scored: Ints, scored_counts: Ints, scored_starts: Ints,
    word_topics: Floats, centre: Floats, precision: Floats, losses: Floats,
) -> None:  # fmt: skip
    for document in range(len(losses)):
        start, end = seen_starts[document], seen_starts[document + 1]
        mixture = _infer(word_topics, seen[start:end], seen_counts[start:end], centre, precision)
        loss = 0.0
        for entry in range(scored_starts[document], scored_starts[document + 1]):
            loss -= scored_counts[entry] * np.log(float(dot(word_topics, scored[entry], mixture)))
        losses[document] = loss


@kernel
def _infer(
    word_topics: Floats, words: Ints, counts: Ints, centre: Floats, precision: Floats
) -> Floats:
    """EM, with `centre` added to the topics' counts, or under a logistic normal about it."""
    topics, width = len(centre), word_topics.shape[1]
    mixture, gains = np.zeros(width, np.float32), np.empty((1, width), np.float32)
    mixture[:topics] = 1 / topics
    earlier = np.empty((2, topics), np.float32)
    updated, logits = np.empty(topics), centre.copy()
    for step in range(_MAX_STEPS):
        gains[:] = 0
        for entry in range(len(words)):
            word = words[u64(entry)]
            scale = np.float32(counts[u64(entry)]) / dot(word_topics, word, mixture)
            add_row(gains, 0, word_topics, word, scale)
        for topic in range(topics):
            updated[topic] = mixture[topic] * gains[0, topic]
        if len(precision):
            _raise_logits(updated, logits, centre, precision)
        else:
            updated += centre
        moved, total = 0.0, updated.sum()
        for topic in range(topics):
            earlier[step % 2, topic] = mixture[topic]
            mixture[topic] = max(updated[topic] / total, 1e-20)
            moved += abs(mixture[topic] - earlier[step % 2, topic])
        if moved < _TOLERANCE:
            break
        if step % 2 and step < _LEAPING_STEPS and not len(precision):
            _leap(earlier[0], earlier[1], mixture)
    return mixture


@kernel
def _leap(first: Floats, second: Floats, third: Floats) -> None:
    """Move `third` on to where three mixtures in a row are heading (SQUAREM)."""
    speed = bend = 1e-30
    for topic in range(len(first)):
        speed += (second[topic] - first[topic]) ** 2 / third[topic]
        bend += (third[topic] - 2 * second[topic] + first[topic]) ** 2 / third[topic]
    reach = min(max(np.sqrt(speed / bend), 1), 20)
    for topic in range(len(first)):
        ahead = first[topic] + 2 * reach * (second[topic] - first[topic])
        ahead += reach**2 * (third[topic] - 2 * second[topic] + first[topic])
        third[topic] = max(ahead, third[topic] / 8)
    third /= third.sum()


@kernel
def _raise_logits(counts: Floats, logits: Floats, mean: Floats, precision: Floats) -> None:
    """A Newton step for each logit in turn. `counts` becomes the new mixture, unscaled."""
    length = counts.sum()
    odds = np.exp(logits - logits.max())
    total = odds.sum()
    for topic in range(len(mean)):
        expected = length * odds[topic] / total
        slope = counts[topic] - expected
        for other in range(len(mean)):
            slope -= precision[topic, other] * (logits[other] - mean[other])
        step = min(max(slope / (expected + precision[topic, topic]), -1.0), 1.0)
        logits[topic] += step
        total += odds[topic] * np.expm1(step)
        odds[topic] *= np.exp(step)
    counts[:] = odds
    # A shift of all logits leaves the mixture alone, so single steps would find it only slowly.
    pulls = precision.sum(1)
    logits -= (pulls * (logits - mean)).sum() / max(pulls.sum(), 1e-12)
