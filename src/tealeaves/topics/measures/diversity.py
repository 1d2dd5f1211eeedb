"""Topic diversity: coherence alone rewards repeating one good topic."""

import numpy as np

from tealeaves.topics.evidence import Evidence, Needs
from tealeaves.topics.measures.base import Fields, Scores
from tealeaves.topics.terms import NO_TERM, Terms


class Diversity:
    """A word that k topics hold earns each 1 / k, so a model gets its share of unique words."""

    @property
    def fields(self) -> Fields:
        return {}

    def ask(self, terms: Terms, needs: Needs) -> None:
        pass

    def score(self, terms: Terms, evidence: Evidence | None) -> Scores:
        real = terms.ids != NO_TERM
        fit_and_term = terms.fits[:, None] * len(terms.spellings) + terms.ids
        _, which, holders = np.unique(fit_and_term, return_inverse=True, return_counts=True)
        values = (real / holders[which]).sum(1) / np.maximum(terms.sizes, 1)
        return Scores(values[None], real, terms.sizes > 0, "a word")
