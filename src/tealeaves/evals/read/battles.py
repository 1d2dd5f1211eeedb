"""Read pairwise votes into one table.

A row is a vote: `model_a`, which was shown first, `model_b`, and the first's `score`. Any
`question`, `judge` and `cluster` are hashes, so that their text is never held. `slice` is a label.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, TypedDict

import numpy as np
import polars as pl

from tealeaves.errors import InputError, OptionError, check_choice
from tealeaves.evals.read.columns import SPELLINGS
from tealeaves.evals.read.in_memory import records_table
from tealeaves.evals.read.labels import PROSE, label_of, with_bytes_as_text
from tealeaves.evals.read.rows import LABEL, Columns, Sheet
from tealeaves.evals.read.spellings import folded, slip
from tealeaves.evals.read.winners import (
    BOTH_ORDERS,
    ONE_HOT,
    SEATS,
    SIDES,
    flags_of,
    one_hot_scores,
    seat_words,
    winner_scores,
)
from tealeaves.io import streams, tables
from tealeaves.io.fields import Fields
from tealeaves.io.headers import find_column, header_key
from tealeaves.io.numbers import loose_numbers, numbers_of, refuse
from tealeaves.io.paths import as_path, is_path
from tealeaves.messages import Note, for_caller, listed, option, plural
from tealeaves.options import Encoding, Option

_ROLES = {
    "model_a": (),
    "model_b": (),
    "winner": ("winner",),
    "question": (
        *SPELLINGS["question"],
        *("prompt_id", "prompt", "evaluation_session_id", "instruction_id", "instruction"),
        *("query_id", "query", "task_id", "problem", "item", "question_text", "prompt_text"),
    ),
    "judge": (
        *("judge", "judge_id", "judge_hash", "worker", "worker_id", "annotator", "rater"),
        *("annotator_id", "rater_id", "voter", "voter_id", "participant", "participant_id"),
        *("evaluator", "evaluator_id", "labeler", "labeler_id", "reviewer", "user_id"),
    ),
    "cluster": ("cluster",),
    "count": ("count", "votes", "n_votes", "num_votes", "vote_count", "n_battles", "num_battles"),
}
_MOST_COUNTED = 50_000_000
_GAMES = ("g1_winner", "g2_winner")
_GROUPS = ("question", "judge", "cluster")
# With no question, votes that share one of these are on one question, or are copies of one vote.
_TIMES = ("tstamp", "timestamp")
_KEYS = (
    *("input", "user_input", "doc_id", "sample_id", "test_id", "case_id", "case", "example"),
    *("conversation_id", "id", "idx", "vote_id", "battle_id", *_TIMES),
)
# A column with fewer values may name a batch or an experiment.
_FEWEST_KEYS = 10
# A few different votes may fall in one second.
_MOSTLY = 0.9

_TEXT_COLUMN = r"(prompt|question|instruction|answer|response|conversation|text|output)s?(_\w)?$"


class BattleOptions(TypedDict, total=False):
    columns: Columns
    cluster: Annotated[
        str | None,
        Option(
            None,
            "The column that groups related questions or votes.",
            group="Reading results",
            metavar="COLUMN",
        ),
    ]
    by: Annotated[str | None, Option(None, "A column to slice the votes by.", metavar="COLUMN")]
    sheet: Sheet
    encoding: Encoding


@dataclass(frozen=True)
class Battles:
    frame: pl.DataFrame
    source: str
    notes: list[Note]
    in_order: bool
    """False if each vote already sums up both orders, so that no model sat first."""


def holds_votes(names: Sequence[str]) -> bool:
    return bool(_seats(names)) and find_column(names, "winner", *_GAMES, *ONE_HOT) is not None


def read_battles(sources: Sequence[Any], options: BattleOptions) -> Battles:
    parts, seen, notes = list[Battles](), set[object](), list[Note]()
    for source in _unpacked(sources):
        key = as_path(source).resolve() if is_path(source) else id(source)
        if key in seen:
            name = source if is_path(source) else "a table"
            notes.append(Note("repeated-input", f"Given more than once, and counted once: {name}."))
        else:
            seen.add(key)
            parts.append(_read(source, options))
    if not parts:
        raise InputError("battles", "none were given", "Name at least one file")
    notes += (note for part in parts for note in part.notes)
    frame = pl.concat((part.frame for part in parts), how="diagonal")
    source = listed(dict.fromkeys(part.source for part in parts), 3)
    if frame.is_empty():
        if any(note.code == "not-anonymous" for note in notes):
            cause = "no vote was anonymous"
            raise InputError(source, cause, "To rate them all the same, drop the column anony")
        cause = "no row has two different models and a winner"
        raise InputError(source, cause, "Give a row for each vote")
    _check_spellings(frame, source)
    frame = _with_shared_key(frame, notes)
    return Battles(frame, source, notes, any(part.in_order for part in parts))


def _with_shared_key(frame: pl.DataFrame, notes: list[Note]) -> pl.DataFrame:
    """Exports that overlap repeat their votes, which must not pass for new evidence."""
    keys = [key for key in _KEYS if key in frame]
    distinct = {key: frame[key].drop_nulls().n_unique() for key in keys}
    shared = [key for key in keys if _FEWEST_KEYS <= distinct[key] < frame[key].count()]
    key = next((key for key in shared if key not in _TIMES or _marks_copies(frame, key)), None)
    if key and "question" not in frame:
        text = (
            f"Votes with the same {key!r} are taken to be on one question. "
            f"{option('columns', {'question': 'NAME'})} names another column."
        )
        notes.append(Note("question-from-key", text))
        frame = frame.with_columns(question=key)
    return frame.drop(keys)


def _marks_copies(frame: pl.DataFrame, key: str) -> bool:
    """Different votes share a time that is only a day or a minute, and have no more in common."""
    votes = pl.struct(*SIDES, "score").n_unique()
    times = frame.drop_nulls(key).group_by(key).agg(pl.len(), alike=votes == 1)
    return bool(times.filter(pl.col("len") > 1).select(pl.mean("alike") >= _MOSTLY).item())


def slice_names(values: pl.Series, column: str) -> list[str]:
    """Prompts and answers are private, so short labels stand for them."""
    values = values.cast(pl.String)
    private = values.str.contains(PROSE).any() or (
        re.search(_TEXT_COLUMN, header_key(column)) and not values.str.contains(r"^\d+$").all()
    )
    return ["(blank)" if one is None else label_of(one) if private else one for one in values]


def _unpacked(sources: Sequence[Any]) -> Iterator[Any]:
    for source in sources:
        if isinstance(source, list | tuple) and not any(isinstance(s, Mapping) for s in source[:1]):
            yield from source
        else:
            yield source


def _read(source: Any, options: BattleOptions) -> Battles:
    if is_path(source):
        path = as_path(source)
        expect = [name for names in (*SEATS, *_ROLES.values(), _GAMES, ONE_HOT) for name in names]
        expect += _asked(options).values()
        json_of, encoding = None, options["encoding"]
        if streams.format_of(path) in (".json", *streams.JSON_LINES):
            from tealeaves.io import records

            json_of = partial(records.field_in_file, path, encoding, expect)
        return tables.read_table(
            path,
            lambda table: _battles(Fields(with_bytes_as_text(table), json_of), str(path), options),
            encoding=encoding,
            expect=expect,
            sheet=options["sheet"],
        )
    with streams.reading("battles"):
        if isinstance(source, Mapping):
            frame: Any = pl.DataFrame([tables.series_of(str(n), v) for n, v in source.items()])
        elif isinstance(source, list | tuple):
            frame = records_table(source)
        else:
            frame = source if isinstance(source, pl.LazyFrame) else tables.as_frame(source)
        if frame is None:
            cause = f"this {type(source).__name__} is not a table"
            raise InputError("battles", cause, "Give a path, a data frame or a list of records")
        return _battles(Fields(with_bytes_as_text(frame.lazy())), "battles", options)


def _asked(options: BattleOptions) -> dict[str, str]:
    for role in options["columns"] or {}:
        check_choice("columns", role, _ROLES)
    named = {"cluster": options["cluster"], "slice": options["by"]}
    return {**(options["columns"] or {}), **{r: n for r, n in named.items() if n is not None}}


def _seats(names: Sequence[str]) -> tuple[str, ...]:
    return next((pair for pair in SEATS if all(find_column(names, one) for one in pair)), ())


def _roles(fields: Fields, options: BattleOptions, source: str) -> dict[str, str]:
    names, found = fields.names, {}
    if not names:
        raise InputError(source, "it has no columns", "Give a row for each vote")
    for role, name in _asked(options).items():
        if (column := fields.find(name)) is None:
            remedy = (
                f"Give {option({'slice': 'by', 'cluster': 'cluster'}.get(role, 'columns'))} one "
                "of those"
            )
            raise InputError(source, tables.no_column(name, names), remedy)
        found[role] = column
    # A column may both slice or cluster the votes and play its usual role.
    free = [name for name in names if name not in map(found.get, _ROLES.keys() - {"cluster"})]
    seats = {role: (name,) for role, name in zip(SIDES, _seats(names) or SIDES, strict=True)}
    for role, spellings in (_ROLES | seats | {"anony": ("anony",)}).items():
        if role not in found and (column := tables.only_column(free, spellings, source)):
            found[role] = column
    if "winner" not in found:
        for layout in (_GAMES, ONE_HOT):
            columns = {role: column for role in layout if (column := find_column(free, role))}
            if len(columns) == len(layout):
                found |= columns
                break
    for role, *others in (*zip(SIDES), ("winner", *_GAMES, *ONE_HOT)):
        if not found.keys() & {role, *others}:
            remedy = f"Rename one, or add {option('columns', {role: 'NAME'})}"
            if find_column(names, *SPELLINGS["score"], "correct"):
                noise = for_caller(shell="tealeaves noise", python="tealeaves.noise")
                remedy += f". For a score on each question, use {noise}"
            raise InputError(source, tables.no_column(role, names), remedy)
    if not found.keys() & {"question", "count"}:
        spare = [name for name in free if name not in found.values()]
        found |= {key: column for key in _KEYS if (column := find_column(spare, key))}
    if "count" not in found and (column := _tally(fields, found, source)):
        found["count"] = column
    if found["model_a"] == found["model_b"]:
        raise OptionError("columns", "both models are in one column", "Name two columns")
    if "judge" in found and fields.is_nested(found["judge"]):
        # MT-Bench lists the model that judged, and then its prompt's template.
        found["judge"] = fields.find(f"{found['judge']}.0") or found["judge"]
    return found


def _tally(fields: Fields, found: Mapping[str, str], source: str) -> str | None:
    """The column `n`, if it counts votes. It may also number them, or be a setting."""
    others = [name for name in fields.names if name not in found.values()]
    column = find_column(others, "n")
    if column is None or fields.is_nested(column) or found.keys() & {"question", *_KEYS}:
        return None
    rows = fields.collect(
        {role: fields.column(name) for role, name in {**found, "n": column}.items()}
    )
    n = loose_numbers(rows["n"])
    # Blank rows are no repeats, and a bad count is refused later, by its row.
    rows, n = rows.filter(n.is_finite()), n.filter(n.is_finite())
    numbers_rows = len(n) > 3 and n[0] <= 1 and (n.diff().drop_nulls() == 1).all()
    if n.is_empty() or (n == 1).all() or (n % 1 != 0).any() or numbers_rows:
        return None
    if not rows.drop("n").is_duplicated().any():
        return column
    if n.n_unique() == 1:
        return None
    remedy = f"If it does, add {option('columns', {'count': column})}; if not, rename it"
    raise InputError(
        source, f"column {column!r} may count the votes that each row stands for", remedy
    )


def _battles(fields: Fields, source: str, options: BattleOptions) -> Battles:
    found = _roles(fields, options, source)
    frame = _collect(fields, found, source)
    _check_models(frame, found, source)
    if "count" in found:
        frame = _a_row_a_vote(frame, found["count"], source)
    words = seat_words(fields.names, found)
    if "winner" in found:
        frame = frame.with_columns(score=winner_scores(frame, "winner", words, source))
    elif _GAMES[0] in found:
        one, two = (winner_scores(frame, game, words, source) for game in _GAMES)
        # The second game shows model 2 first, but still calls its winner by the row's columns.
        swapped = frame.with_columns(model_a="model_b", model_b="model_a", score=1 - two)
        frame = pl.concat([frame.with_columns(score=one), swapped])
    else:
        frame = frame.with_columns(score=one_hot_scores(frame, source))
    in_order = "winner" not in found or BOTH_ORDERS not in map(
        header_key, frame["winner"].unique().drop_nulls()
    )
    unusable = {
        "no-winner": (pl.col("score").is_null(), "with no winner"),
        "against-itself": (pl.col("model_a") == pl.col("model_b"), "of a model against itself"),
    }
    if "anony" in found:
        shown = flags_of(frame["anony"]).eq_missing(0)
        frame = frame.with_columns(anony=shown)
        unusable["not-anonymous"] = pl.col("anony"), "whose judge saw the names (anony is false)"
    notes = []
    for code, (rows, words_for) in unusable.items():
        if count := frame.select(rows.sum()).item():
            notes.append(Note(code, f"{source}: left out {plural(count, 'vote')} {words_for}."))
            frame = frame.filter(~rows)
    kept = [role for role in (*SIDES, "score", *_GROUPS, *_KEYS, "slice") if role in frame]
    return Battles(frame.select(kept), source, notes, in_order)


def _collect(fields: Fields, found: Mapping[str, str], source: str) -> pl.DataFrame:
    """Only the columns with a role, and only the rows that are votes, with their `row` number."""
    columns = {}
    for role, name in found.items():
        column, kind = fields.column(name), fields.kind(name)
        if role not in (*_GROUPS, *_KEYS):
            columns[role] = tables.label_text(column, kind, name, source).cast(LABEL)
            continue
        if not kind.is_nested():
            column = tables.label_text(column, kind, name, source).str.strip_chars()
            column = pl.when(column != "").then(column)
        columns[role] = pl.when(column.is_not_null()).then(column.hash())
    frame = fields.collect(columns).with_row_index("row", 1)
    for role in columns.keys() - {*_GROUPS, *_KEYS}:
        distinct = frame[role].unique().cast(pl.String).to_frame()
        if not distinct.equals(distinct.select(tables.tidy(pl.col(role)))):
            frame = frame.with_columns(tables.tidy(pl.col(role).cast(pl.String)).cast(LABEL))
    a, b = map(pl.col, SIDES)
    if (headers := frame.select(a.eq(found["model_a"]) & b.eq(found["model_b"])).to_series()).any():
        winner = next(role for role in ("winner", *_GAMES, *ONE_HOT) if role in found)
        frame = frame.filter(~(headers & (pl.col(winner) == found[winner])).fill_null(False))
    if any(frame[side].has_nulls() for side in SIDES):
        blank = a.is_null() & b.is_null()
        frame = frame.filter(~blank, ~((a.is_null() | b.is_null()) & tables.is_total(a, b)))
    return frame


def _a_row_a_vote(frame: pl.DataFrame, column: str, source: str) -> pl.DataFrame:
    """From a tally of like votes."""
    count = numbers_of(frame["count"].cast(pl.String), column, source, whole=True)
    wrong = (count < 0) | (count != count.floor())
    refuse(wrong.fill_null(True), frame["count"], column, source, "a whole number of votes")
    if count.sum() > _MOST_COUNTED:
        cause = f"column {column!r} adds up to over the limit of {_MOST_COUNTED:,} votes"
        raise InputError(source, cause, "Check that it counts votes, or rename it")
    return frame[np.arange(len(frame)).repeat(count.cast(pl.Int64).to_numpy())]


def _check_models(frame: pl.DataFrame, found: Mapping[str, str], source: str) -> None:
    for side in SIDES:
        if frame[side].has_nulls():
            row = frame.filter(pl.col(side).is_null())["row"][0]
            cause = f"row {row:,} has nothing in column {found[side]!r}"
            raise InputError(source, cause, "Fill it in, also where cells are merged")
        if frame[side].unique().cast(pl.String).str.contains(PROSE).any():
            cause = f"column {found[side]!r} holds text, not the names of models"
            remedy = f"Name the column that does with {option('columns', {side: 'NAME'})}"
            raise InputError(source, cause, remedy)


def _check_spellings(frame: pl.DataFrame, source: str) -> None:
    """`GPT` is not `gpt` if the two met. Otherwise it may well be."""
    names = pl.concat(frame[side].unique() for side in SIDES).unique().cast(pl.String).sort()
    keyed = (
        names.to_frame("name")
        .group_by(folded(pl.col("name")).alias("key"), maintain_order=True)
        .agg("name")
    )
    for alike in keyed.filter(pl.col("name").list.len() > 1)["name"].to_list():
        if frame.filter(pl.col(side).is_in(alike) for side in SIDES).is_empty():
            raise slip("model", alike[0], alike[1], source)
