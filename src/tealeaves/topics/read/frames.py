"""Topics in a table: a row a topic, a row a word, or a column a topic."""

import re
from collections.abc import Iterable
from typing import Any

import polars as pl

from tealeaves.errors import InputError
from tealeaves.io.headers import header_key
from tealeaves.io.tables import Table, label_text, no_column
from tealeaves.topics.read.entries import Entry, ReadContext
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


def read_frame(frame: pl.DataFrame, context: ReadContext) -> list[Entry]:
    table, names = Table(context.source, frame), frame.columns
    keys = {role: table.find(*spellings) for role, spellings in _KEYS.items()}
    lists, word, numbered = table.find(*WORD_LISTS), table.find(*_WORD), keys["topic"] is not None
    if lists and not numbered:
        keys["topic"] = table.find("id")
    labels = pl.DataFrame({role: table.labels(column) for role, column in keys.items()})
    for role in ("topic", "model"):  # Only some models need have runs.
        if labels[role].count():
            table.check_filled(str(keys[role]), labels[role], labels[role].is_null())

    if lists and not (numbered and _is_a_word_a_row(frame[lists], labels)):
        return _entries(labels, map(_cell_terms, _cells(table, lists).to_list()))
    if numbered and (column := lists or word):
        return _row_a_word(table, labels.with_columns(word=_cells(table, column)), context)
    ranked = {int(nth[1]): name for name in names if (nth := _NTH_WORD.fullmatch(header_key(name)))}
    if not ranked and numbered:
        ranked = {int(name): name for name in names if name.isdecimal()}
    if len(ranked) > 1:
        columns = (_cells(table, ranked[rank]) for rank in sorted(ranked))
        return _entries(labels, map(_filled, zip(*columns, strict=True)))
    headed = {name: topic[1] for name in names if (topic := TOPIC_HEADING.fullmatch(name.strip()))}
    if headed and not any(_is_numeric(table, name) for name in headed):
        return [Entry(label, _filled(_cells(table, name))) for name, label in headed.items()]
    raise context.error(
        no_column("words", names),
        "Give a row a topic with its words under 'words', or a row a word with topic, word, weight",
    )


def _cells(table: Table, column: str) -> pl.Series:
    """Words are not tidied as labels are: the `whitespace` tokenizer takes their Unicode form."""
    if (cells := table.frame[column]).dtype.is_nested():
        return cells
    text = label_text(pl.first(), cells.dtype, column, table.source)
    return cells.to_frame().select(text.str.strip_chars().replace("", None)).to_series()


def _cell_terms(cell: Any) -> list[str]:
    return split_terms(cell or "") if cell is None or isinstance(cell, str) else _filled(cell)


def _filled(cells: Iterable[Any]) -> list[str]:
    terms = (word_of(cell) if isinstance(cell, list | dict) else cell for cell in cells)
    return [word for term in terms if term is not None and (word := str(term).strip())]


def _is_numeric(table: Table, column: str) -> bool:
    try:
        table.numbers(column)
    except InputError:
        return False
    return table.labels(column).str.contains(r"\d").any()


def _is_a_word_a_row(cells: pl.Series, labels: pl.DataFrame) -> bool:
    """The column may be called `words` all the same."""
    if cells.dtype != pl.String or labels.n_unique() > len(cells) / 2:
        return False
    return (cells.str.count_matches(r"[\s,、]+") > 1).sum() < len(cells) / 5


def _entries(labels: pl.DataFrame, topics: Iterable[list[str]]) -> list[Entry]:
    rows = zip(labels["topic"], topics, labels["model"], labels["run"], strict=True)
    return [Entry(*row) for row in rows]


def _row_a_word(table: Table, rows: pl.DataFrame, context: ReadContext) -> list[Entry]:
    """With weights this is a matrix in another shape, so only the top words are taken."""
    # Models that only an unknown column tells apart would be merged topic by topic.
    if (filled := rows.drop_nulls("word")).n_unique() < filled.height:
        topic, *_, word = filled.filter(filled.is_duplicated()).row(0)
        raise context.error(
            f"topic {topic} has the word {word!r} on several rows",
            "Remove the repeat, or tell fits apart with columns named model and run",
        )
    terms, weight = pl.col("word"), table.find(*_WEIGHT)
    if by := weight or table.find(*_RANK):
        try:
            order = table.numbers(by)
        except InputError as error:
            raise context.error(error.cause, "Give every word a plain number") from None
        table.check_filled(by, order, rows["word"].is_not_null())
        rows = rows.with_columns(order=order)
        terms = terms.sort_by("order", descending=by == weight, maintain_order=True)
    topics = rows.group_by(*_KEYS, maintain_order=True).agg(
        terms.drop_nulls().head(context.top if weight else len(rows))
    )
    return _entries(topics, topics["word"].to_list())


def is_header(cells: list[str]) -> bool:
    """Whether these are more like column names than a topic's words."""
    keys = set(map(header_key, cells))
    known = keys & {*EXPECTED, *_WEIGHT, *_RANK, "id", "name", "label", "text"}
    return len(known) >= len(keys) / 3 or {"0", "1"} <= keys
