"""What a reader should know before trusting coherence scores."""

from collections.abc import Iterator, Sequence
from itertools import compress

import polars as pl

from tealeaves.messages import Note, listed, option, plural
from tealeaves.topics.error_bars import MIN_DOCUMENTS, enough_for_error_bars
from tealeaves.topics.evidence import Evidence
from tealeaves.topics.lists import Topic
from tealeaves.topics.scoring import Scored
from tealeaves.topics.terms import Terms


def caveats(
    topics: Sequence[Topic],
    terms: Terms,
    scored: Sequence[Scored],
    rows: pl.DataFrame,
    evidence: Evidence | None,
) -> Iterator[Note]:
    """`rows` is the result's table of topics."""
    names = [" ".join(filter(None, [topic.model, topic.run, topic.label])) for topic in topics]
    if tiny := list(compress(names, terms.sizes < 2)):
        yield Note(
            "short-topics",
            f"{plural(len(tiny), 'topic')} with fewer than two words: {listed(tiny)}.",
        )
    if len(lengths := set(terms.sizes[terms.sizes > 1].tolist())) > 1:
        yield Note(
            "uneven-topics",
            f"Topics have from {min(lengths)} to {max(lengths)} distinct words, and shorter ones "
            f"tend to score higher. {option('top', min(lengths))} would put them on one footing.",
        )
    missing = rows.explode("missing_words").drop_nulls("missing_words")
    lacking: dict[tuple[str, ...], list[str]] = {}
    for (measure,), part in missing.group_by("measure", maintain_order=True):
        absent = tuple(part["missing_words"].unique(maintain_order=True))
        lacking.setdefault(absent, []).append(str(measure))
    for absent, measures in lacking.items():
        yield Note(
            "absent-words",
            f"{plural(len(absent), 'word')} absent, and so scored as unrelated to the rest, in "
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
            "Such topics still count in their model's mean, as absent words do.",
        )
    if evidence and not enough_for_error_bars(evidence.documents):
        yield Note(
            "no-error-bars",
            f"No error bars: they need {MIN_DOCUMENTS} different documents, and the corpus has "
            f"{plural(evidence.documents.sum(), 'document')}"
            f"{', many of them copies' if evidence.documents.sum() >= MIN_DOCUMENTS else ''}.",
        )
