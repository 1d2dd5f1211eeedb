"""An estimate of how people would rate an English topic, from counts and embeddings."""

import json
import zlib
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from tealeaves.arrays import Floats, Ints
from tealeaves.corpus.windows import Window
from tealeaves.topics.cohesion import bonds, core, filler_words, of_words, strongest, to_others
from tealeaves.topics.evidence import Evidence, Needs
from tealeaves.topics.measures.associations import smooth_npmi
from tealeaves.topics.measures.base import Fields, Scorer, Scores, over_groups
from tealeaves.topics.measures.embeddings import DEFAULT_MODEL, Embeddings
from tealeaves.topics.terms import Terms

# Written by `python -m training.blend`.
WEIGHTS = Path(__file__).with_name("blend.json")
# The vector of this word is stored with the weights, to know the model that they suit.
PROBE = "topic"

# Words closer than this are mostly forms of one word, which add nothing to a theme.
_CLOSEST = 0.3
_LONGEST = 9
# The topics that it learned from have this many words.
_WORDS_AS_TEXT = 10


@cache
def _stored() -> dict[str, Floats]:
    return {name: np.array(values) for name, values in json.loads(WEIGHTS.read_bytes()).items()}


@dataclass(frozen=True)
class Blend(Scorer):
    window: Window
    offered: Embeddings
    """Used only if it is a copy of the default model: the weights mean nothing in other spaces."""

    @property
    def fields(self) -> Fields:
        weights = f"{zlib.crc32(b''.join(WEIGHTS.read_bytes().split())):08x}"
        return {"window": self.window, "space": DEFAULT_MODEL, "weights": weights}

    @cached_property
    def _embeddings(self) -> Embeddings:
        (found,), wanted = self.offered.unit_vectors([PROBE]), _stored()["probe"]
        same = found.shape == wanted.shape and found @ wanted > 0.999
        return self.offered if same else Embeddings(None)

    def ask(self, terms: Terms, needs: Needs) -> None:
        needs.spans.add(self.window)
        self._embeddings.unit_vectors([PROBE])  # Better to miss the model before the long pass.

    def score(self, terms: Terms, evidence: Evidence | None) -> Scores:
        assert evidence
        parts = ingredients(terms, evidence, self.window, self._embeddings, _stored()["directions"])
        return Scores(rating(parts, _stored()), evidence.occurrences[terms.ids] > 0)


def rating(parts: dict[str, Floats], weights: dict[str, Floats]) -> Floats:
    """Replicates by topics, on a logistic curve from 1 to 3."""
    total = sum(weights[name] @ part for name, part in parts.items())
    ratings: Floats = 2 + np.tanh((total + weights["intercept"]) / 2)
    return ratings


def ingredients(
    terms: Terms, evidence: Evidence, window: Window, embeddings: Embeddings, directions: Floats
) -> dict[str, Floats]:
    """Each is replicates by features by topics; one replicate where the corpus plays no part.

    `directions` are the few that all words' vectors share. They tell a word's style, such as
    everyday, abstract or a name, so along them words are alike whatever their subject.
    """
    words = terms.top_words()
    boilerplate, generic = filler_words(terms)
    filler = boilerplate | generic

    def vectors(topics: Ints, size: int) -> Floats:
        # A topic of under two words stands as absent words, and so has no vectors.
        listed = [words[topic] if len(words[topic]) > 1 else [PROBE] * size for topic in topics]
        found = embeddings.unit_vectors([word for topic in listed for word in topic])
        real: Floats = found.reshape(len(topics), size, -1) * (terms.sizes[topics[0]] > 1)
        return real

    def together(topics: Ints, ids: Ints) -> Floats:
        strengths = smooth_npmi(evidence.counts(window, ids))
        return _summaries(bonds(strengths, filler[topics, : ids.shape[1]]))

    def alike(topics: Ints, ids: Ints) -> Floats:
        found = vectors(topics, ids.shape[1])
        subjects = found - found @ directions.T @ directions
        subjects /= np.maximum(np.linalg.norm(subjects, axis=-1, keepdims=True), 1e-300)
        return _summaries(np.minimum(subjects @ subjects.mT, _CLOSEST)[None])

    def meaning(topics: Ints, ids: Ints) -> Floats:
        means: Floats = vectors(topics, ids.shape[1]).mean(1).T[None]
        return means

    lengths = of_words(terms, lambda word: min(len(word), _LONGEST))
    spelling = np.stack([boilerplate, generic, lengths]).sum(-1) / np.maximum(terms.sizes, 1)
    texts = [" ".join(topic[:_WORDS_AS_TEXT]) for topic in words]
    # All at once, which is faster than a group at a time.
    embeddings.unit_vectors([word for topic in words for word in topic])
    meanings = over_groups(terms, meaning)
    return {
        "together": over_groups(terms, together),
        "alike": over_groups(terms, alike),
        "spelling": spelling[None],
        "style": directions @ meanings,
        "meaning": meanings,
        "text": embeddings.unit_vectors(texts).T[None],
    }


def _summaries(matrix: Floats) -> Floats:
    """Over all pairs, the most central words' pairs, and each word's closest pairs."""
    rows = to_others(matrix)
    return np.stack([rows.mean((-2, -1)), core(matrix), strongest(rows).mean(-1)], axis=1)
