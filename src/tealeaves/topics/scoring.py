"""Run the chosen measures at each top-N, over one pass of the corpus, and give their caveats."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import polars as pl

from tealeaves.arrays import Bools, Floats
from tealeaves.errors import OptionError
from tealeaves.messages import Note, listed, option, plural
from tealeaves.stats.jackknife import widened
from tealeaves.topics.chance import DRAWS, random_topics
from tealeaves.topics.evidence import Evidence, Needs, Reference, check_pairs
from tealeaves.topics.lists import Topic
from tealeaves.topics.measures.base import Measure, Scores
from tealeaves.topics.measures.table import HEADLINE_WINDOW
from tealeaves.topics.terms import Terms

USUAL_TOP = 10


@dataclass(frozen=True)
class Scored:
    """One measure at one top-N, or its mean over several."""

    measure: Measure
    tops: Sequence[int]
    scores: Scores
    chance: Floats | None
    """The random sets' scores: draws by topics."""

    @property
    def uses_corpus(self) -> bool:
        return len(self.scores.values) > 1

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
    # Before any work, and with or without a corpus.
    check_pairs([terms.ids])
    if chance:
        remedy = f"; or leave out {option('chance', True)}, which scores {DRAWS} times as many"
        check_pairs([terms.ids], DRAWS, remedy)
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
    if evidence and evidence.widening > 1:
        each = [replace(one, values=widened(one.values, evidence.widening)) for one in each]
    if len(each) > 1:
        mean = np.mean([scores.values for scores in each], axis=0)
        each.append(replace(each[-1], values=mean, unseen=None))
    return each


def caveats(
    topics: Sequence[Topic], terms: Terms, scored: Sequence[Scored], rows: pl.DataFrame
) -> Iterator[Note]:
    """What to know before trusting the scores. `rows` is the result's table of topics."""
    names = [" ".join(filter(None, [topic.model, topic.run, topic.label])) for topic in topics]
    if tiny := list(compress(names, terms.sizes < 2)):
        text = f"{plural(len(tiny), 'topic')} with fewer than two words: {listed(tiny)}."
        yield Note("short-topics", text)
    if len(lengths := set(terms.sizes[terms.sizes > 1].tolist())) > 1:
        yield Note(
            "uneven-topics",
            f"Topics have from {min(lengths)} to {max(lengths)} distinct words, and shorter ones "
            f"tend to score higher. {option('top', min(lengths))} scores them all on as many.",
        )
    elif lengths and max(asked := scored[-1].tops) > max(longest := max(lengths), USUAL_TOP):
        text = f"{option('top', max(asked))} scored {longest} words, as the topics have no more."
        yield Note("few-words", text)
    missing = rows.explode("missing_words").drop_nulls("missing_words")
    lacking: dict[tuple[str, ...], list[str]] = {}
    for (measure,), part in missing.group_by("measure", maintain_order=True):
        absent = tuple(part["missing_words"].unique(maintain_order=True))
        lacking.setdefault(absent, []).append(str(measure))
    of_corpus = {entry.measure.name for entry in scored if entry.uses_corpus}
    for absent, measures in lacking.items():
        place = "not in the corpus" if of_corpus.issuperset(measures) else "not known"
        yield Note(
            "absent-words",
            f"{plural(len(absent), 'word')} {place}, and so scored as unrelated to the rest by "
            f"{listed(measures)}: {listed(absent, 12)}.",
        )
    unscored: dict[tuple[str, str], dict[str, None]] = {}
    for entry in scored:
        if which := list(compress(names, ~entry.has_score)):
            reason = listed(which), entry.scores.requirement
            unscored.setdefault(reason, {})[entry.measure.name] = None
    for (named, requirement), by in unscored.items():
        yield Note(
            "unscored-topics",
            f"No score for {named} in {listed(by)}: a topic needs {requirement}. "
            "Such topics still count in their model's mean, as if their words were unrelated.",
        )
