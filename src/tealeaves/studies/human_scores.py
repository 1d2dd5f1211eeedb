"""People's scores of topics, from studies and tables, matched to the topics at hand."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from tealeaves.errors import InputError, OptionError
from tealeaves.io.paths import PathLike, as_path, by_short_name, is_path
from tealeaves.io.tables import Table, is_total
from tealeaves.messages import Note, listed, option, plural
from tealeaves.options import as_list
from tealeaves.stats.raters import Ratings
from tealeaves.studies import store
from tealeaves.studies.answers import MIN_PASSED, read_answer_sets
from tealeaves.studies.crowd import RATER, column_for, rater_names, rejected_rows
from tealeaves.studies.matching import placed, study_places
from tealeaves.studies.tasks import IN_RATING, distinct
from tealeaves.topics.lists import Topic

_SCORE = ("score", "rating", "human_score", "mean_rating")
_LABELS = {
    "model": ("model", "model_name"),
    "run": ("run", "run_id", "seed"),
    "topic": ("topic", "topic_id", "topic_number"),
    "rater": RATER,
    "task": ("task",),
    "kind": ("kind",),
    "labelled_by": ("labelled_by", "labeled_by"),
    "judge": ("judge",),
}
_SUMMARY = r"(?i)^(median|sd|std|st(d|d?[ ._]?dev)\.?)$"
_WORDS = ("words", "top_words", "topic_words", "keywords")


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
    if not (named := by_short_name([] if sources is None else sources, "human")):
        raise OptionError("human", "no scores were given", "Give a study or a table")
    asked, min_passed = as_list(options["score_column"]), options["min_passed"]
    expect = [*(name for names in _LABELS.values() for name in names), *_SCORE, *asked]
    sheets = {
        name: Table.read(source, name, expect, options["encoding"])
        for name, source in named.items()
        if not (is_path(source) and store.is_database(as_path(source)))
    }
    if unused := [name for name in asked if not any(s.find(name) for s in sheets.values())]:
        have = listed([name for sheet in sheets.values() for name in sheet.frame.columns], 12)
        remedy = f"Choose from {have}" if sheets else "Leave it out: a study has its own scores"
        raise OptionError("score_column", f"no table has {listed(unused)}", remedy)
    if min_passed != MIN_PASSED and len(sheets) == len(named):
        remedy = "Leave it out, and remove those raters' rows from the table"
        raise OptionError("min_passed", "only a study has attention checks", remedy)

    found: list[HumanScores] = []
    for name, source in named.items():
        if (sheet := sheets.get(name)) is None:
            found += _from_study(name, source, topics, min_passed, notes)
            continue
        chosen = list(dict.fromkeys(filter(None, map(sheet.find, asked))))
        for column in (columns := chosen or [_score_column(sheet)]):
            rows = _rows(sheet, column, columns, topics, notes)
            title = f"{name}: {column}" if chosen else name
            found += _sets(title, rows, len(topics), sheet.source, notes)
    return found


def _from_study(
    name: str, path: PathLike, topics: Sequence[Topic], min_passed: float, notes: list[Note]
) -> Iterator[HumanScores]:
    """By words, since a model's name comes from its file's, which may have changed."""

    def shown(topic: Topic) -> Topic:
        return replace(topic, words=tuple(distinct(topic.words))[:IN_RATING])

    with store.open_study(path) as study:
        sets, _, of_study = read_answer_sets(study, min_passed)
        places = study_places(list(map(shown, study.topics)), list(map(shown, topics)), path)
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


def _score_column(sheet: Table) -> str:
    """Beside a `rating`, a `score` may well be a measure's."""
    remedy = f"Name the column of human scores with {option('score_column')}"
    if len(found := list(filter(None, map(sheet.find, _SCORE)))) > 1:
        cause = f"people's scores could be in column {found[0]!r} or {found[1]!r}"
        raise InputError(sheet.source, cause, remedy)
    remedy += "; if each rater has a column, give a row for each rating, with `rater` and `score`"
    return sheet.require(*_SCORE, remedy=remedy)


def _rows(
    sheet: Table, column: str, scores: Sequence[str], topics: Sequence[Topic], notes: list[Note]
) -> pl.DataFrame:
    """The scores in one column that are of known topics, with their labels and `place`."""
    found = {
        role: column_for(sheet, names, f"Rename the right one to {role!r}")
        for role, names in _LABELS.items()
    }
    sheet.require(*_LABELS["topic"], remedy="Give each score's topic, and its model")
    if column in found.values():
        raise OptionError("score_column", f"{column!r} holds labels", "Name a column of scores")
    labels = {role: sheet.labels(own) for role, own in found.items()}
    labels["rater"] = rater_names(labels["rater"], sheet.source)
    rows = pl.DataFrame(labels | {"words": _words(sheet), "score": sheet.numbers(column)})
    rejected = rejected_rows(sheet)
    is_topic = pl.col("topic").is_in([topic.label for topic in topics]).fill_null(False)
    totals = rows.select(is_total(pl.col("topic"), pl.col("rater"), pl.col("model")) & ~is_topic)
    scored = rows["score"].is_not_null() & ~(totals.to_series() | rejected)
    if not scored.any():
        remedy = f"Check {option('score_column')}"
        raise InputError(sheet.source, f"column {column!r} is empty", remedy)
    for role in ("model", "topic", "rater", "task", "kind"):
        if (own := found[role]) and (role == "topic" or labels[role].filter(scored).count()):
            sheet.check_filled(own, labels[role], scored)
    usual = pl.when(pl.col("judge").is_null()).then(pl.lit("people")).otherwise(pl.lit("model"))
    rows = rows.with_columns(pl.col("labelled_by").str.to_lowercase().fill_null(usual))
    if odd := sorted(set(rows["labelled_by"].filter(scored)) - {"people", "model"}):
        cause = f"column {found['labelled_by']!r} holds {listed(odd)}"
        raise InputError(sheet.source, cause, "Write people or model")

    # A row with no score still shows how the topics are numbered.
    numbered = pl.col("topic").str.contains("^[0-9]+$")
    rows = rows.with_row_index("row").filter(pl.lit(scored) | is_topic | numbered)
    rows = placed(rows, topics, sheet.source, notes)
    if rejected.any():
        rows = rows.filter(~rejected.gather(rows["row"]))
        text = (
            f"Left out of {sheet.source}: {plural(rejected.sum(), 'row')} marked Rejected or the "
            "like."
        )
        notes.append(Note("rows-left-out", text))
    if blank := rows["score"].null_count():
        text = f"Left out of {sheet.source}: {plural(blank, 'row')} with no {column}."
        notes.append(Note("rows-left-out", text))
    if (rows := rows.drop_nulls("score")).is_empty():
        cause = f"none of the topics given has a score in column {column!r}"
        raise InputError(sheet.source, cause, "Give the topics that were rated")
    _check_repeats(rows, sheet.frame.drop(*scores, *filter(None, found.values())), sheet.source)
    return rows


def _words(sheet: Table) -> pl.Series:
    column = sheet.find(*_WORDS)
    if column and sheet.frame[column].dtype == pl.List(pl.String):
        return sheet.frame[column].list.join(" ")
    return sheet.labels(column)


def _check_repeats(rows: pl.DataFrame, unread: pl.DataFrame, source: str) -> None:
    """A topic's repeated rows are averaged, unless some column shows them to be of other things."""
    keys = rows.select("place", "rater", "task", "kind", "labelled_by", "judge")
    if 2 * keys.is_duplicated().sum() <= len(rows):
        return
    for column in unread:
        if column.dtype.is_nested():
            continue
        values = column.gather(rows["row"]).alias("value")
        # Row numbers and times differ too, but they do not come again.
        if keys.hstack([values]).n_unique() > keys.n_unique() and 2 * values.n_unique() <= len(
            rows
        ):
            cause = f"a topic has several rows, which differ in column {column.name!r}"
            remedy = "Rename that column to model, run, rater or task, or remove it to average them"
            raise InputError(source, cause, remedy)


def _sets(
    name: str, rows: pl.DataFrame, size: int, source: str, notes: list[Note]
) -> Iterator[HumanScores]:
    """A set of scores for each task and judge, since those must not be averaged together."""
    # Where no value spans two topics, the column numbers single tasks rather than naming kinds.
    kinds = [k for k in ("task", "kind") if rows.select(k, "place").n_unique() > rows[k].n_unique()]
    for part in rows.partition_by(*kinds, "labelled_by", "judge"):
        first, by_rater = part.row(0, named=True), part["rater"].count() > 0
        who = first["labelled_by"]
        _check_scale(part, source)
        if by_rater:  # One who answered twice still has one voice.
            part = part.group_by("place", "rater", maintain_order=True).agg(pl.mean("score"))
            part = _without_summaries(part, source, notes)
        rater = part["rater"].rank("dense").fill_null(0).to_numpy().astype(int)
        ratings = Ratings(part["place"].to_numpy(), rater, part["score"].to_numpy(), size)
        title = _title(name, [first[k] for k in kinds], first["judge"], who)
        yield HumanScores(title, ratings, by_rater and who == "people", who)


def _check_scale(rows: pl.DataFrame, source: str) -> None:
    """Survey tools write 99 or -9 for no answer, and a slip of the finger makes 33 of 3."""
    rows = rows.filter(~is_total(pl.col("rater")))
    usual = rows["score"].is_between(-5, 10)
    scale, strays = rows["score"].filter(usual), rows.filter(~usual)
    on_a_scale = 0 < 4 * len(strays) < len(scale) and (scale % 1 == 0).all()
    if on_a_scale and (strays["score"].abs() >= 3 * scale.abs().to_numpy().max()).all():
        row, score = strays.select("row", "score").row(0)
        raise InputError(
            source,
            f"row {row + 1} has the score {score:g}, far off the others' scale",
            "Leave it blank if it means no answer; if it is right, divide all scores by 100",
        )


def _without_summaries(rows: pl.DataFrame, source: str, notes: list[Note]) -> pl.DataFrame:
    """A rater called Mean or Total is no rater, if the others' scores bear that out."""
    named = is_total(pl.col("rater")) | pl.col("rater").str.contains(_SUMMARY)
    score = pl.col("score")
    others = score.filter(~named)
    rounding = 0.051 * (others.max() - others.min()).clip(upper_bound=1)
    summaries = others.mean(), others.sum(), others.median(), others.std(), others.std(0)
    near = [(score - own.over("place")).abs() <= rounding for own in summaries]
    shares = rows.with_columns(agrees=pl.any_horizontal(near).fill_null(False)).filter(named)
    for rater, share in shares.group_by("rater", maintain_order=True).agg(pl.mean("agrees")).rows():
        if share == 1:
            rows = rows.filter(pl.col("rater") != rater)
        elif share > 0.5:
            cause = (
                f"rater {rater!r} has a summary of the others' scores for most topics, but not "
                "for all"
            )
            raise InputError(source, cause, "Remove its rows, or rename it if it is a person")
        else:
            text = f"In {source}, {rater!r} counts as a rater: it is no summary of the others."
            notes.append(Note("rater-named-total", text))
    return rows
