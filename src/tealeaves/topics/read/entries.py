"""What each reader gives, and the checks that are the same for all."""

import re
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from tealeaves.errors import InputError
from tealeaves.io.tables import is_total
from tealeaves.messages import Note, plural

MAX_WORDS = 10_000
_OUTLIERS = ("-1", "-1.0")

TOPIC = r"(?:topic|thema|tema|cluster|トピック|主题)"
TOPIC_HEADING = re.compile(rf"(?i){TOPIC}[\s#:_.-]*?(-?\d+)(?:[ _](?:words|terms)|: .*| \(.*\))?")
# Names of columns and fields.
TOPIC_ID = (
    "topic", "topic_id", "topic_number", "topic_num", "topic_no", "topic_no.", "topic_#",
    "topic_index", "dominant_topic",
)  # fmt: skip
WORD = ("word", "term", "token", "keyword")
WEIGHT = (
    "weight", "probability", "prob", "beta", "phi", "score", "value", "count", "frequency",
    "importance", "tfidf", "tf_idf",
)  # fmt: skip


@dataclass(slots=True)
class Entry:
    """A topic with only what its source says of it."""

    label: str | None
    terms: list[str]
    model: str | None = None
    run: str | None = None
    origin: Any = None
    """The saved model that it is from, where a source may hold several."""
    fitter: tuple[str, int] | None = None
    """That saved model's method, and which way of fitting it."""
    may_be_header: bool = False


@dataclass(frozen=True)
class ReadContext:
    """What the reader of one source is told, and where it leaves notes."""

    source: str
    top: int
    """How many words to take where there are weights."""
    encoding: str = "utf-8"
    vocabulary: Any = None
    notes: list[Note] = field(default_factory=list)

    def note(self, code: str, text: str) -> None:
        self.notes.append(Note(code, text))

    def error(self, cause: str, remedy: str) -> InputError:
        return InputError(self.source, cause, remedy)


def checked(entries: list[Entry], context: ReadContext) -> list[Entry]:
    """Every topic once and with a label, and without BERTopic's outliers."""
    source, topics = context.source, [entry for entry in entries if entry.label not in _OUTLIERS]
    if len(topics) < len(entries):
        context.note("outlier-topic", f"Topic -1 of {source} holds the outliers and was left out.")
    if not all(topic.terms for topic in topics):
        topics = _without_furniture(topics, context)
    if not topics:
        raise context.error("there are no topics in it", "Give one topic a line or a row")
    if not any(topic.terms for topic in topics):
        cause = f"none of its {plural(len(topics), 'topic')} has any words"
        raise context.error(cause, "Check the model's vocabulary and how it was saved")
    if all(2 * sum(map(_is_decimal, topic.terms)) >= len(topic.terms) for topic in topics):
        cause = "half its words or more are decimal numbers, which are likelier weights"
        raise context.error(cause, "Give words alone, or pairs in which the weight is not text")

    runs: dict[tuple[str | None, str | None], dict[str, list[str]]] = {}
    kept = []
    for topic in topics:
        seen = runs.setdefault((topic.model, topic.run), {})
        if topic.label is None:
            topic.label = str(len(seen))
        if len(topic.terms) > MAX_WORDS:
            raise context.error(
                f"topic {topic.label} has {len(topic.terms):,} words; the limit is {MAX_WORDS:,}",
                "Give each topic's top words, and check that this is not the corpus",
            )
        if topic.label not in seen:
            seen[topic.label] = topic.terms
            kept.append(topic)
        elif seen[topic.label] != topic.terms:
            raise context.error(
                f"topic {topic.label} is there twice, with different words",
                "Give each model or run its own file, or use a table with model and run columns",
            )
    if repeats := len(topics) - len(kept):
        text = f"{source} repeats {plural(repeats, 'topic')}; each counts once."
        context.note("repeated-topics", text)
    return kept


def _is_decimal(term: str) -> bool:
    return bool(re.fullmatch(r"-?\d*\.\d+(e-?\d+)?", term))


def _without_furniture(entries: list[Entry], context: ReadContext) -> list[Entry]:
    """A row of totals or units has no words, but is not an empty topic."""
    numbered = all((entry.label or "").isdecimal() for entry in entries if entry.terms)
    names = pl.Series([entry.label or entry.model for entry in entries], dtype=pl.String)
    totals = pl.select(is_total(pl.lit(names))).to_series()
    topics = [
        entry
        for entry, total in zip(entries, totals, strict=True)
        if entry.terms or not (total or (numbered and not (entry.label or "0").isdecimal()))
    ]
    if left_out := len(entries) - len(topics):
        text = f"Left out of {context.source}: {plural(left_out, 'row')} that named no topic."
        context.note("rows-left-out", text)
    return topics
