"""Match rated topics to the topics at hand, and stop where the match is in doubt."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from string import punctuation

import numpy as np
import polars as pl

from tealeaves.arrays import Ints
from tealeaves.errors import InputError
from tealeaves.io.paths import PathLike
from tealeaves.io.tables import tidy
from tealeaves.messages import Note, listed, plural
from tealeaves.studies.answers import topic_table
from tealeaves.studies.tasks import folded
from tealeaves.topics.lists import Topic

_INTEGER = re.compile(r"-?[0-9]+")
_REMEDIES = {
    "model": "Use the same names (NAME=PATH names a model), or remove the rows of other models",
    "run": "Name the runs alike, or remove the rows of other runs",
    "topic": "Number the topics alike (lines count from 0), or remove the rows of other topics",
}


def study_places(asked: Sequence[Topic], given: Sequence[Topic], path: PathLike) -> Ints:
    """For each of a study's topics, its one place among those given, or -1."""
    places, free = np.full(len(asked), -1), dict(enumerate(given))
    keys: list[Callable[[Topic], object]] = [
        lambda topic: topic,
        lambda topic: (topic.label, topic.words),
        lambda topic: topic.words,
    ]
    for key in keys:
        left = {number: key(asked[number]) for number in np.flatnonzero(places < 0).tolist()}
        here, there = Counter(left.values()), Counter(map(key, free.values()))
        place_of = {key(topic): place for place, topic in free.items()}
        for number, own in left.items():
            if here[own] == there[own] == 1:
                places[number] = place_of[own]
                del free[place_of[own]]
    words = {topic.words for topic in free.values()} - {()}
    if twins := [
        asked[n].model for n in np.flatnonzero(places < 0).tolist() if asked[n].words in words
    ]:
        cause = "some topics have the same words, and their names are not those in the study"
        remedy = f"Give them as they were, and name the models {listed(dict.fromkeys(twins))}"
        raise InputError(path, cause, f"{remedy}, as NAME=PATH")
    return places


def placed(
    rows: pl.DataFrame, given: Sequence[Topic], source: str, notes: list[Note]
) -> pl.DataFrame:
    """A table's rows that are of the topics given, each with its topic's `place`."""
    topics = topic_table(given).select(tidy(pl.col(*_REMEDIES))).with_row_index("place")
    rows = rows.with_columns(_spelled_as(rows[key], topics[key]) for key in _REMEDIES)
    # Topics that came with no name for their model or run go by the table's, if it has just one.
    unnamed = {"model": (topics["model"] == "topics").all(), "run": not topics["run"].count()}
    keys = [k for k in unnamed if rows[k].count() and (rows[k].n_unique() > 1 or not unnamed[k])]
    keys.append("topic")
    if topics.select(keys).is_duplicated().any():
        lacking = "run" if "model" in keys or topics["model"].n_unique() == 1 else "model"
        cause = f"it does not say which {lacking} a topic is from"
        raise InputError(source, cause, f"Add a {lacking!r} column")
    topics = topics.select(*keys, pl.col("place").cast(pl.Int64))
    rows = rows.join(topics, keys, "left", nulls_equal=True, maintain_order="left")
    known = rows.drop_nulls("place")
    rated = rows.select(keys).unique(maintain_order=True).rows()
    for key in keys:
        _check_spelling(rows[key], topics[key], source)
    if not _confirmed_by_words(known, given, source):
        _check_names(rated, topics.select(keys).rows(), keys, source)
    if others := rows.filter(pl.col("place").is_null()).select(keys).rows():
        which = f"{plural(len(set(others)), 'topic')} not given here, such as {_name(others[0])}"
        notes.append(Note("other-topics", f"Left out of {source}: {which}."))
    return known


def _spelled_as(labels: pl.Series, known: pl.Series) -> pl.Series:
    """pandas writes 3.0 for 3 where a column has a gap. A label that is known stays as it is."""
    own = set(known.drop_nulls())
    twins = {f"{label}.0": label for label in own if label.isdecimal()}
    twins |= {label[:-2]: label for label in own if re.fullmatch(r"\d+\.0", label)}
    return labels.replace({twin: label for twin, label in twins.items() if twin not in own})


def _name(labels: Sequence[str | None]) -> str:
    return repr(" ".join(filter(None, labels)))


def _check_spelling(labels: pl.Series, known: pl.Series, source: str) -> None:
    """A slip in one row would pass for a model or topic that was not given."""
    own = set(known.drop_nulls())
    plain = {folded(label).strip(punctuation): label for label in sorted(own)}
    numbered = known.name == "topic" and all(map(_INTEGER.fullmatch, own))
    for label in labels.drop_nulls().unique(maintain_order=True):
        if label in own:
            continue
        if meant := plain.get(folded(label).strip(punctuation)):
            cause = f"it has the {known.name} {label!r}, and the one given is spelled {meant!r}"
            raise InputError(source, cause, "Spell them alike, or remove its rows if it is another")
        if numbered and not _INTEGER.fullmatch(label):
            cause = f"it has the topic {label[:40]!r}, and those given are numbered"
            raise InputError(source, cause, "Give each topic's number; lines count from 0")


def _confirmed_by_words(rows: pl.DataFrame, given: Sequence[Topic], source: str) -> bool:
    """Raters may have seen more or fewer words, or an intruder, so half in common will do."""

    def parts(text: str) -> set[str]:
        return set(re.findall(r"[^\s,;|/+*'\"\[\]()、・]+", folded(text)))

    written = rows.drop_nulls("words").unique(["place", "words"], keep="first", maintain_order=True)
    for row, place, words in written.select("row", "place", "words").rows():
        topic = given[place]
        theirs, ours = parts(words), parts(" ".join(topic.words))
        if 2 * len(theirs & ours) < min(len(theirs), len(ours)):
            cause = (
                f"row {row + 1} has the words {words[:40]!r}, but the topic that it names, "
                f"{_name([topic.model, topic.run, topic.label])}, has {listed(topic.words, 4)}"
            )
            remedy = (
                "Give the topics that were rated, numbered alike (lines count from 0); or remove "
                "the column, if it holds something else"
            )
            raise InputError(source, cause, remedy)
    return 0 < rows["place"].n_unique() == written["place"].n_unique()


def _check_names(
    rated: Sequence[tuple[str, ...]], given: Sequence[tuple[str, ...]], keys: list[str], source: str
) -> None:
    """Either side may have more than the other. If both do, one thing may have two names."""
    for depth, key in enumerate(keys, 1):
        theirs, ours = (dict.fromkeys(row[:depth] for row in side) for side in (rated, given))
        unrated = {name[:-1]: name for name in reversed(ours) if name not in theirs}
        for name in theirs:
            if name not in ours and name[:-1] in unrated:
                cause = (
                    f"it has the {key} {_name(name)}, which was not given, and no row for "
                    f"{_name(unrated[name[:-1]])}, which was"
                )
                raise InputError(source, cause, _REMEDIES[key])
    numbers = {row[-1] for row in rated}
    from_one = numbers == {str(number + 1) for number in range(len(numbers))}
    if from_one and any(row[-1] == "0" for row in given):
        cause = f"its topics run from 1 to {len(numbers):,}, and those given start at 0"
        remedy = "Take 1 from each; or, if topic 0 was not rated, give it a row with no score"
        raise InputError(source, cause, remedy)
