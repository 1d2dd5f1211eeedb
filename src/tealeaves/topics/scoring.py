"""Run the chosen measures at each top-N, over one pass of the corpus."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tealeaves.arrays import Bools, Floats
from tealeaves.errors import OptionError
from tealeaves.messages import listed, option
from tealeaves.topics.chance import DRAWS, random_topics
from tealeaves.topics.evidence import Evidence, Needs, Reference
from tealeaves.topics.measures.base import Measure, Scores
from tealeaves.topics.measures.table import HEADLINE_WINDOW
from tealeaves.topics.terms import Terms


@dataclass(frozen=True)
class Scored:
    """One measure at one top-N, or its mean over several."""

    measure: Measure
    tops: Sequence[int]
    scores: Scores
    chance: Floats | None
    """The random sets' scores: draws by topics."""

    @property
    def has_score(self) -> Bools:
        enough: Bools = self.scores.known.sum(1) > 1
        return enough if self.scores.scored is None else self.scores.scored


def score_all(
    terms: Terms,
    measures: Sequence[Measure],
    tops: Sequence[int],
    reference: Reference | None,
    *,
    chance: bool,
) -> tuple[list[Scored], Evidence | None]:
    needs = _needs(terms, measures, tops)
    evidence = None
    if reference is not None:
        needs.spans.add(HEADLINE_WINDOW)  # For the diagnosis.
        needs.vocabulary = chance
        evidence = reference.gather(terms, needs)
    elif needs.spans or chance:
        names = [measure.name for measure in measures if _needs(terms, [measure], tops).spans]
        cause = f"a reference corpus is needed for {listed(names or [option('chance', True)])}"
        raise OptionError("corpus", cause, "Name one: the training documents will do")
    scores = {m.name: _at_each_top(m, terms, tops, evidence) for m in measures}

    by_chance: dict[str, list[Scores]] = {}
    if chance and reference and evidence:
        placed = [measure for measure in measures if measure.of_one_topic]
        random = random_topics(terms, evidence)
        counted = reference.gather(random, _needs(random, placed, tops), blocks=1)
        by_chance = {m.name: _at_each_top(m, random, tops, counted) for m in placed}

    def chance_of(measure: Measure, row: int) -> Floats | None:
        if measure.name in by_chance:
            return by_chance[measure.name][row].values[0, :].reshape(-1, DRAWS).T
        return np.full((DRAWS, len(terms.ids)), np.nan) if chance else None

    rows = [*([top] for top in tops), tops] if len(tops) > 1 else [tops]
    return [
        Scored(measure, row_tops, scores[measure.name][row], chance_of(measure, row))
        for measure in measures
        for row, row_tops in enumerate(rows)
    ], evidence


def _needs(terms: Terms, measures: Sequence[Measure], tops: Sequence[int]) -> Needs:
    needs = Needs()
    for measure in measures:
        for top in tops:
            measure.scorer.ask(terms.top(top), needs)
    return needs


def _at_each_top(
    measure: Measure, terms: Terms, tops: Sequence[int], evidence: Evidence | None
) -> list[Scores]:
    each = [measure.scorer.score(terms.top(top), evidence) for top in tops]
    if len(each) > 1:
        mean = np.mean([scores.values for scores in each], axis=0)
        each.append(replace(each[-1], values=mean, unseen=None))
    return each
