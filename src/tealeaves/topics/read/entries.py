"""What each reader gives, and the checks that are the same for all."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tealeaves.errors import InputError
from tealeaves.messages import Note, plural

MAX_WORDS = 10_000
_OUTLIERS = ("-1", "-1.0")


@dataclass(slots=True)
class Entry:
    """A topic with only what its source says of it."""

    label: str | None
    terms: list[str]
    model: str | None = None
    run: str | None = None
    origin: Any = None
    """The saved model that it is from, where a source may hold several."""


@dataclass(frozen=True)
class Options:
    words: int
    encoding: str
    vocabulary: Any


def identifier(value: object) -> str | None:
    """A label as text. pandas turns whole numbers into floats where a column has a gap."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return None if value is None else str(value).strip() or None


def checked(entries: list[Entry], source: str | Path, notes: list[Note]) -> list[Entry]:
    """Every topic once and with a label, and without BERTopic's outliers."""
    topics = [entry for entry in entries if entry.label not in _OUTLIERS]
    if len(topics) < len(entries):
        notes.append(
            Note("outlier-topic", f"Topic -1 of {source} holds the outliers and was left out.")
        )
    if not all(topic.terms for topic in topics):
        topics = _without_furniture(topics, source, notes)
    if not any(topic.terms for topic in topics):
        if topics:
            cause = f"none of its {plural(len(topics), 'topic')} has any words"
            raise InputError(source, cause, "Check the model's vocabulary and how it was saved")
        raise InputError(source, "there are no topics in it", "Give one topic a line or a row")

    runs: dict[tuple[str | None, str | None], dict[str, list[str]]] = {}
    kept = []
    for topic in topics:
        seen = runs.setdefault((topic.model, topic.run), {})
        if topic.label is None:
            topic.label = str(len(seen))
        if len(topic.terms) > MAX_WORDS:
            raise InputError(
                source,
                f"topic {topic.label} has {len(topic.terms):,} words; the limit is {MAX_WORDS:,}",
                "Give each topic's top words, and check that this is not the corpus",
            )
        if topic.label not in seen:
            seen[topic.label] = topic.terms
            kept.append(topic)
        elif seen[topic.label] != topic.terms:
            raise InputError(
                source,
                f"topic {topic.label} is there twice, with different words",
                "Give each model or run its own file, or use a table with model and run columns",
            )
    if repeats := len(topics) - len(kept):
        notes.append(
            Note(
                "repeated-topics", f"{source} repeats {plural(repeats, 'topic')}; each counts once."
            )
        )
    return kept


def _without_furniture(entries: list[Entry], source: str | Path, notes: list[Note]) -> list[Entry]:
    """A row of totals or units has no words, but is not an empty topic."""
    numbered = all((entry.label or "").isdecimal() for entry in entries if entry.terms)

    def is_topic(entry: Entry) -> bool:
        if entry.terms:
            return True
        is_total = "total" in f"{entry.model} {entry.label}".lower().split()
        return not is_total and (not numbered or (entry.label or "0").isdecimal())

    topics = list(filter(is_topic, entries))
    if left_out := len(entries) - len(topics):
        notes.append(
            Note(
                "rows-left-out",
                f"Left out of {source}: {plural(left_out, 'row')} that named no topic.",
            )
        )
    return topics
