"""Topics in a table: a row a topic, a row a word, a column a topic, or a matrix of weights."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from tealeaves.errors import InputError
from tealeaves.io.headers import header_key
from tealeaves.io.tables import Table, is_total, label_text, no_column
from tealeaves.messages import listed
from tealeaves.topics.read.entries import TOPIC_HEADING, TOPIC_ID, WEIGHT, WORD, Entry, ReadContext
from tealeaves.topics.read.fitted import read_matrix
from tealeaves.topics.read.matrices import POSITION, UNNAMED, matrix_in, numbers_in
from tealeaves.topics.read.terms import split_terms, words_of

_KEYS = {"topic": TOPIC_ID, "model": ("model", "model_name"), "run": ("run", "run_id", "seed")}
_WORD_LISTS = (
    "words", "top_words", "topic_words", "keywords", "topic_keywords", "terms", "top_terms",
    "representation",
)  # fmt: skip
# Failing those, such as `Top 10 Keywords` or `frex_words`, but not `num_terms`, nor a whole topic.
_ABOUT = r"(top|topic|n|\(?\d+\)?|key|per|most|common|probable|frequent|representative|list)"
_LIKE_WORD_LISTS = re.compile(
    r"(?!(stop|seed|num|number|count|total|n)_)"
    rf"([^_]+_|({_ABOUT}_)*)(words|keywords|terms|tokens)(_{_ABOUT})*"
)
_RANK = ("rank", "position")
_NTH_WORD = re.compile(r"(?:top_)?(?:word|term|keyword|w)[_#.]*(\d+)")
_REMARK = re.compile(r": |( \S+){3}")
_PYLDAVIS = {"Term", "Category", "logprob"}
EXPECTED = (*TOPIC_ID, "model", "run", *_WORD_LISTS, *WORD, "weight", "word1", "topic_1")
HEADER_REMEDY = (
    "Give it a header: 'words' over each topic's list; word1, word2, ... if a row is a topic; "
    "Topic 1, Topic 2, ... if a column is; or topic, word, weight if a row is a word"
)


def word_lists(names: Iterable[str]) -> list[str]:
    """The columns or fields that may hold a topic's words, by the best of their names."""
    keys = {name: header_key(name) for name in names}
    tests = ("words".__eq__, _WORD_LISTS.__contains__, _LIKE_WORD_LISTS.fullmatch)
    found = ([name for name, key in keys.items() if test(key)] for test in tests)
    return next(filter(None, found), [])


def could_be_header(cells: list[str]) -> bool:
    keys = list(map(header_key, cells))
    numbered = sum(bool(_NTH_WORD.fullmatch(k) or TOPIC_HEADING.fullmatch(k)) for k in keys)
    named = {*keys} & {*WORD, *TOPIC_ID} or _PYLDAVIS.issubset(cells)
    return bool(numbered > 1 or named or word_lists(cells) or (len(cells) > 1 and not cells[0]))


def read_frame(frame: pl.DataFrame, context: ReadContext) -> list[Entry]:
    if _PYLDAVIS.issubset(frame.columns):
        frame, context = _from_pyldavis(frame, context)
    if matrix := matrix_in(frame, context.source):
        return read_matrix(matrix, context)
    table, names = Table(context.source, frame), frame.columns
    headed = {name: topic[1] for name in names if (topic := TOPIC_HEADING.fullmatch(name.strip()))}
    lists = word_lists(n for n in names if n not in headed and not _is_numeric(table, n))
    if len(lists) > 1:
        cause = f"the columns {listed(lists)} could each hold the topics' words"
        raise context.error(cause, "Call the one to score 'words', and no other")
    keys = {role: table.find(*spellings) for role, spellings in _KEYS.items()}
    word, numbered = table.find(*WORD), keys["topic"] is not None
    if not numbered and (lists or word):
        keys["topic"] = table.find("cluster", "id") if lists else table.find("cluster")
    elif not numbered and names and UNNAMED.fullmatch(names[0]) and not headed:
        numbered = all(TOPIC_HEADING.fullmatch(name or "") for name in table.labels(names[0]))
        keys["topic"] = names[0] if numbered else None
    labels = pl.DataFrame({role: table.labels(column) for role, column in keys.items()})
    for role in ("topic", "model"):  # Only some models need have runs.
        if labels[role].count():
            totals = labels.select(is_total(pl.col("topic"), pl.col("model"))).to_series()
            table.check_filled(str(keys[role]), labels[role], ~totals)

    ranked = {int(nth[1]): name for name in names if (nth := _NTH_WORD.fullmatch(header_key(name)))}
    if not ranked and numbered:
        ranked = {int(n[1] or n[2]): name for name in names if (n := POSITION.fullmatch(name))}
    if lists and not (numbered and _is_a_word_a_row(frame[lists[0]], labels)):
        return _entries(labels, map(_cell_terms, _cells(table, lists[0]).to_list()))
    if len(ranked) > 1 and not word:
        columns = (_cells(table, ranked[rank]) for rank in sorted(ranked))
        return _entries(labels, map(_word_cells, zip(*columns, strict=True)))
    if keys["topic"] and (column := lists[0] if lists else word):
        return _row_a_word(table, labels.with_columns(word=_cells(table, column)), context)
    others = (name for name in names[1:] if name not in headed and frame[name].count())
    if headed and all(_is_numeric(table, name) for name in others):
        return _column_a_topic(table, headed)
    raise context.error(no_column("words", names), HEADER_REMEDY)


def _from_pyldavis(frame: pl.DataFrame, context: ReadContext) -> tuple[pl.DataFrame, ReadContext]:
    """Past as many words as its default view has, it keeps only those that are rare elsewhere."""
    rows = frame.select(
        topic=pl.col("Category").str.strip_prefix("Topic"), word="Term", weight="logprob"
    )
    topics = rows.filter(pl.col("topic") != "Default")
    return topics, replace(context, top=min(context.top, len(rows) - len(topics) or context.top))


def _column_a_topic(table: Table, headed: dict[str, str]) -> list[Entry]:
    first = table.frame.columns[0]
    if first not in headed:
        total = table.labels(first).to_frame().select(is_total(pl.first())).to_series()
        table = Table(table.source, table.frame.filter(~total))
    entries = []
    for name, label in headed.items():
        cells = words_of(_cells(table, name).to_list())
        if 2 * sum(bool(re.fullmatch(r"-?\d*[.,]\d+(e-?\d+)?", c)) for c in cells) > len(cells):
            table.numbers(name)  # Names the cell that keeps this from being a matrix, if any does.
            cause = f"column {name!r} holds weights, but the first does not hold their words"
            raise InputError(table.source, cause, "Put the words first, in a column 'word'")
        is_list = len(table.frame) == 1
        entries.append(
            Entry(label, split_terms(", ".join(cells)) if is_list else _word_cells(cells))
        )
    longest, *others = sorted((entry.terms for entry in entries), key=len, reverse=True)
    if others and (remarks := list(filter(_REMARK.search, longest[len(others[0]) :]))):
        cause = f"{remarks[0][:40]!r}, below the other topics' words, may be a remark"
        raise InputError(table.source, cause, "Remove it, or give a row a topic with 'words'")
    return entries


def _word_cells(cells: Sequence[Any]) -> list[str]:
    """Cells may have weights, as `cat (0.04)` or `('cat', 0.04)`."""
    words = words_of(cells)
    weighted = all(re.search(r"\D.*\d\.\d", word) for word in words)
    return split_terms(", ".join(words)) if weighted else words


def _cells(table: Table, column: str) -> pl.Series:
    """Words are not tidied as labels are: the `whitespace` tokenizer takes their Unicode form."""
    if (cells := table.frame[column]).dtype.is_nested():
        return cells
    text = label_text(pl.first(), cells.dtype, column, table.source)
    return cells.to_frame().select(text.str.strip_chars().replace("", None)).to_series()


def _cell_terms(cell: Any) -> list[str]:
    if isinstance(cell, dict):  # Words and their weights
        cell = [pair for pair in cell.items() if pair[1] is not None]
    return split_terms(cell or "") if cell is None or isinstance(cell, str) else words_of(cell)


def _is_numeric(table: Table, column: str) -> bool:
    return table.frame[column].count() > 0 and numbers_in(table.frame[[column]]) is not None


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
    terms, weight = pl.col("word"), table.find(*WEIGHT)
    if by := weight or table.find(*_RANK):
        order = table.numbers(by)
        table.check_filled(by, order, rows["word"].is_not_null())
        rows = rows.with_columns(order=order)
        terms = terms.sort_by("order", descending=by == weight, maintain_order=True)
    else:
        _check_in_order(table, rows, context)
    topics = rows.group_by(*_KEYS, maintain_order=True).agg(
        terms.drop_nulls().head(context.top if weight else len(rows))
    )
    return _entries(topics, topics["word"].to_list())


def _check_in_order(table: Table, rows: pl.DataFrame, context: ReadContext) -> None:
    """Rows rank the words, unless a column of numbers that is not known says otherwise."""
    for name in table.frame.columns:
        if UNNAMED.fullmatch(name) or (numbers := numbers_in(table.frame[[name]])) is None:
            continue
        value = pl.col("value").fill_nan(None)
        steps = rows.with_columns(value=numbers[:, 0]).select(value.diff().over(*_KEYS)).to_series()
        if (steps > 0).any() and (steps != 1).any():
            cause = f"the words are not in the order of {name!r}, which may be their weight"
            raise context.error(cause, "Call that column 'weight' or 'rank', or remove it")
