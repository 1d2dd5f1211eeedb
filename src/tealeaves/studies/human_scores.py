"""People's scores of topics, from studies and tables, matched to the topics at hand."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from tealeaves.errors import InputError, OptionError
from tealeaves.io.paths import PathLike, as_path, by_short_name, is_path
from tealeaves.io.tables import Table, is_total, tidy
from tealeaves.messages import Note, listed, option, plural
from tealeaves.options import as_list
from tealeaves.stats.raters import Ratings
from tealeaves.studies import store
from tealeaves.studies.answers import read_answer_sets, topic_table
from tealeaves.studies.crowd import RATER
from tealeaves.studies.tasks import IN_RATING, distinct
from tealeaves.topics.lists import Topic

_MODEL, _RUN = ("model", "model_name"), ("run", "run_id", "seed")
_TOPIC = ("topic", "topic_id", "topic_number")
_SCORE = ("score", "rating", "human_score", "mean_rating")
_TASK = ("task", "kind")
_LABELLED_BY = ("labelled_by", "labeled_by")


@dataclass(frozen=True)
class HumanScores:
    name: str
    ratings: Ratings
    """Item n is topic n."""
    by_rater: bool
    labelled_by: str = "people"


def read_human_scores(
    sources: Any, topics: Sequence[Topic], options: Mapping[str, Any], notes: list[Note]
) -> list[HumanScores]:
    found: list[HumanScores] = []
    score_columns = as_list(options["score_column"])
    unused = dict.fromkeys(score_columns)
    expect = [*_MODEL, *_TOPIC, *RATER, *_SCORE, *_TASK, *_LABELLED_BY, *unused]
    for name, source in by_short_name([] if sources is None else sources, "human").items():
        if is_path(source) and store.is_database(as_path(source)):
            found += _from_study(name, source, topics, options["min_passed"], notes)
            continue
        sheet = Table.read(source, name, expect, options["encoding"])
        asked = {given: column for given in score_columns if (column := sheet.find(given))}
        unused = {given: None for given in unused if given not in asked}
        remedy = f"Name the column of human scores with {option('score_column')}"
        columns = list(dict.fromkeys(asked.values()))
        for column in columns or [sheet.require(*unused, *_SCORE, remedy=remedy)]:
            title = f"{name}: {column}" if asked else name
            found += _from_table(title, sheet, column, topics, notes)
    if unused:
        raise OptionError("score_column", f"no table has {listed(unused)}", "Check the spelling")
    if not found:
        raise OptionError("human", "no scores were given", "Give a study or a table")
    return found


def _from_study(
    name: str, path: PathLike, topics: Sequence[Topic], min_passed: float, notes: list[Note]
) -> Iterator[HumanScores]:
    """By words, since a model's name comes from its file's, which may have changed."""

    def shown(topic: Topic) -> Topic:
        return replace(topic, words=tuple(distinct(topic.words))[:IN_RATING])

    exactly = {shown(topic): number for number, topic in enumerate(topics)}
    by_words = {topic.words: number for topic, number in reversed(exactly.items())}
    with store.open_study(path) as study:
        sets, _, of_study = read_answer_sets(study, min_passed)
        asked = map(shown, study.topics)
        places = np.array([exactly.get(topic, by_words.get(topic.words, -1)) for topic in asked])
    if (places < 0).all():
        cause = "none of its topics is among those given"
        raise InputError(path, cause, "Give the topics that the study was made from")
    notes += of_study
    if others := (places < 0).sum():
        text = f"Left out of {name}: {plural(others, 'topic')} not given here."
        notes.append(Note("other-topics", text))
    for answers in sets:
        title = _title(name, [answers.kind], answers.judge, answers.labelled_by)
        ratings = answers.by_topic(places, len(topics))
        yield HumanScores(title, ratings, answers.judge is None, answers.labelled_by)


def _title(name: str, task: Sequence[str | None], judge: str | None, labelled_by: str) -> str:
    title = ": ".join(filter(None, [name, *task])) + (f" by {judge}" if judge else "")
    return f"{title} (model-labelled)" if labelled_by == "model" else title


def _from_table(
    name: str, sheet: Table, column: str, topics: Sequence[Topic], notes: list[Note]
) -> Iterator[HumanScores]:
    """A set of scores for each task and judge, since those must not be averaged together."""
    found = {
        "model": sheet.find(*_MODEL),
        "run": sheet.find(*_RUN),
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
        remedy = f"Check {option('score_column')}"
        raise InputError(sheet.source, f"column {column!r} is empty", remedy)

    rows = _placed(rows, sheet.source, topics, notes)
    usual = pl.when(pl.col("judge").is_null()).then(pl.lit("people")).otherwise(pl.lit("model"))
    rows = rows.with_columns(pl.col("labelled_by").str.to_lowercase().fill_null(usual))
    if odd := sorted(set(rows["labelled_by"]) - {"people", "model"}):
        cause = f"column {found['labelled_by']!r} holds {listed(odd)}"
        raise InputError(sheet.source, cause, "Write people or model")
    # Where no value spans two topics, the column numbers single tasks rather than naming kinds.
    kinds = [k for k in _TASK if rows.select(k, "place").n_unique() > rows[k].n_unique()]
    for part in rows.partition_by(*kinds, "labelled_by", "judge"):
        first, by_rater = part.row(0, named=True), part["rater"].count() > 0
        who = first["labelled_by"]
        if by_rater:  # One who answered twice still has one voice.
            part = part.group_by("place", "rater", maintain_order=True).agg(pl.mean("score"))
        rater = part["rater"].rank("dense").fill_null(0).to_numpy().astype(int)
        ratings = Ratings(part["place"].to_numpy(), rater, part["score"].to_numpy(), len(topics))
        title = _title(name, [first[k] for k in kinds], first["judge"], who)
        yield HumanScores(title, ratings, by_rater and who == "people", who)


def _placed(
    rows: pl.DataFrame, source: str, known: Sequence[Topic], notes: list[Note]
) -> pl.DataFrame:
    """The rows of known topics, each with its topic's place."""
    topics = topic_table(known).with_columns(place=pl.int_range(pl.len()))
    # pandas writes 3.0 for 3 where a column has a gap.
    alike = tidy(pl.col("model", "run", "topic")).str.replace(r"^(\d+)\.0$", "$1")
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
    strangers = placed.filter(pl.col("place").is_null()).unique(keys, maintain_order=True)
    if strangers.height:
        if placed["place"].count() == 0:
            cause = (
                f"it names topics such as {first(rows)!r}, and those given are like "
                f"{first(topics)!r}"
            )
            raise InputError(source, cause, "Use the same names; NAME=PATH names a model")
        number = pl.col("topic").cast(pl.Int64, strict=False)
        for shift in (-1, 1):
            shifted = joined(rows.with_columns((number + shift).cast(pl.String)))
            if not shifted["place"].null_count():
                cause = f"there is no topic {first(strangers)!r}, and its numbers look off by one"
                raise InputError(source, cause, "Number the topics alike; lines count from 0")
        others = f"{plural(strangers.height, 'topic')} not given here, such as {first(strangers)!r}"
        notes.append(Note("other-topics", f"Left out of {source}: {others}."))
    return placed.drop_nulls("place")
