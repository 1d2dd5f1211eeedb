"""Choose intruders: words that are foreign to a topic, and topics foreign to a document."""

from collections.abc import Iterator, Mapping, Sequence
from random import Random

import numpy as np

from tealeaves.studies import tasks
from tealeaves.studies.document_weights import DocumentWeights
from tealeaves.studies.tasks import Task, folded

DEPTH = 1000
"""How far down a topic's words are read, where weights allow it."""
_PROBABLE = 10
# Asking every topic of a large model for each intruder would take quadratic time.
_DONORS = 100
_STEM = 4
_TRUE_TOPICS = 3
# A weight of 0, as NMF gives, has no logarithm.
_LEAST_WEIGHT = 1e-6

FitTopics = Mapping[int, Sequence[str]]
"""One fit's topics: their words by their position in the study."""


def word_tasks(fit: FitTopics, chosen: Sequence[int], random: Random) -> Iterator[Task]:
    tops = {topic: {folded(w): w for w in words[:_PROBABLE]} for topic, words in fit.items()}
    everyone = list(tops.values())
    for topic in chosen:
        if len(fit[topic]) < tasks.BESIDE_INTRUDER:
            continue
        depth = {folded(word): rank for rank, word in reversed(list(enumerate(fit[topic])))}
        # A topic that shares a top word may be this one again, and its words would belong.
        asked = random.sample(everyone, _DONORS) if len(everyone) > _DONORS else everyone
        apart = [top for top in asked if top.keys().isdisjoint(tops[topic])]
        for donors in (apart, asked):
            spelled = {key: word for top in donors for key, word in top.items()}
            foreign = _least_probable(spelled, depth, random)
            key = next((k for k in foreign if not any(_alike(k, own) for own in tops[topic])), None)
            if key is not None:
                yield tasks.word_intrusion(fit[topic], spelled[key], topic, random)
                break


def _least_probable(
    words: Mapping[str, str], depth: Mapping[str, int], random: Random
) -> list[str]:
    """In random order: the words that the topic's list lacks, or else the half lowest in it."""
    lowest = [word for word in words if word not in depth]
    if not lowest:
        ranked = sorted((word for word in words if depth[word] >= _PROBABLE), key=depth.__getitem__)
        lowest = ranked[len(ranked) // 2 :]
    random.shuffle(lowest)
    return lowest


def _alike(one: str, other: str) -> bool:
    """Such as river and rivers, or york and new york."""
    short, long = sorted((one, other), key=len)
    return short in long.split() or (len(short) >= _STEM and long.startswith(short))


def document_tasks(
    fit: FitTopics, documents: DocumentWeights, words: int, random: Random
) -> Iterator[Task]:
    """In random order, from the documents that have three topics above the rest."""
    topics = list(fit)
    if len(topics) <= _TRUE_TOPICS:
        return
    options = [tasks.word_list(fit[topic], words) for topic in topics]
    seen = {""}
    for document in random.sample(range(len(documents.texts)), len(documents.texts)):
        weights = np.asarray(documents.weights[document], float)
        weights = np.maximum(weights / (weights.sum() or 1), _LEAST_WEIGHT)
        order = np.argsort(-weights, kind="stable").tolist()
        true, rest = order[:_TRUE_TOPICS], order[_TRUE_TOPICS:]
        bound = weights[rest[len(rest) // 2]]
        unlikely = [t for t in rest if weights[t] <= bound and weights[t] < weights[true[-1]]]
        text = documents.opening(document)
        if not unlikely or text in seen:
            continue
        intruder = random.choice(unlikely)
        shown = [*true, intruder]
        odds = {options[t]: float(np.log(weights[intruder] / weights[t])) for t in shown}
        if len(odds) > _TRUE_TOPICS and all(odds):
            seen.add(text)
            scored = list(odds.items())
            yield tasks.shuffled_task(tasks.TOPIC_INTRUSION, text, scored, topics[true[0]], random)
