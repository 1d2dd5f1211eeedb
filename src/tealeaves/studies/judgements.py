"""People's scores of topics, from studies and tables, matched to the topics at hand."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from tealeaves.errors import InputError, OptionError
from tealeaves.io.paths import PathLike, as_path, by_short_name
from tealeaves.io.tables import Table, is_total
from tealeaves.messages import listed, option, plural
from tealeaves.stats.raters import Ratings
from tealeaves.studies import store
from tealeaves.studies.columns import MODEL, RATER, RUN, topic_table
from tealeaves.studies.intruders import folded
from tealeaves.studies.panels import read_panels
from tealeaves.studies.tasks import IN_RATING
from tealeaves.topics.lists import Topic

_TOPIC = ("topic", "topic_id", "topic_number")
_SCORE = ("score", "rating", "human_score", "mean_rating")
_TASK = ("task", "kind")
_LABELLED_BY = ("labelled_by", "labeled_by")


@dataclass(frozen=True)
class Judgements:
    name: str
    ratings: Ratings
    """Item n is topic n."""
    by_rater: bool
    labelled_by: str = "people"


@dataclass(frozen=True)
class Reading:
    topics: Sequence[Topic]
    score_columns: Sequence[str]
    min_passed: float
    encoding: str
    notes: list[str]


def read_judgements(sources: Any, reading: Reading) -> list[Judgements]:
    found: list[Judgements] = []
    unused = dict.fromkeys(reading.score_columns)
    expect = [*MODEL, *_TOPIC, *RATER, *_SCORE, *_TASK, *_LABELLED_BY, *unused]
    for name, source in by_short_name(sources, "human").items():
        if isinstance(source, str | os.PathLike) and store.is_database(as_path(source)):
            found += _from_study(name, source, reading)
            continue
        sheet = Table.read(source, name, expect, reading.encoding)
        asked = {given: column for given in reading.score_columns if (column := sheet.find(given))}
        unused = {given: None for given in unused if given not in asked}
        remedy = f"Name the column of human scores with {option('score_column')}"
        columns = list(dict.fromkeys(asked.values()))
        for column in columns or [sheet.require(*unused, *_SCORE, remedy=remedy)]:
            found += _from_table(f"{name}: {column}" if asked else name, sheet, column, reading)
    if unused:
        raise OptionError("score_column", f"no table has {listed(unused)}", "Check the spelling")
    if not found:
        raise OptionError("human", "no scores were given", "Give a study or a table")
    return found


def _from_study(name: str, path: PathLike, reading: Reading) -> Iterator[Judgements]:
    """By words, since a model's name comes from its file's, which may have changed."""

    def words(topic: Topic) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(folded, topic.words)))[:IN_RATING]

    numbered = list(enumerate(reading.topics))
    exactly = {(t.model, t.run, t.label, words(t)): number for number, t in numbered}
    by_words = {words(topic): number for number, topic in reversed(numbered)}
    with store.open_study(path) as study:
        panels, _, notes = read_panels(study, reading.min_passed)
        places = np.array(
            [
                exactly.get((t.model, t.run, t.label, words(t)), by_words.get(words(t), -1))
                for t in study.topics
            ]
        )
    if (places < 0).all():
        cause = "none of its topics is among those given"
        raise InputError(path, cause, "Give the topics that the study was made from")
    if (places < 0).any():
        notes.append(f"Left out of {name}: {plural((places < 0).sum(), 'topic')} not given here.")
    reading.notes.extend(notes)
    for panel in panels:
        title = _title(name, [panel.kind], panel.judge, panel.labelled_by)
        ratings = panel.by_topic(places, len(numbered))
        yield Judgements(title, ratings, panel.judge is None, panel.labelled_by)


def _title(name: str, task: Sequence[str | None], judge: str | None, labelled_by: str) -> str:
    title = ": ".join(filter(None, [name, *task])) + (f" by {judge}" if judge else "")
    return title + " (model-labelled)" * (labelled_by == "model")


def _from_table(name: str, sheet: Table, column: str, reading: Reading) -> Iterator[Judgements]:
    """A set of scores for each task and judge, since those must not be averaged together."""
    found = {
        "model": sheet.find(*MODEL),
        "run": sheet.find(*RUN),
        "topic": sheet.require(*_TOPIC, remedy="Give each score's topic, and its model"),
        "rater": sheet.find(*RATER),
        "labelled_by": sheet.find(*_LABELLED_BY),
        **{role: sheet.find(role) for role in (*_TASK, "judge")},
    }
    labels = {role: sheet.labels(own) for role, own in found.items()}
    rows = pl.DataFrame(labels | {"score": sheet.numbers(column)})
    totals = is_total(pl.col("topic"), pl.col("rater"), pl.col("model"))
    needed = rows.select(pl.col("score").is_not_null() & ~totals).to_series()
    for role in ("model", "topic", "rater"):
        if (own := found[role]) and labels[role].count():
            sheet.check_filled(own, labels[role], needed)
    if (rows := rows.filter(needed)).is_empty():
        raise InputError(
            sheet.source, f"column {column!r} is empty", f"Check {option('score_column')}"
        )

    rows = _placed(rows, sheet.source, reading)
    by_default = (
        pl.when(pl.col("judge").is_null()).then(pl.lit("people")).otherwise(pl.lit("model"))
    )
    rows = rows.with_columns(pl.col("labelled_by").str.to_lowercase().fill_null(by_default))
    if odd := sorted(set(rows["labelled_by"]) - {"people", "model"}):
        cause = f"column {found['labelled_by']!r} holds {listed(odd)}"
        raise InputError(sheet.source, cause, "Write people or model")
    # Where no value spans two topics, the column numbers single tasks rather than naming kinds.
    kinds = [k for k in _TASK if rows.select(k, "place").n_unique() > rows[k].n_unique()]
    for own_rows in rows.partition_by(*kinds, "labelled_by", "judge"):
        first = own_rows.row(0, named=True)
        title = _title(name, [first[k] for k in kinds], first["judge"], first["labelled_by"])
        yield _from_rows(title, own_rows, first["labelled_by"], reading)


def _from_rows(name: str, rows: pl.DataFrame, labelled_by: str, reading: Reading) -> Judgements:
    by_rater = rows["rater"].count() > 0
    if by_rater:  # One who answered twice still has one voice.
        rows = rows.group_by("place", "rater", maintain_order=True).agg(pl.col("score").mean())
    rater = rows["rater"].rank("dense").fill_null(0).to_numpy().astype(int)
    ratings = Ratings(
        rows["place"].to_numpy(), rater, rows["score"].to_numpy(), len(reading.topics)
    )
    return Judgements(name, ratings, by_rater and labelled_by == "people", labelled_by)


def _placed(rows: pl.DataFrame, source: str, reading: Reading) -> pl.DataFrame:
    """The rows of known topics, each with its topic's place."""
    topics = topic_table(reading.topics).with_columns(place=pl.int_range(pl.len()))
    # pandas writes 3.0 for 3 where a column has a gap.
    alike = pl.col("model", "run", "topic").str.normalize("NFC").str.replace(r"^(\d+)\.0$", "$1")
    rows, topics = rows.with_columns(alike), topics.with_columns(alike)
    # Topics that came with no name for their model or run go by the table's, if it has just one.
    unnamed = {"model": (topics["model"] == "topics").all(), "run": not topics["run"].count()}
    keys = [k for k in unnamed if rows[k].count() and (rows[k].n_unique() > 1 or not unnamed[k])]
    keys.append("topic")
    if topics.select(keys).is_duplicated().any():
        lacking = "run" if "model" in keys or topics["model"].n_unique() == 1 else "model"
        cause = f"it does not say which {lacking} a topic is from"
        raise InputError(source, cause, f"Add a {lacking!r} column")

    def joined(rows: pl.DataFrame) -> pl.DataFrame:
        places = topics.select(*keys, "place")
        return rows.join(places, keys, "left", nulls_equal=True, maintain_order="left")

    def first(frame: pl.DataFrame) -> str:
        return " ".join(filter(None, frame.select(keys).row(0)))

    placed = joined(rows)
    if (
        strangers := placed.filter(pl.col("place").is_null()).unique(keys, maintain_order=True)
    ).height:
        if placed["place"].count() == 0:
            cause = (
                f"it names topics such as {first(rows)!r}, but they are called as {first(topics)!r}"
            )
            raise InputError(source, cause, "Use the same names; NAME=PATH names a model")
        number = pl.col("topic").cast(pl.Int64, strict=False)
        for shift in (-1, 1):
            shifted = joined(rows.with_columns((number + shift).cast(pl.String)))
            if not shifted["place"].null_count():
                cause = f"there is no topic {first(strangers)!r}, and its numbers look off by one"
                raise InputError(source, cause, "Number the topics alike; lines count from 0")
        reading.notes.append(
            f"Left out of {source}: {plural(strangers.height, 'topic')} not given here, such as "
            f"{first(strangers)!r}."
        )
    return placed.drop_nulls("place")
