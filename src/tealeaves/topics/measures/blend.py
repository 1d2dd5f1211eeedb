"""An estimate of how people would rate an English topic, from counts and embeddings."""

import re
from dataclasses import dataclass

import numpy as np

from tealeaves.arrays import Floats, Ints
from tealeaves.corpus.windows import Window
from tealeaves.topics.evidence import Evidence, Needs
from tealeaves.topics.measures.associations import smooth_npmi
from tealeaves.topics.measures.base import Fields, Scorer, Scores, over_groups, ranked_pairs
from tealeaves.topics.measures.embeddings import Embeddings
from tealeaves.topics.measures.similarity import Similarity
from tealeaves.topics.terms import Terms

# From `python -m benchmarks blend`: the mean of the fits to each of two rated sets.
WEIGHTS = {"together": 0.924, "alike": 0.443, "everyday": 3.437, "vague": -1.332, "length": 0.063}
INTERCEPT = 0.302

# Past this, a stronger association adds little, so one phrase cannot carry a topic.
_SATURATION = 0.15
_LONGEST = 9
# Not a number, a lone letter or a scrap of markup.
_WELL_FORMED = re.compile(r"(?=..)[^\W\d_]+(?:[ _'.-]{1,2}[^\W\d_]+)*\.?")
# Their mean vectors stand for plain words with a meaning, and for words with hardly any.
_EVERYDAY = (
    "the water music run house green market law animal engine teacher city quickly eat history "
    "metal idea game health ship"
)
_VAGUE = (
    "the of and also very other such some many make take get go come say thing way time part "
    "kind good first more then there was"
)


@dataclass(frozen=True)
class Blend(Scorer):
    window: Window
    embeddings: Embeddings

    @property
    def fields(self) -> Fields:
        return {"window": self.window, "space": self.embeddings.name}

    def ask(self, terms: Terms, needs: Needs) -> None:
        needs.spans.add(self.window)
        self._likeness_to(_VAGUE, ["the"])  # A missing model is better found before the long pass.

    def score(self, terms: Terms, evidence: Evidence | None) -> Scores:
        assert evidence
        parts = self.ingredients(terms, evidence)
        values = INTERCEPT + sum(weight * parts[name] for name, weight in WEIGHTS.items())
        return Scores(np.asarray(values), evidence.occurrences[terms.ids] > 0)

    def ingredients(self, terms: Terms, evidence: Evidence) -> dict[str, Floats]:
        """Each is replicates by topics."""
        words = [word for topic in terms.top_words() for word in topic]
        filled = np.arange(terms.ids.shape[1]) < terms.sizes[:, None]

        def by_topic(values: Floats) -> Floats:
            table = np.zeros(filled.shape)
            table[filled] = values
            return table

        def mean(values: Floats) -> Floats:
            means: Floats = by_topic(values).sum(1) / np.maximum(terms.sizes, 1)
            return means[None]

        sound = by_topic(np.array([bool(_WELL_FORMED.fullmatch(word)) for word in words]))

        def together(topics: Ints, ids: Ints) -> Floats:
            strength = smooth_npmi(evidence.counts(self.window, ids))
            kept = sound[topics, : ids.shape[1]]
            matrix = np.tanh(strength / _SATURATION) * kept[:, :, None] * kept[:, None, :]
            means: Floats = ranked_pairs(matrix).mean(-1)
            return means

        return {
            "together": over_groups(terms, together),
            "alike": Similarity(self.embeddings, "mean").score(terms, None).values,
            "everyday": mean(self._likeness_to(_EVERYDAY, words)),
            "vague": mean(self._likeness_to(_VAGUE, words)),
            "length": mean(np.minimum(list(map(len, words)), _LONGEST)),
        }

    def _likeness_to(self, examples: str, words: list[str]) -> Floats:
        centre = self.embeddings.unit_vectors(examples.split()).mean(0)
        cosines: Floats = self.embeddings.unit_vectors(words) @ centre
        return cosines / max(float(np.linalg.norm(centre)), 1e-300)
