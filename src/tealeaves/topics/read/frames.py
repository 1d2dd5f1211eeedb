"""Topics in a table: a row a topic, a row a word, or a column a topic."""

import re
from collections.abc import Iterable
from typing import Any

import polars as pl

from tealeaves.errors import InputError
from tealeaves.io.headers import find_column, header_key
from tealeaves.messages import listed
from tealeaves.topics.read.entries import Entry, identifier
from tealeaves.topics.read.lines import TOPIC_HEADING
from tealeaves.topics.read.terms import split_terms, word_of

_KEYS = {
    "topic": ("topic", "topic_id", "topic_number", "topic_num", "topic_no"),
    "model": ("model", "model_name"),
    "run": ("run", "run_id", "seed"),
}
WORD_LISTS = (
    "words", "top_words", "topic_words", "keywords", "topic_keywords", "terms", "top_terms",
    "representation",
)  # fmt: skip
_WORD = ("word", "term", "token", "keyword")
_WEIGHT = ("weight", "probability", "prob", "beta", "phi", "score", "value", "count", "frequency")
_RANK = ("rank", "position")
_NTH_WORD = re.compile(r"(?:top_)?(?:word|term|keyword|w)[_#]*(\d+)")
EXPECTED = (*_KEYS["topic"], "model", "run", *WORD_LISTS, *_WORD, "weight", "word1", "topic_1")


def read_frame(table: pl.DataFrame, source: object, words: int) -> list[Entry]:
    names = table.columns
    keys = {role: name for role, spelled in _KEYS.items() if (name := find_column(names, *spelled))}
    lists, word = find_column(names, *WORD_LISTS), find_column(names, *_WORD)
    if lists and "topic" in keys and _is_a_word_a_row(table, lists, keys):
        return _row_a_word(table, lists, keys, source, words)
    if lists:
        if "topic" not in keys and (own := find_column(names, "id")):
            keys["topic"] = own
        return _entries(table, keys, map(cell_terms, table[lists].to_list()), source)
    if word and "topic" in keys:
        return _row_a_word(table, word, keys, source, words)

    ranked = {int(nth[1]): name for name in names if (nth := _NTH_WORD.fullmatch(header_key(name)))}
    if not ranked and "topic" in keys:
        ranked = {int(name): name for name in names if name.isdecimal()}
    if len(ranked) > 1:
        rows = table.select(ranked[rank] for rank in sorted(ranked)).rows()
        return _entries(table, keys, map(_filled, rows), source)
    headed = {name: topic[1] for name in names if (topic := TOPIC_HEADING.fullmatch(name.strip()))}
    if headed and all(_numbers(table[name]).null_count() for name in headed):
        return [Entry(label, _filled(table[name])) for name, label in headed.items()]
    raise InputError(
        source,
        f"there is no 'words' column, only {listed(names, 10)}",
        "Give a row a topic with its words under 'words', or a row a word with topic, word, weight",
    )


def cell_terms(cell: Any) -> list[str]:
    if isinstance(cell, Iterable) and not isinstance(cell, str):
        return _filled(cell)
    return split_terms(identifier(cell) or "")


def _filled(cells: Iterable[Any]) -> list[str]:
    terms = (word_of(cell) if isinstance(cell, list | tuple | dict) else cell for cell in cells)
    return list(filter(None, map(identifier, terms)))


def _is_a_word_a_row(table: pl.DataFrame, column: str, keys: dict[str, str]) -> bool:
    """The column may be called `words` all the same."""
    if (
        table[column].dtype != pl.String
        or table.select(keys.values()).n_unique() > table.height / 2
    ):
        return False
    lists = table[column].str.count_matches(r"[\s,、]+") > 1
    return lists.sum() < table.height / 5


def _entries(
    table: pl.DataFrame, keys: dict[str, str], topics: Iterable[list[str]], source: object
) -> list[Entry]:
    columns: dict[str, list[str | None]] = {role: [None] * table.height for role in _KEYS}
    for role, name in keys.items():
        columns[role] = list(map(identifier, table[name].to_list()))
        # Only some models need have runs.
        if role != "run" and any(columns[role]) and not all(columns[role]):
            raise InputError(
                source,
                f"some rows have no {name!r}",
                "Fill it in on every row, also where cells are merged",
            )
    rows = zip(columns["topic"], topics, columns["model"], columns["run"], strict=True)
    return [Entry(*row) for row in rows]


def _row_a_word(
    table: pl.DataFrame, word: str, keys: dict[str, str], source: object, words: int
) -> list[Entry]:
    """With weights this is a matrix in another shape, so only the top `words` are taken."""
    terms = pl.col(word).cast(pl.String).str.strip_chars()
    _refuse_pooled(table, [*keys.values(), word], source)
    weight, rank = find_column(table.columns, *_WEIGHT), find_column(table.columns, *_RANK)
    if by := weight or rank:
        order = _numbers(table[by])
        unknown = (order.is_null() | order.is_nan()) & table.select(terms != "").to_series()
        if unknown.any():
            row = table.filter(unknown).row(0, named=True)
            cause = f"the {by!r} of {row[word]!r} is {row[by] or ''!r}, not a number"
            raise InputError(source, cause, "Give every word one")
        table = table.with_columns(order)
        terms = terms.sort_by(by, descending=by == weight, nulls_last=True, maintain_order=True)
    terms = terms.head(words) if weight else terms
    topics = table.group_by(keys.values(), maintain_order=True).agg(terms)
    return _entries(topics, keys, map(_filled, topics[word].to_list()), source)


def _refuse_pooled(table: pl.DataFrame, key: list[str], source: object) -> None:
    """Models that only an unknown column tells apart would be merged topic by topic."""
    filled = table.select(key).filter(pl.col(key[-1]).cast(pl.String) != "")
    if filled.n_unique() < filled.height:
        topic, *_, word = filled.filter(filled.is_duplicated()).row(0)
        raise InputError(
            source,
            f"topic {topic} has the word {word!r} on several rows",
            "Remove the repeat, or tell fits apart with columns named model and run",
        )


def _numbers(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        column = column.str.strip_chars(" %").str.replace(",", ".", literal=True)
    return column.cast(pl.Float64, strict=False)


def is_header(cells: list[str]) -> bool:
    """Whether these are more like column names than a topic's words."""
    keys = set(map(header_key, cells))
    known = keys & {*EXPECTED, *_WEIGHT, *_RANK, "id", "name", "label", "text"}
    return len(known) >= len(keys) / 3 or {"0", "1"} <= keys
